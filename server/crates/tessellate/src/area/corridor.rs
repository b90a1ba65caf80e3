//! A corridor, as a small ring between each two ribs, since as one ring it might cross itself.

use std::f64::consts::PI;

use farglobe_protocol::object::{CornerType, Corridor, Extent};
use glam::{DVec2, DVec3};

use super::rings::Rings;
use super::{Body, Mapping};
use crate::arc::{Course, Node, trace};
use crate::ribs::{ROUND_STEP, Rib, ribs};
use crate::{Draft, Outcome};

pub fn corridor(draft: &mut Draft, corridor: &Corridor, extent: &Extent, as_drape: bool) -> Outcome {
    let (budget, body) = (draft.budget, Body::new(extent, Mapping::Carried, as_drape));
    let (ground, radius) = (draft.body(), draft.body().equatorial_radius());
    // Ribs are straight, and shrink as they are let down to the ground.
    let half_width = radius * (corridor.width.0 / 2.0 / radius).tan();
    let path = trace(corridor.positions.iter().map(Node::of), Course::Geodesic(ground), budget)?;
    let ribs = ribs(ground, &path, half_width, corridor.corner_type, budget)?;
    let (Some(first), Some(last), true) = (ribs.first(), ribs.last(), half_width > 0.0) else { return Ok(()) };
    let is_round = corridor.corner_type.is_none_or(|kind| kind == CornerType::Rounded);
    let overhang = if is_round { half_width } else { 0.0 };
    let node = |point: DVec3, along: f64, v: f64, is_corner: bool| {
        let uv = DVec2::new((along + overhang) / (last.along + 2.0 * overhang), v).as_vec2();
        Node { uv, is_corner, ..Node::from_ecef(ground, point).at_height(0.0) }
    };
    let end_of = |rib: &Rib, end: usize| node(rib.ends[end], rib.along, 1.0 - end as f64, rib.is_corner);
    let ends: Vec<[Node; 2]> = ribs.iter().map(|rib| [0, 1].map(|end| end_of(rib, end))).collect();
    // Counter-clockwise, between the ends of the rib.
    let round_end = |rib: &Rib, sign: f64| -> Vec<Node> {
        let steps = if is_round { (PI / ROUND_STEP).round() as usize } else { 0 };
        let point = |step: usize| {
            let DVec2 { x: right, y: ahead } = DVec2::from_angle(PI * step as f64 / steps as f64) * sign;
            let offset = (rib.side * right + rib.up.cross(rib.side) * ahead) * half_width;
            node(rib.middle() + offset, rib.along + ahead * half_width, (1.0 - right) / 2.0, false)
        };
        (1..steps).map(point).collect()
    };
    let (tail, head) = (round_end(first, -1.0), round_end(last, 1.0));

    let mut sheet = body.sheet(draft);
    let mut fill = |corners: &[Node]| {
        sheet.fill(&Rings::around(corners.iter().copied(), Course::Geodesic(ground), budget)?, budget)
    };
    for (rib, pair) in ribs[1..].iter().zip(ends.windows(2)) {
        match rib.swivel {
            Some(outer) => fill(&[node(rib.middle(), rib.along, 0.5, false), pair[0][outer], pair[1][outer]])?,
            None => fill(&[pair[0][0], pair[0][1], pair[1][1], pair[1][0]])?,
        }
    }
    let ([first_left, first_right], [last_left, last_right]) = (ends[0], ends[ends.len() - 1]);
    fill(&[&[first_left], &tail[..], &[first_right]].concat())?;
    fill(&[&[last_right], &head[..], &[last_left]].concat())?;
    body.build(draft, sheet)?;
    if !draft.is_outlined {
        return Ok(());
    }
    let side = |end: usize| ends.iter().map(move |pair| pair[end]);
    let rim = side(1).chain(head).chain(side(0).rev()).chain(tail).chain([first_right]);
    body.outline(draft, &trace(rim, Course::Geodesic(ground), budget)?)
}
