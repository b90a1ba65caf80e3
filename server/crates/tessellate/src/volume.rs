//! A cross-section swept along a line.

use farglobe_protocol::object::PolylineVolume;
use glam::{DVec2, DVec3, Vec2};

use crate::arc::{Course, Node, trace};
use crate::figure::extremes;
use crate::ribs::{Rib, ribs};
use crate::{Draft, Outcome, line, planar, seam, survey};

/// A cross-section is centred on its line and stands on it, so only its size places it.
pub fn profile_box(volume: &PolylineVolume) -> (DVec2, DVec2) {
    let (min, max) = extremes(volume.shape.iter().map(|[x, y]| DVec3::new(x.0, y.0, 0.0)));
    (min.truncate(), (max - min).truncate())
}

pub fn build(draft: &mut Draft, volume: &PolylineVolume) -> Outcome {
    let ((min, size), body) = (profile_box(volume), draft.body());
    draft.budget.nodes(volume.shape.len())?;
    let mut profile: Vec<DVec2> = volume.shape.iter().map(|[x, y]| DVec2::new(x.0, y.0) - min).collect();
    profile.dedup();
    if profile.first() == profile.last() {
        profile.pop();
    }
    if planar::twice_area(profile.iter().copied()) < 0.0 {
        profile.reverse();
    }
    let cap = planar::triangulate(&profile, &[], true);
    let path = trace(volume.positions.iter().map(Node::of), Course::Geodesic(body), draft.budget)?;
    let ribs = ribs(body, &path, size.x / 2.0, volume.corner_type, draft.budget)?;
    let (Some(first), Some(last), false) = (ribs.first(), ribs.last(), cap.is_empty()) else { return Ok(()) };
    line::measure(draft, &path);
    draft.figure.area = Some(survey::area(ribs.iter().flat_map(|rib| rib.ends).map(|end| Node::from_ecef(body, end))));
    draft.figure.is_closed = true;

    let point = |rib: &Rib, at: DVec2| {
        rib.ends[0] * (1.0 - at.x / size.x) + rib.ends[1] * (at.x / size.x) + rib.up * (rib.height + at.y)
    };
    let vertex = |draft: &mut Draft, rib: &Rib, at: DVec2, normal: DVec3| {
        let (point, uv) = (point(rib, at), Vec2::new((rib.along / last.along) as f32, (at.y / size.y) as f32));
        if draft.projection.is_globe() {
            return draft.vertex(point, normal, uv);
        }
        let node = Node::from_ecef(body, point);
        draft.vertex(node.project(draft.projection), draft.direction(&node, normal), uv)
    };
    let count = profile.len();
    draft.reserve(2 * count * (ribs.len() + 1), 2 * count * ribs.len())?;
    for (i, &from) in profile.iter().enumerate() {
        let to = profile[(i + 1) % count];
        let (outward, mut behind) = (-(to - from).perp(), None);
        for rib in &ribs {
            let [a, b] = [from, to].map(|at| vertex(draft, rib, at, rib.side * outward.x + rib.up * outward.y));
            if let Some([last_a, last_b]) = behind.replace([a, b]) {
                draft.quad([last_a, a, b, last_b]);
            }
        }
    }
    for (rib, is_start) in [(first, true), (last, false)] {
        let normal = rib.side.cross(rib.up) * if is_start { 1.0 } else { -1.0 };
        let corners: Vec<u32> = profile.iter().map(|&at| vertex(draft, rib, at, normal)).collect();
        for &[a, b, c] in &cap {
            draft.triangle(if is_start { [a, b, c] } else { [a, c, b] }.map(|i| corners[i as usize]));
        }
    }
    if draft.is_outlined {
        let node = |rib: &Rib, at: DVec2| Node::from_ecef(body, point(rib, at));
        for rib in [first, last] {
            draft.outline((0..count + 1).map(|i| node(rib, profile[i % count])))?;
        }
        profile.iter().try_for_each(|&at| draft.outline(ribs.iter().map(|rib| node(rib, at))))?;
    }
    seam::cut_triangles(draft)
}
