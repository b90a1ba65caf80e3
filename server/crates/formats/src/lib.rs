//! Bytes in; meshes, images and features out. No I/O, and every count in a file is checked before it is trusted.

mod bitmap;
mod draco;
mod elements;
mod geotiff;
mod gltf;
mod heights;
mod layer_json;
mod metadata;
mod model;
mod pmtiles;
mod quantized_mesh;
mod raster;
mod reader;
pub mod service;
mod signature;
mod staged;
mod tile_content;
mod tile_map;
mod tileset;
mod unpack;
mod voxels;
pub mod xml;

pub use bitmap::{Bitmap, Channels};
pub use geotiff::{Chunk, Excerpt, GeoTiff, Georeference, Halt, Reading, Table, TiffImage, TiffLevel};
pub use gltf::{Gltf, UnreadVoxels};
pub use heights::{HeightCoding, Heightmap};
pub use layer_json::{Availability, TerrainLayer};
pub use metadata::{Cell, Entity, Schema};
pub use model::{
    AlphaMode, Animation, Attribute, Cluster, Feature, Features, Instance, Instances, Layout, MAX_VERTICES, Map,
    Mapping, Material, Model, ModelData, Part, Pose, Primitive, Rig, Role, Run, Sampler, Splat, Splats, Topology, Wrap,
};
pub use pmtiles::{Lead, PmTiles, TileDirectory};
pub use quantized_mesh::{Post, TerrainMesh, water_mask};
pub use raster::{Raster, Texel};
pub use reader::json;
pub use signature::Signature;
pub use staged::Staged;
pub use tile_content::{Piece, TileContent, Unbuilt};
pub use tile_map::TileMap;
pub use tileset::{Bounds, Implicit, Link, Refine, Subtree, Tile, TileCell, Tileset, UnreadSubtree};
pub use voxels::{Channel, VoxelCells, VoxelFile, VoxelForm, VoxelSet, VoxelShape};

/// What is wrong with a file, in words for its owner.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct FormatError(String);

impl From<farglobe_memory::Full> for FormatError {
    fn from(full: farglobe_memory::Full) -> Self {
        Self(full.to_string())
    }
}

pub type Result<T> = std::result::Result<T, FormatError>;

macro_rules! invalid {
    ($($message:tt)+) => { $crate::FormatError(format!($($message)+)) };
}
pub(crate) use invalid;

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::invalid!($($message)+));
        }
    };
}
pub(crate) use ensure;

/// For what a specification allows and this version cannot draw: leaving it out would be a wrong picture.
pub(crate) fn unsupported(what: impl std::fmt::Display) -> FormatError {
    invalid!("{what} is not supported in this version")
}
