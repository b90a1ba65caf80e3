//! A terrain tile's surface, indexed for asking many heights.

use farglobe_fetch::LoadError;
use farglobe_formats::TerrainMesh;
use glam::{UVec2, Vec2};

use super::TerrainAt;
use crate::{Loader, Recipe, Result};

const CELLS: u32 = 16;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ReliefOf(pub TerrainAt);

pub struct Relief {
    mesh: TerrainMesh,
    /// The triangles that may touch each cell of a grid.
    cells: Vec<Vec<u32>>,
}

fn cell_of(point: Vec2) -> UVec2 {
    (point * CELLS as f32).as_uvec2().min(UVec2::splat(CELLS - 1))
}

impl Relief {
    /// At fractions of the tile from its west and south edges. `None` where it has no surface of its own.
    pub fn height_at(&self, point: Vec2) -> Option<f32> {
        let cell = cell_of(point);
        self.cells[(cell.y * CELLS + cell.x) as usize]
            .iter()
            .find_map(|&triangle| self.mesh.height_in(triangle as usize, point))
    }
}

impl Recipe for ReliefOf {
    type Output = Relief;

    async fn load(&self, loader: &Loader) -> Result<Relief> {
        let (tile, claim) = (loader.need(self.0.clone()).await?, loader.claim.clone());
        let index = move || {
            let mesh = tile.mesh().unwrap_or_default().into_owned();
            let mut cells = vec![Vec::new(); (CELLS * CELLS) as usize];
            for (triangle, number) in mesh.indices.as_chunks::<3>().0.iter().zip(0..) {
                let [a, b, c] = triangle.map(|index| mesh.posts[index as usize].uvh.truncate());
                let (first, last) = (cell_of(a.min(b).min(c) - 1e-4), cell_of(a.max(b).max(c) + 1e-4));
                claim
                    .grow(8 * (last - first + 1).element_product() as usize)
                    .map_err(|full| LoadError::content("terrain", full))?;
                (first.y..=last.y)
                    .for_each(|y| (first.x..=last.x).for_each(|x| cells[(y * CELLS + x) as usize].push(number)));
            }
            Ok(Relief { mesh, cells })
        };
        loader.compute(index).await
    }

    fn byte_size(Relief { mesh, cells }: &Relief) -> usize {
        size_of_val(&mesh.posts[..])
            + size_of_val(&mesh.indices[..])
            + cells.iter().map(|cell| 24 + 4 * cell.capacity()).sum::<usize>()
    }
}
