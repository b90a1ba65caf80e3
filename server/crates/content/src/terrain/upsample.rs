//! A child tile cut out of its parent's mesh, for where the data ends.

use farglobe_formats::{Post, TerrainMesh};
use farglobe_geo::TileId;
use glam::Vec3;
use rustc_hash::FxHashMap;

/// The same surface over the quarter that `child` covers.
pub(super) fn quarter(parent: &TerrainMesh, child: TileId) -> TerrainMesh {
    let (east, north) = (child.x % 2 == 1, child.y.is_multiple_of(2));
    let corner = Vec3::new(east.into(), north.into(), 0.0);
    let mut mesh = TerrainMesh::default();
    let mut known = FxHashMap::default();
    let (mut half, mut polygon) = (Vec::new(), Vec::new());
    for triangle in parent.indices.as_chunks::<3>().0 {
        clip(&triangle.map(|index| parent.posts[index as usize]), 0, east, &mut half);
        clip(&half, 1, north, &mut polygon);
        let mut index_of = |post: &Post| {
            *known.entry(post.uvh.to_array().map(f32::to_bits)).or_insert_with(|| {
                mesh.posts.push(Post { uvh: post.uvh * Vec3::new(2.0, 2.0, 1.0) - corner, ..*post });
                mesh.posts.len() as u32 - 1
            })
        };
        for i in 2..polygon.len() {
            let indices = [0, i - 1, i].map(|corner| index_of(&polygon[corner]));
            mesh.indices.extend(indices);
        }
    }
    mesh
}

/// Keeps the part of a convex polygon that lies above or below 0.5 on `axis` (Sutherland and Hodgman, 1974).
fn clip(polygon: &[Post], axis: usize, keep_upper: bool, kept: &mut Vec<Post>) {
    let inside = |post: &Post| if keep_upper { post.uvh[axis] - 0.5 } else { 0.5 - post.uvh[axis] };
    kept.clear();
    for (from, to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        if inside(from) >= 0.0 {
            kept.push(*from);
        }
        if inside(from) * inside(to) < 0.0 {
            // Always from the lower end, so that the triangles on both sides of an edge get the very same point.
            let (low, high) = if from.uvh[axis] < to.uvh[axis] { (from, to) } else { (to, from) };
            let t = (0.5 - low.uvh[axis]) / (high.uvh[axis] - low.uvh[axis]);
            let mut uvh = low.uvh + (high.uvh - low.uvh) * t;
            uvh[axis] = 0.5;
            kept.push(Post { uvh, normal: low.normal.lerp(high.normal, t).normalize_or_zero() });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descendants_fill_their_tile_and_stay_on_the_slope() {
        let height = |u: f64, v: f64| 100.0 + 300.0 * u + 50.0 * v;
        let post =
            |(u, v): (f32, f32)| Post { uvh: Vec3::new(u, v, height(u.into(), v.into()) as f32), normal: Vec3::Z };
        let posts = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0), (0.3, 0.7)].map(post).to_vec();
        let mut mesh = TerrainMesh { posts, indices: vec![0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4] };
        let mut tile = TileId::ROOTS[0];
        for quadrant in [0, 3, 0, 3, 1, 2, 2, 1] {
            tile = tile.children()[quadrant];
            mesh = quarter(&mesh, tile);
            let area = |triangle: &[u32; 3]| {
                let [a, b, c] = triangle.map(|i| mesh.posts[i as usize].uvh.truncate());
                (b - a).perp_dot(c - a) / 2.0
            };
            assert!((mesh.indices.as_chunks().0.iter().map(area).sum::<f32>() - 1.0).abs() < 1e-5);
            for Post { uvh, .. } in &mesh.posts {
                let in_root =
                    |cell: u32, within: f32| (f64::from(cell) + f64::from(within)) / f64::from(1 << tile.level);
                let expected = height(in_root(tile.x, uvh.x), in_root(tile.y_from_south(), uvh.y));
                assert!((f64::from(uvh.z) - expected).abs() < 1e-3);
            }
        }
    }
}
