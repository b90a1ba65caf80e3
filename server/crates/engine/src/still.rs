//! Stills and picks: load without drawing until nothing is lacking, then draw once.

use std::sync::Arc;
use std::time::Duration;

use farglobe_draw::DrawList;
use farglobe_encode::encode;
use farglobe_protocol::{OnError, Patience, PickRequest, Picks, Problem, RenderRequest, Subject};
use farglobe_world::{Aim, Effort, Report, Selection, hit};
use tokio::time::{Instant, timeout_at};

use crate::Engine;
use crate::render_thread::{Failure, Lane};
use crate::viewing::{Retries, Viewing};

/// A still that is short of memory tries again this often, this far apart, before it gives up.
const SHORTAGE_TRIES: u32 = 10;
const SHORTAGE_PAUSE: Duration = Duration::from_millis(100);

pub struct Still {
    pub bytes: Vec<u8>,
    /// Empty unless the request allowed a partial picture, and it is one.
    pub missing: Vec<String>,
    pub stages: Stages,
}

/// Where a picture's time went.
#[derive(Debug, Clone, Copy)]
pub struct Stages {
    /// Selecting content and waiting for it.
    pub load: Duration,
    /// Waiting for the render thread.
    pub queue: Duration,
    pub draw: Duration,
    pub encode: Duration,
}

/// Pieces of content. More may turn out to be needed as these arrive.
#[derive(Debug, Clone, Copy)]
pub struct Progress {
    pub loaded: usize,
    pub pending: usize,
}

impl Engine {
    pub async fn render(&self, request: &RenderRequest, progress: impl Fn(Progress)) -> Result<Still, Problem> {
        let mut job = Job::new(self, &request.subject, request.patience, None)?;
        let began = Instant::now();
        loop {
            let list = job.load(&progress).await?;
            let loaded = Instant::now();
            let draw = async {
                let permit = self.0.pictures.acquire().await;
                Ok((loaded.elapsed(), job.viewing.draw(list).await?, permit))
            };
            match job.in_time(draw).await? {
                Ok((waited, drawn, _permit)) => {
                    let (encoding, queue, drawn_at) = (request.encoding, waited + drawn.queued, Instant::now());
                    let bytes = job.in_time(self.encode(move || encode(&drawn.pixels(), encoding))).await??;
                    let draw = (drawn_at - loaded).saturating_sub(queue);
                    let stages = Stages { load: loaded - began, queue, draw, encode: drawn_at.elapsed() };
                    return Ok(Still { bytes, missing: job.missing, stages });
                }
                Err::<_, Failure>(failure) => job.retries.allow(failure)?,
            }
        }
    }

    pub async fn pick(&self, request: &PickRequest) -> Result<Picks, Problem> {
        let mut job = Job::new(self, &request.subject, request.patience, Some(&request.pixels))?;
        let scene = request.subject.document.scene();
        loop {
            let list = job.load(|_| {}).await?;
            match job.in_time(job.viewing.touch(scene, &list, &request.pixels)).await? {
                Ok(touches) => {
                    let hits =
                        request.pixels.iter().zip(touches).map(|(&pixel, touch)| hit(scene, &list, pixel, touch));
                    return Ok(Picks { hits: hits.collect(), missing: job.missing });
                }
                Err(failure) => job.retries.allow(failure)?,
            }
        }
    }
}

struct Job<'a> {
    _admitted: tokio::sync::SemaphorePermit<'a>,
    subject: &'a Subject,
    patience: Patience,
    deadline: Instant,
    aim: Aim,
    viewing: Viewing,
    retries: Retries,
    missing: Vec<String>,
}

impl<'a> Job<'a> {
    fn new(
        engine: &'a Engine,
        subject: &'a Subject,
        patience: Patience,
        picked: Option<&[[u32; 2]]>,
    ) -> Result<Self, Problem> {
        engine.0.limits.check(subject)?;
        let most = engine.0.max_queue;
        let full = |_| Problem::new(503, format!("{most} stills and picks are already in progress (--max-queue)"));
        let stand_ins = patience.on_error == OnError::Partial;
        Ok(Self {
            _admitted: engine.0.requests.try_acquire().map_err(full)?,
            subject,
            patience,
            deadline: Instant::now() + patience.timeout(),
            aim: picked.map_or(Aim::picture(stand_ins, Effort::FULL), |pixels| Aim::pick(stand_ins, pixels)),
            viewing: Viewing::new(engine, Lane::Still),
            retries: Retries::default(),
            missing: Vec::new(),
        })
    }

    async fn load(&mut self, progress: impl Fn(Progress)) -> Result<Arc<DrawList>, Problem> {
        let mut tries = 0;
        loop {
            let is_late = Instant::now() >= self.deadline;
            let Selection { list, mut report, .. } = self.viewing.select(self.subject, self.aim).await?;
            progress(Progress { loaded: report.loaded, pending: report.pending });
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
                self.missing = faults.map(|fault| fault.to_string()).collect();
                return Ok(Arc::new(list));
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
    async fn in_time<T>(&self, work: impl Future<Output = T>) -> Result<T, Problem> {
        if self.patience.on_error == OnError::Partial {
            return Ok(work.await);
        }
        let late =
            |_| Problem::new(504, format!("timeout: not drawn within {} s", self.patience.timeout().as_secs_f64()));
        timeout_at(self.deadline, work).await.map_err(late)
    }
}
