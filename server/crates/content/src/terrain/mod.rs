//! The shape of the ground: a tile for every place and level, whether or not the source has one.

mod cells;
mod field;
mod geoid;
mod heightmap;
mod mesh;
mod pictures;
mod quantized;
mod relief;
mod skirts;
mod source;
mod triangulate;
mod upsample;
mod water;

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;
use farglobe_formats::{Availability, TerrainMesh};
use farglobe_geo::{Body, Place, Region, TileId};
use glam::DVec2;

use field::Field;
pub use mesh::MeshOf;
pub use relief::{Relief, ReliefOf};
use source::Kind;
pub use source::{OpenTerrain, TerrainSource};
pub use water::WaterOf;

use crate::{Loader, Recipe, Result, Same};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct TerrainAt {
    /// `None` for the bare ellipsoid.
    pub source: Option<Same<TerrainSource>>,
    pub tile: TileId,
    pub body: Body,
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
    Own {
        bytes: Bytes,
        is_above_geoid: bool,
    },
    Upsampled(TerrainMesh),
    /// From a grid of heights.
    Meshed {
        mesh: TerrainMesh,
        adds_detail: bool,
        /// Once the source has nothing finer: its heights, and whether they are above the geoid.
        finest: Option<(Field, bool)>,
    },
}

impl TerrainTile {
    /// False where its surface only repeats its parent's.
    pub fn is_from_source(&self) -> bool {
        matches!(self.ground, Ground::Own { .. } | Ground::Meshed { adds_detail: true, .. })
    }

    /// Whether `finest_height_at` gives what finer tiles would only come nearer to.
    pub fn has_finest_grid(&self) -> bool {
        matches!(self.ground, Ground::Meshed { finest: Some(_), .. })
    }

    pub fn finest_height_at(&self, place: Place) -> Option<f32> {
        let Ground::Meshed { finest: Some((field, is_above_geoid)), .. } = &self.ground else { return None };
        Some(field.ground_at(DVec2::new(place.longitude, place.latitude), *is_above_geoid))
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
            Ground::Own { bytes, is_above_geoid } => {
                let decoded = quantized::decode(bytes, &self.region.area, *is_above_geoid);
                Some(Cow::Owned(decoded.expect("it decoded when loaded").0))
            }
            Ground::Upsampled(mesh) | Ground::Meshed { mesh, .. } => Some(Cow::Borrowed(mesh)),
        }
    }

    fn ellipsoid(body: Body, tile: TileId, listed_below: Vec<(u32, Arc<Availability>)>) -> Self {
        Self { region: Region::new(body, tile.rectangle(), [0.0; 2]), ground: Ground::Ellipsoid, listed_below }
    }
}

impl Recipe for TerrainAt {
    type Output = TerrainTile;

    async fn load(&self, loader: &Loader) -> Result<TerrainTile> {
        let Self { tile, body, .. } = *self;
        let Some(source) = &self.source else { return Ok(TerrainTile::ellipsoid(body, tile, Vec::new())) };
        let is_above_geoid = source.is_above_geoid;
        let field = match &source.kind {
            Kind::Meshes(layer) => return self.load_mesh(loader, layer, is_above_geoid).await,
            Kind::Heightmaps(layer) => layer.field(loader, tile).await?,
            Kind::Pictures(pictures) => pictures.field(loader, tile).await?,
            Kind::GeoTiff(pyramid) => {
                let patches = pyramid.patches(loader, &field::reach(tile), field::spacing(tile)).await?;
                Field { patches, ..Field::default() }
            }
        };
        loader.compute(move || Ok(field.into_tile(body, tile, is_above_geoid))).await
    }

    fn byte_size(tile: &TerrainTile) -> usize {
        let own_list = tile.listed_below.last().filter(|(_, list)| Arc::strong_count(list) == 1);
        let grid =
            if let Ground::Meshed { finest: Some((field, _)), .. } = &tile.ground { field.byte_size() } else { 0 };
        own_list.map_or(0, |(_, list)| list.byte_size())
            + grid
            + match &tile.ground {
                Ground::Ellipsoid => 0,
                Ground::Own { bytes, .. } => bytes.len(),
                Ground::Upsampled(mesh) | Ground::Meshed { mesh, .. } => {
                    size_of_val(&mesh.posts[..]) + size_of_val(&mesh.indices[..])
                }
            }
    }
}
