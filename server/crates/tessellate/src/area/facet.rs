//! A polygon whose positions keep their heights, filled in its own plane, which may stand upright.

use farglobe_geo::Projection;
use farglobe_protocol::Place;
use farglobe_protocol::object::Polygon;
use glam::{DVec2, DVec3};

use super::{Body, texture};
use crate::arc::{Course, Node, level_axes, trace, up_at};
use crate::{Draft, Outcome, planar, seam, survey};

/// In ECEF. Its normal does not point down.
pub struct Plane {
    origin: DVec3,
    normal: DVec3,
    up: DVec3,
}

impl Plane {
    pub fn through(globe: Projection, ring: &[Place]) -> Option<Self> {
        let mut points = ring.iter().map(|place| Node::of(place).project(globe));
        let (origin, mut last) = (points.next()?, DVec3::ZERO);
        let (mut normal, mut sum, mut length) = (DVec3::ZERO, DVec3::ZERO, 0.0);
        for point in points.map(|point| point - origin) {
            (normal, sum, length) = (normal + last.cross(point), sum + point, length + point.distance(last));
            last = point;
        }
        let up = up_at(globe, origin + sum / ring.len() as f64);
        let normal = (normal.length() > 1e-7 * length).then(|| normal.normalize() * normal.dot(up).signum())?;
        Some(Self { origin, normal, up })
    }

    pub fn is_steep(&self) -> bool {
        self.normal.dot(self.up) < 0.2
    }

    /// To the right and up, on a picture that lies in it.
    fn axes(&self) -> [DVec3; 2] {
        let top = if self.is_steep() { self.up } else { level_axes(self.up)[1] };
        let right = top.cross(self.normal).normalize();
        [right, self.normal.cross(right)]
    }
}

pub fn build(draft: &mut Draft, polygon: &Polygon, plane: &Plane, body: &Body) -> Outcome {
    let (mut nodes, mut holes) = (Vec::new(), Vec::new());
    for ring in [&polygon.positions].into_iter().chain(&polygon.holes) {
        let ring = trace(ring.iter().chain(ring.first()).map(Node::of), Course::Direct, draft.budget)?;
        if ring.len() > 3 {
            body.outline(draft, &ring)?;
            holes.extend((!nodes.is_empty()).then_some(nodes.len() as u32));
            nodes.extend(&ring[1..]);
        }
    }
    let axes = plane.axes();
    let offset = |node: &Node| node.project(draft.projection.globe()) - plane.origin;
    let points: Vec<DVec2> = nodes.iter().map(offset).map(|offset| axes.map(|axis| axis.dot(offset)).into()).collect();
    let triangles = planar::triangulate(&points, &holes, true);
    let rows = texture::fit([DVec3::X, DVec3::Y], body.st_rotation, points.iter().map(|point| point.extend(0.0)));
    draft.reserve(nodes.len(), triangles.len())?;
    for (node, point) in nodes.iter().zip(points) {
        let normal = draft.direction(node, plane.normal);
        draft.vertex(node.project(draft.projection), normal, texture::apply(&rows, point.extend(0.0)));
    }
    triangles.into_iter().for_each(|triangle| draft.triangle(triangle));
    draft.figure.area = Some(survey::area(nodes));
    seam::cut_triangles(draft)
}
