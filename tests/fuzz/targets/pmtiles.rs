//! PMTiles: its header, metadata and root directory, and what that leads to.
#![no_main]

use farglobe_formats::{Lead, PmTiles};
use farglobe_geo::TileId;
use farglobe_memory::Ledger;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(header) = PmTiles::parse(bytes) else { return };
    let claim = Ledger::new(64 << 20).claim();
    let part = |range: &std::ops::Range<u64>| bytes.get(range.start as usize..range.end as usize).unwrap_or_default();
    _ = header.credit(part(&header.metadata), &claim);
    let Ok(root) = header.directory(part(&header.root), &claim) else { return };
    for tile in [None, Some(TileId { level: 1, x: 1, y: 0 }), Some(TileId { level: 30, x: (1 << 30) - 1, y: 5 })] {
        match root.find(tile) {
            Some(Lead::Tile(range)) => _ = header.tile(part(&range), &claim),
            Some(Lead::Directory(range)) => _ = header.directory(part(&range), &claim).map(|leaf| leaf.find(tile)),
            None => {}
        }
    }
});
