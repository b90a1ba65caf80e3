//! The markers of a map whose patches are so curved that they would bend them. They are drawn on the flat map instead, and
//! laid over it.

use std::sync::Arc;

use farglobe_geo::{Frustum, View};
use farglobe_protocol::object::Kind;
use farglobe_protocol::{Color, MapGrid, Mode, Problem, Scene, Size};
use farglobe_world::{Aim, MAP_EYE_HEIGHT, select_part};
use glam::{DMat3, DVec2, UVec2};

use super::Studio;
use super::canvas::{Canvas, Rect};

/// Radians of longitude in a CSS pixel. Below it, a label 200 pixels long bends by under half of one.
const BENDING_FROM: f64 = 1e-4;

pub(super) struct MapMarkers {
    scene: Arc<Scene>,
    /// Of the whole map, and the studio's margin round it.
    view: View,
}

impl MapMarkers {
    /// `None` if the patches can draw them.
    pub(super) fn new(studio: &Studio<'_>, grid: MapGrid, size: Size) -> Option<Self> {
        let mut scene = Scene { projection: grid.projection()?, ..studio.scene().in_mode(Mode::Map) };
        let (pixels, margin) = (UVec2::from(size.pixels()), studio.margin.pixels);
        let [first, last] = [DVec2::ZERO, pixels.as_dvec2()].map(|corner| grid.place(corner));
        let is_bent = (last.longitude - first.longitude) / f64::from(pixels.x) * size.pixel_ratio > BENDING_FROM;
        let may_mark = |kind: &Kind| match kind {
            Kind::Shape(shape) => shape.form.marker().is_some(),
            other => matches!(other, Kind::Vector(..)),
        };
        (is_bent && scene.objects.iter().any(|entry| may_mark(&entry.object.kind))).then_some(())?;
        (scene.globe.show, scene.background, scene.debug.freeze) = (false, Color([0; 4]), None);

        let (projection, padded) = (scene.world(), pixels + 2 * margin);
        let [first, last] = [first, last].map(|place| projection.project(place).truncate());
        let half = (last - first).abs() / pixels.as_dvec2() * padded.as_dvec2() / 2.0;
        let view = View {
            projection,
            eye: first.midpoint(last).extend(MAP_EYE_HEIGHT),
            orientation: DMat3::IDENTITY,
            frustum: Frustum { orthographic: true, min: -half, max: half },
            size: padded.into(),
            pixel_ratio: size.pixel_ratio,
            setback: 0.0,
            far: f64::INFINITY,
        };
        Some(Self { scene: Arc::new(scene), view })
    }

    pub(super) async fn lay_over(&self, studio: &mut Studio<'_>, canvas: &mut Canvas) -> Result<(), Problem> {
        let rect: Rect = [canvas.rect[0].map(|along| along + studio.margin.pixels), canvas.rect[1]];
        let (scene, view, part) = (self.scene.clone(), self.view, studio.margin.around(rect, self.view.size));
        let aim = Aim { part: Some(part), markers: Some(true), ..studio.aim() };
        let (drawn, _) =
            studio.draw(move |_, sky, demand| select_part(&scene, view, aim, &Arc::default(), sky, demand)).await?;
        canvas.blend(&Canvas::cut_from(&drawn.pixels(), part[0], rect));
        Ok(())
    }
}
