//! Volumes of cells: 3D Tiles voxel sets, and NumPy arrays.

mod cells;
mod npy;
mod set;
mod shape;

use farglobe_memory::Claim;

pub(crate) use cells::Order;
pub use cells::{Channel, VoxelCells};
pub use set::VoxelSet;
pub use shape::{VoxelForm, VoxelShape};

use crate::reader::text;
use crate::{Result, ensure};

/// What a `voxels` object's URL leads to.
pub enum VoxelFile {
    Grid(VoxelCells),
    Set(Box<VoxelSet>),
}

impl VoxelFile {
    pub fn parse(bytes: &[u8], claim: &Claim) -> Result<Self> {
        if bytes.starts_with(npy::MAGIC) {
            return npy::read(bytes, claim).map(Self::Grid);
        }
        ensure!(text(bytes).starts_with('{'), "is neither a 3D Tiles voxel set nor an .npy file");
        VoxelSet::parse(bytes, claim).map(|set| Self::Set(set.into()))
    }
}
