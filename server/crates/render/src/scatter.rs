//! Drawing opaque points in a compute pass: see `shaders/mesh/scatter.wgsl`.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use farglobe_draw::{DrawList, MeshDraw};
use farglobe_formats::Topology;
use rustc_hash::FxHashMap;
use wgpu::{BindingResource, BufferBinding, BufferSize, BufferUsages};

use crate::frame::Placement;
use crate::gpu::Gpu;
use crate::pipelines::{Bindings, Pipelines, Variant};
use crate::plan::{Call, Draw};
use crate::shaders::Features;

pub(crate) const FEATURES: wgpu::Features =
    wgpu::Features::SHADER_INT64.union(wgpu::Features::SHADER_INT64_ATOMIC_MIN_MAX);
const PIXELS_WORTH_A_POINT: u64 = 6;
/// These are also in the shader.
const POINTS_IN_A_GROUP: u32 = 256;
const GROUPS_IN_A_BATCH: u32 = 4;
const BATCHES_AT_ONCE: usize = 512;
/// A CPU adapter takes longer to begin a dispatch than to copy so many bytes, so such clouds are put together.
const LARGEST_PACKED: u64 = 512 << 10;
const MOST_PACKED: u64 = 32 << 20;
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
    padding: [u32; 4],
}

/// Points that are shaded alike, and are in one buffer: with none, that of the packed ones.
struct Dispatch<'a> {
    call: &'a Call,
    source: Option<(&'a wgpu::Buffer, Range<u64>)>,
    batches: Vec<Batch>,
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

/// Buffers that are kept from one frame to the next.
#[derive(Default)]
pub(crate) struct Heap {
    pixels: Option<wgpu::Buffer>,
    packed: Option<wgpu::Buffer>,
}

fn storage(gpu: &Gpu, size: u64) -> wgpu::Buffer {
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
    gpu.device.create_buffer(&wgpu::BufferDescriptor { label: Some("points"), size, usage, mapped_at_creation: false })
}

impl Heap {
    pub(crate) fn pixels(&mut self, gpu: &Gpu, size: u64) -> wgpu::Buffer {
        self.pixels.take_if(|buffer| buffer.size() != size);
        self.pixels.get_or_insert_with(|| storage(gpu, size)).clone()
    }

    fn packed(&mut self, gpu: &Gpu, size: u64) -> wgpu::Buffer {
        self.packed.take_if(|buffer| buffer.size() < size);
        self.packed.get_or_insert_with(|| storage(gpu, (size + 1).next_multiple_of(2 << 20))).clone()
    }
}

pub(crate) struct Scatter<'a> {
    pub(crate) gpu: &'a Gpu,
    pub(crate) pipelines: &'a mut Pipelines,
    pub(crate) frame: &'a wgpu::BindGroup,
    pub(crate) heap: &'a mut Heap,
    pub(crate) pixels: &'a wgpu::Buffer,
    /// `SAMPLED` or nothing.
    pub(crate) sampled: Features,
}

/// Also gives the bytes to pack, end to end.
fn dispatches<'a>(
    draws: &[Draw<'a>],
    placements: &[Placement],
) -> (Vec<Dispatch<'a>>, Vec<(&'a wgpu::Buffer, Range<u64>)>) {
    const IN_A_BATCH: u32 = POINTS_IN_A_GROUP * GROUPS_IN_A_BATCH;
    let (mut all, mut packed, mut packed_bytes) = (Vec::<Dispatch>::new(), Vec::new(), 0);
    #[expect(clippy::mutable_key_type, reason = "wgpu's handles hash by identity")]
    let mut open = FxHashMap::default();
    for (call, copies, (vertices, start)) in
        draws.iter().filter_map(|(call, copies)| Some((*call, copies, call.vertices.as_ref()?)))
    {
        let stride = call.variant.layout.stride() as u32;
        let at = |point: u32| 4 * u64::from(point * stride);
        let is_packed = at(call.range.end) <= LARGEST_PACKED.min(MOST_PACKED - packed_bytes);
        for (copy, first_point) in copies
            .clone()
            .flat_map(|copy| call.range.clone().step_by(IN_A_BATCH as usize).map(move |first| (copy, first)))
        {
            // Far enough apart that each stretch of a large cloud fits the smallest storage buffer.
            let stretch = first_point / (IN_A_BATCH * BATCHES_AT_ONCE as u32);
            let key = (
                call.variant,
                call.bind_group.as_ref(),
                call.paint.as_ref(),
                (!is_packed).then_some((vertices, *start, stretch)),
            );
            let index = open.entry(key).or_insert(all.len());
            if all.get(*index).is_none_or(|own| own.batches.len() == BATCHES_AT_ONCE) {
                let [from, to] = [stretch, stretch + 1]
                    .map(|own| start + at((own * IN_A_BATCH * BATCHES_AT_ONCE as u32).min(call.range.end)));
                *index = all.len();
                all.push(Dispatch {
                    call,
                    source: (!is_packed).then(|| (vertices, from - from % ALIGNMENT..to)),
                    batches: Vec::new(),
                });
            }
            let Dispatch { source, batches, .. } = &mut all[*index];
            let first_byte = source
                .as_ref()
                .map_or(packed_bytes + at(first_point), |(_, bytes)| start + at(first_point) - bytes.start);
            let (placement, count) = (placements[copy as usize], (call.range.end - first_point).min(IN_A_BATCH));
            batches.push(Batch {
                placement,
                first_word: (first_byte / 4) as u32,
                stride,
                first_point,
                count,
                padding: [0; 4],
            });
        }
        if is_packed {
            packed.push((vertices, *start..start + at(call.range.end)));
            packed_bytes += at(call.range.end);
        }
    }
    (all, packed)
}

impl Scatter<'_> {
    pub(crate) fn record(self, commands: &mut wgpu::CommandEncoder, draws: &[Draw], placements: &[Placement]) {
        let (dispatches, to_pack) = dispatches(draws, placements);
        let packed = self.heap.packed(self.gpu, to_pack.iter().map(|(_, bytes)| bytes.end - bytes.start).sum());
        let mut end = 0;
        for (vertices, bytes) in to_pack {
            commands.copy_buffer_to_buffer(vertices, bytes.start, &packed, end, bytes.end - bytes.start);
            end += bytes.end - bytes.start;
        }
        // Each table is bound at the shader's full length, running on into the next.
        let (mut tables, mut starts) = (Vec::new(), Vec::new());
        for dispatch in &dispatches {
            starts.push(size_of_val(&tables[..]) as u64);
            tables.extend(&dispatch.batches);
            tables.resize(tables.len().next_multiple_of(ALIGNMENT as usize / size_of::<Batch>()), Batch::zeroed());
        }
        tables.resize(tables.len() + BATCHES_AT_ONCE, Batch::zeroed());
        let (tables, size) =
            (self.gpu.buffer(BufferUsages::UNIFORM, &tables), size_of::<[Batch; BATCHES_AT_ONCE]>() as u64);

        commands.clear_buffer(self.pixels, 0, None);
        let mut pass = commands.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, self.frame, &[]);
        for (Dispatch { call, source, batches }, offset) in dispatches.into_iter().zip(starts) {
            let (buffer, bytes) = source.unwrap_or((&packed, 0..end));
            let words = BufferBinding { buffer, offset: bytes.start, size: BufferSize::new(bytes.end - bytes.start) };
            let table = BufferBinding { buffer: &tables, offset, size: BufferSize::new(size) };
            let resources =
                vec![BindingResource::Buffer(table), BindingResource::Buffer(words), self.pixels.as_entire_binding()];
            let variant = Variant { features: call.variant.features | self.sampled, ..call.variant };
            pass.set_pipeline(&self.pipelines.compute(self.gpu, call.program, variant));
            pass.set_bind_group(1, call.bind_group.as_ref(), &[]);
            pass.set_bind_group(2, call.paint.as_ref(), &[]);
            pass.set_bind_group(3, &self.pipelines.bind(self.gpu, Bindings::Scatter, resources), &[]);
            pass.dispatch_workgroups(GROUPS_IN_A_BATCH, batches.len() as u32, 1);
        }
    }
}
