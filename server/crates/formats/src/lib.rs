//! Bytes in; meshes, images and features out. No I/O, and every count in a file is checked before it is trusted.

mod batch_table;
mod bitmap;
mod gltf;
mod layer_json;
mod model;
mod quantized_mesh;
mod reader;
mod staged;
mod tile_content;
mod tile_map;
mod tileset;

pub use batch_table::BatchTable;
pub use bitmap::{Bitmap, Channels};
pub use gltf::{Gltf, MAX_VERTICES};
pub use layer_json::{Availability, TerrainLayer};
pub use model::{AlphaMode, Map, Material, Model, ModelData, Part, Primitive, Sampler, Vertex, Wrap};
pub use quantized_mesh::{Post, TerrainMesh};
pub use reader::json;
pub use staged::Staged;
pub use tile_content::TileContent;
pub use tile_map::TileMap;
pub use tileset::{Bounds, Refine, Tile, Tileset};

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
