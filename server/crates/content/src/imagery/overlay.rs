//! Layers composited into one picture, to be laid over a model or a tile of a tileset.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use farglobe_draw::Skin;
use farglobe_formats::Staged;
use farglobe_geo::{Rectangle, TileId, Tiling};
use futures_util::future::try_join_all;

use super::canvas::{Canvas, Stroke};
use super::layer::{Layer, Piece};
use crate::{Loader, Recipe, Result};

const MAX_SIDE: f64 = 2048.0;
const LEAST_SIDE: f64 = 16.0;
/// Texels are 2.4 mm wide on the Earth.
const DEEPEST_LEVEL: u32 = 25;
/// An area is rounded out to so many texels, so that what moves a little keeps its picture.
const ROUNDING: f64 = 16.0;
/// Nearer a pole than this cosine, the sources' columns crowd together and would take too long to read.
const NARROWEST: f64 = 0.25;
/// Sources are read a block at a time: a globe tile so many levels up.
const BLOCK_LEVELS: u32 = 2;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct OverlayOf {
    /// Bottom first.
    layers: Arc<[Layer]>,
    /// It may reach past ±π.
    pub area: Rectangle,
    /// Of the globe tiles whose skins are as fine.
    pub level: u32,
    /// As for a skin.
    pub tolerant: bool,
}

pub struct Overlay {
    /// Premultiplied. `None` where no layer has anything.
    pub picture: Option<Arc<Skin>>,
    byte_size: usize,
}

/// In radians.
fn texel(level: u32) -> f64 {
    PI / 256.0 / f64::from(1u32 << level)
}

/// In radians of a great circle.
fn sides(area: &Rectangle) -> [f64; 2] {
    [area.width() * area.latitude_nearest_equator().cos().max(NARROWEST), area.height()]
}

impl OverlayOf {
    /// The level whose texels are nearest to so many radians, unless the picture of `area` would be too large.
    pub fn level_for(area: &Rectangle, wanted_texel: f64) -> u32 {
        let [width, height] = sides(area);
        let finest = (texel(0) * (MAX_SIDE - 2.0 * ROUNDING) / width.max(height)).log2().floor();
        ((texel(0) / wanted_texel).log2().round().min(finest) as u32).min(DEEPEST_LEVEL)
    }

    pub fn new(layers: Arc<[Layer]>, area: &Rectangle, level: u32) -> Self {
        let step = ROUNDING * texel(level);
        let [west, south] = [area.west, area.south].map(|edge| (edge / step).floor() * step);
        let [east, north] = [area.east, area.north].map(|edge| ((edge / step).floor() + 1.0) * step);
        let area = Rectangle { west, east, ..Rectangle { west, south, east, north }.clamp(&Rectangle::WORLD) };
        Self { layers, area, level, tolerant: false }
    }

    /// Parts of its area, each brought within ±π by the turn that comes with it.
    fn blocks(&self) -> impl Iterator<Item = (Rectangle, f64)> {
        let level = self.level.saturating_sub(BLOCK_LEVELS);
        let sides = [0.0, -TAU, TAU].map(|turn| Some((self.area.shifted(turn).intersection(&Rectangle::WORLD)?, turn)));
        sides.into_iter().flatten().flat_map(move |(side, turn)| {
            let tiles = Tiling::Geographic.covering(&side, level);
            tiles.filter_map(move |tile| Some((tile.rectangle().intersection(&side)?, turn)))
        })
    }

    /// The globe tile in the middle of a block, whose levels it is read at.
    fn tile_in(&self, block: &Rectangle) -> TileId {
        let middle = block.place(0.5, 0.5, 0.0);
        let spot = Rectangle::new([middle.longitude, middle.latitude, middle.longitude, middle.latitude]);
        Tiling::Geographic.covering(&spot, self.level).next().expect("every place is in a tile")
    }

    fn size(&self, strokes: &[Stroke]) -> [u32; 2] {
        // An edge stays sharp, however coarse the pictures are.
        let has_edge = self.layers.iter().any(|layer| layer.has_edge_within(&self.area));
        [0, 1].map(|axis| {
            let full = (sides(&self.area)[axis] / texel(self.level)).clamp(LEAST_SIDE, MAX_SIDE);
            let densest =
                strokes.iter().map(|stroke| stroke.pixels_across(&self.area)[axis]).fold(LEAST_SIDE, f64::max);
            if has_edge { full } else { densest.min(full) }.round() as u32
        })
    }
}

impl Recipe for OverlayOf {
    type Output = Overlay;

    async fn load(&self, loader: &Loader) -> Result<Overlay> {
        let read = async |index: usize, (block, turn): (Rectangle, f64)| {
            let pieces = self.layers[index].pieces_within(loader, self.tile_in(&block), block, self.tolerant).await;
            pieces.map(|pieces| (index, turn, pieces))
        };
        let mut reads = Vec::new();
        for index in 0..self.layers.len() {
            for block in self.blocks() {
                reads.push(read(index, block));
            }
        }
        let (found, recipe, claim) = (try_join_all(reads).await?, self.clone(), loader.claim.clone());
        let paint = move || {
            let mut strokes = Vec::new();
            for (index, turn, pieces) in found {
                let layer = &recipe.layers[index];
                for (Piece { picture, extent, valid, .. }, painted) in pieces {
                    let [extent, valid, painted] = [extent, valid, painted].map(|area| area.shifted(-turn));
                    let (tiling, alpha) = (layer.source.grid.tiling, f32::from(layer.alpha) / 255.0);
                    let picture = picture.decode(&claim)?;
                    strokes.push(Stroke { picture, tiling, extent, valid, painted, alpha, tone: layer.tone });
                }
            }
            if strokes.is_empty() {
                return Ok(Overlay { picture: None, byte_size: 0 });
            }
            let size = recipe.size(&strokes);
            // Four bytes a texel, and a third more for the mipmaps.
            let byte_size = (size[0] * size[1]) as usize * 16 / 3;
            claim.grow(byte_size).map_err(|full| crate::LoadError::claiming(&claim, "the draped picture", full))?;
            let mut canvas = Canvas::clear(recipe.area, size);
            strokes.iter().for_each(|stroke| canvas.paint(stroke));
            Ok(Overlay { picture: Some(Arc::new(Staged::new(canvas.into_bitmap().into_mipmaps()))), byte_size })
        };
        loader.compute(paint).await
    }

    fn byte_size(overlay: &Overlay) -> usize {
        overlay.byte_size
    }
}
