//! The moves that a hand can make, each from one view to the next.

use std::f64::consts::{FRAC_PI_2, PI};

use farglobe_geo::{Body, Place, View, angles_of};
use glam::{DMat3, DQuat, DVec2, DVec3};

use crate::camera::focus_of;

/// Zooming stops this far from what it closes on, and goes no farther out than these.
pub(super) const NEAREST: f64 = 1.0;
pub(super) const FARTHEST: f64 = 5e8;
/// From above this, "up" differs so much across the picture that it is the globe which turns, not the head.
const AFAR_IN_RADII: f64 = 2e5 / Body::Earth.equatorial_radius();
/// The sine of the angle below which a ray is too level to drag the ground by.
const GRAZING: f64 = 0.05;
/// Towards the horizon one pixel is a vast distance, so a drag stops at this many times the depth that it began at.
const REACH: f64 = 20.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Held {
    Ground,
    /// Something at or above eye level.
    Wall,
    Sky,
}

/// A hold on the scene at one point of the picture.
#[derive(Debug, Clone, Copy)]
pub(super) struct Grip {
    pub(super) pixel: DVec2,
    /// What lies there; or, over the sky, a point as far away as the ground is.
    anchor: DVec3,
    held: Held,
    reach: f64,
}

pub(super) fn widest(view: &View) -> f64 {
    2.0 * view.body().map_width()
}

fn is_afar(view: &View) -> bool {
    view.projection.is_globe() && view.place().height > AFAR_IN_RADII * view.body().equatorial_radius()
}

fn up_at(view: &View, point: DVec3) -> DVec3 {
    view.projection.world_from_local(view.projection.unproject(point)).z_axis
}

impl Grip {
    pub(super) fn new(view: &View, pixel: DVec2, touched: Option<DVec3>) -> Self {
        let ray = view.ray(pixel);
        // Picks are of whole pixels, so only the depth is taken from them.
        let depth = touched.map_or(view.place().height.abs().max(NEAREST), |point| view.depth_of(point));
        let anchor = ray.at(depth);
        let is_on_ground = -ray.direction.normalize().dot(up_at(view, anchor)) > GRAZING
            && view.projection.unproject(anchor).height > -view.body().equatorial_radius() / 2.0;
        let held = match touched {
            None => Held::Sky,
            Some(_) if is_on_ground || is_afar(view) => Held::Ground,
            Some(_) => Held::Wall,
        };
        Self { pixel, anchor, held, reach: REACH * depth }
    }

    /// A new hold at `pixel`, on ground that is taken to be as high as the anchor.
    pub(super) fn moved(&self, view: &View, pixel: DVec2) -> Self {
        let ray = view.ray(pixel);
        let depth = match self.held {
            Held::Ground => view.projection.descends_to(&ray, view.projection.unproject(self.anchor).height),
            Held::Wall => Some(view.depth_of(self.anchor)),
            Held::Sky => view.projection.descends_to(&ray, 0.0).filter(|_| is_afar(view)),
        };
        Self::new(view, pixel, depth.map(|depth| ray.at(depth)))
    }

    /// Keeps the anchor under the pointer.
    pub(super) fn pan(&mut self, view: &View, by: DVec2) -> View {
        self.pixel += by;
        let ray = view.ray(self.pixel);
        if self.held == Held::Ground
            && let Some(carried) = self.carried(view)
        {
            return carried;
        }
        if is_afar(view) {
            let height = view.projection.unproject(self.anchor).height;
            if let Some(depth) = view.projection.descends_to(&ray, height).filter(|_| self.held == Held::Ground) {
                // By a pole no move keeps north where it was.
                let turn = DQuat::from_rotation_arc(ray.at(depth).normalize(), self.anchor.normalize());
                return turned(view, DVec3::ZERO, turn);
            }
            let spun = travel(view, DVec2::new(-by.x, by.y) * view.pixel_size(view.place().height));
            *self = Self { held: Held::Sky, ..*self }.moved(&spun, self.pixel);
            return spun;
        }
        match self.held {
            Held::Ground => *view,
            Held::Sky if view.projection.is_globe() && !view.frustum.orthographic => look(view, by),
            _ => View { eye: view.eye + self.anchor - ray.at(view.depth_of(self.anchor)), ..*view },
        }
    }

    /// Moves over the ground at the same height and angles, until the anchor is at the grip's pixel.
    fn carried(&self, view: &View) -> Option<View> {
        let (mut view, projection, rotation) = (*view, view.projection, view.local_rotation());
        let (mut place, goal) = (view.place(), projection.unproject(self.anchor));
        for _ in 0..40 {
            let ray = view.ray(self.pixel);
            let depth = projection.descends_to(&ray, goal.height).filter(|&depth| depth < self.reach)?;
            if projection.is_flat() {
                return Some(View { eye: view.eye + (self.anchor - ray.at(depth)).with_z(0.0), ..view });
            }
            // The ellipsoid grown by a height is not quite that high everywhere, so only the places are compared.
            let reached = Place { height: goal.height, ..projection.unproject(ray.at(depth)) };
            if projection.project(reached).distance(self.anchor) < 0.002 * view.pixel_size(depth) {
                return Some(view);
            }
            place.longitude += goal.longitude - reached.longitude;
            place.latitude += goal.latitude - reached.latitude;
            view = view.placed(place, rotation);
            if place.latitude.abs() > FRAC_PI_2 {
                break;
            }
        }
        None
    }

    /// A drag across the picture's shorter side is half a turn. Over the sky it looks around.
    pub(super) fn orbit(&self, view: &View, by: DVec2) -> View {
        let angles = by / f64::from(view.size[0].min(view.size[1])) * PI;
        match focus_of(view).filter(|_| is_afar(view)).or((self.held != Held::Sky).then_some(self.anchor)) {
            Some(pivot) => swung(view, pivot, -angles, 0.0),
            None => look(view, by),
        }
    }

    /// Turns the picture clockwise about the anchor.
    pub(super) fn twist(&self, view: &View, angle: f64) -> View {
        if self.held == Held::Sky { *view } else { swung(view, self.anchor, DVec2::X * angle, 0.0) }
    }

    /// Halves the distance to the anchor `halvings` times. Over the sky it moves straight ahead.
    pub(super) fn zoom(&mut self, view: &View, halvings: f64) -> View {
        let mut zoomed = *view;
        let mut toward = match self.held {
            Held::Sky if !view.frustum.orthographic => view.forward() * view.place().height.abs().max(NEAREST),
            _ => self.anchor - view.eye,
        };
        let (span, limit) = match view.frustum.orthographic {
            true => (view.frustum.max.x - view.frustum.min.x, widest(view)),
            false => (view.forward().dot(toward), FARTHEST),
        };
        let factor = (-halvings).exp2().clamp((NEAREST / span).min(1.0), (limit / span).max(1.0));
        if view.frustum.orthographic {
            toward = toward.reject_from(view.forward());
            (zoomed.frustum.min, zoomed.frustum.max) = (view.frustum.min * factor, view.frustum.max * factor);
        }
        zoomed.eye += toward * (1.0 - factor);
        self.reach *= factor.max(1.0);
        // A straight line from space would arrive tilted and rolled. Going out, though, it is what brings the globe
        // to the middle of the picture.
        let rotation = view.local_rotation();
        let keeps_angles = self.held == Held::Ground && (factor < 1.0 || rotation.z_axis.z > 0.99);
        keeps_angles.then(|| self.carried(&zoomed.placed(zoomed.place(), rotation))).flatten().unwrap_or(zoomed)
    }
}

/// Turns the head, so that the scene follows a drag.
pub(super) fn look(view: &View, by: DVec2) -> View {
    let per_pixel = if view.frustum.orthographic { 1.0 / f64::from(view.size[1]) } else { view.pixel_size(1.0) };
    swung(view, view.eye, by * per_pixel, FRAC_PI_2)
}

/// Moves over the ground by metres to the right and ahead.
pub(super) fn travel(view: &View, by: DVec2) -> View {
    let (mut place, rotation) = (view.place(), view.local_rotation());
    let [heading, _, roll] = angles_of(rotation);
    // Looking down, a roll is a change of heading.
    let step = DVec2::from_angle(-heading - roll * rotation.z_axis.z).rotate(by);
    if view.projection.is_flat() {
        return View { eye: view.eye + step.extend(0.0), ..*view };
    }
    let radius = view.body().equatorial_radius();
    place.latitude = (place.latitude + step.y / radius).clamp(-FRAC_PI_2 + 1e-9, FRAC_PI_2 - 1e-9);
    place.longitude += step.x / radius / place.latitude.cos().max(0.02);
    view.placed(place, rotation)
}

/// Turns anticlockwise about the vertical through `pivot` by `angles.x`, and pitches up by `angles.y`, between
/// straight down and `highest`.
fn swung(view: &View, pivot: DVec3, angles: DVec2, highest: f64) -> View {
    let up = up_at(view, pivot);
    let pitch = view.forward().dot(up).atan2(view.orientation.y_axis.dot(up));
    let tilt = (pitch + angles.y).clamp(pitch.min(-FRAC_PI_2), pitch.max(highest)) - pitch;
    turned(view, pivot, DQuat::from_axis_angle(up, angles.x) * DQuat::from_axis_angle(view.orientation.x_axis, tilt))
}

fn turned(view: &View, center: DVec3, turn: DQuat) -> View {
    let orientation = DMat3::from_quat((turn * DQuat::from_mat3(&view.orientation)).normalize());
    View { eye: center + turn * (view.eye - center), orientation, ..*view }
}
