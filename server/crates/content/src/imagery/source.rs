//! Where a layer's pictures come from.

use std::f64::consts::TAU;
use std::ops::RangeInclusive;
use std::sync::Arc;

use farglobe_fetch::{Body, LoadError, Location};
use farglobe_formats::{Bitmap, TileMap};
use farglobe_geo::{EQUATORIAL_RADIUS, Rectangle, TileId, Tiling};
use farglobe_memory::Claim;
use futures_util::future::try_join_all;

use crate::store::decode;
use crate::{Loader, Recipe, Result, Same};

/// Its layout is in `server/assets/build.py`.
static BASE_MAP: &[u8] = include_bytes!("../../../../assets/base-map.bin");
const BASE_MAP_TILE_WIDTH: u32 = 338;
const BASE_MAP_LEVELS: RangeInclusive<u32> = 0..=3;

/// Seen from so far that a globe tile would need more than this many of its coarsest tiles, a layer is left out.
const MAX_TILES_PER_SKIN: usize = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum OpenImagery {
    Builtin,
    /// The URL of a `tilemapresource.xml`, or of its folder.
    Tms(Location),
    Xyz {
        base: Location,
        template: Arc<str>,
        levels: RangeInclusive<u32>,
        area: Rectangle,
    },
    Single {
        location: Location,
        area: Rectangle,
    },
}

pub struct ImagerySource {
    pub(super) area: Rectangle,
    pub(super) tiling: Tiling,
    pub(super) levels: RangeInclusive<u32>,
    tile_width: u32,
    kind: Kind,
}

enum Kind {
    Builtin,
    Tms(Location, TileMap),
    Xyz(Location, Arc<str>),
    /// Its mipmaps are its levels, so the smallest is first.
    Single(Vec<Arc<Bitmap>>),
}

impl Recipe for OpenImagery {
    type Output = ImagerySource;

    async fn load(&self, loader: &Loader) -> Result<ImagerySource> {
        let source = |tiling, area, levels, tile_width, kind| ImagerySource { area, tiling, levels, tile_width, kind };
        Ok(match self {
            Self::Builtin => {
                source(Tiling::Geographic, Rectangle::WORLD, BASE_MAP_LEVELS, BASE_MAP_TILE_WIDTH, Kind::Builtin)
            }
            Self::Tms(location) => {
                let body = loader.fetch_required(&location.or_file_inside("tilemapresource.xml", ".xml")).await?;
                let location = body.location().clone();
                let map = loader.decode(body, |bytes| TileMap::parse(&bytes)).await?;
                source(map.tiling, map.area, map.levels.clone(), map.tile_width, Kind::Tms(location, map))
            }
            Self::Xyz { base, template, levels, area } => {
                // Absent tiles are normal, so a mistyped path would otherwise pass for an empty map.
                base.join(&fill(template, TileId::ROOTS[0]))?;
                if let Ok(fixed_part) = base.join(&template[..template.find('{').unwrap_or(0)]) {
                    loader.check_folder(&fixed_part.join(".")?)?;
                }
                let extent = Tiling::WebMercator.extent();
                let area =
                    Rectangle { south: area.south.max(extent.south), north: area.north.min(extent.north), ..*area };
                if area.height() <= 0.0 {
                    return Err(LoadError::content("rectangle", "lies beyond the 85.05° at which Web Mercator ends"));
                }
                source(Tiling::WebMercator, area, levels.clone(), 256, Kind::Xyz(base.clone(), template.clone()))
            }
            Self::Single { location, area } => {
                let claim = loader.claim.clone();
                let pyramid =
                    move |bytes: bytes::Bytes| Ok(Bitmap::decode(&bytes, &claim)?.premultiplied().into_mipmaps());
                let mipmaps = loader.decode(loader.fetch_required(location).await?, pyramid).await?;
                let (levels, width) = (0..=mipmaps.len() as u32 - 1, mipmaps[0].width);
                source(
                    Tiling::Geographic,
                    *area,
                    levels,
                    width,
                    Kind::Single(mipmaps.into_iter().rev().map(Arc::new).collect()),
                )
            }
        })
    }

    fn byte_size(source: &ImagerySource) -> usize {
        let Kind::Single(levels) = &source.kind else { return 0 };
        levels.iter().map(|level| level.pixels.len()).sum()
    }
}

fn fill(template: &str, tile: TileId) -> String {
    template
        .replace("{z}", &tile.level.to_string())
        .replace("{x}", &tile.x.to_string())
        .replace("{y}", &tile.y.to_string())
}

/// A source's picture, and the part of it that a skin needs.
pub(super) struct Piece {
    pub(super) picture: Picture,
    pub(super) level: u32,
    /// What the whole picture spans.
    pub(super) extent: Rectangle,
    /// The part of that which lies in the source's area.
    pub(super) valid: Rectangle,
    /// What it is to supply.
    pub(super) part: Rectangle,
}

pub(super) enum Picture {
    Builtin(TileId),
    Fetched(Body),
    Decoded(Arc<Bitmap>),
}

impl Picture {
    /// Premultiplied RGBA.
    pub(super) fn decode(self, claim: &Claim) -> Result<Arc<Bitmap>> {
        let bitmap = match self {
            Self::Decoded(bitmap) => return Ok(bitmap),
            Self::Fetched(body) => decode(body, claim, |bytes| Bitmap::decode(&bytes, claim))?,
            Self::Builtin(TileId { level, x, y }) => {
                let index = (2 * (4u32.pow(level) - 1) / 3 + y * Tiling::Geographic.columns(level) + x) as usize;
                let offset = |i: usize| u32::from_le_bytes(BASE_MAP.as_chunks().0[i]) as usize;
                Bitmap::decode(&BASE_MAP[offset(index)..offset(index + 1)], &Claim::unlimited())
                    .expect("the base map is sound")
            }
        };
        Ok(Arc::new(bitmap.premultiplied()))
    }
}

impl ImagerySource {
    /// The level whose texels are as wide as a globe tile's geometric error. The source may not have that level.
    pub(super) fn ideal_level(&self, tile: TileId) -> u32 {
        let halvings = |texel_angle: f64| (texel_angle * EQUATORIAL_RADIUS / tile.geometric_error()).log2();
        let level = match &self.kind {
            // All its detail is at hand, so one level more costs no fetching.
            Kind::Single(levels) => {
                let texel = (self.area.width() / f64::from(self.tile_width))
                    .min(self.area.height() / f64::from(levels[levels.len() - 1].height));
                f64::from(*self.levels.end()) + halvings(texel) + 1.0
            }
            _ => {
                let nearest = tile.rectangle().latitude_nearest_equator();
                let narrowing = if self.tiling == Tiling::WebMercator { nearest.cos() } else { 1.0 };
                halvings(TAU * narrowing / f64::from(self.tile_width * self.tiling.columns(0)))
            }
        };
        level.round() as u32
    }

    /// Pictures that cover `part`: at `level` where they exist, and otherwise from the nearest level above.
    /// `shift` is the turn that brings the source's area to `part`.
    pub(super) async fn pieces(
        source: &Same<Self>,
        loader: &Loader,
        part: Rectangle,
        shift: f64,
        level: u32,
        tolerant: bool,
    ) -> Result<Vec<Piece>> {
        let area = source.area.shifted(shift);
        if let Kind::Single(levels) = &source.kind {
            let picture = Picture::Decoded(levels[level as usize].clone());
            return Ok(vec![Piece { picture, level, extent: area, valid: area, part }]);
        }
        let tiles: Vec<_> = source.tiling.covering(&part, level).take(MAX_TILES_PER_SKIN + 1).collect();
        if tiles.len() > MAX_TILES_PER_SKIN {
            return Ok(Vec::new());
        }
        let piece = async |wanted: TileId| {
            let part = source.tiling.rectangle(wanted).clamp(&part);
            let chain = std::iter::successors(Some(wanted), |tile| tile.parent());
            for tile in chain.take_while(|tile| source.levels.contains(&tile.level)) {
                let picture = match source.kind {
                    Kind::Builtin => Some(Picture::Builtin(tile)),
                    _ => match loader.need(TileFile { source: source.clone(), tile }).await {
                        Err(_) if tolerant => None,
                        file => Option::clone(&*file?).map(Picture::Fetched),
                    },
                };
                if let Some(picture) = picture {
                    let extent = source.tiling.rectangle(tile);
                    return Ok(Some(Piece { picture, level: tile.level, extent, valid: extent.clamp(&area), part }));
                }
            }
            Ok::<_, LoadError>(None)
        };
        Ok(try_join_all(tiles.into_iter().map(piece)).await?.into_iter().flatten().collect())
    }
}

/// Kept as fetched: a twentieth of the decoded size, and few skins need the same tile.
#[derive(Clone, PartialEq, Eq, Hash)]
struct TileFile {
    source: Same<ImagerySource>,
    tile: TileId,
}

impl Recipe for TileFile {
    type Output = Option<Body>;

    async fn load(&self, loader: &Loader) -> Result<Option<Body>> {
        let location = match &self.source.kind {
            Kind::Tms(location, map) => location.join(&map.reference(self.tile))?,
            Kind::Xyz(base, template) => base.join(&fill(template, self.tile))?,
            Kind::Builtin | Kind::Single(_) => return Ok(None),
        };
        let Some(body) = loader.fetch(&location, "image/png,image/jpeg,image/webp,*/*;q=0.1").await? else {
            return Ok(None);
        };
        // An error page sent with status 200 must fail here, where it is not kept.
        loader.decode(body.clone(), |bytes| Bitmap::check(&bytes)).await?;
        Ok(Some(body))
    }

    fn byte_size(body: &Option<Body>) -> usize {
        body.as_ref().map_or(0, Body::stored_len)
    }
}
