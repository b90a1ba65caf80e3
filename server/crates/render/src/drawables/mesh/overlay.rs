//! Imagery over a model, laid out as `shaders/mesh/overlay.wgsl` reads it.

use farglobe_draw::MeshDraw;
use farglobe_geo::Rectangle;
use glam::{DMat4, DVec2, DVec4};

use crate::plan::Plan;

/// In radians. Over more latitude than this, a meridian is too unlike a circle.
const TALLEST_ARC: f64 = 0.1;

/// Gives where they begin. `clipping` is where the draw's clipping does.
pub(super) fn add_numbers(plan: &mut Plan, draw: &MeshDraw, area: &Rectangle, clipping: f64) -> f64 {
    let (body, middle) = (plan.view.body(), area.place(0.5, 0.5, 0.0));
    let local_from_ecef = DMat4::from_rotation_z(-middle.longitude) * DMat4::from_translation(-body.point_at(middle));
    let local_from_offset =
        local_from_ecef * DMat4::from(draw.ecef_from_world) * DMat4::from_translation(plan.view.eye);

    // In the plane of a meridian, from the axis and from the equator: a vertical is `scale` times a step, plus `start`.
    let (ground, up) = (body.point_at(middle), DVec2::from_angle(middle.latitude));
    let (axial, squash) = (ground.truncate().length(), body.axis_ratio().powi(2));
    let (scale, start) = if area.height() < TALLEST_ARC {
        let narrowing = 1.0 - body.eccentricity_squared() * up.y * up.y;
        (DVec2::ONE, up * body.equatorial_radius() * squash / narrowing.powf(1.5))
    } else {
        (DVec2::new(squash, 1.0), DVec2::new(squash * axial, ground.z))
    };
    let [north, above] = [up.perp(), up].map(|way| way * scale);
    plan.add_numbers([0, 1, 2].map(|i| local_from_offset.row(i)).into_iter().chain([
        DVec4::new(north.x, north.y, above.x, above.y),
        DVec4::new(1.0 / area.width(), -1.0 / area.height(), axial, start.length()),
        DVec4::X * clipping,
    ]))
}
