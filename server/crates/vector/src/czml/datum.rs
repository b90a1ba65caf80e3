//! The ways in which a packet writes one value.

use std::sync::Arc;

use farglobe_geo::{Body, Extrapolation, Interpolation, Samples};
use farglobe_protocol::Place;
use serde_json::{Map, Value};

use crate::meter::Meter;
use crate::{Result, excerpt, places, time};

const MAX_DEGREE: u64 = 20;

/// Up to four numbers, or a position and its rates. The rest are 0.
pub type Numbers = [f64; 6];

pub enum Datum {
    Absent,
    Text(Arc<str>),
    /// A boolean, or a custom property's value.
    Json(Arc<Value>),
    /// With how many there are.
    Numbers(Numbers, usize),
    Sampled(Series),
    List(Arc<[f64]>),
    /// One list, or a polygon's holes.
    Places(Arc<[Vec<Place>]>),
    Reference(String),
    Velocity(String),
    References(Vec<Vec<String>>),
}

#[derive(Default)]
pub struct Series {
    /// In the order written.
    pub rows: Vec<(f64, Numbers)>,
    pub width: usize,
    /// Its interpolation and extrapolation, without samples.
    pub rules: Samples<0>,
}

impl Series {
    /// Takes the rules that are given, and keeps the rest.
    pub fn set_rules(&mut self, members: &Map<String, Value>) {
        let (rules, text) = (&mut self.rules, |name: &str| members.get(name).and_then(Value::as_str));
        rules.interpolation = match text("interpolationAlgorithm") {
            Some("LAGRANGE") => Interpolation::Lagrange,
            Some("HERMITE") => Interpolation::Hermite,
            Some(_) => Interpolation::Linear,
            None => rules.interpolation,
        };
        let degree = members.get("interpolationDegree").and_then(Value::as_f64);
        rules.degree = degree.map_or(rules.degree, |degree| (degree as u64).min(MAX_DEGREE) as usize);
        for ((kind, lasts), way) in rules.extrapolation.iter_mut().zip(["backward", "forward"]) {
            *kind = match text(&format!("{way}ExtrapolationType")) {
                Some("HOLD") => Extrapolation::Hold,
                Some("EXTRAPOLATE") => Extrapolation::Extrapolate,
                Some(_) => Extrapolation::None,
                None => *kind,
            };
            *lasts = members.get(&format!("{way}ExtrapolationDuration")).and_then(Value::as_f64).unwrap_or(*lasts);
        }
    }

    /// In order of time, where the last that was written for a time counts. `rate` gives a row's rates, if it has any.
    pub fn samples<const N: usize>(&self, rate: impl Fn(&Numbers) -> Option<[f64; N]>) -> Samples<N> {
        let mut rows = Vec::from_iter(self.rows.iter().rev());
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        rows.dedup_by_key(|row| row.0);
        Samples {
            times: rows.iter().map(|row| row.0).collect(),
            values: rows.iter().map(|row| std::array::from_fn(|axis| row.1[axis])).collect(),
            rates: rows.iter().filter_map(|row| rate(&row.1)).collect(),
            interpolation: self.rules.interpolation,
            degree: self.rules.degree.max(1),
            // A duration of 0 has no end.
            extrapolation: self
                .rules
                .extrapolation
                .map(|(kind, lasts)| (kind, if lasts > 0.0 { lasts } else { f64::INFINITY })),
        }
    }
}

fn width_of(key: &str) -> Option<usize> {
    Some(match key {
        "number" => 1,
        "cartesian2" | "distanceDisplayCondition" => 2,
        "cartesian" | "cartographicDegrees" | "cartographicRadians" => 3,
        "rgba" | "rgbaf" | "nearFarScalar" | "unitQuaternion" | "wsen" | "wsenDegrees" => 4,
        "cartesianVelocity" => 6,
        _ => return None,
    })
}

/// Whether a member says when or how a value holds, and not what it is.
pub fn is_qualifier(key: &str) -> bool {
    matches!(key, "interval" | "epoch" | "referenceFrame" | "nextTime" | "previousTime")
        || key.starts_with("interpolation")
        || key.contains("Extrapolation")
}

/// Whether a custom property with this member is a CZML value, and not plain JSON.
pub fn is_typed(key: &str) -> bool {
    width_of(key).is_some()
        || matches!(key, "boolean" | "string" | "uri" | "date" | "array" | "object" | "value" | "reference")
}

/// A value written with no type.
pub fn bare(value: &Value, meter: &Meter) -> Result<Datum> {
    meter.keep(crate::entity::value_size(value))?;
    Ok(value.as_str().map_or_else(|| Datum::Json(Arc::new(value.clone())), |text| Datum::Text(text.into())))
}

/// The value of `member` that is written as `key`.
pub fn typed(body: Body, member: &str, key: &str, value: &Value, epoch: Option<f64>, meter: &Meter) -> Result<Datum> {
    let text = |value: &Value| {
        let text = value.as_str().ok_or_else(|| format!("{key} must be text, such as \"id#position\""))?;
        meter.keep(2 * size_of::<String>() + text.len()).map(|()| text.to_owned())
    };
    let lists = || if member == "holes" { items(value) } else { std::slice::from_ref(value) }.iter();
    match key {
        "delete" => Ok(Datum::Absent),
        "reference" => text(value).map(Datum::Reference),
        "velocityReference" => text(value).map(Datum::Velocity),
        "references" => {
            lists().map(|list| items(list).iter().map(text).collect()).collect::<Result<_>>().map(Datum::References)
        }
        _ if matches!(member, "positions" | "holes") => {
            lists().map(|list| place_list(body, key, list, meter)).collect::<Result<_>>().map(Datum::Places)
        }
        _ if matches!(member, "shape" | "minimumHeights" | "maximumHeights") => {
            meter.keep(items(value).len() * size_of::<f64>())?;
            items(value).iter().map(number).collect::<Result<_>>().map(Datum::List)
        }
        _ => width_of(key)
            .map_or_else(|| bare(value, meter), |width| numeric(body, key, width, items(value), epoch, meter)),
    }
}

/// One that is not an array counts as an array of one.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn number(value: &Value) -> Result<f64> {
    value.as_f64().ok_or_else(|| format!("{} is not a number", excerpt(&value.to_string())))
}

fn numeric(body: Body, key: &str, width: usize, values: &[Value], epoch: Option<f64>, meter: &Meter) -> Result<Datum> {
    if values.len() == width {
        return Ok(Datum::Numbers(row(body, key, values)?, width));
    }
    if !values.len().is_multiple_of(width + 1) {
        return Err(format!(
            "{key} must hold {width} numbers, or a time and {width} for each sample, not {}",
            values.len()
        ));
    }
    meter.hold(2 * values.len() / (width + 1) * size_of::<(f64, Numbers)>())?;
    let sample = |sample: &[Value]| {
        let time = match sample[0].as_str() {
            Some(text) => time::instant(text)?,
            None => epoch.ok_or("samples in seconds need an epoch")? + number(&sample[0])?,
        };
        Ok((time.clamp(time::EVER[0], time::EVER[1]), row(body, key, &sample[1..])?))
    };
    let rows = values.chunks(width + 1).map(sample).collect::<Result<_>>()?;
    Ok(Datum::Sampled(Series { rows, width, ..Series::default() }))
}

/// Colours become fractions, rectangles degrees, and positions Cartesian.
fn row(body: Body, key: &str, values: &[Value]) -> Result<Numbers> {
    let mut numbers = Numbers::default();
    for (slot, value) in numbers.iter_mut().zip(values) {
        *slot = number(value)?;
    }
    match key {
        "rgba" => numbers = numbers.map(|byte| byte / 255.0),
        "wsen" => numbers = numbers.map(f64::to_degrees),
        "cartographicDegrees" | "cartographicRadians" => {
            let point = body.point_at(place(body, key, [numbers[0], numbers[1], numbers[2]])?.on_earth());
            point.write_to_slice(&mut numbers[..3]);
        }
        "cartesian" | "cartesianVelocity" if numbers.iter().any(|metres| metres.abs() > places::FARTHEST_METRES) => {
            return Err(format!("{key} may reach 10 million km at most"));
        }
        _ => {}
    }
    Ok(numbers)
}

fn place(body: Body, key: &str, [x, y, z]: [f64; 3]) -> Result<Place> {
    match key {
        "cartographicDegrees" => places::place([x, y, z]),
        "cartographicRadians" => places::place([x.to_degrees(), y.to_degrees(), z]),
        "cartesian" => places::from_ecef(body, [x, y, z]),
        _ => Err(format!("{} is not a way to write positions", excerpt(key))),
    }
}

fn place_list(body: Body, key: &str, list: &Value, meter: &Meter) -> Result<Vec<Place>> {
    let (triples, []) = items(list).as_chunks() else {
        return Err(format!("{key} must hold three numbers for each position"));
    };
    meter.keep((triples.len() + 1) * size_of::<Place>())?;
    triples.iter().map(|[x, y, z]| place(body, key, [number(x)?, number(y)?, number(z)?])).collect()
}
