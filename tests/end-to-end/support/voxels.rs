//! NumPy files and voxel sets.

use glam::DMat4;
use serde_json::{Value, json};

use super::asset::Asset;
use super::merged;
use super::service::Service;
use super::subtrees::{Cell, Tree};

/// `shape` is as NumPy writes it.
pub fn npy(kind: &str, is_fortran: bool, shape: &str, body: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{:117}\n", format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': {shape}, }}"));
    [&b"\x93NUMPY\x01\x00"[..], &(header.len() as u16).to_le_bytes(), header.as_bytes(), body].concat()
}

/// The `values` of a grid with so many cells along x, y and z.
pub fn values(size: [u32; 3], value: impl Fn([u32; 3]) -> Option<f64>) -> Value {
    let row = |y, z| Value::from_iter((0..size[0]).map(|x| value([x, y, z])));
    (0..size[2]).map(|z| Value::from_iter((0..size[1]).map(|y| row(y, z)))).collect()
}

/// A tile of the class `voxel`, whose property `a` has these values in the file's own order.
pub fn voxel_tile(numbers: &[f32]) -> Asset {
    let mut asset = Asset::default();
    let attributes = json!({"_A": asset.scalars(numbers)});
    let primitive = json!({"mode": 2147483647, "attributes": attributes, "extensions": {"EXT_primitive_voxels": {}}});
    asset.show(json!([primitive]), json!({}));
    let stored = json!({"class": "voxel", "properties": {"a": {"attribute": "_A"}}});
    asset.with(json!({
        "extensionsRequired": ["EXT_primitive_voxels", "EXT_structural_metadata"],
        "extensions": {"EXT_structural_metadata": {"propertyAttributes": [stored]}},
    }))
}

/// Its root has no `uri` yet. -1 is no data.
pub fn voxel_set(volume: Value, transform: DMat4, dimensions: [u32; 3]) -> Value {
    let property = json!({"type": "SCALAR", "componentType": "FLOAT32", "noData": -1});
    let extensions = json!({"3DTILES_content_voxels": {"dimensions": dimensions, "class": "voxel"}});
    json!({
        "asset": {"version": "1.1"},
        "schema": {"classes": {"voxel": {"properties": {"a": property}}}},
        "root": {"boundingVolume": volume, "transform": transform.to_cols_array(), "content": {"extensions": extensions}},
        "extensionsRequired": ["3DTILES_content_voxels"],
    })
}

impl Service {
    /// The object for a set of one tile.
    pub fn lone_voxels(&self, set: Value, tile: &Asset) -> Value {
        let set = merged(set, json!({"root": {"content": {"uri": self.keep(tile.glb())}}}));
        json!({"type": "voxels", "url": self.keep(set.to_string())})
    }

    pub fn tiled_voxels(&self, set: Value, tree: &Tree, numbers: impl Fn(Cell) -> Vec<f32>) -> Value {
        self.write_all(&tree.files(|cell| voxel_tile(&numbers(cell)).glb()));
        let set = merged(set, json!({"root": tree.root(json!({"boundingVolume": null}))}));
        json!({"type": "voxels", "url": self.keep(set.to_string())})
    }
}
