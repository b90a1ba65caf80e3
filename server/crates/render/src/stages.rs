//! Recording a frame's draws. They take several render passes where one has to read what another drew.

use wgpu::{Color, LoadOp, Operations, StoreOp, TextureFormat, TextureView};

use crate::drawables::{Resources, copy_depth, lay_over};
use crate::frame::{FrameBuffers, Placement};
use crate::gpu::Gpu;
use crate::pacing::{self, Pacing};
use crate::pipelines::{Bindings, Canvas, Pass, Pipelines, Shape};
use crate::plan::{Call, Draw};
use crate::shaders::Features;
use crate::targets::{DEPTH_FORMAT, Purpose, Target, Targets, WIDE_FORMAT, stencil_format};
use crate::textures::Samplers;

pub(crate) struct Recorder<'a> {
    pub(crate) gpu: &'a Gpu,
    pub(crate) pipelines: &'a mut Pipelines,
    pub(crate) samplers: &'a Samplers,
    pub(crate) targets: &'a mut Targets,
    pub(crate) frame: &'a FrameBuffers,
    pub(crate) pacing: Option<&'a Pacing>,
    pub(crate) commands: &'a mut wgpu::CommandEncoder,
    pub(crate) size: [u32; 2],
}

/// Where one render pass draws. What it does not clear, it goes on with.
#[derive(Clone, Copy, Default)]
pub(crate) struct Attachments<'a> {
    pub(crate) colors: &'a [&'a TextureView],
    pub(crate) resolved: Option<&'a TextureView>,
    pub(crate) depth: Option<&'a TextureView>,
    pub(crate) clear: Option<Color>,
    pub(crate) keeps_depth: bool,
    pub(crate) keeps_stencil: bool,
    /// Nothing reads its depth afterwards.
    pub(crate) is_last: bool,
    /// For `shaders/common/depth.wgsl`.
    pub(crate) earlier: Option<[&'a TextureView; 2]>,
}

pub(crate) fn split_at<'a, 'b>(draws: &'a [Draw<'b>], pass: Pass) -> (&'a [Draw<'b>], &'a [Draw<'b>]) {
    draws.split_at(draws.partition_point(|(call, _)| call.variant.pass < pass))
}

impl Recorder<'_> {
    pub(crate) fn target(&mut self, format: TextureFormat, samples: u32, purpose: Purpose) -> TextureView {
        self.targets.get(self.gpu, Target { size: self.size, format, samples, purpose })
    }

    pub(crate) fn sized_target(&mut self, size: [u32; 2], format: TextureFormat, purpose: Purpose) -> TextureView {
        self.targets.get(self.gpu, Target { size, format, samples: 1, purpose })
    }

    pub(crate) fn resources(&self) -> Resources<'_> {
        Resources { gpu: self.gpu, pipelines: self.pipelines, samplers: self.samplers }
    }

    /// Everything from `Pass::Tiles` on. Gives the depth of what is opaque, with one sample a pixel, if that is wanted.
    pub(crate) fn scene(&mut self, draws: &[Draw], whole: Attachments, wants_depth: bool) -> Option<TextureView> {
        let has_stencil = draws.iter().any(|(call, _)| call.variant.uses_stencil());
        let (draws, veil) = split_at(draws, Pass::Veil);
        let drapes = split_at(split_at(draws, Pass::Drapes).1, Pass::Moon).0;
        let (mut draws, layered) = split_at(draws, Pass::Fronts);
        let (samples, keeps_depth) =
            (whole.colors[0].texture().sample_count(), wants_depth || !layered.is_empty() || !veil.is_empty());
        let reads_ground = draws.iter().any(|(call, _)| call.variant.features.has(Features::ON_GROUND));
        let format = if has_stencil { stencil_format(self.gpu) } else { DEPTH_FORMAT };
        let depth =
            self.target(format, samples, if reads_ground || keeps_depth { Purpose::Read } else { Purpose::Picture });
        let mut next = Attachments { depth: Some(&depth), ..whole };
        let ground;
        if reads_ground {
            let before;
            (before, draws) = split_at(draws, Pass::Drapes);
            self.record(Attachments { resolved: None, ..next }, before);
            ground = self.copy_of(&depth);
            next = Attachments {
                clear: None,
                keeps_depth: true,
                keeps_stencil: true,
                earlier: Some([&ground; 2]),
                ..next
            };
        }
        // Classifying, objects' own states and silhouettes each begin with a clear stencil.
        for boundary in [Pass::Early, Pass::Silhouettes] {
            let (before, after) = split_at(draws, boundary);
            if [before, after].iter().all(|draws| draws.iter().any(|(call, _)| call.variant.uses_stencil())) {
                self.record(Attachments { resolved: None, ..next }, before);
                (draws, next) = (after, Attachments { clear: None, keeps_depth: true, keeps_stencil: false, ..next });
            }
        }
        self.record(Attachments { is_last: !keeps_depth, ..next }, draws);
        let opaque = keeps_depth.then(|| if samples > 1 || has_stencil { self.copy_of(&depth) } else { depth })?;
        let picture = whole.resolved.unwrap_or(whole.colors[0]);
        self.layers(layered, &opaque, picture);
        if !veil.is_empty() {
            self.drape_veil(veil, drapes, &opaque, picture);
        }
        Some(opaque)
    }

    /// Translucent ground leaves no depth for drapes to find, so it is given one of its own.
    fn drape_veil(&mut self, veil: &[Draw], drapes: &[Draw], opaque: &TextureView, picture: &TextureView) {
        let depth = self.target(stencil_format(self.gpu), 1, Purpose::Behind);
        self.record(Attachments { depth: Some(&depth), earlier: Some([opaque; 2]), ..Default::default() }, veil);
        let ground = self.copy_as(Purpose::Front, &depth);
        let onto = Attachments { colors: &[picture], depth: Some(&depth), keeps_depth: true, ..Default::default() };
        self.record(Attachments { earlier: Some([&ground; 2]), ..onto }, drapes);
    }

    /// With one sample a pixel.
    fn copy_of(&mut self, depth: &TextureView) -> TextureView {
        self.copy_as(Purpose::Copy, depth)
    }

    fn copy_as(&mut self, purpose: Purpose, depth: &TextureView) -> TextureView {
        let (copy, call) = (self.target(DEPTH_FORMAT, 1, purpose), copy_depth(&self.resources(), depth));
        self.record(Attachments { depth: Some(&copy), ..Default::default() }, &[(&call, 0..1)]);
        copy
    }

    /// Order-independent translucency. The nearest face at each pixel goes over a mean of the rest, which is exact for
    /// two faces, and for any number of one colour behind the first.
    fn layers(&mut self, draws: &[Draw], opaque: &TextureView, picture: &TextureView) {
        let ((fronts, rest), onto) =
            (split_at(draws, Pass::Beyond), Attachments { colors: &[picture], ..Default::default() });
        let ((beyond, rest), faceless) =
            (split_at(rest, Pass::Layers), Attachments { earlier: Some([opaque; 2]), ..onto });
        let (layers, before) = split_at(rest, Pass::Before);
        if fronts.is_empty() {
            return self.record_any(faceless, before);
        }
        let nearest = self.target(DEPTH_FORMAT, 1, Purpose::Front);
        let parted = Attachments { earlier: Some([&nearest, opaque]), ..onto };
        self.record(Attachments { depth: Some(&nearest), ..Default::default() }, fronts);
        self.record_any(parted, beyond);
        let sums = [Purpose::Front, Purpose::Behind].map(|purpose| self.target(WIDE_FORMAT, 1, purpose));
        let summing = Attachments {
            colors: &sums.each_ref(),
            depth: Some(opaque),
            clear: Some(Color::TRANSPARENT),
            keeps_depth: true,
            earlier: Some([&nearest; 2]),
            ..Default::default()
        };
        self.record(summing, layers);
        let union = |a: [u32; 4], b: [u32; 4]| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])];
        let whole = [0, 0, self.size[0], self.size[1]];
        let scissor = layers.iter().map(|(call, _)| call.scissor.unwrap_or(whole)).reduce(union);
        self.record(
            Attachments { depth: Some(&nearest), keeps_depth: true, ..onto },
            &[(&Call { scissor, ..lay_over(&self.resources(), &sums) }, 0..1)],
        );
        self.record_any(parted, before);
    }

    pub(crate) fn record_any(&mut self, attachments: Attachments, draws: &[Draw]) {
        if !draws.is_empty() {
            self.record(attachments, draws);
        }
    }

    pub(crate) fn record(&mut self, mut attachments: Attachments, draws: &[Draw]) {
        let (earlier, last) = if self.gpu.is_cpu() { pacing::passes(draws) } else { (Vec::new(), draws.to_vec()) };
        for draws in earlier {
            self.record_pass(Attachments { resolved: None, is_last: false, ..attachments }, &draws);
            attachments = Attachments { clear: None, keeps_depth: true, keeps_stencil: true, ..attachments };
        }
        self.record_pass(attachments, &last);
    }

    fn record_pass(&mut self, attachments: Attachments, draws: &[Draw]) {
        let Attachments { colors, resolved, depth, clear, keeps_depth, keeps_stencil, is_last, earlier } = attachments;
        let store = |is_needed| if is_needed { StoreOp::Store } else { StoreOp::Discard };
        let color = |&view| {
            let ops = Operations { load: clear.map_or(LoadOp::Load, LoadOp::Clear), store: store(resolved.is_none()) };
            Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: resolved, ops })
        };
        let bind = |views: [_; 2]| {
            self.pipelines.bind(self.gpu, Bindings::Earlier, views.map(wgpu::BindingResource::TextureView).into())
        };
        let earlier = earlier.map(bind);
        let mut pass = self.commands.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &Vec::from_iter(colors.iter().map(color)),
            depth_stencil_attachment: depth.map(|view| {
                let (store, has_stencil) = (store(!is_last), view.texture().format().has_stencil_aspect());
                wgpu::RenderPassDepthStencilAttachment {
                    view,
                    depth_ops: Some(Operations {
                        load: if keeps_depth { LoadOp::Load } else { LoadOp::Clear(0.0) },
                        store,
                    }),
                    stencil_ops: has_stencil.then_some(Operations {
                        load: if keeps_stencil { LoadOp::Load } else { LoadOp::Clear(0) },
                        store,
                    }),
                }
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, &self.frame.bind_group, &[]);
        let canvas = Canvas {
            samples: colors.first().map_or(1, |view| view.texture().sample_count()),
            colors: [0, 1].map(|i| colors.get(i).map(|view| view.texture().format())),
            depth: depth.map(|view| view.texture().format()),
        };
        self.pipelines.provide(self.gpu, draws.iter().map(|(call, _)| (call.program, call.variant)), canvas);
        let mut pacer = self.pacing.map(|pacing| pacing.begin(draws));
        let (mut first_placement, mut scissor, mut reference) = (None, None, 0);
        // wgpu drops calls that set the same pipeline or group again.
        for draw @ (call, copies) in draws {
            pass.set_pipeline(self.pipelines.get(call.program, call.variant, canvas));
            let earlier = earlier.as_ref().filter(|_| call.variant.reads_depth());
            for (index, group) in (1..).zip([call.bind_group.as_ref(), call.paint.as_ref(), earlier]) {
                group.inspect(|group| pass.set_bind_group(index, *group, &[]));
            }
            if let Some((x, frame)) = &call.seat {
                pass.set_viewport(*x as f32, 0.0, 1.0, 1.0, 0.0, 1.0);
                pass.set_bind_group(0, frame, &[]);
            }
            if std::mem::replace(&mut reference, call.stencil_reference) != reference {
                pass.set_stencil_reference(reference.into());
            }
            if std::mem::replace(&mut scissor, call.scissor) != scissor {
                let [left, top, right, bottom] = scissor.unwrap_or([0, 0, self.size[0], self.size[1]]);
                pass.set_scissor_rect(left, top, right - left, bottom - top);
            }
            let are_squares = call.variant.shape == Shape::Squares;
            let first = if are_squares { u64::from(copies.start) } else { 0 };
            if first_placement.replace(first) != Some(first) {
                pass.set_vertex_buffer(0, self.frame.placements.slice(first * size_of::<Placement>() as u64..));
            }
            if let Some((vertices, start)) = &call.vertices {
                pass.set_vertex_buffer(1, vertices.slice(start..));
            }
            match &call.indices {
                Some(indices) => {
                    pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
                    pass.draw_indexed(call.range.clone(), 0, copies.clone());
                }
                None if are_squares => pass.draw(0..4, call.range.clone()),
                None => pass.draw(call.range.clone(), copies.clone()),
            }
            if let Some(pacer) = &mut pacer {
                pacer.after(draw, &mut pass);
            }
        }
    }
}
