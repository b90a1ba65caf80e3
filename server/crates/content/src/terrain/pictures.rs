//! Heights coded as colours, in Web Mercator tiles.

use std::f64::consts::{PI, TAU};
use std::ops::RangeInclusive;
use std::sync::Arc;

use farglobe_fetch::{Body, LoadError, Location};
use farglobe_formats::{HeightCoding, Raster, Texel};
use farglobe_geo::{Crs, EQUATORIAL_RADIUS, Rectangle, TileId, Tiling};
use farglobe_memory::{Claim, Full};
use farglobe_protocol::imagery::{Placeholder, Template};
use farglobe_protocol::terrain::HeightTiles;
use futures_util::future::try_join_all;
use glam::{DAffine2, DVec2, I64Vec2, UVec2};

use super::field::{Field, reach};
use crate::archive::{Archive, OpenArchive};
use crate::patch::{Patch, corners};
use crate::{Loader, Recipe, Result, Same};

/// The deepest that the public sets go.
const USUAL_MAXIMUM_LEVEL: u32 = 15;
/// Round a patch, for filtering and for slopes: two pixels of 256, as a part of a tile.
const MARGIN: f64 = 2.0 / 256.0;
/// From afar, a set's first level is read only if so few of its tiles cover a globe tile.
const MAX_TILES_FROM_AFAR: i64 = 9;

pub(super) struct Pictures {
    pub(super) coding: HeightCoding,
    pub(super) levels: RangeInclusive<u32>,
    pub(super) area: Rectangle,
    holder: Holder,
}

enum Holder {
    Template(Location, Template),
    Archive(Arc<Archive>),
}

fn fill(template: &Template, tile: TileId) -> String {
    template.fill(|placeholder| match placeholder {
        Placeholder::Level => tile.level.to_string(),
        Placeholder::Column => tile.x.to_string(),
        Placeholder::RowFromSouth => tile.y_from_south().to_string(),
        _ => tile.y.to_string(),
    })
}

impl Pictures {
    pub(super) async fn open(
        loader: &Loader,
        base: &Location,
        tiles: &HeightTiles,
        coding: HeightCoding,
    ) -> Result<Self> {
        let (holder, area, own) = if let Some(template) = tiles.template() {
            // Absent tiles are normal, so a mistyped path would otherwise pass for flat ground.
            base.join(&fill(&template, TileId::ROOTS[0]))?;
            if let Ok(fixed_part) = base.join(template.beginning()) {
                loader.check_folder(&fixed_part.join(".")?)?;
            }
            let last = tiles.maximum_level.unwrap_or(USUAL_MAXIMUM_LEVEL.max(tiles.minimum_level));
            (Holder::Template(base.clone(), template), Rectangle::WORLD, 0..=last)
        } else {
            let archive = loader.need(OpenArchive(base.join(&tiles.url)?)).await?;
            (Holder::Archive(archive.clone()), archive.area, archive.levels.clone())
        };
        let (&first, &last) = (own.start(), own.end());
        let levels = first.max(tiles.minimum_level)..=last.min(tiles.maximum_level.unwrap_or(last));
        if levels.is_empty() {
            let member = if tiles.minimum_level > last { "minimumLevel" } else { "maximumLevel" };
            return Err(LoadError::content(member, format!("the source has levels {first} to {last}")));
        }
        Ok(Self { coding, levels, area, holder })
    }

    pub(super) fn attribution(&self) -> &str {
        if let Holder::Archive(archive) = &self.holder { &archive.attribution } else { "" }
    }

    async fn file(&self, loader: &Loader, tile: TileId) -> Result<Option<Body>> {
        match &self.holder {
            Holder::Template(base, template) => {
                loader.fetch(&base.join(&fill(template, tile))?, "image/png,image/webp,*/*;q=0.1").await
            }
            Holder::Archive(archive) => archive.tile(loader, tile).await,
        }
    }
}

impl Same<Pictures> {
    /// From the level with a pixel for each post, and from coarser ones where that has no tile.
    pub(super) async fn field(&self, loader: &Loader, tile: TileId) -> Result<Field> {
        let (&first, &last, ideal) = (self.levels.start(), self.levels.end(), tile.level.saturating_sub(1));
        let last_latitude = Tiling::WebMercator.extent().north;
        let [low, high] = corners(&reach(tile)).map(|at| at.with_y(at.y.clamp(-last_latitude, last_latitude)));
        let [start, end] = [low.with_y(high.y), high.with_y(low.y)]
            .map(|at| DVec2::new(at.x / TAU + 0.5, Tiling::WebMercator.down(at.y)));
        let mut patches = Vec::new();
        for level in (first..=ideal.clamp(first, last)).rev() {
            let count = 1i64 << level;
            let window = [start * count as f64 - MARGIN, end * count as f64 + MARGIN];
            let [from, to] = window.map(|at| at.floor().as_i64vec2()).map(|at| at.with_y(at.y.clamp(0, count - 1)));
            if level > ideal && (to - from + 1).element_product() > MAX_TILES_FROM_AFAR {
                break;
            }
            let ids = (from.y..=to.y).flat_map(|y| {
                (from.x..=to.x).map(move |x| TileId { level, x: x.rem_euclid(count) as u32, y: y as u32 })
            });
            let tiles = try_join_all(ids.map(|tile| loader.need(HeightsOf { pictures: self.clone(), tile }))).await?;
            let is_whole = tiles.iter().all(|tile| tile.is_some());
            let (claim, mosaic) = (loader.claim.clone(), Mosaic { tiles, from, to, level });
            let cut = move || {
                mosaic.cut(window, low.midpoint(high), &claim).map_err(|full| LoadError::content("terrain", full))
            };
            patches.extend(loader.compute(cut).await?);
            if is_whole {
                break;
            }
        }
        let is_unknown = patches.is_empty() && ideal < last && self.area.touches(&tile.rectangle());
        Ok(Field { patches, last_latitude: Some(last_latitude), is_unknown })
    }
}

/// A block of one level's tiles, in rows. Its columns may run past the map's edges.
struct Mosaic {
    tiles: Vec<Arc<Option<Raster<f32>>>>,
    from: I64Vec2,
    to: I64Vec2,
    level: u32,
}

impl Mosaic {
    /// `window` is measured in tiles. `None` if they are all missing.
    fn cut(&self, window: [DVec2; 2], middle: DVec2, claim: &Claim) -> std::result::Result<Option<Patch<f32>>, Full> {
        // Some servers send a smaller picture where there is only sea.
        let Some(side) = self.tiles.iter().flat_map(|tile| tile.as_ref()).map(|tile| i64::from(tile.size.x)).max()
        else {
            return Ok(None);
        };
        let [start, last] =
            window.map(|at| (at * side as f64).floor().as_i64vec2().clamp(self.from * side, (self.to + 1) * side - 1));
        let size = (last - start + 1).as_uvec2();
        claim.grow(4 * size.as_usizevec2().element_product())?;
        let raster = Raster::from_fn(size, |at: UVec2| {
            let at = (start - self.from * side).as_uvec2() + at;
            let (cell, within) = (at / side as u32, at % side as u32);
            let tile = &self.tiles[cell.y as usize * (self.to.x - self.from.x + 1) as usize + cell.x as usize];
            Option::as_ref(tile).map_or(f32::NONE, |tile| tile.at(within * tile.size / side as u32))
        });
        let half_the_map = (side << self.level) as f64 / 2.0;
        let scale = DVec2::new(1.0, -1.0) * half_the_map / (PI * EQUATORIAL_RADIUS);
        let pixel_from_map = DAffine2::from_scale_angle_translation(scale, 0.0, half_the_map - start.as_dvec2());
        let area = Rectangle { west: -TAU, east: TAU, ..Rectangle::WORLD };
        Ok(Some(Patch { raster, crs: Crs::WebMercator, pixel_from_map, area, middle, turn: 0.0 }))
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct HeightsOf {
    pictures: Same<Pictures>,
    tile: TileId,
}

impl Recipe for HeightsOf {
    type Output = Option<Raster<f32>>;

    async fn load(&self, loader: &Loader) -> Result<Self::Output> {
        let Some(body) = self.pictures.file(loader, self.tile).await? else { return Ok(None) };
        let (coding, claim) = (self.pictures.coding, loader.claim.clone());
        loader.decode(body, move |bytes| coding.decode(&bytes, &claim)).await.map(Some)
    }

    fn byte_size(heights: &Self::Output) -> usize {
        heights.as_ref().map_or(0, Raster::byte_size)
    }
}
