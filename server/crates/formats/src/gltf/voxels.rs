//! `EXT_primitive_voxels`, as a tile of a voxel set, which says its shape and its size.

use std::collections::{BTreeSet, HashMap};

use bytes::Bytes;
use farglobe_memory::Claim;

use super::{Gltf, Source};
use crate::metadata::Property;
use crate::{Result, VoxelCells, VoxelSet, ensure, invalid, unsupported};

pub struct UnreadVoxels(Gltf);

impl UnreadVoxels {
    pub fn parse(bytes: &Bytes, claim: &Claim) -> Result<Self> {
        match bytes.first_chunk() {
            Some(b"glTF") => Gltf::from_glb(bytes, claim).map(Self),
            Some(b"voxl") => Err(unsupported("voxl content")),
            _ => Gltf::from_json(bytes, None, claim).map(Self),
        }
    }

    /// The URIs whose bytes `read` needs. The set has the schema already.
    pub fn references(&self) -> BTreeSet<String> {
        let schema = self.0.document.metadata().and_then(|metadata| metadata.schema_uri.as_ref());
        self.0.references().into_iter().filter(|uri| Some(uri) != schema).collect()
    }

    pub fn read(&self, set: &VoxelSet, files: &HashMap<String, Bytes>, claim: &Claim) -> Result<VoxelCells> {
        let document = &self.0.document;
        let source = Source::new(document, self.0.binary_chunk.as_deref(), files, claim);
        let mut primitives = document.meshes.iter().flat_map(|mesh| &mesh.primitives);
        let found = primitives.find_map(|primitive| Some((primitive, primitive.extensions.voxels.as_ref()?)));
        let (primitive, voxels) = found.ok_or_else(|| invalid!("has no primitive with EXT_primitive_voxels"))?;
        let mut uses = document.metadata().into_iter().flat_map(|metadata| &metadata.property_attributes);
        let stored = uses.find(|stored| stored.class == set.class);
        let stored = stored.ok_or_else(|| invalid!("has no property attributes of the class {:?}", set.class))?;
        let table = set.schema.table_of(&set.class, claim, |name, class| {
            let Some(stored) = stored.properties.get(name) else { return Ok(None) };
            let accessor = primitive.attributes.get(&stored.attribute);
            let elements = source.accessor(*accessor.ok_or_else(|| invalid!("its attribute is missing"))?)?;
            ensure!(elements.count == set.order.rows, "has {} values for {} cells", elements.count, set.order.rows);
            let class = class.overridden(&stored.offset, &stored.scale);
            let class = class.with_no_data(voxels.no_data.get(&stored.attribute));
            Ok(Some(Property::numbers(&elements, Some(&class))))
        })?;
        Ok(VoxelCells { order: set.order, table })
    }
}
