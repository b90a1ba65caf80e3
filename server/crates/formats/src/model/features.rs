//! What can be picked and styled in a model. Each such thing has a slot: 0 is nothing, then come the features, and
//! then the vertices of points and of primitives with property attributes.

use std::sync::Arc;

use farglobe_memory::Claim;
use glam::{DAffine3, DVec3, Vec2};
use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::{Attribute, Layout, Mapping, Primitive, Wrap};
use crate::metadata::{Cell, PropertyClass, Table};
use crate::{Bitmap, Result, ensure};

/// Slots travel as floats, which are exact this far.
const MAX_SLOTS: usize = 1 << 24;

#[derive(Default)]
pub struct Features {
    tables: Vec<Table>,
    /// Only those that are drawn, however sparse their ids.
    rows: Vec<Row>,
    runs: Vec<Run>,
    vertex_count: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Row {
    table: Option<u32>,
    id: u32,
}

/// The vertices of one primitive.
#[derive(Default)]
pub(super) struct Run {
    /// How many vertices the runs before it have.
    pub(super) start: u32,
    pub(super) properties: Table,
    /// Each vertex's row in `properties`, unless that is its own number.
    pub(super) source_rows: Vec<u32>,
    /// The slot of each vertex's feature, if it has any.
    pub(super) owners: Vec<u32>,
    /// For points, a copy of their vertices, which styles read.
    pub(super) words: Vec<u32>,
    pub(super) layout: Layout,
    pub(super) middle: DVec3,
    pub(super) model_from_mesh: DAffine3,
}

pub(crate) struct FeaturesBuilder<'a> {
    features: Features,
    slots: FxHashMap<Row, u32>,
    /// Neighbouring vertices mostly share a feature.
    last: Option<(Row, u32)>,
    claim: &'a Claim,
}

impl<'a> FeaturesBuilder<'a> {
    pub(crate) fn new(claim: &'a Claim) -> Self {
        Self { features: Features::default(), slots: FxHashMap::default(), last: None, claim }
    }

    pub(crate) fn add_table(&mut self, table: Table) -> u32 {
        self.features.tables.push(table);
        self.features.tables.len() as u32 - 1
    }

    #[inline]
    pub(crate) fn slot(&mut self, table: Option<u32>, id: u32) -> Result<u32> {
        const CLAIMED_AT_ONCE: usize = 1024;
        let row = Row { table, id };
        if let Some((_, slot)) = self.last.filter(|(last, _)| *last == row) {
            return Ok(slot);
        }
        let rows = &mut self.features.rows;
        let slot = *self.slots.entry(row).or_insert(rows.len() as u32 + 1);
        if slot as usize > rows.len() {
            self.claim.grow(if rows.len().is_multiple_of(CLAIMED_AT_ONCE) { CLAIMED_AT_ONCE * 64 } else { 0 })?;
            rows.push(row);
            ensure!(rows.len() < MAX_SLOTS - super::MAX_VERTICES, "has over {} features", rows.len() - 1);
        }
        self.last = Some((row, slot));
        Ok(slot)
    }

    pub(super) fn add_run(&mut self, run: Run, count: u32) -> usize {
        self.features.runs.push(Run { start: self.features.vertex_count, ..run });
        self.features.vertex_count += count;
        self.features.runs.len() - 1
    }

    pub(super) fn place_run(&mut self, run: usize, model_from_mesh: DAffine3) {
        self.features.runs[run].model_from_mesh = model_from_mesh;
    }

    pub(crate) fn finish(self) -> Features {
        self.features
    }
}

impl Features {
    /// Slot 0 included.
    pub fn slot_count(&self) -> u32 {
        1 + self.rows.len() as u32 + self.vertex_count
    }

    pub fn first_slot(&self, run: usize) -> u32 {
        1 + self.rows.len() as u32 + self.runs[run].start
    }

    pub fn get(&self, slot: u32) -> Feature<'_> {
        let vertex = slot.checked_sub(1 + self.rows.len() as u32).filter(|&vertex| vertex < self.vertex_count);
        let vertex = vertex.map(|vertex| {
            let run = &self.runs[self.runs.partition_point(|run| run.start <= vertex) - 1];
            (run, (vertex - run.start) as usize)
        });
        let owner = vertex.map_or(slot, |(run, index)| run.owners.get(index).copied().unwrap_or(0));
        let row = owner.checked_sub(1).and_then(|index| self.rows.get(index as usize));
        let table = row.and_then(|row| Some((&self.tables[row.table? as usize], row.id as usize)));
        Feature { id: row.map(|row| row.id), table, vertex }
    }

    pub fn byte_size(&self) -> usize {
        let run = |run: &Run| {
            size_of::<Run>()
                + run.properties.byte_size
                + 4 * (run.source_rows.len() + run.owners.len() + run.words.len())
        };
        let tables = self.tables.iter().map(|table| table.byte_size);
        size_of_val(&self.rows[..]) + tables.chain(self.runs.iter().map(run)).sum::<usize>()
    }
}

/// What one slot stands for.
#[derive(Clone, Copy)]
pub struct Feature<'a> {
    id: Option<u32>,
    table: Option<(&'a Table, usize)>,
    vertex: Option<(&'a Run, usize)>,
}

impl<'a> Feature<'a> {
    /// A point that belongs to no feature goes by its own number.
    pub fn id(&self) -> Option<u32> {
        self.id.or(self.own_row().filter(|_| self.is_lone_point()).map(|(_, row)| row as u32))
    }

    pub fn is_lone_point(&self) -> bool {
        self.id.is_none() && self.vertex.is_some_and(|(run, _)| !run.words.is_empty())
    }

    fn own_row(&self) -> Option<(&'a Table, usize)> {
        self.vertex.map(|(run, index)| (&run.properties, run.source_rows.get(index).map_or(index, |&row| row as usize)))
    }

    /// By its name or its semantic.
    pub fn get(&self, name: &str) -> Option<Cell<'a>> {
        self.table.into_iter().chain(self.own_row()).find_map(|(table, row)| table.get(row, name))
    }

    /// `None` if no table has a row for it.
    pub fn properties(&self) -> Option<Map<String, Value>> {
        let mut properties = Map::new();
        self.table.into_iter().chain(self.own_row()).for_each(|(table, row)| table.collect(row, &mut properties));
        (self.table.is_some() || !properties.is_empty()).then_some(properties)
    }

    pub fn classes(&self) -> Vec<&'a str> {
        self.table.map_or_else(Vec::new, |(table, row)| table.classes(row))
    }

    fn point(&self) -> Option<(&'a Run, &'a [u32])> {
        let (run, index) = self.vertex?;
        Some((run, run.words.get(index * run.layout.stride()..).filter(|words| !words.is_empty())?))
    }

    /// A point's position in its file, and in the model's own axes.
    pub fn position(&self) -> Option<[DVec3; 2]> {
        let (run, words) = self.point()?;
        let position = run.middle + DVec3::from([0, 1, 2].map(|i| f64::from(f32::from_bits(words[i]))));
        Some([position, run.model_from_mesh.transform_point3(position)])
    }

    pub fn color(&self) -> Option<[f64; 4]> {
        let (run, words) = self.point()?;
        let color = run.layout.offset(Attribute::Color).map_or(u32::MAX, |at| words[at]);
        Some(color.to_le_bytes().map(|channel| f64::from(channel) / 255.0))
    }

    pub fn normal(&self) -> Option<[f64; 3]> {
        let (run, words) = self.point()?;
        let normal: &[i16] = bytemuck::cast_slice(&words[run.layout.offset(Attribute::Normal)?..][..2]);
        Some([0, 1, 2].map(|i| f64::from(normal[i]) / 32767.0))
    }
}

/// A property whose values are in a texture.
pub(crate) struct PropertyMap {
    pub(crate) name: String,
    pub(crate) class: Arc<PropertyClass>,
    /// RGBA.
    pub(crate) image: Arc<Bitmap>,
    /// Each is less than 4, and together they hold a value of the class.
    pub(crate) channels: Vec<u8>,
    pub(crate) wrap: [Wrap; 2],
    pub(crate) mapping: Mapping,
}

impl Primitive {
    pub fn has_property_maps(&self) -> bool {
        !self.property_maps.is_empty()
    }

    /// The values of its property textures where the two sets of texture coordinates are `uvs`.
    pub fn properties_at(&self, uvs: [[f32; 2]; 2]) -> impl Iterator<Item = (String, Value)> {
        self.property_maps.iter().filter_map(move |map| {
            let PropertyMap { class, image, mapping, .. } = map;
            let uv = mapping.transform.transform_point2(Vec2::from(uvs[mapping.set as usize]));
            let [x, y] = [(0, image.width), (1, image.height)].map(|(axis, side)| {
                let fraction = match map.wrap[axis] {
                    Wrap::Repeat => uv[axis].rem_euclid(1.0),
                    Wrap::Mirror => 1.0 - (uv[axis].rem_euclid(2.0) - 1.0).abs(),
                    Wrap::Clamp => uv[axis],
                };
                ((fraction * side as f32) as u32).min(side - 1) as usize
            });
            let texel = &image.pixels[4 * (y * image.width as usize + x)..];
            let bytes: Vec<u8> = map.channels.iter().map(|&channel| texel[usize::from(channel)]).collect();
            let item = |index| class.item(&bytes, index);
            let raw = class.length.map_or_else(|| item(0), |length| (0..length).map(item).collect());
            Some((map.name.clone(), class.interpret(std::borrow::Cow::Owned(raw))?.into()))
        })
    }
}
