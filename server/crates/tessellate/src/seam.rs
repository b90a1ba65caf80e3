//! Cuts lines and loose triangles where they leave the flat map at 180°.

use farglobe_geo::Projection;
use glam::{DVec3, Vec2};

use crate::arc::Node;
use crate::{Budget, Draft, Outcome, Strands};

/// The copy of `point`, on this map or on one beside it, that is nearest to `other`.
fn beside(point: DVec3, other: DVec3, width: f64) -> DVec3 {
    let gap = other.x - point.x;
    if gap.abs() > width / 2.0 + 1e-3 { point.with_x(point.x + width.copysign(gap)) } else { point }
}

pub fn add_strand(
    strands: &mut Strands,
    nodes: impl ExactSizeIterator<Item = Node>,
    projection: Projection,
    budget: &Budget,
) -> Outcome {
    budget.vertices(nodes.len())?;
    strands.points.reserve(nodes.len());
    if projection.is_globe() {
        strands.add(nodes.map(|node| node.project(projection)));
        return Ok(());
    }
    let width = projection.body().map_width();
    let (mut run, mut was_pole) = (Vec::<DVec3>::with_capacity(nodes.len()), false);
    for node in nodes {
        let point = node.project(projection);
        match run.last().map(|&last| (last, beside(point, last, width))) {
            // A pole is a point, though the map draws it out.
            Some((last, _)) if was_pole && last.y == point.y && last.x != point.x => strands.add(run.drain(..)),
            Some((last, beyond)) if beyond != point => {
                budget.vertices(2)?;
                let edge = (width / 2.0).copysign(last.x);
                let share = if beyond.x == last.x { 1.0 } else { (edge - last.x) / (beyond.x - last.x) };
                let crossing = last.lerp(beyond, share);
                strands.add(run.drain(..).chain([crossing.with_x(edge)]));
                run.push(crossing.with_x(-edge));
            }
            _ => {}
        }
        run.push(point);
        was_pole = node.is_pole();
    }
    strands.add(run);
    Ok(())
}

/// For triangles that are each far narrower than the map.
pub fn cut_triangles(draft: &mut Draft) -> Outcome {
    if draft.projection.is_globe() {
        return Ok(());
    }
    let (indices, width) = (std::mem::take(&mut draft.figure.indices), draft.body().map_width());
    for &triangle in indices.as_chunks::<3>().0 {
        let given = triangle.map(|corner| draft.positions[corner as usize]);
        let eastmost = given.into_iter().fold(given[0], |a, b| if b.x > a.x { b } else { a });
        let points = given.map(|point| beside(point, eastmost, width));
        if points == given {
            draft.figure.indices.extend(triangle);
            continue;
        }
        draft.figure.is_closed = false;
        // One that lies round a pole has no side to be on.
        if (0..3).all(|i| beside(points[i], points[(i + 1) % 3], width) == points[i]) {
            keep_side(draft, triangle, points, false)?;
            keep_side(draft, triangle, points, true)?;
        }
    }
    Ok(())
}

/// Adds the part of a triangle that is short of the map's east edge, or else the part beyond it.
fn keep_side(draft: &mut Draft, triangle: [u32; 3], points: [DVec3; 3], is_beyond: bool) -> Outcome {
    let moved = [0, 1, 2].map(|i| points[i] != draft.positions[triangle[i] as usize]);
    let (mut kept, edge) = (Vec::with_capacity(4), draft.body().map_width() / 2.0);
    for (i, next) in [(0, 1), (1, 2), (2, 0)] {
        let (a, b) = (points[i], points[next]);
        if is_beyond == moved[i] {
            kept.push(triangle[i]);
        }
        if moved[i] != moved[next] {
            let share = if a.x == b.x { 0.0 } else { (edge - a.x) / (b.x - a.x) };
            let [mut vertex, other] = [i, next].map(|corner| draft.figure.vertices[triangle[corner] as usize]);
            vertex.uv = Vec2::from(vertex.uv).lerp(other.uv.into(), share as f32).into();
            kept.push(draft.reserve(1, 1)?);
            draft.positions.push(a.lerp(b, share).with_x(if is_beyond { -edge } else { edge }));
            draft.figure.vertices.push(vertex);
        }
    }
    (2..kept.len()).for_each(|i| draft.triangle([kept[0], kept[i - 1], kept[i]]));
    Ok(())
}
