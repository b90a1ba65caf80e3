//! The files that a client has uploaded to its session, and their limits.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use farglobe_engine::{Engine, UploadFolder, shortage};
use farglobe_memory::{Claim, Ledger};
use farglobe_protocol::{Problem, UploadedFile, UploadedFiles};

/// The records of one file, with the longest path.
const FILE_OVERHEAD: usize = 2560;

#[derive(Clone)]
pub struct UploadLimits {
    /// Of one file.
    pub file_bytes: usize,
    /// Of one session.
    pub session_bytes: usize,
    pub files: usize,
    /// For all sessions, so that uploads cannot leave the rest without memory.
    pub total: Arc<Ledger>,
}

fn too_large(what: &str, limit: usize, setting: &str) -> Problem {
    Problem::new(413, format!("body: {what} {} MiB ({setting})", limit >> 20))
}

impl UploadLimits {
    /// What can be told from a file's length alone.
    pub fn check_length(&self, length: usize) -> Result<(), Problem> {
        let limits = [
            (self.session_bytes, "--max-upload-mb"),
            (self.file_bytes, "--max-download-mb"),
            (self.total.limit(), "--max-total-upload-mb"),
        ];
        let passed = limits.into_iter().find(|(limit, _)| length > *limit);
        passed.map_or(Ok(()), |(limit, setting)| Err(too_large("is larger than", limit, setting)))
    }
}

/// A file that is arriving. Its memory is claimed as it grows, and stays so for as long as anything reads it.
pub struct Arriving {
    bytes: Vec<u8>,
    expected: Option<usize>,
    claim: Claim,
}

impl AsRef<[u8]> for Arriving {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Arriving {
    pub fn new(engine: &Engine, expected: Option<usize>) -> Self {
        Self { bytes: Vec::new(), expected, claim: engine.claim() }
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Room grows with what has come, so that a mere promise of bytes holds no memory.
    pub fn push(&mut self, part: &[u8]) -> Result<(), Problem> {
        let needed = self.len() + part.len();
        if needed > self.bytes.capacity() {
            let room = (self.len() + self.len() / 2).min(self.expected.unwrap_or(usize::MAX)).max(needed);
            self.claim.resize(room).map_err(|full| shortage("body", full))?;
            self.bytes.reserve_exact(room - self.len());
        }
        self.bytes.extend_from_slice(part);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Bytes, Problem> {
        self.bytes.shrink_to_fit();
        self.claim.resize(self.len() + FILE_OVERHEAD).map_err(|full| shortage("body", full))?;
        Ok(Bytes::from_owner(self))
    }
}

#[derive(Clone)]
pub(super) struct Upload {
    /// Names this version of it in the store.
    pub(super) id: String,
    pub(super) bytes: Bytes,
}

pub(super) struct Uploads {
    /// Each with its share of the limit on all sessions.
    files: BTreeMap<String, (Upload, Claim)>,
    bytes: usize,
    folder: UploadFolder,
    revision: u64,
}

impl Uploads {
    pub(super) fn new(engine: &Engine) -> Self {
        Self { files: BTreeMap::new(), bytes: 0, folder: engine.upload_folder(), revision: 0 }
    }

    /// For the session's `Subject`.
    pub(super) fn version(&self) -> (u64, u64) {
        (self.folder.id(), self.revision)
    }

    pub(super) fn get(&self, path: &str) -> Option<&Upload> {
        self.files.get(path).map(|(upload, _)| upload)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&String, &Upload)> {
        self.files.iter().map(|(path, (upload, _))| (path, upload))
    }

    pub(super) fn list(&self) -> UploadedFiles {
        let files = self.iter().map(|(path, upload)| UploadedFile { path: path.clone(), size: upload.bytes.len() });
        UploadedFiles { files: files.collect() }
    }

    fn size_of(&self, path: &str) -> usize {
        self.get(path).map_or(0, |upload| upload.bytes.len())
    }

    /// Gives a share of the limit on all sessions, for as much as the file adds.
    pub(super) fn admit(&self, limits: &UploadLimits, path: &str, length: usize) -> Result<Claim, Problem> {
        if self.get(path).is_none() && self.files.len() >= limits.files {
            let most = limits.files;
            return Err(Problem::invalid("path", format!("the session has {most} files already (--max-upload-files)")));
        }
        if self.bytes - self.size_of(path) + length > limits.session_bytes {
            return Err(too_large("would take this session's uploads past", limits.session_bytes, "--max-upload-mb"));
        }
        let (share, held) = (limits.total.claim(), self.get(path).map_or(0, |old| FILE_OVERHEAD + old.bytes.len()));
        let full =
            |_| too_large("would take all sessions' uploads past", limits.total.limit(), "--max-total-upload-mb");
        share.grow((FILE_OVERHEAD + length).saturating_sub(held)).map_err(full)?;
        Ok(share)
    }

    /// `None` deletes the file.
    pub(super) fn set(&mut self, path: &str, upload: Option<Upload>, share: Claim) {
        self.bytes -= self.size_of(path);
        self.files.remove(path);
        self.folder.set(path, upload.as_ref().map(|upload| upload.bytes.clone()));
        if let Some(upload) = upload {
            // A session that comes from another replica is taken in even past that limit.
            let _ = share.resize(FILE_OVERHEAD + upload.bytes.len());
            self.bytes += upload.bytes.len();
            self.files.insert(path.into(), (upload, share));
        }
        self.revision += 1;
    }
}
