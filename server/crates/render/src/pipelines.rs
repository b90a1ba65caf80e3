//! Render pipelines and bind group layouts, made when first needed.

use farglobe_formats::{Layout, Role};
use farglobe_protocol::frame::PassName;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wgpu::{BindingType, ShaderStages};

use crate::frame::Placement;
use crate::gpu::Gpu;
use crate::shaders::{Features, wgsl};
use crate::state::State;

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

/// What a group binds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Bindings {
    /// The frame, its numbers, and its shadow maps.
    Frame,
    /// A texture and its sampler.
    Picture,
    /// A tile of the globe's skin and sampler, then its skin by night and its water mask.
    Skins,
    ColorAndDepth,
    Depth {
        is_sampled: bool,
    },
    /// For `shaders/common/depth.wgsl`.
    Earlier,
    /// A picture or ids, a sampler, and another picture.
    Effect {
        reads_ids: bool,
    },
    TwoColors,
    /// A material's numbers, perhaps its model's morph targets, and a picture for each bit of `roles`.
    Material {
        roles: u16,
        has_morphs: bool,
    },
    /// Perhaps a paint, and a picture.
    Overlay {
        has_paint: bool,
    },
    /// The settings of some voxels, and their 3D texture.
    Volume,
    /// One buffer.
    Storage,
    /// A batch of points, their vertices and the heap.
    Scatter,
}

impl Bindings {
    fn entries(self) -> Vec<(u32, BindingType)> {
        let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let (uniform, storage) =
            (buffer(wgpu::BufferBindingType::Uniform), buffer(wgpu::BufferBindingType::Storage { read_only: true }));
        let texture = |sample_type| BindingType::Texture {
            sample_type,
            view_dimension: if self == Self::Volume {
                wgpu::TextureViewDimension::D3
            } else {
                wgpu::TextureViewDimension::D2
            },
            multisampled: self == Self::Depth { is_sampled: true },
        };
        let color = texture(wgpu::TextureSampleType::Float { filterable: true });
        let picture =
            |first: u32| [(first, color), (first + 1, BindingType::Sampler(wgpu::SamplerBindingType::Filtering))];
        match self {
            Self::Frame => {
                let (sample_type, view_dimension) =
                    (wgpu::TextureSampleType::Depth, wgpu::TextureViewDimension::D2Array);
                let maps = BindingType::Texture { sample_type, view_dimension, multisampled: false };
                vec![
                    (0, uniform),
                    (1, storage),
                    (2, maps),
                    (3, BindingType::Sampler(wgpu::SamplerBindingType::NonFiltering)),
                ]
            }
            Self::Earlier => [0, 1].map(|binding| (binding, texture(wgpu::TextureSampleType::Depth))).into(),
            Self::Effect { reads_ids } => {
                vec![
                    (0, if reads_ids { texture(wgpu::TextureSampleType::Uint) } else { color }),
                    picture(0)[1],
                    (2, color),
                ]
            }
            Self::Picture => picture(0).into(),
            Self::Skins => picture(0).into_iter().chain([(2, color), (3, color)]).collect(),
            Self::ColorAndDepth => vec![(0, color), (1, texture(wgpu::TextureSampleType::Depth))],
            Self::Depth { .. } => vec![(0, texture(wgpu::TextureSampleType::Depth))],
            Self::TwoColors => vec![(0, color), (1, color)],
            Self::Material { roles, has_morphs } => {
                let pictures = (0..Role::COUNT as u32)
                    .filter(|role| roles >> role & 1 == 1)
                    .flat_map(|role| picture(2 + 2 * role));
                [(0, uniform)].into_iter().chain(has_morphs.then_some((1, storage))).chain(pictures).collect()
            }
            Self::Overlay { has_paint } => has_paint.then_some((0, storage)).into_iter().chain(picture(1)).collect(),
            Self::Volume => vec![(0, uniform), (1, color)],
            Self::Storage => vec![(0, storage)],
            Self::Scatter => {
                vec![(0, uniform), (1, storage), (2, buffer(wgpu::BufferBindingType::Storage { read_only: false }))]
            }
        }
    }
}

/// The order in which a frame is drawn. Opaque things come before what they hide, which saves shading it, and so
/// the sky comes after them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Pass {
    /// These two draw points apart, into a buffer or into targets of their own.
    Scatter,
    EyeDome,
    #[default]
    Tiles,
    Globe,
    /// What classifies the ground that has been drawn so far.
    Drapes,
    Moon,
    Sky,
    /// Translucent shapes that lie on the bare ellipsoid, in the scene's order.
    Surface,
    /// Shapes with a render state of their own come before or after the rest of the objects. Those are drawn among the
    /// tiles, unless something has to come between.
    Early,
    Objects,
    Custom,
    /// Depth-fail materials.
    Hidden,
    Silhouettes,
    Sprites,
    Translucent,
    Splats,
    /// Translucent faces: the depth of the nearest, and in `Layers` their colours.
    Fronts,
    /// What has depths of its own within a pixel is drawn in two parts, round the nearest translucent face.
    Beyond,
    Layers,
    Before,
    /// The depth of translucent ground, on which `Drapes` are then drawn again.
    Veil,
    PostProcessing,
}

impl Pass {
    pub(crate) fn name(self) -> PassName {
        match self {
            Self::Scatter | Self::EyeDome | Self::Tiles => PassName::Tiles,
            Self::Globe => PassName::Globe,
            Self::Drapes | Self::Veil => PassName::Classification,
            Self::Moon | Self::Sky => PassName::Sky,
            Self::Early | Self::Objects | Self::Custom | Self::Hidden | Self::Silhouettes => PassName::Opaque,
            Self::Sprites => PassName::Markers,
            Self::Surface | Self::Translucent | Self::Fronts | Self::Layers => PassName::Translucent,
            Self::Splats | Self::Beyond | Self::Before => PassName::Volumes,
            Self::PostProcessing => PassName::PostProcessing,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    #[default]
    Triangles,
    Lines,
    Points,
    /// Each vertex is an instance of four corners.
    Squares,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub(crate) pass: Pass,
    pub(crate) features: Features,
    pub(crate) bindings: Option<Bindings>,
    pub(crate) shape: Shape,
    pub(crate) layout: Layout,
    /// With none, what is usual for its pass.
    pub(crate) state: Option<State>,
}

impl Variant {
    fn state(self) -> State {
        self.state.unwrap_or_else(|| State::usual(self))
    }

    pub(crate) fn uses_stencil(self) -> bool {
        self.state().stencil_masks != [0; 2]
    }

    /// Through `shaders/common/depth.wgsl`.
    pub(crate) fn reads_depth(self) -> bool {
        self.features.has(Features::ON_GROUND)
            || matches!(self.pass, Pass::Beyond | Pass::Layers | Pass::Before | Pass::Veil)
            || matches!(self.bindings, Some(Bindings::Effect { .. }))
    }

    /// Whether its depth is right without its fragment shader.
    fn is_solid(self) -> bool {
        self.features.has(Features::IDS | Features::UNSEEN)
            && !self
                .features
                .has(Features::MASK | Features::CLIPPED | Features::PAINTED_LATE | Features::FRAMED | Features::VEIL)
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
            let entry = |(binding, ty)| {
                let visibility = match ty {
                    _ if bindings == Bindings::Scatter => ShaderStages::COMPUTE,
                    BindingType::Buffer { .. } => ShaderStages::VERTEX_FRAGMENT | ShaderStages::COMPUTE,
                    _ if bindings == Bindings::Frame => ShaderStages::FRAGMENT | ShaderStages::COMPUTE,
                    _ => ShaderStages::FRAGMENT,
                };
                wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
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

    pub(crate) fn get(
        &mut self,
        gpu: &Gpu,
        program: &Program,
        variant: Variant,
        canvas: Canvas,
    ) -> &wgpu::RenderPipeline {
        let key = (program.shader, variant, canvas);
        if !self.made.contains_key(&key) {
            if self.made.len() == MAX_PIPELINES {
                self.made.clear();
                self.computing.clear();
            }
            self.made.insert(key, self.make(gpu, program, variant, canvas));
        }
        &self.made[&key]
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
