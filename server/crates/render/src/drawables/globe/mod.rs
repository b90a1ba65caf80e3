//! The globe's tiles.

mod faces;
mod surface;

use farglobe_draw::{DrawList, GlobeDraw, Lighting, SkinWindow, Surface};
use farglobe_formats::Sampler;
use glam::{DAffine3, DVec2, DVec4};
use wgpu::BindingResource;
use wgpu::VertexFormat::{Float32x3, Snorm8x4};

use super::clipping::Clippings;
use super::{Drawable, Geometry, Resources, bend, hue_number};
use crate::frame::remoteness;
use crate::pipelines::{Bindings, Program};
use crate::plan::{Call, Output, Plan};
use crate::shaders::Features as F;
use crate::textures::upload;

static PROGRAM: Program = Program { shader: "globe", vertex: |_| vec![(0, Float32x3), (1, Float32x3), (2, Snorm8x4)] };

pub(super) struct Globe;

impl Drawable for Globe {
    fn plan(&self, resources: &Resources, list: &DrawList, plan: &mut Plan) {
        let globe = &list.globe;
        if plan.output == Output::Depth && !globe.casts {
            return;
        }
        let ecef_from_world = DAffine3::from_translation(surface::anchor(list) - plan.view.eye);
        let clipping = globe.clipping.as_ref().map(|own| Clippings::default().add_placed(own, ecef_from_world, plan));
        let (clipping, clipped) = clipping.unwrap_or((0.0, F::NONE));
        let (settings, sides) = (surface::add_settings(list, plan), sides(list, plan));
        for tile in &globe.tiles {
            if !plan.sees(&tile.bounds, 0.0) {
                continue;
            }
            let form = plan.ground
                | bend::features(list.view.projection)
                | F::EXAGGERATED.when(globe.exaggeration.is_on())
                | clipped.when(tile.may_be_cut);
            let Geometry(vertices, indices) =
                tile.mesh.data.uploaded(|(vertices, indices)| Geometry::new(resources.gpu, &vertices, &indices));
            // From below, skirts would hang like curtains.
            let count = if globe.underside.is_some() { tile.mesh.surface_index_count } else { tile.mesh.index_count };
            let bend = bend::add_numbers(plan, &tile.area);
            for ([day, night], &scissor) in tile.skins.iter().zip(&sides) {
                let shading = shading(list, tile, [day, night].map(Option::is_some), plan);
                let pictures = bind(resources, shading, [day, night, &tile.water].map(Option::as_ref));
                let own = surface::add_tile(list, tile, night.as_ref(), form | shading, plan);
                let hue = hue_number(tile.mesh.center.element_sum().to_bits());
                let extra =
                    [window(day.as_ref()), tile.mesh.center.extend(bend), DVec4::new(settings, own, clipping, hue)];
                for face in faces::of(list, tile, form, shading, plan) {
                    let mut call =
                        Call { scissor, order: face.order, ..Call::new(&PROGRAM, face.pass, face.features, 0..count) };
                    (call.vertices, call.indices, call.variant.state) =
                        (Some((vertices.clone(), 0)), Some(indices.clone()), face.state);
                    if let Some((bindings, group)) = pictures.as_ref().filter(|_| !face.features.has(F::IDS)) {
                        call = call.binding(*bindings, group);
                    }
                    plan.push(call, tile.world_from_mesh, extra);
                    plan.surfaces.push(Surface::Globe);
                }
            }
        }
    }
}

/// The scissor of each side of the picture that has skins of its own.
fn sides(list: &DrawList, plan: &Plan) -> Vec<Option<[u32; 4]>> {
    let Some(split) = list.globe.split.filter(|_| plan.bare == F::NONE) else { return vec![None] };
    let x = (split * f64::from(list.whole_view().size[0])).round()
        - list.whole.as_ref().map_or(0.0, |whole| whole.corner.x);
    [[DVec2::ZERO, DVec2::MAX.with_x(x)], [DVec2::X * x, DVec2::MAX]].map(|corners| Some(plan.scissor(corners))).into()
}

/// What scales and moves a tile's uv into a picture.
fn window(picture: Option<&SkinWindow>) -> DVec4 {
    picture.map_or(DVec4::ZERO, |SkinWindow { corner, side, .. }| DVec4::new(*side, -side, corner[0], 1.0 - corner[1]))
}

/// The pictures are the skins by day and by night, and the water mask.
fn bind(resources: &Resources, features: F, pictures: [Option<&SkinWindow>; 3]) -> Option<(Bindings, wgpu::BindGroup)> {
    features.has(F::TEXTURED | F::WATER).then_some(())?;
    let uploaded = pictures.map(|window| {
        Some(window?.skin.uploaded(|mipmaps| {
            let view = upload(resources.gpu, &mipmaps);
            (resources.bind_picture(&view), view)
        }))
    });
    let (alone, any) = uploaded.into_iter().flatten().next()?;
    if !features.has(F::NIGHT_SKIN | F::WATER) {
        return Some((Bindings::Picture, alone.clone()));
    }
    let [day, night, water] = uploaded.map(|own| BindingResource::TextureView(own.map_or(any, |(_, view)| view)));
    let sampler = resources.samplers.get(resources.gpu, Sampler::CLAMPED_MIPMAPS);
    Some((
        Bindings::Skins,
        resources.bind(Bindings::Skins, vec![day, BindingResource::Sampler(&sampler), night, water]),
    ))
}

fn shading(list: &DrawList, tile: &GlobeDraw, [has_skin, has_night]: [bool; 2], plan: &Plan) -> F {
    let nearest = plan.view.depth_of(tile.bounds.center) - tile.bounds.reach(plan.view.forward());
    let shade = plan.wires | plan.shade(list, nearest).when(list.globe.receives);
    if plan.bare != F::NONE {
        return shade | plan.bare;
    }
    let (lighting, is_remote) = (list.globe.lighting, remoteness(list.whole_view()) > 0.0);
    let air = plan.fog(list, tile.distance) | F::HAZE.when(list.globe.atmosphere && is_remote);
    shade
        | air
        | surface::paints(&list.globe)
        | F::TEXTURED.when(has_skin)
        | F::NIGHT_SKIN.when(has_skin && has_night)
        | F::WATER.when(tile.water.is_some())
        | F::SUNLIT.when(air != F::NONE && lighting != Lighting::Unlit)
        | F::DAY_AND_NIGHT.when(lighting == Lighting::DayAndNight && is_remote)
        | F::SLOPES.when(lighting == Lighting::Slopes)
}
