//! The numbers that `shaders/globe/surface.wgsl` reads.

use std::f64::consts::TAU;

use farglobe_draw::{DrawList, Globe, GlobeDraw, SkinWindow};
use farglobe_geo::Rectangle;
use farglobe_protocol::Bounds;
use farglobe_protocol::surface::Measure;
use glam::{DVec2, DVec3, DVec4};

use super::skins::window;
use crate::drawables::fractions;
use crate::plan::Plan;
use crate::shaders::Features as F;

/// How wide a ramp's step is, where two stops have one value.
const SHARPEST: f64 = 1e-6;

/// The ECEF point from which clipping measures, in any mode. It is near the eye, where precision counts.
pub(super) fn anchor(list: &DrawList) -> DVec3 {
    list.view.body().point_at(list.view.place())
}

pub(super) fn paints(globe: &Globe) -> F {
    let by_slope = globe.ramp.as_ref().is_some_and(|ramp| ramp.by == Measure::Slope);
    F::RAMP.when(globe.ramp.is_some())
        | (F::BY_SLOPE | F::FACETED.when(!globe.has_normals)).when(by_slope)
        | F::CONTOURS.when(globe.contours.is_some())
}

/// In turns from a rectangle's middle, an area's south-western corner and its size; and half the rectangle's size.
pub(super) fn in_rectangle(area: &Rectangle, bounds: Bounds) -> ([DVec2; 2], DVec2) {
    let measure = |area: &Rectangle| {
        let size = DVec2::new(area.width(), area.height()) / TAU;
        (DVec2::new(area.west, area.south) / TAU + size / 2.0, size)
    };
    let ((middle, size), (origin, whole)) = (measure(area), measure(&Rectangle::from_degrees(bounds.0)));
    let apart = middle - origin;
    ([apart - DVec2::X * apart.x.round() - size / 2.0, size], whole / 2.0)
}

/// Gives where they begin.
pub(super) fn add_settings(list: &DrawList, plan: &mut Plan) -> f64 {
    let (globe, flattening) = (&list.globe, list.view.body().axis_ratio().powi(-2));
    let (contours, underside) = (globe.contours.unwrap_or_default(), globe.underside.unwrap_or_default());
    let stops = globe.ramp.as_ref().map_or(&[][..], |ramp| &ramp.stops);
    let [front, back] = globe.translucency.unwrap_or_default().alphas();
    let (exaggeration, height) = (globe.exaggeration, list.view.place().height.max(0.0));
    let first = plan.add_numbers([
        DVec4::new(exaggeration.scale, exaggeration.relative_height, flattening, height),
        DVec4::new(contours.spacing, contours.width.0 * plan.view.pixel_ratio, stops.len() as f64, 0.0),
        fractions(contours.color.0),
        fractions(underside.color.0),
        underside.alpha_by_distance.0.into(),
        front.0.into(),
        back.0.into(),
    ]);
    for (index, (value, color)) in stops.iter().enumerate() {
        let (before, color) = (stops[index.saturating_sub(1)].0.0, fractions(color.0));
        let steepness = 1.0 / (value.0 - before).max(SHARPEST);
        plan.add_numbers([(color.truncate() * color.w).extend(color.w), DVec4::new(value.0, steepness, 0.0, 0.0)]);
    }
    first
}

/// Gives where they begin, if its features need any.
pub(super) fn add_tile(
    list: &DrawList,
    tile: &GlobeDraw,
    night: Option<&SkinWindow>,
    features: F,
    plan: &mut Plan,
) -> f64 {
    let globe = &list.globe;
    let rectangle = globe.translucency.and_then(|own| own.rectangle);
    if rectangle.is_none()
        && !features.has(F::EXAGGERATED | F::CLIPPED | F::NIGHT_SKIN | F::WATER | F::RAMP | F::CONTOURS)
    {
        return 0.0;
    }
    let ([corner, size], half) = rectangle.map(|bounds| in_rectangle(&tile.area, bounds)).unwrap_or_default();
    let lowest = list.view.body().place_at(tile.mesh.center).height;
    let contour = globe.contours.map_or(0.0, |contours| (lowest / contours.spacing).round() * contours.spacing);
    plan.add_numbers([
        (tile.mesh.center - anchor(list)).extend(tile.mesh.skirt_depth),
        window(night),
        window(tile.water.as_ref()),
        DVec4::new(size.x, size.y, corner.x, corner.y),
        DVec4::new(half.x, half.y, contour, 0.0),
    ])
}
