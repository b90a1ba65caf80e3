//! What lasts from frame to frame, and the steps that pictures, shadows and picks share.

use farglobe_draw::{DrawList, Frame, Look, Role};
use wgpu::{CommandEncoder, TextureView};

use crate::RenderError;
use crate::drawables::{self, Drawable, Resources, bytes_of_shapes};
use crate::frame::{FrameBuffers, Placement};
use crate::gpu::Gpu;
use crate::pacing::Pacing;
use crate::pipelines::Pipelines;
use crate::plan::{Draw, Plan};
use crate::readback::{Spares, stride_of};
use crate::scatter::{self, Heap};
use crate::shadows::ShadowMaps;
use crate::stages::Recorder;
use crate::targets::{IDLE_BYTES, Targets};
use crate::textures::Samplers;

/// Nothing here waits for the GPU: results come from [`crate::InFlight::wait`].
pub struct Renderer {
    pub(crate) gpu: Gpu,
    pub(crate) pipelines: Pipelines,
    samplers: Samplers,
    drawables: Vec<Box<dyn Drawable>>,
    pub(crate) frame: FrameBuffers,
    targets: Targets,
    target_bytes: u64,
    pub(crate) spares: Spares,
    pub(crate) heap: Heap,
    pub(crate) shadow_maps: ShadowMaps,
    pacing: Option<Pacing>,
}

impl Renderer {
    /// Targets of up to `target_bytes` are kept from one frame to the next.
    pub fn new(requires_gpu: bool, target_bytes: u64) -> Result<Self, RenderError> {
        let gpu = Gpu::open(requires_gpu)?;
        let pipelines = Pipelines::default();
        let frame = FrameBuffers::new(&gpu, &pipelines, [0; 2]);
        let (samplers, targets, spares, heap, shadow_maps) = Default::default();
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
            shadow_maps,
        })
    }

    pub fn adapter(&self) -> String {
        crate::gpu::describe(&self.gpu.info)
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
        let again = self.shadow_maps.tidy();
        self.drawables.iter().for_each(|drawable| drawable.tidy());
        self.frame.shrink(&self.gpu, &self.pipelines);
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

    /// Puts the draws in order, and fills the buffers that they read. Every plan has the same buffers, so what has been
    /// recorded for the last one is submitted first.
    pub(crate) fn write<'a>(
        &mut self,
        commands: &mut Commands,
        list: &DrawList,
        plan: &'a Plan,
    ) -> (Vec<Draw<'a>>, Vec<Placement>) {
        if std::mem::replace(&mut commands.has_plan, true) {
            self.gpu.queue.submit([std::mem::replace(&mut commands.encoder, self.commands().encoder).finish()]);
        }
        let (draws, placements) = plan.sorted();
        self.frame.write(&self.gpu, &self.pipelines, list, plan, &placements);
        (draws, placements)
    }

    pub(crate) fn commands(&self) -> Commands {
        Commands { encoder: self.gpu.device.create_command_encoder(&Default::default()), has_plan: false }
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
    has_plan: bool,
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
