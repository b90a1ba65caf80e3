//! Turning a draw list into commands for the GPU.

use farglobe_draw::{Antialias, DrawList};
use farglobe_geo::View;

use crate::RenderError;
use crate::drawables::{self, Call, Drawable, Fxaa, Output, Plan, Resources};
use crate::frame::FrameBuffers;
use crate::gpu::Gpu;
use crate::pacing::Pacing;
use crate::pipelines::Pipelines;
use crate::readback::{InFlight, Picture, Spares, Touches, touches};
use crate::targets::{COLOR_FORMAT, DEPTH_FORMAT, ID_FORMAT, IDLE_BYTES, Target, Targets};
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
        let pipelines = Pipelines::new(&gpu);
        let frame = FrameBuffers::new(&gpu, &pipelines.frame_layout, 1024);
        let (samplers, targets, spares) = Default::default();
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
        })
    }

    pub fn adapter(&self) -> String {
        crate::gpu::describe(&self.gpu.info)
    }

    /// Loses the device, as a driver's reset would.
    pub fn destroy_device(&self) {
        self.gpu.device.destroy();
    }

    /// What drawing a list takes beside its content: targets, and the buffer that is read back.
    pub fn bytes_to_draw(list: &DrawList) -> usize {
        let per_pixel = match list.antialias {
            Antialias::None => 12,
            Antialias::Fxaa => 16,
            Antialias::Msaa4 => 40,
        };
        (list.view.size[0] * list.view.size[1]) as usize * per_pixel
    }

    pub fn draw(&mut self, list: &DrawList) -> Result<InFlight<Picture>, RenderError> {
        let guard = self.gpu.guard();
        let size = list.view.size;
        let calls = self.plan(list, list.view, Output::Color).calls;
        let mut target = |format, samples, is_intermediate| {
            self.targets.get(&self.gpu, Target { size, format, samples, is_intermediate })
        };
        let samples = if list.antialias == Antialias::Msaa4 { 4 } else { 1 };
        let (picture, depth) = (target(COLOR_FORMAT, 1, false), target(DEPTH_FORMAT, samples, false));
        let rough = (list.antialias != Antialias::None).then(|| target(COLOR_FORMAT, samples, true));
        self.targets.end_frame(self.target_bytes);

        let [r, g, b, a] = list.background.map(|channel| f64::from(channel) / 255.0);
        let clear = wgpu::Color { r: r * a, g: g * a, b: b * a, a };
        let mut commands = self.gpu.device.create_command_encoder(&Default::default());
        let (color, resolved) = (rough.as_ref().unwrap_or(&picture), (samples > 1).then_some(&picture));
        self.record(&mut commands, &Attachments { color, resolved, depth: Some(&depth), clear }, &calls);
        if list.antialias == Antialias::Fxaa {
            let smoothing = Fxaa::call(&self.resources(), color);
            self.record(
                &mut commands,
                &Attachments { color: &picture, resolved: None, depth: None, clear },
                &[smoothing],
            );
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
        let Plan { calls, surfaces, .. } = self.plan(list, list.view.cropped(corner, size), Output::Ids);
        let [ids, depth] = [ID_FORMAT, DEPTH_FORMAT]
            .map(|format| self.targets.get(&self.gpu, Target { size, format, samples: 1, is_intermediate: false }));
        self.targets.end_frame(self.target_bytes);

        let mut commands = self.gpu.device.create_command_encoder(&Default::default());
        let attachments =
            Attachments { color: &ids, resolved: None, depth: Some(&depth), clear: wgpu::Color::TRANSPARENT };
        self.record(&mut commands, &attachments, &calls);
        let buffer = self.spares.take(&self.gpu, pixels.len() as u64 * TEXEL_BYTES);
        for (i, [x, y]) in (0..).zip(pixels) {
            let origin = wgpu::Origin3d { x: x - corner[0], y: y - corner[1], z: 0 };
            let layout = wgpu::TexelCopyBufferLayout { offset: i * TEXEL_BYTES, ..Default::default() };
            let from = wgpu::TexelCopyTextureInfo { origin, ..ids.texture().as_image_copy() };
            commands.copy_texture_to_buffer(
                from,
                wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
                wgpu::Extent3d::default(),
            );
        }
        let in_flight =
            InFlight::submit(&self.gpu, commands, buffer, &self.spares, move |mapped| touches(&mapped, &surfaces));
        guard.check().map(|()| in_flight)
    }

    /// Lets go of the memory of content that has been evicted since the last frame, and of large targets.
    pub fn tidy(&mut self) {
        self.targets.end_frame(IDLE_BYTES);
        let _ = self.gpu.device.poll(wgpu::PollType::Poll);
    }

    fn resources(&self) -> Resources<'_> {
        Resources { gpu: &self.gpu, pipelines: &self.pipelines, samplers: &self.samplers }
    }

    /// Uploads what is new, and puts the draws in order.
    fn plan(&mut self, list: &DrawList, view: View, output: Output) -> Plan {
        let mut plan = Plan::new(view, output);
        self.drawables.iter().for_each(|drawable| drawable.plan(&self.resources(), list, &mut plan));
        plan.calls.sort_by(|a, b| a.variant.pass.cmp(&b.variant.pass).then(a.order.total_cmp(&b.order)));
        self.frame.write(&self.gpu, &self.pipelines.frame_layout, list, &view, &plan.placements);
        plan
    }

    fn record(&mut self, commands: &mut wgpu::CommandEncoder, attachments: &Attachments, calls: &[Call]) {
        let Attachments { color, resolved, depth, clear } = *attachments;
        let store = if resolved.is_some() { wgpu::StoreOp::Discard } else { wgpu::StoreOp::Store };
        let mut pass = commands.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: color,
                depth_slice: None,
                resolve_target: resolved,
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(clear), store },
            })],
            depth_stencil_attachment: depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
                view,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store: wgpu::StoreOp::Discard }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_bind_group(0, &self.frame.bind_group, &[]);
        pass.set_vertex_buffer(0, self.frame.placements.slice(..));
        let mut pacer = self.pacing.as_ref().map(|pacing| pacing.begin(calls));
        // wgpu drops calls that set what is already set.
        for call in calls {
            pass.set_pipeline(self.pipelines.get(
                &self.gpu,
                call.program,
                call.variant,
                color.texture().sample_count(),
            ));
            if let Some(bind_group) = &call.bind_group {
                pass.set_bind_group(1, bind_group, &[]);
            }
            if let Some(vertices) = &call.vertices {
                pass.set_vertex_buffer(1, vertices.slice(..));
            }
            let instance = call.placement..call.placement + 1;
            match &call.indices {
                Some(indices) => {
                    pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
                    pass.draw_indexed(call.range.clone(), 0, instance);
                }
                None => pass.draw(call.range.clone(), instance),
            }
            if let Some(pacer) = &mut pacer {
                pacer.after(call, &mut pass);
            }
        }
    }
}
