//! From what the id pass touched to places and features.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use farglobe_content::Styling;
use farglobe_draw::{DrawList, MeshDraw, Surface, Touch};
use farglobe_geo::Projection;
use farglobe_protocol::object::FeatureName;
use farglobe_protocol::{Hit, Mode, Scene, Terrain};
use glam::{DVec2, DVec3};

use crate::globe::MAP_GROUND_DEPTH;
use crate::objects::seconds_played;

fn is_bare(scene: &Scene) -> bool {
    matches!(scene.globe.terrain, Terrain::Ellipsoid(_))
}

/// False when geometry alone can answer every pick.
pub fn needs_id_pass(scene: &Scene, list: &DrawList) -> bool {
    !list.meshes.is_empty() || !is_bare(scene) && !list.globe.tiles.is_empty()
}

/// The world point under a pixel's centre. The bare ellipsoid is met exactly, not at its mesh.
pub fn point_touched(scene: &Scene, list: &DrawList, pixel: [u32; 2], touch: Option<Touch>) -> Option<DVec3> {
    let ray = list.view.ray(DVec2::from(pixel.map(f64::from)) + 0.5);
    match touch {
        Some(Touch { surface: Surface::Mesh { .. }, depth }) => Some(ray.at(depth)),
        Some(Touch { depth, .. }) if !is_bare(scene) => {
            Some(ray.at(depth - if scene.mode == Mode::Map { MAP_GROUND_DEPTH } else { 0.0 }))
        }
        _ if is_bare(scene) && scene.globe.show => {
            let projection = list.view.projection;
            let point = ray.at(projection.descends_to(&ray, 0.0)?);
            let place = projection.unproject(point);
            let is_on_map =
                place.latitude.abs() <= FRAC_PI_2 && (scene.mode == Mode::Map || place.longitude.abs() <= PI);
            (projection == Projection::Globe || is_on_map).then_some(point)
        }
        _ => None,
    }
}

pub fn hit(scene: &Scene, list: &DrawList, pixel: [u32; 2], touch: Option<Touch>) -> Option<Hit> {
    let mut place = list.view.projection.unproject(point_touched(scene, list, pixel, touch)?);
    if place.longitude.abs() > PI {
        place.longitude = (place.longitude + PI).rem_euclid(TAU) - PI;
    }
    let position = place.to_degrees();
    match touch {
        Some(Touch { surface: Surface::Mesh { draw, primitive, slot, uvs }, .. }) => {
            let mesh = &list.meshes[draw];
            let mut hit = Hit { position, ..feature_hit(scene, mesh, slot) };
            for (name, value) in mesh.model.primitives[primitive].properties_at(uvs) {
                hit.properties.get_or_insert_default().entry(name).or_insert(value);
            }
            Some(hit)
        }
        _ => Some(Hit { position, ..Hit::default() }),
    }
}

fn feature_hit(scene: &Scene, mesh: &MeshDraw, slot: u32) -> Hit {
    let (feature, object) = (
        mesh.features().get(slot),
        scene.objects.get(&mesh.look.object).and_then(|entry| entry.object.content()).expect("a mesh is content"),
    );
    let meta = object.style.as_ref().filter(|style| style.0.has_meta()).map(|style| {
        let (metadata, seconds) = (mesh.metadata.iter().map(|(_, entity)| entity), seconds_played(object, scene.time));
        let styling = Styling::new(
            &style.0,
            metadata,
            seconds,
            mesh.ecef_from_world * mesh.world_from_piece * mesh.piece_from_model,
        );
        styling.meta(feature).unwrap_or_else(|error| [("error".into(), error.to_string().into())].into_iter().collect())
    });
    Hit {
        object: Some(mesh.look.object.clone()),
        feature_id: feature.id(),
        feature: feature.id().map(|id| FeatureName { content: Some(mesh.content), id }.to_string()),
        properties: feature.properties(),
        meta,
        metadata: mesh.metadata.iter().map(|(scope, entity)| ((*scope).into(), entity.properties().into())).collect(),
        ..Hit::default()
    }
}
