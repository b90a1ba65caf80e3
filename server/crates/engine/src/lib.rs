//! Stills, picks and live views: each selects from the shared store and takes its turn on the render thread.

mod almanac;
mod back_off;
mod checking;
mod heap;
mod inspect;
mod job;
mod live;
mod outputs;
mod picks;
mod posters;
mod probe;
mod queries;
mod rehearsal;
mod render_thread;
mod series;
mod sight_lines;
mod still;
mod viewing;

use std::sync::Arc;

use farglobe_content::{Fetcher, Pool, Store, StoreLimits};
use farglobe_encode::EncodeError;
use farglobe_memory::{Claim, Full, Ledger};
use farglobe_protocol::{Limits, Problem};
use tokio::sync::Semaphore;

pub use back_off::BackOff;
pub use farglobe_content::{
    AllowedHost, DiskCache, Ion, NamedSource, Policy, Sources, StoreCounts, USER_AGENT, UploadFolder, is_package_name,
};
pub use farglobe_render::{AdapterChoice, list_adapters};
pub use job::Progress;
pub use live::{LiveView, Sight};
pub use outputs::File;
pub use probe::{Finding, Probe};
use render_thread::RenderThread;
pub use series::{Series, Shot};
pub use still::{Stages, Still};
pub use viewing::Drawn;

#[derive(Clone)]
pub struct Settings {
    pub policy: Policy,
    pub limits: Limits,
    pub adapter: AdapterChoice,
    /// For content, pictures and documents together.
    pub memory_bytes: usize,
    /// Content that no view is using is evicted to stay within this.
    pub cache_bytes: usize,
    pub max_vertices: usize,
    /// Stills and picks in progress; the next is refused.
    pub max_queue: usize,
}

#[derive(Debug, Clone, Copy)]
pub struct Statistics {
    pub cached_bytes: usize,
    pub claimed_bytes: usize,
    pub claimable_bytes: usize,
    pub queued: usize,
    pub renderer_restarts: u64,
    pub store: StoreCounts,
}

/// Clones share everything.
#[derive(Clone)]
pub struct Engine(Arc<Shared>);

struct Shared {
    store: Arc<Store>,
    ledger: Arc<Ledger>,
    render_thread: RenderThread,
    encoders: Pool,
    requests: Semaphore,
    max_queue: usize,
    /// Stills between drawing and encoding, each of which holds a whole picture.
    pictures: Semaphore,
    /// The last that a view used, since the next is likely to be of the same time.
    almanac: parking_lot::Mutex<almanac::Almanac>,
    limits: Limits,
}

/// A shortage of memory, as the fault of `field`.
pub fn shortage(field: &str, full: Full) -> Problem {
    Problem::new(if full == Full::Busy { 503 } else { 422 }, format!("{field}: {full}"))
}

impl Engine {
    /// Returns at once, so that loading can begin while the adapter opens. Call it on a Tokio runtime.
    pub fn start(settings: Settings) -> std::io::Result<Self> {
        let Settings { policy, limits, adapter, memory_bytes, cache_bytes, max_vertices, max_queue } = settings;
        let ledger = Ledger::new(memory_bytes);
        heap::look_after(Arc::downgrade(&ledger))?;
        let store =
            Store::new(Fetcher::new(policy)?, StoreLimits { ledger: ledger.clone(), cache_bytes, max_vertices });
        Ok(Self(Arc::new(Shared {
            render_thread: RenderThread::start(store.clone(), adapter, memory_bytes as u64 / 6)?,
            store,
            ledger,
            encoders: Pool::new("encode"),
            requests: Semaphore::new(max_queue),
            max_queue,
            pictures: Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from).min(8) + 2),
            almanac: Default::default(),
            limits,
        })))
    }

    /// The adapter's name and kind, once it has opened.
    pub async fn adapter(&self) -> Result<String, Problem> {
        self.0.render_thread.adapter().await
    }

    /// An error if the render thread has no device, or is stuck.
    pub fn health(&self) -> Result<(), Problem> {
        self.0.render_thread.health()
    }

    pub fn limits(&self) -> Limits {
        self.0.limits
    }

    /// An empty share of the memory budget.
    pub fn claim(&self) -> Claim {
        self.0.ledger.claim()
    }

    /// An empty one, for a session.
    pub fn upload_folder(&self) -> UploadFolder {
        UploadFolder::new(self.0.store.clone())
    }

    /// Runs `work` on a thread of the encoding pool.
    pub async fn encode<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, EncodeError> + Send + 'static,
    ) -> Result<T, Problem> {
        let encoded = self.0.encoders.run(work).await.map_err(|error| Problem::new(500, error))?;
        encoded.map_err(|error| Problem::new(500, error))
    }

    pub fn statistics(&self) -> Statistics {
        let Shared { store, ledger, render_thread, .. } = &*self.0;
        Statistics {
            cached_bytes: store.byte_size(),
            claimed_bytes: ledger.used(),
            claimable_bytes: ledger.limit(),
            queued: self.queued(),
            renderer_restarts: render_thread.generation(),
            store: store.counts(),
        }
    }

    fn queued(&self) -> usize {
        self.0.max_queue - self.0.requests.available_permits()
    }
}
