//! Lifting a route over the ground. Keyframes stay as they are written, and so does a leg that is clear.

use std::f64::consts::FRAC_PI_2;

use farglobe_content::Demand;
use farglobe_geo::{Place, rotation_of};
use farglobe_protocol::{Mode, Problem, Scene};

use super::{Channels, HEADING, HEIGHT, LATITUDE, LONGITUDE, Leg, PITCH, RANGE, Route};
use crate::globe::ground_and_failure;
use crate::{Outcome, Report, status_of};

/// How far above the ground a lifted leg passes, unless its ends are so low that this would be a leap.
const MARGIN: f64 = 100.0;

/// The ground's height, as a viewer's camera would meet it.
pub fn ground_below(scene: &Scene, eye: Place, demand: &mut Demand) -> Outcome<f64> {
    let ((ground, failure), mut report) = (ground_and_failure(scene, eye, demand), Report::default());
    report
        .failures
        .extend(failure.map(|error| Problem::new(status_of(error.fault), format!("globe.terrain.url: {error}"))));
    if ground.is_some_and(|ground| !ground.is_loaded) {
        report.pending = 1;
        report.awaited.insert("globe.terrain".into());
    }
    Outcome { found: ground.map_or(0.0, |ground| ground.height), report, byte_size: 0 }
}

/// A rise from the start of a leg, a level stretch, and a fall to its end, with no jump in speed.
pub(super) struct Hump {
    height: f64,
    ends: [f64; 2],
    /// How long the rise takes, and the fall.
    slopes: [f64; 2],
}

impl Hump {
    /// The gentlest that is high enough. `clearances` are seconds and metres above the ground, from end to end.
    fn over(clearances: &[(f64, f64)]) -> Option<Self> {
        let &[(start, first), .., (end, last)] = clearances else { return None };
        let lowest = clearances.iter().fold(f64::MAX, |lowest, (_, clearance)| lowest.min(*clearance));
        if lowest >= 0.0 || first.min(last) <= 0.0 {
            return None;
        }
        let margin = MARGIN.min(first.min(last) / 2.0);
        let (height, ends) = (margin - lowest, [start, end]);
        let longest_slope = |end: f64| {
            let too_low = clearances.iter().filter(|(_, clearance)| *clearance < margin);
            let part_risen = |clearance: f64| ((margin - clearance) / height).sqrt().asin() / FRAC_PI_2;
            too_low.map(|&(at, clearance)| (at - end).abs() / part_risen(clearance)).fold(f64::MAX, f64::min)
        };
        Some(Self { height, ends, slopes: ends.map(longest_slope) })
    }

    pub(super) fn at(&self, seconds: f64) -> f64 {
        let [rise, fall] = [0, 1].map(|end| (seconds - self.ends[end]).abs() / self.slopes[end]);
        self.height * (rise.min(fall).min(1.0) * FRAC_PI_2).sin().powi(2)
    }
}

impl Leg<'_> {
    fn has_fixed_target(self) -> bool {
        self.0.iter().all(|key| key.values[RANGE] > 0.0)
            && [LONGITUDE, LATITUDE, HEIGHT].into_iter().all(|channel| self.change(channel).abs() < 1e-9)
    }

    /// A target that stands still stays in the middle of the picture.
    pub(super) fn lifted(self, mut values: Channels, lift: f64) -> Channels {
        if self.has_fixed_target() {
            let (sin, cos) = values[PITCH].to_radians().sin_cos();
            let (ahead, above) = (values[RANGE] * cos, lift - values[RANGE] * sin);
            (values[RANGE], values[PITCH]) = (ahead.hypot(above), -above.atan2(ahead).to_degrees());
        } else {
            values[HEIGHT] += lift;
        }
        values
    }
}

impl Route {
    /// Where the eye is at these seconds and at the keyframes, in order. None if the ground does not stop cameras.
    pub fn eyes(&self, scene: &Scene, seconds: impl Iterator<Item = f64>) -> Vec<(f64, Place)> {
        let is_solid = scene.globe.show && scene.globe.underground.is_none() && !scene.globe.is_clipped();
        if !is_solid || scene.mode == Mode::Map || scene.morph.is_some() {
            return Vec::new();
        }
        let (world, mut moments) = (scene.world(), Vec::from_iter(seconds.chain(self.0.iter().map(|key| key.at))));
        moments.sort_by(f64::total_cmp);
        moments.dedup();
        let eye = |seconds: f64| {
            let values = self.values_at(seconds);
            let place = Place::from_degrees(values[LONGITUDE], values[LATITUDE].clamp(-90.0, 90.0), values[HEIGHT]);
            let back = rotation_of(values[HEADING].to_radians(), values[PITCH].to_radians(), 0.0).z_axis;
            (seconds, world.unproject(world.project(place) + world.world_from_local(place) * back * values[RANGE]))
        };
        moments.into_iter().map(eye).collect()
    }

    /// `clearances` are the seconds of `eyes`, each with the eye's height above the ground.
    pub fn lift_over(&mut self, clearances: &[(f64, f64)]) {
        for i in 1..self.0.len() {
            let leg @ Leg([from, to]) = Leg([&self.0[i - 1], &self.0[i]]);
            // Between keyframes, only each frame knows where a moving object is.
            if leg.followed().is_none() || leg.has_fixed_target() {
                let first = clearances.partition_point(|&(at, _)| at < from.at);
                let end = clearances.partition_point(|&(at, _)| at <= to.at);
                let is_measured = clearances.last().is_some_and(|&(last, _)| last >= to.at);
                self.0[i].hump = Hump::over(&clearances[first..end]).filter(|_| is_measured);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::tests::{number, through};
    use super::*;

    fn frames() -> impl Iterator<Item = f64> {
        (0..=100).map(|frame| f64::from(frame) / 100.0)
    }

    /// With the least that it then clears the ground by.
    fn lifted(cameras: &[Value], ground: impl Fn(f64) -> f64) -> (Route, f64) {
        let clearance = |(at, eye): (f64, Place)| (at, eye.height - ground(eye.longitude.to_degrees()));
        let clearances =
            |route: &Route| Vec::from_iter(route.eyes(&Scene::default(), frames()).into_iter().map(clearance));
        let mut route = through(cameras);
        route.lift_over(&clearances(&route));
        let least = clearances(&route).into_iter().fold(f64::MAX, |least, (_, clearance)| least.min(clearance));
        (route, least)
    }

    /// Its edges lie between frames.
    fn ridge(height: f64) -> impl Fn(f64) -> f64 {
        move |longitude| if (0.0205..0.0295).contains(&longitude) { height } else { 0.0 }
    }

    #[test]
    fn only_a_leg_that_would_pass_through_the_ground_is_lifted_and_its_ends_stay() {
        let cameras = [0.0, 0.1].map(|longitude| json!({"position": [longitude, 0, 500]}));
        let (route, least) = lifted(&cameras, ridge(2000.0));
        assert!((least - MARGIN).abs() < 1e-3, "{least}");
        // It leaves and arrives level.
        assert!(
            [0.0, 1e-4, 1.0 - 1e-4, 1.0].iter().all(|&at| (number(&route, at, "/position/2") - 500.0).abs() < 0.01)
        );
        for ground in [&ridge(499.0) as &dyn Fn(f64) -> f64, &|_| 600.0] {
            let (route, _) = lifted(&cameras, ground);
            assert!(frames().all(|at| number(&route, at, "/position/2") == 500.0));
        }
    }

    #[test]
    fn a_lifted_orbit_keeps_its_target() {
        let cameras =
            [0, -180].map(|heading| json!({"target": [0, 0], "range": 3000, "heading": heading, "pitch": -10}));
        let (route, least) = lifted(&cameras, ridge(2000.0));
        assert!((least - MARGIN).abs() < 1.0, "{least}");
        assert!(frames().all(|at| route.camera_at(at)["target"] == json!([0.0, 0.0, 0.0])));
    }
}
