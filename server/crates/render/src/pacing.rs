//! Keeping every core busy on lavapipe.
//!
//! It shades vertices and sets up triangles on one thread, and only then starts its rasteriser threads. Writing a
//! timestamp makes it hand over what it has so far, without waiting, so the two halves of a frame overlap.

use crate::gpu::Gpu;
use crate::plan::Draw;

pub(crate) const FEATURES: wgpu::Features =
    wgpu::Features::TIMESTAMP_QUERY.union(wgpu::Features::TIMESTAMP_QUERY_INSIDE_PASSES);
const MAX_BATCHES: u32 = 12;
/// Each handover wakes the rasteriser for every screen tile, so batches are not made smaller than this.
const LEAST_BATCH_INDICES: u64 = 15_000;
/// Triangles that wait for the rasteriser take some 100 bytes each, and only the end of a pass waits for them.
const MOST_PASS_INDICES: u64 = 2_000_000;

pub(crate) struct Pacing(wgpu::QuerySet);

pub(crate) struct Pacer<'a> {
    timestamps: &'a wgpu::QuerySet,
    written: u32,
    indices: u64,
    batch: u64,
    left: u64,
}

impl Pacing {
    /// `None` on a real GPU, which needs no help.
    pub(crate) fn new(gpu: &Gpu) -> Option<Self> {
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: MAX_BATCHES };
        (gpu.is_cpu() && gpu.device.features().contains(FEATURES))
            .then(|| Self(gpu.device.create_query_set(&descriptor)))
    }

    pub(crate) fn begin(&self, draws: &[Draw]) -> Pacer<'_> {
        let total: u64 = draws.iter().map(weight).sum();
        Pacer {
            timestamps: &self.0,
            written: 0,
            indices: 0,
            batch: (total / u64::from(MAX_BATCHES) + 1).max(LEAST_BATCH_INDICES),
            left: total,
        }
    }
}

impl Pacer<'_> {
    pub(crate) fn after(&mut self, draw: &Draw, pass: &mut wgpu::RenderPass) {
        self.indices += weight(draw);
        self.left -= weight(draw);
        // The first batches are small, to start the rasteriser early.
        if self.left > 0
            && self.written < MAX_BATCHES
            && self.indices >= self.batch >> 2u32.saturating_sub(self.written)
        {
            pass.write_timestamp(self.timestamps, self.written);
            (self.written, self.indices) = (self.written + 1, 0);
        }
    }
}

/// Divides a heavy frame into several passes: the earlier ones, and the last.
pub(crate) fn passes<'a>(draws: &[Draw<'a>]) -> (Vec<Vec<Draw<'a>>>, Vec<Draw<'a>>) {
    let (mut passes, mut last, mut indices) = (Vec::new(), Vec::new(), 0);
    for (call, copies) in draws {
        let at_once = (MOST_PASS_INDICES / call.weight().max(1)).max(1) as u32;
        for first in copies.clone().step_by(at_once as usize) {
            let draw = (*call, first..copies.end.min(first + at_once));
            if indices > 0 && indices + weight(&draw) > MOST_PASS_INDICES {
                passes.push(std::mem::take(&mut last));
                indices = 0;
            }
            indices += weight(&draw);
            last.push(draw);
        }
    }
    (passes, last)
}

fn weight((call, copies): &Draw) -> u64 {
    call.weight() * copies.len() as u64
}
