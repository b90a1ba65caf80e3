//! Deciding what goes into a globe tile's skin, and whether it needs one of its own.

use std::sync::Arc;

use farglobe_draw::Skin;
use farglobe_formats::Staged;
use farglobe_geo::{Rectangle, TileId};
use farglobe_memory::Claim;
use futures_util::future::try_join_all;

use super::canvas::{Canvas, Stroke};
use super::layer::{Layer, Piece};
use crate::{Loader, Recipe, Result};

const MAX_SKIN_SIDE: f64 = 1024.0;
/// Enough to draw the edge of a layer within the tile's geometric error.
const SKIN_SIDE_AT_EDGES: f64 = 256.0;

#[derive(PartialEq, Eq, Hash)]
pub struct Layers {
    pub base_color: [u8; 3],
    /// Bottom first.
    pub layers: Vec<Layer>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SkinOf {
    pub layers: Arc<Layers>,
    pub tile: TileId,
    /// Treats a source tile that fails as one that does not exist, so that the other layers still show.
    pub tolerant: bool,
}

pub enum TileSkin {
    Own {
        skin: Arc<Skin>,
        byte_size: usize,
    },
    /// No layer has more to show here than the skin of this ancestor does.
    Inherited(TileId),
}

impl TileSkin {
    /// What it is to a child of the tile that has it.
    pub(crate) fn handed_down_from(&self, parent: TileId) -> Self {
        Self::Inherited(if let Self::Inherited(owner) = self { *owner } else { parent })
    }

    pub(crate) fn byte_size(&self) -> usize {
        if let Self::Own { byte_size, .. } = self { *byte_size } else { 0 }
    }
}

impl SkinOf {
    /// An edge is resolved afresh at every level, and so is the tile beside it, which its blur would reach.
    fn is_near_edge(&self) -> bool {
        self.layers.layers.iter().any(|layer| layer.has_edge_in(self.tile.parent().unwrap_or(self.tile)))
    }

    async fn inherit(&self, loader: &Loader, parent: TileId) -> Result<TileSkin> {
        Ok(loader.need(Self { tile: parent, ..self.clone() }).await?.handed_down_from(parent))
    }

    fn paint(&self, pieces: Vec<Vec<(Piece, Rectangle)>>, claim: &Claim) -> Result<TileSkin> {
        let mut strokes = Vec::new();
        for (layer, pieces) in self.layers.layers.iter().zip(pieces) {
            for (Piece { picture, extent, valid, .. }, painted) in pieces {
                let (tiling, alpha) = (layer.source.grid.tiling, f32::from(layer.alpha) / 255.0);
                strokes.push(Stroke {
                    picture: picture.decode(claim)?,
                    tiling,
                    extent,
                    valid,
                    painted,
                    alpha,
                    tone: layer.tone,
                });
            }
        }
        let area = self.tile.rectangle();
        let least = if self.is_near_edge() { SKIN_SIDE_AT_EDGES } else { 16.0 };
        let size = [0, 1].map(|axis| {
            let densest = strokes.iter().map(|stroke| stroke.pixels_across(&area)[axis]).fold(least, f64::max);
            densest.min(MAX_SKIN_SIDE).round() as u32
        });
        let mut canvas = Canvas::new(area, size, self.layers.base_color);
        strokes.iter().for_each(|stroke| canvas.paint(stroke));
        let mipmaps = canvas.into_bitmap().into_mipmaps();
        let byte_size = mipmaps.iter().map(|level| level.pixels.len()).sum();
        Ok(TileSkin::Own { skin: Arc::new(Staged::new(mipmaps)), byte_size })
    }
}

impl Recipe for SkinOf {
    type Output = TileSkin;

    async fn load(&self, loader: &Loader) -> Result<TileSkin> {
        let layers = &self.layers.layers;
        let pieces = try_join_all(layers.iter().map(|layer| layer.pieces(loader, self.tile, self.tolerant))).await?;
        if let Some(parent) = self.tile.parent()
            && !self.is_near_edge()
            && !layers
                .iter()
                .zip(&pieces)
                .any(|(layer, pieces)| pieces.iter().any(|(piece, _)| layer.adds_to(parent, piece)))
        {
            return self.inherit(loader, parent).await;
        }
        let recipe = self.clone();
        {
            let claim = loader.claim.clone();
            loader.compute(move || recipe.paint(pieces, &claim))
        }
        .await
    }

    fn byte_size(skin: &TileSkin) -> usize {
        skin.byte_size()
    }
}
