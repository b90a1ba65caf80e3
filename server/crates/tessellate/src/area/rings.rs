//! The rings round an area, and which side of them is inside.

use crate::arc::{Course, Node, extend};
use crate::{Budget, Outcome, planar};

/// A box whose sides are this many degrees long is meant to span the map.
const TALL: f64 = 160.0;

/// The outer ring and then its holes. Each has the area on its left, and ends where it began or whole turns away.
#[derive(Default)]
pub struct Rings {
    pub nodes: Vec<Node>,
    ends: Vec<usize>,
}

impl Rings {
    pub fn around(corners: impl IntoIterator<Item = Node>, course: Course, budget: &Budget) -> Outcome<Self> {
        let mut rings = Self::default();
        rings.add(corners, course, budget).map(|()| rings)
    }

    pub fn iter(&self) -> impl Iterator<Item = &[Node]> {
        self.ends.iter().scan(0, |start, &end| Some(&self.nodes[std::mem::replace(start, end)..end]))
    }

    /// A ring with no area is left out.
    pub fn add(&mut self, corners: impl IntoIterator<Item = Node>, course: Course, budget: &Budget) -> Outcome {
        let corners = corners.into_iter();
        budget.bytes(corners.size_hint().0 * 2 * size_of::<Node>())?;
        let corners = distinct(corners);
        if corners.len() < 3 {
            return Ok(());
        }
        let start = self.nodes.len();
        self.nodes.reserve(corners.len() + 1);
        self.nodes.push(corners[0]);
        for (i, &from) in corners.iter().enumerate() {
            let course = if is_side_of_box(&corners, i) { Course::AsWritten } else { course };
            extend(&mut self.nodes, from, corners[(i + 1) % corners.len()], course, budget)?;
        }
        let ring = &mut self.nodes[start..];
        let Some(is_inside_left) = is_inside_left(ring) else {
            self.nodes.truncate(start);
            return Ok(());
        };
        if is_inside_left != self.ends.is_empty() {
            ring.reverse();
        }
        self.ends.push(self.nodes.len());
        Ok(())
    }
}

/// Without repeats, the closing one among them.
pub fn distinct(corners: impl Iterator<Item = Node>) -> Vec<Node> {
    let mut corners: Vec<Node> = corners.collect();
    corners.dedup_by_key(|node| node.at);
    if corners.first().map(|node| node.at) == corners.last().map(|node| node.at) {
        corners.pop();
    }
    corners
}

/// Whether the edge from corner `i` is the top or bottom of a box in longitude and latitude that is meant to be half
/// the world wide or more. Any other edge goes the short way, which is how a ring crosses 180°.
pub fn is_side_of_box(corners: &[Node], i: usize) -> bool {
    let at = |step: usize| corners[(i + corners.len() + step - 1) % corners.len()].at;
    let (from, to) = (corners[i].at, at(2));
    let width = (to.x - from.x).abs();
    if width < 180.0 || from.y != to.y {
        return false;
    }
    let (before, after) = (at(0) - from, at(3) - to);
    let has_sides = before.x == 0.0 && after.x == 0.0 && before.y * after.y > 0.0;
    let is_from_map_edge = from.x.abs() == 180.0 || to.x.abs() == 180.0;
    match has_sides {
        true => is_from_map_edge || width == 180.0 || width >= 360.0 || before.y.abs().min(after.y.abs()) >= TALL,
        false => is_from_map_edge && width == 180.0,
    }
}

/// How many times it goes east round the Earth's axis.
pub fn turns(ring: &[Node]) -> f64 {
    ((ring[ring.len() - 1].at.x - ring[0].at.x) / 360.0).round()
}

/// Inside is the smaller side of a ring that goes round the axis, and otherwise what it encloses on the map.
fn is_inside_left(ring: &[Node]) -> Option<bool> {
    if turns(ring) != 0.0 {
        let weigh =
            |pair: &[Node]| (pair[1].at.x - pair[0].at.x) * pair[0].at.midpoint(pair[1].at).y.to_radians().sin();
        let is_all_pole = ring.iter().all(Node::is_pole);
        return (!is_all_pole).then(|| ring.windows(2).map(weigh).sum::<f64>() >= 0.0);
    }
    let area = planar::twice_area(ring.iter().map(|node| node.at));
    let length: f64 = ring.windows(2).map(|pair| (pair[1].at - pair[0].at).abs().element_sum()).sum();
    // Rounding gives a ring that doubles back on itself a width of nanometres.
    (area.abs() > 1e-12 * length).then_some(area > 0.0)
}
