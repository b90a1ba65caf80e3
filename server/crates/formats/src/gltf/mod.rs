//! glTF 2.0, in two steps: parse it, then build it once the files that it names have been fetched.

mod accessor;
mod draco;
mod material;
mod primitive;
mod schema;

use std::collections::{BTreeSet, HashMap};

use bytes::Bytes;
use farglobe_memory::Claim;
use glam::{DMat4, DQuat, DVec3};

pub(crate) use accessor::Component;
use material::Materials;
use schema::{Document, Node};

use crate::reader::Reader;
use crate::{BatchTable, Model, ModelData, Part, Result, Staged, ensure, invalid, json, unsupported};

const SUPPORTED_EXTENSIONS: [&str; 8] = [
    "CESIUM_RTC",
    "EXT_mesh_features",
    "EXT_structural_metadata",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];
/// For a whole model: it keeps its buffers within the 256 MiB that every adapter allows.
pub const MAX_VERTICES: usize = 7_000_000;
const MAX_PARTS: usize = 100_000;

pub struct Gltf {
    document: Document,
    binary_chunk: Option<Bytes>,
    pub(crate) offset: DVec3,
    pub(crate) features: Option<BatchTable>,
}

impl Gltf {
    pub(crate) fn from_glb(bytes: &Bytes) -> Result<Self> {
        let mut reader = Reader::at(bytes, 0);
        ensure!(reader.take(4)? == b"glTF", "holds no binary glTF");
        let [version, _length]: [u32; 2] = reader.read()?;
        if version != 2 {
            return Err(unsupported(format!("glTF version {version}")));
        }
        let length = reader.length()?;
        ensure!(reader.take(4)? == b"JSON", "the binary glTF does not begin with its JSON");
        let text = reader.take(length)?;
        let binary = match reader.read::<[[u8; 4]; 2]>() {
            Ok([length, kind]) if &kind == b"BIN\0" => Some(reader.take(u32::from_le_bytes(length) as usize)?),
            _ => None,
        };
        Self::from_json(text, binary.map(|chunk| bytes.slice_ref(chunk)))
    }

    pub(crate) fn from_json(text: &[u8], binary_chunk: Option<Bytes>) -> Result<Self> {
        let document: Document = json(text)?;
        ensure!(document.asset.version.starts_with('2'), "is neither a tileset (it has no root) nor glTF 2.0");
        if let Some(name) = document.extensions_required.iter().find(|name| !SUPPORTED_EXTENSIONS.contains(&&***name)) {
            return Err(unsupported(format!("the required extension {name}")));
        }
        let offset = document.extensions.rtc.as_ref().map_or(DVec3::ZERO, |rtc| rtc.center.into());
        Ok(Self { document, binary_chunk, offset, features: None })
    }

    /// The URIs whose bytes `build` needs.
    pub fn references(&self) -> BTreeSet<String> {
        let Document { buffers, images, textures, .. } = &self.document;
        let used_images = textures.iter().filter_map(|texture| images.get(texture.image()?));
        buffers.iter().map(|buffer| &buffer.uri).chain(used_images.map(|image| &image.uri)).flatten().cloned().collect()
    }

    pub fn build(self, files: &HashMap<String, Bytes>, max_vertices: usize, claim: &Claim) -> Result<Model> {
        let source = Source {
            document: &self.document,
            binary_chunk: self.binary_chunk.as_deref(),
            files,
            max_vertices: max_vertices.min(MAX_VERTICES),
            claim,
        };
        let mut data = ModelData::default();
        let mut materials = Materials::default();
        let mut meshes = HashMap::new();
        let mut parts = Vec::new();
        for (mesh, transform) in placed_meshes(&self.document)? {
            if let std::collections::hash_map::Entry::Vacant(slot) = meshes.entry(mesh) {
                let primitives = &item(&self.document.meshes, mesh, "mesh")?.primitives;
                let built = primitives.iter().map(|json| primitive::build(&source, json, &mut materials, &mut data));
                slot.insert(built.collect::<Result<Vec<_>>>().map_err(|error| invalid!("meshes[{mesh}]: {error}"))?);
            }
            parts.extend(meshes[&mesh].iter().flatten().map(|(primitive, middle)| Part {
                primitive: primitive.clone(),
                transform: transform * DMat4::from_translation(*middle),
            }));
            ensure!(parts.len() <= MAX_PARTS, "draws more than {MAX_PARTS} primitives");
        }
        let (materials, images) = materials.finish(&source)?;
        data.images = images;
        let copyright = self.document.asset.copyright.as_str().unwrap_or_default().to_owned();
        let byte_size = copyright.len()
            + size_of_val(&data.vertices[..])
            + size_of_val(&data.indices[..])
            + size_of_val(&parts[..])
            + data.images.iter().flatten().map(|level| level.pixels.len()).sum::<usize>()
            + self.features.as_ref().map_or(0, |table| table.byte_size);
        Ok(Model {
            parts,
            materials,
            offset: self.offset,
            features: self.features,
            copyright,
            data: Staged::new(data),
            byte_size,
        })
    }
}

/// A document and the bytes that it points into.
struct Source<'a> {
    document: &'a Document,
    binary_chunk: Option<&'a [u8]>,
    files: &'a HashMap<String, Bytes>,
    max_vertices: usize,
    claim: &'a Claim,
}

impl<'a> Source<'a> {
    fn file(&self, uri: Option<&String>) -> Result<&'a [u8]> {
        let bytes = uri.map_or(self.binary_chunk, |uri| self.files.get(uri).map(|bytes| &bytes[..]));
        bytes.ok_or_else(|| invalid!("a buffer has neither a uri nor a binary chunk"))
    }

    /// A buffer view's bytes and stride.
    fn view(&self, index: usize) -> Result<(&'a [u8], Option<usize>)> {
        let view = item(&self.document.buffer_views, index, "buffer view")?;
        let buffer = self.file(item(&self.document.buffers, view.buffer, "buffer")?.uri.as_ref())?;
        let bytes = Reader::at(buffer, view.byte_offset).take(view.byte_length);
        Ok((bytes.map_err(|error| invalid!("bufferViews[{index}]: {error}"))?, view.byte_stride.filter(|&s| s > 0)))
    }
}

fn item<'a, T>(list: &'a [T], index: usize, kind: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| invalid!("there is no {kind} {index}"))
}

/// Each mesh that the default scene shows, with its transform.
fn placed_meshes(document: &Document) -> Result<Vec<(usize, DMat4)>> {
    let roots = document.scenes.get(document.scene).map_or(&[][..], |scene| &scene.nodes);
    let mut stack: Vec<_> = roots.iter().rev().map(|&node| (node, DMat4::IDENTITY)).collect();
    let mut seen = vec![false; document.nodes.len()];
    let mut placed = Vec::new();
    while let Some((index, parent)) = stack.pop() {
        let node = item(&document.nodes, index, "node")?;
        ensure!(!std::mem::replace(&mut seen[index], true), "nodes[{index}] is its own ancestor or has two parents");
        if node.skin.is_some() || node.extensions.instancing.is_some() {
            return Err(unsupported(format!("nodes[{index}]: a skinned or instanced mesh")));
        }
        let transform = parent * local_transform(node);
        if let Some(mesh) = node.mesh {
            let weights = node.weights.as_ref().unwrap_or(&item(&document.meshes, mesh, "mesh")?.weights);
            if weights.iter().any(|&weight| weight != 0.0) {
                return Err(unsupported(format!("nodes[{index}]: a morphed mesh")));
            }
            placed.push((mesh, transform));
        }
        stack.extend(node.children.iter().rev().map(|&child| (child, transform)));
    }
    Ok(placed)
}

fn local_transform(node: &Node) -> DMat4 {
    node.matrix.as_ref().map(DMat4::from_cols_array).unwrap_or_else(|| {
        DMat4::from_scale_rotation_translation(
            node.scale.map_or(DVec3::ONE, DVec3::from),
            node.rotation.map_or(DQuat::IDENTITY, DQuat::from_array),
            node.translation.map_or(DVec3::ZERO, DVec3::from),
        )
    })
}

#[cfg(test)]
mod tests;
