//! Finding a tile through a PMTiles archive's directories.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use farglobe_fetch::{LoadError, Location};
use farglobe_formats::{Lead, PmTiles, TileDirectory};
use farglobe_geo::TileId;
use farglobe_memory::Claim;

use super::Summary;
use crate::{Loader, Recipe, Result, Same};

/// Below the root. Writers use one.
const MAX_DEPTH: usize = 4;

pub(super) struct Directories {
    file: Same<File>,
    root: TileDirectory,
}

struct File {
    location: Location,
    header: PmTiles,
    head: Bytes,
}

type Parse<T> = fn(&PmTiles, &[u8], &Claim) -> farglobe_formats::Result<T>;

impl Same<File> {
    async fn read<T: Send + 'static>(&self, loader: &Loader, range: Range<u64>, parse: Parse<T>) -> Result<T> {
        let stored = match range.end <= self.head.len() as u64 {
            true => self.head.slice(range.start as usize..range.end as usize),
            false => loader.fetch_exactly(&self.location, range).await?,
        };
        let (file, claim) = (self.clone(), loader.claim.clone());
        let parse =
            move || parse(&file.header, &stored, &claim).map_err(|error| LoadError::content(&file.location, error));
        loader.compute(parse).await
    }
}

impl Directories {
    pub(super) async fn open(loader: &Loader, location: &Location, head: Bytes) -> Result<(Self, Summary)> {
        let header = PmTiles::parse(&head).map_err(|error| LoadError::content(location, error))?;
        let file = Same(Arc::new(File { location: location.clone(), header, head }));
        let PmTiles { root, metadata, levels, bounds, .. } = &file.header;
        let root = file.read(loader, root.clone(), PmTiles::directory).await?;
        let attribution = match metadata.is_empty() {
            true => String::new(),
            false => file.read(loader, metadata.clone(), PmTiles::credit).await?,
        };
        let summary = Summary { bounds: Some(*bounds), levels: levels.clone(), attribution };
        Ok((Self { file, root }, summary))
    }

    /// No bytes where there is no such tile.
    pub(super) async fn read(&self, loader: &Loader, tile: Option<TileId>) -> Result<Vec<u8>> {
        let mut lead = self.root.find(tile);
        for _ in 0..=MAX_DEPTH {
            match lead {
                None => return Ok(Vec::new()),
                Some(Lead::Tile(range)) => return self.file.read(loader, range, PmTiles::tile).await,
                Some(Lead::Directory(range)) => {
                    lead = loader.need_held(Leaf(self.file.clone(), range)).await?.find(tile)
                }
            }
        }
        Err(LoadError::content(&self.file.location, format!("its directories are nested over {MAX_DEPTH} deep")))
    }

    pub(super) fn byte_size(&self) -> usize {
        self.file.head.len() + self.root.byte_size()
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Leaf(Same<File>, Range<u64>);

impl Recipe for Leaf {
    type Output = TileDirectory;

    async fn load(&self, loader: &Loader) -> Result<TileDirectory> {
        self.0.read(loader, self.1.clone(), PmTiles::directory).await
    }

    fn byte_size(directory: &TileDirectory) -> usize {
        directory.byte_size()
    }
}
