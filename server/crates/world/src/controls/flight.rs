//! The path from one view to another, by van Wijk and Nuij's "Smooth and efficient zooming and panning" (2003):
//! it climbs as far as it must for the ground to pass at an even, visible pace.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use farglobe_geo::{Place, Projection, View, angles_of, rotation_of};
use farglobe_protocol::Mode;
use glam::{DQuat, DVec3};

/// The paper's trade between climbing and travelling, squared. It is lower than theirs, to stay nearer the ground.
const RHO_SQUARED: f64 = 1.2;
/// An eye at or below the ellipsoid counts as this high.
const LEAST_SPAN: f64 = 100.0;

pub(super) struct Flight {
    places: [Place; 2],
    angles: [DVec3; 2],
    /// How much can be seen from each end: the eye's height, or an orthographic view's width.
    spans: [f64; 2],
    /// Over the ground.
    distance: f64,
    duration: f64,
    elapsed: f64,
}

fn width(view: &View) -> f64 {
    view.frustum.max.x - view.frustum.min.x
}

impl Flight {
    pub(super) fn new(mode: Mode, from: &View, to: &View, duration: Option<f64>) -> Self {
        let mut places = [from.place(), to.place()];
        if mode == Mode::Map {
            places[1].longitude += ((from.eye.x - to.eye.x) / from.body().map_width()).round() * TAU;
        }
        let [a, b] = places;
        let radians = match from.projection {
            Projection::Flat(_, map) => {
                (a.longitude - b.longitude).hypot(map.northing(a.latitude) - map.northing(b.latitude))
            }
            _ => a.up().cross(b.up()).length().atan2(a.up().dot(b.up())),
        };
        let floor = a.height.min(b.height).min(LEAST_SPAN) - LEAST_SPAN;
        let spans = match (from.frustum.orthographic, to.frustum.orthographic) {
            (true, true) => [width(from), width(to)],
            (true, false) => [width(from); 2],
            (false, _) => places.map(|place| place.height - floor),
        };
        let [start, end] = [from, to].map(|view| DVec3::from(angles_of(view.local_rotation())));
        let short_way = (end - start + PI).rem_euclid(DVec3::splat(TAU)) - PI;
        // CesiumJS's default.
        let duration = duration.unwrap_or((from.eye.distance(to.eye) / 1e6).ceil().min(1.0) + 2.0);
        Self {
            places,
            angles: [start, start + short_way],
            spans,
            distance: radians * from.body().equatorial_radius(),
            duration,
            elapsed: 0.0,
        }
    }

    /// `view` gives the lens. `None` once it has arrived.
    pub(super) fn advance(&mut self, view: &View, seconds: f64) -> Option<View> {
        self.elapsed += seconds;
        let time = Some(self.elapsed / self.duration).filter(|&time| time < 1.0)?;
        let eased = time * time * (3.0 - 2.0 * time);
        let (along, span) = zoom_and_pan(self.spans, self.distance, eased);
        let [a, b] = self.places;
        let between = |from: f64, to: f64, part: f64| from + (to - from) * part;
        let (longitude, latitude) = match view.projection {
            Projection::Flat(_, map) => {
                let northing = between(map.northing(a.latitude), map.northing(b.latitude), along);
                (between(a.longitude, b.longitude, along), map.latitude(northing))
            }
            _ => {
                let axis = a.up().cross(b.up()).normalize_or(a.ecef_from_local().y_axis);
                let up = DQuat::from_axis_angle(axis, along * self.distance / view.body().equatorial_radius()) * a.up();
                (up.y.atan2(up.x), up.z.atan2(up.truncate().length()))
            }
        };
        let mut view = *view;
        let height = if view.frustum.orthographic {
            let scale = span / width(&view);
            (view.frustum.min, view.frustum.max) = (view.frustum.min * scale, view.frustum.max * scale);
            between(a.height, b.height, eased)
        } else {
            a.height + span - self.spans[0]
        };
        // From higher than both ends it looks down, or there would be nothing but sky to see.
        let [heading, pitch, roll] = self.angles[0].lerp(self.angles[1], eased).to_array();
        let lift = (1.0 - self.spans[0].max(self.spans[1]) / span).max(0.0);
        let rotation = rotation_of(heading, between(pitch, -FRAC_PI_2, lift * lift), roll);
        Some(view.placed(Place::new(longitude, latitude, height), rotation))
    }
}

/// The fraction of the distance covered, and the span, at a fraction of the path's length (their equation 9).
pub(crate) fn zoom_and_pan([start, end]: [f64; 2], distance: f64, fraction: f64) -> (f64, f64) {
    let pace = RHO_SQUARED * distance;
    if pace < 1e-4 * start.max(end) {
        let span = start * (end / start).powf(fraction);
        return (if (end / start - 1.0).abs() < 1e-3 { fraction } else { (span - start) / (end - start) }, span);
    }
    let angle =
        |span: f64, sign: f64| -((end * end - start * start + sign * pace * pace) / (2.0 * span * pace)).asinh();
    let (first, last) = (angle(start, 1.0), angle(end, -1.0));
    let now = first + (last - first) * fraction;
    (start / pace * (now - first).sinh() / now.cosh(), start * first.cosh() / now.cosh())
}
