//! Where a terrain says that there is water.

use std::sync::Arc;

use farglobe_formats::{Staged, water_mask};

use super::{Ground, TerrainAt};
use crate::{Loader, Recipe, Result, TileSkin};

/// A picture of one channel, which is 1 on water. `None` where all is land.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct WaterOf(pub TerrainAt);

impl Recipe for WaterOf {
    type Output = Option<TileSkin>;

    async fn load(&self, loader: &Loader) -> Result<Option<TileSkin>> {
        let terrain = loader.need(self.0.clone()).await?;
        let read = move || {
            let Ground::Own { bytes, .. } = &terrain.ground else { return Ok(None) };
            Ok(water_mask(bytes).map(|mask| mask.pixels.iter().any(|&water| water > 0).then(|| mask.into_mipmaps())))
        };
        if let Some(mipmaps) = loader.compute(read).await? {
            return Ok(mipmaps.map(|mipmaps| {
                let byte_size = mipmaps.iter().map(|level| level.pixels.len()).sum();
                TileSkin::Own { skin: Arc::new(Staged::new(mipmaps)), byte_size }
            }));
        }
        let Some(parent) = self.0.tile.parent() else { return Ok(None) };
        let above = loader.need(Self(TerrainAt { tile: parent, ..self.0.clone() })).await?;
        Ok(Option::as_ref(&above).map(|mask| mask.handed_down_from(parent)))
    }

    fn byte_size(mask: &Option<TileSkin>) -> usize {
        mask.as_ref().map_or(0, TileSkin::byte_size)
    }
}
