//! A caller's own points, lines or triangles.

use std::hash::BuildHasher;
use std::ops::Range;

use farglobe_geo::OrientedBox;
use farglobe_protocol::object::{Mesh, PrimitiveType};
use glam::{DVec3, Vec2};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::figure::{WHITE, edges, extremes, smooth_normals};
use crate::{Budget, Figure, Outcome, Section, Vertex};

/// Faces that meet at more than 30° have a crease between them.
const CREASE_COSINE: f64 = 0.866;
/// For each corner of a triangle, in the table of edges.
const EDGE_BYTES: usize = 200;

/// `mesh` has passed the protocol's checks.
pub fn build(mesh: &Mesh, is_outlined: bool, budget: &Budget) -> Outcome<Figure> {
    let count = mesh.vertices.len() / 3;
    let drawn = mesh.indices.as_ref().map_or(count, Vec::len);
    budget.bytes(drawn * size_of::<u32>() + mesh.groups.len() * size_of::<Section>())?;
    let indices = mesh.indices.clone().unwrap_or_else(|| (0..count as u32).collect());
    let runs = mesh.groups.iter().enumerate().map(|(i, group)| (Some(i), group.start..group.start + group.count));
    let runs = runs.chain(mesh.groups.is_empty().then_some((None, 0..drawn as u32)));
    let mut figure = Figure::default();
    if drawn == 0 {
        return Ok(figure);
    }
    let (min, max) = extremes(indices.iter().map(|&i| point(mesh, i)));
    figure.bounds = OrientedBox::from_corners(min, max);
    match mesh.primitive_type.unwrap_or(PrimitiveType::Triangles) {
        PrimitiveType::Points => {
            budget.vertices(drawn)?;
            figure.dots = indices.iter().map(|&i| (point(mesh, i), color(mesh, i))).collect();
            figure.sections = runs.map(|(group, dots)| Section { dots, group, ..Section::default() }).collect();
        }
        PrimitiveType::Lines => {
            for (group, run) in runs {
                let strands = add_lines(&mut figure, mesh, &indices[run.start as usize..run.end as usize], budget)?;
                figure.sections.push(Section { strands, group, ..Section::default() });
            }
        }
        PrimitiveType::Triangles => {
            budget.vertices(count)?;
            figure.vertices = vertices(mesh, indices.as_chunks().0);
            figure.sections = runs.map(|(group, indices)| Section { indices, group, ..Section::default() }).collect();
            figure.indices = indices;
            figure.is_closed = is_closed(mesh, shown(&figure));
            if is_outlined {
                budget.bytes(drawn * EDGE_BYTES)?;
                let lines = creases(mesh, shown(&figure));
                budget.vertices(2 * lines.len())?;
                lines.into_iter().for_each(|(a, b)| figure.outline.add([point(mesh, a), point(mesh, b)]));
            }
        }
    }
    Ok(figure)
}

fn point(mesh: &Mesh, i: u32) -> DVec3 {
    mesh.vertices.as_chunks::<3>().0[i as usize].map(|metres| metres.0).into()
}

fn color(mesh: &Mesh, i: u32) -> [u8; 4] {
    let Some(colors) = &mesh.colors else { return WHITE };
    let each = colors.len() / (mesh.vertices.len() / 3);
    let parts = &colors[i as usize * each..][..each];
    std::array::from_fn(|part| parts.get(part).map_or(u8::MAX, |value| (value.0 * 255.0 + 0.5) as u8))
}

fn vertices(mesh: &Mesh, triangles: &[[u32; 3]]) -> Vec<Vertex> {
    let normals = match &mesh.normals {
        Some(given) => given.as_chunks::<3>().0.iter().map(|normal| normal.map(|part| part.0).into()).collect(),
        None => smooth_normals(mesh.vertices.len() / 3, triangles, |i| point(mesh, i as u32)),
    };
    let uv = |i: u32| mesh.uvs.as_ref().map(|uvs| uvs.as_chunks::<2>().0[i as usize].map(|part| part.0 as f32));
    let vertex = |(i, normal)| Vertex {
        color: color(mesh, i),
        ..Vertex::new(point(mesh, i), normal, uv(i).map_or(Vec2::ZERO, Vec2::from))
    };
    (0..).zip(normals).map(vertex).collect()
}

/// Lines that follow on from each other become one strand, so that they are joined and dashed as one.
fn add_lines(figure: &mut Figure, mesh: &Mesh, indices: &[u32], budget: &Budget) -> Outcome<Range<u32>> {
    budget.vertices(indices.len())?;
    let lines = &mut figure.lines;
    let (first, mut last) = (lines.ends.len() as u32, None);
    for pair in indices.as_chunks::<2>().0.iter().filter(|&&[a, b]| point(mesh, a) != point(mesh, b)) {
        let follows_on = last.replace(pair[1]) == Some(pair[0]);
        if follows_on {
            lines.ends.pop();
        }
        for &i in &pair[usize::from(follows_on)..] {
            lines.points.push(point(mesh, i));
            lines.colors.extend(mesh.colors.is_some().then(|| color(mesh, i)));
        }
        lines.ends.push(lines.points.len() as u32);
    }
    Ok(first..lines.ends.len() as u32)
}

/// Each triangle that a section covers, once.
fn shown(figure: &Figure) -> impl Iterator<Item = [u32; 3]> {
    let mut runs: Vec<_> = figure.sections.iter().map(|section| (section.indices.start, section.indices.end)).collect();
    runs.sort_unstable();
    let mut reached = 0;
    runs.into_iter().flat_map(move |(start, end)| {
        let start = start.max(reached);
        reached = end.max(start);
        figure.indices[start as usize..reached as usize].as_chunks().0.iter().copied()
    })
}

/// The same for vertices at one point, which a mesh repeats to give its faces their own normals.
fn identity(mesh: &Mesh, i: u32) -> [u64; 3] {
    (point(mesh, i) + 0.0).to_array().map(f64::to_bits)
}

/// Whether each edge is also run the other way. Hashes that cancel tell that without a table.
fn is_closed(mesh: &Mesh, triangles: impl Iterator<Item = [u32; 3]>) -> bool {
    let hash = |a: u32, b: u32| {
        // Round numbers differ only in their high bits, which the hash needs to have low as well.
        let [a, b] = [a, b].map(|i| FxBuildHasher.hash_one(identity(mesh, i).map(|bits| bits ^ (bits >> 32))));
        (a ^ (a >> 29)).wrapping_mul(b | 1)
    };
    triangles.flat_map(edges).fold(0u64, |sum, (a, b)| sum.wrapping_add(hash(a, b)).wrapping_sub(hash(b, a))) == 0
}

/// The edges that have one face, or faces that are not in line.
fn creases(mesh: &Mesh, triangles: impl Iterator<Item = [u32; 3]>) -> Vec<(u32, u32)> {
    let mut seen = FxHashMap::default();
    for triangle in triangles {
        let [a, b, c] = triangle.map(|i| point(mesh, i));
        let Some(normal) = (b - a).cross(c - a).try_normalize() else { continue };
        for edge in edges(triangle) {
            let (from, to) = (identity(mesh, edge.0), identity(mesh, edge.1));
            // Along the edge's own way, a neighbour that is in line has the opposite of this, however it is wound.
            let facing = if from < to { normal } else { -normal };
            seen.entry((from.min(to), from.max(to)))
                .and_modify(|(_, first, is_drawn): &mut (_, DVec3, bool)| {
                    *is_drawn = first.dot(-facing) < CREASE_COSINE
                })
                .or_insert((edge, facing, true));
        }
    }
    let mut lines: Vec<_> = seen.into_values().filter_map(|(edge, _, is_drawn)| is_drawn.then_some(edge)).collect();
    lines.sort_unstable();
    lines
}
