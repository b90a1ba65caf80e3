//! A session's time. Nothing ticks: whoever looks works it out from when it was last set.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use farglobe_protocol::stream::Rendering;
use farglobe_protocol::{Clock, Time};
use serde::{Deserialize, Serialize};

use super::Snapshot;

/// The scene's time at one moment, both in Unix seconds. The moment is by the wall clock, which replicas share.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Anchor {
    time: f64,
    set_at: f64,
}

fn wall_clock() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

impl Anchor {
    pub(super) fn now(time: Time) -> Self {
        Self { time: time.unix_seconds, set_at: wall_clock() }
    }

    fn after(self, clock: Clock, seconds: f64) -> Time {
        clock.advance(Time { unix_seconds: self.time }, seconds)
    }
}

impl Snapshot {
    /// With the time that its clock has reached.
    pub fn current(mut self) -> Self {
        if let Some(clock) = self.unstepped_clock() {
            let time = self.anchor.after(clock, (wall_clock() - self.anchor.set_at).max(0.0));
            self.subject.document = self.subject.document.at(time);
        }
        self
    }

    /// Its clock, if time is passing by itself.
    pub fn running_clock(&self) -> Option<Clock> {
        self.unstepped_clock().filter(|clock| clock.runs_at(self.subject.document.scene().time))
    }

    fn unstepped_clock(&self) -> Option<Clock> {
        self.subject.document.scene().clock.filter(|_| self.stream.render != Rendering::Stepped)
    }

    /// Time runs on from what the document says now.
    pub(super) fn set_anchor(&mut self) {
        self.anchor = Anchor::now(self.subject.document.scene().time);
    }

    pub(super) fn step_clock(&mut self, period: Duration) {
        if let Some(clock) = self.subject.document.scene().clock {
            self.anchor = Anchor::now(self.anchor.after(clock, period.as_secs_f64()));
            self.subject.document = self.subject.document.at(Time { unix_seconds: self.anchor.time });
        }
    }
}
