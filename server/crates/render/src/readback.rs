//! Bringing results back from the GPU, on any thread.

use std::sync::{Arc, mpsc};

use farglobe_draw::{Surface, Touch};
use farglobe_protocol::frame::PassName;
use glam::{DVec2, DVec3};
use parking_lot::Mutex;

use crate::RenderError;
use crate::gpu::Gpu;

/// What is kept while idle, and always on a CPU, which serves few streams.
const FEW_SPARES: usize = 4;
const MOST_SPARES: usize = 64;
const LARGEST_SPARE: u64 = 40 << 20;

/// Fresh memory costs a page fault for every 4 kB, so buffers are used again.
#[derive(Clone)]
pub(crate) struct Spares {
    buffers: Arc<Mutex<Vec<wgpu::Buffer>>>,
    /// For more than the few.
    bytes: u64,
}

impl Spares {
    pub(crate) fn new(gpu: &Gpu, bytes: u64) -> Self {
        Self { buffers: Arc::default(), bytes: if gpu.is_cpu() { 0 } else { bytes } }
    }

    /// Drops the oldest.
    pub(crate) fn trim(&self, bytes: u64) {
        let mut spares = self.buffers.lock();
        while spares.len() > MOST_SPARES
            || spares.len() > FEW_SPARES && spares.iter().map(wgpu::Buffer::size).sum::<u64>() > bytes
        {
            spares.remove(0);
        }
    }

    pub(crate) fn take(&self, gpu: &Gpu, size: u64) -> wgpu::Buffer {
        let mut spares = self.buffers.lock();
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
    #[inline]
    fn bytes(&self) -> &[u8] {
        self.view.as_deref().expect("mapped until dropped")
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        self.view = None;
        self.buffer.unmap();
        if self.buffer.size() <= LARGEST_SPARE {
            self.spares.buffers.lock().push(self.buffer.clone());
            self.spares.trim(self.spares.bytes);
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
    /// In the order in which each was first drawn.
    pub passes: Vec<PassTally>,
}

#[derive(Debug, Clone, Copy)]
pub struct PassTally {
    pub name: PassName,
    pub draws: usize,
    pub triangles: u64,
}

impl Picture {
    pub fn bytes(&self) -> &[u8] {
        self.mapped.bytes()
    }
}

/// The id pass over a patch, or over a row of rays.
pub struct Touched {
    pub(crate) mapped: Mapped,
    pub(crate) stride: u32,
    /// The byte at which as many texels of texture coordinates begin.
    pub(crate) coordinates_at: Option<usize>,
    /// The patch, or each ray. Each begins one texel after the last.
    pub(crate) parts: Vec<Part>,
}

pub(crate) struct Part {
    /// In its pane.
    pub(crate) corner: [u32; 2],
    pub(crate) surfaces: Vec<Surface>,
}

pub(crate) const TEXEL_BYTES: u32 = 16;

/// Bytes from one row of a copied texture to the next.
pub(crate) fn stride_of(width: u32, texel_bytes: u32) -> u32 {
    (width * texel_bytes).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
}

impl Touched {
    /// At a pixel of the patch's pane.
    #[inline]
    pub fn at(&self, pixel: [u32; 2]) -> Option<Touch> {
        self.decode(0, pixel)
    }

    /// Equal at two pixels only if one feature shows at both.
    #[inline]
    pub fn mark(&self, pixel: [u32; 2]) -> u64 {
        let [id, slot, ..] = self.texel(0, 0, pixel);
        u64::from(id) << 32 | u64::from(slot)
    }

    pub fn of_ray(&self, index: usize) -> Option<Touch> {
        self.decode(index, [0; 2])
    }

    #[inline]
    fn texel(&self, start: usize, part: usize, [x, y]: [u32; 2]) -> [u32; 4] {
        let [left, top] = self.parts[part].corner;
        let within = (y - top) * self.stride + (part as u32 + x - left) * TEXEL_BYTES;
        bytemuck::pod_read_unaligned(&self.mapped.bytes()[start + within as usize..][..TEXEL_BYTES as usize])
    }

    /// Reads what `shaders/common/touch.wgsl` wrote.
    #[inline]
    fn decode(&self, part: usize, pixel: [u32; 2]) -> Option<Touch> {
        const NO_NORMAL: u32 = 0x8000_8000;
        let (surfaces, texel) = (&self.parts[part].surfaces, |start| self.texel(start, part, pixel));
        let [id, slot, depth, normal] = texel(0);
        let surface = match *surfaces.get(id.checked_sub(1)? as usize)? {
            Surface::Mesh { draw, primitive, .. } => {
                Surface::Mesh { draw, primitive, slot, uvs: bytemuck::cast(self.coordinates_at.map_or([0; 4], texel)) }
            }
            Surface::Voxel { draw, .. } => Surface::Voxel { draw, slot },
            whole => whole,
        };
        Some(Touch {
            surface,
            depth: f32::from_bits(depth).into(),
            normal: (normal != NO_NORMAL).then(|| unfolded(normal)),
        })
    }
}

#[inline]
fn unfolded(octahedral: u32) -> DVec3 {
    let folded = DVec2::from(bytemuck::cast::<_, [i16; 2]>(octahedral).map(f64::from)) / f64::from(i16::MAX);
    let z = 1.0 - folded.abs().element_sum();
    (folded + folded.signum() * z.min(0.0)).extend(z).normalize()
}
