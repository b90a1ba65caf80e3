//! The globe's tiles.

use farglobe_draw::{DrawList, GlobeDraw, GlobeVertex, Lighting, SkinWindow, Surface};
use farglobe_geo::Projection;
use glam::DVec4;

use super::{Call, Drawable, Geometry, Output, Plan, Resources};
use crate::frame::remoteness;
use crate::pipelines::{Bindings, Pass, Program};
use crate::shaders::Features;

static PROGRAM: Program = Program {
    shader: "globe",
    vertex: Some(wgpu::VertexBufferLayout {
        array_stride: size_of::<GlobeVertex>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Snorm8x4],
    }),
};

pub(super) struct Globe;

impl Drawable for Globe {
    fn plan(&self, resources: &Resources, list: &DrawList, plan: &mut Plan) {
        for tile in &list.globe.tiles {
            if !plan.may_see(&tile.bounds) {
                continue;
            }
            let features = features(list, tile, plan);
            let geometry =
                tile.mesh.data.uploaded(|(vertices, indices)| Geometry::new(resources.gpu, &vertices, &indices));
            let mut call = Call::new(&PROGRAM, Pass::Globe, features, 0..tile.mesh.index_count).of(geometry);
            call.order = tile.distance;
            let mut window = DVec4::ZERO;
            if let Some(SkinWindow { skin, corner, side }) =
                tile.skin.as_ref().filter(|_| features.has(Features::TEXTURED))
            {
                call = call.binding(Bindings::Picture, skin.uploaded(|mipmaps| resources.upload_picture(&mipmaps)));
                window = DVec4::new(*side, -side, corner[0], 1.0 - corner[1]);
            }
            plan.push(call, tile.world_from_mesh, [window, tile.mesh.center.extend(0.0), DVec4::ZERO]);
            plan.surfaces.push(Surface::Globe);
        }
    }
}

fn features(list: &DrawList, tile: &GlobeDraw, plan: &Plan) -> Features {
    let flat = Features::FLAT.when(list.view.projection == Projection::Flat);
    if plan.output == Output::Ids {
        return flat | Features::IDS;
    }
    let (lighting, is_remote) = (list.globe.lighting, remoteness(&list.view) > 0.0);
    let air = plan.fog(list, tile.distance) | Features::HAZE.when(list.globe.atmosphere && is_remote);
    flat | air
        | Features::TEXTURED.when(tile.skin.is_some())
        | Features::SUNLIT.when(air != Features::NONE && lighting != Lighting::Unlit)
        | Features::DAY_AND_NIGHT.when(lighting == Lighting::DayAndNight && is_remote)
        | Features::SLOPES.when(lighting == Lighting::Slopes)
}
