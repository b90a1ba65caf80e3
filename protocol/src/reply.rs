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

#[derive(Debug, Serialize, JsonSchema)]
pub struct Hit {
    pub position: [f64; 3],
    /// `None` for the globe.
    pub object: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub properties: Option<Map<String, Value>>,
}
