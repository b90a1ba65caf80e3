//! A `voxels` object.

mod laying;
mod walk;

use std::sync::Arc;

use farglobe_content::{
    Brush, Coloring, ContentAt, LoadError, RangeOf, Reading, Same, Urgency, VoxelPainting, VoxelSource, VoxelsAt,
};
use farglobe_draw::{DrawList, Owner, VoxelDraw, VoxelNode, VoxelTile, VoxelTree};
use farglobe_formats::{VoxelCells, VoxelShape};
use farglobe_geo::{Place, Rectangle, Sphere, View, Volume};
use farglobe_protocol::Color;
use farglobe_protocol::object::{Ramp, Voxels};
use glam::{DMat4, DVec3};
use laying::Piece;
use walk::{Tiles, Walk};

use super::placement::{Placing, frame_at, is_on};
use super::showing::pivot;
use super::staging::{Item, Staging};
use crate::pass::{Member, Pass};
use crate::select::Vantage;

/// From Viridis (CC0). The lowest values are a faint haze, so that the whole shape shows.
const USUAL_RAMP: [Color; 5] = [
    Color([68, 1, 84, 10]),
    Color([59, 82, 139, 90]),
    Color([33, 145, 140, 170]),
    Color([94, 201, 98, 220]),
    Color([253, 231, 37, 245]),
];
/// Of its shortest side.
const USUAL_OPACITY_DISTANCE: f64 = 0.25;
/// In one view: the pixels that voxels cover, times the cells along their diagonal.
const MAX_STEPS: f64 = 4e9;

pub(crate) struct OpenVoxels<'a> {
    object: &'a Voxels,
    owner: Owner,
    member: Member,
    source: Arc<VoxelSource>,
    shape: VoxelShape,
    ecef_from_shape: DMat4,
    /// Places the coordinates that clipping planes are in.
    clipping_frame: DMat4,
}

impl<'a> OpenVoxels<'a> {
    pub(super) fn new(item: &Item, object: &'a Voxels, staging: &mut Staging) -> Option<Self> {
        let (member, recipe) = match (&object.url, &object.values) {
            (Some(url), _) => {
                let file = ContentAt::new(&item.base_of(url, &object.headers, &staging.base), url.as_str());
                (item.member("url", url), VoxelsAt::File(file))
            }
            (None, values) => (item.member("values", "the grid"), VoxelsAt::Inline(Same(values.clone()?))),
        };
        let source = staging.pass.need(&member, &recipe, Urgency::MIN).ready()?;
        let (shape, transform, tile_from_shape) = match &*source {
            VoxelSource::Grid(cells) => (grid_shape(object, cells), DMat4::IDENTITY, DMat4::IDENTITY),
            VoxelSource::Set(set, _) if object.dimensions.is_none() && object.coordinates.is_none() => {
                (set.shape, set.transform, set.tile_from_shape)
            }
            VoxelSource::Set(..) => {
                let name = if object.dimensions.is_some() { "dimensions" } else { "coordinates" };
                let error = LoadError::content(&member.url, "is a voxel set, which has a shape of its own");
                return staging.pass.check(&member.sibling(name), Err(error));
            }
        };
        let body = staging.scene.body;
        let shape = VoxelShape { body, ..shape };
        // Both as for a tileset.
        let in_tile = shape.bounds().transformed(&tile_from_shape);
        let unplaced = in_tile.transformed(&transform);
        let middle = body.place_at(unplaced.center);
        let base = Place { height: middle.height - unplaced.reach(middle.up()), ..middle };
        let anchor = is_on(body, unplaced.center).then(|| pivot(body, &transform, body.point_at(base)));
        let own_frame = if is_on(body, in_tile.center) { frame_at(body, in_tile.center) } else { DMat4::IDENTITY };

        let Voxels { spot, turn, matrix, offset, scale, .. } = object;
        let placing = Placing::new(item, (spot, turn), matrix.as_deref(), *offset, staging)?;
        let ecef_from_tile = placing.at(anchor, scale.map_or(1.0, |scale| scale.0)) * transform;
        let (ecef_from_shape, clipping_frame) = (ecef_from_tile * tile_from_shape, ecef_from_tile * own_frame);
        let owner = item.owner();
        // Scaled to nothing, it has no inside.
        (ecef_from_shape.determinant().is_normal() && ecef_from_shape.is_finite()).then_some(Self {
            object,
            owner,
            member,
            source,
            shape,
            ecef_from_shape,
            clipping_frame,
        })
    }

    pub(super) fn sphere(&self) -> Sphere {
        Volume::Box(self.shape.bounds().transformed(&self.ecef_from_shape)).sphere()
    }

    pub(super) fn select(&self, vantage: &Vantage, pass: &mut Pass, list: &mut DrawList) {
        let view =
            pass.aim.picked.or(pass.aim.part).map_or(list.view, |[corner, size]| list.view.cropped(corner, size));
        let Some(coloring) = self.coloring(pass) else { return };
        let sides = self.shape.sides().map(|side| self.ecef_from_shape.transform_vector3(side).length());
        let usual_distance = DVec3::from(sides).min_element() * USUAL_OPACITY_DISTANCE;
        for piece in self.pieces(vantage.view.projection) {
            let bounds = piece.bounds();
            if !vantage.may_see(&Volume::Box(bounds)) {
                continue;
            }
            let Some(tree) = self.tree(&piece, &coloring, vantage, pass) else { continue };
            let shift =
                vantage.drawn_from_world(|| [-1.0, 1.0].map(|way| bounds.center.z + way * bounds.reach(DVec3::Z)));
            let Piece { shape, world_from_shape, window, rows, clipping } = piece;
            let draw = VoxelDraw {
                owner: self.owner.clone(),
                shape,
                world_from_shape: shift * world_from_shape,
                true_from_drawn: DMat4::from_translation(vantage.shift) * shift.inverse(),
                window,
                rows,
                bounds: bounds.transformed(&shift),
                planes: clipping.planes.iter().map(|&plane| shift.inverse().transpose() * plane).collect(),
                is_union: clipping.is_union,
                opacity_distance: self.object.opacity_distance.map_or(usual_distance, |metres| metres.0)
                    * shift.z_axis.z,
                is_shaded: !self.object.flat,
                tree,
            };
            let total = list.voxel_steps + steps(&draw, &view);
            if total <= MAX_STEPS {
                list.voxels.push(draw);
                list.voxel_steps = total;
            } else {
                let cause = format!("the view's voxels need over {MAX_STEPS} steps; use fewer cells or fewer pixels");
                pass.fail(&self.member, &LoadError::content(&self.member.url, cause));
            }
        }
    }

    fn tree(&self, piece: &Piece, coloring: &Coloring, vantage: &Vantage, pass: &mut Pass) -> Option<VoxelTree> {
        match &*self.source {
            VoxelSource::Grid(cells) => {
                let painting = pass.need(&self.member, &VoxelPainting::new(cells, coloring), Urgency::MIN).ready();
                pass.report.is_styling |= painting.is_none();
                let tiles = vec![VoxelTile { cells: cells.clone(), paint: painting?, place: None }];
                Some(VoxelTree { nodes: vec![VoxelNode::Leaf(0)], tiles, is_octree: true, claim: None })
            }
            VoxelSource::Set(set, base) => {
                let maximum_error = self.object.maximum_screen_space_error.map_or(4.0, |pixels| pixels.0);
                Walk::new(Tiles { set, base, member: &self.member }, piece, coloring, vantage, pass).tree(maximum_error)
            }
        }
    }

    /// `None` until the range of the values is known, where that is needed.
    fn coloring(&self, pass: &mut Pass) -> Option<Coloring> {
        let names = match &*self.source {
            VoxelSource::Grid(cells) => cells.property_names(),
            VoxelSource::Set(set, _) => set.property_names(),
        };
        let property = self.object.property.as_deref().or(names.first().copied())?;
        if !names.contains(&property) {
            let error = LoadError::content(&self.member.url, format!("has no {property:?}, only {names:?}"));
            return pass.check(&self.member.sibling("property"), Err(error));
        }
        let reading = Reading::new(property, self.object.no_data);
        let colors = match &self.object.ramp {
            Some(Ramp::Stops(stops)) => {
                return Some(Coloring { reading, brush: Brush::new(stops.iter().copied(), false) });
            }
            Some(Ramp::Colors(colors)) => &colors[..],
            None => &USUAL_RAMP,
        };
        let [low, high] = self.object.range.or_else(|| self.range(property, &reading, pass))?;
        let value = |step: u32| {
            let along = f64::from(step) / (colors.len() - 1).max(1) as f64;
            if low == high { low } else { low * (1.0 - along) + high * along }
        };
        let stops = (0..).map(value).zip(colors.iter().copied());
        Some(Coloring { reading, brush: Brush::new(stops, self.object.ramp.is_none()) })
    }

    fn range(&self, property: &str, reading: &Reading, pass: &mut Pass) -> Option<[f64; 2]> {
        let cells = match &*self.source {
            VoxelSource::Grid(cells) => cells.clone(),
            VoxelSource::Set(set, _) if let Some(range) = set.range(property) => return Some(range),
            VoxelSource::Set(set, base) => Tiles { set, base, member: &self.member }.first_cells(pass)?,
        };
        let range = pass.need(&self.member, &RangeOf::new(&cells, reading), Urgency::MIN).ready();
        pass.report.is_styling |= range.is_none();
        Some(range?.unwrap_or([0.0, 1.0]))
    }
}

fn grid_shape(object: &Voxels, cells: &VoxelCells) -> VoxelShape {
    if let (Some(edges), Some(heights)) = (object.coordinates, object.heights) {
        return VoxelShape::region(Rectangle::from_degrees(edges.0), heights.map(|metres| metres.0));
    }
    VoxelShape::cuboid(object.dimensions.map_or(cells.size().map(f64::from), |sides| sides.map(|side| side.0)).into())
}

/// Roughly, the work of drawing it.
fn steps(draw: &VoxelDraw, view: &View) -> f64 {
    /// What starting a ray costs, in steps; and starting a draw, in pixels.
    const OVERHEADS: [f64; 2] = [16.0, 30_000.0];
    let Sphere { center, radius } = Volume::Box(draw.bounds).sphere();
    let across = 2.0 * radius / view.pixel_size((view.depth_of(center) - radius).max(1e-9));
    let pixels: f64 = view.size.iter().map(|&side| across.min(side.into())).product();
    let tiles = &draw.tree.tiles;
    let cells = tiles.first().map_or(0.0, |tile| DVec3::from(tile.paint.size.map(f64::from)).length());
    (pixels + OVERHEADS[1]) * (cells * (tiles.len() as f64).cbrt() + OVERHEADS[0])
}
