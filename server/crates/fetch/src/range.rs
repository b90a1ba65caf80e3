//! Parts of a file, which must all come from one version of it.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::time::Instant;

use bytes::Bytes;
use parking_lot::Mutex;

use crate::stamp::WeakStamp;
use crate::{Fault, LoadError, Location, Stamp};

/// Bytes as they are stored: nothing is inflated.
#[derive(Debug, Clone)]
pub struct Part {
    /// Fewer than were asked for at the end of the file, and none past it.
    pub bytes: Bytes,
    pub file_length: u64,
}

impl Part {
    pub fn of(file: &Bytes, range: Range<u64>) -> Self {
        let Range { start, end } = within(range, file.len() as u64);
        Self { bytes: file.slice(start as usize..end as usize), file_length: file.len() as u64 }
    }
}

pub(crate) fn within(range: Range<u64>, length: u64) -> Range<u64> {
    range.start.min(length)..range.end.clamp(range.start.min(length), length)
}

pub enum Ranged {
    Part(Part, Edition),
    /// No such file, or an empty one.
    Nothing,
    /// The source gives the whole file or none of it.
    OnlyWhole,
}

/// Differs between versions of one file.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Edition(u64);

impl Edition {
    pub(crate) fn of(marks: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        marks.hash(&mut hasher);
        Self(hasher.finish())
    }
}

/// The version of each file that some content has been made from.
#[derive(Default)]
pub(crate) struct Editions(Mutex<HashMap<Location, Known>>);

struct Known {
    edition: Edition,
    /// Shared by all its parts, so that they go stale together.
    stamp: WeakStamp,
    /// Requests that began by then may hold offsets into an earlier version.
    replaced: Option<Instant>,
}

impl Editions {
    /// The stamp for a part that was just read with `fresh`, unless its request may have seen another version.
    pub(crate) fn admit(
        &self,
        location: &Location,
        edition: Edition,
        fresh: Stamp,
        request_start: Instant,
    ) -> Result<Stamp, LoadError> {
        let mut all = self.0.lock();
        if all.len() == all.capacity() {
            all.retain(|_, known| known.stamp.upgrade().is_some());
        }
        let known =
            all.entry(location.clone()).or_insert_with(|| Known { edition, stamp: fresh.downgrade(), replaced: None });
        let mut shared = known.stamp.upgrade();
        if std::mem::replace(&mut known.edition, edition) != edition {
            known.replaced = shared.take().and_then(|old| old.expire()).max(known.replaced);
        }
        shared.iter().for_each(|shared| shared.extend_as(&fresh));
        let stamp = shared.filter(|shared| shared.serves(request_start)).unwrap_or(fresh);
        known.stamp = stamp.downgrade();
        match known.replaced.is_some_and(|replaced| request_start <= replaced) {
            true => Err(LoadError {
                saw_change: true,
                ..LoadError::new(Fault::Source, location, "changed while it was being read")
            }),
            false => Ok(stamp),
        }
    }
}

/// `bytes 0-99/1234` or `bytes */1234` (RFC 9110, section 14.4), as the first byte's place and the file's length.
pub(crate) fn parse_content_range(text: &str) -> Option<(Option<u64>, u64)> {
    let (range, length) = text.trim().strip_prefix("bytes")?.trim_start_matches([' ', '=']).split_once('/')?;
    let start = if range == "*" { None } else { Some(range.split_once('-')?.0.parse().ok()?) };
    Some((start, length.parse().ok()?))
}
