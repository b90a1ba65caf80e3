//! The coordinate systems in which a service's pictures can be drawn.

use std::f64::consts::{PI, TAU};

use farglobe_geo::{EQUATORIAL_RADIUS, Rectangle, Tiling};

use crate::{FormatError, invalid};

/// Longitude and latitude on datums within two metres of WGS84.
const GEOGRAPHIC: [u32; 11] = [4326, 4490, 4269, 4258, 4283, 7844, 4617, 4612, 6668, 4674, 4167];
const WEB_MERCATOR: [u32; 6] = [3857, 900_913, 3785, 102_100, 102_113, 41_001];

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Crs {
    pub tiling: Tiling,
    /// By its definition, which WMS 1.3.0 and WMTS follow.
    pub is_latitude_first: bool,
}

impl Crs {
    pub const DEGREES: Self = Self { tiling: Tiling::Geographic, is_latitude_first: false };

    /// Reads a code, a URN or an OGC URL.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim().to_ascii_uppercase();
        if ["CRS84", "CRS:84", "CRS83", "CRS:83", "OGC:2:84"].iter().any(|end| name.ends_with(end)) {
            return Some(Self { tiling: Tiling::Geographic, is_latitude_first: false });
        }
        Self::numbered(name.rsplit([':', '/', '#']).next()?.parse().ok()?)
    }

    pub fn numbered(code: u32) -> Option<Self> {
        let is_geographic = GEOGRAPHIC.contains(&code);
        let tiling = if is_geographic { Tiling::Geographic } else { Tiling::WebMercator };
        (is_geographic || WEB_MERCATOR.contains(&code)).then_some(Self { tiling, is_latitude_first: is_geographic })
    }

    pub fn unsupported<'a>(offered: impl IntoIterator<Item = &'a str>) -> FormatError {
        invalid!(
            "unsupported CRS {}; imagery must be geographic (EPSG:4326) or Web Mercator (EPSG:3857)",
            super::listed(offered)
        )
    }

    /// Of longitude, in one of its degrees or metres.
    pub(super) fn radians_per_unit(self) -> f64 {
        if self.tiling == Tiling::Geographic { PI / 180.0 } else { 1.0 / EQUATORIAL_RADIUS }
    }

    /// The height of the whole map, in its units.
    pub(super) fn map_height(self) -> f64 {
        (if self.tiling == Tiling::Geographic { PI } else { TAU }) / self.radians_per_unit()
    }

    /// An easting and a northing as a longitude and `Tiling::down`.
    pub(super) fn on_map(self, [x, y]: [f64; 2]) -> [f64; 2] {
        [x * self.radians_per_unit(), 0.5 - y / self.map_height()]
    }

    /// The lower and the upper corner in its units and its order of axes, with commas between the numbers.
    pub fn bbox(self, area: &Rectangle) -> String {
        let northing = |latitude| (0.5 - self.tiling.down(latitude)) * self.map_height();
        let [west, east] = [area.west, area.east].map(|longitude| longitude / self.radians_per_unit());
        let [south, north] = [area.south, area.north].map(northing);
        let edges = if self.is_latitude_first { [south, west, north, east] } else { [west, south, east, north] };
        // Rounded, so that the map's own edges are not overshot.
        let scale = if self.tiling == Tiling::Geographic { 1e12 } else { 1e7 };
        edges.map(|edge| ((edge * scale).round() / scale + 0.0).to_string()).join(",")
    }

    /// From west, south, east and north in its units, cut to the map.
    pub(super) fn area(self, [west, south, east, north]: [f64; 4]) -> Option<Rectangle> {
        let [[west, top], [east, bottom]] = [[west, north], [east, south]].map(|corner| self.on_map(corner));
        if ![west, top, east, bottom].iter().all(|edge| edge.abs() < 100.0) {
            return None;
        }
        let area = Rectangle::new([west, self.tiling.latitude(bottom), east, self.tiling.latitude(top)]);
        // Bounds that overshoot by rounding must not wrap.
        let area = if area.width() > TAU - 1e-4 { Rectangle { west: -PI, east: PI, ..area } } else { area };
        let area = area.shifted(if area.west < -PI - 1e-4 {
            TAU
        } else if area.west >= PI {
            -TAU
        } else {
            0.0
        });
        let east = if area.east > PI + 1e-4 { 3.0 * PI } else { PI };
        area.intersection(&Rectangle { east, ..self.tiling.extent() })
    }
}
