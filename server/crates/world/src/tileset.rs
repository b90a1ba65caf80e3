//! Descending a 3D Tiles tileset to the content that a view draws.

use std::sync::Arc;

use farglobe_content::{Content, ContentAt, LinkedTileset, LoadError, Slot, Urgency};
use farglobe_draw::MeshDraw;
use farglobe_formats::{Bounds, Model, Refine, Tile, Tileset};
use farglobe_geo::{POLAR_RADIUS, Place, Projection, Sphere, Volume};
use farglobe_protocol as protocol;
use glam::{DMat4, DVec3};

use crate::pass::{Member, Pass};
use crate::select::Vantage;

/// Of tiles, across external tilesets.
const MAX_DEPTH: u32 = 200;
/// CesiumJS's dynamic screen-space error: seen from street level, distant tiles may be this many pixels coarser.
const HORIZON_RELIEF: f64 = 24.0;
const HORIZON_DENSITY: f64 = 2e-4;

pub(crate) struct OpenTileset {
    pub(crate) id: Arc<str>,
    member: Member,
    maximum_error: f64,
    recipe: ContentAt,
    content: Arc<Content>,
}

impl OpenTileset {
    pub(crate) fn new(id: &str, object: &protocol::Tileset, pass: &mut Pass) -> Option<Self> {
        let member = Member { field: format!("objects.{id}.url"), url: object.url.clone() };
        let recipe = pass.check(&member, ContentAt::parse(&pass.base(), &object.url))?;
        let content = pass.need(&member, &recipe, Urgency::MIN).ready()?;
        if !matches!(*content, Content::Tileset(_)) {
            pass.fail(&member, &LoadError::content(recipe.location(), "is a tile or a model, not a tileset"));
            return None;
        }
        Some(Self { id: id.into(), member, maximum_error: object.maximum_screen_space_error.0, recipe, content })
    }

    fn linked(&self) -> &LinkedTileset {
        let Content::Tileset(linked) = &*self.content else { unreachable!("checked when opened") };
        linked
    }

    /// ECEF.
    pub(crate) fn sphere(&self) -> Sphere {
        let root = &self.linked().tileset.root;
        root.bounds.in_ecef(&transform_of(root, &DMat4::IDENTITY)).sphere()
    }

    pub(crate) fn select(&self, vantage: &Vantage, pass: &mut Pass, draws: &mut Vec<MeshDraw>) {
        let linked = self.linked();
        let horizon_density = horizon_density(&linked.tileset.root, vantage);
        let mut walk = Walk { open: self, vantage, horizon_density, pass, draws, ancestors: Vec::new() };
        let above_root = Inherited {
            transform: DMat4::IDENTITY,
            tile_from_gltf: Tileset::Y_UP,
            refine: Refine::Replace,
            error: linked.tileset.geometric_error,
            must_earn_place: true,
            depth: 0,
        };
        walk.enter(&self.recipe, linked, &above_root);
    }
}

/// What a tile passes to its children.
#[derive(Clone, Copy)]
struct Inherited {
    transform: DMat4,
    tile_from_gltf: DMat4,
    refine: Refine,
    error: f64,
    /// The child only adds to the picture, so it is left out where `error` is small enough without it.
    must_earn_place: bool,
    depth: u32,
}

struct Walk<'a, 'b> {
    open: &'a OpenTileset,
    vantage: &'a Vantage,
    horizon_density: f64,
    pass: &'a mut Pass<'b>,
    draws: &'a mut Vec<MeshDraw>,
    /// The tilesets that the walk is inside.
    ancestors: Vec<ContentAt>,
}

impl Walk<'_, '_> {
    fn enter(&mut self, recipe: &ContentAt, linked: &LinkedTileset, parent: &Inherited) -> bool {
        if self.ancestors.contains(recipe) || parent.depth > MAX_DEPTH {
            let cause = if parent.depth > MAX_DEPTH {
                format!("is nested over {MAX_DEPTH} tiles deep")
            } else {
                "includes itself".into()
            };
            self.pass.fail(&self.open.member, &LoadError::content(recipe.location(), cause));
            return false;
        }
        self.ancestors.push(recipe.clone());
        let tile_from_gltf = linked.tileset.tile_from_gltf.unwrap_or(parent.tile_from_gltf);
        let is_covered = self.visit(linked, &linked.tileset.root, &Inherited { tile_from_gltf, ..*parent });
        self.ancestors.pop();
        is_covered
    }

    /// True if all that can be seen of the tile is drawn.
    fn visit(&mut self, linked: &LinkedTileset, tile: &Tile, parent: &Inherited) -> bool {
        if !self.pass.may_visit(&self.open.member) {
            return false;
        }
        let transform = transform_of(tile, &parent.transform);
        let volume = self.in_world(&tile.bounds, &transform);
        let distance = volume.distance(self.vantage.view.eye);
        let scale = (0..3).map(|i| transform.col(i).length()).fold(0.0, f64::max);
        let is_too_coarse = |error: f64| {
            let (density, relief) = (self.horizon_density, HORIZON_RELIEF);
            error > 0.0 && self.vantage.screen_error(error, distance, density, relief) > self.open.maximum_error
        };
        let parent_error = parent.error * if parent.depth == 0 { scale } else { 1.0 };
        if parent.must_earn_place && !is_too_coarse(parent_error) || !self.is_requested(tile, &parent.transform) {
            return true;
        }
        let refine = tile.refine.unwrap_or(parent.refine);
        let error = tile.geometric_error.map_or(parent_error, |error| error * scale);
        let own = Inherited {
            transform,
            refine,
            error,
            must_earn_place: refine == Refine::Add,
            depth: parent.depth + 1,
            ..*parent
        };
        let urgency = f64::from(own.depth) + distance / (distance + 1e3);
        let replaces = refine == Refine::Replace && !tile.contents.is_empty();
        let refines = !tile.children.is_empty()
            && is_too_coarse(error)
            && (!replaces || tile.children.iter().all(|child| self.is_requested(child, &transform)));

        let is_visible = self.vantage.sides.may_see(&volume);
        if self.pass.aim.stand_ins && parent.refine == Refine::Replace && (is_visible || parent.depth > 0) {
            // Also when out of sight: turning towards a tile should not send its siblings back to their parent.
            for recipe in linked.contents[tile.contents.clone()].iter().flatten() {
                self.pass.hint(recipe, urgency + if is_visible { 0.0 } else { 1000.0 });
            }
        }
        if !is_visible {
            return true;
        }
        if !refines {
            return self.draw_contents(linked, tile, &own, urgency);
        }
        let first_draw = self.draws.len();
        let is_covered = tile.children.iter().filter(|child| !self.visit(linked, child, &own)).count() == 0;
        if !replaces {
            return self.draw_contents(linked, tile, &own, urgency) && (is_covered || !tile.contents.is_empty());
        }
        if is_covered || !self.pass.aim.stand_ins {
            return is_covered;
        }
        let finer = first_draw..self.draws.len();
        let stands_in = self.draw_contents(linked, tile, &own, urgency);
        self.draws.drain(if stands_in { finer } else { finer.end..self.draws.len() });
        stands_in
    }

    fn is_requested(&self, tile: &Tile, parent_transform: &DMat4) -> bool {
        let holds_eye = |bounds: &Bounds| {
            self.in_world(bounds, &transform_of(tile, parent_transform)).distance(self.vantage.view.eye) < 1e-6
        };
        tile.request_bounds.as_ref().is_none_or(holds_eye)
    }

    fn draw_contents(&mut self, linked: &LinkedTileset, tile: &Tile, own: &Inherited, urgency: Urgency) -> bool {
        let mut is_whole = true;
        for recipe in &linked.contents[tile.contents.clone()] {
            let slot = match recipe {
                Ok(recipe) => self.pass.need(&self.open.member, recipe, urgency),
                Err(error) => {
                    self.pass.fail(&self.open.member, error);
                    Slot::Pending
                }
            };
            is_whole &= match (slot.ready().as_deref(), recipe) {
                (Some(Content::Tileset(inner)), Ok(recipe)) => {
                    self.enter(recipe, inner, &Inherited { must_earn_place: false, ..*own })
                }
                (Some(Content::Model(model)), _) => {
                    self.draw_model(model, own);
                    true
                }
                _ => false,
            };
        }
        is_whole
    }

    fn draw_model(&mut self, model: &Arc<Model>, tile: &Inherited) {
        let ecef_from_model = tile.transform * DMat4::from_translation(model.offset) * tile.tile_from_gltf;
        let Some(first) = model.parts.first() else { return };
        let middle = (ecef_from_model * first.transform).w_axis.truncate();
        let world_from_model =
            self.vantage.view.projection.world_from_ecef(pivot(&ecef_from_model, middle)) * ecef_from_model;
        let shift = DMat4::from_translation(self.vantage.shift);
        model.copyright.split(';').for_each(|credit| self.pass.credit(credit));
        for (index, part) in model.parts.iter().enumerate() {
            let world_from_part = world_from_model * part.transform;
            let bounds = part.primitive.bounds.transformed(&world_from_part);
            if self.vantage.sides.may_see(&Volume::Box(bounds)) && self.pass.may_visit(&self.open.member) {
                self.draws.push(MeshDraw {
                    model: model.clone(),
                    part: index,
                    world_from_part: shift * world_from_part,
                    bounds: bounds.transformed(&shift),
                    object: self.open.id.clone(),
                });
            }
        }
    }

    fn in_world(&self, bounds: &Bounds, transform: &DMat4) -> Volume {
        let volume = bounds.in_ecef(transform);
        if self.vantage.view.projection == Projection::Globe {
            return volume;
        }
        // The map stretches the distances between models but not the models, so allow for either place.
        let Sphere { center, radius } = volume.sphere();
        let place = Place::from_ecef(center);
        let projected = Projection::Flat.project(place);
        let carried = Projection::Flat.world_from_ecef(pivot(transform, center)).transform_point3(center);
        let stretch = 1.0 / place.latitude.cos().max(0.01);
        let wraps = place.longitude.abs() + radius * stretch / POLAR_RADIUS > std::f64::consts::PI;
        let radius = radius * (2.0 + stretch * stretch).sqrt() + carried.distance(projected);
        // Content may lie on the other side of the antimeridian, a whole map away.
        let opposite = projected - DVec3::X * farglobe_geo::MAP_WIDTH.copysign(projected.x);
        let eye = self.vantage.view.eye;
        let center = if wraps && opposite.distance(eye) < projected.distance(eye) { opposite } else { projected };
        Volume::Sphere(Sphere { center, radius })
    }
}

fn transform_of(tile: &Tile, parent: &DMat4) -> DMat4 {
    tile.transform.as_deref().map_or(*parent, |own| *parent * *own)
}

/// The point by which content is carried onto the flat map: its origin, unless that is nowhere near the ground.
fn pivot(ecef_from_local: &DMat4, middle: DVec3) -> DVec3 {
    Some(ecef_from_local.w_axis.truncate()).filter(|origin| origin.length() > POLAR_RADIUS / 2.0).unwrap_or(middle)
}

/// Greatest for a level camera in the lowest quarter of the tileset, and nothing from its top upwards.
fn horizon_density(root: &Tile, vantage: &Vantage) -> f64 {
    let Vantage { view, place, .. } = vantage;
    if view.frustum.orthographic || view.projection == Projection::Flat {
        return 0.0;
    }
    let transform = transform_of(root, &DMat4::IDENTITY);
    let (up, height, [bottom, top]) = match &root.bounds {
        Bounds::Region { heights, .. } => (place.up(), place.height, *heights),
        Bounds::Local(volume) if volume.center().length() > POLAR_RADIUS => {
            (place.up(), place.height, [0.0, 2.0 * Place::from_ecef(volume.center()).height])
        }
        Bounds::Local(volume) => {
            let (middle, reach) = (volume.center().z, volume.reach(DVec3::Z));
            let up = transform.z_axis.truncate().normalize_or_zero();
            (up, transform.inverse().transform_point3(view.eye).z, [middle - reach, middle + reach])
        }
    };
    let lowness = (top - height) / (0.75 * (top - bottom));
    if lowness.is_nan() {
        0.0
    } else {
        HORIZON_DENSITY * (1.0 - view.forward().dot(up).abs()) * lowness.clamp(0.0, 1.0)
    }
}
