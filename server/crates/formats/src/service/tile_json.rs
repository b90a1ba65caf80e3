//! TileJSON, versions 2 and 3.

use std::ops::RangeInclusive;

use farglobe_geo::{Rectangle, Tiling};
use farglobe_memory::Claim;
use serde::Deserialize;
use serde_json::Value;

use super::{Crs, Description, plain_text};
use crate::{Result, ensure, json};

#[derive(Debug)]
pub struct TileJson {
    pub title: String,
    /// Any of them gives any tile. Rows are `{-y}` where they count from the south.
    pub templates: Vec<String>,
    pub area: Rectangle,
    pub levels: RangeInclusive<u32>,
    pub tile_width: u32,
    pub credit: String,
    /// How heights are packed into colours, if they are.
    pub encoding: Option<String>,
}

/// The specification has an optional member that is invalid treated as absent.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Written {
    tiles: Vec<String>,
    name: Value,
    scheme: Value,
    bounds: Value,
    minzoom: Value,
    maxzoom: Value,
    #[serde(rename = "tileSize")]
    tile_size: Value,
    attribution: Value,
    format: Value,
    encoding: Value,
    vector_layers: Vec<serde::de::IgnoredAny>,
}

impl Description for TileJson {
    fn parse(bytes: &[u8], _: &Claim) -> Result<Self> {
        let written: Written = json(bytes)?;
        ensure!(!written.tiles.is_empty(), "is not TileJSON: it has no tiles");
        let is_vector =
            |text: &str| ["pbf", "mvt"].iter().any(|end| text.split('?').next().unwrap_or(text).ends_with(end));
        let formats = [written.format.as_str().unwrap_or_default(), &written.tiles[0]];
        ensure!(
            written.vector_layers.is_empty() && !formats.into_iter().any(is_vector),
            "describes vector tiles, and only raster tiles can be drawn"
        );
        let level =
            |value: &Value| value.as_f64().filter(|level| (0.0..=30.0).contains(level)).map(|level| level as u32);
        let levels = level(&written.minzoom).unwrap_or(0)..=level(&written.maxzoom).unwrap_or(30);
        ensure!(!levels.is_empty(), "minzoom: must not exceed maxzoom");
        let (map, row) = (Tiling::WebMercator.extent(), if written.scheme == "tms" { "{-y}" } else { "{y}" });
        let bounds = serde_json::from_value(written.bounds).ok().and_then(|edges| Crs::DEGREES.area(edges));
        Ok(Self {
            title: written.name.as_str().unwrap_or_default().into(),
            templates: written.tiles.iter().map(|template| template.replace("{y}", row)).collect(),
            area: bounds.and_then(|bounds| bounds.overlap(&map)).unwrap_or(map),
            levels,
            tile_width: written.tile_size.as_u64().filter(|size| (64..=4096).contains(size)).unwrap_or(256) as u32,
            credit: plain_text(written.attribution.as_str().unwrap_or_default()),
            encoding: written.encoding.as_str().map(Into::into),
        })
    }
}
