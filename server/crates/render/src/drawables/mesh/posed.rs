//! A part in its pose.

use farglobe_draw::MeshDraw;
use farglobe_formats::{Attribute, Instance, Part};
use farglobe_geo::{OrientedBox, Sphere};
use glam::{DAffine3, DMat3, DMat4, DVec3, DVec4};

use crate::shaders::Features;

/// The copies of a part that has no instances.
pub(super) const ALONE: &[Instance] = &[Instance { transform: DAffine3::IDENTITY, slot: 0 }];

pub(super) struct Posed {
    /// An instance's transform goes between these two.
    pub(super) model_from_node: DAffine3,
    pub(super) node_from_vertices: DAffine3,
    /// Of the vertices once the shader has moved them.
    pub(super) bounds: OrientedBox,
    /// As `shaders/mesh/deform.wgsl` reads them. A rigid part has none.
    pub(super) numbers: Vec<DVec4>,
    pub(super) features: Features,
}

impl Posed {
    pub(super) fn new(draw: &MeshDraw, part: &Part) -> Self {
        let primitive = &draw.model.primitives[part.primitive];
        let mut posed = Self {
            model_from_node: draw.pose.transforms[part.node],
            node_from_vertices: DAffine3::from_translation(primitive.middle),
            bounds: primitive.bounds,
            numbers: Vec::new(),
            features: Features::NONE,
        };
        let mut morphs = Vec::new();
        let targets = draw.pose.weights[part.node].iter().zip(&primitive.morph_reaches).zip(0..);
        for ((&weight, reach), target) in targets.filter(|((weight, _), _)| **weight != 0.0) {
            let first = primitive.first_morph + 2 * target * primitive.vertex_count;
            morphs.push(DVec4::new(weight.into(), first.into(), 0.0, 0.0));
            posed.bounds.half_axes += DMat3::IDENTITY * reach * f64::from(weight.abs());
        }
        let skin = part.skin.filter(|_| primitive.layout.has(Attribute::Joints));
        let joints = skin.iter().flat_map(|&skin| draw.model.rig.joints(skin, &draw.pose));
        let mut joints: Vec<_> = joints.map(|joint| DMat4::from(joint * posed.node_from_vertices)).collect();
        // The joints alone place a skinned mesh. They are made relative to the first, so that f32 is enough.
        if let Some(anchor) = joints.first().map(|first| first.w_axis.truncate()) {
            joints.iter_mut().for_each(|joint| joint.w_axis -= anchor.extend(0.0));
            let (min, max) = joints.iter().map(|joint| posed.bounds.transformed(joint)).fold(
                (DVec3::MAX, DVec3::MIN),
                |(min, max), moved| {
                    let reach = DVec3::from(DVec3::AXES.map(|axis| moved.reach(axis)));
                    (min.min(moved.center - reach), max.max(moved.center + reach))
                },
            );
            (posed.model_from_node, posed.node_from_vertices) =
                (DAffine3::from_translation(anchor), DAffine3::IDENTITY);
            posed.bounds = OrientedBox::from_corners(min, max);
        }
        posed.features = Features::SKINNED.when(!joints.is_empty())
            | Features::MORPHED.when(!morphs.is_empty())
            | Features::REWOUND.when(joints.first().is_some_and(|joint| joint.determinant() < 0.0));
        if posed.features != Features::NONE {
            let header = DVec4::new(joints.len() as f64, morphs.len() as f64, 0.0, 0.0);
            let rows = joints.iter().flat_map(|joint| [0, 1, 2].map(|row| joint.row(row)));
            posed.numbers = [header].into_iter().chain(rows).chain(morphs).collect();
        }
        posed
    }
}

/// Round all of a model's parts, in its own axes. The model's own sphere is for framing it, and may be too small.
pub(crate) fn posed_sphere(draw: &MeshDraw) -> Option<Sphere> {
    let (mut min, mut max) = (DVec3::MAX, DVec3::MIN);
    for part in &draw.model.parts {
        let posed = Posed::new(draw, part);
        for copy in part.instances.as_deref().unwrap_or(ALONE) {
            let bounds =
                posed.bounds.transformed(&(posed.model_from_node * copy.transform * posed.node_from_vertices).into());
            let reach = DVec3::from(DVec3::AXES.map(|axis| bounds.reach(axis)));
            (min, max) = (min.min(bounds.center - reach), max.max(bounds.center + reach));
        }
    }
    min.cmple(max).all().then(|| Sphere { center: min.midpoint(max), radius: min.distance(max) / 2.0 })
}
