//! The Moon's orbit as osculating elements, from Simon et al., "Numerical expressions for precession formulae and
//! mean elements for the Moon and the planets" (A&A 282, 1994). CesiumJS places the Moon by the same series, which
//! is a sixteenth of a degree off on average and a third at worst.

use glam::{DMat3, DVec3, DVec4};

/// An amplitude, and multiples of the Delaunay arguments D, l, l′ and F.
type Term = (f64, [i8; 4]);

/// Cosine terms, in kilometres.
#[rustfmt::skip]
const SEMI_MAJOR_AXIS: [Term; 5] = [
    (3400.4, [2, 0, 0, 0]), (-635.6, [2, -1, 0, 0]), (-235.6, [0, 1, 0, 0]), (218.1, [2, 0, -1, 0]), (181.0, [2, 1, 0, 0]),
];
/// Cosine terms, in millionths.
#[rustfmt::skip]
const ECCENTRICITY: [Term; 15] = [
    (14216.0, [2, -1, 0, 0]), (8551.0, [2, -2, 0, 0]), (-1383.0, [0, 1, 0, 0]), (1356.0, [2, 1, 0, 0]),
    (-1147.0, [4, -3, 0, 0]), (-914.0, [4, -2, 0, 0]), (869.0, [2, -1, -1, 0]), (-627.0, [2, 0, 0, 0]),
    (-394.0, [4, -4, 0, 0]), (282.0, [2, -2, -1, 0]), (-279.0, [1, -1, 0, 0]), (-236.0, [0, 2, 0, 0]),
    (231.0, [4, 0, 0, 0]), (229.0, [6, -4, 0, 0]), (-201.0, [0, 2, 0, -2]),
];
/// Cosine terms, in arcseconds.
#[rustfmt::skip]
const INCLINATION: [Term; 5] = [
    (486.26, [2, 0, 0, -2]), (-40.13, [2, 0, 0, 0]), (37.51, [0, 0, 0, 2]), (25.73, [0, 2, 0, -2]), (19.97, [2, 0, -1, -2]),
];
/// This and the next two are sine terms, in arcseconds.
#[rustfmt::skip]
const PERIGEE: [Term; 15] = [
    (-55609.0, [2, -1, 0, 0]), (-34711.0, [2, -2, 0, 0]), (-9792.0, [0, 1, 0, 0]), (9385.0, [4, -3, 0, 0]),
    (7505.0, [4, -2, 0, 0]), (5318.0, [2, 1, 0, 0]), (3484.0, [4, -4, 0, 0]), (-3417.0, [2, -1, -1, 0]),
    (-2530.0, [6, -4, 0, 0]), (-2376.0, [2, 0, 0, 0]), (-2075.0, [2, -3, 0, 0]), (-1883.0, [0, 2, 0, 0]),
    (-1736.0, [6, -5, 0, 0]), (1626.0, [0, 0, 1, 0]), (-1370.0, [6, -3, 0, 0]),
];
#[rustfmt::skip]
const NODE: [Term; 5] = [
    (-5392.0, [2, 0, 0, -2]), (-540.0, [0, 0, 1, 0]), (-441.0, [2, 0, 0, 0]), (423.0, [0, 0, 0, 2]), (-288.0, [0, 2, 0, -2]),
];
#[rustfmt::skip]
const MEAN_LONGITUDE: [Term; 5] = [
    (-3332.9, [2, 0, 0, 0]), (1197.4, [2, -1, 0, 0]), (-662.5, [0, 0, 1, 0]), (396.3, [0, 1, 0, 0]), (-218.0, [2, 0, -1, 0]),
];
const OBLIQUITY_DEGREES: f64 = 23.439_291;

/// In metres from the Earth's centre, in the equatorial frame of J2000. `days` count from that epoch, in TT.
pub(crate) fn position(days: f64) -> DVec3 {
    let t = days / 36_525.0;
    let angle = |degrees: f64, arcseconds: f64| (degrees + arcseconds / 3600.0).to_radians();
    let secular = |rate: f64, acceleration: f64| t * (rate + t * acceleration);
    let delaunay = DVec4::new(
        angle(297.850_195_47, secular(1_602_961_601.209, -6.3706)),
        angle(134.963_402_51, secular(1_717_915_923.217_8, 31.8792)),
        angle(357.529_109_18, secular(129_596_581.048_1, -0.5532)),
        angle(93.272_090_62, secular(1_739_527_262.847_8, -12.7512)),
    );
    let sum = |terms: &[Term], wave: fn(f64) -> f64| -> f64 {
        terms.iter().map(|(size, multiples)| size * wave(delaunay.dot(multiples.map(f64::from).into()))).sum()
    };
    // The ecliptic of date turns against that of J2000.
    let (sin_drift, cos_drift) = angle(310.171_379_18, -6_967_051.436 * t).sin_cos();

    let axis = (383_397.772_5 + sum(&SEMI_MAJOR_AXIS, f64::cos)) * 1e3;
    let eccentricity = 0.055_545_526 + sum(&ECCENTRICITY, f64::cos) * 1e-6;
    let inclination = angle(5.156_689_83, sum(&INCLINATION, f64::cos) + 46.997 * t * cos_drift);
    let perigee = angle(83.353_243_12, secular(14_643_420.266_9, -38.2702) + sum(&PERIGEE, f64::sin));
    let node = angle(125.044_555_01, secular(-6_967_919.363_1 - 520.77 * sin_drift, 6.3602) + sum(&NODE, f64::sin));
    let longitude = angle(218.316_645_63, secular(1_732_559_343.484_7, -6.391) + sum(&MEAN_LONGITUDE, f64::sin));

    // Kepler's equation; each round gains more than a digit.
    let mean_anomaly = longitude - perigee;
    let (sin, cos) = (0..8).fold(mean_anomaly, |anomaly, _| mean_anomaly + eccentricity * anomaly.sin()).sin_cos();
    DMat3::from_rotation_x(OBLIQUITY_DEGREES.to_radians())
        * DMat3::from_rotation_z(node)
        * DMat3::from_rotation_x(inclination)
        * DMat3::from_rotation_z(perigee - node)
        * (DVec3::new(cos - eccentricity, sin * (1.0 - eccentricity * eccentricity).sqrt(), 0.0) * axis)
}
