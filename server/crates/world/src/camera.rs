//! From a scene's `camera` to a view, and back.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, PI, TAU};

use farglobe_geo::{Body, Frustum, Place, Projection, Rectangle, Sphere, View, angles_of, rotation_of};
use farglobe_protocol::object::Kind;
use farglobe_protocol::stream::Pose;
use farglobe_protocol::{self as protocol, Bounds, Mode, Scene, Size};
use glam::{DMat3, DMat4, DQuat, DVec2, DVec3};
use serde_json::{Map, Value, json};

use crate::map_layer::MAP_EYE_HEIGHT;

/// From a target that has no size.
const DEFAULT_RANGE: f64 = 100.0;
/// As in CesiumJS. It also keeps a tiny model beyond the near plane.
const LEAST_FIT_RANGE: f64 = 1.0;
/// CesiumJS's home view frames this, over North America.
const HOME: [f64; 4] = [-95.0, -20.0, -70.0, 90.0];
/// Halfway along the meridian between the home view's edges.
const HOME_LATITUDE: f64 = 35.182;
/// On any other body, as in CesiumJS: the Moon's near side.
const HOME_ELSEWHERE: [f64; 4] = [-45.0, -45.0, 45.0, 45.0];
/// In equatorial radii.
const COLUMBUS_HOME: DVec3 = DVec3::new(0.0, -5.0 * FRAC_1_SQRT_2, 5.0 * FRAC_1_SQRT_2);

/// `fitted` is the ECEF sphere of the object that the camera fits or tracks.
pub(crate) fn view_of(scene: &Scene, size: Size, fitted: Option<Sphere>) -> View {
    if let Some(morph) = scene.morph {
        return crate::morph::view_between(scene, morph, size, fitted);
    }
    let (camera, projection, body) = (&scene.camera, scene.world(), scene.body);
    let pixels = size.pixels();
    let shape = DVec2::from(pixels.map(f64::from));
    let place = |p: protocol::Place| Place::from_degrees(p.longitude, p.latitude, p.height);
    let followed = camera.followed().and_then(|id| scene.objects.named(id));
    let is_rigid = followed.is_some_and(|(entry, _)| matches!(entry.object.kind, Kind::Model(..) | Kind::Tileset(..)));
    let framed = |Sphere { center, radius }| {
        let place = body.place_at(center);
        let poleward = (place.latitude.abs() + 0.5 * radius / body.polar_radius()).min(FRAC_PI_2);
        let stretched = radius * projection.stretch(Place { latitude: poleward, ..place }).max_element();
        (place, if is_rigid { radius } else { stretched.min(body.map_width() / 2.0).max(radius) })
    };
    let target = fitted.map(framed).or(camera.target.map(|p| (place(p), 0.0)));
    let posed = camera.pose.as_ref().map(|pose| posed(body, pose));
    let position = camera.position.map(place).or(posed.map(|(place, _)| place));
    let frustum = frustum_of(&camera.frustum, shape);
    let (eye, orientation, frustum) = if scene.mode == Mode::Map {
        let elongation = shape.max_element() / shape.min_element();
        let (center, width) = match (position, target) {
            (Some(position), _) => (position, position.height.max(0.001)),
            (_, Some((target, radius))) => (target, range(camera, radius, 1.5 * elongation)),
            _ => map_home(shape, projection),
        };
        let mut eye = projection.project(Place { height: MAP_EYE_HEIGHT, ..center });
        eye.x -= (eye.x / body.map_width()).round() * body.map_width();
        let frustum = if frustum.orthographic { frustum } else { centered(true, shape / shape.x * width / 2.0) };
        (eye, DMat3::IDENTITY, frustum)
    } else {
        // An orthographic camera stands where the default one would.
        let lens = if frustum.orthographic { frustum_of(&protocol::Camera::default().frustum, shape) } else { frustum };
        let tangents = (lens.max - lens.min) / 2.0;
        let (anchor, distance, usual_pitch) = match (position, target) {
            (Some(position), _) => (position, 0.0, -FRAC_PI_2),
            (_, Some((target, radius))) => {
                let usual = range(camera, radius, 1.0 / tangents.min_element());
                (target, camera.range.unwrap_or(usual.max(clear_range(camera, frustum))), -FRAC_PI_2)
            }
            _ if projection.is_globe() => (globe_home(body, tangents), 0.0, -FRAC_PI_2),
            _ => (projection.unproject(COLUMBUS_HOME * body.equatorial_radius()), 0.0, -FRAC_PI_4),
        };
        let pitch = camera.pitch.map_or(usual_pitch, |pitch| pitch.0.to_radians());
        let rotation = rotation_of(camera.heading.0.to_radians(), pitch, camera.roll.0.to_radians());
        let orientation = projection.world_from_local(anchor) * posed.map_or(rotation, |(_, rotation)| rotation);
        (projection.project(anchor) + orientation.z_axis * distance, orientation, frustum)
    };
    View {
        projection,
        eye,
        orientation,
        frustum,
        size: pixels,
        pixel_ratio: size.pixel_ratio,
        setback: 0.0,
        far: f64::INFINITY,
    }
}

/// Its place, and its axes in the east, north and up there.
pub(crate) fn posed(
    body: Body,
    protocol::PoseMatrix { matrix, origin, axes }: &protocol::PoseMatrix,
) -> (Place, DMat3) {
    let outer = origin
        .map(|place| place.on_earth())
        .map_or(DMat4::IDENTITY, |place| DMat4::from_mat3_translation(place.ecef_from_local(), body.point_at(place)));
    let ecef_from_camera = outer * DMat4::from_cols_array(&matrix.map(|number| number.0));
    let flip = if *axes == Some(protocol::CameraAxes::Opencv) { -1.0 } else { 1.0 };
    let turn = DMat3::from_mat4(ecef_from_camera) * DMat3::from_diagonal(DVec3::new(1.0, flip, flip));
    let place = body.place_at(ecef_from_camera.w_axis.truncate());
    (place, body.globe().world_from_local(place).transpose() * DMat3::from_quat(DQuat::from_mat3(&turn).normalize()))
}

pub fn pose_of(mode: Mode, view: &View) -> Pose {
    let view = &View { eye: view.standpoint(), ..*view };
    let mut place = view.place();
    if mode == Mode::Map {
        place.longitude = (place.longitude + PI).rem_euclid(TAU) - PI;
        place.height = view.frustum.max.x - view.frustum.min.x;
    }
    // Without the last, noisy digits, north is 0 and not 359.99999999999994.
    let tidy = |value: f64| (value * 1e10).round() / 1e10 + 0.0;
    let [heading, pitch, roll] = angles_of(view.local_rotation()).map(|angle| tidy(angle.to_degrees()));
    let [longitude, latitude, height] = place.to_degrees();
    Pose {
        position: [tidy(longitude), tidy(latitude), (height * 1e6).round() / 1e6],
        heading: heading % 360.0,
        pitch,
        roll,
    }
}

/// The `camera` that gives `scene` this view.
pub fn camera_of(scene: &Scene, view: &View) -> Map<String, Value> {
    let Pose { position, heading, pitch, roll } = pose_of(scene.mode, view);
    let on_map =
        |[longitude, latitude, height]: [f64; 3]| [longitude.clamp(-360.0, 360.0), latitude.clamp(-90.0, 90.0), height];
    let mut members = vec![("heading", json!(heading)), ("pitch", json!(pitch)), ("roll", json!(roll))];
    // In Columbus view the eye can be beyond the map's edge, where there are no places.
    match focus_of(view).filter(|_| scene.mode == Mode::Columbus && on_map(position) != position) {
        Some(focus) => {
            let target = on_map(view.projection.unproject(focus).to_degrees());
            members.extend([("target", json!(target)), ("range", json!(view.depth_of(focus)))]);
        }
        None => members.insert(0, ("position", json!(on_map(position)))),
    }
    let Frustum { min, max, .. } = view.frustum;
    members.extend(match scene.camera.frustum {
        protocol::Frustum::Orthographic(_) => {
            Some(("frustum", json!({"type": "orthographic", "width": max.x - min.x})))
        }
        protocol::Frustum::OrthographicOffCenter(_) => Some((
            "frustum",
            json!({"type": "orthographicOffCenter", "left": min.x, "right": max.x, "bottom": min.y, "top": max.y}),
        )),
        _ => None,
    });
    members.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// Where the line of sight meets height 0.
pub(crate) fn focus_of(view: &View) -> Option<DVec3> {
    let sight = farglobe_geo::Ray { origin: view.eye, direction: view.forward() };
    view.projection.descends_to(&sight, 0.0).map(|depth| sight.at(depth))
}

/// The `camera` that looks straight down on all of a rectangle, north up. `ground` is the height that it is taken to have.
pub fn framing(scene: &Scene, size: Size, bounds: Bounds, ground: f64) -> Map<String, Value> {
    let area = Rectangle::from_degrees(bounds.0);
    let (view, mut center) = (view_of(scene, size, None), area.place(0.5, 0.5, ground));
    if let Projection::Flat(_, map) = view.projection {
        center.latitude = map.latitude(f64::midpoint(map.northing(area.south), map.northing(area.north)));
    }
    center.longitude = (center.longitude + PI).rem_euclid(TAU) - PI;
    let area = area.shifted(center.longitude - f64::midpoint(area.west, area.east));
    let (projection, half) = (view.projection, (view.frustum.max - view.frustum.min) / 2.0);
    let local_from_world = projection.world_from_local(center).transpose();
    let sample = |i: u8| area.place(f64::from(i % 9) / 8.0, f64::from(i / 9) / 8.0, ground);
    let points = (0..81).map(|i| local_from_world * (projection.project(sample(i)) - projection.project(center)));
    let spans = points.map(|point| ((point.truncate().abs() / half).max_element(), point.z));
    let above = |height: f64| view.placed(Place { height: ground + height, ..center }, DMat3::IDENTITY);
    let framed = if view.frustum.orthographic {
        let scale = spans.fold(0.0, |most, (span, _)| span.max(most));
        let frustum = Frustum { min: view.frustum.min * scale, max: view.frustum.max * scale, ..view.frustum };
        View { frustum, ..above((2.0 * half.x * scale).max(MAP_EYE_HEIGHT)) }
    } else {
        above(spans.fold(0.0, |most, (span, rise)| (span + rise).max(most)))
    };
    camera_of(scene, &framed)
}

fn range(camera: &protocol::Camera, radius: f64, radii: f64) -> f64 {
    camera.range.unwrap_or(if radius > 0.0 { (radius * radii).max(LEAST_FIT_RANGE) } else { DEFAULT_RANGE })
}

/// From which an orthographic view begins well above its target's level, all over. Nearer, it would cut into the ground.
fn clear_range(camera: &protocol::Camera, frustum: Frustum) -> f64 {
    const LEAST_SINE: f64 = 0.1;
    let reach = frustum.min.abs().max(frustum.max.abs()).length();
    let sine = camera.pitch.map_or(1.0, |pitch| -pitch.0.to_radians().sin());
    if frustum.orthographic { 1.5 * reach / sine.max(LEAST_SINE) } else { 0.0 }
}

fn centered(orthographic: bool, half: DVec2) -> Frustum {
    Frustum { orthographic, min: -half, max: half }
}

fn frustum_of(frustum: &protocol::Frustum, shape: DVec2) -> Frustum {
    use protocol::Frustum::{Orthographic, OrthographicOffCenter, Perspective, PerspectiveOffCenter, Pinhole};
    match frustum {
        Perspective(lens) => centered(false, shape / shape.max_element() * (lens.fov.to_radians() / 2.0).tan()),
        Orthographic(lens) => centered(true, shape / shape.x * lens.width / 2.0),
        Pinhole(lens) => {
            let calibrated = lens.width.zip(lens.height).map_or(shape, |(width, height)| DVec2::new(width.0, height.0));
            let (focal, principal) =
                (DVec2::new(lens.fx, lens.fy), DVec2::new(lens.cx.0, calibrated.y - 1.0 - lens.cy.0) + 0.5);
            Frustum { orthographic: false, min: -principal / focal, max: (calibrated - principal) / focal }
        }
        PerspectiveOffCenter(planes) | OrthographicOffCenter(planes) => Frustum {
            orthographic: matches!(frustum, OrthographicOffCenter(_)),
            min: DVec2::new(planes.left, planes.bottom),
            max: DVec2::new(planes.right, planes.top),
        },
    }
}

fn home(body: Body) -> Rectangle {
    Rectangle::from_degrees(if body == Body::Earth { HOME } else { HOME_ELSEWHERE })
}

/// Half as far again from the body's centre as the nearest place that sees all of the home rectangle.
fn globe_home(body: Body, tangents: DVec2) -> Place {
    let area = home(body);
    let (latitude, widest) = if body == Body::Earth { (HOME_LATITUDE, 0.0) } else { (0.0, 0.5) };
    let center = Place { latitude: latitude.to_radians(), ..area.place(0.5, 0.5, 0.0) };
    let local_from_ecef = center.ecef_from_local().transpose();
    let height_to_see = |(u, v)| {
        let local: DVec3 = local_from_ecef * (body.point_at(area.place(u, v, 0.0)) - body.point_at(center));
        (local.truncate().abs() / tangents).max_element() + local.z
    };
    let height = [(0.0, 0.0), (0.0, widest), (0.5, 0.0), (0.5, 1.0)].map(height_to_see).into_iter().fold(0.0, f64::max);
    body.place_at(body.point_at(Place { height, ..center }) * 1.5)
}

fn map_home(shape: DVec2, projection: Projection) -> (Place, f64) {
    let [min, max] = [0.0, 1.0].map(|corner| projection.project(home(projection.body()).place(corner, corner, 0.0)));
    (projection.unproject(min.midpoint(max)), ((max - min).truncate() / shape).max_element() * shape.max_element())
}

#[cfg(test)]
pub(crate) mod tests {
    use serde_json::{Value, json};

    use super::*;

    pub(crate) fn view(scene: &Value) -> View {
        view_of(&Scene::from_json(scene).unwrap(), Size { width: 400, height: 200, pixel_ratio: 1.0 }, None)
    }

    #[test]
    fn a_target_is_at_the_centre_and_at_its_range() {
        for mode in ["3d", "columbus"] {
            let camera = json!({"target": [8, 47, 300], "range": 900, "heading": 70, "pitch": -30, "roll": 10});
            let view = view(&json!({"mode": mode, "camera": camera}));
            let target = view.projection.project(Place::from_degrees(8.0, 47.0, 300.0));
            assert!(view.ray(DVec2::new(200.0, 100.0)).at(900.0).distance(target) < 1e-6);
            assert!((view.place().height - 750.0).abs() < 0.1);
        }
    }

    #[test]
    fn a_view_survives_becoming_a_camera() {
        for scene in [
            json!({"camera": {"target": [8, 47], "range": 9e5, "heading": 70, "pitch": -30, "roll": 10}}),
            json!({"camera": {"frustum": {"type": "orthographic", "width": 5e6}}}),
            json!({"mode": "columbus"}),
            json!({"mode": "2d"}),
        ] {
            let (before, document) = (view(&scene), protocol::Document::new(scene.clone()).unwrap());
            let after = view(&json!(document.seen_by(camera_of(document.scene(), &before)).unwrap()));
            let corner = |view: &View| view.ray(DVec2::ZERO).at(1e6);
            assert!(corner(&before).distance(corner(&after)) < 1e-3, "{scene}");
        }
    }

    #[test]
    fn fov_spans_the_longer_side() {
        let scene = Scene::from_json(&json!({"camera": {"frustum": {"fov": 90}}})).unwrap();
        let half = |width, height| view_of(&scene, Size { width, height, pixel_ratio: 1.0 }, None).frustum.max;
        assert!(half(200, 100).abs_diff_eq(DVec2::new(1.0, 0.5), 1e-12));
        assert!(half(100, 200).abs_diff_eq(DVec2::new(0.5, 1.0), 1e-12));
    }

    #[test]
    fn in_2d_the_height_is_the_width_of_the_view() {
        let view = view(&json!({"mode": "2d", "camera": {"position": [0, 0, 5000]}}));
        assert_eq!(view.ray(DVec2::new(400.0, 0.0)).origin.truncate(), DVec2::new(2500.0, 1250.0));
    }
}
