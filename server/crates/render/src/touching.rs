//! The id pass: what lies under pixels.

use farglobe_draw::{DrawList, Frame, Hidden, Patch, Surface};
use wgpu::TextureView;

use crate::plan::{Output, Plan};
use crate::readback::{InFlight, TEXEL_BYTES, Touched, TouchedPatch, stride_of};
use crate::renderer::Commands;
use crate::shaders::Features;
use crate::stages::Attachments;
use crate::targets::{ID_FORMAT, Purpose};
use crate::{RenderError, Renderer};

/// Property textures are read at texture coordinates, which a second round draws in place of the ids.
fn rounds_for(list: &DrawList) -> u64 {
    1 + u64::from(list.meshes.iter().flat_map(|mesh| &mesh.model.primitives).any(|one| one.has_property_maps()))
}

fn bytes_of(patch: &Patch) -> u64 {
    u64::from(stride_of(patch.size[0], TEXEL_BYTES) * patch.size[1])
}

impl Renderer {
    /// There is at least one patch.
    pub fn touch(
        &mut self,
        frame: &Frame,
        patches: &[Patch],
        hidden: &Hidden,
    ) -> Result<InFlight<Touched>, RenderError> {
        let (guard, mut commands) = (self.gpu.guard(), self.commands());
        let list_of = |patch: &Patch| &frame.panes[patch.pane].list;
        let buffer =
            self.spares.take(&self.gpu, patches.iter().map(|patch| bytes_of(patch) * rounds_for(list_of(patch))).sum());
        let (mut touched, mut end) = (Vec::new(), 0);
        for patch in patches {
            let (list, block) = (list_of(patch), patch.corner.map(|along| along - along % Patch::BLOCK));
            let view =
                list.view.cropped(block, [0, 1].map(|axis| (list.view.size[axis] - block[axis]).min(Patch::BLOCK)));
            let [left, top] = [0, 1].map(|axis| patch.corner[axis] - block[axis]);
            let (right, bottom) = (left + patch.size[0], top + patch.size[1]);
            let mut plan = Plan::new(list, view, Output::Ids);
            (plan.sides, plan.hidden) = (list.view.cropped(patch.corner, patch.size).side_planes(), hidden.clone());
            let (mut plan, mut starts) = (self.plan(list, plan), Vec::new());
            for round in 0..rounds_for(list) {
                for call in &mut plan.calls {
                    let ([l, t, r, b], features) =
                        (call.scissor.unwrap_or([left, top, right, bottom]), call.variant.features);
                    call.scissor =
                        Some([l.clamp(left, right), t.clamp(top, bottom), r.clamp(left, right), b.clamp(top, bottom)]);
                    call.variant.features =
                        features | Features::COORDINATES.when(round == 1 && features.has(Features::REMAPPED));
                }
                let ids = self.draw_ids(&mut commands, list, &plan, Purpose::Picture);
                commands.read_back(&ids, [[left, top], patch.size], &buffer, end);
                starts.push(end);
                end += bytes_of(patch);
            }
            touched.push(TouchedPatch { patch: *patch, starts, surfaces: plan.surfaces });
        }
        self.end_frame();
        let interpret = |mapped| Touched { mapped, patches: touched };
        let in_flight = InFlight::submit(&self.gpu, commands.encoder, buffer, &self.spares, interpret);
        guard.check().map(|()| in_flight)
    }

    /// Over the whole view, with what each id stands for.
    pub(crate) fn all_ids(&mut self, commands: &mut Commands, list: &DrawList) -> (TextureView, Vec<Surface>) {
        let plan = self.plan(list, Plan::new(list, list.view, Output::Ids));
        (self.draw_ids(commands, list, &plan, Purpose::Ids), plan.surfaces)
    }

    fn draw_ids(&mut self, commands: &mut Commands, list: &DrawList, plan: &Plan, purpose: Purpose) -> TextureView {
        let (draws, _) = self.write(commands, list, plan);
        let mut recorder = self.recorder(commands, plan.view.size);
        let ids = recorder.target(ID_FORMAT, 1, purpose);
        recorder.scene(
            &draws,
            Attachments { colors: &[&ids], clear: Some(wgpu::Color::TRANSPARENT), ..Default::default() },
            false,
        );
        ids
    }
}
