//! The kinds of thing that can be drawn. Each turns its part of a draw list into calls, for colour or for ids.

mod bend;
mod clipping;
mod globe;
mod mesh;
mod screen;
mod shapes;
mod sky;
mod splats;
mod stars;
mod voxels;

use farglobe_draw::DrawList;
use farglobe_formats::{Bitmap, Sampler};
use glam::DVec4;
use wgpu::BindingResource;

pub(crate) use mesh::posed_sphere;
pub(crate) use screen::{clear_depth, copy_depth, gather_drawn, gather_scattered, lay_over};
pub(crate) use shapes::bytes_to_draw as bytes_of_shapes;

use crate::gpu::Gpu;
use crate::pipelines::{Bindings, Pipelines};
use crate::plan::Plan;
use crate::textures::{Samplers, upload};

pub(crate) trait Drawable: Send {
    fn plan(&self, resources: &Resources, list: &DrawList, plan: &mut Plan);

    /// Lets go of what it keeps for things that are gone.
    fn tidy(&self) {}
}

pub(crate) fn all() -> Vec<Box<dyn Drawable>> {
    vec![
        Box::new(globe::Globe),
        Box::<mesh::Meshes>::default(),
        Box::<shapes::Shapes>::default(),
        Box::<voxels::Voxels>::default(),
        Box::new(splats::Splats),
        Box::<shapes::Sprites>::default(),
        Box::<sky::Sky>::default(),
    ]
}

pub(crate) struct Resources<'a> {
    pub(crate) gpu: &'a Gpu,
    pub(crate) pipelines: &'a Pipelines,
    pub(crate) samplers: &'a Samplers,
}

impl Resources<'_> {
    pub(crate) fn bind(&self, bindings: Bindings, resources: Vec<BindingResource>) -> wgpu::BindGroup {
        self.pipelines.bind(self.gpu, bindings, resources)
    }

    pub(crate) fn bind_picture(&self, view: &wgpu::TextureView) -> wgpu::BindGroup {
        self.bind_sampled(view, Sampler::CLAMPED_MIPMAPS)
    }

    fn bind_sampled(&self, view: &wgpu::TextureView, sampler: Sampler) -> wgpu::BindGroup {
        let sampler = self.samplers.get(self.gpu, sampler);
        self.bind(Bindings::Picture, vec![BindingResource::TextureView(view), BindingResource::Sampler(&sampler)])
    }

    fn upload_picture(&self, mipmaps: &[Bitmap]) -> wgpu::BindGroup {
        self.bind_picture(&upload(self.gpu, mipmaps))
    }
}

/// Vertex and index buffers.
struct Geometry(wgpu::Buffer, wgpu::Buffer);

impl Geometry {
    fn new(gpu: &Gpu, vertices: &[impl bytemuck::Pod], indices: &[u32]) -> Self {
        Self(
            gpu.buffer(
                wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC,
                vertices,
            ),
            gpu.buffer(wgpu::BufferUsages::INDEX, indices),
        )
    }
}

pub(crate) fn fractions(color: [u8; 4]) -> DVec4 {
    DVec4::from(color.map(f64::from)) / 255.0
}

/// From any name of a tile to the id that gives it its colour in a debug view.
fn hue_number(name: u64) -> f64 {
    (name % 65_521) as f64
}
