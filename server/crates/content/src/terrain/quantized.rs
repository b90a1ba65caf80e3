//! Tiles in the quantized-mesh format, and tiles cut from them where the data ends.

use std::sync::Arc;

use bytes::Bytes;
use farglobe_formats::{Availability, TerrainLayer, TerrainMesh};
use farglobe_geo::{Rectangle, Region};
use glam::DVec2;

use super::source::Layer;
use super::{Ground, TerrainAt, TerrainTile, geoid, upsample};
use crate::{Loader, Result};

/// What decoding a tile takes, beside its file.
const DECODED_PER_BYTE: usize = 6;

/// With heights above the ellipsoid.
pub(super) fn decode(
    bytes: &[u8],
    area: &Rectangle,
    is_above_geoid: bool,
) -> farglobe_formats::Result<(TerrainMesh, Option<Availability>)> {
    let (mut mesh, listed) = TerrainMesh::decode(bytes)?;
    for post in mesh.posts.iter_mut().filter(|_| is_above_geoid) {
        let place = area.place(post.uvh.x.into(), post.uvh.y.into(), 0.0);
        post.uvh.z += geoid::height_at(DVec2::new(place.longitude, place.latitude));
    }
    Ok((mesh, listed))
}

impl TerrainAt {
    /// The nearest whose level is a multiple of `every`.
    async fn ancestor(&self, loader: &Loader, every: u32) -> Result<Option<Arc<TerrainTile>>> {
        let mut above = std::iter::successors(self.tile.parent(), |tile| tile.parent());
        let Some(tile) = above.find(|tile| tile.level % every == 0) else { return Ok(None) };
        loader.need(Self { tile, ..self.clone() }).await.map(Some)
    }

    /// Whether the source is worth asking for this tile. An ancestor is given unless `layer.json` alone can tell.
    fn may_exist(&self, layer: &TerrainLayer, ancestor: Option<&TerrainTile>) -> bool {
        let Self { tile, .. } = *self;
        let by_ancestors = |ancestor: &TerrainTile| match (&layer.available, layer.metadata_availability) {
            // With no lists at all, a branch ends at its first missing tile.
            (None, None) => ancestor.is_from_source() || tile.level <= layer.minzoom.max(1),
            _ => ancestor.listed_below.iter().any(|(first_level, list)| list.has(*first_level, tile)),
        };
        layer.available.as_ref().is_some_and(|list| list.has(0, tile))
            || layer.maxzoom.is_none_or(|deepest| tile.level <= deepest)
                && ancestor.map_or(tile.level == 0, by_ancestors)
    }

    pub(super) async fn load_mesh(&self, loader: &Loader, source: &Layer, is_above_geoid: bool) -> Result<TerrainTile> {
        let (body, tile, layer) = (self.body, self.tile, &source.json);
        let stands_alone = layer.available.is_some() && layer.metadata_availability.is_none();
        // Only tiles at these levels list what is below them, so the others need not be waited for.
        let every = layer.metadata_availability.unwrap_or(1).max(1);
        let ancestor = if stands_alone { None } else { self.ancestor(loader, every).await? };
        let mut listed_below = ancestor.as_ref().map(|ancestor| ancestor.listed_below.clone()).unwrap_or_default();

        if self.may_exist(layer, ancestor.as_deref())
            && let Some(file) = source.fetch(loader, tile).await?
        {
            let claim = loader.claim.clone();
            let read = move |bytes: Bytes| {
                claim.grow(DECODED_PER_BYTE * bytes.len())?;
                let (mesh, listed) = decode(&bytes, &tile.rectangle(), is_above_geoid)?;
                listed_below.extend(listed.map(|list| (tile.level + 1, Arc::new(list))));
                let region = Region::new(body, tile.rectangle(), mesh.heights());
                Ok(TerrainTile { region, ground: Ground::Own { bytes, is_above_geoid }, listed_below })
            };
            return loader.decode(file, read).await;
        }

        let parent = self.ancestor(loader, 1).await?;
        let upsample = move || {
            let mesh = parent.as_ref().and_then(|parent| parent.mesh()).map(|mesh| upsample::quarter(&mesh, tile));
            let Some(mesh) = mesh else { return Ok(TerrainTile::ellipsoid(body, tile, listed_below)) };
            let region = Region::new(body, tile.rectangle(), mesh.heights());
            Ok(TerrainTile { region, ground: Ground::Upsampled(mesh), listed_below })
        };
        loader.compute(upsample).await
    }
}
