//! How a source cuts the map into pictures.

use std::f64::consts::{PI, TAU};

use crate::{Rectangle, TileId, Tiling};

/// Levels need not nest, nor fill the map.
#[derive(Debug, Clone)]
pub struct Grid {
    /// Gives the projection alone.
    pub tiling: Tiling,
    /// Coarsest first.
    pub levels: Vec<Matrix>,
}

/// The tiles of one level. Across is longitude, and down is `Tiling::down`.
#[derive(Debug, Clone)]
pub struct Matrix {
    pub corner: [f64; 2],
    pub tile_span: [f64; 2],
    pub counts: [u32; 2],
    /// The longitude that a pixel spans.
    pub texel: f64,
}

impl Matrix {
    pub(crate) fn of_quadtree(tiling: Tiling, level: u32, tile_width: u32) -> Self {
        let counts = [tiling.columns(level), 1 << level];
        let tile_span = [TAU / f64::from(counts[0]), 1.0 / f64::from(counts[1])];
        Self { corner: [-PI, 0.0], tile_span, counts, texel: tile_span[0] / f64::from(tile_width) }
    }

    pub(crate) fn covering(
        &self,
        tiling: Tiling,
        area: &Rectangle,
        level: u32,
    ) -> impl Iterator<Item = TileId> + use<> {
        let span = |axis: usize, ends: [f64; 2]| {
            // Rounding must not bring in a neighbour that only touches the area.
            const SLACK: f64 = 1e-6;
            let [from, to] = ends.map(|end| (end - self.corner[axis]) / self.tile_span[axis]);
            let last = self.counts[axis] - 1;
            let first = ((from + SLACK) as u32).min(last);
            first..=((to - SLACK) as u32).clamp(first, last)
        };
        let columns = span(0, [area.west, area.east]);
        let rows = span(1, [area.north, area.south].map(|latitude| tiling.down(latitude)));
        rows.flat_map(move |y| columns.clone().map(move |x| TileId { level, x, y }))
    }
}

impl Grid {
    /// Levels 0 to 30.
    pub fn quadtree(tiling: Tiling, tile_width: u32) -> Self {
        Self { tiling, levels: (0..=30).map(|level| Matrix::of_quadtree(tiling, level, tile_width)).collect() }
    }

    pub fn rectangle(&self, tile: TileId) -> Rectangle {
        let Matrix { corner, tile_span, .. } = &self.levels[tile.level as usize];
        let longitude = |x: u32| corner[0] + f64::from(x) * tile_span[0];
        let latitude = |y: u32| self.tiling.latitude(corner[1] + f64::from(y) * tile_span[1]);
        Rectangle {
            west: longitude(tile.x),
            south: latitude(tile.y + 1),
            east: longitude(tile.x + 1),
            north: latitude(tile.y),
        }
    }

    /// What the tiles of a level span together. It may reach past the poles and the antimeridian.
    pub fn extent(&self, level: u32) -> Rectangle {
        let [x, y] = self.levels[level as usize].counts.map(|count| count - 1);
        let [first, last] = [(0, 0), (x, y)].map(|(x, y)| self.rectangle(TileId { level, x, y }));
        Rectangle { south: last.south, east: last.east, ..first }
    }

    /// Whether each tile of the level above is four of this one's.
    pub fn has_halves_above(&self, level: u32) -> bool {
        let [.., above, own] = &self.levels[..=level as usize] else { return false };
        above.corner == own.corner && above.tile_span == own.tile_span.map(|span| 2.0 * span)
    }

    /// Whether its columns go on past the antimeridian to `area`, where others would start again.
    pub fn runs_on_to(&self, area: &Rectangle, level: u32) -> bool {
        area.west < self.levels[level as usize].corner[0] - 1e-6
    }

    /// The tiles that overlap `area`. An area with no width or height gets one column or row.
    pub fn covering(&self, area: &Rectangle, level: u32) -> impl Iterator<Item = TileId> + use<> {
        self.levels[level as usize].covering(self.tiling, area, level)
    }
}
