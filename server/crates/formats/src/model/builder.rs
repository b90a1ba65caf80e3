//! Packing geometry, from whichever format, into a model.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use bytemuck::cast;
use farglobe_geo::OrientedBox;
use farglobe_memory::Claim;
use glam::{Affine2, DVec2, DVec3};

use super::features::Run;
use super::{
    Attribute, Cluster, FeaturesBuilder, Layout, Material, Model, ModelData, Part, Primitive, PropertyMap, Rig, Splats,
    Topology, clusters,
};
use crate::elements::Elements;
use crate::metadata::Table;
use crate::{Result, Staged, ensure};

/// For a whole model.
pub const MAX_VERTICES: usize = 7_000_000;
pub(crate) const MAX_INDICES: usize = 6 * MAX_VERTICES;
/// What every adapter allows a vertex buffer, and a storage buffer.
const MAX_VERTEX_BYTES: usize = 256 << 20;
const MAX_MORPH_BYTES: usize = 128 << 20;

/// One primitive, as a file has it.
pub(crate) struct Geometry<'a> {
    pub(crate) topology: Topology,
    /// A list, never a strip. With none, each vertex is a point.
    pub(crate) indices: Option<Vec<u32>>,
    /// Pairs of vertices.
    pub(crate) outline: Vec<u32>,
    pub(crate) material: usize,
    /// The order of its triangles shows.
    pub(crate) is_blended: bool,
    pub(crate) positions: Elements<'a>,
    /// Each with a transform to apply now. A set that the file lacks is all zeros.
    pub(crate) uvs: Vec<(Option<Elements<'a>>, Affine2)>,
    pub(crate) normals: Option<Elements<'a>>,
    pub(crate) tangents: Option<Elements<'a>>,
    pub(crate) colors: Option<Elements<'a>>,
    pub(crate) are_colors_linear: bool,
    /// Joints and weights.
    pub(crate) skin: Option<[Elements<'a>; 2]>,
    /// Each one's positions and normals.
    pub(crate) targets: Vec<[Option<Elements<'a>>; 2]>,
    pub(crate) ids: Option<Ids<'a>>,
    /// With a row for each vertex.
    pub(crate) properties: Table,
    pub(crate) property_maps: Vec<PropertyMap>,
}

/// The feature ids of vertices or instances.
pub(crate) struct Ids<'a> {
    /// With none, each has its own number.
    pub(crate) values: Option<Elements<'a>>,
    pub(crate) table: Option<u32>,
    pub(crate) null: Option<u32>,
}

impl Ids<'_> {
    pub(crate) fn slot(&self, index: usize, features: &mut FeaturesBuilder) -> Result<u32> {
        let id = self.values.as_ref().map_or(index as u32, |values| values.whole(index));
        if Some(id) == self.null { Ok(0) } else { features.slot(self.table, id) }
    }
}

impl<'a> Geometry<'a> {
    pub(crate) fn new(topology: Topology, positions: Elements<'a>, material: usize) -> Self {
        let (indices, outline, uvs, normals, tangents, colors, skin, targets, ids, properties, property_maps) =
            Default::default();
        Self {
            topology,
            indices,
            outline,
            material,
            positions,
            uvs,
            normals,
            tangents,
            colors,
            are_colors_linear: true,
            is_blended: false,
            skin,
            targets,
            ids,
            properties,
            property_maps,
        }
    }

    /// How many vertices have every attribute.
    fn vertex_count(&self) -> usize {
        let singles = [&self.normals, &self.tangents, &self.colors].into_iter();
        let optional = singles.chain(self.uvs.iter().map(|(uvs, _)| uvs)).chain(self.targets.iter().flatten());
        let all = optional.chain(self.ids.iter().map(|ids| &ids.values)).flatten().chain(self.skin.iter().flatten());
        all.fold(self.positions.count, |least, elements| least.min(elements.count))
    }

    fn has_run(&self) -> bool {
        self.topology == Topology::Points || !self.properties.is_empty()
    }

    fn layout(&self) -> Layout {
        let has = |attribute: Attribute| match attribute {
            Attribute::Uv => !self.uvs.is_empty(),
            Attribute::SecondUv => self.uvs.len() > 1,
            Attribute::Normal => self.normals.is_some(),
            Attribute::Tangent => self.tangents.is_some(),
            Attribute::Color => self.colors.is_some(),
            Attribute::Slot => self.ids.is_some() && !self.has_run(),
            Attribute::Joints | Attribute::Weights => self.skin.is_some(),
        };
        Layout(Attribute::ALL.into_iter().map(|attribute| u8::from(has(attribute)) << attribute as u8).sum())
    }

    /// Reduces the indices to the vertices in use, since primitives often share one long accessor. Gives how many
    /// there are, and which, unless they are simply the first so many.
    fn compact(&mut self) -> Result<(usize, Vec<u32>)> {
        let available = self.vertex_count();
        let named = |indices: &[u32]| indices.iter().max().map_or(0, |&last| last as usize + 1);
        let span = self.indices.as_deref().map_or(self.positions.count, named).max(named(&self.outline));
        ensure!(span <= available, "vertex {} is drawn, but there are only {available}", span - 1);
        if let Some(points) = self.indices.take_if(|_| self.topology == Topology::Points) {
            return Ok((points.len(), points));
        }
        let Some(indices) = self.indices.as_mut().filter(|indices| span > indices.len()) else {
            return Ok((span, Vec::new()));
        };
        let mut used = [&indices[..], &self.outline].concat();
        used.sort_unstable();
        used.dedup();
        let all = indices.iter_mut().chain(&mut self.outline);
        all.for_each(|index| *index = used.partition_point(|other| other < index) as u32);
        Ok((used.len(), used))
    }

    fn write_vertex(&self, i: usize, middle: DVec3, slot: Option<u32>, words: &mut Vec<u32>) {
        const LEVELS: usize = 4096;
        // By the square root, which spreads the dark levels out.
        static GAMMA: LazyLock<[u8; LEVELS + 1]> = LazyLock::new(|| {
            std::array::from_fn(|i| ((i as f64 / LEVELS as f64).powf(2.0 / 2.2) * 255.0).round() as u8)
        });
        words.extend((DVec3::from(self.positions.get(i)) - middle).as_vec3().to_array().map(f32::to_bits));
        for (uvs, transform) in &self.uvs {
            let uv = uvs.as_ref().map_or(DVec2::ZERO, |uvs| uvs.get(i).into()).as_vec2();
            words.extend(transform.transform_point2(uv).to_array().map(f32::to_bits));
        }
        if let Some(normals) = &self.normals {
            let normal = DVec3::from(normals.get(i)).normalize_or(DVec3::Z).extend(0.0);
            words.extend(cast::<_, [u32; 2]>(normal.to_array().map(|c| (c * 32767.0) as i16)));
        }
        words.extend(self.tangents.as_ref().map(|t| cast::<_, u32>(t.get::<4>(i).map(|c| (c * 127.0).round() as i8))));
        if let Some(colors) = &self.colors {
            let color = colors.get::<4>(i);
            words.push(u32::from_le_bytes(std::array::from_fn(|c| match c < 3 && self.are_colors_linear {
                true => GAMMA[((color[c].sqrt() * LEVELS as f64 + 0.5) as usize).min(LEVELS)],
                false => (color[c] * 255.0 + 0.5) as u8,
            })));
        }
        words.extend(slot);
        if let Some([joints, weights]) = &self.skin {
            words.extend(cast::<_, [u32; 2]>(joints.get::<4>(i).map(|joint| joint as u16)));
            words.extend(cast::<_, [u32; 2]>(weights.get::<4>(i).map(|weight| (weight * 65535.0 + 0.5) as u16)));
        }
    }
}

pub(crate) struct ModelBuilder<'a> {
    pub(crate) parts: Vec<Part>,
    pub(crate) materials: Vec<Material>,
    pub(crate) splats: Vec<(Arc<Splats>, usize)>,
    pub(crate) features: FeaturesBuilder<'a>,
    pub(crate) data: ModelData,
    pub(crate) primitives: Vec<Primitive>,
    vertex_count: usize,
    max_vertices: usize,
    claim: &'a Claim,
}

impl<'a> ModelBuilder<'a> {
    pub(crate) fn new(max_vertices: usize, claim: &'a Claim) -> Self {
        let (parts, materials, splats, data, primitives) = Default::default();
        let (features, max_vertices) = (FeaturesBuilder::new(claim), max_vertices.min(MAX_VERTICES));
        Self { parts, materials, splats, features, data, primitives, vertex_count: 0, max_vertices, claim }
    }

    pub(crate) fn spare_vertices(&self) -> usize {
        self.max_vertices - self.vertex_count
    }

    pub(crate) fn count_vertices(&mut self, count: usize) -> Result<()> {
        ensure!(count <= self.spare_vertices(), "has more than {} vertices (--max-vertices)", self.max_vertices);
        self.vertex_count += count;
        Ok(())
    }

    /// Gives the primitives that it has become: none if it is empty, and two if it has an outline.
    pub(crate) fn push(&mut self, mut geometry: Geometry) -> Result<Range<usize>> {
        let first = self.primitives.len();
        let (count, used) = geometry.compact()?;
        if count == 0 {
            return Ok(first..first);
        }
        self.count_vertices(count)?;
        let sources = || (0..count).map(|i| used.get(i).map_or(i, |&source| source as usize));
        let (layout, mut indices) = (geometry.layout(), geometry.indices.take().unwrap_or_default());
        let (word_count, index_count) = (count * layout.stride(), indices.len() + geometry.outline.len());
        ensure!(4 * (self.data.vertices.len() + word_count) <= MAX_VERTEX_BYTES, "its vertices take over 256 MiB");
        ensure!(self.data.indices.len() + index_count <= MAX_INDICES, "has more than {} triangles", MAX_INDICES / 3);
        // Twice, for the lists' growth and then the upload.
        self.claim.grow(8 * (word_count + index_count))?;
        let (mut min, mut max) = (DVec3::MAX, DVec3::MIN);
        for position in sources().map(|i| DVec3::from(geometry.positions.get(i))) {
            ensure!(position.is_finite(), "a vertex position is not a finite number");
            (min, max) = (min.min(position), max.max(position));
        }
        let middle = (min + max) / 2.0;

        let (first_word, has_run, mut owners) = (self.data.vertices.len(), geometry.has_run(), Vec::new());
        self.data.vertices.reserve(word_count);
        for i in sources() {
            let slot = geometry.ids.as_ref().map(|ids| ids.slot(i, &mut self.features)).transpose()?;
            geometry.write_vertex(i, middle, slot.filter(|_| !has_run), &mut self.data.vertices);
            owners.extend(slot.filter(|_| has_run));
        }
        let first_morph = self.data.morphs.len() as u32;
        let morph_reaches = geometry.targets.iter().map(|target| self.push_morph(target, count, sources()));
        let morph_reaches = morph_reaches.collect::<Result<_>>()?;
        let run = has_run.then(|| {
            let words =
                &self.data.vertices[first_word..][..if geometry.topology == Topology::Points { word_count } else { 0 }];
            let (properties, words) = (geometry.properties, words.to_vec());
            let run = Run { properties, source_rows: used, owners, words, layout, middle, ..Run::default() };
            self.features.add_run(run, count as u32)
        });
        let mut clusters = Vec::new();
        if geometry.topology == Topology::Triangles && !indices.is_empty() {
            let (first, words) = (self.data.indices.len() as u32, &self.data.vertices[first_word..]);
            clusters = clusters::sort(&mut indices, first, words, layout, geometry.is_blended);
        }
        let primitive = Primitive {
            topology: geometry.topology,
            layout,
            first_word: first_word as u32,
            vertex_count: count as u32,
            indices: self.push_indices(&indices),
            material: geometry.material,
            middle,
            bounds: OrientedBox::from_corners(min - middle, max - middle),
            clusters,
            run,
            first_morph,
            morph_reaches,
            is_outline: false,
            property_maps: geometry.property_maps.into(),
        };
        let outline = (!geometry.outline.is_empty()).then(|| {
            let indices = self.push_indices(&geometry.outline);
            Primitive {
                topology: Topology::Lines,
                indices,
                clusters: Vec::new(),
                is_outline: true,
                ..primitive.clone()
            }
        });
        self.primitives.extend([primitive].into_iter().chain(outline));
        Ok(first..self.primitives.len())
    }

    fn push_indices(&mut self, indices: &[u32]) -> Range<u32> {
        let first = self.data.indices.len() as u32;
        self.data.indices.extend_from_slice(indices);
        first..self.data.indices.len() as u32
    }

    /// Gives how far the target moves a vertex at most.
    fn push_morph(
        &mut self,
        target: &[Option<Elements>; 2],
        count: usize,
        sources: impl Iterator<Item = usize>,
    ) -> Result<f64> {
        let morphs = &mut self.data.morphs;
        ensure!(16 * morphs.len() + 32 * count <= MAX_MORPH_BYTES, "its morph targets take over 128 MiB");
        self.claim.grow(2 * 32 * count)?;
        let mut reach = 0f64;
        for i in sources {
            let shifts =
                target.each_ref().map(|shifts| shifts.as_ref().map_or(DVec3::ZERO, |shifts| shifts.get(i).into()));
            reach = reach.max(shifts[0].length());
            morphs.extend(shifts.map(|shift| shift.as_vec3().extend(0.0).to_array()));
        }
        Ok(reach)
    }

    pub(crate) fn finish(mut self, rig: Rig) -> Model {
        let rest = rig.pose([]);
        for Part { primitive, node, .. } in &self.parts {
            self.primitives[*primitive].run.inspect(|&run| self.features.place_run(run, rest.transforms[*node]));
        }
        let sphere = super::framing::sphere(&self.parts, &self.primitives, &self.splats, (&rig, &rest));

        let Self { parts, primitives, materials, splats, data, .. } = self;
        let features = self.features.finish();
        let copy_count = parts.iter().map(|part| part.instances.as_ref().map_or(1, |copies| copies.len())).sum();
        let byte_size = 4 * (data.vertices.len() + data.indices.len())
            + size_of_val(&data.morphs[..])
            + data.images.iter().flatten().map(|level| level.pixels.len()).sum::<usize>()
            + copy_count * size_of::<super::Instance>()
            + primitives
                .iter()
                .map(|own| size_of_val(own) + own.clusters.iter().map(Cluster::byte_size).sum::<usize>())
                .sum::<usize>()
            + size_of_val(&materials[..])
            + splats.iter().map(|(splats, _)| splats.byte_size()).sum::<usize>()
            + rig.byte_size()
            + features.byte_size();
        Model {
            parts,
            primitives,
            materials,
            splats,
            rig,
            rest: Arc::new(rest),
            features: Arc::new(features),
            sphere,
            is_z_up: false,
            offset: DVec3::ZERO,
            copyright: String::new(),
            copy_count,
            data: Staged::new(data),
            byte_size,
        }
    }
}
