//! Choosing what answers a query: the finest terrain under places, and all that lies along rays.

use std::sync::Arc;

use farglobe_content::Demand;
use farglobe_draw::{DrawList, Frame, Pane};
use farglobe_geo::{Body, Ephemeris, Frustum, Place, Ray, View};
use farglobe_protocol::{Mode, Scene};
use glam::{DMat3, DVec2, DVec3};

use crate::Selection;
use crate::globe::{Heights, OpenGlobe};
use crate::objects::{AlongRays, Staging};
use crate::pass::{Aim, Outcome, Pass};
use crate::pick::is_bare;
use crate::select::{RaySight, Vantage, turn_of};

const ONE_PIXEL: [[u32; 2]; 2] = [[0; 2], [1; 2]];
/// Of the most that one view may draw: what a batch of rays may take of the render thread, for which others wait.
const SHARE_OF_A_VIEW: f64 = 0.1;
/// Of clipping polygons, in a batch. Each ray has its own copy on the GPU.
const MOST_EDGES: f64 = 1e6;

#[derive(Debug, Clone, Copy)]
pub struct Cast {
    /// In ECEF, with a unit direction.
    pub ray: Ray,
    pub length: f64,
}

/// What some rays have in common.
#[derive(Clone)]
pub struct Casting {
    pub width: f64,
    pub excluded: Arc<[String]>,
    pub meets_globe: bool,
    pub is_partial: bool,
}

fn on_globe(scene: &Scene) -> Scene {
    Scene { mode: Mode::Globe, morph: None, ..scene.clone() }
}

/// Whether the globe is shown or not.
pub fn terrain_heights(scene: &Scene, places: &[Place], is_partial: bool, demand: &mut Demand) -> Outcome<Vec<f64>> {
    let mut scene = on_globe(scene);
    scene.globe.show = true;
    Pass::run(demand, Aim::within(is_partial, ONE_PIXEL), |pass| {
        let globe = OpenGlobe::new(&scene, pass);
        let mut heights = Heights::new(globe.as_ref(), None);
        places.iter().map(|&place| heights.under(place, pass)).collect()
    })
}

impl Cast {
    /// It ends where it has surely met the globe.
    pub fn stopped(self, scene: &Scene) -> Self {
        let exaggeration = scene.exaggeration_on_globe();
        let lowest = if is_bare(scene) { exaggeration.of(0.0) } else { -exaggeration.tallest_ground() };
        let end =
            scene.body.globe().descends_to(&self.ray, lowest).filter(|_| scene.globe.show && !scene.globe.is_clipped());
        Self { length: end.map_or(self.length, |end| self.length.min(end + 1e-3)), ..self }
    }

    fn view(&self, body: Body, width: f64) -> View {
        let (back, half) = (-self.ray.direction, DVec2::splat(width / 2.0));
        let (right, up) = back.any_orthonormal_pair();
        let frustum = Frustum { orthographic: true, min: -half, max: half };
        View {
            projection: body.globe(),
            eye: self.ray.origin,
            orientation: DMat3::from_cols(right, up, back),
            frustum,
            size: [1; 2],
            pixel_ratio: 1.0,
            setback: 0.0,
            far: f64::INFINITY,
        }
    }
}

fn edges_in(list: &DrawList) -> usize {
    let objects =
        list.meshes.chunk_by(|a, b| Arc::ptr_eq(&a.look, &b.look)).filter_map(|own| own[0].look.clipping.as_ref());
    let cutouts = objects.chain(list.globe.clipping.as_deref()).filter_map(|clipping| clipping.cutout.as_ref());
    cutouts.flat_map(|cutout| &cutout.strips).map(Vec::len).sum()
}

/// A pane of one pixel for each of the first rays: at least one, and fewer than all if they meet much. They are cast on
/// the globe, whatever the mode.
pub fn select_rays(
    scene: &Scene,
    casts: &[Cast],
    casting: &Casting,
    ephemeris: Ephemeris,
    demand: &mut Demand,
) -> Outcome<Selection> {
    let scene = Arc::new(on_globe(scene));
    Pass::run(demand, Aim::within(casting.is_partial, ONE_PIXEL), |pass| {
        let (globe, turn) = (OpenGlobe::new(&scene, pass), turn_of(&scene, &ephemeris));
        // The bare ellipsoid is met by geometry.
        let terrain = globe.as_ref().filter(|_| casting.meets_globe && !is_bare(&scene));
        let staging = &mut Staging::new(&scene, turn, Heights::new(globe.as_ref(), None), pass);
        let along = |cast: &Cast, pass: &Pass| {
            let list = DrawList::empty(cast.view(scene.body, casting.width), ephemeris);
            let mut vantage = Vantage::new(&scene, list.view, DVec3::ZERO, 0.0, 1.0, pass);
            vantage.ray = Some(RaySight { length: cast.length });
            (vantage, list)
        };
        let (first, mut scratch) = along(&casts[0], staging.pass);
        let (objects, mut share) = (AlongRays::new(staging, &first, &casting.excluded, &mut scratch), 0.0);
        staging.pass.count_afresh();
        let pane = |(cast, x): (&Cast, u32)| {
            (share < SHARE_OF_A_VIEW).then_some(())?;
            let (vantage, mut list) = along(cast, staging.pass);
            terrain.iter().for_each(|globe| globe.select(&vantage, staging.pass, &mut list.globe));
            objects.select(staging, &vantage, &mut list);
            share += staging.pass.count_afresh() + SHARE_OF_A_VIEW * edges_in(&list) as f64 / MOST_EDGES;
            Some(Pane { corner: [x, 0], list })
        };
        let panes = Vec::from_iter(casts.iter().zip(0..).map_while(pane));
        let (view, scenes) = (panes[0].list.view, vec![scene.clone(); panes.len()]);
        let frame = Frame { size: [panes.len() as u32, 1], background: [0; 4], panes, overlays: None };
        Selection { frame, scenes, view, is_aimed: true, followed: None }
    })
}
