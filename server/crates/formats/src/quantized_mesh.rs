//! Terrain tiles in the quantized-mesh 1.0 format.

use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::Deserialize;

use crate::reader::Reader;
use crate::{Availability, Bitmap, Channels, Result, ensure, json};

const QUANTIZED_MAX: f32 = 32767.0;
const NORMALS_EXTENSION: u8 = 1;
const WATER_EXTENSION: u8 = 2;
const METADATA_EXTENSION: u8 = 4;

/// A vertex of terrain.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Post {
    /// Fractions of the tile from its west and south edges, and metres of height.
    pub uvh: Vec3,
    /// In ECEF; zero where the terrain has none.
    pub normal: Vec3,
}

/// Triangles, counter-clockwise from above, that fill a tile.
#[derive(Debug, Clone, Default)]
pub struct TerrainMesh {
    pub posts: Vec<Post>,
    pub indices: Vec<u32>,
}

impl TerrainMesh {
    /// The surface's height at fractions of the tile from its west and south edges.
    pub fn height_at(&self, point: Vec2) -> Option<f32> {
        (0..self.indices.len() / 3).find_map(|triangle| self.height_in(triangle, point))
    }

    /// `None` if the point is outside that triangle.
    pub fn height_in(&self, triangle: usize, point: Vec2) -> Option<f32> {
        let [a, b, c] =
            self.indices.as_chunks::<3>().0[triangle].map(|index| self.posts[index as usize].uvh - point.extend(0.0));
        let areas = Vec3::new(b.xy().perp_dot(c.xy()), c.xy().perp_dot(a.xy()), a.xy().perp_dot(b.xy()));
        let weights = areas / areas.element_sum();
        weights.cmpge(Vec3::splat(-1e-4)).all().then(|| weights.dot(Vec3::new(a.z, b.z, c.z)))
    }

    /// Also gives the availability of the levels below, where the tile's metadata has it.
    pub fn decode(bytes: &[u8]) -> Result<(Self, Option<Availability>)> {
        Self::read(bytes).map(|(mesh, availability, _)| (mesh, availability))
    }

    /// The last is its water mask, or nothing.
    fn read(bytes: &[u8]) -> Result<(Self, Option<Availability>, &[u8])> {
        // The header's bounding volumes are often wrong, so only its heights are used.
        let [lowest, highest]: [f32; 2] = Reader::at(bytes, 24).read()?;
        ensure!(
            lowest.abs().max(highest.abs()) < 1e6 && (highest - lowest).is_finite(),
            "is not a quantized-mesh tile"
        );
        let mut reader = Reader::at(bytes, 88);
        let count = reader.length()?;
        let (u, v, height) = (deltas(&mut reader, count)?, deltas(&mut reader, count)?, deltas(&mut reader, count)?);
        let post =
            |i: usize| Post { uvh: Vec3::new(u[i], v[i], lowest + height[i] * (highest - lowest)), normal: Vec3::ZERO };
        let mut posts: Vec<Post> = (0..count).map(post).collect();

        let index_size = if count > 65_536 { 4 } else { 2 };
        reader.position = reader.position.next_multiple_of(index_size);
        let indices = triangles(&mut reader, index_size)?;
        ensure!(!indices.is_empty(), "has no triangles");
        ensure!(
            indices.iter().all(|&index| (index as usize) < count),
            "a triangle names a vertex past the {count} given"
        );
        // West, south, east, north. Skirts hang from edges that lie exactly on a side, so near misses are moved there.
        for (axis, side) in [(0, 0.0), (1, 0.0), (0, 1.0), (1, 1.0)] {
            let listed = reader.length()?;
            for index in integers(&mut reader, listed, index_size)? {
                if let Some(post) = posts.get_mut(index as usize).filter(|post| (post.uvh[axis] - side).abs() < 0.001) {
                    post.uvh[axis] = side;
                }
            }
        }

        let (mut availability, mut water) = (None, &[][..]);
        while reader.rest().iter().any(|&byte| byte != 0) {
            let (id, length) = (reader.read::<u8>()?, reader.length()?);
            let mut extension = Reader::at(reader.take(length)?, 0);
            if id == NORMALS_EXTENSION {
                let packed = extension.array(count)?;
                posts.iter_mut().zip(packed).for_each(|(post, packed)| post.normal = unfold_octahedron(packed));
            } else if id == WATER_EXTENSION {
                water = extension.rest();
            } else if id == METADATA_EXTENSION {
                #[derive(Deserialize)]
                struct Metadata {
                    available: Option<Availability>,
                }
                let length = extension.length()?;
                availability = json::<Metadata>(extension.take(length)?)?.available;
            }
        }
        Ok((Self { posts, indices }, availability, water))
    }

    /// The lowest and the highest.
    pub fn heights(&self) -> [f64; 2] {
        let heights = self.posts.iter().map(|post| f64::from(post.uvh.z));
        heights.map(|h| [h, h]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default()
    }
}

/// A tile's water mask, north at the top, if it has one of a size that the format knows.
pub fn water_mask(tile: &[u8]) -> Option<Bitmap> {
    let (_, _, mask) = TerrainMesh::read(tile).ok()?;
    let side = [1, 256].into_iter().find(|side| mask.len() == (side * side) as usize)?;
    Some(Bitmap { width: side, height: side, channels: Channels::Grey, pixels: mask.into() })
}

/// Zig-zag coded differences, as fractions of the range.
fn deltas(reader: &mut Reader, count: usize) -> Result<Vec<f32>> {
    let mut value = 0u16;
    let next = |code: u16| {
        value = value.wrapping_add((code >> 1) ^ (code & 1).wrapping_neg());
        (f32::from(value) / QUANTIZED_MAX).min(1.0)
    };
    Ok(reader.array(count)?.into_iter().map(next).collect())
}

fn integers(reader: &mut Reader, count: usize, size: usize) -> Result<Vec<u32>> {
    if size == 2 { Ok(reader.array::<u16>(count)?.into_iter().map(u32::from).collect()) } else { reader.array(count) }
}

/// Each code counts back from the highest index so far.
fn triangles(reader: &mut Reader, index_size: usize) -> Result<Vec<u32>> {
    let count = reader.length()? * 3;
    let mut indices = integers(reader, count, index_size)?;
    let mask = if index_size == 2 { 0xffff } else { u32::MAX };
    let mut highest = 0u32;
    for index in &mut indices {
        let code = *index;
        // Encoders that do not order their vertices rely on this wrapping round.
        *index = highest.wrapping_sub(code) & mask;
        highest += u32::from(code == 0);
    }
    Ok(indices)
}

/// Cigolle et al., "A Survey of Efficient Representations for Independent Unit Vectors", 2014.
fn unfold_octahedron(packed: [u8; 2]) -> Vec3 {
    let flat = Vec2::from(packed.map(f32::from)) / 127.5 - 1.0;
    let point = flat.extend(1.0 - flat.abs().element_sum());
    let folded = (1.0 - point.yx().abs()) * flat.signum();
    (if point.z < 0.0 { folded.extend(point.z) } else { point }).normalize()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One triangle from 100 m to 300 m, with an unknown extension, normals and metadata.
    fn tile() -> Vec<u8> {
        let mut bytes = vec![0; 88];
        bytes[24..32].copy_from_slice(bytemuck::cast_slice(&[100f32, 300.0]));
        bytes.extend(3u32.to_le_bytes());
        bytes.extend(bytemuck::cast_slice(&[0u16, 65534, 65533, 0, 0, 65534, 0, 0, 65534]));
        bytes.extend([1, 0, 0, 0].iter().chain(&[0; 6 + 16]));
        let metadata = br#"{"available":[[{"startX":2,"startY":0,"endX":3,"endY":0}]]}"#;
        let metadata = [&(metadata.len() as u32).to_le_bytes()[..], metadata].concat();
        for (id, data) in [(77, &[1, 2, 3][..]), (1, &[255, 128, 128, 128, 255, 255]), (4, &metadata)] {
            bytes.extend([&[id][..], &(data.len() as u32).to_le_bytes(), data].concat());
        }
        bytes
    }

    #[test]
    fn decodes_vertices_and_extensions() {
        let (mesh, availability) = TerrainMesh::decode(&tile()).unwrap();
        let expected = [([0.0, 0.0, 100.0], Vec3::X), ([1.0, 0.0, 100.0], Vec3::Z), ([0.0, 1.0, 300.0], -Vec3::Z)];
        for (post, (uvh, normal)) in mesh.posts.iter().zip(expected) {
            assert!(post.uvh.to_array() == uvh && post.normal.abs_diff_eq(normal, 0.01), "{post:?}");
        }
        assert_eq!(mesh.indices, [0, 1, 2]);
        let has = |x, y| availability.as_ref().unwrap().has(1, farglobe_geo::TileId { level: 1, x, y });
        assert!(has(3, 1) && !has(3, 0) && !has(1, 1));
    }

    #[test]
    fn damage_gives_an_error_or_a_sound_mesh() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..5000 {
            let mut bytes = tile();
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
            bytes.truncate(random.usize(..bytes.len() * 3));
            if let Ok((mesh, _)) = TerrainMesh::decode(&bytes) {
                assert!(mesh.indices.iter().all(|&i| mesh.posts[i as usize].uvh.is_finite()));
            }
        }
    }
}
