//! Billboards' images, read and then drawn.
#![no_main]

use farglobe_memory::Ledger;
use farglobe_signs::Picture;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let claim = Ledger::new(256 << 20).claim();
    if let Ok(sign) = Picture::parse(bytes, &claim).and_then(|picture| picture.sign([96, 64])) {
        let bitmap = &sign.bitmap;
        assert!(bitmap.width <= 96 && bitmap.height <= 64);
        assert_eq!(bitmap.pixels.len(), 4 * (bitmap.width * bitmap.height) as usize);
    }
});
