//! Drawing shadow maps. A cell of one is drawn again only when it comes into the window, or what casts into it changes.

mod cascades;
mod casters;
mod cells;

use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable};
use farglobe_draw::DrawList;
use farglobe_geo::{OrientedBox, Volume};
use farglobe_protocol::frame::PassName;
use glam::{DMat4, DVec3, DVec4, Vec4};
use wgpu::{TextureUsages, TextureView, TextureViewDimension};

use cascades::{CELLS, Cascades, MAX_CASCADES};
use casters::Casters;
pub use casters::survey_shadows;
use cells::Cells;

use crate::Renderer;
use crate::drawables::clear_depth;
use crate::gpu::Gpu;
use crate::picture::Tally;
use crate::plan::{Output, Plan};
use crate::renderer::Commands;
use crate::stages::Attachments;
use crate::targets::DEPTH_FORMAT;

/// Maps that no frame has used for this long are let go.
const KEPT_FOR: Duration = Duration::from_secs(5);

/// The end of `Frame` in `shaders/common/frame.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Lookup {
    axes: [Vec4; 3],
    cascades: [Vec4; MAX_CASCADES],
    depths_size_and_distance: Vec4,
    darkness_and_ground_lift: Vec4,
}

/// The shadows of one view.
pub(crate) struct Cast {
    pub(crate) maps: TextureView,
    pub(crate) lookup: Lookup,
    cascades: Cascades,
}

impl Cast {
    /// Choosing a cascade for each pixel doubles the cost of shadows on a CPU, so a draw keeps to one if it can.
    pub(crate) fn single_cascade(&self, bounds: &OrientedBox, depth: f64) -> Option<usize> {
        self.cascades.single(&Volume::Box(*bounds), depth)
    }
}

#[derive(Default)]
pub(crate) struct ShadowMaps {
    maps: Option<(TextureView, Instant)>,
    /// What each layer holds.
    drawn: [Cells; MAX_CASCADES],
}

pub(crate) fn blank_maps(gpu: &Gpu, side: u32, layers: u32) -> TextureView {
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        label: Some("shadows"),
        size: wgpu::Extent3d { width: side, height: side, depth_or_array_layers: layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: DEPTH_FORMAT,
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(TextureViewDimension::D2Array),
        ..Default::default()
    })
}

fn layer_of(maps: &TextureView, layer: usize) -> TextureView {
    maps.texture().create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(TextureViewDimension::D2),
        base_array_layer: layer as u32,
        array_layer_count: Some(1),
        ..Default::default()
    })
}

impl ShadowMaps {
    pub(crate) fn byte_size(side: u32) -> usize {
        MAX_CASCADES * 4 * (side * side) as usize
    }

    /// Gives how soon to call it again, while it keeps any.
    pub(crate) fn tidy(&mut self) -> Option<Duration> {
        let left = KEPT_FOR.checked_sub(self.maps.as_ref()?.1.elapsed());
        if left.is_none() {
            *self = Self::default();
        }
        left
    }

    /// With at least so many layers.
    fn of_size(&mut self, gpu: &Gpu, side: u32, layers: u32) -> TextureView {
        let will_do =
            |maps: &TextureView| maps.texture().width() == side && maps.texture().depth_or_array_layers() >= layers;
        let kept = self.maps.take().map(|(maps, _)| maps).filter(will_do);
        let maps = kept.unwrap_or_else(|| {
            self.drawn = Default::default();
            blank_maps(gpu, side, layers)
        });
        self.maps.insert((maps, Instant::now())).0.clone()
    }
}

impl Renderer {
    /// `None` if no shadow can fall within the view.
    pub(crate) fn cast_shadows(&mut self, commands: &mut Commands, list: &DrawList, tally: &mut Tally) -> Option<Cast> {
        let shadows = list.shadows?;
        let casters = Casters::of(list);
        let fitted = Cascades::of(list, &shadows, &casters)?;
        let Cascades { axes, depths: [bottom, top], ref windows, .. } = fitted;
        let maps = self.shadow_maps.of_size(&self.gpu, shadows.size, windows.len() as u32);
        let (prints, drawn) = (casters.fingerprints(axes, fitted.depths), &self.shadow_maps.drawn);
        let kept =
            Vec::from_iter(windows.iter().map(|window| drawn.iter().position(|cells| cells.side == window.side)));
        let mut free = (0..MAX_CASCADES).filter(|layer| !kept.contains(&Some(*layer)));
        let (eye, mut cascades) = (axes.transpose() * list.view.eye, [Vec4::ZERO; MAX_CASCADES]);
        for (index, window) in windows.iter().enumerate() {
            let layer = kept[index].or_else(|| free.next()).expect("there is a layer for each");
            let old =
                std::mem::replace(&mut self.shadow_maps.drawn[layer], Cells::of(window, shadows.size, &axes, &prints));
            let (cells, map) = (&self.shadow_maps.drawn[layer], layer_of(&maps, layer));
            let (blocks, is_new) = (cells.changed_since(&old, window), cells.has_none_of(&old));
            for (count, block) in blocks.into_iter().enumerate() {
                let (view, texels) =
                    (block.view(&list.view, axes, window.side, top, shadows.size), block.texels(shadows.size));
                let plan = self.plan_of_block(list, Plan::new(list, view, Output::Depth), texels, top - bottom, is_new);
                let (draws, _) = self.write(commands, list, &plan);
                tally.add(&draws, Some(PassName::Shadows));
                let onto = Attachments { depth: Some(&map), keeps_depth: !is_new || count > 0, ..Default::default() };
                self.recorder(commands, view.size).record(onto, &draws);
            }
            let per_metre = f64::from(shadows.size) / window.side;
            let [across, down] =
                [eye.x - window.min.x, window.min.y + window.side - eye.y].map(|metres| metres * per_metre);
            let [column, row] = [window.first_cell().x, -window.first_cell().y].map(|cell| cell.rem_euclid(CELLS));
            let place = (layer as i64 * CELLS + row) * CELLS + column;
            cascades[index..].fill(DVec4::new(across, down, per_metre, place as f64).as_vec4());
        }
        let lookup = Lookup {
            axes: [axes.x_axis, -axes.y_axis, axes.z_axis].map(|axis: DVec3| axis.extend(0.0).as_vec4()),
            cascades,
            depths_size_and_distance: DVec4::new(top - bottom, bottom - eye.z, shadows.size.into(), shadows.distance)
                .as_vec4(),
            darkness_and_ground_lift: Vec4::new(
                shadows.darkness as f32,
                if list.globe.casts { 1.0 } else { 0.0 },
                0.0,
                0.0,
            ),
        };
        Some(Cast { maps, lookup, cascades: fitted })
    }

    fn plan_of_block(&self, list: &DrawList, mut plan: Plan, texels: [u32; 4], depth: f64, is_clear: bool) -> Plan {
        let [left, top, right, bottom] = texels;
        plan.sides = plan.view.cropped([left, top], [right - left, bottom - top]).side_planes();
        plan.fixed_depths = Some([0.0, depth]);
        if !is_clear {
            plan.push(clear_depth(), DMat4::IDENTITY, [DVec4::ZERO; 3]);
        }
        let mut plan = self.plan(list, plan);
        plan.calls.iter_mut().for_each(|call| call.scissor = Some(texels));
        plan
    }
}
