//! The kinds of thing that can be drawn. Each turns its part of a draw list into calls, for colour or for ids.

mod fxaa;
mod globe;
mod mesh;
mod sky;

use std::ops::Range;

use farglobe_draw::{DrawList, Surface, fog_cover};
use farglobe_formats::{Bitmap, Sampler};
use farglobe_geo::{OrientedBox, SidePlanes, View, Volume};
use glam::{DMat4, DVec4};
use wgpu::BindingResource;

pub(crate) use fxaa::Fxaa;

use crate::frame::Placement;
use crate::gpu::Gpu;
use crate::pipelines::{Bindings, Pass, Pipelines, Program, Variant};
use crate::shaders::Features;
use crate::textures::{Samplers, upload};

/// Also in `shaders/common/air.wgsl`.
const AIR_THICKNESS: f64 = 111e3;

pub(crate) trait Drawable: Send {
    fn plan(&self, resources: &Resources, list: &DrawList, plan: &mut Plan);
}

pub(crate) fn all() -> Vec<Box<dyn Drawable>> {
    vec![Box::new(globe::Globe), Box::<mesh::Meshes>::default(), Box::<sky::Sky>::default()]
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Output {
    Color,
    Ids,
}

pub(crate) struct Resources<'a> {
    pub(crate) gpu: &'a Gpu,
    pub(crate) pipelines: &'a Pipelines,
    pub(crate) samplers: &'a Samplers,
}

impl Resources<'_> {
    fn bind_picture(&self, view: &wgpu::TextureView) -> wgpu::BindGroup {
        let sampler = self.samplers.get(self.gpu, Sampler::CLAMPED_MIPMAPS);
        let resources = vec![BindingResource::TextureView(view), BindingResource::Sampler(&sampler)];
        self.gpu.bind(self.pipelines.layout(Bindings::Picture), resources)
    }

    fn upload_picture(&self, mipmaps: &[Bitmap]) -> wgpu::BindGroup {
        self.bind_picture(&upload(self.gpu, mipmaps))
    }
}

/// Vertex and index buffers.
struct Geometry(wgpu::Buffer, wgpu::Buffer);

impl Geometry {
    fn new(gpu: &Gpu, vertices: &[impl bytemuck::Pod], indices: &[u32]) -> Self {
        Self(gpu.buffer(wgpu::BufferUsages::VERTEX, vertices), gpu.buffer(wgpu::BufferUsages::INDEX, indices))
    }
}

pub(crate) struct Call {
    pub(crate) program: &'static Program,
    pub(crate) variant: Variant,
    /// Within its pass, lower is drawn first.
    pub(crate) order: f64,
    pub(crate) placement: u32,
    pub(crate) bind_group: Option<wgpu::BindGroup>,
    pub(crate) vertices: Option<wgpu::Buffer>,
    pub(crate) indices: Option<wgpu::Buffer>,
    pub(crate) range: Range<u32>,
}

impl Call {
    fn new(program: &'static Program, pass: Pass, features: Features, range: Range<u32>) -> Self {
        let variant = Variant { pass, features, bindings: None };
        Self { program, variant, order: 0.0, placement: 0, bind_group: None, vertices: None, indices: None, range }
    }

    fn binding(self, bindings: Bindings, group: &wgpu::BindGroup) -> Self {
        Self { variant: Variant { bindings: Some(bindings), ..self.variant }, bind_group: Some(group.clone()), ..self }
    }

    fn of(self, Geometry(vertices, indices): &Geometry) -> Self {
        Self { vertices: Some(vertices.clone()), indices: Some(indices.clone()), ..self }
    }
}

/// The calls of one frame.
pub(crate) struct Plan {
    view: View,
    sides: SidePlanes,
    output: Output,
    /// `IN_AIR` or nothing, for whatever scatters light.
    in_air: Features,
    pub(crate) calls: Vec<Call>,
    pub(crate) placements: Vec<Placement>,
    /// In the id pass, what each placement stands for.
    pub(crate) surfaces: Vec<Surface>,
}

impl Plan {
    pub(crate) fn new(view: View, output: Output) -> Self {
        let in_air = Features::IN_AIR.when(view.place().height < AIR_THICKNESS);
        Self {
            in_air,
            view,
            sides: view.side_planes(),
            output,
            calls: Vec::new(),
            placements: Vec::new(),
            surfaces: Vec::new(),
        }
    }

    /// The list was culled for the whole picture, but a pick draws only a part of it.
    fn may_see(&self, bounds: &OrientedBox) -> bool {
        self.output == Output::Color || self.sides.may_see(&Volume::Box(*bounds))
    }

    /// As in CesiumJS, fog too thin to notice is left out.
    fn fog(&self, list: &DrawList, distance: f64) -> Features {
        (Features::FOG | self.in_air).when(fog_cover(distance, list.fog_density) > 1e-3)
    }

    fn push(&mut self, call: Call, world_from_local: DMat4, extra: [DVec4; 3]) {
        self.calls.push(Call { placement: self.placements.len() as u32, ..call });
        self.placements.push(Placement::new(&self.view, world_from_local, extra));
    }
}
