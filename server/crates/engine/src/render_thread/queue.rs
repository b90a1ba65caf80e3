//! Whose turn it is. A view has one job queued at most, so within a lane views take turns.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

/// While a live view is drawing, each still is followed by this many times as long without one.
const LIVE_SHARE: u32 = 3;
/// A live view counts as drawing for this long after its last frame.
const LIVE_LINGERS: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lane {
    Live,
    Still,
}

pub(super) struct Queue<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
}

struct State<T> {
    lanes: [VecDeque<T>; 2],
    /// Jobs taken and not yet finished, by lane.
    running: [usize; 2],
    last_finished: Instant,
    live_until: Instant,
    stills_from: Instant,
    is_closed: bool,
}

pub(super) enum Turn<T> {
    Job(Lane, T),
    Idle,
    Closed,
}

impl<T> State<T> {
    fn new(now: Instant) -> Self {
        let (lanes, running, is_closed) = Default::default();
        Self { lanes, running, last_finished: now, live_until: now, stills_from: now, is_closed }
    }

    fn take(&mut self, now: Instant) -> Option<(Lane, T)> {
        let [live, still] = [Lane::Live, Lane::Still].map(|lane| lane as usize);
        let is_live = now < self.live_until || self.running[live] > 0 || !self.lanes[live].is_empty();
        let may_still = !is_live || self.running[still] == 0 && now >= self.stills_from;
        let lane = if may_still && !self.lanes[still].is_empty() { Lane::Still } else { Lane::Live };
        let job = self.lanes[lane as usize].pop_front()?;
        self.running[lane as usize] += 1;
        Some((lane, job))
    }

    fn finish(&mut self, lane: Lane, taken: Instant, now: Instant) {
        self.running[lane as usize] -= 1;
        // Jobs run in order, so this one had the device from the end of the last.
        let used = now - taken.max(std::mem::replace(&mut self.last_finished, now));
        match lane {
            Lane::Live => self.live_until = now + LIVE_LINGERS,
            Lane::Still => self.stills_from = now + used * LIVE_SHARE,
        }
    }

    /// When a still that is being held back should be looked at again.
    fn next_chance(&self, now: Instant) -> Option<Instant> {
        let times = [self.live_until, self.stills_from].into_iter().filter(|&time| time > now);
        times.min().filter(|_| !self.lanes[Lane::Still as usize].is_empty())
    }
}

impl<T> Queue<T> {
    pub(super) fn new() -> Self {
        Self { state: Mutex::new(State::new(Instant::now())), changed: Condvar::new() }
    }

    pub(super) fn push(&self, lane: Lane, job: T) {
        self.state.lock().lanes[lane as usize].push_back(job);
        self.changed.notify_one();
    }

    pub(super) fn close(&self) {
        self.state.lock().is_closed = true;
        self.changed.notify_one();
    }

    /// Waits for a job: for ever, or until `patience` has passed. Call `finish` for each.
    pub(super) fn pop(&self, patience: Option<Duration>) -> Turn<T> {
        let deadline = patience.map(|patience| Instant::now() + patience);
        let mut state = self.state.lock();
        while !state.is_closed {
            let now = Instant::now();
            if let Some((lane, job)) = state.take(now) {
                return Turn::Job(lane, job);
            }
            match state.next_chance(now).into_iter().chain(deadline).min() {
                Some(time) if time <= now => return Turn::Idle,
                Some(time) => _ = self.changed.wait_until(&mut state, time),
                None => self.changed.wait(&mut state),
            }
        }
        Turn::Closed
    }

    pub(super) fn finish(&self, lane: Lane, taken: Instant) {
        let mut state = self.state.lock();
        state.finish(lane, taken, Instant::now());
        self.changed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of each lane's jobs are done in ten seconds, when stills take 100 ms and never run out, and a live
    /// view, if there is one, takes 20 ms to draw and 2 ms to ask again.
    fn served(has_live_view: bool) -> [u32; 2] {
        let start = Instant::now();
        let (mut state, mut now, mut served) = (State::new(start), start, [0; 2]);
        let mut live_asks = has_live_view.then_some(start);
        state.lanes[Lane::Still as usize].extend([(); 200]);
        while now - start < Duration::from_secs(10) {
            state.lanes[Lane::Live as usize].extend(live_asks.take_if(|time| *time <= now).map(drop));
            let (taken, job) = (now, state.take(now));
            now += Duration::from_millis(job.map_or(1, |(lane, ())| if lane == Lane::Live { 20 } else { 100 }));
            if let Some((lane, ())) = job {
                state.finish(lane, taken, now);
                served[lane as usize] += 1;
                live_asks = live_asks.or((lane == Lane::Live).then(|| now + Duration::from_millis(2)));
            }
        }
        served
    }

    #[test]
    fn a_batch_leaves_a_live_view_most_of_its_frames_and_is_not_starved() {
        let [frames, stills] = served(true);
        assert!(frames > 10_000 / 22 * 2 / 3 && stills > 20, "{frames} frames, {stills} stills");
        assert_eq!(served(false), [0, 100]);
    }
}
