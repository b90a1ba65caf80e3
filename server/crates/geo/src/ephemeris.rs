//! Where the Sun, the Moon and the stars are at a time.

use glam::{DMat3, DVec3};
use sofars::{cal, eph, pnp, ts};

use crate::{Body, lunar_orbit};

pub const SUN_RADIUS: f64 = 6.957e8;
pub const MOON_RADIUS: f64 = 1_737_400.0;
const ASTRONOMICAL_UNIT: f64 = 149_597_870_700.0;
const J2000_JULIAN_DATE: f64 = 2_451_545.0;
const J2000_UNIX_SECONDS: f64 = 946_728_000.0;
const DAY: f64 = 86_400.0;

/// All in ECEF.
#[derive(Debug, Clone, Copy)]
pub struct Ephemeris {
    pub sun: DVec3,
    pub moon: DVec3,
    pub ecef_from_moon: DMat3,
    /// From the frame of star catalogues (ICRS).
    pub ecef_from_stars: DMat3,
}

impl Ephemeris {
    /// Good for the years 1900 to 2099. UTC stands in for UT1, which is under a second away.
    /// A precise Moon is within 20″; otherwise it is where CesiumJS has it.
    pub fn at(unix_seconds: f64, precise_moon: bool) -> Self {
        let [utc_days, days] = days_since_j2000(unix_seconds);
        let rows = pnp::c2t00b(J2000_JULIAN_DATE, days, J2000_JULIAN_DATE, utc_days, 0.0, 0.0);
        let ecef_from_stars = DMat3::from_cols_array_2d(&rows).transpose();
        let (earth, _) = eph::epv00(J2000_JULIAN_DATE, days).expect("scene times are within the series' years");
        let in_ecef = |position: [f64; 3]| ecef_from_stars * DVec3::from(position) * ASTRONOMICAL_UNIT;
        Self {
            sun: -in_ecef(earth[0]),
            moon: match precise_moon {
                true => in_ecef(eph::moon98(J2000_JULIAN_DATE, days)[0]),
                false => ecef_from_stars * lunar_orbit::position(days),
            },
            ecef_from_moon: ecef_from_stars * stars_from_moon(days),
            ecef_from_stars,
        }
    }

    /// From the Earth's, at the same time, to a body's own.
    pub fn seen_from(self, body: Body, unix_seconds: f64) -> Self {
        let (center, axes) = match body {
            Body::Earth => return self,
            Body::Moon => (self.moon, self.ecef_from_moon),
            Body::Mars => {
                let [_, days] = days_since_j2000(unix_seconds);
                let ([from_sun, _], _) = eph::plan94(J2000_JULIAN_DATE, days, 4).expect("Mars is the fourth planet");
                let center = self.sun + self.ecef_from_stars * DVec3::from(from_sun) * ASTRONOMICAL_UNIT;
                (center, self.ecef_from_stars * stars_from_mars(days))
            }
        };
        let turn = axes.transpose();
        Self {
            sun: turn * (self.sun - center),
            moon: turn * (self.moon - center),
            ecef_from_moon: turn * self.ecef_from_moon,
            ecef_from_stars: turn * self.ecef_from_stars,
        }
    }
}

/// In UTC, and in TT.
fn days_since_j2000(unix_seconds: f64) -> [f64; 2] {
    let utc_days = (unix_seconds - J2000_UNIX_SECONDS) / DAY;
    let leap_seconds = cal::jd2cal(J2000_JULIAN_DATE, utc_days)
        .and_then(|(year, month, day, fraction)| ts::dat(year, month, day, fraction))
        .unwrap_or(0.0);
    [utc_days, utc_days + (leap_seconds + 32.184) / DAY]
}

/// The IAU's rotational elements of 2009.
fn stars_from_mars(days: f64) -> DMat3 {
    let centuries = days / 36_525.0;
    stars_from_body(317.681_43 - 0.1061 * centuries, 52.8865 - 0.0609 * centuries, 176.63 + 350.891_982_26 * days)
}

/// The IAU's rotational elements of the Moon, to the terms above a twentieth of a degree.
fn stars_from_moon(days: f64) -> DMat3 {
    let arguments = DVec3::new(125.045, 250.089, 260.008) + DVec3::new(-0.052_992_1, -0.105_984_2, 13.012_000_9) * days;
    let (sin, cos) = (arguments.map(|a| a.to_radians().sin()), arguments.map(|a| a.to_radians().cos()));
    let right_ascension = 269.9949 + sin.dot(DVec3::new(-3.8787, -0.1204, 0.07));
    let declination = 66.5392 + cos.dot(DVec3::new(1.5419, 0.0239, -0.0278));
    let meridian = 38.3213 + 13.176_358_15 * days + sin.dot(DVec3::new(3.561, 0.1208, -0.0642));
    stars_from_body(right_ascension, declination, meridian)
}

/// From where its north pole points and how far its prime meridian has turned, in degrees.
fn stars_from_body(right_ascension: f64, declination: f64, meridian: f64) -> DMat3 {
    DMat3::from_rotation_z((90.0 + right_ascension).to_radians())
        * DMat3::from_rotation_x((90.0 - declination).to_radians())
        * DMat3::from_rotation_z(meridian.to_radians())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Place;

    #[test]
    fn the_sun_stands_over_the_tropic_at_the_solstice() {
        // 2025-06-21T12:00Z; the equation of time is -1.85 minutes.
        let [longitude, latitude, _] = Place::from_ecef(Ephemeris::at(1_750_507_200.0, false).sun).to_degrees();
        assert!((latitude - 23.44).abs() < 0.01 && (longitude - 0.46).abs() < 0.03, "{longitude} {latitude}");
    }

    #[test]
    fn the_moon_covers_the_sun_at_the_eclipse_of_2024() {
        // Greatest eclipse: 2024-04-08T18:17:20Z at 25.29° N, 104.14° W.
        let sky = Ephemeris::at(1_712_600_240.0, true);
        let eye = Place::from_degrees(-104.14, 25.29, 0.0).to_ecef();
        assert!((sky.sun - eye).angle_between(sky.moon - eye).to_degrees() < 0.02);
        assert!(sky.ecef_from_moon.x_axis.angle_between(-sky.moon).to_degrees() < 11.0, "the near side faces us");
    }

    #[test]
    fn the_sun_stands_over_the_far_side_of_the_moon_at_an_eclipse() {
        let time = 1_712_600_240.0;
        let [longitude, latitude, _] =
            Body::Moon.place_at(Ephemeris::at(time, true).seen_from(Body::Moon, time).sun).to_degrees();
        // Librations reach 8°, and the Moon's axis leans by 1.54°.
        assert!(longitude.abs() > 172.0 && latitude.abs() < 1.6, "{longitude} {latitude}");
    }

    #[test]
    fn the_sun_stands_over_mars_as_in_the_worked_example_of_mars24() {
        // 2000-01-06T00:00Z, by Allison and McEwen's formulas: 174.726° W, 25.228° S and 1.3936 AU away.
        let time = 947_116_800.0;
        let sun = Ephemeris::at(time, false).seen_from(Body::Mars, time).sun;
        let [longitude, latitude, _] = Body::Mars.place_at(sun).to_degrees();
        assert!((longitude + 174.726).abs() < 0.2 && (latitude + 25.228).abs() < 0.3, "{longitude} {latitude}");
        assert!((sun.length() / ASTRONOMICAL_UNIT - 1.3936).abs() < 0.001);
    }

    #[test]
    fn the_two_lunar_theories_agree_within_their_stated_error() {
        for week in -2000..2000 {
            let [short, precise] =
                [false, true].map(|precise| Ephemeris::at(1.5e9 + f64::from(week) * 6e5, precise).moon);
            assert!(
                short.angle_between(precise).to_degrees() < 0.35
                    && (short.length() / precise.length() - 1.0).abs() < 0.005
            );
        }
    }

    #[test]
    fn the_first_and_last_times_work() {
        for seconds in [-2_208_988_800.0, 4_102_444_799.0] {
            assert!((Ephemeris::at(seconds, false).sun.length() / ASTRONOMICAL_UNIT - 0.983).abs() < 0.001);
        }
    }
}
