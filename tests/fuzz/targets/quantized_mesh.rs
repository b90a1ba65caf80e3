//! Terrain tiles.
#![no_main]

use farglobe_formats::TerrainMesh;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok((mesh, _)) = TerrainMesh::decode(bytes) else { return };
    assert!(mesh.heights().iter().all(|height| height.is_finite()));
    assert!(mesh.posts.iter().all(|post| post.uvh.is_finite() && post.normal.is_finite()));
    mesh.height_at([0.3, 0.6].into());
});
