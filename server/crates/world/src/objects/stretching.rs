//! Vertical exaggeration of 3D Tiles. Each content is stretched as a whole, along the vertical at its middle.

use farglobe_geo::{OrientedBox, Sphere, Volume};
use farglobe_protocol::Exaggeration;
use glam::{DMat3, DMat4, DVec3};

use super::placement::is_on;

/// The globe's curve is stretched with it, so content of a greater radius is left as it is.
const WIDEST: f64 = 150_000.0;
/// Keeps the transform invertible.
const LEAST_SCALE: f64 = 1e-3;

/// In ECEF, for content within a sphere.
pub(super) fn stretch(exaggeration: Exaggeration, sphere: impl FnOnce() -> Sphere) -> DMat4 {
    let fits = |sphere: &Sphere| sphere.radius <= WIDEST && is_on(exaggeration.body, sphere.center);
    let Some(Sphere { center, .. }) = exaggeration.is_on().then(sphere).filter(fits) else { return DMat4::IDENTITY };
    let place = exaggeration.body.place_at(center);
    let (up, gain) = (place.up(), exaggeration.scale.max(LEAST_SCALE) - 1.0);
    let taller = DMat3::IDENTITY + DMat3::from_cols(up * up.x, up * up.y, up * up.z) * gain;
    DMat4::from_mat3_translation(taller, center + up * exaggeration.lift(place.height))
        * DMat4::from_translation(-center)
}

/// An ECEF volume that holds whatever was in this one, once that is stretched.
pub(super) fn stretched(exaggeration: Exaggeration, volume: Volume) -> Volume {
    if !exaggeration.is_on() {
        return volume;
    }
    let Sphere { center, radius } = volume.sphere();
    if radius > WIDEST {
        return Volume::Sphere(Sphere { center, radius: radius + 2.0 * exaggeration.tallest_ground() });
    }
    if !is_on(exaggeration.body, center) {
        return volume;
    }
    let place = exaggeration.body.place_at(center);
    let (up, curve) = (place.up(), radius * radius / exaggeration.body.polar_radius());
    let rise = (volume.reach(up) + curve) * (exaggeration.scale - 1.0).abs();
    let axes = place.ecef_from_local();
    let aside = (rise + exaggeration.lift(place.height).abs()) * radius / exaggeration.body.polar_radius();
    let reaches =
        DVec3::new(volume.reach(axes.x_axis) + aside, volume.reach(axes.y_axis) + aside, volume.reach(up) + rise);
    let center = center + up * exaggeration.lift(place.height);
    Volume::Box(OrientedBox { center, half_axes: axes * DMat3::from_diagonal(reaches) })
}
