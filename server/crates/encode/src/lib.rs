//! Pixels in; images and video out.

mod bands;
mod data;
mod film;
mod geotiff;
#[cfg(feature = "h264")]
mod h264;
mod jpeg;
mod still;
mod stream;

use rayon::prelude::*;

pub use bands::{Band, Samples, Sheet};
pub use data::{Archive, Grid, archive, encode_grid};
pub use film::Film;
pub use still::encode;
pub use stream::{Coarseness, Encoder, HAS_H264, Packet, can_encode, open};

#[derive(Debug, thiserror::Error)]
#[error("cannot encode the picture: {0}")]
pub struct EncodeError(String);

fn failed(cause: impl std::fmt::Debug) -> EncodeError {
    EncodeError(format!("{cause:?}"))
}

/// Premultiplied RGBA, top row first.
pub struct Pixels<'a> {
    pub bytes: &'a [u8],
    pub size: [u32; 2],
    /// Bytes from one row to the next.
    pub stride: usize,
    /// Otherwise every pixel is opaque, and the file gets no alpha channel.
    pub has_alpha: bool,
}

impl Pixels<'_> {
    fn rows(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.chunks(self.stride).take(self.size[1] as usize).map(|row| &row[..self.size[0] as usize * 4])
    }

    /// Of so many rows each, but for the last.
    fn strips(&self, rows: u32) -> impl IndexedParallelIterator<Item = Self> {
        let [width, height] = self.size;
        (0..height).into_par_iter().step_by(rows as usize).map(move |top| Self {
            bytes: &self.bytes[top as usize * self.stride..],
            size: [width, rows.min(height - top)],
            ..*self
        })
    }

    /// RGB, or RGBA with straight alpha.
    fn packed(&self) -> Vec<u8> {
        fn convert<const N: usize>(pixels: &Pixels, each: impl Fn([u8; 4]) -> [u8; N]) -> Vec<u8> {
            let mut packed = Vec::with_capacity((pixels.size[0] * pixels.size[1]) as usize);
            pixels.rows().for_each(|row| packed.extend(row.as_chunks().0.iter().copied().map(&each)));
            packed.into_flattened()
        }
        if self.has_alpha { convert(self, straighten) } else { convert(self, |[r, g, b, _]| [r, g, b]) }
    }
}

fn straighten(pixel @ [r, g, b, alpha]: [u8; 4]) -> [u8; 4] {
    if alpha == 0 || alpha == u8::MAX {
        return pixel;
    }
    let [r, g, b] = [r, g, b].map(|c| ((u16::from(c) * 255 + u16::from(alpha / 2)) / u16::from(alpha)).min(255) as u8);
    [r, g, b, alpha]
}
