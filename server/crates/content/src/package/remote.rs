//! A ZIP file that stays on its server. Its reader cannot wait, so what it will read is fetched first.

use std::io;
use std::ops::Range;
use std::sync::{Arc, Weak};

use bytes::Bytes;
use farglobe_fetch::{LoadError, Location};
use parking_lot::Mutex;
use rawzip::ReaderAt;

use super::zip::Zip;
use super::{Format, Package};
use crate::{Loader, Result};

/// A package no larger takes one request, and the directory of a few thousand entries takes one more.
pub(super) const END_BYTES: u64 = 256 << 10;
/// The end, then perhaps a record that says where the directory is, then the directory.
const MAX_READS_TO_OPEN: usize = 3;
const LOCAL_HEADER_BYTES: u64 = 30;
/// Of a local header's name and extra fields, which the directory does not give.
const USUAL_VARIABLE_BYTES: u64 = 1024;

/// The parts of a file that are in memory just now.
#[derive(Default)]
pub(super) struct Windows {
    open: Mutex<Vec<Weak<Window>>>,
    last_miss: Mutex<Option<u64>>,
}

/// It can be read until this is dropped.
pub(super) struct Window {
    start: u64,
    bytes: Bytes,
}

impl ReaderAt for Windows {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let holds = |window: &Arc<Window>| (window.start..window.start + window.bytes.len() as u64).contains(&offset);
        let Some(window) = self.open.lock().iter().filter_map(Weak::upgrade).find(holds) else {
            *self.last_miss.lock() = Some(offset);
            return Ok(0);
        };
        window.bytes[..].read_at(buffer, offset - window.start)
    }
}

impl Windows {
    async fn fetch(&self, loader: &Loader, location: &Location, range: Range<u64>) -> Result<Arc<Window>> {
        let bytes = loader.fetch_range(location, range.clone()).await?.map(|part| part.bytes).unwrap_or_default();
        let (window, mut open) = (Arc::new(Window { start: range.start, bytes }), self.open.lock());
        open.retain(|window| window.strong_count() > 0);
        open.push(Arc::downgrade(&window));
        Ok(window)
    }

    /// The entry whose header is at `start`, with `size` bytes of data.
    pub(super) async fn fetch_entry(
        &self,
        loader: &Loader,
        location: &Location,
        (start, size): (u64, u64),
    ) -> Result<Arc<Window>> {
        let fetch = |variable: u64| {
            self.fetch(loader, location, start..(start + size).saturating_add(LOCAL_HEADER_BYTES + variable))
        };
        let window = fetch(USUAL_VARIABLE_BYTES).await?;
        let lengths = window.bytes.get(26..30).unwrap_or_default().as_chunks().0;
        let variable = lengths.iter().map(|&length| u64::from(u16::from_le_bytes(length))).sum();
        if variable > USUAL_VARIABLE_BYTES { fetch(variable).await } else { Ok(window) }
    }
}

/// Reads the directory, from the end backwards.
pub(super) async fn open(loader: &Loader, location: &Location, length: u64) -> Result<Package> {
    let (windows, mut held, mut wanted) = (Arc::<Windows>::default(), Vec::new(), length - END_BYTES..length);
    loop {
        held.push(windows.fetch(loader, location, wanted.clone()).await?);
        let (reader, claim) = (Box::new(windows.clone()), loader.claim.clone());
        let opened = loader.compute(move || Ok(Zip::open(reader, length, &claim))).await?;
        let miss = windows.last_miss.lock().take().filter(|&miss| miss < wanted.start);
        match (miss, opened) {
            (Some(miss), _) if held.len() < MAX_READS_TO_OPEN => wanted = miss..wanted.start,
            (_, Err(cause)) => return Err(LoadError::content(location, format!("cannot be read as ZIP: {cause}"))),
            (_, Ok(zip)) => {
                let (location, byte_size) = (location.clone(), zip.index_size());
                return Ok(Package { location, format: Format::Zip(zip), windows: Some(windows), byte_size });
            }
        }
    }
}
