//! Render pipelines, made when first needed, and the bind group layouts that they share.

use rustc_hash::FxHashMap;
use wgpu::{BindingType, ShaderStages};

use crate::frame::Placement;
use crate::gpu::Gpu;
use crate::shaders::{Features, wgsl};
use crate::targets::{COLOR_FORMAT, DEPTH_FORMAT, ID_FORMAT};

/// A shader, and what is fixed about drawing with it.
pub(crate) struct Program {
    pub(crate) shader: &'static str,
    pub(crate) vertex: Option<wgpu::VertexBufferLayout<'static>>,
}

/// What a draw binds beside the frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Bindings {
    /// A texture and its sampler.
    Picture,
    /// The same, then a material's numbers.
    Material,
    /// The same, then four more textures, each with its sampler.
    MappedMaterial,
}

/// The order in which a frame is drawn. Opaque things come before what they hide, which saves shading it, and so
/// the sky comes after them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Pass {
    Tiles,
    Globe,
    Moon,
    Sky,
    Translucent,
    PostProcessing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub(crate) pass: Pass,
    pub(crate) features: Features,
    pub(crate) bindings: Option<Bindings>,
}

pub(crate) struct Pipelines {
    pub(crate) frame_layout: wgpu::BindGroupLayout,
    layouts: [wgpu::BindGroupLayout; 3],
    made: FxHashMap<(&'static str, Variant, u32), wgpu::RenderPipeline>,
}

impl Pipelines {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let uniform = (buffer(wgpu::BufferBindingType::Uniform), ShaderStages::VERTEX_FRAGMENT);
        let texture = BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: true },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let picture =
            [texture, BindingType::Sampler(wgpu::SamplerBindingType::Filtering)].map(|ty| (ty, ShaderStages::FRAGMENT));
        let layout = |entries: &[(BindingType, ShaderStages)]| {
            let entry =
                |(binding, &(ty, visibility))| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
            let entries: Vec<_> = (0..).zip(entries).map(entry).collect();
            gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
        };
        let longest = [&picture[..], &[uniform], &picture.repeat(4)].concat();
        Self {
            frame_layout: layout(&[uniform]),
            layouts: [2, 3, longest.len()].map(|count| layout(&longest[..count])),
            made: FxHashMap::default(),
        }
    }

    pub(crate) fn layout(&self, bindings: Bindings) -> &wgpu::BindGroupLayout {
        &self.layouts[bindings as usize]
    }

    pub(crate) fn get(
        &mut self,
        gpu: &Gpu,
        program: &Program,
        variant: Variant,
        samples: u32,
    ) -> &wgpu::RenderPipeline {
        let key = (program.shader, variant, samples);
        if !self.made.contains_key(&key) {
            self.made.insert(key, self.make(gpu, program, variant, samples));
        }
        &self.made[&key]
    }

    fn make(&self, gpu: &Gpu, program: &Program, variant: Variant, samples: u32) -> wgpu::RenderPipeline {
        let Variant { pass, features, bindings } = variant;
        let label = Some(program.shader);
        let source = wgpu::ShaderSource::Wgsl(wgsl(program.shader, features).into());
        let module = gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        let groups: Vec<_> =
            [Some(&self.frame_layout)].into_iter().chain(bindings.map(|b| Some(self.layout(b)))).collect();
        let layout = wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: &groups, immediate_size: 0 };

        let blends = matches!(pass, Pass::Sky | Pass::Translucent) && !features.has(Features::IDS);
        let target = wgpu::ColorTargetState {
            format: if features.has(Features::IDS) { ID_FORMAT } else { COLOR_FORMAT },
            blend: blends.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
            write_mask: wgpu::ColorWrites::ALL,
        };
        let has_inside = !matches!(pass, Pass::Sky | Pass::PostProcessing) && !features.has(Features::TWO_SIDED);
        gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label,
            layout: Some(&gpu.device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState {
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &Vec::from_iter([Placement::LAYOUT].into_iter().chain(program.vertex.clone()).map(Some)),
            },
            primitive: wgpu::PrimitiveState {
                front_face: if features.has(Features::MIRRORED) { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
                cull_mode: has_inside.then_some(wgpu::Face::Back),
                ..Default::default()
            },
            // Depth is reversed: 0 is infinitely far.
            depth_stencil: (pass != Pass::PostProcessing).then(|| wgpu::DepthStencilState {
                format: DEPTH_FORMAT,
                depth_write_enabled: Some(!blends),
                depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: samples, ..Default::default() },
            fragment: Some(wgpu::FragmentState {
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(target)],
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
