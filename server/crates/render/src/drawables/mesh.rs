//! The parts of models.

use std::cell::OnceCell;

use bytemuck::{Pod, Zeroable};
use farglobe_draw::{DrawList, MeshDraw, Surface};
use farglobe_formats::{AlphaMode, Bitmap, Channels, Material, ModelData, Sampler, Vertex};
use glam::DMat3;
use wgpu::BindingResource;

use super::{Call, Drawable, Geometry, Output, Plan, Resources};
use crate::pipelines::{Bindings, Pass, Program};
use crate::shaders::Features;
use crate::textures::upload;

static PROGRAM: Program = Program {
    shader: "mesh",
    vertex: Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<Vertex>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x2, 2 => Snorm16x4, 3 => Unorm8x4, 4 => Uint32],
    }),
};

/// `Material` in `mesh.wgsl`.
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
    grey: [f32; 4],
}

struct UploadedModel {
    geometry: Geometry,
    materials: Vec<UploadedMaterial>,
}

struct UploadedMaterial {
    bindings: Bindings,
    group: wgpu::BindGroup,
    is_grey: bool,
}

#[derive(Default)]
pub(super) struct Meshes {
    /// Stands in for the maps that a material lacks.
    white: OnceCell<wgpu::TextureView>,
}

impl Drawable for Meshes {
    fn plan(&self, resources: &Resources, list: &DrawList, plan: &mut Plan) {
        for (index, draw) in list.meshes.iter().enumerate() {
            let linear = DMat3::from_mat4(draw.world_from_part);
            if !plan.may_see(&draw.bounds) {
                continue;
            }
            let model = draw.model.data.uploaded(|data| self.upload(resources, data, &draw.model.materials));
            let primitive = &draw.model.parts[draw.part].primitive;
            let material = &model.materials[primitive.material];
            let handedness = linear.determinant().signum();
            let features = features(list, draw, material, plan) | Features::MIRRORED.when(handedness < 0.0);

            let depth = plan.view.forward().dot(draw.bounds.center - plan.view.eye);
            let (pass, order) =
                if features.has(Features::BLEND) { (Pass::Translucent, -depth) } else { (Pass::Tiles, depth) };
            let call = Call::new(&PROGRAM, pass, features, primitive.indices.clone()).of(&model.geometry);
            // Cofactors carry normals as the inverse transpose does, and exist for a flattened model too.
            let [x, y, z] = [linear.x_axis, linear.y_axis, linear.z_axis];
            let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
            let scale =
                handedness / cofactors.to_cols_array().into_iter().fold(f64::MIN_POSITIVE, |most, c| most.max(c.abs()));
            let normal_rows = [0, 1, 2].map(|i| (cofactors.row(i) * scale).extend(0.0));
            plan.push(
                Call { order, ..call.binding(material.bindings, &material.group) },
                draw.world_from_part,
                normal_rows,
            );
            plan.surfaces.push(Surface::Mesh { draw: index, feature: 0 });
        }
    }
}

fn features(list: &DrawList, draw: &MeshDraw, uploaded: &UploadedMaterial, plan: &Plan) -> Features {
    let primitive = &draw.model.parts[draw.part].primitive;
    let material = &draw.model.materials[primitive.material];
    let coverage = match material.alpha_mode {
        AlphaMode::Opaque => Features::NONE,
        AlphaMode::Mask { .. } => Features::MASK,
        AlphaMode::Blend => Features::BLEND,
    };
    let base = Features::TEXTURED.when(material.maps[0].is_some())
        | Features::GREY.when(uploaded.is_grey)
        | Features::TINTED.when(primitive.has_colors || material.base_color != [1.0; 4]);
    let shape = coverage | Features::TWO_SIDED.when(material.double_sided);
    if plan.output == Output::Ids {
        return shape | Features::IDS | base.when(coverage != Features::NONE);
    }
    // As in CesiumJS, a mesh without normals is drawn unlit.
    let lit = (Features::LIT | Features::MAPS.when(uploaded.bindings == Bindings::MappedMaterial))
        .when(!material.unlit && primitive.has_normals);
    shape | base | lit | plan.fog(list, draw.bounds.center.distance(list.view.eye))
}

impl Meshes {
    fn upload(&self, resources: &Resources, data: ModelData, materials: &[Material]) -> UploadedModel {
        let gpu = resources.gpu;
        let white =
            || upload(gpu, &[Bitmap { width: 1, height: 1, channels: Channels::Rgba, pixels: vec![u8::MAX; 4] }]);
        let white = self.white.get_or_init(white);
        let views: Vec<_> = data.images.iter().map(|mipmaps| upload(gpu, mipmaps)).collect();
        let bind = |material: &Material| {
            let is_grey =
                material.maps.map(|map| map.is_some_and(|map| data.images[map.image][0].channels == Channels::Grey));
            let numbers = gpu.buffer(wgpu::BufferUsages::UNIFORM, &[numbers(material, is_grey)]);
            let has_more = material.maps[1..].iter().any(Option::is_some);
            let (bindings, map_count) = if has_more { (Bindings::MappedMaterial, 5) } else { (Bindings::Material, 1) };
            let samplers = material
                .maps
                .map(|map| resources.samplers.get(gpu, map.map_or(Sampler::CLAMPED_MIPMAPS, |map| map.sampler)));
            let pair = |i: usize| {
                let view = material.maps[i].map_or(white, |map| &views[map.image]);
                [BindingResource::TextureView(view), BindingResource::Sampler(&samplers[i])]
            };
            let mut entries: Vec<_> = (0..map_count).flat_map(pair).collect();
            entries.insert(2, numbers.as_entire_binding());
            UploadedMaterial {
                bindings,
                group: gpu.bind(resources.pipelines.layout(bindings), entries),
                is_grey: is_grey[0],
            }
        };
        UploadedModel {
            materials: materials.iter().map(bind).collect(),
            geometry: Geometry::new(gpu, &data.vertices, &data.indices),
        }
    }
}

fn numbers(material: &Material, [_, is_grey @ ..]: [bool; 5]) -> MaterialNumbers {
    let [r, g, b, alpha] = material.base_color;
    let [r, g, b] = [r, g, b].map(|linear| linear.max(0.0).powf(1.0 / 2.2));
    MaterialNumbers {
        tint: [r, g, b, alpha],
        emissive: material.emissive,
        // A blended surface can be picked wherever it shows at all.
        cutoff: if let AlphaMode::Mask { cutoff } = material.alpha_mode { cutoff } else { 0.5 / 255.0 },
        metallic: material.metallic,
        roughness: material.roughness,
        normal_scale: material.normal_scale,
        occlusion_strength: material.occlusion_strength,
        grey: is_grey.map(f32::from),
    }
}
