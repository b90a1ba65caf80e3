//! The scenes that the operator has named: the JSON files in one folder.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use farglobe_engine::Engine;
use farglobe_protocol::{Document, Patience, Problem, Size, Subject, TileSet};
use parking_lot::Mutex;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::aside::aside;

pub struct Scenes {
    folder: Option<PathBuf>,
    /// How long a picture of one may be used without asking again.
    pub fresh_seconds: u64,
    /// Kept for what has been worked out for their objects.
    parsed: Mutex<HashMap<String, Named>>,
}

#[derive(Clone)]
pub struct Named {
    pub document: Document,
    /// Of its file.
    pub digest: [u8; 32],
}

/// These need no escapes in a URL, and cannot leave the folder.
pub fn is_name(text: &str) -> bool {
    (1..=100).contains(&text.len()) && text.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c))
}

impl Scenes {
    pub fn open(folder: Option<PathBuf>, fresh_seconds: u64) -> anyhow::Result<Arc<Self>> {
        if let Some(folder) = &folder {
            std::fs::read_dir(folder).with_context(|| format!("--scenes: {}", folder.display()))?;
        }
        Ok(Arc::new(Self { folder, fresh_seconds, parsed: Mutex::default() }))
    }

    pub async fn names(self: Arc<Self>) -> Result<Vec<String>, Problem> {
        aside(move || {
            let entries = self.folder.as_ref().map(std::fs::read_dir).transpose();
            let entries = entries.map_err(|error| Problem::new(500, format!("--scenes: {error}")))?;
            let stem = |entry: std::fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned());
            let mut names =
                Vec::from_iter(entries.into_iter().flatten().flatten().filter_map(stem).filter(|name| is_name(name)));
            names.sort();
            Ok(names)
        })
        .await
    }

    /// As its file is now.
    pub async fn get(self: Arc<Self>, name: &str) -> Result<Named, Problem> {
        let name = name.to_owned();
        aside(move || self.read(name)).await
    }

    fn read(&self, name: String) -> Result<Named, Problem> {
        let absent = || Problem::new(404, format!("there is no scene {name:?} in --scenes"));
        // The fault is the operator's, not the caller's.
        let faulty = |cause: &dyn std::fmt::Display| Problem::new(500, format!("{name}.json: {cause}"));
        let folder = self.folder.as_ref().filter(|_| is_name(&name)).ok_or_else(absent)?;
        let bytes = std::fs::read(folder.join(format!("{name}.json"))).map_err(|error| {
            self.parsed.lock().remove(&name);
            if error.kind() == ErrorKind::NotFound { absent() } else { faulty(&error) }
        })?;
        let digest = Sha256::digest(&bytes).into();
        if let Some(known) = self.parsed.lock().get(&name).filter(|known| known.digest == digest) {
            return Ok(known.clone());
        }
        let json: serde_json::Value = farglobe_formats::json(&bytes).map_err(|error| faulty(&error))?;
        let named = Named { document: Document::new(json).map_err(|problem| faulty(&problem))?, digest };
        self.parsed.lock().insert(name, named.clone());
        Ok(named)
    }
}

/// With the credits of what the scene's own camera shows.
pub async fn tile_json(
    engine: &Engine,
    (name, document): (&str, Document),
    set: TileSet,
    around_paths: [&str; 2],
) -> Result<Value, Problem> {
    let subject = Subject { document, size: Size { width: 256, height: 256, pixel_ratio: 1.0 }, uploads: None };
    Ok(set.describe(name, around_paths, engine.credits(&subject, Patience::default()).await?))
}
