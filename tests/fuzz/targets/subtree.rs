//! The subtrees of implicit tilesets, with their metadata.
#![no_main]

#[expect(dead_code, reason = "it has a part for each target")]
mod sound;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(sound::subtree(bytes)));
