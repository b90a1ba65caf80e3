//! One view in many parts, and the overlays that lie across them.

use std::sync::Arc;

use farglobe_draw::{DrawList, Hidden, Sprite, Survey};
use farglobe_geo::{SUN_RADIUS, View};
use farglobe_protocol::frame::Effect;
use farglobe_protocol::{Problem, Scene};
use farglobe_render::survey_shadows;
use farglobe_world::{Aim, Effort, Outcome, Selection, floor_of, select_overlays, select_part};
use glam::{DVec2, UVec2};

use super::canvas::{Canvas, Rect, blocks_of};
use super::{BLOCK, Studio};
use crate::Drawn;

/// The whole view is first loaded in the detail of a picture this wide, for the credits of its imagery.
const GLANCE_PIXELS: f64 = 512.0;

pub(super) struct Parted {
    pub(super) view: View,
    aim: Aim,
    survey: Arc<Survey>,
}

impl Parted {
    pub(super) async fn new(studio: &mut Studio<'_>, view: View, is_all_round: bool) -> Result<Self, Problem> {
        let (scene, aim) = (studio.scene(), Aim { is_all_round, ..studio.aim() });
        let coarseness = (f64::from(view.size[0].max(view.size[1])) / view.pixel_ratio / GLANCE_PIXELS).max(1.0);
        let glance = list_of(studio, &scene, view, Aim { effort: Effort { coarseness, ..aim.effort }, ..aim }).await?;
        let mut survey = Survey::default();
        survey.has_ground = !glance.globe.tiles.is_empty();
        if scene.post_processing.iter().any(|effect| matches!(effect, Effect::LensFlare(_))) {
            survey.sun_seen = sun_seen(studio, &glance).await?;
        }
        drop(glance);
        if scene.shadows.is_some() || !scene.objects.is_empty() {
            let mut bare = Scene::clone(&scene);
            bare.globe.imagery = Default::default();
            let bare = Arc::new(bare);
            for block in blocks_of([[0; 2], view.size], BLOCK) {
                let list = list_of(studio, &bare, view, Aim { part: Some(block), ..aim }).await?;
                survey_shadows(&list, &mut survey);
                survey.add_drapes(&list);
                survey.floor = survey.floor.into_iter().chain(floor_of(&list)).reduce(f64::min);
            }
        }
        Ok(Self { view, aim, survey: Arc::new(survey) })
    }

    /// Gives a picture that covers `rect`, and its corner.
    pub(super) async fn draw(&self, studio: &mut Studio<'_>, rect: Rect) -> Result<(Drawn, [u32; 2]), Problem> {
        let (part, view, survey) = (studio.margin.around(rect, self.view.size), self.view, self.survey.clone());
        let aim = Aim { part: Some(part), ..self.aim };
        let (drawn, _) =
            studio.draw(move |scene, sky, demand| select_part(scene, view, aim, &survey, sky, demand)).await?;
        Ok((drawn, part[0]))
    }
}

async fn selected(studio: &mut Studio<'_>, scene: &Arc<Scene>, view: View, aim: Aim) -> Result<Selection, Problem> {
    let scene = scene.clone();
    studio.load(move |_, sky, demand| select_part(&scene, view, aim, &Arc::default(), sky, demand)).await
}

async fn list_of(studio: &mut Studio<'_>, scene: &Arc<Scene>, view: View, aim: Aim) -> Result<DrawList, Problem> {
    Ok(selected(studio, scene, view, aim).await?.frame.panes.remove(0).list)
}

/// As `sun_seen` in `shaders/effects/flare.wgsl`, which can look only within its own part.
async fn sun_seen(studio: &mut Studio<'_>, list: &DrawList) -> Result<f64, Problem> {
    let (view, sun) = (list.view, list.ephemeris.sun);
    let (radius, last) = (SUN_RADIUS / view.pixel_size(view.depth_of(sun)), UVec2::from(view.size) - 1);
    let pixels = [DVec2::X, DVec2::NEG_X, DVec2::Y, DVec2::NEG_Y]
        .map(|way| (view.pixel_of(sun) + way * radius).as_uvec2().min(last).to_array());
    let (scene, aim) = (studio.scene(), Aim::pick(studio.job.is_partial(), &pixels));
    loop {
        let selection = Arc::new(selected(studio, &scene, view, aim).await?);
        match studio.job.viewing.touch(&selection, &pixels, &Hidden::default()).await {
            Ok(touches) => {
                let clear =
                    pixels.into_iter().zip(touches).filter(|&(pixel, touch)| selection.hit(pixel, touch).is_none());
                return Ok(clear.count() as f64 / 4.0);
            }
            Err(failure) => studio.job.retries.allow(failure)?,
        }
    }
}

pub(super) struct Overlays(Option<(View, Vec<Sprite>)>);

impl Overlays {
    /// With the credits of all that the studio has loaded.
    pub(super) async fn new(studio: &mut Studio<'_>, view: View) -> Result<Self, Problem> {
        let (aim, credits) = (studio.aim(), studio.credits.clone());
        let list =
            studio.load(move |scene, sky, demand| select_overlays(scene, view, aim, &credits, sky, demand)).await?;
        Ok(Self(list.map(|list| (list.view, list.shapes.sprites))))
    }

    pub(super) async fn lay_over(&self, studio: &mut Studio<'_>, mut canvas: Canvas) -> Result<Canvas, Problem> {
        let (rect, scene) = (canvas.rect, studio.scene());
        let [corner, size] = rect.map(|pair| UVec2::from(pair).as_dvec2());
        let touches = |sprite: &Sprite| {
            let reach = if sprite.rotation == 0.0 { sprite.size } else { DVec2::splat(sprite.size.length()) };
            (sprite.pivot - corner - size / 2.0).abs().cmplt((size + reach) / 2.0).all()
        };
        let Some((view, sprites)) = self.0.clone().filter(|(_, sprites)| sprites.iter().any(touches)) else {
            return Ok(canvas);
        };
        let (drawn, _) = studio
            .draw(move |_, sky, _| {
                let mut list = DrawList::empty(view, sky);
                list.shapes.sprites = sprites.clone();
                list.crop(rect, Arc::default());
                Outcome { found: Selection::alone(scene.clone(), list), report: Default::default(), byte_size: 0 }
            })
            .await?;
        canvas.blend(&Canvas::cut_from(&drawn.pixels(), rect[0], rect));
        Ok(canvas)
    }
}
