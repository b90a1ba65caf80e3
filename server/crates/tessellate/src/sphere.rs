//! The sphere round a shape, from its positions alone.

use farglobe_geo::{Projection, Sphere};
use farglobe_protocol::object::{Extent, Form, Shape};
use glam::{DVec2, DVec3};

use crate::arc::Node;
use crate::area::{Body, Mapping, distinct, is_side_of_box, polygon_body, within_rectangle};
use crate::figure::extremes;
use crate::{line, volume};

/// The ECEF sphere that a camera frames, for the forms that are not local.
pub fn sphere(shape: &Shape, globe: Projection) -> Option<Sphere> {
    let body = |extent: &Extent| Body::new(extent, Mapping::Overhead, false);
    let quarters = || (0..=4).map(|quarter| f64::from(quarter) / 4.0);
    match &shape.form {
        Form::Polygon(polygon, extent) => {
            let corners = distinct(polygon.positions.iter().map(Node::of));
            let long_sides = (0..corners.len()).filter(|&i| is_side_of_box(&corners, i)).flat_map(|i| {
                let (from, to) = (corners[i], corners[(i + 1) % corners.len()]);
                quarters().map(move |t| from.towards(&to, t))
            });
            around_body(
                globe,
                polygon_body(polygon, extent, false),
                polygon.positions.iter().map(Node::of).chain(long_sides),
                0.0,
            )
        }
        Form::Rectangle(rectangle, extent) => {
            let grid = quarters().flat_map(|u| quarters().map(move |v| within_rectangle(rectangle, DVec2::new(u, v))));
            around_body(globe, body(extent), grid, 0.0)
        }
        Form::Ellipse(ellipse, extent) => {
            around_body(globe, body(extent), [Node::of(&ellipse.position)].into_iter(), ellipse.semi_major_axis.0)
        }
        Form::Corridor(corridor, extent) => {
            around_body(globe, body(extent), corridor.positions.iter().map(Node::of), corridor.width.0 / 2.0)
        }
        Form::Wall(wall) => around(globe, line::posts(wall).flatten(), 0.0),
        Form::Polyline(line) => {
            let lower = |node: Node| if line.clamp_to_ground { node.at_height(0.0) } else { node };
            around(globe, line.positions.iter().map(Node::of).map(lower), 0.0)
        }
        Form::PolylineVolume(volume) => {
            let (_, size) = volume::profile_box(volume);
            let middles = volume.positions.iter().map(|place| Node::of(place).at_height(place.height + size.y / 2.0));
            around(globe, middles, size.length() / 2.0)
        }
        _ => None,
    }
}

fn around_body(globe: Projection, body: Body, nodes: impl Iterator<Item = Node>, margin: f64) -> Option<Sphere> {
    around(globe, nodes.flat_map(|node| body.heights(&node).map(|height| node.at_height(height))), margin)
}

/// As in CesiumJS, the smaller of Ritter's sphere and the one about the middle of the points' box.
fn around(globe: Projection, nodes: impl Iterator<Item = Node>, margin: f64) -> Option<Sphere> {
    let points: Vec<DVec3> = nodes.map(|node| node.project(globe)).collect();
    let (min, max) = extremes(points.iter().copied());
    let ends = |axis: usize| {
        let find = |value: f64| points.iter().copied().find(|point| point[axis] == value);
        find(min[axis]).zip(find(max[axis]))
    };
    let (a, b) = (0..3).filter_map(ends).max_by(|(a, b), (c, d)| a.distance(*b).total_cmp(&c.distance(*d)))?;
    let grow = |Sphere { center, radius }, point: &DVec3| {
        let beyond = (point.distance(center) - radius).max(0.0) / 2.0;
        Sphere { center: center + (point - center).normalize_or_zero() * beyond, radius: radius + beyond }
    };
    let ritter = points.iter().fold(Sphere { center: a.midpoint(b), radius: a.distance(b) / 2.0 }, grow);
    let center = min.midpoint(max);
    let boxed = Sphere { center, radius: points.iter().map(|point| point.distance(center)).fold(0.0, f64::max) };
    let best = if ritter.radius < boxed.radius { ritter } else { boxed };
    Some(Sphere { radius: best.radius + margin, ..best })
}
