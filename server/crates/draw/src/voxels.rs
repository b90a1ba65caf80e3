//! Volumes of cells.

use std::sync::Arc;

use farglobe_formats::{Staged, VoxelCells, VoxelShape};
use farglobe_geo::OrientedBox;
use farglobe_memory::Claim;
use glam::{DMat4, DVec3, DVec4};

use crate::Owner;

pub struct VoxelDraw {
    pub owner: Owner,
    pub shape: VoxelShape,
    pub world_from_shape: DMat4,
    /// Undoes what has brought it within the heights that the 2D map shows.
    pub true_from_drawn: DMat4,
    /// The fractions of the shape between which it is kept. Along an axis that goes round, the second may be more
    /// than a turn from the shape's start.
    pub window: [DVec3; 2],
    /// Where a map spaces its rows unevenly: the fractions along the second axis at even steps along the shape's.
    pub rows: Vec<f64>,
    pub bounds: OrientedBox,
    /// In the world, and positive on the side that is kept.
    pub planes: Vec<DVec4>,
    /// What is behind any plane is cut, not only what is behind all.
    pub is_union: bool,
    /// The metres across which a cell's alpha is its opacity.
    pub opacity_distance: f64,
    pub is_shaded: bool,
    pub tree: VoxelTree,
}

/// Which tile's cells fill each part of a shape.
pub struct VoxelTree {
    /// The root is first.
    pub nodes: Vec<VoxelNode>,
    /// All of one size.
    pub tiles: Vec<VoxelTile>,
    /// Otherwise the third axis is never halved.
    pub is_octree: bool,
    /// For the one texture that several tiles are gathered in.
    pub claim: Option<Claim>,
}

#[derive(Debug, Clone, Copy)]
pub enum VoxelNode {
    Empty,
    /// An index into the tiles: its own, or an ancestor's.
    Leaf(usize),
    /// The first of eight nodes, or of four, with the first axis changing fastest.
    Branch(usize),
}

pub struct VoxelTile {
    pub cells: Arc<VoxelCells>,
    pub paint: Arc<VoxelPaint>,
    /// Its level, x, y and z, unless it is a plain grid.
    pub place: Option<[u64; 4]>,
}

/// The colours of a tile's cells.
pub struct VoxelPaint {
    pub size: [u32; 3],
    /// sRGB with straight alpha, and the first axis changing fastest. Where alpha is 0, red is the side of an empty
    /// block that holds the cell and begins at a multiple of that side.
    pub texels: Staged<Vec<[u8; 4]>>,
}

impl VoxelPaint {
    pub fn cell_count(&self) -> usize {
        self.size.iter().map(|&side| side as usize).product()
    }
}

impl VoxelTree {
    /// `slot` counts through the cells of each tile in turn.
    pub fn cell(&self, slot: u32) -> Option<(&VoxelTile, [u32; 3])> {
        let [width, depth, height] = self.tiles.first()?.paint.size;
        let tile = self.tiles.get((slot / (width * depth * height)) as usize)?;
        Some((tile, [slot % width, slot / width % depth, slot / (width * depth) % height]))
    }
}
