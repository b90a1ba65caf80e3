//! glTF, in two steps: parse it, then build it once the files that it names have been fetched.

mod features;
mod material;
mod meshopt;
mod primitive;
mod rig;
mod schema;
mod source;
mod splats;
mod textures;
mod upgrade;
mod voxels;

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use bytes::Bytes;
use farglobe_memory::{Claim, parsed_size};
use glam::DVec3;
use serde_json::Value;

use features::Tables;
use material::Materials;
use schema::Document;
use source::Source;
pub use voxels::UnreadVoxels;

use crate::metadata::Table;
use crate::model::ModelBuilder;
use crate::reader::Reader;
use crate::{Model, Part, Result, Schema, ensure, invalid, json, unsupported};

const SUPPORTED_EXTENSIONS: [&str; 25] = [
    // It only names moves that a program may make.
    "AGI_articulations",
    "CESIUM_RTC",
    "CESIUM_primitive_outline",
    "EXT_feature_metadata",
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_structural_metadata",
    "EXT_texture_webp",
    "KHR_blend",
    "KHR_draco_mesh_compression",
    "KHR_gaussian_splatting",
    "KHR_gaussian_splatting_compression_spz_2",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_common",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_specular",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_techniques_webgl",
    "KHR_texture_basisu",
    "KHR_texture_transform",
];
/// Only a voxel set can use these.
const VOXEL_EXTENSIONS: [&str; 4] =
    ["EXT_implicit_cylinder_region", "EXT_implicit_ellipsoid_region", "EXT_primitive_voxels", "KHR_implicit_shapes"];
const MAX_PARTS: usize = 100_000;
/// More than a view may draw. Finding a model's bounds takes a step for each.
const MAX_COPIES: usize = 10_000_000;

pub struct Gltf {
    document: Document,
    binary_chunk: Option<Bytes>,
    pub(crate) offset: DVec3,
    pub(crate) batch_table: Option<Table>,
    /// Whether KTX2 textures are to stay compressed, where they can.
    pub keeps_blocks: bool,
}

impl Gltf {
    pub(crate) fn from_glb(bytes: &Bytes, claim: &Claim) -> Result<Self> {
        let mut reader = Reader::at(bytes, 0);
        ensure!(reader.take(4)? == b"glTF", "holds no binary glTF");
        let [version, _length, length]: [u32; 3] = reader.read()?;
        if !matches!(version, 1 | 2) {
            return Err(unsupported(format!("glTF version {version}")));
        }
        let kind = reader.take(4)?;
        ensure!(kind == if version == 1 { &[0; 4] } else { b"JSON" }, "the binary glTF does not begin with its JSON");
        let text = reader.take(length as usize)?;
        let body = reader.rest();
        let binary = match reader.read::<[[u8; 4]; 2]>() {
            _ if version == 1 => Some(body),
            Ok([length, kind]) if &kind == b"BIN\0" => Some(reader.take(u32::from_le_bytes(length) as usize)?),
            _ => None,
        };
        Self::from_json(text, binary.map(|chunk| bytes.slice_ref(chunk)), claim)
    }

    pub(crate) fn from_json(text: &[u8], binary_chunk: Option<Bytes>, claim: &Claim) -> Result<Self> {
        claim.grow(parsed_size(text))?;
        let document: Document = match json::<Document>(text) {
            Ok(document) if document.asset.version.starts_with('2') => document,
            outcome => match json::<Value>(text) {
                Ok(old) if old["meshes"].is_object() => json(upgrade::from_version_1(old)?.to_string().as_bytes())?,
                _ => return Err(outcome.err().unwrap_or(invalid!("is neither a tileset (it has no root) nor glTF"))),
            },
        };
        let is_known = |name: &str| SUPPORTED_EXTENSIONS.contains(&name) || VOXEL_EXTENSIONS.contains(&name);
        if let Some(name) = document.extensions_required.iter().find(|name| !is_known(name)) {
            return Err(unsupported(format!("the required extension {name}")));
        }
        let offset = document.extensions.rtc.as_ref().map_or(DVec3::ZERO, |rtc| rtc.center.into());
        Ok(Self { document, binary_chunk, offset, batch_table: None, keeps_blocks: false })
    }

    pub fn has_compressed_textures(&self) -> bool {
        self.document.textures.iter().any(|texture| texture.is_compressed())
    }

    /// The URIs whose bytes `build` needs.
    pub fn references(&self) -> BTreeSet<String> {
        let Document { buffers, buffer_views, images, textures, .. } = &self.document;
        // A compressed view also names a fallback, which is not read.
        let read = buffer_views.iter().map(|view| view.extensions.meshopt.as_ref().map_or(view.buffer, |m| m.buffer));
        let buffers = read.filter_map(|index| Some(&buffers.get(index)?.uri));
        let images = textures.iter().filter_map(|texture| Some(&images.get(texture.image()?)?.uri));
        let schema = self.document.metadata().map(|metadata| &metadata.schema_uri);
        let uris: BTreeSet<&String> = buffers.chain(images).chain(schema).flatten().collect();
        uris.into_iter().cloned().collect()
    }

    pub fn build(self, files: &HashMap<String, Bytes>, max_vertices: usize, claim: &Claim) -> Result<Model> {
        let document = &self.document;
        if let Some(name) = document.extensions_required.iter().find(|name| VOXEL_EXTENSIONS.contains(&&***name)) {
            return Err(unsupported(format!("the required extension {name}, outside a voxel set,")));
        }
        let source = Source::new(document, self.binary_chunk.as_deref(), files, claim);
        let schema_uri = document.metadata().and_then(|metadata| metadata.schema_uri.as_ref());
        let schema = schema_uri.map(|uri| Schema::parse(source.file(Some(uri))?, claim)).transpose()?;
        let mut model = ModelBuilder::new(max_vertices, claim);
        let tables =
            Tables::new(&source, schema.as_ref(), self.batch_table.map(|table| model.features.add_table(table)));
        let mut builder = Builder { source: &source, model, materials: Materials::default(), tables };

        let (rig, shown) = rig::read(&source)?;
        let (mut meshes, mut copy_count) = (HashMap::new(), 0);
        for (index, node) in shown.into_iter().map(|index| (index, &document.nodes[index])) {
            let Some(mesh) = node.mesh else { continue };
            let built = match meshes.entry(mesh) {
                Entry::Occupied(built) => built.into_mut(),
                Entry::Vacant(slot) => slot.insert(builder.mesh(mesh).map_err(|e| invalid!("meshes[{mesh}]: {e}"))?),
            };
            let instances = builder.instances(node).map_err(|error| invalid!("nodes[{index}]: {error}"))?;
            let skin = node.skin.map(|skin| item(&rig.skins, skin, "skin").map(|_| skin)).transpose()?;
            copy_count += built.primitives.len() * instances.as_ref().map_or(1, |copies| copies.len())
                + built.splats.iter().map(|splats| splats.list.len()).sum::<usize>();
            ensure!(copy_count <= MAX_COPIES, "draws more than {MAX_COPIES} copies of primitives and splats");
            let model = &mut builder.model;
            if instances.as_ref().is_none_or(|copies| !copies.is_empty()) {
                let has_instance_features = instances.iter().any(|copies| copies.iter().any(|copy| copy.slot > 0));
                let part = |primitive| Part {
                    primitive,
                    node: index,
                    skin,
                    instances: instances.clone(),
                    has_instance_features,
                };
                model.parts.extend(built.primitives.clone().map(part));
            }
            model.splats.extend(built.splats.iter().map(|splats| (splats.clone(), index)));
            ensure!(model.parts.len() + model.splats.len() <= MAX_PARTS, "draws more than {MAX_PARTS} primitives");
        }
        let Builder { mut model, materials, tables, .. } = builder;
        (model.materials, model.data.images) = materials.finish(&source, self.keeps_blocks)?;
        let copyright = crate::service::plain_text(document.asset.copyright.as_str().unwrap_or_default());
        let model = model.finish(rig);
        Ok(Model {
            offset: self.offset,
            byte_size: model.byte_size + tables.byte_size() + copyright.len(),
            copyright,
            ..model
        })
    }
}

struct Builder<'a> {
    source: &'a Source<'a>,
    model: ModelBuilder<'a>,
    materials: Materials,
    tables: Tables<'a>,
}

fn item<'a, T>(list: &'a [T], index: usize, kind: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| invalid!("there is no {kind} {index}"))
}

#[cfg(test)]
mod tests;
