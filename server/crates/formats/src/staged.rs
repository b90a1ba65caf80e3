//! Data on its way to the GPU.

use std::any::Any;
use std::sync::OnceLock;

use parking_lot::Mutex;

/// Holds data until a renderer uploads it, and the uploaded form from then on. So content is in memory once, and
/// evicting it from the cache frees it wherever it is.
pub struct Staged<T> {
    source: Mutex<Option<T>>,
    uploaded: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl<T> Staged<T> {
    pub fn new(source: T) -> Self {
        Self { source: Mutex::new(Some(source)), uploaded: OnceLock::new() }
    }

    /// Runs `upload` the first time only.
    pub fn uploaded<U: Any + Send + Sync>(&self, upload: impl FnOnce(T) -> U) -> &U {
        let take = || self.source.lock().take().expect("only a failed upload leaves neither form");
        self.uploaded.get_or_init(|| Box::new(upload(take()))).downcast_ref().expect("each kind has one uploaded form")
    }

    /// The data, unless it has been uploaded.
    pub fn into_source(self) -> Option<T> {
        self.source.into_inner()
    }
}
