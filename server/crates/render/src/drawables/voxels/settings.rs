//! A draw of voxels, laid out as `shaders/voxels` reads it.

use std::f64::consts::TAU;

use bytemuck::{Pod, Zeroable};
use farglobe_draw::{VoxelDraw, VoxelNode};
use farglobe_formats::{VoxelForm, VoxelShape};
use farglobe_geo::{Body, Place, Volume};
use glam::{DMat4, DVec2, DVec3, DVec4, UVec3, Vec4};

use crate::plan::Plan;

/// Of a length, after a few steps of arithmetic in f32.
const ROUNDING: f64 = 4e-7;
const SHADING: f64 = 0.5;
/// A ray starts a little outside, so that it crosses the first face.
const BOUNDS_GROWTH: f64 = 1.001;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Settings {
    local_from_offset: [Vec4; 3],
    bounds_from_offset: [Vec4; 3],
    scale_and_turn: Vec4,
    window_start_and_opacity_distance: Vec4,
    window_size_and_shading: Vec4,
    noise_and_radius: Vec4,
    tile_size_and_nodes: Vec4,
    middle: Vec4,
    planes_and_is_octree: Vec4,
    rows_and_twist: Vec4,
    atlas_and_eccentricity_squared: Vec4,
}

impl Settings {
    /// Adds the draw's planes, nodes and rows to the plan's numbers.
    pub(super) fn new(draw: &VoxelDraw, atlas_counts: UVec3, plan: &mut Plan) -> Self {
        let VoxelDraw { shape, window: [start, end], bounds, tree, .. } = draw;
        let (middle, point) = (shape.at(DVec3::splat(0.5)), shape.point(DVec3::splat(0.5)));
        let angle = shape.turning_axis().map_or(0.0, |axis| middle[axis]);
        let world_from_local = draw.world_from_shape * DMat4::from_translation(point) * DMat4::from_rotation_z(angle);
        let world_from_bounds = DMat4::from_mat3_translation(bounds.half_axes * BOUNDS_GROWTH, bounds.center);
        let eye = plan.view.eye;
        let from_offset = |world_from_own: DMat4| {
            let matrix = DMat4 { w_axis: world_from_own.w_axis - eye.extend(0.0), ..world_from_own }.inverse();
            [0, 1, 2].map(|i| matrix.row(i).as_vec4())
        };
        let turn = shape.turning_axis().filter(|_| !shape.goes_all_round()).map(|axis| TAU / shape.extent()[axis]);
        let planes = plan.add_numbers(draw.planes.iter().map(|plane| plane.with_w(plane.dot(eye.extend(1.0)))));
        let planes = DVec3::new(planes, draw.planes.len() as f64, draw.is_union.into());
        let node = |node: &VoxelNode| match *node {
            VoxelNode::Empty => DVec4::NEG_Y,
            VoxelNode::Leaf(tile) => {
                DVec4::new(0.0, tile as f64, tree.tiles[tile].place.unwrap_or_default()[0] as f64, 0.0)
            }
            VoxelNode::Branch(first) => DVec4::X * first as f64,
        };
        let nodes = plan.add_numbers(tree.nodes.iter().map(node));
        // As in CesiumJS, a tile that goes all round begins at glTF's angle 0, which is half a turn on.
        let twist = if shape.form == VoxelForm::Cylinder && shape.goes_all_round() { 0.5 } else { 0.0 };
        let with = |three: DVec3, fourth: f64| three.extend(fourth).as_vec4();
        Self {
            local_from_offset: from_offset(world_from_local),
            bounds_from_offset: from_offset(world_from_bounds),
            scale_and_turn: with(shape.extent().recip(), turn.unwrap_or(1.0)),
            window_start_and_opacity_distance: with(*start, draw.opacity_distance),
            window_size_and_shading: with(end - start, if draw.is_shaded { SHADING } else { 0.0 }),
            noise_and_radius: with(noise(shape), point.truncate().length()),
            tile_size_and_nodes: with(UVec3::from(tree.tiles[0].paint.size).as_dvec3(), nodes),
            middle: if shape.form == VoxelForm::Region { of_meridian(shape.body, middle) } else { Vec4::ZERO },
            planes_and_is_octree: with(planes, tree.is_octree.into()),
            rows_and_twist: with(add_rows(&draw.rows, plan), twist),
            atlas_and_eccentricity_squared: with(atlas_counts.as_dvec3(), shape.body.eccentricity_squared()),
        }
    }
}

/// A box's axes keep their errors to themselves; those of a round shape share that of its greatest length.
fn noise(shape: &VoxelShape) -> DVec3 {
    let radius = Volume::Box(shape.bounds()).sphere().radius;
    let shared = DVec3::from(shape.sides().map(|side| radius / side.length()));
    ROUNDING * if shape.form == VoxelForm::Box { DVec3::ONE } else { shared.max(DVec3::ONE) }
}

fn of_meridian(body: Body, middle: DVec3) -> Vec4 {
    let (sine, cosine) = middle.y.sin_cos();
    let radius = body.point_at(Place::new(0.0, middle.y, 0.0)).x / cosine;
    DVec4::new(sine, cosine, radius, radius + middle.z).as_vec4()
}

fn add_rows(rows: &[f64], plan: &mut Plan) -> DVec3 {
    let spans = rows.len().saturating_sub(1) as f64;
    let first =
        plan.add_numbers(rows.array_windows().map(|[a, b]| DVec2::new(*a, (b - a) * spans).extend(0.0).extend(0.0)));
    let curve = rows.array_windows().map(|[a, b, c]| (a - 2.0 * b + c).abs() * spans * spans).fold(0.0, f64::max);
    DVec3::new(first, spans, curve)
}
