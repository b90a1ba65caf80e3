//! The cross-lines of a band of even width that follows a path round its corners.

use farglobe_geo::Body;
use farglobe_protocol::object::CornerType;
use glam::{DQuat, DVec3};

use crate::arc::{Node, up_at};
use crate::{Budget, Outcome};

/// The most radians between two ribs of a round corner: 10°.
pub const ROUND_STEP: f64 = std::f64::consts::PI / 18.0;
/// How many half widths from the path a mitre may reach.
const MITRE_LIMIT: f64 = 4.0;
/// Metres within which two nodes are one.
const SAME_PLACE: f64 = 1e-4;

/// All in ECEF, in the plane that touches the ellipsoid under the path.
#[derive(Debug, Clone, Copy)]
pub struct Rib {
    /// Left and right.
    pub ends: [DVec3; 2],
    pub up: DVec3,
    /// The way that the right side faces.
    pub side: DVec3,
    pub height: f64,
    /// Metres from the start.
    pub along: f64,
    pub is_corner: bool,
    /// The outer end, if the band came here by turning about its middle, for want of room for an inner corner.
    pub swivel: Option<usize>,
}

impl Rib {
    pub fn middle(&self) -> DVec3 {
        self.ends[0].midpoint(self.ends[1])
    }

    fn facing(self, side: DVec3, middle: DVec3, half_width: f64) -> Self {
        Self { ends: [middle - side * half_width, middle + side * half_width], side, ..self }
    }
}

/// Empty if the path has no length.
pub fn ribs(
    body: Body,
    path: &[Node],
    half_width: f64,
    corner_type: Option<CornerType>,
    budget: &Budget,
) -> Outcome<Vec<Rib>> {
    let stations = stations(body, path);
    if stations.len() < 2 {
        return Ok(Vec::new());
    }
    let last = stations.len() - 1;
    let side = |i: usize, leg: usize| {
        let ahead = stations[leg + 1].middle() - stations[leg].middle();
        ahead.cross(stations[i].up).normalize_or(stations[i].up.any_orthonormal_vector())
    };
    let square = |i: usize| stations[i].facing(side(i, i.min(last - 1)), stations[i].middle(), half_width);
    let corners: Vec<usize> = (0..=last).filter(|&i| i == 0 || i == last || stations[i].is_corner).collect();
    let mut ribs = vec![square(0)];
    let mut clear_from = 0.0;
    for (n, pair) in corners.windows(2).enumerate() {
        let (from, i) = (pair[0], pair[1]);
        let (turn, setback) = match corners.get(n + 2) {
            None => (vec![square(i)], 0.0),
            Some(&to) => {
                // A leg between two corners is shared by them.
                let share = |end: usize| if end == 0 || end == last { 1.0 } else { 0.5 };
                let room = |end: usize| (stations[end].along - stations[i].along).abs() * share(end);
                let sides = [side(i, i - 1), side(i, i)];
                corner(stations[i], sides, half_width, room(from).min(room(to)), corner_type)
            }
        };
        let is_clear = |&j: &usize| clear_from < stations[j].along && stations[j].along < stations[i].along - setback;
        budget.nodes(turn.len())?;
        ribs.extend((from + 1..i).filter(is_clear).map(square).chain(turn));
        clear_from = stations[i].along + setback;
    }
    Ok(ribs)
}

/// Ribs of no width.
fn stations(body: Body, path: &[Node]) -> Vec<Rib> {
    let mut stations: Vec<Rib> = Vec::with_capacity(path.len());
    for &Node { height, is_corner, at, .. } in path {
        let point = Node::new(at.x, at.y, 0.0).project(body.globe());
        let step = stations.last().map(|last| (last.along, last.middle().distance(point)));
        if step.is_none_or(|(_, length)| length > SAME_PLACE) {
            let (up, along) = (up_at(body.globe(), point), step.map_or(0.0, |(along, length)| along + length));
            stations.push(Rib { ends: [point; 2], up, side: DVec3::ZERO, height, along, is_corner, swivel: None });
        }
    }
    stations
}

/// A corner's ribs, and how much of each leg they take up.
fn corner(at: Rib, sides: [DVec3; 2], half_width: f64, room: f64, kind: Option<CornerType>) -> (Vec<Rib>, f64) {
    let kind = kind.unwrap_or(CornerType::Rounded);
    // Positive to the left.
    let angle = sides[0].cross(sides[1]).dot(at.up).atan2(sides[0].dot(sides[1]));
    let turned = |share: f64| DQuat::from_axis_angle(at.up, angle * share) * sides[0];
    let (stretch, setback) = (1.0 / (angle / 2.0).cos(), half_width * (angle / 2.0).tan().abs());
    let mitre = at.facing(turned(0.5), at.middle(), half_width * stretch);
    let has_room = stretch <= MITRE_LIMIT && setback < room;
    let is_slight = angle.abs() < if kind == CornerType::Rounded { ROUND_STEP } else { 1e-3 };
    if has_room && is_slight {
        return (vec![mitre], setback);
    }
    if has_room && kind == CornerType::Mitered {
        return (sides.map(|side| Rib { side, ..mitre }).into(), setback);
    }
    let outer = usize::from(angle > 0.0);
    let steps = match kind {
        CornerType::Rounded => (angle.abs() / ROUND_STEP).ceil().max(1.0) as usize,
        CornerType::Mitered if stretch <= MITRE_LIMIT => 2,
        _ => 1,
    };
    let rib = |step: usize| {
        let share = step as f64 / steps as f64;
        let (side, is_corner) = (turned(share), kind != CornerType::Rounded || step == steps / 2);
        if has_room {
            let middle = mitre.ends[1 - outer] + side * half_width.copysign(angle);
            let mut rib = at.facing(side, middle, half_width);
            rib.ends[1 - outer] = mitre.ends[1 - outer];
            return Rib { along: at.along + setback * (2.0 * share - 1.0), is_corner, ..rib };
        }
        let is_point = kind == CornerType::Mitered && share == 0.5;
        let rib = if is_point { mitre } else { at.facing(side, at.middle(), half_width) };
        Rib { swivel: (step > 0).then_some(outer), is_corner, ..rib }
    };
    ((0..=steps).map(rib).collect(), if has_room { setback } else { 0.0 })
}
