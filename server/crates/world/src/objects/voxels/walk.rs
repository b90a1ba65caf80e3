//! Descending a voxel set to the tiles that a view draws. As in CesiumJS, an ancestor fills in for a tile that the
//! set lacks.

use std::collections::BinaryHeap;
use std::sync::Arc;

use farglobe_content::{
    Coloring, ContentAt, LoadError, Location, Recipe, Same, Slot, SubtreeAt, Urgency, VoxelCellsAt, VoxelPainting,
};
use farglobe_draw::{VoxelNode, VoxelTile, VoxelTree};
use farglobe_formats::{Subtree, TileCell, VoxelCells, VoxelSet};
use farglobe_geo::{SidePlanes, Volume};
use glam::DVec3;

use super::laying::Piece;
use crate::pass::{Member, Pass};
use crate::select::Vantage;

/// Of one set in one view. The tiles whose cells look largest are refined first, and a view that needs more fails.
const MAX_CELLS: usize = 1 << 25;
const MAX_TILES: usize = 4096;
/// Across the whole shape. A shader's numbers could not tell finer cells apart.
const MAX_CELLS_ACROSS: f64 = 524_288.0;

#[derive(Clone, Copy)]
pub(super) struct Tiles<'a> {
    pub(super) set: &'a Arc<VoxelSet>,
    pub(super) base: &'a Location,
    pub(super) member: &'a Member,
}

/// A tile that exists.
#[derive(Clone)]
struct Known {
    cell: TileCell,
    subtree: Option<Arc<Subtree>>,
    content: Option<Arc<str>>,
}

impl Tiles<'_> {
    /// `subtree` is its parent's. `None` until its own has loaded.
    fn know(&self, cell: TileCell, subtree: Option<&Arc<Subtree>>, pass: &mut Pass) -> Option<Known> {
        let VoxelSet { implicit, content_uri, schema, .. } = &**self.set;
        let Some(implicit) = implicit else {
            return Some(Known { cell, subtree: None, content: Some(content_uri.clone()) });
        };
        let subtree = match subtree.filter(|_| !implicit.begins_subtree(cell)) {
            Some(subtree) => subtree.clone(),
            None => {
                let file = ContentAt::new(self.base, implicit.subtree_uri(cell));
                let file = ContentAt { schema: Some(Same(schema.clone())), ..file };
                pass.need(self.member, &SubtreeAt { file, implicit: implicit.clone() }, cell.level.into()).ready()?
            }
        };
        Some(Known { cell, content: implicit.content_uri(content_uri, &subtree, cell), subtree: Some(subtree) })
    }

    fn children(&self, tile: &Known) -> Vec<TileCell> {
        let both = self.set.implicit.as_ref().zip(tile.subtree.as_deref());
        both.into_iter().flat_map(|(implicit, subtree)| implicit.children(subtree, tile.cell)).collect()
    }

    fn cells_at(&self, uri: &Arc<str>) -> VoxelCellsAt {
        VoxelCellsAt { file: ContentAt::new(self.base, uri.clone()), set: Same(self.set.clone()) }
    }

    /// Those of the root, or else of the first tile below it that has any. They are the same for every view.
    pub(super) fn first_cells(&self, pass: &mut Pass) -> Option<Arc<VoxelCells>> {
        let mut waiting = vec![(TileCell::default(), None)];
        while let Some((cell, subtree)) = waiting.pop().filter(|_| pass.may_visit(self.member)) {
            let tile = self.know(cell, subtree.as_ref(), pass)?;
            if let Some(uri) = &tile.content {
                return pass.need(self.member, &self.cells_at(uri), Urgency::MIN).ready();
            }
            waiting.extend(self.children(&tile).into_iter().map(|cell| (cell, tile.subtree.clone())));
        }
        None
    }
}

/// One for each node of the tree that is being made.
#[derive(Default)]
struct Node {
    /// `None` where the set has no tile, and while it is not known whether it has.
    tile: Option<Known>,
    parent: Option<usize>,
    first_child: Option<usize>,
    is_shown: bool,
    /// Its place among the tree's tiles, once it has been asked for.
    painted: Option<Option<usize>>,
}

pub(super) struct Walk<'a, 'b> {
    tiles: Tiles<'a>,
    piece: &'a Piece,
    coloring: &'a Coloring,
    vantage: &'a Vantage,
    pass: &'a mut Pass<'b>,
    /// Those of the whole picture, so that a pick finds the tiles that the picture has.
    sides: SidePlanes,
    is_octree: bool,
    nodes: Vec<Node>,
    drawn: Vec<VoxelTile>,
}

impl<'a, 'b> Walk<'a, 'b> {
    pub(super) fn new(
        tiles: Tiles<'a>,
        piece: &'a Piece,
        coloring: &'a Coloring,
        vantage: &'a Vantage,
        pass: &'a mut Pass<'b>,
    ) -> Self {
        let is_octree = tiles.set.implicit.as_ref().is_none_or(|implicit| implicit.is_octree());
        let (sides, nodes, drawn) = (vantage.view.side_planes(), Vec::new(), Vec::new());
        Self { tiles, piece, coloring, vantage, pass, sides, is_octree, nodes, drawn }
    }

    /// `None` if there is nothing to draw yet.
    pub(super) fn tree(mut self, maximum_error: f64) -> Option<VoxelTree> {
        let pending = self.pass.report.pending;
        self.refine(maximum_error)?;
        if self.pass.report.pending > pending && !self.pass.aim.stand_ins {
            return None;
        }
        let nodes = Vec::from_iter((0..self.nodes.len()).map(|index| self.finish(index)));
        let claim = self.pass.allowance().0;
        if let [first, _, ..] = &self.drawn[..] {
            let grown = claim.grow(4 * first.paint.cell_count() * self.drawn.len());
            let member = self.tiles.member;
            self.pass.check(member, grown.map_err(|full| LoadError::content(&member.url, full)))?;
        }
        let (tiles, is_octree) = (self.drawn, self.is_octree);
        (!tiles.is_empty()).then_some(VoxelTree { nodes, tiles, is_octree, claim: Some(claim) })
    }

    fn refine(&mut self, maximum_error: f64) -> Option<()> {
        let (member, size) = (self.tiles.member, self.tiles.set.tile_size());
        let (pending, mut shortfall) = (self.pass.report.pending, None);
        let most = (MAX_CELLS / size.iter().map(|&side| side as usize).product::<usize>()).clamp(1, MAX_TILES);
        let root = self.tiles.know(TileCell::default(), None, self.pass)?;
        let mut count = usize::from(root.content.is_some());
        // No error is negative, so their bits sort as they do.
        let mut coarse = BinaryHeap::from([(self.error(&root).to_bits(), 0)]);
        self.nodes.push(Node { tile: Some(root), is_shown: true, ..Node::default() });
        while let Some((error, index)) = coarse.pop().filter(|(error, _)| f64::from_bits(*error) > maximum_error) {
            let (tile, error) = (self.nodes[index].tile.clone()?, f64::from_bits(error));
            let children = self.children_of(index, &tile)?;
            let more = children.iter().filter(|child| child.tile.as_ref().is_some_and(|tile| tile.content.is_some()));
            let more = more.count();
            if count + more > most && error.is_infinite() {
                let cause = format!("the view needs over {most} of its tiles, and it has no coarser ones");
                return self.pass.check(member, Err(LoadError::content(&member.url, cause)));
            }
            let is_full = count + more > most;
            if is_full || self.is_finest(&tile) && children.iter().any(|child| child.tile.is_some()) {
                shortfall.get_or_insert((is_full.then_some(most), error));
                if is_full {
                    break;
                }
                continue;
            }
            count += more;
            self.nodes[index].first_child = (!children.is_empty()).then_some(self.nodes.len());
            for child in children {
                coarse.extend(child.tile.as_ref().map(|tile| (self.error(tile).to_bits(), self.nodes.len())));
                self.nodes.push(child);
            }
        }
        // The error that would fit is known only once the whole tree is.
        if let Some((most_tiles, error)) = shortfall.filter(|_| self.pass.report.pending == pending) {
            self.fall_short(most_tiles, error);
        }
        Some(())
    }

    /// What fits is still drawn, for a live view or a partial picture. With no `most_tiles`, its cells are too fine.
    fn fall_short(&mut self, most_tiles: Option<usize>, error: f64) {
        let need = match most_tiles {
            Some(most) => format!("over {most} of its tiles"),
            None => format!("over {MAX_CELLS_ACROSS} cells across it"),
        };
        let cause = match self.vantage.ray {
            Some(_) => format!("a ray needs {need}; shorten it, or set onError to partial for coarser cells"),
            // A round number, so that a moving view does not report a new error in each frame.
            None => format!("the view needs {need}; raise maximumScreenSpaceError to {}", error.log2().ceil().exp2()),
        };
        self.pass.fail(self.tiles.member, &LoadError::content(&self.tiles.member.url, cause));
    }

    fn is_finest(&self, tile: &Known) -> bool {
        let ([from, to], size) = (self.part(tile.cell), DVec3::from(self.tiles.set.tile_size().map(f64::from)));
        tile.content.is_some() && (size / (to - from)).max_element() * 2.0 > MAX_CELLS_ACROSS
    }

    /// All eight or four, or else none.
    fn children_of(&mut self, parent: usize, tile: &Known) -> Option<Vec<Node>> {
        let existing = self.tiles.children(tile);
        let corners = 0..if existing.is_empty() {
            0
        } else if self.is_octree {
            8
        } else {
            4
        };
        let child = |corner: u64| {
            let index = [0, 1, 2].map(|axis| 2 * tile.cell.index[axis] + (corner >> axis & 1));
            let cell = TileCell { level: tile.cell.level + 1, index };
            let part = self.part(cell);
            let is_shown = self.piece.may_keep(part) && self.sides.may_see(&Volume::Box(self.piece.bounds_of(part)));
            let is_there = is_shown && existing.contains(&cell);
            let own = is_there.then(|| self.tiles.know(cell, tile.subtree.as_ref(), self.pass)).flatten();
            let node = Node { tile: own, parent: Some(parent), is_shown, ..Node::default() };
            self.pass.may_visit(self.tiles.member).then_some(node)
        };
        corners.map(child).collect()
    }

    /// The fractions of the shape that a tile fills.
    fn part(&self, cell: TileCell) -> [DVec3; 2] {
        let side = 0.5f64.powi(cell.level as i32);
        let size = DVec3::new(side, side, if self.is_octree { side } else { 1.0 });
        let corner = DVec3::from(cell.index.map(|index| index as f64)) * size;
        [corner, corner + size]
    }

    /// How many pixels its cells span at most, along the axes that refining halves.
    fn error(&self, tile: &Known) -> f64 {
        let (part, size) = (self.part(tile.cell), DVec3::from(self.tiles.set.tile_size().map(f64::from)));
        if tile.content.is_none() {
            return f64::INFINITY;
        }
        let sides = self.piece.shape_of(part).sides();
        let cell_side = |axis: usize| self.piece.world_from_shape.transform_vector3(sides[axis]).length() / size[axis];
        let largest = (0..if self.is_octree { 3 } else { 2 }).map(cell_side).fold(0.0, f64::max);
        let distance = self.piece.bounds_of(part).distance(self.vantage.view.eye);
        self.vantage.screen_error(largest, distance, 0.0, 0.0).clamp(0.0, f64::MAX)
    }

    fn finish(&mut self, index: usize) -> VoxelNode {
        let Node { first_child, is_shown, .. } = self.nodes[index];
        if let Some(first) = first_child {
            return VoxelNode::Branch(first);
        }
        let lineage = std::iter::successors(Some(index).filter(|_| is_shown), |&index| self.nodes[index].parent);
        let has_content = |&index: &usize| self.nodes[index].tile.as_ref().is_some_and(|tile| tile.content.is_some());
        let (mut found, wanted) = (None, if self.pass.aim.stand_ins { usize::MAX } else { 1 });
        for (rank, index) in Vec::from_iter(lineage.filter(has_content).take(wanted)).into_iter().enumerate() {
            match found {
                None => found = self.drawn_tile(index, rank == 0),
                // It is kept at hand for when the view draws back.
                Some(_) => drop(self.load(index, false)),
            }
        }
        found.map_or(VoxelNode::Empty, VoxelNode::Leaf)
    }

    fn drawn_tile(&mut self, index: usize, is_needed: bool) -> Option<usize> {
        let known = self.nodes[index].painted;
        if known.is_none() || known == Some(None) && is_needed {
            let tile = self.load(index, is_needed);
            self.nodes[index].painted = Some(tile.is_some().then_some(self.drawn.len()));
            self.drawn.extend(tile);
        }
        self.nodes[index].painted.flatten()
    }

    fn load(&mut self, index: usize, is_needed: bool) -> Option<VoxelTile> {
        let Known { cell: TileCell { level, index: [x, y, z] }, content, .. } = self.nodes[index].tile.clone()?;
        let cells = self.ask(&self.tiles.cells_at(&content?), level.into(), is_needed).ready()?;
        // Its cells are in memory already, so it goes before any that are not.
        let paint = self.ask(&VoxelPainting::new(&cells, self.coloring), f64::from(level) - 1e6, is_needed);
        self.pass.report.is_styling |= is_needed && matches!(paint, Slot::Pending);
        Some(VoxelTile { cells, paint: paint.ready()?, place: Some([level.into(), x, y, z]) })
    }

    fn ask<R: Recipe>(&mut self, recipe: &R, urgency: Urgency, is_needed: bool) -> Slot<R::Output> {
        if is_needed { self.pass.need(self.tiles.member, recipe, urgency) } else { self.pass.hint(recipe, urgency) }
    }
}
