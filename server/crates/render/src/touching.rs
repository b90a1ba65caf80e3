//! The id pass: what lies under pixels.

use farglobe_draw::{DrawList, Frame, Hidden, Patch, Surface};
use farglobe_geo::View;
use wgpu::TextureView;

use crate::pipelines::Variant;
use crate::plan::{Output, Plan};
use crate::readback::{InFlight, Part, TEXEL_BYTES, Touched, stride_of};
use crate::renderer::Commands;
use crate::shaders::Features;
use crate::stages::Attachments;
use crate::targets::{ID_FORMAT, Purpose};
use crate::{RenderError, Renderer};

/// Property textures are read at texture coordinates, which a second round draws in place of the ids.
fn rounds_for(list: &DrawList) -> u64 {
    1 + u64::from(list.meshes.iter().flat_map(|mesh| &mesh.model.primitives).any(|one| one.has_property_maps()))
}

impl Renderer {
    pub fn touch(&mut self, frame: &Frame, patch: Patch, hidden: &Hidden) -> Result<InFlight<Touched>, RenderError> {
        let (guard, list) = (self.gpu.guard(), &frame.panes[patch.pane].list);
        let block = patch.corner.map(|along| along - along % Patch::BLOCK);
        let view = list.view.cropped(block, [0, 1].map(|axis| (list.view.size[axis] - block[axis]).min(Patch::BLOCK)));
        let [left, top] = [0, 1].map(|axis| patch.corner[axis] - block[axis]);
        let (right, bottom) = (left + patch.size[0], top + patch.size[1]);
        let mut plan = Plan::new(list, view, Output::Ids);
        (plan.sides, plan.hidden) = (list.view.cropped(patch.corner, patch.size).side_planes(), hidden.clone());
        let mut plan = self.plan(list, plan);
        plan.confine([left, top, right, bottom]);
        let parts = vec![Part { corner: patch.corner, surfaces: std::mem::take(&mut plan.surfaces) }];
        let in_flight = self.draw_touched(list, plan, rounds_for(list), [[left, top], patch.size], parts);
        guard.check().map(|()| in_flight)
    }

    /// Of a row of panes of one pixel, without normals for drapes. A render pass for each would take far longer to begin
    /// than to draw.
    pub fn touch_rays(&mut self, frame: &Frame) -> Result<InFlight<Touched>, RenderError> {
        let (guard, first) = (self.gpu.guard(), &frame.panes[0].list);
        let plans = frame.lists().map(|list| (list, self.plan(list, Plan::new(list, list.view, Output::Ids))));
        let (plans, rounds) = (Vec::from_iter(plans), frame.lists().map(rounds_for).max().unwrap_or(1));
        let groups = self.frame.for_row(&self.gpu, &self.pipelines, &plans);
        let (mut row, mut parts) = (Plan::new(first, View { size: frame.size, ..first.view }, Output::Ids), Vec::new());
        for (((_, mut plan), group), x) in plans.into_iter().zip(groups).zip(0..) {
            for call in &mut plan.calls {
                let [left, top, right, bottom] = call.scissor.unwrap_or([0, 0, 1, 1]);
                (call.scissor, call.seat) = (Some([x + left, top, x + right, bottom]), Some((x, group.clone())));
            }
            row.absorb(&mut plan);
            parts.push(Part { corner: [0; 2], surfaces: plan.surfaces });
        }
        let in_flight = self.draw_touched(first, row, rounds, [[0; 2], frame.size], parts);
        guard.check().map(|()| in_flight)
    }

    /// Reads back the rectangle with this corner and size.
    fn draw_touched(
        &mut self,
        list: &DrawList,
        mut plan: Plan,
        rounds: u64,
        rectangle @ [_, [width, height]]: [[u32; 2]; 2],
        parts: Vec<Part>,
    ) -> InFlight<Touched> {
        let (mut commands, stride) = (self.commands(), stride_of(width, TEXEL_BYTES));
        let round_bytes = u64::from(stride * height);
        let buffer = self.spares.take(&self.gpu, rounds * round_bytes);
        for round in 0..rounds {
            for Variant { features, .. } in plan.calls.iter_mut().map(|call| &mut call.variant) {
                *features = *features | Features::COORDINATES.when(round == 1 && features.has(Features::REMAPPED));
            }
            let ids = self.draw_ids(&mut commands, list, &plan, Purpose::Picture);
            commands.read_back(&ids, rectangle, &buffer, round * round_bytes);
        }
        self.end_frame();
        let coordinates_at = (rounds > 1).then_some(round_bytes as usize);
        let interpret = move |mapped| Touched { mapped, stride, coordinates_at, parts };
        InFlight::submit(&self.gpu, commands.encoder, buffer, &self.spares, interpret)
    }

    /// Of the whole view, drawn within a scissor that is not empty, with what each id stands for.
    pub(crate) fn ids_within(
        &mut self,
        commands: &mut Commands,
        list: &DrawList,
        scissor: [u32; 4],
    ) -> (TextureView, Vec<Surface>) {
        let ([left, top, right, bottom], mut plan) = (scissor, Plan::new(list, list.view, Output::Ids));
        plan.sides = list.view.cropped([left, top], [right - left, bottom - top]).side_planes();
        let mut plan = self.plan(list, plan);
        plan.confine(scissor);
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
