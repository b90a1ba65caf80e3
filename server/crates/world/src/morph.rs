//! The view part of the way from one mode's to another's.

use std::f64::consts::{PI, TAU};

use farglobe_geo::{Frustum, Place, Sphere, View, angles_of};
use farglobe_protocol::{Mode, Morph, Scene, Size};
use glam::{DMat3, DQuat, DVec2, DVec3, FloatExt};
use serde_json::{Map, Value, json};

use crate::camera::{focus_of, posed, view_of};

/// Towards 2D the eye backs away to at most this many times its distance. Farther off, f32 would show.
const LONGEST_DOLLY: f64 = 200.0;

/// The sine of the least angle down at which what is in the middle of the picture is worth keeping there.
const LEAST_DIP: f64 = 0.05;

/// A view in terms that mean the same in every mode.
struct Stance {
    /// What the camera is placed by: longitude, latitude and height.
    anchor: DVec3,
    /// From looking down there with north up: the tilt, and after it the turn about the vertical. Heading, pitch and
    /// roll would not do, since they jump by half a turn at straight down.
    tilt: DQuat,
    turn: DQuat,
    /// To the plane that keeps its size through a dolly zoom: from the anchor, and from the eye.
    ahead: f64,
    depth: f64,
    /// The picture's corners in that plane.
    window: [DVec2; 2],
}

impl Stance {
    fn new(scene: &Scene, mode: Mode, view: &View, fitted: Option<Sphere>) -> Self {
        let (camera, projection) = (&scene.camera, view.projection);
        let target = fitted.map(|sphere| scene.body.place_at(sphere.center)).or(camera.target.map(|at| at.on_earth()));
        let posed = camera.pose.as_ref().map(|pose| posed(scene.body, pose).0);
        let (mut anchor, ahead) = match (camera.position.map(|at| at.on_earth()).or(posed), target) {
            (Some(position), _) => (position, position.height.max(1.0)),
            (_, Some(target)) => (target, 0.0),
            _ => (projection.unproject(focus_of(view).unwrap_or(view.eye)), 0.0),
        };
        if mode != Mode::Columbus && anchor.longitude.abs() > PI {
            anchor.longitude -= TAU.copysign(anchor.longitude);
        }
        let depth = view.depth_of(projection.project(anchor)) + ahead;
        let Frustum { orthographic, min, max } = view.frustum;
        let rotation = DQuat::from_mat3(&(projection.world_from_local(anchor).transpose() * view.orientation));
        let turn = DQuat::from_rotation_z(2.0 * rotation.z.atan2(rotation.w));
        Self {
            anchor: DVec3::new(anchor.longitude, anchor.latitude, anchor.height),
            tilt: turn.inverse() * rotation,
            turn,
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
    let rotation = a.turn.slerp(b.turn, along) * a.tilt.slerp(b.tilt, along);
    let orientation = projection.world_from_local(anchor) * DMat3::from_quat(rotation.normalize());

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

/// The `camera` that gives the same view by a `target`, which a morph keeps in the middle of the picture. `touched` is
/// what lies there. `None` if that would gain nothing.
pub fn camera_about(view: &View, touched: DVec3) -> Option<Map<String, Value>> {
    let (projection, range) = (view.projection, view.depth_of(touched));
    let target = projection.unproject(view.eye + view.forward() * range);
    let rotation = projection.world_from_local(target).transpose() * view.orientation;
    let [heading, pitch, roll] = angles_of(rotation).map(f64::to_degrees);
    let is_slanted = (LEAST_DIP..1.0 - 1e-9).contains(&rotation.z_axis.z);
    let camera =
        json!({"target": target.to_degrees(), "range": range, "heading": heading, "pitch": pitch, "roll": roll});
    camera.as_object().filter(|_| is_slanted && projection.covers(projection.project(target))).cloned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::camera::tests::view;

    #[test]
    fn from_the_home_view_north_stays_up() {
        for (to, fraction) in ["columbus", "2d"].into_iter().flat_map(|to| [0.1, 0.5, 0.9].map(|part| (to, part))) {
            let right = view(&json!({"morph": {"to": to, "fraction": fraction}})).local_rotation().x_axis;
            assert!(right.abs_diff_eq(DVec3::X, 1e-6), "{right} at {fraction} of the way to {to}");
        }
    }

    #[test]
    fn halfway_to_2d_the_camera_is_half_turned_half_tilted_and_twice_as_far_off() {
        // With this lens a view is as wide as it is deep, as in 2D.
        let lens = json!({"fov": 2.0 * 0.5f64.atan().to_degrees()});
        let camera = json!({"target": [8, 47], "range": 1000, "heading": 300, "pitch": -30, "frustum": lens});
        let view = view(&json!({"mode": "columbus", "camera": camera, "morph": {"to": "2d", "fraction": 0.5}}));
        let angles = DVec3::from(angles_of(view.orientation).map(f64::to_degrees));
        assert!(angles.abs_diff_eq(DVec3::new(330.0, -60.0, 0.0), 1e-6), "{angles}");
        let target = view.projection.project(Place::from_degrees(8.0, 47.0, 0.0));
        assert!(view.ray(DVec2::new(200.0, 100.0)).at(2000.0).distance(target) < 1e-4);
        assert!(
            (view.pixel_size(2000.0) - 2.5).abs() < 1e-9 && (view.standpoint().distance(target) - 1e3).abs() < 1e-4
        );
    }
}
