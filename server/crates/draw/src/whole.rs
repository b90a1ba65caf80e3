//! What one part of a large picture knows of the rest, so that it meets its neighbours without a seam.

use std::collections::HashMap;
use std::sync::Arc;

use farglobe_geo::{View, Volume};
use glam::{DVec2, UVec2};

use crate::{DrawList, ShapeDraw};

pub struct Whole {
    pub view: View,
    /// Of the part, in the whole's pixels.
    pub corner: DVec2,
    pub survey: Arc<Survey>,
}

/// What was found in all the parts, before any was drawn.
#[derive(Default)]
pub struct Survey {
    pub casters: Vec<Volume>,
    pub receivers: Vec<Volume>,
    /// The lowest of the ground that shadows can fall on.
    pub floor: Option<f64>,
    pub has_ground: bool,
    /// How much of the sun nothing hides.
    pub sun_seen: f64,
    /// A draped line's dashes are measured between its heights, so every part needs the same ones.
    drapes: HashMap<[u64; 3], [f32; 2]>,
}

fn drape_key(draw: &ShapeDraw) -> Option<[u64; 3]> {
    (draw.heights[0] < draw.heights[1] && !draw.has_faces()).then(|| draw.bounds.center.to_array().map(f64::to_bits))
}

impl Survey {
    pub fn add_drapes(&mut self, list: &DrawList) {
        for (key, [low, high]) in list.shapes.draws.iter().filter_map(|draw| Some((drape_key(draw)?, draw.heights))) {
            let known = self.drapes.entry(key).or_insert([low, high]);
            *known = [known[0].min(low), known[1].max(high)];
        }
    }
}

impl DrawList {
    /// Makes it draw only the rectangle with this corner and size.
    pub fn crop(&mut self, [corner, size]: [[u32; 2]; 2], survey: Arc<Survey>) {
        let whole = Whole { view: self.view, corner: UVec2::from(corner).as_dvec2(), survey };
        self.view = self.view.cropped(corner, size);
        self.shapes.sprites.iter_mut().for_each(|sprite| sprite.pivot -= whole.corner);
        for draw in &mut self.shapes.draws {
            draw.heights =
                drape_key(draw).and_then(|key| whole.survey.drapes.get(&key).copied()).unwrap_or(draw.heights);
        }
        self.whole = Some(whole);
    }

    /// Its view before any cropping.
    pub fn whole_view(&self) -> &View {
        self.whole.as_ref().map_or(&self.view, |whole| &whole.view)
    }

    pub fn survey(&self) -> Option<&Survey> {
        self.whole.as_ref().map(|whole| &*whole.survey)
    }
}
