//! What each cell of a shadow map holds, and which have to be drawn again.
//!
//! The world is tiled with squares as large as the window, and a cell lies in the map where it does in its square, so
//! the map wraps round. A cell is always drawn with its square's view, and so comes out the same whichever window it is in.

use std::hash::BuildHasher;

use farglobe_geo::{Frustum, View};
use glam::{DMat3, DVec2, I64Vec2};

use super::cascades::{CELLS, Window, extent_of};
use super::casters::{Fingerprints, Held};

/// In texels: how far a wide point may reach past its bounds.
const MARGIN: f64 = 32.0;

#[derive(Default)]
pub(super) struct Cells {
    pub(super) side: f64,
    /// Of all that decides each cell, by its row and column in its square. Empty until the map is first drawn.
    prints: Vec<u64>,
    _held: Held,
}

/// Cells within one square, counted from the world's origin.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Block {
    first: I64Vec2,
    last: I64Vec2,
}

fn place_of(cell: I64Vec2) -> usize {
    (cell.y.rem_euclid(CELLS) * CELLS + cell.x.rem_euclid(CELLS)) as usize
}

fn cells_between(first: I64Vec2, last: I64Vec2) -> impl Iterator<Item = I64Vec2> {
    (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| I64Vec2::new(x, y)))
}

impl Cells {
    pub(super) fn of(window: &Window, size: u32, axes: &DMat3, casters: &Fingerprints) -> Self {
        let (first, per_metre) = (window.first_cell(), CELLS as f64 / window.side);
        let (last, mut prints) = (first + CELLS - 1, vec![0u64; (CELLS * CELLS) as usize]);
        for cell in cells_between(first, last) {
            prints[place_of(cell)] = Fingerprints::HASHER.hash_one((casters.shared, window.side.to_bits(), cell));
        }
        let margin = MARGIN * CELLS as f64 / f64::from(size);
        for (volume, print) in &casters.each {
            let [min, max] = extent_of(volume, axes).map(|corner| corner.truncate() * per_metre);
            let [min, max] = [min - margin, max + margin].map(|corner| corner.floor().as_i64vec2());
            for at in cells_between(min.max(first), max.min(last)).map(place_of) {
                prints[at] = prints[at].wrapping_add(*print);
            }
        }
        Self { side: window.side, prints, _held: casters.held.clone() }
    }

    pub(super) fn has_none_of(&self, old: &Self) -> bool {
        self.prints.iter().zip(&old.prints).all(|(own, other)| own != other)
    }

    /// Few blocks that cover all the cells that differ.
    pub(super) fn changed_since(&self, old: &Self, window: &Window) -> Vec<Block> {
        let (first, mut blocks) = (window.first_cell(), Vec::<Block>::new());
        let is_changed = |cell: &I64Vec2| old.prints.get(place_of(*cell)) != Some(&self.prints[place_of(*cell)]);
        let seam = (first.x.div_euclid(CELLS) + 1) * CELLS;
        for [left, right] in [[first.x, seam - 1], [seam, first.x + CELLS - 1]] {
            for y in first.y..first.y + CELLS {
                let mut changed = (left..=right).map(|x| I64Vec2::new(x, y)).filter(is_changed);
                let Some(first) = changed.next() else { continue };
                let last = changed.next_back().unwrap_or(first);
                match blocks.last_mut().filter(|_| y.rem_euclid(CELLS) > 0) {
                    Some(block) if block.first.x == first.x && block.last + I64Vec2::Y == last => block.last = last,
                    _ => blocks.push(Block { first, last }),
                }
            }
        }
        blocks
    }
}

impl Block {
    /// Of its whole square, from `top` metres towards the light.
    pub(super) fn view(&self, seen: &View, axes: DMat3, side: f64, top: f64, size: u32) -> View {
        let (square, half) = (self.first.div_euclid(I64Vec2::splat(CELLS)).as_dvec2(), DVec2::splat(side / 2.0));
        let (eye, frustum) =
            (axes * (square * side + half).extend(top), Frustum { orthographic: true, min: -half, max: half });
        View { eye, orientation: axes, frustum, size: [size; 2], pixel_ratio: 1.0, far: f64::INFINITY, ..*seen }
    }

    /// Left, top, right and bottom, in a map of this size.
    pub(super) fn texels(&self, size: u32) -> [u32; 4] {
        let [first, last] = [self.first, self.last].map(|cell| cell.rem_euclid(I64Vec2::splat(CELLS)));
        [first.x, CELLS - 1 - last.y, last.x + 1, CELLS - first.y].map(|cells| cells as u32 * size / CELLS as u32)
    }
}
