//! The scene's `objects`.

mod clipping;
mod content;
mod styling;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

pub use clipping::{ClippingPlane, ClippingPlanes, ClippingPolygons};
pub use content::{Animation, AnimationName, Content, PointCloudShading};
pub use styling::{ColorBlendMode, FeatureName, Highlight, Style};

use crate::Within;
use crate::parse::{error_at, nested, object, tagged};

tagged!(described Object, default None, {
    "tileset" => Tileset(Box<Tileset>),
    "model" => Model(Box<Model>),
});

impl Object {
    pub fn content(&self) -> &Content {
        match self {
            Self::Tileset(tileset) => &tileset.content,
            Self::Model(model) => &model.content,
        }
    }

    pub fn is_shown(&self) -> bool {
        self.content().show
    }
}

#[derive(Debug, Clone, PartialEq, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Tileset {
    #[serde(flatten)]
    pub content: Content,
    #[serde(default = "sixteen_pixels")]
    pub maximum_screen_space_error: Within<0, 1_000_000>,
}

#[derive(Debug, Clone, PartialEq, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Model {
    #[serde(flatten)]
    pub content: Content,
    /// It is enlarged to span this many CSS pixels.
    pub minimum_pixel_size: Option<Within<0, 100_000>>,
    pub maximum_scale: Option<Within<0, 1_000_000_000>>,
}

/// An object's own members are taken out one by one: serde's flattening loses the path to an error.
struct Members(Map<String, Value>);

impl Members {
    fn take<T: serde::de::DeserializeOwned, E: serde::de::Error>(&mut self, name: &str) -> Result<Option<T>, E> {
        let value = self.0.shift_remove(name).unwrap_or_default();
        serde_json::from_value(value).map_err(|error| error_at(name, error))
    }

    fn into_content<E: serde::de::Error>(self) -> Result<Content, E> {
        let content: Content = nested(&self.0.into())?;
        content.check().map(|()| content)
    }
}

impl<'de> Deserialize<'de> for Tileset {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut members = Members(object(deserializer)?);
        let maximum_screen_space_error = members.take("maximumScreenSpaceError")?.unwrap_or_else(sixteen_pixels);
        Ok(Self { maximum_screen_space_error, content: members.into_content()? })
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut members = Members(object(deserializer)?);
        let (minimum_pixel_size, maximum_scale) = (members.take("minimumPixelSize")?, members.take("maximumScale")?);
        let content = members.into_content()?;
        if content.position.is_none() && content.matrix.is_none() {
            return Err(error_at("position", "is required, unless there is a matrix"));
        }
        Ok(Self { content, minimum_pixel_size, maximum_scale })
    }
}

pub(crate) fn shown() -> bool {
    true
}

fn sixteen_pixels() -> Within<0, 1_000_000> {
    Within(16.0)
}
