//! A session's uploads in the store. They are fields of its hash, so they expire with it.
//!
//! `file:PATH` holds `UPLOAD:SIZE`, and `part:UPLOAD:N` the bytes. A file is named only once all its parts are there.

use std::collections::HashMap;

use farglobe_engine::Engine;
use farglobe_protocol::Problem;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::session::{Identity, moved};
use super::store::Store;
use super::uploads::{Arriving, Upload, Uploads};

/// Small enough that other sessions' calls and the lease do not wait behind a large file.
const PART_BYTES: usize = 512 << 10;
const READS_AT_ONCE: usize = 8;

pub(super) struct StoredUploads<'a> {
    pub(super) store: &'a Store,
    pub(super) identity: &'a Identity,
}

fn entry_of(upload: &Upload) -> String {
    format!("{}:{}", upload.id, upload.bytes.len())
}

impl StoredUploads<'_> {
    /// `None` deletes the file.
    pub(super) async fn set(&self, path: &str, upload: Option<&Upload>) -> Result<(), Problem> {
        if let Some(Upload { id, bytes }) = upload {
            for (number, part) in bytes.chunks(PART_BYTES).enumerate() {
                self.run("write", &format!("{id}:{number}"), part).await?;
            }
        }
        self.run("name", path, upload.map(entry_of).unwrap_or_default().as_bytes()).await.map(drop)
    }

    pub(super) async fn read_all(&self, engine: &Engine) -> Result<Vec<(String, Upload)>, Problem> {
        let reads = self.entries().await?.into_iter().map(|(path, entry)| self.read(engine, path, entry));
        stream::iter(reads.collect::<Vec<_>>()).buffer_unordered(READS_AT_ONCE).try_collect().await
    }

    /// Makes the store hold just these, whatever a failed call left there.
    pub(super) async fn mend(&self, uploads: &Uploads) -> Result<(), Problem> {
        let mut stored = self.entries().await?;
        for (path, upload) in uploads.iter() {
            if stored.remove(path) != Some(entry_of(upload)) {
                self.set(path, Some(upload)).await?;
            }
        }
        for path in stored.keys() {
            self.set(path, None).await?;
        }
        Ok(())
    }

    async fn read(&self, engine: &Engine, path: String, entry: String) -> Result<(String, Upload), Problem> {
        let damaged = || Problem::new(503, format!("the session store (--store) has lost part of upload://{path}"));
        let (id, size) =
            entry.split_once(':').and_then(|(id, size)| Some((id, size.parse().ok()?))).ok_or_else(damaged)?;
        let (mut file, mut number) = (Arriving::new(engine, Some(size)), 0);
        while file.len() < size {
            let part = self.run("read", &format!("{id}:{number}"), &[]).await?.pop();
            file.push(&part.filter(|part| !part.is_empty()).ok_or_else(damaged)?)?;
            number += 1;
        }
        Ok((path, Upload { id: id.into(), bytes: file.finish()? }))
    }

    async fn entries(&self) -> Result<HashMap<String, String>, Problem> {
        let listed = self.run("list", "", &[]).await?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ok(listed.as_chunks().0.iter().map(|[path, entry]| (text(path), text(entry))).collect())
    }

    async fn run(&self, action: &str, first: &str, second: &[u8]) -> Result<Vec<Vec<u8>>, Problem> {
        self.store.files(self.identity, action, first, second).await?.ok_or_else(moved)
    }
}
