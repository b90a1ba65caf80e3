//! Makes triangles in longitude and latitude small enough to follow the globe.
//!
//! The longest edge is always next. It is flipped if that gives better triangles, and halved only otherwise, so a fan
//! of slivers costs a few new nodes rather than a row of them for each sliver.

use std::collections::BinaryHeap;

use glam::DVec2;
use rustc_hash::FxHashMap;

use crate::arc::Node;
use crate::figure::edges;
use crate::{Budget, Outcome};

/// Beside a pole, an edge that swung through many degrees of longitude would be far from straight.
const LEAST_SQUEEZE: f64 = 0.2;
/// After this many, a flip must gain much. Among rows of holes, flips that each gain little take quadratic time.
const PATIENT_FLIPS: usize = 200_000;

struct Refinery<'a> {
    nodes: &'a mut Vec<Node>,
    triangles: &'a mut Vec<[u32; 3]>,
    longest_squared: f64,
    flips: usize,
    /// The triangle on the left of each edge that is too long.
    owners: FxHashMap<(u32, u32), usize>,
    queue: BinaryHeap<(u64, u32, u32)>,
}

/// `longest` is in degrees of a great circle.
pub fn refine(nodes: &mut Vec<Node>, triangles: &mut Vec<[u32; 3]>, longest: f64, budget: &Budget) -> Outcome {
    let (owners, queue) = Default::default();
    let mut refinery = Refinery { nodes, triangles, longest_squared: longest * longest, flips: 0, owners, queue };
    (0..refinery.triangles.len()).for_each(|slot| refinery.put(slot, refinery.triangles[slot]));
    while let Some((_, a, b)) = refinery.queue.pop() {
        refinery.shorten(a, b, budget)?;
    }
    Ok(())
}

fn scale_between(a: DVec2, b: DVec2) -> DVec2 {
    DVec2::new(f64::midpoint(a.y, b.y).to_radians().cos().max(LEAST_SQUEEZE), 1.0)
}

impl Refinery<'_> {
    fn at(&self, node: u32) -> DVec2 {
        self.nodes[node as usize].at
    }

    fn length_squared(&self, a: u32, b: u32) -> f64 {
        let (a, b) = (self.at(a), self.at(b));
        ((b - a) * scale_between(a, b)).length_squared()
    }

    fn put(&mut self, slot: usize, triangle: [u32; 3]) {
        match self.triangles.get_mut(slot) {
            Some(old) => *old = triangle,
            None => self.triangles.push(triangle),
        }
        for (a, b) in edges(triangle) {
            if self.at(a).distance_squared(self.at(b)) > self.longest_squared {
                let length = self.length_squared(a, b);
                if length > self.longest_squared && self.owners.insert((a, b), slot).is_none() {
                    self.queue.push((length.to_bits(), a, b));
                }
            }
        }
    }

    /// The triangle on the left of an edge, and its third corner.
    fn take(&mut self, a: u32, b: u32) -> Option<(usize, u32)> {
        let slot = self.owners.remove(&(a, b))?;
        let side = edges(self.triangles[slot]).iter().position(|&edge| edge == (a, b))?;
        Some((slot, self.triangles[slot][(side + 2) % 3]))
    }

    fn shorten(&mut self, a: u32, b: u32, budget: &Budget) -> Outcome {
        let Some((left, c)) = self.take(a, b) else { return Ok(()) };
        let other = self.take(b, a);
        if let Some((right, d)) = other.filter(|&(_, d)| self.is_better_flipped([a, b, c, d])) {
            self.flips += 1;
            self.put(left, [a, d, c]);
            self.put(right, [d, b, c]);
            return Ok(());
        }
        budget.nodes(1)?;
        let middle = self.nodes.len() as u32;
        self.nodes.push(self.nodes[a as usize].towards(&self.nodes[b as usize], 0.5));
        for (slot, [from, to, apex]) in
            [(left, [a, b, c])].into_iter().chain(other.map(|(right, d)| (right, [b, a, d])))
        {
            self.put(slot, [from, middle, apex]);
            self.put(self.triangles.len(), [middle, to, apex]);
        }
        Ok(())
    }

    /// Delaunay's test for the edge from `a` to `b`. That the new edge is shorter is what makes the work end.
    fn is_better_flipped(&self, quad: [u32; 4]) -> bool {
        let scale = scale_between(self.at(quad[0]), self.at(quad[1]));
        let [a, b, c, d] = quad.map(|node| (self.at(node) - self.at(quad[0])) * scale);
        let is_convex = (d - a).perp_dot(c - a) > 0.0 && (b - d).perp_dot(c - d) > 0.0;
        let sine_of_sum = (a - c).perp_dot(b - c) * (b - d).dot(a - d) + (a - c).dot(b - c) * (b - d).perp_dot(a - d);
        let longest = self.length_squared(quad[0], quad[1]) * if self.flips < PATIENT_FLIPS { 1.0 } else { 0.7 };
        is_convex && sine_of_sum < 0.0 && self.length_squared(quad[2], quad[3]) < longest
    }
}
