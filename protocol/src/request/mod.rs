//! The bodies of render, pick and session calls.

mod flight;
mod image_url;
mod map_grid;
mod outputs;
mod poster;
mod query;
pub(crate) mod schema;
mod tiles;

use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub use flight::Flight;
pub use image_url::ImageUrl;
pub use map_grid::MapGrid;
pub use outputs::{DataFormat, NormalAxes, Output, Outputs};
pub use poster::{Layout, PosterFormat, PosterRequest};
pub use query::{Queries, QueryRequest, RayQuery};
pub use tiles::{Tile, TileSet};

use crate::parse::object;
use crate::stream::{Offer, StreamSettings};
use crate::values::{ranged, whole};
use crate::{Document, Problem, parse};

const MAX_SIDE: u32 = 8192;
const MAX_PICKS: usize = 65_536;
/// Each pixel is drawn again for each of its hits.
const MAX_DRILLED: usize = 4096;

ranged!(pixel_ratio, 0.25, 8.0);
ranged!(seconds, 0.001, 600.0);

/// A group of members that several calls share. Serde's `flatten` would lose both paths and typos.
trait Group: DeserializeOwned {
    const MEMBERS: &[&str];
}

/// A request body, from which groups are taken until nothing is left.
struct Body {
    members: Map<String, Value>,
    known: Vec<&'static str>,
    fault: Option<Problem>,
}

impl Body {
    /// Runs `read`, and reports a typo before the missing member that it causes.
    fn read<T>(value: Value, read: impl FnOnce(&mut Self) -> Option<T>) -> Result<T, Problem> {
        let Value::Object(members) = value else { return Err(Problem::invalid("body", "must be a JSON object")) };
        let mut body = Self { members, known: Vec::new(), fault: None };
        let result = read(&mut body);
        if let Some(name) = body.members.keys().next() {
            return Err(Problem::invalid(name, format!("unknown member, expected one of {}", body.known.join(", "))));
        }
        body.fault.map_or_else(|| Ok(result.expect("a failed read leaves its fault")), Err)
    }

    fn keep<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| _ = self.fault.get_or_insert(problem)).ok()
    }

    fn group<T: Group>(&mut self) -> Option<T> {
        self.known.extend(T::MEMBERS);
        let group: Map<_, _> = T::MEMBERS.iter().filter_map(|name| self.members.remove_entry(*name)).collect();
        self.keep(parse("body", &group.into()))
    }

    fn document(&mut self) -> Option<Document> {
        self.known.push("scene");
        let document = Document::new(self.members.remove("scene").unwrap_or(json!({})));
        self.keep(document)
    }

    fn subject(&mut self) -> Option<Subject> {
        let (document, size) = (self.document(), self.size());
        Some(Subject { document: document?, size: size?, uploads: None })
    }

    fn size(&mut self) -> Option<Size> {
        let size = self.group::<Size>()?;
        self.keep(size.checked())
    }
}

/// A scene and the size at which to show it.
#[derive(Debug, Clone)]
pub struct Subject {
    pub document: Document,
    pub size: Size,
    /// In a session, the id of the folder that `upload://` names, and how often that has changed.
    pub uploads: Option<(u64, u64)>,
}

/// `width` and `height` are CSS pixels; the picture has `pixel_ratio` times as many each way.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Size {
    #[serde(deserialize_with = "whole::<1, MAX_SIDE, _>")]
    #[schemars(range(min = 1, max = MAX_SIDE))]
    pub width: u32,
    #[serde(deserialize_with = "whole::<1, MAX_SIDE, _>")]
    #[schemars(range(min = 1, max = MAX_SIDE))]
    pub height: u32,
    #[serde(default = "one", deserialize_with = "pixel_ratio")]
    #[schemars(range(min = 0.25, max = 8.0))]
    pub pixel_ratio: f64,
}

fn one() -> f64 {
    1.0
}

impl Group for Size {
    const MEMBERS: &[&str] = &["width", "height", "pixelRatio"];
}

impl Size {
    /// The picture's own width and height.
    pub fn pixels(&self) -> [u32; 2] {
        [self.width, self.height].map(|side| (f64::from(side) * self.pixel_ratio).round().max(1.0) as u32)
    }

    pub(crate) fn checked(self) -> Result<Self, Problem> {
        let [width, height] = self.pixels();
        if width.max(height) > MAX_SIDE {
            return Err(Problem::invalid(
                "width, height",
                format!("{width} x {height} pixels is over {MAX_SIDE} a side"),
            ));
        }
        Ok(self)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Format {
    #[default]
    Png,
    Jpeg,
    Webp,
}

impl Format {
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Jpeg => "image/jpeg",
            Self::Webp => "image/webp",
        }
    }
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Encoding {
    pub format: Format,
    #[serde(deserialize_with = "whole::<1, 100, _>")]
    #[schemars(range(min = 1, max = 100))]
    pub quality: u32,
}

impl Default for Encoding {
    fn default() -> Self {
        Self { format: Format::Png, quality: 85 }
    }
}

impl Group for Encoding {
    const MEMBERS: &[&str] = &["format", "quality"];
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum OnError {
    Fail,
    Partial,
}

/// How long to wait for content, and what to do without it.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Patience {
    #[serde(deserialize_with = "seconds")]
    #[schemars(range(min = 0.001, max = 600.0))]
    timeout: f64,
    pub on_error: OnError,
}

impl Default for Patience {
    fn default() -> Self {
        Self { timeout: 60.0, on_error: OnError::Fail }
    }
}

impl Patience {
    pub fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.timeout)
    }
}

impl Group for Patience {
    const MEMBERS: &[&str] = &["timeout", "onError"];
}

#[derive(Debug, Clone)]
pub struct RenderRequest {
    pub subject: Subject,
    pub encoding: Encoding,
    pub patience: Patience,
    pub outputs: Outputs,
}

impl RenderRequest {
    pub fn from_json(value: Value) -> Result<Self, Problem> {
        Body::read(value, |body| Self::read(body.subject(), body))
    }

    /// A request for a frame of a session, whose query holds the remaining members.
    pub fn of(subject: Subject, query: Value) -> Result<Self, Problem> {
        Body::read(query, |body| Self::read(Some(subject), body))
    }

    fn read(subject: Option<Subject>, body: &mut Body) -> Option<Self> {
        let (encoding, patience, outputs) = (body.group(), body.group(), body.group());
        Some(Self { subject: subject?, encoding: encoding?, patience: patience?, outputs: outputs? })
    }
}

#[derive(Debug, Clone)]
pub struct PickRequest {
    pub subject: Subject,
    pub pixels: Vec<[u32; 2]>,
    /// How many hits to find under each, if more than the first is wanted.
    pub drill: Option<usize>,
    pub patience: Patience,
}

#[derive(Deserialize, JsonSchema)]
struct Pixels {
    #[schemars(with = "Vec<[u16; 2]>", length(max = MAX_PICKS))]
    pixels: Vec<[f64; 2]>,
    drill: Option<crate::Within<1, 256>>,
}

impl Group for Pixels {
    const MEMBERS: &[&str] = &["pixels", "drill"];
}

impl Pixels {
    fn inside(self, size: Size) -> Result<Vec<[u32; 2]>, Problem> {
        if self.pixels.len() > MAX_PICKS {
            return Err(Problem::invalid("pixels", format!("has more than {MAX_PICKS} entries")));
        }
        if self.drill.is_some_and(|most| most.0 as usize * self.pixels.len() > MAX_DRILLED) {
            return Err(Problem::invalid("drill", format!("times the number of pixels may be {MAX_DRILLED} at most")));
        }
        let [width, height] = size.pixels();
        let fits = |value: f64, side: u32| value.fract() == 0.0 && (0.0..f64::from(side)).contains(&value);
        let pixel = |(i, [x, y]): (usize, [f64; 2])| {
            (fits(x, width) && fits(y, height)).then_some([x as u32, y as u32]).ok_or_else(|| {
                let cause = format!("must be whole numbers inside the {width} x {height} picture");
                Problem::invalid(&format!("pixels[{i}]"), cause)
            })
        };
        self.pixels.into_iter().enumerate().map(pixel).collect()
    }
}

impl PickRequest {
    pub fn from_json(value: Value) -> Result<Self, Problem> {
        Body::read(value, |body| Self::read(body.subject(), body))
    }

    /// A pick in a session.
    pub fn of(subject: Subject, value: Value) -> Result<Self, Problem> {
        Body::read(value, |body| Self::read(Some(subject), body))
    }

    fn read(subject: Option<Subject>, body: &mut Body) -> Option<Self> {
        let (pixels, patience) = (body.group::<Pixels>(), body.group());
        let drill = pixels.as_ref()?.drill.map(|most| most.0 as usize);
        let pixels = body.keep(pixels?.inside(subject.as_ref()?.size));
        Some(Self { subject: subject?, pixels: pixels?, drill, patience: patience? })
    }
}

pub struct SessionRequest {
    pub subject: Subject,
    pub stream: StreamSettings,
}

#[derive(Deserialize, JsonSchema)]
struct Streaming {
    #[serde(default, deserialize_with = "object")]
    stream: StreamSettings,
}

impl Group for Streaming {
    const MEMBERS: &[&str] = &["stream"];
}

impl SessionRequest {
    pub fn from_json(value: Value) -> Result<Self, Problem> {
        Body::read(value, |body| {
            let (subject, streaming) = (body.subject(), body.group::<Streaming>());
            Some(Self { subject: subject?, stream: streaming?.stream })
        })
    }
}

/// The query of a stream.
pub struct StreamRequest {
    /// `None` to follow the session's.
    pub size: Option<Size>,
    pub codecs: Offer,
}

#[derive(Deserialize)]
struct Codecs {
    codecs: Option<Offer>,
}

impl Group for Codecs {
    const MEMBERS: &[&str] = &["codecs"];
}

impl StreamRequest {
    pub fn from_query(query: Value) -> Result<Self, Problem> {
        Body::read(query, |body| {
            let codecs = body.group::<Codecs>();
            let size = if body.members.is_empty() { None } else { Some(body.size()?) };
            Some(Self { size, codecs: codecs?.codecs.unwrap_or(Offer::JPEG) })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_begin_with_the_member() {
        for (body, start) in [
            (json!({"widht": 1, "height": 1}), "widht: unknown member"),
            (json!({"height": 1}), "width: is required"),
            (json!({"width": 1.5, "height": 1}), "width: must be a whole"),
            (json!({"width": 5000, "height": 1, "pixelRatio": 2}), "width, height: "),
            (json!({"width": 1, "height": 1, "format": "mp4"}), "format: "),
            (json!({"width": 1, "height": 1, "quality": 0}), "quality: "),
            (json!({"width": 1, "height": 1, "scene": {"mode": "4d"}}), "mode: "),
        ] {
            let problem = RenderRequest::from_json(body).unwrap_err();
            assert!(problem.detail().starts_with(start), "{problem}");
        }
    }

    #[test]
    fn picks_must_lie_inside_the_picture() {
        let pick = |pixels| PickRequest::from_json(json!({"width": 4, "height": 2, "pixelRatio": 2, "pixels": pixels}));
        assert_eq!(pick(json!([[7, 3]])).unwrap().pixels, [[7, 3]]);
        assert!(pick(json!([[0, 0], [8, 0]])).unwrap_err().detail().starts_with("pixels[1]: "));
    }
}
