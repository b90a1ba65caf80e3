//! Voxel sets, their tiles, and NumPy arrays.
#![no_main]

#[expect(dead_code, reason = "it has a part for each target")]
mod sound;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop((sound::voxel_file(bytes), sound::voxel_tile(bytes))));
