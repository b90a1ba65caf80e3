//! The data that `shaders/common/frame.wgsl` reads.

use std::f64::consts::FRAC_PI_2;
use std::num::NonZeroU64;

use bytemuck::{Pod, Zeroable};
use farglobe_draw::{Bare, DrawList};
use farglobe_geo::{Projection, View};
use glam::{DMat4, DVec3, DVec4, Mat4, Vec4};

use crate::gpu::Gpu;
use crate::pipelines::{Bindings, Pipelines};
use crate::plan::Plan;
use crate::shadows::{Lookup, blank_maps};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Frame {
    clip_from_offset: Mat4,
    eye_and_fog_density: Vec4,
    ecef_sun_and_remoteness: Vec4,
    sun_and_night_clarity: Vec4,
    up_and_pixel_ratio: Vec4,
    forward_and_perspective: Vec4,
    globe_color: Vec4,
    size_and_depths: Vec4,
    right_and_pixel_size: Vec4,
    lens: Vec4,
    light_color_and_oblateness: Vec4,
    bare_color_and_all_round: Vec4,
    shadows: Lookup,
}

impl Frame {
    fn of(list: &DrawList, plan: &Plan) -> Self {
        let (view, [near, far]) = (&plan.view, plan.depths());
        let bare_color = if let Some(Bare::Clay(color) | Bare::Flat(color)) = list.bare { color } else { [0; 4] };
        let night_clarity = ((5.0 - farness(&plan.whole)) / 4.0).clamp(0.05, 1.0);
        let pack = |vector: DVec3, scalar: f64| vector.extend(scalar).as_vec4();
        let (corner, span) = (view.frustum.min.with_y(view.frustum.max.y), view.frustum.max - view.frustum.min);
        Self {
            clip_from_offset: view.clip_from_offset([near, far]).as_mat4(),
            eye_and_fog_density: pack(view.eye, list.fog_density),
            ecef_sun_and_remoteness: pack(list.light.ecef, remoteness(&plan.whole)),
            sun_and_night_clarity: pack(list.light.world, night_clarity),
            up_and_pixel_ratio: pack(plan.up, view.pixel_ratio),
            forward_and_perspective: pack(view.forward(), f64::from(!view.frustum.orthographic)),
            globe_color: pack(DVec3::from(list.globe.color.map(f64::from)) / 255.0, 0.0),
            size_and_depths: Vec4::new(view.size[0] as f32, view.size[1] as f32, near as f32, far as f32),
            light_color_and_oblateness: pack(list.light.color, view.body().axis_ratio().powi(-2)),
            bare_color_and_all_round: (Vec4::from(bare_color.map(f32::from)) / 255.0).with_w(list.is_all_round.into()),
            shadows: plan.shadows.as_ref().map_or(Lookup::zeroed(), |cast| cast.lookup),
            right_and_pixel_size: pack(view.orientation.x_axis, view.pixel_size(1.0)),
            lens: DVec4::new(corner.x, corner.y, span.x / f64::from(view.size[0]), -span.y / f64::from(view.size[1]))
                .as_vec4(),
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Placement {
    offset_from_local: [Vec4; 3],
    extra: [Vec4; 3],
}

impl Placement {
    pub(crate) const LAYOUT: wgpu::VertexBufferLayout<'static> = wgpu::VertexBufferLayout {
        array_stride: size_of::<Self>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![10 => Float32x4, 11 => Float32x4, 12 => Float32x4, 13 => Float32x4, 14 => Float32x4, 15 => Float32x4],
    };

    /// The eye is subtracted here, in f64, which is what keeps the ground from jittering.
    pub(crate) fn new(view: &View, world_from_local: DMat4, extra: [DVec4; 3]) -> Self {
        let offset_from_local = DMat4 { w_axis: world_from_local.w_axis - view.eye.extend(0.0), ..world_from_local };
        Self {
            offset_from_local: [0, 1, 2].map(|i| offset_from_local.row(i).as_vec4()),
            extra: extra.map(|e| e.as_vec4()),
        }
    }
}

/// The camera's distance from the body's centre, or what stands for it on the flat map. From 1 on, night and haze fade in.
fn farness(view: &View) -> f64 {
    let radius = view.body().equatorial_radius();
    let distance = match (view.projection, view.frustum.orthographic) {
        (Projection::Globe(_), _) => view.eye.length(),
        (Projection::Flat(..), true) => radius + (view.frustum.max - view.frustum.min).max_element() / 2.0,
        (Projection::Flat(..), false) => radius - view.forward().dot(view.standpoint()),
        (Projection::Rolled(_), _) => radius + view.projection.unproject(view.standpoint()).height,
    };
    distance / (FRAC_PI_2 * view.body().polar_radius())
}

pub(crate) fn remoteness(view: &View) -> f64 {
    (farness(view) - 1.0).clamp(0.0, 1.0)
}

pub(crate) struct FrameBuffers {
    frame: wgpu::Buffer,
    numbers: wgpu::Buffer,
    pub(crate) placements: wgpu::Buffer,
    pub(crate) bind_group: wgpu::BindGroup,
    /// For a plan without shadows.
    no_maps: wgpu::TextureView,
    bound_maps: wgpu::TextureView,
    map_sampler: wgpu::Sampler,
}

fn bind(
    gpu: &Gpu,
    pipelines: &Pipelines,
    buffers: [wgpu::BindingResource; 2],
    maps: &wgpu::TextureView,
    sampler: &wgpu::Sampler,
) -> wgpu::BindGroup {
    let others = [wgpu::BindingResource::TextureView(maps), wgpu::BindingResource::Sampler(sampler)];
    pipelines.bind(gpu, Bindings::Frame, buffers.into_iter().chain(others).collect())
}

impl FrameBuffers {
    /// What it keeps room for even while idle, for placements and for numbers.
    const LEAST_BYTES: usize = 128 << 10;

    pub(crate) fn new(gpu: &Gpu, pipelines: &Pipelines, bytes: [usize; 2]) -> Self {
        let buffer = |usage: wgpu::BufferUsages, size: usize| {
            let (usage, size) = (usage | wgpu::BufferUsages::COPY_DST, size as u64);
            gpu.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
        };
        let [placements, numbers] = bytes.map(|bytes| bytes.max(Self::LEAST_BYTES).next_power_of_two());
        let frame = buffer(wgpu::BufferUsages::UNIFORM, size_of::<Frame>());
        let (placements, numbers) =
            (buffer(wgpu::BufferUsages::VERTEX, placements), buffer(wgpu::BufferUsages::STORAGE, numbers));
        let [address_mode_u, address_mode_v] = [wgpu::AddressMode::Repeat; 2];
        let wraps = wgpu::SamplerDescriptor { address_mode_u, address_mode_v, ..Default::default() };
        let (no_maps, map_sampler) = (blank_maps(gpu, 1, 1), gpu.device.create_sampler(&wraps));
        let bind_group =
            bind(gpu, pipelines, [&frame, &numbers].map(wgpu::Buffer::as_entire_binding), &no_maps, &map_sampler);
        Self { frame, numbers, placements, bind_group, bound_maps: no_maps.clone(), no_maps, map_sampler }
    }

    pub(crate) fn write(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        list: &DrawList,
        plan: &Plan,
        placements: &[Placement],
    ) {
        let bytes = [size_of_val(placements), size_of_val(&plan.numbers[..])];
        if bytes[0] as u64 > self.placements.size() || bytes[1] as u64 > self.numbers.size() {
            *self = Self::new(gpu, pipelines, bytes);
        }
        let maps = plan.shadows.as_ref().map_or(&self.no_maps, |cast| &cast.maps);
        if *maps != self.bound_maps {
            let buffers = [&self.frame, &self.numbers].map(wgpu::Buffer::as_entire_binding);
            self.bind_group = bind(gpu, pipelines, buffers, maps, &self.map_sampler);
            self.bound_maps = maps.clone();
        }
        gpu.queue.write_buffer(&self.frame, 0, bytemuck::bytes_of(&Frame::of(list, plan)));
        gpu.queue.write_buffer(&self.numbers, 0, bytemuck::cast_slice(&plan.numbers));
        gpu.queue.write_buffer(&self.placements, 0, bytemuck::cast_slice(placements));
    }

    /// What stands in for `bind_group` in each of some plans of one pixel, which are drawn side by side.
    pub(crate) fn for_row(
        &self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        plans: &[(&DrawList, Plan)],
    ) -> Vec<wgpu::BindGroup> {
        // No adapter asks for more.
        const ALIGNMENT: usize = 256;
        let mut bytes = Vec::new();
        let mut add = |own: &[u8]| {
            let start = bytes.len().next_multiple_of(ALIGNMENT);
            bytes.resize(start, 0);
            bytes.extend_from_slice(own);
            (start as u64, NonZeroU64::new(own.len() as u64))
        };
        let spans = Vec::from_iter(plans.iter().zip(0u16..).map(|((list, plan), x)| {
            let mut frame = Frame::of(list, plan);
            frame.lens.x -= f32::from(x) * frame.lens.z;
            [add(bytemuck::bytes_of(&frame)), add(bytemuck::cast_slice(&plan.numbers))]
        }));
        let buffer = &gpu.buffer(wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::STORAGE, &bytes);
        let part = |(offset, size)| wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size });
        spans.into_iter().map(|own| bind(gpu, pipelines, own.map(part), &self.no_maps, &self.map_sampler)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shaders::{Features, wgsl};

    #[test]
    fn sizes_match_the_shaders() {
        let module = wgpu::naga::front::wgsl::parse_str(&wgsl("globe", Features::NONE)).unwrap();
        let size = |suffix: &str| {
            let (_, found) =
                module.types.iter().find(|(_, t)| t.name.as_ref().is_some_and(|n| n.ends_with(suffix))).unwrap();
            found.inner.size(module.to_ctx()) as usize
        };
        assert_eq!((size("Frame"), size("Placement")), (size_of::<Frame>(), size_of::<Placement>()));
    }
}
