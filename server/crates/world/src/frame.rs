//! Choosing what a whole frame draws: a view for each camera, and the overlays.

use std::sync::Arc;

use farglobe_content::Demand;
use farglobe_draw::{DrawList, Frame, Pane, Touch};
use farglobe_geo::{Ephemeris, Sphere, View};
use farglobe_protocol::{Hit, Scene, Size, frame as protocol};
use glam::DVec3;

use crate::camera::view_of;
use crate::globe::OpenGlobe;
use crate::overlays;
use crate::pass::{Aim, Outcome, Pass};
use crate::pick::hit;
use crate::select::{Aimed, aim, select_view};

pub struct Selection {
    pub frame: Frame,
    /// As each pane shows it.
    pub scenes: Vec<Arc<Scene>>,
    /// That of the scene's own camera, over the whole picture.
    pub view: View,
    /// False while the object that this camera follows has not loaded.
    pub is_aimed: bool,
    /// Where that object is, in ECEF.
    pub followed: Option<Sphere>,
}

impl Selection {
    /// At a pixel of the whole frame.
    pub fn hit(&self, pixel: [u32; 2], touch: Option<Touch>) -> Option<Hit> {
        let (pane, pixel) = self.frame.locate(pixel)?;
        hit(&self.scenes[pane], &self.frame.panes[pane].list, pixel, touch)
    }
}

const WHOLE: protocol::Pane =
    protocol::Pane { viewport: None, camera: None, frustum: None, offset: None, layers: None, mode: None };

pub fn select(
    scene: &Scene,
    size: Size,
    ephemeris: Ephemeris,
    purpose: Aim,
    demand: &mut Demand,
) -> Outcome<Selection> {
    Pass::run(demand, purpose, |pass| {
        let (globe, own) = (OpenGlobe::new(scene, pass), aim(scene, size.pixels(), size.pixel_ratio, &ephemeris, pass));
        let own = match purpose.last_followed.filter(|_| !own.is_known) {
            Some(last) => Aimed { followed: Some(last), view: view_of(scene, size, Some(last)), ..own },
            None => own,
        };
        let scaled = own.view.scaled(purpose.effort.scale);
        let mut frame = Frame { size: scaled.size, background: scene.background.0, panes: Vec::new(), overlays: None };
        let (mut scenes, is_alone) = (Vec::new(), scene.cameras.is_empty() || purpose.is_steering);
        for pane in if is_alone { &[WHOLE][..] } else { &scene.cameras } {
            let (mut shown, [corner, pixels]) = (pane.scene(scene), pane.rectangle(frame.size));
            let Aimed { view: mut full, is_known, .. } = match is_alone {
                true => own,
                false => aim(&shown, pane.rectangle(size.pixels())[1], size.pixel_ratio, &ephemeris, pass),
            };
            full.eye +=
                full.orientation * pane.offset.map_or(DVec3::ZERO, |offset| offset.map(|metres| metres.0).into());
            let view = View { size: pixels, pixel_ratio: scaled.pixel_ratio, ..full };
            shown.globe.show &= shown.globe.layers.meets(shown.camera.layers);
            let picked = purpose.picked.map(|rectangle| within(rectangle, corner, pixels));
            pass.aim.picked = picked.map(Option::unwrap_or_default);
            let list = match (purpose.stand_ins || is_known) && picked != Some(None) {
                true => select_view(&shown, globe.as_ref(), [view, full], ephemeris, pass),
                false => DrawList::empty(view, ephemeris),
            };
            frame.panes.push(Pane { corner, list });
            scenes.push(Arc::new(shown));
        }
        if purpose.picked.is_none() {
            frame.overlays = overlays::of(&scenes[0], globe.as_ref(), &frame, size.pixel_ratio, pass);
        }
        Selection { frame, scenes, view: scaled, is_aimed: own.is_known, followed: own.followed }
    })
}

/// The part of a rectangle that lies on a pane, in the pane's pixels.
fn within([corner, size]: [[u32; 2]; 2], pane_corner: [u32; 2], pane_size: [u32; 2]) -> Option<[[u32; 2]; 2]> {
    let inside = |axis: usize, along: u32| along.saturating_sub(pane_corner[axis]).min(pane_size[axis]);
    let first = [0, 1].map(|axis| inside(axis, corner[axis]));
    let size = [0, 1].map(|axis| inside(axis, corner[axis] + size[axis]) - first[axis]);
    (!size.contains(&0)).then_some([first, size])
}
