//! Polygons, rectangles, ellipses and corridors.
//!
//! Each is traced as rings in longitude and latitude, fitted onto the map, filled with triangles there, and only then
//! put on the globe or the flat map.

mod body;
mod border;
mod corridor;
mod facet;
mod refine;
mod rings;
mod sheet;
mod texture;

use std::f64::consts::TAU;

use farglobe_protocol::object::{Degrees, Ellipse, Extent, Polygon, Rectangle};
use glam::DVec2;

use crate::arc::{Course, GRANULARITY, Node, short_way};
use crate::line::course_of;
use crate::{Draft, Outcome, survey};
pub use body::Body;
pub use corridor::corridor;
use rings::Rings;
pub use rings::{distinct, is_side_of_box};
pub use texture::Mapping;

/// Within this many degrees, positions with their own heights are joined by flat faces, as in CesiumJS. Farther
/// apart, such faces would run deep under the ground.
const FLAT_REACH: f64 = 15.0;
const LEAST_ELLIPSE_SIDES: usize = 64;
const ELLIPSE_UPRIGHTS: usize = 16;

pub fn polygon_body(polygon: &Polygon, extent: &Extent, as_drape: bool) -> Body {
    let body = Body::new(extent, Mapping::Overhead, as_drape);
    if as_drape || !polygon.per_position_height {
        return body;
    }
    Body { height: None, extruded_height: extent.extruded_height.map(|height| height.0), ..body }
}

pub fn polygon(draft: &mut Draft, polygon: &Polygon, extent: &Extent, as_drape: bool) -> Outcome {
    let body = polygon_body(polygon, extent, as_drape);
    let is_near_first = |place: &farglobe_protocol::Place| {
        let first = polygon.positions[0];
        short_way(place.longitude - first.longitude).abs().max((place.latitude - first.latitude).abs()) <= FLAT_REACH
    };
    let has_flat_faces = body.height.is_none() && polygon.positions.iter().all(is_near_first);
    if body.height.is_none() && body.extruded_height.is_none() {
        let plane = facet::Plane::through(draft.projection.globe(), &polygon.positions);
        if let Some(plane) = plane.filter(|plane| has_flat_faces || plane.is_steep()) {
            return facet::build(draft, polygon, &plane, &body);
        }
    }
    let course = if has_flat_faces { Course::Direct } else { course_of(draft.body(), polygon.arc_type) };
    let mut rings = Rings::around(polygon.positions.iter().map(Node::of), course, draft.budget)?;
    if rings.nodes.is_empty() {
        return Ok(());
    }
    polygon.holes.iter().try_for_each(|hole| rings.add(hole.iter().map(Node::of), course, draft.budget))?;
    fill(draft, &rings, &body, !has_flat_faces)
}

fn fill(draft: &mut Draft, rings: &Rings, body: &Body, follows_globe: bool) -> Outcome {
    let mut sheet = body.sheet(draft);
    sheet.longest = sheet.longest.filter(|_| follows_globe);
    sheet.fill(rings, draft.budget)?;
    body.build(draft, sheet)?;
    rings.iter().try_for_each(|ring| body.outline(draft, ring))
}

fn turn(rotation: Option<Degrees>) -> DVec2 {
    DVec2::from_angle(rotation.map_or(0.0, |degrees| degrees.0.to_radians()))
}

/// The place at fractions of a rectangle's width and height, which is turned as it lies on the flat map.
pub fn within_rectangle(rectangle: &Rectangle, fractions: DVec2) -> Node {
    let [west, south, east, north] = rectangle.coordinates.0;
    let size = DVec2::new(if east < west { east + 360.0 } else { east } - west, north - south);
    let at = DVec2::new(west, south) + size / 2.0 + turn(rectangle.rotation).rotate((fractions - 0.5) * size);
    Node::new(at.x, at.y, 0.0)
}

pub fn rectangle(draft: &mut Draft, rectangle: &Rectangle, extent: &Extent, as_drape: bool) -> Outcome {
    let corners = [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y].map(|corner| within_rectangle(rectangle, corner));
    if corners.iter().any(|corner| corner.at.y.abs() > 90.0) {
        return Err("is turned so far that it reaches past a pole".into());
    }
    draft.figure.footprint = survey::spread(&corners, |node| node.wrapped().place());
    let rings = Rings::around(corners, Course::AsWritten, draft.budget)?;
    fill(draft, &rings, &Body::new(extent, Mapping::Geographic, as_drape), true)
}

pub fn ellipse(draft: &mut Draft, ellipse: &Ellipse, extent: &Extent, as_drape: bool) -> Outcome {
    let axes = DVec2::new(ellipse.semi_major_axis.0, ellipse.semi_minor_axis.0);
    if axes.min_element() == 0.0 {
        return Ok(());
    }
    let middle = Node::of(&ellipse.position).at_height(0.0);
    let (center, local) = (middle.project(draft.projection.globe()), middle.place().ecef_from_local());
    let degrees_round = 360.0 * (axes.x / draft.body().equatorial_radius()).min(1.0);
    let sides = ((degrees_round / GRANULARITY) as usize).max(LEAST_ELLIPSE_SIDES).next_multiple_of(ELLIPSE_UPRIGHTS);
    let corner = |i: usize| {
        let offset = turn(ellipse.rotation).rotate(DVec2::from_angle(TAU * i as f64 / sides as f64) * axes);
        let (sin, cos) = (offset.length() / center.length()).sin_cos();
        let point = center * cos + local * offset.normalize_or_zero().extend(0.0) * (sin * center.length());
        Node { is_corner: i.is_multiple_of(sides / ELLIPSE_UPRIGHTS), ..Node::from_ecef(draft.body(), point) }
    };
    let rings = Rings::around((0..sides).map(corner), Course::Geodesic(draft.body()), draft.budget)?;
    draft.figure.footprint = survey::spread(&rings.nodes, |node| node.wrapped().at_height(0.0).place());
    // The last is the first again.
    if let Some(last) = draft.figure.footprint.last_mut() {
        *last = middle.place();
    }
    fill(draft, &rings, &Body { has_round_sides: true, ..Body::new(extent, Mapping::Overhead, as_drape) }, true)
}
