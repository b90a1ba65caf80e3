//! The atmosphere, the sun and the Moon, and when they and the stars are drawn.

use std::cell::OnceCell;
use std::f64::consts::{PI, TAU};
use std::ops::Range;

use farglobe_draw::{DrawList, Lighting};
use farglobe_formats::Bitmap;
use farglobe_geo::{EQUATORIAL_RADIUS, MOON_RADIUS, POLAR_RADIUS, SUN_RADIUS, Sphere, View, Volume};
use farglobe_memory::Claim;
use glam::{DMat3, DMat4, DVec2, DVec3, DVec4};

use super::stars::Stars;
use super::{Drawable, Resources};
use crate::pipelines::{Bindings, Pass, Program};
use crate::plan::{AIR_THICKNESS, Call, Output, Plan};
use crate::shaders::Features;

static MOON_MAP: &[u8] = include_bytes!("../../../../assets/moon.jpg");

/// Also in `shaders/common/grid.wgsl`.
const SECTORS: u32 = 8;
const MAX_RINGS: u32 = 80;
const WEDGES: u32 = 16;

static ATMOSPHERE: Program = Program::without_vertices("atmosphere");
static SUN: Program = Program::without_vertices("sun");
static MOON: Program = Program::without_vertices("moon");

#[derive(Default)]
pub(super) struct Sky {
    stars: OnceCell<Stars>,
    grid: OnceCell<wgpu::Buffer>,
    moon_map: OnceCell<wgpu::BindGroup>,
}

impl Drawable for Sky {
    /// Calls of equal order keep the order in which they are pushed.
    fn plan(&self, resources: &Resources, list: &DrawList, plan: &mut Plan) {
        if plan.output != Output::Color {
            return;
        }
        let in_sight = |center, radius| plan.sides.may_see(&Volume::Sphere(Sphere { center, radius }));
        let sun = list.sky.sun && in_sight(list.ephemeris.sun, SUN_RADIUS * 12.0);
        let moon = list.sky.moon && in_sight(list.ephemeris.moon, MOON_RADIUS);

        if list.sky.stars {
            self.stars.get_or_init(|| Stars::new(resources)).plan(list, plan);
        }
        if list.sky.atmosphere {
            self.atmosphere(resources, list, plan);
        }
        if sun {
            Self::sun(list, plan);
        }
        if moon {
            self.moon(resources, list, plan);
        }
    }
}

impl Sky {
    fn on_grid(
        &self,
        resources: &Resources,
        program: &'static Program,
        pass: Pass,
        features: Features,
        rings: Range<u32>,
    ) -> Call {
        let grid = self.grid.get_or_init(|| {
            let row = SECTORS + 1;
            let corners = (0..MAX_RINGS * row).filter(|i| i % row < SECTORS);
            let indices: Vec<u32> = corners.flat_map(|i| [i, i + row, i + row + 1, i, i + row + 1, i + 1]).collect();
            resources.gpu.buffer(wgpu::BufferUsages::INDEX, &indices)
        });
        Call {
            indices: Some(grid.clone()),
            ..Call::new(program, pass, features, rings.start * SECTORS * 6..rings.end * SECTORS * 6)
        }
    }

    fn atmosphere(&self, resources: &Resources, list: &DrawList, plan: &mut Plan) {
        let (distance, height) = (list.view.eye.length(), list.view.place().height);
        // The air is a sphere, set low enough that the flattened Earth never shows its floor; lower still from afar.
        let farness = ((height / EQUATORIAL_RADIUS - 0.25) / 0.75).clamp(0.0, 1.0);
        let floor = distance - height - (EQUATORIAL_RADIUS - POLAR_RADIUS) * (0.25 + 0.5 * farness);
        let angle_to = |radius: f64| (radius / distance).min(1.0).asin();
        let has_ground = !list.globe.tiles.is_empty() || list.survey().is_some_and(|survey| survey.has_ground);
        let (lowest, rings_below) =
            if has_ground && !list.globe.has_gaps() { (angle_to(floor - 25e3), 2) } else { (0.0, 16) };
        let highest = if distance > floor + AIR_THICKNESS { angle_to(floor + AIR_THICKNESS) } else { PI };
        let pixels = (highest - angle_to(floor)) / list.view.pixel_size(1.0);
        let rings_above = ((pixels / 4.0) as u32).clamp(8, MAX_RINGS - 16);

        let angles = DVec4::new(lowest, angle_to(floor), highest, rings_above.into());
        let air = DVec4::new(floor, (1.0 - height / AIR_THICKNESS).clamp(0.0, 1.0), rings_below.into(), 0.0);

        // Scattering is dear, so only the rings and wedges that can be in sight are drawn.
        let nadir = -list.view.eye / distance;
        let (x, y) = nadir.any_orthonormal_pair();
        let corners = corner_rays(&list.view);
        let middle: DVec3 = corners.iter().sum();
        let spread = corners.iter().map(|corner| corner.angle_between(middle)).fold(0.0, f64::max);
        let ring_at = |angle: f64| {
            let climb = |end: f64| ((angle - angles.y) / (end - angles.y)).clamp(0.0, 1.0).sqrt();
            air.z + climb(highest) * angles.w - climb(lowest) * air.z
        };
        let tilt = middle.angle_between(nadir);
        let rings = ring_at(tilt - spread) as u32..ring_at(tilt + spread).ceil() as u32;
        let features = plan.in_air | Features::SUNLIT.when(list.globe.lighting != Lighting::Unlit);
        for wedge in (0..WEDGES).filter(|_| !rings.is_empty()) {
            let [start, end] =
                [wedge, wedge + 1].map(|edge| DVec2::from_angle(TAU * f64::from(edge) / f64::from(WEDGES)));
            let bearings = corners.map(|corner| DVec2::new(corner.dot(x), corner.dot(y)));
            let inward = [start.perp(), -end.perp(), start + end];
            if inward.iter().all(|side| bearings.iter().any(|&bearing| side.dot(bearing) >= 0.0)) {
                let call = self.on_grid(resources, &ATMOSPHERE, Pass::Sky, features, rings.clone());
                plan.push(
                    call,
                    DMat4::from_mat3(DMat3::from_cols(x, y, nadir)),
                    [angles, air, wedge_of(wedge, WEDGES)],
                );
            }
        }
    }

    fn sun(list: &DrawList, plan: &mut Plan) {
        let (direction, distance) = (list.ephemeris.sun - list.view.eye).normalize_and_length();
        let right = list.view.orientation.y_axis.cross(-direction).normalize_or(DVec3::X) * (SUN_RADIUS / distance);
        let axes = DMat3::from_cols(right, right.cross(direction), direction);
        plan.push(Call::new(&SUN, Pass::Sky, Features::NONE, 0..3), DMat4::from_mat3(axes), [DVec4::ZERO; 3]);
    }

    fn moon(&self, resources: &Resources, list: &DrawList, plan: &mut Plan) {
        let sky = &list.ephemeris;
        let map = || {
            resources.upload_picture(
                &Bitmap::decode(MOON_MAP, &Claim::unlimited()).expect("the Moon's map is sound").into_mipmaps(),
            )
        };
        let pixels = MOON_RADIUS / list.view.pixel_size(sky.moon.distance(list.view.eye));
        let rings = (pixels as u32).clamp(12, MAX_RINGS);

        let sunward = sky.ecef_from_moon.transpose() * (sky.sun - sky.moon).normalize();
        let placed = DMat4::from_translation(sky.moon) * DMat4::from_mat3(sky.ecef_from_moon * MOON_RADIUS);
        let (map, wedges) = (self.moon_map.get_or_init(map), rings / 5);
        for wedge in 0..wedges {
            let call =
                self.on_grid(resources, &MOON, Pass::Moon, Features::NONE, 0..rings).binding(Bindings::Picture, map);
            plan.push(call, placed, [sunward.extend(rings.into()), DVec4::ZERO, wedge_of(wedge, wedges)]);
        }
    }
}

fn wedge_of(wedge: u32, wedges: u32) -> DVec4 {
    DVec4::new(wedge.into(), wedges.into(), 0.0, 0.0)
}

fn corner_rays(view: &View) -> [DVec3; 4] {
    let size = DVec2::from(view.size.map(f64::from));
    [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|corner| view.ray(corner * size).direction.normalize())
}
