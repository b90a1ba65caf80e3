//! Many views of one scene, several at a time. Each takes over what an earlier one held, so content stays loaded.

use std::sync::Arc;

use farglobe_geo::Place;
use farglobe_protocol::{Document, Problem, RenderRequest, Subject};
use farglobe_world::{Aim, Effort, Station, ground_below};
use parking_lot::Mutex;
use tokio::sync::RwLock;

use crate::job::Job;
use crate::outputs::{self, File};
use crate::render_thread::Lane;
use crate::viewing::Viewing;
use crate::{BackOff, Drawn, Engine, Sources};

/// One loads, one waits to be drawn, one is drawn and one is encoded.
const MOST_AT_ONCE: usize = 4;
/// About the most that drawing and encoding take.
const BYTES_A_PIXEL: usize = 96;

pub struct Series {
    engine: Engine,
    /// All but its document holds for every view.
    request: RenderRequest,
    idle: Mutex<Vec<(Viewing, BackOff)>>,
    /// A view that is short of memory takes this whole.
    turn: RwLock<()>,
}

pub struct Shot<T> {
    pub made: T,
    /// Empty unless the request allowed a partial picture, and it is one.
    pub missing: Vec<String>,
    /// Noted only for files.
    pub sources: Sources,
}

impl Series {
    pub fn new(engine: &Engine, request: RenderRequest) -> Self {
        Self { engine: engine.clone(), request, idle: Mutex::default(), turn: RwLock::default() }
    }

    /// How many views to have under way.
    pub fn at_once(&self) -> usize {
        let (size, wanted) = (self.request.subject.size, self.request.outputs.list());
        let pixels: usize = size.pixels().map(|side| side as usize).iter().product();
        let each = BYTES_A_PIXEL * pixels + outputs::bytes_to_make(&wanted, size);
        (self.engine.0.ledger.limit() / 2 / each).clamp(1, MOST_AT_ONCE)
    }

    /// Where a document's camera is. It loads what the camera is aimed at, if it has to.
    pub async fn station(&self, document: &Document) -> Result<Station, Problem> {
        if let Some(station) = Station::written(document.scene()) {
            return Ok(station);
        }
        let aim = |mut job: Job<'static>| async move {
            let selection = job.select(Aim::within(false, [[0; 2]; 2]), |_| {}).await?;
            let station = Station::seen(document.scene(), &selection);
            Ok((station.ok_or_else(|| Problem::invalid("camera", "is too far away for a flight"))?, job))
        };
        Ok(self.shoot(document, aim).await?.made)
    }

    /// How high the eye is above the ground at each moment. In a partial film they end where the terrain fails twice.
    pub async fn clearances(
        &self,
        document: &Document,
        eyes: &[(f64, Place)],
    ) -> Result<Shot<Vec<(f64, f64)>>, Problem> {
        let measure = |mut job: Job<'static>| async move {
            let (mut clearances, mut has_failed) = (Vec::with_capacity(eyes.len()), false);
            while let Some(&(at, eye)) = eyes.get(clearances.len()) {
                job.restart_timeout();
                let ground = job.load(move |scene, _, demand| ground_below(scene, eye, demand), |_| {}).await?;
                if job.missing.is_empty() {
                    clearances.push((at, eye.height - ground));
                    has_failed = false;
                } else if std::mem::replace(&mut has_failed, true) {
                    break;
                } else {
                    job.missing.clear();
                    job.viewing.retry_failures();
                }
            }
            Ok((clearances, job))
        };
        self.shoot(document, measure).await
    }

    pub async fn pixels(&self, document: &Document) -> Result<Shot<Drawn>, Problem> {
        let draw = |mut job: Job<'static>| async move {
            loop {
                let selection = job.select(Aim::picture(job.is_partial(), Effort::FULL), |_| {}).await?;
                match job.in_time(job.viewing.draw(Arc::new(selection))).await? {
                    Ok(drawn) => return Ok((drawn, job)),
                    Err(failure) => job.retries.allow(failure)?,
                }
            }
        };
        self.shoot(document, draw).await
    }

    /// One for each of the request's outputs.
    pub async fn files(&self, document: &Document) -> Result<Shot<Vec<File>>, Problem> {
        let make = |mut job: Job<'static>| async move {
            job.sources = Some(Sources::default());
            let _room = job.room_for_outputs(&self.request).await?;
            let (files, _) = self.engine.files(&mut job, &self.request, |_| {}).await?;
            Ok((files, job))
        };
        self.shoot(document, make).await
    }

    async fn shoot<T, F: Future<Output = Result<(T, Job<'static>), Problem>>>(
        &self,
        document: &Document,
        work: impl Fn(Job<'static>) -> F,
    ) -> Result<Shot<T>, Problem> {
        let subject = Subject { document: document.clone(), ..self.request.subject.clone() };
        let attempt = || async {
            let (viewing, mut back_off) =
                self.idle.lock().pop().unwrap_or_else(|| (Viewing::new(&self.engine, Lane::Still), BackOff::default()));
            // After an error its hold is dropped, so that the next view tries again what failed.
            let (made, mut job) = work(Job::of_series(&subject, self.request.patience, viewing)).await?;
            if back_off.is_due(!job.missing.is_empty()) {
                job.viewing.retry_failures();
            }
            self.idle.lock().push((job.viewing, back_off));
            Ok::<_, Problem>(Shot { made, missing: job.missing, sources: job.sources.unwrap_or_default() })
        };
        let together = self.turn.read().await;
        match attempt().await {
            Err(problem) if problem.status == 503 => drop(together),
            outcome => return outcome,
        }
        let _alone = self.turn.write().await;
        self.idle.lock().clear();
        attempt().await
    }
}
