//! Applying one socket's input to its session. Every move of the camera is a change to the scene, which is how
//! others see it.

mod flights;
mod morphs;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use farglobe_engine::{Engine, Probe};
use farglobe_memory::Claim;
use farglobe_protocol::stream::{ClientMessage, Destination, Fly, Point, Rendering, ServerMessage};
use farglobe_protocol::{Document, Problem, Scene, Size, Subject};
use farglobe_world::{Pilot, camera_of};
use flights::Flight;
use serde_json::{Map, Value};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval};

use super::morphing::{Morphing, arrived, completes_morph};
use super::pacing;
use super::socket::{Closed, Note};
use crate::sessions::{MOVED, Session};

/// How often a camera that moves by itself is moved.
const TICK: Duration = Duration::from_millis(8);
/// How long each of these waits for content.
const GRIP_PATIENCE: Duration = Duration::from_millis(20);
const AIM_PATIENCE: Duration = Duration::from_millis(200);
const PICK_PATIENCE: Duration = Duration::from_secs(2);
const MAX_PICKS: usize = 16;

type Camera = Map<String, Value>;

pub(super) struct Input {
    pub(super) id: Option<u64>,
    pub(super) message: Result<ClientMessage, Problem>,
    pub(super) _claim: Claim,
}

pub(super) struct Steering {
    engine: Engine,
    session: Arc<Session>,
    own_size: Option<Size>,
    view_only: bool,
    notes: mpsc::Sender<Note>,
    probe: Probe,
    /// With what it last saw or wrote, to notice when another hand has moved the camera.
    pilot: Option<(Pilot, Subject)>,
    /// Seconds. It stands still between the steps of a stepped session.
    clock: (f64, Instant),
    /// Its last turn among the session's `hands`.
    hand: u64,
    flight: Option<Flight>,
    morphing: Option<Morphing>,
    picks: JoinSet<ServerMessage>,
}

fn is_seen_alike(a: &Scene, b: &Scene) -> bool {
    (&a.camera, a.mode, a.projection, a.morph) == (&b.camera, b.mode, b.projection, b.morph)
}

impl Steering {
    pub(super) fn new(
        engine: Engine,
        session: Arc<Session>,
        own_size: Option<Size>,
        view_only: bool,
        notes: mpsc::Sender<Note>,
    ) -> Self {
        let (probe, clock) = (engine.probe(), (0.0, Instant::now()));
        Self {
            engine,
            session,
            own_size,
            view_only,
            notes,
            probe,
            pilot: None,
            clock,
            hand: 0,
            flight: None,
            morphing: None,
            picks: JoinSet::new(),
        }
    }

    pub(super) async fn run(mut self, inputs: mpsc::Receiver<Input>) -> Result<(), Closed> {
        let closed = self.serve(inputs).await;
        // Nobody else would, and nobody is left to tell if it fails.
        let _ = self.advance_morph(true).await;
        closed
    }

    async fn serve(&mut self, mut inputs: mpsc::Receiver<Input>) -> Result<(), Closed> {
        let (mut ticks, mut changes) = (interval(TICK), self.session.watch());
        ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
        loop {
            let is_moving = self.morphing.is_some() || self.pilot.as_ref().is_some_and(|(pilot, _)| pilot.is_moving());
            let is_stepped = changes.borrow_and_update().stream.render == Rendering::Stepped;
            let (id, outcome) = tokio::select! {
                input = inputs.recv() => {
                    let Input { id, message, _claim } = input.ok_or(Closed)?;
                    (id, async { self.apply(id, message?).await }.await)
                }
                Some(Ok(reply)) = self.picks.join_next() => (None, Ok(Some(reply))),
                Some(Ok(Some(found))) = async { self.flight.as_mut()?.work.join_next().await } => {
                    (self.flight.as_ref().and_then(|flight| flight.id), self.take_off(found).await.map(|()| None))
                }
                _ = ticks.tick(), if is_moving && !is_stepped => (None, self.steer(|_| {}).await.map(|()| None)),
                _ = changes.changed(), if is_moving && is_stepped => continue,
            };
            // The socket is about to close, and the client sends what had no reply again.
            if outcome.as_ref().is_err_and(|problem| problem.status == MOVED) {
                return std::future::pending().await;
            }
            // A failure to steer loses the pilot, and so ends its flight.
            let id = self.flight.take_if(|_| self.pilot.is_none()).and_then(|flight| flight.id).or(id);
            if let Some(reply) = outcome.unwrap_or_else(|problem| Some(ServerMessage::refusal(id, &problem))) {
                self.notes.send(Note::Say(reply)).await?;
            }
        }
    }

    /// Gives the reply, if one is due now.
    async fn apply(&mut self, id: Option<u64>, message: ClientMessage) -> Result<Option<ServerMessage>, Problem> {
        if self.view_only && message.changes_session() {
            return Err(Problem::new(403, "type: this link is view-only"));
        }
        let is_answered =
            !matches!(message, ClientMessage::Pointer(_) | ClientMessage::Wheel(_) | ClientMessage::Keys(_));
        self.check(&message)?;
        if completes_morph(&message) {
            self.complete_morph().await?;
        }
        if matches!(message, ClientMessage::Fly(_) | ClientMessage::Stop(_)) {
            self.hand = self.session.hands.fetch_add(1, Relaxed) + 1;
        }
        match message {
            ClientMessage::Ack(_) | ClientMessage::Ping(_) => {}
            ClientMessage::Pause(_) => self.note(Note::Pause).await,
            ClientMessage::Resume(resume) => self.note(Note::Resume(resume.codecs)).await,
            ClientMessage::Resize(size) => self.resize(size).await?,
            ClientMessage::Pick(pick) => return self.pick(id, pick.at).map(|()| None),
            ClientMessage::Patch(message) => {
                _ = self.session.edit(|now| now.subject.document.patched(message.patch)).await?
            }
            ClientMessage::Configure(settings) => {
                self.read_clock();
                self.session.configure(settings).await?;
            }
            ClientMessage::Step(_) => self.step().await?,
            ClientMessage::Pointer(event) => self.steer(|pilot| pilot.pointer(&event)).await?,
            ClientMessage::Wheel(event) => self.steer(|pilot| pilot.wheel(&event)).await?,
            ClientMessage::Keys(keys) => self.steer(|pilot| pilot.keys(&keys.held)).await?,
            ClientMessage::Stop(_) => self.steer(Pilot::stop).await?,
            ClientMessage::Fly(fly) => return self.plan_flight(id, fly).await.map(|()| None),
            ClientMessage::Morph(morph) => return self.begin_morph(id, morph).await.map(|()| None),
        }
        let (Some(id), now) = (id, self.session.snapshot()) else { return Ok(None) };
        self.note(Note::Applied { id, revision: now.revision }).await;
        Ok(is_answered.then_some(ServerMessage::Done { id, revision: now.revision, step: now.step }))
    }

    /// So that a bad message ends nothing that is under way.
    fn check(&self, message: &ClientMessage) -> Result<(), Problem> {
        match message {
            ClientMessage::Fly(Fly { to: Destination::Camera(camera), .. }) => {
                self.subject().document.seen_by(camera.clone()).map(drop)
            }
            ClientMessage::Morph(morph) => arrived(&self.subject().document, morph.to).map(drop),
            _ => Ok(()),
        }
    }

    /// If the writer has gone, so will this.
    async fn note(&self, note: Note) {
        let _ = self.notes.send(note).await;
    }

    fn subject(&self) -> Subject {
        let subject = self.session.snapshot().subject;
        Subject { size: self.own_size.unwrap_or(subject.size), ..subject }
    }

    async fn resize(&mut self, size: Size) -> Result<(), Problem> {
        self.engine.limits().check_size(size)?;
        self.own_size = Some(size);
        self.note(Note::Resize(size)).await;
        if !self.view_only {
            self.session.resize(size).await?;
        }
        Ok(())
    }

    fn pick(&mut self, id: Option<u64>, at: Point) -> Result<(), Problem> {
        let (subject, mut probe) = (self.subject(), self.engine.probe());
        let Size { width, height, pixel_ratio } = subject.size;
        if !(0.0..=width.into()).contains(&at[0].0) || !(0.0..=height.into()).contains(&at[1].0) {
            return Err(Problem::invalid("at", format!("must lie inside the {width} x {height} view")));
        }
        if self.picks.len() >= MAX_PICKS {
            return Err(Problem::new(429, format!("{MAX_PICKS} picks are already in progress on this socket")));
        }
        self.picks.spawn(async move {
            match probe.pick(&subject, at.map(|css| css.0 * pixel_ratio), PICK_PATIENCE).await {
                Ok(found) => ServerMessage::Picked { id, hit: found.hit.map(Box::new), complete: found.is_complete },
                Err(problem) => ServerMessage::refusal(id, &problem),
            }
        });
        Ok(())
    }

    async fn step(&mut self) -> Result<(), Problem> {
        let settings = self.session.snapshot().stream;
        if settings.render != Rendering::Stepped {
            return Err(Problem::invalid("type", "a step needs the session's render to be stepped"));
        }
        self.clock.0 += pacing::period(settings).as_secs_f64();
        self.steer(|_| {}).await?;
        self.session.step(pacing::period(settings)).await.map(drop)
    }

    fn read_clock(&mut self) -> f64 {
        let (seconds, read_at) = self.clock;
        let runs = self.session.snapshot().stream.render != Rendering::Stepped;
        self.clock = (if runs { seconds + read_at.elapsed().as_secs_f64() } else { seconds }, Instant::now());
        self.clock.0
    }

    /// Lets `input` act on the pilot, moves time on, and writes the camera if it has moved.
    async fn steer(&mut self, input: impl FnOnce(&mut Pilot)) -> Result<(), Problem> {
        self.advance_morph(false).await?;
        let (subject, now) = (self.subject(), self.read_clock());
        let scene = subject.document.scene();
        if scene.morph.is_some() || self.morphing.is_some() {
            self.pilot = None;
            self.end_flight(true).await;
            return Ok(());
        }
        let mut pilot = match self.pilot.take() {
            Some((mut pilot, seen)) => {
                let is_overruled = !is_seen_alike(seen.document.scene(), scene)
                    || self.flight.is_some() && self.session.hands.load(Relaxed) != self.hand;
                if is_overruled {
                    pilot.stop();
                }
                // A camera moves with the object that it follows, with no change to the scene.
                if is_overruled || seen.size != subject.size || scene.camera.followed().is_some() && pilot.is_idle() {
                    let (view, followed) = self.probe.view(&subject, AIM_PATIENCE).await?;
                    pilot.adopt_aim(scene, view, followed);
                }
                pilot
            }
            None => {
                let (view, followed) = self.probe.view(&subject, AIM_PATIENCE).await?;
                let mut pilot = Pilot::new(scene.mode, view, now);
                pilot.adopt_aim(scene, view, followed);
                pilot
            }
        };
        pilot.catch_up(now);
        input(&mut pilot);
        if let Some(point) = pilot.wanted_grip() {
            let seen = pilot
                .moved()
                .map_or(Ok(subject.document.clone()), |view| subject.document.seen_by(camera_of(scene, &view)))?;
            pilot.grip(self.probe.find(&Subject { document: seen, ..subject }, point, GRIP_PATIENCE).await?.point);
        }
        let view = pilot.settle(|place| self.probe.ground(&subject, place));
        let has_landed = pilot.has_landed();
        let camera = self.flight.as_ref().filter(|_| has_landed).and_then(|flight| flight.camera.clone());
        let document = match camera.or_else(|| pilot.tracking_camera(scene)).or_else(|| Some(camera_of(scene, &view?)))
        {
            Some(camera) => self.write(&subject.document, camera).await?,
            None => subject.document,
        };
        if !pilot.is_bound() {
            self.end_flight(!has_landed).await;
        }
        // After a landing the pilot starts afresh, from the destination as it was asked for.
        self.pilot = (!has_landed).then_some((pilot, Subject { document, ..subject }));
        Ok(())
    }

    /// A camera that someone else has set since `seen` wins, and is noticed next time.
    async fn write(&self, seen: &Document, camera: Camera) -> Result<Document, Problem> {
        let mut written = None;
        let change = self.session.steer(|document| {
            let is_untouched = is_seen_alike(seen.scene(), document.scene());
            Ok(if is_untouched { written.insert(document.seen_by(camera)?).clone() } else { document.clone() })
        });
        change.await?;
        Ok(written.unwrap_or_else(|| seen.clone()))
    }
}
