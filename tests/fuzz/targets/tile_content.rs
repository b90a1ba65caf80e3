//! Tilesets, b3dm, batch tables and glTF, with Draco and images inside.
#![no_main]

use farglobe_formats::{MAX_VERTICES, TileContent};
use farglobe_memory::Ledger;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(TileContent::Gltf(gltf)) = TileContent::parse(bytes.to_vec().into()) else { return };
    let files = gltf.references().into_iter().map(|name| (name, bytes.to_vec().into())).take(8).collect();
    let Ok(model) = gltf.build(&files, MAX_VERTICES, &Ledger::new(64 << 20).claim()) else { return };
    for feature in [0, 1, 9, u32::MAX as usize] {
        model.features.as_ref().map(|table| table.properties(feature));
    }
    // What the renderer relies on.
    let data = model.data.into_source().unwrap();
    assert!(data.indices.iter().all(|&index| (index as usize) < data.vertices.len()));
    assert!(data.images.iter().flatten().all(|image| image.pixels.len() == (image.width * image.height) as usize * image.channels as usize));
    assert!(model.materials.iter().flat_map(|material| material.maps).flatten().all(|map| map.image < data.images.len()));
    for primitive in model.parts.iter().map(|part| &part.primitive) {
        assert!(primitive.indices.end as usize <= data.indices.len() && primitive.material < model.materials.len());
    }
});
