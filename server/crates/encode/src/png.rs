//! PNG files. A picture is compressed in strips on several of the pool's threads, each as one block of the file's deflate
//! stream (RFC 1951).

use std::io::Write;

use png::EncodingError;
use rayon::prelude::*;
use zlib_rs::adler32::adler32_combine;

use crate::Pixels;

/// Enough to outweigh a block's header.
const PIXELS_IN_A_STRIP: u32 = 1 << 16;
const PAETH: u8 = 4;
const ZLIB_HEADER_BYTES: usize = 2;

/// The next setting up makes files a tenth smaller and takes thirty times as long.
pub(crate) fn start<W: Write>(file: W, size: [u32; 2], has_alpha: bool) -> Result<png::Writer<W>, EncodingError> {
    let mut encoder = png::Encoder::new(file, size[0], size[1]);
    encoder.set_color(if has_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb });
    encoder.set_compression(png::Compression::Fast);
    encoder.write_header()
}

pub(crate) fn encode(pixels: &Pixels) -> Result<Vec<u8>, EncodingError> {
    let ([width, height], channels) = (pixels.size, pixels.channels());
    let rows = PIXELS_IN_A_STRIP.div_ceil(width);
    let tops = (0..height).into_par_iter().step_by(rows as usize);
    let mut blocks = tops.map(|top| Block::of(pixels, top..height.min(top + rows))).collect::<Result<Vec<_>, _>>()?;

    let row_bytes = 1 + u64::from(width) * channels as u64;
    let checksum = blocks.iter().fold(1, |sum, block| adler32_combine(sum, block.checksum, block.rows * row_bytes));
    let (last, earlier) = blocks.split_last_mut().expect("a picture has rows");
    earlier.iter_mut().for_each(Block::go_on);
    last.stream.extend(checksum.to_be_bytes());

    let mut file = Vec::with_capacity(blocks.iter().map(|block| block.stream.len() + 12).sum::<usize>() + 64);
    let mut writer = start(&mut file, pixels.size, pixels.has_alpha)?;
    for (index, block) in blocks.iter().enumerate() {
        writer.write_chunk(png::chunk::IDAT, &block.stream[if index == 0 { 0 } else { ZLIB_HEADER_BYTES }..])?;
    }
    writer.finish()?;
    Ok(file)
}

struct Block {
    /// Of zlib, without its checksum.
    stream: Vec<u8>,
    checksum: u32,
    rows: u64,
}

impl Block {
    fn of(pixels: &Pixels, rows: std::ops::Range<u32>) -> std::io::Result<Self> {
        let (channels, width) = (pixels.channels(), pixels.size[0] as usize);
        // Each row has a pixel of zeros before it, and so has the one above the first.
        let (mut above, mut own) = (vec![0; channels * (1 + width)], vec![0; channels * (1 + width)]);
        let mut filtered = vec![PAETH; 1 + channels * width];
        let mut compressor = fdeflate::Compressor::new(Vec::with_capacity(rows.len() * width * 2))?;
        if let Some(before) = rows.start.checked_sub(1) {
            pixels.pack_row(before, &mut above[channels..]);
        }
        for y in rows.clone() {
            pixels.pack_row(y, &mut own[channels..]);
            let neighbours = own.iter().zip(&above[channels..]).zip(&above);
            for ((out, byte), ((&left, &up), &corner)) in filtered[1..].iter_mut().zip(&own[channels..]).zip(neighbours)
            {
                *out = byte.wrapping_sub(predicted(left, up, corner));
            }
            compressor.write_data(&filtered)?;
            std::mem::swap(&mut above, &mut own);
        }
        let mut stream = compressor.finish()?;
        let checksum = u32::from_be_bytes(*stream.last_chunk().expect("a stream ends with its checksum"));
        stream.truncate(stream.len() - 4);
        Ok(Self { stream, checksum, rows: rows.len() as u64 })
    }

    /// Marks it as not the last, and ends it on a whole byte with an empty stored block.
    fn go_on(&mut self) {
        self.stream[ZLIB_HEADER_BYTES] &= !1;
        // That block begins with three bits of zero. The code that ends this one ends with a one, so zeros are padding.
        let has_room = self.stream.last().is_some_and(|byte| byte.leading_zeros() >= 3);
        self.stream.extend(&[0, 0, 0, 0xff, 0xff][usize::from(has_room)..]);
    }
}

/// The Paeth predictor (PNG, 9.4), in bytes alone so that it is vectorised.
fn predicted(left: u8, up: u8, corner: u8) -> u8 {
    let (from_left, from_up) = (up.abs_diff(corner), left.abs_diff(corner));
    let from_corner = if (up < corner) == (left < corner) { u8::MAX } else { from_left.abs_diff(from_up) };
    let other = if from_up <= from_corner { up } else { corner };
    if from_left <= from_up.min(from_corner) { left } else { other }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strips_decode_to_the_pixels_with_a_right_checksum() {
        let mut random = fastrand::Rng::with_seed(3);
        for size @ [width, height] in [[1283, 1301], [70_000, 3], [1, 1], [2, 70_001]] {
            for (has_alpha, spread) in [(false, 1), (false, 256), (true, 5)] {
                let stride = width as usize * 4 + 12;
                let bytes = Vec::from_iter((0..stride * height as usize).map(|_| 255 - random.u32(..spread) as u8));
                let pixels = Pixels { bytes: &bytes, size, stride, has_alpha };
                let mut decoder = png::Decoder::new(std::io::Cursor::new(encode(&pixels).unwrap()));
                decoder.ignore_checksums(false);
                let mut reader = decoder.read_info().unwrap();
                let mut decoded = vec![0; reader.output_buffer_size().unwrap()];
                reader.next_frame(&mut decoded).and_then(|_| reader.finish()).unwrap();
                assert!(decoded == pixels.packed(), "{size:?}");
            }
        }
    }
}
