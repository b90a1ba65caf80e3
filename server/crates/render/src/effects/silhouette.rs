//! The rim round what is selected. Its steps are dear, so they keep to the part of the picture where that may be.

use farglobe_draw::{DrawList, Surface};
use farglobe_protocol::Color;
use farglobe_protocol::frame::{Effect, Silhouette};
use glam::{DVec2, DVec4};
use wgpu::TextureView;

use super::selection::Choice;
use super::{Chain, Made};
use crate::Renderer;
use crate::drawables::fractions;
use crate::plan::{Output, Plan};
use crate::renderer::Commands;
use crate::shaders::Features as F;

/// In pixels, for the samples that a ring takes between them.
const SLACK: f64 = 4.0;

pub(crate) struct Ids {
    texture: TextureView,
    surfaces: Vec<Surface>,
    /// It holds every rim.
    scissor: [u32; 4],
}

/// In whole pixels.
fn width_of(own: &Silhouette, list: &DrawList) -> f64 {
    (own.width.map_or(2.0, |width| width.0) * list.view.pixel_ratio).round().max(1.0)
}

impl Renderer {
    /// `None` if nothing that a silhouette goes round is in view.
    pub(crate) fn ids_for_silhouettes(&mut self, commands: &mut Commands, list: &DrawList) -> Option<Ids> {
        let all = list
            .effects
            .iter()
            .filter_map(|effect| if let Effect::Silhouette(own) = effect { Some(own) } else { None });
        let margin = SLACK + all.clone().map(|own| width_of(own, list)).reduce(f64::max)?;
        let choice = Choice::of(all.flat_map(|own| &*own.selected));
        let chosen = choice.among(list);
        let mut plan = Plan::new(&chosen, list.view, Output::Ids);
        plan.covered = Some([DVec2::MAX, DVec2::MIN]);
        list.voxels
            .iter()
            .filter(|draw| choice.has_all_of(&draw.owner))
            .for_each(|draw| _ = plan.sees(&draw.bounds, 0.0));
        let plan = self.plan(&chosen, plan);
        let scissor @ [left, top, right, bottom] =
            plan.covered.map(|[min, max]| plan.scissor([min - margin, max + margin]))?;
        (left < right && top < bottom).then(|| {
            let (texture, surfaces) = self.ids_within(commands, list, scissor);
            Ids { texture, surfaces, scissor }
        })
    }
}

impl Chain<'_> {
    pub(super) fn silhouette(&mut self, own: &Silhouette, Ids { texture, surfaces, scissor }: &Ids) {
        let table = Choice::of(&*own.selected).table(self.list, surfaces, &mut self.plan);
        let (ids, picture, first) = (Made(texture.clone(), 1), self.picture.clone(), self.plan.calls.len());
        let mut marks = self.step_from(F::MARKING, 1, [&ids, &picture], [DVec4::splat(table); 2]);
        // Each ring is twice as wide as the last, so that even a thin thing's rim has no gaps.
        let (width, mut reached) = (width_of(own, self.list), 0.0);
        while reached < width {
            let ring = (reached + 1.0).min(width - reached);
            marks = self.step(F::SPREADING, 1, &marks, [DVec4::splat(ring); 2]);
            reached += ring;
        }
        self.plan.calls[first..].iter_mut().for_each(|call| call.scissor = Some(*scissor));
        self.change(F::RIMMING, Some(&marks), [fractions(own.color.unwrap_or(Color::BLACK).0); 2]);
    }
}
