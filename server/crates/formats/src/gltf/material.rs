//! glTF materials, and the images that they use.

use std::collections::HashMap;

use glam::{Affine2, Vec2};

use super::{Source, item, schema};
use crate::{AlphaMode, Bitmap, Map, Material, Result, Sampler, Wrap, ensure, invalid, unsupported};

const MAX_IMAGE_BYTES: usize = 1 << 30;

/// Which texture coordinates a material's maps use, and how they are moved.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Mapping {
    pub(super) set: u32,
    pub(super) transform: Affine2,
}

/// Collects the materials and images that are actually drawn.
#[derive(Default)]
pub(super) struct Materials {
    known: HashMap<Option<usize>, (usize, Option<Mapping>)>,
    materials: Vec<Material>,
    image_slots: HashMap<usize, usize>,
    /// The glTF index of each image, and whether it needs mipmaps.
    images: Vec<(usize, bool)>,
}

impl Materials {
    pub(super) fn get(&mut self, source: &Source, index: Option<usize>) -> Result<(usize, Option<Mapping>)> {
        if let Some(&known) = self.known.get(&index) {
            return Ok(known);
        }
        let default = schema::Material::default();
        let json = index.map_or(Ok(&default), |index| item(&source.document.materials, index, "material"))?;
        let (material, mapping) = self.convert(source, json)?;
        self.materials.push(material);
        Ok(*self.known.entry(index).or_insert((self.materials.len() - 1, mapping)))
    }

    fn convert(&mut self, source: &Source, json: &schema::Material) -> Result<(Material, Option<Mapping>)> {
        if json.extensions.specular_glossiness.is_some() {
            return Err(unsupported("KHR_materials_pbrSpecularGlossiness"));
        }
        let (pbr, unlit) = (&json.pbr_metallic_roughness, json.extensions.unlit.is_some());
        let uses = [
            &pbr.base_color_texture,
            &pbr.metallic_roughness_texture,
            &json.normal_texture,
            &json.occlusion_texture,
            &json.emissive_texture,
        ];
        let (mut maps, mut mapping) = ([None; 5], None);
        for (map, texture) in maps.iter_mut().zip(uses).take(if unlit { 1 } else { uses.len() }) {
            let Some(texture) = texture else { continue };
            if *mapping.get_or_insert(mapping_of(texture)) != mapping_of(texture) {
                return Err(unsupported("a material whose maps use different texture coordinates"));
            }
            *map = Some(self.map(source, texture.index)?);
        }
        let material = Material {
            base_color: pbr.base_color_factor.unwrap_or([1.0; 4]),
            emissive: json.emissive_factor,
            metallic: pbr.metallic_factor.unwrap_or(1.0).clamp(0.0, 1.0),
            roughness: pbr.roughness_factor.unwrap_or(1.0).clamp(0.0, 1.0),
            normal_scale: json.normal_texture.as_ref().map_or(0.0, |texture| texture.scale.unwrap_or(1.0)),
            occlusion_strength: json.occlusion_texture.as_ref().and_then(|texture| texture.strength).unwrap_or(1.0),
            maps,
            alpha_mode: match json.alpha_mode {
                schema::AlphaMode::Opaque => AlphaMode::Opaque,
                schema::AlphaMode::Mask => AlphaMode::Mask { cutoff: json.alpha_cutoff.unwrap_or(0.5) },
                schema::AlphaMode::Blend => AlphaMode::Blend,
            },
            double_sided: json.double_sided,
            unlit,
        };
        Ok((material, mapping))
    }

    fn map(&mut self, source: &Source, index: usize) -> Result<Map> {
        let texture = item(&source.document.textures, index, "texture")?;
        let image = texture.image().ok_or_else(|| unsupported("a texture with no PNG, JPEG or WebP image"))?;
        let default = schema::Sampler::default();
        let sampler =
            sampler_of(texture.sampler.map_or(Ok(&default), |i| item(&source.document.samplers, i, "sampler"))?);
        let slot = *self.image_slots.entry(image).or_insert_with(|| {
            self.images.push((image, false));
            self.images.len() - 1
        });
        self.images[slot].1 |= sampler.mipmaps;
        Ok(Map { image: slot, sampler })
    }

    /// Decodes the images.
    pub(super) fn finish(self, source: &Source) -> Result<(Vec<Material>, Vec<Vec<Bitmap>>)> {
        let mut total = 0;
        let decode = |&(index, mipmaps): &(usize, bool)| {
            let image = item(&source.document.images, index, "image")?;
            let bytes = match image.buffer_view {
                Some(view) => source.view(view)?.0,
                None => source.file(image.uri.as_ref())?,
            };
            let bitmap =
                Bitmap::decode(bytes, source.claim).map_err(|error| invalid!("images[{index}]: {error}"))?.compacted();
            total += bitmap.pixels.len();
            ensure!(total <= MAX_IMAGE_BYTES, "its images decode to over {} MiB", MAX_IMAGE_BYTES >> 20);
            Ok(if mipmaps { bitmap.into_mipmaps() } else { vec![bitmap] })
        };
        let images = self.images.iter().map(decode).collect::<Result<_>>()?;
        Ok((self.materials, images))
    }
}

fn mapping_of(texture: &schema::TextureUse) -> Mapping {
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
