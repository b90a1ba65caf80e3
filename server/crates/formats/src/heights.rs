//! Terrain tiles that are grids: `heightmap-1.0`, and heights coded as colours.

use farglobe_geo::TileId;
use farglobe_memory::Claim;
use glam::UVec2;

use crate::reader::Reader;
use crate::{Bitmap, Raster, Result, ensure};

const HEIGHTMAP_SIDE: u32 = 65;
const MAX_PICTURE_SIDE: u32 = 2052;

pub struct Heightmap {
    /// The outer posts lie on the tile's edges.
    pub posts: Raster<f32>,
    children: u8,
}

impl Heightmap {
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader::at(bytes, 0);
        let fifths_of_metres: Vec<u16> = reader.array(HEIGHTMAP_SIDE.pow(2) as usize)?;
        let children = reader.read()?;
        // The format has no magic bytes, so only the size of the water mask tells it from an error page.
        ensure!(matches!(reader.rest().len(), 0 | 1 | 65_536), "is not a heightmap-1.0 tile");
        let texels = fifths_of_metres.into_iter().map(|height| f32::from(height) / 5.0 - 1000.0).collect();
        Ok(Self { posts: Raster { size: UVec2::splat(HEIGHTMAP_SIDE), texels }, children })
    }

    pub fn has_child(&self, child: TileId) -> bool {
        self.children >> (child.x % 2 + child.y_from_south() % 2 * 2) & 1 == 1
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum HeightCoding {
    Terrarium,
    TerrainRgb,
}

impl HeightCoding {
    /// Black and transparent pixels, which stand for no data, give 0.
    pub fn decode(self, picture: &[u8], claim: &Claim) -> Result<Raster<f32>> {
        let Bitmap { width, height, pixels, .. } = Bitmap::decode(picture, claim)?.into_rgba();
        ensure!(
            width == height && width <= MAX_PICTURE_SIDE,
            "a tile of heights must be square and at most {MAX_PICTURE_SIDE} pixels wide, not {width} by {height}"
        );
        // Some sets, of 258, 514 or 516 pixels, repeat their neighbours' edges.
        let border = [1, 2].into_iter().find(|border| width > 64 && (width - 2 * border).is_power_of_two());
        let (border, pixels) = (border.unwrap_or(0), pixels.as_chunks::<4>().0);
        Ok(Raster::from_fn(UVec2::splat(width - 2 * border), |at| {
            let [r, g, b, alpha] = pixels[((at.y + border) * width + at.x + border) as usize];
            match (self, i32::from_be_bytes([0, r, g, b])) {
                (_, code) if code == 0 || alpha == 0 => 0.0,
                (Self::Terrarium, code) => (code - (32_768 << 8)) as f32 / 256.0,
                (Self::TerrainRgb, code) => (code - 100_000) as f32 / 10.0,
            }
        }))
    }
}
