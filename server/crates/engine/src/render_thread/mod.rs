//! The thread that owns the renderer, and a second that waits for the GPU so that the first never does.

mod queue;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use farglobe_content::Store;
use farglobe_protocol::Problem;
use farglobe_render::{AdapterChoice, InFlight, RenderError, Renderer};
use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};

pub(crate) use queue::Lane;
use queue::{Queue, Turn};

/// No frame within the limits takes this long.
const STUCK_AFTER: Duration = Duration::from_secs(60);
/// A client that asks for one frame after another should find the last one's buffers still there.
const TIDY_AFTER: Duration = Duration::from_secs(1);

const MUCH_LOADED: usize = 8 << 20;

/// Counts renderers. Content lives on the GPU of one generation, and is no use to the next.
pub(crate) type Generation = u64;

#[derive(Debug)]
pub(crate) enum Failure {
    /// Through no fault of this job, its content is gone: select again.
    Outdated,
    Render(RenderError),
    /// The renderer is sound, and trying again at once would not help.
    Refused(Problem),
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Outdated => Self::new(503, "the renderer is restarting"),
            Failure::Render(error) => Self::new(500, error),
            Failure::Refused(problem) => problem,
        }
    }
}

/// Waits for the GPU and replies. False if that failed.
type Finish = Box<dyn FnOnce() -> bool + Send>;
/// Is given the renderer, or why not. Its result is `Err` if it broke the renderer.
type Submit = Box<dyn FnOnce(Result<&mut Renderer, Failure>) -> Result<Option<Finish>, ()> + Send>;

/// A job on the GPU.
struct Submitted {
    generation: Generation,
    lane: Lane,
    taken: Instant,
    finish: Finish,
}

pub(crate) struct RenderThread {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

struct Shared {
    store: Arc<Store>,
    open_renderer: Box<dyn Fn() -> Result<Renderer, RenderError> + Send + Sync>,
    jobs: Queue<(Generation, Submit)>,
    generation: AtomicU64,
    /// `None` until the first try at opening one.
    adapter: watch::Sender<Option<Result<String, RenderError>>>,
    /// When each of the two threads began what it is doing.
    busy_since: [Mutex<Option<Instant>>; 2],
    /// Keeps two failures at once from counting twice.
    retiring: Mutex<()>,
}

impl RenderThread {
    pub(crate) fn start(store: Arc<Store>, adapter: AdapterChoice, target_bytes: u64) -> std::io::Result<Self> {
        let open_renderer = Box::new(move || Renderer::new(adapter, target_bytes));
        let (generation, adapter, busy_since, retiring) = Default::default();
        let shared =
            Arc::new(Shared { store, open_renderer, jobs: Queue::new(), generation, adapter, busy_since, retiring });
        // With no room in the channel, one frame is on the GPU while the next is prepared and queued behind it.
        let (to_finish, finishes) = mpsc::sync_channel(0);
        let (waiting, drawing) = (shared.clone(), shared.clone());
        let waiter =
            std::thread::Builder::new().name("read-back".into()).spawn(move || waiting.finish_all(&finishes))?;
        let thread = std::thread::Builder::new().name("render".into()).spawn(move || {
            drawing.submit_all(to_finish);
            let _ = waiter.join();
        })?;
        Ok(Self { shared, thread: Some(thread) })
    }

    pub(crate) fn generation(&self) -> Generation {
        self.shared.generation.load(SeqCst)
    }

    /// `generation` is the one from before the job's content was selected.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        lane: Lane,
        generation: Generation,
        work: impl FnOnce(&mut Renderer) -> Result<InFlight<T>, RenderError> + Send + 'static,
    ) -> Result<T, Failure> {
        let (reply, result) = oneshot::channel();
        let submit: Submit = Box::new(move |renderer| {
            if reply.is_closed() {
                return Ok(None);
            }
            let had_renderer = renderer.is_ok();
            match renderer.and_then(|renderer| work(renderer).map_err(Failure::Render)) {
                Ok(in_flight) => Ok(Some(Box::new(move || {
                    let outcome = in_flight.wait().map_err(Failure::Render);
                    (outcome.is_ok(), reply.send(outcome)).0
                }))),
                Err(failure) => {
                    let _ = reply.send(Err(failure));
                    if had_renderer { Err(()) } else { Ok(None) }
                }
            }
        });
        self.shared.jobs.push(lane, (generation, submit));
        result
            .await
            .unwrap_or_else(|_| Err(Failure::Render(RenderError::Gpu("the renderer panicked; see the log".into()))))
    }

    pub(crate) async fn adapter(&self) -> Result<String, Problem> {
        let mut adapter = self.shared.adapter.subscribe();
        let opened = adapter.wait_for(Option::is_some).await.ok().and_then(|opened| opened.clone());
        opened.expect("the sender lives as long as we do").map_err(|error| Problem::new(503, error))
    }

    pub(crate) fn health(&self) -> Result<(), Problem> {
        self.shared.health(Instant::now())
    }
}

/// Drivers crash if the process exits under them.
impl Drop for RenderThread {
    fn drop(&mut self) {
        self.shared.jobs.close();
        if let Some(thread) = self.thread.take().filter(|_| self.health().is_ok()) {
            let _ = thread.join();
        }
    }
}

impl Shared {
    fn health(&self, now: Instant) -> Result<(), Problem> {
        if self.busy_since.iter().any(|since| since.lock().is_some_and(|since| now - since > STUCK_AFTER)) {
            return Err(Problem::new(503, format!("the renderer has been stuck for over {} s", STUCK_AFTER.as_secs())));
        }
        match &*self.adapter.borrow() {
            Some(Err(error)) => Err(Problem::new(503, error)),
            _ => Ok(()),
        }
    }

    /// `None` if the work panicked.
    fn watched<T>(&self, thread: usize, work: impl FnOnce() -> T) -> Option<T> {
        *self.busy_since[thread].lock() = Some(Instant::now());
        let result = catch_unwind(AssertUnwindSafe(work)).ok();
        *self.busy_since[thread].lock() = None;
        result
    }

    /// Gives up on a renderer. Nothing on the GPU is state, so views need only load again.
    fn retire(&self, generation: Generation) {
        let _once = self.retiring.lock();
        if self.generation.load(SeqCst) == generation {
            tracing::error!("the renderer failed; starting a new one");
            // In this order, whoever sees the new generation can find only new content.
            self.store.clear();
            self.generation.fetch_add(1, SeqCst);
        }
    }

    fn open(&self) -> (Generation, Result<Renderer, RenderError>) {
        let generation = self.generation.load(SeqCst);
        let opened =
            self.watched(0, &self.open_renderer).unwrap_or_else(|| Err(RenderError::Gpu("the driver panicked".into())));
        let _ = self.store.keeps_blocks.set(opened.as_ref().is_ok_and(Renderer::reads_blocks));
        self.adapter.send_replace(Some(opened.as_ref().map(Renderer::adapter).map_err(Clone::clone)));
        (generation, opened)
    }

    fn submit_all(&self, to_finish: mpsc::SyncSender<Submitted>) {
        let (mut generation, mut renderer) = self.open();
        let (mut patience, mut heap) = (None, crate::heap::Heap::default());
        loop {
            let (lane, (selected_in, submit)) = match self.jobs.pop(patience.take()) {
                Turn::Job(lane, job) => (lane, job),
                Turn::Closed => return,
                Turn::Idle => {
                    patience = self.watched(0, || renderer.as_mut().ok()?.tidy()).flatten();
                    heap.tidy(self.store.byte_size());
                    continue;
                }
            };
            if generation != self.generation.load(SeqCst) || renderer.is_err() {
                drop(renderer);
                (generation, renderer) = self.open();
            }
            let usable = renderer.as_mut().map_err(|error| Failure::Render(error.clone()));
            let usable = if selected_in == generation { usable } else { Err(Failure::Outdated) };
            let taken = Instant::now();
            match self.watched(0, || submit(usable)) {
                Some(Ok(Some(finish))) => _ = to_finish.send(Submitted { generation, lane, taken, finish }),
                Some(Ok(None)) => self.jobs.finish(lane, taken),
                Some(Err(())) | None => {
                    self.retire(generation);
                    self.jobs.finish(lane, taken);
                }
            }
            patience = Some(TIDY_AFTER);
        }
    }

    fn finish_all(&self, finishes: &mpsc::Receiver<Submitted>) {
        let mut heap = crate::heap::Heap::default();
        for Submitted { generation, lane, taken, finish } in finishes {
            if self.watched(1, finish) != Some(true) {
                self.retire(generation);
            }
            self.jobs.finish(lane, taken);
            // What a still loaded has just been uploaded, and its copy on the heap freed.
            if lane == Lane::Still {
                heap.tidy_after(MUCH_LOADED, self.store.byte_size());
            }
        }
    }
}

#[cfg(test)]
mod tests;
