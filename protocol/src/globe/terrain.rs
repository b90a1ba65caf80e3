//! The scene's `globe.terrain`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::parse::tagged;

tagged!(described Terrain, default None, {
    "ellipsoid" => Ellipsoid(Nothing),
    "quantizedMesh" => QuantizedMesh(Source),
});

impl Default for Terrain {
    fn default() -> Self {
        Self::Ellipsoid(Nothing {})
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub url: String,
}
