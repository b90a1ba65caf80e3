//! An ArcGIS map or image service, as `?f=json` describes it.

use std::f64::consts::PI;

use farglobe_geo::{Grid, Matrix, Rectangle};
use farglobe_memory::Claim;
use serde::Deserialize;

use super::{Crs, Description, MatrixSet, plain_text};
use crate::{Result, ensure, invalid, json};

#[derive(Debug)]
pub struct ArcGisService {
    pub title: String,
    pub area: Option<Rectangle>,
    pub credit: String,
    /// `None` if it keeps no tiles.
    pub cache: Option<Result<MatrixSet>>,
    /// The operation that draws any rectangle, if it has one.
    pub export: Option<&'static str>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Written {
    map_name: Option<String>,
    name: Option<String>,
    copyright_text: Option<String>,
    capabilities: Option<String>,
    single_fused_map_cache: Option<bool>,
    tile_info: Option<TileInfo>,
    full_extent: Option<Extent>,
    extent: Option<Extent>,
    band_count: Option<u32>,
    #[serde(rename = "minLOD")]
    first_level: Option<i64>,
    #[serde(rename = "maxLOD")]
    last_level: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TileInfo {
    rows: u16,
    cols: u16,
    format: Option<String>,
    origin: Origin,
    #[serde(default)]
    spatial_reference: Reference,
    lods: Vec<Level>,
}

#[derive(Deserialize)]
struct Origin {
    x: f64,
    y: f64,
}

#[derive(Deserialize)]
struct Level {
    level: i64,
    resolution: f64,
}

/// The edges of an empty one are "NaN", in quotes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Extent {
    #[serde(default)]
    spatial_reference: Reference,
    #[serde(flatten)]
    edges: serde_json::Map<String, serde_json::Value>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reference {
    wkid: Option<u32>,
    latest_wkid: Option<u32>,
}

impl Reference {
    fn crs(&self) -> Result<Crs> {
        let code = self.latest_wkid.or(self.wkid);
        let name = || code.map_or("without a wkid".into(), |code| format!("wkid {code}"));
        code.and_then(Crs::numbered).ok_or_else(|| Crs::unsupported([&*name()]))
    }
}

impl Extent {
    fn area(&self) -> Option<Rectangle> {
        let [west, south, east, north] = ["xmin", "ymin", "xmax", "ymax"].map(|name| self.edges.get(name)?.as_f64());
        self.spatial_reference.crs().ok()?.area([west?, south?, east?, north?])
    }
}

impl Description for ArcGisService {
    fn parse(bytes: &[u8], _: &Claim) -> Result<Self> {
        let written: Written = json(bytes)?;
        let extent = written.full_extent.as_ref().or(written.extent.as_ref());
        let extent = extent.ok_or_else(|| invalid!("is not an ArcGIS MapServer or ImageServer: it has no extent"))?;
        let levels = written.first_level.unwrap_or(0)..=written.last_level.unwrap_or(i64::MAX);
        let tiles = written.tile_info.as_ref().filter(|_| written.single_fused_map_cache != Some(false));
        let is_tiles_only = written.capabilities.as_ref().is_some_and(|all| all.contains("TilesOnly"));
        Ok(Self {
            area: extent.area(),
            cache: tiles.map(|tiles| tiles.matrix_set(levels)),
            export: (!is_tiles_only).then_some(if written.band_count.is_some() { "exportImage" } else { "export" }),
            credit: plain_text(&written.copyright_text.unwrap_or_default()),
            title: written.map_name.or(written.name).unwrap_or_default(),
        })
    }
}

impl TileInfo {
    fn matrix_set(&self, kept: std::ops::RangeInclusive<i64>) -> Result<MatrixSet> {
        let format = self.format.as_deref().unwrap_or_default().to_ascii_lowercase();
        ensure!(format != "pbf", "has vector tiles, and only raster tiles can be drawn");
        ensure!(!format.starts_with("lerc"), "has LERC tiles, which hold heights and not pictures");
        let crs = self.spatial_reference.crs()?;
        let corner = crs.on_map([self.origin.x, self.origin.y]);
        let is_sound = (-10.0..PI).contains(&corner[0]) && (-10.0..1.0).contains(&corner[1]);
        ensure!(is_sound && self.rows > 0 && self.cols > 0, "tileInfo: its origin or size is malformed");
        let mut lods = Vec::from_iter(self.lods.iter().filter(|lod| kept.contains(&lod.level)));
        let are_sound = lods.iter().all(|lod| (1e-14..1.0).contains(&(lod.resolution * crs.radians_per_unit())));
        ensure!(are_sound && !lods.is_empty(), "tileInfo.lods: is empty or malformed");
        lods.sort_by(|a, b| b.resolution.total_cmp(&a.resolution));
        let level = |lod: &&Level| {
            let texel = lod.resolution * crs.radians_per_unit();
            let tile_span = [texel * f64::from(self.cols), lod.resolution * f64::from(self.rows) / crs.map_height()];
            // The cache does not say how many tiles it has, so they are taken to reach the map's far edges.
            let count =
                |axis: usize, edge: f64| ((edge - corner[axis]) / tile_span[axis] - 1e-3).ceil().clamp(1.0, 4e9) as u32;
            (lod.level.to_string(), Matrix { corner, tile_span, counts: [count(0, PI), count(1, 1.0)], texel })
        };
        let (names, levels) = lods.iter().take(31).map(level).unzip();
        Ok(MatrixSet { grid: Grid { tiling: crs.tiling, levels }, names })
    }
}
