//! Implicit tilesets.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::asset::Asset;
use super::fixtures::{Files, file, padded, tile, words};
use super::merged;

/// A tile's level, x, y and z.
pub type Cell = [u32; 4];

pub fn name_of([level, x, y, z]: Cell) -> String {
    format!("{level}-{x}-{y}-{z}")
}

fn ancestor([level, x, y, z]: Cell, at: u32) -> Cell {
    [at, x >> (level - at), y >> (level - at), z >> (level - at)]
}

/// A subtree file, with the views and other members of `asset`.
pub fn subtree_file(asset: &Asset) -> Vec<u8> {
    let members = json!({"asset": null, "scenes": null, "buffers": [{"byteLength": asset.buffer.len()}]});
    let text = padded(&merged(asset.document.clone(), members), 8);
    [&b"subt"[..], &words(&[1, text.len(), 0, asset.buffer.len(), 0]), &text, &asset.buffer].concat()
}

/// A tree of just the tiles that have content, and their ancestors.
pub struct Tree {
    pub is_octree: bool,
    pub subtree_levels: u32,
    pub contents: Vec<Cell>,
}

impl Tree {
    /// Its root tile, with `members`. Contents are in files that end with `.glb`.
    pub fn root(&self, members: Value) -> Value {
        let template = if self.is_octree { "{level}-{x}-{y}-{z}" } else { "{level}-{x}-{y}-0" };
        let tiling = json!({
            "subdivisionScheme": if self.is_octree { "OCTREE" } else { "QUADTREE" },
            "subtreeLevels": self.subtree_levels,
            "availableLevels": self.contents.iter().map(|cell| cell[0] + 1).max(),
            "subtrees": {"uri": format!("{template}.subtree")},
        });
        merged(
            tile(Some(&format!("{template}.glb")), json!({"geometricError": 1e9, "implicitTiling": tiling})),
            members,
        )
    }

    /// Each subtree's root, and what its file holds.
    pub fn subtrees(&self) -> Vec<(Cell, Asset)> {
        let (axes, levels) = (2 + u32::from(self.is_octree), self.subtree_levels);
        let tiles: BTreeSet<Cell> =
            self.contents.iter().flat_map(|&cell| (0..=cell[0]).map(move |level| ancestor(cell, level))).collect();
        let subtree = |&root: &Cell| {
            let mut asset = Asset::default();
            let mut stream = |depths: std::ops::Range<u32>, has: &dyn Fn(&Cell) -> bool| {
                let in_morton_order = |depth: u32| {
                    (0..1u32 << (axes * depth)).map(move |code| {
                        let along =
                            |axis: u32| (0..depth).map(|bit| (code >> (bit * axes + axis) & 1) << bit).sum::<u32>();
                        let [x, y, z] =
                            [0, 1, 2].map(|i| (root[i as usize + 1] << depth) + if i < axes { along(i) } else { 0 });
                        [root[0] + depth, x, y, z]
                    })
                };
                let bits = Vec::from_iter(depths.flat_map(in_morton_order).map(|cell| u8::from(has(&cell))));
                let bytes =
                    Vec::from_iter(bits.chunks(8).map(|bits| bits.iter().rev().fold(0u8, |all, bit| all << 1 | bit)));
                if bits.iter().all(|&bit| bit == bits[0]) {
                    json!({"constant": bits[0]})
                } else {
                    json!({"bitstream": asset.view(&bytes)})
                }
            };
            let members = json!({
                "tileAvailability": stream(0..levels, &|cell| tiles.contains(cell)),
                "contentAvailability": [stream(0..levels, &|cell| self.contents.contains(cell))],
                "childSubtreeAvailability": stream(levels..levels + 1, &|cell| tiles.contains(cell)),
            });
            (root, asset.with(members))
        };
        tiles.iter().filter(|cell| cell[0] % levels == 0).map(subtree).collect()
    }

    /// All but the tileset's own.
    pub fn files(&self, content: impl Fn(Cell) -> Vec<u8>) -> Files {
        let subtrees =
            self.subtrees().into_iter().map(|(root, asset)| (name_of(root) + ".subtree", subtree_file(&asset)));
        subtrees.chain(self.contents.iter().map(|&cell| file(&(name_of(cell) + ".glb"), content(cell)))).collect()
    }
}
