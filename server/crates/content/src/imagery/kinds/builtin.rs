//! The base map in the binary.

use farglobe_geo::{Grid, Rectangle, TileId, Tiling};

use crate::Loader;
use crate::imagery::source::{Coming, ImagerySource, Picture, Pictures};

pub const BASE_MAP_CREDIT: &str = "Blue Marble: NASA Earth Observatory";
/// Its layout is in `server/assets/build.py`.
static BASE_MAP: &[u8] = include_bytes!("../../../../../assets/base-map.bin");

struct BaseMap;

pub(super) fn open() -> ImagerySource {
    ImagerySource {
        grid: Grid::quadtree(Tiling::Geographic, 338),
        area: Rectangle::WORLD,
        levels: 0..=3,
        credit: BASE_MAP_CREDIT.into(),
        pictures: Box::new(BaseMap),
    }
}

impl Pictures for BaseMap {
    fn picture<'a>(&'a self, _: &'a Loader, TileId { level, x, y }: TileId, _: Rectangle) -> Coming<'a> {
        let index = (2 * (4u32.pow(level) - 1) / 3 + y * Tiling::Geographic.columns(level) + x) as usize;
        let offset = |i: usize| u32::from_le_bytes(BASE_MAP.as_chunks().0[i]) as usize;
        Box::pin(std::future::ready(Ok(Some(Picture::Builtin(&BASE_MAP[offset(index)..offset(index + 1)])))))
    }

    fn are_at_hand(&self) -> bool {
        true
    }
}
