//! An area as triangles in longitude and latitude, all on the map.

use farglobe_geo::Projection;
use glam::DVec2;
use rustc_hash::FxHashMap;

use super::border::{is_clear_of_border, patches};
use super::refine::refine;
use super::rings::Rings;
use crate::arc::Node;
use crate::figure::extremes;
use crate::{Budget, Outcome, planar};

/// Flipping every edge can take quadratic time, so larger patches keep their slivers.
const MOST_NODES_TO_FLIP: usize = 5000;

#[derive(Default)]
pub struct Sheet {
    pub nodes: Vec<Node>,
    pub triangles: Vec<[u32; 3]>,
    /// The most degrees that an edge may span, if it has a curve to follow.
    pub longest: Option<f64>,
    /// Nodes along straight edges matter, for their heights or their texture coordinates.
    pub keeps_all: bool,
}

impl Sheet {
    pub fn fill(&mut self, rings: &Rings, budget: &Budget) -> Outcome {
        if is_clear_of_border(rings) {
            return self.add(rings.iter(), rings.nodes.len(), budget);
        }
        patches(rings, budget)?.iter().try_for_each(|patch| self.add(patch.iter().map(Vec::as_slice), 0, budget))
    }

    fn add<'a>(&mut self, rings: impl Iterator<Item = &'a [Node]>, capacity: usize, budget: &Budget) -> Outcome {
        let (mut nodes, mut holes, mut idle) = (Vec::with_capacity(capacity), Vec::new(), Vec::new());
        let needs_only_corners = self.longest.is_none() && !self.keeps_all;
        for ring in rings {
            holes.extend((!nodes.is_empty()).then_some(nodes.len() as u32));
            nodes.push(ring[0]);
            for three in ring.windows(3) {
                let (before, after) = (three[1].at - three[0].at, three[2].at - three[1].at);
                let is_in_line = before.perp_dot(after).abs() < 1e-11 * before.dot(after);
                if needs_only_corners && is_in_line { &mut idle } else { &mut nodes }.push(three[1]);
            }
        }
        let points: Vec<DVec2> = nodes.iter().map(|node: &Node| node.at).collect();
        let (min, max) = extremes(points.iter().map(|point| point.extend(0.0)));
        let longest = self.longest.filter(|&longest| !points.is_empty() && min.distance(max) > longest);
        let mut triangles = planar::triangulate(&points, &holes, self.keeps_all || longest.is_some());
        if let Some(longest) = longest {
            // A sliver on the map may turn over on the globe.
            if points.len() <= MOST_NODES_TO_FLIP {
                earcut::refine(triangles.as_flattened_mut(), planar::coordinates(&points));
            }
            refine(&mut nodes, &mut triangles, longest, budget)?;
        }
        // They still tell which way round the Earth the sheet lies.
        nodes.append(&mut idle);
        if self.nodes.is_empty() {
            (self.nodes, self.triangles) = (nodes, triangles);
        } else {
            let first = self.nodes.len() as u32;
            self.triangles.extend(triangles.iter().map(|triangle| triangle.map(|i| first + i)));
            self.nodes.extend(nodes);
        }
        Ok(())
    }

    /// Drops the nodes that no triangle uses.
    pub fn prune(&mut self) {
        let mut numbers = vec![None; self.nodes.len()];
        let mut kept = Vec::with_capacity(self.nodes.len());
        for corner in self.triangles.as_flattened_mut() {
            let node = self.nodes[*corner as usize];
            *corner = *numbers[*corner as usize].get_or_insert_with(|| {
                kept.push(node);
                kept.len() as u32 - 1
            });
        }
        self.nodes = kept;
    }

    /// For each node, the first that is at the same point, onto which it is moved. Patches meet at such nodes.
    pub fn weld(&mut self, projection: Projection) -> Vec<u32> {
        let count = self.nodes.len();
        let mut firsts = FxHashMap::with_capacity_and_hasher(count, Default::default());
        let first_at = |i: usize| {
            let at = self.nodes[i].canonical(projection).at;
            let first = *firsts.entry(((at + 360.0) * 1e10 + 0.5).as_i64vec2()).or_insert(i);
            if self.nodes[first].at.abs_diff_eq(self.nodes[i].at, 1e-9) {
                self.nodes[i].at = self.nodes[first].at;
            }
            first as u32
        };
        (0..count).map(first_at).collect()
    }
}
