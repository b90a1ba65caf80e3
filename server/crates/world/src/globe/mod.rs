//! The globe's sources, opened for one pass.

mod ground;
mod heights;
mod imagery;
mod placing;
mod terrain;
mod walk;

use std::sync::Arc;

use farglobe_content::{Layers, Same, TerrainSource};
use farglobe_draw::Lighting;
use farglobe_protocol::{Mode, Scene};

pub use ground::{Ground, ground_under};
pub(crate) use heights::Heights;
pub(crate) use imagery::open_layers;
pub(crate) use walk::MAP_GROUND_DEPTH;

use crate::pass::{Member, Pass};
use crate::select::Vantage;

/// Before any tile.
const FIRST: f64 = -1000.0;

pub(crate) struct OpenGlobe<'a> {
    scene: &'a Scene,
    terrain: Option<Same<TerrainSource>>,
    terrain_member: Member,
    /// `None` if there is no layer to show.
    layers: Option<Arc<Layers>>,
    imagery_member: Member,
}

impl<'a> OpenGlobe<'a> {
    /// `None` if it is hidden, or not worth walking until its sources have opened.
    pub(crate) fn new(scene: &'a Scene, pass: &mut Pass) -> Option<Self> {
        let globe = Some(&scene.globe).filter(|globe| globe.show)?;
        let (terrain, terrain_member) = terrain::open(&globe.terrain, pass);
        let (layers, imagery_member) = imagery::open(scene, pass);
        (pass.aim.stand_ins || pass.report.is_complete()).then_some(Self {
            scene,
            terrain,
            terrain_member,
            layers,
            imagery_member,
        })
    }

    pub(crate) fn select(&self, vantage: &Vantage, pass: &mut Pass, out: &mut farglobe_draw::Globe) {
        let [r, g, b, _] = self.scene.globe.base_color.0;
        out.color = [r, g, b];
        (out.casts, out.receives) = (self.scene.globe.shadows.casts(), self.scene.globe.shadows.receives());
        out.atmosphere = self.scene.environment.atmosphere && self.scene.mode == Mode::Globe;
        out.lighting = match (self.scene.globe.lighting, &self.terrain) {
            (false, _) => Lighting::Unlit,
            (true, Some(terrain)) if terrain.has_normals() => Lighting::Slopes,
            (true, _) => Lighting::DayAndNight,
        };
        walk::walk(self, vantage, pass, &mut out.tiles);
    }
}
