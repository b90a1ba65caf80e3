//! Fetching and decoding a window of one of a file's own images.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use farglobe_formats::{Chunk, Raster, Reading, Table, TiffImage};
use futures_util::future::{try_join, try_join_all};
use glam::UVec2;

use super::GeoTiffFile;
use crate::{Loader, Recipe, Result, Same};

const ENTRIES_IN_PAGE: u64 = 4096;
/// Ranges that are nearer than this are fetched as one.
const GAP_WORTH_READING: u64 = 1024;

impl Same<GeoTiffFile> {
    /// `level` counts the file's own images, from the largest.
    pub(crate) async fn read<T: Copy + Send + Sync + 'static>(
        &self,
        loader: &Loader,
        level: usize,
        window: Range<UVec2>,
        reading: Arc<Reading<T>>,
    ) -> Result<Raster<T>> {
        let _turn = self.turns.acquire().await;
        let stored = &self.tiff.levels[level];
        let of_mask = async {
            let Some(mask) = &stored.mask else { return Ok(Vec::new()) };
            self.locate(loader, mask, mask.chunks(&window, &[0])).await
        };
        let located =
            try_join(self.locate(loader, &stored.image, stored.image.chunks(&window, &reading.bands)), of_mask);
        let located = <[_; 2]>::from(located.await?);
        let runs = joined(located.iter().flatten().map(|(_, range)| range.clone()).collect());
        let fetched = try_join_all(runs.iter().map(|run| loader.fetch_exactly(&self.location, run.clone()))).await?;
        let with_bytes = |(chunk, range): (Chunk, Range<u64>)| {
            if range.is_empty() {
                return (chunk, Bytes::new());
            }
            let run = runs.partition_point(|run| run.start <= range.start) - 1;
            (
                chunk,
                fetched[run].slice((range.start - runs[run].start) as usize..(range.end - runs[run].start) as usize),
            )
        };
        let (chunks, file) = (located.map(|chunks| chunks.into_iter().map(with_bytes).collect()), self.clone());
        let decode = move |scratch: &_| {
            file.tiff.levels[level].read(&window, chunks, &reading, scratch).map_err(|error| file.fault(error))
        };
        loader.compute_with_scratch(decode).await
    }

    async fn locate(&self, loader: &Loader, image: &TiffImage, chunks: Vec<Chunk>) -> Result<Vec<(Chunk, Range<u64>)>> {
        let mut located = Vec::new();
        for together in chunks.chunk_by(|a, b| a.index / ENTRIES_IN_PAGE == b.index / ENTRIES_IN_PAGE) {
            let page =
                |table| loader.need(Page { file: self.clone(), table, number: together[0].index / ENTRIES_IN_PAGE });
            let (offsets, lengths) = try_join(page(image.offsets), page(image.lengths)).await?;
            located.extend(together.iter().map(|chunk| {
                let entry = (chunk.index % ENTRIES_IN_PAGE) as usize;
                (chunk.clone(), image.bytes_of(chunk, offsets[entry], lengths[entry]))
            }));
        }
        Ok(located)
    }
}

fn joined(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, run| {
        let is_near = next.start.saturating_sub(run.end) < GAP_WORTH_READING;
        if is_near {
            run.end = run.end.max(next.end);
        }
        is_near
    });
    ranges
}

/// Some of an image's offsets or lengths.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Page {
    file: Same<GeoTiffFile>,
    table: Table,
    number: u64,
}

impl Recipe for Page {
    type Output = Vec<u64>;

    async fn load(&self, loader: &Loader) -> Result<Vec<u64>> {
        let first = self.number * ENTRIES_IN_PAGE;
        let range = self.table.bytes_of(first..first + ENTRIES_IN_PAGE);
        if range.end > self.file.head.file_length {
            return Err(self.file.fault("is cut short: the list of its strips or tiles is missing"));
        }
        let bytes = match self.file.head.get(&range) {
            Some(bytes) => bytes,
            None => loader.fetch_exactly(&self.file.location, range).await?,
        };
        Ok(self.table.integers(&bytes))
    }

    fn byte_size(entries: &Vec<u64>) -> usize {
        size_of_val(&entries[..])
    }
}
