//! Places, body-centred coordinates (ECEF) and rays.

use glam::{DMat3, DVec2, DVec3};

use crate::Body;

/// Of WGS84.
pub const EQUATORIAL_RADIUS: f64 = 6_378_137.0;
pub const POLAR_RADIUS: f64 = 6_356_752.314_245_179;

/// Geodetic coordinates.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Place {
    pub longitude: f64,
    pub latitude: f64,
    pub height: f64,
}

impl Place {
    pub fn new(longitude: f64, latitude: f64, height: f64) -> Self {
        Self { longitude, latitude, height }
    }

    pub fn from_degrees(longitude: f64, latitude: f64, height: f64) -> Self {
        Self::new(longitude.to_radians(), latitude.to_radians(), height)
    }

    pub fn to_degrees(self) -> [f64; 3] {
        [self.longitude.to_degrees(), self.latitude.to_degrees(), self.height]
    }

    pub fn up(self) -> DVec3 {
        let ((sin_lon, cos_lon), (sin_lat, cos_lat)) = (self.longitude.sin_cos(), self.latitude.sin_cos());
        DVec3::new(cos_lat * cos_lon, cos_lat * sin_lon, sin_lat)
    }

    /// Columns east, north and up.
    pub fn ecef_from_local(self) -> DMat3 {
        let (sin_lon, cos_lon) = self.longitude.sin_cos();
        let (east, up) = (DVec3::new(-sin_lon, cos_lon, 0.0), self.up());
        DMat3::from_cols(east, up.cross(east), up)
    }

    /// On the Earth. What belongs to a scene goes by its `Body`.
    pub fn to_ecef(self) -> DVec3 {
        Body::Earth.point_at(self)
    }

    /// On the Earth, as `to_ecef`.
    pub fn from_ecef(point: DVec3) -> Self {
        Body::Earth.place_at(point)
    }
}

impl Body {
    /// In ECEF.
    pub fn point_at(self, place: Place) -> DVec3 {
        let up = place.up();
        up * (DVec3::new(1.0, 1.0, 1.0 - self.eccentricity_squared()) * self.normal_radius(up.z) + place.height)
    }

    /// Near the centre, where several places name one point, it gives one of them.
    pub fn place_at(self, point: DVec3) -> Place {
        let (axial, radius) = (point.truncate().length(), self.equatorial_radius());
        let find = if point.length() > radius / 2.0 { Self::latitude_by_bowring } else { Self::latitude_by_bisection };
        let latitude = find(self, axial, point.z.abs()).copysign(point.z);
        let (sin, cos) = latitude.sin_cos();
        let height = axial * cos + point.z * sin - radius * (1.0 - self.eccentricity_squared() * sin * sin).sqrt();
        Place::new(point.y.atan2(point.x), latitude, height)
    }

    /// Of the prime vertical, at the latitude with this sine.
    fn normal_radius(self, sin: f64) -> f64 {
        self.equatorial_radius() / (1.0 - self.eccentricity_squared() * sin * sin).sqrt()
    }

    /// Survey Review 23, 1976.
    fn latitude_by_bowring(self, axial: f64, z: f64) -> f64 {
        let (ratio, focal) = (self.axis_ratio(), self.eccentricity_squared() * self.equatorial_radius());
        // Each angle is kept as a vector, which spares finding it.
        let towards = (0..3).fold(DVec2::new(axial * ratio * ratio, z), |towards, _| {
            let reduced = DVec2::new(towards.x, ratio * towards.y).normalize();
            DVec2::new(axial - focal * reduced.x.powi(3), z + focal / ratio * reduced.y.powi(3))
        });
        towards.to_angle()
    }

    /// Slower, but sure deep inside, which is where tilesets without a georeference lie.
    fn latitude_by_bisection(self, axial: f64, z: f64) -> f64 {
        let (mut low, mut high) = (0.0, std::f64::consts::FRAC_PI_2);
        for _ in 0..54 {
            let middle = f64::midpoint(low, high);
            let (sin, cos) = middle.sin_cos();
            let is_past = axial * sin - z * cos > self.eccentricity_squared() * self.normal_radius(sin) * sin * cos;
            *(if is_past { &mut high } else { &mut low }) = middle;
        }
        high
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Ray {
    pub origin: DVec3,
    pub direction: DVec3,
}

impl Ray {
    pub fn at(&self, distance: f64) -> DVec3 {
        self.origin + self.direction * distance
    }

    /// Where the ray enters the ellipsoid grown by `height`, in multiples of `direction`.
    pub(crate) fn enters_ellipsoid(&self, body: Body, height: f64) -> Option<f64> {
        let radii = body.radii() + height;
        let (origin, direction) = (self.origin / radii, self.direction / radii);
        // Measuring from the closest approach keeps the digits that the quadratic formula loses far away.
        let closest = -origin.dot(direction) / direction.length_squared();
        let half_chord = ((1.0 - (origin + direction * closest).length_squared()) / direction.length_squared()).sqrt();
        Some(closest - half_chord).filter(|&distance| distance >= 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_worked_example_of_iogp_guidance_note_7_2() {
        let place = Place::from_degrees(2.0 + 7.0 / 60.0 + 46.38 / 3600.0, 53.0 + 48.0 / 60.0 + 33.82 / 3600.0, 73.0);
        assert!(place.to_ecef().distance(DVec3::new(3_771_793.968, 140_253.342, 5_124_304.349)) < 0.002);
    }

    #[test]
    fn places_survive_a_round_trip() {
        let mut random = fastrand::Rng::with_seed(2);
        for i in 0..2000 {
            let latitude = if i < 2 { 180.0 * f64::from(i) - 90.0 } else { random.f64() * 180.0 - 90.0 };
            let place =
                Place::from_degrees(random.f64() * 360.0 - 180.0, latitude, 10f64.powf(random.f64() * 9.0) - 1e4);
            let body = [Body::Earth, Body::Moon, Body::Mars][i as usize % 3];
            let back = body.place_at(body.point_at(place));
            assert!((back.height - place.height).abs() < 1e-5 && (back.latitude - place.latitude).abs() < 1e-12);
        }
        for scale in [0.0, 1.0, 1e3, 3e4, 1e6, 4e6] {
            let point = DVec3::new(0.7, -0.5, -0.2) * scale;
            assert!(Place::from_ecef(point).to_ecef().distance(point) < 1e-6, "{scale}");
        }
    }
}
