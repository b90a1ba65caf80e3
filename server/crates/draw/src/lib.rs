//! The draw list: all that the world tells the renderer about one frame. It holds no GPU types.

mod frame;
mod globe;
mod lighting;
mod mesh;
mod shapes;
mod voxels;
mod whole;

use std::sync::Arc;

use farglobe_geo::{Ephemeris, View};
use farglobe_protocol::frame::{Effect, Hdr, PassName};
pub use frame::{Frame, Pane, Patch};
use glam::DVec3;
pub use globe::{
    CELLS_A_SIDE, CellSet, Globe, GlobeDraw, GlobeMesh, GlobeVertex, HeightCells, Lighting, Skin, SkinWindow,
};
pub use lighting::{Light, Shadows};
pub use mesh::{Attenuation, Clipping, Cutout, Look, MeshDraw, Paint};
pub use shapes::{Face, FigureRef, Finish, Owner, Pattern, Role, ShapeDraw, Shapes, Sprite, Texture, TextureRef};
pub use voxels::{VoxelDraw, VoxelNode, VoxelPaint, VoxelTile, VoxelTree};
pub use whole::{Survey, Whole};

pub struct DrawList {
    pub view: View,
    /// If `view` is only a part of a picture.
    pub whole: Option<Whole>,
    /// It is a face of a panorama, so nothing may depend on the way that it faces.
    pub is_all_round: bool,
    /// sRGB with straight alpha.
    pub background: [u8; 4],
    pub is_multisampled: bool,
    pub ephemeris: Ephemeris,
    pub light: Light,
    pub shadows: Option<Shadows>,
    pub hdr: Option<Hdr>,
    pub effects: Vec<Effect>,
    /// Takes the place of every surface's own material.
    pub bare: Option<Bare>,
    pub is_wireframe: bool,
    /// With these, only they are drawn, and each is kept apart from the others.
    pub passes: Option<Vec<PassName>>,
    /// Per metre; zero for none.
    pub fog_density: f64,
    pub sky: Sky,
    pub globe: Globe,
    pub meshes: Vec<MeshDraw>,
    pub shapes: Shapes,
    pub voxels: Vec<VoxelDraw>,
    /// About how many their rays take.
    pub voxel_steps: f64,
}

impl DrawList {
    pub fn empty(view: View, ephemeris: Ephemeris) -> Self {
        let light = Light { ecef: ephemeris.sun.normalize(), world: DVec3::Z, color: DVec3::ONE };
        let (background, is_multisampled, shadows, hdr, effects, bare, is_wireframe, passes) = Default::default();
        let (fog_density, sky, globe, meshes, shapes, voxels) = Default::default();
        Self {
            view,
            whole: None,
            is_all_round: false,
            background,
            is_multisampled,
            ephemeris,
            light,
            shadows,
            hdr,
            effects,
            bare,
            is_wireframe,
            passes,
            fog_density,
            sky,
            globe,
            meshes,
            shapes,
            voxels,
            voxel_steps: 0.0,
        }
    }

    /// Whether anything is translucent in a way that sorting cannot settle.
    pub fn is_layered(&self) -> bool {
        !self.voxels.is_empty()
            || self.meshes.iter().any(|mesh| !mesh.model.splats.is_empty() || mesh.has_translucent_depth())
            || self.globe.translucency.is_some()
            || self.shapes.draws.iter().any(|draw| draw.finish.is_layered())
    }

    /// `None` for the globe.
    pub fn owner_of(&self, surface: Surface) -> Option<&Owner> {
        match surface {
            Surface::Globe => None,
            Surface::Mesh { draw, .. } => Some(&self.meshes[draw].look.owner),
            Surface::Voxel { draw, .. } => Some(&self.voxels[draw].owner),
            Surface::Shape { owner } => Some(&self.shapes.owners[owner as usize]),
            Surface::Sprite { index } => Some(&self.shapes.owners[self.shapes.sprites[index].owner as usize]),
        }
    }

    /// Equal for two lists that are both alive and draw the same meshes with the same skins, and as many shapes
    /// and markers in the same places.
    pub fn content_ids(&self) -> impl Iterator<Item = [usize; 2]> {
        let skin = |tile: &GlobeDraw| {
            let windows = tile.skins.as_flattened().iter().chain([&tile.water]).flatten();
            windows.fold(0, |sum: usize, window| sum.wrapping_add(Arc::as_ptr(&window.skin).addr()))
        };
        let tiles = self.globe.tiles.iter().map(move |tile| [Arc::as_ptr(&tile.mesh).addr(), skin(tile)]);
        let meshes = self.meshes.iter().map(|mesh| [Arc::as_ptr(&mesh.model).addr(), mesh.content as usize]);
        let places = self
            .shapes
            .draws
            .iter()
            .map(|draw| draw.bounds.center)
            .chain(self.shapes.sprites.iter().map(|sprite| sprite.anchor));
        let shapes = places.fold([0, 0], |[count, sum]: [usize; 2], place| {
            [count + 1, sum.wrapping_add(place.element_sum().to_bits() as usize)]
        });
        let voxels = self.voxels.iter().flat_map(|draw| &draw.tree.tiles);
        let voxels = voxels.map(|tile| [Arc::as_ptr(&tile.paint).addr(), 0]);
        tiles.chain(meshes).chain(voxels).chain([shapes])
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bare {
    Clay([u8; 4]),
    Flat([u8; 4]),
    Normals,
    TileColors,
    DrawColors,
    DepthColors,
}

/// What shows behind everything else.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sky {
    pub atmosphere: bool,
    pub stars: bool,
    pub sun: bool,
    pub moon: bool,
}

/// What a pick found at one pixel.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Touch {
    pub surface: Surface,
    /// Metres along the line of sight.
    pub depth: f64,
    /// In world space, on the eye's side. Markers, and points without one, have none.
    pub normal: Option<DVec3>,
}

/// What a pick is to pass through.
#[derive(Clone, Default)]
pub struct Hidden {
    pub owners: Vec<Owner>,
    /// Each a mesh's place in the list, and a slot.
    pub features: Vec<(usize, u32)>,
}

impl Hidden {
    pub fn has(&self, owner: &Owner) -> bool {
        self.owners.iter().any(|other| {
            (&other.object, &other.entity, other.instance) == (&owner.object, &owner.entity, owner.instance)
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Surface {
    Globe,
    Mesh {
        /// An index into the list's meshes.
        draw: usize,
        primitive: usize,
        slot: u32,
        /// Its two sets of texture coordinates, if it has property textures.
        uvs: [[f32; 2]; 2],
    },
    /// An index into the owners of the list's shapes.
    Shape {
        owner: u32,
    },
    /// An index into its sprites.
    Sprite {
        index: usize,
    },
    Voxel {
        /// An index into its voxels.
        draw: usize,
        slot: u32,
    },
}

impl Surface {
    /// Equal for two touches of one feature.
    pub fn identity(self) -> [usize; 3] {
        match self {
            Self::Globe => [0; 3],
            Self::Mesh { draw, slot, .. } => [1, draw, slot as usize],
            Self::Shape { owner } => [2, owner as usize, 0],
            Self::Sprite { index } => [3, index, 0],
            Self::Voxel { draw, .. } => [4, draw, 0],
        }
    }
}

/// How much of what lies `distance` away counts as lost in fog, for culling and level of detail.
pub fn fog_cover(distance: f64, density: f64) -> f64 {
    1.0 - (-(distance * density).powi(2)).exp()
}

/// Of two colours, channel by channel.
#[inline]
pub fn product(a: [u8; 4], b: [u8; 4]) -> [u8; 4] {
    std::array::from_fn(|i| ((u32::from(a[i]) * u32::from(b[i]) + 127) / 255) as u8)
}
