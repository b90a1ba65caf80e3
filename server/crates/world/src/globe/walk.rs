//! Descending the globe's quadtree to the tiles that a view draws.

use std::array::from_fn;
use std::borrow::Cow;
use std::sync::Arc;

use farglobe_content::{Layers, MeshOf, Same, SkinOf, Slot, TerrainAt, TerrainSource, TileSkin, Urgency, WaterOf};
use farglobe_draw::{CellSet, Clipping, Globe, GlobeDraw, Skin, SkinWindow, fog_cover};
use farglobe_geo::{Horizon, Rectangle, Region, TileId, Volume};
use farglobe_protocol::frame::OverrideMaterial;
use farglobe_protocol::{Mode, Scene};
use glam::{DMat4, DVec3};

use super::OpenGlobe;
use super::placing::placing;
use super::skyline;
use crate::map_layer::MAP_GROUND_DEPTH;
use crate::pass::Pass;
use crate::select::Vantage;

/// Tiles here are 2.4 m wide, with a texel of a centimetre.
pub(super) const DEEPEST_LEVEL: u32 = 23;
/// From here on a flat triangle across a whole tile dips under 2 cm below the ground that it stands for.
const LEVEL_WITHOUT_SAG: u32 = 15;

const FEW_PENDING: usize = 4;

/// A skin and the tile that it was made for.
type OwnedSkin = (TileId, Arc<Skin>);
/// As in `GlobeDraw`.
type Skins = [[Option<OwnedSkin>; 2]; 2];

struct Walk<'a, 'b> {
    globe: &'a OpenGlobe<'a>,
    terrain: Option<Same<TerrainSource>>,
    vantage: &'a Vantage,
    horizon: Option<Horizon>,
    clipping: Option<&'a Clipping>,
    pass: &'a mut Pass<'b>,
    draws: &'a mut Vec<GlobeDraw>,
    /// The draws that have yet to be given their skins and water, each with its tile.
    bare: Vec<(usize, TileId)>,
    /// Otherwise it may be under the ground, and see through it.
    is_eye_clear: bool,
    /// The root that is being walked has no skin of all the layers yet.
    lacks_layers: bool,
}

pub(super) fn walk(globe: &OpenGlobe, vantage: &Vantage, pass: &mut Pass, out: &mut Globe) {
    let mut walk = Walk {
        globe,
        terrain: None,
        vantage,
        horizon: Horizon::of(&vantage.view).filter(|_| vantage.ray.is_none() && out.underside.is_none()),
        clipping: out.clipping.as_deref(),
        pass,
        draws: &mut out.tiles,
        bare: Vec::new(),
        is_eye_clear: true,
        lacks_layers: false,
    };
    let mut is_whole = true;
    for root in TileId::ROOTS {
        walk.terrain = globe.terrain.clone();
        let mut recipes = globe.layers.as_flattened().iter().flatten().filter(|own| own.layers.len() > 1);
        walk.lacks_layers = walk.pass.aim.stand_ins
            && recipes.any(|own| {
                walk.follow(SkinOf { layers: own.clone(), tile: root, tolerant: false }, 0.0, false).is_none()
            });
        let is_covered = walk.visit(root, [0.0; 2], &Skins::default());
        if !is_covered && walk.pass.aim.stand_ins && walk.terrain.take().is_some() {
            walk.visit(root, [0.0; 2], &Skins::default());
        }
        is_whole &= is_covered;
    }
    walk.terrain = globe.terrain.clone();
    let may_hide = globe.terrain.is_some() && out.underside.is_none() && is_opaque_from(globe.scene, vantage);
    if may_hide && is_whole && walk.is_eye_clear {
        skyline::mark_hidden(&vantage.view, walk.draws);
    }
    // Until it is known what is hidden, no imagery is loaded for it.
    if is_whole || !may_hide {
        walk.dress();
    }
}

/// Whether the ground hides what is behind it, as `skyline` reckons.
fn is_opaque_from(scene: &Scene, vantage: &Vantage) -> bool {
    let (view, debug) = (&vantage.view, &scene.debug);
    let is_plain = !debug.wireframe
        && debug.freeze.is_none()
        && !matches!(scene.override_material, Some(OverrideMaterial::Wireframe(_)));
    is_plain
        && scene.globe.is_solid()
        && view.projection.is_globe()
        && !view.frustum.orthographic
        && !vantage.exaggeration.is_on()
}

/// The shape of the ground comes before all else, since it decides what else is needed.
pub(super) fn shape_urgency(tile: TileId) -> Urgency {
    f64::from(tile.level) - 100.0
}

/// Coarse before fine, then near before far.
fn urgency(tile: TileId, distance: f64) -> Urgency {
    f64::from(tile.level) + distance / (distance + 1e5)
}

/// Towards a pole tiles narrow to slivers, and their number in view grows without bound. Discounting their error
/// holds it steady from 86.4°, and from 89.1° they are not split at all.
fn polar_weight(tile: TileId) -> f64 {
    let width_over_height = tile.rectangle().latitude_nearest_equator().cos();
    if width_over_height < 1.0 / 64.0 { 0.0 } else { (16.0 * width_over_height).sqrt().min(1.0) }
}

pub(super) fn is_too_coarse(scene: &Scene, vantage: &Vantage, tile: TileId, distance: f64) -> bool {
    let relief = scene.environment.fog.as_ref().map_or(0.0, |fog| fog.screen_space_error_factor.0);
    let projection = vantage.view.projection;
    let weight =
        if projection.is_flat() { 1.0 } else { polar_weight(tile) } * projection.lengthening(&tile.rectangle());
    let error = vantage.screen_error(tile.geometric_error(scene.body) * weight, distance, vantage.fog_density, relief);
    tile.level < DEEPEST_LEVEL && error >= scene.globe.maximum_screen_space_error
}

/// With its heights as they are drawn.
pub(super) fn raised<'a>(region: &'a Region, vantage: &Vantage) -> Cow<'a, Region> {
    match vantage.exaggeration.is_on() {
        true => Cow::Owned(Region::new(
            region.body,
            region.area,
            region.heights.map(|height| vantage.exaggeration.of(height)),
        )),
        false => Cow::Borrowed(region),
    }
}

fn in_ecef(region: &Region) -> Volume {
    Volume::Box(region.bounds(region.body.globe()))
}

impl Walk<'_, '_> {
    fn is_cut_away(&self, region: &Region) -> bool {
        self.clipping.is_some_and(|clipping| {
            clipping.hides(&in_ecef(region))
                || clipping.cutout.as_ref().is_some_and(|own| own.is_inverse && !own.may_touch(&in_ecef(region)))
        })
    }

    fn terrain_at(&self, tile: TileId) -> TerrainAt {
        TerrainAt { source: self.terrain.clone(), tile, body: self.globe.scene.body }
    }

    fn is_visible(&self, region: &Region, distance: f64) -> bool {
        let (vantage, bounds) = (self.vantage, Volume::Box(region.bounds(self.vantage.view.projection)));
        fog_cover(distance, vantage.fog_density) < 1.0
            && vantage.may_see(&bounds)
            && !self.horizon.as_ref().is_some_and(|horizon| horizon.hides(region))
            || self.globe.scene.globe.shadows.casts() && vantage.may_be_shaded_by(&bounds)
    }

    /// True if all that can be seen of the tile is drawn. `spares` are the nearest ancestors' skins that are loaded.
    fn visit(&mut self, tile: TileId, parent_heights: [f64; 2], spares: &Skins) -> bool {
        if !self.pass.may_visit(&self.globe.terrain_member) {
            return false;
        }
        let terrain = match self.pass.need(&self.globe.terrain_member, &self.terrain_at(tile), shape_urgency(tile)) {
            Slot::Ready(terrain) => terrain,
            Slot::Failed(_) => return false,
            Slot::Pending => {
                self.look_ahead(tile, parent_heights);
                return false;
            }
        };
        let (region, stand_ins) = (&raised(&terrain.region, self.vantage), self.pass.aim.stand_ins);
        let distance = region.distance(&self.vantage.view, self.vantage.place);
        let urgency = urgency(tile, distance);
        if stand_ins {
            // Also when out of sight: turning towards a tile should not send its siblings back to their parent.
            self.pass.hint(&MeshOf(self.terrain_at(tile)), urgency);
        }
        let (eye, first_draw) = (self.vantage.place, self.draws.len());
        let is_under_eye =
            region.area.touches(&Rectangle::new([eye.longitude, eye.latitude, eye.longitude, eye.latitude]));
        if !self.is_visible(region, distance) || self.is_cut_away(region) {
            self.is_eye_clear &= !is_under_eye || eye.height > region.heights[1];
            return true;
        }

        let is_leaf = match self.vantage.ray {
            Some(_) => tile.level == DEEPEST_LEVEL || tile.level >= LEVEL_WITHOUT_SAG && !terrain.is_from_source(),
            None => !is_too_coarse(self.globe.scene, self.vantage, tile, distance),
        };
        let skins = if stand_ins { self.skins(tile, urgency, is_leaf, spares) } else { Skins::default() };
        if !is_leaf {
            let is_covered = tile.children().map(|child| self.visit(child, region.heights, &skins)) == [true; 4];
            if is_covered || !stand_ins {
                return is_covered;
            }
            self.draws.truncate(first_draw);
            self.skins(tile, urgency, true, spares);
        }
        let water = stand_ins.then(|| self.water(tile, urgency)).flatten().map(|mask| window(&mask, tile));
        let Some(mesh) = self.pass.need(&self.globe.terrain_member, &MeshOf(self.terrain_at(tile)), urgency).ready()
        else {
            // When little is lacking, waiting to learn whether it is hidden would cost more than its imagery.
            if self.terrain.is_none() || self.pass.report.pending <= FEW_PENDING {
                self.skins(tile, urgency, false, spares);
            }
            return false;
        };
        let lowered = DVec3::Z * if self.vantage.mode == Mode::Map { -MAP_GROUND_DEPTH } else { 0.0 };
        let moved = DMat4::from_translation(self.vantage.shift + lowered);
        let projection = self.vantage.view.projection;
        let placed = placing(projection, &region.area, mesh.center);
        self.bare.extend((!stand_ins).then_some((first_draw, tile)));
        let draw = self.draws.push_mut(GlobeDraw {
            mesh,
            world_from_mesh: moved * placed,
            skins: windows(skins, tile),
            water,
            may_be_cut: self.clipping.is_some_and(|clipping| clipping.may_cut(&in_ecef(region))),
            bounds: region.bounds(projection).transformed(&moved),
            area: region.area,
            heights: region.heights,
            distance,
            seen: CellSet::MAX,
        });
        self.is_eye_clear &= !is_under_eye || skyline::is_clear_of(draw, eye);
        true
    }

    fn dress(&mut self) {
        for (index, tile) in std::mem::take(&mut self.bare) {
            if self.draws[index].seen != 0 {
                let urgency = urgency(tile, self.draws[index].distance);
                self.draws[index].skins = windows(self.skins(tile, urgency, true, &Skins::default()), tile);
                self.draws[index].water = self.water(tile, urgency).map(|mask| window(&mask, tile));
            }
        }
    }

    /// Asks for the tiles below one that has not arrived, so that levels load together and not in turn. It
    /// supposes the ground to be as far away as it can be, which seldom asks for too much.
    fn look_ahead(&mut self, tile: TileId, heights: [f64; 2]) {
        if tile.level == 0 && self.terrain.is_some() || self.vantage.ray.is_some() || !self.pass.may_look_ahead() {
            return;
        }
        let Vantage { view, place, .. } = self.vantage;
        let farthest = heights[usize::from(place.height < f64::midpoint(heights[0], heights[1]))];
        let distance = Region::new(view.body(), tile.rectangle(), [farthest; 2]).distance(view, *place);
        let is_leaf = !is_too_coarse(self.globe.scene, self.vantage, tile, distance);
        if is_leaf && self.terrain.is_some()
            || !self.is_visible(&Region::new(view.body(), tile.rectangle(), heights), distance)
        {
            return;
        }
        if is_leaf {
            // With no terrain, that was no guess.
            self.pass.hint(&MeshOf(self.terrain_at(tile)), urgency(tile, distance));
            self.skins(tile, urgency(tile, distance), false, &Skins::default());
        } else {
            for child in tile.children() {
                let known = self.pass.hint(&self.terrain_at(child), shape_urgency(child)).ready();
                self.look_ahead(child, known.map_or(heights, |terrain| raised(&terrain.region, self.vantage).heights));
            }
        }
    }

    fn skins(&mut self, tile: TileId, urgency: Urgency, is_needed: bool, spares: &Skins) -> Skins {
        from_fn(|side| {
            from_fn(|time| {
                let recipe = SkinOf { layers: self.globe.layers[side][time].clone()?, tile, tolerant: false };
                let spare = || spares[side][time].clone();
                (self.follow(recipe.clone(), urgency, is_needed))
                    .or_else(|| self.lacks_layers.then(|| self.of_lower_layers(&recipe, urgency)).flatten())
                    .or_else(spare)
            })
        })
    }

    /// So that a slow layer, most often one that has just been added, does not blank those under it.
    fn of_lower_layers(&mut self, whole: &SkinOf, urgency: Urgency) -> Option<OwnedSkin> {
        let Layers { base_color, layers } = &*whole.layers;
        [layers.len().saturating_sub(1), 1].into_iter().filter(|count| (1..layers.len()).contains(count)).find_map(
            |count| {
                let layers = Arc::new(Layers { base_color: *base_color, layers: layers[..count].to_vec() });
                self.follow(SkinOf { layers, ..whole.clone() }, urgency - 0.5, false)
            },
        )
    }

    fn water(&mut self, tile: TileId, urgency: Urgency) -> Option<OwnedSkin> {
        self.terrain.as_ref().filter(|terrain| terrain.has_water() && self.pass.aim.picked.is_none())?;
        let mask = self.pass.need(&self.globe.terrain_member, &WaterOf(self.terrain_at(tile)), urgency).ready()?;
        match Option::as_ref(&mask)? {
            TileSkin::Own { skin, .. } => Some((tile, skin.clone())),
            TileSkin::Inherited(owner) => self.water(*owner, urgency),
        }
    }

    fn follow(&mut self, recipe: SkinOf, urgency: Urgency, is_needed: bool) -> Option<OwnedSkin> {
        let slot = match is_needed {
            true => self.pass.need(&self.globe.imagery_member, &recipe, urgency),
            false => self.pass.hint(&recipe, urgency),
        };
        match slot {
            Slot::Ready(skin) => match &*skin {
                TileSkin::Own { skin, .. } => Some((recipe.tile, skin.clone())),
                TileSkin::Inherited(owner) => self.follow(SkinOf { tile: *owner, ..recipe }, urgency, is_needed),
            },
            Slot::Failed(_) if self.pass.aim.stand_ins && !recipe.tolerant => {
                self.follow(SkinOf { tolerant: true, ..recipe }, urgency, is_needed)
            }
            _ => None,
        }
    }
}

fn windows(skins: Skins, tile: TileId) -> [[Option<SkinWindow>; 2]; 2] {
    skins.map(|side| side.map(|skin| skin.map(|skin| window(&skin, tile))))
}

fn window((owner, skin): &OwnedSkin, tile: TileId) -> SkinWindow {
    let across = 1u32 << (tile.level - owner.level);
    let side = 1.0 / f64::from(across);
    SkinWindow {
        skin: skin.clone(),
        corner: [tile.x, tile.y_from_south()].map(|cell| f64::from(cell % across) * side),
        side,
    }
}
