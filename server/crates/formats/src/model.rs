//! The one mesh type that every kind of tile content becomes.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use farglobe_geo::OrientedBox;
use glam::{DMat4, DVec3};

use crate::{BatchTable, Bitmap, Staged};

pub struct Model {
    pub parts: Vec<Part>,
    pub materials: Vec<Material>,
    /// Added after the model has been turned upright.
    pub offset: DVec3,
    pub features: Option<BatchTable>,
    /// Credits, with semicolons between them.
    pub copyright: String,
    pub data: Staged<ModelData>,
    pub byte_size: usize,
}

#[derive(Default)]
pub struct ModelData {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
    /// Each with its mipmaps, if its sampler uses them.
    pub images: Vec<Vec<Bitmap>>,
}

/// A primitive, placed by a node.
pub struct Part {
    pub primitive: Primitive,
    /// From the primitive's vertices to the model's own axes.
    pub transform: DMat4,
}

/// A list of triangles with one material.
#[derive(Clone)]
pub struct Primitive {
    pub indices: Range<u32>,
    pub material: usize,
    /// Centred on the origin, since vertices are stored relative to their middle.
    pub bounds: OrientedBox,
    pub has_normals: bool,
    pub has_colors: bool,
}

#[repr(C)]
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
pub struct Vertex {
    pub position: [f32; 3],
    pub uv: [f32; 2],
    pub normal: [i16; 4],
    /// Gamma-encoded, which eight bits need.
    pub color: [u8; 4],
    /// `NO_FEATURE` if it has none.
    pub feature: u32,
}

impl Vertex {
    pub const NO_FEATURE: u32 = u32::MAX;
}

/// glTF's metallic-roughness material. Colours are linear.
#[derive(Debug, Clone)]
pub struct Material {
    pub base_color: [f32; 4],
    pub emissive: [f32; 3],
    pub metallic: f32,
    pub roughness: f32,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    /// Base colour, metallic-roughness, normal, occlusion and emissive.
    pub maps: [Option<Map>; 5],
    pub alpha_mode: AlphaMode,
    pub double_sided: bool,
    pub unlit: bool,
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
