//! Choosing what one part of a large picture draws: only what it shows, in the detail of the whole.

use std::collections::BTreeSet;
use std::sync::Arc;

use farglobe_content::Demand;
use farglobe_draw::{DrawList, Frame, Pane, Survey};
use farglobe_geo::{Ephemeris, Place, View};
use farglobe_protocol::Scene;
use glam::DVec3;

use crate::globe::{Heights, OpenGlobe};
use crate::pass::{Aim, Outcome, Pass};
use crate::select::{Vantage, select_view};
use crate::{Selection, lighting, overlays};

impl Selection {
    /// Of one list, which fills the picture.
    pub fn alone(scene: Arc<Scene>, list: DrawList) -> Self {
        let (view, background) = (list.view, list.background);
        let frame = Frame { size: view.size, background, panes: vec![Pane { corner: [0; 2], list }], overlays: None };
        Self { frame, scenes: vec![scene], view, is_aimed: true, followed: None }
    }
}

/// What `view` shows of a scene, or `aim.part` of that, without overlays. The scene's own cameras play no part.
pub fn select_part(
    scene: &Scene,
    view: View,
    aim: Aim,
    survey: &Arc<Survey>,
    ephemeris: Ephemeris,
    demand: &mut Demand,
) -> Outcome<Selection> {
    Pass::run(demand, aim, |pass| {
        let (globe, mut shown) = (OpenGlobe::new(scene, pass), scene.clone());
        shown.globe.show &= shown.globe.layers.meets(shown.camera.layers);
        let mut list = select_view(&shown, globe.as_ref(), [view; 2], ephemeris, pass);
        lighting::set_floor(&shown, &mut list, survey.floor);
        aim.part.into_iter().for_each(|part| list.crop(part, survey.clone()));
        Selection::alone(Arc::new(shown), list)
    })
}

/// The overlays of a whole picture, whose parts have these credits between them.
pub fn select_overlays(
    scene: &Scene,
    view: View,
    aim: Aim,
    credits: &BTreeSet<String>,
    ephemeris: Ephemeris,
    demand: &mut Demand,
) -> Outcome<Option<DrawList>> {
    Pass::run(demand, aim, |pass| {
        let globe = OpenGlobe::new(scene, pass);
        credits.iter().for_each(|credit| pass.credit(credit));
        let blank = Selection::alone(Arc::new(scene.clone()), DrawList::empty(view, ephemeris));
        overlays::of(scene, globe.as_ref(), &blank.frame, view.pixel_ratio, pass)
    })
}

/// Of the terrain that `view` would draw, without the sag of its flat triangles.
pub fn ground_heights(scene: &Scene, view: View, aim: Aim, places: &[Place], demand: &mut Demand) -> Outcome<Vec<f64>> {
    Pass::run(demand, aim, |pass| {
        let (globe, vantage) = (OpenGlobe::new(scene, pass), Vantage::new(scene, view, DVec3::ZERO, 0.0, 1.0, pass));
        let mut heights = Heights::new(globe.as_ref(), Some(&vantage));
        places.iter().map(|&place| heights.under(place, pass)).collect()
    })
}
