//! A tile as a grid of cells, by which a view tells what of it is hidden.

use farglobe_draw::{CELLS_A_SIDE, CellSet, HeightCells};
use farglobe_formats::TerrainMesh;
use glam::{USizeVec2, Vec3};

/// Fewer triangles are not worth drawing in parts.
const LEAST_TO_SORT: usize = 400;

fn cell_of(point: Vec3) -> USizeVec2 {
    (point.truncate() * CELLS_A_SIDE as f32).as_usizevec2().min(USizeVec2::splat(CELLS_A_SIDE - 1))
}

fn bounds_of(triangle: &[u32; 3], mesh: &TerrainMesh) -> [Vec3; 2] {
    let [a, b, c] = triangle.map(|index| mesh.posts[index as usize].uvh);
    [a.min(b).min(c), a.max(b).max(c)]
}

/// The column and row of each that the bounds touch.
fn touched(bounds: [Vec3; 2]) -> impl Iterator<Item = [usize; 2]> {
    let [first, last] = bounds.map(cell_of);
    (first.y..=last.y).flat_map(move |row| (first.x..=last.x).map(move |column| [column, row]))
}

pub(super) fn heights(mesh: &TerrainMesh) -> Box<HeightCells> {
    let mut cells = Box::new([[[f32::MAX, f32::MIN]; CELLS_A_SIDE]; CELLS_A_SIDE]);
    for bounds @ [min, max] in mesh.indices.as_chunks().0.iter().map(|triangle| bounds_of(triangle, mesh)) {
        for [column, row] in touched(bounds) {
            let [low, high] = &mut cells[row][column];
            (*low, *high) = (low.min(min.z), high.max(max.z));
        }
    }
    cells
}

/// Puts the triangles in runs, one for each cell along a curve that keeps neighbours together. Gives them as `GlobeMesh`
/// has them.
pub(super) fn sort(mesh: &mut TerrainMesh) -> Vec<(u32, CellSet)> {
    if mesh.indices.len() < 3 * LEAST_TO_SORT {
        return Vec::new();
    }
    let spread = |number: usize| (number & 1) | (number & 2) << 1 | (number & 4) << 2;
    let mut runs = vec![(Vec::<u32>::new(), 0); CELLS_A_SIDE * CELLS_A_SIDE];
    for triangle in mesh.indices.as_chunks().0 {
        let bounds @ [min, max] = bounds_of(triangle, mesh);
        let middle = cell_of(min.midpoint(max));
        let (indices, cells) = &mut runs[spread(middle.x) | spread(middle.y) << 1];
        indices.extend(triangle);
        // Its bounds count in all of these, so it is hidden if they are.
        *cells =
            touched(bounds).fold(*cells, |cells: CellSet, [column, row]| cells | 1 << (row * CELLS_A_SIDE + column));
    }
    mesh.indices.clear();
    let append = |(indices, cells): (Vec<u32>, CellSet)| {
        mesh.indices.extend(indices);
        (mesh.indices.len() as u32, cells)
    };
    runs.into_iter().filter(|(_, cells)| *cells != 0).map(append).collect()
}
