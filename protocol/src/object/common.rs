//! What every object has, and where one stands.

use std::sync::Arc;

use farglobe_geo::{Body, Extrapolation, Interpolation, Leg, Samples, Track};
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::Stroke;
use crate::frame::{LayerMask, ShadowMode};
use crate::parse::{error_at, nested, optional_object};
use crate::values::described;
use crate::{Place, Time, Within};

pub type Metres = Within<-10_000_000_000, 10_000_000_000>;
pub type Length = Within<0, 10_000_000_000>;
pub type Degrees = Within<-3600, 3600>;
pub type Pixels = Within<0, 1000>;
type Seconds = Within<0, 1_000_000_000>;

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Common {
    pub show: bool,
    /// The id of a group.
    pub parent: Option<Arc<str>>,
    /// Otherwise picks pass through it.
    pub pickable: bool,
    /// The caller's own, which picks return.
    pub properties: Option<Arc<Map<String, Value>>>,
    /// It exists only within these spans of time.
    pub availability: Option<Arc<[[Time; 2]]>>,
    /// It shows only between these distances from the camera.
    pub distance_display_condition: Option<[Length; 2]>,
    /// By default its group's, or else layer 0.
    pub layers: Option<LayerMask>,
    /// By default its group's, or else enabled.
    pub shadows: Option<ShadowMode>,
}

impl Default for Common {
    fn default() -> Self {
        let (parent, properties, availability, distance_display_condition, layers, shadows) = Default::default();
        Self {
            show: true,
            parent,
            pickable: true,
            properties,
            availability,
            distance_display_condition,
            layers,
            shadows,
        }
    }
}

impl Common {
    pub fn is_available(&self, time: Time) -> bool {
        let holds = |[start, stop]: &[Time; 2]| (start.unix_seconds..=stop.unix_seconds).contains(&time.unix_seconds);
        self.availability.as_ref().is_none_or(|spans| spans.iter().any(holds))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum HeightReference {
    #[default]
    None,
    ClampToGround,
    RelativeToGround,
}

/// Where a thing stands, and the ground that its height is from.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Spot {
    pub position: Option<Position>,
    pub height_reference: HeightReference,
    #[serde(deserialize_with = "optional_object")]
    pub trail: Option<Box<Trail>>,
}

/// How it is turned, from east, north and up or from its `orientation`.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Turn {
    pub heading: Option<Degrees>,
    pub pitch: Option<Degrees>,
    pub roll: Option<Degrees>,
    pub orientation: Option<Orientation>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Orientation {
    /// Its x axis points the way that it moves.
    Velocity,
    /// A unit quaternion into ECEF: x, y, z and w.
    Fixed([f64; 4]),
}

described!(Orientation, {"oneOf": [{"const": "velocity"}, {"type": "array", "items": {"type": "number"}, "minItems": 4, "maxItems": 4}]});

impl<'de> Deserialize<'de> for Orientation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        match <[f64; 4]>::deserialize(&value)
            .map(|parts| (parts, parts.iter().map(|part| part * part).sum::<f64>().sqrt()))
        {
            Ok((parts, length)) if length.is_normal() => Ok(Self::Fixed(parts.map(|part| part / length))),
            _ if value == "velocity" => Ok(Self::Velocity),
            _ => Err(D::Error::custom("must be \"velocity\" or a quaternion")),
        }
    }
}

/// The path of a moving thing, drawn as a line.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Trail {
    /// By default, all of it.
    pub lead_time: Option<Seconds>,
    pub trail_time: Option<Seconds>,
    /// The most seconds between two of its points.
    pub resolution: Option<Seconds>,
    pub width: Option<Pixels>,
    pub color: Option<crate::Color>,
    pub material: Option<Stroke>,
}

#[derive(Debug, Clone, PartialEq, JsonSchema)]
#[schemars(untagged)]
pub enum Position {
    Fixed(Place),
    Moving(#[schemars(with = "Sampled")] Arc<Track>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Sampled {
    /// What seconds count from.
    #[serde(default)]
    epoch: Time,
    /// Each is a time or seconds, then a place; or x, y and z, perhaps with their rates, if there is a `frame`.
    samples: Vec<Vec<Value>>,
    frame: Option<Frame>,
    #[serde(default, with = "InterpolationName")]
    interpolation: Interpolation,
    degree: Option<Within<1, 20>>,
    #[serde(default, with = "ExtrapolationName")]
    extrapolation: Extrapolation,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Frame {
    Fixed,
    Inertial,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Interpolation", rename_all = "camelCase")]
enum InterpolationName {
    Linear,
    Lagrange,
    Hermite,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Extrapolation", rename_all = "camelCase")]
enum ExtrapolationName {
    None,
    Hold,
    Extrapolate,
}

impl<'de> Deserialize<'de> for Position {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> serde::de::Visitor<'de> for Either {
            type Value = Position;
            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("[longitude, latitude, height] or an object with samples")
            }
            fn visit_seq<A: serde::de::SeqAccess<'de>>(self, numbers: A) -> Result<Position, A::Error> {
                Place::deserialize(serde::de::value::SeqAccessDeserializer::new(numbers)).map(Position::Fixed)
            }
            fn visit_map<A: serde::de::MapAccess<'de>>(self, members: A) -> Result<Position, A::Error> {
                let value = Value::deserialize(serde::de::value::MapAccessDeserializer::new(members))?;
                nested::<Sampled, _>(&value)?.into_track().map(|track| Position::Moving(Arc::new(track)))
            }
        }
        deserializer.deserialize_any(Either)
    }
}

impl Sampled {
    fn into_track<E: Error>(self) -> Result<Track, E> {
        let degree = self.degree.map_or(3, |degree| degree.0 as usize);
        let extrapolation = [(self.extrapolation, f64::INFINITY); 2];
        let mut samples = Samples { interpolation: self.interpolation, degree, extrapolation, ..Samples::default() };
        for (i, sample) in self.samples.iter().enumerate() {
            self.read(sample, &mut samples).map_err(|cause| error_at(&format!("samples[{i}]"), cause))?;
        }
        if samples.times.is_empty() || !(samples.rates.is_empty() || samples.rates.len() == samples.times.len()) {
            return Err(error_at("samples", "needs at least one, and rates for all or for none"));
        }
        Ok(Track(vec![Leg {
            interval: [f64::MIN, f64::MAX],
            samples,
            is_inertial: self.frame == Some(Frame::Inertial),
            placed_on: self.frame.is_none().then_some(Body::Earth),
            keeps_height: self.frame.is_none(),
        }]))
    }

    fn read(&self, sample: &[Value], samples: &mut Samples<3>) -> Result<(), String> {
        let (time, rest) = sample.split_first().ok_or("is empty")?;
        let time = match time.as_f64() {
            Some(seconds) => self.epoch.unix_seconds + Metres::try_from(seconds)?.0,
            None => Time::deserialize(time).map_err(|error| error.to_string())?.unix_seconds,
        };
        if samples.times.last().is_some_and(|&last| last >= time) {
            return Err("must be later than the one before".into());
        }
        let number = |value: &Value| Ok(Metres::try_from(value.as_f64().ok_or("must hold numbers after its time")?)?.0);
        let numbers = rest.iter().map(number).collect::<Result<Vec<f64>, String>>()?;
        match (&self.frame, numbers.as_chunks()) {
            (None, _) => samples.values.push(Place::try_from(numbers)?.on_earth().to_ecef().into()),
            (Some(_), ([point, rates @ ..], [])) if rates.len() < 2 => {
                samples.values.push(*point);
                samples.rates.extend(rates);
            }
            _ => return Err("must be a time, then x, y and z, and perhaps their rates".into()),
        }
        samples.times.push(time);
        Ok(())
    }
}
