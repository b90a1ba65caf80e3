//! Bounding volumes.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DMat3, DMat4, DVec3};

use crate::{Body, Place, Rectangle};

#[derive(Debug, Clone, Copy)]
pub struct Sphere {
    pub center: DVec3,
    pub radius: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct OrientedBox {
    pub center: DVec3,
    /// Each column reaches from the centre to a face.
    pub half_axes: DMat3,
}

impl OrientedBox {
    pub fn from_corners(min: DVec3, max: DVec3) -> Self {
        Self { center: (min + max) / 2.0, half_axes: DMat3::from_diagonal((max - min) / 2.0) }
    }

    /// The ECEF box round a piece of a body's surface between two heights.
    pub fn around(body: Body, area: &Rectangle, heights: [f64; 2]) -> Self {
        let middle = area.place(0.5, 0.5, 0.0);
        // In these axes the extremes lie at the samples below. Past a hemisphere that holds only for the body's own.
        let tilt = if area.width() > PI { 0.0 } else { middle.latitude };
        let axes = Place { latitude: tilt, ..middle }.ecef_from_local();
        let (mut min, mut max) = (DVec3::MAX, DVec3::MIN);
        let half = area.width() / 2.0;
        for offset in [0.0, half.min(FRAC_PI_2), half] {
            for latitude in [area.south, middle.latitude, area.latitude_nearest_equator(), area.north] {
                let ground = Place::new(middle.longitude + offset, latitude, 0.0);
                let (foot, up) = (body.point_at(ground), ground.up());
                for height in heights {
                    let point = axes.transpose() * (foot + up * height);
                    (min, max) = (min.min(point), max.max(point));
                }
            }
        }
        min.x = -max.x;
        Self::from_corners(min, max).transformed(&DMat4::from_mat3(axes))
    }

    pub fn transformed(&self, matrix: &DMat4) -> Self {
        Self { center: matrix.transform_point3(self.center), half_axes: DMat3::from_mat4(*matrix) * self.half_axes }
    }

    /// How far the box reaches from its centre along a unit vector.
    pub fn reach(&self, direction: DVec3) -> f64 {
        (self.half_axes.transpose() * direction).abs().element_sum()
    }

    pub fn distance(&self, point: DVec3) -> f64 {
        let offset = point - self.center;
        // Removing the part inside along each axis also works for a box that is flat.
        let inside: DVec3 = (0..3)
            .map(|i| self.half_axes.col(i))
            .filter(|axis| axis.length_squared() > 0.0)
            .map(|axis| axis * (offset.dot(axis) / axis.length_squared()).clamp(-1.0, 1.0))
            .sum();
        offset.distance(inside)
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Volume {
    Box(OrientedBox),
    Sphere(Sphere),
}

impl Volume {
    pub fn sphere(&self) -> Sphere {
        match *self {
            Self::Box(b) => Sphere { center: b.center, radius: (b.half_axes * DVec3::ONE).length() },
            Self::Sphere(sphere) => sphere,
        }
    }

    pub fn center(&self) -> DVec3 {
        let (Self::Box(OrientedBox { center, .. }) | Self::Sphere(Sphere { center, .. })) = self;
        *center
    }

    pub fn transformed(&self, matrix: &DMat4) -> Self {
        match self {
            Self::Box(b) => Self::Box(b.transformed(matrix)),
            Self::Sphere(sphere) => {
                let scale = (0..3).map(|i| matrix.col(i).truncate().length()).fold(0.0, f64::max);
                Self::Sphere(Sphere { center: matrix.transform_point3(sphere.center), radius: sphere.radius * scale })
            }
        }
    }

    pub fn reach(&self, direction: DVec3) -> f64 {
        match self {
            Self::Box(b) => b.reach(direction),
            Self::Sphere(sphere) => sphere.radius,
        }
    }

    /// Zero inside.
    pub fn distance(&self, point: DVec3) -> f64 {
        match self {
            Self::Box(b) => b.distance(point),
            Self::Sphere(sphere) => (sphere.center.distance(point) - sphere.radius).max(0.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_holds_its_area_across_the_antimeridian_and_at_the_poles() {
        let mut random = fastrand::Rng::with_seed(4);
        for i in 0..500 {
            let mut between = |low: f64, high: f64| low + random.f64() * (high - low);
            let south = between(-100.0, 89.0).max(-90.0);
            let north = between(south + 0.1, 110.0).min(90.0);
            let west = between(-180.0, 180.0);
            let east = if i % 2 == 0 { between(-180.0, 180.0) } else { west + between(0.0, 9.0) };
            let area = Rectangle::from_degrees([west, south, east, north]);
            let bounds = OrientedBox::around(Body::Earth, &area, [-500.0, 9000.0]);
            for _ in 0..50 {
                let mut edgy = || between(-0.2, 1.2).clamp(0.0, 1.0);
                let point = area.place(edgy(), edgy(), edgy() * 9500.0 - 500.0).to_ecef();
                assert!(bounds.distance(point) < 1e-6, "{area:?}");
            }
        }
    }

    #[test]
    fn distance_to_a_flat_box() {
        let square = OrientedBox::from_corners(DVec3::ZERO, DVec3::new(2.0, 2.0, 0.0));
        assert_eq!(square.distance(DVec3::new(5.0, 1.0, 4.0)), 5.0);
    }
}
