//! What lasts from frame to frame, and the steps that pictures, shadows and picks share.

use std::collections::VecDeque;

use farglobe_draw::{DrawList, Frame, Look, Role};
use wgpu::{CommandEncoder, TextureView};

use crate::RenderError;
use crate::drawables::{self, Drawable, Resources, bytes_of_shapes};
use crate::frame::{FrameBuffers, Placement};
use crate::gpu::{AdapterChoice, Gpu};
use crate::pacing::Pacing;
use crate::pipelines::Pipelines;
use crate::plan::{Draw, Plan};
use crate::readback::{Spares, stride_of};
use crate::scatter::{self, Heap};
use crate::shadows::ShadowMaps;
use crate::stages::Recorder;
use crate::targets::{IDLE_BYTES, Targets};
use crate::textures::Samplers;

/// In one submission. Each has buffers of its own.
const PLANS_AT_ONCE: usize = 4;

/// Nothing here waits for the GPU: results come from [`crate::InFlight::wait`].
pub struct Renderer {
    pub(crate) gpu: Gpu,
    pub(crate) pipelines: Pipelines,
    samplers: Samplers,
    drawables: Vec<Box<dyn Drawable>>,
    /// The last that were written, and others for the plans before it.
    pub(crate) frame: FrameBuffers,
    earlier: VecDeque<FrameBuffers>,
    targets: Targets,
    target_bytes: u64,
    pub(crate) spares: Spares,
    pub(crate) heap: Heap,
    pub(crate) shadow_maps: ShadowMaps,
    pacing: Option<Pacing>,
}

impl Renderer {
    /// Targets of up to `target_bytes` are kept from one frame to the next.
    pub fn new(adapter: AdapterChoice, target_bytes: u64) -> Result<Self, RenderError> {
        let gpu = Gpu::open(adapter)?;
        let pipelines = Pipelines::default();
        let frame = FrameBuffers::new(&gpu, &pipelines, [0; 2]);
        let (samplers, targets, heap, shadow_maps) = Default::default();
        Ok(Self {
            pacing: Pacing::new(&gpu),
            spares: Spares::new(&gpu, target_bytes / 2),
            gpu,
            pipelines,
            samplers,
            drawables: drawables::all(),
            frame,
            earlier: VecDeque::new(),
            targets,
            target_bytes: target_bytes.max(IDLE_BYTES),
            heap,
            shadow_maps,
        })
    }

    pub fn adapter(&self) -> String {
        crate::gpu::describe(&self.gpu.info)
    }

    /// Whether compressed textures are worth keeping so. A CPU takes ten times as long to sample them.
    pub fn reads_blocks(&self) -> bool {
        !self.gpu.is_cpu() && self.gpu.device.features().contains(wgpu::Features::TEXTURE_COMPRESSION_BC)
    }

    /// Loses the device, as a driver's reset would.
    pub fn destroy_device(&self) {
        self.gpu.device.destroy();
    }

    /// What drawing a frame takes beside its content: targets, the buffer that is read back, and what is sorted.
    pub fn bytes_to_draw(frame: &Frame) -> usize {
        let whole = 4 * (frame.size[0] * frame.size[1]) as usize * usize::from(!frame.is_one_pane());
        let maps =
            frame.lists().filter_map(|list| list.shadows).map(|shadows| ShadowMaps::byte_size(shadows.size)).max();
        whole + maps.unwrap_or(0) + frame.panes.iter().map(|pane| Self::bytes_of(&pane.list)).sum::<usize>()
    }

    fn bytes_of(list: &DrawList) -> usize {
        const PER_COPY_AND_SPLAT: [usize; 2] = [4 * size_of::<Placement>(), 150];
        let (per_pixel, samples) = if list.is_multisampled { (40, 4) } else { (12, 1) };
        let per_pixel = per_pixel
            + (4 * samples + 8) * usize::from(list.hdr.is_some())
            + crate::effects::bytes_per_pixel(&list.effects);
        let any = |has: fn(&Look) -> bool| usize::from(list.meshes.iter().any(|mesh| has(&mesh.look)));
        let has_roles = usize::from(list.shapes.draws.iter().any(|draw| draw.finish.role != Role::Plain));
        let extra = 8 * any(|look| look.eye_dome.is_some())
            + 8 * samples * usize::from(scatter::is_worthwhile(list))
            + 4 * samples * any(|look| look.silhouette.is_some()).max(has_roles)
            + (4 + 8 * usize::from(list.globe.translucency.is_some())) * has_roles
            + 24 * usize::from(list.is_layered());
        let sorted = list.meshes.iter().flat_map(|mesh| mesh.counts().into_iter().zip(PER_COPY_AND_SPLAT));
        (list.view.size[0] * list.view.size[1]) as usize * (per_pixel + extra)
            + sorted.map(|(count, each)| count * each).sum::<usize>()
            + bytes_of_shapes(list)
    }

    /// Lets go of the memory of content that has been evicted since the last frame, and of large targets. Gives how
    /// soon it may have more to let go.
    pub fn tidy(&mut self) -> Option<std::time::Duration> {
        self.targets.end_frame(IDLE_BYTES);
        self.heap = Heap::default();
        self.spares.trim(0);
        let again = self.shadow_maps.tidy();
        self.drawables.iter().for_each(|drawable| drawable.tidy());
        (self.frame, self.earlier) = (FrameBuffers::new(&self.gpu, &self.pipelines, [0; 2]), VecDeque::new());
        let _ = self.gpu.device.poll(wgpu::PollType::Poll);
        again
    }

    pub(crate) fn end_frame(&mut self) {
        self.targets.end_frame(self.target_bytes);
    }

    pub(crate) fn resources(&self) -> Resources<'_> {
        Resources { gpu: &self.gpu, pipelines: &self.pipelines, samplers: &self.samplers }
    }

    /// Also uploads what is new.
    pub(crate) fn plan(&self, list: &DrawList, mut plan: Plan) -> Plan {
        self.drawables.iter().for_each(|drawable| drawable.plan(&self.resources(), list, &mut plan));
        plan
    }

    /// Puts the draws in order, and fills the buffers that they read. When those have all been used, what has been recorded is
    /// submitted first.
    pub(crate) fn write<'a>(
        &mut self,
        commands: &mut Commands,
        list: &DrawList,
        plan: &'a Plan,
    ) -> (Vec<Draw<'a>>, Vec<Placement>) {
        if commands.plans == PLANS_AT_ONCE {
            self.gpu.queue.submit([std::mem::replace(commands, self.commands()).encoder.finish()]);
        }
        if commands.plans > 0 {
            let is_spare = self.earlier.len() >= commands.plans;
            let spare = self.earlier.pop_front_if(|_| is_spare);
            let next = spare.unwrap_or_else(|| FrameBuffers::new(&self.gpu, &self.pipelines, [0; 2]));
            self.earlier.push_back(std::mem::replace(&mut self.frame, next));
        }
        commands.plans += 1;
        let (draws, placements) = plan.sorted();
        self.frame.write(&self.gpu, &self.pipelines, list, plan, &placements);
        (draws, placements)
    }

    pub(crate) fn commands(&self) -> Commands {
        Commands { encoder: self.gpu.device.create_command_encoder(&Default::default()), plans: 0 }
    }

    pub(crate) fn recorder<'a>(&'a mut self, commands: &'a mut Commands, size: [u32; 2]) -> Recorder<'a> {
        let Self { gpu, pipelines, samplers, targets, frame, pacing, .. } = self;
        Recorder {
            gpu,
            pipelines,
            samplers,
            targets,
            frame,
            pacing: pacing.as_ref(),
            commands: &mut commands.encoder,
            size,
        }
    }
}

pub(crate) struct Commands {
    pub(crate) encoder: CommandEncoder,
    plans: usize,
}

impl Commands {
    /// Copies the rectangle with this corner and size.
    pub(crate) fn read_back(
        &mut self,
        from: &TextureView,
        [[x, y], [width, height]]: [[u32; 2]; 2],
        buffer: &wgpu::Buffer,
        offset: u64,
    ) {
        let texture = from.texture();
        let stride = stride_of(width, texture.format().block_copy_size(None).expect("it is a colour"));
        let layout = wgpu::TexelCopyBufferLayout { offset, bytes_per_row: Some(stride), rows_per_image: None };
        self.encoder.copy_texture_to_buffer(
            wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x, y, z: 0 }, ..texture.as_image_copy() },
            wgpu::TexelCopyBufferInfo { buffer, layout },
            wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        );
    }
}
