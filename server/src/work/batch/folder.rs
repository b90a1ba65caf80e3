//! A batch's folder. Each finished row has a receipt in `.farglobe`: what was asked, what was read, and the files that
//! this gave. Rows are thus resumed by any shard, and made again if their request or their data has changed.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use farglobe_engine::{File, Shot};
use farglobe_fetch::FileMark;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Row;

const OWN: &str = ".farglobe";

#[derive(Clone)]
pub struct Folder {
    path: PathBuf,
    /// With no link in it, as the engine has it.
    assets: PathBuf,
    /// Of what all rows share.
    request: Sha256,
    pub is_of_flight: bool,
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    asked: String,
    /// With their sizes, which tell of a file that a power cut has left short.
    files: Vec<(String, u64)>,
    /// Within the assets folder. A path with no file counts too, since a tile may be added there.
    #[serde(default)]
    read: Vec<(PathBuf, Option<FileMark>)>,
    #[serde(default)]
    is_frame: bool,
}

fn remove(path: &Path) -> io::Result<()> {
    std::fs::remove_file(path)
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

impl Folder {
    pub fn open(path: &Path, assets: &Path, request: &str) -> io::Result<Self> {
        std::fs::create_dir_all(path.join(OWN))?;
        Ok(Self {
            path: path.into(),
            assets: assets.canonicalize()?,
            request: Sha256::new().chain_update(request),
            is_of_flight: false,
        })
    }

    /// Leaves the rows that have to be made.
    pub fn drop_finished(&self, rows: &mut Vec<Row>) {
        let is_whole =
            |(name, size): &(String, u64)| self.path.join(name).metadata().is_ok_and(|found| found.len() == *size);
        let mut marks = HashMap::new();
        let mut is_unchanged = |(path, mark): (PathBuf, _)| {
            *marks.entry(path).or_insert_with_key(|path| FileMark::of(&self.assets.join(path))) == mark
        };
        rows.retain(|row| {
            let is_finished =
                |own: Receipt| own.files.iter().all(is_whole) && own.read.into_iter().all(&mut is_unchanged);
            !self.receipt(row).is_some_and(is_finished)
        });
    }

    /// Those that a longer flight made, which would be taken for the end of this one.
    pub fn remove_frames_from(&self, first: usize) -> io::Result<()> {
        for entry in std::fs::read_dir(self.path.join(OWN))? {
            let file_name = entry?.file_name();
            let name = file_name.to_str().and_then(|name| name.strip_suffix(".json"));
            let Some(name) = name.filter(|name| name.parse().is_ok_and(|frame: usize| frame >= first)) else {
                continue;
            };
            let Some(receipt) = self.receipt_of(name).filter(|receipt| receipt.is_frame) else { continue };
            let is_own = |file: &&String| file.strip_prefix(name).is_some_and(|ending| !ending.contains(['/', '\\']));
            receipt
                .files
                .iter()
                .map(|(file, _)| file)
                .filter(is_own)
                .try_for_each(|file| remove(&self.path.join(file)))?;
            remove(&self.own(name, "json"))?;
        }
        Ok(())
    }

    /// If it is for what the row asks now.
    fn receipt(&self, row: &Row) -> Option<Receipt> {
        let asked = self.asked(row)?;
        self.receipt_of(&row.name).filter(|own| own.asked == asked)
    }

    fn receipt_of(&self, name: &str) -> Option<Receipt> {
        serde_json::from_slice(&std::fs::read(self.own(name, "json")).ok()?).ok()
    }

    /// A partial picture gets no receipt, so the next run tries it again.
    pub fn keep(&self, row: &Row, Shot { made, missing, sources }: &Shot<Vec<File>>) -> io::Result<()> {
        let receipt = self.own(&row.name, "json");
        remove(&receipt)?;
        made.iter().try_for_each(|file| self.write(&file.name, &file.bytes))?;
        let Some(asked) = self.asked(row).filter(|_| missing.is_empty()) else { return Ok(()) };
        let files = made.iter().map(|file| (file.name.clone(), file.bytes.len() as u64)).collect();
        let read =
            sources.files().filter_map(|(path, mark)| Some((path.strip_prefix(&self.assets).ok()?.into(), mark)));
        std::fs::write(
            receipt,
            serde_json::to_vec(&Receipt { asked, files, read: read.collect(), is_frame: self.is_of_flight })?,
        )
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
