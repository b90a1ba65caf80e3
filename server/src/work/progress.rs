//! How far a piece of work has come.

use std::sync::Arc;
use std::time::Instant;

use farglobe_protocol::JobProgress;
use parking_lot::Mutex;

/// Clones share their count.
#[derive(Clone)]
pub struct Progress {
    unit: &'static str,
    count: Arc<Mutex<Count>>,
}

#[derive(Default)]
struct Count {
    done: u64,
    total: u64,
    /// The pace is measured from the first step's end, since that step loads most of what the others use.
    paced_from: Option<(Instant, u64)>,
}

impl Count {
    fn seconds_left(&self, now: Instant) -> Option<u64> {
        let (began, before) = self.paced_from.filter(|&(_, before)| before < self.done && self.done < self.total)?;
        let each = (now - began).as_secs_f64() / (self.done - before) as f64;
        Some((each * (self.total - self.done) as f64).ceil() as u64)
    }
}

impl Progress {
    pub fn new(unit: &'static str) -> Self {
        Self { unit, count: Arc::default() }
    }

    pub fn set(&self, done: usize, total: usize) {
        let mut count = self.count.lock();
        (count.done, count.total) = (done as u64, total as u64);
        count.paced_from = count.paced_from.or((done > 0).then(|| (Instant::now(), done as u64)));
    }

    pub fn now(&self) -> JobProgress {
        let count = self.count.lock();
        let seconds_left = count.seconds_left(Instant::now());
        JobProgress { done: count.done, total: count.total, unit: self.unit, seconds_left }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_time_left_follows_the_pace_since_the_first_step() {
        let began = Instant::now();
        let left = |done| {
            Count { done, total: 101, paced_from: Some((began, 1)) }.seconds_left(began + Duration::from_secs(10))
        };
        assert_eq!([left(1), left(21), left(101)], [None, Some(40), None]);
    }
}
