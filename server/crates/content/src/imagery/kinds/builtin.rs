//! The base maps in the binary.

use farglobe_fetch::LoadError;
use farglobe_formats::Bitmap;
use farglobe_geo::{Body, Grid, Rectangle, TileId, Tiling};

use super::single;
use crate::imagery::source::{Coming, ImagerySource, Picture, Pictures};
use crate::{Loader, Result};

pub const BASE_MAP_CREDIT: &str = "Blue Marble: NASA Earth Observatory";
/// Its layout is in `server/assets/build.py`.
static BASE_MAP: &[u8] = include_bytes!("../../../../../assets/base-map.bin");
const MOON_MAP_CREDIT: &str = "Clementine: NASA, SDIO and USGS";
static MOON_MAP: &[u8] = include_bytes!("../../../../../assets/moon.jpg");

struct BaseMap;

pub(super) async fn open(loader: &Loader, body: Body) -> Result<ImagerySource> {
    const NAME: &str = "the built-in map";
    let claim = loader.claim.clone();
    let moon = move || {
        let bitmap = Bitmap::decode(MOON_MAP, &claim).map_err(|error| LoadError::claiming(&claim, NAME, error))?;
        let source = single::over(Rectangle::WORLD, bitmap.premultiplied().into_mipmaps());
        Ok(ImagerySource { credit: MOON_MAP_CREDIT.into(), ..source })
    };
    match body {
        Body::Earth => Ok(of_earth()),
        Body::Moon => loader.compute(moon).await,
        Body::Mars => Err(LoadError::content(NAME, "there is none of Mars")),
    }
}

fn of_earth() -> ImagerySource {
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
