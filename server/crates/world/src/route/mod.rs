//! A film's path through its keyframes: a cubic for each leg, with no jump in speed or direction between legs. Heights
//! and angles never overshoot, so a path between two cameras does not dip below both.

mod clearance;
mod station;

use std::ops::Range;

use clearance::Hump;
pub use clearance::ground_below;
use farglobe_geo::Place;
use farglobe_protocol::{Flight, Mode, Scene};
use serde_json::{Map, Value, json};
pub use station::Station;

use crate::controls::zoom_and_pan;

// What changes along a route. The place is the target's, or with no range the camera's own.
const LONGITUDE: usize = 0;
const LATITUDE: usize = 1;
const HEIGHT: usize = 2;
const RANGE: usize = 3;
const WIDTH: usize = 4;
const HEADING: usize = 5;
const PITCH: usize = 6;
const ROLL: usize = 7;
const FOV: usize = 8;
type Channels = [f64; FOV + 1];

/// A camera on the ellipsoid counts as seeing this far around it.
const LEAST_SPAN: f64 = 100.0;
/// A leg of more than this many spans would be a blur without a climb.
const CLIMBS_FROM: f64 = 50.0;
/// The least range or width that a camera takes.
const LEAST_LENGTH: f64 = 0.001;

/// About how much ground is in sight.
fn span(values: &Channels) -> f64 {
    let lengths = [values[WIDTH], values[RANGE]].into_iter().find(|&length| length > 0.0);
    lengths.unwrap_or(values[HEIGHT].max(0.0) + LEAST_SPAN)
}

/// Half a turn goes the way that it is written.
fn short_way(degrees: f64) -> f64 {
    degrees - 360.0 * ((degrees.abs() - 180.0) / 360.0).ceil() * degrees.signum()
}

/// From 0 to `change` as `part` goes from 0 to 1, with these slopes at the ends.
fn cubic(change: f64, [first, last]: [f64; 2], part: f64) -> f64 {
    change * part + part * (1.0 - part) * ((first - change) * (1.0 - part) - (last - change) * part)
}

struct Key {
    at: f64,
    values: Channels,
    is_at_rest: bool,
    /// If it climbs on the way here, how long that way is over the ground.
    climb: Option<f64>,
    /// If the way here would pass through the ground.
    hump: Option<Hump>,
    /// Each second. With none, each leg keeps its own.
    velocity: Option<Channels>,
    camera: Map<String, Value>,
    followed: Option<String>,
}

#[derive(Clone, Copy)]
struct Leg<'a>([&'a Key; 2]);

impl<'a> Leg<'a> {
    fn followed(self) -> Option<&'a str> {
        self.0[0].followed.as_deref().filter(|_| self.0[0].followed == self.0[1].followed)
    }

    fn seconds(self) -> f64 {
        self.0[1].at - self.0[0].at
    }

    fn change(self, channel: usize) -> f64 {
        self.0[1].values[channel] - self.0[0].values[channel]
    }

    fn spans(self) -> [f64; 2] {
        self.0.map(|key| span(&key.values))
    }

    /// Over the ground.
    fn radians(self) -> f64 {
        let [from, to] = self.0.map(|key| Place::from_degrees(key.values[LONGITUDE], key.values[LATITUDE], 0.0).up());
        from.cross(to).length().atan2(from.dot(to))
    }

    /// How far along a channel is, and its slope. Places move in step with the span, so that a zoom looks even.
    fn paced(self, channel: usize, part: f64) -> (f64, f64) {
        let growth = (self.spans()[1] / self.spans()[0]).ln();
        if channel >= HEADING || growth.abs() < 1e-9 {
            return (part, 1.0);
        }
        ((growth * part).exp_m1() / growth.exp_m1(), growth * (growth * part).exp() / growth.exp_m1())
    }

    /// At one end, if the leg were alone.
    fn own_velocity(self, end: f64) -> Channels {
        std::array::from_fn(|channel| self.change(channel) * self.paced(channel, end).1 / self.seconds())
    }

    fn at(self, seconds: f64) -> Channels {
        let part = ((seconds - self.0[0].at) / self.seconds()).clamp(0.0, 1.0);
        let eased = cubic(1.0, self.0.map(|key| if key.is_at_rest { 0.0 } else { 1.0 }), part);
        if let Some(distance) = self.0[1].climb {
            return self.climbing(distance, eased);
        }
        std::array::from_fn(|channel| {
            let slope = |end: usize| match self.0[end].velocity {
                Some(velocity) => velocity[channel] * self.seconds() / self.paced(channel, end as f64).1,
                None => self.change(channel),
            };
            self.0[0].values[channel] + cubic(self.change(channel), [0, 1].map(slope), self.paced(channel, eased).0)
        })
    }

    fn climbing(self, distance: f64, part: f64) -> Channels {
        let spans @ [first, last] = self.spans();
        let (along, span) = zoom_and_pan(spans, distance, part);
        let mut values: Channels = std::array::from_fn(|channel| {
            self.0[0].values[channel] + self.change(channel) * if channel < HEADING { along } else { part }
        });
        let rising = [WIDTH, RANGE].into_iter().find(|&channel| self.0.iter().all(|key| key.values[channel] > 0.0));
        values[rising.unwrap_or(HEIGHT)] += span - (first + (last - first) * along);
        // From higher than both ends it looks down, or there would be nothing but sky to see.
        values[PITCH] += (-90.0 - values[PITCH]) * (1.0 - first.max(last) / span).max(0.0).powi(2);
        values
    }
}

/// The mean of two directions, at the harmonic mean of their speeds. That is under twice the slower, which keeps a cubic
/// from overshooting (Fritsch and Butland, 1984).
fn velocity_between(arriving: Channels, leaving: Channels) -> Channels {
    std::array::from_fn(|channel| {
        let together: Range<usize> = if channel <= LATITUDE { LONGITUDE..LATITUDE + 1 } else { channel..channel + 1 };
        let [a, b] =
            [arriving, leaving].map(|own| own[together.clone()].iter().fold(0.0, |sum: f64, part| sum.hypot(*part)));
        if a + b == 0.0 { 0.0 } else { (arriving[channel] * b + leaving[channel] * a) / (a + b) }
    })
}

pub struct Route(Vec<Key>);

impl Route {
    /// There is a camera and a station for each keyframe.
    pub fn new(flight: &Flight, scene: &Scene, cameras: &[Map<String, Value>], stations: &[Station]) -> Self {
        let mut keys = Vec::<Key>::new();
        for (i, (keyframe, camera)) in flight.keyframes.iter().zip(cameras).enumerate() {
            let mut key = Key {
                at: keyframe.at.0,
                values: stations[i].beside(scene, &stations[i.saturating_sub(1)..stations.len().min(i + 2)]),
                is_at_rest: keyframe.stop,
                climb: None,
                hump: None,
                velocity: None,
                camera: camera.clone(),
                followed: ["fit", "track"].into_iter().find_map(|name| Some(camera.get(name)?.as_str()?.into())),
            };
            if let Some(before) = keys.last_mut() {
                // Columbus view's map has edges.
                let wraps = scene.mode != Mode::Columbus;
                for channel in [LONGITUDE, HEADING, ROLL].into_iter().filter(|&channel| wraps || channel != LONGITUDE) {
                    let written = stations[i].0[channel] - stations[i - 1].0[channel];
                    let turn = match keyframe.orbit {
                        Some(orbit) if channel == HEADING => orbit.0,
                        _ if keyframe.camera.is_none() && channel == HEADING => 0.0,
                        _ if written.abs() >= 360.0 => written,
                        _ if written.abs() == 180.0 => {
                            short_way(key.values[channel] - before.values[channel]).abs().copysign(written)
                        }
                        _ => short_way(key.values[channel] - before.values[channel]),
                    };
                    key.values[channel] = before.values[channel] + turn;
                }
                let leg = Leg([before, &key]);
                let distance = leg.radians() * scene.body.equatorial_radius();
                let is_long = leg.followed().is_none() && distance > CLIMBS_FROM * leg.spans()[0].max(leg.spans()[1]);
                key.climb = keyframe.climb.unwrap_or(is_long).then_some(distance);
                if key.climb.is_some() || key.values == before.values {
                    (before.is_at_rest, key.is_at_rest) = (true, true);
                }
            }
            keys.push(key);
        }
        let last = keys.len() - 1;
        [0, last].into_iter().zip(flight.rests()).for_each(|(end, rests)| keys[end].is_at_rest |= rests);
        for i in 0..=last {
            let round = |leg: Option<usize>| leg.filter(|_| flight.r#loop && last > 0);
            let arriving = i.checked_sub(1).or(round(last.checked_sub(1)));
            let leaving = (i < last).then_some(i).or(round(Some(0)));
            let own = |leg: usize, end| Leg([&keys[leg], &keys[leg + 1]]).own_velocity(end);
            let legs = arriving.zip(leaving).filter(|_| !keys[i].is_at_rest);
            keys[i].velocity = legs.map(|(arriving, leaving)| velocity_between(own(arriving, 1.0), own(leaving, 0.0)));
        }
        Self(keys)
    }

    /// Before the first keyframe and after the last, both its ends are that one.
    fn leg_at(&self, seconds: f64) -> Leg<'_> {
        let next = self.0.partition_point(|key| key.at <= seconds);
        Leg([next.saturating_sub(1), next.min(self.0.len() - 1)].map(|i| &self.0[i]))
    }

    fn values_at(&self, seconds: f64) -> Channels {
        let leg @ Leg([from, to]) = self.leg_at(seconds);
        if from.at == to.at {
            return from.values;
        }
        to.hump.iter().fold(leg.at(seconds), |values, hump| leg.lifted(values, hump.at(seconds)))
    }

    pub fn camera_at(&self, seconds: f64) -> Map<String, Value> {
        let leg @ Leg([from, _]) = self.leg_at(seconds);
        let [longitude, latitude, height, range, width, heading, pitch, roll, fov] = self.values_at(seconds);
        let place = json!([short_way(longitude), latitude.clamp(-90.0, 90.0), height]);
        let mut camera = match leg.followed() {
            Some(id) => json!({"track": id, "range": range.max(LEAST_LENGTH)}),
            None if range < LEAST_LENGTH => json!({"position": place}),
            None => json!({"target": place, "range": range}),
        };
        (camera["heading"], camera["pitch"]) = (short_way(heading).into(), pitch.clamp(-180.0, 180.0).into());
        camera["roll"] = short_way(roll).into();
        let Value::Object(mut camera) = camera else { unreachable!("it is made above") };
        camera.extend(from.camera.clone().into_iter().filter(|(name, _)| name == "frustum" || name == "layers"));
        if width > 0.0 {
            camera.insert("frustum".into(), json!({"type": "orthographic", "width": width.max(LEAST_LENGTH)}));
        } else if fov > 0.0 {
            camera.insert("frustum".into(), json!({"fov": fov}));
        }
        camera
    }
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;

    fn route(flight: Value) -> Route {
        let flight = Flight::from_json(flight).unwrap();
        let cameras = flight.cameras(&farglobe_protocol::Document::new(json!({})).unwrap()).unwrap();
        let station = |camera| Station::written(&Scene::from_json(&json!({"camera": camera})).unwrap()).unwrap();
        Route::new(&flight, &Scene::default(), &cameras, &Vec::from_iter(cameras.iter().map(station)))
    }

    pub(super) fn through(cameras: &[Value]) -> Route {
        let keyframes = Vec::from_iter(cameras.iter().zip(0..).map(|(camera, at)| json!({"at": at, "camera": camera})));
        route(json!({"easing": "linear", "keyframes": keyframes}))
    }

    pub(super) fn number(route: &Route, seconds: f64, pointer: &str) -> f64 {
        Value::from(route.camera_at(seconds)).pointer(pointer).unwrap().as_f64().unwrap()
    }

    #[test]
    fn any_route_meets_its_keyframes_with_no_jump_in_velocity() {
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..200 {
            let cameras = Vec::from_iter((0..4).map(|_| {
                let [east, north, up, heading, pitch] = [(); 5].map(|()| random.f64());
                let place = json!([short_way(179.9 + east * 0.2), 40.0 + north * 0.2, 10f64.powf(1.0 + 4.0 * up)]);
                let mut camera = json!({"heading": heading * 360.0, "pitch": pitch * -90.0});
                match random.bool() {
                    true => camera["position"] = place,
                    false => (camera["target"], camera["range"]) = (place, random.u32(100..9000).into()),
                }
                camera
            }));
            let route = through(&cameras);
            let eye_of = |camera: Value| crate::camera::tests::view(&json!({"camera": camera})).eye;
            let eye = |seconds: f64| -> DVec3 { eye_of(route.camera_at(seconds).into()) };
            for (camera, at) in cameras.iter().zip([0.0, 1.0, 2.0, 3.0]) {
                assert!(eye(at).distance(eye_of(camera.clone())) < 1e-3, "{cameras:?}");
            }
            for at in [1.0, 2.0] {
                let [before, after] = [eye(at) - eye(at - 1e-7), eye(at + 1e-7) - eye(at)].map(|way| way / 1e-7);
                // Metres a second, of the thousands that it flies at.
                assert!(before.distance(after) < 20.0 + 0.01 * before.length(), "{before} {after} {cameras:?}");
            }
        }
    }

    #[test]
    fn angles_go_the_short_way_unless_a_whole_turn_is_written() {
        let facing = |heading: f64| json!({"target": [0, 0], "range": 9, "heading": heading});
        for (from, to, quarter) in [(350.0, 30.0, 0.0), (0.0, 360.0, 90.0), (0.0, -180.0, -45.0), (0.0, 270.0, -22.5)] {
            assert!((number(&through(&[facing(from), facing(to)]), 0.25, "/heading") - quarter).abs() < 1e-9);
        }
        let keyframes = json!([{"at": 0, "camera": facing(10.0)}, {"at": 4, "orbit": -400}, {"at": 5}]);
        let orbit = route(json!({"keyframes": keyframes}));
        assert_eq!([2.0, 4.0, 4.5].map(|seconds| number(&orbit, seconds, "/heading")), [170.0, -30.0, -30.0]);
    }

    #[test]
    fn a_zoom_is_even_and_a_long_leg_climbs() {
        let zoom = through(&[json!({"target": [0, 0], "range": 1e6}), json!({"target": [0, 0], "range": 100})]);
        assert!((number(&zoom, 0.5, "/range") - 1e4).abs() < 1e-3);
        let dive = through(&[json!({"position": [0, 0, 1e6]}), json!({"target": [1, 0], "range": 100, "pitch": -20})]);
        assert!(number(&dive, 0.5, "/target/2").abs() < 1e-3 && (number(&dive, 0.5, "/range") - 1e4).abs() < 1e-3);
        let height = |longitude: f64| {
            number(
                &through(&[json!({"position": [0, 0, 900]}), json!({"position": [longitude, 0, 900]})]),
                0.5,
                "/position/2",
            )
        };
        assert!(height(0.1) == 900.0 && height(20.0) > 1e6);
    }

    #[test]
    fn heights_do_not_overshoot() {
        let route = through(&[5000, 10, 12, 5000].map(|height| json!({"position": [0, 0, height]})));
        assert!((0..=300).all(|step| number(&route, f64::from(step) / 100.0, "/position/2") >= 10.0 - 1e-9));
    }
}
