//! The members of layers that come from map services.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::template::tile_size;

/// The `time` that stands for the scene's.
pub const SCENE_TIME: &str = "scene";

/// What is left out comes from the URL's own parameters, or else from the capabilities.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Wms {
    /// Of the service, or of a saved copy of its capabilities.
    pub url: String,
    /// With commas between them, bottom first.
    pub layers: Option<String>,
    pub styles: Option<String>,
    pub version: Option<WmsVersion>,
    pub crs: Option<String>,
    pub format: Option<String>,
    /// As the service writes it, or `scene` to follow the scene's.
    pub time: Option<String>,
    #[serde(default = "tile_size::usual", deserialize_with = "tile_size::read")]
    #[schemars(range(min = tile_size::LEAST, max = tile_size::MOST))]
    pub tile_size: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
pub enum WmsVersion {
    #[serde(rename = "1.1.1")]
    V1_1_1,
    #[serde(rename = "1.3.0")]
    V1_3_0,
}

impl WmsVersion {
    pub fn as_str(self) -> &'static str {
        if self == Self::V1_1_1 { "1.1.1" } else { "1.3.0" }
    }
}

/// What is left out comes from the URL's own parameters, or else from the capabilities.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Wmts {
    /// Of the capabilities, or of a service that takes key-value pairs.
    pub url: String,
    pub layer: Option<String>,
    pub style: Option<String>,
    pub tile_matrix_set: Option<String>,
    pub format: Option<String>,
    /// As the service writes it, or `scene` to follow the scene's.
    pub time: Option<String>,
    /// Values for the layer's other dimensions.
    #[serde(default)]
    pub dimensions: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
pub struct ArcGis {
    /// Of a MapServer or an ImageServer.
    pub url: String,
    /// The ids of those to show, with commas between them. The service then draws each picture, and its cache is unused.
    pub layers: Option<String>,
}
