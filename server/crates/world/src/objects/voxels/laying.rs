//! Where a voxel shape lies in a view's world, and what clipping leaves of it.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use farglobe_draw::Clipping;
use farglobe_formats::{VoxelForm, VoxelShape};
use farglobe_geo::{MERCATOR_EDGE, Map, OrientedBox, Place, Projection, Roll, Volume};
use farglobe_protocol::object::{ClippingBounds, Metres};
use glam::{DMat3, DMat4, DVec3};

use super::OpenVoxels;
use crate::objects::clipping::planes_in;
use crate::objects::showing::pivot;

/// Within each, Web Mercator is taken to space its rows evenly.
const ROW_SPANS: u32 = 256;

/// The fractions of a shape from one corner to the other.
type Window = [DVec3; 2];

/// As in a `VoxelDraw`.
pub(super) struct Piece {
    pub(super) shape: VoxelShape,
    pub(super) world_from_shape: DMat4,
    pub(super) window: Window,
    pub(super) rows: Vec<f64>,
    /// In the world.
    pub(super) clipping: Clipping,
}

impl Piece {
    pub(super) fn bounds(&self) -> OrientedBox {
        self.bounds_of(self.window)
    }

    pub(super) fn bounds_of(&self, part: Window) -> OrientedBox {
        self.shape_of(part).bounds().transformed(&self.world_from_shape)
    }

    pub(super) fn shape_of(&self, part: Window) -> VoxelShape {
        let Some(spans) = self.rows.len().checked_sub(1) else { return self.shape.part(part) };
        self.shape.part(part.map(|corner| {
            let span = self.rows.partition_point(|&row| row <= corner.y).clamp(1, spans) - 1;
            let along = (corner.y - self.rows[span]) / (self.rows[span + 1] - self.rows[span]);
            corner.with_y((span as f64 + along.clamp(0.0, 1.0)) / spans as f64)
        }))
    }

    /// Whether clipping may leave something of a part.
    pub(super) fn may_keep(&self, [from, to]: Window) -> bool {
        let overlaps =
            |shift: DVec3| (from + shift).cmplt(self.window[1]).all() && (to + shift).cmpgt(self.window[0]).all();
        let turn = self.shape.turning_axis().map(|axis| DVec3::AXES[axis] * TAU / self.shape.extent()[axis]);
        (overlaps(DVec3::ZERO) || turn.is_some_and(overlaps))
            && !self.clipping.hides(&Volume::Box(self.bounds_of([from, to])))
    }
}

impl OpenVoxels<'_> {
    pub(super) fn pieces(&self, projection: Projection) -> Vec<Piece> {
        let (shape, usual) = (&self.shape, ClippingBounds::default());
        let windows = windows(shape, self.object.clipping_bounds.as_ref().unwrap_or(&usual));
        let is_level = DMat3::from_mat4(self.ecef_from_shape).abs_diff_eq(DMat3::IDENTITY, 1e-9);
        if shape.form == VoxelForm::Region && is_level && !projection.is_globe() {
            return self.spread(projection, &windows);
        }
        let carry = projection.world_from_ecef(pivot(shape.body, &self.ecef_from_shape, self.sphere().center));
        let (world_from_shape, clipping) = (carry * self.ecef_from_shape, self.clipping(carry));
        let piece = |window| Piece { shape: *shape, world_from_shape, window, rows: Vec::new(), clipping };
        Vec::from_iter(joined(shape, &windows).map(piece))
    }

    fn clipping(&self, world_from_ecef: DMat4) -> Clipping {
        planes_in(self.object.clipping_planes.as_ref(), &(world_from_ecef * self.clipping_frame))
    }

    /// A region, stretched as a map is. What reaches past one edge of the map comes in at the other.
    fn spread(&self, projection: Projection, windows: &[Window]) -> Vec<Piece> {
        let half = self.shape.extent() / 2.0;
        let middle = self.ecef_from_shape.transform_point3(self.shape.point(DVec3::splat(0.5)));
        let (place, mut pieces) = (self.shape.body.place_at(middle), Vec::new());
        let frame = self.shape.body.place_at(self.clipping_frame.w_axis.truncate());
        for turns in [-TAU, 0.0, TAU] {
            let center = DVec3::new(place.longitude + turns, place.latitude, place.height);
            let region = VoxelShape { min: center - half, max: center + half, ..self.shape };
            let edge = DVec3::new(PI, if is_mercator(projection) { MERCATOR_EDGE } else { FRAC_PI_2 }, f64::MAX);
            let [first, last] = [-edge, edge].map(|corner| (corner - region.min) / region.extent());
            let on_map = windows.iter().map(|[from, to]| [from.max(first), to.min(last)]);
            for window in on_map.filter(|[from, to]| (to - from).min_element() > 1e-9) {
                let (shape, world_from_shape, rows) = projected(&region, projection);
                let frame =
                    Place { longitude: center.x + (frame.longitude - center.x + PI).rem_euclid(TAU) - PI, ..frame };
                let level = projection.world_from_local(frame) * frame.ecef_from_local().transpose();
                let carry = DMat4::from_mat3_translation(level, projection.project(frame));
                let clipping = self.clipping(carry * DMat4::from_translation(-self.shape.body.point_at(frame)));
                pieces.push(Piece { shape, world_from_shape, window, rows, clipping });
            }
        }
        pieces
    }
}

fn is_mercator(projection: Projection) -> bool {
    matches!(projection, Projection::Flat(_, Map::WebMercator) | Projection::Rolled(Roll { map: Map::WebMercator, .. }))
}

/// With its matrix and its rows. On a flat map a region is a box, and on a rolled one a region of a larger body.
fn projected(region: &VoxelShape, projection: Projection) -> (VoxelShape, DMat4, Vec<f64>) {
    let edge = if is_mercator(projection) { MERCATOR_EDGE } else { FRAC_PI_2 };
    let corners = [region.min, region.max].map(|at| Place::new(at.x, at.y.clamp(-edge, edge), at.z));
    let (form, [min, max], scale) = match projection {
        Projection::Rolled(roll) => {
            let shrunk =
                corners.map(|place| roll.shrunk(place)).map(|at| DVec3::new(at.longitude, at.latitude, at.height));
            (VoxelForm::Region, shrunk, roll.roundness.recip())
        }
        _ => (VoxelForm::Box, corners.map(|place| projection.project(place)), 1.0),
    };
    let shape = VoxelShape { form, min, max, body: region.body };
    let row = |step: u32| {
        let point = shape.point(DVec3::new(0.5, f64::from(step) / f64::from(ROW_SPANS), 0.5)) * scale;
        (projection.unproject(point).latitude.clamp(-edge, edge) - region.min.y) / region.extent().y
    };
    let rows = if is_mercator(projection) { (0..=ROW_SPANS).map(row).collect() } else { Vec::new() };
    (shape, DMat4::from_scale(DVec3::splat(scale)), rows)
}

/// What bounds keep of a shape: two parts, if they hold the end and then the start of an axis that goes round.
fn windows(shape: &VoxelShape, bounds: &ClippingBounds) -> Vec<Window> {
    let is_angle = |axis: usize| Some(axis) == shape.turning_axis() || shape.form == VoxelForm::Region && axis == 1;
    let corner = |given: &[Option<Metres>; 3], usual: DVec3| {
        let along = |axis: usize| given[axis].map(|bound| if is_angle(axis) { bound.0.to_radians() } else { bound.0 });
        DVec3::from([0, 1, 2].map(|axis| along(axis).unwrap_or(usual[axis])))
    };
    let (mut from, mut to) = (corner(&bounds.min, shape.min), corner(&bounds.max, shape.max));
    let mut shifts = vec![DVec3::ZERO];
    if let Some(axis) = shape.turning_axis() {
        let (middle, span) = (shape.at(DVec3::splat(0.5))[axis], to[axis] - from[axis]);
        let nearest = |angle: f64| angle - ((angle - middle) / TAU).round() * TAU;
        match (bounds.min[axis], bounds.max[axis]) {
            (Some(_), Some(_)) if span < TAU - 1e-9 => {
                from[axis] = shape.min[axis] + (from[axis] - shape.min[axis]).rem_euclid(TAU);
                to[axis] = from[axis] + span.rem_euclid(TAU);
                shifts.push(DVec3::AXES[axis] * -TAU);
            }
            (Some(_), None) if (from[axis] - middle).abs() > TAU / 2.0 + 1e-9 => from[axis] = nearest(from[axis]),
            (None, Some(_)) if (to[axis] - middle).abs() > TAU / 2.0 + 1e-9 => to[axis] = nearest(to[axis]),
            (Some(_), Some(_)) => (from[axis], to[axis]) = (shape.min[axis], shape.max[axis]),
            _ => {}
        }
    }
    let fractions = |corner: DVec3| ((corner - shape.min) / shape.extent()).clamp(DVec3::ZERO, DVec3::ONE);
    let all = shifts.into_iter().map(|shift| [from + shift, to + shift].map(fractions));
    all.filter(|[from, to]| (to - from).min_element() > 1e-12).collect()
}

/// As one window that goes on round.
fn joined(shape: &VoxelShape, windows: &[Window]) -> Option<Window> {
    match (windows, shape.turning_axis()) {
        (&[[from, _], [_, to]], Some(axis)) => Some([from, to + DVec3::AXES[axis] * TAU / shape.extent()[axis]]),
        _ => windows.first().copied(),
    }
}
