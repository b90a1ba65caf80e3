//! glTF's textures, and the images that are actually drawn.

use std::collections::HashMap;

use glam::{Affine2, Vec2};

use super::{Source, item, schema};
use crate::{Bitmap, Map, Mapping, Result, Role, Sampler, Wrap, ensure, invalid, unsupported};

const MAX_IMAGE_BYTES: usize = 1 << 30;

#[derive(Default)]
pub(super) struct Images {
    list: Vec<Wanted>,
    by_index: HashMap<usize, usize>,
}

enum Wanted {
    Made(Bitmap),
    Stored { index: usize, has_mipmaps: bool, may_be_grey: bool },
}

impl Images {
    pub(super) fn add(&mut self, bitmap: Bitmap) -> usize {
        self.list.push(Wanted::Made(bitmap));
        self.list.len() - 1
    }

    pub(super) fn map(&mut self, source: &Source, texture: &schema::TextureUse, role: usize) -> Result<Map> {
        let (index, sampler) = texture_of(source, texture.index)?;
        let image = *self.by_index.entry(index).or_insert_with(|| {
            self.list.push(Wanted::Stored { index, has_mipmaps: false, may_be_grey: true });
            self.list.len() - 1
        });
        if let Wanted::Stored { has_mipmaps, may_be_grey, .. } = &mut self.list[image] {
            *has_mipmaps |= sampler.mipmaps;
            *may_be_grey &= role == Role::Base as usize || role == Role::Occlusion as usize;
        }
        Ok(Map { image, sampler, mapping: mapping_of(texture) })
    }

    pub(super) fn decode(self, source: &Source, keeps_blocks: bool) -> Result<Vec<Vec<Bitmap>>> {
        let mut total = 0;
        let decode = |wanted| {
            let levels = match wanted {
                Wanted::Made(bitmap) => vec![bitmap],
                Wanted::Stored { index, has_mipmaps, may_be_grey } => read_image(source, index, |bytes| {
                    if keeps_blocks && let Some(levels) = Bitmap::decode_blocks(bytes, has_mipmaps, source.claim)? {
                        return Ok(levels);
                    }
                    let bitmap = Bitmap::decode_texture(bytes, source.claim)?;
                    let bitmap = if may_be_grey { bitmap.compacted() } else { bitmap.into_rgba() };
                    Ok(if has_mipmaps { bitmap.into_mipmaps() } else { vec![bitmap] })
                })?,
            };
            total += levels[0].pixels.len();
            ensure!(total <= MAX_IMAGE_BYTES, "its images decode to over {} MiB", MAX_IMAGE_BYTES >> 20);
            Ok(levels)
        };
        self.list.into_iter().map(decode).collect()
    }
}

fn read_image<T>(source: &Source, index: usize, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let image = item(&source.document.images, index, "image")?;
    let bytes = match image.buffer_view {
        Some(view) => source.view(view)?,
        None => source.file(image.uri.as_ref())?,
    };
    read(bytes).map_err(|error| invalid!("images[{index}]: {error}"))
}

pub(super) fn decode_image(source: &Source, index: usize) -> Result<Bitmap> {
    read_image(source, index, |bytes| Bitmap::decode_texture(bytes, source.claim))
}

/// A texture's image and sampler.
pub(super) fn texture_of(source: &Source, index: usize) -> Result<(usize, Sampler)> {
    let texture = item(&source.document.textures, index, "texture")?;
    let image = texture.image().ok_or_else(|| unsupported("a texture with no PNG, JPEG, WebP or KTX2 image"))?;
    let default = schema::Sampler::default();
    Ok((image, sampler_of(texture.sampler.map_or(Ok(&default), |i| item(&source.document.samplers, i, "sampler"))?)))
}

pub(super) fn mapping_of(texture: &schema::TextureUse) -> Mapping {
    let Some(moved) = &texture.extensions.transform else {
        return Mapping { set: texture.tex_coord, transform: Affine2::IDENTITY };
    };
    let scale = moved.scale.map_or(Vec2::ONE, Vec2::from);
    Mapping {
        set: moved.tex_coord.unwrap_or(texture.tex_coord),
        // The rotation is counter-clockwise in a picture whose v points down.
        transform: Affine2::from_scale_angle_translation(scale, -moved.rotation, moved.offset.into()),
    }
}

fn sampler_of(json: &schema::Sampler) -> Sampler {
    const NEAREST: u32 = 9728;
    const NEAREST_MIPMAP_NEAREST: u32 = 9984;
    const NEAREST_MIPMAP_LINEAR: u32 = 9986;
    const LINEAR_MIPMAP_LINEAR: u32 = 9987;
    const CLAMP_TO_EDGE: u32 = 33071;
    const MIRRORED_REPEAT: u32 = 33648;
    Sampler {
        wrap: [json.wrap_s, json.wrap_t].map(|wrap| match wrap {
            Some(CLAMP_TO_EDGE) => Wrap::Clamp,
            Some(MIRRORED_REPEAT) => Wrap::Mirror,
            _ => Wrap::Repeat,
        }),
        magnify_smoothly: json.mag_filter != Some(NEAREST),
        minify_smoothly: !matches!(json.min_filter, Some(NEAREST | NEAREST_MIPMAP_NEAREST | NEAREST_MIPMAP_LINEAR)),
        mipmaps: matches!(json.min_filter, Some(NEAREST_MIPMAP_NEAREST..=LINEAR_MIPMAP_LINEAR)),
    }
}
