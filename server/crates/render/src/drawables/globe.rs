//! The globe's tiles.

use farglobe_draw::{DrawList, GlobeDraw, Lighting, SkinWindow, Surface};
use glam::DVec4;
use wgpu::VertexFormat::{Float32x3, Snorm8x4};

use super::{Drawable, Geometry, Resources, bend, hue_number};
use crate::frame::remoteness;
use crate::pipelines::{Bindings, Pass, Program};
use crate::plan::{Call, Output, Plan};
use crate::shaders::Features;

static PROGRAM: Program = Program { shader: "globe", vertex: |_| vec![(0, Float32x3), (1, Float32x3), (2, Snorm8x4)] };

pub(super) struct Globe;

impl Drawable for Globe {
    fn plan(&self, resources: &Resources, list: &DrawList, plan: &mut Plan) {
        if plan.output == Output::Depth && !list.globe.casts {
            return;
        }
        for tile in &list.globe.tiles {
            if !plan.sees(&tile.bounds, 0.0) {
                continue;
            }
            let features = features(list, tile, plan);
            let geometry =
                tile.mesh.data.uploaded(|(vertices, indices)| Geometry::new(resources.gpu, &vertices, &indices));
            let mut call = Call::new(&PROGRAM, Pass::Globe, features, 0..tile.mesh.index_count);
            (call.vertices, call.indices, call.order) =
                (Some((geometry.0.clone(), 0)), Some(geometry.1.clone()), tile.distance);
            let mut window = DVec4::ZERO;
            if let Some(SkinWindow { skin, corner, side }) =
                tile.skin.as_ref().filter(|_| features.has(Features::TEXTURED))
            {
                call = call.binding(Bindings::Picture, skin.uploaded(|mipmaps| resources.upload_picture(&mipmaps)));
                window = DVec4::new(*side, -side, corner[0], 1.0 - corner[1]);
            }
            let bend = bend::add_numbers(plan, &tile.area);
            plan.push(
                call,
                tile.world_from_mesh,
                [
                    window,
                    tile.mesh.center.extend(bend),
                    DVec4::W * hue_number(tile.mesh.center.element_sum().to_bits()),
                ],
            );
            plan.surfaces.push(Surface::Globe);
        }
    }
}

fn features(list: &DrawList, tile: &GlobeDraw, plan: &Plan) -> Features {
    let form = plan.ground | bend::features(list.view.projection);
    let nearest = plan.view.depth_of(tile.bounds.center) - tile.bounds.reach(plan.view.forward());
    let form = form | plan.wires | plan.shade(list, nearest).when(list.globe.receives);
    if plan.bare != Features::NONE {
        return form | plan.bare;
    }
    let (lighting, is_remote) = (list.globe.lighting, remoteness(list.whole_view()) > 0.0);
    let air = plan.fog(list, tile.distance) | Features::HAZE.when(list.globe.atmosphere && is_remote);
    form | air
        | Features::TEXTURED.when(tile.skin.is_some())
        | Features::SUNLIT.when(air != Features::NONE && lighting != Lighting::Unlit)
        | Features::DAY_AND_NIGHT.when(lighting == Lighting::DayAndNight && is_remote)
        | Features::SLOPES.when(lighting == Lighting::Slopes)
}
