//! `layer.json`.
#![no_main]

use farglobe_formats::TerrainLayer;
use farglobe_geo::TileId;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(layer) = TerrainLayer::parse(bytes) else { return };
    for tile in [TileId::ROOTS[1], TileId { level: 23, x: 5, y: (1 << 23) - 1 }] {
        layer.reference(tile);
        layer.available.as_ref().map(|list| list.has(0, tile));
    }
});
