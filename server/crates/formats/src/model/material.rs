//! glTF's materials. Colours are linear.

use glam::Affine2;

#[derive(Debug, Clone)]
pub struct Material {
    pub base_color: [f32; 4],
    pub emissive: [f32; 3],
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    /// The specular colour and the glossiness, which take the place of `metallic` and `roughness`.
    pub glossy: Option<[f32; 4]>,
    /// The colour and the weight of a dielectric's reflection.
    pub specular: Option<[f32; 4]>,
    /// Its weight, roughness and normal scale.
    pub clearcoat: Option<[f32; 3]>,
    /// Its strength and rotation.
    pub anisotropy: Option<[f32; 2]>,
    /// By `Role`.
    pub maps: [Option<Map>; Role::COUNT],
    /// Otherwise every map reads the first texture coordinates as they are.
    pub is_remapped: bool,
    pub alpha_mode: AlphaMode,
    pub double_sided: bool,
    pub unlit: bool,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            base_color: [1.0; 4],
            emissive: [0.0; 3],
            metallic: 1.0,
            roughness: 1.0,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            glossy: None,
            specular: None,
            clearcoat: None,
            anisotropy: None,
            maps: [None; Role::COUNT],
            is_remapped: false,
            alpha_mode: AlphaMode::Opaque,
            double_sided: false,
            unlit: false,
        }
    }
}

/// What a map is for. `shaders/mesh/material.wgsl` has the same order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Base,
    /// Metallic and roughness, or specular and glossiness.
    Finish,
    Normal,
    Occlusion,
    Emissive,
    SpecularWeight,
    SpecularColor,
    Clearcoat,
    ClearcoatRoughness,
    ClearcoatNormal,
    Anisotropy,
    /// Each texel is a slot in `Features`, low byte first.
    Slots,
}

impl Role {
    pub const COUNT: usize = Self::Slots as usize + 1;
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum AlphaMode {
    Opaque,
    Mask { cutoff: f32 },
    Blend,
}

#[derive(Debug, Clone, Copy)]
pub struct Map {
    pub image: usize,
    pub sampler: Sampler,
    pub mapping: Mapping,
}

/// Which texture coordinates something reads, and how they are moved.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Mapping {
    pub set: u32,
    pub transform: Affine2,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Sampler {
    pub wrap: [Wrap; 2],
    pub magnify_smoothly: bool,
    pub minify_smoothly: bool,
    pub mipmaps: bool,
}

impl Sampler {
    pub const CLAMPED_MIPMAPS: Self =
        Self { wrap: [Wrap::Clamp; 2], magnify_smoothly: true, minify_smoothly: true, mipmaps: true };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Wrap {
    Repeat,
    Mirror,
    Clamp,
}
