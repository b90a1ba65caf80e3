//! The ground under objects, from the same tiles that a view draws, so that they follow as finer terrain arrives.

use std::sync::Arc;

use farglobe_content::{Relief, ReliefOf, TerrainAt, TerrainTile};
use farglobe_geo::{Place, TileId};
use farglobe_protocol::Exaggeration;
use glam::DVec2;
use rustc_hash::FxHashMap;

use super::OpenGlobe;
use super::column::column_at;
use super::walk::{DEEPEST_LEVEL, is_too_coarse, raised, shape_urgency};
use crate::pass::Pass;
use crate::select::Vantage;

pub(crate) struct Heights<'a> {
    globe: Option<&'a OpenGlobe<'a>>,
    /// With none, the finest that the source has.
    vantage: Option<&'a Vantage>,
    exaggeration: Exaggeration,
    /// For each tile: its surface if that has been asked for and has loaded, and whether to go deeper.
    steps: FxHashMap<TileId, (Option<Surface>, bool)>,
}

enum Surface {
    Mesh(Arc<Relief>),
    Grid(Arc<TerrainTile>),
}

impl<'a> Heights<'a> {
    pub(crate) fn new(globe: Option<&'a OpenGlobe<'a>>, vantage: Option<&'a Vantage>) -> Self {
        let of = |globe: &OpenGlobe| vantage.map_or(globe.scene.exaggeration(), |vantage| vantage.exaggeration);
        let exaggeration = globe.map(of).unwrap_or_default();
        Self {
            globe: globe.filter(|globe| globe.terrain.is_some()),
            vantage,
            exaggeration,
            steps: FxHashMap::default(),
        }
    }

    /// With nothing looked up yet.
    pub(crate) fn fresh(&self) -> Self {
        Self { steps: FxHashMap::default(), ..*self }
    }

    pub(crate) fn are_all_zero(&self) -> bool {
        self.globe.is_none() && self.exaggeration.of(0.0) == 0.0
    }

    pub(crate) fn under(&mut self, place: Place, pass: &mut Pass) -> f64 {
        let Some(globe) = self.globe else { return self.exaggeration.of(0.0) };
        let ((place, tiles), mut finest) = (column_at(place), None);
        for tile in tiles {
            let (relief, descends) = self.steps.entry(tile).or_insert_with(|| step(globe, tile, self.vantage, pass));
            finest = relief.as_ref().map(|_| tile).or(finest);
            if !*descends {
                break;
            }
        }
        let height = |tile: TileId| match self.steps[&tile].0.as_ref()? {
            Surface::Grid(terrain) => terrain.finest_height_at(place),
            Surface::Mesh(relief) => {
                let area = tile.rectangle();
                let point = DVec2::new(place.longitude - area.west, place.latitude - area.south);
                relief.height_at((point / DVec2::new(area.width(), area.height())).as_vec2())
            }
        };
        self.exaggeration.of(finest.and_then(height).map_or(0.0, f64::from))
    }
}

fn step(globe: &OpenGlobe, tile: TileId, vantage: Option<&Vantage>, pass: &mut Pass) -> (Option<Surface>, bool) {
    let (recipe, urgency) =
        (TerrainAt { source: globe.terrain.clone(), tile, body: globe.scene.body }, shape_urgency(tile));
    let Some(terrain) = pass.need(&globe.terrain_member, &recipe, urgency).ready() else { return (None, false) };
    let descends = match vantage {
        Some(vantage) => {
            let distance = raised(&terrain.region, vantage).distance(&vantage.view, vantage.place);
            is_too_coarse(globe.scene, vantage, tile, distance)
        }
        None if terrain.has_finest_grid() => return (Some(Surface::Grid(terrain)), false),
        None => tile.level < DEEPEST_LEVEL && (terrain.is_from_source() || tile.level == 0),
    };
    let relief = match descends {
        true => pass.aim.stand_ins.then(|| pass.hint(&ReliefOf(recipe), urgency).ready()).flatten(),
        false => pass.need(&globe.terrain_member, &ReliefOf(recipe), urgency).ready(),
    };
    (relief.map(Surface::Mesh), descends)
}
