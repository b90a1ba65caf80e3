//! The body of a still, and the groups of members that other calls share with it.

mod body;
mod flight;
mod image_url;
mod map_grid;
mod outputs;
mod pick;
mod poster;
mod query;
pub(crate) mod schema;
mod session;
mod tiles;

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use body::{Body, Group};
pub use flight::Flight;
pub use image_url::ImageUrl;
pub use map_grid::MapGrid;
pub use outputs::{DataFormat, NormalAxes, Output, Outputs};
pub use pick::PickRequest;
pub use poster::{Layout, PosterFormat, PosterRequest};
pub use query::{Queries, QueryRequest, RayQuery};
pub use session::{SessionRequest, StreamRequest};
pub use tiles::{Tile, TileSet};

use crate::values::{ranged, whole};
use crate::{Document, Problem, Sent};

const MAX_SIDE: u32 = 8192;

ranged!(pixel_ratio, 0.25, 8.0);
ranged!(seconds, 0.001, 600.0);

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

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
    pub fn from_json(sent: impl Into<Sent>) -> Result<Self, Problem> {
        Body::read(sent, |body| Self::read(body.subject(), body))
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

#[cfg(test)]
mod tests {
    use serde_json::json;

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
}
