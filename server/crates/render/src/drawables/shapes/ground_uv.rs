//! From a point of the ground to its place in a drape's material, as `shaders/common/ground_uv.wgsl` reads it.

use farglobe_draw::ShapeDraw;
use farglobe_geo::{Map, Projection, View};
use farglobe_tessellate::Graticule;
use glam::{DMat4, DVec3, DVec4};

const PLANAR: f64 = 0.0;
const GEOGRAPHIC: f64 = 1.0;
const MERCATOR: f64 = 2.0;
const GLOBE: f64 = 3.0;

pub(super) fn numbers(draw: &ShapeDraw, view: &View) -> [DVec4; 7] {
    let (figure, body) = (&draw.figure, view.body());
    let figure_from_offset = DMat4::from(draw.world_from_figure.inverse()) * DMat4::from_translation(view.eye);
    let of_offset = |row: DVec4| figure_from_offset.transpose() * row;
    let of_world = |axis: DVec3, less: f64| of_offset(axis.extend(axis.dot(figure.origin) - less));
    let (kind, [a, b, c, d], shape, [u, v]) = match (figure.graticule.as_deref(), view.projection) {
        (Some(&Graticule { middle, rows }), Projection::Globe(_)) => {
            let ((sine, cosine), east) = (middle.latitude.sin_cos(), middle.ecef_from_local().x_axis);
            let (outward, flatness) = (east.cross(DVec3::Z), body.eccentricity_squared());
            let axes = [east, DVec3::Z * cosine - outward * sine, outward, DVec3::Z].map(|axis| of_world(axis, 0.0));
            (GLOBE, axes, DVec4::new(sine, cosine, flatness * body.equatorial_radius(), flatness), rows)
        }
        (Some(&Graticule { middle, rows }), Projection::Flat(_, map)) => {
            let (northing, radius) = (map.northing(middle.latitude), body.equatorial_radius());
            let [x, y] = [of_world(DVec3::X / radius, middle.longitude), of_world(DVec3::Y / radius, northing)];
            (if map == Map::WebMercator { MERCATOR } else { GEOGRAPHIC }, [x, y, x, y], DVec4::X * northing, rows)
        }
        _ => {
            let [x, y] = figure.uv_rows.map(of_offset);
            (PLANAR, [x, y, x, y], DVec4::ZERO, [DVec3::X, DVec3::Y])
        }
    };
    [a, b, c, d, shape, u.extend(kind), v.extend(0.0)]
}
