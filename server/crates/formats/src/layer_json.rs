//! `layer.json`, which describes a set of terrain tiles.

use std::ops::RangeInclusive;

use farglobe_geo::{Rectangle, TileId};
use serde::Deserialize;

use crate::{Result, ensure, invalid, json, unsupported};

const HEIGHTMAP: &str = "heightmap-1.0";

/// For each of several successive levels, the blocks of tiles that exist.
#[derive(Debug, Clone, Deserialize)]
pub struct Availability(Vec<Vec<Block>>);

/// Rows count from the south, whatever the layer's scheme.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Block {
    start_x: i64,
    start_y: i64,
    end_x: i64,
    end_y: i64,
}

impl Availability {
    /// `first_level` is the level that the list begins with.
    pub fn has(&self, first_level: u32, tile: TileId) -> bool {
        let (x, y) = (i64::from(tile.x), i64::from(tile.y_from_south()));
        let blocks = tile.level.checked_sub(first_level).and_then(|index| self.0.get(index as usize));
        blocks.into_iter().flatten().any(|b| (b.start_x..=b.end_x).contains(&x) && (b.start_y..=b.end_y).contains(&y))
    }

    pub fn byte_size(&self) -> usize {
        self.0.iter().map(|blocks| size_of_val(&blocks[..])).sum()
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TerrainLayer {
    format: Option<String>,
    /// Text, though some tools write something else.
    #[serde(default)]
    pub attribution: serde_json::Value,
    tiles: Vec<String>,
    version: Option<String>,
    scheme: Option<String>,
    projection: Option<String>,
    parent_url: Option<String>,
    #[serde(default)]
    bounds: serde_json::Value,
    #[serde(default)]
    extensions: Vec<String>,
    #[serde(default)]
    pub minzoom: u32,
    pub maxzoom: Option<u32>,
    pub available: Option<Availability>,
    /// Set when tiles list what exists below them.
    pub metadata_availability: Option<u32>,
}

impl TerrainLayer {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let layer: Self = json(bytes)?;
        let format = layer.format.as_deref().ok_or_else(|| invalid!("format: is required"))?;
        if !format.starts_with("quantized-mesh-1.") && format != HEIGHTMAP {
            return Err(unsupported(format!("terrain format {format:?}")));
        }
        if let Some(projection) = layer.projection.as_deref().filter(|&name| name != "EPSG:4326") {
            return Err(unsupported(format!("terrain in projection {projection}")));
        }
        if layer.parent_url.is_some() {
            return Err(unsupported("parentUrl"));
        }
        ensure!(
            matches!(layer.scheme.as_deref(), None | Some("tms" | "slippyMap")),
            "scheme: must be tms or slippyMap"
        );
        ensure!(!layer.tiles.is_empty(), "tiles: needs a URL template");
        Ok(layer)
    }

    /// Stands in for a missing file.
    pub fn of_heightmaps() -> Self {
        Self { format: Some(HEIGHTMAP.into()), tiles: vec!["{z}/{x}/{y}.terrain".into()], ..Self::default() }
    }

    pub fn has_heightmaps(&self) -> bool {
        self.format.as_deref() == Some(HEIGHTMAP)
    }

    /// As the file gives it, which tiles need not keep to.
    pub fn area(&self) -> Rectangle {
        <[f64; 4]>::deserialize(&self.bounds).map_or(Rectangle::WORLD, Rectangle::from_degrees)
    }

    pub fn levels(&self) -> Option<RangeInclusive<u32>> {
        let listed = self.available.as_ref().filter(|_| self.metadata_availability.is_none());
        Some(self.minzoom..=listed.and_then(|list| (list.0.len() as u32).checked_sub(1)).or(self.maxzoom)?)
    }

    /// The tile's URL, relative to `layer.json`.
    pub fn reference(&self, tile: TileId) -> String {
        let y = if self.scheme.as_deref() == Some("slippyMap") { tile.y } else { tile.y_from_south() };
        self.tiles[0]
            .replace("{z}", &tile.level.to_string())
            .replace("{x}", &tile.x.to_string())
            .replace("{y}", &y.to_string())
            .replace("{version}", self.version.as_deref().unwrap_or("1.0.0"))
    }

    pub fn has_normals(&self) -> bool {
        self.extensions.iter().any(|name| name == "octvertexnormals")
    }

    pub fn has_water(&self) -> bool {
        !self.has_heightmaps() && self.extensions.iter().any(|name| name == "watermask")
    }

    /// Servers add extensions to a tile only when the Accept header asks for them.
    pub fn accept(&self, wants_water: bool) -> &'static str {
        macro_rules! with {
            ($extensions:literal) => {
                concat!("application/vnd.quantized-mesh;extensions=", $extensions, ",*/*;q=0.01")
            };
        }
        let has_metadata = self.extensions.iter().any(|name| name == "metadata");
        match (self.has_normals(), wants_water && self.has_water(), has_metadata) {
            _ if self.has_heightmaps() => "application/octet-stream,*/*;q=0.01",
            (true, true, true) => with!("octvertexnormals-watermask-metadata"),
            (true, true, false) => with!("octvertexnormals-watermask"),
            (true, false, true) => with!("octvertexnormals-metadata"),
            (true, false, false) => with!("octvertexnormals"),
            (false, true, true) => with!("watermask-metadata"),
            (false, true, false) => with!("watermask"),
            (false, false, true) => with!("metadata"),
            (false, false, false) => "application/vnd.quantized-mesh,*/*;q=0.01",
        }
    }
}
