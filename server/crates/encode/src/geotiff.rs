//! TIFF in deflated strips, with the keys of OGC GeoTIFF 1.1 if it has a place.

use std::io::{self, Seek, Write};

use farglobe_protocol::MapGrid;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use tiff::encoder::{DirectoryEncoder, TiffEncoder, TiffKind};
use tiff::tags::{Tag, Type};
use tiff::{Directory, TiffResult};

use crate::{EncodeError, Samples, Sheet, failed};

const ROWS_IN_A_STRIP: usize = 16;
/// Deflate can add a little, and classic offsets end at 4 GiB.
const MOST_CLASSIC_BYTES: u64 = 3 << 30;

/// Gives every row to its argument, and then gives the credits.
type EachRow<'a> = dyn FnMut(&mut dyn FnMut(&[u8]) -> io::Result<()>) -> Result<String, EncodeError> + 'a;

pub(crate) fn write(file: impl Write + Seek, sheet: &Sheet, each_row: &mut EachRow) -> Result<(), EncodeError> {
    match sheet.row_bytes() as u64 * u64::from(sheet.size[1]) > MOST_CLASSIC_BYTES {
        true => write_kind(TiffEncoder::new_big(file).map_err(failed)?, sheet, each_row),
        false => write_kind(TiffEncoder::new(file).map_err(failed)?, sheet, each_row),
    }
}

/// The crate compresses only an image that it is given whole, so strips are deflated here.
fn write_kind<W: Write + Seek, K: TiffKind>(
    mut tiff: TiffEncoder<W, K>,
    sheet: &Sheet,
    each_row: &mut EachRow,
) -> Result<(), EncodeError> {
    let mut directory = tiff.image_directory().map_err(failed)?;
    let (mut strip, mut rows) = (ZlibEncoder::new(Vec::new(), Compression::new(2)), 0);
    let (mut offsets, mut lengths) = (Vec::new(), Vec::new());
    let credits = each_row(&mut |row| {
        strip.write_all(&predicted(sheet, sheet.packed(row)))?;
        rows += 1;
        if rows % ROWS_IN_A_STRIP == 0 || rows == sheet.size[1] as usize {
            let bytes = strip.reset(Vec::new())?;
            let offset = directory.write_data(&bytes[..]).map_err(io::Error::other)?;
            offsets.push(K::convert_offset(offset).map_err(io::Error::other)?);
            lengths.push(K::convert_offset(bytes.len() as u64).map_err(io::Error::other)?);
        }
        Ok(())
    })?;
    // Whatever follows has to begin at an even offset.
    if directory.write_data(0u8).map_err(failed)? % 2 == 0 {
        directory.write_data(0u8).map_err(failed)?;
    }
    directory.write_tag(Tag::StripOffsets, K::convert_slice(&offsets)).map_err(failed)?;
    directory.write_tag(Tag::StripByteCounts, K::convert_slice(&lengths)).map_err(failed)?;
    describe(&mut directory, sheet).map_err(failed)?;
    sheet.grid.iter().try_for_each(|grid| place(&mut directory, grid)).map_err(failed)?;
    if !credits.is_empty() {
        // Readers take UTF-8 here, which `write_tag` refuses.
        let entry = directory.write_entry_bytes(Type::ASCII, format!("{credits}\0").as_bytes()).map_err(failed)?;
        directory.extend_from(&Directory::from_iter([(Tag::Copyright, entry)]));
    }
    directory.finish().map_err(failed)
}

fn channels_of(sheet: &Sheet) -> usize {
    if sheet.samples == Samples::Heights { 1 } else { 3 + usize::from(sheet.has_alpha()) }
}

/// Each byte less the one a pixel before it. Floats are first sorted into planes, most significant byte first.
fn predicted(sheet: &Sheet, mut row: Vec<u8>) -> Vec<u8> {
    if sheet.samples == Samples::Heights {
        let floats = || row.as_chunks().0.iter().map(|&bytes| f32::from_ne_bytes(bytes).to_be_bytes());
        row = (0..4).flat_map(|plane| floats().map(move |bytes| bytes[plane])).collect();
    }
    let channels = channels_of(sheet);
    let differences = row[channels..].iter().zip(&row).map(|(own, before)| own.wrapping_sub(*before));
    row[..channels].iter().copied().chain(differences).collect()
}

fn describe<W: Write + Seek, K: TiffKind>(directory: &mut DirectoryEncoder<W, K>, sheet: &Sheet) -> TiffResult<()> {
    const DEFLATE: u16 = 8;
    const STRAIGHT_ALPHA: u16 = 2;
    let (channels, is_heights) = (channels_of(sheet), sheet.samples == Samples::Heights);
    // Grey floats or RGB bytes, each with its own predictor.
    let [bits, sample_format, photometric, predictor]: [u16; 4] = if is_heights { [32, 3, 1, 3] } else { [8, 1, 2, 2] };
    directory.write_tag(Tag::ImageWidth, sheet.size[0])?;
    directory.write_tag(Tag::ImageLength, sheet.size[1])?;
    directory.write_tag(Tag::RowsPerStrip, ROWS_IN_A_STRIP as u32)?;
    directory.write_tag(Tag::SamplesPerPixel, channels as u16)?;
    directory.write_tag(Tag::BitsPerSample, &[bits; 4][..channels])?;
    directory.write_tag(Tag::SampleFormat, &[sample_format; 4][..channels])?;
    directory.write_tag(Tag::PhotometricInterpretation, photometric)?;
    directory.write_tag(Tag::Compression, DEFLATE)?;
    directory.write_tag(Tag::Predictor, predictor)?;
    if sheet.has_alpha() {
        directory.write_tag(Tag::ExtraSamples, STRAIGHT_ALPHA)?;
    }
    if is_heights {
        directory.write_tag(Tag::GdalNodata, "nan")?;
    }
    Ok(())
}

fn place<W: Write + Seek, K: TiffKind>(directory: &mut DirectoryEncoder<W, K>, grid: &MapGrid) -> TiffResult<()> {
    const MODEL_TYPE: u16 = 1024;
    const PIXEL_IS_AREA: [u16; 4] = [1025, 0, 1, 1];
    let (model, system_key) = if grid.is_geographic() { (2, 2048) } else { (1, 3072) };
    let keys = [[1, 1, 0, 3], [MODEL_TYPE, 0, 1, model], PIXEL_IS_AREA, [system_key, 0, 1, grid.epsg]];
    directory.write_tag(Tag::GeoKeyDirectoryTag, keys.as_flattened())?;
    directory.write_tag(Tag::ModelPixelScaleTag, &[grid.step.x, grid.step.y, 0.0][..])?;
    directory.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, grid.corner.x, grid.corner.y, 0.0][..])
}
