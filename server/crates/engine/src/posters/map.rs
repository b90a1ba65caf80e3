//! Orthophotos and surface models. The globe is seen from straight above in patches, each along the vertical of its
//! own middle, and those are resampled to the map's grid. Nothing is flattened, so tilesets keep their places.
//!
//! A point that is `h` above the height it is taken to have, and `n` pixels from its patch's middle, is out by
//! `n * h / radius` pixels at any scale: for these patches, half a pixel in 9 km.

use std::f64::consts::FRAC_PI_4;
use std::sync::Arc;

use farglobe_content::Demand;
use farglobe_draw::{Hidden, Role, Surface};
use farglobe_geo::{Ephemeris, Frustum, Place, View};
use farglobe_protocol::object::{Kind, VectorFormat};
use farglobe_protocol::{Globe, MapGrid, Mode, Object, Problem, Scene, Size, Terrain, Within};
use farglobe_world::{Aim, Selection, ground_heights, point_touched, select_part};
use glam::{DMat3, DVec2, DVec4, UVec2, Vec4Swizzles};

use super::Studio;
use super::canvas::{Canvas, Rect, blocks_of, pixels_of, sample};
use super::map_markers::MapMarkers;
use crate::render_thread::Failure;

/// Of a patch: in the map's pixels, in longitude or latitude, and in the pixels of its view beside any margin.
const MOST_PIXELS: u32 = 512;
const MOST_ANGLE: f64 = FRAC_PI_4 + 1e-9;
const MOST_DRAWN: f64 = 1024.0;
/// In metres a pixel. Beyond it the terrain's flat triangles sag enough to matter.
const SAGGING_FROM: f64 = 250.0;

pub(super) struct Map {
    scene: Arc<Scene>,
    grid: MapGrid,
    pixel_ratio: f64,
    is_surface: bool,
    /// In pixels from its left: where layers with a `split` end.
    split: f64,
    markers: Option<MapMarkers>,
}

/// A rectangle of the map, and the view that covers it.
#[derive(Clone, Copy)]
struct Patch {
    grid: MapGrid,
    rect: Rect,
    view: View,
    /// The most that longitude or latitude changes in a pixel.
    turn: f64,
}

/// What a pixel of a view shows.
#[derive(Clone, Copy)]
struct Top {
    height: f32,
    is_globe: bool,
}

/// Above the ground and what stands on it, and near enough for a float to hold a depth to 2 mm.
fn eye_height(scene: &Scene) -> f64 {
    scene.exaggeration().tallest_ground() + 8000.0
}

fn may_drape(object: &Object) -> bool {
    match &object.kind {
        Kind::Shape(shape) => shape.form.is_draped() || shape.spot.trail.is_some(),
        Kind::Model(content, _) | Kind::Tileset(content, _) => content.spot.trail.is_some(),
        Kind::Vector(format, vector, _) => vector.clamp_to_ground || *format != VectorFormat::Geojson,
        _ => false,
    }
}

/// For drapes to lie on, in a map that is to go over another.
fn unseen_ground() -> Globe {
    let clear = serde_json::json!({"imagery": [], "translucency": {"frontFaceAlpha": 0, "backFaceAlpha": 0}});
    serde_json::from_value(clear).expect("it is a globe")
}

impl Map {
    pub(super) fn new(studio: &Studio<'_>, grid: MapGrid, size: Size, is_surface: bool, split: f64) -> Self {
        let mut scene = studio.scene().in_mode(Mode::Globe);
        (scene.environment.atmosphere, scene.environment.fog, scene.debug.freeze) = (false, None, None);
        // Glints would follow the eye of each patch.
        scene.globe.water = false;
        if is_surface {
            scene.globe.translucency = None;
        } else if !scene.globe.show && scene.objects.iter().any(|entry| may_drape(&entry.object)) {
            scene.globe = Globe { layers: scene.camera.layers, ..unseen_ground() };
        }
        let farthest = Within(2.0 * eye_height(&scene));
        scene.shadows.iter_mut().for_each(|shadows| shadows.maximum_distance = farthest);
        let markers = MapMarkers::new(studio, grid, size).filter(|_| !is_surface);
        Self { scene: Arc::new(scene), grid, pixel_ratio: size.pixel_ratio, is_surface, split, markers }
    }

    pub(super) async fn paint(&self, studio: &mut Studio<'_>, rect: Rect) -> Result<Canvas, Problem> {
        let (mut canvas, mut waiting) = (Canvas::new(rect), blocks_of(rect, [MOST_PIXELS; 2]));
        while let Some(rect) = waiting.pop() {
            match self.patch(rect, if self.is_surface { 0 } else { studio.margin.pixels }) {
                Ok(patch) if self.is_surface => canvas.paste(&self.heights(studio, patch).await?),
                Ok(patch) => canvas.paste(&self.colors(studio, patch).await?),
                Err(halves) => waiting.extend(halves),
            }
        }
        if let Some(markers) = &self.markers {
            markers.lay_over(studio, &mut canvas).await?;
        }
        Ok(canvas)
    }

    /// Or its halves, if it is too curved for one view. At its middle the view's pixels are the map's own.
    fn patch(&self, rect: Rect, margin: u32) -> Result<Patch, Vec<Rect>> {
        let (grid, [corner, size]) = (self.grid, rect.map(|pair| UVec2::from(pair).as_dvec2()));
        let (middle, body, height) = (corner + size / 2.0, self.scene.body, eye_height(&self.scene));
        let ground = |point| body.point_at(grid.place(point));
        let [right, up] =
            [DVec2::X, DVec2::NEG_Y].map(|way| (ground(middle + way * 0.005) - ground(middle - way * 0.005)) * 100.0);
        let (eye, pixel) = (Place { height, ..grid.place(middle) }, DVec2::new(right.length(), up.length()));
        let orientation = DMat3::from_cols(right.normalize(), eye.up().cross(right.normalize()), eye.up());

        let (mut reach, mut span) = (DVec2::ZERO, [DVec2::MAX, DVec2::MIN]);
        for knot in pixels_of([[0; 2], [5; 2]]) {
            let place = grid.place(corner + 0.5 + (size - 1.0) * knot.as_dvec2() / 4.0);
            let seen = orientation.transpose() * (body.point_at(Place { height, ..place }) - body.point_at(eye));
            let angles = DVec2::new(place.longitude, place.latitude);
            (reach, span) = (reach.max(seen.truncate().abs() / pixel), [span[0].min(angles), span[1].max(angles)]);
        }
        let angles = span[1] - span[0];
        let axis = match angles.max_element() > MOST_ANGLE {
            true => Some(angles.max_position()),
            false => (2.0 * reach.max_element() > MOST_DRAWN).then(|| (pixel * (size - 1.0)).max_position()),
        };
        if let Some(axis) = axis.filter(|&axis| rect[1][axis] > 1) {
            let mut half = rect[1];
            half[axis] = half[axis].div_ceil(2);
            return Err(blocks_of(rect, half));
        }
        // Few sizes, so that targets are used again.
        let rim =
            (reach.min(DVec2::splat(MOST_DRAWN)) - size / 2.0).as_uvec2().map(|own| (own + 3).next_multiple_of(8));
        let sides = size + 2.0 * (rim + margin).as_dvec2();
        let view = View {
            projection: body.globe(),
            eye: body.point_at(eye),
            orientation,
            frustum: Frustum { orthographic: true, min: -sides * pixel / 2.0, max: sides * pixel / 2.0 },
            size: sides.as_uvec2().into(),
            pixel_ratio: self.pixel_ratio,
            setback: 0.0,
            // The far side would show wherever the ground does not hide it.
            far: body.point_at(eye).length(),
        };
        Ok(Patch { grid, rect, view, turn: (angles / size).max_element() })
    }

    fn pass(
        &self,
        Patch { view, rect: [[left, _], [width, _]], .. }: Patch,
        aim: Aim,
    ) -> impl Fn(&Scene, Ephemeris, &mut Demand) -> farglobe_world::Outcome<Selection> + Clone + use<> {
        let from_middle = (self.split - f64::from(left)) / f64::from(width) - 0.5;
        let fraction = if from_middle.abs() < 0.5 { f64::from(width) / f64::from(view.size[0]) } else { 1.0 };
        let split_position = Within((0.5 + from_middle * fraction).clamp(0.0, 1.0));
        let scene = Arc::new(Scene { split_position, ..Scene::clone(&self.scene) });
        move |_, sky, demand| select_part(&scene, view, aim, &Arc::default(), sky, demand)
    }

    async fn colors(&self, studio: &mut Studio<'_>, patch: Patch) -> Result<Canvas, Problem> {
        let aim = Aim { markers: self.markers.as_ref().map(|_| false), ..studio.aim() };
        let (drawn, selection) = studio.draw(self.pass(patch, aim)).await?;
        let spans = selection.frame.panes[0].list.globe.tiles.iter().map(|tile| tile.heights);
        let [low, high] = spans.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default();
        let resample = move || {
            let picture = drawn.pixels();
            patch.plumb_lines().map(|line| sample(&picture, line.xy() + line.zw() * low.midpoint(high))).collect()
        };
        Ok(Canvas { rect: patch.rect, pixels: studio.compute(resample).await? })
    }

    async fn heights(&self, studio: &mut Studio<'_>, patch: Patch) -> Result<Canvas, Problem> {
        let (view, aim) = (patch.view, Aim::within(studio.job.is_partial(), [[0; 2], patch.view.size]));
        let seen = loop {
            let mut selection = studio.load(self.pass(patch, aim)).await?;
            let shapes = &mut selection.frame.panes[0].list.shapes;
            shapes.sprites.clear();
            shapes.draws.retain(|draw| draw.has_faces() && !matches!(draw.finish.role, Role::Classifying { .. }));
            match studio.job.in_time(tops_of(studio, Arc::new(selection))).await? {
                Ok(tops) => break tops,
                Err(failure) => studio.job.retries.allow(failure)?,
            }
        };
        let follow = move |line: DVec4| {
            let at = |height: f32| {
                let pixel = (line.xy() + line.zw() * f64::from(height)).as_uvec2().min(UVec2::from(view.size) - 1);
                seen[(pixel.y * view.size[0] + pixel.x) as usize]
            };
            at(at(0.0).map_or(0.0, |top| top.height))
        };
        let mut tops = studio.compute(move || Vec::from_iter(patch.plumb_lines().map(follow))).await?;
        if view.pixel_size(0.0) > SAGGING_FROM && !matches!(self.scene.globe.terrain, Terrain::Ellipsoid(_)) {
            let place = move |pixel: UVec2| patch.grid.place(pixel.as_dvec2() + 0.5);
            let places = studio.compute(move || Vec::from_iter(pixels_of(patch.rect).map(place))).await?;
            let ground = studio.load(move |scene, _, demand| ground_heights(scene, view, aim, &places, demand)).await?;
            for (top, height) in tops.iter_mut().zip(ground) {
                top.iter_mut().filter(|top| top.is_globe).for_each(|top| top.height = height as f32);
            }
        }
        let pixels = tops.into_iter().map(|top| top.map_or(f32::NAN, |top| top.height).to_ne_bytes());
        Ok(Canvas { rect: patch.rect, pixels: pixels.collect() })
    }
}

/// Row by row.
async fn tops_of(studio: &Studio<'_>, selection: Arc<Selection>) -> Result<Vec<Option<Top>>, Failure> {
    let size = selection.frame.size;
    let mut tops = vec![None; (size[0] * size[1]) as usize];
    for block in crate::outputs::blocks_of(&selection) {
        let touched = studio.job.viewing.touch_patch(&selection, block, &Hidden::default()).await?;
        let selection = selection.clone();
        let fill = move || {
            let (scene, list) = (&selection.scenes[0], &selection.frame.panes[0].list);
            for pixel in pixels_of([block.corner, block.size]) {
                let touch = touched.as_ref().and_then(|touched| touched.at(pixel.into()));
                tops[(pixel.y * size[0] + pixel.x) as usize] =
                    point_touched(scene, list, pixel.into(), touch).map(|point| Top {
                        height: list.view.projection.unproject(point).height as f32,
                        is_globe: touch.is_none_or(|touch| touch.surface == Surface::Globe),
                    });
            }
            tops
        };
        tops = studio.compute(fill).await.map_err(Failure::Refused)?;
    }
    Ok(tops)
}

impl Patch {
    /// For each pixel, row by row: where its place at height 0 is in the view, and how far a metre of height moves that.
    fn plumb_lines(self) -> impl Iterator<Item = DVec4> {
        // Projecting is dear, so it is done at knots, near enough for the lines between to be true to 0.03 pixels.
        let gap = (0.2 / self.turn).sqrt().clamp(1.0, 32.0) as u32;
        let counts = self.rect[1].map(|side| (side - 1) / gap + 2);
        let exactly = |knot: UVec2| {
            let place = self.grid.place((UVec2::from(self.rect[0]) + knot * gap).as_dvec2() + 0.5);
            let [foot, top] =
                [0.0, 1.0].map(|height| self.view.pixel_of(self.view.body().point_at(Place { height, ..place })));
            DVec4::from((foot, top - foot))
        };
        let knots = Vec::from_iter(pixels_of([[0; 2], counts]).map(exactly));
        pixels_of([[0; 2], self.rect[1]]).map(move |pixel| {
            let (cell, along) = (pixel / gap, (pixel % gap).as_dvec2() / f64::from(gap));
            let across = |row: u32| {
                let first = (row * counts[0] + cell.x) as usize;
                knots[first].lerp(knots[first + 1], along.x)
            };
            across(cell.y).lerp(across(cell.y + 1), along.y)
        })
    }
}
