//! Reading a range that a file's own index has named.

use std::ops::Range;

use bytes::Bytes;
use farglobe_fetch::{LoadError, Location, Part};

use crate::{Loader, Result};

impl Loader {
    /// The start of a file that must be there.
    pub(crate) async fn fetch_head(&self, location: &Location, length: u64) -> Result<Part> {
        self.fetch_range(location, 0..length).await?.ok_or_else(|| LoadError::content(location, "not found, or empty"))
    }

    /// All of `range`, or an error.
    pub(crate) async fn fetch_exactly(&self, location: &Location, range: Range<u64>) -> Result<Bytes> {
        if range.is_empty() {
            return Ok(Bytes::new());
        }
        match self.fetch_range(location, range.clone()).await? {
            Some(part) if part.bytes.len() as u64 == range.end - range.start => Ok(part.bytes),
            Some(Part { file_length, .. }) => Err(LoadError::content(
                location,
                format!("is cut short: its data reaches byte {} of {file_length}", range.end),
            )),
            None => Err(LoadError::content(location, "not found, or empty")),
        }
    }
}
