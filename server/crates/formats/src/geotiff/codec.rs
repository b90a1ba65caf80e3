//! From a chunk as it is stored to its samples.

use farglobe_memory::Claim;
use lerc::SampleData;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;

use super::directory::{Directory, Parsed};
use super::image::{Chunk, Number, PHOTOMETRIC, TiffImage};
use super::samples::{Samples, undo_prediction};
use crate::unpack::Packing;
use crate::{Bitmap, Result, ensure, invalid, unsupported};

const COMPRESSION: u16 = 259;
const LERC_PARAMETERS: u16 = 50_674;
pub(super) const YCBCR: u64 = 6;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Codec {
    None,
    Packed(Packing),
    Lzw,
    PackBits,
    Jpeg { is_ycbcr: bool },
    WebP,
    Lerc(Packing),
}

impl Codec {
    pub(super) fn of(tags: &Directory, bits: u64) -> Parsed<Self> {
        let refuse = |name: &str| Err(unsupported(format!("{name} compression")).into());
        let is_ycbcr = tags.integer(PHOTOMETRIC, 1)? == YCBCR;
        Ok(match tags.integer(COMPRESSION, 1)? {
            7 | 50_001 if bits != 8 => return refuse(&format!("{bits}-bit JPEG or WebP")),
            7 => Self::Jpeg { is_ycbcr },
            _ if is_ycbcr => return Err(unsupported("YCbCr without JPEG compression").into()),
            1 => Self::None,
            5 => Self::Lzw,
            8 | 32_946 => Self::Packed(Packing::Zlib),
            32_773 => Self::PackBits,
            34_887 => Self::Lerc(match tags.integers(LERC_PARAMETERS)?.get(1) {
                Some(1) => Packing::Zlib,
                Some(2) => Packing::Zstandard,
                _ => Packing::None,
            }),
            50_000 => Self::Packed(Packing::Zstandard),
            50_001 => Self::WebP,
            2..=4 => return refuse("CCITT"),
            6 => return refuse("old-style JPEG"),
            34_712 => return refuse("JPEG 2000"),
            34_925 => return refuse("LZMA"),
            50_002 | 52_546 => return refuse("JPEG XL"),
            code => return refuse(&format!("type {code}")),
        })
    }
}

impl TiffImage {
    pub(super) fn decode(&self, chunk: &Chunk, stored: &[u8], claim: &Claim) -> Result<Samples> {
        let length = self.row_bytes() * chunk.rows as usize;
        claim.grow(2 * length)?;
        let mut samples = match self.codec {
            Codec::None => self.samples(Packing::None.unpack(stored, length)?),
            Codec::Packed(packing) => self.samples(packing.unpack(stored, length)?),
            Codec::Lzw => self.samples(unpack_lzw(stored, length)?),
            Codec::PackBits => self.samples(unpack_bits(stored, length)),
            Codec::Jpeg { is_ycbcr } => self.samples(self.decode_jpeg(stored, is_ycbcr, claim)?),
            Codec::WebP => self.decode_webp(stored, claim)?,
            Codec::Lerc(packing) => self.decode_lerc(stored, packing, claim)?,
        };
        ensure!(samples.bytes.len() >= samples.row_bytes * chunk.rows as usize, "a strip or tile is cut short");
        if matches!(self.codec, Codec::None | Codec::Packed(_) | Codec::Lzw | Codec::PackBits) {
            let is_predicted = matches!(self.codec, Codec::Packed(_) | Codec::Lzw);
            undo_prediction(&mut samples, if is_predicted { self.predictor } else { 1 }, self.is_big_endian);
        }
        Ok(samples)
    }

    fn samples(&self, bytes: Vec<u8>) -> Samples {
        Samples {
            bytes,
            row_bytes: self.row_bytes(),
            bands: self.bands_in_chunk(),
            bits: self.bits,
            number: self.number,
        }
    }

    fn check_size(&self, width: usize, height: usize) -> Result<()> {
        let fits = width == self.chunk_size.x as usize && height <= self.chunk_size.y as usize;
        ensure!(fits, "a strip or tile is {width} by {height} pixels, which is not what the tags say");
        Ok(())
    }

    fn decode_jpeg(&self, stored: &[u8], is_ycbcr: bool, claim: &Claim) -> Result<Vec<u8>> {
        // The tables end with a marker, and the chunk begins with one.
        let whole = match self.jpeg_tables.len().checked_sub(2).zip(stored.get(2..)) {
            Some((end, rest)) if end > 0 => [&self.jpeg_tables[..end], rest].concat(),
            _ => stored.to_vec(),
        };
        Bitmap::check(&whole)?;
        let bad = |error| invalid!("bad JPEG data: {error}");
        let mut decoder = zune_jpeg::JpegDecoder::new(ZCursor::new(&whole));
        decoder.set_options(decoder.options().set_max_width(usize::MAX).set_max_height(usize::MAX));
        decoder.decode_headers().map_err(bad)?;
        let (width, height) = decoder.dimensions().unwrap_or_default();
        self.check_size(width, height)?;
        claim.grow(12 * width * height)?;
        // Only the tags know whether three bands are colours at all.
        let stored_as = decoder.input_colorspace().filter(|_| !is_ycbcr).unwrap_or(ColorSpace::RGB);
        ensure!(stored_as.num_components() == self.bands_in_chunk(), "the JPEG data has other bands than the tags say");
        decoder.set_options(decoder.options().jpeg_set_out_colorspace(stored_as));
        decoder.decode().map_err(bad)
    }

    fn decode_webp(&self, stored: &[u8], claim: &Claim) -> Result<Samples> {
        let picture = Bitmap::decode(stored, claim)?.into_rgba();
        self.check_size(picture.width as usize, picture.height as usize)?;
        ensure!(matches!(self.bands_in_chunk(), 3 | 4), "WebP data must have three or four bands");
        Ok(Samples { row_bytes: 4 * picture.width as usize, bands: 4, ..self.samples(picture.pixels) })
    }

    fn decode_lerc(&self, stored: &[u8], packing: Packing, claim: &Claim) -> Result<Samples> {
        let (bands, most_pixels) = (self.bands_in_chunk(), self.chunk_size.as_usizevec2().element_product());
        claim.grow(20 * most_pixels * bands)?;
        let blob = packing.unpack(stored, 8 * most_pixels * bands + 65_536)?;
        let bad = |error| invalid!("bad LERC data: {error}");
        let info = lerc::decode_info(&blob).map_err(bad)?;
        self.check_size(info.width as usize, info.height as usize)?;
        let (depth, own_bands) = (info.depth as usize, info.depth as usize * info.bands as usize);
        ensure!(
            own_bands > 0 && [own_bands, own_bands + 1].contains(&bands),
            "the LERC data has other bands than the tags say"
        );
        let image = lerc::decode(&blob).map_err(bad)?;
        let pixels = info.width as usize * info.height as usize;
        let value = |pixel: usize, band: usize| {
            let mask = image.valid_masks.get(band / depth).or(image.valid_masks.first());
            let at = (band / depth * pixels + pixel) * depth + band % depth;
            match &image.data {
                _ if mask.is_some_and(|mask| !mask.is_valid(pixel)) => f32::NAN,
                // An alpha band of only 0 and 255 is stored as the mask.
                _ if band == own_bands => 255.0,
                SampleData::I8(all) => all[at].into(),
                SampleData::U8(all) => all[at].into(),
                SampleData::I16(all) => all[at].into(),
                SampleData::U16(all) => all[at].into(),
                SampleData::I32(all) => all[at] as f32,
                SampleData::U32(all) => all[at] as f32,
                SampleData::F32(all) => all[at],
                SampleData::F64(all) => all[at] as f32,
            }
        };
        let bytes = (0..pixels * bands).flat_map(|i| value(i / bands, i % bands).to_le_bytes()).collect();
        Ok(Samples { bytes, row_bytes: 4 * bands * info.width as usize, bands, bits: 32, number: Number::Real })
    }
}

fn unpack_lzw(mut stored: &[u8], length: usize) -> Result<Vec<u8>> {
    // Some writers leave out the code that ends the data.
    let options = weezl::decode::Configuration::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
    let (mut decoder, mut bytes, mut filled) = (options.with_yield_on_full_buffer(true).build(), vec![0; length], 0);
    while filled < length {
        let step = decoder.decode_bytes(stored, &mut bytes[filled..]);
        (stored, filled) = (&stored[step.consumed_in..], filled + step.consumed_out);
        if !matches!(step.status.map_err(|error| invalid!("bad LZW data: {error}"))?, weezl::LzwStatus::Ok) {
            break;
        }
    }
    bytes.truncate(filled);
    Ok(bytes)
}

/// TIFF 6.0, section 9.
fn unpack_bits(stored: &[u8], length: usize) -> Vec<u8> {
    let (mut rest, mut bytes) = (stored.iter().copied(), Vec::with_capacity(length));
    while let Some(code) = rest.next().filter(|_| bytes.len() < length) {
        match usize::from(code) {
            code @ ..128 => bytes.extend(rest.by_ref().take(code + 1)),
            128 => {}
            code => bytes.extend(rest.next().into_iter().cycle().take(257 - code)),
        }
    }
    bytes
}
