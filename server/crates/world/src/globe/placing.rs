//! Where a tile's mesh goes in world space.

use farglobe_geo::{Map, Projection, Rectangle};
use glam::{DMat4, DVec3};

/// `center` is the mesh's own, in ECEF.
pub(super) fn placing(projection: Projection, area: &Rectangle, center: DVec3) -> DMat4 {
    let from = |fraction| DMat4::from_translation(projection.project(area.place(fraction, fraction, 0.0)));
    match projection {
        Projection::Globe(_) => DMat4::from_translation(center),
        Projection::Flat(body, Map::Geographic) => {
            from(0.0)
                * DMat4::from_scale(DVec3::new(
                    area.width() * body.equatorial_radius(),
                    area.height() * body.equatorial_radius(),
                    1.0,
                ))
        }
        Projection::Flat(_, Map::WebMercator) => from(0.5),
        Projection::Rolled(roll) => {
            from(0.5) * DMat4::from_rotation_z(roll.shrunk(area.place(0.5, 0.5, 0.0)).longitude)
        }
    }
}
