//! Drawing shadow maps. One is drawn again only when its window or what casts into it has changed.

mod cascades;
mod casters;

use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable};
use farglobe_draw::DrawList;
use farglobe_protocol::frame::PassName;
use glam::{DVec3, DVec4, Vec4};
use wgpu::{TextureUsages, TextureView, TextureViewDimension};

use cascades::{Cascades, MAX_CASCADES};
pub use casters::survey_shadows;
use casters::{Casters, Fingerprint};

use crate::Renderer;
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

#[derive(Default)]
pub(crate) struct ShadowMaps {
    maps: Option<(TextureView, Instant)>,
    /// What each layer holds.
    drawn: [Option<Fingerprint>; MAX_CASCADES],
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

    fn of_size(&mut self, gpu: &Gpu, side: u32) -> TextureView {
        let kept = self.maps.take().map(|(maps, _)| maps).filter(|maps| maps.texture().width() == side);
        let maps = kept.unwrap_or_else(|| {
            self.drawn = Default::default();
            blank_maps(gpu, side, MAX_CASCADES as u32)
        });
        self.maps.insert((maps, Instant::now())).0.clone()
    }
}

impl Renderer {
    /// `None` if no shadow can fall within the view.
    pub(crate) fn cast_shadows(
        &mut self,
        commands: &mut Commands,
        list: &DrawList,
        tally: &mut Tally,
    ) -> Option<(TextureView, Lookup)> {
        let shadows = list.shadows?;
        let casters = Casters::of(list);
        let Cascades { axes, depths: [bottom, top], windows } = Cascades::of(list, &shadows, &casters)?;
        let maps = self.shadow_maps.of_size(&self.gpu, shadows.size);
        let views = Vec::from_iter(windows.iter().map(|window| window.view(&list.view, axes, top, shadows.size)));
        let wanted = Vec::from_iter(views.iter().map(|view| casters.fingerprint(view, top - bottom)));
        let drawn = &self.shadow_maps.drawn;
        let kept =
            Vec::from_iter(wanted.iter().map(|print| drawn.iter().position(|other| other.as_ref() == Some(print))));
        let mut free = (0..MAX_CASCADES).filter(|layer| !kept.contains(&Some(*layer)));
        let (eye, mut cascades) = (axes.transpose() * list.view.eye, [Vec4::ZERO; MAX_CASCADES]);
        for (index, print) in wanted.into_iter().enumerate() {
            let layer = kept[index].or_else(|| free.next()).expect("there is a layer for each");
            if kept[index].is_none() {
                let mut plan = Plan::new(list, views[index], Output::Depth);
                plan.fixed_depths = Some([0.0, top - bottom]);
                let plan = self.plan(list, plan);
                let (draws, _) = self.write(commands, list, &plan);
                tally.add(&draws, Some(PassName::Shadows));
                let (dimension, base_array_layer) = (Some(TextureViewDimension::D2), layer as u32);
                let map = maps.texture().create_view(&wgpu::TextureViewDescriptor {
                    dimension,
                    base_array_layer,
                    array_layer_count: Some(1),
                    ..Default::default()
                });
                self.recorder(commands, [shadows.size; 2])
                    .record(Attachments { depth: Some(&map), ..Default::default() }, &draws);
                self.shadow_maps.drawn[layer] = Some(print);
            }
            let (window, per_metre) = (windows[index], f64::from(shadows.size) / windows[index].side);
            let [across, down] =
                [eye.x - window.min.x, window.min.y + window.side - eye.y].map(|metres| metres * per_metre);
            cascades[index..].fill(DVec4::new(across, down, per_metre, layer as f64).as_vec4());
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
        Some((maps, lookup))
    }
}
