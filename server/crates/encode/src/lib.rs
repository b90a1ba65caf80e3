//! Pixels in; images and video out.

mod bands;
mod data;
mod film;
mod geotiff;
#[cfg(feature = "h264")]
mod h264;
mod jpeg;
mod png;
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

    fn channels(&self) -> usize {
        3 + usize::from(self.has_alpha)
    }

    /// As RGB, or RGBA with straight alpha.
    fn pack_row(&self, y: u32, packed: &mut [u8]) {
        fn convert<const N: usize>(row: &[u8], packed: &mut [u8], each: impl Fn([u8; 4]) -> [u8; N]) {
            packed.as_chunks_mut().0.iter_mut().zip(row.as_chunks().0).for_each(|(out, pixel)| *out = each(*pixel));
        }
        let row = &self.bytes[y as usize * self.stride..];
        if self.has_alpha { convert(row, packed, straighten) } else { convert(row, packed, |[r, g, b, _]| [r, g, b]) }
    }

    fn packed(&self) -> Vec<u8> {
        let row_bytes = self.size[0] as usize * self.channels();
        let mut packed = vec![0; row_bytes * self.size[1] as usize];
        packed.chunks_mut(row_bytes).zip(0..).for_each(|(row, y)| self.pack_row(y, row));
        packed
    }
}

fn straighten(pixel @ [r, g, b, alpha]: [u8; 4]) -> [u8; 4] {
    if alpha == 0 || alpha == u8::MAX {
        return pixel;
    }
    let [r, g, b] = [r, g, b].map(|c| ((u16::from(c) * 255 + u16::from(alpha / 2)) / u16::from(alpha)).min(255) as u8);
    [r, g, b, alpha]
}
