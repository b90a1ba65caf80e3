//! The bodies that a scene can be on, and the shape of each.

use std::f64::consts::TAU;

use glam::DVec3;

use crate::{EQUATORIAL_RADIUS, MOON_RADIUS, POLAR_RADIUS, Projection};

/// "ECEF" is centred on the scene's body and turns with it, whichever that is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Body {
    #[default]
    Earth,
    Moon,
    Mars,
}

impl Body {
    /// WGS84's, and the IAU's for the others, as in CesiumJS.
    pub const fn equatorial_radius(self) -> f64 {
        match self {
            Self::Earth => EQUATORIAL_RADIUS,
            Self::Moon => MOON_RADIUS,
            Self::Mars => 3_396_190.0,
        }
    }

    pub const fn polar_radius(self) -> f64 {
        match self {
            Self::Earth => POLAR_RADIUS,
            Self::Moon => MOON_RADIUS,
            Self::Mars => 3_376_200.0,
        }
    }

    /// No ground is farther from the ellipsoid.
    pub const fn tallest_ground(self) -> f64 {
        match self {
            Self::Earth | Self::Moon => 12_000.0,
            Self::Mars => 22_000.0,
        }
    }

    /// Radians a second, among the stars.
    pub(crate) const fn spin(self) -> f64 {
        match self {
            Self::Earth => 7.292_115_146_706_98e-5,
            Self::Moon => 2.661_699_5e-6,
            Self::Mars => 7.088_218_066e-5,
        }
    }

    /// The one whose ground an ECEF point is near, for content that does not say. Otherwise the Earth.
    pub fn under(point: DVec3) -> Self {
        let is_near = |body: &Self| (point.length() / body.equatorial_radius() - 1.0).abs() < 0.1;
        [Self::Moon, Self::Mars].into_iter().find(is_near).unwrap_or_default()
    }

    pub(crate) const fn radii(self) -> DVec3 {
        DVec3::new(self.equatorial_radius(), self.equatorial_radius(), self.polar_radius())
    }

    /// The polar radius over the equatorial one.
    pub const fn axis_ratio(self) -> f64 {
        self.polar_radius() / self.equatorial_radius()
    }

    pub const fn eccentricity_squared(self) -> f64 {
        1.0 - self.axis_ratio() * self.axis_ratio()
    }

    pub const fn map_width(self) -> f64 {
        TAU * self.equatorial_radius()
    }

    pub const fn globe(self) -> Projection {
        Projection::Globe(self)
    }
}
