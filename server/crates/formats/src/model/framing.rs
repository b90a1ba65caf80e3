//! The sphere by which a model is framed and sized.

use std::sync::Arc;

use farglobe_geo::Sphere;
use glam::{DAffine3, DVec3};

use super::{Attribute, Part, Pose, Primitive, Rig, Splats};

/// CesiumJS's sphere is kept unless it is out by more than this factor.
const MOST_MISFIT: f64 = 2.0;

type Corners = [DVec3; 2];

fn span(points: impl IntoIterator<Item = DVec3>) -> Corners {
    points.into_iter().fold([DVec3::MAX, DVec3::MIN], |[low, high], point| [low.min(point), high.max(point)])
}

fn round([low, high]: Corners) -> Sphere {
    Sphere { center: low / 2.0 + high / 2.0, radius: low.distance(high) / 2.0 }
}

pub(super) fn sphere(
    parts: &[Part],
    primitives: &[Primitive],
    splats: &[(Arc<Splats>, usize)],
    (rig, rest): (&Rig, &Pose),
) -> Sphere {
    let usual = as_in_cesium(parts, primitives, splats, rest);
    if !splats.is_empty() || parts.iter().all(|part| part.skin.is_none() && part.instances.is_none()) {
        return usual;
    }
    // That ignores skins, and how instances are turned and scaled.
    let actual =
        round(span(parts.iter().flat_map(|part| corners_at_rest(part, &primitives[part.primitive], rig, rest))));
    let misfit =
        (usual.center.distance(actual.center) + actual.radius).max(usual.radius) / usual.radius.min(actual.radius);
    if misfit > MOST_MISFIT && actual.radius.is_finite() { actual } else { usual }
}

/// By just the lowest and the highest corner of each part, wherever they end up.
fn as_in_cesium(parts: &[Part], primitives: &[Primitive], splats: &[(Arc<Splats>, usize)], rest: &Pose) -> Sphere {
    let of_parts = parts.iter().map(|Part { primitive, node, instances, .. }| {
        let Primitive { middle, bounds, .. } = primitives[*primitive];
        let shifts = instances.as_ref().map(|copies| span(copies.iter().map(|copy| copy.transform.translation)));
        let ([low, high], half) = (shifts.unwrap_or_default(), bounds.half_axes * DVec3::ONE);
        (*node, [middle - half + low, middle + half + high])
    });
    let clouds = splats.iter().filter(|(splats, _)| !splats.list.is_empty());
    let of_splats =
        clouds.map(|(splats, node)| (*node, span(splats.list.iter().map(|splat| splat.position.as_dvec3()))));
    let (mut min, mut max, mut widest) = (DVec3::MAX, DVec3::MIN, 0f64);
    for (node, corners) in of_parts.chain(of_splats) {
        let [low, high] = corners.map(|corner| rest.transforms[node].transform_point3(corner));
        (min, max, widest) = (min.min(low), max.max(high), widest.max(low.distance(high)));
    }
    let Sphere { center, radius } = round([min, max]);
    // Turned parts can make those corners meet, which would frame nothing.
    Sphere { center, radius: if widest == 0.0 || radius < widest / 4.0 { widest / 2.0 } else { radius } }
}

/// At rest a skin's joints mostly agree, so its first stands for all.
fn corners_at_rest(part: &Part, primitive: &Primitive, rig: &Rig, rest: &Pose) -> Corners {
    let skin = part.skin.filter(|_| primitive.layout.has(Attribute::Joints));
    let outer = skin.and_then(|skin| rig.joints(skin, rest).next()).unwrap_or(rest.transforms[part.node]);
    let copies = part.instances.iter().flat_map(|copies| copies.iter().map(|copy| copy.transform));
    span(copies.chain(part.instances.is_none().then_some(DAffine3::IDENTITY)).flat_map(|copy| {
        let bounds =
            primitive.bounds.transformed(&(outer * copy * DAffine3::from_translation(primitive.middle)).into());
        let reach = DVec3::from(DVec3::AXES.map(|axis| bounds.reach(axis)));
        [bounds.center - reach, bounds.center + reach]
    }))
}
