//! Vertical exaggeration.

use farglobe_geo::Body;

use crate::{Mode, Scene};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Exaggeration {
    pub body: Body,
    pub scale: f64,
    /// The height that stays where it is.
    pub relative_height: f64,
}

impl Default for Exaggeration {
    fn default() -> Self {
        Self { body: Body::Earth, scale: 1.0, relative_height: 0.0 }
    }
}

impl Exaggeration {
    pub fn is_on(self) -> bool {
        self.scale != 1.0
    }

    /// How far it moves a height.
    pub fn lift(self, height: f64) -> f64 {
        (height - self.relative_height) * (self.scale - 1.0)
    }

    pub fn of(self, height: f64) -> f64 {
        height + self.lift(height)
    }

    /// No ground is drawn farther than this from the ellipsoid.
    pub fn tallest_ground(self) -> f64 {
        let real = self.body.tallest_ground();
        self.of(real).max(-self.of(-real)).max(real)
    }
}

impl Scene {
    /// The 2D map shows no heights, and so has none.
    pub fn exaggeration(&self) -> Exaggeration {
        if self.mode == Mode::Map {
            Exaggeration { body: self.body, ..Exaggeration::default() }
        } else {
            self.exaggeration_on_globe()
        }
    }

    /// Whatever the mode.
    pub fn exaggeration_on_globe(&self) -> Exaggeration {
        Exaggeration {
            body: self.body,
            scale: self.vertical_exaggeration.0,
            relative_height: self.vertical_exaggeration_relative_height.0,
        }
    }
}
