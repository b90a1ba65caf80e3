//! The scene's `globe.terrain`.

use std::hash::{Hash, Hasher};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::imagery::{MAX_LEVEL, Placeholder, Template};
use crate::parse::tagged;
use crate::values::whole;
use crate::{Headers, Problem};

tagged!(described Terrain, default None, {
    "ellipsoid" => Ellipsoid(Nothing),
    "quantizedMesh" => QuantizedMesh(Layer),
    "heightmap" => Heightmap(Layer),
    "terrarium" => Terrarium(HeightTiles),
    "terrainRgb" => TerrainRgb(HeightTiles),
    "geotiff" => GeoTiff(HeightRaster),
});

impl Eq for Terrain {}

impl Hash for Terrain {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.url().hash(state);
    }
}

impl Default for Terrain {
    fn default() -> Self {
        Self::Ellipsoid(Nothing {})
    }
}

impl Terrain {
    /// `None` for the ellipsoid.
    pub fn url(&self) -> Option<&str> {
        self.url_and_headers().map(|(url, _)| url)
    }

    pub fn url_and_headers(&self) -> Option<(&str, &Headers)> {
        match self {
            Self::Ellipsoid(_) => None,
            Self::QuantizedMesh(Layer { url, headers, .. })
            | Self::Heightmap(Layer { url, headers, .. })
            | Self::Terrarium(HeightTiles { url, headers, .. })
            | Self::TerrainRgb(HeightTiles { url, headers, .. })
            | Self::GeoTiff(HeightRaster { url, headers, .. }) => Some((url, headers)),
        }
    }

    pub(crate) fn heights_above(&self) -> HeightsAbove {
        match self {
            Self::Ellipsoid(_) => HeightsAbove::Ellipsoid,
            Self::QuantizedMesh(own) | Self::Heightmap(own) => own.heights_above,
            Self::Terrarium(own) | Self::TerrainRgb(own) => own.heights_above,
            Self::GeoTiff(own) => own.heights_above,
        }
    }

    pub(super) fn check(&self) -> Result<(), Problem> {
        let (Self::Terrarium(tiles) | Self::TerrainRgb(tiles)) = self else { return Ok(()) };
        if tiles.url.contains('{') && tiles.template().is_none() {
            let cause = "must name an archive, or hold {z}, {x} and {y} or {-y}, and no other placeholder";
            return Err(Problem::invalid("globe.terrain.url", cause));
        }
        if tiles.maximum_level.is_some_and(|last| tiles.minimum_level > last) {
            return Err(Problem::invalid("globe.terrain.minimumLevel", "must not exceed maximumLevel"));
        }
        Ok(())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}

/// What a source's heights are measured from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum HeightsAbove {
    #[default]
    Ellipsoid,
    /// Sea level, by EGM96.
    Geoid,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Layer {
    /// Of a `layer.json`, or of its folder.
    pub url: String,
    #[serde(default)]
    pub headers: Headers,
    #[serde(default)]
    pub heights_above: HeightsAbove,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct HeightTiles {
    /// A template of Web Mercator tiles, or a PMTiles or MBTiles archive.
    pub url: String,
    #[serde(default)]
    pub headers: Headers,
    #[serde(default, deserialize_with = "whole::<0, MAX_LEVEL, _>")]
    #[schemars(range(min = 0, max = MAX_LEVEL))]
    pub minimum_level: u32,
    /// By default an archive's own, or else 15.
    #[serde(default, deserialize_with = "some_level")]
    #[schemars(range(min = 0, max = MAX_LEVEL))]
    pub maximum_level: Option<u32>,
    #[serde(default)]
    pub heights_above: HeightsAbove,
}

impl HeightTiles {
    /// `None` for an archive.
    pub fn template(&self) -> Option<Template> {
        let others = [Placeholder::Quadkey, Placeholder::Bounds, Placeholder::Subdomain];
        Template::parse(&self.url).ok().filter(|template| !others.into_iter().any(|other| template.has(other)))
    }
}

fn some_level<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u32>, D::Error> {
    whole::<0, MAX_LEVEL, D>(deserializer).map(Some)
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct HeightRaster {
    pub url: String,
    #[serde(default)]
    pub headers: Headers,
    /// The value that means no data, in place of the file's own.
    pub no_data: Option<Sample>,
    #[serde(default)]
    pub heights_above: HeightsAbove,
}

/// A value in a raster.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
pub struct Sample(pub f64);

// JSON has no NaN.
impl Eq for Sample {}

impl Hash for Sample {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.0 + 0.0).to_bits().hash(state);
    }
}
