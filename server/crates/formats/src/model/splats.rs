//! Gaussian splats, and their SPZ encoding.

use std::io::Read;

use farglobe_memory::Claim;
use glam::{Quat, Vec3, Vec4};

use crate::reader::Reader;
use crate::{Result, ensure, invalid, unsupported};

#[derive(Debug, Clone, Copy)]
pub struct Splat {
    pub position: Vec3,
    /// The standard deviations along its own axes.
    pub scale: Vec3,
    pub rotation: [f32; 4],
    /// sRGB with straight alpha.
    pub color: [u8; 4],
}

pub struct Splats {
    pub list: Vec<Splat>,
    /// For each splat, up to 15 spherical harmonics of degree 1 and up, in units of `harmonic_step`.
    pub(crate) harmonics: Vec<[i8; 3]>,
    pub(crate) harmonic_step: f32,
}

impl Splats {
    /// The spherical harmonic of degree 0.
    pub(crate) const CONSTANT_HARMONIC: f32 = 0.282_094_8;

    /// Versions 2 and 3.
    pub(crate) fn from_spz(packed: &[u8], most: usize, claim: &Claim) -> Result<Self> {
        if packed.starts_with(b"NGSP") {
            return Err(unsupported("SPZ of version 4"));
        }
        let mut stream = flate2::read::GzDecoder::new(packed);
        let mut take = |length: usize| {
            claim.grow(length)?;
            let mut bytes = vec![0; length];
            stream.read_exact(&mut bytes).map(|()| bytes).map_err(|error| invalid!("bad SPZ data: {error}"))
        };
        let header = take(16)?;
        let [magic, version, count]: [u32; 3] = Reader::at(&header, 0).read()?;
        let (count, degree, fraction_bits) = (count as usize, usize::from(header[12]), header[13]);
        ensure!(&magic.to_le_bytes() == b"NGSP" && degree <= 3 && fraction_bits < 24, "the SPZ header is wrong");
        if !matches!(version, 2 | 3) {
            return Err(unsupported(format!("SPZ of version {version}")));
        }
        ensure!(count <= most, "has more than {most} splats (--max-vertices)");
        let rotation_size = version as usize + 1;
        let sizes = [9, 1, 3, 3, rotation_size, 3 * degree * (degree + 2)];
        let [positions, alphas, colors, scales, rotations, harmonics] = sizes.map(|size| take(size * count));
        let (positions, alphas, colors, scales, rotations) = (positions?, alphas?, colors?, scales?, rotations?);

        claim.grow(count * size_of::<Splat>())?;
        let step = 0.5f32.powi(fraction_bits.into());
        let coordinate =
            |at: usize| (i32::from_le_bytes([0, positions[at], positions[at + 1], positions[at + 2]]) >> 8) as f32;
        let channel = |at: usize| 0.5 + Self::CONSTANT_HARMONIC * (f32::from(colors[at]) / 255.0 - 0.5) / 0.15;
        let splat = |i: usize| Splat {
            position: Vec3::from([0, 3, 6].map(|at| coordinate(9 * i + at))) * step,
            scale: [0, 1, 2].map(|axis| (f32::from(scales[3 * i + axis]) / 16.0 - 10.0).exp()).into(),
            rotation: rotation(&rotations[i * rotation_size..][..rotation_size]).to_array(),
            color: [0, 1, 2, 3].map(|c| if c < 3 { (channel(3 * i + c) * 255.0) as u8 } else { alphas[i] }),
        };
        let harmonics = harmonics?.as_chunks::<3>().0.iter().map(|rgb| rgb.map(|c| (c ^ 128).cast_signed())).collect();
        Ok(Self { list: (0..count).map(splat).collect(), harmonics, harmonic_step: 1.0 / 128.0 })
    }

    /// A splat's colour to an eye at `eye`, in the splats' own axes.
    pub fn color(&self, index: usize, eye: Vec3) -> [u8; 4] {
        let Splat { color, position, .. } = self.list[index];
        let count = self.harmonics.len() / self.list.len();
        if count == 0 {
            return color;
        }
        let Vec3 { x, y, z } = (position - eye).normalize_or_zero();
        let (xx, yy, zz) = (x * x, y * y, z * z);
        // The real spherical harmonics, with the Condon-Shortley phase.
        let basis = [
            -0.488_602_5 * y,
            0.488_602_5 * z,
            -0.488_602_5 * x,
            1.092_548_4 * x * y,
            -1.092_548_4 * y * z,
            0.315_391_57 * (3.0 * zz - 1.0),
            -1.092_548_4 * x * z,
            0.546_274_2 * (xx - yy),
            -0.590_043_6 * y * (3.0 * xx - yy),
            2.890_611_4 * x * y * z,
            -0.457_045_8 * y * (5.0 * zz - 1.0),
            0.373_176_33 * z * (5.0 * zz - 3.0),
            -0.457_045_8 * x * (5.0 * zz - 1.0),
            1.445_305_7 * z * (xx - yy),
            -0.590_043_6 * x * (xx - 3.0 * yy),
        ];
        let terms = self.harmonics[index * count..][..count].iter().zip(basis);
        let shift: Vec3 = terms.map(|(rgb, weight)| Vec3::from(rgb.map(f32::from)) * weight).sum();
        let shifted = Vec4::from(color.map(f32::from)) + (shift * self.harmonic_step * 255.0).extend(0.0);
        shifted.to_array().map(|channel| (channel + 0.5) as u8)
    }

    pub(super) fn byte_size(&self) -> usize {
        size_of_val(&self.list[..]) + size_of_val(&self.harmonics[..])
    }
}

/// Three bytes are x, y and z. Four are the place of the largest component, and the other three in ten bits each.
fn rotation(bytes: &[u8]) -> Quat {
    let (mut parts, missing) = match *bytes {
        [a, b, c, d] => {
            let word = u32::from_le_bytes([a, b, c, d]);
            let (largest, mut parts) = (word as usize >> 30, Vec4::ZERO);
            for (shift, axis) in [20, 10, 0].into_iter().zip((0..4).filter(|&axis| axis != largest)) {
                let size = (word >> shift & 511) as f32 / 511.0 * std::f32::consts::FRAC_1_SQRT_2;
                parts[axis] = if word >> shift & 512 == 0 { size } else { -size };
            }
            (parts, largest)
        }
        _ => (Vec3::from([0, 1, 2].map(|axis| f32::from(bytes[axis]) / 127.5 - 1.0)).extend(0.0), 3),
    };
    parts[missing] = (1.0 - parts.length_squared()).max(0.0).sqrt();
    Quat::from_vec4(parts.normalize())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spz(version: u8, rotation: &[u8]) -> Vec<u8> {
        let header = [b"NGSP".as_slice(), &[version, 0, 0, 0, 1, 0, 0, 0, 1, 8, 0, 0]].concat();
        let harmonics = [128, 128, 128, 192, 128, 64, 128, 128, 128];
        let body = [&[0, 1, 0, 0, 254, 255, 128, 0, 0][..], &[200], &[128; 3], &[160, 176, 144], rotation, &harmonics];
        let mut packed = Vec::new();
        let plain = [header, body.concat()].concat();
        flate2::read::GzEncoder::new(&plain[..], flate2::Compression::fast()).read_to_end(&mut packed).unwrap();
        packed
    }

    #[test]
    fn both_versions_give_the_splat_that_was_packed() {
        // A sixth of a turn back about z is (0, 0, -0.5, 0.866).
        let smallest_three = (3u32 << 30 | 512 | 361).to_le_bytes();
        for packed in [spz(2, &[128, 127, 64]), spz(3, &smallest_three)] {
            let splats = Splats::from_spz(&packed, 1, &Claim::unlimited()).unwrap();
            let Splat { position, scale, rotation, .. } = splats.list[0];
            assert_eq!(position, Vec3::new(1.0, -2.0, 0.5));
            assert!(scale.abs_diff_eq(Vec3::new(0.0, 1.0, -1.0).exp(), 1e-6));
            assert!(Quat::from_array(rotation).angle_between(Quat::from_rotation_z(-60f32.to_radians())) < 0.02);
            // Seen along +z, the harmonic adds 0.4886 of ±0.5.
            assert_eq!(splats.color(0, position - Vec3::Z), [190, 128, 66, 200]);
            assert!(Splats::from_spz(&packed[..packed.len() - 12], 1, &Claim::unlimited()).is_err());
        }
    }
}
