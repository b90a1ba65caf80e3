//! The task behind a load.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Weak};
use std::time::Instant;

use farglobe_fetch::{Fault, LoadError, Stamp};
use farglobe_memory::Full;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use parking_lot::Mutex;

use super::recipe::Notes;
use super::{ENTRY_OVERHEAD, Kept, Key, Load, Loader, Outcome, Shelf, Store};

/// However it ends, it takes the load off the list of those under way.
pub(super) struct Job {
    pub(super) store: Arc<Store>,
    pub(super) recipe: Key,
    pub(super) load: Weak<Load>,
}

impl Job {
    /// `earlier` is content that has gone stale, and is used again if its servers say that nothing has changed.
    pub(super) async fn run(self, since: Instant, earlier: Option<Arc<Load>>) {
        let (outcome, packages) = match self.revalidate(earlier, since).await {
            Some(renewed) => renewed,
            None => self.load_afresh(since).await,
        };
        let (Some(load), keep) = (self.load.upgrade(), outcome.result.is_ok()) else { return };
        *load.packages.lock() = packages;
        let mut shelf = self.store.shelf.lock();
        *(if keep { &mut shelf.counts.loads } else { &mut shelf.counts.failures }) += 1;
        let _ = load.outcome.set(outcome);
        if self.unlist(&mut shelf) && keep {
            shelf.bytes += load.byte_size();
            let last_used = shelf.clock;
            shelf.loaded.insert(self.recipe.clone(), Kept { load, last_used });
        }
        drop(shelf);
        self.store.trim();
    }

    async fn revalidate(&self, earlier: Option<Arc<Load>>, since: Instant) -> Option<(Outcome, Vec<Arc<Load>>)> {
        let outcome = earlier.as_ref()?.outcome.get()?;
        let mut answers = FuturesUnordered::from_iter(outcome.stamps.iter().map(|stamp| async {
            self.store.fetcher.revalidate(stamp, since, &Arc::new(self.store.limits.ledger.claim())).await
        }));
        while let Some(is_unchanged) = answers.next().await {
            is_unchanged.then_some(())?;
        }
        Some((outcome.clone(), earlier.as_ref()?.packages.lock().clone()))
    }

    async fn load_afresh(&self, since: Instant) -> (Outcome, Vec<Arc<Load>>) {
        let claim = Arc::new(self.store.limits.ledger.claim());
        let loader = Loader { store: self.store.clone(), since, notes: Mutex::default(), claim: claim.clone() };
        let result = AssertUnwindSafe(self.recipe.load_erased(&loader)).catch_unwind().await;
        let result = result.unwrap_or_else(|_| Err(LoadError::new(Fault::Internal, "a load", "failed unexpectedly")));
        let result = result.and_then(|content| {
            claim
                .resize(ENTRY_OVERHEAD + content.1)
                .map(|()| content)
                .map_err(|full| LoadError::content("its content", full))
        });
        let is_short = claim.refusal() == Some(Full::Busy);
        let result = result.map_err(|error| if is_short { LoadError { fault: Fault::Busy, ..error } } else { error });
        let Notes { own_stamps, mut stamps, packages, mut credits } = loader.notes.into_inner();
        if let Err(error) = &result {
            // A failure is shared only with requests that were already waiting; the next one tries again.
            stamps.push(Stamp::now());
            // It may be an error page that came with status 200.
            own_stamps.iter().filter(|_| error.fault != Fault::Busy).for_each(|stamp| self.store.fetcher.forget(stamp));
        }
        stamps.extend(own_stamps);
        stamps.sort_unstable_by_key(Stamp::identity);
        stamps.dedup_by_key(|stamp| stamp.identity());
        credits.sort_unstable();
        credits.dedup();
        (Outcome { _claim: result.is_ok().then_some(claim), result, stamps, credits }, packages)
    }

    /// False if the store was cleared meanwhile.
    fn unlist(&self, shelf: &mut Shelf) -> bool {
        shelf.loading.get(&self.recipe).is_some_and(|load| load.ptr_eq(&self.load))
            && shelf.loading.remove(&self.recipe).is_some()
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.unlist(&mut self.store.shelf.lock());
    }
}
