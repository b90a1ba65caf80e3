//! Decoded images.

use std::io::Cursor;

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use farglobe_memory::Claim;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits};

use crate::reader::Reader;
use crate::{Result, ensure, invalid};

const KTX2: &[u8] = b"\xabKTX 20";
const MAX_SIDE: u32 = 16_384;
const MAX_DECODED_BYTES: u64 = 512 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channels {
    /// A quarter of the memory, and quicker to sample.
    Grey = 1,
    Rgba = 4,
    /// RGBA as BC7, in blocks of four pixels by four, which only a GPU reads.
    Blocks = 16,
}

/// Eight bits a channel, top row first.
#[derive(Debug, Clone, PartialEq)]
pub struct Bitmap {
    pub width: u32,
    pub height: u32,
    pub channels: Channels,
    pub pixels: Vec<u8>,
}

/// Also claims so many bytes a pixel, and what inflating takes.
fn size_of_ktx(bytes: &[u8], each: usize, claim: &Claim) -> Result<[u32; 2]> {
    let [width, height]: [u32; 2] = Reader::at(bytes, 20).read()?;
    let is_in_range = [width, height].iter().all(|side| (1..=MAX_SIDE).contains(side));
    ensure!(is_in_range, "the image has no pixels, or is over {MAX_SIDE} a side");
    let levels = Reader::at(bytes, 40).read::<u32>()?.clamp(1, MAX_SIDE.ilog2() + 1) as usize;
    let inflated = |level: usize| Reader::at(bytes, 96 + 24 * level).read::<u64>();
    let largest = (0..levels).try_fold(0, |largest, level| inflated(level).map(|own| own.max(largest)))?;
    claim.grow((each * (width * height) as usize).saturating_add(largest as usize))?;
    Ok([width, height])
}

fn transcode(bytes: &[u8], level: u32, format: TargetFormat, length: u32) -> Result<Vec<u8>> {
    let pixels = Transcoder::new(bytes).and_then(|ktx| ktx.transcode(level, format, DecodeFlags::NONE));
    let pixels = pixels.map_err(|error| invalid!("is not KTX2 with whole ETC1S or UASTC data: {error:?}"))?;
    ensure!(pixels.len() == length as usize, "the KTX2 image is not of the size that it says");
    Ok(pixels)
}

impl Bitmap {
    /// A quick test that the bytes are a whole image of a known kind.
    pub fn check(bytes: &[u8]) -> Result<ImageFormat> {
        let format = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled);
        let format = format.ok_or_else(|| invalid!("is not a PNG, JPEG or WebP image"))?;
        // The JPEG decoder fills a cut-off picture with grey and reports success. The others fail only once it is cached.
        let has = |marker: u8, bytes: &[u8]| bytes.windows(2).rposition(|pair| pair == [0xff, marker]);
        let (start_of_scan, end_of_image) = (0xda, 0xd9);
        let (name, is_whole) = match format {
            ImageFormat::Jpeg => {
                ("JPEG", has(end_of_image, bytes).is_some_and(|end| has(start_of_scan, &bytes[end..]).is_none()))
            }
            ImageFormat::Png => ("PNG", bytes.windows(4).rev().any(|chunk| chunk == b"IEND")),
            ImageFormat::WebP => ("WebP", Reader::at(bytes, 4).read::<u32>()? as usize <= bytes.len()),
            _ => return Ok(format),
        };
        ensure!(is_whole, "the {name} image is cut short");
        Ok(format)
    }

    /// Reads PNG, JPEG or WebP, known by its magic bytes. The claim covers making it RGBA with mipmaps too.
    pub fn decode(bytes: &[u8], claim: &Claim) -> Result<Self> {
        let format = Self::check(bytes)?;
        let mut limits = Limits::default();
        (limits.max_image_width, limits.max_image_height) = (Some(MAX_SIDE), Some(MAX_SIDE));
        limits.max_alloc = Some(MAX_DECODED_BYTES);
        let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
        reader.limits(limits.clone());
        let bad = |error| match error {
            image::ImageError::Limits(_) => {
                invalid!("the image is over {MAX_SIDE} pixels a side or {} MiB decoded", MAX_DECODED_BYTES >> 20)
            }
            _ => invalid!("bad image: {error}"),
        };
        let decoder = reader.into_decoder().map_err(bad)?;
        let (width, height) = decoder.dimensions();
        ensure!(width > 0 && height > 0, "the image has no pixels");
        limits.reserve(decoder.total_bytes()).map_err(bad)?;
        claim.grow(decoder.total_bytes() as usize + 6 * (width * height) as usize)?;
        let image = DynamicImage::from_decoder(decoder).map_err(bad)?;
        Ok(match image {
            DynamicImage::ImageLuma8(grey) => Self { width, height, channels: Channels::Grey, pixels: grey.into_raw() },
            DynamicImage::ImageRgb8(rgb) => {
                let pixels: Vec<[u8; 4]> = rgb.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, u8::MAX]).collect();
                Self { width, height, channels: Channels::Rgba, pixels: pixels.into_flattened() }
            }
            other => Self { width, height, channels: Channels::Rgba, pixels: other.into_rgba8().into_raw() },
        })
    }

    /// The same, or KTX2 with Basis Universal data.
    pub(crate) fn decode_texture(bytes: &[u8], claim: &Claim) -> Result<Self> {
        if !bytes.starts_with(KTX2) {
            return Self::decode(bytes, claim);
        }
        let [width, height] = size_of_ktx(bytes, 10, claim)?;
        let pixels = transcode(bytes, 0, TargetFormat::Rgba32, 4 * width * height)?;
        Ok(Self { width, height, channels: Channels::Rgba, pixels })
    }

    /// A KTX2 image's own levels, still compressed. `None` for any other, and one that is not in whole blocks or lacks
    /// mipmaps that are needed.
    pub(crate) fn decode_blocks(bytes: &[u8], has_mipmaps: bool, claim: &Claim) -> Result<Option<Vec<Self>>> {
        if !bytes.starts_with(KTX2) {
            return Ok(None);
        }
        let (size, stored) = (size_of_ktx(bytes, 3, claim)?, Reader::at(bytes, 40).read::<u32>()?);
        let levels = if has_mipmaps { size[0].max(size[1]).ilog2() + 1 } else { 1 };
        if size.iter().any(|side| side % 4 != 0) || stored.max(1) < levels {
            return Ok(None);
        }
        let level = |level: u32| {
            let [width, height] = size.map(|side| (side >> level).max(1).next_multiple_of(4));
            let pixels = transcode(bytes, level, TargetFormat::Bc7Rgba, width * height)?;
            Ok(Self { width, height, channels: Channels::Blocks, pixels })
        };
        (0..levels).map(level).collect::<Result<_>>().map(Some)
    }

    pub fn into_rgba(self) -> Self {
        if self.channels == Channels::Rgba {
            return self;
        }
        let pixels: Vec<[u8; 4]> = self.pixels.iter().map(|&grey| [grey, grey, grey, u8::MAX]).collect();
        Self { channels: Channels::Rgba, pixels: pixels.into_flattened(), ..self }
    }

    /// One channel, if that loses nothing.
    pub fn compacted(self) -> Self {
        let (pixels, _) = self.pixels.as_chunks::<4>();
        if self.channels == Channels::Grey || !pixels.iter().all(|&[r, g, b, a]| r == g && g == b && a == u8::MAX) {
            return self;
        }
        Self { channels: Channels::Grey, pixels: pixels.iter().map(|pixel| pixel[0]).collect(), ..self }
    }

    /// RGBA with colour multiplied by alpha, which is the form that filters correctly.
    pub fn premultiplied(self) -> Self {
        let mut rgba = self.into_rgba();
        for pixel in rgba.pixels.as_chunks_mut::<4>().0.iter_mut().filter(|pixel| pixel[3] != u8::MAX) {
            let alpha = u16::from(pixel[3]);
            pixel[..3].iter_mut().for_each(|channel| *channel = ((u16::from(*channel) * alpha + 127) / 255) as u8);
        }
        rgba
    }

    /// Of RGBA, to a square.
    pub fn resized(&self, side: u32) -> Self {
        let own = image::ImageBuffer::<image::Rgba<u8>, _>::from_raw(self.width, self.height, &self.pixels[..]);
        let pixels = image::imageops::thumbnail(&own.expect("it is RGBA"), side, side).into_raw();
        Self { width: side, height: side, channels: Channels::Rgba, pixels }
    }

    /// This image, then halves of it down to one pixel.
    pub fn into_mipmaps(self) -> Vec<Self> {
        std::iter::successors(Some(self), |last| match last.channels {
            _ if last.width.max(last.height) == 1 => None,
            Channels::Grey => Some(last.halved::<1>()),
            Channels::Rgba => Some(last.halved::<4>()),
            Channels::Blocks => None,
        })
        .collect()
    }

    fn halved<const CHANNELS: usize>(&self) -> Self {
        let (width, height) = ((self.width / 2).max(1), (self.height / 2).max(1));
        // An odd side drops one pixel in its middle, so that the picture does not creep towards a corner.
        let pair = |i: u32, half: u32, side: u32| {
            let first = (2 * i + (side % 2) * u32::from(i > half / 2)) as usize;
            [first, (first + 1).min(side as usize - 1)]
        };
        let (source, _) = self.pixels.as_chunks::<CHANNELS>();
        let mut pixels: Vec<[u8; CHANNELS]> = Vec::with_capacity((width * height) as usize);
        for y in 0..height {
            let [upper, lower] = pair(y, height, self.height).map(|row| &source[row * self.width as usize..]);
            pixels.extend((0..width).map(|x| {
                let [left, right] = pair(x, width, self.width);
                let four = [upper[left], upper[right], lower[left], lower[right]];
                std::array::from_fn(|c| ((four.iter().map(|pixel| u16::from(pixel[c])).sum::<u16>() + 2) / 4) as u8)
            }));
        }
        Self { width, height, channels: self.channels, pixels: pixels.into_flattened() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mipmaps_average_down_to_one_pixel() {
        let levels =
            Bitmap { width: 4, height: 1, channels: Channels::Grey, pixels: vec![0, 20, 100, 200] }.into_mipmaps();
        assert_eq!(
            levels.iter().map(|level| &level.pixels[..]).collect::<Vec<_>>(),
            [&[0, 20, 100, 200][..], &[10, 150], &[80]]
        );
        for (width, height) in [(5, 3), (1, 7), (338, 169)] {
            let odd =
                Bitmap { width, height, channels: Channels::Rgba, pixels: vec![9; (width * height * 4) as usize] };
            assert_eq!(odd.into_mipmaps().pop().unwrap().pixels, [9; 4]);
        }
    }

    /// Of UASTC blocks that are all one colour.
    fn ktx(side: u32, levels: u32) -> Vec<u8> {
        let block = (0x17 | u128::from(u32::from_le_bytes([10, 200, 90, 255])) << 5).to_le_bytes();
        let description = [44, 0, 40 << 16 | 2, 166 | 1 << 8 | 2 << 16, 0x303, 16, 0, 127 << 16, 0, 0, u32::MAX];
        let mut words = vec![0, 1, side, side, 0, 0, 1, levels, 0, 80 + 24 * levels, 44, 0, 0, 0, 0, 0, 0];
        let (first, mut data) = ((124 + 24 * levels).next_multiple_of(16), Vec::new());
        for level in 0..levels {
            let own = block.repeat((side >> level).div_ceil(4).pow(2) as usize);
            words.extend([first + data.len() as u32, 0, own.len() as u32, 0, own.len() as u32, 0]);
            data.extend(own);
        }
        let mut file =
            [b"\xabKTX 20\xbb\r\n\x1a\n", bytemuck::cast_slice::<_, u8>(&words), bytemuck::cast_slice(&description)]
                .concat();
        file.resize(first as usize, 0);
        [file, data].concat()
    }

    #[test]
    fn only_whole_blocks_with_the_mipmaps_that_are_needed_stay_compressed() {
        let sizes = |side, levels, has_mipmaps| {
            let found = Bitmap::decode_blocks(&ktx(side, levels), has_mipmaps, &Claim::unlimited()).unwrap()?;
            Some(Vec::from_iter(found.iter().map(|level| (level.width, level.pixels.len()))))
        };
        assert_eq!(sizes(12, 4, true), Some(vec![(12, 144), (8, 64), (4, 16), (4, 16)]));
        assert_eq!(sizes(12, 4, false), Some(vec![(12, 144)]));
        assert_eq!([sizes(12, 1, true), sizes(10, 1, false)], [None, None]);
    }

    #[test]
    fn an_oversized_image_is_refused_from_its_header() {
        let mut png = Cursor::new(Vec::new());
        image::GrayImage::new(MAX_SIDE + 1, 1).write_to(&mut png, image::ImageFormat::Png).unwrap();
        assert!(Bitmap::decode(png.get_ref(), &Claim::unlimited()).unwrap_err().0.contains("16384"));
    }
}
