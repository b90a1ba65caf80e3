//! When the passing of time calls for a frame.

use std::time::Duration;

use farglobe_protocol::{Clock, Time};

const SECONDS_PER_SUN_DEGREE: f64 = 240.0;
/// Frames that follow each other sooner than this are drawn as motion, and not each as a picture at rest.
const BRISK_SECONDS: f64 = 0.5;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Beat {
    pub(super) is_due: bool,
    pub(super) is_brisk: bool,
    /// Until one may be due, if it is not yet.
    pub(super) wait: Option<Duration>,
}

impl Beat {
    /// `shown` is the time of the last frame, and `calm` the seconds from that within which nothing but the sky changes.
    pub(super) fn of(running: Option<Clock>, time: Time, shown: Time, calm: f64) -> Self {
        let Some(clock) = running else { return Self { is_due: time != shown, ..Self::default() } };
        let ([start, stop], step, rate) = (clock.range(), clock.sun_step * SECONDS_PER_SUN_DEGREE, clock.rate.0.abs());
        // From the middle of so short a loop, the Sun never gets a step away.
        let is_short = clock.r#loop && stop - start < 2.0 * step;
        if is_short && calm > stop - start {
            return Self::default();
        }
        let step = if is_short { calm } else { calm.min(step) };
        let to_go = step - (time.unix_seconds - shown.unix_seconds).abs();
        // Times are rounded to the millisecond, so one more is waited.
        let wait = ((to_go.min(clock.seconds_left(time)) + 0.001) / rate).clamp(0.001, 86_400.0);
        let is_due = to_go <= 0.0;
        Self { is_due, is_brisk: step / rate < BRISK_SECONDS, wait: (!is_due).then(|| Duration::from_secs_f64(wait)) }
    }
}

#[cfg(test)]
mod tests {
    use farglobe_protocol::Within;

    use super::*;

    #[test]
    fn a_calm_scene_waits_for_the_sun_its_next_change_or_the_end() {
        let at = |unix_seconds| Time { unix_seconds };
        let beat = |clock, time| {
            let Beat { is_due, is_brisk, wait } = Beat::of(Some(clock), at(time), at(0.0), 1e9);
            (is_due, is_brisk, wait.map(|wait| wait.as_secs()))
        };
        let clock = Clock::default();
        assert_eq!(beat(clock, 20.0), (false, false, Some(40)));
        assert_eq!(beat(clock, 60.0), (true, false, None));
        assert_eq!(beat(Clock { rate: Within(-4.0), ..clock }, -20.0), (false, false, Some(10)));
        assert_eq!(beat(Clock { rate: Within(600.0), ..clock }, 70.0), (true, true, None));
        assert_eq!(beat(Clock { sun_step: 1.0, ..clock }, 70.0), (false, false, Some(170)));
        let short = Clock { start: Some(at(0.0)), stop: Some(at(25.0)), ..clock };
        assert_eq!(beat(short, 20.0), (false, false, Some(5)));
        assert_eq!(beat(Clock { r#loop: true, ..short }, 20.0), (false, false, None));
        let wait = |calm| Beat::of(Some(clock), at(2.0), at(0.0), calm).wait.map(|wait| wait.as_secs());
        assert_eq!([0.0, 9.0].map(wait), [None, Some(7)]);
    }
}
