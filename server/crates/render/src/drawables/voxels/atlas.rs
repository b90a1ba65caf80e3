//! The 3D textures of voxel tiles. A tile stays in one of its own, and several are copied side by side into another.

use std::sync::{Arc, Weak};

use farglobe_draw::{VoxelPaint, VoxelTile};
use glam::UVec3;

use crate::gpu::Gpu;

/// Every adapter takes a 3D texture this long.
const MAX_SIDE: u32 = 2048;
/// Of the atlases that are kept for later frames.
const MAX_KEPT_CELLS: u64 = 1 << 26;
const MAX_KEPT: usize = 32;

/// Tiles lie in it in their order, with x changing fastest.
#[derive(Clone)]
pub(super) struct Atlas {
    pub(super) view: wgpu::TextureView,
    /// Of tiles along each axis.
    pub(super) counts: UVec3,
}

struct Kept {
    atlas: Atlas,
    /// They keep the addresses from being reused.
    tiles: Vec<Weak<VoxelPaint>>,
}

/// The latest used is last.
#[derive(Default)]
pub(super) struct Atlases(Vec<Kept>);

impl Atlases {
    pub(super) fn of(&mut self, gpu: &Gpu, tiles: &[VoxelTile]) -> Atlas {
        if let [only] = tiles {
            return Atlas { view: texture_of(gpu, &only.paint).create_view(&Default::default()), counts: UVec3::ONE };
        }
        let wanted = tiles.iter().map(|tile| Arc::as_ptr(&tile.paint));
        let found = self.0.iter().position(|kept| kept.tiles.iter().map(Weak::as_ptr).eq(wanted.clone()));
        let kept = found.map(|index| self.0.remove(index)).unwrap_or_else(|| Kept {
            atlas: gather(gpu, tiles),
            tiles: tiles.iter().map(|tile| Arc::downgrade(&tile.paint)).collect(),
        });
        let (atlas, mut cells) = (kept.atlas.clone(), 0);
        self.0.push(kept);
        let fits = |kept: &&Kept| {
            let size = kept.atlas.view.texture().size();
            cells += u64::from(size.width) * u64::from(size.height) * u64::from(size.depth_or_array_layers);
            cells <= MAX_KEPT_CELLS
        };
        let count = self.0.iter().rev().take(MAX_KEPT).take_while(fits).count();
        self.0.drain(..self.0.len() - count);
        atlas
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }
}

fn extent(size: UVec3) -> wgpu::Extent3d {
    wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: size.z }
}

fn at(texture: &wgpu::Texture, UVec3 { x, y, z }: UVec3) -> wgpu::TexelCopyTextureInfo<'_> {
    wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x, y, z }, ..texture.as_image_copy() }
}

fn blank(gpu: &Gpu, size: UVec3) -> wgpu::Texture {
    gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: extent(size),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D3,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

fn texture_of<'a>(gpu: &Gpu, paint: &'a VoxelPaint) -> &'a wgpu::Texture {
    paint.texels.uploaded(|texels| {
        let (size, bytes) = (UVec3::from(paint.size), texels.as_flattened());
        let layout =
            wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * size.x), rows_per_image: Some(size.y) };
        let texture = blank(gpu, size);
        gpu.stage(bytes.len());
        gpu.queue.write_texture(texture.as_image_copy(), bytes, layout, extent(size));
        texture
    })
}

fn gather(gpu: &Gpu, tiles: &[VoxelTile]) -> Atlas {
    let size = UVec3::from(tiles[0].paint.size);
    let counts = arrange(tiles.len() as u32, size);
    let (texture, mut commands) = (blank(gpu, counts * size), gpu.device.create_command_encoder(&Default::default()));
    for (index, tile) in (0..).zip(tiles) {
        let place = UVec3::new(index, index / counts.x, index / (counts.x * counts.y)) % counts;
        let from = texture_of(gpu, &tile.paint).as_image_copy();
        commands.copy_texture_to_texture(from, at(&texture, place * size), extent(size));
    }
    gpu.queue.submit([commands.finish()]);
    Atlas { view: texture.create_view(&Default::default()), counts }
}

/// As near to a cube of tiles as fits.
fn arrange(tiles: u32, size: UVec3) -> UVec3 {
    let (mut axes, mut counts, mut left) = ([0, 1, 2], UVec3::ONE, tiles);
    axes.sort_by_key(|&axis| std::cmp::Reverse(size[axis]));
    for (axis, root) in axes.into_iter().zip([3.0, 2.0, 1.0]) {
        counts[axis] = (f64::from(left).powf(1.0 / root).round() as u32).min(MAX_SIDE / size[axis]);
        left = left.div_ceil(counts[axis]);
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn as_many_tiles_as_a_view_may_have_fit_an_atlas() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..5000 {
            let size = UVec3::from([(); 3].map(|()| (2f64.powf(random.f64() * 11.0) as u32).max(1)));
            let tiles = random.u32(1..=((1u64 << 25) / size.as_u64vec3().element_product()).clamp(1, 4096) as u32);
            let counts = arrange(tiles, size);
            assert!((tiles..2 * tiles).contains(&counts.element_product()), "{tiles} of {size}: {counts}");
            assert!((counts * size).max_element() <= MAX_SIDE, "{tiles} of {size}: {counts}");
        }
    }
}
