//! One picture over a rectangle.

use std::f64::consts::PI;
use std::sync::Arc;

use farglobe_fetch::Location;
use farglobe_formats::Bitmap;
use farglobe_geo::{Grid, Matrix, Rectangle, TileId, Tiling};

use crate::imagery::source::{Coming, ImagerySource, Picture, Pictures};
use crate::{Loader, Result};

/// Each is a level of one tile, so the smallest is first.
struct Mipmaps(Vec<Arc<Bitmap>>);

pub(super) async fn open(loader: &Loader, location: &Location, area: Rectangle) -> Result<ImagerySource> {
    let claim = loader.claim.clone();
    let pyramid = move |bytes: bytes::Bytes| Ok(Bitmap::decode(&bytes, &claim)?.premultiplied().into_mipmaps());
    Ok(over(area, loader.decode(loader.fetch_required(location).await?, pyramid).await?))
}

/// `mipmaps` are premultiplied RGBA, the largest first.
pub(super) fn over(area: Rectangle, mipmaps: Vec<Bitmap>) -> ImagerySource {
    let (tiling, last) = (Tiling::Geographic, mipmaps.len() as u32 - 1);
    let finest = (area.width() / f64::from(mipmaps[0].width)).min(area.height() / f64::from(mipmaps[0].height));
    let matrix = |level| Matrix {
        corner: [area.west, tiling.down(area.north)],
        tile_span: [area.width(), area.height() / PI],
        counts: [1, 1],
        // Doubled, so that a finer level is chosen: that costs no fetching.
        texel: finest * f64::from(2 << (last - level)),
    };
    ImagerySource {
        grid: Grid { tiling, levels: (0..=last).map(matrix).collect() },
        area,
        levels: 0..=last,
        credit: String::new(),
        pictures: Box::new(Mipmaps(mipmaps.into_iter().rev().map(Arc::new).collect())),
    }
}

impl Pictures for Mipmaps {
    fn picture<'a>(&'a self, _: &'a Loader, tile: TileId, _: Rectangle) -> Coming<'a> {
        Box::pin(async move { Ok(Some(Picture::Decoded(self.0[tile.level as usize].clone()))) })
    }

    fn are_at_hand(&self) -> bool {
        true
    }

    fn byte_size(&self) -> usize {
        self.0.iter().map(|level| level.pixels.len()).sum()
    }
}
