//! How high the sea stands above the ellipsoid, by EGM96.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::io::Read;
use std::sync::LazyLock;

use farglobe_formats::Raster;
use glam::{DVec2, UVec2};

const SIZE: UVec2 = UVec2::new(1441, 721);
const POSTS_IN_DEGREE: f64 = 4.0;

/// Its layout is in `server/assets/build.py`.
static GEOID: LazyLock<Raster<f32>> = LazyLock::new(|| {
    let mut steps = Vec::new();
    let packed = include_bytes!("../../../../assets/egm96.bin");
    flate2::bufread::ZlibDecoder::new(&packed[..]).read_to_end(&mut steps).expect("the geoid is sound");
    let (mut row, mut texels) = (vec![0i32; SIZE.x as usize], Vec::with_capacity(steps.len()));
    for steps in steps.chunks(row.len()) {
        let mut change = 0;
        for (decimetres, &step) in row.iter_mut().zip(steps) {
            change += i32::from(step as i8);
            *decimetres += change;
            texels.push((*decimetres + SOUTH_POLE_DECIMETRES) as f32 / 10.0);
        }
    }
    Raster { size: SIZE, texels }
});
const SOUTH_POLE_DECIMETRES: i32 = -295;

/// From longitude and latitude.
pub(super) fn height_at(place: DVec2) -> f32 {
    let from_corner = DVec2::new((place.x + PI).rem_euclid(TAU), place.y + FRAC_PI_2);
    GEOID.sample(from_corner.map(f64::to_degrees) * POSTS_IN_DEGREE + 0.5)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_proj() {
        // From PROJ 9.1's cs2cs, EPSG:4326+5773 to EPSG:4979.
        for (place, height) in [
            ([138.73, 35.36], 41.24),
            ([78.75, 4.75], -106.99),
            ([-179.9, -16.1], 51.63),
            ([179.9, 89.9], 13.56),
            ([-70.6, -33.4], 27.38),
        ] {
            assert!((height_at(DVec2::from(place).map(f64::to_radians)) - height).abs() < 0.06, "{place:?}");
        }
    }
}
