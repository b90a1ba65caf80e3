//! How content says what it is made from.

use std::any::{Any, TypeId};
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::Arc;
use std::time::Instant;

use farglobe_fetch::{AssetFile, Body, Fault, LoadError, Location, Part, Ranged, Stamp};
use farglobe_memory::{Claim, Full, parsed_size};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use super::whole::WholeFile;
use super::{Load, Outcome, Store};
use crate::Result;
use crate::package;

/// Equal recipes must give equal content: that is what lets views share it.
pub trait Recipe: Clone + Hash + Eq + Send + Sync + 'static {
    type Output: Send + Sync + 'static;

    fn load(&self, loader: &Loader) -> impl Future<Output = Result<Self::Output>> + Send;

    /// What the content costs to keep, on the GPU or off it.
    fn byte_size(output: &Self::Output) -> usize;
}

/// Content of any kind, with its size.
pub(super) type Erased = (Arc<dyn Any + Send + Sync>, usize);

/// A recipe of any kind, as a key.
pub(super) trait AnyRecipe: Any + Send + Sync {
    fn load_erased<'a>(&'a self, loader: &'a Loader) -> BoxFuture<'a, Result<Erased>>;
    fn equals(&self, other: &dyn AnyRecipe) -> bool;
    fn hash_into(&self, state: &mut dyn Hasher);
}

impl<R: Recipe> AnyRecipe for R {
    fn load_erased<'a>(&'a self, loader: &'a Loader) -> BoxFuture<'a, Result<Erased>> {
        async {
            let output = self.load(loader).await?;
            let size = R::byte_size(&output);
            Ok((Arc::new(output) as _, size))
        }
        .boxed()
    }

    fn equals(&self, other: &dyn AnyRecipe) -> bool {
        (other as &dyn Any).downcast_ref() == Some(self)
    }

    fn hash_into(&self, mut state: &mut dyn Hasher) {
        (TypeId::of::<R>(), self).hash(&mut state);
    }
}

impl PartialEq for dyn AnyRecipe {
    fn eq(&self, other: &Self) -> bool {
        self.equals(other)
    }
}

impl Eq for dyn AnyRecipe {}

impl Hash for dyn AnyRecipe {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash_into(state);
    }
}

/// Loaded content as part of another recipe, compared by identity: reloading a source gives its tiles new keys.
pub struct Same<T>(pub Arc<T>);

impl<T> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Eq for Same<T> {}

impl<T> Hash for Same<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl<T> Deref for Same<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.0
    }
}

/// All that a recipe may do. It notes what was read, so that the content goes stale when any of that changes.
pub struct Loader {
    pub(super) store: Arc<Store>,
    pub(super) since: Instant,
    pub(super) notes: Mutex<Notes>,
    /// Grows with all that the load allocates, and is cut down to the content's size at the end.
    pub(crate) claim: Arc<Claim>,
}

#[derive(Default)]
pub(super) struct Notes {
    /// Of what it read itself, and of what the content that it needed was made from.
    pub(super) own_stamps: Vec<Stamp>,
    pub(super) stamps: Vec<Stamp>,
    pub(super) packages: Vec<Arc<Load>>,
    pub(super) credits: Vec<Arc<str>>,
}

impl Notes {
    fn inherit(&mut self, outcome: &Outcome) {
        self.stamps.extend_from_slice(&outcome.stamps);
        self.credits.extend_from_slice(&outcome.credits);
    }
}

impl Loader {
    /// `None` if the source has nothing there. The location may lead into a package.
    pub(crate) async fn fetch(&self, location: &Location, accept: &'static str) -> Result<Option<Body>> {
        package::fetch(self, &self.locate(location).await?, accept).await
    }

    /// Looks up a named source, or an asset of Cesium ion.
    async fn locate(&self, location: &Location) -> Result<Location> {
        let resolved = self.store.fetcher.locate(location, &self.claim).await?;
        self.notes.lock().credits.extend(resolved.credits);
        Ok(resolved.location)
    }

    /// Asks the source for the location as it is written.
    pub(crate) async fn fetch_plain(&self, location: &Location, accept: &'static str) -> Result<Option<Body>> {
        let (fetched, stamp) = self.store.fetcher.get(location, accept, &self.claim).await;
        self.notes.lock().own_stamps.push(stamp);
        fetched
    }

    pub(crate) async fn fetch_required(&self, location: &Location) -> Result<Body> {
        self.fetch(location, "*/*").await?.ok_or_else(|| LoadError::content(location, "not found, or empty"))
    }

    /// Part of a file of any size, as it is stored. `None` if the source has nothing there.
    ///
    /// All the parts that one request reads are of one version of the file, or this fails. What cannot be read in
    /// parts, such as a file in a package or on a server that ignores `Range`, is fetched whole, once.
    pub async fn fetch_range(&self, location: &Location, range: Range<u64>) -> Result<Option<Part>> {
        let whole = WholeFile(self.locate(location).await?);
        if !whole.0.may_be_packed() && !self.is_loaded(&whole) {
            match self.fetch_range_plain(location, range.clone()).await? {
                Ranged::Part(part, _) => return Ok(Some(part)),
                Ranged::Nothing => return Ok(None),
                Ranged::OnlyWhole => {}
            }
        }
        let file = self.need_held(whole).await?;
        Ok((!file.is_empty()).then(|| Part::of(&file, range)))
    }

    pub(crate) async fn fetch_range_plain(&self, location: &Location, range: Range<u64>) -> Result<Ranged> {
        let (ranged, stamp) = self.store.fetcher.get_range(location, range, self.since, &self.claim).await?;
        self.notes.lock().own_stamps.push(stamp);
        Ok(ranged)
    }

    /// `None` unless `location` is a file under the assets folder.
    pub(crate) async fn open_asset(&self, location: &Location) -> Result<Option<AssetFile>> {
        let Some((opened, stamp)) = self.store.fetcher.open_asset(location).await else { return Ok(None) };
        self.notes.lock().own_stamps.push(stamp);
        opened
    }

    /// Looks up a named source.
    pub(crate) fn resolve(&self, location: &Location) -> Result<Location> {
        self.store.fetcher.resolve(location)
    }

    pub(crate) fn check_folder(&self, folder: &Location) -> Result<()> {
        let (result, stamp) = self.store.fetcher.check_folder(folder);
        self.notes.lock().own_stamps.push(stamp);
        result
    }

    pub(crate) async fn may_keep_blocks(&self) -> bool {
        *self.store.keeps_blocks.wait().await
    }

    pub(crate) fn max_vertices(&self) -> usize {
        self.store.limits.max_vertices
    }

    pub(crate) fn max_inflated_bytes(&self) -> usize {
        self.store.fetcher.max_inflated_bytes()
    }

    /// Other content, shared with whoever else wants it.
    pub(crate) async fn need<R: Recipe>(&self, recipe: R) -> Result<Arc<R::Output>> {
        let load = self.finished(Arc::new(recipe)).await;
        let outcome = load.outcome.wait().await;
        self.notes.lock().inherit(outcome);
        outcome.content::<R>()
    }

    /// It stays loaded while a view holds what is being loaded. Finding none makes nothing stale.
    pub(crate) async fn need_held<R: Recipe>(&self, recipe: R) -> Result<Arc<R::Output>> {
        let load = self.finished(Arc::new(recipe)).await;
        let outcome = load.outcome.wait().await;
        let package = outcome.content::<R>()?;
        let mut notes = self.notes.lock();
        if !notes.packages.iter().any(|held| Arc::ptr_eq(held, &load)) {
            notes.inherit(outcome);
            notes.packages.push(load.clone());
        }
        Ok(package)
    }

    pub(crate) fn is_loaded(&self, recipe: &impl Recipe) -> bool {
        self.store.shelf.lock().loaded.contains_key(recipe as &dyn AnyRecipe)
    }

    async fn finished(&self, recipe: Arc<dyn AnyRecipe>) -> Arc<Load> {
        loop {
            let load = self.store.start(&recipe, self.since);
            load.outcome.wait().await;
            if load.serves(self.since) {
                return load;
            }
        }
    }

    /// As `compute`, with a claim for memory that is freed when the work ends.
    pub(crate) async fn compute_with_scratch<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Claim) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let scratch = self.store.limits.ledger.claim();
        self.compute(move || {
            work(&scratch).map_err(|error| match scratch.refusal() {
                Some(Full::Busy) => LoadError { fault: Fault::Busy, ..error },
                _ => error,
            })
        })
        .await
    }

    pub(crate) async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.store.decoders.run(work).await?
    }

    /// Inflates and parses a body on a decoding thread.
    pub(crate) async fn decode<T: Send + 'static>(
        &self,
        body: Body,
        parse: impl FnOnce(bytes::Bytes) -> farglobe_formats::Result<T> + Send + 'static,
    ) -> Result<T> {
        let claim = self.claim.clone();
        self.compute(move || decode(body, &claim, parse)).await
    }
}

/// Inflates and parses a body, naming it in any error.
pub(crate) fn decode<T>(
    body: Body,
    claim: &Claim,
    parse: impl FnOnce(bytes::Bytes) -> farglobe_formats::Result<T>,
) -> Result<T> {
    let location = body.location().clone();
    let bytes = body.into_bytes(claim)?;
    claim
        .grow(parsed_size(&bytes))
        .map_err(Into::into)
        .and_then(|()| parse(bytes))
        .map_err(|error| LoadError::content(location, error))
}
