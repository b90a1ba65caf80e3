//! The map projections that rasters come in, all on WGS84.

use glam::DVec2;

use crate::{EQUATORIAL_RADIUS, POLAR_RADIUS};

/// The third flattening.
const N: f64 = (EQUATORIAL_RADIUS - POLAR_RADIUS) / (EQUATORIAL_RADIUS + POLAR_RADIUS);
/// A meridian is as long as a circle of this radius.
const RECTIFYING_RADIUS: f64 = EQUATORIAL_RADIUS / (1.0 + N) * (1.0 + N * N / 4.0);
/// Krüger's series to the third order, good to a millimetre (Karney, "Transverse Mercator with an accuracy of a few
/// nanometers", 2011).
const FORWARD: [f64; 3] =
    [N * (0.5 + N * (-2.0 / 3.0 + N * 5.0 / 16.0)), N * N * (13.0 / 48.0 - N * 0.6), N * N * N * 61.0 / 240.0];
const BACKWARD: [f64; 3] =
    [-N * (0.5 + N * (-2.0 / 3.0 + N * 37.0 / 96.0)), -N * N * (1.0 / 48.0 + N / 15.0), -N * N * N * 17.0 / 480.0];

/// Map coordinates are degrees in `Geographic`, and otherwise metres. Longitudes are never wrapped.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Crs {
    Geographic,
    WebMercator,
    Mercator(MapOrigin),
    TransverseMercator(MapOrigin),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MapOrigin {
    pub longitude: f64,
    pub scale: f64,
    /// The coordinates of the equator at that longitude.
    pub offset: DVec2,
}

impl Crs {
    pub fn utm(zone: u16, is_south: bool) -> Self {
        let offset = DVec2::new(5e5, if is_south { 1e7 } else { 0.0 });
        Self::transverse_mercator([f64::from(zone) * 6.0 - 183.0, 0.0], 0.9996, offset)
    }

    /// `origin`, in degrees, gets the coordinates `offset`.
    pub fn transverse_mercator(origin: [f64; 2], scale: f64, offset: DVec2) -> Self {
        let [longitude, latitude] = origin.map(f64::to_radians);
        let unmoved = MapOrigin { longitude, scale, offset: DVec2::ZERO };
        let offset = offset - Self::TransverseMercator(unmoved).project(DVec2::new(longitude, latitude));
        Self::TransverseMercator(MapOrigin { offset, ..unmoved })
    }

    /// From longitude and latitude.
    pub fn project(&self, place: DVec2) -> DVec2 {
        match self {
            Self::Geographic => place.map(f64::to_degrees),
            Self::WebMercator => DVec2::new(place.x, place.y.tan().asinh()) * EQUATORIAL_RADIUS,
            Self::Mercator(origin) => {
                DVec2::new(place.x - origin.longitude, isometric(place.y)) * EQUATORIAL_RADIUS * origin.scale
                    + origin.offset
            }
            Self::TransverseMercator(origin) => {
                let ((sin, cos), north) = ((place.x - origin.longitude).sin_cos(), isometric(place.y).sinh());
                let on_sphere = DVec2::new((sin / north.hypot(cos)).asinh(), north.atan2(cos));
                series(on_sphere, FORWARD) * RECTIFYING_RADIUS * origin.scale + origin.offset
            }
        }
    }

    pub fn unproject(&self, point: DVec2) -> DVec2 {
        match self {
            Self::Geographic => point.map(f64::to_radians),
            Self::WebMercator => DVec2::new(point.x / EQUATORIAL_RADIUS, (point.y / EQUATORIAL_RADIUS).sinh().atan()),
            Self::Mercator(origin) => {
                let unit = (point - origin.offset) / (EQUATORIAL_RADIUS * origin.scale);
                DVec2::new(unit.x + origin.longitude, latitude_of_isometric(unit.y))
            }
            Self::TransverseMercator(origin) => {
                let on_sphere = series((point - origin.offset) / (RECTIFYING_RADIUS * origin.scale), BACKWARD);
                let (east, (sin, cos)) = (on_sphere.x.sinh(), on_sphere.y.sin_cos());
                DVec2::new(east.atan2(cos) + origin.longitude, latitude_of_isometric((sin / east.hypot(cos)).asinh()))
            }
        }
    }
}

fn series(point: DVec2, terms: [f64; 3]) -> DVec2 {
    terms.into_iter().zip([2.0, 4.0, 6.0]).fold(point, |sum, (term, multiple)| {
        let (east, (sin, cos)) = (point.x * multiple, (point.y * multiple).sin_cos());
        sum + term * DVec2::new(cos * east.sinh(), sin * east.cosh())
    })
}

/// How much less the isometric latitude is on the ellipsoid than on a sphere.
fn flattening_term(latitude: f64) -> f64 {
    let eccentricity = 2.0 * N.sqrt() / (1.0 + N);
    eccentricity * (eccentricity * latitude.sin()).atanh()
}

fn isometric(latitude: f64) -> f64 {
    latitude.tan().asinh() - flattening_term(latitude)
}

fn latitude_of_isometric(isometric: f64) -> f64 {
    (0..6).fold(0.0, |latitude, _| (isometric + flattening_term(latitude)).sinh().atan())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn projections_agree_with_proj_both_ways() {
        let mercator = Crs::Mercator(MapOrigin { longitude: 0.0, scale: 1.0, offset: DVec2::ZERO });
        let japan = Crs::transverse_mercator([139.0 + 5.0 / 6.0, 36.0], 0.9999, DVec2::ZERO);
        // From PROJ 9.1's cs2cs, to EPSG 32645, 32719, 3395, 3857 and 6677.
        for (crs, place, expected) in [
            (Crs::utm(45, false), [86.925, 27.988], [492624.993, 3095875.336]),
            (Crs::utm(19, true), [-75.0, -52.5], [92894.850, 4166409.845]),
            (mercator, [138.7, -65.4], [15440013.373, -9675636.674]),
            (Crs::WebMercator, [138.7, -65.4], [15440013.373, -9714530.797]),
            (japan, [138.7, 35.4], [-102945.861, -65975.571]),
        ] {
            let (place, expected) = (DVec2::from(place).map(f64::to_radians), DVec2::from(expected));
            assert!(crs.project(place).distance(expected) < 0.002, "{crs:?}");
            assert!(crs.unproject(expected).distance(place) < 1e-9, "{crs:?}");
        }
    }
}
