//! A file that is wanted in parts, from a source that gives it only whole.

use bytes::Bytes;
use farglobe_fetch::Location;

use crate::{Loader, Recipe, Result};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct WholeFile(pub(super) Location);

impl Recipe for WholeFile {
    /// Empty where the source has nothing.
    type Output = Bytes;

    async fn load(&self, loader: &Loader) -> Result<Bytes> {
        let Some(body) = loader.fetch(&self.0, "*/*").await? else { return Ok(Bytes::new()) };
        let claim = loader.claim.clone();
        loader.compute(move || body.into_bytes(&claim)).await
    }

    fn byte_size(file: &Bytes) -> usize {
        file.len()
    }
}
