//! glTF's meshes.

use std::ops::Range;
use std::sync::Arc;

use super::{Builder, Source, item, schema, splats};
use crate::draco::Draco;
use crate::elements::Elements;
use crate::model::{Geometry, Ids, MAX_INDICES};
use crate::{Result, Role, Splats, Topology, ensure, invalid};

/// Reads an attribute by its name.
pub(super) type Attributes<'a, 'b> = &'b dyn Fn(&str) -> Result<Option<Elements<'a>>>;

pub(super) struct Mesh {
    pub(super) primitives: Range<usize>,
    pub(super) splats: Vec<Arc<Splats>>,
}

impl Builder<'_> {
    pub(super) fn mesh(&mut self, index: usize) -> Result<Mesh> {
        let source = self.source;
        let (first, mut all_splats) = (self.model.primitives.len(), Vec::new());
        for json in &item(&source.document.meshes, index, "mesh")?.primitives {
            let draco = json.extensions.draco.as_ref();
            let decoded =
                draco.map(|draco| Draco::decode(source.view(draco.buffer_view)?, source.claim)).transpose()?;
            let attribute = |name: &str| {
                let Some(&accessor) = json.attributes.get(name) else { return Ok(None) };
                let Some((&id, decoded)) = draco.and_then(|draco| draco.attributes.get(name)).zip(decoded.as_ref())
                else {
                    return source.accessor(accessor).map(Some);
                };
                let is_normalized = item(&source.document.accessors, accessor, "accessor")?.normalized;
                Ok(Some(decoded.attribute(id, name, source.claim)?.normalized(is_normalized)))
            };
            if let Some(splatting) = &json.extensions.splats {
                let splats = splats::read(source, splatting, &attribute, self.model.spare_vertices())?;
                self.model.count_vertices(splats.list.len())?;
                all_splats.push(Arc::new(splats));
            } else if let Some(positions) = attribute("POSITION")? {
                let (topology, indices) = match decoded.as_ref().map(Draco::indices) {
                    Some(faces) if !faces.is_empty() && json.mode != Some(0) => (Topology::Triangles, Some(faces)),
                    Some(_) => list(source, json.mode, None, positions.count)?,
                    None => list(source, json.mode, json.indices, positions.count)?,
                };
                self.primitive(json, Geometry { indices, ..Geometry::new(topology, positions, 0) }, &attribute)?;
            }
        }
        Ok(Mesh { primitives: first..self.model.primitives.len(), splats: all_splats })
    }

    fn primitive<'a>(
        &mut self,
        json: &schema::Primitive,
        geometry: Geometry<'a>,
        attribute: Attributes<'a, '_>,
    ) -> Result<()> {
        let source = self.source;
        let mut geometry: Geometry = geometry;
        let extensions = &json.extensions;
        let sets = extensions.features.as_ref().or(extensions.draft_features.as_ref());
        let (ids, slot_map) = self.feature_ids(sets, geometry.positions.count, attribute)?;
        let batch_name = ["_BATCHID", "BATCHID"].into_iter().find(|&name| json.attributes.contains_key(name));
        geometry.ids = match self.tables.batch.zip(batch_name) {
            Some((table, name)) => Some(Ids { values: attribute(name)?, table: Some(table), null: None }),
            None => ids,
        };
        if let Some(uses) = &extensions.metadata {
            geometry.properties = self.property_attributes(&uses.property_attributes, attribute)?;
            geometry.property_maps = self.property_maps(&uses.property_textures)?;
        }
        let (material, sets) = self.materials.get(source, json.material, slot_map, &mut geometry.property_maps)?;
        geometry.material = material;
        for mapping in sets {
            geometry.uvs.push((attribute(&format!("TEXCOORD_{}", mapping.set))?, mapping.transform));
        }
        let material = &self.materials.list[material];
        geometry.is_blended = material.alpha_mode == crate::AlphaMode::Blend;
        let is_directed = material.anisotropy.is_some()
            || [Role::Normal, Role::ClearcoatNormal].iter().any(|&role| material.maps[role as usize].is_some());
        geometry.normals = attribute("NORMAL")?;
        geometry.tangents = if is_directed { attribute("TANGENT")? } else { None };
        geometry.colors = attribute("COLOR_0")?;
        geometry.skin = attribute("JOINTS_0")?.zip(attribute("WEIGHTS_0")?).map(Into::into);
        for target in &json.targets {
            let shifts = |name| target.get(name).map(|&accessor| source.accessor(accessor)).transpose();
            geometry.targets.push([shifts("POSITION")?, shifts("NORMAL")?]);
        }
        if let Some(outline) = extensions.outline.as_ref().filter(|_| geometry.topology == Topology::Triangles) {
            geometry.outline = list(source, Some(1), Some(outline.indices), 0)?.1.unwrap_or_default();
        }
        self.model.push(geometry).map(drop)
    }
}

/// Strips, loops and fans become plain lists.
fn list(
    source: &Source,
    mode: Option<u32>,
    accessor: Option<usize>,
    vertex_count: usize,
) -> Result<(Topology, Option<Vec<u32>>)> {
    let mode = mode.unwrap_or(4);
    let elements = accessor.map(|accessor| source.accessor(accessor)).transpose()?;
    if mode == 0 && elements.is_none() {
        return Ok((Topology::Points, None));
    }
    let count = elements.as_ref().map_or(vertex_count, |elements| elements.count);
    ensure!(count <= MAX_INDICES, "has more than {} triangles", MAX_INDICES / 3);
    source.claim.grow(count * if matches!(mode, 0 | 1 | 4) { 8 } else { 32 })?;
    let mut indices: Vec<u32> =
        (0..count).map(|i| elements.as_ref().map_or(i as u32, |elements| elements.whole(i))).collect();
    // As in WebGL 2, the largest index begins a new strip.
    let restart = elements.map(|elements| elements.component.full_scale() as u32);
    let strips = indices.split(|&index| Some(index) == restart);
    let (topology, list) = match mode {
        0 => (Topology::Points, indices),
        1 | 4 => {
            indices.truncate(count - count % if mode == 1 { 2 } else { 3 });
            (if mode == 1 { Topology::Lines } else { Topology::Triangles }, indices)
        }
        2 | 3 => {
            let lines = |strip: &'_ [u32]| {
                let ends = (1..strip.len() + usize::from(mode == 2)).flat_map(|i| [i - 1, i % strip.len()]);
                ends.map(|i| strip[i]).collect::<Vec<_>>()
            };
            (Topology::Lines, strips.flat_map(lines).collect())
        }
        5 | 6 => {
            let corners = |i: usize| if mode == 5 { [i, i + 1 + i % 2, i + 2 - i % 2] } else { [i + 1, i + 2, 0] };
            let triangles = |strip: &'_ [u32]| {
                Vec::from_iter((0..strip.len().saturating_sub(2)).flat_map(corners).map(|i| strip[i]))
            };
            (Topology::Triangles, strips.flat_map(triangles).collect())
        }
        _ => return Err(invalid!("{mode} is not a primitive mode")),
    };
    Ok((topology, Some(list)))
}
