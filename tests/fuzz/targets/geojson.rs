//! GeoJSON and TopoJSON.
#![no_main]

mod vector;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| vector::read(farglobe_protocol::object::VectorFormat::Geojson, bytes));
