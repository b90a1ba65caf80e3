//! The draw list: all that the world tells the renderer about one frame. It holds no GPU types.

mod mesh;
mod shapes;

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use farglobe_formats::{Bitmap, Staged};
use farglobe_geo::{Ephemeris, OrientedBox, Rectangle, View};
use glam::{DMat4, DVec3};
pub use mesh::{Attenuation, Clipping, Cutout, Look, MeshDraw, Paint};
pub use shapes::{Face, FigureRef, Finish, Owner, Pattern, Role, ShapeDraw, Shapes, Sprite, Texture, TextureRef};

pub struct DrawList {
    pub view: View,
    /// sRGB with straight alpha.
    pub background: [u8; 4],
    pub antialias: Antialias,
    pub ephemeris: Ephemeris,
    /// Per metre; zero for none.
    pub fog_density: f64,
    pub sky: Sky,
    pub globe: Globe,
    pub meshes: Vec<MeshDraw>,
    pub shapes: Shapes,
}

impl DrawList {
    /// Equal for two lists that are both alive and draw the same meshes with the same skins, and as many shapes
    /// and markers in the same places.
    pub fn content_ids(&self) -> impl Iterator<Item = [usize; 2]> {
        let skin = |tile: &GlobeDraw| tile.skin.as_ref().map_or(0, |window| Arc::as_ptr(&window.skin).addr());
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
        tiles.chain(meshes).chain([shapes])
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Antialias {
    None,
    Fxaa,
    Msaa4,
}

/// What shows behind everything else.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sky {
    pub atmosphere: bool,
    pub stars: bool,
    pub sun: bool,
    pub moon: bool,
}

#[derive(Default)]
pub struct Globe {
    pub tiles: Vec<GlobeDraw>,
    /// Of tiles without a skin.
    pub color: [u8; 3],
    /// The sun also lights the atmosphere, unless this is `Unlit`.
    pub lighting: Lighting,
    /// The haze over the ground as seen from space.
    pub atmosphere: bool,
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
    pub skin: Option<SkinWindow>,
    pub bounds: OrientedBox,
    pub area: Rectangle,
    pub heights: [f64; 2],
    pub distance: f64,
}

pub struct GlobeMesh {
    /// ECEF.
    pub center: DVec3,
    pub data: Staged<(Vec<GlobeVertex>, Vec<u32>)>,
    pub index_count: u32,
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

/// What a pick found at one pixel.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Touch {
    pub surface: Surface,
    /// Metres along the line of sight.
    pub depth: f64,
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
