//! Steering a camera by pointer, wheel, keyboard and flight. Time and what lies under the pointer are given to it.

mod fingers;
mod flight;
mod grip;
mod tether;

use std::collections::BTreeSet;
use std::f64::consts::{FRAC_PI_2, PI};

use farglobe_geo::{Place, Projection, Sphere, View};
use farglobe_protocol::stream::{Key, Pointer, Wheel};
use farglobe_protocol::{Mode, Scene};
use glam::{DVec2, DVec3};
use serde_json::{Map, Value};

use fingers::{Action, Fingers, Stroke};
use flight::Flight;
pub(crate) use flight::zoom_and_pan;
use grip::{Grip, look, travel};
use tether::Tether;

use crate::Ground;
use crate::camera::focus_of;

/// The eye stays this far above the ground.
const CLEARANCE: f64 = 2.0;
/// From the origin: twice as far as zooming goes.
const FARTHEST: f64 = 1e9;
/// How long to go on watching for the ground under a camera that has stopped.
const SETTLING_SECONDS: f64 = 5.0;
/// A flick slows by a factor of e in this time. Speeds are in CSS pixels a second.
const COAST_SECONDS: f64 = 0.3;
const COAST_SPEEDS: [f64; 2] = [40.0, 4000.0];
const WHEEL_SECONDS: f64 = 0.05;
const WHEEL_PIXELS_PER_HALVING: f64 = 300.0;
const MAX_WHEEL_HALVINGS: f64 = 8.0;
/// A tap on a key counts as this long a press.
const TAP_SECONDS: f64 = 0.05;

#[derive(Default)]
enum Trip {
    #[default]
    None,
    /// The destination is being found.
    Awaited,
    Flying(Flight),
    Landed,
}

/// After each input, call `grip` if `wanted_grip` asks for it, and then `settle`.
pub struct Pilot {
    view: View,
    mode: Mode,
    now: f64,
    fingers: Fingers,
    /// The one hold, for whichever of pointer, wheel and keys last took it.
    grip: Option<Grip>,
    wanted_grip: Option<DVec2>,
    /// While the camera tracks an object, input moves this and not `view`. With how it was last given out.
    tether: Option<[Tether; 2]>,
    coast: Option<(Action, DVec2)>,
    halvings_left: f64,
    keys: BTreeSet<Key>,
    trip: Trip,
    ground: f64,
    has_moved: bool,
    settling_until: f64,
}

impl Pilot {
    /// `now` is in seconds, on any clock.
    pub fn new(mode: Mode, view: View, now: f64) -> Self {
        let (fingers, grip, wanted_grip, coast, halvings_left, keys, trip, ground, has_moved) = Default::default();
        Self {
            view,
            mode,
            now,
            fingers,
            grip,
            wanted_grip,
            tether: None,
            coast,
            halvings_left,
            keys,
            trip,
            ground,
            has_moved,
            settling_until: now,
        }
    }

    /// Carries on from a view that something else has set.
    pub fn adopt(&mut self, mode: Mode, view: View) {
        (self.mode, self.view, self.settling_until) = (mode, view, self.now);
        (self.grip, self.tether, self.coast, self.halvings_left) = (None, None, None, 0.0);
        self.wanted_grip = self.fingers.middle().map(|css| css * view.pixel_ratio).or(self.middle_for_keys());
    }

    /// As `adopt`, and stays with the object that the camera tracks, if it does and `followed` says where that is.
    pub fn adopt_aim(&mut self, scene: &Scene, view: View, followed: Option<Sphere>) {
        self.adopt(scene.mode, view);
        let tracked = followed.filter(|_| scene.camera.track.is_some());
        self.tether = tracked.map(|object| [Tether::new(scene, view, object); 2]);
    }

    /// The `camera` that goes on tracking, if input has changed it since this was last called.
    pub fn tracking_camera(&mut self, scene: &Scene) -> Option<Map<String, Value>> {
        let [tether, given] = self.tether.as_mut()?;
        (std::mem::replace(given, *tether) != *tether).then(|| tether.camera(scene))
    }

    /// Whether the camera will move with no further input.
    pub fn is_moving(&self) -> bool {
        self.coast.is_some()
            || self.halvings_left != 0.0
            || !self.keys.is_empty()
            || self.is_bound()
            || self.now < self.settling_until
    }

    pub fn is_idle(&self) -> bool {
        !self.is_moving() && !self.is_held()
    }

    /// Whether a flight is awaited or under way.
    pub fn is_bound(&self) -> bool {
        matches!(self.trip, Trip::Awaited | Trip::Flying(_))
    }

    pub fn has_landed(&self) -> bool {
        matches!(self.trip, Trip::Landed)
    }

    /// Ends all motion that goes on by itself.
    pub fn stop(&mut self) {
        (self.coast, self.halvings_left, self.trip) = (None, 0.0, Trip::None);
    }

    /// A point of the picture, if the pilot needs `grip` to be told what lies there.
    pub fn wanted_grip(&self) -> Option<[f64; 2]> {
        self.wanted_grip.filter(|_| self.tether.is_none()).map(Into::into)
    }

    pub fn grip(&mut self, touched: Option<DVec3>) {
        self.grip = self.wanted_grip.take().map(|pixel| Grip::new(&self.view, pixel, touched));
    }

    pub fn pointer(&mut self, event: &Pointer) {
        let ratio = self.view.pixel_ratio;
        match self.fingers.read(event, self.now, self.mode != Mode::Map) {
            Some(Stroke::Hold(at)) => {
                self.stop();
                self.wanted_grip = Some(at * ratio);
            }
            Some(Stroke::Drag(action, by)) => self.drag(action, by * ratio),
            Some(Stroke::Pinch { by, halvings, twist }) => {
                self.drag(Action::Pan, by * ratio);
                self.zoom(halvings);
                if self.mode != Mode::Map {
                    self.with_grip(|grip, view| grip.twist(view, twist));
                }
            }
            Some(Stroke::Release { action, by, velocity }) => {
                self.drag(action, by * ratio);
                let coasts = action != Action::Look && velocity.length() > COAST_SPEEDS[0];
                self.coast = coasts.then(|| (action, velocity.clamp_length_max(COAST_SPEEDS[1])));
            }
            None => {}
        }
    }

    pub fn wheel(&mut self, event: &Wheel) {
        let at = DVec2::from(event.at.map(|css| css.0)) * self.view.pixel_ratio;
        let is_same_hold = self.halvings_left != 0.0 && self.grip.is_some_and(|grip| grip.pixel.distance(at) < 1.0);
        if !is_same_hold && !self.is_held() {
            self.wanted_grip = Some(at);
        }
        let halvings = self.halvings_left - event.delta.0 / WHEEL_PIXELS_PER_HALVING;
        self.stop();
        self.halvings_left = halvings.clamp(-MAX_WHEEL_HALVINGS, MAX_WHEEL_HALVINGS);
    }

    pub fn keys(&mut self, held: &[Key]) {
        let held: BTreeSet<_> = held.iter().copied().collect();
        if held.is_subset(&self.keys) {
            self.steer_by_keys(&(&self.keys - &held), TAP_SECONDS);
        } else {
            self.stop();
        }
        self.keys = held;
        self.wanted_grip = self.middle_for_keys().filter(|_| !self.is_held());
    }

    /// Whatever would interrupt the flight from now on also keeps it from starting.
    pub fn await_flight(&mut self) {
        self.trip = Trip::Awaited;
    }

    pub fn fly(&mut self, to: &View, duration: Option<f64>) {
        if matches!(self.trip, Trip::Awaited) {
            self.tether = None;
            self.trip = Trip::Flying(Flight::new(self.mode, &self.view, to, duration));
            self.catch_up(self.now);
        }
    }

    /// Moves time on.
    pub fn catch_up(&mut self, now: f64) {
        let seconds = (now - std::mem::replace(&mut self.now, now)).max(0.0);
        self.coast(seconds);
        if self.halvings_left != 0.0 {
            let left = Some(self.halvings_left * (-seconds / WHEEL_SECONDS).exp()).filter(|left| left.abs() > 0.002);
            let halvings = std::mem::replace(&mut self.halvings_left, left.unwrap_or(0.0)) - self.halvings_left;
            self.zoom(halvings);
        }
        self.steer_by_keys(&self.keys.clone(), seconds);
        if let Trip::Flying(flight) = &mut self.trip {
            match flight.advance(&self.view, seconds) {
                Some(view) => self.show(view),
                None => self.trip = Trip::Landed,
            }
        }
    }

    /// The view, if it has changed since `settle` was last called.
    pub fn moved(&self) -> Option<View> {
        self.has_moved.then_some(self.view)
    }

    /// Lifts the eye out of the ground, and gives what `moved` would.
    pub fn settle(&mut self, ground_under: impl FnOnce(Place) -> Option<Ground>) -> Option<View> {
        if self.has_moved || self.now < self.settling_until {
            self.stay_above(ground_under);
        }
        std::mem::take(&mut self.has_moved).then_some(self.view)
    }

    fn is_held(&self) -> bool {
        self.fingers.middle().is_some()
    }

    fn middle_for_keys(&self) -> Option<DVec2> {
        (!self.keys.is_empty()).then(|| DVec2::from(self.view.size.map(f64::from)) / 2.0)
    }

    fn with_grip(&mut self, move_by: impl FnOnce(&mut Grip, &View) -> View) {
        if let Some(view) = self.grip.as_mut().map(|grip| move_by(grip, &self.view)) {
            self.show(view);
        }
    }

    fn zoom(&mut self, halvings: f64) {
        match &mut self.tether {
            Some([tether, _]) => tether.zoom(halvings),
            None => self.with_grip(|grip, view| grip.zoom(view, halvings)),
        }
    }

    fn drag(&mut self, action: Action, by: DVec2) {
        const HALVINGS_PER_PICTURE: f64 = 5.0;
        let is_map = self.mode == Mode::Map;
        match action {
            _ if by == DVec2::ZERO => {}
            Action::Zoom => self.zoom(HALVINGS_PER_PICTURE * by.y / f64::from(self.view.size[1])),
            _ if self.tether.is_some() => self.tether.iter_mut().for_each(|[tether, _]| tether.orbit(by)),
            Action::Orbit if !is_map => self.with_grip(|grip, view| grip.orbit(view, by)),
            Action::Look if !is_map => self.show(look(&self.view, by)),
            _ => self.with_grip(|grip, view| grip.pan(view, by)),
        }
    }

    fn coast(&mut self, seconds: f64) {
        let (grip, has_hold) = (self.grip, self.grip.is_some() || self.tether.is_some());
        let Some((action, velocity)) = self.coast.filter(|_| has_hold) else { return self.coast = None };
        let slower = velocity * (-seconds / COAST_SECONDS).exp();
        self.coast = (slower.length() > COAST_SPEEDS[0]).then_some((action, slower));
        self.drag(action, (velocity - slower) * COAST_SECONDS * self.view.pixel_ratio);
        // The ground slides on under the place where it was let go, which keeps its speed from growing at the horizon.
        self.grip = self
            .grip
            .zip(grip)
            .map(|(moved, grip)| if moved.pixel == grip.pixel { moved } else { moved.moved(&self.view, grip.pixel) });
    }

    fn steer_by_keys(&mut self, keys: &BTreeSet<Key>, seconds: f64) {
        let axis = |less, more| (f64::from(keys.contains(&more)) - f64::from(keys.contains(&less))) * seconds;
        let (view, place) = (self.view, self.view.place());
        let span = match view.frustum.orthographic {
            true => view.frustum.max.y - view.frustum.min.y,
            false => (place.height - self.ground).abs().clamp(20.0, view.body().equatorial_radius()),
        };
        let over_ground = DVec2::new(axis(Key::Left, Key::Right), axis(Key::Back, Key::Forward)) * span;
        let rise = if view.frustum.orthographic { 0.0 } else { axis(Key::Down, Key::Up) * span };
        if self.tether.is_some() {
            let around = DVec2::new(axis(Key::Right, Key::Left), axis(Key::Down, Key::Up));
            self.drag(Action::Orbit, around * f64::from(view.size[0].min(view.size[1])) / 3.0);
            self.zoom(axis(Key::Back, Key::Forward));
        } else if over_ground != DVec2::ZERO || rise != 0.0 {
            let raised = view.placed(Place { height: place.height + rise, ..place }, view.local_rotation());
            self.show(travel(&raised, over_ground));
            self.grip = self.grip.map(|grip| grip.moved(&self.view, grip.pixel));
        }
        if self.mode != Mode::Map {
            let turn = DVec2::new(axis(Key::TurnLeft, Key::TurnRight), axis(Key::TiltUp, Key::TiltDown));
            self.drag(Action::Orbit, turn * f64::from(view.size[0].min(view.size[1])) / 3.0);
        }
        let halvings = 1.5 * axis(Key::Out, Key::In);
        if halvings != 0.0 {
            self.zoom(halvings);
        }
    }

    /// Keeps the flat map in sight, and refuses a view that has strayed too far.
    fn show(&mut self, mut view: View) {
        let radius = view.body().equatorial_radius();
        if let Projection::Flat(_, map) = view.projection {
            let half_width = if self.mode == Mode::Map { f64::MAX } else { PI * radius };
            let corner = DVec3::new(half_width, map.northing(FRAC_PI_2) * radius, f64::MAX);
            let way_back = |point: DVec3| point.clamp(-corner, corner) - point;
            let by_eye = way_back(view.eye);
            view.eye +=
                focus_of(&view).map(way_back).filter(|by_focus| by_focus.length() < by_eye.length()).unwrap_or(by_eye);
        }
        let is_in_range = view.eye.length() < self.view.eye.length().max(FARTHEST) && view.place().height > -radius;
        if is_in_range && view.orientation.is_finite() && view != self.view {
            (self.view, self.has_moved) = (view, true);
        }
    }

    fn stay_above(&mut self, ground_under: impl FnOnce(Place) -> Option<Ground>) {
        let place = self.view.place();
        let ground = (!self.view.frustum.orthographic).then(|| ground_under(place)).flatten();
        self.settling_until = match ground {
            Some(Ground { is_loaded: false, .. }) if self.has_moved => self.now + SETTLING_SECONDS,
            Some(Ground { is_loaded: false, .. }) => self.settling_until,
            _ => self.now,
        };
        self.ground = ground.map_or(0.0, |ground| ground.height);
        if ground.is_some_and(|ground| ground.stops_cameras) && place.height < self.ground + CLEARANCE - 1e-6 {
            self.show(self.view.placed(Place { height: self.ground + CLEARANCE, ..place }, self.view.local_rotation()));
        }
    }
}

#[cfg(test)]
mod tests;
