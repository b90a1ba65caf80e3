//! Drawing a frame: each pane's shadows, scene and effects, and then the overlays.

use farglobe_draw::{DrawList, Frame, Pane};
use farglobe_protocol::frame::{Effect, PassName};
use glam::{DMat4, DVec4};
use wgpu::TextureView;

use crate::drawables::{fractions, gather_drawn, gather_scattered};
use crate::effects::Inputs;
use crate::pipelines::{Pass, Shape};
use crate::plan::{Draw, Output, Plan};
use crate::readback::{InFlight, PassTally, Picture, stride_of};
use crate::renderer::Commands;
use crate::scatter::{self, Scatter};
use crate::shaders::Features;
use crate::stages::{Attachments, split_at};
use crate::targets::{COLOR_FORMAT, DEPTH_FORMAT, Purpose, WIDE_FORMAT};
use crate::{RenderError, Renderer};

#[derive(Default)]
pub(crate) struct Tally(Vec<PassTally>);

impl Tally {
    /// Under one name, or else each under that of its pass.
    pub(crate) fn add(&mut self, draws: &[Draw], name: Option<PassName>) {
        for (call, copies) in draws {
            let name = name.unwrap_or(call.variant.pass.name());
            let index = self.0.iter().position(|pass| pass.name == name).unwrap_or_else(|| {
                self.0.push(PassTally { name, draws: 0, triangles: 0 });
                self.0.len() - 1
            });
            let has_faces = matches!(call.variant.shape, Shape::Triangles | Shape::Squares);
            self.0[index].draws += 1;
            self.0[index].triangles += if has_faces { call.weight() / 3 * copies.len() as u64 } else { 0 };
        }
    }
}

fn clear_color(color: [u8; 4], gamma: f64) -> Option<wgpu::Color> {
    let color = fractions(color);
    let [r, g, b] = (color.truncate().powf(gamma) * color.w).into();
    Some(wgpu::Color { r, g, b, a: color.w })
}

impl Renderer {
    pub fn draw(&mut self, frame: &Frame) -> Result<InFlight<Picture>, RenderError> {
        let (guard, size) = (self.gpu.guard(), frame.size);
        let (mut commands, mut tally) = (self.commands(), Tally::default());
        let picture = match frame.is_one_pane() {
            true => self.pane(&mut commands, &frame.panes[0].list, &mut tally),
            false => self.panes(&mut commands, frame, &mut tally),
        };
        if let Some(list) = &frame.overlays {
            let plan = self.plan(list, Plan::new(list, list.view, Output::Color));
            let (draws, _) = self.write(&mut commands, list, &plan);
            tally.add(&draws, Some(PassName::Overlays));
            self.recorder(&mut commands, size)
                .record_any(Attachments { colors: &[&picture], ..Default::default() }, &draws);
        }
        self.end_frame();
        let stride = stride_of(size[0], 4) as usize;
        let buffer = self.spares.take(&self.gpu, stride as u64 * u64::from(size[1]));
        commands.read_back(&picture, [[0; 2], size], &buffer, 0);
        let interpret = move |mapped| Picture { mapped, size, stride, passes: tally.0 };
        let in_flight = InFlight::submit(&self.gpu, commands.encoder, buffer, &self.spares, interpret);
        guard.check().map(|()| in_flight)
    }

    fn panes(&mut self, commands: &mut Commands, frame: &Frame, tally: &mut Tally) -> TextureView {
        let mut recorder = self.recorder(commands, frame.size);
        let whole = recorder.target(COLOR_FORMAT, 1, Purpose::Whole);
        recorder.record(
            Attachments { colors: &[&whole], clear: clear_color(frame.background, 1.0), ..Default::default() },
            &[],
        );
        for Pane { corner: [x, y], list } in &frame.panes {
            let own = self.pane(commands, list, tally);
            let to = wgpu::TexelCopyTextureInfo {
                origin: wgpu::Origin3d { x: *x, y: *y, z: 0 },
                ..whole.texture().as_image_copy()
            };
            commands.encoder.copy_texture_to_texture(own.texture().as_image_copy(), to, own.texture().size());
        }
        whole
    }

    fn pane(&mut self, commands: &mut Commands, list: &DrawList, tally: &mut Tally) -> TextureView {
        let ids = self.ids_for_silhouettes(commands, list);
        let mut plan = Plan::new(list, list.view, Output::Color);
        plan.shadows = self.cast_shadows(commands, list, tally);
        let (color, depth, depths) = self.scene(commands, list, plan, tally);
        self.apply_effects(commands, list, Inputs { color, depth, depths, ids }, tally)
    }

    /// Gives its colour, its depth if an effect reads that, and the range of an orthographic depth.
    fn scene(
        &mut self,
        commands: &mut Commands,
        list: &DrawList,
        mut plan: Plan,
        tally: &mut Tally,
    ) -> (TextureView, Option<TextureView>, [f64; 2]) {
        let (size, samples) = (list.view.size, if list.is_multisampled { 4 } else { 1 });
        // As in CesiumJS, points with eye-dome lighting are not multisampled.
        let is_domed = list.meshes.iter().any(|mesh| mesh.look.eye_dome.is_some());
        let point_samples = if is_domed { 1 } else { samples };
        let may_scatter = scatter::is_worthwhile(list) && scatter::is_possible(&self.gpu, size, point_samples);
        (plan.samples, plan.may_scatter) = (samples, may_scatter);
        let mut plan = self.plan(list, plan);

        let (format, gamma) = if list.hdr.is_some() { (WIDE_FORMAT, 2.2) } else { (COLOR_FORMAT, 1.0) };
        let mut recorder = self.recorder(commands, size);
        let picture = recorder.target(format, 1, Purpose::Picture);
        let rough = (samples > 1).then(|| recorder.target(format, samples, Purpose::Picture));
        let points = plan
            .has(Pass::EyeDome)
            .then(|| [COLOR_FORMAT, DEPTH_FORMAT].map(|format| recorder.target(format, 1, Purpose::EyeDome)));
        let heap =
            plan.has(Pass::Scatter).then(|| self.heap.pixels(&self.gpu, scatter::heap_bytes(size, point_samples)));
        let (resources, sampled) = (self.resources(), Features::SAMPLED.when(point_samples > 1));
        let scattered =
            heap.iter().map(|heap| gather_scattered(&resources, heap, sampled | Features::DOMED.when(is_domed)));
        for call in points.iter().map(|points| gather_drawn(&resources, points)).chain(scattered) {
            plan.push(call, DMat4::IDENTITY, [DVec4::ZERO; 3]);
        }

        let (draws, placements) = self.write(commands, list, &plan);
        tally.add(&draws, None);
        let (apart, draws) = split_at(&draws, Pass::Tiles);
        let (scattered, apart) = split_at(apart, Pass::EyeDome);
        let clear = clear_color(list.background, gamma);
        if let Some(pixels) = &heap {
            let scatter = Scatter {
                gpu: &self.gpu,
                pipelines: &mut self.pipelines,
                frame: &self.frame.bind_group,
                heap: &mut self.heap,
                pixels,
                sampled,
            };
            scatter.record(&mut commands.encoder, scattered, &placements);
        }
        let mut recorder = self.recorder(commands, size);
        if let Some([color, depth]) = &points {
            recorder.record(Attachments { colors: &[color], depth: Some(depth), clear, ..Default::default() }, apart);
        }
        let (color, resolved) = (rough.as_ref().unwrap_or(&picture), rough.as_ref().map(|_| &picture));
        let wants_depth = list.effects.iter().any(Effect::reads_depth);
        let depth =
            recorder.scene(draws, Attachments { colors: &[color], resolved, clear, ..Default::default() }, wants_depth);
        (picture, depth, plan.depths())
    }
}
