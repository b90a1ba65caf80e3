//! The one way to files and HTTP, so that one policy and one set of limits covers every source.

mod address;
mod assets;
mod body;
mod bucket;
mod location;
mod range;
mod secrets;
mod sources;
mod stamp;
mod uploads;
mod web;

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use farglobe_memory::Claim;

pub use address::AllowedHost;
pub use assets::AssetFile;
pub use body::Body;
pub use location::{Headers, Location, is_package_name};
pub use range::{Part, Ranged};
pub use sources::NamedSource;
pub use stamp::{FileMark, Stamp};
pub use uploads::UploadFolders;
pub use web::{DiskCache, Ion};

use assets::Assets;
use location::Origin;
use range::{Edition, Editions};

pub const USER_AGENT: &str = concat!("farglobe/", env!("CARGO_PKG_VERSION"));

/// What may be fetched.
#[derive(Clone)]
pub struct Policy {
    /// The only folder that files are read from.
    pub assets: Option<PathBuf>,
    /// Otherwise loopback and private addresses are reached only by `hosts` and `sources`.
    pub allows_private: bool,
    pub hosts: Vec<AllowedHost>,
    pub sources: Vec<NamedSource>,
    /// Of one file, as stored and once inflated.
    pub max_bytes: usize,
    pub max_inflated_bytes: usize,
    pub requests_per_origin: usize,
    pub user_agent: String,
    pub disk_cache: Option<DiskCache>,
    pub ion: Ion,
}

impl Default for Policy {
    fn default() -> Self {
        let (assets, allows_private, hosts, sources) = Default::default();
        Self {
            assets,
            allows_private,
            hosts,
            sources,
            max_bytes: 256 << 20,
            max_inflated_bytes: 256 << 20,
            requests_per_origin: 32,
            user_agent: USER_AGENT.into(),
            disk_cache: None,
            ion: Ion::default(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// Missing, corrupt or not allowed: asking again will not help.
    Content,
    /// The server behind the URL failed.
    Source,
    /// There is no memory for it just now.
    Busy,
    /// A bug of ours.
    Internal,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct LoadError {
    pub fault: Fault,
    pub message: String,
    /// The source has nothing of the kind to give there, so a guess at that location was simply wrong.
    pub found_nothing: bool,
    /// A file changed under the request, which may succeed if it starts afresh.
    pub saw_change: bool,
}

impl LoadError {
    pub fn new(fault: Fault, subject: impl Display, cause: impl Display) -> Self {
        Self { fault, message: format!("{subject}: {cause}"), found_nothing: false, saw_change: false }
    }

    pub fn content(subject: impl Display, cause: impl Display) -> Self {
        Self::new(Fault::Content, subject, cause)
    }

    /// For work that failed under `claim`: if memory was short, that is no fault of the content.
    pub fn claiming(claim: &farglobe_memory::Claim, subject: impl Display, cause: impl Display) -> Self {
        Self::new(
            if claim.refusal() == Some(farglobe_memory::Full::Busy) { Fault::Busy } else { Fault::Content },
            subject,
            cause,
        )
    }

    fn too_large(subject: impl Display, limit: usize) -> Self {
        Self::content(subject, format!("is larger than {} MiB (--max-download-mb)", limit >> 20))
    }
}

/// `None` where the source says that it has nothing: no such file, 404, 204 or no bytes.
pub type Fetched = Result<Option<Body>, LoadError>;

/// Where a name leads.
pub struct Resolved {
    pub location: Location,
    /// What its host asks to have shown with it.
    pub credits: Vec<Arc<str>>,
}

fn naming(path: &Path) -> impl FnOnce(std::io::Error) -> std::io::Error {
    move |error| std::io::Error::new(error.kind(), format!("cannot open {}: {error}", path.display()))
}

pub struct Fetcher {
    assets: Option<Arc<Assets>>,
    web: web::Web,
    policy: Policy,
    editions: Editions,
    pub uploads: UploadFolders,
}

impl Fetcher {
    pub fn new(policy: Policy) -> std::io::Result<Self> {
        let assets = policy
            .assets
            .as_deref()
            .map(|path| Assets::open(path, policy.max_bytes).map_err(naming(path)))
            .transpose()?
            .map(Arc::new);
        let (editions, uploads) = Default::default();
        Ok(Self { assets, web: web::Web::new(&policy)?, policy, editions, uploads })
    }

    pub fn max_inflated_bytes(&self) -> usize {
        self.policy.max_inflated_bytes
    }

    /// The bytes at `location`, and a stamp that tells whether the answer still holds.
    pub async fn get(&self, location: &Location, accept: &'static str, claim: &Arc<Claim>) -> (Fetched, Stamp) {
        let location = match self.locate(location, claim).await {
            Ok(resolved) => resolved.location,
            Err(error) => return (Err(error), Stamp::forever()),
        };
        let (bytes, stamp) = match location.origin() {
            Origin::Remote(_) => {
                return match self.web.get(&location, accept, claim).await {
                    Ok((bytes, stamp)) => (Ok(Body::shared(location, bytes, self.policy.max_inflated_bytes)), stamp),
                    Err(error) => (Err(error), Stamp::lasting_a_while()),
                };
            }
            Origin::Inline(uri) => (body::inline(&location, uri, claim), Stamp::forever()),
            Origin::Upload(folder, path) => {
                let (bytes, stamp) = self.uploads.read(folder, &path);
                return (Ok(Body::shared(location, bytes, self.policy.max_inflated_bytes)), stamp);
            }
            Origin::Asset(path) => match self.assets(&location) {
                Ok(assets) => {
                    let (location, claim) = (location.clone(), claim.clone());
                    let read = tokio::task::spawn_blocking(move || assets.read(&location, &path, &claim));
                    read.await
                        .unwrap_or_else(|error| (Err(LoadError::new(Fault::Internal, "read", error)), Stamp::now()))
                }
                Err(error) => (Err(error), Stamp::forever()),
            },
            Origin::Named { .. } | Origin::Ion => unreachable!("resolved above"),
        };
        (bytes.map(|bytes| Body::unless_empty(location, bytes, self.policy.max_inflated_bytes)), stamp)
    }

    /// Part of a file of any size. A request never gets parts of two versions of it.
    pub async fn get_range(
        &self,
        location: &Location,
        range: Range<u64>,
        request_start: Instant,
        claim: &Arc<Claim>,
    ) -> Result<(Ranged, Stamp), LoadError> {
        let location = self.locate(location, claim).await?.location;
        if range.end.saturating_sub(range.start) > self.policy.max_bytes as u64 {
            return Err(LoadError::too_large(format!("one part of {location}"), self.policy.max_bytes));
        }
        let (ranged, stamp) = match location.origin() {
            Origin::Remote(_) => self.web.get_range(&location, range, claim).await?,
            Origin::Inline(_) => (Ranged::OnlyWhole, Stamp::forever()),
            Origin::Upload(folder, path) => {
                let (file, stamp) = self.uploads.read(folder, &path);
                (Ranged::Part(Part::of(&file, range), Edition::of(stamp.identity())), stamp)
            }
            Origin::Asset(path) => {
                let (assets, location, claim) = (self.assets(&location)?, location.clone(), claim.clone());
                let read = tokio::task::spawn_blocking(move || {
                    let (file, stamp) = assets.open_file(&location, &path);
                    let ranged = file?.map_or(Ok(Ranged::Nothing), |file| file.read_range(range, &claim));
                    Ok::<_, LoadError>((ranged.map_err(|error| LoadError::content(&location, error))?, stamp))
                });
                read.await.map_err(|error| LoadError::new(Fault::Internal, "read", error))??
            }
            Origin::Named { .. } | Origin::Ion => unreachable!("resolved above"),
        };
        Ok(match ranged {
            Ranged::Part(Part { file_length: 0, .. }, _) => (Ranged::Nothing, stamp),
            Ranged::Part(_, edition) => (ranged, self.editions.admit(&location, edition, stamp, request_start)?),
            _ => (ranged, stamp),
        })
    }

    /// Opens a file of any size. `None` unless `location` is under the assets folder.
    pub async fn open_asset(&self, location: &Location) -> Option<(Result<Option<AssetFile>, LoadError>, Stamp)> {
        let Origin::Asset(path) = location.origin() else { return None };
        let (assets, location) = (self.assets.clone()?, location.clone());
        let opened = tokio::task::spawn_blocking(move || assets.open_file(&location, &path)).await;
        Some(opened.unwrap_or_else(|error| (Err(LoadError::new(Fault::Internal, "open", error)), Stamp::now())))
    }

    /// Looks up a named source.
    pub fn resolve(&self, location: &Location) -> Result<Location, LoadError> {
        let Origin::Named { name, rest } = location.origin() else { return Ok(location.clone()) };
        let source = self.policy.sources.iter().find(|source| source.name() == name);
        source
            .ok_or_else(|| LoadError::content(location, "the service has no source of that name (--source, --bucket)"))?
            .locate(location, rest)
    }

    /// As `resolve`, and asks Cesium ion where an asset is.
    pub async fn locate(&self, location: &Location, claim: &Claim) -> Result<Resolved, LoadError> {
        match location.origin() {
            Origin::Ion => self.web.locate_on_ion(location, claim).await,
            _ => Ok(Resolved { location: self.resolve(location)?, credits: Vec::new() }),
        }
    }

    /// Asks the server whether what has gone stale is unchanged. True if the stamp then serves.
    pub async fn revalidate(&self, stamp: &Stamp, request_start: Instant, claim: &Arc<Claim>) -> bool {
        stamp.revalidate(&self.web, request_start, claim).await
    }

    /// Takes a reply out of the disk cache, as one that proved to be of no use.
    pub fn forget(&self, stamp: &Stamp) {
        stamp.request().inspect(|request| self.web.forget(request));
    }

    /// Fails for a folder of assets or uploads that is not there. Nothing can be known of a remote one.
    pub fn check_folder(&self, folder: &Location) -> (Result<(), LoadError>, Stamp) {
        match (folder.origin(), self.assets(folder)) {
            (Origin::Asset(path), Ok(assets)) => assets.check_folder(folder, &path),
            (Origin::Asset(_), Err(error)) => (Err(error), Stamp::forever()),
            (Origin::Upload(id, path), _) => match self.uploads.has_below(id, &path) {
                (true, _) => (Ok(()), Stamp::forever()),
                (false, stamp) => (Err(LoadError::content(folder, "no such folder")), stamp),
            },
            _ => (Ok(()), Stamp::forever()),
        }
    }

    fn assets(&self, location: &Location) -> Result<Arc<Assets>, LoadError> {
        let refusal = || LoadError::content(location, "is a local path, but the service was started without --assets");
        self.assets.clone().ok_or_else(refusal)
    }
}
