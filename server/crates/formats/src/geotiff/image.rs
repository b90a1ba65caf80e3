//! How one image of a TIFF file is cut into chunks, which are its tiles or its strips.

use std::ops::Range;

use bytes::Bytes;
use glam::UVec2;

use super::codec::Codec;
use super::directory::{Directory, Parsed, Table};
use crate::{invalid, unsupported};

const WIDTH: u16 = 256;
const HEIGHT: u16 = 257;
const BITS: u16 = 258;
pub(super) const PHOTOMETRIC: u16 = 262;
const FILL_ORDER: u16 = 266;
const STRIP_OFFSETS: u16 = 273;
const BANDS: u16 = 277;
const STRIP_HEIGHT: u16 = 278;
const STRIP_LENGTHS: u16 = 279;
const PLANAR: u16 = 284;
const PREDICTOR: u16 = 317;
const TILE_WIDTH: u16 = 322;
const TILE_HEIGHT: u16 = 323;
const TILE_OFFSETS: u16 = 324;
const TILE_LENGTHS: u16 = 325;
const SAMPLE_FORMAT: u16 = 339;
const JPEG_TABLES: u16 = 347;

const MAX_SIDE: u64 = 1 << 28;
const MAX_BANDS: u64 = 1024;
const MAX_CHUNK_BYTES: u64 = 256 << 20;
/// Small chunks are read together, up to about so many pixels.
const TILES_AT_ONCE: u32 = 256 * 256;
const STRIPS_AT_ONCE: u32 = 512 * 512;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Number {
    Unsigned,
    Signed,
    Real,
}

#[derive(Debug)]
pub struct TiffImage {
    pub size: UVec2,
    pub bands: usize,
    pub offsets: Table,
    pub lengths: Table,
    pub(super) bits: usize,
    pub(super) number: Number,
    pub(super) is_big_endian: bool,
    pub(super) is_planar: bool,
    pub(super) is_tiled: bool,
    pub(super) chunk_size: UVec2,
    pub(super) codec: Codec,
    pub(super) predictor: u64,
    pub(super) jpeg_tables: Bytes,
}

/// A chunk, or some rows of one that is not compressed.
#[derive(Debug, Clone)]
pub struct Chunk {
    /// Into the image's `offsets` and `lengths`.
    pub index: u64,
    pub(super) plane: usize,
    pub(super) corner: UVec2,
    pub(super) rows: u32,
    skipped_rows: u32,
}

impl TiffImage {
    pub(super) fn parse(tags: &Directory) -> Parsed<Self> {
        let count = |tag, name: &str, default, most: u64| match tags.integer(tag, default)? {
            count if (1..=most).contains(&count) => Parsed::Ok(count as u32),
            count => Err(invalid!("its {name} must be from 1 to {most}, not {count}").into()),
        };
        let size = UVec2::new(count(WIDTH, "width", 0, MAX_SIDE)?, count(HEIGHT, "height", 0, MAX_SIDE)?);
        let is_tiled = tags.table(TILE_WIDTH).is_some();
        let chunk_size = match is_tiled {
            true => {
                UVec2::new(count(TILE_WIDTH, "tile width", 0, 1 << 14)?, count(TILE_HEIGHT, "tile height", 0, 1 << 14)?)
            }
            false => size.with_y(tags.integer(STRIP_HEIGHT, u64::MAX)?.clamp(1, size.y.into()) as u32),
        };
        let table = |tiles, strips| {
            tags.table(tiles).or(tags.table(strips)).ok_or_else(|| invalid!("does not say where its pixels are"))
        };
        let (bits, format) = (tags.integer(BITS, 1)?, tags.integer(SAMPLE_FORMAT, 1)?);
        let number = match (format, bits) {
            (1 | 4, 1..=32 | 64) if bits != 24 => Number::Unsigned,
            (2, 8 | 16 | 32 | 64) => Number::Signed,
            (3, 16 | 32 | 64) => Number::Real,
            (5 | 6, _) => return Err(unsupported("a raster of complex numbers").into()),
            _ => return Err(unsupported(format!("sample format {format} with {bits} bits")).into()),
        };
        if tags.integers(BITS)?.iter().any(|&own| own != bits) {
            return Err(unsupported("a raster whose bands differ in their bits").into());
        }
        if tags.integer(FILL_ORDER, 1)? != 1 {
            return Err(unsupported("a reversed order of bits").into());
        }
        let image = Self {
            size,
            bands: count(BANDS, "number of bands", 1, MAX_BANDS)? as usize,
            offsets: table(TILE_OFFSETS, STRIP_OFFSETS)?,
            lengths: table(TILE_LENGTHS, STRIP_LENGTHS)?,
            bits: bits as usize,
            number,
            is_big_endian: tags.is_big_endian,
            is_planar: tags.integer(PLANAR, 1)? == 2,
            is_tiled,
            chunk_size,
            codec: Codec::of(tags, bits)?,
            predictor: tags.integer(PREDICTOR, 1)?,
            jpeg_tables: tags.bytes(JPEG_TABLES)?,
        };
        if !matches!((image.predictor, bits), (1, _) | (2 | 3, 8 | 16 | 32 | 64)) {
            return Err(unsupported(format!("predictor {} with {bits} bits", image.predictor)).into());
        }
        let widest = image.row_bytes().max(4 * chunk_size.x as usize) as u64;
        if widest.saturating_mul(image.least_rows().into()) > MAX_CHUNK_BYTES {
            let most = MAX_CHUNK_BYTES >> 20;
            return Err(invalid!("has a strip or tile of over {most} MiB; save it as a cloud-optimised GeoTIFF").into());
        }
        let needed = image.chunks_in_plane().saturating_mul((image.bands / image.bands_in_chunk()) as u64);
        if image.offsets.count.min(image.lengths.count) < needed {
            return Err(invalid!("lists fewer than its {needed} strips or tiles").into());
        }
        Ok(image)
    }

    /// The size of the pieces that it is best read in.
    pub fn cell_size(&self) -> UVec2 {
        let least = self.chunk_size.with_y(self.least_rows());
        match self.is_tiled {
            true => least * (TILES_AT_ONCE.isqrt() / least).max(UVec2::ONE),
            false => least.with_y(least.y * (STRIPS_AT_ONCE / least.element_product()).max(1)),
        }
    }

    /// Those that hold `bands` within `window`.
    pub fn chunks(&self, window: &Range<UVec2>, bands: &[usize]) -> Vec<Chunk> {
        let mut planes: Vec<_> = bands.iter().map(|band| band / self.bands_in_chunk()).collect();
        planes.sort_unstable();
        planes.dedup();
        let (first, last) = (window.start / self.chunk_size, (window.end - 1) / self.chunk_size);
        let mut chunks = Vec::new();
        for (plane, row) in planes.into_iter().flat_map(|plane| (first.y..=last.y).map(move |row| (plane, row))) {
            let top = row * self.chunk_size.y;
            let bottom = (top + self.chunk_size.y).min(window.end.y);
            let skipped_rows = if self.codec == Codec::None { window.start.y.saturating_sub(top) } else { 0 };
            chunks.extend((first.x..=last.x).map(|column| Chunk {
                index: plane as u64 * self.chunks_in_plane() + u64::from(row) * self.across() + u64::from(column),
                plane,
                corner: UVec2::new(column * self.chunk_size.x, top + skipped_rows),
                rows: bottom - top - skipped_rows,
                skipped_rows,
            }));
        }
        chunks
    }

    /// What to read of a chunk with this offset and length. Empty for one that a sparse file leaves out.
    pub fn bytes_of(&self, chunk: &Chunk, offset: u64, length: u64) -> Range<u64> {
        let [from, to] = match self.codec {
            Codec::None => [0, chunk.rows].map(|row| u64::from(chunk.skipped_rows + row) * self.row_bytes() as u64),
            // No codec makes its data this much larger, so a wild length costs no long download.
            _ => [0, 4 * u64::from(self.chunk_size.y) * self.row_bytes() as u64 + 65_536],
        };
        offset.saturating_add(from.min(length))..offset.saturating_add(to.min(length))
    }

    /// A thumbnail may be marked as one too, but has other bands or another shape.
    pub(super) fn is_overview_of(&self, full: &Self) -> bool {
        let [own, whole] = [self, full].map(|image| image.size.as_i64vec2());
        (self.bands, self.bits) == (full.bands, full.bits)
            && own.cmple(whole).all()
            && own.perp_dot(whole).abs() <= 2 * whole.element_sum()
    }

    pub(super) fn bands_in_chunk(&self) -> usize {
        if self.is_planar { 1 } else { self.bands }
    }

    pub(super) fn row_bytes(&self) -> usize {
        (self.chunk_size.x as usize * self.bands_in_chunk() * self.bits).div_ceil(8)
    }

    fn least_rows(&self) -> u32 {
        if self.codec == Codec::None && !self.is_tiled { 1 } else { self.chunk_size.y }
    }

    fn across(&self) -> u64 {
        self.size.x.div_ceil(self.chunk_size.x).into()
    }

    fn chunks_in_plane(&self) -> u64 {
        self.across() * u64::from(self.size.y.div_ceil(self.chunk_size.y))
    }
}
