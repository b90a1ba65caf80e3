//! The globe's sources, opened for one pass.

mod ground;
mod heights;
mod terrain;
mod walk;

use std::sync::Arc;

use farglobe_content::{Layer, Layers, LoadError, Location, OpenImagery, Same, TerrainSource};
use farglobe_draw::Lighting;
use farglobe_geo::Rectangle;
use farglobe_protocol::{Bounds, Imagery, Mode, Scene};

pub use ground::{Ground, ground_under};
pub(crate) use heights::Heights;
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
        let (mut layers, mut members) = (Vec::new(), Vec::new());
        for (i, imagery) in globe.imagery.iter().enumerate() {
            let alpha = (imagery.alpha() * 255.0).round() as u8;
            if alpha == 0 || pass.aim.picked.is_some() {
                continue;
            }
            if let Imagery::Builtin(_) = imagery {
                pass.credit("Blue Marble: NASA Earth Observatory");
            }
            let (url, recipe) = recipe_of(&pass.base(), imagery);
            let member = Member { field: format!("globe.imagery[{i}].url"), url: url.into() };
            if let Some(source) =
                pass.check(&member, recipe).and_then(|recipe| pass.need(&member, &recipe, FIRST).ready())
            {
                layers.push(Layer { source: Same(source), alpha, stretched: i == 0 });
                members.push(member);
            }
        }
        // A skin is made of all the layers at once; its errors name the tile's own URL.
        let imagery_member = (members.into_iter())
            .reduce(|a, b| Member { field: "globe.imagery".into(), url: format!("{} or {}", a.url, b.url) })
            .unwrap_or(Member { field: String::new(), url: String::new() });
        let [r, g, b, _] = globe.base_color.0;
        let layers = (!layers.is_empty()).then(|| Arc::new(Layers { base_color: [r, g, b], layers }));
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
        out.atmosphere = self.scene.environment.atmosphere && self.scene.mode == Mode::Globe;
        out.lighting = match (self.scene.globe.lighting, &self.terrain) {
            (false, _) => Lighting::Unlit,
            (true, Some(terrain)) if terrain.has_normals() => Lighting::Slopes,
            (true, _) => Lighting::DayAndNight,
        };
        walk::walk(self, vantage, pass, &mut out.tiles);
    }
}

fn recipe_of<'a>(base: &Location, imagery: &'a Imagery) -> (&'a str, Result<OpenImagery, LoadError>) {
    let area = |bounds: Option<Bounds>| bounds.map_or(Rectangle::WORLD, |bounds| Rectangle::from_degrees(bounds.0));
    match imagery {
        Imagery::Builtin(_) => ("the built-in map", Ok(OpenImagery::Builtin)),
        Imagery::Tms(tms) => (&tms.url, base.join(&tms.url).map(OpenImagery::Tms)),
        Imagery::Xyz(xyz) => {
            let (base, levels) = (base.for_template(&xyz.url), xyz.minimum_level..=xyz.maximum_level);
            (
                &xyz.url,
                Ok(OpenImagery::Xyz { base, template: xyz.url.as_str().into(), levels, area: area(xyz.rectangle) }),
            )
        }
        Imagery::Single(single) => {
            let area = area(single.rectangle);
            (&single.url, base.join(&single.url).map(|location| OpenImagery::Single { location, area }))
        }
    }
}
