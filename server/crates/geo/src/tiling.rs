//! Quadtrees over the map.

use std::f64::consts::{PI, TAU};

use crate::{Body, Matrix, Rectangle};

/// `y` counts from the north.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TileId {
    pub level: u32,
    pub x: u32,
    pub y: u32,
}

impl TileId {
    /// The two hemispheres at the top of the geographic tiling.
    pub const ROOTS: [Self; 2] = [Self { level: 0, x: 0, y: 0 }, Self { level: 0, x: 1, y: 0 }];

    pub fn parent(self) -> Option<Self> {
        Some(Self { level: self.level.checked_sub(1)?, x: self.x / 2, y: self.y / 2 })
    }

    pub fn children(self) -> [Self; 4] {
        [0, 1, 2, 3].map(|i| Self { level: self.level + 1, x: self.x * 2 + i % 2, y: self.y * 2 + i / 2 })
    }

    /// The row counted from the south, as TMS does.
    pub fn y_from_south(self) -> u32 {
        (1 << self.level) - 1 - self.y
    }

    /// The tile's extent in the geographic tiling, which is the globe's own.
    pub fn rectangle(self) -> Rectangle {
        Tiling::Geographic.rectangle(self)
    }

    /// The error assumed of a globe tile at this level: a quarter of the spacing of 65 posts across it, as in
    /// CesiumJS, so that a `maximumScreenSpaceError` means the same here.
    pub fn geometric_error(self, body: Body) -> f64 {
        body.equatorial_radius() * self.angular_error()
    }

    /// The same in radians, on any body.
    pub fn angular_error(self) -> f64 {
        PI / 65.0 / 4.0 / f64::from(1u32 << self.level)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tiling {
    /// Two square tiles at level 0.
    Geographic,
    WebMercator,
}

impl Tiling {
    pub fn columns(self, level: u32) -> u32 {
        1 << (level + u32::from(self == Self::Geographic))
    }

    /// How far down the map a latitude lies, from 0 at its top to 1 at its bottom.
    pub fn down(self, latitude: f64) -> f64 {
        match self {
            Self::Geographic => 0.5 - latitude / PI,
            Self::WebMercator => 0.5 - latitude.tan().asinh() / TAU,
        }
    }

    /// The inverse of `down`.
    pub fn latitude(self, down: f64) -> f64 {
        match self {
            Self::Geographic => (0.5 - down) * PI,
            Self::WebMercator => ((0.5 - down) * TAU).sinh().atan(),
        }
    }

    pub fn extent(self) -> Rectangle {
        Rectangle { south: self.latitude(1.0), north: self.latitude(0.0), ..Rectangle::WORLD }
    }

    pub fn rectangle(self, tile: TileId) -> Rectangle {
        let longitude = |x: u32| (f64::from(x) / f64::from(self.columns(tile.level)) - 0.5) * TAU;
        let latitude = |y: u32| self.latitude(f64::from(y) / f64::from(1u32 << tile.level));
        Rectangle {
            west: longitude(tile.x),
            south: latitude(tile.y + 1),
            east: longitude(tile.x + 1),
            north: latitude(tile.y),
        }
    }

    /// The tiles that overlap `area`, which lies within ±π. An area with no width or height gets one column or row.
    pub fn covering(self, area: &Rectangle, level: u32) -> impl Iterator<Item = TileId> + use<> {
        Matrix::of_quadtree(self, level, 1).covering(self, area, level)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn web_mercator_ends_at_85_degrees() {
        assert!((Tiling::WebMercator.extent().north.to_degrees() - 85.051_128_779_8).abs() < 1e-9);
    }

    #[test]
    fn a_tile_is_covered_by_exactly_its_children() {
        let mut random = fastrand::Rng::with_seed(3);
        for tiling in [Tiling::Geographic, Tiling::WebMercator] {
            for level in 0..25 {
                let tile = TileId { level, x: random.u32(..tiling.columns(level)), y: random.u32(..1 << level) };
                assert_eq!(tiling.covering(&tiling.rectangle(tile), level + 1).collect::<Vec<_>>(), tile.children());
            }
        }
    }
}
