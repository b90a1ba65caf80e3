//! Triangles that fill rings in a plane and meet corner to corner.

use glam::DVec2;
use rustc_hash::FxHashMap;

use crate::figure::edges;

/// Positive for a ring that runs counter-clockwise.
pub fn twice_area(ring: impl IntoIterator<Item = DVec2>) -> f64 {
    let mut ring = ring.into_iter();
    let first = ring.next().unwrap_or_default();
    ring.fold((0.0, DVec2::ZERO), |(sum, last), point| (sum + last.perp_dot(point - first), point - first)).0
}

pub fn coordinates(points: &[DVec2]) -> &[[f64; 2]] {
    bytemuck::cast_slice(points)
}

/// Counter-clockwise triangles for an open ring and the holes that start at `holes`. Points along a straight edge are
/// left out unless `keeps_all`.
pub fn triangulate(points: &[DVec2], holes: &[u32], keeps_all: bool) -> Vec<[u32; 3]> {
    let mut indices = Vec::new();
    earcut::Earcut::new().earcut_slice(coordinates(points), holes, &mut indices);
    let mut triangles = indices.as_chunks::<3>().0.to_vec();
    if triangles.iter().map(|triangle| twice_area(triangle.map(|i| points[i as usize]))).sum::<f64>() < 0.0 {
        triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }
    if !triangles.is_empty() && triangles.len() + 2 != points.len() + 2 * holes.len() {
        mend(points, &mut triangles, keeps_all);
    }
    triangles
}

/// The edges that have a triangle on their left alone, in order.
pub fn boundary(triangles: impl IntoIterator<Item = [u32; 3]>) -> Vec<(u32, u32)> {
    let mut balance = FxHashMap::<(u32, u32), i32>::default();
    for (a, b) in triangles.into_iter().flat_map(edges).filter(|(a, b)| a != b) {
        let key = (a.min(b), a.max(b));
        let sum = balance.remove(&key).unwrap_or(0) + if a < b { 1 } else { -1 };
        if sum != 0 {
            balance.insert(key, sum);
        }
    }
    let directed = |((a, b), sum): (_, i32)| {
        std::iter::repeat_n(if sum > 0 { (a, b) } else { (b, a) }, sum.unsigned_abs() as usize)
    };
    let mut loose: Vec<_> = balance.into_iter().flat_map(directed).collect();
    loose.sort_unstable();
    loose
}

/// Ear clipping skips points that are in line with their neighbours. Once the plane is bent round the globe, an edge
/// that runs past such a point would leave a crack, so it is split there.
fn mend(points: &[DVec2], triangles: &mut Vec<[u32; 3]>, keeps_all: bool) {
    let key = |axis: usize, i: u32| (points[i as usize][axis], points[i as usize][1 - axis]);
    let sort = |axis: usize, mut order: Vec<u32>| {
        order.sort_unstable_by(|&a, &b| key(axis, a).partial_cmp(&key(axis, b)).unwrap_or(std::cmp::Ordering::Equal));
        order
    };
    let mut is_wanted = vec![keeps_all; points.len()];
    triangles.as_flattened().iter().for_each(|&i| is_wanted[i as usize] = true);
    let mut by_x = sort(0, (0..points.len() as u32).filter(|&i| is_wanted[i as usize]).collect());
    let mut same: Vec<u32> = (0..points.len() as u32).collect();
    by_x.dedup_by(|&mut later, &mut kept| {
        let is_same = points[later as usize] == points[kept as usize];
        same[later as usize] = if is_same { kept } else { later };
        is_same
    });
    triangles.as_flattened_mut().iter_mut().for_each(|i| *i = same[*i as usize]);
    let orders = [sort(1, by_x.clone()), by_x];

    let mut passed = FxHashMap::default();
    for (a, b) in boundary(triangles.iter().copied()).into_iter().filter(|(a, b)| a.abs_diff(*b) > 1) {
        let between = |axis: usize| {
            let order = &orders[1 - axis];
            let [from, to] = [a, b].map(|end| order.partition_point(|&i| key(axis, i) < key(axis, end)));
            &order[from.min(to) + 1..from.max(to)]
        };
        let (start, span) = (points[a as usize], points[b as usize] - points[a as usize]);
        let share = |i: u32| (points[i as usize] - start).dot(span) / span.length_squared();
        let is_on_edge = |&i: &u32| {
            span.perp_dot(points[i as usize] - start).abs() <= 1e-12 * span.length_squared()
                && (0.0..1.0).contains(&share(i))
        };
        let candidates = std::cmp::min_by_key(between(0), between(1), |run| run.len());
        let mut stops: Vec<u32> = candidates.iter().copied().filter(is_on_edge).collect();
        if !stops.is_empty() {
            stops.sort_by(|&i, &j| share(i).total_cmp(&share(j)));
            passed.insert((a, b), stops);
        }
    }
    let mut next = 0;
    while next < triangles.len() && !passed.is_empty() {
        let [a, b, c] = triangles[next];
        let split =
            [[a, b, c], [b, c, a], [c, a, b]].into_iter().find_map(|t| Some((t, passed.remove(&(t[0], t[1]))?)));
        let Some(([from, to, apex], stops)) = split else {
            next += 1;
            continue;
        };
        triangles[next] = [from, stops[0], apex];
        triangles.extend(stops.iter().zip(stops[1..].iter().chain([&to])).map(|(&a, &b)| [a, b, apex]));
    }
}
