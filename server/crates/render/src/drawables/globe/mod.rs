//! The globe's tiles.

mod faces;
mod skins;
mod surface;

use std::ops::Range;

use farglobe_draw::{CellSet, DrawList, GlobeDraw, GlobeMesh, Lighting, Surface};

use glam::{DAffine3, DVec2, DVec4};

use wgpu::BufferUsages;
use wgpu::VertexFormat::{Float32x3, Snorm8x4};

use super::clipping::Clippings;
use super::{Drawable, Resources, bend, hue_number};
use crate::frame::remoteness;
use crate::pipelines::Program;
use crate::plan::{Call, Output, Plan};
use crate::shaders::Features as F;

static PROGRAM: Program = Program { shader: "globe", vertex: |_| vec![(0, Float32x3), (1, Float32x3), (2, Snorm8x4)] };

/// Fewer indices cost less to draw than another call does.
const LEAST_SKIPPED: u32 = 200;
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
            let seen = if plan.output == Output::Depth { CellSet::MAX } else { tile.seen };
            if seen == 0 || !plan.sees(&tile.bounds, 0.0) {
                continue;
            }
            let form = plan.ground
                | bend::features(list.view.projection)
                | F::EXAGGERATED.when(globe.exaggeration.is_on())
                | clipped.when(tile.may_be_cut);
            // One buffer for both, since each costs wgpu time in every frame.
            let buffer = tile.mesh.data.uploaded(|(vertices, indices)| {
                let usage = BufferUsages::INDEX | BufferUsages::VERTEX;
                resources.gpu.buffer(usage, &[&indices[..], bytemuck::cast_slice(&vertices)].concat())
            });
            // From below, skirts would hang like curtains.
            let count = if globe.underside.is_some() { tile.mesh.surface_index_count } else { tile.mesh.index_count };
            // A GPU would spend more on the draws than it saved.
            let is_cut_up = seen != CellSet::MAX && resources.gpu.is_cpu();
            let ranges = if is_cut_up { ranges_on(seen, &tile.mesh) } else { Vec::from_iter(Some(0..count)) };
            let bend = bend::add_numbers(plan, &tile.area);
            let (shade, cascade) = if globe.receives { plan.shade_within(list, &tile.bounds) } else { (F::NONE, None) };
            for ([day, night], &scissor) in tile.skins.iter().zip(&sides) {
                let shading = shade | shading(list, tile, [day, night].map(Option::is_some), plan);
                let skin = day.as_ref().filter(|_| shading.has(F::TEXTURED) && resources.gpu.is_cpu());
                let (blurred, mipmaps) =
                    skin.map_or((F::NONE, true), |skin| skins::savings(resources, tile, skin, plan));
                let shading = shading | blurred;
                let pictures = skins::bind(resources, shading, mipmaps, [day, night, &tile.water].map(Option::as_ref));
                let own = surface::add_tile(list, tile, night.as_ref(), form | shading, plan);
                let last = cascade.unwrap_or(hue_number(tile.mesh.center.element_sum().to_bits()));
                let extra = [
                    skins::window(day.as_ref()),
                    tile.mesh.center.extend(bend),
                    DVec4::new(settings, own, clipping, last),
                ];
                let faces = faces::of(list, tile, form, shading, plan);
                for (face, range) in faces.iter().flat_map(|face| ranges.iter().map(move |range| (face, range.clone())))
                {
                    let mut call =
                        Call { scissor, order: face.order, ..Call::new(&PROGRAM, face.pass, face.features, range) };
                    (call.vertices, call.indices, call.variant.state) = (
                        Some((buffer.clone(), 4 * u64::from(tile.mesh.index_count))),
                        Some(buffer.clone()),
                        face.state,
                    );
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

/// The indices that lie on any of some cells.
fn ranges_on(cells: CellSet, mesh: &GlobeMesh) -> Vec<Range<u32>> {
    let (mut ranges, mut start) = (Vec::<Range<u32>>::new(), 0);
    for &(end, own) in &mesh.runs {
        match ranges.last_mut() {
            _ if own & cells == 0 => {}
            Some(last) if start - last.end < LEAST_SKIPPED => last.end = end,
            _ => ranges.push(start..end),
        }
        start = end;
    }
    ranges
}

/// The scissor of each side of the picture that has skins of its own.
fn sides(list: &DrawList, plan: &Plan) -> Vec<Option<[u32; 4]>> {
    let Some(split) = list.globe.split.filter(|_| plan.bare == F::NONE) else { return vec![None] };
    let x = (split * f64::from(list.whole_view().size[0])).round()
        - list.whole.as_ref().map_or(0.0, |whole| whole.corner.x);
    [[DVec2::ZERO, DVec2::MAX.with_x(x)], [DVec2::X * x, DVec2::MAX]].map(|corners| Some(plan.scissor(corners))).into()
}

fn shading(list: &DrawList, tile: &GlobeDraw, [has_skin, has_night]: [bool; 2], plan: &Plan) -> F {
    if plan.bare != F::NONE {
        return plan.wires | plan.bare;
    }
    let (lighting, is_remote) = (list.globe.lighting, remoteness(list.whole_view()) > 0.0);
    let air = plan.fog(list, tile.distance) | F::HAZE.when(list.globe.atmosphere && is_remote);
    plan.wires
        | air
        | surface::paints(&list.globe)
        | F::TEXTURED.when(has_skin)
        | F::NIGHT_SKIN.when(has_skin && has_night)
        | F::WATER.when(tile.water.is_some())
        | F::SUNLIT.when(air != F::NONE && lighting != Lighting::Unlit)
        | F::DAY_AND_NIGHT.when(lighting == Lighting::DayAndNight && is_remote)
        | F::SLOPES.when(lighting == Lighting::Slopes)
}
