//! Fits rings onto the map: cuts them at 180° and the poles, and closes the pieces along the map's border.

use std::collections::BTreeMap;

use glam::DVec2;

use super::rings::{Rings, turns};
use crate::arc::Node;
use crate::figure::extremes;
use crate::{Budget, Outcome};

/// In degrees, counter-clockwise from the south-west corner.
const PERIMETER: f64 = 1080.0;

/// A ring, which ends where it began, and then its holes.
pub type Patch = Vec<Vec<Node>>;

pub fn is_clear_of_border(rings: &Rings) -> bool {
    rings.nodes.iter().all(|node| node.at.x.abs() < 180.0 && !node.is_pole())
}

pub fn patches(rings: &Rings, budget: &Budget) -> Outcome<Vec<Patch>> {
    let mut each = rings.iter();
    let Some(outer) = each.next() else { return Ok(Vec::new()) };
    let (mut pieces, mut holes) = (Vec::new(), Vec::new());
    let whole = cut(outer, &mut pieces);
    holes.extend(each.filter_map(|hole| cut(hole, &mut pieces)));
    let outers = match whole {
        Some(ring) => vec![ring],
        None if pieces.is_empty() => {
            vec![(0..=PERIMETER as usize).map(|step| Node { at: on_border(step as f64), ..outer[0] }).collect()]
        }
        None => stitch(&pieces, latitudes(outer), budget)?,
    };
    let boxes: Vec<_> = outers.iter().map(|ring| extremes(ring.iter().map(|node| node.at.extend(0.0)))).collect();
    let mut patches: Vec<Patch> = outers.into_iter().map(|ring| vec![ring]).collect();
    for hole in holes {
        let point = hole[0].at.midpoint(hole[1].at);
        let is_in_box = |&i: &usize| point.clamp(boxes[i].0.truncate(), boxes[i].1.truncate()) == point;
        let near: Vec<usize> = (0..patches.len()).filter(is_in_box).collect();
        if let Some(&i) = near.iter().find(|&&i| near.len() == 1 || encloses(&patches[i][0], point)) {
            patches[i].push(hole);
        }
    }
    Ok(patches)
}

/// Adds the stretches of a ring that run from border to border, or gives it back on the map if it needs no cut.
fn cut(ring: &[Node], pieces: &mut Vec<Vec<Node>>) -> Option<Vec<Node>> {
    let (first, mut open_turn) = (pieces.len(), None);
    let mut follow = |a: Node, b: Node| {
        let turn = ((a.at.x + b.at.x) / 720.0).round();
        let [a, b] = [a, b].map(|node| node.at_longitude((node.at.x - 360.0 * turn).clamp(-180.0, 180.0)));
        if a.at.x == b.at.x && a.at.x.abs() == 180.0 || a.at.y == b.at.y && a.is_pole() {
            open_turn = None;
        } else if let (Some(piece), true) = (pieces.last_mut(), open_turn.replace(turn) == Some(turn)) {
            piece.push(b);
        } else {
            pieces.push(vec![a, b]);
        }
    };
    for pair in ring.windows(2) {
        let (west, east) = if pair[0].at.x < pair[1].at.x { (pair[0], pair[1]) } else { (pair[1], pair[0]) };
        let seam = 180.0 + 360.0 * ((east.at.x - 180.0) / 360.0).floor();
        if west.at.x < seam && seam < east.at.x {
            let crossing = west.towards(&east, (seam - west.at.x) / (east.at.x - west.at.x)).at_longitude(seam);
            follow(pair[0], crossing);
            follow(crossing, pair[1]);
        } else {
            follow(pair[0], pair[1]);
        }
    }
    let (start, end) = (pieces.get(first)?[0], pieces.last()?.last()?);
    if !start.at.abs_diff_eq(end.at, 1e-11) {
        return None;
    }
    let mut tail = pieces.pop()?;
    let Some(head) = pieces.get_mut(first) else { return Some(tail) };
    tail.extend(&head[1..]);
    *head = tail;
    None
}

/// The southmost and northmost that the inside of a ring can be.
fn latitudes(ring: &[Node]) -> [f64; 2] {
    let (min, max) = extremes(ring.iter().map(|node| node.at.extend(0.0)));
    [if turns(ring) < 0.0 { -90.0 } else { min.y }, if turns(ring) > 0.0 { 90.0 } else { max.y }]
}

/// From the end of each piece the border leads counter-clockwise to the start of the next.
fn stitch(pieces: &[Vec<Node>], [south, north]: [f64; 2], budget: &Budget) -> Outcome<Vec<Vec<Node>>> {
    let key = |i: usize| (border_distance(pieces[i][0].at).to_bits(), i);
    let mut unused: BTreeMap<_, _> = (0..pieces.len()).map(|i| (key(i), i)).collect();
    let mut rings = Vec::new();
    while let Some((_, &first)) = unused.first_key_value() {
        let mut ring = pieces[first].clone();
        loop {
            let end = ring[ring.len() - 1];
            let ahead = unused.range((border_distance(end.at).to_bits(), 0)..).chain(&unused).next();
            let next = ahead.map_or(first, |(_, &i)| i);
            let way = walk(end, pieces[next][0]);
            budget.nodes(way.len())?;
            // A ring that crosses itself has lobes that run backwards, and would otherwise flood the map.
            let is_astray = way.iter().any(|node| !(south..=north).contains(&node.at.y));
            ring.extend(way.into_iter().filter(|_| !is_astray));
            if is_astray || next == first {
                break;
            }
            unused.remove(&key(next));
            ring.extend(&pieces[next]);
        }
        unused.remove(&key(first));
        ring.push(ring[0]);
        rings.push(ring);
    }
    Ok(rings)
}

/// The whole degrees of the border between two nodes on it, so that both sides of 180° get the same.
fn walk(from: Node, to: Node) -> Vec<Node> {
    let start = border_distance(from.at);
    let length = (border_distance(to.at) - start).rem_euclid(PERIMETER);
    let steps = (start as usize + 1..).map(|step| step as f64).take_while(|step| step - start < length - 1e-9);
    steps.map(|step| Node { at: on_border(step), ..from.towards(&to, (step - start) / length) }).collect()
}

fn border_distance(DVec2 { x, y }: DVec2) -> f64 {
    match (x, y) {
        (_, -90.0) => 180.0 + x,
        (180.0, _) => 450.0 + y,
        (_, 90.0) => 720.0 - x,
        _ => 990.0 - y,
    }
}

fn on_border(distance: f64) -> DVec2 {
    match distance % PERIMETER {
        d @ ..360.0 => DVec2::new(d - 180.0, -90.0),
        d @ ..540.0 => DVec2::new(180.0, d - 450.0),
        d @ ..900.0 => DVec2::new(720.0 - d, 90.0),
        d => DVec2::new(-180.0, 990.0 - d),
    }
}

fn encloses(ring: &[Node], point: DVec2) -> bool {
    let passes_east = |pair: &&[Node]| {
        let (a, b) = (pair[0].at - point, pair[1].at - point);
        (a.y > 0.0) != (b.y > 0.0) && (a.perp_dot(b) > 0.0) == (b.y > a.y)
    };
    ring.windows(2).filter(passes_east).count() % 2 == 1
}
