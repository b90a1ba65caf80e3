//! A keyframe's camera, of whatever kind, as the numbers that a route blends.

use farglobe_geo::{Place, Ray};
use farglobe_protocol::{Camera, Frustum, Mode, Scene, parse};

use super::{Channels, HEADING, HEIGHT, LATITUDE, LEAST_LENGTH, LONGITUDE, PITCH, RANGE};
use crate::{Selection, camera_of};

/// Where a keyframe's camera is.
#[derive(Clone, Copy)]
pub struct Station(pub(super) Channels);

impl Station {
    /// `None` unless the camera says it all in numbers.
    pub fn written(scene: &Scene) -> Option<Self> {
        let camera = &scene.camera;
        let (place, range) = camera.position.map(|place| (place, 0.0)).or(camera.target.zip(camera.range))?;
        Some(Self::of(scene, [place.longitude, place.latitude, place.height], range, angles(scene)))
    }

    /// `None` if no numbers that a camera takes give that view.
    pub fn seen(scene: &Scene, selection: &Selection) -> Option<Self> {
        let (view, followed) = (&selection.view, selection.followed.map(|sphere| scene.body.place_at(sphere.center)));
        match followed.or(scene.camera.target.map(|place| place.on_earth())).filter(|_| scene.mode != Mode::Map) {
            Some(target) => Some(Self::of(
                scene,
                target.to_degrees(),
                view.eye.distance(view.projection.project(target)),
                angles(scene),
            )),
            None => {
                let camera = parse("camera", &camera_of(scene, view).into()).ok()?;
                Self::written(&scene.seen_by(&Camera { frustum: scene.camera.frustum.clone(), ..camera }))
            }
        }
    }

    /// A camera that looks straight down takes a target too if a neighbour has one, which then stays in sight as it tilts.
    pub(super) fn beside(self, scene: &Scene, neighbours: &[Self]) -> Channels {
        let (Self(mut values), world) = (self, scene.world());
        let is_below = |other: &&Self| other.0[RANGE] > 0.0 && other.0[HEIGHT] + 1.0 < values[HEIGHT];
        let other = neighbours.iter().find(is_below).filter(|_| values[RANGE] == 0.0 && values[PITCH] == -90.0);
        // From far out, straight down is a little off the vertical of the ground below.
        let place = Place::from_degrees(values[LONGITUDE], values[LATITUDE], values[HEIGHT]);
        let sight = Ray { origin: world.project(place), direction: -world.world_from_local(place).z_axis };
        if let Some(range) = other.and_then(|other| world.descends_to(&sight, other.0[HEIGHT])) {
            let target = world.unproject(sight.at(range));
            let way = world.world_from_local(target).transpose() * sight.direction;
            let (sin, cos) = values[HEADING].to_radians().sin_cos();
            [_, values[LATITUDE], values[HEIGHT]] = target.to_degrees();
            (values[RANGE], values[PITCH]) = (range, way.z.atan2(way.x * sin + way.y * cos).to_degrees());
        }
        values
    }

    fn of(
        scene: &Scene,
        [longitude, latitude, height]: [f64; 3],
        range: f64,
        [heading, pitch, roll]: [f64; 3],
    ) -> Self {
        // On the 2D map a position's height and a target's range are one thing, the view's width.
        let (height, range) =
            if scene.mode == Mode::Map && range == 0.0 { (0.0, height.max(LEAST_LENGTH)) } else { (height, range) };
        let (width, fov) = match &scene.camera.frustum {
            Frustum::Orthographic(lens) => (lens.width, 0.0),
            Frustum::Perspective(lens) => (0.0, lens.fov),
            _ => (0.0, 0.0),
        };
        Self([longitude, latitude, height, range, width, heading, pitch, roll, fov])
    }
}

fn angles(scene: &Scene) -> [f64; 3] {
    [scene.camera.heading.0, scene.camera.pitch.map_or(-90.0, |pitch| pitch.0), scene.camera.roll.0]
}
