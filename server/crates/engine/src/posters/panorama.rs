//! Equirectangular panoramas, resampled from the six faces of a cube.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::sync::Arc;

use farglobe_geo::{Frustum, View, angles_of, rotation_of};
use farglobe_protocol::Problem;
use glam::{DMat3, DVec2, DVec3, UVec2};

use super::Studio;
use super::canvas::{Canvas, Rect, blocks_of, sample};
use super::parts::Parted;

/// Each one's heading from the panorama's middle and its pitch, in right angles.
const FACES: [[f64; 2]; 6] = [[1.0, 0.0], [-1.0, 0.0], [0.0, 0.0], [2.0, 0.0], [0.0, 1.0], [0.0, -1.0]];
/// Towards its corners a face has up to three times the panorama's pixels each way, so it is asked for less at once.
const BLOCK: [u32; 2] = [512; 2];

pub(super) struct Panorama {
    size: DVec2,
    /// Pixels from a face's middle to the cube's edge.
    radius: f64,
    faces: Vec<Parted>,
}

/// The index in `FACES` of the one that a direction meets: `x` is to the right of the middle, `y` ahead and `z` up.
fn face_of(direction: DVec3) -> usize {
    let axis = direction.abs().max_position();
    2 * axis + usize::from(direction[axis] < 0.0)
}

fn rotation_to([heading, pitch]: [f64; 2]) -> DMat3 {
    rotation_of(heading * FRAC_PI_2, pitch * FRAC_PI_2, 0.0)
}

impl Panorama {
    /// It stands level where `own` does, and has its size and heading.
    pub(super) async fn new(studio: &mut Studio<'_>, own: View) -> Result<Self, Problem> {
        let size = UVec2::from(own.size).as_dvec2();
        let radius = (size.x / TAU).max(size.y / PI).ceil();
        // Faces overlap, for effects and for sampling.
        let half_side = radius as u32 + studio.margin.pixels;
        let half = DVec2::splat(f64::from(half_side) / radius);
        let lens =
            View { frustum: Frustum { orthographic: false, min: -half, max: half }, size: [2 * half_side; 2], ..own };
        let (turn, mut faces) = (DMat3::from_rotation_z(-angles_of(own.local_rotation())[0]), Vec::new());
        for face in FACES {
            faces.push(Parted::new(studio, lens.placed(own.place(), turn * rotation_to(face)), true).await?);
        }
        Ok(Self { size, radius, faces })
    }

    pub(super) async fn paint(&self, studio: &mut Studio<'_>, rect: Rect) -> Result<Canvas, Problem> {
        let (mut whole, size, radius) = (Canvas::new(rect), self.size, self.radius);
        let middle = f64::from(self.faces[0].view.size[0]) / 2.0;
        for block in blocks_of(rect, BLOCK) {
            let (points, spans) = studio.compute(move || points_of(block, size, radius, middle)).await?;
            let (points, mut canvas) = (Arc::new(points), Canvas::new(block));
            for (face, [min, max]) in spans.into_iter().enumerate() {
                if min.x > max.x {
                    continue;
                }
                let span = [min.as_uvec2().into(), (max.as_uvec2() - min.as_uvec2() + 1).into()];
                let ((drawn, corner), points) = (self.faces[face].draw(studio, span).await?, points.clone());
                let resample = move || {
                    let (picture, corner) = (drawn.pixels(), UVec2::from(corner).as_dvec2());
                    for (pixel, (_, point)) in canvas.pixels.iter_mut().zip(&*points).filter(|(_, own)| own.0 == face) {
                        *pixel = sample(&picture, point - corner);
                    }
                    canvas
                };
                canvas = studio.compute(resample).await?;
            }
            whole.paste(&canvas);
        }
        Ok(whole)
    }
}

/// For each pixel, its face and its point on that; and for each face, the least and greatest of its points.
fn points_of([corner, sides]: Rect, size: DVec2, radius: f64, middle: f64) -> (Vec<(usize, DVec2)>, [[DVec2; 2]; 6]) {
    let angles = |axis: usize, turn: f64| {
        let angle = move |at: u32| ((f64::from(corner[axis] + at) + 0.5) / size[axis] - 0.5) * turn;
        Vec::from_iter((0..sides[axis]).map(|at| angle(at).sin_cos()))
    };
    let (headings, face_from_level) = (angles(0, TAU), FACES.map(|face| rotation_to(face).transpose()));
    let (mut points, mut spans) = (Vec::with_capacity((sides[0] * sides[1]) as usize), [[DVec2::MAX, DVec2::MIN]; 6]);
    for (up, level) in angles(1, -PI) {
        for (right, ahead) in &headings {
            let direction = DVec3::new(right * level, ahead * level, up);
            let face = face_of(direction);
            let seen = face_from_level[face] * direction;
            let point = DVec2::new(seen.x, -seen.y) * (radius / -seen.z) + middle;
            spans[face] = [spans[face][0].min(point), spans[face][1].max(point)];
            points.push((face, point));
        }
    }
    (points, spans)
}
