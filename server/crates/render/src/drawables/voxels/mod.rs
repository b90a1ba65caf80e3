//! Voxels. Each draw is one triangle over its part of the picture, whose pixels march rays through the cells.

mod atlas;
mod settings;

use atlas::Atlases;
use farglobe_draw::{DrawList, Surface, VoxelDraw};
use farglobe_formats::VoxelForm;
use farglobe_protocol::frame::Effect;
use glam::{DMat4, DVec4};
use parking_lot::Mutex;
use settings::Settings;
use wgpu::BindingResource;

use super::{Drawable, Resources};
use crate::pipelines::{Bindings, Pass, Program};
use crate::plan::{Call, Output, Plan};
use crate::shaders::Features;

static PROGRAM: Program = Program::without_vertices("voxels");

#[derive(Default)]
pub(super) struct Voxels(Mutex<Atlases>);

impl Drawable for Voxels {
    fn plan(&self, resources: &Resources, list: &DrawList, plan: &mut Plan) {
        let parts = match plan.output {
            _ if list.voxels.is_empty() => return,
            Output::Color if needs_depth(list) => [vec![(Pass::Objects, Features::MASK)], plan.parts()].concat(),
            Output::Color => plan.parts(),
            Output::Ids => vec![(plan.objects_pass, Features::IDS)],
            Output::Depth => return,
        };
        for (index, draw) in list.voxels.iter().enumerate() {
            if plan.hidden.has(&draw.owner) || !plan.sees(&draw.bounds, 0.0) {
                continue;
            }
            let atlas = self.0.lock().of(resources.gpu, &draw.tree.tiles);
            let settings =
                resources.gpu.buffer(wgpu::BufferUsages::UNIFORM, &[Settings::new(draw, atlas.counts, plan)]);
            let bound = vec![settings.as_entire_binding(), BindingResource::TextureView(&atlas.view)];
            let group = resources.bind(Bindings::Volume, bound);
            let scissor = Some(plan.scissor(plan.corners_of(&draw.bounds)));
            let order = -draw.bounds.center.distance(plan.view.eye);
            for &(pass, features) in &parts {
                let call =
                    Call::new(&PROGRAM, pass, features | features_of(draw), 0..3).binding(Bindings::Volume, &group);
                plan.push(Call { order, scissor, ..call }, DMat4::IDENTITY, [DVec4::ZERO; 3]);
            }
            plan.surfaces.push(Surface::Voxel { draw: index, slot: 0 });
        }
    }

    fn tidy(&self) {
        self.0.lock().clear();
    }
}

/// Whether anything else has to know where solid cells are. Finding that takes a march of its own.
fn needs_depth(list: &DrawList) -> bool {
    let is_mixed = list.voxels.iter().any(|draw| draw.owner.object != list.voxels[0].owner.object)
        || list.shapes.draws.iter().any(|draw| draw.finish.is_layered())
        || list.effects.iter().any(Effect::reads_depth);
    is_mixed && list.passes.as_ref().is_none_or(|passes| passes.contains(&Pass::Before.name()))
}

fn features_of(draw: &VoxelDraw) -> Features {
    Features::TWO_SIDED
        | Features::CYLINDER.when(draw.shape.form == VoxelForm::Cylinder)
        | Features::REGION.when(draw.shape.form == VoxelForm::Region)
        | Features::MERCATOR.when(!draw.rows.is_empty())
        | Features::TILED.when(draw.tree.nodes.len() > 1)
        | Features::CLIPPED.when(!draw.planes.is_empty())
}
