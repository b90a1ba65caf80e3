use farglobe_protocol::stream::ClientMessage;
use farglobe_protocol::{Bounds, Document, Size};
use serde_json::{Value, json};

use super::*;
use crate::camera::tests::view;
use crate::{camera_of, framing, pose_of};

/// A pilot over the bare ellipsoid in a picture of 400 by 200, whose every view goes through a scene and back.
struct Rig {
    pilot: Pilot,
    document: Document,
    now: f64,
}

fn under(view: &View, pixel: [f64; 2]) -> Option<DVec3> {
    let ray = view.ray(pixel.into());
    view.projection.descends_to(&ray, 0.0).map(|depth| ray.at(depth))
}

impl Rig {
    fn new(scene: &Value) -> Self {
        let document = Document::new(scene.clone()).unwrap();
        Self { pilot: Pilot::new(document.scene().mode, view(scene), 0.0), document, now: 0.0 }
    }

    fn view(&self) -> View {
        view(&json!(self.document))
    }

    fn pose(&self) -> farglobe_protocol::stream::Pose {
        pose_of(self.document.scene().mode, &self.view())
    }

    fn wait(&mut self, seconds: f64) {
        for _ in 0..((seconds * 100.0).round() as u32).max(1) {
            self.now += seconds.min(0.01);
            self.pilot.catch_up(self.now);
            let stops_cameras = self.document.scene().globe.underground.is_none();
            if let Some(view) = self.pilot.settle(|_| Some(Ground { height: 0.0, is_loaded: true, stops_cameras })) {
                self.document = self.document.seen_by(camera_of(self.document.scene(), &view)).unwrap();
            }
        }
    }

    fn send(&mut self, message: Value) {
        match ClientMessage::from_json(message).1.unwrap() {
            ClientMessage::Pointer(event) => self.pilot.pointer(&event),
            ClientMessage::Wheel(event) => self.pilot.wheel(&event),
            ClientMessage::Keys(keys) => self.pilot.keys(&keys.held),
            other => panic!("{other:?}"),
        }
        if let Some(pixel) = self.pilot.wanted_grip() {
            self.pilot.grip(under(&self.pilot.view, pixel));
        }
        self.wait(0.0);
    }

    fn finger(&mut self, pointer: u32, phase: &str, at: [f64; 2]) {
        self.send(json!({"type": "pointer", "pointer": pointer, "phase": phase, "at": at}));
    }

    /// In a tenth of a second, with a `pause` before letting go.
    fn drag(&mut self, button: &str, modifier: Option<&str>, [from, to]: [[f64; 2]; 2], pause: f64) {
        self.send(json!({"type": "pointer", "phase": "down", "at": from, "button": button, "modifier": modifier}));
        for step in 1..=10 {
            self.wait(0.01);
            self.finger(0, "move", DVec2::from(from).lerp(to.into(), f64::from(step) / 10.0).into());
        }
        self.wait(pause);
        self.finger(0, "up", to);
    }

    /// How many pixels `point` is from lying under `pixel`.
    fn miss(&self, point: DVec3, pixel: [f64; 2]) -> f64 {
        let (view, wrapped) =
            (self.view(), |point: DVec3| point.with_x(point.x.rem_euclid(farglobe_geo::Body::Earth.map_width())));
        let found = under(&view, pixel).unwrap();
        wrapped(found).distance(wrapped(point)) / view.pixel_size(view.depth_of(found))
    }

    fn pixel_size_at(&self, point: DVec3) -> f64 {
        self.view().pixel_size(self.view().depth_of(point))
    }
}

const FROM: [f64; 2] = [220.0, 110.0];
const TO: [f64; 2] = [180.0, 130.0];

fn scenes() -> [Value; 8] {
    [
        json!({"camera": {"position": [10, 40, 9e6]}}),
        json!({"camera": {"position": [179.99, -30, 9000], "heading": 70, "pitch": -35}}),
        json!({"camera": {"position": [0, 89.9, 9e6]}}),
        json!({"camera": {"position": [0, 0, 9e6], "frustum": {"type": "orthographic", "width": 4e6}}}),
        json!({"mode": "columbus", "camera": {"target": [10, 40], "range": 5000, "pitch": -50}}),
        json!({"mode": "columbus"}),
        json!({"mode": "2d", "camera": {"position": [10, 40, 9e6]}}),
        json!({"mode": "2d", "camera": {"position": [179.9, 0, 9e6]}}),
    ]
}

#[test]
fn a_drag_keeps_the_ground_under_the_pointer() {
    for scene in scenes() {
        let mut rig = Rig::new(&scene);
        let anchor = under(&rig.view(), FROM).unwrap();
        rig.drag("left", None, [FROM, TO], 0.2);
        rig.wait(1.0);
        assert!(rig.miss(anchor, TO) < 0.1 && !rig.pilot.is_moving(), "{scene}");
    }
}

#[test]
fn the_wheel_and_a_pinch_zoom_to_the_pointer() {
    for (scene, pinches) in scenes().iter().flat_map(|scene| [(scene, false), (scene, true)]) {
        let mut rig = Rig::new(scene);
        let anchor = under(&rig.view(), FROM).unwrap();
        let (before, pitch) = (rig.pixel_size_at(anchor), rig.pose().pitch);
        if pinches {
            for (phase, spread) in [("down", 20.0), ("move", 30.0), ("move", 40.0), ("up", 40.0)] {
                rig.finger(1, phase, [FROM[0] - spread, FROM[1]]);
                rig.finger(2, phase, [FROM[0] + spread, FROM[1]]);
            }
        } else {
            rig.send(json!({"type": "wheel", "at": FROM, "delta": -300}));
        }
        rig.wait(1.0);
        assert!(rig.miss(anchor, FROM) < 0.1 && (rig.pixel_size_at(anchor) / before - 0.5).abs() < 0.01, "{scene}");
        assert!((rig.pose().pitch - pitch).abs() < 1e-4 || scene["camera"]["position"][1] == 89.9, "{scene}");
    }
}

#[test]
fn orbiting_and_tilting_go_round_the_picked_point() {
    for mode in ["3d", "columbus"] {
        for (button, modifier) in [("middle", None), ("left", Some("ctrl"))] {
            let mut rig = Rig::new(&json!({"mode": mode, "camera": {"position": [8, 47, 900], "pitch": -60}}));
            let anchor = under(&rig.view(), FROM).unwrap();
            // Half a turn is 200 pixels.
            rig.drag(button, modifier, [FROM, [270.0, 90.0]], 0.2);
            let pose = rig.pose();
            assert!(
                rig.miss(anchor, FROM) < 0.1 && (pose.heading - 45.0).abs() < 0.1 && (pose.pitch + 42.0).abs() < 0.1,
                "{pose:?}"
            );
        }
    }
}

#[test]
fn two_fingers_tilt_when_they_slide_and_turn_when_they_twist() {
    let gesture = |moves: [[f64; 2]; 2]| {
        let mut rig = Rig::new(&json!({"camera": {"position": [8, 47, 900]}}));
        for step in 0..=10 {
            for (finger, from) in [[160.0, 100.0], [240.0, 100.0]].into_iter().enumerate() {
                let at = DVec2::from(from) + DVec2::from(moves[finger]) * f64::from(step) / 10.0;
                rig.finger(finger as u32, if step == 0 { "down" } else { "move" }, at.into());
            }
        }
        rig.pose()
    };
    assert!((gesture([[0.0, -50.0], [0.0, -50.0]]).pitch + 45.0).abs() < 0.1);
    // A quarter turn clockwise puts west at the top.
    assert!((gesture([[40.0, -40.0], [-40.0, 40.0]]).heading - 270.0).abs() < 0.1);
}

#[test]
fn looking_turns_the_head_and_leaves_the_eye() {
    let mut rig = Rig::new(&json!({"camera": {"position": [8, 47, 900], "pitch": 0}}));
    let eye = rig.view().eye;
    rig.drag("left", Some("shift"), [[200.0, 100.0], [180.0, 100.0]], 0.0);
    rig.wait(1.0);
    // Twenty pixels, where 200 span the tangent of 30°.
    assert!(rig.view().eye.distance(eye) < 1e-6 && (rig.pose().heading - 3.31).abs() < 0.02);
}

#[test]
fn a_flick_coasts_to_rest_and_a_press_stops_it() {
    let flick = || {
        let mut rig = Rig::new(&json!({"mode": "2d", "camera": {"position": [0, 0, 4000]}}));
        rig.drag("left", None, [[250.0, 100.0], [200.0, 100.0]], 0.0);
        rig
    };
    let mut rig = flick();
    rig.wait(3.0);
    // At 10 m a pixel: 50 dragged, then 0.3 s at 500 a second, less what is below 40 a second.
    assert!((rig.view().eye.x - 1880.0).abs() < 10.0 && !rig.pilot.is_moving(), "{}", rig.view().eye);
    let mut rig = flick();
    rig.finger(0, "down", FROM);
    rig.wait(3.0);
    assert!((rig.view().eye.x - 500.0).abs() < 1.0);
}

#[test]
fn the_eye_sinks_through_ground_that_lets_it() {
    let mut rig = Rig::new(&json!({"camera": {"position": [0, 0, 10]}, "globe": {"underground": true}}));
    rig.send(json!({"type": "keys", "held": ["down"]}));
    rig.wait(1.0);
    assert!((rig.pose().position[2] + 10.0).abs() < 0.01, "near the ground it moves 20 m a second");
}

#[test]
fn keys_move_by_the_height_each_second_and_the_ground_stops_the_eye() {
    let mut rig = Rig::new(&json!({"camera": {"position": [0, 0, 1000], "heading": 90, "pitch": -20}}));
    rig.send(json!({"type": "keys", "held": ["forward"]}));
    rig.wait(2.0);
    assert!((rig.view().eye.y - 2000.0).abs() < 2.0 && rig.view().eye.z.abs() < 1.0);
    rig.send(json!({"type": "keys", "held": ["down"]}));
    rig.wait(9.0);
    rig.send(json!({"type": "keys", "held": []}));
    assert!((rig.pose().position[2] - CLEARANCE).abs() < 1e-3 && !rig.pilot.is_moving());
}

#[test]
fn a_flight_climbs_goes_the_short_way_and_ends_where_it_should() {
    for mode in ["3d", "columbus", "2d"] {
        let at = |longitude: f64| json!({"mode": mode, "camera": {"position": [longitude, 10, 3000], "pitch": -30}});
        let (mut rig, goal) = (Rig::new(&at(170.0)), view(&at(-170.0)));
        rig.pilot.await_flight();
        rig.pilot.fly(&goal, Some(2.0));
        rig.wait(1.0);
        let [longitude, _, height] = rig.pose().position;
        assert!((longitude.abs() - if mode == "columbus" { 0.0 } else { 180.0 }).abs() < 0.1 && height > 1e6, "{mode}");
        rig.wait(0.99);
        assert!(rig.pilot.is_bound() && rig.view().eye.distance(goal.eye) < 30.0, "{mode}");
        rig.wait(0.02);
        assert!(rig.pilot.has_landed());
    }
}

#[test]
fn a_framed_rectangle_just_fits() {
    for mode in ["3d", "columbus", "2d"] {
        let document = Document::new(json!({"mode": mode})).unwrap();
        let size = Size { width: 400, height: 200, pixel_ratio: 1.0 };
        let camera = framing(document.scene(), size, Bounds([10.0, -1.0, 16.0, 1.0]), 0.0);
        let view = view(&json!(document.seen_by(camera).unwrap()));
        let [west, east] =
            [0.0, 400.0].map(|x| view.projection.unproject(under(&view, [x, 100.0]).unwrap()).to_degrees()[0]);
        assert!((west - 10.0).abs() < 0.01 && (east - 16.0).abs() < 0.01, "{mode}: {west}, {east}");
    }
}

#[test]
fn no_input_leads_to_a_camera_that_a_scene_would_refuse() {
    let mut random = fastrand::Rng::with_seed(11);
    for scene in scenes() {
        let mut rig = Rig::new(&scene);
        for _ in 0..400 {
            let reach = random.choice([400.0, 400.0, 1e5]).unwrap();
            let at = [0, 1].map(|_| (random.f64() * 1.2 - 0.2) * reach);
            let message = match random.u8(..8) {
                0 => json!({"type": "wheel", "at": at, "delta": (random.f64() - 0.5) * reach}),
                1 => {
                    json!({"type": "keys", "held": Vec::from_iter(random.choice(["up", "down", "in", "out", "forward", "tiltUp"]).filter(|_| random.bool()))})
                }
                _ => json!({
                    "type": "pointer", "at": at, "pointer": random.u8(..3), "phase": random.choice(["down", "move", "move", "up", "cancel"]),
                    "button": random.choice(["left", "middle", "right"]), "modifier": random.choice([None, None, Some("shift")]),
                }),
            };
            rig.send(message);
            rig.wait(random.f64() * 0.1);
        }
    }
}
