//! Replies kept in a folder, a file for each: a checksum, a line of JSON, then the body.
//!
//! A file gets its name only once it is whole, and the checksum catches what a power cut leaves. Any fault is a miss.
//! Names are digests, so no URL or key is written down.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use farglobe_memory::Claim;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::task::spawn_blocking;

use super::{Answer, Reply, Request, Terms, Wanted};

/// A new format needs a new one.
const EXTENSION: &str = "reply1";
const UNFINISHED: &str = "unfinished";
/// After this long, no other process can still be writing an unfinished file.
const LONGEST_WRITE: Duration = Duration::from_secs(60);
const BLOCK_BYTES: u64 = 4096;

type Key = u128;

#[derive(Clone)]
pub struct DiskCache {
    pub folder: PathBuf,
    pub max_bytes: u64,
}

pub(super) struct Disk {
    folder: PathBuf,
    max_bytes: u64,
    max_body_bytes: usize,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    /// When each was last used, and its size.
    files: HashMap<Key, (SystemTime, u64)>,
    bytes: u64,
}

fn key_of(parts: impl serde::Serialize) -> Key {
    let digest = Sha256::digest(serde_json::to_vec(&parts).expect("it is plain data"));
    Key::from_be_bytes(*digest.first_chunk().expect("a digest is longer"))
}

/// The key of the latest reply for a file, and for a request for part of it, that part.
fn keys_of(Request { location, wanted }: &Request) -> (Key, Option<[u64; 2]>) {
    match wanted {
        Wanted::Whole { accept } => (key_of((location.identity(), accept)), None),
        Wanted::Part(range) => (key_of(location.identity()), Some([range.start, range.end])),
    }
}

/// Parts are filed under their version, so that they go stale together and are renewed together.
fn part_key(file: Key, range: Option<[u64; 2]>, latest: &Reply) -> Option<Key> {
    let Answer::Part { file_length, .. } = latest.answer else { return None };
    Some(key_of((file.to_be_bytes(), range?, file_length, latest.terms.version())))
}

fn checksum(parts: [&[u8]; 2]) -> [u8; 4] {
    let mut crc = flate2::Crc::new();
    parts.iter().for_each(|part| crc.update(part));
    crc.sum().to_le_bytes()
}

impl Index {
    fn set(&mut self, key: Key, file: Option<(SystemTime, u64)>) {
        let file = file.map(|(used, length)| (used, length.max(1).next_multiple_of(BLOCK_BYTES)));
        self.bytes -= self.files.remove(&key).map_or(0, |(_, size)| size);
        self.bytes += file.map_or(0, |(_, size)| size);
        self.files.extend(file.map(|file| (key, file)));
    }
}

impl Disk {
    /// Files that are not named as ours are left alone.
    pub(super) fn open(DiskCache { folder, max_bytes }: &DiskCache, max_body_bytes: usize) -> io::Result<Self> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;
        tempfile::tempfile_in(folder)?;
        let mut index = Index::default();
        for entry in fs::read_dir(folder)?.flatten() {
            let (name, Ok(metadata)) = (entry.file_name(), entry.metadata()) else { continue };
            let Some((key, rest)) = name.to_str().and_then(|name| name.split_at_checked(32)) else { continue };
            let (Ok(key), Ok(modified)) = (Key::from_str_radix(key, 16), metadata.modified()) else { continue };
            if rest.ends_with(UNFINISHED) && modified.elapsed().is_ok_and(|age| age > LONGEST_WRITE) {
                let _ = fs::remove_file(entry.path());
            } else if rest.strip_prefix('.') == Some(EXTENSION) {
                index.set(key, Some((modified, metadata.len())));
            }
        }
        let disk = Self { folder: folder.clone(), max_bytes: *max_bytes, max_body_bytes, index: Mutex::new(index) };
        disk.evict();
        Ok(disk)
    }

    pub(super) async fn read(self: &Arc<Self>, request: &Request, claim: &Arc<Claim>) -> Option<Reply> {
        let (disk, (key, range), claim) = (self.clone(), keys_of(request), claim.clone());
        let read = move || {
            let latest = disk.read_file(key, &claim)?;
            let Some(part) = part_key(key, range, &latest) else { return Some(latest) };
            let part = disk.read_file(part, &claim)?;
            // With nothing to tell versions apart, a part has only its own lifetime.
            Some(if latest.terms.version().is_some() { Reply { terms: latest.terms, ..part } } else { part })
        };
        spawn_blocking(read).await.ok()?
    }

    pub(super) async fn write(self: &Arc<Self>, request: &Request, reply: &Reply) {
        let (disk, (key, range), mut reply) = (self.clone(), keys_of(request), reply.clone());
        let write = move || {
            if let Some(part) = part_key(key, range, &reply) {
                disk.keep(part, &reply);
                reply.bytes = Bytes::new();
            }
            disk.keep(key, &reply);
            disk.evict();
        };
        let _ = spawn_blocking(write).await;
    }

    pub(super) fn forget(&self, request: &Request) {
        self.remove(keys_of(request).0);
    }

    fn path_of(&self, key: Key) -> PathBuf {
        self.folder.join(format!("{key:032x}.{EXTENSION}"))
    }

    fn read_file(&self, key: Key, claim: &Claim) -> Option<Reply> {
        let mut file = File::open(self.path_of(key)).ok()?;
        let (length, now) = (file.metadata().ok()?.len(), SystemTime::now());
        claim.grow(usize::try_from(length).ok().filter(|&length| length <= self.max_body_bytes)?).ok()?;
        let mut all = vec![0; length as usize];
        file.read_exact(&mut all).ok()?;
        let (_, rest) = all.split_first_chunk().filter(|(sum, rest)| **sum == checksum([rest, &[]]))?;
        let head = &rest[..rest.iter().position(|&byte| byte == b'\n')?];
        let (answer, terms): (Answer, Terms) = serde_json::from_slice(head).ok()?;
        // The next start orders the files by this.
        let _ = file.set_modified(now);
        self.index.lock().set(key, Some((now, length)));
        let body_start = all.len() - rest.len() + head.len() + 1;
        Some(Reply { answer, terms, bytes: Bytes::from(all).slice(body_start..) })
    }

    /// One large file may not push out all the others.
    fn keep(&self, key: Key, reply: &Reply) {
        let is_wanted = reply.terms.is_worth_keeping() && reply.bytes.len() as u64 <= self.max_bytes / 2;
        if !is_wanted || self.write_file(key, reply).is_err() {
            self.remove(key);
        }
    }

    fn write_file(&self, key: Key, Reply { answer, terms, bytes }: &Reply) -> io::Result<()> {
        let head = serde_json::to_string(&(answer, terms))? + "\n";
        let (prefix, suffix) = (format!("{key:032x}."), format!(".{UNFINISHED}"));
        let mut file = tempfile::Builder::new().prefix(&prefix).suffix(&suffix).tempfile_in(&self.folder)?;
        let parts = [&checksum([head.as_bytes(), bytes])[..], head.as_bytes(), bytes];
        parts.iter().try_for_each(|part| file.write_all(part))?;
        file.persist(self.path_of(key))?;
        self.index.lock().set(key, Some((SystemTime::now(), parts.iter().map(|part| part.len() as u64).sum())));
        Ok(())
    }

    fn remove(&self, key: Key) {
        self.index.lock().set(key, None);
        let _ = fs::remove_file(self.path_of(key));
    }

    /// Least recently used first. It goes a tenth below the limit, to run seldom.
    fn evict(&self) {
        let mut index = self.index.lock();
        if index.bytes <= self.max_bytes {
            return;
        }
        let mut oldest_first = Vec::from_iter(index.files.iter().map(|(&key, &(used, _))| (used, key)));
        oldest_first.sort_unstable();
        oldest_first.retain(|&(_, key)| {
            let must_go = index.bytes > self.max_bytes / 10 * 9;
            if must_go {
                index.set(key, None);
            }
            must_go
        });
        drop(index);
        oldest_first.into_iter().for_each(|(_, key)| drop(fs::remove_file(self.path_of(key))));
    }
}
