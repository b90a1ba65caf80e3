//! How much more than itself a part of a picture has to draw, for its effects to come out as in the whole.

use farglobe_protocol::frame::Effect;

use super::{OCCLUSION_SIGMA, scale_for};

/// In pixels: enough for FXAA, eye-dome lighting, and points that reach out of their tiles.
const LEAST: f64 = 32.0;
/// In pixels: the farthest that ambient occlusion looks in a part.
pub(super) const OCCLUSION_REACH: f64 = 256.0;

#[derive(Debug, Clone, Copy)]
pub struct Margin {
    pub pixels: u32,
    /// Blurs work on shrunken pictures, whose texels agree between parts that begin at multiples of this.
    pub step: u32,
}

impl Margin {
    pub fn of(effects: &[Effect], pixel_ratio: f64) -> Self {
        let (mut reach, mut step) = (LEAST, LEAST as u32);
        for effect in effects {
            let (sigma, beside) = match effect {
                Effect::Bloom(own) => (own.sigma.0 * pixel_ratio, 0.0),
                Effect::DepthOfField(own) => (own.sigma.0 * pixel_ratio, 0.0),
                Effect::Blur(own) => (own.sigma.0 * pixel_ratio, 0.0),
                Effect::AmbientOcclusion(_) => (OCCLUSION_SIGMA, OCCLUSION_REACH),
                Effect::Silhouette(own) => (0.0, own.width.map_or(2.0, |width| width.0) * pixel_ratio),
                Effect::EdgeDetection(_) => (0.0, pixel_ratio),
                Effect::Fxaa(_) => (0.0, LEAST),
                Effect::Brightness(_) | Effect::BlackAndWhite(_) | Effect::NightVision(_) | Effect::LensFlare(_) => {
                    continue;
                }
            };
            // Four texels each way, and one each for shrinking and enlarging.
            reach += beside + 6.0 * f64::from(scale_for(sigma));
            step = step.max(scale_for(sigma));
        }
        Self { pixels: (reach.ceil() as u32).next_multiple_of(step), step }
    }

    /// The corner and size of what to draw for a rectangle of a picture.
    pub fn around(self, [corner, size]: [[u32; 2]; 2], whole: [u32; 2]) -> [[u32; 2]; 2] {
        let first = corner.map(|along| along.saturating_sub(self.pixels) / self.step * self.step);
        let end = |axis: usize| (corner[axis] + size[axis] + self.pixels).next_multiple_of(self.step).min(whole[axis]);
        [first, [0, 1].map(|axis| end(axis) - first[axis])]
    }
}
