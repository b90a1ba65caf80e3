//! A chunk's numbers, of whatever type.

use super::image::Number;

/// Little-endian once `undo_prediction` has run. Odd sizes are packed from each byte's highest bit.
pub(super) struct Samples {
    pub(super) bytes: Vec<u8>,
    pub(super) row_bytes: usize,
    pub(super) bands: usize,
    pub(super) bits: usize,
    pub(super) number: Number,
}

impl Samples {
    /// Gives each of `out` its value of `band`, along a row from `column`.
    pub(super) fn read<'a>(&self, row: usize, column: usize, band: usize, out: impl Iterator<Item = &'a mut f32>) {
        let (row, first) = (&self.bytes[row * self.row_bytes..][..self.row_bytes], column * self.bands + band);
        macro_rules! each {
            ($kind:ty, $widen:expr) => {
                for (out, &bytes) in out.zip(row.as_chunks().0[first..].iter().step_by(self.bands)) {
                    *out = $widen(<$kind>::from_le_bytes(bytes));
                }
            };
            ($kind:ty) => {
                each!($kind, |value| value as f32)
            };
        }
        match (self.number, self.bits) {
            (Number::Unsigned, 8) => each!(u8),
            (Number::Unsigned, 16) => each!(u16),
            (Number::Unsigned, 32) => each!(u32),
            (Number::Unsigned, 64) => each!(u64),
            (Number::Signed, 8) => each!(i8),
            (Number::Signed, 16) => each!(i16),
            (Number::Signed, 32) => each!(i32),
            (Number::Signed, _) => each!(i64),
            (Number::Real, 16) => each!(u16, widen_half),
            (Number::Real, 32) => each!(f32, |value| value),
            (Number::Real, _) => each!(f64),
            (Number::Unsigned, bits) => {
                for (out, start) in out.zip((first * bits..).step_by(self.bands * bits)) {
                    let push = |value: u32, bit: usize| value << 1 | u32::from(row[bit / 8] >> (7 - bit % 8) & 1);
                    *out = (start..start + bits).fold(0, push) as f32;
                }
            }
        }
    }
}

fn widen_half(bits: u16) -> f32 {
    let (sign, magnitude) = (u32::from(bits & 0x8000) << 16, u32::from(bits & 0x7fff) << 13);
    // Moving the bits leaves the exponent's bias 112 short, which a product mends for subnormal numbers too.
    if bits & 0x7c00 == 0x7c00 { f32::NAN } else { f32::from_bits(sign | magnitude) * 2f32.powi(112) }
}

/// Predictor 2 is in TIFF 6.0, section 14, and 3 in Adobe's third technical note.
pub(super) fn undo_prediction(samples: &mut Samples, predictor: u64, is_big_endian: bool) {
    let (bands, width) = (samples.bands, samples.bits / 8);
    if !matches!(samples.bits, 8 | 16 | 32 | 64) {
        return;
    }
    for row in samples.bytes.chunks_exact_mut(samples.row_bytes) {
        if is_big_endian && predictor != 3 {
            row.chunks_exact_mut(width).for_each(<[u8]>::reverse);
        }
        macro_rules! accumulate {
            ($kind:ty) => {{
                let values = row.as_chunks_mut().0;
                for i in bands..values.len() {
                    let [before, step] = [values[i - bands], values[i]].map(<$kind>::from_le_bytes);
                    values[i] = before.wrapping_add(step).to_le_bytes();
                }
            }};
        }
        match (predictor, width) {
            (2, 1) | (3, _) => accumulate!(u8),
            (2, 2) => accumulate!(u16),
            (2, 4) => accumulate!(u32),
            (2, _) => accumulate!(u64),
            _ => {}
        }
        if predictor == 3 {
            let planes = row.to_vec();
            for (byte, plane) in planes.chunks_exact(planes.len() / width).rev().enumerate() {
                row[byte..].iter_mut().step_by(width).zip(plane).for_each(|(to, from)| *to = *from);
            }
        }
    }
}
