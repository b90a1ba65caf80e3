//! Polylines, and walls.

use farglobe_geo::{Body, Projection};
use farglobe_protocol::object::{ArcType, Metres, Polyline, Wall};
use glam::Vec2;

use crate::arc::{Course, Node, trace, up_at};
use crate::{Draft, Outcome, seam, survey};

pub fn course_of(body: Body, arc_type: Option<ArcType>) -> Course {
    if arc_type == Some(ArcType::Rhumb) { Course::Rhumb(body) } else { Course::Geodesic(body) }
}

/// Notes the area and the sag of a line.
pub fn measure(draft: &mut Draft, nodes: &[Node]) {
    draft.figure.area = Some(survey::area(nodes.iter().copied()));
    for pair in nodes.windows(2) {
        let step = pair[1].at - pair[0].at;
        let squeeze = pair[0].at.y.abs().min(pair[1].at.y.abs()).to_radians().cos();
        let angle_squared = (step.x * squeeze).to_radians().powi(2) + step.y.to_radians().powi(2);
        draft.bend(angle_squared, pair[0].height.max(pair[1].height));
    }
}

pub fn polyline(draft: &mut Draft, line: &Polyline, as_drape: bool) -> Outcome {
    let corners = line.positions.iter().map(Node::of).map(|node| if as_drape { node.at_height(0.0) } else { node });
    let mut nodes = trace(corners.clone(), course_of(draft.body(), line.arc_type), draft.budget)?;
    measure(draft, &nodes);
    draft.is_drape = as_drape;
    if line.arc_type == Some(ArcType::Straight) && !as_drape {
        (nodes, draft.figure.sag) = (corners.collect(), 0.0);
    }
    seam::add_strand(&mut draft.figure.lines, nodes.into_iter(), draft.projection, draft.budget)
}

/// Bottom and top, for each of a wall's positions.
pub fn posts(wall: &Wall) -> impl Iterator<Item = [Node; 2]> {
    wall.positions.iter().enumerate().map(|(i, place)| {
        let given = |heights: &Option<Vec<Metres>>| Some(heights.as_ref()?.get(i)?.0);
        [given(&wall.minimum_heights).unwrap_or(0.0), given(&wall.maximum_heights).unwrap_or(place.height)]
            .map(|height| Node::of(place).at_height(height))
    })
}

pub fn wall(draft: &mut Draft, wall: &Wall) -> Outcome {
    let projection = draft.projection;
    draft.budget.nodes(wall.positions.len())?;
    let mut corners: Vec<[Node; 2]> = posts(wall).collect();
    corners.dedup_by(|[_, top], [_, kept]| {
        let is_repeat = top.canonical(projection.globe()).at == kept.canonical(projection.globe()).at;
        kept.height = if is_repeat { kept.height.max(top.height) } else { kept.height };
        is_repeat
    });
    if corners.len() < 2 || corners.iter().all(|[bottom, top]| bottom.height == top.height) {
        return Ok(());
    }
    let side = |i: usize| trace(corners.iter().map(|post| post[i]), Course::Geodesic(draft.body()), draft.budget);
    let (bottoms, tops) = (side(0)?, side(1)?);
    measure(draft, &tops);
    let posts = || bottoms.iter().zip(&tops);
    let panels = tops.len() - 1;
    for (i, ((low, high), (next_low, next_high))) in posts().zip(posts().skip(1)).enumerate() {
        if high.is_pole() && next_high.is_pole() {
            continue;
        }
        let ground = high.at_height(0.0).project(projection);
        let ahead = match projection {
            Projection::Flat(..) => (next_high.at - high.at).extend(0.0),
            _ => next_high.at_height(0.0).project(projection) - ground,
        };
        let normal = ahead.cross(up_at(projection, ground));
        draft.reserve(4, 2)?;
        let corners =
            [(low, 0, 0.0), (next_low, 1, 0.0), (next_high, 1, 1.0), (high, 0, 1.0)].map(|(node, step, v)| {
                draft.vertex(node.project(projection), normal, Vec2::new((i + step) as f32 / panels as f32, v))
            });
        draft.quad(corners);
    }
    if draft.is_outlined {
        draft.outline(bottoms.iter().copied())?;
        draft.outline(tops.iter().copied())?;
        posts().try_for_each(|(&low, &high)| draft.outline([low, high].into_iter()))?;
    }
    seam::cut_triangles(draft)
}
