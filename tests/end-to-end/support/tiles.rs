//! The binary tile formats of 3D Tiles 1.0.

use bytemuck::Pod;
use serde_json::{Value, json};

use super::fixtures::{padded, words};
use super::merged;

/// A feature table or a batch table.
#[derive(Clone, Default)]
pub struct Table {
    pub header: Value,
    pub binary: Vec<u8>,
}

pub fn table(header: Value) -> Table {
    Table { header, binary: Vec::new() }
}

impl Table {
    pub fn column(self, name: &str, items: &[impl Pod]) -> Self {
        self.typed_column(name, items, json!({}))
    }

    pub fn typed_column(mut self, name: &str, items: &[impl Pod], members: Value) -> Self {
        self.header[name] = merged(json!({"byteOffset": self.binary.len()}), members);
        self.binary.extend(bytemuck::cast_slice::<_, u8>(items));
        self.binary.resize(self.binary.len().next_multiple_of(8), 0);
        self
    }
}

/// `more` ends the header.
pub fn tile_file(magic: &[u8], more: &[usize], features: &Table, batch: &Table, rest: &[u8]) -> Vec<u8> {
    let sections = [&padded(&features.header, 8), &features.binary, &padded(&batch.header, 8), &batch.binary];
    let body =
        [words(&sections.map(Vec::len)), words(more), sections.map(Vec::as_slice).concat(), rest.into()].concat();
    [magic, &words(&[1, 12 + body.len()]), &body].concat()
}

/// The feature table of some points at height 0.
pub fn points(places: &[[i32; 2]]) -> Table {
    let positions = Vec::from_iter(places.iter().map(|&[x, y]| [x as f32, y as f32, 0.0]));
    table(json!({"POINTS_LENGTH": places.len()})).column("POSITION", &positions)
}

pub fn instances(places: &[[i32; 2]]) -> Table {
    let Table { header, binary } = points(places);
    Table { header: merged(header, json!({"POINTS_LENGTH": null, "INSTANCES_LENGTH": places.len()})), binary }
}

pub fn pnts(features: &Table, batch: &Table) -> Vec<u8> {
    tile_file(b"pnts", &[], features, batch, &[])
}

/// `gltf` is a binary glTF, or the URI of any.
pub fn i3dm(features: &Table, batch: &Table, gltf: &[u8]) -> Vec<u8> {
    tile_file(b"i3dm", &[gltf.starts_with(b"glTF").into()], features, batch, gltf)
}

pub fn cmpt(tiles: &[Vec<u8>]) -> Vec<u8> {
    [&b"cmpt"[..], &words(&[1, 16 + tiles.concat().len(), tiles.len()]), &tiles.concat()].concat()
}
