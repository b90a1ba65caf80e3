//! Finding whether a location leads into a package. Its name only suggests it: a real folder may be called `a.3tz`.

use farglobe_fetch::{Body, Fault, LoadError, Location};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::{OpenPackage, ROOT_FILE};
use crate::{Loader, Result};

/// In one path. Each doubles the ways to read it.
const MAX_GUESSES: usize = 3;

type Fetched = Result<Option<Body>>;

pub(crate) async fn fetch(loader: &Loader, location: &Location, accept: &'static str) -> Fetched {
    let guesses: Vec<_> = location.possible_packages().take(MAX_GUESSES).collect();
    match guesses.split_last() {
        Some((last, outer)) if last == location => root_of(loader, location, outer, accept).await,
        _ => through(loader, location, &guesses, accept).await,
    }
}

/// The package at `location` itself, which may lie in another.
pub(super) async fn fetch_whole(loader: &Loader, location: &Location) -> Fetched {
    let outer: Vec<_> = location.possible_packages().filter(|guess| guess != location).take(MAX_GUESSES).collect();
    through(loader, location, &outer, "*/*").await
}

/// For a URL that ends at what is named like a package.
async fn root_of(loader: &Loader, location: &Location, outer: &[Location], accept: &'static str) -> Fetched {
    let lack = match loader.need_held(OpenPackage(location.clone())).await {
        Ok(package) => return package.read(loader, "").await?.map(Some).ok_or_else(|| no_root(location)),
        Err(error) if error.found_nothing => error,
        Err(error) => return Err(error),
    };
    let in_folder = location.or_file_inside(ROOT_FILE, ".json");
    // A server may answer any path with anything.
    let others = location.is_remote().then_some(location).into_iter().chain([&in_folder]);
    for other in others {
        if let Ok(Some(body)) = through(loader, other, outer, accept).await {
            return Ok(Some(body));
        }
    }
    Err(lack)
}

fn no_root(package: &Location) -> LoadError {
    LoadError::content(
        package,
        format!("holds no {ROOT_FILE} and no KML; name the file after it, as in {package}/inner/name.json"),
    )
}

/// `guesses` are the packages that `location` may lie in, outermost first.
fn through<'a>(
    loader: &'a Loader,
    location: &'a Location,
    guesses: &'a [Location],
    accept: &'static str,
) -> BoxFuture<'a, Fetched> {
    async move {
        let Some((guess, outer)) = guesses.split_last() else {
            return match location.package() {
                Some(known) => entry(loader, known, location).await,
                None => loader.fetch_plain(location, accept).await,
            };
        };
        if loader.is_loaded(&OpenPackage(guess.clone())) {
            match entry(loader, guess, location).await {
                Err(error) if error.found_nothing => {}
                found => return found,
            }
        }
        // Asking first spares the download of a package that its server unpacks.
        let as_written = match through(loader, location, outer, accept).await {
            Ok(Some(body)) => return Ok(Some(body)),
            otherwise => otherwise,
        };
        match entry(loader, guess, location).await {
            Err(error) if error.found_nothing || error.fault == Fault::Source && as_written.is_err() => as_written,
            found => found,
        }
    }
    .boxed()
}

async fn entry(loader: &Loader, package: &Location, location: &Location) -> Fetched {
    loader.need_held(OpenPackage(package.clone())).await?.read(loader, &location.path_in(package)).await
}
