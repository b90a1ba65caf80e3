//! The cache that all views share: each piece of content is loaded once, and kept within a byte budget.

mod demand;
mod job;
mod recipe;
mod sources;
mod uploads;
mod whole;

use std::sync::{Arc, OnceLock, Weak};
use std::time::Instant;

use farglobe_fetch::{Fetcher, Stamp};
use farglobe_memory::{Claim, Ledger};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tokio::sync::SetOnce;
use tokio::task::AbortHandle;

pub use demand::{Demand, Slot, Urgency};
use job::Job;
pub(crate) use recipe::decode;
use recipe::{AnyRecipe, Erased};
pub use recipe::{Loader, Recipe, Same};
pub use sources::Sources;
pub use uploads::UploadFolder;

use crate::{Pool, Result};

/// The key, the stamps and the GPU's own records: without this, tiles that do not exist would be free to keep.
const ENTRY_OVERHEAD: usize = 2048;

type Key = Arc<dyn AnyRecipe>;

pub struct Store {
    fetcher: Fetcher,
    decoders: Pool,
    runtime: tokio::runtime::Handle,
    limits: StoreLimits,
    shelf: Mutex<Shelf>,
    /// Whether textures may stay compressed. Loads of those wait until whoever draws has said.
    pub keeps_blocks: SetOnce<bool>,
}

pub struct StoreLimits {
    /// Loading and loaded content is claimed here, and what no view holds gives way to other claims.
    pub ledger: Arc<Ledger>,
    /// Content that no view holds is evicted to stay within this.
    pub cache_bytes: usize,
    /// Of one model.
    pub max_vertices: usize,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct StoreCounts {
    pub hits: u64,
    pub loads: u64,
    pub failures: u64,
    pub evictions: u64,
}

#[derive(Default)]
struct Shelf {
    /// Weak, so that a load ends when the last view that wants it lets go.
    loading: FxHashMap<Key, Weak<Load>>,
    loaded: FxHashMap<Key, Kept>,
    bytes: usize,
    clock: u64,
    counts: StoreCounts,
}

struct Kept {
    load: Arc<Load>,
    last_used: u64,
}

/// Holding one keeps it loading, and then keeps it from being evicted.
#[derive(Default)]
struct Load {
    outcome: SetOnce<Outcome>,
    task: OnceLock<AbortHandle>,
    /// The packages that it was read from. A view that holds one file is likely to want the next.
    packages: Mutex<Vec<Arc<Load>>>,
}

#[derive(Clone)]
struct Outcome {
    result: Result<Erased>,
    stamps: Vec<Stamp>,
    /// What its hosts ask to have shown with it.
    credits: Vec<Arc<str>>,
    _claim: Option<Arc<Claim>>,
}

impl Outcome {
    fn content<R: Recipe>(&self) -> Result<Arc<R::Output>> {
        let (content, _) = self.result.clone()?;
        Ok(content.downcast().expect("a key's type decides its content's"))
    }
}

impl Load {
    /// True while still loading.
    fn serves(&self, since: Instant) -> bool {
        self.all_stamps(|stamp| stamp.serves(since))
    }

    fn all_stamps(&self, test: impl Fn(&Stamp) -> bool) -> bool {
        self.outcome.get().is_none_or(|outcome| outcome.stamps.iter().all(test))
    }

    fn byte_size(&self) -> usize {
        ENTRY_OVERHEAD
            + self.outcome.get().and_then(|outcome| outcome.result.as_ref().ok()).map_or(0, |(_, size)| *size)
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        if let Some(task) = self.task.get() {
            task.abort();
        }
    }
}

impl Shelf {
    fn get(&mut self, recipe: &dyn AnyRecipe) -> Option<Arc<Load>> {
        self.clock += 1;
        let Some(kept) = self.loaded.get_mut(recipe) else { return self.loading.get(recipe)?.upgrade() };
        kept.last_used = self.clock;
        self.counts.hits += 1;
        Some(kept.load.clone())
    }

    fn remove(&mut self, recipe: &dyn AnyRecipe) -> Option<Kept> {
        self.loaded.remove(recipe).inspect(|kept| self.bytes -= kept.load.byte_size())
    }

    /// Removes what no view holds, least recently used first. It goes a tenth below the budget, to run seldom.
    fn evict(&mut self, budget: usize) -> Vec<Kept> {
        if self.bytes <= budget {
            return Vec::new();
        }
        let idle = || self.loaded.iter().filter(|(_, kept)| Arc::strong_count(&kept.load) == 1);
        idle().for_each(|(_, kept)| kept.load.packages.lock().clear());
        let mut idle: Vec<_> = idle().map(|(key, kept)| (kept.last_used, key.clone())).collect();
        idle.sort_unstable_by_key(|(last_used, _)| *last_used);
        let evicted: Vec<_> =
            idle.iter().map_while(|(_, key)| (self.bytes > budget / 10 * 9).then(|| self.remove(&**key))?).collect();
        self.counts.evictions += evicted.len() as u64;
        evicted
    }
}

impl Store {
    /// Loads run on the current Tokio runtime.
    pub fn new(fetcher: Fetcher, limits: StoreLimits) -> Arc<Self> {
        let runtime = tokio::runtime::Handle::current();
        let store = Arc::new(Self {
            fetcher,
            decoders: Pool::new("decode"),
            runtime,
            limits,
            shelf: Mutex::default(),
            keeps_blocks: SetOnce::new(),
        });
        let weak = Arc::downgrade(&store);
        store.limits.ledger.on_shortage(move |bytes| {
            weak.upgrade().inspect(|store| store.trim_to(store.byte_size().saturating_sub(bytes)));
        });
        store
    }

    pub fn counts(&self) -> StoreCounts {
        self.shelf.lock().counts
    }

    pub fn byte_size(&self) -> usize {
        self.shelf.lock().bytes
    }

    /// Forgets everything, as when the GPU that held it is gone.
    pub fn clear(&self) {
        let mut shelf = self.shelf.lock();
        let empty = Shelf { counts: shelf.counts, ..Shelf::default() };
        let _dropped_after_unlocking = std::mem::replace(&mut *shelf, empty);
        drop(shelf);
    }

    /// Forgets what was loaded from uploads that have gone, since it may be keeping their bytes in memory.
    fn forget_revoked(&self) {
        let mut shelf = self.shelf.lock();
        let is_revoked = |outcome: &Outcome| outcome.stamps.iter().any(|stamp| stamp.is_revoked() == Some(true));
        let gone: Vec<_> = shelf.loaded.extract_if(|_, kept| kept.load.outcome.get().is_some_and(is_revoked)).collect();
        shelf.bytes -= gone.iter().map(|(_, kept)| kept.load.byte_size()).sum::<usize>();
        drop(shelf);
    }

    fn trim(&self) {
        self.trim_to(self.limits.cache_bytes);
    }

    fn trim_to(&self, bytes: usize) {
        let _dropped_after_unlocking = self.shelf.lock().evict(bytes);
    }

    /// A load that is under way, or finished and still good for a request made at `since`.
    fn find(&self, recipe: &dyn AnyRecipe, since: Instant) -> Option<Arc<Load>> {
        let load = self.shelf.lock().get(recipe)?;
        // This looks at files, so it is done outside the lock.
        if load.serves(since) {
            return Some(load);
        }
        if !load.all_stamps(|stamp| stamp.can_be_revalidated() || stamp.serves(since)) {
            let mut shelf = self.shelf.lock();
            if shelf.loaded.get(recipe).is_some_and(|kept| Arc::ptr_eq(&kept.load, &load)) {
                shelf.remove(recipe);
            }
        }
        None
    }

    fn start(self: &Arc<Self>, recipe: &Key, since: Instant) -> Arc<Load> {
        if let Some(load) = self.find(&**recipe, since) {
            return load;
        }
        let load = Arc::new(Load::default());
        let earlier = {
            let mut shelf = self.shelf.lock();
            if let Some(raced) = shelf.loading.get(&**recipe).and_then(Weak::upgrade) {
                return raced;
            }
            shelf.loading.insert(recipe.clone(), Arc::downgrade(&load));
            shelf.remove(&**recipe).map(|kept| kept.load)
        };
        let job = Job { store: self.clone(), recipe: recipe.clone(), load: Arc::downgrade(&load) };
        let _ = load.task.set(self.runtime.spawn(job.run(since, earlier)).abort_handle());
        load
    }
}

#[cfg(test)]
mod tests;
