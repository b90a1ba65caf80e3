//! Models and tile content, and how their object wants them shown.

use std::sync::Arc;

use farglobe_formats::{AlphaMode, Entity, Features, Instances, Material, Model, Pose, Primitive, Staged, Topology};
use farglobe_geo::Volume;
use farglobe_protocol::object::Style;
use glam::{DAffine3, DVec3, DVec4};

use crate::Owner;

#[derive(Clone)]
pub struct MeshDraw {
    pub model: Arc<Model>,
    pub pose: Arc<Pose>,
    /// Each comes between these two transforms.
    pub instances: Option<Arc<Instances>>,
    pub world_from_piece: DAffine3,
    pub piece_from_model: DAffine3,
    /// Undoes what carried it onto the flat map.
    pub ecef_from_world: DAffine3,
    pub look: Arc<Look>,
    pub paint: Option<Arc<Paint>>,
    /// Premultiplied imagery, and the area that it spans.
    pub overlay: Option<(Arc<crate::Skin>, farglobe_geo::Rectangle)>,
    /// sRGB with straight alpha.
    pub tint: Option<[u8; 4]>,
    pub attenuation: Option<Attenuation>,
    /// Tells its features from those of the object's other contents.
    pub content: u64,
    /// By what it belongs to, nearest first.
    pub metadata: Vec<(&'static str, Entity)>,
}

impl MeshDraw {
    pub fn features(&self) -> &Arc<Features> {
        self.instances.as_ref().map_or(&self.model.features, |instances| &instances.features)
    }

    /// For each instance, or else just once: from the model to the world, and the instance's slot.
    pub fn copies(&self) -> impl Iterator<Item = (DAffine3, Option<u32>)> {
        let instances = self.instances.iter().flat_map(|instances| &instances.copies);
        let copies = instances
            .map(|copy| (copy.transform, Some(copy.slot)))
            .chain(self.instances.is_none().then_some((DAffine3::IDENTITY, None)));
        copies.map(|(transform, slot)| (self.world_from_piece * transform * self.piece_from_model, slot))
    }

    /// Whether a translucent part may cover some of itself. Flat ones cannot, and are blended exactly by sorting them.
    pub(crate) fn has_translucent_depth(&self) -> bool {
        let is_tinted = self.tint.is_some_and(|tint| tint[3] < u8::MAX)
            || self.paint.as_ref().is_some_and(|paint| paint.has_translucent);
        let is_translucent = |material: &Material| is_tinted || material.alpha_mode == AlphaMode::Blend;
        let has_depth = |own: &Primitive| {
            let sides = own.bounds.half_axes * DVec3::ONE;
            own.topology == Topology::Triangles && sides.min_element() > 1e-5 * sides.max_element()
        };
        let Model { primitives, materials, .. } = &*self.model;
        materials.iter().any(is_translucent)
            && primitives.iter().any(|own| is_translucent(&materials[own.material]) && has_depth(own))
    }

    /// How many times it draws a primitive, and how many splats it has.
    pub fn counts(&self) -> [usize; 2] {
        let copies = self.instances.as_ref().map_or(1, |instances| instances.copies.len());
        [self.model.copy_count, self.model.splats.iter().map(|(splats, _)| splats.list.len()).sum()].map(|n| n * copies)
    }
}

/// Colours are sRGB with straight alpha, and sizes CSS pixels.
pub struct Look {
    pub owner: Owner,
    /// A tileset is ground that shapes can be draped on.
    pub is_tileset: bool,
    /// For picks: a style that has `meta`, and its `tiles3d_tileset_time`.
    pub meta: Option<(Style, f64)>,
    /// At 0 a style's colour or a tint multiplies; above it, this much of it is mixed in.
    pub blend: f64,
    /// Its colour and size.
    pub silhouette: Option<([u8; 4], f64)>,
    pub outline: Option<[u8; 4]>,
    pub casts: bool,
    pub receives: bool,
    pub culls_back_faces: bool,
    pub culls_back_points: bool,
    pub shades_points: bool,
    /// Its strength and radius.
    pub eye_dome: Option<[f64; 2]>,
    pub clipping: Option<Clipping>,
}

/// Points are as large as their spacing looks.
#[derive(Debug, Clone, Copy)]
pub struct Attenuation {
    /// In metres. With none, it is estimated from the points.
    pub spacing: Option<f64>,
    pub scale: f64,
    pub largest: f64,
}

/// What a style makes of each slot of some `Features`.
pub struct Paint {
    /// `[color, size]`, as `shaders/mesh/paint.wgsl` reads them.
    pub entries: Staged<Vec<[u32; 2]>>,
    pub entry_count: usize,
    /// For content with no features, the one colour.
    pub whole: Option<[u8; 4]>,
    pub has_translucent: bool,
    /// Of a point, in CSS pixels. 0 if the style gives none.
    pub largest_size: f64,
}

impl Paint {
    /// In an entry's second word: the colour is a point's own, not blended with it.
    pub const COVERS: u32 = 1 << 16;
    /// In the rest of that word, where 0 is no size.
    pub const STEPS_PER_PIXEL: f64 = 16.0;
}

pub struct Clipping {
    /// In ECEF, and positive on the side that is kept.
    pub planes: Vec<DVec4>,
    /// What is behind any plane is cut, not only what is behind all.
    pub is_union: bool,
    /// Its colour and width.
    pub edge: ([u8; 4], f64),
    pub cutout: Option<Cutout>,
}

/// Polygons, as seen from deep in the Earth: from there their geodesics are straight.
pub struct Cutout {
    /// From ECEF to homogeneous coordinates, in which the polygons lie within the unit square.
    pub rows: [DVec4; 3],
    /// For each of some equal strips along y, the edges that touch it. Every polygon runs counter-clockwise.
    pub strips: Vec<Vec<[f32; 4]>>,
    pub is_inverse: bool,
}

impl Cutout {
    /// Whether an ECEF volume may reach into the rectangle round the polygons.
    pub fn may_touch(&self, volume: &Volume) -> bool {
        let [x, y, depth] = self.rows;
        [x, y, depth - x, depth - y].into_iter().all(|side| {
            let side = side / side.truncate().length();
            side.dot(volume.center().extend(1.0)) >= -volume.reach(side.truncate())
        })
    }
}

impl Clipping {
    /// Whether the planes leave nothing of an ECEF volume.
    pub fn hides(&self, volume: &Volume) -> bool {
        let mut behind =
            self.planes.iter().map(|plane| plane.dot(volume.center().extend(1.0)) < -volume.reach(plane.truncate()));
        if self.is_union { behind.any(|is| is) } else { !self.planes.is_empty() && behind.all(|is| is) }
    }

    /// False if it surely leaves all of an ECEF volume, and draws no edge there.
    pub fn may_cut(&self, volume: &Volume) -> bool {
        !self.planes.is_empty() || self.cutout.as_ref().is_some_and(|own| own.is_inverse || own.may_touch(volume))
    }
}
