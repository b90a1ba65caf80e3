//! The globe's sources, opened for one pass.

mod column;
mod ground;
mod heights;
mod imagery;
mod placing;
mod skyline;
mod terrain;
mod walk;

use std::sync::{Arc, OnceLock};

use farglobe_content::{LoadError, Same, TerrainSource};
use farglobe_draw::{Clipping, Lighting};
use farglobe_geo::View;
use farglobe_protocol::{Mode, Scene};
use glam::{DMat4, DVec3};

pub(crate) use ground::ground_and_failure;
pub use ground::{Ground, ground_under};
pub(crate) use heights::Heights;
pub(crate) use imagery::open_layers;

use crate::objects::clipping::clipping;
use crate::pass::{Member, Pass};
use crate::select::Vantage;

/// Before any tile.
const FIRST: f64 = -1000.0;

pub(crate) struct OpenGlobe<'a> {
    scene: &'a Scene,
    terrain: Option<Same<TerrainSource>>,
    terrain_member: Member,
    layers: imagery::Wardrobe,
    imagery_member: Member,
    /// Made when it is first needed.
    clipping: OnceLock<Option<Arc<Clipping>>>,
}

impl<'a> OpenGlobe<'a> {
    /// `None` if it is hidden, or not worth walking until its sources have opened.
    pub(crate) fn new(scene: &'a Scene, pass: &mut Pass) -> Option<Self> {
        let globe = Some(&scene.globe).filter(|globe| globe.show)?;
        let (terrain, terrain_member) = terrain::open(globe, pass);
        let (layers, imagery_member) = imagery::open(scene, pass);
        (pass.aim.stand_ins || pass.report.is_complete()).then_some(Self {
            scene,
            terrain,
            terrain_member,
            layers,
            imagery_member,
            clipping: OnceLock::new(),
        })
    }

    /// Whether a camera that may go underground has. `shown` is the scene as that camera shows it.
    pub(crate) fn is_over(&self, shown: &Scene, view: View, pass: &mut Pass) -> bool {
        shown.globe.underground.is_some() && shown.mode != Mode::Map && view.projection.covers(view.eye) && {
            let vantage = Vantage::new(shown, view, DVec3::ZERO, 0.0, 1.0, pass);
            Heights::new(Some(self), Some(&vantage)).under(vantage.place, pass) > vantage.place.height
        }
    }

    fn clipping(&self, pass: &mut Pass) -> Option<Clipping> {
        let globe = Some(&self.scene.globe).filter(|globe| globe.is_clipped())?;
        let origin = globe.clipping_origin.map(|place| place.on_earth());
        let frame = origin.map_or(DMat4::IDENTITY, |place| {
            DMat4::from_mat3_translation(place.ecef_from_local(), self.scene.body.point_at(place))
        });
        let made = clipping(self.scene.body, globe.clipping_planes.as_ref(), globe.clipping_polygons.as_ref(), &frame);
        let member = Member { field: "globe.clippingPolygons".into(), url: String::new() };
        pass.check(&member, made.map_err(|cause| LoadError::content("polygons", cause)))?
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
        let globe = &self.scene.globe;
        out.exaggeration = vantage.exaggeration;
        out.has_normals = self.terrain.as_ref().is_none_or(|terrain| terrain.has_normals());
        out.split = (imagery::is_split(globe) && pass.aim.picked.is_none()).then_some(self.scene.split_position.0);
        (out.ramp, out.contours) = (globe.ramp.clone(), globe.contours);
        // A ray stops at the ground, however clear that is.
        out.translucency = globe.translucent().filter(|_| vantage.ray.is_none());
        let is_open = out.is_seen_from_below || globe.is_clipped() || vantage.ray.is_some();
        out.underside = match out.translucency {
            Some(_) => Some(globe.underground.unwrap_or_default()),
            None => globe.underground.filter(|_| is_open),
        };
        out.clipping = self.clipping.get_or_init(|| self.clipping(pass).map(Arc::new)).clone();
        walk::walk(self, vantage, pass, out);
    }
}
