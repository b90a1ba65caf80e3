//! Turning a draw list into commands for the GPU.

use farglobe_draw::{Antialias, DrawList, Look, Role};
use glam::{DMat4, DVec4};

use crate::RenderError;
use crate::drawables::{self, Drawable, Resources, bytes_of_shapes, fxaa, gather_drawn, gather_scattered};
use crate::frame::{FrameBuffers, Placement};
use crate::gpu::Gpu;
use crate::pacing::Pacing;
use crate::pipelines::{Pass, Pipelines};
use crate::plan::{Draw, Output, Plan};
use crate::readback::{InFlight, Picture, Spares, Touches, touches};
use crate::scatter::{self, Heap, Scatter};
use crate::shaders::Features;
use crate::stages::{Attachments, Recorder, split_at};
use crate::targets::{COLOR_FORMAT, DEPTH_FORMAT, ID_FORMAT, IDLE_BYTES, Purpose, Targets, stencil_format};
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
        let has_roles = usize::from(list.shapes.draws.iter().any(|draw| draw.finish.role != Role::Plain));
        let extra = 8 * any(|look| look.eye_dome.is_some())
            + 8 * samples * usize::from(scatter::is_worthwhile(list))
            + 4 * samples * any(|look| look.silhouette.is_some()).max(has_roles)
            + 4 * has_roles
            + 24 * usize::from(list.shapes.draws.iter().any(|draw| draw.finish.is_translucent));
        let sorted = list.meshes.iter().flat_map(|mesh| mesh.counts().into_iter().zip(PER_COPY_AND_SPLAT));
        (list.view.size[0] * list.view.size[1]) as usize * (per_pixel + extra)
            + sorted.map(|(count, each)| count * each).sum::<usize>()
            + bytes_of_shapes(list)
    }

    pub fn draw(&mut self, list: &DrawList) -> Result<InFlight<Picture>, RenderError> {
        let guard = self.gpu.guard();
        let size = list.view.size;
        let samples = if list.antialias == Antialias::Msaa4 { 4 } else { 1 };
        // As in CesiumJS, points with eye-dome lighting are not multisampled.
        let is_domed = list.meshes.iter().any(|mesh| mesh.look.eye_dome.is_some());
        let point_samples = if is_domed { 1 } else { samples };
        let may_scatter = scatter::is_worthwhile(list) && scatter::is_possible(&self.gpu, size, point_samples);
        let mut plan = Plan::new(list, list.view, Output::Color);
        (plan.samples, plan.may_scatter) = (samples, may_scatter);
        let mut plan = self.plan(list, plan);
        let mut commands = self.gpu.device.create_command_encoder(&Default::default());
        let mut recorder = self.recorder(&mut commands, size);
        let picture = recorder.target(COLOR_FORMAT, 1, Purpose::Picture);
        let rough = (list.antialias != Antialias::None)
            .then(|| recorder.target(COLOR_FORMAT, samples, Purpose::BeforeSmoothing));
        let points = plan
            .has(Pass::EyeDome)
            .then(|| [COLOR_FORMAT, DEPTH_FORMAT].map(|format| recorder.target(format, 1, Purpose::EyeDome)));
        let heap = plan.has(Pass::Scatter).then(|| self.heap.of(&self.gpu, scatter::heap_bytes(size, point_samples)));
        let (resources, sampled) = (self.resources(), Features::SAMPLED.when(point_samples > 1));
        let scattered =
            heap.iter().map(|heap| gather_scattered(&resources, heap, sampled | Features::DOMED.when(is_domed)));
        for call in points.iter().map(|points| gather_drawn(&resources, points)).chain(scattered) {
            plan.push(call, DMat4::IDENTITY, [DVec4::ZERO; 3]);
        }
        let (draws, placements) = self.write(list, &plan);
        let (apart, draws) = split_at(&draws, Pass::Tiles);
        let (scattered, apart) = split_at(apart, Pass::EyeDome);

        let [r, g, b, a] = list.background.map(|channel| f64::from(channel) / 255.0);
        let clear = Some(wgpu::Color { r: r * a, g: g * a, b: b * a, a });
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
        let depth_format = self.depth_format(&plan);
        let mut recorder = self.recorder(&mut commands, size);
        if let Some([color, depth]) = &points {
            recorder.record(Attachments { colors: &[color], depth: Some(depth), clear, ..Default::default() }, apart);
        }
        let (color, resolved) = (rough.as_ref().unwrap_or(&picture), (samples > 1).then_some(&picture));
        recorder.scene(draws, Attachments { colors: &[color], resolved, clear, ..Default::default() }, depth_format);
        if list.antialias == Antialias::Fxaa {
            let smoothing = fxaa(&recorder.resources(), color);
            recorder.record(Attachments { colors: &[&picture], clear, ..Default::default() }, &[(&smoothing, 0..1)]);
        }
        self.targets.end_frame(self.target_bytes);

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
        let mut plan = self.plan(list, Plan::new(list, list.view.cropped(corner, size), Output::Ids));
        let mut commands = self.gpu.device.create_command_encoder(&Default::default());
        let (ids, depth_format) =
            (self.recorder(&mut commands, size).target(ID_FORMAT, 1, Purpose::Picture), self.depth_format(&plan));

        // Property textures are read at texture coordinates, which a second round draws in place of the ids.
        let has_maps = list.meshes.iter().flat_map(|mesh| &mesh.model.primitives).any(|one| one.has_property_maps());
        let (count, rounds) = (pixels.len() as u64, 1 + u64::from(has_maps));
        let buffer = self.spares.take(&self.gpu, rounds * count * TEXEL_BYTES);
        for round in 0..rounds {
            for variant in plan.calls.iter_mut().map(|call| &mut call.variant) {
                variant.features = variant.features
                    | Features::COORDINATES.when(round == 1 && variant.features.has(Features::REMAPPED));
            }
            let attachments =
                Attachments { colors: &[&ids], clear: Some(wgpu::Color::TRANSPARENT), ..Default::default() };
            let (draws, _) = self.write(list, &plan);
            self.recorder(&mut commands, size).scene(&draws, attachments, depth_format);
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
        self.targets.end_frame(self.target_bytes);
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
        self.drawables.iter().for_each(|drawable| drawable.tidy());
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

    fn depth_format(&self, plan: &Plan) -> wgpu::TextureFormat {
        if plan.calls.iter().any(|call| call.variant.uses_stencil()) { stencil_format(&self.gpu) } else { DEPTH_FORMAT }
    }

    fn recorder<'a>(&'a mut self, commands: &'a mut wgpu::CommandEncoder, size: [u32; 2]) -> Recorder<'a> {
        let Self { gpu, pipelines, samplers, targets, frame, pacing, .. } = self;
        Recorder { gpu, pipelines, samplers, targets, frame, pacing: pacing.as_ref(), commands, size }
    }
}
