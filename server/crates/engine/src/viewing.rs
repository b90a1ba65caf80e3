//! The steps that stills, picks and live views have in common.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use farglobe_content::Demand;
use farglobe_draw::{DrawList, Touch};
use farglobe_encode::Pixels;
use farglobe_memory::{Claim, Full};
use farglobe_protocol::{Problem, Scene, Subject};
use farglobe_render::{Picture, Renderer};
use farglobe_world::{Aim, Selection, needs_id_pass, select};

use crate::almanac::Almanac;
use crate::render_thread::{Failure, Generation, Lane};
use crate::{Engine, shortage};

/// Picks are drawn in squares of this side, since an id target takes 20 bytes a pixel.
const PICK_BLOCK: u32 = 1024;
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
    _claim: Claim,
}

impl Drawn {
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
        Self { engine: engine.clone(), lane, generation: 0, demand: None, almanac: Almanac::default(), held_bytes: 0 }
    }

    pub(crate) fn refresh(&mut self) {
        self.demand.iter_mut().for_each(Demand::recheck);
    }

    pub(crate) fn retry_failures(&mut self) {
        self.demand.iter_mut().for_each(Demand::forget_failures);
    }

    pub(crate) async fn select(&mut self, subject: &Subject, aim: Aim) -> Result<Selection, Problem> {
        let shared = &self.engine.0;
        let generation = shared.render_thread.generation();
        let kept = self.demand.take().filter(|_| generation == self.generation);
        let mut demand = kept.unwrap_or_else(|| Demand::new(shared.store.clone()));
        self.generation = generation;
        demand.follow_uploads(subject.uploads);

        let (scene, size) = (subject.document.scene().clone(), subject.size);
        let is_passing = matches!(self.lane, Lane::Live) && scene.clock.is_some_and(|clock| clock.runs_at(scene.time));
        let (mut almanac, consult) = (self.almanac, if is_passing { Almanac::nearly } else { Almanac::exactly });
        let pass = tokio::task::spawn_blocking(move || {
            let precise_moon = scene.environment.moon.as_ref().is_some_and(|moon| moon.precise);
            let ephemeris = consult(&mut almanac, scene.time.unix_seconds, precise_moon);
            (select(&scene, size, ephemeris, aim, &mut demand), demand, almanac)
        });
        let (selection, demand, almanac) =
            pass.await.map_err(|_| Problem::new(500, "selecting tiles failed; see the log"))?;
        // With over half of the budget to itself and still short, a view has nobody to wait for.
        let is_short = selection.report.failures.iter().any(|failure| failure.status == 503);
        if is_short && selection.report.pending == 0 && selection.byte_size > shared.ledger.limit() / 2 {
            return Err(Problem::invalid("scene", format!("{}; raise maximumScreenSpaceError", Full::TooLarge)));
        }
        self.held_bytes = selection.byte_size;
        (self.demand, self.almanac) = (Some(demand), almanac);
        Ok(selection)
    }

    /// Waits for content that the last selection lacked: for ever, if it lacked none.
    pub(crate) async fn arrival(&self) {
        match &self.demand {
            Some(demand) => demand.arrival().await,
            None => std::future::pending().await,
        }
    }

    pub(crate) async fn draw(&self, list: Arc<DrawList>) -> Result<Drawn, Failure> {
        tracing::debug!(globe_tiles = list.globe.tiles.len(), contents = list.meshes.len(), "drawing");
        let (has_alpha, pixels) = (list.background[3] != u8::MAX, (list.view.size[0] * list.view.size[1]) as usize);
        let (asked, began) = (Instant::now(), Arc::new(OnceLock::new()));
        let claim = self.room_for(Renderer::bytes_to_draw(&list) + TO_ENCODE * pixels).await?;
        let noted = began.clone();
        let work = move |renderer: &mut Renderer| {
            noted.get_or_init(Instant::now);
            renderer.draw(&list)
        };
        let picture = self.engine.0.render_thread.run(self.lane, self.generation, work).await?;
        let _ = claim.resize(KEPT * pixels);
        Ok(Drawn {
            picture,
            has_alpha,
            queued: began.get().map_or(Duration::ZERO, |&began| began - asked),
            _claim: claim,
        })
    }

    async fn room_for(&self, bytes: usize) -> Result<Claim, Failure> {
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

    /// What the id pass finds at each pixel.
    pub(crate) async fn touch(
        &self,
        scene: &Scene,
        list: &Arc<DrawList>,
        pixels: &[[u32; 2]],
    ) -> Result<Vec<Option<Touch>>, Failure> {
        let mut touches = vec![None; pixels.len()];
        let mut blocks: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        if needs_id_pass(scene, list) {
            pixels
                .iter()
                .enumerate()
                .for_each(|(i, pixel)| blocks.entry(pixel.map(|p| p / PICK_BLOCK)).or_default().push(i));
        }
        for indices in blocks.into_values() {
            let (list, block): (_, Vec<_>) = (list.clone(), indices.iter().map(|&i| pixels[i]).collect());
            let found = self
                .engine
                .0
                .render_thread
                .run(self.lane, self.generation, move |renderer| renderer.touch(&list, &block));
            indices.into_iter().zip(found.await?).for_each(|(i, touch)| touches[i] = touch);
        }
        Ok(touches)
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
