//! Choosing everything that one view of a scene draws.

use farglobe_content::Demand;
use farglobe_draw::{Antialias, DrawList, Sky, fog_cover};
use farglobe_geo::{EarthTurn, Ephemeris, MAP_WIDTH, Place, Projection, SidePlanes, Sphere, View};
use farglobe_protocol::{self as protocol, Mode, Problem, Scene, Size};
use glam::DVec3;

use crate::camera::view_of;
use crate::globe::{Heights, OpenGlobe};
use crate::objects::{self, Staging, sphere_of};
use crate::pass::{Aim, Effort, Pass, Report};

/// Above this there is no fog.
const FOG_CEILING: f64 = 800_000.0;
/// Lower than any ground: from here on there is no sky to see.
pub(crate) const UNDERGROUND: f64 = -12_000.0;
const MAX_MAP_COPIES_EACH_SIDE: f64 = 4.0;

pub struct Selection {
    pub list: DrawList,
    pub report: Report,
    /// What this view holds in memory.
    pub byte_size: usize,
    /// False while the object that the camera follows has not loaded.
    pub is_aimed: bool,
    /// Where that object is, in ECEF.
    pub followed: Option<Sphere>,
}

/// A view with what culling needs. The 2D map repeats, so it has one of these for each copy in sight.
pub(crate) struct Vantage {
    pub(crate) view: View,
    pub(crate) place: Place,
    pub(crate) sides: SidePlanes,
    pub(crate) mode: Mode,
    /// From the copy that `view` looks at to where it is drawn.
    pub(crate) shift: DVec3,
    pub(crate) fog_density: f64,
    /// That of a still. Signs are drawn for it, so that a moving view needs none of its own.
    pub(crate) full_pixel_ratio: f64,
    coarseness: f64,
}

impl Vantage {
    /// A geometric error in CSS pixels, less `relief` pixels where fog of `density` covers it fully.
    pub(crate) fn screen_error(&self, error: f64, distance: f64, density: f64, relief: f64) -> f64 {
        let pixels = error / self.view.pixel_size(distance.max(1e-7)) / self.view.pixel_ratio;
        pixels / self.coarseness - fog_cover(distance, density) * relief
    }

    /// The geometric error that looks as large as `pixels`.
    pub(crate) fn allowed_error(&self, pixels: f64, distance: f64) -> f64 {
        pixels * self.coarseness * self.view.pixel_ratio * self.view.pixel_size(distance)
    }

    /// As in CesiumJS, in 2D everything is half the picture's width away.
    pub(crate) fn distance_to(&self, point: DVec3) -> f64 {
        let frustum = &self.view.frustum;
        if self.mode == Mode::Map {
            (frustum.max.x - frustum.min.x) / 2.0
        } else {
            point.distance(self.view.standpoint())
        }
    }

    /// What `shaders/shape.wgsl` makes of a face that looks up at `point`.
    pub(crate) fn shade_of_level_ground(&self, point: DVec3) -> f64 {
        let (View { projection, orientation, .. }, is_globe) = (self.view, !self.view.projection.is_flat());
        let up = orientation.transpose() * projection.world_from_local(projection.unproject(point)).z_axis;
        let up = up * up.z.signum();
        0.5 + 0.5 * (up.z + if is_globe { up.y.max(0.0) } else { 0.0 })
    }
}

/// The result depends on the scene and the size alone once `report` is complete, never on what was cached.
pub fn select(scene: &Scene, size: Size, ephemeris: Ephemeris, aim: Aim, demand: &mut Demand) -> Selection {
    demand.begin_pass();
    let mut pass = Pass::new(demand, aim);
    let globe = OpenGlobe::new(scene, &mut pass);
    let turn = EarthTurn { unix_seconds: scene.time.unix_seconds, ecef_from_stars: ephemeris.ecef_from_stars };
    let fit = |id| sphere_of(id, &mut Staging::new(scene, turn, Heights::new(globe.as_ref(), None), &mut pass));
    let fitted = scene.camera.followed().and_then(fit);
    let is_aimed = fitted.is_some() == scene.camera.followed().is_some();
    if !is_aimed && pass.report.is_complete() {
        let cause = format!("nothing of {:?} is there at this time", scene.camera.followed().unwrap_or_default());
        pass.report.failures.push(Problem::new(422, format!("{}: {cause}", scene.camera.followed_field())));
    }

    let Effort { scale, coarseness, may_antialias } = aim.effort;
    let full = view_of(scene, size, fitted);
    let (view, full_pixel_ratio) = (full.scaled(scale), full.pixel_ratio);
    let mut list = empty_list(scene, view, ephemeris);
    if !may_antialias {
        list.antialias = Antialias::None;
    }
    if aim.stand_ins || is_aimed {
        for shift in map_copies(scene, &view) {
            let view = View { eye: view.eye - shift, ..view };
            let sides = aim.picked.map_or(view, |[corner, size]| view.cropped(corner, size)).side_planes();
            let (place, mode, fog_density) = (view.place(), scene.mode, list.fog_density);
            let vantage = Vantage { view, place, sides, mode, shift, fog_density, full_pixel_ratio, coarseness };
            globe.iter().for_each(|globe| globe.select(&vantage, &mut pass, &mut list.globe));
            let heights = Heights::new(globe.as_ref(), Some(&vantage));
            objects::select(&mut Staging::new(scene, turn, heights, &mut pass), &vantage, &mut list);
        }
    }
    Selection { list, report: pass.report, byte_size: demand.end_pass(), is_aimed, followed: fitted }
}

fn map_copies(scene: &Scene, view: &View) -> impl Iterator<Item = DVec3> + use<> {
    let limit = if scene.mode == Mode::Map { MAX_MAP_COPIES_EACH_SIDE } else { 0.0 };
    let copy_at = |x: f64| ((view.eye.x + x) / MAP_WIDTH).round().clamp(-limit, limit) as i32;
    (copy_at(view.frustum.min.x)..=copy_at(view.frustum.max.x)).map(|copy| DVec3::X * f64::from(copy) * MAP_WIDTH)
}

fn empty_list(scene: &Scene, view: View, ephemeris: Ephemeris) -> DrawList {
    let environment = &scene.environment;
    let height = view.place().height;
    let on_globe = view.projection == Projection::Globe && height > UNDERGROUND;
    let has_sky = on_globe && !view.frustum.orthographic;
    let sky = Sky {
        atmosphere: has_sky && environment.atmosphere,
        stars: has_sky && environment.stars,
        sun: has_sky && environment.sun,
        moon: has_sky && environment.moon.is_some(),
    };
    // CesiumJS's rule: fog thins with height, and as the camera turns from the horizon.
    let fog_density = environment.fog.as_ref().filter(|_| on_globe && height <= FOG_CEILING).map_or(0.0, |fog| {
        let levelness = 1.0 - view.forward().dot(view.eye.normalize()).abs();
        fog.density.0 * 0.001 * (height / FOG_CEILING).max(1e-4).powf(-0.59) * levelness
    });
    DrawList {
        view,
        // As in CesiumJS the starry sky is black; but a background that lets the page through always does.
        background: if sky.stars && scene.background.0[3] == u8::MAX { [0, 0, 0, u8::MAX] } else { scene.background.0 },
        antialias: match scene.antialias {
            protocol::Antialias::None => Antialias::None,
            protocol::Antialias::Fxaa => Antialias::Fxaa,
            protocol::Antialias::Msaa4 => Antialias::Msaa4,
        },
        ephemeris,
        fog_density,
        sky,
        globe: farglobe_draw::Globe::default(),
        meshes: Vec::new(),
        shapes: Default::default(),
    }
}
