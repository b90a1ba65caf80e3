//! The one type that every model and every kind of tile content becomes.

mod animation;
mod builder;
mod clusters;
mod features;
mod framing;
mod material;
mod rig;
mod splats;

use std::ops::Range;
use std::sync::Arc;

use farglobe_geo::{OrientedBox, Sphere};
use glam::{DAffine3, DVec3};

pub use animation::Animation;
pub(crate) use animation::{Channel, Interpolation, Path};
pub use builder::MAX_VERTICES;
pub(crate) use builder::{Geometry, Ids, MAX_INDICES, ModelBuilder};
pub use clusters::{Cluster, Run};
pub use features::{Feature, Features};
pub(crate) use features::{FeaturesBuilder, PropertyMap};
pub use material::{AlphaMode, Map, Mapping, Material, Role, Sampler, Wrap};
pub(crate) use rig::{Local, Node, Skin};
pub use rig::{Pose, Rig};
pub use splats::{Splat, Splats};

use crate::{Bitmap, Staged};

pub struct Model {
    pub parts: Vec<Part>,
    pub primitives: Vec<Primitive>,
    pub materials: Vec<Material>,
    /// Each with the node that places it.
    pub splats: Vec<(Arc<Splats>, usize)>,
    pub rig: Rig,
    pub rest: Arc<Pose>,
    pub features: Arc<Features>,
    /// Round it at rest, in its own axes.
    pub sphere: Sphere,
    /// Otherwise it is glTF, whose up is for its user to say.
    pub is_z_up: bool,
    /// Added after the model has been turned upright.
    pub offset: DVec3,
    /// Credits, with semicolons between them.
    pub copyright: String,
    /// How many times primitives are drawn, instances included.
    pub copy_count: usize,
    pub data: Staged<ModelData>,
    pub byte_size: usize,
}

#[derive(Default)]
pub struct ModelData {
    /// Each primitive's in its own `Layout`.
    pub vertices: Vec<u32>,
    pub indices: Vec<u32>,
    /// For each morph target, and then each vertex: how far its position moves, and its normal.
    pub morphs: Vec<[f32; 4]>,
    /// Each with its mipmaps, if its sampler uses them.
    pub images: Vec<Vec<Bitmap>>,
}

/// A primitive, placed by a node.
pub struct Part {
    pub primitive: usize,
    pub node: usize,
    pub skin: Option<usize>,
    /// Each applies before the node's transform.
    pub instances: Option<Arc<[Instance]>>,
    /// They take the place of the primitive's own.
    pub has_instance_features: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Instance {
    pub transform: DAffine3,
    /// In `Features`.
    pub slot: u32,
}

/// The places of a whole model, with features of their own.
pub struct Instances {
    pub copies: Vec<Instance>,
    pub features: Arc<Features>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Topology {
    Points,
    Lines,
    #[default]
    Triangles,
}

/// Points, lines or triangles with one material.
#[derive(Clone)]
pub struct Primitive {
    pub topology: Topology,
    pub layout: Layout,
    /// Where its vertices begin in `ModelData::vertices`.
    pub first_word: u32,
    pub vertex_count: u32,
    /// They count from its own first vertex. Points have none.
    pub indices: Range<u32>,
    pub material: usize,
    /// Vertices are relative to this, since some tiles hold raw ECEF positions, which would jitter on the GPU.
    pub middle: DVec3,
    /// Of the vertices as they are stored.
    pub bounds: OrientedBox,
    /// All its triangles, if it has any.
    pub clusters: Vec<Cluster>,
    /// If each vertex has a slot of its own: for `Features::first_slot`.
    pub run: Option<usize>,
    pub first_morph: u32,
    /// How far each morph target moves a vertex at most.
    pub morph_reaches: Vec<f64>,
    /// The edges of the primitive before it.
    pub is_outline: bool,
    pub(crate) property_maps: Arc<[PropertyMap]>,
}

impl Primitive {
    /// Whether its vertices stay where they are stored, whatever the pose.
    pub fn is_rigid(&self) -> bool {
        self.morph_reaches.is_empty() && !self.layout.has(Attribute::Joints)
    }
}

/// What a vertex holds after its position, in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attribute {
    /// Two floats.
    Uv,
    SecondUv,
    /// Four signed 16-bit fractions.
    Normal,
    /// Four signed 8-bit fractions.
    Tangent,
    /// Four bytes, gamma-encoded, which eight bits need.
    Color,
    /// In `Features`.
    Slot,
    /// Four 16-bit numbers.
    Joints,
    /// Four 16-bit fractions.
    Weights,
}

impl Attribute {
    pub const ALL: [Self; 8] =
        [Self::Uv, Self::SecondUv, Self::Normal, Self::Tangent, Self::Color, Self::Slot, Self::Joints, Self::Weights];

    fn words(self) -> usize {
        if matches!(self, Self::Tangent | Self::Color | Self::Slot) { 1 } else { 2 }
    }
}

/// A set of attributes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Layout(u8);

impl Layout {
    pub fn has(self, attribute: Attribute) -> bool {
        self.0 >> attribute as u8 & 1 == 1
    }

    /// It has no more than a normal and a colour.
    pub fn is_plain(self) -> bool {
        self.0 & !(1 << Attribute::Normal as u8 | 1 << Attribute::Color as u8) == 0
    }

    fn words_before(self, end: usize) -> usize {
        3 + Attribute::ALL[..end].iter().filter(|&&other| self.has(other)).map(|other| other.words()).sum::<usize>()
    }

    /// The words of one vertex.
    pub fn stride(self) -> usize {
        self.words_before(Attribute::ALL.len())
    }

    /// In words.
    pub fn offset(self, attribute: Attribute) -> Option<usize> {
        self.has(attribute).then(|| self.words_before(attribute as usize))
    }
}
