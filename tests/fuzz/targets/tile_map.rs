//! `tilemapresource.xml`.
#![no_main]

use farglobe_formats::TileMap;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(map) = TileMap::parse(bytes) else { return };
    assert!(map.area.width() > 0.0 && map.area.height() > 0.0);
    map.tiling.covering(&map.area, *map.levels.end()).take(4).for_each(|tile| drop(map.reference(tile)));
});
