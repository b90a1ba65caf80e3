//! Deciding when a feed draws, and how well.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use farglobe_engine::{BackOff, LiveView, Sight};
use farglobe_protocol::stream::Rendering;
use farglobe_protocol::{Problem, Subject};
use farglobe_world::Effort;
use tokio::sync::watch;
use tokio::time::sleep_until;

use super::beat::Beat;
use super::{Frame, Occupant, Phase, Shape, Shown};
use crate::metrics;
use crate::sessions::Snapshot;
use crate::stream::coding::Codings;
use crate::stream::events::Status;
use crate::stream::governor::Governor;
use crate::stream::pacing;

/// A view that has not changed for this long is at rest.
const REST: Duration = Duration::from_millis(150);
/// While tiles load at rest, frames are this far apart, to leave the processor to the loading.
pub(in crate::stream) const LOADING_PERIOD: Duration = Duration::from_millis(250);
/// When no tile has come for this long, what there is gets drawn in full.
const STALL: Duration = Duration::from_millis(600);
/// When the service has no room for a frame, it tries again after this long.
const BUSY_PAUSE: Duration = Duration::from_secs(2);

struct Drawing {
    view: LiveView,
    shape: Shape,
    show: watch::Sender<Shown>,
    governor: Governor,
    last: Option<(Arc<Frame>, Sight)>,
    /// When the last frame was due, or the view came to rest.
    paced_from: Instant,
    arrived_at: Instant,
    is_at_rest: bool,
    /// The revision in which what had failed was last tried again, in a view that does not come to rest.
    retried_in: u64,
    /// Such a view may change in every frame.
    back_off: BackOff,
}

/// What, beside a change to the session, calls for another look.
enum Next {
    Now,
    Change,
    At(Instant),
    Arrival(Option<Instant>),
}

pub(super) async fn run(
    view: LiveView,
    shape: Shape,
    mut changes: watch::Receiver<Snapshot>,
    mut audience: watch::Receiver<Vec<Occupant>>,
    show: watch::Sender<Shown>,
) {
    let (now, [width, height]) = (Instant::now(), shape.size.pixels().map(f64::from));
    let governor = Governor::new(width * height);
    let mut drawing = Drawing {
        view,
        shape,
        show,
        governor,
        last: None,
        paced_from: now,
        arrived_at: now,
        is_at_rest: true,
        retried_in: 0,
        back_off: BackOff::default(),
    };
    let mut snapshot = changes.borrow_and_update().clone();
    while let Some(max_pixels) = drawing.demand(&mut audience, &snapshot).await {
        let latest = changes.borrow_and_update().clone();
        let is_between_steps = [&latest, &snapshot].map(|state| (state.stream.render, state.step))
            == [(Rendering::Stepped, snapshot.step); 2];
        if !is_between_steps {
            snapshot = latest.current();
        }
        let beat = drawing.beat(&snapshot);
        let beats_at = beat.wait.map(|wait| Instant::now() + wait);
        let next = drawing.turn(&snapshot, &beat, max_pixels).await.unwrap_or_else(|problem| {
            let next = if problem.status == 503 { Next::At(Instant::now() + BUSY_PAUSE) } else { Next::Change };
            drawing
                .show
                .send_modify(|shown| Arc::make_mut(&mut shown.status).error = Some((problem, snapshot.revision)));
            next
        });
        let (until, awaits_content) = match next {
            Next::Now => continue,
            Next::Change => (None, false),
            Next::At(time) => (Some(time), false),
            Next::Arrival(time) => (time, true),
        };
        let until = until.into_iter().chain(beats_at).min();
        tokio::select! {
            changed = changes.changed() => if changed.is_err() { return },
            () = drawing.view.arrival(), if awaits_content => drawing.arrived_at = Instant::now(),
            () = sleep_until(until.unwrap_or(now).into()), if until.is_some() => {}
        }
    }
}

impl Drawing {
    /// Waits until a frame begun now would be ready when some viewer is. Gives the pixels that the best link takes.
    async fn demand(&mut self, audience: &mut watch::Receiver<Vec<Occupant>>, snapshot: &Snapshot) -> Option<f64> {
        let last = self.last.as_ref().map(|(frame, _)| frame);
        let moving = last.filter(|frame| frame.phase == Phase::Moving);
        let lead = moving.map_or(Duration::ZERO, |frame| frame.select_took + frame.draw_took);
        let earliest = moving.map(|_| self.paced_from + pacing::period(snapshot.stream));
        loop {
            let occupants = audience.borrow_and_update().clone();
            let wants = occupants.iter().filter_map(|occupant| occupant.want);
            let wanted = wants
                .filter(|want| want.after == last.map_or(0, |frame| frame.serial))
                .map(|want| want.at - lead)
                .min();
            match wanted.map(|time| time.max(earliest.unwrap_or(time))) {
                Some(due) if due <= Instant::now() => {
                    return Some(occupants.iter().map(|occupant| occupant.max_pixels).fold(0.0, f64::max));
                }
                Some(due) => _ = tokio::time::timeout_at(due.into(), audience.changed()).await,
                None => audience.changed().await.ok()?,
            }
        }
    }

    fn beat(&self, snapshot: &Snapshot) -> Beat {
        let (clock, time) = (snapshot.running_clock(), snapshot.subject.document.scene().time);
        let beat = |(frame, sight): &(Arc<Frame>, Sight)| {
            Beat::of(clock, time, frame.scene_time, sight.report.calm.unwrap_or(f64::MAX))
        };
        self.last.as_ref().map(beat).unwrap_or_default()
    }

    async fn turn(&mut self, snapshot: &Snapshot, beat: &Beat, max_pixels: f64) -> Result<Next, Problem> {
        let (now, settings) = (Instant::now(), snapshot.stream);
        let is_new = self
            .last
            .as_ref()
            .is_none_or(|(frame, _)| (frame.revision, frame.step) != (snapshot.revision, snapshot.step));
        let rests_at = snapshot.changed_at + REST;
        let is_stirring = settings.render == Rendering::OnDemand && self.last.is_some() && now < rests_at;
        let never_rests = settings.render != Rendering::OnDemand || beat.is_brisk && !is_stirring;
        if never_rests && std::mem::replace(&mut self.retried_in, snapshot.revision) != snapshot.revision {
            let has_failed = self.last.as_ref().is_some_and(|(_, sight)| !sight.report.failures.is_empty());
            if self.back_off.is_due(has_failed) || settings.render == Rendering::OnDemand {
                self.view.retry_failures();
            }
        }
        if settings.render == Rendering::Continuous || is_stirring && is_new || beat.is_brisk && (beat.is_due || is_new)
        {
            // Counting from when it was due, not from when the timer fired, keeps the rate true.
            let due = self.paced_from + pacing::period(settings);
            (self.paced_from, self.is_at_rest) =
                (if (due..due + Duration::from_millis(5)).contains(&now) { due } else { now }, false);
            return self.draw_moving(snapshot, max_pixels).await.map(|()| Next::Now);
        }
        if beat.is_brisk {
            return Ok(Next::Change);
        }
        if is_stirring && !self.is_at_rest {
            return Ok(Next::At(rests_at));
        }
        if !std::mem::replace(&mut self.is_at_rest, true) {
            self.view.retry_failures();
            (self.paced_from, self.arrived_at) = (now, now);
        }
        self.draw_at_rest(snapshot, max_pixels, is_new || beat.is_due).await
    }

    async fn draw_moving(&mut self, snapshot: &Snapshot, max_pixels: f64) -> Result<(), Problem> {
        let began = Instant::now();
        let effort = if snapshot.stream.adaptive { self.governor.effort(max_pixels) } else { Effort::FULL };
        let sight = self.look(snapshot, effort).await?;
        self.draw(snapshot, sight, Phase::Moving, began).await?;
        if snapshot.stream.adaptive {
            self.governor.record(began.elapsed(), snapshot.stream);
        }
        Ok(())
    }

    async fn draw_at_rest(&mut self, snapshot: &Snapshot, max_pixels: f64, is_new: bool) -> Result<Next, Problem> {
        let began = Instant::now();
        let sight = self.look(snapshot, Effort::FULL).await?;
        let last = self
            .last
            .as_ref()
            .filter(|(frame, shown)| !is_new && frame.phase != Phase::Moving && shown.looks_like(&sight));
        let shown_as = last.map(|(frame, _)| frame.phase);
        let (stalls_at, loading_due) = (self.arrived_at + STALL, self.paced_from + LOADING_PERIOD);
        let may_be_partial = snapshot.stream.render != Rendering::Stepped;
        if shown_as == Some(Phase::Resting) || sight.report.pending > 0 && !may_be_partial {
            return Ok(Next::Arrival(None));
        }
        if sight.report.pending == 0 || began >= stalls_at {
            self.draw(snapshot, sight, Phase::Resting, began).await?;
        } else if shown_as.is_some() {
            return Ok(Next::Arrival(Some(stalls_at)));
        } else if began < loading_due {
            return Ok(Next::Arrival(Some(loading_due.min(stalls_at))));
        } else {
            let longer = LOADING_PERIOD.div_duration_f64(pacing::budget(snapshot.stream));
            let scale = self.governor.scale_within(max_pixels * longer.max(1.0) / 2.0);
            let sight = self.look(snapshot, Effort { scale, coarseness: 1.0, may_antialias: false }).await?;
            self.draw(snapshot, sight, Phase::Loading, began).await?;
        }
        self.paced_from = Instant::now();
        Ok(Next::Now)
    }

    async fn look(&mut self, snapshot: &Snapshot, effort: Effort) -> Result<Sight, Problem> {
        let subject = Subject { size: self.shape.size, ..snapshot.subject.clone() };
        let effort = if self.shape.may_shrink { effort } else { Effort { scale: 1.0, ..effort } };
        let sight = self.view.look(&subject, effort).await?;
        let is_carried =
            snapshot.running_clock().is_some() && self.last.as_ref().is_some_and(|(frame, _)| frame.pose != sight.pose);
        let is_moving = !self.is_at_rest && (is_carried || snapshot.changed_at.elapsed() < REST);
        let status = Arc::new(Status::of(&sight, is_moving));
        self.show.send_if_modified(|shown| std::mem::replace(&mut shown.status, status.clone()) != status);
        Ok(sight)
    }

    async fn draw(&mut self, snapshot: &Snapshot, sight: Sight, phase: Phase, began: Instant) -> Result<(), Problem> {
        let select_took = began.elapsed();
        let Some(drawn) = self.view.draw(&sight).await? else { return Ok(()) };
        let draw_took = began.elapsed() - select_took;
        for stage in [
            ("select", select_took),
            ("queue", drawn.queued),
            ("record", drawn.recorded),
            ("draw", draw_took.saturating_sub(drawn.queued)),
        ] {
            metrics::stage("live", stage);
        }
        let frame = Arc::new(Frame {
            serial: self.last.as_ref().map_or(1, |(frame, _)| frame.serial + 1),
            phase,
            revision: snapshot.revision,
            step: snapshot.step,
            pose: sight.pose,
            is_complete: sight.report.is_complete(),
            pending: sight.report.pending,
            is_strained: self.governor.is_strained(),
            time: SystemTime::now() - began.elapsed(),
            scene_time: snapshot.subject.document.scene().time,
            select_took,
            draw_took,
            codings: Codings::new(drawn),
        });
        self.show.send_modify(|shown| shown.frame = Some(frame.clone()));
        self.last = Some((frame, sight));
        Ok(())
    }
}
