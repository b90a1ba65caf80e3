//! What hangs from a tile's sides, to hide the cracks between tiles whose edges differ.

use farglobe_formats::{Post, TerrainMesh};
use glam::Vec3;

/// Of a mesh's skirts, in geometric errors.
pub(super) const DEPTH: f64 = 5.0;
/// In tile widths. Leaning out a little, skirts also close rounding gaps that are seen from straight above.
const LEAN: f32 = 2e-4;

pub(super) fn add(mesh: &mut TerrainMesh, depth: f32) {
    hang(mesh, LEAN, |height| height - depth);
}

/// They stand inside the skirts that are added later.
pub(super) fn add_walls(mesh: &mut TerrainMesh, lowest: f32) {
    hang(mesh, LEAN / 2.0, |_| lowest);
}

/// `foot` gives the height that is reached from each post's.
fn hang(mesh: &mut TerrainMesh, lean: f32, foot: impl Fn(f32) -> f32) {
    for first in (0..mesh.indices.len()).step_by(3) {
        for corner in 0..3 {
            let [a, b] = [corner, (corner + 1) % 3].map(|corner| mesh.indices[first + corner]);
            let [from, to] = [a, b].map(|index| mesh.posts[index as usize]);
            let on_side = |&axis: &usize| from.uvh[axis] == to.uvh[axis] && [0.0, 1.0].contains(&from.uvh[axis]);
            let Some(axis) = (0..2).find(on_side) else { continue };
            let (below, outward) = (mesh.posts.len() as u32, Vec3::AXES[axis] * (from.uvh[axis] * 2.0 - 1.0) * lean);
            mesh.posts.extend([from, to].map(|post| Post { uvh: post.uvh.with_z(foot(post.uvh.z)) + outward, ..post }));
            mesh.indices.extend([b, a, below, b, below, below + 1]);
        }
    }
}
