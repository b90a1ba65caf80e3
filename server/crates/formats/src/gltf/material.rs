//! glTF's materials.

use std::collections::HashMap;

use glam::Affine2;
use serde::Deserialize;

use super::schema::{self, TextureUse};
use super::textures::Images;
use super::{Source, item};
use crate::model::PropertyMap;
use crate::{AlphaMode, Bitmap, Map, Mapping, Material, Result, Role, unsupported};

type Uses = [Option<TextureUse>; Role::COUNT];

/// Collects the materials that are actually drawn.
#[derive(Default)]
pub(super) struct Materials {
    known: HashMap<Option<usize>, (usize, Vec<Mapping>)>,
    pub(super) list: Vec<Material>,
    pub(super) images: Images,
}

impl Materials {
    /// Gives the material, and the texture coordinates that its vertices must hold. From then on, mappings count
    /// their sets among those.
    pub(super) fn get(
        &mut self,
        source: &Source,
        index: Option<usize>,
        slots: Option<Map>,
        properties: &mut [PropertyMap],
    ) -> Result<(usize, Vec<Mapping>)> {
        let is_shared = slots.is_none() && properties.is_empty();
        if let Some(known) = self.known.get(&index).filter(|_| is_shared) {
            return Ok(known.clone());
        }
        source.claim.grow(2 * size_of::<Material>())?;
        let default = schema::Material::default();
        let (mut material, uses) =
            convert(index.map_or(Ok(&default), |i| item(&source.document.materials, i, "material"))?);
        for (role, texture) in uses.iter().enumerate().take(if material.unlit { 1 } else { uses.len() }) {
            // As in CesiumJS, a texture with no image that can be read is left out.
            let is_blank = |index| {
                source.document.textures.get(index).is_some_and(|json: &schema::Texture| json.image().is_none())
            };
            let texture = texture.as_ref().filter(|texture| !is_blank(texture.index));
            material.maps[role] = texture.map(|texture| self.images.map(source, texture, role)).transpose()?;
        }
        material.maps[Role::Slots as usize] = slots;

        let first = material.maps.iter().flatten().next().map(|map| map.mapping);
        material.is_remapped =
            !properties.is_empty() || material.maps.iter().flatten().any(|map| Some(map.mapping) != first);
        // Anisotropy takes its direction from texture coordinates, if there are no tangents.
        let mut sets = Vec::from_iter(first.or(material.anisotropy.map(|_| Mapping::default())));
        if material.is_remapped {
            let maps = material.maps.iter_mut().flatten().map(|map| &mut map.mapping);
            sets = renumber(maps.chain(properties.iter_mut().map(|map| &mut map.mapping)))?;
        }
        self.list.push(material);
        let found = (self.list.len() - 1, sets);
        self.known.extend(is_shared.then(|| (index, found.clone())));
        Ok(found)
    }

    pub(super) fn finish(self, source: &Source, keeps_blocks: bool) -> Result<(Vec<Material>, Vec<Vec<Bitmap>>)> {
        Ok((self.list, self.images.decode(source, keeps_blocks)?))
    }
}

/// Gives the two sets that the mappings read, which become 0 and 1.
fn renumber<'a>(mappings: impl Iterator<Item = &'a mut Mapping>) -> Result<Vec<Mapping>> {
    let mut sets = Vec::new();
    for mapping in mappings {
        sets.extend((!sets.contains(&mapping.set)).then_some(mapping.set));
        if sets.len() > 2 {
            return Err(unsupported("a material with over two sets of texture coordinates"));
        }
        mapping.set = u32::from(sets[0] != mapping.set);
    }
    Ok([sets[0], sets[sets.len() - 1]].map(|set| Mapping { set, transform: Affine2::IDENTITY }).into())
}

fn convert(json: &schema::Material) -> (Material, Uses) {
    let (pbr, extensions) = (&json.pbr_metallic_roughness, &json.extensions);
    let scale_of = |texture: &Option<TextureUse>| texture.as_ref().and_then(|texture| texture.scale).unwrap_or(1.0);
    let joined = |color: Option<[f32; 3]>, last: Option<f32>| {
        let [r, g, b] = color.unwrap_or([1.0; 3]);
        Some([r, g, b, last.unwrap_or(1.0).clamp(0.0, 1.0)])
    };
    let mut material = Material {
        base_color: pbr.base_color_factor.unwrap_or([1.0; 4]),
        emissive: json.emissive_factor,
        metallic: pbr.metallic_factor.unwrap_or(1.0).clamp(0.0, 1.0),
        roughness: pbr.roughness_factor.unwrap_or(1.0).clamp(0.0, 1.0),
        normal_scale: scale_of(&json.normal_texture),
        occlusion_strength: json.occlusion_texture.as_ref().and_then(|texture| texture.strength).unwrap_or(1.0),
        alpha_mode: match json.alpha_mode {
            schema::AlphaMode::Opaque => AlphaMode::Opaque,
            schema::AlphaMode::Mask => AlphaMode::Mask { cutoff: json.alpha_cutoff.unwrap_or(0.5) },
            schema::AlphaMode::Blend => AlphaMode::Blend,
        },
        double_sided: json.double_sided,
        unlit: extensions.unlit.is_some(),
        ..Material::default()
    };
    let mut uses = Uses::default();
    let mut set = |role: Role, texture: &Option<TextureUse>| uses[role as usize].clone_from(texture);
    set(Role::Base, &pbr.base_color_texture);
    set(Role::Finish, &pbr.metallic_roughness_texture);
    set(Role::Normal, &json.normal_texture);
    set(Role::Occlusion, &json.occlusion_texture);
    set(Role::Emissive, &json.emissive_texture);
    if let Some(glossy) = &extensions.glossy {
        material.base_color = glossy.diffuse_factor.unwrap_or([1.0; 4]);
        material.glossy = joined(glossy.specular_factor, glossy.glossiness_factor);
        set(Role::Base, &glossy.diffuse_texture);
        set(Role::Finish, &glossy.specular_glossiness_texture);
    } else if let Some(specular) = &extensions.specular {
        material.specular = joined(specular.specular_color_factor, specular.specular_factor);
        set(Role::SpecularWeight, &specular.specular_texture);
        set(Role::SpecularColor, &specular.specular_color_texture);
    }
    if let Some(coat) = extensions.clearcoat.as_ref().filter(|coat| coat.clearcoat_factor > 0.0) {
        let [weight, roughness] = [coat.clearcoat_factor, coat.clearcoat_roughness_factor].map(|f| f.clamp(0.0, 1.0));
        material.clearcoat = Some([weight, roughness, scale_of(&coat.clearcoat_normal_texture)]);
        set(Role::Clearcoat, &coat.clearcoat_texture);
        set(Role::ClearcoatRoughness, &coat.clearcoat_roughness_texture);
        set(Role::ClearcoatNormal, &coat.clearcoat_normal_texture);
    }
    if let Some(grain) = extensions.anisotropy.as_ref().filter(|grain| grain.anisotropy_strength > 0.0) {
        material.anisotropy = Some([grain.anisotropy_strength.min(1.0), grain.anisotropy_rotation]);
        set(Role::Anisotropy, &grain.anisotropy_texture);
    }
    if let Some(phong) = extensions.common.as_ref().or(extensions.technique.as_ref()) {
        approximate(phong, extensions.common.is_some(), &mut material, &mut uses);
    }
    (material, uses)
}

/// As in CesiumJS, no custom shader is run: values with the usual names make a matt material.
fn approximate(json: &schema::Phong, is_common: bool, material: &mut Material, uses: &mut Uses) {
    let values = |names: &'static [&str]| {
        names.iter().filter_map(|&name| json.values.get(name).or(json.values.get(&format!("u_{name}"))))
    };
    let texture =
        |names| values(names).find_map(|value| TextureUse::deserialize(value).ok().filter(|_| value.is_object()));
    let color = |names| values(names).find_map(|value| <[f32; 4]>::deserialize(value).ok());
    material.unlit |= json.technique == "CONSTANT";
    let (base_texture, base_color) = match (is_common, json.technique == "CONSTANT") {
        (true, true) => (texture(&["ambient", "emission"]), color(&["ambient", "emission"])),
        (true, false) => (texture(&["diffuse"]), color(&["diffuse"])),
        (false, _) => (texture(&["diffuse", "tex", "diffuse_tex", "emission"]), color(&["diffuse", "diffuse_mat"])),
    };
    if is_common || base_texture.is_some() || base_color.is_some() {
        (material.metallic, material.roughness) = (0.0, 1.0);
    }
    if let Some([r, g, b, alpha]) = base_color {
        material.base_color = [r.powf(2.2), g.powf(2.2), b.powf(2.2), alpha];
    }
    uses[Role::Base as usize] = base_texture.or(uses[Role::Base as usize].take());
    if is_common {
        let (glow, glow_map) = (color(&["emission", "ambient"]), texture(&["emission", "ambient"]));
        material.emissive = glow.map_or([f32::from(glow_map.is_some()); 3], |[r, g, b, _]| [r, g, b]);
        uses[Role::Emissive as usize] = glow_map;
        material.base_color[3] *= values(&["transparency"]).find_map(|value| value.as_f64()).unwrap_or(1.0) as f32;
        material.double_sided = json.double_sided.unwrap_or(material.double_sided);
        if json.transparent == Some(true) {
            material.alpha_mode = AlphaMode::Blend;
        }
    }
}
