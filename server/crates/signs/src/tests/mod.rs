mod labels;
mod pictures;
mod pins;

use crate::Sign;

fn pixel(sign: &Sign, x: u32, y: u32) -> [u8; 4] {
    sign.bitmap.pixels.as_chunks().0[(y * sign.bitmap.width + x) as usize]
}

/// Left, top, right and bottom, in the bitmap's pixels, of those that pass.
fn bounds(sign: &Sign, passes: impl Fn([u8; 4]) -> bool) -> [u32; 4] {
    let places = (0..sign.bitmap.height).flat_map(|y| (0..sign.bitmap.width).map(move |x| (x, y)));
    let passing = places.filter(|&(x, y)| passes(pixel(sign, x, y)));
    passing.fold([u32::MAX, u32::MAX, 0, 0], |[l, t, r, b], (x, y)| [l.min(x), t.min(y), r.max(x + 1), b.max(y + 1)])
}

fn is_inked(pixel: [u8; 4]) -> bool {
    pixel[3] > 127
}

#[track_caller]
fn assert_near(actual: impl Into<f64>, expected: impl Into<f64>, tolerance: f64) {
    let (actual, expected) = (actual.into(), expected.into());
    assert!((actual - expected).abs() <= tolerance, "{actual} is not within {tolerance} of {expected}");
}
