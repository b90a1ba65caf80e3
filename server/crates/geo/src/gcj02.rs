//! GCJ-02, the displaced coordinates of China's public maps, by the formula that is in common use.

use std::f64::consts::PI;

/// Of Krasovsky's ellipsoid.
const RADIUS: f64 = 6_378_245.0;
const ECCENTRICITY_SQUARED: f64 = 0.006_693_421_622_965_943;

/// How far east and north, in radians, such a map shows a WGS84 place. Nothing, outside a rectangle around China.
pub fn gcj02_offset(longitude: f64, latitude: f64) -> [f64; 2] {
    if !(72.004..137.8347).contains(&longitude.to_degrees()) || !(0.8293..55.8271).contains(&latitude.to_degrees()) {
        return [0.0; 2];
    }
    let (x, y) = (longitude.to_degrees() - 105.0, latitude.to_degrees() - 35.0);
    let waves = |at: f64, terms: &[(f64, f64)]| {
        terms.iter().map(|(size, half_period)| size * (PI * at / half_period).sin()).sum::<f64>() * 2.0 / 3.0
    };
    let shared = waves(x, &[(20.0, 1.0 / 6.0), (20.0, 0.5)]) + 0.1 * x * y;
    let east = 300.0 + x + 2.0 * y + 0.1 * (x * x + x.abs().sqrt());
    let east = east + shared + waves(x, &[(20.0, 1.0), (40.0, 3.0), (150.0, 12.0), (300.0, 30.0)]);
    let north = -100.0 + 2.0 * x + 3.0 * y + 0.2 * (y * y + x.abs().sqrt());
    let north = north + shared + waves(y, &[(20.0, 1.0), (40.0, 3.0), (160.0, 12.0), (320.0, 30.0)]);
    let w = (1.0 - ECCENTRICITY_SQUARED * latitude.sin().powi(2)).sqrt();
    [east * w / (RADIUS * latitude.cos()), north * w.powi(3) / (RADIUS * (1.0 - ECCENTRICITY_SQUARED))]
}
