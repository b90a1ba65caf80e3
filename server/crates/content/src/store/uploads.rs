//! One session's uploads, as the store's loads see them.

use std::sync::Arc;

use bytes::Bytes;

use super::Store;

/// Its files go when it is dropped, with all that was loaded from them.
pub struct UploadFolder {
    store: Arc<Store>,
    id: u64,
}

impl UploadFolder {
    pub fn new(store: Arc<Store>) -> Self {
        Self { id: store.fetcher.uploads.create(), store }
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    /// `None` deletes the file.
    pub fn set(&self, path: &str, bytes: Option<Bytes>) {
        if self.store.fetcher.uploads.set(self.id, path, bytes) {
            self.store.forget_revoked();
        }
    }
}

impl Drop for UploadFolder {
    fn drop(&mut self) {
        if self.store.fetcher.uploads.remove(self.id) {
            self.store.forget_revoked();
        }
    }
}
