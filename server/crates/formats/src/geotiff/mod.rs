//! GeoTIFF, a window at a time. The caller fetches the bytes that it is told to, so a file may be of any size.

mod codec;
mod directory;
mod image;
mod meaning;
mod place;
mod samples;
#[cfg(test)]
mod tests;

use std::ops::Range;

use bytes::Bytes;
use farglobe_memory::Claim;
use glam::UVec2;

use directory::{Directory, Parsed};
pub use directory::{Excerpt, Halt, Table};
pub use image::{Chunk, TiffImage};
use meaning::Meaning;
pub use meaning::Reading;
pub use place::Georeference;
use samples::Samples;

use crate::{Raster, Result, ensure};

const SUBFILE_TYPE: u16 = 254;
const OVERVIEW: u64 = 1;
const MASK: u64 = 4;
/// Without an overview.
const MAX_MEGAPIXELS: u64 = 500;
const MAX_STEP_TO_OVERVIEW: u64 = 16;

#[derive(Debug)]
pub struct GeoTiff {
    /// The full image, then its overviews from the largest.
    pub levels: Vec<TiffLevel>,
    pub place: Georeference,
    meaning: Meaning,
}

#[derive(Debug)]
pub struct TiffLevel {
    pub image: TiffImage,
    /// 0 where the image has no data.
    pub mask: Option<TiffImage>,
}

impl GeoTiff {
    pub fn is_one(head: &[u8]) -> bool {
        directory::layout(head).is_some()
    }

    pub fn parse(file: &Excerpt) -> Parsed<Self> {
        let directories = Directory::all(file)?;
        let image = TiffImage::parse(&directories[0])?;
        let place = Georeference::parse(&directories[0], image.size)?;
        let meaning = Meaning::parse(&directories[0], image.bands)?;
        let (mut levels, mut masks) = (vec![TiffLevel { image, mask: None }], Vec::new());
        for tags in &directories[1..] {
            match tags.integer(SUBFILE_TYPE, 0)? {
                kind if kind & MASK != 0 => masks.push(TiffImage::parse(tags)?),
                OVERVIEW => {
                    let image = TiffImage::parse(tags)?;
                    if image.is_overview_of(&levels[0].image) {
                        levels.push(TiffLevel { image, mask: None });
                    }
                }
                // Another page, which any later overviews belong to.
                _ => break,
            }
        }
        for mask in masks {
            if let Some(level) = levels.iter_mut().find(|level| level.image.size == mask.size) {
                level.mask = Some(mask);
            }
        }
        let is_masked = levels[0].mask.is_some();
        levels.retain(|level| level.mask.is_some() || !is_masked);
        levels.sort_by_key(|level| std::cmp::Reverse(level.image.size.to_array()));
        check_overviews(&levels)?;
        Ok(Self { levels, place, meaning })
    }

    pub fn image(&self) -> &TiffImage {
        &self.levels[0].image
    }
}

/// A view from afar reads every pixel of an image that has no overview near its own size.
fn check_overviews(levels: &[TiffLevel]) -> Result<()> {
    for (i, size) in levels.iter().map(|level| level.image.size.as_u64vec2()).enumerate() {
        let is_near = |next: &TiffLevel| {
            (next.image.size.as_u64vec2() * MAX_STEP_TO_OVERVIEW + MAX_STEP_TO_OVERVIEW).cmpge(size).all()
        };
        ensure!(
            size.x.max(256) * size.y.max(256) <= MAX_MEGAPIXELS * 1_000_000 || levels.get(i + 1).is_some_and(is_near),
            "has over {MAX_MEGAPIXELS} megapixels and too few overviews; save it as a cloud-optimised GeoTIFF"
        );
    }
    Ok(())
}

impl TiffLevel {
    /// `stored` is the image's chunks for the window and then the mask's, each with its bytes.
    pub fn read<T: Copy>(
        &self,
        window: &Range<UVec2>,
        stored: [Vec<(Chunk, Bytes)>; 2],
        reading: &Reading<T>,
        scratch: &Claim,
    ) -> Result<Raster<T>> {
        let [own, of_mask] = stored;
        let image = Decoded::new(&self.image, own, scratch)?;
        let mask = self.mask.as_ref().map(|mask| Decoded::new(mask, of_mask, scratch)).transpose()?;
        let size = window.end - window.start;
        let count = size.as_usizevec2().element_product();
        scratch.grow(count * size_of::<T>() + 20 * size.x as usize)?;
        // A band that is not read is an alpha that hides nothing.
        let (mut line, mut texels) = (vec![[f32::MAX; 5]; size.x as usize], Vec::with_capacity(count));
        for y in window.start.y..window.end.y {
            let start = window.start.with_y(y);
            reading.bands.iter().enumerate().for_each(|(slot, &band)| image.read(start, band, &mut line, slot));
            mask.iter().for_each(|mask| mask.read(start, 0, &mut line, 4));
            let texel =
                |&[values @ .., mask]: &[f32; 5]| if mask > 0.0 { (reading.convert)(values) } else { reading.none };
            texels.extend(line.iter().map(texel));
        }
        Ok(Raster { size, texels })
    }
}

struct Decoded<'a> {
    image: &'a TiffImage,
    /// By plane, row and column. A sparse file leaves some without samples.
    chunks: Vec<(Chunk, Option<Samples>)>,
}

impl<'a> Decoded<'a> {
    fn new(image: &'a TiffImage, stored: Vec<(Chunk, Bytes)>, claim: &Claim) -> Result<Self> {
        let decode = |(chunk, bytes): (Chunk, Bytes)| {
            let samples = (!bytes.is_empty()).then(|| image.decode(&chunk, &bytes, claim)).transpose()?;
            Ok((chunk, samples))
        };
        Ok(Self { image, chunks: stored.into_iter().map(decode).collect::<Result<_>>()? })
    }

    /// Fills one slot of each pixel of a line that begins at `start`.
    fn read(&self, start: UVec2, band: usize, line: &mut [[f32; 5]], slot: usize) {
        let plane = if self.image.is_planar { band } else { 0 };
        let first = self.chunks.partition_point(|(own, _)| (own.plane, own.corner.y + own.rows) <= (plane, start.y));
        let holds_line = |(own, _): &&(Chunk, _)| own.plane == plane && own.corner.y <= start.y;
        for (chunk, samples) in self.chunks[first..].iter().take_while(holds_line) {
            let (column, skipped) = (start.x.saturating_sub(chunk.corner.x), chunk.corner.x.saturating_sub(start.x));
            let pixels = line[skipped as usize..].iter_mut().take((self.image.chunk_size.x - column) as usize);
            let out = pixels.map(|pixel| &mut pixel[slot]);
            match samples {
                Some(samples) => samples.read((start.y - chunk.corner.y) as usize, column as usize, band - plane, out),
                None => out.for_each(|value| *value = f32::NAN),
            }
        }
    }
}
