//! Heightmaps, and heights coded as colours.
#![no_main]

use farglobe_formats::{HeightCoding, Heightmap};
use farglobe_memory::Ledger;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let picture = || HeightCoding::Terrarium.decode(bytes, &Ledger::new(16 << 20).claim());
    let Ok(heights) = Heightmap::decode(bytes).map(|map| map.posts).or_else(|_| picture()) else { return };
    assert!(heights.sample([0.3, 70.0].into()).is_finite());
});
