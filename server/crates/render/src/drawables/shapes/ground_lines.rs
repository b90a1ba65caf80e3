//! Lines on the ground, as one box for each stretch.

use farglobe_draw::ShapeDraw;
use farglobe_geo::{OrientedBox, View};
use glam::{DMat3, DMat4, DVec3, DVec4};

use super::ribbons::strands_of;
use crate::drawables::fractions;
use crate::plan::Plan;

/// The cube whose corners' numbers have a bit for each axis, counter-clockwise from outside.
pub(super) const CUBE: [u32; 36] =
    [0, 2, 1, 1, 2, 3, 4, 5, 6, 5, 7, 6, 0, 1, 4, 1, 5, 4, 2, 6, 3, 3, 6, 7, 0, 4, 2, 2, 4, 6, 1, 3, 5, 3, 7, 5];
/// In pixels.
const SHORTEST_STRETCH: f64 = 2.0;
/// Of an end, in metres along for each metre across.
const STEEPEST_SLANT: f64 = 2.0;
const MAX_HALVINGS: u32 = 12;

pub(super) fn up_at(view: &View, point: DVec3) -> DVec3 {
    let oblateness = view.body().axis_ratio().powi(-2);
    if view.projection.is_flat() { DVec3::Z } else { point.with_z(point.z * oblateness).normalize() }
}

struct Curtain {
    view: View,
    heights: [f64; 2],
}

impl Curtain {
    /// From the eye to the nearest that the ground over `point` can be.
    fn distance(&self, point: DVec3) -> f64 {
        let (up, to_eye) = (up_at(&self.view, point), self.view.eye - point);
        to_eye.distance(up * to_eye.dot(up).clamp(self.heights[0], self.heights[1]))
    }

    /// Near the eye stretches are short, so that a box is not much wider than its line.
    fn halve(&self, to: DVec3, times: u32, path: &mut Vec<DVec3>) {
        let from = path[path.len() - 1];
        let (middle, slack) = (from.midpoint(to), (self.heights[1] - self.heights[0]) / 16.0);
        if times > 0 && !self.view.frustum.orthographic && from.distance(to) > 0.5 * self.distance(middle) + slack {
            self.halve(middle, times - 1, path);
            self.halve(to, times - 1, path);
        } else {
            path.push(to);
        }
    }
}

/// `pattern` is where its pattern is among the numbers, if it has one.
pub(super) fn add(plan: &mut Plan, call: u32, order: f64, draw: &ShapeDraw, pattern: Option<f64>) {
    let (view, heights @ [low, high]) = (plan.view, draw.heights.map(f64::from));
    let curtain = Curtain { view, heights };
    let half_width = f64::from(draw.width) * view.pixel_ratio / 2.0;
    let curvature = view.projection.roundness() / view.body().equatorial_radius();
    let (strands, ranges) = strands_of(draw);
    for range in ranges {
        let mut points = strands.points[range].iter().map(|&point| draw.world_from_figure.transform_point3(point));
        let mut path = Vec::from_iter(points.next());
        while let Some(point) = points.next() {
            let step = point.distance(path[path.len() - 1]);
            if step > SHORTEST_STRETCH * view.pixel_size(curtain.distance(point)) || points.len() == 0 && step > 0.0 {
                curtain.halve(point, MAX_HALVINGS, &mut path);
            }
        }
        let measure = |pair: &[DVec3]| {
            let metres = pair[0].distance(pair[1]);
            [metres, metres / view.pixel_size(curtain.distance(pair[0].midpoint(pair[1])).max(metres))]
        };
        let whole = pattern
            .map_or([1.0; 2], |_| path.windows(2).map(measure).fold([0.0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]));
        let (mut done, is_ring) = ([0.0; 2], path.len() > 3 && path.first() == path.last());
        for (i, pair) in path.windows(2).enumerate() {
            let [from, to] = [pair[0], pair[1]].map(|point| point + up_at(&view, point) * low.midpoint(high));
            let (center, along) = (from.midpoint(to), (to - from).normalize());
            let across = up_at(&view, center).cross(along).normalize_or(DVec3::Y);
            let (half_length, half_height) = (from.distance(to) / 2.0, (high - low) / 2.0);
            let reach = half_width * view.pixel_size(center.distance(view.eye) + half_length + half_height);
            let lengthened = half_length * (1.0 + half_height * curvature) + STEEPEST_SLANT * reach;
            let half_axes = DMat3::from_cols(along * lengthened, across * reach, along.cross(across) * half_height);
            let own = pattern.map_or([0.0; 2], |_| measure(pair));
            let ends =
                [done, [done[0] + own[0], done[1] + own[1]]].map(|done| [done[0] / whole[0], whole[1] - done[1]]);
            done = [done[0] + own[0], done[1] + own[1]];
            if !plan.sees(&OrientedBox { center, half_axes }, 0.0) {
                continue;
            }
            // Neighbours meet in the plane that halves their angle.
            let slant = |other: Option<DVec3>| {
                let normal = other.map_or(along, |way| along + way.normalize());
                (-normal.dot(across) / normal.dot(along).max(1e-6)).clamp(-STEEPEST_SLANT, STEEPEST_SLANT)
            };
            let before = i.checked_sub(1).or(is_ring.then(|| path.len() - 2)).map(|at| pair[0] - path[at]);
            let after = path.get(i + 2).or(path.get(1).filter(|_| is_ring)).map(|next| next - pair[1]);
            let ends_at =
                pattern.map_or(0.0, |_| plan.add_numbers([DVec4::new(ends[0][0], ends[0][1], ends[1][0], ends[1][1])]));
            let extra = [
                fractions(draw.color),
                DVec4::new(half_length, half_width, slant(before), slant(after)),
                DVec4::new(pattern.unwrap_or(0.0), ends_at, curvature, 0.0),
            ];
            plan.add_copy(call, order, DMat4::from_mat3_translation(half_axes, center), extra);
        }
    }
}
