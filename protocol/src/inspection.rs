//! Asking what a URL is.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::values::ranged;

ranged!(seconds, 0.001, 600.0);

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InspectRequest {
    /// As it would stand in a scene, but only its `url` is required.
    pub source: Map<String, Value>,
    /// For rasters, which may be either imagery or terrain.
    pub role: Option<Role>,
    #[serde(default = "usual_timeout", deserialize_with = "seconds")]
    #[schemars(range(min = 0.001, max = 600.0))]
    pub timeout: f64,
}

fn usual_timeout() -> f64 {
    crate::Patience::default().timeout().as_secs_f64()
}

/// Where a source belongs in a scene.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    Imagery,
    Terrain,
    #[default]
    Object,
}

impl Role {
    /// Nothing in a picture says that its colours are heights, but its URL often does.
    pub fn is_terrain_by_name(url: &str) -> bool {
        let path = url.split('?').next().unwrap_or_default().to_lowercase().replace(['-', '_'], "");
        path.contains("terrarium") || path.contains("terrainrgb")
    }
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Inspection {
    pub description: String,
    pub role: Role,
    /// As it stands in `scene`.
    pub source: Value,
    /// West, south, east and north of its finest data. That of an object is around its bounding sphere.
    pub rectangle: Option<[f64; 4]>,
    /// The first and the last.
    pub levels: Option<[u32; 2]>,
    /// The first and the last.
    pub times: Option<[String; 2]>,
    /// The names of a service's layers.
    pub layers: Vec<String>,
    pub credits: Vec<String>,
    /// Found in opening it and in loading the view that `scene` shows.
    pub faults: Vec<String>,
    /// Null if it cannot be shown.
    pub scene: Option<Value>,
}
