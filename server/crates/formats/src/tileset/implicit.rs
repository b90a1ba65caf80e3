//! Implicit tiling. Its tiles are never stored: each is made when a view reaches it.

use std::sync::Arc;

use serde::Deserialize;

use super::{Link, Metadata, Rare, Subtree, Tile};
use crate::{FormatError, Result, ensure};

/// Deeper than this, a tile of the whole Earth is under a micrometre.
const MAX_LEVELS: u32 = 48;
/// Keeps a tile's place in its subtree within 64 bits.
const MAX_SUBTREE_LEVELS: u32 = 20;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "ImplicitJson")]
pub struct Implicit {
    /// 2 for a quadtree, and 3 for an octree.
    pub(super) axes: u32,
    pub(super) subtree_levels: u32,
    pub levels: u32,
    subtree_template: Arc<str>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ImplicitJson {
    subdivision_scheme: Scheme,
    subtree_levels: u32,
    available_levels: Option<u32>,
    /// In the draft.
    maximum_level: Option<u32>,
    subtrees: Template,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Scheme {
    Quadtree = 2,
    Octree = 3,
}

#[derive(Deserialize)]
struct Template {
    uri: Arc<str>,
}

impl TryFrom<ImplicitJson> for Implicit {
    type Error = FormatError;
    fn try_from(json: ImplicitJson) -> Result<Self> {
        let levels = json.available_levels.or(json.maximum_level.map(|last| last.saturating_add(1))).unwrap_or(0);
        ensure!((1..=MAX_LEVELS).contains(&levels), "availableLevels must be from 1 to {MAX_LEVELS}");
        let subtree_levels = json.subtree_levels;
        ensure!(
            (1..=MAX_SUBTREE_LEVELS).contains(&subtree_levels),
            "subtreeLevels must be from 1 to {MAX_SUBTREE_LEVELS}"
        );
        Ok(Self { axes: json.subdivision_scheme as u32, subtree_levels, levels, subtree_template: json.subtrees.uri })
    }
}

/// A tile's place. The default is the root.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cell {
    pub level: u32,
    pub index: [u64; 3],
}

impl Cell {
    fn fill(self, template: &str) -> Arc<str> {
        let [x, y, z] = self.index;
        let numbers = [("{level}", self.level.into()), ("{x}", x), ("{y}", y), ("{z}", z)];
        numbers
            .into_iter()
            .fold(template.to_owned(), |uri, (name, number)| uri.replace(name, &number.to_string()))
            .into()
    }
}

impl Implicit {
    pub fn subtree_uri(&self, root: Cell) -> Arc<str> {
        root.fill(&self.subtree_template)
    }

    pub fn is_octree(&self) -> bool {
        self.axes == 3
    }

    /// That of a cell's first content, if it has one. `subtree` holds `cell`.
    pub fn content_uri(&self, template: &str, subtree: &Subtree, cell: Cell) -> Option<Arc<str>> {
        subtree.contents.first()?.has(self.place_in_subtree(cell)).then(|| cell.fill(template))
    }

    /// Whether a cell is the root of a subtree, which must be loaded before more is known of it.
    pub fn begins_subtree(&self, cell: Cell) -> bool {
        cell.level.is_multiple_of(self.subtree_levels)
    }

    /// The place of a cell among those `depth` levels below a subtree's root, in Morton order.
    fn morton(&self, cell: Cell, depth: u32) -> u64 {
        let bits = (0..depth).flat_map(|bit| (0..self.axes).map(move |axis| (bit, axis)));
        bits.map(|(bit, axis)| (cell.index[axis as usize] >> bit & 1) << (bit * self.axes + axis)).sum()
    }

    /// The number of tiles in a subtree's first `depth` levels.
    pub(super) fn tiles_above(&self, depth: u32) -> u64 {
        ((1 << (depth * self.axes)) - 1) / ((1 << self.axes) - 1)
    }

    fn place_in_subtree(&self, cell: Cell) -> u64 {
        let depth = cell.level % self.subtree_levels;
        self.tiles_above(depth) + self.morton(cell, depth)
    }

    /// Those that exist. `subtree` holds `cell`.
    pub fn children(&self, subtree: &Subtree, cell: Cell) -> impl Iterator<Item = Cell> {
        let level = cell.level + 1;
        let child =
            move |corner: u64| Cell { level, index: [0, 1, 2].map(|axis| 2 * cell.index[axis] + (corner >> axis & 1)) };
        (0..if level < self.levels { 1 << self.axes } else { 0 }).map(child).filter(|&child| {
            match self.begins_subtree(child) {
                true => subtree.children.has(self.morton(child, self.subtree_levels)),
                false => subtree.tiles.has(self.place_in_subtree(child)),
            }
        })
    }

    /// The tile at a cell, without its children. With no `subtree` it has only its bounds and its error.
    pub fn tile(&self, root: &Tile, subtree: Option<&Subtree>, cell: Cell) -> Tile {
        let place = self.place_in_subtree(cell);
        let contents = subtree.iter().flat_map(|subtree| root.contents.iter().zip(&subtree.contents));
        let contents = contents.filter(|(_, available)| available.has(place)).map(|(template, available)| {
            let group = template.metadata.as_ref().and_then(|metadata| metadata.1.clone());
            let own = available.metadata(place);
            let has_any = own.is_some() || group.is_some();
            let metadata = has_any.then(|| Box::new((own.map_or(Metadata::None, Metadata::Read), group)));
            Link { uri: cell.fill(&template.uri), metadata }
        });
        let metadata = subtree.and_then(|subtree| subtree.tiles.metadata(place));
        let mut tile = Tile {
            bounds: root.bounds.part([cell.level, cell.level, if self.axes == 3 { cell.level } else { 0 }], cell.index),
            geometric_error: root.geometric_error.map(|error| error * 0.5f64.powi(cell.level as i32)),
            refine: None,
            contents: contents.collect(),
            children: Box::default(),
            rare: metadata.map(|entity| Box::new(Rare { metadata: Metadata::Read(entity), ..Rare::default() })),
        };
        tile.apply_semantics();
        tile
    }
}
