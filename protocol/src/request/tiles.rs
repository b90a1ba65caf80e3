//! A scene as XYZ tiles, and their TileJSON.

use std::ops::RangeInclusive;

use farglobe_geo::{Body, Crs, MERCATOR_EDGE, Rectangle};
use glam::DVec2;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::image_url::value_of;
use super::{Encoding, Format, MapGrid, Size};
use crate::values::whole;
use crate::{Bounds, Problem, parse};

/// A pixel there is under a centimetre.
const DEEPEST_ZOOM: u32 = 24;
const SIDE: u32 = 256;
const EXTENSIONS: [(&str, Format); 4] =
    [("png", Format::Png), ("jpg", Format::Jpeg), ("jpeg", Format::Jpeg), ("webp", Format::Webp)];

#[derive(Debug, Clone, Copy)]
pub struct Tile {
    /// Zoom, x and y.
    address: [u32; 3],
    pixel_ratio: u32,
    format: Format,
}

impl Tile {
    /// From `z/x/y.png`, or `z/x/y@2x.png`. `None` if there is no such tile.
    pub fn at(path: &str) -> Option<Self> {
        let (stem, extension) = path.rsplit_once('.')?;
        let (stem, pixel_ratio) = stem.strip_suffix("@2x").map_or((stem, 1), |stem| (stem, 2));
        let numbers: Vec<u32> = stem.split('/').map(|part| part.parse().ok()).collect::<Option<_>>()?;
        let (address @ [zoom, x, y], &(_, format)) =
            (<[u32; 3]>::try_from(numbers).ok()?, EXTENSIONS.iter().find(|(name, _)| *name == extension)?);
        (zoom <= DEEPEST_ZOOM && x.max(y) >> zoom == 0).then_some(Self { address, pixel_ratio, format })
    }

    pub fn size(&self) -> Size {
        Size { width: SIDE, height: SIDE, pixel_ratio: self.pixel_ratio.into() }
    }

    pub fn grid(&self) -> MapGrid {
        MapGrid::of_tile(self.address, SIDE * self.pixel_ratio)
    }

    pub fn encoding(&self) -> Encoding {
        Encoding { format: self.format, ..Encoding::default() }
    }
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct TileSet {
    bounds: Option<Bounds>,
    #[serde(deserialize_with = "whole::<0, DEEPEST_ZOOM, _>")]
    #[schemars(range(min = 0, max = DEEPEST_ZOOM))]
    min_zoom: u32,
    #[serde(deserialize_with = "whole::<0, DEEPEST_ZOOM, _>")]
    #[schemars(range(min = 0, max = DEEPEST_ZOOM))]
    max_zoom: u32,
    format: Format,
    #[serde(deserialize_with = "whole::<1, 2, _>")]
    #[schemars(range(min = 1, max = 2))]
    pixel_ratio: u32,
}

impl Default for TileSet {
    fn default() -> Self {
        Self { bounds: None, min_zoom: 0, max_zoom: 22, format: Format::Png, pixel_ratio: 1 }
    }
}

impl TileSet {
    /// `parameters` are decoded, and hold no credentials.
    pub fn read(parameters: &[(String, String)]) -> Result<Self, Problem> {
        let members: Map<_, _> = parameters.iter().map(|(name, text)| (name.clone(), value_of(text))).collect();
        let set: Self = parse("query", &members.into())?;
        if set.min_zoom > set.max_zoom { Err(Problem::invalid("minZoom", "may not exceed maxZoom")) } else { Ok(set) }
    }

    fn edges(&self) -> [f64; 4] {
        let ([west, south, east, north], edge) =
            (self.bounds.map_or([-180.0, -90.0, 180.0, 90.0], |bounds| bounds.0), MERCATOR_EDGE.to_degrees());
        [west, south.clamp(-edge, edge), east, north.clamp(-edge, edge)]
    }

    fn path_of(&self, address: &str) -> String {
        let (extension, _) = EXTENSIONS.iter().find(|(_, format)| *format == self.format).expect("all are listed");
        format!("{address}{}.{extension}", if self.pixel_ratio == 2 { "@2x" } else { "" })
    }

    /// Columns, which may run on past the antimeridian, and rows.
    fn cells(&self, zoom: u32) -> [RangeInclusive<u32>; 2] {
        let (area, across) = (Rectangle::from_degrees(self.edges()), f64::from(zoom).exp2());
        let cell = |x, y| {
            (Crs::WebMercator.project(DVec2::new(x, y)) * DVec2::new(1.0, -1.0) / Body::Earth.map_width() + 0.5)
                * across
        };
        let first = (cell(area.west, area.north) + 1e-6).min(DVec2::splat(across - 1.0)).as_uvec2();
        let last = (cell(area.east, area.south) - 1e-6).as_uvec2().max(first);
        [first.x..=last.x.min(first.x + (1 << zoom) - 1), first.y..=last.y]
    }

    pub fn count(&self) -> u64 {
        let length = |range: RangeInclusive<u32>| u64::from(range.end() - range.start() + 1);
        (self.min_zoom..=self.max_zoom).map(|zoom| self.cells(zoom).map(length).iter().product::<u64>()).sum()
    }

    /// Each with its path.
    pub fn tiles(&self) -> impl Iterator<Item = (Tile, String)> {
        let addresses = (self.min_zoom..=self.max_zoom).flat_map(|zoom| {
            let [columns, rows] = self.cells(zoom);
            columns.flat_map(move |x| rows.clone().map(move |y| [zoom, x % (1 << zoom), y]))
        });
        addresses.map(|address @ [zoom, x, y]| {
            (
                Tile { address, pixel_ratio: self.pixel_ratio, format: self.format },
                self.path_of(&format!("{zoom}/{x}/{y}")),
            )
        })
    }

    /// TileJSON 3.0.0. Each tile's URL is its path between `before` and `after`.
    pub fn describe(&self, name: &str, [before, after]: [&str; 2], credits: impl IntoIterator<Item = String>) -> Value {
        // Clients show it as HTML.
        let escaped = |credit: String| credit.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let [west, south, east, north] = self.edges();
        // TileJSON's bounds may not cross the antimeridian.
        let [west, east] = if west < east { [west, east] } else { [-180.0, 180.0] };
        json!({
            "tilejson": "3.0.0", "name": name, "scheme": "xyz", "tileSize": SIDE,
            "tiles": [format!("{before}{}{after}", self.path_of("{z}/{x}/{y}"))],
            "minzoom": self.min_zoom, "maxzoom": self.max_zoom, "bounds": [west, south, east, north],
            "attribution": Vec::from_iter(credits.into_iter().map(escaped)).join(" · "),
        })
    }
}
