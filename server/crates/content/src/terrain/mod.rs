//! The shape of the ground: a tile for every place and level, whether or not the source has one.

mod mesh;
mod relief;
mod upsample;

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;
use farglobe_fetch::Location;
use farglobe_formats::{Availability, TerrainLayer, TerrainMesh};
use farglobe_geo::{Place, Region, TileId};
use glam::DVec2;

pub use mesh::MeshOf;
pub use relief::{Relief, ReliefOf};

use crate::{Loader, Recipe, Result, Same};

/// What decoding a tile takes, beside its file.
const DECODED_PER_BYTE: usize = 6;

/// The URL of a `layer.json`, or of its folder.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct OpenTerrain(pub Location);

pub struct TerrainSource {
    location: Location,
    layer: TerrainLayer,
}

impl TerrainSource {
    pub fn has_normals(&self) -> bool {
        self.layer.has_normals()
    }

    pub fn credit(&self) -> &str {
        self.layer.attribution.as_str().unwrap_or_default()
    }
}

impl Recipe for OpenTerrain {
    type Output = TerrainSource;

    async fn load(&self, loader: &Loader) -> Result<TerrainSource> {
        let body = loader.fetch_required(&self.0.or_file_inside("layer.json", ".json")).await?;
        let location = body.location().clone();
        let layer = loader.decode(body, |bytes| TerrainLayer::parse(&bytes)).await?;
        Ok(TerrainSource { location, layer })
    }

    fn byte_size(source: &TerrainSource) -> usize {
        source.layer.available.as_ref().map_or(0, Availability::byte_size)
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct TerrainAt {
    /// `None` for the bare ellipsoid.
    pub source: Option<Same<TerrainSource>>,
    pub tile: TileId,
}

pub struct TerrainTile {
    pub region: Region,
    ground: Ground,
    /// What this tile and its ancestors say exists below them, each list with its first level.
    listed_below: Vec<(u32, Arc<Availability>)>,
}

enum Ground {
    Ellipsoid,
    /// Kept as the file, which is a quarter of the size and quick to decode.
    Own(Bytes),
    Upsampled(TerrainMesh),
}

impl TerrainTile {
    /// False where its surface only repeats its parent's.
    pub fn is_from_source(&self) -> bool {
        matches!(self.ground, Ground::Own(_))
    }

    /// At a place inside the tile.
    pub fn height_at(&self, place: Place) -> f64 {
        let area = &self.region.area;
        let point =
            DVec2::new((place.longitude - area.west) / area.width(), (place.latitude - area.south) / area.height());
        self.mesh().and_then(|mesh| mesh.height_at(point.as_vec2())).map_or(self.region.heights[0], f64::from)
    }

    /// `None` for the ellipsoid.
    fn mesh(&self) -> Option<Cow<'_, TerrainMesh>> {
        match &self.ground {
            Ground::Ellipsoid => None,
            Ground::Own(bytes) => Some(Cow::Owned(TerrainMesh::decode(bytes).expect("it decoded when loaded").0)),
            Ground::Upsampled(mesh) => Some(Cow::Borrowed(mesh)),
        }
    }

    fn ellipsoid(tile: TileId, listed_below: Vec<(u32, Arc<Availability>)>) -> Self {
        Self { region: Region::new(tile.rectangle(), [0.0; 2]), ground: Ground::Ellipsoid, listed_below }
    }
}

impl TerrainAt {
    async fn parent(&self, loader: &Loader) -> Result<Option<Arc<TerrainTile>>> {
        let Some(tile) = self.tile.parent() else { return Ok(None) };
        loader.need(Self { tile, ..self.clone() }).await.map(Some)
    }

    /// Whether the source is worth asking for this tile. `parent` is given unless `layer.json` alone can tell.
    fn may_exist(&self, layer: &TerrainLayer, parent: Option<&TerrainTile>) -> bool {
        let Self { tile, .. } = *self;
        let by_ancestors = |parent: &TerrainTile| match (&layer.available, layer.metadata_availability) {
            // With no lists at all, a branch ends at its first missing tile.
            (None, None) => parent.is_from_source() || tile.level <= layer.minzoom.max(1),
            _ => parent.listed_below.iter().any(|(first_level, list)| list.has(*first_level, tile)),
        };
        layer.available.as_ref().is_some_and(|list| list.has(0, tile))
            || layer.maxzoom.is_none_or(|deepest| tile.level <= deepest) && parent.map_or(tile.level == 0, by_ancestors)
    }
}

impl Recipe for TerrainAt {
    type Output = TerrainTile;

    async fn load(&self, loader: &Loader) -> Result<TerrainTile> {
        let tile = self.tile;
        let Some(source) = &self.source else { return Ok(TerrainTile::ellipsoid(tile, Vec::new())) };
        let layer = &source.layer;
        let stands_alone = layer.available.is_some() && layer.metadata_availability.is_none();
        let mut parent = if stands_alone { None } else { self.parent(loader).await? };
        let mut listed_below = parent.as_ref().map(|parent| parent.listed_below.clone()).unwrap_or_default();

        if self.may_exist(layer, parent.as_deref())
            && let Some(body) = loader.fetch(&source.location.join(&layer.reference(tile))?, layer.accept()).await?
        {
            let claim = loader.claim.clone();
            let decode = move |bytes: Bytes| {
                claim.grow(DECODED_PER_BYTE * bytes.len())?;
                let (mesh, listed) = TerrainMesh::decode(&bytes)?;
                listed_below.extend(listed.map(|list| (tile.level + 1, Arc::new(list))));
                let region = Region::new(tile.rectangle(), mesh.heights());
                Ok(TerrainTile { region, ground: Ground::Own(bytes), listed_below })
            };
            return loader.decode(body, decode).await;
        }

        if stands_alone {
            parent = self.parent(loader).await?;
        }
        let upsample = move || {
            let mesh = parent.as_ref().and_then(|parent| parent.mesh()).map(|mesh| upsample::quarter(&mesh, tile));
            let Some(mesh) = mesh else { return Ok(TerrainTile::ellipsoid(tile, listed_below)) };
            let region = Region::new(tile.rectangle(), mesh.heights());
            Ok(TerrainTile { region, ground: Ground::Upsampled(mesh), listed_below })
        };
        loader.compute(upsample).await
    }

    fn byte_size(tile: &TerrainTile) -> usize {
        let own_list = tile.listed_below.last().filter(|(_, list)| Arc::strong_count(list) == 1);
        own_list.map_or(0, |(_, list)| list.byte_size())
            + match &tile.ground {
                Ground::Ellipsoid => 0,
                Ground::Own(bytes) => bytes.len(),
                Ground::Upsampled(mesh) => size_of_val(&mesh.posts[..]) + size_of_val(&mesh.indices[..]),
            }
    }
}
