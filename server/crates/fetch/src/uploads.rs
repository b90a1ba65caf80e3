//! The files that sessions have uploaded, in a folder each.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::Bytes;
use parking_lot::Mutex;

use crate::{Stamp, is_package_name};

#[derive(Default)]
pub struct UploadFolders {
    folders: Mutex<HashMap<u64, Folder>>,
    /// Ids are never used again, since they are part of the keys of cached content.
    next_id: AtomicU64,
}

struct Folder {
    files: BTreeMap<String, (Bytes, Lease)>,
    /// For answers that depend on which names there are.
    names: Lease,
}

/// A stamp that is good until this is dropped.
struct Lease(Stamp);

impl Lease {
    fn new() -> Self {
        Self(Stamp::until_revoked())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.revoke();
    }
}

impl UploadFolders {
    pub fn create(&self) -> u64 {
        let id = self.next_id.fetch_add(1, Relaxed);
        self.folders.lock().insert(id, Folder { files: BTreeMap::new(), names: Lease::new() });
        id
    }

    /// True if it had files.
    pub fn remove(&self, folder: u64) -> bool {
        let removed = self.folders.lock().remove(&folder);
        removed.is_some_and(|folder| !folder.files.is_empty())
    }

    /// `None` deletes the file. True if there was one before.
    pub fn set(&self, folder: u64, path: &str, bytes: Option<Bytes>) -> bool {
        let mut folders = self.folders.lock();
        let Some(folder) = folders.get_mut(&folder) else { return false };
        folder.names = Lease::new();
        match bytes {
            Some(bytes) => folder.files.insert(path.into(), (bytes, Lease::new())).is_some(),
            None => folder.files.remove(path).is_some(),
        }
    }

    /// No bytes where there is no such file.
    pub(crate) fn read(&self, folder: u64, path: &str) -> (Bytes, Stamp) {
        let folders = self.folders.lock();
        let Some(Folder { files, names }) = folders.get(&folder) else { return (Bytes::new(), Stamp::now()) };
        let (bytes, lease) = files.get(path).map_or((Bytes::new(), names), |(bytes, lease)| (bytes.clone(), lease));
        (bytes, lease.0.clone())
    }

    /// Whether any file, or any package, may hold what begins with `path`.
    pub(crate) fn has_below(&self, folder: u64, path: &str) -> (bool, Stamp) {
        let folders = self.folders.lock();
        let Some(Folder { files, names }) = folders.get(&folder) else { return (false, Stamp::now()) };
        let holds = |name: &String| name.starts_with(path) || is_package_name(name) && path.starts_with(name);
        (files.keys().any(holds), names.0.clone())
    }
}
