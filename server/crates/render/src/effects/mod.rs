//! Post-processing. Each effect is a few steps, and each step covers one target.

mod margin;
mod selection;
mod silhouette;

use farglobe_draw::DrawList;
use farglobe_formats::Sampler;
use farglobe_geo::SUN_RADIUS;

use farglobe_protocol::frame::{Effect, Hdr, PassName, ToneMapper};
use glam::{DMat4, DVec2, DVec4, UVec2};
use wgpu::{BindingResource, TextureView};

pub use margin::Margin;
use silhouette::Ids;

use crate::Renderer;
use crate::drawables::fractions;
use crate::picture::Tally;
use crate::pipelines::{Bindings, Pass, Program};
use crate::plan::{Call, Plan};
use crate::renderer::Commands;
use crate::shaders::Features as F;
use crate::stages::{Attachments, Recorder};
use crate::targets::{COLOR_FORMAT, DEPTH_FORMAT, Purpose};

static EFFECT: Program = Program::without_vertices("effect");
static FXAA: Program = Program::without_vertices("fxaa");

/// In texels. A wider blur is done on a smaller picture.
const WIDEST_SIGMA: f64 = 1.5;
const OCCLUSION_SIGMA: f64 = 2.8;

/// How many pixels a side each texel stands for in a blur.
fn scale_for(sigma: f64) -> u32 {
    ((sigma / WIDEST_SIGMA).ceil() as u32).next_power_of_two()
}

pub(crate) struct Inputs {
    pub(crate) color: TextureView,
    pub(crate) depth: Option<TextureView>,
    /// What an orthographic depth spans.
    pub(crate) depths: [f64; 2],
    pub(crate) ids: Option<Ids>,
}

pub(crate) fn bytes_per_pixel(effects: &[Effect]) -> usize {
    let own = |effect: &Effect| match effect {
        Effect::Fxaa(_) if effects.len() == 1 => 4,
        Effect::Silhouette(_) => 48,
        _ => 28,
    };
    effects.iter().map(own).max().unwrap_or(0)
}

/// A picture, each of whose texels stands for so many pixels a side.
#[derive(Clone)]
struct Made(TextureView, u32);

struct Chain<'a> {
    recorder: Recorder<'a>,
    list: &'a DrawList,
    plan: Plan,
    picture: Made,
    /// For each call of the plan.
    targets: Vec<TextureView>,
}

impl Renderer {
    pub(crate) fn apply_effects(
        &mut self,
        commands: &mut Commands,
        list: &DrawList,
        inputs: Inputs,
        tally: &mut Tally,
    ) -> TextureView {
        if list.hdr.is_none() && list.effects.is_empty() {
            return inputs.color;
        }
        let mut plan = Plan::of_screen(list);
        plan.fixed_depths = Some(inputs.depths);
        let mut recorder = self.recorder(commands, list.view.size);
        // Every step binds one, though few read it.
        let depth = inputs.depth.unwrap_or_else(|| recorder.sized_target([1; 2], DEPTH_FORMAT, Purpose::Copy));
        let mut chain = Chain { recorder, list, plan, picture: Made(inputs.color, 1), targets: Vec::new() };
        list.hdr.into_iter().for_each(|hdr| chain.map_tones(hdr));
        list.effects.iter().for_each(|effect| chain.add(effect, inputs.ids.as_ref()));
        let Chain { plan, picture, targets, .. } = chain;
        let (draws, _) = self.write(commands, list, &plan);
        tally.add(&draws, Some(PassName::PostProcessing));
        let mut recorder = self.recorder(commands, list.view.size);
        for (draw, target) in draws.chunks(1).zip(&targets) {
            let clear = draw[0].0.scissor.map(|_| wgpu::Color::TRANSPARENT);
            recorder.record(
                Attachments { colors: &[target], clear, earlier: Some([&depth; 2]), ..Default::default() },
                draw,
            );
        }
        picture.0
    }
}

impl Chain<'_> {
    fn map_tones(&mut self, Hdr { exposure, tone_mapper }: Hdr) {
        let curve = match tone_mapper {
            ToneMapper::PbrNeutral => F::NONE,
            ToneMapper::Aces => F::ACES,
            ToneMapper::Filmic => F::FILMIC,
            ToneMapper::Reinhard => F::REINHARD,
            ToneMapper::ModifiedReinhard => F::CLAMPED,
        };
        self.change(F::TONE_MAPPING | curve, None, [DVec4::splat(exposure.0); 2]);
    }

    fn add(&mut self, effect: &Effect, ids: Option<&Ids>) {
        let (picture, view, one) =
            (self.picture.clone(), *self.list.whole_view(), |number: f64| [DVec4::splat(number); 2]);
        let (ratio, size) = (view.pixel_ratio, DVec2::from(view.size.map(f64::from)));
        let corner = self.list.whole.as_ref().map_or(DVec2::ZERO, |whole| whole.corner);
        match effect {
            Effect::Fxaa(_) => {
                let group = self.recorder.resources().bind_picture(&picture.0);
                let call = Call::new(&FXAA, Pass::PostProcessing, F::NONE, 0..3).binding(Bindings::Picture, &group);
                self.picture = self.push(call, 1, [&picture; 2], [DVec4::ZERO; 2]);
            }
            Effect::Bloom(bloom) => {
                let factor = 259.0 * (bloom.contrast.0 + 255.0) / (255.0 * (259.0 - bloom.contrast.0));
                let bright =
                    self.step(F::BRIGHT_PARTS, 1, &picture, [DVec4::new(factor, bloom.brightness.0, 0.0, 0.0); 2]);
                let glow = self.blurred(bright, bloom.sigma.0 * ratio);
                self.change(F::GLOWING, Some(&glow), one(f64::from(!bloom.glow_only)));
            }
            Effect::AmbientOcclusion(own) => {
                let settings = DVec4::new(own.intensity.0, own.bias.0, own.length_cap.0, own.samples.into());
                let reach = (size.y / 4.0).min(self.list.survey().map_or(f64::MAX, |_| margin::OCCLUSION_REACH));
                let rough = self.step(F::OCCLUDING, 2, &picture, [settings, corner.extend(reach).extend(0.0)]);
                let even = self.blurred(rough, OCCLUSION_SIGMA);
                self.change(F::DARKENING, Some(&even), one(own.ambient_occlusion_only.into()));
            }
            Effect::DepthOfField(own) => {
                let blurred = self.blurred(picture, own.sigma.0 * ratio);
                self.change(F::FOCUSING, Some(&blurred), one(own.focal_distance.0));
            }
            Effect::Blur(blur) => {
                let blurred = self.blurred(picture, blur.sigma.0 * ratio);
                self.change(F::RESAMPLING, Some(&blurred), one(0.0));
            }
            Effect::Brightness(own) => self.change(F::BRIGHTENING, None, one(own.brightness.0)),
            Effect::BlackAndWhite(own) => self.change(F::GREYING, None, one(own.gradations.0)),
            Effect::NightVision(_) => self.change(F::NIGHT_VISION, None, [DVec4::from((corner, size)); 2]),
            Effect::LensFlare(flare) => {
                let sun = self.list.ephemeris.sun;
                let at = view.pixel_of(sun);
                // It fades as the sun leaves the picture.
                let inside = (at.min(size - at).min_element() / (0.05 * size.y)).min(1.0);
                if self.list.sky.sun && view.depth_of(sun) > 0.0 && inside > 0.0 {
                    let radius = SUN_RADIUS / view.pixel_size(view.depth_of(sun));
                    // A part is told how much of the sun is seen, and has no radius to look within.
                    let (radius, seen) = self.list.survey().map_or((radius, 1.0), |all| (0.0, all.sun_seen));
                    let own = DVec4::new(at.x, at.y, radius, flare.intensity.0 * inside * seen);
                    self.change(F::FLARING, None, [own, DVec4::from((corner, size))]);
                }
            }
            Effect::EdgeDetection(own) => {
                self.change(
                    F::EDGING,
                    None,
                    [fractions(own.color.0), DVec4::new(own.threshold.0, ratio.round().max(1.0), 0.0, 0.0)],
                );
            }
            Effect::Silhouette(own) => ids.into_iter().for_each(|ids| self.silhouette(own, ids)),
        }
    }

    /// `sigma` is in pixels, and counts the enlarging that is still to come.
    fn blurred(&mut self, mut made: Made, sigma: f64) -> Made {
        while made.1 < scale_for(sigma) {
            made = self.step(F::RESAMPLING, 2 * made.1, &made, [DVec4::ZERO; 2]);
        }
        // Averaging squares and then interpolating between them has a variance of about a quarter of a texel's square.
        let variance = (sigma / f64::from(made.1)).powi(2) - if made.1 > 1 { 0.25 } else { 0.0 };
        let bell =
            [0.0, 1.0, 2.0, 3.0, 4.0].map(|texels: f64| (-0.5 * texels * texels / variance.max(1e-3)).exp().max(1e-30));
        // One sample between two texels reads both.
        let weights = DVec4::new(bell[1] + bell[2], bell[3] + bell[4], bell[0], 0.0);
        let [near, far] = [1.0 + bell[2] / weights.x, 3.0 + bell[4] / weights.y];
        for axis in [DVec2::X, DVec2::Y] {
            let steps = DVec4::from((axis * near, axis * far));
            made = self.step(F::BLURRING, made.1, &made, [steps, weights / (2.0 * weights.element_sum() - weights.z)]);
        }
        made
    }

    /// Makes the next picture from this one.
    fn change(&mut self, features: F, made: Option<&Made>, extra: [DVec4; 2]) {
        let picture = self.picture.clone();
        self.picture = self.step_from(features, 1, [&picture, made.unwrap_or(&picture)], extra);
    }

    fn step(&mut self, features: F, scale: u32, made: &Made, extra: [DVec4; 2]) -> Made {
        self.step_from(features, scale, [&self.picture.clone(), made], extra)
    }

    fn step_from(&mut self, features: F, scale: u32, inputs @ [source, made]: [&Made; 2], extra: [DVec4; 2]) -> Made {
        let (resources, bindings) =
            (self.recorder.resources(), Bindings::Effect { reads_ids: features.has(F::MARKING) });
        let sampler = resources.samplers.get(resources.gpu, Sampler { mipmaps: false, ..Sampler::CLAMPED_MIPMAPS });
        let group = resources.bind(
            bindings,
            vec![
                BindingResource::TextureView(&source.0),
                BindingResource::Sampler(&sampler),
                BindingResource::TextureView(&made.0),
            ],
        );
        self.push(
            Call::new(&EFFECT, Pass::PostProcessing, features, 0..3).binding(bindings, &group),
            scale,
            inputs,
            extra,
        )
    }

    fn push(&mut self, call: Call, scale: u32, inputs: [&Made; 2], [a, b]: [DVec4; 2]) -> Made {
        let size = self.list.view.size.map(|side| side.div_ceil(scale));
        let mut targets = (0..).map(|number| self.recorder.sized_target(size, COLOR_FORMAT, Purpose::Effect(number)));
        let target = targets
            .find(|target| inputs.into_iter().chain([&self.picture]).all(|read| read.0 != *target))
            .expect("they have no end");
        let (texture, own_scale) = (inputs[1].0.texture(), inputs[1].1);
        let to_uv = f64::from(scale) / (UVec2::new(texture.width(), texture.height()) * own_scale).as_dvec2();
        self.plan.push(call, DMat4::IDENTITY, [a, b, DVec4::from((to_uv, DVec2::ZERO))]);
        self.targets.push(target.clone());
        Made(target, scale)
    }
}
