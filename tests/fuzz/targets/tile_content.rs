//! Tilesets, every kind of tile, and glTF, with all that they hold.
#![no_main]

#[expect(dead_code, reason = "it has a part for each target")]
mod sound;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(sound::content(bytes)));
