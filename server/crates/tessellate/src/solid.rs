//! Boxes, planes, ellipsoids and cylinders, centred in their own metres with z up.

use std::f64::consts::{PI, TAU};
use std::sync::OnceLock;

use farglobe_geo::Body;
use farglobe_memory::Claim;
use farglobe_protocol::object::Form;
use glam::{DVec2, DVec3, Vec2};

use crate::{Budget, Draft, Figure, Outcome};

/// The sides of each level of detail.
const LEVELS: [usize; 9] = [8, 12, 16, 24, 32, 48, 64, 96, 128];
const TOLERANCE_PIXELS: f64 = 1.0 / 3.0;
const ELLIPSOID_SIDES: usize = 64;
const CYLINDER_SIDES: usize = 128;
const OUTLINE_MERIDIANS: usize = 8;
const OUTLINE_BANDS: usize = 10;
const OUTLINE_UPRIGHTS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Solid {
    Box(DVec3),
    Plane(DVec2),
    Ellipsoid(DVec3),
    /// Its bottom and top radii, and its length.
    Cylinder([f64; 2], f64),
}

const UNITS: [Solid; 6] = [
    Solid::Box(DVec3::ONE),
    Solid::Plane(DVec2::ONE),
    Solid::Ellipsoid(DVec3::ONE),
    Solid::Cylinder([1.0, 1.0], 1.0),
    Solid::Cylinder([1.0, 0.0], 1.0),
    Solid::Cylinder([0.0, 1.0], 1.0),
];

impl Solid {
    /// `None` if it has nothing to draw.
    fn of(form: &Form) -> Option<Self> {
        let (solid, has_area) = match form {
            Form::Box(cuboid) => {
                let size = cuboid.dimensions.map(|side| side.0);
                (Self::Box(size.into()), size.iter().filter(|&&side| side > 0.0).count() >= 2)
            }
            Form::Plane(plane) => {
                let size = DVec2::from(plane.dimensions.map(|side| side.0));
                (Self::Plane(size), size.min_element() > 0.0)
            }
            Form::Ellipsoid(ellipsoid) => {
                let radii = DVec3::from(ellipsoid.radii.map(|radius| radius.0));
                (Self::Ellipsoid(radii), radii.min_element() > 0.0)
            }
            Form::Cylinder(cylinder) => {
                let (radii, length) = ([cylinder.bottom_radius.0, cylinder.top_radius.0], cylinder.length.0);
                (Self::Cylinder(radii, length), length > 0.0 && radii != [0.0; 2])
            }
            _ => return None,
        };
        has_area.then_some(solid)
    }

    /// The same at a size of 1, and the scale that brings it back.
    fn unit(self) -> (Self, DVec3) {
        match self {
            Self::Box(size) => (Self::Box(DVec3::ONE), size),
            Self::Plane(size) => (Self::Plane(DVec2::ONE), size.extend(1.0)),
            Self::Ellipsoid(radii) => (Self::Ellipsoid(DVec3::ONE), radii),
            Self::Cylinder(radii, length) => {
                let widest = radii[0].max(radii[1]);
                (Self::Cylinder(radii.map(|radius| radius / widest), 1.0), DVec3::new(widest, widest, length))
            }
        }
    }

    fn build(self, sides: usize, is_outlined: bool, budget: &Budget) -> Outcome<Figure> {
        let mut draft = Draft::new(Body::Earth.globe().geographic(), is_outlined, budget);
        match self {
            Self::Box(size) => cuboid(&mut draft, size / 2.0)?,
            Self::Plane(size) => {
                let corners = face(&mut draft, DVec3::X, DVec3::Y, (size / 2.0).extend(0.0))?;
                outline(&mut draft, 4, |i| corners[i % 4])?;
            }
            Self::Ellipsoid(radii) => ellipsoid(&mut draft, radii, sides)?,
            Self::Cylinder(radii, length) => cylinder(&mut draft, radii, length, sides)?,
        }
        draft.figure.is_closed = !matches!(self, Self::Plane(_));
        Ok(draft.finish_local())
    }
}

pub fn build(form: &Form, is_outlined: bool, budget: &Budget) -> Outcome<Figure> {
    let sides = if matches!(form, Form::Ellipsoid(_)) { ELLIPSOID_SIDES } else { CYLINDER_SIDES };
    Solid::of(form).map_or_else(|| Ok(Figure::default()), |solid| solid.build(sides, is_outlined, budget))
}

/// For a box, plane, ellipsoid, cone, or cylinder of equal radii: a figure that all share, with outlines, and the
/// scale that makes it this one, no part of which is 0. A round one is the coarsest that is true to a third of a pixel
/// when its radius is `pixels`.
pub fn shared(form: &Form, pixels: f64) -> Option<(&'static Figure, DVec3)> {
    static FIGURES: [[OnceLock<Option<Figure>>; LEVELS.len()]; UNITS.len()] =
        [const { [const { OnceLock::new() }; LEVELS.len()] }; UNITS.len()];
    let (unit, scale) = Solid::of(form)?.unit();
    let kind = UNITS.iter().position(|&other| other == unit).filter(|_| scale.min_element() > 0.0)?;
    let curves = match unit {
        Solid::Box(_) | Solid::Plane(_) => 0.0,
        Solid::Cylinder(..) => 1.0,
        Solid::Ellipsoid(_) => 2.0,
    };
    let is_too_coarse = |&sides: &usize| pixels * curves * (PI / sides as f64).powi(2) / 2.0 > TOLERANCE_PIXELS;
    let level = LEVELS.partition_point(is_too_coarse).min(LEVELS.len() - 1);
    let build = || unit.build(LEVELS[level], true, &Budget::new(usize::MAX, &Claim::unlimited())).ok();
    Some((FIGURES[kind][level].get_or_init(build).as_ref()?, scale))
}

fn outline(draft: &mut Draft, segments: usize, point: impl Fn(usize) -> DVec3) -> Outcome {
    if draft.is_outlined {
        draft.budget.vertices(segments + 1)?;
        draft.figure.outline.add((0..=segments).map(point));
    }
    Ok(())
}

/// Exactly the same after a whole turn.
fn around(step: usize, steps: usize) -> DVec2 {
    DVec2::from_angle(TAU * (step % steps) as f64 / steps as f64)
}

/// The side of a box on which `right` and `up` are as they say, and its corners.
fn face(draft: &mut Draft, right: DVec3, up: DVec3, half_size: DVec3) -> Outcome<[DVec3; 4]> {
    let (normal, uvs) = (right.cross(up), [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y]);
    let points = uvs.map(|uv| uv.as_dvec2() * 2.0 - 1.0).map(|at| (normal + right * at.x + up * at.y) * half_size);
    draft.reserve(4, 2)?;
    let corners = [0, 1, 2, 3].map(|i| draft.vertex(points[i], normal, uvs[i]));
    draft.quad(corners);
    Ok(points)
}

fn cuboid(draft: &mut Draft, half_size: DVec3) -> Outcome {
    for right in [DVec3::X, DVec3::NEG_X] {
        let corners = face(draft, right, DVec3::Y, half_size)?;
        outline(draft, 4, |i| corners[i % 4])?;
    }
    for right in [DVec3::X, DVec3::Y, DVec3::NEG_X, DVec3::NEG_Y] {
        let corners = face(draft, right, DVec3::Z, half_size)?;
        outline(draft, 1, |i| corners[1 + i])?;
    }
    Ok(())
}

/// Joins the rows of a grid that starts at vertex `first`, runs east and then up, and repeats its first column.
fn join_rows(draft: &mut Draft, first: u32, sides: usize, bands: usize) {
    for (band, side) in (0..bands).flat_map(|band| (0..sides).map(move |side| (band, side))) {
        let (low, high) = (band * (sides + 1) + side, (band + 1) * (sides + 1) + side);
        draft.quad([low, low + 1, high + 1, high].map(|i| first + i as u32));
    }
}

fn ellipsoid(draft: &mut Draft, radii: DVec3, sides: usize) -> Outcome {
    let on_sphere = |east: DVec2, band: usize, bands: usize| {
        let (sin, cos) = (PI * band as f64 / bands as f64).sin_cos();
        (east * if band == bands { 0.0 } else { sin }).extend(-cos)
    };
    let bands = sides / 2;
    let first = draft.reserve((sides + 1) * (bands + 1), 2 * sides * bands)?;
    for (band, side) in (0..=bands).flat_map(|band| (0..=sides).map(move |side| (band, side))) {
        let point = on_sphere(around(side, sides), band, bands);
        draft.vertex(point * radii, point / radii, Vec2::new(side as f32 / sides as f32, band as f32 / bands as f32));
    }
    join_rows(draft, first, sides, bands);
    for band in 1..OUTLINE_BANDS {
        outline(draft, sides, |side| on_sphere(around(side, sides), band, OUTLINE_BANDS) * radii)?;
    }
    (0..OUTLINE_MERIDIANS)
        .try_for_each(|i| outline(draft, bands, |band| on_sphere(around(i, OUTLINE_MERIDIANS), band, bands) * radii))
}

fn cylinder(draft: &mut Draft, radii: [f64; 2], length: f64, sides: usize) -> Outcome {
    let point = |end: usize, outward: DVec2| (outward * radii[end]).extend(length * (end as f64 - 0.5));
    // As in CesiumJS, a material is cast straight down onto it.
    let uv = |point: DVec3| (point.truncate() / radii[0].max(radii[1]) / 2.0 + 0.5).as_vec2();
    let first = draft.reserve(2 * (sides + 1), 2 * sides)?;
    for (end, outward) in (0..2).flat_map(|end| (0..=sides).map(move |side| (end, around(side, sides)))) {
        draft.vertex(point(end, outward), (outward * length).extend(radii[0] - radii[1]), uv(point(end, outward)));
    }
    join_rows(draft, first, sides, 1);
    for end in (0..2).filter(|&end| radii[end] > 0.0) {
        let first = draft.reserve(sides, sides)?;
        for side in 0..sides {
            let point = point(end, around(if end == 1 { side } else { sides - side }, sides));
            draft.vertex(point, DVec3::Z * point.z, uv(point));
        }
        (2..sides as u32).for_each(|i| draft.triangle([first, first + i - 1, first + i]));
        outline(draft, sides, |side| point(end, around(side, sides)))?;
    }
    (0..OUTLINE_UPRIGHTS).try_for_each(|i| outline(draft, 1, |end| point(end, around(i, OUTLINE_UPRIGHTS))))
}
