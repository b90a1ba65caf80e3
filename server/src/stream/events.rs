//! Events, as the difference between what is so and what a client has been told. A slow client thus has no backlog.

use std::collections::BTreeSet;
use std::sync::Arc;

use farglobe_engine::Sight;
use farglobe_protocol::stream::{Pose, ServerMessage};
use farglobe_protocol::{Clock, Problem, Time};

use crate::sessions::{Anchor, Snapshot};

#[derive(Clone, Default, PartialEq)]
pub(super) struct Status {
    pose: Option<Pose>,
    is_moving: bool,
    loaded: usize,
    pending: usize,
    failures: Vec<Problem>,
    credits: BTreeSet<String>,
    are_credits_drawn: bool,
    span: Option<[i64; 2]>,
    /// With its revision, since whoever waits for a later one has to hear of it again.
    pub(super) error: Option<(Problem, u64)>,
}

impl Status {
    pub(super) fn of(sight: &Sight, is_moving: bool) -> Self {
        let report = &sight.report;
        let (failures, credits) = (report.failures.clone(), report.credits.clone());
        Self {
            pose: Some(sight.pose),
            is_moving,
            loaded: report.loaded,
            pending: report.pending,
            failures,
            credits,
            are_credits_drawn: report.are_credits_drawn,
            span: report.span.map(|span| span.map(|unix_seconds| Time { unix_seconds }.unix_milliseconds())),
            error: None,
        }
    }
}

#[derive(Default)]
pub(super) struct Told {
    status: Arc<Status>,
    is_camera_moving: bool,
    clock: Option<(Clock, Anchor, bool)>,
}

impl Told {
    /// Between these events a client can work the time out for itself.
    pub(super) fn catch_up_clock(&mut self, now: &Snapshot) -> Option<ServerMessage> {
        let (scene, running) = (now.subject.document.scene(), now.running_clock().is_some());
        let clock = scene.clock.map(|clock| (clock, now.anchor, running));
        (std::mem::replace(&mut self.clock, clock) != clock).then(|| ServerMessage::Clock {
            clock: scene.clock.map(Into::into),
            time: scene.time.unix_milliseconds(),
            running,
        })
    }

    pub(super) fn catch_up(&mut self, now: &Arc<Status>) -> Vec<ServerMessage> {
        let mut events = Vec::new();
        // A feed that has only just begun knows nothing yet.
        if now.pose.is_none() && now.error.is_none() {
            return events;
        }
        let before = std::mem::replace(&mut self.status, now.clone());
        let is_news = if self.is_camera_moving { !now.is_moving } else { now.pose != before.pose };
        if let Some(camera) = now.pose.filter(|_| is_news) {
            self.is_camera_moving = now.is_moving;
            events.push(ServerMessage::Camera { camera, moving: now.is_moving });
        }
        if now.pending != before.pending {
            events.push(ServerMessage::Progress { loaded: now.loaded, pending: now.pending });
        }
        let failures = now.failures.iter().filter(|failure| !before.failures.contains(failure));
        events.extend(failures.map(|failure| ServerMessage::TileFailed { detail: failure.detail().into() }));
        if let Some((error, _)) = now.error.as_ref().filter(|_| now.error != before.error) {
            events.push(ServerMessage::RenderError { status: error.status, detail: error.detail().into() });
        }
        if now.span != before.span {
            events.push(ServerMessage::Span { span: now.span });
        }
        if (&now.credits, now.are_credits_drawn) != (&before.credits, before.are_credits_drawn) {
            events.push(ServerMessage::Credits {
                credits: now.credits.iter().cloned().collect(),
                drawn: now.are_credits_drawn,
            });
        }
        events
    }
}
