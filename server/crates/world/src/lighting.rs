//! A scene's light and shadows, for one view.

use farglobe_draw::{DrawList, Light, Shadows};
use farglobe_geo::{Ephemeris, Place, View, rotation_of};
use farglobe_protocol::frame::{self as protocol, Directional, Sunlight};
use farglobe_protocol::{Mode, Scene};
use glam::DVec3;

/// The sine of the light's height at which shadows are at their full strength.
const FULL_SHADOWS_FROM: f64 = 0.1;
/// A light that goes by the camera's place goes by the nearest of a grid this fine, so that shadows stand still.
const PLACE_STEP: f64 = 1e-3;
const NO_FLOOR: f64 = 1e12;

pub(crate) fn light_of(scene: &Scene, view: &View, ephemeris: &Ephemeris) -> Light {
    let (own, on_grid) = (view.place(), |angle: f64| (angle / PLACE_STEP).round() * PLACE_STEP);
    let place = Place::new(on_grid(own.longitude), on_grid(own.latitude), 0.0);
    let (ecef, color, intensity) = match &scene.light {
        protocol::Light::Sun(Sunlight { color, intensity }) => (ephemeris.sun, color, intensity),
        protocol::Light::Directional(Directional { direction, heading, pitch, color, intensity }) => {
            let [heading, pitch] =
                [heading.map(|own| own.0), pitch.map(|own| own.0)].map(|degrees| degrees.unwrap_or(0.0).to_radians());
            let aimed = || place.ecef_from_local() * rotation_of(heading, pitch, 0.0).z_axis;
            (direction.map_or_else(aimed, |parts| -DVec3::from(parts.map(|part| part.0))), color, intensity)
        }
    };
    let ecef = (ecef / ecef.abs().max_element()).normalize();
    let carried = || view.projection.world_from_local(place) * place.ecef_from_local().transpose() * ecef;
    let color = DVec3::from([0, 1, 2].map(|i| f64::from(color.0[i]) / 255.0)) * intensity.0;
    Light { ecef, world: if view.projection.is_globe() { ecef } else { carried() }, color }
}

/// As in CesiumJS, there are none while the light is below the camera's horizon.
pub(crate) fn shadows_of(scene: &Scene, view: &View, light: &Light) -> Option<Shadows> {
    let (settings, place) = (scene.shadows.filter(|_| scene.mode != Mode::Map)?, view.place());
    let height = place.up().dot(light.ecef);
    let strength = if settings.fading { (height / FULL_SHADOWS_FROM).min(1.0) } else { 1.0 };
    (height > 0.0).then(|| Shadows {
        size: settings.size.next_multiple_of(Shadows::CELLS),
        distance: settings.maximum_distance.0,
        darkness: 1.0 - (1.0 - settings.darkness.0) * strength,
        is_soft: settings.soft,
        drop: drop_to(scene, view, settings.maximum_distance.0, -scene.exaggeration().tallest_ground()),
    })
}

/// Once the globe's tiles are known, the lowest of them bounds what can be seen.
pub fn floor_of(list: &DrawList) -> Option<f64> {
    let shadows = list.shadows?;
    let near = list.globe.tiles.iter().filter(|tile| {
        list.view.depth_of(tile.bounds.center) - tile.bounds.reach(list.view.forward()) < shadows.distance
    });
    near.map(|tile| tile.heights[0]).reduce(f64::min)
}

pub(crate) fn find_floor(scene: &Scene, list: &mut DrawList) {
    set_floor(scene, list, floor_of(list));
}

pub(crate) fn set_floor(scene: &Scene, list: &mut DrawList, floor: Option<f64>) {
    if let Some((shadows, floor)) = list.shadows.as_mut().zip(floor) {
        shadows.drop = drop_to(scene, &list.view, shadows.distance, floor);
    }
}

fn drop_to(scene: &Scene, view: &View, distance: f64, floor: f64) -> f64 {
    let (above, corner) = (view.place().height - floor, view.frustum.min.abs().max(view.frustum.max.abs()));
    let farthest = if view.frustum.orthographic {
        corner.extend(distance).length()
    } else {
        corner.extend(1.0).length() * distance
    };
    // The ground curves away, and its triangles sag.
    if scene.globe.is_solid() && above > 0.0 {
        1.01 * above + farthest * farthest / (2.0 * scene.body.polar_radius())
    } else {
        NO_FLOOR
    }
}
