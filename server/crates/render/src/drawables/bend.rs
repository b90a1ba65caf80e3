//! What `shaders/common/bend.wgsl` needs to lay a tile of the globe on Web Mercator, or on a rolled map.

use farglobe_geo::{MERCATOR_EDGE, Map, Projection, Rectangle, Roll};
use glam::DVec4;

use crate::plan::Plan;
use crate::shaders::Features;

pub(super) fn features(projection: Projection) -> Features {
    match projection {
        Projection::Globe(_) => Features::NONE,
        Projection::Flat(_, map) => Features::FLAT | Features::MERCATOR.when(map == Map::WebMercator),
        Projection::Rolled(Roll { map, .. }) => Features::ROLLED | Features::MERCATOR.when(map == Map::WebMercator),
    }
}

/// Gives where they begin, if any are needed.
pub(super) fn add_numbers(plan: &mut Plan, area: &Rectangle) -> f64 {
    let projection = plan.view.projection;
    if !features(projection).has(Features::MERCATOR | Features::ROLLED) {
        return 0.0;
    }
    let (body, radius) = (projection.body(), projection.body().equatorial_radius());
    let middle = area.place(0.5, 0.5, 0.0);
    let on_map = middle.latitude.clamp(-MERCATOR_EDGE, MERCATOR_EDGE);
    let first = plan.add_numbers([
        DVec4::new(area.width(), area.height(), middle.latitude - on_map, radius),
        DVec4::new(on_map.sin(), on_map.cos(), -MERCATOR_EDGE - on_map, MERCATOR_EDGE - on_map),
    ]);
    if let Projection::Rolled(roll @ Roll { roundness, .. }) = projection {
        let ([of_map, of_globe], (sin, cos)) = (roll.shares(), roll.shrunk(middle).latitude.sin_cos());
        plan.add_numbers([
            DVec4::new(of_map, of_globe, roundness, radius / roundness),
            DVec4::new(sin, cos, body.eccentricity_squared(), 0.0),
        ]);
    }
    first
}
