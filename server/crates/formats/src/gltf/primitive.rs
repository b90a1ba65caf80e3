//! A glTF primitive's triangles, as the common vertex type.

use farglobe_geo::OrientedBox;
use glam::{DVec2, DVec3};

use super::accessor::Elements;
use super::draco::Decompressed;
use super::material::Materials;
use super::{Source, schema};
use crate::{ModelData, Primitive, Result, Vertex, ensure, unsupported};

pub(super) const MAX_INDICES: usize = 6 * super::MAX_VERTICES;

/// Appends to `data`. Gives the primitive and the point that its vertices are relative to, unless it is empty.
pub(super) fn build(
    source: &Source,
    json: &schema::Primitive,
    materials: &mut Materials,
    data: &mut ModelData,
) -> Result<Option<(Primitive, DVec3)>> {
    let draco = json.extensions.draco.as_ref().map(|extension| Decompressed::new(source, extension)).transpose()?;
    let attribute = |name: &str| -> Result<Option<Elements>> {
        let Some(&accessor) = json.attributes.get(name) else { return Ok(None) };
        let compressed = draco.as_ref().and_then(|draco| draco.attribute(source, name, accessor));
        compressed.unwrap_or_else(|| Elements::of(source, accessor)).map(Some)
    };
    let Some(positions) = attribute("POSITION")? else { return Ok(None) };
    let indices = match &draco {
        Some(draco) => draco.indices(),
        None => triangles(source, json, positions.count)?,
    };
    ensure!(data.indices.len() + indices.len() <= MAX_INDICES, "has more than {} triangles", MAX_INDICES / 3);
    let Some(&last) = indices.iter().max() else { return Ok(None) };

    let (material, mapping) = materials.get(source, json.material)?;
    let uvs = mapping.map(|mapping| attribute(&format!("TEXCOORD_{}", mapping.set))).transpose()?.flatten();
    let (normals, colors) = (attribute("NORMAL")?, attribute("COLOR_0")?);
    let feature_name = ["_BATCHID", "BATCHID"].into_iter().find(|&name| json.attributes.contains_key(name));
    let features = feature_name.map(attribute).transpose()?.flatten();
    let shortest =
        [&uvs, &normals, &colors, &features].into_iter().flatten().fold(positions.count, |n, e| n.min(e.count));
    ensure!((last as usize) < shortest, "a triangle names vertex {last}, but there are only {shortest}");

    let (used, indices) = compact(indices);
    let most = source.max_vertices;
    ensure!(data.vertices.len() + used.len() <= most, "has more than {most} vertices (--max-vertices)");
    // Twice, for the lists' growth and then the upload.
    source.claim.grow(2 * (used.len() * size_of::<Vertex>() + size_of_val(&indices[..])))?;
    let (mut min, mut max) = (DVec3::MAX, DVec3::MIN);
    for position in used.iter().map(|&i| DVec3::from(positions.get(i as usize))) {
        ensure!(position.is_finite(), "a vertex position is not a finite number");
        (min, max) = (min.min(position), max.max(position));
    }
    // Some tiles hold raw ECEF positions, which would jitter on the GPU.
    let middle = (min + max) / 2.0;

    let (first_vertex, first_index) = (data.vertices.len() as u32, data.indices.len() as u32);
    data.indices.extend(indices.iter().map(|index| index + first_vertex));
    data.vertices.extend(used.iter().map(|&i| i as usize).map(|i| Vertex {
        position: (DVec3::from(positions.get(i)) - middle).as_vec3().into(),
        uv: uvs.as_ref().zip(mapping).map_or([0.0; 2], |(uvs, mapping)| {
            mapping.transform.transform_point2(DVec2::from(uvs.get(i)).as_vec2()).into()
        }),
        normal: normals.as_ref().map_or([0; 4], |normals| {
            DVec3::from(normals.get(i)).normalize_or(DVec3::Z).extend(0.0).to_array().map(|c| (c * 32767.0) as i16)
        }),
        color: colors.as_ref().map_or([u8::MAX; 4], |colors| {
            let [r, g, b, alpha] = colors.get(i).map(|c| c as f32);
            let [r, g, b] = [r, g, b].map(|linear| linear.powf(1.0 / 2.2));
            [r, g, b, alpha].map(|c| (c * 255.0).round() as u8)
        }),
        feature: features.as_ref().map_or(Vertex::NO_FEATURE, |ids| ids.get::<1>(i)[0].round() as u32),
    }));
    let primitive = Primitive {
        indices: first_index..data.indices.len() as u32,
        material,
        bounds: OrientedBox::from_corners(min - middle, max - middle),
        has_normals: normals.is_some(),
        has_colors: colors.is_some(),
    };
    Ok(Some((primitive, middle)))
}

fn triangles(source: &Source, json: &schema::Primitive, vertex_count: usize) -> Result<Vec<u32>> {
    let elements = json.indices.map(|accessor| Elements::of(source, accessor)).transpose()?;
    let count = elements.as_ref().map_or(vertex_count, |elements| elements.count);
    ensure!(count <= MAX_INDICES, "has more than {} triangles", MAX_INDICES / 3);
    source.claim.grow(count * if json.mode.unwrap_or(4) == 4 { 8 } else { 24 })?;
    let index = |i: usize| elements.as_ref().map_or(i as u32, |elements| elements.get::<1>(i)[0] as u32);
    let steps = 0..count.saturating_sub(2);
    match json.mode.unwrap_or(4) {
        4 => Ok((0..count / 3 * 3).map(index).collect()),
        5 => Ok(steps.flat_map(|i| [i, i + 1 + i % 2, i + 2 - i % 2]).map(index).collect()),
        6 => Ok(steps.flat_map(|i| [i + 1, i + 2, 0]).map(index).collect()),
        _ => Err(unsupported("a primitive of points or lines")),
    }
}

/// The vertices in use, and indices into that list: primitives often share one long accessor.
fn compact(mut indices: Vec<u32>) -> (Vec<u32>, Vec<u32>) {
    let span = indices.iter().max().map_or(0, |&last| last as usize + 1);
    if span <= indices.len() {
        return ((0..span as u32).collect(), indices);
    }
    let mut used = indices.clone();
    used.sort_unstable();
    used.dedup();
    indices.iter_mut().for_each(|index| *index = used.partition_point(|other| other < index) as u32);
    (used, indices)
}
