//! A batch's folder. Each finished row has a receipt in `.farglobe`: what was asked, and the files that this gave. Rows
//! are thus resumed by any shard, and made again if their request has changed.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use farglobe_engine::File;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Row;

const OWN: &str = ".farglobe";

#[derive(Clone)]
pub struct Folder {
    path: PathBuf,
    /// Of what all rows share.
    request: Sha256,
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    asked: String,
    /// With their sizes, which tell of a file that a power cut has left short.
    files: Vec<(String, u64)>,
}

fn remove(path: &Path) -> io::Result<()> {
    std::fs::remove_file(path)
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

impl Folder {
    pub fn open(path: &Path, request: &str) -> io::Result<Self> {
        std::fs::create_dir_all(path.join(OWN))?;
        Ok(Self { path: path.into(), request: Sha256::new().chain_update(request) })
    }

    pub fn has(&self, row: &Row) -> bool {
        let is_whole =
            |(name, size): &(String, u64)| self.path.join(name).metadata().is_ok_and(|found| found.len() == *size);
        let receipt = || serde_json::from_slice::<Receipt>(&std::fs::read(self.own(&row.name, "json")).ok()?).ok();
        self.asked(row)
            .is_some_and(|asked| receipt().is_some_and(|own| own.asked == asked && own.files.iter().all(is_whole)))
    }

    /// A partial picture gets no receipt, so the next run tries it again.
    pub fn keep(&self, row: &Row, files: &[File], is_complete: bool) -> io::Result<()> {
        let receipt = self.own(&row.name, "json");
        remove(&receipt)?;
        files.iter().try_for_each(|file| self.write(&file.name, &file.bytes))?;
        let Some(asked) = self.asked(row).filter(|_| is_complete) else { return Ok(()) };
        let files = files.iter().map(|file| (file.name.clone(), file.bytes.len() as u64)).collect();
        std::fs::write(receipt, serde_json::to_vec(&Receipt { asked, files })?)
    }

    /// With no bytes there is no file.
    pub fn write_report(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        if bytes.is_empty() { remove(&self.path.join(name)) } else { self.write(name, bytes) }
    }

    /// What a kill leaves half written is out of sight, under the name that the next try takes.
    fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let unfinished = self.own(name, "part");
        remove(&unfinished)?;
        let written = std::fs::File::create_new(&unfinished).and_then(|mut file| file.write_all(bytes));
        written
            .and_then(|()| std::fs::rename(&unfinished, self.path.join(name)))
            .inspect_err(|_| _ = remove(&unfinished))
    }

    fn own(&self, name: &str, ending: &str) -> PathBuf {
        self.path.join(OWN).join(format!("{name}.{ending}"))
    }

    fn asked(&self, row: &Row) -> Option<String> {
        Some(BASE64.encode(self.request.clone().chain_update(row.wish()?).finalize()))
    }
}
