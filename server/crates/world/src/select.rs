//! Choosing everything that one view of a scene draws.

use farglobe_draw::{Bare, DrawList, Sky, fog_cover};
use farglobe_geo::{EarthTurn, Ephemeris, Place, SidePlanes, Sphere, Sweep, View, Volume};
use farglobe_protocol::frame::{DebugColors, Effect, NoSettings, OverrideMaterial, PassName};
use farglobe_protocol::{Antialias, Exaggeration, Mode, Problem, Scene, Size};
use glam::DVec3;

use crate::camera::view_of;
use crate::globe::{Heights, OpenGlobe};
use crate::objects::{self, Staging, sphere_of};
use crate::pass::Pass;
use crate::{debug, lighting};

/// Above this there is no fog.
const FOG_CEILING: f64 = 800_000.0;
const MAX_MAP_COPIES_EACH_SIDE: f64 = 4.0;

/// Where a scene's camera is.
#[derive(Clone, Copy)]
pub(crate) struct Aimed {
    pub(crate) view: View,
    /// False while the object that it follows has not loaded.
    pub(crate) is_known: bool,
    /// Where that object is, in ECEF.
    pub(crate) followed: Option<Sphere>,
}

/// A view with what culling needs. The 2D map repeats, so it has one of these for each copy in sight.
pub(crate) struct Vantage {
    pub(crate) view: View,
    pub(crate) place: Place,
    /// The part of `view` that is wanted.
    cropped: View,
    pub(crate) sides: SidePlanes,
    pub(crate) mode: Mode,
    pub(crate) exaggeration: Exaggeration,
    /// No ground is farther than this from the ellipsoid.
    pub(crate) tallest_ground: f64,
    /// From the copy that `view` looks at to where it is drawn.
    pub(crate) shift: DVec3,
    pub(crate) fog_density: f64,
    /// That of a still. Signs are drawn for it, so that a moving view needs none of its own.
    pub(crate) full_pixel_ratio: f64,
    coarseness: f64,
    /// With shadows: what else has to be listed, because it may cast one into the view.
    sweep: Option<Sweep>,
    pub(crate) ray: Option<RaySight>,
}

/// A view one pixel wide, which sees surfaces alone, in all their detail.
#[derive(Clone)]
pub(crate) struct RaySight {
    pub(crate) length: f64,
}

impl Vantage {
    pub(crate) fn new(
        scene: &Scene,
        view: View,
        shift: DVec3,
        fog_density: f64,
        full_pixel_ratio: f64,
        pass: &Pass,
    ) -> Self {
        let view = View { eye: view.eye - shift, ..view };
        let cropped = pass.aim.picked.or(pass.aim.part).map_or(view, |[corner, size]| view.cropped(corner, size));
        // What is above the 2D map's eye is brought down.
        let raised = DVec3::Z * if scene.mode == Mode::Map { 1e10 } else { 0.0 };
        let sides = View { eye: cropped.eye + raised, ..cropped }.side_planes();
        let (place, mode, coarseness) = (view.place(), scene.mode, pass.aim.effort.coarseness);
        let (exaggeration, tallest_ground) = (scene.exaggeration(), scene.exaggeration().tallest_ground());
        Self {
            view,
            place,
            cropped,
            sides,
            mode,
            exaggeration,
            tallest_ground,
            shift,
            fog_density,
            full_pixel_ratio,
            coarseness,
            sweep: None,
            ray: None,
        }
    }

    pub(crate) fn may_see(&self, volume: &Volume) -> bool {
        let is_reached =
            |ray: &RaySight| self.view.depth_of(volume.center()) - volume.reach(self.view.forward()) <= ray.length;
        self.sides.may_see(volume) && self.ray.as_ref().is_none_or(is_reached)
    }

    pub(crate) fn may_be_shaded_by(&self, volume: &Volume) -> bool {
        self.sweep.as_ref().is_some_and(|sweep| sweep.may_shade(volume))
    }

    fn expect_shadows(&mut self, list: &DrawList) {
        self.sweep =
            list.shadows.map(|shadows| Sweep::new(&self.cropped, list.light.world, shadows.distance, shadows.drop));
    }

    /// A geometric error in CSS pixels, less `relief` pixels where fog of `density` covers it fully.
    pub(crate) fn screen_error(&self, error: f64, distance: f64, density: f64, relief: f64) -> f64 {
        if self.ray.is_some() {
            return f64::INFINITY;
        }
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

pub(crate) fn turn_of(scene: &Scene, ephemeris: &Ephemeris) -> EarthTurn {
    EarthTurn { body: scene.body, unix_seconds: scene.time.unix_seconds, ecef_from_stars: ephemeris.ecef_from_stars }
}

/// For a picture of so many of its own pixels.
pub(crate) fn aim(
    scene: &Scene,
    [width, height]: [u32; 2],
    pixel_ratio: f64,
    ephemeris: &Ephemeris,
    pass: &mut Pass,
) -> Aimed {
    let followed = scene.camera.followed().and_then(|id| {
        let globe = OpenGlobe::new(scene, pass);
        sphere_of(id, &mut Staging::new(scene, turn_of(scene, ephemeris), Heights::new(globe.as_ref(), None), pass))
    });
    let is_known = followed.is_some() == scene.camera.followed().is_some();
    if !is_known && pass.report.is_complete() {
        let cause = format!("nothing of {:?} is there at this time", scene.camera.followed().unwrap_or_default());
        pass.report.failures.push(Problem::new(422, format!("{}: {cause}", scene.camera.followed_field())));
    }
    Aimed {
        view: View { pixel_ratio, ..view_of(scene, Size { width, height, pixel_ratio: 1.0 }, followed) },
        is_known,
        followed,
    }
}

/// `view` may have fewer pixels than `full`, the view of a still. `globe` is the scene's.
pub(crate) fn select_view(
    scene: &Scene,
    globe: Option<&OpenGlobe>,
    [view, full]: [View; 2],
    ephemeris: Ephemeris,
    pass: &mut Pass,
) -> DrawList {
    let mut list = settings_of(scene, view, ephemeris, pass);
    if globe.filter(|_| scene.globe.show).is_some_and(|globe| globe.is_over(scene, view, pass)) {
        (list.globe.is_seen_from_below, list.fog_density) = (true, 0.0);
        if scene.globe.translucent().is_none() {
            list.sky = Sky::default();
        }
    }
    let [frozen, outlined] = [&scene.debug.freeze, &scene.debug.frustum].map(|camera| {
        let seen = aim(&scene.seen_by(camera.as_ref()?), full.size, full.pixel_ratio, &ephemeris, pass).view;
        Some(View { size: view.size, pixel_ratio: view.pixel_ratio, ..seen })
    });
    for shift in map_copies(scene, &view) {
        let mut vantage = Vantage::new(scene, view, shift, list.fog_density, full.pixel_ratio, pass);
        let chooser = frozen.map(|view| Vantage {
            sides: View { eye: view.eye - shift, ..view }.side_planes(),
            ..Vantage::new(scene, view, shift, fog_density(scene, &view), full.pixel_ratio, pass)
        });
        vantage.expect_shadows(&list);
        if let Some(globe) = globe.filter(|_| scene.globe.show) {
            globe.select(chooser.as_ref().unwrap_or(&vantage), pass, &mut list.globe);
        }
        lighting::find_floor(scene, &mut list);
        vantage.expect_shadows(&list);
        let mut staging = Staging::new(scene, turn_of(scene, &ephemeris), Heights::new(globe, Some(&vantage)), pass);
        objects::select(&mut staging, &vantage, chooser.as_ref().unwrap_or(&vantage), &mut list);
    }
    if pass.aim.picked.is_none() {
        debug::mark(&scene.debug, outlined, full.pixel_ratio, pass, &mut list);
    }
    list
}

fn map_copies(scene: &Scene, view: &View) -> impl Iterator<Item = DVec3> + use<> {
    let limit = if scene.mode == Mode::Map { MAX_MAP_COPIES_EACH_SIDE } else { 0.0 };
    let width = scene.body.map_width();
    let copy_at = |x: f64| ((view.eye.x + x) / width).round().clamp(-limit, limit) as i32;
    (copy_at(view.frustum.min.x)..=copy_at(view.frustum.max.x)).map(move |copy| DVec3::X * f64::from(copy) * width)
}

/// Below any ground there is no sky to see.
fn is_on_globe(scene: &Scene, view: &View) -> bool {
    view.projection.is_globe() && view.place().height > -scene.exaggeration().tallest_ground()
}

/// CesiumJS's rule: fog thins with height, and as the camera turns from the horizon. An orthographic view has no sky to
/// stand for what it would hide.
fn fog_density(scene: &Scene, view: &View) -> f64 {
    let height = view.place().height;
    let has_air = is_on_globe(scene, view) && height <= FOG_CEILING && !view.frustum.orthographic;
    scene.environment.fog.as_ref().filter(|_| has_air).map_or(0.0, |fog| {
        let levelness = 1.0 - view.forward().dot(view.eye.normalize()).abs();
        fog.density.0 * 0.001 * (height / FOG_CEILING).max(1e-4).powf(-0.59) * levelness
    })
}

/// A list with nothing in it yet.
fn settings_of(scene: &Scene, view: View, ephemeris: Ephemeris, pass: &Pass) -> DrawList {
    let (environment, debug, may_antialias) = (&scene.environment, &scene.debug, pass.aim.effort.may_antialias);
    let has_sky = is_on_globe(scene, &view) && !view.frustum.orthographic;
    let sky = Sky {
        atmosphere: has_sky && environment.atmosphere,
        stars: has_sky && environment.stars,
        sun: has_sky && environment.sun,
        moon: has_sky && environment.moon.is_some(),
    };
    let is_drawn =
        |name| pass.aim.picked.is_none() && debug.passes.as_ref().is_none_or(|passes| passes.contains(&name));
    let smoothing = (scene.antialias == Antialias::Fxaa && may_antialias).then_some(Effect::Fxaa(NoSettings {}));
    let effects = scene.post_processing.iter().map(|effect| objects::with_members(effect, scene)).chain(smoothing);
    let bare = match (&scene.override_material, debug.colors) {
        (Some(OverrideMaterial::Clay(clay)), _) => Some(Bare::Clay(clay.color.0)),
        (Some(OverrideMaterial::Wireframe(wires)), _) => Some(Bare::Flat(wires.color.0)),
        (Some(OverrideMaterial::Normals(_)), _) => Some(Bare::Normals),
        (None, colors) => colors.map(|colors| match colors {
            DebugColors::Tiles => Bare::TileColors,
            DebugColors::Draws => Bare::DrawColors,
            DebugColors::Depth => Bare::DepthColors,
        }),
    };
    let (light, is_all_round) = (lighting::light_of(scene, &view, &ephemeris), pass.aim.is_all_round);
    let fogged = if is_all_round { view.placed(view.place(), farglobe_geo::rotation_of(0.0, 0.0, 0.0)) } else { view };
    DrawList {
        // As in CesiumJS the starry sky is black; but a background that lets the page through always does.
        background: if sky.stars && scene.background.0[3] == u8::MAX { [0, 0, 0, u8::MAX] } else { scene.background.0 },
        is_multisampled: scene.antialias == Antialias::Msaa4 && may_antialias,
        light,
        shadows: lighting::shadows_of(scene, &view, &light).filter(|_| is_drawn(PassName::Shadows)),
        hdr: scene.hdr,
        effects: effects.filter(|_| is_drawn(PassName::PostProcessing)).collect(),
        bare,
        is_wireframe: debug.wireframe || matches!(bare, Some(Bare::Flat(_))),
        passes: debug.passes.clone(),
        fog_density: fog_density(scene, &fogged),
        is_all_round,
        sky,
        ..DrawList::empty(view, ephemeris)
    }
}
