//! Drawing opaque points in a compute pass: see `shaders/mesh/scatter.wgsl`.

use bytemuck::{Pod, Zeroable};
use farglobe_draw::{DrawList, MeshDraw};
use farglobe_formats::Topology;
use wgpu::{BindingResource, BufferBinding, BufferSize, BufferUsages};

use crate::frame::Placement;
use crate::gpu::Gpu;
use crate::pipelines::{Bindings, Pipelines, Variant};
use crate::plan::Draw;
use crate::shaders::Features;

pub(crate) const FEATURES: wgpu::Features =
    wgpu::Features::SHADER_INT64.union(wgpu::Features::SHADER_INT64_ATOMIC_MIN_MAX);
const PIXELS_WORTH_A_POINT: u64 = 6;
const POINTS_IN_A_GROUP: u32 = 256;
/// Their vertices fit the smallest storage buffer that an adapter may have.
const POINTS_IN_A_BATCH: u32 = 1 << 22;
/// Of an offset into a buffer, on any adapter.
const ALIGNMENT: u64 = 256;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Batch {
    placement: Placement,
    first_word: u32,
    stride: u32,
    first_point: u32,
    count: u32,
    padding: [[u32; 4]; 9],
}

pub(crate) fn heap_bytes([width, height]: [u32; 2], samples: u32) -> u64 {
    8 * u64::from(width * height) * u64::from(samples)
}

/// Gathering costs the same for every pixel, so few points are quicker through the rasteriser.
pub(crate) fn is_worthwhile(list: &DrawList) -> bool {
    let points = |mesh: &MeshDraw| {
        let clouds = mesh.model.primitives.iter().filter(|primitive| primitive.topology == Topology::Points);
        let cost = if mesh.attenuation.is_some() || mesh.paint.as_ref().is_some_and(|paint| paint.largest_size > 1.0) {
            3
        } else {
            1
        };
        clouds.map(|cloud| cost * u64::from(cloud.vertex_count)).sum::<u64>()
    };
    list.meshes.iter().map(points).sum::<u64>()
        > u64::from(list.view.size[0] * list.view.size[1]) / PIXELS_WORTH_A_POINT
}

/// Whether the adapter can, for a picture of this size.
pub(crate) fn is_possible(gpu: &Gpu, size: [u32; 2], samples: u32) -> bool {
    gpu.device.features().contains(FEATURES)
        && heap_bytes(size, samples) <= gpu.device.limits().max_storage_buffer_binding_size
}

/// Kept from one frame to the next.
#[derive(Default)]
pub(crate) struct Heap(Option<wgpu::Buffer>);

impl Heap {
    pub(crate) fn of(&mut self, gpu: &Gpu, size: u64) -> wgpu::Buffer {
        self.0.take_if(|buffer| buffer.size() != size);
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
        let descriptor = wgpu::BufferDescriptor { label: Some("points"), size, usage, mapped_at_creation: false };
        self.0.get_or_insert_with(|| gpu.device.create_buffer(&descriptor)).clone()
    }
}

pub(crate) struct Scatter<'a> {
    pub(crate) gpu: &'a Gpu,
    pub(crate) pipelines: &'a mut Pipelines,
    pub(crate) frame: &'a wgpu::BindGroup,
    pub(crate) heap: &'a wgpu::Buffer,
    /// `SAMPLED` or nothing.
    pub(crate) sampled: Features,
}

impl Scatter<'_> {
    pub(crate) fn record(self, commands: &mut wgpu::CommandEncoder, draws: &[Draw], placements: &[Placement]) {
        let (mut batches, mut parts) = (Vec::new(), Vec::new());
        for (call, copies) in draws {
            let (stride, Some((vertices, start))) = (call.variant.layout.stride() as u32, &call.vertices) else {
                continue;
            };
            for (copy, first_point) in copies
                .clone()
                .flat_map(|copy| call.range.clone().step_by(POINTS_IN_A_BATCH as usize).map(move |first| (copy, first)))
            {
                let count = (call.range.end - first_point).min(POINTS_IN_A_BATCH);
                let start = start + 4 * u64::from(first_point * stride);
                let (lead, length) = (start % ALIGNMENT, 4 * u64::from(count * stride));
                let placement = placements[copy as usize];
                batches.push(Batch {
                    placement,
                    first_word: lead as u32 / 4,
                    stride,
                    first_point,
                    count,
                    ..Zeroable::zeroed()
                });
                parts.push((
                    call,
                    BufferBinding { buffer: vertices, offset: start - lead, size: BufferSize::new(lead + length) },
                ));
            }
        }
        let buffer = self.gpu.buffer(BufferUsages::UNIFORM, &batches);
        commands.clear_buffer(self.heap, 0, None);
        let mut pass = commands.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, self.frame, &[]);
        for (((call, words), batch), index) in parts.into_iter().zip(&batches).zip(0..) {
            let own = BufferBinding { buffer: &buffer, offset: index * ALIGNMENT, size: BufferSize::new(ALIGNMENT) };
            let resources =
                vec![BindingResource::Buffer(own), BindingResource::Buffer(words), self.heap.as_entire_binding()];
            let variant = Variant { features: call.variant.features | self.sampled, ..call.variant };
            pass.set_pipeline(&self.pipelines.compute(self.gpu, call.program, variant));
            pass.set_bind_group(1, call.bind_group.as_ref(), &[]);
            pass.set_bind_group(2, call.paint.as_ref(), &[]);
            pass.set_bind_group(3, &self.pipelines.bind(self.gpu, Bindings::Scatter, resources), &[]);
            pass.dispatch_workgroups(batch.count.div_ceil(POINTS_IN_A_GROUP), 1, 1);
        }
    }
}
