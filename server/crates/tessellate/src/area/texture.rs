//! How a material lies on an area: over the rectangle that bounds it, once it is turned.

use std::f64::consts::{PI, TAU};

use farglobe_geo::{Projection, Rectangle};
use glam::{DVec2, DVec3, DVec4, Vec2};

use crate::arc::{Node, level_axes, up_at};
use crate::figure::{Graticule, extremes};

#[derive(Clone, Copy, PartialEq)]
pub enum Mapping {
    /// As seen from above its middle.
    Overhead,
    /// By longitude and latitude.
    Geographic,
    /// By what its nodes carry.
    Carried,
}

/// Rows that take `points` to the unit square, along `axes` turned clockwise by `turn` radians.
pub fn fit([x, y]: [DVec3; 2], turn: f64, points: impl Iterator<Item = DVec3>) -> [DVec4; 2] {
    let (sin, cos) = turn.sin_cos();
    let axes = [x * cos - y * sin, x * sin + y * cos];
    let (min, max) = extremes(points.map(|point| DVec3::new(axes[0].dot(point), axes[1].dot(point), 0.0)));
    [0, 1].map(|i| axes[i].extend(-min[i]) / (max[i] - min[i]).max(1e-9))
}

pub fn apply(rows: &[DVec4; 2], point: DVec3) -> Vec2 {
    DVec2::from(rows.map(|row| row.dot(point.extend(1.0)))).as_vec2()
}

pub struct Laid {
    /// For each node.
    pub uvs: Vec<Vec2>,
    /// The nearest to those that is linear in world space.
    pub rows: [DVec4; 2],
    pub graticule: Option<Box<Graticule>>,
}

pub fn lay(
    mapping: Mapping,
    rotation: f64,
    projection: Projection,
    area: &Rectangle,
    nodes: &[Node],
    ground: &[DVec3],
) -> Laid {
    // CesiumJS turns a rectangle's material one way, and a polygon's or an ellipse's the other.
    let turn = if mapping == Mapping::Overhead { rotation } else { -rotation };
    let on_map = |node: &Node| {
        let mut place = node.place();
        place.longitude += if place.longitude < area.west - 1e-9 { TAU } else { 0.0 };
        projection.geographic().project(place)
    };
    let map_rows = || {
        let squeeze = if mapping == Mapping::Geographic { 1.0 } else { area.place(0.5, 0.5, 0.0).latitude.cos() };
        fit([DVec3::X * squeeze, DVec3::Y], turn, nodes.iter().map(on_map))
    };
    let rows = match projection {
        Projection::Flat(..) => map_rows(),
        _ => {
            let (min, max) = extremes(ground.iter().copied());
            fit(level_axes(up_at(projection, min.midpoint(max))), turn, ground.iter().copied())
        }
    };
    let wraps_globe = area.width() >= PI && area.south < 0.0 && area.north > 0.0;
    let uvs = match mapping {
        Mapping::Carried => {
            let turn = Vec2::from_angle(turn as f32);
            nodes.iter().map(|node| turn.rotate(node.uv - 0.5) + 0.5).collect()
        }
        Mapping::Overhead if projection.is_globe() && !wraps_globe => {
            ground.iter().map(|&point| apply(&rows, point)).collect()
        }
        _ => {
            let rows = if projection.is_flat() { rows } else { map_rows() };
            nodes.iter().map(|node| apply(&rows, on_map(node))).collect()
        }
    };
    let graticule = (mapping == Mapping::Geographic).then(|| {
        let (middle, radius) = (area.place(0.5, 0.5, 0.0), projection.body().equatorial_radius());
        let at = projection.geographic().project(middle).extend(1.0);
        Box::new(Graticule {
            middle,
            rows: map_rows().map(|row| DVec3::new(row.x * radius, row.y * radius, row.dot(at))),
        })
    });
    Laid { uvs, rows, graticule }
}
