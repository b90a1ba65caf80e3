//! The data that `shaders/common/frame.wgsl` reads.

use std::f64::consts::FRAC_PI_2;

use bytemuck::{Pod, Zeroable};
use farglobe_draw::DrawList;
use farglobe_geo::{EQUATORIAL_RADIUS, POLAR_RADIUS, Projection, View};
use glam::{DMat4, DVec3, DVec4, Mat4, Vec4};

use crate::gpu::Gpu;

/// From this distance from the Earth's centre on, night and haze fade in.
const EDGE_OF_SPACE: f64 = FRAC_PI_2 * POLAR_RADIUS;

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
    size: Vec4,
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
        attributes: &wgpu::vertex_attr_array![8 => Float32x4, 9 => Float32x4, 10 => Float32x4, 11 => Float32x4, 12 => Float32x4, 13 => Float32x4],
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

/// The camera's distance from the Earth's centre, or what stands for it on the flat map.
fn earth_distance(view: &View) -> f64 {
    match (view.projection, view.frustum.orthographic) {
        (Projection::Globe, _) => view.eye.length(),
        (Projection::Flat, true) => EQUATORIAL_RADIUS + (view.frustum.max - view.frustum.min).max_element() / 2.0,
        (Projection::Flat, false) => EQUATORIAL_RADIUS - view.forward().dot(view.eye),
    }
}

pub(crate) fn remoteness(view: &View) -> f64 {
    (earth_distance(view) / EDGE_OF_SPACE - 1.0).clamp(0.0, 1.0)
}

/// The nearest and farthest that anything in the list can be, which an orthographic view's depth has to span.
fn depth_range(list: &DrawList) -> [f64; 2] {
    let forward = list.view.forward();
    let bounds = list.globe.tiles.iter().map(|tile| &tile.bounds).chain(list.meshes.iter().map(|mesh| &mesh.bounds));
    let (near, far) = bounds.fold((f64::MAX, 0f64), |(near, far), bounds| {
        let (middle, reach) = (forward.dot(bounds.center - list.view.eye), bounds.reach(forward));
        (near.min(middle - reach), far.max(middle + reach))
    });
    let margin = 1.0 + far * 1e-5;
    [(near.min(far) - margin).max(0.0), far + margin]
}

pub(crate) struct FrameBuffers {
    frame: wgpu::Buffer,
    pub(crate) placements: wgpu::Buffer,
    pub(crate) bind_group: wgpu::BindGroup,
}

impl FrameBuffers {
    pub(crate) fn new(gpu: &Gpu, layout: &wgpu::BindGroupLayout, capacity: usize) -> Self {
        let buffer = |usage: wgpu::BufferUsages, size: usize| {
            let (usage, size) = (usage | wgpu::BufferUsages::COPY_DST, size as u64);
            gpu.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
        };
        let frame = buffer(wgpu::BufferUsages::UNIFORM, size_of::<Frame>());
        let placements = buffer(wgpu::BufferUsages::VERTEX, capacity * size_of::<Placement>());
        Self { bind_group: gpu.bind(layout, vec![frame.as_entire_binding()]), frame, placements }
    }

    /// `view` is the list's own, or a part of it.
    pub(crate) fn write(
        &mut self,
        gpu: &Gpu,
        layout: &wgpu::BindGroupLayout,
        list: &DrawList,
        view: &View,
        placements: &[Placement],
    ) {
        if size_of_val(placements) as u64 > self.placements.size() {
            *self = Self::new(gpu, layout, placements.len().next_power_of_two());
        }
        let place = view.place();
        let world_from_local = view.projection.world_from_local(place);
        let ecef_sun = list.ephemeris.sun.normalize();
        let sun = world_from_local * place.ecef_from_local().transpose() * ecef_sun;
        let night_clarity = ((5.0 - earth_distance(view) / EDGE_OF_SPACE) / 4.0).clamp(0.05, 1.0);
        let pack = |vector: DVec3, scalar: f64| vector.extend(scalar).as_vec4();
        let frame = Frame {
            clip_from_offset: view.clip_from_offset(depth_range(list)).as_mat4(),
            eye_and_fog_density: pack(view.eye, list.fog_density),
            ecef_sun_and_remoteness: pack(ecef_sun, remoteness(view)),
            sun_and_night_clarity: pack(sun, night_clarity),
            up_and_pixel_ratio: pack(world_from_local.z_axis, view.pixel_ratio),
            forward_and_perspective: pack(view.forward(), f64::from(!view.frustum.orthographic)),
            globe_color: pack(DVec3::from(list.globe.color.map(f64::from)) / 255.0, 0.0),
            size: Vec4::new(view.size[0] as f32, view.size[1] as f32, 0.0, 0.0),
        };
        gpu.queue.write_buffer(&self.frame, 0, bytemuck::bytes_of(&frame));
        gpu.queue.write_buffer(&self.placements, 0, bytemuck::cast_slice(placements));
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
