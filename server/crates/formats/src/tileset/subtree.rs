//! A subtree of an implicit tileset: which tiles, contents and further subtrees exist, and their metadata.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use bytes::Bytes;
use farglobe_memory::{Claim, parsed_size};
use serde::Deserialize;

use super::Implicit;
use crate::metadata::{EntityJson, Table, TableJson};
use crate::reader::Reader;
use crate::{Entity, Result, Schema, ensure, invalid, json};

pub struct Subtree {
    pub(super) tiles: Availability,
    /// For each content of the root tile.
    pub(super) contents: Vec<Availability>,
    pub(super) children: Availability,
    pub metadata: Option<Entity>,
}

pub(super) struct Availability {
    /// Each word with the number of set bits before it. With none, all are as `constant` says.
    words: Vec<(u64, u64)>,
    constant: bool,
    /// With a row for each that is available.
    table: Option<Arc<Table>>,
}

impl Availability {
    pub(super) fn has(&self, place: u64) -> bool {
        self.words.get(place as usize / 64).map_or(self.constant, |(word, _)| word >> (place % 64) & 1 == 1)
    }

    /// How many before `place` are available.
    fn rank(&self, place: u64) -> usize {
        let within = |(word, before): &(u64, u64)| before + u64::from((word & ((1 << (place % 64)) - 1)).count_ones());
        self.words.get(place as usize / 64).map_or(place * u64::from(self.constant), within) as usize
    }

    pub(super) fn metadata(&self, place: u64) -> Option<Entity> {
        Some(Entity { table: self.table.clone()?, row: self.rank(place) })
    }
}

impl Subtree {
    pub fn has_root(&self) -> bool {
        self.tiles.has(0)
    }

    pub fn byte_size(&self) -> usize {
        let size = |all: &Availability| size_of_val(&all.words[..]) + all.table.as_ref().map_or(0, |t| t.byte_size);
        self.contents.iter().chain([&self.tiles, &self.children]).map(size).sum()
    }
}

/// A subtree whose buffers may be in other files.
pub struct UnreadSubtree {
    json: SubtreeJson,
    binary_chunk: Bytes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SubtreeJson {
    #[serde(default)]
    buffers: Vec<BufferJson>,
    #[serde(default)]
    buffer_views: Vec<ViewJson>,
    tile_availability: AvailabilityJson,
    content_availability: Option<OneOrMore>,
    child_subtree_availability: AvailabilityJson,
    #[serde(default)]
    property_tables: Vec<TableJson>,
    tile_metadata: Option<usize>,
    #[serde(default)]
    content_metadata: Vec<usize>,
    subtree_metadata: Option<EntityJson>,
    #[serde(default)]
    extensions: Drafts,
}

#[derive(Default, Deserialize)]
struct Drafts {
    #[serde(rename = "3DTILES_multiple_contents")]
    contents: Option<DraftContents>,
    #[serde(rename = "3DTILES_metadata")]
    tile_metadata: Option<TableJson>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DraftContents {
    content_availability: OneOrMore,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum OneOrMore {
    More(Vec<AvailabilityJson>),
    One(AvailabilityJson),
}

#[derive(Deserialize)]
struct AvailabilityJson {
    #[serde(alias = "bufferView")]
    bitstream: Option<usize>,
    constant: Option<u8>,
}

#[derive(Deserialize)]
struct BufferJson {
    uri: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ViewJson {
    buffer: usize,
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
}

impl UnreadSubtree {
    /// Binary or JSON.
    pub fn parse(bytes: &Bytes, claim: &Claim) -> Result<Self> {
        let (mut text, mut binary) = (&bytes[..], &bytes[..0]);
        if bytes.starts_with(b"subt") {
            let mut reader = Reader::at(bytes, 8);
            let [text_length, binary_length]: [u64; 2] = reader.read()?;
            (text, binary) = (reader.take(text_length as usize)?, reader.take(binary_length as usize)?);
        }
        claim.grow(parsed_size(text))?;
        Ok(Self { json: json(text)?, binary_chunk: bytes.slice_ref(binary) })
    }

    /// The URIs whose bytes `read` needs.
    pub fn references(&self) -> BTreeSet<String> {
        self.json.buffers.iter().filter_map(|buffer| buffer.uri.clone()).collect()
    }

    pub fn read(
        &self,
        implicit: &Implicit,
        schema: &Schema,
        files: &HashMap<String, Bytes>,
        claim: &Claim,
    ) -> Result<Subtree> {
        let json = &self.json;
        let view = |index: usize| {
            let view = json.buffer_views.get(index).ok_or_else(|| invalid!("there is no buffer view {index}"))?;
            let buffer = json.buffers.get(view.buffer).ok_or_else(|| invalid!("there is no buffer {}", view.buffer))?;
            let bytes = buffer.uri.as_ref().and_then(|uri| files.get(uri)).unwrap_or(&self.binary_chunk);
            Reader::at(bytes, view.byte_offset).take(view.byte_length)
        };
        let table = |index: Option<&usize>| {
            let found = |&index: &usize| {
                json.property_tables.get(index).ok_or_else(|| invalid!("there is no property table {index}"))
            };
            index.map(found).transpose()
        };
        let read = |name: &str, json: &AvailabilityJson, count: u64, table: Option<&TableJson>| {
            let mut all = Availability { words: Vec::new(), constant: json.constant == Some(1), table: None };
            if let Some(index) = json.bitstream {
                let bits = view(index)?.get(..count.div_ceil(8) as usize);
                let bits = bits.ok_or_else(|| invalid!("{name} has fewer than {count} bits"))?;
                claim.grow(2 * bits.len())?;
                let mut before = 0;
                // One word more, so that the rank of the end can be asked.
                for bytes in bits.chunks(8).chain([&[][..]]) {
                    let word = bytes.iter().rev().fold(0u64, |word, &byte| word << 8 | u64::from(byte));
                    all.words.push((word, before));
                    before += u64::from(word.count_ones());
                }
            }
            ensure!(
                json.bitstream.is_some() || json.constant.is_some(),
                "{name} has neither a bitstream nor a constant"
            );
            all.table =
                table.map(|table| schema.table(table, all.rank(count), view, claim).map(Arc::new)).transpose()?;
            Ok(all)
        };
        let tile_count = implicit.tiles_above(implicit.subtree_levels);
        let tile_table = table(json.tile_metadata.as_ref())?.or(json.extensions.tile_metadata.as_ref());
        let draft = json.extensions.contents.as_ref().map(|contents| &contents.content_availability);
        let contents = match draft.or(json.content_availability.as_ref()) {
            Some(OneOrMore::More(all)) => &all[..],
            Some(OneOrMore::One(only)) => std::slice::from_ref(only),
            None => &[],
        };
        let content = |(i, all)| read("contentAvailability", all, tile_count, table(json.content_metadata.get(i))?);
        let child_count = 1 << (implicit.axes * implicit.subtree_levels);
        Ok(Subtree {
            tiles: read("tileAvailability", &json.tile_availability, tile_count, tile_table)?,
            contents: contents.iter().enumerate().map(content).collect::<Result<_>>()?,
            children: read("childSubtreeAvailability", &json.child_subtree_availability, child_count, None)?,
            metadata: json.subtree_metadata.clone().map(|entity| schema.entity(entity, claim)).transpose()?,
        })
    }
}
