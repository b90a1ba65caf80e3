//! Shapes and markers. They are listed anew for each frame, so a change to one costs the others nothing.

use std::ops::Deref;
use std::sync::Arc;

use farglobe_formats::{Bitmap, Staged};
use farglobe_geo::Sphere;
use farglobe_memory::Claim;
use farglobe_protocol::object::{ClassificationType, RenderState};
use farglobe_signs::Sign;
use farglobe_tessellate::Figure;
use glam::{DAffine3, DVec2, DVec3};

#[derive(Default)]
pub struct Shapes {
    pub draws: Vec<ShapeDraw>,
    pub sprites: Vec<Sprite>,
    /// Listed only for a pick or a silhouette.
    pub owners: Vec<Owner>,
    /// Multiplies the 3D Tiles that nothing classifies.
    pub unclassified: Option<[u8; 4]>,
}

/// What a pick says of a thing.
#[derive(Debug, Clone)]
pub struct Owner {
    /// The id of the scene object.
    pub object: Arc<str>,
    /// Within a vector file.
    pub entity: Option<Arc<str>>,
    /// Of a mesh.
    pub instance: Option<u32>,
    pub properties: Option<Arc<serde_json::Map<String, serde_json::Value>>>,
}

#[derive(Clone)]
pub enum FigureRef {
    Shared(&'static Figure),
    Own(Arc<(Figure, Claim)>),
}

impl Deref for FigureRef {
    type Target = Figure;
    fn deref(&self) -> &Figure {
        match self {
            Self::Shared(figure) => figure,
            Self::Own(own) => &own.0,
        }
    }
}

#[derive(Clone)]
pub struct ShapeDraw {
    pub figure: FigureRef,
    /// With none, the figure's outline.
    pub section: Option<u32>,
    pub world_from_figure: DAffine3,
    /// In world space. A drape's is round its ground.
    pub bounds: Sphere,
    /// sRGB with straight alpha.
    pub color: [u8; 4],
    /// Of lines, in CSS pixels.
    pub width: f32,
    /// For a drape, the heights between which its ground lies.
    pub heights: [f32; 2],
    /// There are many like it.
    pub is_instance: bool,
    pub casts: bool,
    pub finish: Finish,
    pub owner: u32,
}

impl ShapeDraw {
    /// Otherwise it is lines.
    pub fn has_faces(&self) -> bool {
        self.section.is_some_and(|index| !self.figure.sections[index as usize].indices.is_empty())
    }
}

/// All about how a shape is drawn but its colour. Shapes with equal finishes are drawn together.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Finish {
    pub pattern: Pattern,
    /// The bits of a second colour and of four numbers, as `shaders/common/pattern.wgsl` reads them.
    pub numbers: [[u32; 4]; 2],
    pub texture: Option<TextureRef>,
    pub is_lit: bool,
    pub receives: bool,
    pub is_closed: bool,
    pub is_translucent: bool,
    /// It lies on the bare ellipsoid, and so under all else.
    pub is_on_surface: bool,
    /// By how many pixels' worth it is drawn towards the eye, to show on the surface that it lies on.
    pub pull: i16,
    pub role: Role,
}

impl Finish {
    /// Whether it takes part in order-independent translucency.
    pub fn is_layered(&self) -> bool {
        self.is_translucent && self.role == Role::Plain && !self.is_on_surface
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Pattern {
    #[default]
    Plain,
    Image,
    Grid,
    Stripe,
    Checkerboard,
    Dash,
    Arrow,
    Glow,
    Outline,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Role {
    #[default]
    Plain,
    Custom(RenderState),
    /// It shows only where it is hidden.
    DepthFail,
    /// It colours what lies inside it. A drape reaches as far up and down as the ground does.
    Classifying {
        target: ClassificationType,
        z_index: i32,
        is_drape: bool,
    },
}

pub struct Texture {
    /// Premultiplied.
    pub mipmaps: Staged<Vec<Bitmap>>,
    pub is_opaque: bool,
    pub byte_size: usize,
}

/// Compared by identity.
#[derive(Clone)]
pub struct TextureRef(pub Arc<Texture>);

impl PartialEq for TextureRef {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for TextureRef {}

impl std::hash::Hash for TextureRef {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

/// A rectangle that faces the camera.
#[derive(Clone)]
pub struct Sprite {
    /// In world space.
    pub anchor: DVec3,
    /// In the picture's pixels from its top left: where it turns, and from there its top left corner and its size.
    pub pivot: DVec2,
    pub corner: DVec2,
    pub size: DVec2,
    /// Counter-clockwise.
    pub rotation: f64,
    /// Along the line of sight. It may be drawn nearer than its anchor.
    pub depth: f64,
    pub color: [u8; 4],
    pub face: Face,
    pub owner: u32,
}

#[derive(Clone)]
pub enum Face {
    /// Its rim's colour, and the fraction of its radius that is within the rim.
    Disc([u8; 4], f32),
    Sign(Arc<Sign>),
}

impl Face {
    /// The pixels by which a disc's sprite is wider than the disc, for its soft edge.
    pub const DISC_MARGIN: f64 = 3.0;
}
