//! The header and the directories of a PMTiles archive, version 3.

use std::ops::{Range, RangeInclusive};

use farglobe_geo::TileId;
use farglobe_memory::{Claim, parsed_size};

use crate::reader::Reader;
use crate::unpack::Packing;
use crate::{Result, ensure, invalid, json, unsupported};

/// Of a directory, the metadata or a tile, as stored and once unpacked.
const MAX_PART_BYTES: usize = 16 << 20;
const MAX_LEVEL: u8 = 30;

#[derive(Debug)]
pub struct PmTiles {
    pub root: Range<u64>,
    pub metadata: Range<u64>,
    pub levels: RangeInclusive<u32>,
    /// West, south, east and north, in degrees, and not checked.
    pub bounds: [f64; 4],
    leaves_start: u64,
    tiles_start: u64,
    own_packing: Packing,
    tile_packing: Packing,
}

/// In order of tile number.
pub struct TileDirectory(Vec<Entry>);

struct Entry {
    first_tile: u64,
    /// 0 for another directory.
    tiles: u64,
    bytes: Range<u64>,
}

/// Where in the file to look next.
#[derive(Debug, PartialEq)]
pub enum Lead {
    Tile(Range<u64>),
    Directory(Range<u64>),
}

impl PmTiles {
    /// So much of the file holds the header and the root directory.
    pub const HEAD_BYTES: u64 = 16_384;
    pub const VECTOR_TILES: &str = "holds vector tiles, which are not supported: only PNG, JPEG and WebP tiles are";

    pub fn is_one(head: &[u8]) -> bool {
        head.starts_with(b"PMTiles") || matches!(head, [b'P', b'M', 1 | 2, 0, ..])
    }

    pub fn parse(head: &[u8]) -> Result<Self> {
        ensure!(Self::is_one(head), "is not a PMTiles archive");
        let version: u8 = Reader::at(head, if head[2] == b'T' { 7 } else { 2 }).read()?;
        if version != 3 {
            return Err(unsupported(format!("PMTiles version {version}")));
        }
        let [root, root_length, metadata, metadata_length, leaves_start, _, tiles_start] =
            Reader::at(head, 8).read()?;
        let mut reader = Reader::at(head, 97);
        let [own_packing, tile_packing, kind, first_level, last_level]: [u8; 5] = reader.read()?;
        ensure!(!matches!(kind, 1 | 6), "{}", Self::VECTOR_TILES);
        ensure!(kind != 5, "holds AVIF tiles, which are not supported: only PNG, JPEG and WebP tiles are");
        ensure!(first_level <= last_level && last_level <= MAX_LEVEL, "has levels from {first_level} to {last_level}");
        Ok(Self {
            root: part(root, root_length)?,
            metadata: part(metadata, metadata_length)?,
            levels: first_level.into()..=last_level.into(),
            bounds: reader.read::<[i32; 4]>()?.map(|edge| f64::from(edge) / 1e7),
            leaves_start,
            tiles_start,
            own_packing: packing(own_packing)?,
            tile_packing: packing(tile_packing)?,
        })
    }

    pub fn directory(&self, stored: &[u8], claim: &Claim) -> Result<TileDirectory> {
        let bytes = unpack(self.own_packing, stored, claim)?;
        let mut reader = Reader::at(&bytes, 0);
        let count = varint(&mut reader)?;
        ensure!(count <= bytes.len() as u64 / 4, "a directory has fewer entries than it says");
        claim.grow(count as usize * 2 * size_of::<Entry>())?;
        let mut column = || (0..count).map(|_| varint(&mut reader)).collect::<Result<Vec<_>>>();
        let [steps, runs, lengths, offsets] = [column()?, column()?, column()?, column()?];
        let (mut first_tile, mut end, mut entries) = (0u64, 0u64, Vec::with_capacity(count as usize));
        for (((step, tiles), length), offset) in steps.into_iter().zip(runs).zip(lengths).zip(offsets) {
            let offset = offset.checked_sub(1).unwrap_or(end);
            (first_tile, end) = (first_tile.saturating_add(step), offset.saturating_add(length));
            let section = if tiles == 0 { self.leaves_start } else { self.tiles_start };
            entries.push(Entry { first_tile, tiles, bytes: part(section.saturating_add(offset), length)? });
        }
        Ok(TileDirectory(entries))
    }

    pub fn tile(&self, stored: &[u8], claim: &Claim) -> Result<Vec<u8>> {
        unpack(self.tile_packing, stored, claim)
    }

    /// The `attribution` in the metadata.
    pub fn credit(&self, stored: &[u8], claim: &Claim) -> Result<String> {
        let bytes = unpack(self.own_packing, stored, claim)?;
        claim.grow(parsed_size(&bytes))?;
        Ok(json::<serde_json::Value>(&bytes)?["attribution"].as_str().unwrap_or_default().into())
    }
}

impl TileDirectory {
    /// With no `tile`, towards the first that there is.
    pub fn find(&self, tile: Option<TileId>) -> Option<Lead> {
        let number = tile.map(number_of).or(self.0.first().map(|entry| entry.first_tile))?;
        let entry = self.0[..self.0.partition_point(|entry| entry.first_tile <= number)].last()?;
        match entry.tiles {
            0 => Some(Lead::Directory(entry.bytes.clone())),
            tiles => (number - entry.first_tile < tiles).then(|| Lead::Tile(entry.bytes.clone())),
        }
    }

    pub fn byte_size(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

/// Its place along Hilbert curves through each level in turn.
fn number_of(TileId { level, mut x, mut y }: TileId) -> u64 {
    let mut number = (4u64.pow(level) - 1) / 3;
    for bit in (0..level).rev() {
        let (right, lower) = (x >> bit & 1, y >> bit & 1);
        number += u64::from((3 * right) ^ lower) << (2 * bit);
        if lower == 0 {
            (x, y) = if right == 1 { (!y, !x) } else { (y, x) };
        }
    }
    number
}

fn part(start: u64, length: u64) -> Result<Range<u64>> {
    ensure!(length <= MAX_PART_BYTES as u64, "a tile or directory is over {} MiB", MAX_PART_BYTES >> 20);
    Ok(start..start.checked_add(length).ok_or_else(|| invalid!("an offset is past the end of any file"))?)
}

fn packing(code: u8) -> Result<Packing> {
    match code {
        0 | 1 => Ok(Packing::None),
        2 => Ok(Packing::Gzip),
        3 => Err(unsupported("Brotli compression")),
        4 => Ok(Packing::Zstandard),
        _ => Err(unsupported(format!("compression {code}"))),
    }
}

fn unpack(packing: Packing, stored: &[u8], claim: &Claim) -> Result<Vec<u8>> {
    let bytes = packing.unpack(stored, MAX_PART_BYTES + 1)?;
    part(0, bytes.len() as u64)?;
    claim.grow(bytes.capacity())?;
    Ok(bytes)
}

fn varint(reader: &mut Reader) -> Result<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte: u8 = reader.read()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Err(invalid!("a directory holds a number of over 64 bits"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_are_numbered_as_in_the_specification() {
        let tiles = [(0, 0, 0), (1, 0, 0), (1, 0, 1), (1, 1, 1), (1, 1, 0), (2, 0, 0), (12, 3423, 1763)];
        assert_eq!(tiles.map(|(level, x, y)| number_of(TileId { level, x, y })), [0, 1, 2, 3, 4, 5, 19_078_479]);
    }

    #[test]
    fn damage_gives_an_error_or_a_range_within_the_limit() {
        let mut sound = b"PMTiles\x03".to_vec();
        sound.resize(127, 0);
        sound.extend([3, 0, 1, 4, 1, 2, 0, 9, 8, 7, 1, 0, 1]);
        let find = |bytes: &[u8], x, y| {
            let directory = PmTiles::parse(bytes).ok()?.directory(bytes.get(127..)?, &Claim::unlimited()).ok()?;
            directory.find(Some(TileId { level: 1, x, y }))
        };
        assert_eq!((find(&sound, 0, 1), find(&sound, 1, 1)), (Some(Lead::Tile(9..17)), None));
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..5000 {
            let mut bytes = sound.clone();
            (0..4).for_each(|_| bytes[random.usize(..sound.len())] = random.u8(..));
            bytes.truncate(random.usize(..sound.len() * 4));
            if let Some(Lead::Tile(range) | Lead::Directory(range)) = find(&bytes, 0, 1) {
                assert!(range.end - range.start <= MAX_PART_BYTES as u64);
            }
        }
    }
}
