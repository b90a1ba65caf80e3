//! Tiles in the `heightmap-1.0` format, each of which says what children it has.

use std::sync::Arc;

use farglobe_formats::Heightmap;
use farglobe_geo::{Crs, TileId};
use glam::{DAffine2, DVec2};

use super::field::Field;
use super::source::Layer;
use super::triangulate::CELLS;
use crate::patch::{Patch, corners};
use crate::{Loader, Recipe, Result, Same};

impl Same<Layer> {
    /// From the tile's own heightmap, or else its nearest ancestor's.
    pub(super) async fn field(&self, loader: &Loader, wanted: TileId) -> Result<Field> {
        let (mut nearest, json) = (None::<(TileId, Arc<Option<Heightmap>>)>, &self.json);
        let first_level = json.minzoom.max(1);
        for level in 0..=wanted.level.min(json.maxzoom.unwrap_or(u32::MAX)) {
            let tile = TileId { level, x: wanted.x >> (wanted.level - level), y: wanted.y >> (wanted.level - level) };
            let is_listed = match nearest.as_ref().and_then(|(above, map)| Some((above, Option::as_ref(map)?))) {
                Some((above, map)) => above.level + 1 == level && map.has_child(tile),
                None => level <= first_level,
            };
            if !is_listed {
                break;
            }
            let map = loader.need(HeightmapAt { layer: self.clone(), tile }).await?;
            nearest = map.is_some().then_some((tile, map)).or(nearest);
        }
        let patches = Vec::from_iter(nearest.and_then(|(tile, map)| Some(patch(tile, Option::as_ref(&map)?))));
        Ok(Field { is_unknown: patches.is_empty() && wanted.level < first_level, patches, last_latitude: None })
    }

    pub(super) async fn has_a_root(&self, loader: &Loader) -> Result<bool> {
        let [west, east] = TileId::ROOTS.map(|tile| loader.need(HeightmapAt { layer: self.clone(), tile }));
        Ok(west.await?.is_some() || east.await?.is_some())
    }
}

fn patch(tile: TileId, map: &Heightmap) -> Patch<f32> {
    let area = tile.rectangle();
    let [low, high] = corners(&area);
    let scale = DVec2::new(1.0, -1.0) * f64::from(CELLS) / area.width().to_degrees();
    let first_post = Crs::Geographic.project(low.with_y(high.y));
    let pixel_from_map = DAffine2::from_scale_angle_translation(scale, 0.0, 0.5 - first_post * scale);
    Patch {
        raster: map.posts.clone(),
        crs: Crs::Geographic,
        pixel_from_map,
        area,
        middle: low.midpoint(high),
        turn: 0.0,
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct HeightmapAt {
    layer: Same<Layer>,
    tile: TileId,
}

impl Recipe for HeightmapAt {
    type Output = Option<Heightmap>;

    async fn load(&self, loader: &Loader) -> Result<Option<Heightmap>> {
        let Some(body) = self.layer.fetch(loader, self.tile).await? else { return Ok(None) };
        loader.decode(body, |bytes| Heightmap::decode(&bytes)).await.map(Some)
    }

    fn byte_size(map: &Option<Heightmap>) -> usize {
        map.as_ref().map_or(0, |map| map.posts.byte_size())
    }
}
