//! Uploading images, and sampling them.

use farglobe_formats::{Bitmap, Channels, Sampler, Wrap};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wgpu::{AddressMode, FilterMode, MipmapFilterMode};

use crate::gpu::Gpu;

pub(crate) fn blank(
    gpu: &Gpu,
    [width, height]: [u32; 2],
    mip_level_count: u32,
    format: wgpu::TextureFormat,
) -> wgpu::Texture {
    gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

pub(crate) fn write(gpu: &Gpu, texture: &wgpu::Texture, mip_level: u32, [x, y]: [u32; 2], bitmap: &Bitmap) {
    gpu.stage(bitmap.pixels.len());
    gpu.queue.write_texture(
        wgpu::TexelCopyTextureInfo { mip_level, origin: wgpu::Origin3d { x, y, z: 0 }, ..texture.as_image_copy() },
        &bitmap.pixels,
        wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(bitmap.width / texture.format().block_dimensions().0 * bitmap.channels as u32),
            ..Default::default()
        },
        wgpu::Extent3d { width: bitmap.width, height: bitmap.height, depth_or_array_layers: 1 },
    );
}

pub(crate) fn upload(gpu: &Gpu, mipmaps: &[Bitmap]) -> wgpu::TextureView {
    let format = match mipmaps[0].channels {
        Channels::Grey => wgpu::TextureFormat::R8Unorm,
        Channels::Rgba => wgpu::TextureFormat::Rgba8Unorm,
        Channels::Blocks => wgpu::TextureFormat::Bc7RgbaUnorm,
    };
    let texture = blank(gpu, [mipmaps[0].width, mipmaps[0].height], mipmaps.len() as u32, format);
    (0..).zip(mipmaps).for_each(|(level, bitmap)| write(gpu, &texture, level, [0; 2], bitmap));
    texture.create_view(&Default::default())
}

#[derive(Default)]
pub(crate) struct Samplers(Mutex<FxHashMap<Sampler, wgpu::Sampler>>);

impl Samplers {
    pub(crate) fn get(&self, gpu: &Gpu, sampler: Sampler) -> wgpu::Sampler {
        self.0.lock().entry(sampler).or_insert_with(|| make(gpu, sampler)).clone()
    }
}

fn make(gpu: &Gpu, sampler: Sampler) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Repeat => AddressMode::Repeat,
        Wrap::Mirror => AddressMode::MirrorRepeat,
        Wrap::Clamp => AddressMode::ClampToEdge,
    });
    let filter = |smooth| if smooth { FilterMode::Linear } else { FilterMode::Nearest };
    // Trilinear and anisotropic filtering are free on a GPU, and several times the cost of a frame on a CPU.
    let is_fine = sampler.mipmaps && sampler.magnify_smoothly && sampler.minify_smoothly && !gpu.is_cpu();
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: filter(sampler.magnify_smoothly),
        min_filter: filter(sampler.minify_smoothly),
        mipmap_filter: if is_fine { MipmapFilterMode::Linear } else { MipmapFilterMode::Nearest },
        // At 0 a CPU adapter skips finding the level; a little above it, minifying is still told from magnifying.
        lod_max_clamp: match sampler {
            Sampler { mipmaps: true, .. } => 32.0,
            _ if sampler.magnify_smoothly == sampler.minify_smoothly => 0.0,
            _ => 0.25,
        },
        anisotropy_clamp: if is_fine { 16 } else { 1 },
        ..Default::default()
    })
}
