//! A terrain tile as triangles for the GPU.

use farglobe_draw::{CellSet, GlobeMesh, GlobeVertex};
use farglobe_formats::{Post, Staged, TerrainMesh};
use farglobe_geo::{Body, Rectangle, Region, TileId};
use glam::{DVec3, Vec3};

use super::{TerrainAt, TerrainTile, cells, skirts};
use crate::{Loader, Recipe, Result};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct MeshOf(pub TerrainAt);

impl Recipe for MeshOf {
    type Output = GlobeMesh;

    async fn load(&self, loader: &Loader) -> Result<GlobeMesh> {
        let (terrain, tile) = (loader.need(self.0.clone()).await?, self.0.tile);
        loader.compute(move || Ok(build(&terrain, tile))).await
    }

    fn byte_size(mesh: &GlobeMesh) -> usize {
        mesh.byte_size
    }
}

fn build(terrain: &TerrainTile, tile: TileId) -> GlobeMesh {
    let own = terrain.mesh();
    let cells = own.as_deref().map(cells::heights);
    let (mut mesh, skirt_errors) = match own {
        Some(mesh) => (mesh.into_owned(), skirts::DEPTH),
        None => (grid(tile.level), 1.0),
    };
    meshopt::optimize_vertex_cache_in_place(&mut mesh.indices, mesh.posts.len());

    let mut runs = if cells.is_some() { cells::sort(&mut mesh) } else { Vec::new() };
    let Region { body, area, heights, .. } = terrain.region;
    let (surface_index_count, skirt_depth) = (mesh.indices.len() as u32, tile.geometric_error(body) * skirt_errors);
    skirts::add(&mut mesh, skirt_depth as f32);
    runs.push((mesh.indices.len() as u32, CellSet::MAX));

    let center = body.point_at(area.place(0.5, 0.5, heights[0]));
    let vertices: Vec<_> = mesh.posts.iter().map(|post| vertex(post, body, &area, center)).collect();
    GlobeMesh {
        center,
        index_count: mesh.indices.len() as u32,
        surface_index_count,
        skirt_depth,
        byte_size: cells.as_deref().map_or(0, size_of_val)
            + size_of_val(&runs[..])
            + size_of_val(&vertices[..])
            + size_of_val(&mesh.indices[..]),
        cells,
        runs,
        data: Staged::new((vertices, mesh.indices)),
    }
}

fn vertex(post: &Post, body: Body, area: &Rectangle, center: DVec3) -> GlobeVertex {
    let place = area.place(post.uvh.x.into(), post.uvh.y.into(), post.uvh.z.into());
    let normal = if post.normal == Vec3::ZERO { place.up().as_vec3() } else { post.normal };
    GlobeVertex {
        offset: (body.point_at(place) - center).as_vec3().into(),
        uvh: post.uvh.into(),
        normal: (normal * 127.0).round().extend(0.0).to_array().map(|component| component as i8),
    }
}

/// The ellipsoid, finely enough that it sags by under an eighth of the tile's geometric error.
fn grid(level: u32) -> TerrainMesh {
    let cells = [32u32, 24, 16, 12, 8, 8].get(level as usize).copied().unwrap_or(4);
    let row = cells + 1;
    let post =
        |i: u32| Post { uvh: Vec3::new((i % row) as f32, (i / row) as f32, 0.0) / cells as f32, normal: Vec3::ZERO };
    let corners = (0..cells * row).filter(|i| i % row < cells);
    TerrainMesh {
        posts: (0..row * row).map(post).collect(),
        indices: corners.flat_map(|i| [i, i + 1, i + row + 1, i, i + row + 1, i + row]).collect(),
    }
}
