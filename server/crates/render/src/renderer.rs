//! Turning a draw list into commands for the GPU.

use farglobe_draw::{Antialias, DrawList, Look};
use glam::{DMat4, DVec4};

use crate::RenderError;
use crate::drawables::{self, Drawable, Resources, fxaa, gather_drawn, gather_scattered};
use crate::frame::{FrameBuffers, Placement};
use crate::gpu::Gpu;
use crate::pacing::Pacing;
use crate::pipelines::{Pass, Pipelines, Shape};
use crate::plan::{Draw, Output, Plan};
use crate::readback::{InFlight, Picture, Spares, Touches, touches};
use crate::scatter::{self, Heap, Scatter};
use crate::shaders::Features;
use crate::targets::{COLOR_FORMAT, DEPTH_FORMAT, ID_FORMAT, IDLE_BYTES, Purpose, Target, Targets, stencil_format};
use crate::textures::Samplers;

/// Nothing here waits for the GPU: results come from [`InFlight::wait`].
pub struct Renderer {
    gpu: Gpu,
    pipelines: Pipelines,
    samplers: Samplers,
    drawables: Vec<Box<dyn Drawable>>,
    frame: FrameBuffers,
    targets: Targets,
    target_bytes: u64,
    spares: Spares,
    heap: Heap,
    pacing: Option<Pacing>,
}

/// Where one render pass draws.
struct Attachments<'a> {
    color: &'a wgpu::TextureView,
    resolved: Option<&'a wgpu::TextureView>,
    depth: Option<&'a wgpu::TextureView>,
    clear: wgpu::Color,
}

impl Renderer {
    /// Targets of up to `target_bytes` are kept from one frame to the next.
    pub fn new(requires_gpu: bool, target_bytes: u64) -> Result<Self, RenderError> {
        let gpu = Gpu::open(requires_gpu)?;
        let pipelines = Pipelines::default();
        let frame = FrameBuffers::new(&gpu, &pipelines, [0; 2]);
        let (samplers, targets, spares, heap) = Default::default();
        Ok(Self {
            pacing: Pacing::new(&gpu),
            gpu,
            pipelines,
            samplers,
            drawables: drawables::all(),
            frame,
            targets,
            target_bytes: target_bytes.max(IDLE_BYTES),
            spares,
            heap,
        })
    }

    pub fn adapter(&self) -> String {
        crate::gpu::describe(&self.gpu.info)
    }

    /// Loses the device, as a driver's reset would.
    pub fn destroy_device(&self) {
        self.gpu.device.destroy();
    }

    /// What drawing a list takes beside its content: targets, the buffer that is read back, and what is sorted.
    pub fn bytes_to_draw(list: &DrawList) -> usize {
        const PER_COPY_AND_SPLAT: [usize; 2] = [4 * size_of::<Placement>(), 150];
        let (per_pixel, samples) = match list.antialias {
            Antialias::None => (12, 1),
            Antialias::Fxaa => (16, 1),
            Antialias::Msaa4 => (40, 4),
        };
        let any = |has: fn(&Look) -> bool| usize::from(list.meshes.iter().any(|mesh| has(&mesh.look)));
        let extra = 8 * any(|look| look.eye_dome.is_some())
            + 8 * samples * usize::from(scatter::is_worthwhile(list))
            + 4 * samples * any(|look| look.silhouette.is_some());
        let sorted = list.meshes.iter().flat_map(|mesh| mesh.counts().into_iter().zip(PER_COPY_AND_SPLAT));
        (list.view.size[0] * list.view.size[1]) as usize * (per_pixel + extra)
            + sorted.map(|(count, each)| count * each).sum::<usize>()
    }

    pub fn draw(&mut self, list: &DrawList) -> Result<InFlight<Picture>, RenderError> {
        let guard = self.gpu.guard();
        let size = list.view.size;
        let samples = if list.antialias == Antialias::Msaa4 { 4 } else { 1 };
        // As in CesiumJS, points with eye-dome lighting are not multisampled.
        let is_domed = list.meshes.iter().any(|mesh| mesh.look.eye_dome.is_some());
        let point_samples = if is_domed { 1 } else { samples };
        let may_scatter = scatter::is_worthwhile(list) && scatter::is_possible(&self.gpu, size, point_samples);
        let mut plan = self.plan(list, Plan::new(list.view, Output::Color, may_scatter));
        let mut target =
            |format, samples, purpose| self.targets.get(&self.gpu, Target { size, format, samples, purpose });
        let depth_format = if plan.has(Pass::Silhouettes) { stencil_format(&self.gpu) } else { DEPTH_FORMAT };
        let (picture, depth) =
            (target(COLOR_FORMAT, 1, Purpose::Picture), target(depth_format, samples, Purpose::Picture));
        let rough =
            (list.antialias != Antialias::None).then(|| target(COLOR_FORMAT, samples, Purpose::BeforeSmoothing));
        let points = plan
            .has(Pass::EyeDome)
            .then(|| [COLOR_FORMAT, DEPTH_FORMAT].map(|format| target(format, 1, Purpose::EyeDome)));
        self.targets.end_frame(self.target_bytes);
        let heap = plan.has(Pass::Scatter).then(|| self.heap.of(&self.gpu, scatter::heap_bytes(size, point_samples)));
        let (resources, sampled) = (self.resources(), Features::SAMPLED.when(point_samples > 1));
        let scattered =
            heap.iter().map(|heap| gather_scattered(&resources, heap, sampled | Features::DOMED.when(is_domed)));
        for call in points.iter().map(|points| gather_drawn(&resources, points)).chain(scattered) {
            plan.push(call, DMat4::IDENTITY, [DVec4::ZERO; 3]);
        }
        let (draws, placements) = self.write(list, &plan);
        let [first_apart, first_rest] =
            [Pass::EyeDome, Pass::Tiles].map(|pass| draws.partition_point(|(call, _)| call.variant.pass < pass));
        let (scattered, apart, draws) = (&draws[..first_apart], &draws[first_apart..first_rest], &draws[first_rest..]);

        let [r, g, b, a] = list.background.map(|channel| f64::from(channel) / 255.0);
        let clear = wgpu::Color { r: r * a, g: g * a, b: b * a, a };
        let mut commands = self.gpu.device.create_command_encoder(&Default::default());
        if let Some(heap) = &heap {
            let scatter = Scatter {
                gpu: &self.gpu,
                pipelines: &mut self.pipelines,
                frame: &self.frame.bind_group,
                heap,
                sampled,
            };
            scatter.record(&mut commands, scattered, &placements);
        }
        if let Some([color, depth]) = &points {
            self.record(&mut commands, &Attachments { color, resolved: None, depth: Some(depth), clear }, apart);
        }
        let (color, resolved) = (rough.as_ref().unwrap_or(&picture), (samples > 1).then_some(&picture));
        self.record(&mut commands, &Attachments { color, resolved, depth: Some(&depth), clear }, draws);
        if list.antialias == Antialias::Fxaa {
            let smoothing = fxaa(&self.resources(), color);
            let attachments = Attachments { color: &picture, resolved: None, depth: None, clear };
            self.record(&mut commands, &attachments, &[(&smoothing, 0..1)]);
        }

        let stride = (size[0] * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = self.spares.take(&self.gpu, u64::from(stride) * u64::from(size[1]));
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        let texture = picture.texture();
        commands.copy_texture_to_buffer(
            texture.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            texture.size(),
        );
        let in_flight = InFlight::submit(&self.gpu, commands, buffer, &self.spares, move |mapped| Picture {
            mapped,
            size,
            stride: stride as usize,
        });
        guard.check().map(|()| in_flight)
    }

    /// Draws ids over just the rectangle that holds `pixels`, of which there is at least one.
    pub fn touch(&mut self, list: &DrawList, pixels: &[[u32; 2]]) -> Result<InFlight<Touches>, RenderError> {
        const TEXEL_BYTES: u64 = 16;
        let guard = self.gpu.guard();
        let corner = [0, 1].map(|axis| pixels.iter().map(|pixel| pixel[axis]).min().unwrap_or(0));
        let size = [0, 1].map(|axis| pixels.iter().map(|pixel| pixel[axis] - corner[axis]).max().unwrap_or(0) + 1);
        let mut plan = self.plan(list, Plan::new(list.view.cropped(corner, size), Output::Ids, false));
        let [ids, depth] = [ID_FORMAT, DEPTH_FORMAT]
            .map(|format| self.targets.get(&self.gpu, Target { size, format, samples: 1, purpose: Purpose::Picture }));
        self.targets.end_frame(self.target_bytes);

        // Property textures are read at texture coordinates, which a second round draws in place of the ids.
        let has_maps = list.meshes.iter().flat_map(|mesh| &mesh.model.primitives).any(|one| one.has_property_maps());
        let (count, rounds) = (pixels.len() as u64, 1 + u64::from(has_maps));
        let buffer = self.spares.take(&self.gpu, rounds * count * TEXEL_BYTES);
        let mut commands = self.gpu.device.create_command_encoder(&Default::default());
        for round in 0..rounds {
            for variant in plan.calls.iter_mut().map(|call| &mut call.variant) {
                variant.features = variant.features
                    | Features::COORDINATES.when(round == 1 && variant.features.has(Features::REMAPPED));
            }
            let attachments =
                Attachments { color: &ids, resolved: None, depth: Some(&depth), clear: wgpu::Color::TRANSPARENT };
            let (draws, _) = self.write(list, &plan);
            self.record(&mut commands, &attachments, &draws);
            for (i, [x, y]) in (round * count..).zip(pixels) {
                let origin = wgpu::Origin3d { x: x - corner[0], y: y - corner[1], z: 0 };
                let layout = wgpu::TexelCopyBufferLayout { offset: i * TEXEL_BYTES, ..Default::default() };
                let from = wgpu::TexelCopyTextureInfo { origin, ..ids.texture().as_image_copy() };
                commands.copy_texture_to_buffer(
                    from,
                    wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
                    wgpu::Extent3d::default(),
                );
            }
        }
        let surfaces = plan.surfaces;
        let in_flight = InFlight::submit(&self.gpu, commands, buffer, &self.spares, move |mapped| {
            touches(&mapped, count as usize, &surfaces)
        });
        guard.check().map(|()| in_flight)
    }

    /// Lets go of the memory of content that has been evicted since the last frame, and of large targets.
    pub fn tidy(&mut self) {
        self.targets.end_frame(IDLE_BYTES);
        self.heap = Heap::default();
        self.frame.shrink(&self.gpu, &self.pipelines);
        let _ = self.gpu.device.poll(wgpu::PollType::Poll);
    }

    fn resources(&self) -> Resources<'_> {
        Resources { gpu: &self.gpu, pipelines: &self.pipelines, samplers: &self.samplers }
    }

    /// Also uploads what is new.
    fn plan(&self, list: &DrawList, mut plan: Plan) -> Plan {
        self.drawables.iter().for_each(|drawable| drawable.plan(&self.resources(), list, &mut plan));
        plan
    }

    /// Puts the draws in order, and fills the buffers that they read.
    fn write<'a>(&mut self, list: &DrawList, plan: &'a Plan) -> (Vec<Draw<'a>>, Vec<Placement>) {
        let (draws, placements) = plan.sorted();
        self.frame.write(&self.gpu, &self.pipelines, list, plan, &placements);
        (draws, placements)
    }

    fn record(&mut self, commands: &mut wgpu::CommandEncoder, attachments: &Attachments, draws: &[Draw]) {
        let Attachments { color, resolved, depth, clear } = *attachments;
        let store = if resolved.is_some() { wgpu::StoreOp::Discard } else { wgpu::StoreOp::Store };
        let mut pass = commands.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: color,
                depth_slice: None,
                resolve_target: resolved,
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(clear), store },
            })],
            depth_stencil_attachment: depth.map(|view| {
                let is_read = view.texture().usage().contains(wgpu::TextureUsages::TEXTURE_BINDING);
                let store = if is_read { wgpu::StoreOp::Store } else { wgpu::StoreOp::Discard };
                let has_stencil = view.texture().format().has_stencil_aspect();
                wgpu::RenderPassDepthStencilAttachment {
                    view,
                    depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store }),
                    stencil_ops: has_stencil.then_some(wgpu::Operations { load: wgpu::LoadOp::Clear(0), store }),
                }
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, &self.frame.bind_group, &[]);
        let canvas = (color.texture().sample_count(), depth.map(|view| view.texture().format()));
        let mut pacer = self.pacing.as_ref().map(|pacing| pacing.begin(draws));
        let mut first_placement = None;
        // wgpu drops calls that set the same pipeline or group again.
        for draw @ (call, copies) in draws {
            pass.set_pipeline(self.pipelines.get(&self.gpu, call.program, call.variant, canvas));
            for (index, group) in
                [(1, &call.bind_group), (2, &call.paint)].into_iter().filter(|(_, group)| group.is_some())
            {
                pass.set_bind_group(index, group.as_ref(), &[]);
            }
            if call.variant.pass == Pass::Silhouettes {
                pass.set_stencil_reference(call.stencil_reference.into());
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
