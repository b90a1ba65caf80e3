//! Which of a source's pictures go where on a globe tile.

use std::f64::consts::{PI, TAU};
use std::ops::RangeInclusive;

use farglobe_fetch::LoadError;
use farglobe_geo::{Rectangle, TileId, Tiling, gcj02_offset};
use farglobe_protocol::imagery::Settings;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, try_join_all};

use super::ImagerySource;
use super::halving::Halved;
use super::source::Picture;
use super::tone::Tone;
use crate::{Loader, Result, Same};

/// Seen from so far that a globe tile would need more than this many of its coarsest tiles, a layer is halved until it needs
/// few. One with too many of those tiles in all is left out instead.
const MAX_TILES_PER_SKIN: usize = 256;
const MAX_HALVED_PER_SKIN: usize = 16;
const MAX_TILES_TO_HALVE: usize = 4000;
/// Above it, the displacement is a small part of a texel.
const FIRST_GCJ02_LEVEL: u32 = 4;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Layer {
    pub(super) source: Same<ImagerySource>,
    area: Rectangle,
    levels: RangeInclusive<u32>,
    pub(super) alpha: u8,
    /// As in CesiumJS, the bottom layer's edges are drawn out over the rest of the globe, poles included.
    stretched: bool,
    is_gcj02: bool,
    pub(super) tone: Option<Tone>,
}

/// A source's picture, and the part of it that a skin needs.
pub(super) struct Piece {
    pub(super) picture: Picture,
    level: u32,
    /// What the whole picture spans.
    pub(super) extent: Rectangle,
    /// The part of that which lies in the layer's area.
    pub(super) valid: Rectangle,
    /// What it is to supply.
    part: Rectangle,
}

fn alpha_of(settings: &Settings) -> u8 {
    if settings.show { (settings.alpha.0 * 255.0).round() as u8 } else { 0 }
}

impl Layer {
    pub fn is_seen(settings: &Settings) -> bool {
        alpha_of(settings) > 0
    }

    pub fn new(source: Same<ImagerySource>, settings: &Settings, is_bottom: bool) -> Result<Self> {
        let wanted = settings.rectangle.map_or(Rectangle::WORLD, |bounds| Rectangle::from_degrees(bounds.0));
        let area = source.area.overlap(&wanted).ok_or_else(|| {
            let cause = match source.grid.tiling.extent().overlap(&wanted) {
                None => "lies beyond the 85.05° at which Web Mercator ends",
                Some(_) => "lies outside the source",
            };
            LoadError::content("rectangle", cause)
        })?;
        let (&first, &last) = (source.levels.start(), source.levels.end());
        let levels = first.max(settings.minimum_level)..=last.min(settings.maximum_level);
        if levels.is_empty() {
            let member = if settings.minimum_level > last { "minimumLevel" } else { "maximumLevel" };
            return Err(LoadError::content(member, format!("the source has levels {first} to {last}")));
        }
        let is_worldwide = area.width() > 0.99 * TAU && area.height() > 0.9 * PI;
        Ok(Self {
            stretched: is_bottom && (is_worldwide || source.pictures.may_be_stretched()),
            source,
            area,
            levels,
            alpha: alpha_of(settings),
            is_gcj02: settings.gcj02,
            tone: Tone::of(settings),
        })
    }

    /// With its alpha multiplied, unless that leaves nothing of it.
    pub fn faded(&self, by: f64) -> Option<Self> {
        let alpha = (f64::from(self.alpha) * by).round() as u8;
        (alpha > 0).then(|| Self { alpha, ..self.clone() })
    }

    /// The places where the layer is painted, each with the turn that brought it there.
    fn reaches(&self) -> impl Iterator<Item = (Rectangle, f64)> {
        let area = self.area;
        let wraps = area.east > PI + 1e-12;
        let reach = match (self.stretched, wraps) {
            (false, _) => area,
            (true, true) => Rectangle { west: area.west, east: area.east, ..Rectangle::WORLD },
            (true, false) => Rectangle::WORLD,
        };
        [0.0, -TAU].into_iter().take(1 + usize::from(wraps)).map(move |shift| (reach.shifted(shift), shift))
    }

    /// How far the source has moved a tile's ground. Across one tile that changes by less than a texel.
    fn offset(&self, tile: TileId) -> [f64; 2] {
        let middle = tile.rectangle().place(0.5, 0.5, 0.0);
        let is_seen = self.is_gcj02 && tile.level >= FIRST_GCJ02_LEVEL;
        if is_seen { gcj02_offset(middle.longitude, middle.latitude) } else { [0.0; 2] }
    }

    pub(super) fn has_edge_in(&self, tile: TileId) -> bool {
        self.has_edge_within(&tile.rectangle().moved(self.offset(tile)))
    }

    pub(super) fn has_edge_within(&self, &area: &Rectangle) -> bool {
        self.reaches().any(|(reach, _)| reach.intersection(&area).is_some_and(|common| common != area))
    }

    /// How many times finer, in powers of two, a level's texels are than a globe tile's geometric error.
    fn surplus(&self, level: u32, tile: TileId) -> f64 {
        let grid = &self.source.grid;
        let nearest = tile.rectangle().latitude_nearest_equator();
        let narrowing = if grid.tiling == Tiling::WebMercator { nearest.cos() } else { 1.0 };
        (tile.angular_error() / (grid.levels[level as usize].texel * narrowing)).log2()
    }

    fn level(&self, tile: TileId) -> u32 {
        let misfit = |level: &u32| self.surplus(*level, tile).abs();
        self.levels.clone().min_by(|a, b| misfit(a).total_cmp(&misfit(b))).expect("a layer has a level")
    }

    /// Whether a piece has detail that the skin of `parent` could not hold.
    pub(super) fn adds_to(&self, parent: TileId, piece: &Piece) -> bool {
        self.surplus(piece.level, parent) > 0.5
    }

    /// The pieces for a tile, each with the area to paint from it.
    pub(super) async fn pieces(
        &self,
        loader: &Loader,
        tile: TileId,
        tolerant: bool,
    ) -> Result<Vec<(Piece, Rectangle)>> {
        self.pieces_within(loader, tile, tile.rectangle(), tolerant).await
    }

    /// The same for an area within ±π, as finely as for a tile that lies there.
    pub(super) async fn pieces_within(
        &self,
        loader: &Loader,
        tile: TileId,
        area: Rectangle,
        tolerant: bool,
    ) -> Result<Vec<(Piece, Rectangle)>> {
        let mut found = Vec::new();
        let offset = self.offset(tile);
        let (ground, back) = (area.moved(offset), offset.map(|angle| -angle));
        let wanted: Vec<_> = self.reaches().filter_map(|(r, shift)| Some((r.intersection(&ground)?, shift))).collect();
        for (target, shift) in wanted {
            // Beyond a stretched layer's area, this is the nearest stretch of its edge.
            let part = target.clamp(&self.area.shifted(shift));
            for piece in self.covering(loader, part, shift, self.level(tile), tolerant).await? {
                let extend = |own: f64, whole: f64, limit: f64| if (own - whole).abs() < 1e-12 { limit } else { own };
                let painted = Rectangle {
                    west: extend(piece.part.west, part.west, target.west),
                    south: extend(piece.part.south, part.south, target.south),
                    east: extend(piece.part.east, part.east, target.east),
                    north: extend(piece.part.north, part.north, target.north),
                };
                let piece = Piece { extent: piece.extent.moved(back), valid: piece.valid.moved(back), ..piece };
                found.push((piece, painted.moved(back)));
            }
        }
        Ok(found)
    }

    fn may_be_halved(&self, level: u32) -> bool {
        let (grid, first) = (&self.source.grid, *self.levels.start());
        let count = || grid.covering(&self.area, first).take(MAX_TILES_TO_HALVE + 1).count();
        // A `minimumLevel` of the scene's own says that distant views are not wanted.
        first == *self.source.levels.start() && grid.has_halves_above(level) && count() <= MAX_TILES_TO_HALVE
    }

    /// Pictures that cover `part`: at `level` where they exist, and otherwise from the nearest level above.
    /// `shift` is the turn that brings the layer's area to `part`.
    fn covering<'a>(
        &'a self,
        loader: &'a Loader,
        part: Rectangle,
        shift: f64,
        level: u32,
        tolerant: bool,
    ) -> BoxFuture<'a, Result<Vec<Piece>>> {
        let grid = &self.source.grid;
        let turn = if grid.runs_on_to(&part, level) { TAU } else { 0.0 };
        let (wanted, reach) = (part.shifted(turn), grid.extent(level));
        let beyond = [
            reach.west - wanted.west,
            reach.south - wanted.south,
            wanted.east - reach.east,
            wanted.north - reach.north,
        ];
        if level > *self.levels.start()
            && beyond.iter().any(|&angle| angle > grid.levels[level as usize].texel.max(1e-6))
        {
            return self.covering(loader, part, shift, level - 1, tolerant);
        }
        let most = if level < *self.levels.start() { MAX_HALVED_PER_SKIN } else { MAX_TILES_PER_SKIN };
        let tiles: Vec<_> = grid.covering(&wanted, level).take(MAX_TILES_PER_SKIN + 1).collect();
        if tiles.len() > most && self.may_be_halved(level) {
            return self.covering(loader, part, shift, level - 1, tolerant);
        }
        let Some((&first, &last)) = tiles.first().zip(tiles.last()).filter(|_| tiles.len() <= MAX_TILES_PER_SKIN)
        else {
            return std::future::ready(Ok(Vec::new())).boxed();
        };
        let pieces = move |tile: TileId| async move {
            let extent = grid.rectangle(tile).shifted(-turn);
            // The outer tiles take all that is left, however the grid's edges were rounded.
            let part = Rectangle {
                west: if tile.x == first.x { part.west } else { extent.west },
                south: if tile.y == last.y { part.south } else { extent.south },
                east: if tile.x == last.x { part.east } else { extent.east },
                north: if tile.y == first.y { part.north } else { extent.north },
            };
            let source = Halved { source: self.source.clone(), area: self.area, first: *self.levels.start(), tile };
            let picture = match source.picture(loader).await {
                Err(_) if tolerant => None,
                picture => picture?,
            };
            match picture {
                Some(picture) => {
                    Ok(vec![Piece { picture, level, extent, valid: extent.clamp(&self.area.shifted(shift)), part }])
                }
                None if level > *self.levels.start() => self.covering(loader, part, shift, level - 1, tolerant).await,
                None => Ok(Vec::new()),
            }
        };
        async move { Ok(try_join_all(tiles.into_iter().map(pieces)).await?.into_iter().flatten().collect()) }.boxed()
    }
}
