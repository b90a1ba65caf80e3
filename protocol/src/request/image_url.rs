//! The short form of a still: a named scene, changed by the parameters of a URL.

use std::cmp::Ordering;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Body, RenderRequest, Subject};
use crate::{Bounds, Color, Document, Mode, Place, Problem};

const USUAL_SIZE: [(&str, u32); 2] = [("width", 600), ("height", 400)];
const MAX_MARKERS: usize = 500;
const CAMERA: [&str; 7] = ["position", "target", "fit", "range", "heading", "pitch", "roll"];
const STILL: [&str; 7] = ["width", "height", "pixelRatio", "format", "quality", "timeout", "onError"];
const OTHERS: [&str; 5] = ["fov", "bounds", "time", "marker", "path"];
/// Round what `bounds=auto` frames: a part of its longer side, and at least so many degrees.
const PADDING: [f64; 2] = [0.2, 0.002];
const PIN_SIZE: f64 = 40.0;

pub struct ImageUrl {
    pub request: RenderRequest,
    /// What the camera has yet to be made to frame.
    pub bounds: Option<Bounds>,
    /// The few places within them that are likeliest to rise out of the picture, each with its height if it has one.
    pub outermost: Vec<([f64; 2], Option<f64>)>,
}

/// As a body would have it: a number, a list of numbers, or else text.
pub(super) fn value_of(text: &str) -> Value {
    let numbers = text.split(',').map(|part| part.trim().parse::<f64>().ok().filter(|number| number.is_finite()));
    match numbers.collect::<Option<Vec<_>>>().as_deref() {
        Some([number]) => json!(number),
        Some(numbers) => json!(numbers),
        None => text.into(),
    }
}

/// Google's Encoded Polyline Algorithm Format, at five decimals. It has latitudes first.
fn decoded(text: &str) -> Option<Vec<Value>> {
    let (mut steps, mut word, mut shift) = (Vec::new(), 0i64, 0);
    for byte in text.bytes() {
        let group = i64::from(byte.checked_sub(63).filter(|&group| group < 64 && shift <= 30)?);
        (word, shift) = (word | (group & 31) << shift, shift + 5);
        if group < 32 {
            steps.push(if word & 1 == 1 { !(word >> 1) } else { word >> 1 });
            (word, shift) = (0, 0);
        }
    }
    let ((pairs, rest), mut sum) = (steps.as_chunks::<2>(), [0; 2]);
    let place = |[north, east]: &[i64; 2]| {
        sum = [sum[0] + east, sum[1] + north];
        json!(sum.map(|units| units as f64 / 1e5))
    };
    (shift == 0 && rest.is_empty()).then(|| pairs.iter().map(place).collect())
}

/// A `marker` or a `path`: places and `name:value` settings, with bars between them.
#[derive(Default)]
struct Items<'a> {
    places: Vec<Value>,
    settings: Vec<(&'a str, &'a str)>,
}

impl<'a> Items<'a> {
    fn read(field: &str, text: &'a str, names: &[&str]) -> Result<Self, Problem> {
        // An encoded line may hold bars, so it runs to the end.
        let (text, line) =
            text.strip_prefix("enc:").map(|line| ("", line)).or(text.split_once("|enc:")).unwrap_or((text, ""));
        let mut items = Self::default();
        for item in text.split('|').filter(|item| !item.is_empty()) {
            match item.split_once(':') {
                Some(setting) if names.contains(&setting.0) => items.settings.push(setting),
                Some((name, _)) => {
                    return Err(Problem::invalid(field, format!("{name:?} is not one of {}", names.join(", "))));
                }
                None => items.places.push(value_of(item)),
            }
        }
        items.places.extend(decoded(line).ok_or_else(|| Problem::invalid(field, "enc is not an encoded polyline"))?);
        for place in &items.places {
            let numbers = serde_json::from_value::<Vec<f64>>(place.clone()).unwrap_or_default();
            Place::try_from(numbers).map_err(|cause| Problem::invalid(field, format!("{place}: {cause}")))?;
        }
        items
            .setting("color")
            .map(|css| Color::try_from(css.to_owned()))
            .transpose()
            .map_err(|cause| Problem::invalid(field, cause))?;
        if items.places.is_empty() { Err(Problem::invalid(field, "has no place")) } else { Ok(items) }
    }

    fn setting(&self, wanted: &str) -> Option<&'a str> {
        self.settings.iter().rfind(|(name, _)| *name == wanted).map(|(_, value)| *value)
    }

    fn markers(&self) -> impl Iterator<Item = Value> {
        let size = self.setting("size").map_or(json!(PIN_SIZE), value_of);
        let lift = size.as_f64().unwrap_or(PIN_SIZE) + 2.0;
        let mut pin = json!({"color": self.setting("color").unwrap_or("crimson"), "size": size});
        for name in ["text", "symbol"] {
            self.setting(name).into_iter().for_each(|value| pin[name] = value.into());
        }
        let label = self.setting("label").map(|text| {
            json!({"type": "label", "text": text, "font": "bold 14px sans-serif", "outlineWidth": 2, "pixelOffset": [0, -lift]})
        });
        let forms = Vec::from_iter([json!({"type": "billboard", "pin": pin})].into_iter().chain(label));
        self.places.iter().flat_map(move |place| {
            forms.clone().into_iter().map(move |mut form| {
                form["position"] = place.clone();
                form["heightReference"] = if place.get(2).is_some() { "none" } else { "clampToGround" }.into();
                (form["verticalOrigin"], form["disableDepthTestDistance"]) = ("bottom".into(), 1e12.into());
                form
            })
        })
    }

    fn path(&self) -> Value {
        json!({
            "type": "polyline", "positions": self.places,
            "color": self.setting("color").unwrap_or("dodgerblue"),
            "width": self.setting("width").map_or(json!(4), value_of),
            "clampToGround": self.places.iter().all(|place| place.get(2).is_none()),
        })
    }
}

/// The least that holds them all with room to spare.
fn bounds_round(places: &[Value], may_cross_antimeridian: bool) -> Option<Bounds> {
    let along = |axis: usize| places.iter().filter_map(move |place| place[axis].as_f64());
    let wrapped = |longitude: f64| (longitude + 180.0).rem_euclid(360.0) - 180.0;
    let mut longitudes = Vec::from_iter(along(0).map(wrapped));
    longitudes.sort_by(f64::total_cmp);
    longitudes.push(longitudes.first()? + 360.0);
    let gaps = longitudes.windows(2).skip(if may_cross_antimeridian { 0 } else { longitudes.len() - 2 });
    let gap = gaps.max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])))?;
    let ([west, east], [south, north]) =
        ([gap[1], gap[0] + 360.0], [along(1).reduce(f64::min)?, along(1).reduce(f64::max)?]);
    let room = (PADDING[0] * (east - west).max(north - south)).max(PADDING[1]);
    let [west, east] =
        if east - west + 2.0 * room < 360.0 { [west - room, east + room].map(wrapped) } else { [-180.0, 180.0] };
    Some(Bounds([west, (south - room).max(-90.0), east, (north + room).min(90.0)]))
}

/// The least and the greatest by longitude, by latitude and by height.
fn outermost(places: &[Value]) -> Vec<([f64; 2], Option<f64>)> {
    let by = |axis: usize| {
        move |a: &&Value, b: &&Value| a[axis].as_f64().partial_cmp(&b[axis].as_f64()).unwrap_or(Ordering::Equal)
    };
    let ends = (0..3).flat_map(|axis| [places.iter().min_by(by(axis)), places.iter().max_by(by(axis))]).flatten();
    ends.filter_map(|place| Some(([place[0].as_f64()?, place[1].as_f64()?], place[2].as_f64()))).collect()
}

impl ImageUrl {
    /// `parameters` are decoded, and hold no credentials.
    pub fn read(scene: &Document, parameters: &[(String, String)]) -> Result<Self, Problem> {
        let (mut still, mut camera, mut patch) = (Map::new(), Map::new(), Map::new());
        let (mut objects, mut places, mut bounds) = (Map::new(), Vec::new(), None);
        for (index, (name, text)) in parameters.iter().enumerate() {
            let is_repeated = parameters[..index].iter().any(|(other, _)| other == name);
            let mut add = |object| _ = objects.insert(format!("url-{name}-{}", objects.len() + 1), object);
            match name.as_str() {
                "marker" => {
                    let items = Items::read(name, text, &["color", "size", "text", "symbol", "label"])?;
                    items.markers().take(MAX_MARKERS + 1).for_each(add);
                    places.extend(items.places);
                }
                "path" => {
                    let items = Items::read(name, text, &["color", "width"])?;
                    add(items.path());
                    places.extend(items.places);
                }
                _ if is_repeated => return Err(Problem::invalid(name, "is given twice")),
                "bounds" => bounds = Some(text),
                "time" => _ = patch.insert(name.clone(), text.as_str().into()),
                "fit" => _ = camera.insert(name.clone(), text.as_str().into()),
                "fov" => _ = camera.insert("frustum".into(), json!({"type": "perspective", "fov": value_of(text)})),
                known if CAMERA.contains(&known) => _ = camera.insert(name.clone(), value_of(text)),
                known if STILL.contains(&known) => _ = still.insert(name.clone(), value_of(text)),
                _ => {
                    let known = [&STILL[..], &CAMERA, &OTHERS].concat().join(", ");
                    return Err(Problem::invalid(name, format!("unknown parameter, expected one of {known}")));
                }
            }
            if objects.len() > MAX_MARKERS {
                return Err(Problem::invalid(
                    name,
                    format!("a URL may have {MAX_MARKERS} pins, labels and paths at most"),
                ));
            }
        }
        if let Some(other) = CAMERA.iter().find(|name| bounds.is_some() && camera.contains_key(**name)) {
            return Err(Problem::invalid("bounds", format!("takes the place of {other}")));
        }
        let outermost = if bounds.is_some_and(|text| text == "auto") { outermost(&places) } else { Vec::new() };
        let bounds = bounds.map(|text| match text.as_str() {
            "auto" => bounds_round(&places, scene.scene().mode != Mode::Columbus)
                .ok_or_else(|| Problem::invalid("bounds", "auto needs a marker or a path")),
            _ => Bounds::deserialize(value_of(text)).map_err(|error| Problem::invalid("bounds", error)),
        });
        patch.extend([("camera".into(), camera.into()), ("objects".into(), objects.into())]);
        USUAL_SIZE.into_iter().for_each(|(side, pixels)| _ = still.entry(side).or_insert(pixels.into()));
        let document = scene.patched(patch.into())?;
        let request = Body::read(Value::from(still), |body| {
            RenderRequest::read(body.size().map(|size| Subject { document, size, uploads: None }), body)
        })?;
        Ok(Self { request, bounds: bounds.transpose()?, outermost })
    }

    /// For the OpenAPI document.
    pub(crate) fn parameters() -> impl Iterator<Item = &'static str> {
        STILL.into_iter().chain(CAMERA).chain(OTHERS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_formats_own_example_is_decoded() {
        let places = json!([[-120.2, 38.5], [-120.95, 40.7], [-126.453, 43.252]]);
        assert_eq!(json!(decoded("_p~iF~ps|U_ulLnnqC_mqNvxq`@")), places);
        assert!(decoded("_p~iF").is_none() && decoded("_p~iF~ps|").is_none() && decoded(&"~".repeat(99)).is_none());
    }

    #[test]
    fn automatic_bounds_take_the_short_way_round() {
        let Bounds(edges) = bounds_round(&[json!([175, 0]), json!([-175, 5])], true).unwrap();
        assert_eq!(edges, [173.0, -2.0, -173.0, 7.0]);
    }

    #[test]
    fn any_parameters_give_a_request_or_a_refusal() {
        const PIECES: [&str; 16] = [
            "1", "8,47", "-9", ",", "|", "enc:", "color:", "red", "size:", "label:", "~", "é", "1e999", "auto", "nan",
            "?",
        ];
        let (mut random, scene, mut accepted) = (fastrand::Rng::with_seed(3), Document::new(json!({})).unwrap(), 0);
        let names = Vec::from_iter(ImageUrl::parameters());
        for _ in 0..5000 {
            let parameters = Vec::from_iter((0..random.u8(1..3)).map(|_| {
                let text = (0..random.u8(1..4)).map(|_| PIECES[random.usize(..PIECES.len())]).collect();
                (names[random.usize(..names.len())].to_owned(), text)
            }));
            match ImageUrl::read(&scene, &parameters) {
                Ok(_) => accepted += 1,
                Err(problem) => assert_eq!(problem.status, 422, "{problem}"),
            }
        }
        assert!(accepted > 20);
    }
}
