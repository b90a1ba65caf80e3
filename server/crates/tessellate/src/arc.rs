//! Lines over a body, as nodes about a degree apart whose longitudes run on past ±180°.

use std::sync::OnceLock;

use farglobe_geo::{Body, Place, Projection};
use geographiclib_rs::{DirectGeodesic, Geodesic, InverseGeodesic};
use glam::{DVec2, DVec3, Vec2};

use crate::{Budget, Outcome};

/// The most degrees between two nodes.
pub const GRANULARITY: f64 = 1.0;
/// Files often miss ±180° and the poles by a rounding error.
const SNAP: f64 = 1e-8;
/// How often a step beside a pole may be halved to follow its swing in longitude.
const POLAR_HALVINGS: u32 = 12;

/// By `Body`.
static GEODESICS: [OnceLock<Geodesic>; 3] = [const { OnceLock::new() }; 3];

#[derive(Debug, Clone, Copy, Default)]
pub struct Node {
    /// Longitude and latitude, in degrees.
    pub at: DVec2,
    pub height: f64,
    /// Only a corridor's nodes carry theirs.
    pub uv: Vec2,
    /// It was given, rather than put in between.
    pub is_corner: bool,
}

impl Node {
    pub fn new(longitude: f64, latitude: f64, height: f64) -> Self {
        let snap = |value: f64, edge: f64| if (value.abs() - edge).abs() < SNAP { edge.copysign(value) } else { value };
        Self { at: DVec2::new(snap(longitude, 180.0), snap(latitude, 90.0)), height, uv: Vec2::ZERO, is_corner: true }
    }

    pub fn of(place: &farglobe_protocol::Place) -> Self {
        Self::new(place.longitude, place.latitude, place.height)
    }

    pub fn from_ecef(body: Body, point: DVec3) -> Self {
        let [longitude, latitude, height] = body.place_at(point).to_degrees();
        Self::new(longitude, latitude, height)
    }

    pub fn is_pole(&self) -> bool {
        self.at.y.abs() == 90.0
    }

    pub fn at_height(self, height: f64) -> Self {
        Self { height, ..self }
    }

    pub fn at_longitude(self, longitude: f64) -> Self {
        Self { at: self.at.with_x(longitude), ..self }
    }

    /// Within ±180°.
    pub fn wrapped(self) -> Self {
        self.at_longitude(short_way(self.at.x))
    }

    pub fn towards(&self, other: &Self, t: f64) -> Self {
        Self {
            at: self.at + (other.at - self.at) * t,
            height: self.height + (other.height - self.height) * t,
            uv: self.uv.lerp(other.uv, t as f32),
            is_corner: false,
        }
    }

    /// With one name for each point of the globe, so that what meets at 180° or at a pole meets exactly.
    pub fn canonical(self, projection: Projection) -> Self {
        match (projection, self.wrapped()) {
            (Projection::Globe(_), node) if node.is_pole() => node.at_longitude(0.0),
            (Projection::Globe(_), node) if node.at.x == -180.0 => node.at_longitude(180.0),
            (_, node) => node,
        }
    }

    pub fn place(&self) -> Place {
        Place::from_degrees(self.at.x, self.at.y, self.height)
    }

    pub fn project(&self, projection: Projection) -> DVec3 {
        projection.project(self.canonical(projection).place())
    }
}

pub fn short_way(degrees: f64) -> f64 {
    if degrees.abs() <= 180.0 { degrees } else { degrees - 360.0 * (degrees / 360.0).round() }
}

/// The vertical at a point on the ellipsoid or near it.
pub fn up_at(projection: Projection, point: DVec3) -> DVec3 {
    match projection {
        Projection::Flat(..) => DVec3::Z,
        _ => point.with_z(point.z / projection.body().axis_ratio().powi(2)).normalize_or(DVec3::Z),
    }
}

/// East and north, where this is up on the globe.
pub fn level_axes(up: DVec3) -> [DVec3; 2] {
    let east = DVec3::Z.cross(up).normalize_or(DVec3::Y);
    [east, up.cross(east)]
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Course {
    Geodesic(Body),
    Rhumb(Body),
    /// With no nodes in between.
    Direct,
    /// Evenly in longitude and latitude, even the long way round.
    AsWritten,
}

pub fn trace(corners: impl IntoIterator<Item = Node>, course: Course, budget: &Budget) -> Outcome<Vec<Node>> {
    let mut corners = corners.into_iter();
    let mut nodes = Vec::new();
    let Some(mut from) = corners.next() else { return Ok(nodes) };
    nodes.push(from);
    for to in corners {
        extend(&mut nodes, from, to, course, budget)?;
        from = to;
    }
    Ok(nodes)
}

/// Carries `nodes`, which end at `from` or whole turns away from it, on to `to`.
pub fn extend(nodes: &mut Vec<Node>, from: Node, to: Node, course: Course, budget: &Budget) -> Outcome {
    let (count, start) = (nodes.len(), nodes[nodes.len() - 1]);
    let is_along_pole = from.is_pole() && from.at.y == to.at.y;
    let written = to.at.x - from.at.x;
    let swing = if course == Course::AsWritten || is_along_pole { written } else { short_way(written) };
    let excess = start.at.x + swing - to.at.x;
    let end = if excess.abs() < 1.0 { to } else { to.at_longitude(to.at.x + 360.0 * (excess / 360.0).round()) };
    match course {
        _ if is_along_pole || (end.at - start.at).length_squared() <= GRANULARITY * GRANULARITY => {}
        Course::Direct => {}
        Course::AsWritten => evenly(nodes, start, end),
        // Whatever longitude a pole is given, the way to it is a meridian.
        _ if start.is_pole() => meridian(nodes, start.at_longitude(end.at.x), end),
        _ if end.is_pole() => meridian(nodes, start, end.at_longitude(start.at.x)),
        Course::Rhumb(body) => rhumb(body, nodes, start, end),
        Course::Geodesic(_) if swing == 0.0 => evenly(nodes, start, end),
        Course::Geodesic(_) if swing.abs() == 180.0 => {
            let latitude = 90f64.copysign(start.at.y + end.at.y);
            let [before, after] = [start, end].map(|node| (latitude - node.at.y).abs());
            let pole = start.towards(&end, before / (before + after));
            let pole = Node { at: pole.at.with_y(latitude), ..pole };
            meridian(nodes, start, pole.at_longitude(start.at.x));
            meridian(nodes, pole.at_longitude(end.at.x), end);
        }
        Course::Geodesic(body) => geodesic(body, nodes, start, end),
    }
    push_new(nodes, end);
    budget.nodes(nodes.len() - count)
}

fn push_new(nodes: &mut Vec<Node>, node: Node) {
    if nodes.last().is_none_or(|last| last.at != node.at || last.height != node.height) {
        nodes.push(node);
    }
}

/// The fractions, between 0 and 1, that part a span of so many degrees.
fn fractions(degrees: f64) -> impl Iterator<Item = f64> {
    let parts = (degrees / GRANULARITY - 1e-9).ceil();
    (1..parts as usize).map(move |part| part as f64 / parts)
}

fn evenly(nodes: &mut Vec<Node>, start: Node, end: Node) {
    nodes.extend(fractions(start.at.distance(end.at)).map(|t| start.towards(&end, t)));
}

fn meridian(nodes: &mut Vec<Node>, start: Node, end: Node) {
    push_new(nodes, start);
    evenly(nodes, start, end);
    push_new(nodes, end);
}

fn rhumb(body: Body, nodes: &mut Vec<Node>, start: Node, end: Node) {
    let eccentricity = body.eccentricity_squared().sqrt();
    let isometric = |node: &Node| {
        let latitude = node.at.y.to_radians();
        latitude.tan().asinh() - eccentricity * (eccentricity * latitude.sin()).atanh()
    };
    let (first, rise) = (isometric(&start), isometric(&end) - isometric(&start));
    nodes.extend(fractions(start.at.distance(end.at)).map(|t| {
        let node = start.towards(&end, t);
        let share = if rise.abs() < 1e-7 { t } else { (isometric(&node) - first) / rise };
        node.at_longitude(start.at.x + (end.at.x - start.at.x) * share)
    }));
}

fn geodesic(body: Body, nodes: &mut Vec<Node>, start: Node, end: Node) {
    let shape =
        GEODESICS[body as usize].get_or_init(|| Geodesic::new(body.equatorial_radius(), 1.0 - body.axis_ratio()));
    let (length, azimuth, _, degrees): (f64, f64, f64, f64) = shape.inverse(start.at.y, start.at.x, end.at.y, end.at.x);
    let node_at = |t: f64| {
        let (latitude, longitude): (f64, f64) = shape.direct(start.at.y, start.at.x, azimuth, length * t);
        let middle = f64::midpoint(start.at.x, end.at.x);
        Node { at: DVec2::new(middle + short_way(longitude - middle), latitude), ..start.towards(&end, t) }
    };
    let mut last = (0.0, start);
    for next in fractions(degrees).map(|t| (t, node_at(t))).chain([(1.0, end)]) {
        follow_swing(nodes, last, next, POLAR_HALVINGS, &node_at);
        last = next;
    }
}

fn follow_swing(nodes: &mut Vec<Node>, a: (f64, Node), b: (f64, Node), halvings: u32, node_at: &impl Fn(f64) -> Node) {
    if halvings == 0 || (b.1.at.x - a.1.at.x).abs() <= 4.0 * GRANULARITY {
        return nodes.push(b.1);
    }
    let t = f64::midpoint(a.0, b.0);
    let middle = (t, node_at(t));
    follow_swing(nodes, a, middle, halvings - 1, node_at);
    follow_swing(nodes, middle, b, halvings - 1, node_at);
}
