//! Gaussian splats. All that are in view are projected here and sorted together, whichever tile they come from.

use bytemuck::{Pod, Zeroable};
use farglobe_draw::{DrawList, MeshDraw};
use farglobe_geo::{OrientedBox, View};
use glam::{DAffine3, DMat4, DVec3, DVec4, Mat3A, Quat, Vec2, Vec3, Vec3A, Vec3Swizzles};
use wgpu::VertexFormat::{Float32x3, Float32x4, Uint32, Unorm8x4};

use super::clipping::Clippings;
use super::{Drawable, Resources};
use crate::pipelines::{Pass, Program, Shape};
use crate::plan::{Call, Output, Plan};
use crate::shaders::Features;

static PROGRAM: Program =
    Program { shader: "splats", vertex: |_| vec![(0, Float32x3), (1, Float32x4), (2, Unorm8x4), (3, Uint32)] };

/// In pixels from its middle. As in CesiumJS a smaller one is left out, and a larger one cut short.
const SMALLEST: f32 = 1.0;
const LARGEST: f32 = 512.0;
/// Added to each variance, so that none is infinitely thin.
const BLUR: f32 = 0.02;
/// Its middle may be this far out, in halves of the picture. Beyond, the projection is too poor a guess.
const FARTHEST_OUT: f32 = 1.2;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Projected {
    offset: Vec3,
    axes: [Vec2; 2],
    color: [u8; 4],
    clipping: u32,
}

pub(super) struct Splats;

impl Drawable for Splats {
    /// They have no surface, so picks pass through them, as in CesiumJS.
    fn plan(&self, resources: &Resources, list: &DrawList, plan: &mut Plan) {
        let (mut all, mut clippings, mut features) = (Vec::new(), Clippings::default(), Features::NONE);
        for draw in list
            .meshes
            .iter()
            .filter(|draw| !draw.model.splats.is_empty() && plan.output == Output::Color)
            .collect::<Vec<_>>()
        {
            let (clipping, clipped) = clippings.add(draw, plan);
            features = features | clipped;
            for (world_from_model, _) in draw.copies() {
                for (splats, node) in &draw.model.splats {
                    let world_from_splats = world_from_model * draw.pose.transforms[*node];
                    project(draw, splats, &world_from_splats, clipping as u32, &plan.whole, &mut all);
                }
            }
        }
        // Depths are positive, so their bits sort as they do.
        let forward = plan.view.forward().as_vec3();
        let mut order: Vec<u64> =
            all.iter().zip(0..).map(|(splat, i)| u64::from(!splat.offset.dot(forward).to_bits()) << 32 | i).collect();
        order.sort_unstable();
        let sorted: Vec<Projected> = order.iter().map(|&key| all[key as u32 as usize]).collect();
        for end in [sorted.first(), sorted.last()].into_iter().flatten() {
            let center = plan.view.eye + end.offset.as_dvec3();
            plan.sees(&OrientedBox::from_corners(center, center), f64::from(u32::MAX));
        }
        if sorted.is_empty() {
            return;
        }
        let vertices = resources.gpu.buffer(wgpu::BufferUsages::VERTEX, &sorted);
        for (pass, parted) in if plan.has(Pass::Fronts) { plan.parts() } else { vec![(Pass::Splats, Features::NONE)] } {
            let mut call = Call::new(&PROGRAM, pass, features | parted | Features::TWO_SIDED, 0..sorted.len() as u32);
            (call.variant.shape, call.vertices) = (Shape::Squares, Some((vertices.clone(), 0)));
            plan.push(call, DMat4::IDENTITY, [DVec4::ZERO; 3]);
        }
    }
}

/// The local affine approximation of Zwicker et al., "EWA Splatting" (2002).
fn project(
    draw: &MeshDraw,
    splats: &farglobe_formats::Splats,
    world_from_splats: &DAffine3,
    clipping: u32,
    view: &View,
    all: &mut Vec<Projected>,
) {
    let (linear, shift) =
        (Mat3A::from(world_from_splats.matrix3.as_mat3()), (world_from_splats.translation - view.eye).as_vec3a());
    let camera_from_world = Mat3A::from(view.orientation.transpose().as_mat3());
    let camera_from_splats = camera_from_world * linear;
    let eye = world_from_splats.inverse().transform_point3(view.eye).as_vec3();
    let (min, max) = (view.frustum.min.as_vec2(), view.frustum.max.as_vec2());
    let (middle, limit) = ((min + max) / 2.0, (max - min) / 2.0 * FARTHEST_OUT);
    let pixels = Vec2::from(view.size.map(|side| side as f32)) / (max - min);
    let (is_perspective, amount) = (!view.frustum.orthographic, draw.look.blend);
    for (index, splat) in splats.list.iter().enumerate() {
        let offset = linear * Vec3A::from(splat.position) + shift;
        let seen = camera_from_world * offset;
        let depth = if is_perspective { -seen.z } else { 1.0 };
        let at = seen.xy() / depth;
        if !(seen.z < 0.0 && (at - middle).abs().cmple(limit).all()) {
            continue;
        }
        let spread =
            camera_from_splats * Mat3A::from_quat(Quat::from_array(splat.rotation)) * Mat3A::from_diagonal(splat.scale);
        let slant = if is_perspective { at } else { Vec2::ZERO };
        let [x, y] = [0, 1].map(|axis| (spread.row(axis) + spread.row(2) * slant[axis]) * (pixels[axis] / depth));
        let (xx, xy, yy) = (x.dot(x) + BLUR, x.dot(y), y.dot(y) + BLUR);
        let (mean, gap) = ((xx + yy) / 2.0, ((xx - yy).powi(2) / 4.0 + xy * xy).sqrt());
        let [long, short] = [mean + gap, mean - gap].map(|variance| (8.0 * variance.max(0.0)).sqrt().min(LARGEST));
        if long >= SMALLEST {
            let along = if xx >= yy { Vec2::new(mean + gap - yy, xy) } else { Vec2::new(xy, mean + gap - xx) }
                .normalize_or(Vec2::X);
            let color =
                draw.tint.map_or(splats.color(index, eye), |tint| tinted(splats.color(index, eye), tint, amount));
            all.push(Projected { offset: offset.into(), axes: [along * long, along.perp() * short], color, clipping });
        }
    }
}

fn tinted(color: [u8; 4], tint: [u8; 4], amount: f64) -> [u8; 4] {
    let [color, tint] = [color, tint].map(super::fractions);
    let rgb: DVec3 = if amount > 0.0 { color.lerp(tint, amount) } else { color * tint }.truncate();
    rgb.extend(color.w * tint.w).to_array().map(|channel| (channel * 255.0 + 0.5) as u8)
}
