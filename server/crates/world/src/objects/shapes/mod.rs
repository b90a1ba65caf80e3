//! Shapes and markers, gathered for one vantage.

mod crowd;
mod draws;
mod figures;
mod finish;
mod markers;

use std::sync::Arc;

use farglobe_content::{ContentAt, Recipe};
use farglobe_draw::{DrawList, Role, ShapeDraw};
use farglobe_geo::{Rectangle, Sphere, Volume};
use farglobe_protocol::Mode;
use farglobe_protocol::frame::Effect;
use farglobe_protocol::object::{ArcType, Form, HeightReference, Polyline, Position, Shape, Spot};
use glam::DVec3;
use rustc_hash::FxHashMap;

use crowd::Candidate;
pub(super) use figures::{check_figure, local_sphere};
pub(crate) use markers::{signed, stretch_to};

use super::staging::{Item, Staging};
use crate::map_layer::{MAP_CEILING, MAP_GROUND_DEPTH};
use crate::select::Vantage;

/// In seconds, as in CesiumJS.
const TRAIL_RESOLUTION: f64 = 60.0;

/// An area, and the heights between which something that can be classified lies there.
pub(super) type Ground = (Rectangle, [f64; 2]);

pub(super) struct Gathering<'a> {
    pub(super) vantage: &'a Vantage,
    pub(super) list: &'a mut DrawList,
    /// Of tiles of tilesets.
    pub(super) grounds: Vec<Ground>,
    first_draw: usize,
    pub(super) lists_owners: bool,
    /// For a ray: round the shapes that have been placed, whether it meets them or not.
    pub(super) reach: Option<Sphere>,
    /// How far the eye is from a horizon that is lower than any, unless nothing is hidden behind it.
    horizon: Option<f64>,
    candidates: Vec<Candidate>,
    /// By address.
    signs: FxHashMap<usize, Arc<farglobe_signs::Sign>>,
    sign_bytes: usize,
    /// Its anchor and its depth.
    last_marker: Option<(DVec3, f64)>,
    first_anchor: Option<DVec3>,
    /// Many objects name the same few pictures.
    loaded: FxHashMap<(std::any::TypeId, ContentAt), Option<Arc<dyn std::any::Any + Send + Sync>>>,
}

/// What was gathered on another thread.
pub(super) struct Gathered {
    shapes: farglobe_draw::Shapes,
    candidates: Vec<Candidate>,
    first_anchor: Option<DVec3>,
    last_marker: Option<(DVec3, f64)>,
}

impl<'a> Gathering<'a> {
    pub(super) fn new(staging: &Staging, vantage: &'a Vantage, list: &'a mut DrawList) -> Self {
        let scene = staging.scene;
        let lists_owners = staging.pass.aim.picked.is_some()
            || list.effects.iter().any(|effect| matches!(effect, Effect::Silhouette(_)));
        let view = &vantage.view;
        let has_horizon = scene.globe.is_solid() && view.projection.is_globe() && !view.frustum.orthographic;
        let horizon = (has_horizon && vantage.place.height > -vantage.tallest_ground)
            .then(|| to_horizon(view.eye.length(), vantage));
        list.shapes.unclassified = scene.invert_classification.map(|color| color.0);
        let (grounds, candidates, signs, sign_bytes, last_marker, first_anchor, loaded) = Default::default();
        Self {
            vantage,
            lists_owners,
            reach: None,
            first_draw: list.shapes.draws.len(),
            list,
            grounds,
            horizon,
            candidates,
            signs,
            sign_bytes,
            last_marker,
            first_anchor,
            loaded,
        }
    }

    pub(super) fn into_gathered(self) -> Gathered {
        let Self { list, candidates, first_anchor, last_marker, .. } = self;
        Gathered { shapes: std::mem::take(&mut list.shapes), candidates, first_anchor, last_marker }
    }

    /// Not if its first marker has to go on top of our last.
    pub(super) fn may_take_in(&self, other: &Gathered) -> bool {
        self.last_marker.is_none_or(|(anchor, _)| other.first_anchor != Some(anchor))
    }

    pub(super) fn take_in(&mut self, other: Gathered) {
        self.list.shapes.draws.extend(other.shapes.draws);
        self.list.shapes.sprites.extend(other.shapes.sprites);
        self.candidates.extend(other.candidates);
        self.last_marker = other.last_marker.or(self.last_marker);
    }

    pub(super) fn shape(&mut self, staging: &mut Staging, item: &Item, shape: &Shape) {
        // These have a size only in a picture.
        if self.vantage.ray.is_some() && (!shape.form.has_surface() || shape.form.is_draped()) {
            return;
        }
        match shape.form.marker() {
            Some(_) if staging.pass.aim.markers == Some(false) => None,
            Some(marker) => self.marker(staging, item, shape, marker),
            None => self.figure(staging, item, shape),
        };
        if staging.pass.aim.markers != Some(true) {
            self.trail(staging, item, &shape.spot);
        }
    }

    pub(super) fn trail(&mut self, staging: &mut Staging, item: &Item, spot: &Spot) {
        let (Some(trail), Some(Position::Moving(track)), None) = (&spot.trail, &spot.position, &self.vantage.ray)
        else {
            return;
        };
        let (turn, seconds) =
            (staging.turn, |span: Option<farglobe_protocol::Within<0, 1_000_000_000>>| span.map(|span| span.0));
        if trail.trail_time.is_some() || trail.lead_time.is_some() {
            staging.pass.report.changes_in(0.0);
        }
        let (now, is_globe) = (turn.unix_seconds, self.vantage.view.projection.is_globe());
        let span =
            [now - seconds(trail.trail_time).unwrap_or(f64::MAX), now + seconds(trail.lead_time).unwrap_or(f64::MAX)];
        let mut times = track.times(span, seconds(trail.resolution).unwrap_or(TRAIL_RESOLUTION));
        // So that it passes through the thing itself.
        times.insert(times.partition_point(|&time| time < now), now);
        let place = |time| {
            let point = if is_globe { track.trace(time, &turn) } else { track.at(time, &turn) }?;
            let [longitude, latitude, height] = turn.body.place_at(point).to_degrees();
            let height = if height.abs() < 1e-6 { 0.0 } else { height };
            Some(farglobe_protocol::Place { longitude, latitude, height })
        };
        let places: Vec<_> = times.into_iter().map(place).collect();
        for positions in places.split(Option::is_none).filter(|run| run.len() > 1) {
            let clamp_to_ground = spot.height_reference == HeightReference::ClampToGround;
            let is_on_ground = clamp_to_ground || positions.iter().flatten().all(|place| place.height == 0.0);
            let positions = positions.iter().flatten().copied().collect();
            let mut line = Shape::new(Form::Polyline(Polyline {
                positions,
                width: trail.width,
                arc_type: (!is_on_ground).then_some(ArcType::Straight),
                clamp_to_ground,
            }));
            (line.coat.color, line.coat.material) = (trail.color, trail.material.clone());
            line.spot.height_reference = spot.height_reference;
            self.figure(staging, &Item { prepared: &Default::default(), ..*item }, &line);
        }
    }

    /// Whether a sphere may be in the view. `margin` is in CSS pixels.
    fn may_see(&self, sphere: Sphere, margin: f64, shows_through: bool) -> bool {
        let view = &self.vantage.view;
        let distance = sphere.center.distance(view.eye);
        let margin = margin * view.pixel_ratio * view.pixel_size(distance + sphere.radius);
        let is_below = |horizon| {
            distance - sphere.radius - margin
                > horizon + to_horizon(sphere.center.length() + sphere.radius + margin, self.vantage)
        };
        self.vantage.sides.may_see_within(&Volume::Sphere(sphere), margin)
            && (shows_through || !self.horizon.is_some_and(is_below))
    }

    /// `margin` is in pixels.
    fn note_reach(&mut self, Sphere { center, radius }: Sphere, margin: f64) {
        if self.vantage.ray.is_some() {
            let (radius, all) = (
                radius + margin * self.vantage.view.pixel_size(0.0),
                self.reach.get_or_insert(Sphere { center, radius }),
            );
            all.radius = all.radius.max(all.center.distance(center) + radius);
        }
    }

    /// The index of an owner, if they are listed.
    fn own(&mut self, owner: impl FnOnce() -> farglobe_draw::Owner) -> u32 {
        let owners = &mut self.list.shapes.owners;
        owners.extend(self.lists_owners.then(owner));
        owners.len().saturating_sub(1) as u32
    }

    /// What `recipe` makes of a URL that an item's member `name` holds.
    fn load<R: Recipe>(
        &mut self,
        staging: &mut Staging,
        item: &Item,
        name: &str,
        (url, headers): (&Arc<str>, &farglobe_protocol::Headers),
        recipe: fn(ContentAt) -> R,
    ) -> Option<Arc<R::Output>> {
        let file = ContentAt::new(&item.base_of(url, headers, &staging.base), url.clone());
        let load = |(_, file): &(_, ContentAt)| {
            Some(staging.pass.need(&item.member(name, url), &recipe(file.clone()), 0.0).ready()? as _)
        };
        self.loaded.entry((std::any::TypeId::of::<R>(), file)).or_insert_with_key(load).clone()?.downcast().ok()
    }

    pub(super) fn finish(mut self, staging: &mut Staging) {
        self.settle_crowd(staging);
        let (vantage, tiles) = (self.vantage, &self.list.globe.tiles);
        // A tile's flat triangles dip below the heights of their corners, by up to what the view allows them.
        let dip = |distance: f64| 4.0 * vantage.allowed_error(staging.scene.globe.maximum_screen_space_error, distance);
        self.grounds.extend(tiles.iter().map(|tile| {
            let error =
                dip(tile.distance).min(staging.scene.body.equatorial_radius() * tile.area.width().powi(2) / 256.0);
            (tile.area, [tile.heights[0] - error, tile.heights[1]])
        }));
        for draw in &mut self.list.shapes.draws[self.first_draw..] {
            if let Role::Classifying { is_drape: true, .. } = draw.finish.role {
                draw.heights = reach_of(draw, &self.grounds, vantage).map(|height| height as f32);
            }
        }
        self.list.shapes.draws.retain(|draw| draw.heights[0] <= draw.heights[1]);
    }
}

fn to_horizon(radius: f64, vantage: &Vantage) -> f64 {
    (radius * radius - (vantage.view.body().polar_radius() - vantage.tallest_ground).powi(2)).max(0.0).sqrt()
}

/// The lowest and highest of the ground under a drape. Every pixel that its prism covers costs, so it is kept short.
fn reach_of(draw: &ShapeDraw, grounds: &[Ground], vantage: &Vantage) -> [f64; 2] {
    if vantage.mode == Mode::Map {
        return [-MAP_GROUND_DEPTH - vantage.tallest_ground, MAP_CEILING];
    }
    let area = Rectangle::around(
        vantage.view.body(),
        vantage.view.projection.unproject(draw.bounds.center - vantage.shift),
        draw.bounds.radius,
    );
    let under = grounds.iter().filter(|(other, _)| other.touches(&area));
    let [low, high] = under.fold([f64::MAX, f64::MIN], |[low, high], (_, own)| [low.min(own[0]), high.max(own[1])]);
    let margin =
        vantage.view.pixel_size(draw.bounds.center.distance(vantage.view.eye)) + 1e-6 * draw.bounds.radius + 0.01;
    [low - margin, high + margin + 1.01 * draw.figure.sag]
}
