//! The stars, in patches of the sky so that only those in sight are drawn.

use std::ops::Range;

use farglobe_draw::DrawList;
use farglobe_geo::{OrientedBox, Volume};
use glam::{DMat4, DVec3, DVec4, Vec3};
use wgpu::VertexFormat::{Float32x2, Float32x3};

use super::Resources;
use crate::pipelines::{Pass, Program};
use crate::plan::{Call, Plan};
use crate::shaders::Features;

/// Its layout is in `server/assets/build.py`.
static CATALOGUE: &[u8] = include_bytes!("../../../../assets/stars.bin");
const STAR_BYTES: usize = 20;
/// In CSS pixels, more than the largest's triangle reaches.
const MARGIN: f64 = 8.0;

static PROGRAM: Program = Program { shader: "stars", vertex: |_| vec![(0, Float32x3), (1, Float32x2)] };

pub(super) struct Stars {
    vertices: wgpu::Buffer,
    /// Their vertices, and what bounds their directions.
    patches: Vec<(Range<u32>, OrientedBox)>,
}

fn direction_of(star: &[u8]) -> DVec3 {
    Vec3::from(bytemuck::pod_read_unaligned::<[f32; 3]>(&star[..12])).as_dvec3()
}

/// A quarter of a face of a cube.
fn patch_of(star: &[u8]) -> (usize, u32) {
    let direction = direction_of(star);
    (direction.abs().max_position(), direction.is_negative_bitmask())
}

impl Stars {
    pub(super) fn new(resources: &Resources) -> Self {
        let mut stars = Vec::from_iter(CATALOGUE.chunks(STAR_BYTES));
        stars.sort_by_cached_key(|star| patch_of(star));
        let mut end = 0;
        let patch = |stars: &[&[u8]]| {
            let directions = stars.iter().map(|star| direction_of(star));
            let (min, max) = directions.fold((DVec3::MAX, DVec3::MIN), |(min, max), own| (min.min(own), max.max(own)));
            end += 3 * stars.len() as u32;
            (end - 3 * stars.len() as u32..end, OrientedBox::from_corners(min, max))
        };
        let patches = stars.chunk_by(|a, b| patch_of(a) == patch_of(b)).map(patch).collect();
        // Three copies of each are quicker than instances on a CPU adapter.
        let corners = Vec::from_iter(stars.iter().flat_map(|star| [*star; 3])).concat();
        Self { vertices: resources.gpu.buffer(wgpu::BufferUsages::VERTEX, &corners), patches }
    }

    pub(super) fn plan(&self, list: &DrawList, plan: &mut Plan) {
        // Far enough for the eye's own place to lose nothing to rounding.
        const DISTANCE: f64 = 1e9;
        let turn = DMat4::from_mat3(list.ephemeris.ecef_from_stars);
        let around_eye = DMat4::from_translation(plan.view.eye) * turn * DMat4::from_scale(DVec3::splat(DISTANCE));
        let margin = MARGIN * plan.view.pixel_ratio.max(1.0) * plan.view.pixel_size(DISTANCE);
        for (range, bounds) in &self.patches {
            if plan.sides.may_see_within(&Volume::Box(bounds.transformed(&around_eye)), margin) {
                let call = Call::new(&PROGRAM, Pass::Sky, Features::NONE, range.clone());
                plan.push(Call { vertices: Some((self.vertices.clone(), 0)), ..call }, turn, [DVec4::ZERO; 3]);
            }
        }
    }
}
