//! Descending a 3D Tiles tileset to the content that a view draws.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use farglobe_content::{Content, ContentAt, LinkedTileset, Location, SubtreeAt, Urgency};
use farglobe_draw::MeshDraw;
use farglobe_formats::{Bounds, Entity, Implicit, Link, Refine, Subtree, Tile, TileCell, Tileset};
use farglobe_geo::{Body, Place, Rectangle, Sphere, Volume};
use farglobe_protocol::object as protocol;
use glam::{DMat4, DVec3};

use super::placement::{Placing, frame_at, is_on};
use super::shapes::Ground;
use super::showing::{Showing, Site, open, pivot};
use super::staging::{Item, Staging};
use super::stretching::stretched;
use crate::pass::Pass;
use crate::select::Vantage;

/// Of tiles, across external tilesets.
const MAX_DEPTH: u32 = 200;
/// CesiumJS's dynamic screen-space error: seen from street level, distant tiles may be this many pixels coarser.
const HORIZON_RELIEF: f64 = 24.0;
const HORIZON_DENSITY: f64 = 2e-4;
/// In pixels, for tiles that add to their parents.
const LARGEST_ADDED_POINT: f64 = 5.0;

pub(crate) struct OpenTileset<'a> {
    showing: Showing<'a>,
    body: Body,
    /// Debug views show its tiles.
    is_marked: bool,
    maximum_error: f64,
    placement: DMat4,
    recipe: ContentAt,
    content: Arc<Content>,
}

impl<'a> OpenTileset<'a> {
    pub(super) fn new(
        item: &Item,
        object: &'a protocol::Content,
        detail: &protocol::Detail,
        staging: &mut Staging,
    ) -> Option<Self> {
        let (member, recipe, content) = open(item, object, staging)?;
        let Content::Tileset(linked) = &*content else {
            return staging.pass.check(&member, Err(recipe.fault("is a tile or a model, not a tileset")));
        };
        let (root, body) = (&linked.tileset.root, staging.scene.body);
        let scale = object.scale.map_or(1.0, |scale| scale.0);
        let placement = Placing::of_content(item, object, staging)?.at(anchor(body, root), scale);
        // As in CesiumJS: the root tile's own axes, unless those are the Earth's.
        let center = root.bounds.in_ecef(body, &DMat4::IDENTITY, &DMat4::IDENTITY).center();
        let clipping_frame = match (&root.bounds, is_on(body, center)) {
            (Bounds::Ground(_), _) => placement * frame_at(body, center),
            (_, true) => transform_of(root, &placement) * frame_at(body, center),
            (_, false) => transform_of(root, &placement),
        };
        let showing = Showing::new(item, object, member, &clipping_frame, staging)?;
        Some(Self {
            showing,
            body,
            is_marked: staging.scene.debug.bounding_volumes || staging.scene.debug.tile_coordinates,
            maximum_error: detail.maximum_screen_space_error.map_or(16.0, |pixels| pixels.0),
            placement,
            recipe,
            content,
        })
    }

    fn linked(&self) -> &LinkedTileset {
        let Content::Tileset(linked) = &*self.content else { unreachable!("checked when opened") };
        linked
    }

    pub(super) fn sphere(&self) -> Sphere {
        let root = &self.linked().tileset.root;
        self.in_ecef(&root.bounds, &transform_of(root, &self.placement)).sphere()
    }

    fn in_ecef(&self, bounds: &Bounds, transform: &DMat4) -> Volume {
        stretched(self.showing.exaggeration, bounds.in_ecef(self.body, &self.placement, transform))
    }

    pub(super) fn select(
        &self,
        vantage: &Vantage,
        pass: &mut Pass,
        draws: &mut Vec<MeshDraw>,
        grounds: &mut Vec<Ground>,
    ) {
        let linked = self.linked();
        let horizon_density = horizon_density(&linked.tileset.root, &self.placement, vantage);
        let mut walk = Walk { open: self, vantage, horizon_density, pass, draws, grounds, ancestors: Vec::new() };
        let above_root = Inherited {
            transform: self.placement,
            tile_from_gltf: Tileset::Y_UP,
            refine: Refine::Replace,
            error: linked.tileset.geometric_error,
            must_earn_place: true,
            depth: 0,
        };
        walk.enter(&self.recipe, linked, &above_root);
    }
}

/// The point by which a tileset that is on the body is moved: its root's origin, or else the middle of its base.
fn anchor(body: Body, root: &Tile) -> Option<DVec3> {
    let transform = transform_of(root, &DMat4::IDENTITY);
    let volume = root.bounds.in_ecef(body, &DMat4::IDENTITY, &transform);
    let middle = body.place_at(volume.center());
    let height = match &root.bounds {
        Bounds::Ground(ground) => ground.heights[0],
        Bounds::Local(_) => middle.height - volume.reach(middle.up()),
    };
    is_on(body, volume.center()).then(|| pivot(body, &transform, body.point_at(Place { height, ..middle })))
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

/// A tile, and where its children come from.
#[derive(Clone, Copy)]
struct Node<'a> {
    linked: &'a LinkedTileset,
    tile: &'a Tile,
    grid: Option<Grid<'a>>,
}

/// A place in an implicit tileset.
#[derive(Clone, Copy)]
struct Grid<'a> {
    root: &'a Tile,
    implicit: &'a Implicit,
    cell: TileCell,
    /// With none, the tile only stands for the subtree that begins here.
    subtree: Option<&'a Subtree>,
}

impl<'a> Node<'a> {
    fn explicit(linked: &'a LinkedTileset, tile: &'a Tile) -> Self {
        let grid =
            tile.implicit().map(|implicit| Grid { root: tile, implicit, cell: TileCell::default(), subtree: None });
        Self { linked, tile, grid }
    }

    /// Those of its metadata that there are, nearest first.
    fn metadata(&self, link: &Link, outermost: &LinkedTileset) -> Vec<(&'static str, Entity)> {
        let tileset = &self.linked.tileset;
        let all = [
            ("content", link.metadata()),
            ("tile", self.tile.metadata()),
            ("subtree", self.grid.and_then(|grid| grid.subtree?.metadata.as_ref())),
            ("group", tileset.group_of(link).or(outermost.tileset.group_of(link))),
            ("tileset", outermost.tileset.metadata().or(tileset.metadata())),
        ];
        all.into_iter().filter_map(|(scope, entity)| Some((scope, entity?.clone()))).collect()
    }
}

struct Walk<'a, 'b> {
    open: &'a OpenTileset<'a>,
    vantage: &'a Vantage,
    horizon_density: f64,
    pass: &'a mut Pass<'b>,
    draws: &'a mut Vec<MeshDraw>,
    grounds: &'a mut Vec<Ground>,
    /// The tilesets that the walk is inside.
    ancestors: Vec<Location>,
}

impl Walk<'_, '_> {
    fn enter(&mut self, recipe: &ContentAt, linked: &LinkedTileset, parent: &Inherited) -> bool {
        if self.ancestors.contains(&linked.location) || parent.depth > MAX_DEPTH {
            let too_deep = format!("is nested over {MAX_DEPTH} tiles deep");
            let cause = if parent.depth > MAX_DEPTH { &too_deep } else { "includes itself" };
            self.pass.fail(&self.open.showing.member, &recipe.fault(cause));
            return false;
        }
        self.ancestors.push(linked.location.clone());
        let tile_from_gltf = linked.tileset.tile_from_gltf.unwrap_or(parent.tile_from_gltf);
        let is_covered =
            self.visit(Node::explicit(linked, &linked.tileset.root), &Inherited { tile_from_gltf, ..*parent });
        self.ancestors.pop();
        is_covered
    }

    /// True if all that can be seen of the tile is drawn.
    fn visit(&mut self, node: Node, parent: &Inherited) -> bool {
        let (tile, showing) = (node.tile, &self.open.showing);
        if !self.pass.may_visit(&showing.member) {
            return false;
        }
        let transform = transform_of(tile, &parent.transform);
        let in_ecef = self.open.in_ecef(&tile.bounds, &transform);
        let volume = self.in_world(in_ecef, &transform);
        let distance = volume.distance(self.vantage.view.eye);
        let scale = (0..3).map(|i| transform.col(i).length()).fold(0.0, f64::max);
        let is_too_coarse = |error: f64| {
            let (density, relief) = (self.horizon_density, HORIZON_RELIEF);
            error > 0.0 && self.vantage.screen_error(error, distance, density, relief) > self.open.maximum_error
        };
        let parent_error = parent.error * if parent.depth == 0 { scale } else { 1.0 };
        let is_cut_away = showing.look.clipping.as_ref().is_some_and(|clipping| clipping.hides(&in_ecef));
        if parent.must_earn_place && !is_too_coarse(parent_error)
            || is_cut_away
            || !self.is_requested(tile, &parent.transform)
        {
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
        let is_visible = self.vantage.may_see(&volume) || showing.look.casts && self.vantage.may_be_shaded_by(&volume);
        let has_children = match node.grid {
            None => !tile.children.is_empty(),
            Some(Grid { implicit, cell, subtree: Some(subtree), .. }) => {
                implicit.children(subtree, cell).next().is_some()
            }
            Some(grid) => return !is_visible || self.enter_subtree(node.linked, grid, &own, urgency),
        };
        let replaces = refine == Refine::Replace && !tile.contents.is_empty();
        let refines = has_children
            && is_too_coarse(error)
            && (!replaces || tile.children.iter().all(|child| self.is_requested(child, &transform)));

        if self.pass.aim.stand_ins && parent.refine == Refine::Replace && (is_visible || parent.depth > 0) {
            // Also when out of sight: turning towards a tile should not send its siblings back to their parent.
            for link in &tile.contents {
                self.pass.hint(&node.linked.content(&link.uri), urgency + if is_visible { 0.0 } else { 1000.0 });
            }
        }
        if !is_visible {
            return true;
        }
        if !refines {
            return self.draw_contents(node, &own, urgency);
        }
        let first_draw = self.draws.len();
        let is_covered = self.visit_children(node, &own);
        if !replaces {
            return self.draw_contents(node, &own, urgency) && (is_covered || !tile.contents.is_empty());
        }
        if is_covered || !self.pass.aim.stand_ins {
            return is_covered;
        }
        let finer = first_draw..self.draws.len();
        let stands_in = self.draw_contents(node, &own, urgency);
        self.draws.drain(if stands_in { finer } else { finer.end..self.draws.len() });
        stands_in
    }

    fn visit_children(&mut self, Node { linked, tile, grid }: Node, own: &Inherited) -> bool {
        let Some(grid @ Grid { implicit, subtree: Some(subtree), .. }) = grid else {
            return tile.children.iter().filter(|child| !self.visit(Node::explicit(linked, child), own)).count() == 0;
        };
        let child = |cell| Grid { cell, subtree: (!implicit.begins_subtree(cell)).then_some(subtree), ..grid };
        implicit.children(subtree, grid.cell).filter(|&cell| !self.visit_cell(linked, child(cell), own)).count() == 0
    }

    fn visit_cell(&mut self, linked: &LinkedTileset, grid: Grid, parent: &Inherited) -> bool {
        let tile = &grid.implicit.tile(grid.root, grid.subtree, grid.cell);
        self.visit(Node { linked, tile, grid: Some(grid) }, parent)
    }

    fn enter_subtree(&mut self, linked: &LinkedTileset, grid: Grid, own: &Inherited, urgency: Urgency) -> bool {
        let recipe =
            SubtreeAt { file: linked.content(&grid.implicit.subtree_uri(grid.cell)), implicit: grid.implicit.clone() };
        let Some(subtree) = self.pass.need(&self.open.showing.member, &recipe, urgency).ready() else { return false };
        let parent = Inherited { must_earn_place: false, ..*own };
        !subtree.has_root() || self.visit_cell(linked, Grid { subtree: Some(&subtree), ..grid }, &parent)
    }

    fn is_requested(&self, tile: &Tile, parent_transform: &DMat4) -> bool {
        tile.request_bounds().is_none_or(|bounds| {
            let transform = transform_of(tile, parent_transform);
            self.in_world(self.open.in_ecef(bounds, &transform), &transform).distance(self.vantage.view.eye) < 1e-6
        })
    }

    fn draw_contents(&mut self, node: Node, own: &Inherited, urgency: Urgency) -> bool {
        let (open, mut is_whole) = (self.open, true);
        for link in &node.tile.contents {
            let recipe = node.linked.content(&link.uri);
            is_whole &= match self.pass.need(&open.showing.member, &recipe, urgency).ready().as_deref() {
                Some(Content::Tileset(inner)) => {
                    self.enter(&recipe, inner, &Inherited { must_earn_place: false, ..*own })
                }
                Some(Content::Pieces { pieces, name }) => {
                    let in_ecef = open.in_ecef(&node.tile.bounds, &own.transform);
                    self.grounds.push(ground_of(open.body, &in_ecef));
                    if open.is_marked {
                        self.pass.marks.push((self.in_world(in_ecef, &own.transform), link.uri.clone()));
                    }
                    let site = Site {
                        ecef_from_tile: own.transform,
                        tile_from_gltf: own.tile_from_gltf,
                        spacing: [
                            own.error,
                            if own.refine == Refine::Add { LARGEST_ADDED_POINT } else { open.maximum_error },
                        ],
                        is_tile: true,
                        metadata: &node.metadata(link, open.linked()),
                        urgency,
                    };
                    open.showing.draw((pieces, *name), &site, self.vantage, self.pass, self.draws)
                }
                None => false,
            };
        }
        is_whole
    }

    fn in_world(&self, volume: Volume, transform: &DMat4) -> Volume {
        let (projection, body) = (self.vantage.view.projection, self.open.body);
        if projection.is_globe() {
            return volume;
        }
        // The map stretches the distances between models but not the models, so allow for either place.
        let Sphere { center, radius } = volume.sphere();
        let place = body.place_at(center);
        let projected = projection.project(place);
        let carried = projection.world_from_ecef(pivot(body, transform, center)).transform_point3(center);
        let wraps = place.longitude.abs() + radius / place.latitude.cos().max(0.01) / body.polar_radius() > PI;
        let radius = radius * projection.stretch(place).length() + carried.distance(projected);
        // Content may lie on the other side of the antimeridian, a whole map away.
        let opposite =
            projection.project(Place { longitude: place.longitude - TAU.copysign(place.longitude), ..place });
        let eye = self.vantage.view.eye;
        let center = if wraps && opposite.distance(eye) < projected.distance(eye) { opposite } else { projected };
        Volume::Sphere(Sphere { center, radius })
    }
}

fn ground_of(body: Body, volume: &Volume) -> Ground {
    let (middle, radius) = (body.place_at(volume.center()), volume.sphere().radius);
    let (reach, curve) = (volume.reach(middle.up()), radius * radius / body.polar_radius());
    (Rectangle::around(body, middle, radius), [middle.height - reach, middle.height + reach + curve])
}

fn transform_of(tile: &Tile, parent: &DMat4) -> DMat4 {
    tile.transform().map_or(*parent, |own| *parent * *own)
}

/// Greatest for a level camera in the lowest quarter of the tileset, and nothing from its top upwards.
fn horizon_density(root: &Tile, placement: &DMat4, vantage: &Vantage) -> f64 {
    let Vantage { view, place, .. } = vantage;
    if view.frustum.orthographic || !view.projection.is_globe() {
        return 0.0;
    }
    let (transform, body) = (transform_of(root, placement), view.body());
    let (up, height, [bottom, top]) = match &root.bounds {
        Bounds::Ground(ground) => (place.up(), place.height, ground.heights),
        Bounds::Local(volume) if volume.center().length() > body.polar_radius() => {
            (place.up(), place.height, [0.0, 2.0 * body.place_at(volume.center()).height])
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
