//! One view's ephemeris, which takes too long to compute for each frame of a running clock.

use std::f64::consts::TAU;

use farglobe_geo::Ephemeris;
use glam::{DMat3, DQuat, DVec3};

/// Between two that are this far apart, the Moon is found to within a few seconds of arc.
const KNOT_SECONDS: f64 = 3.0 * 3600.0;
const SIDEREAL_DAY: f64 = 86_164.098_9;

/// A time, and whether the Moon is precise.
type Question = (f64, bool);

/// The last two that were computed, the later use first.
#[derive(Clone, Copy, Default)]
pub(crate) struct Almanac([Option<(Question, Ephemeris)>; 2]);

impl Almanac {
    pub(crate) fn exactly(&mut self, unix_seconds: f64, precise_moon: bool) -> Ephemeris {
        let (question, known) = ((unix_seconds, precise_moon), &mut self.0);
        if known[0].is_none_or(|(asked, _)| asked != question) {
            known.swap(0, 1);
        }
        known[0].take_if(|(asked, _)| *asked != question);
        known[0].get_or_insert_with(|| (question, Ephemeris::at(unix_seconds, precise_moon))).1
    }

    /// Among the stars everything moves slowly, and the Earth turns evenly under them.
    pub(crate) fn nearly(&mut self, unix_seconds: f64, precise_moon: bool) -> Ephemeris {
        let earlier = (unix_seconds / KNOT_SECONDS).floor() * KNOT_SECONDS;
        let knots = [earlier, earlier + KNOT_SECONDS].map(|time| self.exactly(time, precise_moon));
        let (seconds, part) = (unix_seconds - earlier, (unix_seconds - earlier) / KNOT_SECONDS);
        let ecef_from_stars = DMat3::from_rotation_z(-TAU * seconds / SIDEREAL_DAY) * knots[0].ecef_from_stars;
        let body = |position: fn(&Ephemeris) -> DVec3| {
            let [from, to] = knots.map(|knot| knot.ecef_from_stars.transpose() * position(&knot));
            ecef_from_stars * from.lerp(to, part)
        };
        let [from, to] = knots.map(|knot| DQuat::from_mat3(&(knot.ecef_from_stars.transpose() * knot.ecef_from_moon)));
        Ephemeris {
            sun: body(|knot| knot.sun),
            moon: body(|knot| knot.moon),
            ecef_from_moon: ecef_from_stars * DMat3::from_quat(from.slerp(to, part)),
            ecef_from_stars,
        }
    }
}

#[cfg(test)]
mod tests {
    use farglobe_protocol::Time;

    use super::*;

    #[test]
    fn between_knots_the_sky_is_within_ten_seconds_of_arc() {
        let mut almanac = Almanac::default();
        let times = (0..500).map(|i| 1.75e9 + f64::from(i) * 4567.0);
        for time in times.chain([Time::FIRST, Time::LAST].map(|time| time.unix_seconds)) {
            let [near, exact] = [almanac.nearly(time, true), Ephemeris::at(time, true)].map(|sky| {
                [sky.sun, sky.moon, sky.ecef_from_stars.x_axis, sky.ecef_from_moon.x_axis].map(DVec3::normalize)
            });
            for (near, exact) in near.into_iter().zip(exact) {
                assert!(near.distance(exact).to_degrees() * 3600.0 < 10.0, "{time}: {near} {exact}");
            }
        }
        assert_eq!(almanac.exactly(1e9, false).moon, Ephemeris::at(1e9, false).moon);
    }
}
