//! The parts of glTF's JSON that are read. Transforms are f64, since tiles put Earth-sized offsets in them.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Component;

/// Declares structs whose members have their names in glTF.
macro_rules! objects {
    ($($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Deserialize)]
        $(#[$meta])*
        #[serde(rename_all = "camelCase")]
        pub(super) struct $name {
            $($(#[$field_meta])* pub(super) $field: $type),*
        }
    )*};
}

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
    DocumentExtensions { #[serde(rename = "CESIUM_RTC")] rtc: Option<Rtc> }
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
    NodeExtensions { #[serde(rename = "EXT_mesh_gpu_instancing")] instancing: Option<IgnoredAny> }
    Mesh { primitives: Vec<Primitive>, #[serde(default)] weights: Vec<f32> }
    Primitive {
        attributes: HashMap<String, usize>,
        indices: Option<usize>,
        material: Option<usize>,
        mode: Option<u32>,
        #[serde(default)] extensions: PrimitiveExtensions,
    }
    #[derive(Default)]
    PrimitiveExtensions { #[serde(rename = "KHR_draco_mesh_compression")] draco: Option<Draco> }
    Draco { buffer_view: usize, attributes: HashMap<String, u32> }
    Accessor {
        buffer_view: Option<usize>,
        #[serde(default)] byte_offset: usize,
        component_type: Component,
        #[serde(default)] normalized: bool,
        count: usize,
        r#type: String,
        sparse: Option<IgnoredAny>,
    }
    BufferView { buffer: usize, #[serde(default)] byte_offset: usize, byte_length: usize, byte_stride: Option<usize> }
    Buffer { uri: Option<String> }
    #[derive(Default)]
    #[serde(default)]
    Material {
        pbr_metallic_roughness: MetallicRoughness,
        normal_texture: Option<TextureUse>,
        occlusion_texture: Option<TextureUse>,
        emissive_texture: Option<TextureUse>,
        emissive_factor: [f32; 3],
        alpha_mode: AlphaMode,
        alpha_cutoff: Option<f32>,
        double_sided: bool,
        extensions: MaterialExtensions,
    }
    #[derive(Default)]
    MetallicRoughness {
        base_color_factor: Option<[f32; 4]>,
        base_color_texture: Option<TextureUse>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Option<TextureUse>,
    }
    #[derive(Default)]
    MaterialExtensions {
        #[serde(rename = "KHR_materials_unlit")] unlit: Option<IgnoredAny>,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")] specular_glossiness: Option<IgnoredAny>,
    }
    TextureUse {
        index: usize,
        #[serde(default)] tex_coord: u32,
        scale: Option<f32>,
        strength: Option<f32>,
        #[serde(default)] extensions: TextureUseExtensions,
    }
    #[derive(Default)]
    TextureUseExtensions { #[serde(rename = "KHR_texture_transform")] transform: Option<TextureTransform> }
    TextureTransform {
        #[serde(default)] offset: [f32; 2],
        #[serde(default)] rotation: f32,
        scale: Option<[f32; 2]>,
        tex_coord: Option<u32>,
    }
    Texture { source: Option<usize>, sampler: Option<usize>, #[serde(default)] extensions: TextureExtensions }
    #[derive(Default)]
    TextureExtensions { #[serde(rename = "EXT_texture_webp")] webp: Option<OtherSource> }
    OtherSource { source: usize }
    Image { uri: Option<String>, buffer_view: Option<usize> }
    #[derive(Default)]
    Sampler { mag_filter: Option<u32>, min_filter: Option<u32>, wrap_s: Option<u32>, wrap_t: Option<u32> }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum AlphaMode {
    #[default]
    Opaque,
    Mask,
    Blend,
}

impl Texture {
    pub(super) fn image(&self) -> Option<usize> {
        self.extensions.webp.as_ref().map(|webp| webp.source).or(self.source)
    }
}
