//! Lines as ribbons that face the camera. Made here, they leave out what is off the picture or within one pixel.

use std::ops::Range;

use farglobe_draw::{ShapeDraw, product};
use farglobe_geo::View;
use farglobe_tessellate::Strands;
use glam::{DAffine3, DVec2, DVec3, DVec4, Vec3, Vec4};

use super::stream::{Stream, Vertex};

/// Just beyond the near plane.
pub(super) const NEAREST: f64 = 0.11;
/// In pixels.
const SHORTEST_STEP: f64 = 0.5;
/// In half widths. A sharper corner is bevelled.
const LONGEST_MITRE: f64 = 2.0;
/// In pixels: how far off an end counts as being, that is out of the picture.
const UNSEEN_END: f64 = 4096.0;

/// Each strand of a draw, as a range of its points.
pub(super) fn strands_of(draw: &ShapeDraw) -> (&Strands, impl Iterator<Item = Range<usize>>) {
    let figure = &*draw.figure;
    let (strands, own) = match draw.section {
        Some(section) => (&figure.lines, figure.sections[section as usize].strands.clone()),
        None => (&figure.outline, 0..figure.outline.ends.len() as u32),
    };
    let start = |i: u32| i.checked_sub(1).map_or(0, |before| strands.ends[before as usize] as usize);
    (strands, own.map(move |i| start(i)..start(i + 1)))
}

#[derive(Clone, Copy)]
struct Knot {
    /// From the picture's bottom left.
    pixel: DVec2,
    depth: f64,
    /// Counting points along the strand.
    place: f64,
}

pub(super) struct Ribbons {
    view: View,
    pixels_per_unit: DVec2,
    run: Vec<Knot>,
}

/// What a run of knots belongs to.
struct Strand<'a> {
    draw: &'a ShapeDraw,
    colors: &'a [[u8; 4]],
    last: f64,
    is_ring: bool,
    half_width: f64,
    batch: usize,
    id: u32,
}

impl Ribbons {
    pub(super) fn new(view: View) -> Self {
        let pixels_per_unit = DVec2::from(view.size.map(f64::from)) / (view.frustum.max - view.frustum.min);
        Self { view, pixels_per_unit, run: Vec::new() }
    }

    pub(super) fn add(&mut self, stream: &mut Stream, batch: usize, draw: &ShapeDraw, id: u32) {
        let view = self.view;
        let camera_from_figure = DAffine3::from_mat3(view.orientation.transpose())
            * DAffine3::from_translation(-view.eye)
            * draw.world_from_figure;
        // As in CesiumJS, a line is half a pixel wider than it says.
        let half_width =
            (f64::from(draw.width) + if draw.section.is_some() { 0.5 } else { 0.0 }) * view.pixel_ratio / 2.0;
        let (margin, scale) = (LONGEST_MITRE * half_width + 1.0, self.pixels_per_unit);
        let far_corner = DVec2::from(view.size.map(f64::from)) + margin;
        // Homogeneous pixels, and depth.
        let seen = |point: DVec3| {
            let point = camera_from_figure.transform_point3(point);
            let w = if view.frustum.orthographic { 1.0 } else { -point.z };
            ((point.truncate() - view.frustum.min * w) * scale).extend(-point.z).extend(w)
        };
        let insides = |p: DVec4| {
            [p.z - NEAREST, p.x + margin * p.w, p.y + margin * p.w, far_corner.x * p.w - p.x, far_corner.y * p.w - p.y]
        };
        let (strands, ranges) = strands_of(draw);
        for range in ranges {
            let (points, colors) = (&strands.points[range.clone()], strands.colors.get(range).unwrap_or_default());
            let is_ring = points.len() > 3 && points.first() == points.last();
            let strand = Strand { draw, colors, last: (points.len() - 1) as f64, is_ring, half_width, batch, id };
            let mut from = seen(points[0]);
            for (index, &point) in points[1..].iter().enumerate() {
                let to = seen(point);
                let [mut start, mut end] = [0.0f64, 1.0];
                for (a, b) in insides(from).into_iter().zip(insides(to)).filter(|(a, b)| a.min(*b) < 0.0) {
                    match (a < 0.0, b < 0.0) {
                        (true, true) => end = -1.0,
                        (true, false) => start = start.max(a / (a - b)),
                        _ => end = end.min(a / (a - b)),
                    }
                }
                let knot = |along: f64| {
                    let p = from.lerp(to, along);
                    Knot { pixel: DVec2::new(p.x, p.y) / p.w, depth: p.z, place: index as f64 + along }
                };
                if start < end {
                    if self.run.is_empty() {
                        self.run.push(knot(start));
                    }
                    self.extend(knot(end), end < 1.0 || index + 2 == points.len());
                }
                if end < 1.0 || start >= end {
                    self.flush(stream, &strand);
                }
                from = to;
            }
            self.flush(stream, &strand);
        }
    }

    fn extend(&mut self, knot: Knot, is_last: bool) {
        let is_close = |run: &[Knot], limit: f64| run[run.len() - 1].pixel.distance_squared(knot.pixel) < limit * limit;
        if is_last && self.run.len() > 1 && is_close(&self.run, SHORTEST_STEP) {
            self.run.pop();
        }
        if !is_close(&self.run, if is_last { 1e-6 } else { SHORTEST_STEP }) {
            self.run.push(knot);
        }
    }

    fn flush(&mut self, stream: &mut Stream, strand: &Strand) {
        let (run, view) = (&self.run, &self.view);
        if let [first, .., last] = run[..] {
            let way = |i: usize| (run[i + 1].pixel - run[i].pixel).normalize();
            let (count, is_closed) = (run.len(), strand.is_ring && first.place == 0.0 && last.place == strand.last);
            let length: f64 = run.windows(2).map(|pair| pair[0].pixel.distance(pair[1].pixel)).sum();
            let mut to_end = length + if last.place < strand.last { UNSEEN_END } else { 0.0 };
            let mut before = if is_closed { way(count - 2) } else { way(0) };
            let mut previous = None;
            for (i, knot) in run.iter().enumerate() {
                let after = if i + 1 < count {
                    way(i)
                } else if is_closed {
                    way(0)
                } else {
                    before
                };
                let color = product(color_at(strand.colors, knot.place), strand.draw.color);
                let mut rib = |aside: DVec2| {
                    let next = stream.vertices.len() as u32;
                    stream.vertices.extend([(1.0, 1.0), (-1.0, 0.0)].map(|(side, across)| {
                        let flat =
                            (knot.pixel + aside * (side * strand.half_width)) / self.pixels_per_unit + view.frustum.min;
                        let position = view.orientation
                            * (flat * if view.frustum.orthographic { 1.0 } else { knot.depth }).extend(-knot.depth);
                        let uv = Vec3::new((knot.place / strand.last) as f32, across, to_end as f32);
                        Vertex { position: position.as_vec3(), uv, normal: [0; 4], color, id: strand.id }
                    }));
                    previous.replace(next).into_iter().for_each(|from| stream.quad(strand.batch, from, next));
                };
                let bend = 1.0 + before.dot(after);
                if bend * LONGEST_MITRE * LONGEST_MITRE >= 2.0 {
                    rib((before + after).perp() / bend);
                } else {
                    rib(before.perp());
                    rib(after.perp());
                }
                to_end -= run.get(i + 1).map_or(0.0, |next| next.pixel.distance(knot.pixel));
                before = after;
            }
        }
        self.run.clear();
    }
}

fn color_at(colors: &[[u8; 4]], place: f64) -> [u8; 4] {
    let Some(&last) = colors.last() else { return [u8::MAX; 4] };
    let [a, b] = [0, 1].map(|step| Vec4::from(colors.get(place as usize + step).unwrap_or(&last).map(f32::from)));
    a.lerp(b, place.fract() as f32).to_array().map(|channel| (channel + 0.5) as u8)
}
