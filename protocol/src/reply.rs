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
    /// With `drill`: for each pixel its hits, nearest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drilled: Option<Vec<Vec<Hit>>>,
    /// What could not be loaded, under `onError: "partial"`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub voxel: Option<VoxelPlace>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct VoxelPlace {
    /// Its level, x, y and z. A plain grid has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tile: Option<[u64; 4]>,
    /// In that tile or grid, along each of the shape's axes.
    pub cell: [u32; 3],
}

/// It has a list for each that the query had.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Answers {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heights: Option<Vec<f64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub surfaces: Option<Vec<Option<Hit>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rays: Option<Vec<Option<RayHit>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sight_lines: Option<Vec<SightLine>>,
    /// `null` for what is behind the camera.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub places: Option<Vec<Option<ScreenPlace>>>,
    /// For each camera, the pieces of content that it shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preload: Option<Vec<usize>>,
    /// What could not be loaded, under `onError: "partial"`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RayHit {
    pub distance: f64,
    #[serde(flatten)]
    pub hit: Hit,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SightLine {
    pub clear: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<RayHit>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ScreenPlace {
    /// Whole numbers are the middles of pixels, as in a pick.
    pub pixel: [f64; 2],
    /// Along the line of sight.
    pub depth: f64,
    /// It lies within its camera's viewport, hidden or not.
    pub inside: bool,
}
