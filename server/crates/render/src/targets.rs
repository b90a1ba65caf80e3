//! The textures that frames are drawn into, kept for the next frame of the same size.

use wgpu::{TextureFormat, TextureUsages};

use crate::gpu::Gpu;

/// Not an sRGB format: converting costs a third of a simple frame on a CPU.
pub(crate) const COLOR_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
pub(crate) const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
pub(crate) const ID_FORMAT: TextureFormat = TextureFormat::Rgba32Uint;
/// For HDR, and for sums of translucent faces.
pub(crate) const WIDE_FORMAT: TextureFormat = TextureFormat::Rgba16Float;

/// What is kept even while idle. It holds 1920 by 1080 with antialiasing.
pub(crate) const IDLE_BYTES: u64 = 72 << 20;
const MAX_KEPT: usize = 48;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Target {
    pub(crate) size: [u32; 2],
    pub(crate) format: TextureFormat,
    pub(crate) samples: u32,
    pub(crate) purpose: Purpose,
}

/// Tells apart textures that one frame needs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Picture,
    /// All the panes together.
    Whole,
    /// Between steps of post-processing.
    Effect(u8),
    /// Of the things that have a silhouette.
    Ids,
    EyeDome,
    /// A picture's depth that shaders read, and its copy.
    Read,
    Copy,
    /// Of translucent faces.
    Front,
    Behind,
}

/// A stencil slows a CPU adapter, so only the frames that need one have it.
pub(crate) fn stencil_format(gpu: &Gpu) -> TextureFormat {
    let has_float = gpu.device.features().contains(wgpu::Features::DEPTH32FLOAT_STENCIL8);
    if has_float { TextureFormat::Depth32FloatStencil8 } else { TextureFormat::Depth24PlusStencil8 }
}

impl Target {
    fn byte_size(&self) -> u64 {
        let texel = self.format.block_copy_size(None).unwrap_or(8);
        u64::from(self.size[0] * self.size[1]) * u64::from(self.samples * texel)
    }

    fn make(&self, gpu: &Gpu) -> wgpu::TextureView {
        let read = match self.purpose {
            Purpose::Picture if self.samples > 1 || self.format.is_depth_stencil_format() => TextureUsages::empty(),
            Purpose::Picture | Purpose::Effect(_) => TextureUsages::COPY_SRC | TextureUsages::TEXTURE_BINDING,
            Purpose::Whole => TextureUsages::COPY_SRC | TextureUsages::COPY_DST,
            _ => TextureUsages::TEXTURE_BINDING,
        };
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: Some("target"),
            size: wgpu::Extent3d { width: self.size[0], height: self.size[1], depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: self.samples,
            dimension: wgpu::TextureDimension::D2,
            format: self.format,
            usage: TextureUsages::RENDER_ATTACHMENT | read,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        texture.create_view(&Default::default())
    }
}

/// Most recently used first. Frames run in order on the GPU, so they can share.
#[derive(Default)]
pub(crate) struct Targets {
    kept: Vec<(Target, wgpu::TextureView)>,
    in_use: usize,
}

impl Targets {
    pub(crate) fn get(&mut self, gpu: &Gpu, target: Target) -> wgpu::TextureView {
        let found = self.kept.iter().position(|(kept, _)| *kept == target);
        let entry = found.map_or_else(|| (target, target.make(gpu)), |index| self.kept.remove(index));
        self.kept.insert(0, entry);
        self.in_use += usize::from(found.is_none_or(|index| index >= self.in_use));
        self.kept[0].1.clone()
    }

    /// Keeps what the last frame used if that is within `busy_bytes`, and older ones while all are within the idle
    /// amount. The GPU holds on to the rest until it is done with them.
    pub(crate) fn end_frame(&mut self, busy_bytes: u64) {
        let (in_use, mut total) = (std::mem::take(&mut self.in_use), 0);
        let fits = |(i, (target, _)): &(usize, &(Target, _))| {
            total += target.byte_size();
            total <= if *i < in_use { busy_bytes } else { IDLE_BYTES }
        };
        let count = self.kept.iter().enumerate().take(MAX_KEPT).take_while(fits).count();
        self.kept.truncate(count);
    }
}
