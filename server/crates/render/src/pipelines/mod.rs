//! Render pipelines and bind group layouts, made when first needed.

mod bindings;
mod variant;

use farglobe_formats::Layout;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

pub(crate) use bindings::Bindings;
pub(crate) use variant::{Pass, Shape, Variant};

use crate::frame::Placement;
use crate::gpu::Gpu;
use crate::shaders::{Features, wgsl};

/// Files decide the variants, so they are all forgotten when there are this many.
const MAX_PIPELINES: usize = 1000;

/// A shader, and what is fixed about drawing with it.
pub(crate) struct Program {
    pub(crate) shader: &'static str,
    /// The location and format of each attribute, as they lie end to end.
    pub(crate) vertex: fn(Layout) -> Vec<(u32, wgpu::VertexFormat)>,
}

impl Program {
    pub(crate) const fn without_vertices(shader: &'static str) -> Self {
        Self { shader, vertex: |_| Vec::new() }
    }
}

/// What is drawn into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Canvas {
    pub(crate) samples: u32,
    pub(crate) colors: [Option<wgpu::TextureFormat>; 2],
    pub(crate) depth: Option<wgpu::TextureFormat>,
}

#[derive(Default)]
pub(crate) struct Pipelines {
    layouts: Mutex<FxHashMap<Bindings, wgpu::BindGroupLayout>>,
    made: FxHashMap<(&'static str, Variant, Canvas), wgpu::RenderPipeline>,
    computing: FxHashMap<Variant, wgpu::ComputePipeline>,
}

impl Pipelines {
    fn layout(&self, gpu: &Gpu, bindings: Bindings) -> wgpu::BindGroupLayout {
        let make = || {
            let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: bindings.visibility(ty),
                ty,
                count: None,
            };
            let entries: Vec<_> = bindings.entries().into_iter().map(entry).collect();
            gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
        };
        self.layouts.lock().entry(bindings).or_insert_with(make).clone()
    }

    pub(crate) fn bind(&self, gpu: &Gpu, bindings: Bindings, resources: Vec<wgpu::BindingResource>) -> wgpu::BindGroup {
        let entry = |((binding, _), resource)| wgpu::BindGroupEntry { binding, resource };
        let (layout, entries) =
            (&self.layout(gpu, bindings), Vec::from_iter(bindings.entries().into_iter().zip(resources).map(entry)));
        gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }

    /// Makes those that are lacking, on all the cores.
    pub(crate) fn provide(
        &mut self,
        gpu: &Gpu,
        wanted: impl Iterator<Item = (&'static Program, Variant)>,
        canvas: Canvas,
    ) {
        if self.made.len() >= MAX_PIPELINES {
            self.made.clear();
            self.computing.clear();
        }
        let keyed = wanted.map(|(program, variant)| ((program.shader, variant, canvas), program));
        let lacking = Vec::from_iter(FxHashMap::from_iter(keyed.filter(|(key, _)| !self.made.contains_key(key))));
        if lacking.is_empty() {
            return;
        }
        let make = |some: &[((_, _, _), &Program)]| {
            Vec::from_iter(some.iter().map(|&(key, program)| (key, self.make(gpu, program, key.1, canvas))))
        };
        // Threads of its own, since every view waits for this one.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let made: Vec<_> = std::thread::scope(|scope| {
            let threads = Vec::from_iter(
                lacking.chunks(lacking.len().div_ceil(cores)).map(|some| scope.spawn(move || make(some))),
            );
            threads.into_iter().flat_map(|thread| thread.join().expect("making a pipeline panicked")).collect()
        });
        self.made.extend(made);
    }

    /// One that has just been provided.
    pub(crate) fn get(&self, program: &Program, variant: Variant, canvas: Canvas) -> &wgpu::RenderPipeline {
        &self.made[&(program.shader, variant, canvas)]
    }

    pub(crate) fn compute(&mut self, gpu: &Gpu, program: &Program, variant: Variant) -> wgpu::ComputePipeline {
        if !self.computing.contains_key(&variant) {
            let (module, layout) = self.prepare(gpu, program, variant);
            let descriptor = wgpu::ComputePipelineDescriptor {
                label: Some(program.shader),
                layout: Some(&layout),
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            };
            self.computing.insert(variant, gpu.device.create_compute_pipeline(&descriptor));
        }
        self.computing[&variant].clone()
    }

    fn prepare(&self, gpu: &Gpu, program: &Program, variant: Variant) -> (wgpu::ShaderModule, wgpu::PipelineLayout) {
        let (label, features) = (Some(program.shader), variant.features);
        let source = wgpu::ShaderSource::Wgsl(wgsl(program.shader, features).into());
        let has_paint = features.has(Features::PAINTED | Features::PAINTED_LATE);
        let paint = features
            .has(Features::OVERLAID)
            .then_some(Bindings::Overlay { has_paint })
            .or(has_paint.then_some(Bindings::Storage));
        let groups = [
            Some(Bindings::Frame),
            variant.bindings,
            paint,
            (variant.pass == Pass::Scatter)
                .then_some(Bindings::Scatter)
                .or(variant.reads_depth().then_some(Bindings::Earlier)),
        ];
        let layouts = groups.map(|group| group.map(|bindings| self.layout(gpu, bindings)));
        let used = layouts.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let layout = wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &layouts.each_ref().map(Option::as_ref)[..used],
            immediate_size: 0,
        };
        (
            gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
            gpu.device.create_pipeline_layout(&layout),
        )
    }

    fn make(&self, gpu: &Gpu, program: &Program, variant: Variant, canvas: Canvas) -> wgpu::RenderPipeline {
        let (Variant { features, shape, layout, .. }, state) = (variant, variant.state());
        let (module, groups) = self.prepare(gpu, program, variant);
        let mut stride = 0;
        let attribute = |(shader_location, format): (u32, wgpu::VertexFormat)| {
            stride += format.size();
            wgpu::VertexAttribute { format, offset: stride - format.size(), shader_location }
        };
        let attributes = Vec::from_iter((program.vertex)(layout).into_iter().map(attribute));
        let (step_mode, placements) = match shape {
            Shape::Squares => {
                (wgpu::VertexStepMode::Instance, wgpu::VertexBufferLayout { array_stride: 0, ..Placement::LAYOUT })
            }
            _ => (wgpu::VertexStepMode::Vertex, Placement::LAYOUT),
        };
        let vertices = (stride > 0).then_some(wgpu::VertexBufferLayout {
            array_stride: stride,
            step_mode,
            attributes: &attributes,
        });

        let target = |format| Some(wgpu::ColorTargetState { format, blend: state.blend, write_mask: state.colors });
        let ([front, back], [read_mask, write_mask]) = (state.stencil, state.stencil_masks.map(u32::from));
        let is_clockwise = features.has(Features::MIRRORED) != features.has(Features::REWOUND);
        gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(program.shader),
            layout: Some(&groups),
            vertex: wgpu::VertexState {
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &Vec::from_iter([placements].into_iter().chain(vertices).map(Some)),
            },
            primitive: wgpu::PrimitiveState {
                topology: match shape {
                    Shape::Triangles => wgpu::PrimitiveTopology::TriangleList,
                    Shape::Lines => wgpu::PrimitiveTopology::LineList,
                    Shape::Points => wgpu::PrimitiveTopology::PointList,
                    Shape::Squares => wgpu::PrimitiveTopology::TriangleStrip,
                },
                front_face: if is_clockwise { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
                cull_mode: state.cull,
                polygon_mode: if features.has(Features::WIREFRAME) {
                    wgpu::PolygonMode::Line
                } else {
                    wgpu::PolygonMode::Fill
                },
                ..Default::default()
            },
            depth_stencil: canvas.depth.map(|format| wgpu::DepthStencilState {
                format,
                depth_write_enabled: Some(state.writes_depth),
                depth_compare: Some(state.depth_test),
                stencil: wgpu::StencilState { front, back, read_mask, write_mask },
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: canvas.samples, ..Default::default() },
            fragment: (canvas.colors[0].is_some() || !variant.is_solid()).then_some(wgpu::FragmentState {
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &Vec::from_iter(canvas.colors.into_iter().flatten().map(target)),
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
