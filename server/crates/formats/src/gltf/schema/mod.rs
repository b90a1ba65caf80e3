//! The parts of glTF's JSON that are read. Transforms are f64, since tiles put Earth-sized offsets in them.

use std::collections::HashMap;

use serde::Deserialize;

use crate::elements::Component;
use crate::model::Interpolation;

/// Declares structs whose members have their names in glTF.
macro_rules! objects {
    ($($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Deserialize)]
        $(#[$meta])*
        #[serde(rename_all = "camelCase")]
        pub(in crate::gltf) struct $name {
            $($(#[$field_meta])* pub(in crate::gltf) $field: $type),*
        }
    )*};
}

mod material;
mod metadata;

pub(super) use material::*;
pub(super) use metadata::*;

objects! {
    #[derive(Default)]
    #[serde(default)]
    Document {
        asset: Asset,
        extensions_required: Vec<String>,
        extensions: DocumentExtensions,
        scene: usize,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        skins: Vec<Skin>,
        animations: Vec<Animation>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<BufferView>,
        buffers: Vec<Buffer>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        images: Vec<Image>,
        samplers: Vec<Sampler>,
    }
    #[derive(Default)]
    Asset { version: String, #[serde(default)] copyright: serde_json::Value }
    #[derive(Default)]
    DocumentExtensions {
        #[serde(rename = "CESIUM_RTC")] rtc: Option<Rtc>,
        #[serde(rename = "EXT_structural_metadata")] metadata: Option<Metadata>,
        #[serde(rename = "EXT_feature_metadata")] draft_metadata: Option<Metadata>,
    }
    Rtc { center: [f64; 3] }
    Scene { #[serde(default)] nodes: Vec<usize> }
    Node {
        mesh: Option<usize>,
        skin: Option<usize>,
        weights: Option<Vec<f32>>,
        #[serde(default)] children: Vec<usize>,
        matrix: Option<[f64; 16]>,
        translation: Option<[f64; 3]>,
        rotation: Option<[f64; 4]>,
        scale: Option<[f64; 3]>,
        #[serde(default)] extensions: NodeExtensions,
    }
    #[derive(Default)]
    NodeExtensions {
        #[serde(rename = "EXT_mesh_gpu_instancing")] instancing: Option<Instancing>,
        #[serde(rename = "EXT_instance_features")] features: Option<FeatureSets>,
    }
    Instancing { attributes: HashMap<String, usize>, #[serde(default)] extensions: InstancingExtensions }
    #[derive(Default)]
    InstancingExtensions { #[serde(rename = "EXT_feature_metadata")] draft_features: Option<FeatureSets> }
    Mesh { primitives: Vec<Primitive>, #[serde(default)] weights: Vec<f32> }
    Primitive {
        attributes: HashMap<String, usize>,
        indices: Option<usize>,
        material: Option<usize>,
        mode: Option<u32>,
        #[serde(default)] targets: Vec<HashMap<String, usize>>,
        #[serde(default)] extensions: PrimitiveExtensions,
    }
    #[derive(Default)]
    PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")] draco: Option<Draco>,
        #[serde(rename = "CESIUM_primitive_outline")] outline: Option<Outline>,
        #[serde(rename = "KHR_gaussian_splatting")] splats: Option<Splatting>,
        #[serde(rename = "EXT_mesh_features")] features: Option<FeatureSets>,
        #[serde(rename = "EXT_feature_metadata")] draft_features: Option<FeatureSets>,
        #[serde(rename = "EXT_structural_metadata")] metadata: Option<MetadataUses>,
        #[serde(rename = "EXT_primitive_voxels")] voxels: Option<Voxels>,
    }
    Voxels { #[serde(default)] no_data: HashMap<String, Vec<serde_json::Value>> }
    Draco { buffer_view: usize, attributes: HashMap<String, u32> }
    Outline { indices: usize }
    Splatting { color_space: Option<String>, #[serde(default)] extensions: SplattingExtensions }
    #[derive(Default)]
    SplattingExtensions { #[serde(rename = "KHR_gaussian_splatting_compression_spz_2")] spz: Option<Spz> }
    Spz { buffer_view: usize }
    Skin { joints: Vec<usize>, inverse_bind_matrices: Option<usize> }
    Animation {
        name: Option<String>,
        #[serde(default)] channels: Vec<Channel>,
        #[serde(default)] samplers: Vec<Keyframes>,
    }
    Channel { sampler: usize, target: Target }
    Target { node: Option<usize>, path: String }
    Keyframes { input: usize, output: usize, #[serde(default)] interpolation: Interpolation }
    Accessor {
        buffer_view: Option<usize>,
        #[serde(default)] byte_offset: usize,
        /// In glTF 1.0.
        byte_stride: Option<usize>,
        component_type: Component,
        #[serde(default)] normalized: bool,
        count: usize,
        r#type: String,
        sparse: Option<Box<Sparse>>,
    }
    Sparse { count: usize, indices: SparsePart, values: SparsePart }
    SparsePart { buffer_view: usize, #[serde(default)] byte_offset: usize, component_type: Option<Component> }
    BufferView {
        buffer: usize,
        #[serde(default)] byte_offset: usize,
        byte_length: Option<usize>,
        byte_stride: Option<usize>,
        #[serde(default)] extensions: BufferViewExtensions,
    }
    #[derive(Default)]
    BufferViewExtensions {
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")] meshopt: Option<Box<Meshopt>>,
    }
    Meshopt {
        buffer: usize,
        #[serde(default)] byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        count: usize,
        mode: String,
        filter: Option<String>,
    }
    Buffer { uri: Option<String> }
}

impl Document {
    pub(super) fn metadata(&self) -> Option<&Metadata> {
        self.extensions.metadata.as_ref().or(self.extensions.draft_metadata.as_ref())
    }
}
