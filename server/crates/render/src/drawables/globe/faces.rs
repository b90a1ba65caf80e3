//! In which passes a tile's top and underside are drawn.

use farglobe_draw::{DrawList, GlobeDraw};
use glam::DVec2;
use wgpu::ColorWrites;

use super::surface::in_rectangle;
use crate::pipelines::{Pass, Variant};
use crate::plan::{Output, Plan};
use crate::shaders::Features as F;
use crate::state::State;

pub(super) struct Face {
    pub(super) pass: Pass,
    pub(super) features: F,
    pub(super) state: Option<State>,
    pub(super) order: f64,
}

/// `form` decides where the tile is, and `shading` its colour.
pub(super) fn of(list: &DrawList, tile: &GlobeDraw, form: F, shading: F, plan: &Plan) -> Vec<Face> {
    let (globe, is_pick) = (&list.globe, plan.output == Output::Ids);
    let shading = shading | F::TWO_SIDED.when(globe.underside.is_some());
    let Some(translucency) = globe.translucency.filter(|_| is_pick || plan.bare == F::NONE) else {
        return vec![Face { pass: Pass::Globe, features: form | shading, state: None, order: tile.distance }];
    };
    // Whether some of it is translucent, and some not.
    let (is_within, is_without) = translucency.rectangle.map_or((true, false), |bounds| {
        let ([corner, size], half) = in_rectangle(&tile.area, bounds);
        let middle = corner + size / 2.0;
        let apart = (middle - DVec2::X * middle.x.round()).abs();
        ((apart - size / 2.0).cmplt(half).all(), (apart + size / 2.0).cmpgt(half).any())
    });
    let framed = form | F::FRAMED.when(is_within && is_without);
    let parts = [(is_within, framed, true), (is_without, framed | F::AROUND.when(is_within), false)];
    let (alphas, near) = (translucency.alphas(), usize::from(globe.is_seen_from_below));
    let mut faces = Vec::new();
    for (_, form, is_within) in parts.into_iter().filter(|part| part.0) {
        for (side, culled) in [wgpu::Face::Back, wgpu::Face::Front].into_iter().enumerate() {
            let mut add = |pass, features, state, order| {
                faces.push(Face { pass, features, state: Some(State { cull: Some(culled), ..state }), order });
            };
            let (shaded, is_clear) = (form | shading, is_within && !alphas[side].is_opaque());
            match (is_clear, is_pick) {
                (true, false) => {
                    add(Pass::Fronts, form | F::IDS, State::OPAQUE, tile.distance);
                    add(Pass::Layers, shaded | F::LAYERED, State::SUMMED, tile.distance);
                }
                // A pick finds clear ground only where it finds no object under it. The far side hides what is beyond.
                (true, true) => add(Pass::Tiles, shaded | F::SUNK, State::OPAQUE, f64::MIN),
                (false, true) if side != near && !alphas[near].is_opaque() => {
                    add(Pass::Tiles, shaded, State { colors: ColorWrites::empty(), ..State::OPAQUE }, f64::MIN / 2.0);
                }
                (false, _) => {
                    let usual = State::usual(Variant { pass: Pass::Globe, features: shaded, ..Variant::default() });
                    add(Pass::Globe, shaded, usual, tile.distance);
                }
            }
            if is_clear && side == near && plan.ground != F::NONE {
                add(Pass::Veil, form | F::IDS | F::VEIL, State::OPAQUE, tile.distance);
            }
        }
    }
    faces
}
