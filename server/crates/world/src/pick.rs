//! From what the id pass touched to places and features.

use std::f64::consts::{PI, TAU};

use farglobe_content::Styling;
use farglobe_draw::{DrawList, MeshDraw, Owner, Surface, Touch, VoxelDraw};
use farglobe_geo::{Place, Ray, View};
use farglobe_protocol::object::FeatureName;
use farglobe_protocol::{Hit, Mode, Scene, Terrain, VoxelPlace};
use glam::{DVec2, DVec3};

use crate::map_layer::MAP_GROUND_DEPTH;

/// The height of all the ground, if there is no terrain.
fn level_of(scene: &Scene) -> Option<f64> {
    matches!(scene.globe.terrain, Terrain::Ellipsoid(_)).then(|| scene.exaggeration().of(0.0))
}

/// Whether geometry alone can tell where a ray meets the globe.
pub(crate) fn is_bare(scene: &Scene) -> bool {
    level_of(scene).is_some() && scene.globe.is_solid()
}

/// Where a ray comes down to ground that has no terrain.
fn descent(scene: &Scene, view: &View, ray: &Ray) -> Option<DVec3> {
    let point = ray.at(view.projection.descends_to(ray, level_of(scene)?)?);
    // The 2D map repeats.
    view.projection.covers(if scene.mode == Mode::Map { point.with_x(0.0) } else { point }).then_some(point)
}

fn up_at(view: &View, point: DVec3) -> DVec3 {
    view.projection.axes_at(point).z_axis
}

/// False when geometry alone can answer every pick.
pub fn needs_id_pass(scene: &Scene, list: &DrawList) -> bool {
    !list.meshes.is_empty()
        || !list.voxels.is_empty()
        || !list.shapes.owners.is_empty()
        || !is_bare(scene) && !list.globe.tiles.is_empty()
}

/// The world point under a pixel's centre. The bare ellipsoid is met exactly, not at its mesh.
pub fn point_touched(scene: &Scene, list: &DrawList, pixel: [u32; 2], touch: Option<Touch>) -> Option<DVec3> {
    let ray = list.view.ray(DVec2::from(pixel.map(f64::from)) + 0.5);
    match touch {
        Some(Touch { surface: Surface::Mesh { .. }, depth, .. }) => Some(ray.at(depth)),
        Some(Touch { surface: Surface::Voxel { draw, .. }, depth, .. }) => {
            Some(list.voxels[draw].true_from_drawn.transform_point3(ray.at(depth)))
        }
        Some(Touch { surface: Surface::Sprite { index }, .. }) => Some(list.shapes.sprites[index].anchor),
        Some(Touch { surface: Surface::Shape { .. }, depth, .. }) => {
            // In 2D a drape lies on the lowered ground.
            let point = ray.at(depth);
            let is_lowered = scene.mode == Mode::Map && point.z < -MAP_GROUND_DEPTH / 2.0;
            Some(point + DVec3::Z * if is_lowered { MAP_GROUND_DEPTH } else { 0.0 })
        }
        Some(Touch { depth, normal, .. }) if !is_bare(scene) => {
            let point = ray.at(depth - if scene.mode == Mode::Map { MAP_GROUND_DEPTH } else { 0.0 });
            // Not the underside, nor a skirt that shows through a cut.
            let is_on_top = |exact: &DVec3| {
                normal.is_some_and(|normal| normal.dot(up_at(&list.view, point)) > 0.5)
                    || exact.distance(point) < list.view.pixel_size(depth)
            };
            descent(scene, &list.view, &ray).filter(is_on_top).or(Some(point))
        }
        _ if is_bare(scene) => descent(scene, &list.view, &ray),
        _ => None,
    }
}

/// On whichever copy of the map it lies.
pub fn place_of(view: &View, point: DVec3) -> Place {
    let mut place = view.projection.unproject(point);
    if place.longitude.abs() > PI {
        place.longitude = (place.longitude + PI).rem_euclid(TAU) - PI;
    }
    place
}

pub fn hit(scene: &Scene, list: &DrawList, pixel: [u32; 2], touch: Option<Touch>) -> Option<Hit> {
    let place = place_of(&list.view, point_touched(scene, list, pixel, touch)?);
    Some(Hit {
        position: place.to_degrees(),
        ..describe(list, touch.map_or(Surface::Globe, |touch| touch.surface), true)
    })
}

/// In world space, for the point that `point_touched` gave.
pub fn normal_touched(scene: &Scene, list: &DrawList, point: DVec3, touch: Option<Touch>) -> Option<DVec3> {
    match touch {
        Some(Touch { surface, normal, .. }) if surface != Surface::Globe || !is_bare(scene) => normal,
        _ => Some(up_at(&list.view, point)),
    }
}

/// All of a hit but its position, and without `is_at_a_point` what its property textures or its cell say.
pub fn describe(list: &DrawList, surface: Surface, is_at_a_point: bool) -> Hit {
    if let Surface::Voxel { draw, slot } = surface
        && is_at_a_point
    {
        return voxel_hit(&list.voxels[draw], slot);
    }
    let Surface::Mesh { draw, primitive, slot, uvs } = surface else {
        return list.owner_of(surface).map(owner_hit).unwrap_or_default();
    };
    let mesh = &list.meshes[draw];
    let (mut hit, callers) = (feature_hit(mesh, slot), mesh.look.owner.properties.as_deref().cloned());
    let textures = mesh.model.primitives[primitive].properties_at(uvs).filter(|_| is_at_a_point);
    for (name, value) in textures.chain(callers.into_iter().flatten()) {
        hit.properties.get_or_insert_default().entry(name).or_insert(value);
    }
    hit
}

fn owner_hit(owner: &Owner) -> Hit {
    Hit {
        object: Some(owner.object.to_string()),
        feature_id: owner.instance,
        feature: owner.entity.as_deref().map(Into::into),
        properties: owner.properties.as_deref().cloned(),
        ..Hit::default()
    }
}

fn voxel_hit(draw: &VoxelDraw, slot: u32) -> Hit {
    let own = owner_hit(&draw.owner);
    let Some((tile, cell)) = draw.tree.cell(slot) else { return own };
    let mut properties = own.properties.clone().unwrap_or_default();
    properties.extend(tile.cells.properties(cell));
    Hit { properties: Some(properties), voxel: Some(VoxelPlace { tile: tile.place, cell }), ..own }
}

fn feature_hit(mesh: &MeshDraw, slot: u32) -> Hit {
    let (feature, own) = (mesh.features().get(slot), owner_hit(&mesh.look.owner));
    let meta = mesh.look.meta.as_ref().map(|(style, seconds)| {
        let metadata = mesh.metadata.iter().map(|(_, entity)| entity);
        let styling = Styling::new(
            &style.0,
            metadata,
            *seconds,
            mesh.ecef_from_world * mesh.world_from_piece * mesh.piece_from_model,
        );
        styling.meta(feature).unwrap_or_else(|error| [("error".into(), error.to_string().into())].into_iter().collect())
    });
    Hit {
        object: own.object,
        feature_id: feature.id(),
        feature: own.feature.or(feature.id().map(|id| FeatureName { content: Some(mesh.content), id }.to_string())),
        properties: feature.properties(),
        meta,
        metadata: mesh.metadata.iter().map(|(scope, entity)| ((*scope).into(), entity.properties().into())).collect(),
        ..Hit::default()
    }
}
