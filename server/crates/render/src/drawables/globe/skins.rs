//! A tile's pictures on the GPU, and how they are sampled.

use std::sync::OnceLock;

use farglobe_draw::{GlobeDraw, SkinWindow};
use farglobe_formats::Sampler;
use glam::{DVec2, DVec4};
use wgpu::BindingResource;

use crate::drawables::Resources;
use crate::pipelines::Bindings;
use crate::plan::Plan;
use crate::shaders::Features as F;
use crate::textures::upload;

/// A tile within so little of a texel has as even a colour between its vertices as sampling would give it.
const BLURRED_TEXELS: f64 = 0.25;
/// Beyond this the next mipmap is used, after the shader's sharpening.
const TEXELS_TO_A_PIXEL: f64 = 2.0;
/// In radians.
const NEARLY_LEVEL: f64 = 0.02;

/// What scales and moves a tile's uv into a picture.
pub(super) fn window(picture: Option<&SkinWindow>) -> DVec4 {
    picture.map_or(DVec4::ZERO, |SkinWindow { corner, side, .. }| DVec4::new(*side, -side, corner[0], 1.0 - corner[1]))
}

struct UploadedSkin {
    view: wgpu::TextureView,
    size: DVec2,
    /// With its mipmaps, and without.
    groups: [OnceLock<wgpu::BindGroup>; 2],
}

fn uploaded<'a>(resources: &Resources, window: &'a SkinWindow) -> &'a UploadedSkin {
    window.skin.uploaded(|mipmaps| UploadedSkin {
        view: upload(resources.gpu, &mipmaps),
        size: DVec2::new(mipmaps[0].width.into(), mipmaps[0].height.into()),
        groups: Default::default(),
    })
}

/// Whether all but grazing slopes would be drawn from the finest mipmap. Choosing one is a third of the cost of a
/// sample on a CPU.
fn is_magnified(tile: &GlobeDraw, texels: DVec2, plan: &Plan) -> bool {
    let view = &plan.view;
    let (sides, offset) = (tile.bounds.half_axes * 2.0, tile.bounds.center - view.eye);
    let texel = (sides.x_axis.length() / texels.x).min(sides.y_axis.length() / texels.y);
    let farthest = offset.length() + tile.bounds.reach(offset.normalize());
    let sight = if view.frustum.orthographic { view.forward() } else { offset / farthest };
    // Most of what is seen of rugged ground is slopes that face the eye.
    let ruggedness = (tile.heights[1] - tile.heights[0]) / (sides.x_axis + sides.y_axis).length();
    view.projection.is_globe()
        && tile.area.width() < NEARLY_LEVEL
        && view.pixel_size(farthest) < texel * (TEXELS_TO_A_PIXEL * (ruggedness - sight.dot(plan.up))).min(1.0)
}

/// What a CPU adapter can save on sampling a skin: `BLURRED` or nothing, and whether it needs its mipmaps.
pub(super) fn savings(resources: &Resources, tile: &GlobeDraw, skin: &SkinWindow, plan: &Plan) -> (F, bool) {
    let texels = skin.side * uploaded(resources, skin).size;
    (F::BLURRED.when(texels.max_element() <= BLURRED_TEXELS), !is_magnified(tile, texels, plan))
}

/// The pictures are the skins by day and by night, and the water mask.
pub(super) fn bind(
    resources: &Resources,
    features: F,
    mipmaps: bool,
    pictures: [Option<&SkinWindow>; 3],
) -> Option<(Bindings, wgpu::BindGroup)> {
    features.has(F::TEXTURED | F::WATER).then_some(())?;
    let uploaded = pictures.map(|window| Some(uploaded(resources, window?)));
    let UploadedSkin { view: any, groups, .. } = uploaded.into_iter().flatten().next()?;
    if !features.has(F::NIGHT_SKIN | F::WATER) {
        let bind = || resources.bind_sampled(any, Sampler { mipmaps, ..Sampler::CLAMPED_MIPMAPS });
        return Some((Bindings::Picture, groups[usize::from(!mipmaps)].get_or_init(bind).clone()));
    }
    let [day, night, water] = uploaded.map(|own| BindingResource::TextureView(own.map_or(any, |own| &own.view)));
    let sampler = resources.samplers.get(resources.gpu, Sampler::CLAMPED_MIPMAPS);
    Some((
        Bindings::Skins,
        resources.bind(Bindings::Skins, vec![day, BindingResource::Sampler(&sampler), night, water]),
    ))
}
