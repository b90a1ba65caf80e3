//! Bringing results back from the GPU, on any thread.

use std::sync::{Arc, mpsc};

use farglobe_draw::{Surface, Touch};
use parking_lot::Mutex;

use crate::RenderError;
use crate::gpu::Gpu;

const SPARE_BUFFERS: usize = 4;
const LARGEST_SPARE: u64 = 40 << 20;

/// Fresh memory costs a page fault for every 4 kB, so buffers are used again.
#[derive(Clone, Default)]
pub(crate) struct Spares(Arc<Mutex<Vec<wgpu::Buffer>>>);

impl Spares {
    pub(crate) fn take(&self, gpu: &Gpu, size: u64) -> wgpu::Buffer {
        let mut spares = self.0.lock();
        spares.iter().rposition(|buffer| buffer.size() == size).map(|index| spares.remove(index)).unwrap_or_else(|| {
            let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
            gpu.device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("read-back"),
                size,
                usage,
                mapped_at_creation: false,
            })
        })
    }
}

/// A buffer that goes back to the spares when dropped.
pub(crate) struct Mapped {
    view: Option<wgpu::BufferView>,
    buffer: wgpu::Buffer,
    spares: Spares,
}

impl Mapped {
    fn bytes(&self) -> &[u8] {
        self.view.as_deref().expect("mapped until dropped")
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        self.view = None;
        self.buffer.unmap();
        if self.buffer.size() <= LARGEST_SPARE {
            let mut spares = self.spares.0.lock();
            if spares.len() == SPARE_BUFFERS {
                spares.remove(0);
            }
            spares.push(self.buffer.clone());
        }
    }
}

/// Work that the GPU has been given.
pub struct InFlight<T> {
    device: wgpu::Device,
    submission: Option<wgpu::SubmissionIndex>,
    buffer: wgpu::Buffer,
    mapped: mpsc::Receiver<Result<(), wgpu::BufferAsyncError>>,
    spares: Spares,
    interpret: Box<dyn FnOnce(Mapped) -> T + Send>,
}

impl<T> InFlight<T> {
    pub(crate) fn submit(
        gpu: &Gpu,
        commands: wgpu::CommandEncoder,
        buffer: wgpu::Buffer,
        spares: &Spares,
        interpret: impl FnOnce(Mapped) -> T + Send + 'static,
    ) -> Self {
        let (sender, mapped) = mpsc::channel();
        commands.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., move |result| _ = sender.send(result));
        let submission = gpu.queue.submit([commands.finish()]);
        Self {
            device: gpu.device.clone(),
            submission,
            buffer,
            mapped,
            spares: spares.clone(),
            interpret: Box::new(interpret),
        }
    }

    /// Blocks until the GPU is done.
    pub fn wait(self) -> Result<T, RenderError> {
        let until_done = wgpu::PollType::Wait { submission_index: self.submission, timeout: None };
        self.device.poll(until_done).map_err(RenderError::gpu)?;
        self.mapped.recv().map_err(RenderError::gpu)?.map_err(RenderError::gpu)?;
        let view = self.buffer.get_mapped_range(..).map_err(RenderError::gpu)?;
        Ok((self.interpret)(Mapped { view: Some(view), buffer: self.buffer, spares: self.spares }))
    }
}

/// Premultiplied RGBA, top row first, read in place from the GPU's buffer.
pub struct Picture {
    pub(crate) mapped: Mapped,
    pub size: [u32; 2],
    /// Bytes from one row to the next.
    pub stride: usize,
}

impl Picture {
    pub fn bytes(&self) -> &[u8] {
        self.mapped.bytes()
    }
}

pub type Touches = Vec<Option<Touch>>;

/// Decodes the texels that `touch` in `frame.wgsl` writes, which may be followed by as many texture coordinates.
pub(crate) fn touches(mapped: &Mapped, count: usize, surfaces: &[Surface]) -> Touches {
    let texels: Vec<[u32; 4]> = bytemuck::pod_collect_to_vec(mapped.bytes());
    let touch = |i: usize| {
        let [id, slot, depth, _] = texels[i];
        let uvs = texels.get(count + i).map_or([[0.0; 2]; 2], |&uvs| bytemuck::cast(uvs));
        let surface = match *surfaces.get(id.checked_sub(1)? as usize)? {
            Surface::Mesh { draw, primitive, .. } => Surface::Mesh { draw, primitive, slot, uvs },
            whole => whole,
        };
        Some(Touch { surface, depth: f32::from_bits(depth).into() })
    };
    (0..count).map(touch).collect()
}
