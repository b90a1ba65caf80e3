//! From what the id pass touched to places and features.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use farglobe_draw::{DrawList, Surface, Touch};
use farglobe_geo::Projection;
use farglobe_protocol::{Hit, Mode, Scene, Terrain};
use glam::{DVec2, DVec3};

use crate::globe::MAP_GROUND_DEPTH;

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
    let Some(Touch { surface: Surface::Mesh { draw, feature }, .. }) = touch else {
        return Some(Hit { position, object: None, properties: None });
    };
    let mesh = &list.meshes[draw];
    let properties = mesh.model.features.as_ref().and_then(|table| table.properties(feature as usize));
    Some(Hit { position, object: Some(mesh.object.to_string()), properties })
}
