//! Finding what nearer ground hides. Going outwards, it keeps for each bearing from the eye how steeply a line
//! of sight must rise to clear the ground so far. Each cell of a tile hides as if it were all at its lowest, and is hidden
//! only if it would be at its highest, so the picture is the same.

use std::array::from_fn;

use farglobe_draw::{CELLS_A_SIDE, CellSet, GlobeDraw, GlobeMesh, HeightCells};
use farglobe_geo::{Place, Rectangle, View};
use glam::{DMat3, DVec2, DVec3, Vec3};

/// In a whole turn.
const BEARINGS: usize = 2048;
/// In radians. Larger tiles are too curved for their corners to bound them.
const WIDEST_TILE: f64 = 0.1;
/// A cell is used from this many of its own diagonals away, where its corners tell its distance to within `SLACK`.
const NEAREST: f32 = 2.0;
const SLACK: f32 = 1.04;
/// In pixels. A flatter tile hides too little to be worth asking.
const LEAST_RELIEF: f64 = 12.0;
/// In metres, for the near plane and for rounding.
const CLEARANCE: f32 = 0.5;

/// What a line of sight at one bearing cannot pass.
#[derive(Clone, Copy)]
struct Crest {
    slope: f32,
    distance: f32,
}

/// A cell as the eye sees it, in axes that are level there.
struct Cell {
    /// They may run on past a whole turn.
    bearings: [f32; 2],
    distances: [f32; 2],
    heights: [f32; 2],
}

#[derive(Clone, Copy)]
struct Corner {
    /// On the ellipsoid.
    foot: Vec3,
    /// How much of its vertical is the eye's.
    uprightness: f32,
    bearing: f32,
    distance: f32,
}

/// Whether the eye is above the ground, as far as this tile can tell.
pub(super) fn is_clear_of(tile: &GlobeDraw, eye: Place) -> bool {
    let area = &tile.area;
    let within = DVec2::new((eye.longitude - area.west) / area.width(), (eye.latitude - area.south) / area.height());
    let [column, row] = within.to_array().map(|part| ((part * CELLS_A_SIDE as f64) as usize).min(CELLS_A_SIDE - 1));
    let top = tile.mesh.cells.as_ref().map_or(tile.heights[1] as f32, |cells| cells[row][column][1]);
    eye.height as f32 > top + CLEARANCE
}

/// The eye is above the ground, and `tiles` are all the ground in its view.
pub(super) fn mark_hidden(view: &View, tiles: &mut [GlobeDraw]) {
    let level_from_ecef = view.place().ecef_from_local().transpose();
    let mut skyline = outside(view, level_from_ecef);
    let mut tiles = Vec::from_iter(tiles.iter_mut().filter(|tile| tile.area.width() < WIDEST_TILE));
    tiles.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    for tile in tiles {
        let grid = Grid::of(&tile.mesh, tile.area, view, level_from_ecef);
        let is_behind = |cell: &Option<Cell>| cell.as_ref().is_some_and(|cell| cell.is_behind(&skyline));
        let mut cells = (0..CELLS_A_SIDE * CELLS_A_SIDE).map(|index| grid.cell(index));
        if tile.heights[1] - tile.heights[0] < LEAST_RELIEF * view.pixel_size(tile.distance) {
            tile.seen = if cells.all(|cell| is_behind(&cell)) { 0 } else { CellSet::MAX };
            continue;
        }
        let seen = Vec::from_iter(cells.enumerate().filter(|(_, cell)| !is_behind(cell)));
        tile.seen = seen.iter().map(|(index, _)| 1 << index).sum();
        seen.into_iter().filter_map(|(_, cell)| cell).for_each(|cell| cell.raise(&mut skyline));
    }
}

/// With nothing hidden but the bearings that are out of the picture.
fn outside(view: &View, level_from_ecef: DMat3) -> Vec<Crest> {
    let size = DVec2::from(view.size.map(f64::from));
    let corners = [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE];
    let rays = corners.map(|corner| (level_from_ecef * view.ray(corner * size).direction).as_vec3());
    let ahead = rays.iter().sum::<Vec3>().with_z(0.0);
    let is_narrow = rays.iter().all(|ray| ray.dot(ahead) > 0.01 * ray.length() * ahead.length());
    let [first, last] =
        if is_narrow { bearings_of(rays.map(bearing_of)).map(|own| own as usize) } else { [0, BEARINGS] };
    let mut skyline = vec![Crest { slope: f32::MAX, distance: 0.0 }; BEARINGS];
    (first..=last).for_each(|bearing| skyline[bearing % BEARINGS].slope = f32::MIN);
    skyline
}

fn span(values: [f32; 4]) -> [f32; 2] {
    let [a, b, c, d] = values;
    [a.min(b).min(c.min(d)), a.max(b).max(c.max(d))]
}

/// Of four that lie within half a turn.
fn bearings_of(four: [f32; 4]) -> [f32; 2] {
    let (own @ [first, last], half) = (span(four), BEARINGS as f32 / 2.0);
    if last - first > half { span(four.map(|own| if own < half { own + 2.0 * half } else { own })) } else { own }
}

/// Not an angle, but it grows with one, and is far quicker to find.
fn bearing_of(point: Vec3) -> f32 {
    let part = point.x / (point.x.abs() + point.y.abs());
    (if point.y > 0.0 { 1.0 + part } else { 3.0 - part }) * BEARINGS as f32 / 4.0
}

struct Grid<'a> {
    corners: [[Corner; CELLS_A_SIDE + 1]; CELLS_A_SIDE + 1],
    heights: Option<&'a HeightCells>,
    /// How far a flat triangle across the whole tile would dip. The ground bulges far less between corners.
    sag: f32,
    radius: f32,
}

impl<'a> Grid<'a> {
    fn of(mesh: &'a GlobeMesh, area: Rectangle, view: &View, level_from_ecef: DMat3) -> Self {
        let (body, part) = (view.body(), |index: usize| index as f64 / CELLS_A_SIDE as f64);
        let meridians = from_fn(|column| DVec2::from_angle(area.west + area.width() * part(column)));
        let corners = from_fn(|row| {
            let parallel = Place::new(0.0, area.south + area.height() * part(row), 0.0);
            let (foot, up) = (body.point_at(parallel), parallel.up());
            meridians.map(|meridian: DVec2| {
                let turned = |point: DVec3| (meridian * point.x).extend(point.z);
                let foot = (level_from_ecef * (turned(foot) - view.eye)).as_vec3();
                let uprightness = level_from_ecef.row(2).dot(turned(up)) as f32;
                Corner { foot, uprightness, bearing: bearing_of(foot), distance: foot.truncate().length() }
            })
        });
        let sag = (body.equatorial_radius() * (area.width().powi(2) + area.height().powi(2)) / 7.0) as f32;
        Self { corners, heights: mesh.cells.as_deref(), sag, radius: body.polar_radius() as f32 }
    }

    /// `None` if it is too near, or has no ground.
    fn cell(&self, index: usize) -> Option<Cell> {
        let (row, column) = (index / CELLS_A_SIDE, index % CELLS_A_SIDE);
        let own = [0, 1, 2, 3].map(|corner| self.corners[row + corner / 2][column + corner % 2]);
        let [low, high] = self.heights.map_or([0.0; 2], |cells| cells[row][column]);
        let [near, far] = span(own.map(|corner| corner.distance));
        let is_usable = low <= high && near > NEAREST * own[0].foot.distance(own[3].foot) && own[0].uprightness > 0.5;
        let [bottom, top] =
            [low, high].map(|height| span(own.map(|corner| corner.foot.z + height * corner.uprightness)));
        is_usable.then(|| Cell {
            bearings: bearings_of(own.map(|corner| corner.bearing)),
            distances: [near / SLACK * (1.0 + low / self.radius), far * (1.0 + high / self.radius)],
            heights: [bottom[0] - self.sag - CLEARANCE, top[1] + self.sag / 16.0 + CLEARANCE],
        })
    }
}

impl Cell {
    fn slopes(&self, height: f32) -> [f32; 2] {
        let [a, b] = self.distances.map(|distance| height / distance);
        [a.min(b), a.max(b)]
    }

    fn is_behind(&self, skyline: &[Crest]) -> bool {
        let slope = self.slopes(self.heights[1])[1];
        // One more on each side, for sides that curve and skirts that lean.
        (self.bearings[0] as usize + BEARINGS - 1..=self.bearings[1] as usize + BEARINGS + 1)
            .map(|bearing| skyline[bearing % BEARINGS])
            .all(|crest| crest.slope > slope && crest.distance < self.distances[0])
    }

    fn raise(&self, skyline: &mut [Crest]) {
        let own = Crest { slope: self.slopes(self.heights[0])[0], distance: self.distances[1] };
        for bearing in self.bearings[0] as usize + 1..self.bearings[1] as usize {
            let crest = &mut skyline[bearing % BEARINGS];
            *crest = if own.slope > crest.slope { own } else { *crest };
        }
    }
}
