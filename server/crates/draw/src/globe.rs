//! The globe's tiles, and how its surface looks.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use farglobe_formats::{Bitmap, Staged};
use farglobe_geo::{OrientedBox, Rectangle};
use farglobe_protocol::Exaggeration;
use farglobe_protocol::surface::{Contours, Ramp, Translucency, Underground};
use glam::{DMat4, DVec3};

use crate::Clipping;

#[derive(Default)]
pub struct Globe {
    pub tiles: Vec<GlobeDraw>,
    /// Of tiles without a skin.
    pub color: [u8; 3],
    /// The sun also lights the atmosphere, unless this is `Unlit`.
    pub lighting: Lighting,
    /// The haze over the ground as seen from space.
    pub atmosphere: bool,
    pub casts: bool,
    pub receives: bool,
    pub exaggeration: Exaggeration,
    /// Whether the terrain's own normals can tell its slopes.
    pub has_normals: bool,
    /// Where the right side's skins begin, as a fraction of the picture's width.
    pub split: Option<f64>,
    pub ramp: Option<Ramp>,
    pub contours: Option<Contours>,
    pub translucency: Option<Translucency>,
    /// With none, the underside is not drawn.
    pub underside: Option<Underground>,
    pub is_seen_from_below: bool,
    pub clipping: Option<Arc<Clipping>>,
}

impl Globe {
    /// Whether what is behind it may show within its outline.
    pub fn has_gaps(&self) -> bool {
        self.clipping.is_some() || self.translucency.is_some()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Lighting {
    #[default]
    Unlit,
    DayAndNight,
    /// By the terrain's normals.
    Slopes,
}

pub struct GlobeDraw {
    pub mesh: Arc<GlobeMesh>,
    /// From the mesh's `offset` on the globe, from its `uvh` on the geographic map, and otherwise from what
    /// `shaders/common/bend.wgsl` makes of that.
    pub world_from_mesh: DMat4,
    /// For the left side or the whole picture, and for the right: by day, and by night if that differs.
    pub skins: [[Option<SkinWindow>; 2]; 2],
    /// One channel, which is 1 on water.
    pub water: Option<SkinWindow>,
    pub may_be_cut: bool,
    pub bounds: OrientedBox,
    pub area: Rectangle,
    /// As drawn.
    pub heights: [f64; 2],
    pub distance: f64,
    /// Those that nearer ground does not cover. The rest may still cast shadows.
    pub seen: CellSet,
}

/// The lowest and the highest of each cell of a tile, in rows from the south.
pub type HeightCells = [[[f32; 2]; CELLS_A_SIDE]; CELLS_A_SIDE];
pub const CELLS_A_SIDE: usize = 8;
/// A bit for each, in the same order.
pub type CellSet = u64;

pub struct GlobeMesh {
    /// ECEF.
    pub center: DVec3,
    pub data: Staged<(Vec<GlobeVertex>, Vec<u32>)>,
    pub index_count: u32,
    /// Those of its skirts come after these.
    pub surface_index_count: u32,
    pub skirt_depth: f64,
    /// `None` for the ellipsoid.
    pub cells: Option<Box<HeightCells>>,
    /// Runs of its indices, end to end: where each ends, and the cells that it lies on.
    pub runs: Vec<(u32, CellSet)>,
    pub byte_size: usize,
}

#[repr(C)]
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
pub struct GlobeVertex {
    /// From the mesh's centre.
    pub offset: [f32; 3],
    /// Fractions of the tile from its west and south edges, and metres of height.
    pub uvh: [f32; 3],
    /// ECEF.
    pub normal: [i8; 4],
}

/// All the imagery layers of a tile as one opaque picture, north at the top, with mipmaps.
pub type Skin = Staged<Vec<Bitmap>>;

/// The part of a skin that lies on a tile, as fractions from the skin's west and south edges.
pub struct SkinWindow {
    pub skin: Arc<Skin>,
    pub corner: [f64; 2],
    pub side: f64,
}
