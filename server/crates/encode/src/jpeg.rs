//! JPEG files. A picture is compressed in strips on several of the pool's threads, and those are joined by restart markers
//! (ITU-T T.81, B.2.1), which leaves the pixels as they would be from one piece.

use std::io::{Result, Write};

use rayon::prelude::*;

use crate::Pixels;

/// The side of the blocks that are coded together, with chroma at half resolution.
const UNIT: u32 = 16;
/// Enough to outweigh starting a compressor.
const UNITS_IN_A_STRIP: u32 = 600;
/// Waking more would cost a busy service more than it saves.
const MOST_THREADS: usize = 4;

const START_OF_FRAME: u8 = 0xc0;
/// For qualities so low that their tables need 16 bits.
const START_OF_EXTENDED_FRAME: u8 = 0xc1;
const FIRST_RESTART: u8 = 0xd0;
const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
const START_OF_SCAN: u8 = 0xda;
const RESTART_INTERVAL: [u8; 4] = [0xff, 0xdd, 0, 4];

/// JPEG has no alpha: premultiplied pixels are the picture over black.
pub(crate) fn start<W: Write>(file: W, size: [u32; 2], quality: u32) -> Result<mozjpeg::compress::CompressStarted<W>> {
    let mut settings = mozjpeg::Compress::new(mozjpeg::ColorSpace::JCS_EXT_RGBX);
    settings.set_fastest_defaults();
    settings.set_size(size[0] as usize, size[1] as usize);
    settings.set_quality(quality as f32);
    settings.start_compress(file)
}

fn in_one_piece(pixels: &Pixels, quality: u32) -> Result<Vec<u8>> {
    let mut compressor = start(Vec::new(), pixels.size, quality)?;
    pixels.rows().try_for_each(|row| compressor.write_scanlines(row))?;
    compressor.finish()
}

pub(crate) fn encode(pixels: &Pixels, quality: u32) -> Result<Vec<u8>> {
    let across = pixels.size[0].div_ceil(UNIT);
    let down = UNITS_IN_A_STRIP.div_ceil(across);
    let strips = pixels.strips(down * UNIT);
    let together = (strips.len() / MOST_THREADS).max(1);
    let strips =
        strips.with_min_len(together).map(|strip| in_one_piece(&strip, quality)).collect::<Result<Vec<_>>>()?;

    let mut file = Vec::with_capacity(strips.iter().map(Vec::len).sum::<usize>() + 6);
    let Layout { height_at, scan_at, data_at } = Layout::of(&strips[0]);
    file.extend(&strips[0][..scan_at]);
    file[height_at..][..2].copy_from_slice(&(pixels.size[1] as u16).to_be_bytes());
    file.extend(RESTART_INTERVAL.into_iter().chain(((across * down) as u16).to_be_bytes()));
    file.extend(&strips[0][scan_at..data_at]);
    for (index, strip) in strips.iter().enumerate() {
        file.extend(&strip[data_at..strip.len() - END_OF_IMAGE.len()]);
        file.extend(if index + 1 < strips.len() { [0xff, FIRST_RESTART + (index % 8) as u8] } else { END_OF_IMAGE });
    }
    Ok(file)
}

/// Of a strip's file. All the strips of a picture have the same.
struct Layout {
    height_at: usize,
    scan_at: usize,
    data_at: usize,
}

impl Layout {
    fn of(file: &[u8]) -> Self {
        let (mut at, mut height_at) = (2, 0);
        loop {
            let next = at + 2 + usize::from(u16::from_be_bytes([file[at + 2], file[at + 3]]));
            match file[at + 1] {
                START_OF_FRAME | START_OF_EXTENDED_FRAME => height_at = at + 5,
                START_OF_SCAN => return Self { height_at, scan_at: at, data_at: next },
                _ => {}
            }
            at = next;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strips_decode_to_the_same_pixels_as_one_piece() {
        let mut random = fastrand::Rng::with_seed(3);
        for (size @ [width, height], quality) in [([1283, 1301], 85), ([9700, 33], 1), ([1, 1], 100), ([16, 9601], 50)]
        {
            let stride = width as usize * 4 + 12;
            let bytes = Vec::from_iter((0..stride * height as usize).map(|_| random.u8(..)));
            let pixels = Pixels { bytes: &bytes, size, stride, has_alpha: false };
            let [joined, whole] = [encode, in_one_piece].map(|way| way(&pixels, quality).unwrap());
            assert!(image::load_from_memory(&joined).unwrap() == image::load_from_memory(&whole).unwrap(), "{size:?}");
        }
    }
}
