//! How high the ground is under a camera.

use farglobe_content::{Demand, LoadError, OpenTerrain, Same, Slot, TerrainAt};
use farglobe_geo::Place;
use farglobe_protocol::Scene;

use super::column::column_at;

/// Finer tiles are taken to lie within this many geometric errors of a coarse one.
const MARGIN_IN_ERRORS: f64 = 8.0;

#[derive(Debug, Clone, Copy)]
pub struct Ground {
    /// Exact near the ground, and only roughly right from far above it.
    pub height: f64,
    /// Otherwise `height` errs on the low side, and is worth asking for again.
    pub is_loaded: bool,
    pub stops_cameras: bool,
}

/// `None` if the globe is hidden, or far above: deep inside it is where tilesets without a georeference are looked at.
pub fn ground_under(scene: &Scene, place: Place, demand: &mut Demand) -> Option<Ground> {
    ground_and_failure(scene, place, demand).0
}

/// Where terrain has failed, the ground is the finest that has not.
pub(crate) fn ground_and_failure(
    scene: &Scene,
    place: Place,
    demand: &mut Demand,
) -> (Option<Ground>, Option<LoadError>) {
    let mut failure = None;
    demand.begin_pass();
    let is_there = scene.globe.show && place.height > -scene.exaggeration().tallest_ground();
    let ground = is_there.then(|| descend(scene, place, demand, &mut failure));
    demand.end_pass();
    (ground, failure)
}

fn descend(scene: &Scene, place: Place, demand: &mut Demand, failure: &mut Option<LoadError>) -> Ground {
    let (body, exaggeration, stops_cameras) = (scene.body, scene.exaggeration(), scene.globe.underground.is_none());
    let ellipsoid = Ground { height: exaggeration.of(0.0), is_loaded: true, stops_cameras };
    let Some(recipe) = OpenTerrain::new(&demand.base(), &scene.globe.terrain) else { return ellipsoid };
    let source = match demand.get(&recipe.with_water(scene.globe.water), 0.0) {
        Slot::Ready(source) => Some(Same(source)),
        Slot::Pending => return Ground { is_loaded: false, ..ellipsoid },
        Slot::Failed(error) => {
            *failure = Some(error);
            return ellipsoid;
        }
    };
    let ((place, tiles), mut finest, mut is_loaded) = (column_at(place), None, true);
    for tile in tiles {
        let slot = demand.get(&TerrainAt { source: source.clone(), tile, body }, tile.level.into());
        is_loaded = !matches!(slot, Slot::Pending);
        *failure = if let Slot::Failed(error) = &slot { Some(error.clone()) } else { None };
        let Some(terrain) = slot.ready() else { break };
        let is_enough = !terrain.is_from_source() && tile.level > 0
            || place.height
                > exaggeration.of(terrain.region.heights[1] + MARGIN_IN_ERRORS * tile.geometric_error(body));
        finest = Some(terrain);
        if is_enough {
            break;
        }
    }
    let height = finest.map_or(0.0, |tile| if is_loaded { tile.height_at(place) } else { tile.region.heights[0] });
    Ground { height: exaggeration.of(height), is_loaded, stops_cameras }
}
