//! The steps that stills, picks and live views have in common.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use farglobe_content::{Demand, Sources};
use farglobe_draw::{Hidden, Patch, Touch};
use farglobe_encode::Pixels;
use farglobe_geo::Ephemeris;
use farglobe_memory::{Claim, Full};
use farglobe_protocol::{Problem, Scene, Subject};
use farglobe_render::{PassTally, Picture, Renderer, Touched};
use farglobe_world::{Aim, Outcome, Selection, needs_id_pass, select};

use crate::almanac::Almanac;
use crate::render_thread::{Failure, Generation, Lane};
use crate::{Engine, shortage};

/// Bytes a pixel that encoding may take, and that a picture keeps until it is dropped.
const TO_ENCODE: usize = 6;
const KEPT: usize = 4 + TO_ENCODE;
/// Other pictures are soon done, so room for one is worth waiting for.
const ROOM_PATIENCE: Duration = Duration::from_secs(3);
const ROOM_POLL: Duration = Duration::from_millis(10);

/// A picture that is ready to encode.
pub struct Drawn {
    picture: Picture,
    has_alpha: bool,
    /// How long it waited for its turn.
    pub queued: Duration,
    /// How long the render thread spent on it.
    pub recorded: Duration,
    _claim: Claim,
}

impl Drawn {
    pub(crate) fn passes(&self) -> &[PassTally] {
        &self.picture.passes
    }

    pub fn pixels(&self) -> Pixels<'_> {
        Pixels {
            bytes: self.picture.bytes(),
            size: self.picture.size,
            stride: self.picture.stride,
            has_alpha: self.has_alpha,
        }
    }
}

/// One view's hold on content, and its place in the render thread's turns.
pub(crate) struct Viewing {
    engine: Engine,
    lane: Lane,
    generation: Generation,
    /// Away while a selection runs.
    demand: Option<Demand>,
    almanac: Almanac,
    held_bytes: usize,
}

impl Viewing {
    pub(crate) fn new(engine: &Engine, lane: Lane) -> Self {
        Self {
            engine: engine.clone(),
            lane,
            generation: 0,
            demand: None,
            almanac: *engine.0.almanac.lock(),
            held_bytes: 0,
        }
    }

    pub(crate) fn refresh(&mut self) {
        self.demand.iter_mut().for_each(Demand::recheck);
    }

    pub(crate) fn note_sources(&self, sources: &mut Sources) {
        self.demand.iter().for_each(|demand| demand.note_sources(sources));
    }

    pub(crate) fn retry_failures(&mut self) {
        self.demand.iter_mut().for_each(Demand::forget_failures);
    }

    pub(crate) async fn select(&mut self, subject: &Subject, aim: Aim) -> Result<Outcome<Selection>, Problem> {
        let size = subject.size;
        self.pass(subject, move |scene, ephemeris, demand| select(scene, size, ephemeris, aim, demand)).await
    }

    pub(crate) async fn pass<T: Send + 'static>(
        &mut self,
        subject: &Subject,
        work: impl FnOnce(&Scene, Ephemeris, &mut Demand) -> Outcome<T> + Send + 'static,
    ) -> Result<Outcome<T>, Problem> {
        let scene = subject.document.scene();
        let is_passing = matches!(self.lane, Lane::Live) && scene.clock.is_some_and(|clock| clock.runs_at(scene.time));
        let (mut almanac, consult) = (self.almanac, if is_passing { Almanac::nearly } else { Almanac::exactly });
        let pass = self.pass_without_sky(subject, move |scene, demand| {
            let precise_moon = scene.environment.moon.as_ref().is_some_and(|moon| moon.precise);
            let now = scene.time.unix_seconds;
            let sky = consult(&mut almanac, now, precise_moon).seen_from(scene.body, now);
            let Outcome { found, report, byte_size } = work(scene, sky, demand);
            Outcome { found: (found, almanac), report, byte_size }
        });
        let Outcome { found: (found, almanac), report, byte_size } = pass.await?;
        (self.almanac, *self.engine.0.almanac.lock()) = (almanac, almanac);
        Ok(Outcome { found, report, byte_size })
    }

    pub(crate) async fn pass_without_sky<T: Send + 'static>(
        &mut self,
        subject: &Subject,
        work: impl FnOnce(&Scene, &mut Demand) -> Outcome<T> + Send + 'static,
    ) -> Result<Outcome<T>, Problem> {
        let shared = &self.engine.0;
        let generation = shared.render_thread.generation();
        let kept = self.demand.take().filter(|_| generation == self.generation);
        let mut demand = kept.unwrap_or_else(|| Demand::new(shared.store.clone()));
        self.generation = generation;
        demand.follow_uploads(subject.uploads);

        let scene = subject.document.scene().clone();
        let pass = tokio::task::spawn_blocking(move || (work(&scene, &mut demand), demand));
        let (selection, demand) = pass.await.map_err(|_| Problem::new(500, "selecting tiles failed; see the log"))?;
        // With over half of the budget to itself and still short, a view has nobody to wait for.
        let is_short = selection.report.failures.iter().any(|failure| failure.status == 503);
        if is_short && selection.report.pending == 0 && selection.byte_size > shared.ledger.limit() / 2 {
            return Err(Problem::invalid("scene", format!("{}; raise maximumScreenSpaceError", Full::TooLarge)));
        }
        self.held_bytes = selection.byte_size;
        self.demand = Some(demand);
        Ok(selection)
    }

    /// Waits for content that the last selection lacked: for ever, if it lacked none.
    pub(crate) async fn arrival(&self) {
        match &self.demand {
            Some(demand) => demand.arrival().await,
            None => std::future::pending().await,
        }
    }

    pub(crate) async fn draw(&self, selection: Arc<Selection>) -> Result<Drawn, Failure> {
        let (frame, list) = (&selection.frame, &selection.frame.panes[0].list);
        tracing::debug!(globe_tiles = list.globe.tiles.len(), contents = list.meshes.len(), "drawing");
        let (has_alpha, pixels) = (frame.background[3] != u8::MAX, (frame.size[0] * frame.size[1]) as usize);
        let (asked, times) = (Instant::now(), Arc::new(OnceLock::new()));
        let claim = self.room_for(Renderer::bytes_to_draw(frame) + TO_ENCODE * pixels).await?;
        let noted = times.clone();
        let work = move |renderer: &mut Renderer| {
            let began = Instant::now();
            let in_flight = renderer.draw(&selection.frame);
            noted.get_or_init(|| [began - asked, began.elapsed()]);
            in_flight
        };
        let picture = self.engine.0.render_thread.run(self.lane, self.generation, work).await?;
        let _ = claim.resize(KEPT * pixels);
        let [queued, recorded] = times.get().copied().unwrap_or_default();
        Ok(Drawn { picture, has_alpha, queued, recorded, _claim: claim })
    }

    pub(crate) async fn room_for(&self, bytes: usize) -> Result<Claim, Failure> {
        let (claim, deadline) = (self.engine.claim(), Instant::now() + ROOM_PATIENCE);
        let could_fit = bytes + self.held_bytes <= claim.most();
        while claim.grow(bytes).is_err() {
            if !could_fit || Instant::now() > deadline {
                let full = if could_fit { Full::Busy } else { Full::TooLarge };
                return Err(Failure::Refused(shortage("width, height", full)));
            }
            tokio::time::sleep(ROOM_POLL).await;
        }
        Ok(claim)
    }

    /// What the id pass finds at each pixel of the frame.
    pub(crate) async fn touch(
        &self,
        selection: &Arc<Selection>,
        pixels: &[[u32; 2]],
        hidden: &Hidden,
    ) -> Result<Vec<Option<Touch>>, Failure> {
        let (mut touches, mut blocks) = (vec![None; pixels.len()], BTreeMap::<_, Vec<_>>::new());
        for (index, (pane, pixel)) in
            pixels.iter().enumerate().filter_map(|(index, &pixel)| Some((index, selection.frame.locate(pixel)?)))
        {
            blocks.entry((pane, pixel.map(|along| along / Patch::BLOCK))).or_default().push((index, pixel));
        }
        for ((pane, _), own) in blocks {
            let [corner, size] = Aim::rectangle_of(own.iter().map(|(_, pixel)| *pixel));
            if let Some(touched) = self.touch_patch(selection, Patch { pane, corner, size }, hidden).await? {
                own.into_iter().for_each(|(index, pixel)| touches[index] = touched.at(pixel));
            }
        }
        Ok(touches)
    }

    /// `None` if geometry alone can answer for it.
    pub(crate) async fn touch_patch(
        &self,
        selection: &Arc<Selection>,
        patch: Patch,
        hidden: &Hidden,
    ) -> Result<Option<Touched>, Failure> {
        if !needs_id_pass(&selection.scenes[patch.pane], &selection.frame.panes[patch.pane].list) {
            return Ok(None);
        }
        let (selection, hidden) = (selection.clone(), hidden.clone());
        let work = move |renderer: &mut Renderer| renderer.touch(&selection.frame, patch, &hidden);
        self.engine.0.render_thread.run(self.lane, self.generation, work).await.map(Some)
    }

    /// What the id pass finds along each ray of a selection of rays.
    pub(crate) async fn touch_rays(&self, selection: &Arc<Selection>) -> Result<Vec<Option<Touch>>, Failure> {
        let (count, selection) = (selection.frame.panes.len(), selection.clone());
        if !selection.frame.lists().any(|list| needs_id_pass(&selection.scenes[0], list)) {
            return Ok(vec![None; count]);
        }
        let work = move |renderer: &mut Renderer| renderer.touch_rays(&selection.frame);
        let touched = self.engine.0.render_thread.run(self.lane, self.generation, work).await?;
        Ok((0..count).map(|index| touched.of_ray(index)).collect())
    }
}

/// Decides whether to select and draw again after the renderer failed.
#[derive(Default)]
pub(crate) struct Retries {
    own: u32,
    others: u32,
}

impl Retries {
    /// A lost device is nobody's fault, so even a job's own failure gets one more try.
    pub(crate) fn allow(&mut self, failure: Failure) -> Result<(), Problem> {
        match &failure {
            Failure::Refused(problem) => return Err(problem.clone()),
            Failure::Outdated => self.others += 1,
            Failure::Render(error) => {
                tracing::error!(%error);
                self.own += 1;
            }
        }
        if self.own > 1 || self.others > 8 { Err(failure.into()) } else { Ok(()) }
    }
}
