//! Uploading images, and sampling them.

use farglobe_formats::{Bitmap, Channels, Sampler, Wrap};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wgpu::{AddressMode, FilterMode, MipmapFilterMode};

use crate::gpu::Gpu;

pub(crate) fn upload(gpu: &Gpu, mipmaps: &[Bitmap]) -> wgpu::TextureView {
    let extent =
        |bitmap: &Bitmap| wgpu::Extent3d { width: bitmap.width, height: bitmap.height, depth_or_array_layers: 1 };
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: extent(&mipmaps[0]),
        mip_level_count: mipmaps.len() as u32,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: match mipmaps[0].channels {
            Channels::Grey => wgpu::TextureFormat::R8Unorm,
            Channels::Rgba => wgpu::TextureFormat::Rgba8Unorm,
        },
        usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    for (mip_level, bitmap) in (0..).zip(mipmaps) {
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(bitmap.width * bitmap.channels as u32),
            ..Default::default()
        };
        gpu.stage(bitmap.pixels.len());
        gpu.queue.write_texture(
            wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() },
            &bitmap.pixels,
            layout,
            extent(bitmap),
        );
    }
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
