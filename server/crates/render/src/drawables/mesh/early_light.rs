//! When a mesh can be lit at its vertices, which on a CPU is a third of the cost. On a flat triangle of one colour,
//! only the line of sight changes from pixel to pixel, and on a small one it changes little.

use farglobe_formats::Material;
use farglobe_geo::OrientedBox;

use crate::plan::Plan;
use crate::shaders::Features as F;

/// In radians: how wide a triangle may look before reflections bend across it by a level or two. Metal reflects far more.
const WIDEST: f64 = 0.25;
const WIDEST_METAL: f64 = 0.03;
/// What is smoother shows the horizon, in `shaders/common/surface.wgsl`.
const BLURS_HORIZON: f32 = 0.36;

pub(super) fn is_possible(features: F) -> bool {
    let varies = F::UV | F::OVERLAID | F::TWO_SIDED | F::MIXED | F::COAT | F::GLOSSY | F::SPECULAR;
    features.has(F::LIT) && !features.has(varies)
}

pub(super) fn looks_the_same(material: &Material, longest_edge: f64, bounds: &OrientedBox, plan: &Plan) -> bool {
    let (view, distance) = (&plan.view, bounds.distance(plan.view.eye));
    let width = if view.frustum.orthographic { 0.0 } else { longest_edge / distance };
    // A perfect mirror has no highlight, since the sun is a point.
    let highlight = if material.roughness > 0.0 { f64::from(material.roughness).powi(2) / 2.0 } else { f64::MAX };
    let from_eye_level = (bounds.center - view.eye).dot(plan.up).abs() - bounds.reach(plan.up);
    let mirrors_horizon = material.roughness < BLURS_HORIZON && from_eye_level < width * distance;
    let widest = if material.metallic > 0.1 || mirrors_horizon { WIDEST_METAL } else { WIDEST };
    width <= widest.min(highlight)
}
