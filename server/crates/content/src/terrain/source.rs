//! Opening each kind of terrain.

use std::ops::RangeInclusive;
use std::sync::Arc;

use farglobe_fetch::{Body, LoadError, Location};
use farglobe_formats::service::plain_text;
use farglobe_formats::{Availability, HeightCoding, TerrainLayer};
use farglobe_geo::{Rectangle, TileId};
use farglobe_protocol::terrain::{HeightsAbove, Terrain};

use super::pictures::Pictures;
use super::triangulate::CELLS;
use crate::geotiff::{OpenGeoTiff, Pyramid};
use crate::{Loader, Recipe, Result, Same};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct OpenTerrain {
    base: Location,
    terrain: Terrain,
    wants_water: bool,
}

impl OpenTerrain {
    /// `None` for the ellipsoid.
    pub fn new(base: &Location, terrain: &Terrain) -> Option<Self> {
        let (url, headers) = terrain.url_and_headers()?;
        Some(Self {
            base: base.for_template(url).with_headers(headers.pairs()),
            terrain: terrain.clone(),
            wants_water: false,
        })
    }

    /// Its tiles are asked for with their water masks.
    pub fn with_water(self, wants_water: bool) -> Self {
        Self { wants_water, ..self }
    }
}

pub struct TerrainSource {
    pub(super) kind: Kind,
    pub(super) is_above_geoid: bool,
    credit: String,
}

pub(super) enum Kind {
    Meshes(Box<Layer>),
    Heightmaps(Same<Layer>),
    Pictures(Same<Pictures>),
    GeoTiff(Same<Pyramid<f32>>),
}

/// A `layer.json`.
pub(super) struct Layer {
    location: Location,
    pub(super) json: TerrainLayer,
    wants_water: bool,
}

impl Layer {
    pub(super) async fn fetch(&self, loader: &Loader, tile: TileId) -> Result<Option<Body>> {
        loader.fetch(&self.location.join(&self.json.reference(tile))?, self.json.accept(self.wants_water)).await
    }
}

impl Recipe for OpenTerrain {
    type Output = TerrainSource;

    async fn load(&self, loader: &Loader) -> Result<TerrainSource> {
        let base = &self.base;
        let pictures = async |tiles, coding| {
            Pictures::open(loader, base, tiles, coding).await.map(|own| Kind::Pictures(Same(Arc::new(own))))
        };
        let (kind, heights_above) = match &self.terrain {
            Terrain::Ellipsoid(_) => unreachable!("the ellipsoid has no recipe"),
            Terrain::QuantizedMesh(own) => {
                (open_layer(loader, &base.join(&own.url)?, false, self.wants_water).await?, own.heights_above)
            }
            Terrain::Heightmap(own) => {
                (open_layer(loader, &base.join(&own.url)?, true, false).await?, own.heights_above)
            }
            Terrain::Terrarium(own) => (pictures(own, HeightCoding::Terrarium).await?, own.heights_above),
            Terrain::TerrainRgb(own) => (pictures(own, HeightCoding::TerrainRgb).await?, own.heights_above),
            Terrain::GeoTiff(own) => {
                let location = base.join(&own.url)?;
                let file = Same(loader.need(OpenGeoTiff(location.clone())).await?);
                let reading = file.tiff.heights(own.no_data.map(|value| value.0));
                let reading = reading.map_err(|error| LoadError::content(location, error))?;
                (Kind::GeoTiff(Pyramid::new(file, reading)), own.heights_above)
            }
        };
        let credit = plain_text(match &kind {
            Kind::Pictures(pictures) => pictures.attribution(),
            _ => kind.layer().and_then(|layer| layer.attribution.as_str()).unwrap_or_default(),
        });
        Ok(TerrainSource { kind, credit, is_above_geoid: heights_above == HeightsAbove::Geoid })
    }

    fn byte_size(source: &TerrainSource) -> usize {
        source.kind.layer().and_then(|layer| layer.available.as_ref()).map_or(0, Availability::byte_size)
    }
}

/// The file's `format` decides the kind. Heightmaps were often published without the file.
async fn open_layer(loader: &Loader, named: &Location, may_lack_file: bool, wants_water: bool) -> Result<Kind> {
    let location = named.or_file_inside("layer.json", ".json");
    let layer = match loader.fetch(&location, "*/*").await? {
        Some(body) => Layer {
            location: body.location().clone(),
            json: loader.decode(body, |bytes| TerrainLayer::parse(&bytes)).await?,
            wants_water,
        },
        None => {
            let layer = Same(Arc::new(Layer { location, json: TerrainLayer::of_heightmaps(), wants_water }));
            return match may_lack_file && layer.has_a_root(loader).await? {
                true => Ok(Kind::Heightmaps(layer)),
                false => Err(LoadError::content(&layer.location, "not found, or empty")),
            };
        }
    };
    Ok(if layer.json.has_heightmaps() {
        Kind::Heightmaps(Same(Arc::new(layer)))
    } else {
        Kind::Meshes(Box::new(layer))
    })
}

impl TerrainSource {
    /// Its `type` in a scene.
    pub fn kind(&self) -> &'static str {
        match &self.kind {
            Kind::Meshes(_) => "quantizedMesh",
            Kind::Heightmaps(_) => "heightmap",
            Kind::Pictures(pictures) if pictures.coding == HeightCoding::Terrarium => "terrarium",
            Kind::Pictures(_) => "terrainRgb",
            Kind::GeoTiff(_) => "geotiff",
        }
    }

    pub fn area(&self) -> Rectangle {
        match &self.kind {
            Kind::Meshes(_) | Kind::Heightmaps(_) => self.kind.layer().map_or(Rectangle::WORLD, TerrainLayer::area),
            Kind::Pictures(pictures) => pictures.area,
            Kind::GeoTiff(pyramid) => pyramid.file.area(),
        }
    }

    /// `None` where only its tiles can tell.
    pub fn levels(&self) -> Option<RangeInclusive<u32>> {
        match &self.kind {
            Kind::Meshes(_) | Kind::Heightmaps(_) => self.kind.layer()?.levels(),
            Kind::Pictures(pictures) => Some(pictures.levels.clone()),
            Kind::GeoTiff(pyramid) => Some(pyramid.file.levels(CELLS.into())),
        }
    }

    pub fn has_normals(&self) -> bool {
        if let Kind::Meshes(layer) = &self.kind { layer.json.has_normals() } else { true }
    }

    /// Whether its tiles have water masks, and those were asked for.
    pub fn has_water(&self) -> bool {
        matches!(&self.kind, Kind::Meshes(layer) if layer.wants_water && layer.json.has_water())
    }

    pub fn credit(&self) -> &str {
        &self.credit
    }
}

impl Kind {
    fn layer(&self) -> Option<&TerrainLayer> {
        match self {
            Kind::Meshes(layer) => Some(&layer.json),
            Kind::Heightmaps(layer) => Some(&layer.json),
            Kind::Pictures(_) | Kind::GeoTiff(_) => None,
        }
    }
}
