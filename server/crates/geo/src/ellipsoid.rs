//! WGS84: places, Earth-centred coordinates (ECEF) and rays.

use glam::{DMat3, DVec3};

pub const EQUATORIAL_RADIUS: f64 = 6_378_137.0;
pub const POLAR_RADIUS: f64 = 6_356_752.314_245_179;
pub(crate) const RADII: DVec3 = DVec3::new(EQUATORIAL_RADIUS, EQUATORIAL_RADIUS, POLAR_RADIUS);
const AXIS_RATIO: f64 = POLAR_RADIUS / EQUATORIAL_RADIUS;
pub(crate) const ECCENTRICITY_SQUARED: f64 = 1.0 - AXIS_RATIO * AXIS_RATIO;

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

    pub fn to_ecef(self) -> DVec3 {
        let up = self.up();
        let normal_radius = EQUATORIAL_RADIUS / (1.0 - ECCENTRICITY_SQUARED * up.z * up.z).sqrt();
        up * (DVec3::new(1.0, 1.0, 1.0 - ECCENTRICITY_SQUARED) * normal_radius + self.height)
    }

    /// Near the Earth's centre, where several places name one point, it gives one of them.
    pub fn from_ecef(point: DVec3) -> Self {
        let axial = point.truncate().length();
        let find = if point.length() > EQUATORIAL_RADIUS / 2.0 { latitude_by_bowring } else { latitude_by_bisection };
        let latitude = find(axial, point.z.abs()).copysign(point.z);
        let (sin, cos) = latitude.sin_cos();
        let height = axial * cos + point.z * sin - EQUATORIAL_RADIUS * (1.0 - ECCENTRICITY_SQUARED * sin * sin).sqrt();
        Self::new(point.y.atan2(point.x), latitude, height)
    }
}

/// Survey Review 23, 1976.
fn latitude_by_bowring(axial: f64, z: f64) -> f64 {
    (0..3).fold(z.atan2(axial * AXIS_RATIO * AXIS_RATIO), |latitude: f64, _| {
        let (sin, cos) = (AXIS_RATIO * latitude.sin()).atan2(latitude.cos()).sin_cos();
        let focal = ECCENTRICITY_SQUARED * EQUATORIAL_RADIUS;
        (z + focal / AXIS_RATIO * sin.powi(3)).atan2(axial - focal * cos.powi(3))
    })
}

/// Slower, but sure deep inside the Earth, which is where tilesets without a georeference lie.
fn latitude_by_bisection(axial: f64, z: f64) -> f64 {
    let (mut low, mut high) = (0.0, std::f64::consts::FRAC_PI_2);
    for _ in 0..54 {
        let middle = f64::midpoint(low, high);
        let (sin, cos) = middle.sin_cos();
        let normal_radius = EQUATORIAL_RADIUS / (1.0 - ECCENTRICITY_SQUARED * sin * sin).sqrt();
        let is_past = axial * sin - z * cos > ECCENTRICITY_SQUARED * normal_radius * sin * cos;
        *(if is_past { &mut high } else { &mut low }) = middle;
    }
    high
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
    pub(crate) fn enters_ellipsoid(&self, height: f64) -> Option<f64> {
        let (origin, direction) = (self.origin / (RADII + height), self.direction / (RADII + height));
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
            let back = Place::from_ecef(place.to_ecef());
            assert!((back.height - place.height).abs() < 1e-5 && (back.latitude - place.latitude).abs() < 1e-12);
        }
        for scale in [0.0, 1.0, 1e3, 3e4, 1e6, 4e6] {
            let point = DVec3::new(0.7, -0.5, -0.2) * scale;
            assert!(Place::from_ecef(point).to_ecef().distance(point) < 1e-6, "{scale}");
        }
    }
}
