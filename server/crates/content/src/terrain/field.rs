//! A tile meshed from grids of heights. Every level is made from the grids afresh, and never cut from its parent, so
//! the error keeps halving past the end of the data, and stays within the skirts.

use farglobe_formats::{Post, TerrainMesh};
use farglobe_geo::{Body, Place, Rectangle, Region, TileId};
use glam::{DVec2, DVec3, Vec3};

use super::triangulate::{CELLS, POSTS, position, triangulate};
use super::{Ground, TerrainTile, geoid, skirts};
use crate::patch::{Patch, corners};

/// How far a mesh may be from its posts, as a part of the tile's geometric error.
const TOLERANCE: f64 = 0.5;
/// Rays descend until the ground is known to about this many metres.
const CLOSE_ENOUGH: f64 = 0.25;
/// Assumed where only finer tiles have data, so that they are not culled before they are read.
const HIGHEST_GROUND: f32 = 9000.0;

/// The heights that a source has for a tile.
#[derive(Default)]
pub(super) struct Field {
    /// The first that has a height for a place gives it.
    pub(super) patches: Vec<Patch<f32>>,
    /// Beyond it, north and south, the heights at it go on.
    pub(super) last_latitude: Option<f64>,
    /// There may be data for finer tiles, though there is none for this one.
    pub(super) is_unknown: bool,
}

/// The angle between a tile's posts.
pub(super) fn spacing(tile: TileId) -> f64 {
    tile.rectangle().width() / f64::from(CELLS)
}

/// What a field should cover: the tile, and a post further for the slopes at its edges.
pub(super) fn reach(tile: TileId) -> Rectangle {
    let (Rectangle { west, south, east, north }, margin) = (tile.rectangle(), spacing(tile));
    Rectangle { west: west - margin, south: south - margin, east: east + margin, north: north + margin }
}

impl Field {
    pub(super) fn into_tile(self, body: Body, tile: TileId, is_above_geoid: bool) -> TerrainTile {
        if self.patches.is_empty() && !self.is_unknown && !is_above_geoid {
            return TerrainTile::ellipsoid(body, tile, Vec::new());
        }
        let (area, spacing) = (tile.rectangle(), spacing(tile));
        let place = |post| corners(&area)[0] + position(post).as_dvec2() * spacing;
        let height = |place| self.ground_at(place, is_above_geoid);
        let heights: Vec<_> = (0..POSTS * POSTS).map(place).map(height).collect();
        let tolerance = tile.geometric_error(body) * TOLERANCE;

        let pixels: Vec<_> = self.patches.iter().map(Patch::pixel_angles).collect();
        let (mut mesh, mut indices) = (TerrainMesh::default(), vec![None; heights.len()]);
        for &post in triangulate(&heights, lattice(tile), tolerance as f32).as_flattened() {
            mesh.indices.push(*indices[usize::from(post)].get_or_insert_with(|| {
                let uvh = (position(post).as_vec2() / f32::from(CELLS)).extend(heights[usize::from(post)]);
                mesh.posts.push(Post { uvh, normal: self.normal_at(body, place(post), spacing, &pixels) });
                mesh.posts.len() as u32 - 1
            }));
        }
        let region = Region::new(body, area, self.bounds(body, &heights, spacing, is_above_geoid));
        // Where a cliff, such as the end of the data, crosses a side, two levels differ by more than a skirt hides.
        if f64::from(sharpest_by_sides(&heights)) > skirts::DEPTH * tile.geometric_error(body) {
            skirts::add_walls(&mut mesh, region.heights[0] as f32);
        }
        mesh.posts.shrink_to_fit();
        mesh.indices.shrink_to_fit();
        let is_finest = !self.is_unknown && pixels.iter().all(|pixel| spacing <= 0.24 * pixel.min_element());
        let adds_detail =
            !is_finest || 2.0 * tolerance > CLOSE_ENOUGH && f64::from(farthest_from_plane(&heights)) > CLOSE_ENOUGH;
        let finest = is_finest.then_some((self, is_above_geoid));
        TerrainTile { region, ground: Ground::Meshed { mesh, adds_detail, finest }, listed_below: Vec::new() }
    }

    pub(super) fn ground_at(&self, place: DVec2, is_above_geoid: bool) -> f32 {
        self.height_at(place).map_or(0.0, |(height, _)| height)
            + if is_above_geoid { geoid::height_at(place) } else { 0.0 }
    }

    pub(super) fn byte_size(&self) -> usize {
        self.patches.iter().map(|patch| size_of_val(patch) + size_of_val(&patch.raster.texels[..])).sum()
    }

    /// With the number of the patch that gave it.
    fn height_at(&self, place: DVec2) -> Option<(f32, usize)> {
        let place = place.with_y(self.last_latitude.map_or(place.y, |last| place.y.clamp(-last, last)));
        self.patches.iter().map(|patch| patch.at(place)).zip(0..).find(|(height, _)| !height.is_nan())
    }

    /// Slopes are taken across at least a pixel each way, which keeps them smooth where pixels are enlarged.
    fn normal_at(&self, body: Body, place: DVec2, spacing: f64, pixels: &[DVec2]) -> Vec3 {
        let Some((own, patch)) = self.height_at(place) else { return Vec3::ZERO };
        let equator = body.equatorial_radius();
        let slope = |axis: usize, radius: f64| {
            let step = spacing.max(pixels[patch][axis]);
            let [before, after] = [-step, step].map(|step| {
                let beside = self.height_at(place + DVec2::AXES[axis] * step).filter(|(_, other)| *other == patch);
                beside.map_or((own, 0.0), |(height, _)| (height, step))
            });
            // At a pole, the posts of a row are all in one place.
            f64::from(after.0 - before.0) / ((after.1 - before.1) * radius).max(step * equator * 0.01)
        };
        let local = DVec3::new(-slope(0, equator * place.y.cos()), -slope(1, equator), 1.0);
        (Place::new(place.x, place.y, 0.0).ecef_from_local() * local.normalize()).as_vec3()
    }

    /// A peak, or a whole raster, can slip between the posts, so pixels count too.
    fn bounds(&self, body: Body, heights: &[f32], spacing: f64, is_above_geoid: bool) -> [f64; 2] {
        let mut all = Vec::from(extremes(heights));
        let is_between_posts = |patch: &&Patch<f32>| patch.pixel_angles().max_element() < spacing * 1.01;
        for patch in self.patches.iter().filter(is_between_posts) {
            let lift = if is_above_geoid { geoid::height_at(patch.middle) } else { 0.0 };
            all.extend(extremes(&patch.raster.texels).map(|height| height + lift));
        }
        all.extend(self.is_unknown.then_some(if body == Body::Earth {
            HIGHEST_GROUND
        } else {
            body.tallest_ground() as f32
        }));
        extremes(&all).map(f64::from)
    }
}

/// Of those that are not missing.
fn extremes(heights: &[f32]) -> [f32; 2] {
    heights.iter().fold([f32::NAN; 2], |[low, high], &height| [low.min(height), high.max(height)])
}

/// Enough cells a side to follow the globe's curve within a quarter of the geometric error, and to shade the air.
fn lattice(tile: TileId) -> u16 {
    let longest_side = tile.angular_error().sqrt();
    ((tile.rectangle().width() / longest_side).ceil() as u16).next_power_of_two().max(4)
}

fn farthest_from_plane(heights: &[f32]) -> f32 {
    let [corner, east, north] = [0, CELLS, CELLS * POSTS].map(|post| heights[usize::from(post)]);
    let slope = glam::Vec2::new(east - corner, north - corner) / f32::from(CELLS);
    let errors = heights.iter().zip(0..).map(|(height, post)| corner + slope.dot(position(post).as_vec2()) - height);
    errors.map(f32::abs).fold(0.0, f32::max)
}

/// The greatest change of slope at and near the sides, which is about how far a coarser neighbour may differ.
fn sharpest_by_sides(heights: &[f32]) -> f32 {
    let mut sharpest = 0f32;
    let (last, row) = (usize::from(CELLS), usize::from(POSTS));
    for (across, along) in [0, 1, 2, last - 2, last - 1, last].into_iter().flat_map(|a| (1..last).map(move |b| (a, b)))
    {
        let inward = across.clamp(1, last - 1);
        for (at, step) in [
            (across * row + along, 1),
            (along * row + across, row),
            (inward * row + along, row),
            (along * row + inward, 1),
        ] {
            sharpest = sharpest.max((heights[at - step] - 2.0 * heights[at] + heights[at + step]).abs());
        }
    }
    sharpest
}
