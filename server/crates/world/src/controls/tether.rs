//! Steering a camera that tracks an object. The object may be anywhere by the next frame, so only the angles and the
//! range from it are steered.

use farglobe_geo::{Sphere, View};
use farglobe_protocol::{Mode, Scene};
use glam::DVec2;
use serde_json::{Map, Value};

use super::grip::{FARTHEST, NEAREST, widest};
use crate::camera_of;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Tether {
    heading: f64,
    pitch: f64,
    range: f64,
    /// For its size and its lens.
    view: View,
    /// Whether the range is the width of a 2D map.
    is_map: bool,
    has_own_width: bool,
}

impl Tether {
    pub(super) fn new(scene: &Scene, view: View, object: Sphere) -> Self {
        use farglobe_protocol::Frustum::{Orthographic, OrthographicOffCenter};
        let (camera, is_map) = (&scene.camera, scene.mode == Mode::Map);
        let seen_range = match is_map {
            true => view.frustum.max.x - view.frustum.min.x,
            false => view.depth_of(view.projection.project(scene.body.place_at(object.center))),
        };
        Self {
            heading: camera.heading.0,
            pitch: camera.pitch.map_or(-90.0, |pitch| pitch.0),
            range: camera.range.unwrap_or(seen_range),
            view,
            is_map,
            has_own_width: matches!(camera.frustum, Orthographic(_) | OrthographicOffCenter(_)),
        }
    }

    /// A drag across the picture's shorter side is half a turn. It goes no lower than level with the object.
    pub(super) fn orbit(&mut self, by: DVec2) {
        if !self.is_map {
            let degrees = by / f64::from(self.view.size[0].min(self.view.size[1])) * 180.0;
            self.heading = (self.heading + degrees.x).rem_euclid(360.0);
            self.pitch = (self.pitch - degrees.y).clamp(self.pitch.min(-90.0), self.pitch.max(0.0));
        }
    }

    pub(super) fn zoom(&mut self, halvings: f64) {
        let (widest, frustum) = (widest(&self.view), &mut self.view.frustum);
        let span = if self.has_own_width { frustum.max.x - frustum.min.x } else { self.range };
        let limit = if frustum.orthographic { widest } else { FARTHEST };
        let factor = (-halvings).exp2().clamp((NEAREST / span).min(1.0), (limit / span).max(1.0));
        if self.has_own_width {
            (frustum.min, frustum.max) = (frustum.min * factor, frustum.max * factor);
        } else {
            self.range *= factor;
        }
    }

    pub(super) fn camera(&self, scene: &Scene) -> Map<String, Value> {
        let members: [(&str, Value); 5] = [
            ("track", scene.camera.track.clone().into()),
            ("range", self.range.into()),
            ("heading", self.heading.into()),
            ("pitch", self.pitch.into()),
            ("roll", scene.camera.roll.0.into()),
        ];
        let frustum = camera_of(scene, &self.view).remove_entry("frustum");
        members.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(frustum).collect()
    }
}
