//! A `fly` message, from finding its destination to landing.

use std::time::Duration;

use farglobe_geo::View;
use farglobe_protocol::stream::{Destination, Fly, ServerMessage};
use farglobe_protocol::{Problem, Subject};
use farglobe_world::{Effort, Pilot, framing};
use tokio::task::JoinSet;

use super::{AIM_PATIENCE, Camera, PICK_PATIENCE, Steering};
use crate::stream::socket::Note;

/// How long the destination may take to load.
const FLIGHT_PATIENCE: Duration = Duration::from_secs(30);

pub(super) struct Flight {
    pub(super) id: Option<u64>,
    duration: Option<f64>,
    /// `None` until the destination is known, which may need loading.
    pub(super) camera: Option<Camera>,
    /// First finds the destination, then loads it ahead.
    pub(super) work: JoinSet<Option<Result<(Camera, View), Problem>>>,
}

impl Steering {
    pub(super) async fn end_flight(&mut self, interrupted: bool) {
        if let Some(Flight { id, .. }) = self.flight.take() {
            let revision = self.session.snapshot().revision;
            self.note(Note::Say(ServerMessage::Landed { id, interrupted, revision })).await;
        }
    }

    pub(super) async fn plan_flight(&mut self, id: Option<u64>, Fly { to, duration }: Fly) -> Result<(), Problem> {
        let (subject, mut probe) = (self.subject(), self.engine.probe());
        self.steer(Pilot::stop).await?;
        self.steer(Pilot::await_flight).await?;
        let find = async move {
            let scene = subject.document.scene();
            let camera = match to {
                Destination::Camera(camera) => camera,
                Destination::Rectangle(bounds) => {
                    framing(scene, subject.size, bounds, probe.ground_in(&subject, bounds, PICK_PATIENCE).await)
                }
            };
            let there = Subject { document: subject.document.seen_by(camera.clone())?, ..subject };
            Ok((camera, probe.aimed_view(&there, FLIGHT_PATIENCE).await?))
        };
        self.flight
            .insert(Flight { id, duration, camera: None, work: JoinSet::new() })
            .work
            .spawn(async { Some(find.await) });
        Ok(())
    }

    pub(super) async fn take_off(&mut self, found: Result<(Camera, View), Problem>) -> Result<(), Problem> {
        let Some(mut flight) = self.flight.take() else { return Ok(()) };
        let (subject, mut ahead, duration) = (self.subject(), self.engine.live(), flight.duration);
        let planned = found.and_then(|(camera, view)| Ok((subject.document.seen_by(camera.clone())?, camera, view)));
        let (document, camera, view) =
            planned.inspect_err(|_| self.pilot.iter_mut().for_each(|(pilot, _)| pilot.stop()))?;
        // A tracked object has carried the camera on since the pilot last looked.
        if let Some((pilot, _)) = self.pilot.as_mut().filter(|_| subject.document.scene().camera.track.is_some())
            && let Ok((view, followed)) = self.probe.view(&subject, AIM_PATIENCE).await
        {
            pilot.adopt_aim(subject.document.scene(), view, followed);
        }
        flight.work.spawn(async move {
            while ahead.look(&Subject { document: document.clone(), ..subject }, Effort::FULL).await.is_ok() {
                ahead.arrival().await;
            }
            None
        });
        self.flight = Some(Flight { camera: Some(camera), ..flight });
        self.steer(|pilot| pilot.fly(&view, duration)).await
    }
}
