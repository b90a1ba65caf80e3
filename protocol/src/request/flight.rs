//! A film's `flight`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::object::names;
use crate::parse::object;
use crate::{Camera, Document, Problem, Scene, Time, Within, parse};

/// An hour at 30 a second.
const MAX_FRAMES: usize = 108_001;
const MAX_KEYFRAMES: usize = 10_000;

names! {
    /// Whether a flight starts from rest, and whether it comes to rest.
    Easing { Linear, EaseIn, EaseOut, EaseInOut }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Flight {
    #[serde(default = "usual_fps")]
    pub fps: Within<1, 120>,
    #[schemars(length(min = 1, max = MAX_KEYFRAMES))]
    pub keyframes: Vec<Keyframe>,
    /// `easeInOut` by default, and `linear` for a loop.
    easing: Option<Easing>,
    /// The last keyframe stands for the first, and has no frame of its own.
    #[serde(default)]
    pub r#loop: bool,
}

fn usual_fps() -> Within<1, 120> {
    Within(30.0)
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Keyframe {
    /// Seconds into the film.
    pub at: Within<0, 108_000>,
    /// That of the keyframe before, if left out; for the first, the scene's.
    #[schemars(with = "Option<Camera>")]
    pub camera: Option<Map<String, Value>>,
    /// The scene's time.
    pub time: Option<Time>,
    /// Degrees that the heading turns on the way here.
    pub orbit: Option<Within<-36000, 36000>>,
    /// The camera comes to rest here.
    #[serde(default)]
    pub stop: bool,
    /// Whether it rises on the way here. By default it does if the way is long.
    pub climb: Option<bool>,
}

impl Flight {
    pub fn from_json(flight: Value) -> Result<Self, Problem> {
        #[derive(Deserialize)]
        struct Member {
            #[serde(deserialize_with = "object")]
            flight: Flight,
        }
        let Member { flight } = parse("body", &json!({"flight": flight}))?;
        if !(1..=MAX_KEYFRAMES).contains(&flight.keyframes.len()) {
            return Err(Problem::invalid("flight.keyframes", format!("must have 1 to {MAX_KEYFRAMES} entries")));
        }
        for (i, key) in flight.keyframes.iter().enumerate() {
            let fault = |member, cause| Err(Problem::invalid(&format!("flight.keyframes[{i}].{member}"), cause));
            if i > 0 && key.at.0 < flight.keyframes[i - 1].at.0 + 0.001 {
                return fault("at", "must be later than the keyframe before");
            }
            if i == 0 && (key.orbit.is_some() || key.climb.is_some()) {
                return fault(if key.orbit.is_some() { "orbit" } else { "climb" }, "needs a keyframe before it");
            }
            if key.orbit.is_some() && key.camera.as_ref().is_some_and(|camera| camera.contains_key("heading")) {
                return fault("orbit", "takes the place of the camera's heading");
            }
        }
        if flight.frames() > MAX_FRAMES {
            return Err(Problem::invalid(
                "flight",
                format!("has {} frames, which is over {MAX_FRAMES}", flight.frames()),
            ));
        }
        Ok(flight)
    }

    pub fn frames(&self) -> usize {
        let last = self.keyframes.last().map_or(0.0, |key| key.at.0);
        // The last keyframe may fall between two frames, and is then shown on the later.
        ((last * self.fps.0 - 1e-6).ceil() as usize + usize::from(!self.r#loop)).max(1)
    }

    /// At its start, and at its end.
    pub fn rests(&self) -> [bool; 2] {
        let easing = self.easing.unwrap_or(if self.r#loop { Easing::Linear } else { Easing::EaseInOut });
        [Easing::EaseIn, Easing::EaseOut].map(|own| easing == own || easing == Easing::EaseInOut)
    }

    /// Each keyframe's whole camera, once it is known to suit the scene.
    pub fn cameras(&self, scene: &Document) -> Result<Vec<Map<String, Value>>, Problem> {
        let bare = scene.without_looks()?;
        let (mut cameras, mut before) = (Vec::new(), bare.clone());
        for (i, key) in self.keyframes.iter().enumerate() {
            let seen = key.camera.clone().map_or_else(|| Ok(before.clone()), |camera| bare.seen_by(camera));
            let seen = seen.map_err(|problem| Problem::new(422, format!("flight.keyframes[{i}].{problem}")))?;
            if i > 0 && !before.scene().camera.frustum.blends_with(&seen.scene().camera.frustum) {
                let cause = "only a perspective's fov and an orthographic width can change in a flight";
                return Err(Problem::invalid(&format!("flight.keyframes[{i}].camera.frustum"), cause));
            }
            cameras.push(seen.settings()["camera"].as_object().cloned().unwrap_or_default());
            before = seen;
        }
        Ok(cameras)
    }

    /// The scene's time at each second of the film. After the last keyframe that has one, it goes by the scene's clock.
    pub fn timeline(&self, scene: &Scene) -> impl Fn(f64) -> Time + use<> {
        let given = self.keyframes.iter().filter_map(|key| Some((key.at.0, key.time?)));
        let (marks, clock) = (Vec::from_iter([(0.0, scene.time)].into_iter().chain(given)), scene.clock);
        move |seconds| {
            let next = marks.partition_point(|&(at, _)| at <= seconds);
            let (since, from) = marks[next - 1];
            let Some((until, to)) = marks.get(next) else {
                return clock.map_or(from, |clock| clock.advance(from, seconds - since));
            };
            let part = (seconds - since) / (until - since);
            Time { unix_seconds: from.unix_seconds + (to.unix_seconds - from.unix_seconds) * part }
        }
    }
}

impl crate::Frustum {
    fn blends_with(&self, other: &Self) -> bool {
        matches!(
            (self, other),
            (Self::Perspective(_), Self::Perspective(_)) | (Self::Orthographic(_), Self::Orthographic(_))
        ) || self == other
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_film_ends_on_its_last_keyframe_unless_it_loops() {
        let frames = |fps: f64, at: f64, r#loop: bool| {
            Flight::from_json(json!({"fps": fps, "loop": r#loop, "keyframes": [{"at": at}]})).unwrap().frames()
        };
        assert_eq!([frames(30.0, 10.0, false), frames(30.0, 10.0, true), frames(10.0, 0.25, false)], [301, 300, 4]);
        assert_eq!([frames(30.0, 0.0, false), frames(30.0, 0.0, true), frames(50.0, 1.1, false)], [1, 1, 56]);
    }

    #[test]
    fn time_runs_between_keyframes_and_then_by_the_clock() {
        let keyframes = json!([{"at": 1}, {"at": 2, "time": "1970-01-01T00:01:40Z"}, {"at": 9}]);
        let flight = Flight::from_json(json!({"keyframes": keyframes})).unwrap();
        for (clock, last) in [(json!(null), 100.0), (json!({"rate": 5}), 110.0)] {
            let scene = Document::new(json!({"time": "1970-01-01T00:00:20Z", "clock": clock})).unwrap();
            let times = [0.0, 1.0, 2.0, 4.0].map(flight.timeline(scene.scene()));
            assert_eq!(times.map(|time| time.unix_seconds), [20.0, 60.0, 100.0, last]);
        }
    }
}
