//! Textbook WGS84, kept apart from the product's.

use glam::{DMat3, DMat4, DVec3};

pub const A: f64 = 6_378_137.0;
const B: f64 = A * (1.0 - 1.0 / 298.257_223_563);
pub const RADII: DVec3 = DVec3::new(A, A, B);

pub fn ecef([longitude, latitude, height]: [f64; 3]) -> DVec3 {
    let (longitude, latitude) = (longitude.to_radians(), latitude.to_radians());
    let n = A * A / (A * latitude.cos()).hypot(B * latitude.sin());
    let across = (n + height) * latitude.cos();
    DVec3::new(across * longitude.cos(), across * longitude.sin(), (n * B * B / (A * A) + height) * latitude.sin())
}

/// East, north and up, as the manual defines them for a camera.
pub fn axes(place: [f64; 3]) -> DMat3 {
    let up = (ecef(place) / (RADII * RADII)).normalize();
    let east = DVec3::new(-place[0].to_radians().sin(), place[0].to_radians().cos(), 0.0);
    DMat3::from_cols(east, up.cross(east), up)
}

pub fn frame(place: [f64; 3]) -> DMat4 {
    DMat4::from_translation(ecef(place)) * DMat4::from_mat3(axes(place))
}

/// The longitude and latitude of a point that is near the ground.
pub fn place_of(point: DVec3) -> [f64; 2] {
    let up = point / (RADII * RADII);
    [up.y.atan2(up.x), up.z.atan2(up.x.hypot(up.y))].map(f64::to_degrees)
}
