//! A model on the GPU.

use bytemuck::{Pod, Zeroable};
use farglobe_draw::{Paint, Skin};
use farglobe_formats::{AlphaMode, Channels, Material, Model, ModelData, Role, Sampler};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wgpu::{BindingResource, BufferUsages};

use crate::drawables::{Geometry, Resources};
use crate::pipelines::Bindings;
use crate::textures::upload;

pub(super) struct UploadedModel {
    pub(super) geometry: Geometry,
    pub(super) materials: Vec<UploadedMaterial>,
}

pub(super) struct UploadedMaterial {
    pub(super) bindings: Bindings,
    pub(super) group: wgpu::BindGroup,
    /// Its base colour map has one channel.
    pub(super) is_grey: bool,
}

/// Those with no maps, by their numbers. The tiles of a set mostly have the same, and can then be drawn together.
#[derive(Default)]
pub(super) struct PlainMaterials(Mutex<FxHashMap<Vec<u8>, wgpu::BindGroup>>);

impl PlainMaterials {
    const MOST: usize = 256;

    fn shared(&self, numbers: &[u8], make: impl FnOnce() -> wgpu::BindGroup) -> wgpu::BindGroup {
        let mut known = self.0.lock();
        if known.len() == Self::MOST {
            known.clear();
        }
        known.entry(numbers.into()).or_insert_with(make).clone()
    }
}

/// `Material` in `shaders/mesh/material.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MaterialNumbers {
    tint: [f32; 4],
    emissive: [f32; 3],
    cutoff: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    specular: [f32; 4],
    coat: [f32; 4],
    grain: [f32; 4],
    mappings: [[[f32; 4]; 3]; Role::COUNT],
}

pub(super) fn model<'a>(resources: &Resources, plain: &PlainMaterials, model: &'a Model) -> &'a UploadedModel {
    let gpu = resources.gpu;
    model.data.uploaded(|ModelData { vertices, indices, morphs, images }| {
        let views: Vec<_> = images.iter().map(|mipmaps| upload(gpu, mipmaps)).collect();
        let morphs = (!morphs.is_empty()).then(|| gpu.buffer(BufferUsages::STORAGE, &morphs));
        let bind = |material: &Material| {
            let numbers = [numbers(material)];
            let maps = Vec::from_iter(
                material.maps.iter().flatten().map(|map| (&views[map.image], resources.samplers.get(gpu, map.sampler))),
            );
            let roles = material.maps.iter().rev().fold(0, |roles, map| roles << 1 | u16::from(map.is_some()));
            let bindings = Bindings::Material { roles, has_morphs: morphs.is_some() };
            let is_grey = material.maps[0].is_some_and(|map| images[map.image][0].channels == Channels::Grey);
            let make = || {
                let uniform = gpu.buffer(BufferUsages::UNIFORM, &numbers);
                let buffers = [&uniform].into_iter().chain(&morphs).map(wgpu::Buffer::as_entire_binding);
                let pairs = maps.iter().flat_map(|(view, sampler)| {
                    [BindingResource::TextureView(view), BindingResource::Sampler(sampler)]
                });
                resources.bind(bindings, buffers.chain(pairs).collect())
            };
            let group = if roles == 0 && morphs.is_none() {
                plain.shared(bytemuck::cast_slice(&numbers), make)
            } else {
                make()
            };
            UploadedMaterial { bindings, group, is_grey }
        };
        UploadedModel {
            materials: model.materials.iter().map(bind).collect(),
            geometry: Geometry::new(gpu, &vertices, &indices),
        }
    })
}

pub(super) fn paint<'a>(resources: &Resources, paint: &'a Paint) -> &'a (wgpu::Buffer, wgpu::BindGroup) {
    paint.entries.uploaded(|entries| {
        let buffer = resources.gpu.buffer(BufferUsages::STORAGE, &entries);
        let group = resources.bind(Bindings::Storage, vec![buffer.as_entire_binding()]);
        (buffer, group)
    })
}

/// Imagery shares its group with the paint, since all the others are taken.
pub(super) fn overlay(resources: &Resources, picture: &Skin, style: Option<&Paint>) -> wgpu::BindGroup {
    let view: &wgpu::TextureView = picture.uploaded(|mipmaps| upload(resources.gpu, &mipmaps));
    let sampler = resources.samplers.get(resources.gpu, Sampler::CLAMPED_MIPMAPS);
    let entries = style.map(|style| paint(resources, style).0.as_entire_binding());
    let picture = [BindingResource::TextureView(view), BindingResource::Sampler(&sampler)];
    resources.bind(Bindings::Overlay { has_paint: style.is_some() }, entries.into_iter().chain(picture).collect())
}

fn numbers(material: &Material) -> MaterialNumbers {
    let [r, g, b, alpha] = material.base_color;
    let [r, g, b] = [r, g, b].map(|linear| linear.max(0.0).powf(1.0 / 2.2));
    let ([coat, coat_roughness, coat_scale], [strength, rotation]) =
        (material.clearcoat.unwrap_or_default(), material.anisotropy.unwrap_or_default());
    MaterialNumbers {
        tint: [r, g, b, alpha],
        emissive: material.emissive,
        // A blended surface can be picked wherever it shows at all.
        cutoff: if let AlphaMode::Mask { cutoff } = material.alpha_mode { cutoff } else { 0.5 / 255.0 },
        metallic: material.metallic,
        roughness: material.roughness,
        normal_scale: material.normal_scale,
        occlusion_strength: material.occlusion_strength,
        specular: material.glossy.or(material.specular).unwrap_or_default(),
        coat: [coat, coat_roughness, coat_scale, 0.0],
        grain: [rotation.cos(), rotation.sin(), strength, 0.0],
        mappings: material.maps.map(|map| {
            let mapping = map.map(|map| map.mapping).unwrap_or_default();
            let [across, down] = [0, 1].map(|row| {
                let [u, v] = mapping.transform.matrix2.row(row).to_array();
                if mapping.set == 0 { [u, v, 0.0, 0.0] } else { [0.0, 0.0, u, v] }
            });
            [across, down, [mapping.transform.translation.x, mapping.transform.translation.y, 0.0, 0.0]]
        }),
    }
}
