//! The view part of the way from one mode's to another's.

use std::f64::consts::{PI, TAU};

use farglobe_geo::{Frustum, Place, Sphere, View, angles_of, rotation_of};
use farglobe_protocol::{Mode, Morph, Scene, Size};
use glam::{DVec2, DVec3, FloatExt};

use crate::camera::{focus_of, view_of};

/// Towards 2D the eye backs away to at most this many times its distance. Farther off, f32 would show.
const LONGEST_DOLLY: f64 = 200.0;

/// A view in terms that mean the same in every mode.
struct Stance {
    /// What the camera is placed by: longitude, latitude and height.
    anchor: DVec3,
    /// Heading, pitch and roll there.
    angles: DVec3,
    /// To the plane that keeps its size through a dolly zoom: from the anchor, and from the eye.
    ahead: f64,
    depth: f64,
    /// The picture's corners in that plane.
    window: [DVec2; 2],
}

impl Stance {
    fn new(scene: &Scene, mode: Mode, view: &View, fitted: Option<Sphere>) -> Self {
        let (camera, projection) = (&scene.camera, view.projection);
        let target = fitted.map(|sphere| Place::from_ecef(sphere.center)).or(camera.target.map(|at| at.on_earth()));
        let (mut anchor, ahead) = match (camera.position, target) {
            (Some(position), _) => (position.on_earth(), position.height.max(1.0)),
            (_, Some(target)) => (target, 0.0),
            _ => (projection.unproject(focus_of(view).unwrap_or(view.eye)), 0.0),
        };
        if mode != Mode::Columbus && anchor.longitude.abs() > PI {
            anchor.longitude -= TAU.copysign(anchor.longitude);
        }
        let depth = view.depth_of(projection.project(anchor)) + ahead;
        let Frustum { orthographic, min, max } = view.frustum;
        Self {
            anchor: DVec3::new(anchor.longitude, anchor.latitude, anchor.height),
            angles: angles_of(projection.world_from_local(anchor).transpose() * view.orientation).into(),
            ahead,
            depth,
            window: [min, max].map(|corner| corner * if orthographic { 1.0 } else { depth }),
        }
    }

    fn width(&self) -> f64 {
        self.window[1].x - self.window[0].x
    }
}

pub(crate) fn view_between(scene: &Scene, morph: Morph, size: Size, fitted: Option<Sphere>) -> View {
    // The 2D map has no depth of its own, so it goes last.
    let modes = if morph.from == Mode::Map { [morph.to, morph.from] } else { [morph.from, morph.to] };
    let views = modes.map(|mode| view_of(&scene.in_mode(mode), size, fitted));
    let [a, mut b] = [0, 1].map(|end| Stance::new(scene, modes[end], &views[end], fitted));
    if modes[1] == Mode::Map {
        b.depth = a.depth * b.width() / a.width();
    }
    let (along, projection, orthographic) = (morph.share_of(modes[1]), scene.world(), views[0].frustum.orthographic);
    let [longitude, latitude, height] = a.anchor.lerp(b.anchor, along).into();
    let anchor = Place::new(longitude, latitude, height);
    let short_way = (b.angles - a.angles + PI).rem_euclid(DVec3::splat(TAU)) - PI;
    let [heading, pitch, roll] = (a.angles + short_way * along).into();
    let orientation = projection.world_from_local(anchor) * rotation_of(heading, pitch, roll);

    let usual_depth = a.depth.lerp(b.depth, along).max(1e-3);
    let dolly = if orthographic { 1.0 } else { (1.0 / (1.0 - morph.share_of(Mode::Map))).min(LONGEST_DOLLY) };
    let depth = usual_depth * dolly;
    let [min, max] = [0, 1].map(|i| a.window[i].lerp(b.window[i], along) / if orthographic { 1.0 } else { depth });
    View {
        projection,
        eye: projection.project(anchor) + orientation.z_axis * (depth - a.ahead),
        orientation,
        frustum: Frustum { orthographic, min, max },
        setback: depth - usual_depth,
        ..views[0]
    }
}
