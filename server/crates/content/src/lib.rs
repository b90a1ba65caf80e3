//! Loaded content that all views share.
//!
//! Each kind of content is a [`Recipe`]: a value that says how to load it and is also its key in the [`Store`].
//! A view asks through its [`Demand`], which never waits.

mod archive;
mod geotiff;
mod imagery;
mod package;
mod painting;
mod parts;
mod patch;
mod pictures;
mod pool;
mod sqlite;
mod store;
mod survey;
mod terrain;
mod tiles;
mod vectors;
mod voxels;

pub use archive::{Archive, OpenArchive};
pub use farglobe_fetch::{
    AllowedHost, DiskCache, Fault, Fetcher, Ion, LoadError, Location, NamedSource, Part, Policy, USER_AGENT,
    is_package_name,
};
pub use geotiff::{GeoTiffFile, OpenGeoTiff};
pub use imagery::{BASE_MAP_CREDIT, ImagerySource, Layer, Layers, OpenImagery, OverlayOf, SkinOf, TileSkin};
pub use painting::{Painting, Styling};
pub use pictures::{PictureAt, TextureAt};
pub use pool::Pool;
pub use store::{Demand, Loader, Recipe, Same, Slot, Sources, Store, StoreCounts, StoreLimits, UploadFolder, Urgency};
pub use survey::SurveyOf;
pub use terrain::{MeshOf, OpenTerrain, Relief, ReliefOf, TerrainAt, TerrainSource, TerrainTile, WaterOf};
pub use tiles::{Content, ContentAt, LinkedTileset, Piece, SubtreeAt};
pub use vectors::{IsYetToCome, LayerOf, Prepared, Projected, Settings, VectorLayer};
pub use voxels::{Brush, Coloring, RangeOf, Reading, VoxelCellsAt, VoxelPainting, VoxelSource, VoxelsAt};

type Result<T> = std::result::Result<T, LoadError>;
