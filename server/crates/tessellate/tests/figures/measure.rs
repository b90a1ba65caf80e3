//! Makes figures from JSON, and measures them.

use std::collections::HashMap;

use farglobe_geo::{Body, EQUATORIAL_RADIUS, Projection};
use farglobe_memory::Claim;
use farglobe_protocol::object::{Kind, Object, Shape};
use farglobe_tessellate::{Figure, Strands, tessellate};
use glam::{DVec3, Vec3};
use serde_json::Value;

pub const GLOBE: Projection = Body::Earth.globe();
pub const FLAT: Projection = Projection::Flat(Body::Earth, farglobe_geo::Map::Geographic);
pub const BOTH: [Projection; 2] = [GLOBE, FLAT];
/// Metres, along the equator or on the flat map.
pub const DEGREE: f64 = EQUATORIAL_RADIUS * std::f64::consts::PI / 180.0;
pub const EARTH_AREA: f64 = 5.100_656_217e14;

pub fn shape(json: &Value) -> Shape {
    match serde_json::from_value::<Object>(json.clone()).unwrap().kind {
        Kind::Shape(shape) => *shape,
        _ => panic!("not a shape"),
    }
}

/// Draped if it has no height. What holds for every figure is checked on the way.
pub fn figure(json: &Value, projection: Projection) -> Figure {
    let shape = shape(json);
    let figure = tessellate(&shape, projection, shape.form.is_draped(), 2_000_000, &Claim::unlimited()).unwrap();
    let slack = 1e-6 * (1.0 + (figure.bounds.half_axes * DVec3::ONE).length() + figure.bounds.center.length());
    let drawn = figure.indices.iter().map(|&i| Vec3::from(figure.vertices[i as usize].position).as_dvec3());
    for point in drawn.chain(figure.lines.points.iter().chain(&figure.outline.points).copied()) {
        assert!(figure.bounds.distance(point) <= slack, "{point} is out of bounds in {json}");
    }
    assert!(figure.vertices.iter().flat_map(|vertex| vertex.uv).all(f32::is_finite), "{json}");
    assert!(figure.sag.is_finite() && figure.origin.is_finite() && figure.uv_rows.iter().all(|row| row.is_finite()));
    figure
}

pub fn triangles(figure: &Figure) -> impl Iterator<Item = [DVec3; 3]> {
    let point = |i: u32| Vec3::from(figure.vertices[i as usize].position).as_dvec3();
    figure.indices.as_chunks::<3>().0.iter().map(move |triangle| triangle.map(point))
}

pub fn area(figure: &Figure) -> f64 {
    triangles(figure).map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
}

/// Negative if it is inside out.
pub fn volume(figure: &Figure) -> f64 {
    triangles(figure).map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
}

pub fn segments(strands: &Strands) -> impl Iterator<Item = DVec3> {
    let starts = [0].into_iter().chain(strands.ends.iter().copied());
    let each = starts.zip(&strands.ends).map(|(start, &end)| &strands.points[start as usize..end as usize]);
    each.flat_map(|strand| strand.windows(2).map(|pair| pair[1] - pair[0]))
}

pub fn length(strands: &Strands) -> f64 {
    segments(strands).map(DVec3::length).sum()
}

/// Whether each edge is also run the other way, between the very same points.
pub fn is_watertight(figure: &Figure) -> bool {
    let mut balance = HashMap::<_, i32>::new();
    for triangle in figure.indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle
            .map(|i| figure.vertices[i as usize])
            .map(|vertex| (vertex.position.map(|part| (part + 0.0).to_bits()), vertex.normal[3]));
        for (from, to) in [(a, b), (b, c), (c, a)] {
            *balance.entry((from, to)).or_default() += 1;
            *balance.entry((to, from)).or_default() -= 1;
        }
    }
    balance.values().all(|&sum| sum == 0)
}

pub fn normals_face_outward(figure: &Figure) -> bool {
    triangles(figure).zip(figure.indices.chunks(3)).all(|([a, b, c], corners)| {
        let [x, y, z, _] = figure.vertices[corners[0] as usize].normal.map(f64::from);
        (b - a).cross(c - a).normalize_or_zero().dot(DVec3::new(x, y, z)) >= 0.0
    })
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, share: f64) {
    assert!((found - expected).abs() <= share * expected.abs(), "found {found}, expected {expected}");
}
