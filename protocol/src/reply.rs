//! The JSON that picks and sessions give.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::Size;
use crate::stream::StreamSettings;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionDescription {
    pub id: String,
    pub view_only_id: String,
    #[serde(flatten)]
    pub size: Size,
    pub stream: StreamSettings,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Picks {
    pub hits: Vec<Option<Hit>>,
    /// What could not be loaded, under `onError: "partial"`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    pub position: [f64; 3],
    /// `None` for the globe.
    pub object: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub properties: Option<Map<String, Value>>,
    /// Its number in its own tile or model, or among the instances of a mesh.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feature_id: Option<u32>,
    /// Names it in the whole object, for `highlight`. In a vector file, the id of the feature or entity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feature: Option<String>,
    /// The values of the style's `meta`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meta: Option<Map<String, Value>>,
    /// That of its `content`, `tile`, `subtree`, `group` and `tileset`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub metadata: Map<String, Value>,
}
