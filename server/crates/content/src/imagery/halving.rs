//! The coarse levels that a source lacks, made from its coarsest.

use std::sync::Arc;

use farglobe_formats::{Bitmap, Channels};
use farglobe_geo::{Rectangle, TileId};
use futures_util::{StreamExt, TryStreamExt, stream};

use super::ImagerySource;
use super::source::Picture;
use crate::{Loader, Recipe, Result, Same};

const SIDE: u32 = 256;

/// A tile above the level `first`, from those of that level which lie in `area`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Halved {
    pub(super) source: Same<ImagerySource>,
    pub(super) area: Rectangle,
    pub(super) first: u32,
    pub(super) tile: TileId,
}

impl Halved {
    /// Also of a tile that the source has.
    pub(super) async fn picture(self, loader: &Loader) -> Result<Option<Picture>> {
        match self.tile.level < self.first {
            true => Ok(Option::clone(&*loader.need(self).await?)),
            false => ImagerySource::picture(&self.source, loader, self.tile).await,
        }
    }
}

impl Recipe for Halved {
    type Output = Option<Picture>;

    async fn load(&self, loader: &Loader) -> Result<Option<Picture>> {
        let mut children = self.tile.children().to_vec();
        children.retain(|&child| self.source.grid.rectangle(child).overlap(&self.area).is_some());
        let load = |tile| async move { Result::Ok((tile, Self { tile, ..self.clone() }.picture(loader).await?)) };
        // Made ones in turn, or a whole level would be in memory at once.
        let at_once = if self.tile.level + 1 == self.first { children.len().max(1) } else { 1 };
        let parts: Vec<_> = stream::iter(children).map(load).buffered(at_once).try_collect().await?;
        if parts.iter().all(|(_, picture)| picture.is_none()) {
            return Ok(None);
        }
        let join = move |claim: &_| {
            let mut pixels = vec![[0; 4]; (SIDE * SIDE) as usize];
            for (tile, picture) in parts.into_iter().filter_map(|(tile, picture)| Some((tile, picture?))) {
                let half = SIDE as usize / 2;
                let quarter = picture.decode(claim)?.resized(SIDE / 2);
                let rows = pixels.chunks_mut(SIDE as usize).skip(tile.y as usize % 2 * half);
                for (own, row) in rows.zip(quarter.pixels.as_chunks().0.chunks(half)) {
                    own[tile.x as usize % 2 * half..][..half].copy_from_slice(row);
                }
            }
            Ok(Bitmap { width: SIDE, height: SIDE, channels: Channels::Rgba, pixels: pixels.into_flattened() })
        };
        Ok(Some(Picture::Decoded(Arc::new(loader.compute_with_scratch(join).await?))))
    }

    fn byte_size(picture: &Option<Picture>) -> usize {
        picture.as_ref().map_or(0, Picture::byte_size)
    }
}
