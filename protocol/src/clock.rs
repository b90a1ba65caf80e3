//! The scene's `clock`, by which a session's `time` runs.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::values::ranged;
use crate::{Problem, Time, Within};

ranged!(sun_step, 0.001, 360.0);

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Clock {
    pub start: Option<Time>,
    pub stop: Option<Time>,
    /// The scene's seconds in one real second.
    pub rate: Within<-1_000_000_000, 1_000_000_000>,
    /// Otherwise it stops at its end.
    pub r#loop: bool,
    pub paused: bool,
    /// Degrees that the Sun moves before a stream draws again, if nothing else changes with time.
    #[serde(deserialize_with = "sun_step")]
    #[schemars(range(min = 0.001, max = 360.0))]
    pub sun_step: f64,
}

impl Default for Clock {
    fn default() -> Self {
        Self { start: None, stop: None, rate: Within(1.0), r#loop: false, paused: false, sun_step: 0.25 }
    }
}

impl Clock {
    pub(crate) fn check(&self) -> Result<(), Problem> {
        let [start, stop] = self.range();
        if stop <= start {
            return Err(Problem::invalid("clock.stop", "must be later than start"));
        }
        if self.r#loop && (self.start.is_none() || self.stop.is_none()) {
            return Err(Problem::invalid("clock.loop", "needs a start and a stop"));
        }
        Ok(())
    }

    /// Unix seconds.
    pub fn range(&self) -> [f64; 2] {
        [self.start.unwrap_or(Time::FIRST), self.stop.unwrap_or(Time::LAST)].map(|time| time.unix_seconds)
    }

    /// The scene's seconds from `time` to the end that it runs towards.
    pub fn seconds_left(&self, time: Time) -> f64 {
        let [start, stop] = self.range();
        if self.rate.0 < 0.0 { time.unix_seconds - start } else { stop - time.unix_seconds }
    }

    /// Whether time goes on from `time`.
    pub fn runs_at(&self, time: Time) -> bool {
        !self.paused && self.rate.0 != 0.0 && (self.r#loop || self.seconds_left(time) > 0.0)
    }

    /// The time so many real seconds after it was `from`. Unless it is paused, that lies within its range.
    pub fn advance(&self, from: Time, seconds: f64) -> Time {
        if self.paused {
            return from;
        }
        let [start, stop] = self.range();
        let reached = from.unix_seconds.clamp(start, stop) + self.rate.0 * seconds;
        let wraps = self.r#loop && !(start..=stop).contains(&reached);
        Time {
            unix_seconds: if wraps {
                start + (reached - start).rem_euclid(stop - start)
            } else {
                reached.clamp(start, stop)
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_runs_either_way_and_stops_or_loops_at_its_ends() {
        let at = |unix_seconds| Time { unix_seconds };
        for (rate, r#loop, from, expected, still_runs) in [
            (2.0, false, 110.0, 130.0, true),
            (-0.5, false, 110.0, 105.0, true),
            (20.0, false, 110.0, 200.0, false),
            (-20.0, false, 110.0, 100.0, false),
            (33.0, true, 110.0, 140.0, true),
            (-3.0, true, 110.0, 180.0, true),
            (1.0, false, 5.0, 110.0, true),
            (0.0, true, 110.0, 110.0, false),
        ] {
            let (start, stop) = (Some(at(100.0)), Some(at(200.0)));
            let clock = Clock { start, stop, rate: Within(rate), r#loop, ..Clock::default() };
            let reached = clock.advance(at(from), 10.0);
            assert_eq!((reached, clock.runs_at(reached)), (at(expected), still_runs), "{clock:?}");
            assert_eq!(Clock { paused: true, ..clock }.advance(at(from), 10.0), at(from));
        }
        let last = Clock::default().advance(at(0.0), 1e12);
        assert_eq!(Time::try_from(last.to_rfc_3339()), Ok(Time::LAST));
    }
}
