//! Whether something fetched earlier can serve a request made later.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

const REMOTE_LIFETIME: Duration = Duration::from_secs(300);
/// File times advance in ticks, so a file this young could change again without its time changing.
const FILE_CLOCK_TICK: Duration = Duration::from_millis(20);

#[derive(Debug, Clone)]
pub struct Stamp(Option<Arc<Validity>>);

pub(crate) struct WeakStamp(Weak<Validity>);

impl WeakStamp {
    pub(crate) fn upgrade(&self) -> Option<Stamp> {
        self.0.upgrade().map(|validity| Stamp(Some(validity)))
    }
}

#[derive(Debug)]
struct Validity {
    /// Requests that began no later than this may use the content.
    until: Mutex<Instant>,
    /// A file whose being unchanged extends `until`. Its version is `None` when it does not exist.
    file: Option<(PathBuf, Option<Version>)>,
    /// Present for what is good until it is revoked. Only then does `until` count.
    is_revoked: Option<AtomicBool>,
}

#[derive(Debug, PartialEq)]
struct Version {
    length: u64,
    modified: Option<SystemTime>,
    /// Tells a replacement whose time was preserved.
    #[cfg(unix)]
    inode_and_change: (u64, i64, i64),
}

fn version_of(path: &Path) -> Option<Version> {
    #[cfg(unix)]
    use std::os::unix::fs::MetadataExt;
    let metadata = path.metadata().ok()?;
    Some(Version {
        length: metadata.len(),
        modified: metadata.modified().ok(),
        #[cfg(unix)]
        inode_and_change: (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()),
    })
}

impl Stamp {
    fn until(until: Instant, file: Option<(PathBuf, Option<Version>)>) -> Self {
        Self(Some(Arc::new(Validity { until: Mutex::new(until), file, is_revoked: None })))
    }

    /// Good only for requests that have already begun.
    pub fn now() -> Self {
        Self::until(Instant::now(), None)
    }

    pub(crate) fn forever() -> Self {
        Self(None)
    }

    pub(crate) fn remote() -> Self {
        Self::until(Instant::now() + REMOTE_LIFETIME, None)
    }

    pub(crate) fn until_revoked() -> Self {
        Self(Some(Arc::new(Validity { until: Mutex::new(Instant::now()), file: None, is_revoked: Some(false.into()) })))
    }

    /// From now on it is good only for requests that have already begun.
    pub(crate) fn revoke(&self) {
        if let Some(validity) = &self.0 {
            *validity.until.lock() = Instant::now();
            validity.is_revoked.iter().for_each(|flag| flag.store(true, SeqCst));
        }
    }

    /// Cuts short any time that it has left. Gives the start of the last request that it served.
    pub(crate) fn expire(&self) -> Option<Instant> {
        let mut until = self.0.as_ref()?.until.lock();
        *until = Instant::now().min(*until);
        Some(*until)
    }

    pub(crate) fn downgrade(&self) -> WeakStamp {
        WeakStamp(self.0.as_ref().map_or_else(Weak::new, Arc::downgrade))
    }

    /// `None` if it is not of a kind that can be.
    pub fn is_revoked(&self) -> Option<bool> {
        Some(self.0.as_ref()?.is_revoked.as_ref()?.load(SeqCst))
    }

    /// Take this before reading the file, so that a change in between is noticed.
    pub(crate) fn file(path: PathBuf) -> Self {
        let (now, version) = (Instant::now(), version_of(&path));
        let age = version.as_ref().and_then(|version| version.modified?.elapsed().ok());
        Self::until(now, age.is_none_or(|age| age > FILE_CLOCK_TICK).then_some((path, version)))
    }

    /// Looks at the file at most once for each request.
    pub fn serves(&self, request_start: Instant) -> bool {
        let Some(validity) = self.0.as_ref().filter(|_| self.is_revoked() != Some(false)) else { return true };
        let mut until = validity.until.lock();
        if *until < request_start
            && let Some((path, version)) = &validity.file
        {
            let now = Instant::now();
            if version_of(path) == *version {
                *until = now;
            }
        }
        *until >= request_start
    }

    /// Equal for clones, so that lists of stamps can be kept short.
    pub fn identity(&self) -> usize {
        self.0.as_ref().map_or(0, |validity| Arc::as_ptr(validity).addr())
    }
}
