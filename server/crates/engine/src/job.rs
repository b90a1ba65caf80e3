//! A request that waits for its content: it loads without drawing until nothing is lacking.

use std::sync::Arc;
use std::time::Duration;

use farglobe_content::{Demand, Sources};
use farglobe_geo::Ephemeris;
use farglobe_protocol::{OnError, Patience, Problem, Scene, Subject};
use farglobe_world::{Aim, Outcome, Report, Selection, select};
use tokio::time::{Instant, timeout_at};

use crate::Engine;
use crate::render_thread::Lane;
use crate::viewing::{Retries, Viewing};

/// A job that is short of memory tries again this often, this far apart, before it gives up.
const SHORTAGE_TRIES: u32 = 10;
const SHORTAGE_PAUSE: Duration = Duration::from_millis(100);

/// Pieces of content. More may turn out to be needed as these arrive.
#[derive(Debug, Clone, Copy, Default)]
pub struct Progress {
    pub loaded: usize,
    pub pending: usize,
}

pub(crate) struct Job<'a> {
    _admitted: Option<tokio::sync::SemaphorePermit<'a>>,
    pub(crate) subject: Subject,
    patience: Patience,
    deadline: Instant,
    pub(crate) viewing: Viewing,
    pub(crate) retries: Retries,
    pub(crate) missing: Vec<String>,
    /// With some, what each load read is added to them.
    pub(crate) sources: Option<Sources>,
    /// Of the last load.
    pub(crate) progress: Progress,
}

impl<'a> Job<'a> {
    pub(crate) fn new(engine: &'a Engine, subject: &Subject, patience: Patience) -> Result<Self, Problem> {
        engine.0.limits.check(subject)?;
        let most = engine.0.max_queue;
        let full = |_| Problem::new(503, format!("{most} stills and picks are already in progress (--max-queue)"));
        let _admitted = Some(engine.0.requests.try_acquire().map_err(full)?);
        Ok(Self { _admitted, ..Self::of_series(subject, patience, Viewing::new(engine, Lane::Still)) })
    }

    /// A series is admitted as a whole, so that a full queue cannot end it halfway.
    pub(crate) fn of_series(subject: &Subject, patience: Patience, viewing: Viewing) -> Self {
        Self {
            _admitted: None,
            subject: subject.clone(),
            progress: Progress::default(),
            patience,
            deadline: Instant::now() + patience.timeout(),
            viewing,
            retries: Retries::default(),
            missing: Vec::new(),
            sources: None,
        }
    }

    pub(crate) fn restart_timeout(&mut self) {
        self.deadline = Instant::now() + self.patience.timeout();
    }

    pub(crate) fn is_partial(&self) -> bool {
        self.patience.on_error == OnError::Partial
    }

    pub(crate) async fn select(&mut self, aim: Aim, progress: impl Fn(Progress)) -> Result<Selection, Problem> {
        let size = self.subject.size;
        self.load(move |scene, ephemeris, demand| select(scene, size, ephemeris, aim, demand), progress).await
    }

    /// Makes a pass again and again, until it lacks nothing.
    pub(crate) async fn load<T: Send + 'static>(
        &mut self,
        pass: impl Fn(&Scene, Ephemeris, &mut Demand) -> Outcome<T> + Send + Sync + 'static,
        progress: impl Fn(Progress),
    ) -> Result<T, Problem> {
        let pass = Arc::new(pass);
        let mut tries = 0;
        loop {
            let is_late = Instant::now() >= self.deadline;
            let once = pass.clone();
            let Outcome { found, mut report, .. } = self
                .viewing
                .pass(&self.subject, move |scene, ephemeris, demand| once(scene, ephemeris, demand))
                .await?;
            self.progress = Progress { loaded: report.loaded, pending: report.pending };
            progress(self.progress);
            // Loads take more while they run than when they are done, so a shortage often passes.
            if !is_late && tries < SHORTAGE_TRIES && report.failures.iter().any(|failure| failure.status == 503) {
                if report.pending == 0 {
                    tokio::time::sleep(SHORTAGE_PAUSE).await;
                    self.viewing.retry_failures();
                    tries += 1;
                    continue;
                }
                report.failures.retain(|failure| failure.status != 503);
            }
            let is_over = is_late || report.pending == 0;
            let mut faults = self.faults(report, is_late);
            if self.patience.on_error == OnError::Fail
                && let Some(fault) = faults.next()
            {
                return Err(fault);
            }
            if is_over {
                let fresh =
                    Vec::from_iter(faults.map(|fault| fault.to_string()).filter(|fault| !self.missing.contains(fault)));
                self.missing.extend(fresh);
                self.sources.iter_mut().for_each(|sources| self.viewing.note_sources(sources));
                return Ok(found);
            }
            let _ = timeout_at(self.deadline, self.viewing.arrival()).await;
        }
    }

    fn faults(&self, report: Report, is_late: bool) -> impl Iterator<Item = Problem> + use<> {
        let seconds = self.patience.timeout().as_secs_f64();
        let late = move |member| Problem::new(504, format!("{member}: not loaded within the timeout of {seconds} s"));
        report.failures.into_iter().chain(report.awaited.into_iter().filter(move |_| is_late).map(late))
    }

    /// A partial picture is drawn after its deadline, from what had arrived by then.
    pub(crate) async fn in_time<T>(&self, work: impl Future<Output = T>) -> Result<T, Problem> {
        if self.patience.on_error == OnError::Partial {
            return Ok(work.await);
        }
        let late =
            |_| Problem::new(504, format!("timeout: not drawn within {} s", self.patience.timeout().as_secs_f64()));
        timeout_at(self.deadline, work).await.map_err(late)
    }
}
