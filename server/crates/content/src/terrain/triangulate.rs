//! Few triangles that keep a grid of heights within a bound: Delaunay insertion of whichever post is farthest out
//! (Garland and Heckbert, "Fast Polygonal Approximation of Terrains and Height Fields", 1995).

use std::collections::BinaryHeap;

use glam::IVec2;
use rustc_hash::FxHashMap;

/// Between the posts along a side.
pub(super) const CELLS: u16 = 64;
pub(super) const POSTS: u16 = CELLS + 1;

/// Posts are numbered eastward along rows, from the south.
pub(super) fn position(post: u16) -> IVec2 {
    IVec2::new((post % POSTS).into(), (post / POSTS).into())
}

/// Counter-clockwise triangles, which begin as a lattice of so many cells a side. The posts kept on a side depend on
/// that side alone, so neighbouring tiles keep the same ones.
pub(super) fn triangulate(heights: &[f32], lattice: u16, tolerance: f32) -> Vec<[u16; 3]> {
    let mut mesh = Mesh { heights, tolerance, apexes: FxHashMap::default(), fresh: Vec::new() };
    let (east, north) = (CELLS / lattice, CELLS / lattice * POSTS);
    for corner in (0..lattice * lattice).map(|cell| cell % lattice * east + cell / lattice * north) {
        mesh.add([corner, corner + east, corner + east + north]);
        mesh.add([corner, corner + east + north, corner + north]);
    }
    for i in 0..lattice {
        let (on_row, on_column) = (i * east, i * north);
        mesh.refine_side(on_row, on_row + east, 1);
        mesh.refine_side(on_column + CELLS, on_column + CELLS + north, POSTS);
        mesh.refine_side(on_row + CELLS * POSTS + east, on_row + CELLS * POSTS, 1);
        mesh.refine_side(on_column + north, on_column, POSTS);
    }
    let mut misfits = BinaryHeap::new();
    loop {
        while let Some(triangle) = mesh.fresh.pop() {
            let misfit = mesh.has(triangle).then(|| mesh.worst_in(triangle)).flatten();
            misfits.extend(misfit.map(|(error, post)| (error.to_bits(), post, triangle)));
        }
        match misfits.pop() {
            Some((_, post, triangle)) if mesh.has(triangle) => mesh.insert(post, triangle),
            Some(_) => {}
            None => break,
        }
    }
    let mut triangles: Vec<_> =
        mesh.apexes.iter().map(|(&[a, b], &c)| [a, b, c]).filter(|&[a, b, c]| a < b.min(c)).collect();
    triangles.sort_unstable();
    triangles
}

struct Mesh<'a> {
    heights: &'a [f32],
    tolerance: f32,
    /// For each edge, the third corner of the triangle on its left.
    apexes: FxHashMap<[u16; 2], u16>,
    /// Not yet measured.
    fresh: Vec<[u16; 3]>,
}

fn turns([a, b, c]: [u16; 3]) -> [[u16; 3]; 3] {
    [[a, b, c], [b, c, a], [c, a, b]]
}

fn doubled_area(triangle: [u16; 3]) -> i32 {
    let [a, b, c] = triangle.map(position);
    (b - a).perp_dot(c - a)
}

fn circle_holds(triangle: [u16; 3], post: u16) -> bool {
    let [a, b, c] = triangle.map(|corner| position(corner) - position(post));
    a.length_squared() * b.perp_dot(c) + b.length_squared() * c.perp_dot(a) + c.length_squared() * a.perp_dot(b) > 0
}

impl Mesh<'_> {
    fn has(&self, [a, b, c]: [u16; 3]) -> bool {
        self.apexes.get(&[a, b]) == Some(&c)
    }

    fn add(&mut self, triangle: [u16; 3]) {
        self.apexes.extend(turns(triangle).map(|[a, b, c]| ([a, b], c)));
        self.fresh.push(triangle);
    }

    fn remove(&mut self, triangle: [u16; 3]) {
        for [a, b, _] in turns(triangle) {
            self.apexes.remove(&[a, b]);
        }
    }

    /// Bowyer and Watson's way: remove every triangle whose circle holds the post, and fill the hole from it.
    fn insert(&mut self, post: u16, triangle: [u16; 3]) {
        self.remove(triangle);
        turns(triangle).into_iter().for_each(|[a, b, _]| self.dig(post, a, b));
    }

    fn dig(&mut self, post: u16, a: u16, b: u16) {
        match self.apexes.get(&[b, a]) {
            Some(&beyond) if circle_holds([b, a, beyond], post) => {
                self.remove([b, a, beyond]);
                self.dig(post, a, beyond);
                self.dig(post, beyond, b);
            }
            _ if doubled_area([post, a, b]) > 0 => self.add([post, a, b]),
            _ => {}
        }
    }

    /// Douglas and Peucker's way, along an edge that has the tile on its left.
    fn refine_side(&mut self, from: u16, to: u16, stride: u16) {
        let (first, last, heights) = (from.min(to), from.max(to), self.heights);
        let height = |post: u16| heights[usize::from(post)];
        let slope = (height(last) - height(first)) / f32::from(last - first);
        let error = |post: u16| (height(first) + slope * f32::from(post - first) - height(post)).abs();
        let worst = (first + stride..last).step_by(stride.into()).max_by_key(|&post| error(post).to_bits());
        if let Some(post) = worst.filter(|&post| error(post) > self.tolerance) {
            self.insert(post, [from, to, self.apexes[&[from, to]]]);
            self.refine_side(from, post, stride);
            self.refine_side(post, to, stride);
        }
    }

    /// The inner post that is farthest from the triangle, if that is too far.
    fn worst_in(&self, triangle: [u16; 3]) -> Option<(f32, u16)> {
        let [a, b, c] = triangle.map(position);
        let [base, at_b, at_c] = triangle.map(|post| self.heights[usize::from(post)]);
        let area = doubled_area(triangle);
        let (first, last) = (a.min(b).min(c).max(IVec2::ONE), a.max(b).max(c).min(IVec2::splat(i32::from(CELLS) - 1)));
        let [to_b, to_c] = [at_b, at_c].map(|height| (height - base) / area as f32);
        let (mut most, mut worst) = (self.tolerance, None);
        for y in first.y..=last.y {
            for x in first.x..=last.x {
                let (dx, dy) = (x - a.x, y - a.y);
                let (of_b, of_c) = (dx * (c.y - a.y) - dy * (c.x - a.x), dy * (b.x - a.x) - dx * (b.y - a.y));
                if of_b >= 0 && of_c >= 0 && of_b + of_c <= area && of_b.max(of_c) < area && of_b + of_c > 0 {
                    let post = (y * i32::from(POSTS) + x) as u16;
                    let error =
                        (base - self.heights[usize::from(post)] + of_b as f32 * to_b + of_c as f32 * to_c).abs();
                    if error > most {
                        (most, worst) = (error, Some(post));
                    }
                }
            }
        }
        worst.map(|post| (most, post))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// Hills with cliffs, for a tile so many to the east.
    fn hills(seed: f32, tile: i32) -> Vec<f32> {
        let height = |at: IVec2| {
            let (x, y) = ((at.x + tile * i32::from(CELLS)) as f32, at.y as f32);
            90.0 * (x * 0.11 + seed).sin() * (y * 0.07 * seed).cos() + 40.0 * ((x + y * seed) / 50.0).floor()
        };
        (0..POSTS * POSTS).map(position).map(height).collect()
    }

    #[test]
    fn triangles_fill_the_tile_within_the_bound_and_meet_their_neighbours() {
        for (seed, lattice, tolerance) in [(1.0, 4, 5.0), (2.3, 1, 0.3), (3.7, 32, 20.0), (0.4, 8, 0.0)] {
            let heights = hills(seed, 0);
            let triangles = triangulate(&heights, lattice, tolerance);
            assert!(triangles.iter().all(|&triangle| doubled_area(triangle) > 0));
            assert_eq!(triangles.iter().map(|&triangle| doubled_area(triangle)).sum::<i32>(), 2 * 64 * 64);
            for post in 0..POSTS * POSTS {
                let weights =
                    |&triangle: &[u16; 3]| turns(triangle).map(|[own, a, b]| (own, doubled_area([post, a, b])));
                let weights = triangles.iter().map(weights).find(|all| all.iter().all(|own| own.1 >= 0)).unwrap();
                let drawn = weights.iter().map(|&(own, weight)| heights[usize::from(own)] * weight as f32).sum::<f32>()
                    / weights.iter().map(|own| own.1 as f32).sum::<f32>();
                assert!((drawn - heights[usize::from(post)]).abs() <= tolerance + 1e-3);
            }
            let on_column = |triangles: &[[u16; 3]], x| {
                BTreeSet::from_iter(
                    triangles.as_flattened().iter().map(|&post| position(post)).filter(|at| at.x == x).map(|at| at.y),
                )
            };
            assert_eq!(on_column(&triangles, 64), on_column(&triangulate(&hills(seed, 1), lattice, tolerance), 0));
        }
    }

    #[test]
    fn a_plane_needs_no_more_than_the_lattice() {
        let heights: Vec<_> = (0..POSTS * POSTS).map(|post| position(post).dot(IVec2::new(30, -7)) as f32).collect();
        assert_eq!(triangulate(&heights, 4, 0.01).len(), 32);
    }
}
