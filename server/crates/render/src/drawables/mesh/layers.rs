//! How one part is drawn: in which passes, and with which features.

use farglobe_draw::{Attenuation, MeshDraw};
use farglobe_formats::{AlphaMode, Attribute, Material, Part, Primitive, Role, Topology};
use glam::{DMat3, DVec3, DVec4};

use crate::drawables::fractions;
use crate::pipelines::{Pass, Shape};
use crate::plan::{Output, Plan};
use crate::shaders::Features as F;

/// By `Role`, after the base colour.
const MAP_FEATURES: [F; Role::COUNT - 2] = [
    F::FINISH_MAP,
    F::NORMAL_MAP,
    F::OCCLUSION_MAP,
    F::EMISSIVE_MAP,
    F::SPECULAR_WEIGHT_MAP,
    F::SPECULAR_COLOR_MAP,
    F::COAT_MAP,
    F::COAT_ROUGHNESS_MAP,
    F::COAT_NORMAL_MAP,
    F::GRAIN_MAP,
];
/// In pixels: how wide a point is still quicker without the rasteriser, and how far an outline is drawn forward.
const WIDEST_SCATTERED: f64 = 24.0;
const OUTLINE_LIFT: f64 = 3.0;

#[derive(Clone, Copy)]
pub(super) struct Layer {
    pub(super) pass: Pass,
    pub(super) features: F,
    /// `a` and `b` of its placement.
    pub(super) extra: [DVec4; 2],
}

pub(super) struct Layers {
    pub(super) list: Vec<Layer>,
    pub(super) shape: Shape,
    /// The pixels by which it may reach past its bounds.
    pub(super) margin: f64,
}

impl Layers {
    /// `shared` are the features that every layer has.
    pub(super) fn new(draw: &MeshDraw, part: &Part, shared: F, plan: &mut Plan) -> Self {
        let (look, ratio) = (&*draw.look, plan.view.pixel_ratio);
        let primitive = &draw.model.primitives[part.primitive];
        let material = &draw.model.materials[primitive.material];
        let (is_points, has_normals) =
            (primitive.topology == Topology::Points, primitive.layout.has(Attribute::Normal));
        let slots = slot_features(draw, part, primitive, material);
        let paint = draw.paint.as_deref().filter(|paint| slots.is_some() && paint.whole.is_none());
        let is_late = slots.is_some_and(|slots| slots.has(F::SLOT_MAP) || slots.has(F::SLOT_EACH) && !is_points);

        let styled_size = paint.filter(|_| is_points).map_or(0.0, |paint| paint.largest_size * ratio);
        let attenuation = draw.attenuation.filter(|_| is_points);
        let [size, size_at_a_metre] =
            attenuation.map_or([1.0, f64::from(f32::MAX)], |a| point_sizes(a, draw, part, plan));
        let widest = size.max(styled_size);
        let shape = match primitive.topology {
            Topology::Triangles => Shape::Triangles,
            Topology::Lines => Shape::Lines,
            Topology::Points if widest > 1.0 => Shape::Squares,
            Topology::Points => Shape::Points,
        };
        let form = shared
            | slots.filter(|_| paint.is_some() || plan.output == Output::Ids).unwrap_or_default()
            | if is_late { F::PAINTED_LATE } else { F::PAINTED }.when(paint.is_some())
            | F::WIDE.when(shape == Shape::Squares)
            | (F::BACKLESS | F::NORMALS).when(is_points && has_normals && look.culls_back_points)
            | F::TWO_SIDED.when((material.double_sided || !look.culls_back_faces) && shape == Shape::Triangles)
            | F::REMAPPED.when(material.is_remapped)
            | plan.wires.when(shape == Shape::Triangles)
            | F::FACELESS.when(shape != Shape::Triangles);
        let is_colored = primitive.layout.has(Attribute::Color);
        let base = (F::TEXTURED | F::UV).when(material.maps[0].is_some())
            | F::COLORED.when(is_colored)
            | F::TINTED.when(is_colored || material.base_color != [1.0; 4] || is_points && paint.is_some());
        let masked = (F::MASK | base).when(matches!(material.alpha_mode, AlphaMode::Mask { .. }));
        let (is_blended, tint) = (material.alpha_mode == AlphaMode::Blend, draw.tint.unwrap_or([u8::MAX; 4]));
        let (opaque_pass, ground) =
            if look.is_tileset { (Pass::Tiles, plan.ground) } else { (plan.objects_pass, F::NONE) };
        let layer = |pass, features, tint, blend, size| Layer {
            pass,
            features: form | features | ground.when(pass == Pass::Tiles),
            extra: [fractions(tint), DVec4::new(blend, size, size_at_a_metre, 0.0)],
        };
        let flat = |pass, features, color, size| layer(pass, features | F::WASHED | F::MIXED, color, 1.0, size);

        let mut list = Vec::new();
        let seen = masked | (F::MASK | base).when(is_blended);
        if plan.bare != F::NONE {
            // What is translucent shows both of its sides, and so casts with both.
            let both = F::TWO_SIDED
                .when(plan.output == Output::Depth && shape == Shape::Triangles && (is_blended || tint[3] < u8::MAX));
            let features = plan.bare
                | seen
                | both
                | F::NORMALS.when(has_normals && plan.output != Output::Depth)
                | F::UV.when(plan.output == Output::Ids && primitive.has_property_maps());
            let is_drawn = !primitive.is_outline && (tint[3] > 0 || plan.output == Output::Ids);
            list.extend(is_drawn.then(|| layer(opaque_pass, features, tint, 0.0, size)));
        } else if primitive.is_outline {
            if let Some([r, g, b, alpha]) = look.outline {
                let alpha = (u16::from(alpha) * u16::from(tint[3]) / 255) as u8;
                list.push(flat(Pass::Translucent, F::OUTLINE | F::BLEND, [r, g, b, alpha], 0.0));
            }
        } else {
            // As in CesiumJS, a mesh without normals is drawn unlit.
            let is_lit = !material.unlit && has_normals && (!is_points || look.shades_points);
            let shading = base
                | masked
                | lighting(primitive, material).when(is_lit)
                | F::SEE_THROUGH.when(is_blended || is_points && paint.is_some_and(|paint| paint.has_translucent))
                | F::OVERLAID.when(draw.overlay.is_some())
                | F::WASHED.when(draw.tint.is_some())
                | F::MIXED.when(look.blend > 0.0 && (draw.tint.is_some() || paint.is_some()));
            // As in CesiumJS, the far side shows through whatever is translucent.
            let (both, is_layered) = (F::TWO_SIDED.when(shape == Shape::Triangles), plan.is_layered);
            let translucent = |only: F| match is_layered {
                true => vec![
                    layer(Pass::Fronts, F::IDS | seen | both | only, tint, 0.0, size),
                    layer(Pass::Layers, shading | F::BLEND | F::LAYERED | both | only, tint, look.blend, size),
                ],
                false => vec![layer(Pass::Translucent, shading | F::BLEND | both | only, tint, look.blend, size)],
            };
            let is_split = paint.is_some_and(|paint| paint.has_translucent);
            if is_blended || tint[3] < u8::MAX {
                list.extend(translucent(F::NONE).into_iter().filter(|_| tint[3] > 0));
            } else {
                let mut opaque = layer(opaque_pass, shading | F::ONLY_OPAQUE.when(is_split), tint, look.blend, size);
                if let Some([strength, radius]) = look.eye_dome.filter(|_| is_points) {
                    (opaque.pass, opaque.features) = (Pass::EyeDome, opaque.features | F::DOMED);
                    opaque.extra[1].w = plan.add_eye_dome(strength, (radius * ratio).round().max(1.0));
                }
                let is_plain =
                    !opaque.features.has(F::UV | F::MASK | F::GRAIN | F::OVERLAID) && primitive.layout.is_plain();
                if is_points && is_plain && plan.may_scatter && widest <= WIDEST_SCATTERED {
                    (opaque.pass, opaque.features) = (Pass::Scatter, opaque.features | F::SCATTERED);
                }
                list.push(opaque);
                list.extend(is_split.then(|| translucent(F::ONLY_TRANSLUCENT)).into_iter().flatten());
            }
            if let Some((color, width)) = look.silhouette.filter(|_| shape == Shape::Triangles) {
                let rim = F::INFLATED | F::NORMALS.when(has_normals) | F::BLEND | F::TWO_SIDED;
                list.extend([
                    flat(Pass::Silhouettes, masked | F::TWO_SIDED, color, 0.0),
                    flat(Pass::Silhouettes, rim, color, width * ratio),
                ]);
            }
        }
        let margin = (widest / 2.0).max(look.silhouette.map_or(0.0, |(_, width)| width * ratio));
        Self { list, shape, margin: if primitive.is_outline { OUTLINE_LIFT } else { margin } }
    }
}

/// Where a slot comes from, beyond the placement. `None` if the part has none.
fn slot_features(draw: &MeshDraw, part: &Part, primitive: &Primitive, material: &Material) -> Option<F> {
    if draw.instances.is_some() || part.has_instance_features {
        Some(F::NONE)
    } else if material.maps[Role::Slots as usize].is_some() {
        Some(F::SLOT_MAP | F::UV)
    } else if primitive.run.is_some() {
        Some(F::SLOT_EACH)
    } else {
        primitive.layout.has(Attribute::Slot).then_some(F::SLOTTED)
    }
}

fn lighting(primitive: &Primitive, material: &Material) -> F {
    let maps = MAP_FEATURES.into_iter().zip(&material.maps[1..]).filter(|(_, map)| map.is_some());
    maps.fold(F::LIT | F::NORMALS, |all, (feature, _)| all | feature | F::UV)
        | F::TANGENTS.when(primitive.layout.has(Attribute::Tangent))
        | F::EMISSIVE.when(material.emissive != [0.0; 3])
        | F::GLOSSY.when(material.glossy.is_some())
        | F::SPECULAR.when(material.specular.is_some())
        | F::COAT.when(material.clearcoat.is_some())
        | (F::GRAIN | F::UV).when(material.anisotropy.is_some())
}

/// In pixels: at most, and one metre away.
fn point_sizes(
    Attenuation { spacing, scale, largest }: Attenuation,
    draw: &MeshDraw,
    part: &Part,
    plan: &Plan,
) -> [f64; 2] {
    let estimate = || {
        let primitive = &draw.model.primitives[part.primitive];
        let axes: DMat3 =
            (draw.world_from_piece * draw.pose.transforms[part.node]).matrix3 * primitive.bounds.half_axes * 2.0;
        let (count, sides) = (f64::from(primitive.vertex_count), DVec3::from([0, 1, 2].map(|i| axes.col(i).length())));
        // CesiumJS shares the volume out, which leaves a flat cloud nothing.
        let by_volume = (sides.element_product() / count).cbrt();
        if by_volume > 0.0 { by_volume } else { sides.max_element() / count.sqrt() }
    };
    let at_a_metre = spacing.unwrap_or_else(estimate) * scale / plan.view.pixel_size(1.0);
    [largest * plan.view.pixel_ratio, if plan.view.frustum.orthographic { f32::MAX.into() } else { at_a_metre }]
}
