//! GeoTIFF files, read by ranges, as imagery or as terrain.

mod pyramid;
mod window;

use std::ops::RangeInclusive;

use farglobe_fetch::{LoadError, Location};
use farglobe_formats::{Excerpt, GeoTiff, Halt};
use farglobe_geo::Rectangle;
use tokio::sync::Semaphore;

pub(crate) use pyramid::Pyramid;

use crate::patch::{angles_of_pixel, corners};
use crate::{Loader, Recipe, Result};

/// Enough for all the tags of a cloud-optimised file, and the first of its offsets.
const READ_AHEAD: u64 = 32 << 10;
const MAX_READS_TO_OPEN: usize = 100;
/// Making overviews asks for the whole file at once, which must not all be in memory together.
const READS_AT_ONCE: usize = 16;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct OpenGeoTiff(pub Location);

pub struct GeoTiffFile {
    location: Location,
    pub tiff: GeoTiff,
    head: Excerpt,
    turns: Semaphore,
}

impl Recipe for OpenGeoTiff {
    type Output = GeoTiffFile;

    async fn load(&self, loader: &Loader) -> Result<GeoTiffFile> {
        let location = self.0.clone();
        let first = loader.fetch_head(&location, READ_AHEAD).await?;
        let mut head = Excerpt { file_length: first.file_length, parts: vec![(0, first.bytes)] };
        let tiff = loop {
            let parsed;
            (parsed, head) = loader.compute(move || Ok((GeoTiff::parse(&head), head))).await?;
            match parsed {
                Ok(tiff) => break tiff,
                Err(Halt::Lacks(range)) if head.parts.len() < MAX_READS_TO_OPEN => {
                    let end = range.end.max(range.start.saturating_add(READ_AHEAD)).min(head.file_length);
                    head.parts.push((range.start, loader.fetch_exactly(&location, range.start..end).await?));
                }
                Err(Halt::Lacks(_)) => return Err(LoadError::content(location, "its tags lie in too many places")),
                Err(Halt::Fault(error)) => return Err(LoadError::content(location, error)),
            }
        };
        Ok(GeoTiffFile { location, tiff, head, turns: Semaphore::new(READS_AT_ONCE) })
    }

    fn byte_size(file: &GeoTiffFile) -> usize {
        file.head.parts.iter().map(|(_, bytes)| bytes.len()).sum()
    }
}

impl GeoTiffFile {
    pub fn area(&self) -> Rectangle {
        self.tiff.place.area()
    }

    /// Those of the globe's own tiling that it has detail for, with `samples` across a tile.
    pub fn levels(&self, samples: u32) -> RangeInclusive<u32> {
        let place = &self.tiff.place;
        let [low, high] = corners(&place.footprint);
        let pixel = angles_of_pixel(|at| place.pixel_at(at), low.midpoint(high)).min_element();
        0..=((std::f64::consts::PI / f64::from(samples) / pixel).log2() - 1e-6).ceil().min(30.0) as u32
    }

    fn fault(&self, cause: impl std::fmt::Display) -> LoadError {
        LoadError::content(&self.location, cause)
    }
}
