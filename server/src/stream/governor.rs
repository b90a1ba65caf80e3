//! Choosing how much a moving view may do, from what its frames have cost.

use std::time::Duration;

use farglobe_protocol::stream::StreamSettings;
use farglobe_world::Effort;

use super::pacing;

/// Level 0 is the scene as it is, and level 1 has no antialiasing. Each one after has this much of the last one's
/// width and height, and tiles so much coarser.
const SCALE_PER_LEVEL: f64 = 0.85;
const COARSENESS_PER_LEVEL: f64 = 1.28;
const COARSEST_LEVEL: u32 = 12;
/// Roughly what a level costs beside the one before, and what antialiasing does.
const COST_PER_LEVEL: f64 = 0.78;
const COST_OF_ANTIALIASING: f64 = 2.3;
/// Resolution starts within the first, gives way to the second for the ideal frame rate, and to the third at worst.
const FIRST_PIXELS: f64 = 300_000.0;
const FAIR_PIXELS: f64 = 200_000.0;
const FEWEST_PIXELS: f64 = 150_000.0;
/// Frames to see before going coarser, and before going finer. A change of size costs a key frame.
const QUICK_SAMPLE: usize = 5;
const SLOW_SAMPLE: usize = 20;

pub(super) struct Governor {
    pixels: f64,
    level: u32,
    costs: Vec<Duration>,
}

impl Governor {
    pub(super) fn new(pixels: f64) -> Self {
        let mut governor = Self { pixels, level: 1, costs: Vec::new() };
        governor.level = governor.level_within(FIRST_PIXELS).max(1);
        governor
    }

    /// `max_pixels` is what the link can carry.
    pub(super) fn effort(&self, max_pixels: f64) -> Effort {
        let scale = self.scale_within(max_pixels.min(self.pixels * scale_at(self.level).powi(2)));
        let coarseness = COARSENESS_PER_LEVEL.powi(self.level.saturating_sub(1) as i32);
        Effort { scale, coarseness, may_antialias: self.level == 0 }
    }

    pub(super) fn scale_within(&self, max_pixels: f64) -> f64 {
        scale_at(self.level_within(max_pixels.max(FEWEST_PIXELS)))
    }

    /// Whether the server is drawing less than it would like to.
    pub(super) fn is_strained(&self) -> bool {
        self.level > 1
    }

    pub(super) fn record(&mut self, cost: Duration, settings: StreamSettings) {
        self.costs.push(cost);
        if self.costs.len() < QUICK_SAMPLE {
            return;
        }
        // Medians, since a still or an upload that holds up one frame says nothing of the next.
        let load = |costs: &[Duration], level: u32| {
            let mut sorted = costs.to_vec();
            sorted.sort_unstable();
            let is_fair = level < self.level_within(FAIR_PIXELS).max(1);
            sorted[sorted.len() / 2].div_duration_f64(if is_fair {
                pacing::ideal(settings)
            } else {
                pacing::budget(settings)
            })
        };
        let lately = load(&self.costs[self.costs.len() - QUICK_SAMPLE..], self.level);
        let overall = load(&self.costs, self.level);
        let dearer = if self.level == 1 { COST_OF_ANTIALIASING } else { 1.0 / COST_PER_LEVEL };
        let finer = load(&self.costs, self.level.saturating_sub(1)) * dearer;
        let is_full = self.costs.len() == SLOW_SAMPLE;
        if lately > 1.2 || is_full && overall > 1.0 {
            let levels = if lately > 2.0 && self.level > 0 { 2 } else { 1 };
            self.level = (self.level + levels).min(COARSEST_LEVEL);
        } else if finer < 0.6 || is_full && finer < 0.95 {
            self.level = self.level.saturating_sub(1);
        } else if !is_full {
            return;
        }
        self.costs.clear();
    }

    fn level_within(&self, max_pixels: f64) -> u32 {
        (0..40).find(|&level| self.pixels * scale_at(level).powi(2) <= max_pixels).unwrap_or(40)
    }
}

fn scale_at(level: u32) -> f64 {
    SCALE_PER_LEVEL.powi(level.saturating_sub(1) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The efforts of the last hundred of 400 frames, on a device that takes `full_ms` without antialiasing.
    fn settled(full_ms: f64, max_pixels: f64) -> Vec<(Effort, f64)> {
        let mut governor = Governor::new(1280.0 * 720.0);
        let frame = |i: u32| {
            let effort = governor.effort(max_pixels);
            let ms = full_ms
                * (0.6 * effort.scale.powi(2) + 0.4 / effort.coarseness)
                * if effort.may_antialias { 2.3 } else { 1.0 };
            let hiccup = if i.is_multiple_of(9) { 100.0 } else { 0.0 };
            governor.record(
                Duration::from_secs_f64((ms + hiccup) / 1000.0),
                StreamSettings { fps: Some(1000.0 / 28.0), ..Default::default() },
            );
            (effort, ms)
        };
        (0..400).map(frame).collect::<Vec<_>>().split_off(300)
    }

    #[test]
    fn it_settles_on_nearly_the_most_that_fits() {
        assert!(settled(3.0, f64::MAX).iter().all(|(effort, _)| *effort == Effort::FULL));
        for full_ms in [22.0, 47.0, 75.0, 150.0] {
            let frames = settled(full_ms, f64::MAX);
            assert!(
                frames.iter().all(|frame| *frame == frames[0] && (18.0..28.0).contains(&frame.1)),
                "{:?}",
                frames[0]
            );
        }
    }

    #[test]
    fn a_slow_link_takes_pixels_but_not_detail() {
        let (effort, _) = settled(3.0, 300_000.0)[0];
        assert!((200_000.0..300_000.0).contains(&(1280.0 * 720.0 * effort.scale.powi(2))) && effort.coarseness == 1.0);
    }
}
