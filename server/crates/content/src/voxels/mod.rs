//! Voxel sets and plain grids.

mod painting;

use std::sync::Arc;

use farglobe_fetch::{LoadError, Location};
use farglobe_formats::{Schema, UnreadVoxels, VoxelCells, VoxelFile, VoxelSet};
use farglobe_protocol::object::GridValues;
pub use painting::{Brush, Coloring, RangeOf, Reading, VoxelPainting};

use crate::{ContentAt, Loader, Recipe, Result, Same};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum VoxelsAt {
    File(ContentAt),
    Inline(Same<GridValues>),
}

pub enum VoxelSource {
    Grid(Arc<VoxelCells>),
    /// With what its references are relative to.
    Set(Arc<VoxelSet>, Location),
}

impl Recipe for VoxelsAt {
    type Output = VoxelSource;

    async fn load(&self, loader: &Loader) -> Result<VoxelSource> {
        let file = match self {
            Self::File(file) => file,
            Self::Inline(grid) => {
                let fault = |cause: String| LoadError::content("the grid", cause);
                loader.claim.grow(2 * size_of_val(&grid.values[..])).map_err(|full| fault(full.to_string()))?;
                let grid = grid.clone();
                let read = move || VoxelCells::from_values(grid.size, &grid.values).map_err(|e| fault(e.to_string()));
                return Ok(VoxelSource::Grid(loader.compute(read).await?.into()));
            }
        };
        match file.open(loader, |bytes, claim| VoxelFile::parse(&bytes, claim)).await? {
            (VoxelFile::Grid(cells), _) => Ok(VoxelSource::Grid(cells.into())),
            (VoxelFile::Set(set), base) => {
                let references = set.schema_uri.iter().cloned().collect();
                let set = file.build(loader, (&base, references), move |files, claim| {
                    set.complete(files.values().next().map(|bytes| Schema::parse(bytes, claim)).transpose()?)
                });
                Ok(VoxelSource::Set(set.await?.into(), base))
            }
        }
    }

    fn byte_size(source: &VoxelSource) -> usize {
        match source {
            VoxelSource::Grid(cells) => cells.byte_size(),
            VoxelSource::Set(set, _) => set.byte_size(),
        }
    }
}

/// One tile of a set.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct VoxelCellsAt {
    pub file: ContentAt,
    pub set: Same<VoxelSet>,
}

impl Recipe for VoxelCellsAt {
    type Output = VoxelCells;

    async fn load(&self, loader: &Loader) -> Result<VoxelCells> {
        let (unread, base) = self.file.open(loader, |bytes, claim| UnreadVoxels::parse(&bytes, claim)).await?;
        let (set, wanted) = (self.set.clone(), (&base, unread.references()));
        self.file.build(loader, wanted, move |files, claim| unread.read(&set, files, claim)).await
    }

    fn byte_size(cells: &VoxelCells) -> usize {
        cells.byte_size()
    }
}
