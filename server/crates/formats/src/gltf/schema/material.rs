//! Materials and textures.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

objects! {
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
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")] glossy: Option<Box<Glossy>>,
        #[serde(rename = "KHR_materials_specular")] specular: Option<Box<Specular>>,
        #[serde(rename = "KHR_materials_clearcoat")] clearcoat: Option<Box<Clearcoat>>,
        #[serde(rename = "KHR_materials_anisotropy")] anisotropy: Option<Box<Anisotropy>>,
        #[serde(rename = "KHR_techniques_webgl")] technique: Option<Box<Phong>>,
        #[serde(rename = "KHR_materials_common")] common: Option<Box<Phong>>,
    }
    Glossy {
        diffuse_factor: Option<[f32; 4]>,
        diffuse_texture: Option<TextureUse>,
        specular_factor: Option<[f32; 3]>,
        glossiness_factor: Option<f32>,
        specular_glossiness_texture: Option<TextureUse>,
    }
    Specular {
        specular_factor: Option<f32>,
        specular_texture: Option<TextureUse>,
        specular_color_factor: Option<[f32; 3]>,
        specular_color_texture: Option<TextureUse>,
    }
    Clearcoat {
        #[serde(default)] clearcoat_factor: f32,
        clearcoat_texture: Option<TextureUse>,
        #[serde(default)] clearcoat_roughness_factor: f32,
        clearcoat_roughness_texture: Option<TextureUse>,
        clearcoat_normal_texture: Option<TextureUse>,
    }
    Anisotropy {
        #[serde(default)] anisotropy_strength: f32,
        #[serde(default)] anisotropy_rotation: f32,
        anisotropy_texture: Option<TextureUse>,
    }
    #[derive(Default)]
    #[serde(default)]
    Phong { technique: Value, values: Map<String, Value>, double_sided: Option<bool>, transparent: Option<bool> }
    #[derive(Clone)]
    TextureUse {
        index: usize,
        #[serde(default)] tex_coord: u32,
        scale: Option<f32>,
        strength: Option<f32>,
        /// For feature ids and properties.
        channels: Option<Vec<u8>>,
        #[serde(default)] extensions: TextureUseExtensions,
    }
    #[derive(Clone, Default)]
    TextureUseExtensions { #[serde(rename = "KHR_texture_transform")] transform: Option<TextureTransform> }
    #[derive(Clone)]
    TextureTransform {
        #[serde(default)] offset: [f32; 2],
        #[serde(default)] rotation: f32,
        scale: Option<[f32; 2]>,
        tex_coord: Option<u32>,
    }
    Texture { source: Option<usize>, sampler: Option<usize>, #[serde(default)] extensions: TextureExtensions }
    #[derive(Default)]
    TextureExtensions {
        #[serde(rename = "EXT_texture_webp")] webp: Option<OtherSource>,
        #[serde(rename = "KHR_texture_basisu")] basis: Option<OtherSource>,
    }
    OtherSource { source: usize }
    Image { uri: Option<String>, buffer_view: Option<usize> }
    #[derive(Default)]
    Sampler { mag_filter: Option<u32>, min_filter: Option<u32>, wrap_s: Option<u32>, wrap_t: Option<u32> }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(in crate::gltf) enum AlphaMode {
    #[default]
    Opaque,
    Mask,
    Blend,
}

impl Texture {
    pub(in crate::gltf) fn is_compressed(&self) -> bool {
        self.extensions.basis.is_some()
    }

    pub(in crate::gltf) fn image(&self) -> Option<usize> {
        let TextureExtensions { webp, basis } = &self.extensions;
        webp.as_ref().or(basis.as_ref()).map(|other| other.source).or(self.source)
    }
}
