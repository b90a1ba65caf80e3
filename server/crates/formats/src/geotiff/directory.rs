//! The tags of TIFF and BigTIFF, read from whatever parts of the file are at hand.

use std::ops::Range;

use bytes::Bytes;

use crate::{FormatError, invalid};

const MAX_DIRECTORIES: usize = 64;
const MAX_VALUE_BYTES: u64 = 1 << 20;
const MAX_TAGS: u64 = 1024;

/// Parts of a file, each with its offset.
pub struct Excerpt {
    pub file_length: u64,
    pub parts: Vec<(u64, Bytes)>,
}

/// Why parsing stopped.
#[derive(Debug)]
pub enum Halt {
    /// Add these bytes to the excerpt, and parse again.
    Lacks(Range<u64>),
    Fault(FormatError),
}

impl From<FormatError> for Halt {
    fn from(error: FormatError) -> Self {
        Self::Fault(error)
    }
}

pub(super) type Parsed<T> = Result<T, Halt>;

impl Excerpt {
    pub fn get(&self, range: &Range<u64>) -> Option<Bytes> {
        self.parts.iter().find_map(|(start, bytes)| {
            let (from, to) = (range.start.checked_sub(*start)?, range.end.checked_sub(*start)?);
            (to <= bytes.len() as u64).then(|| bytes.slice(from as usize..to as usize))
        })
    }

    fn read(&self, start: u64, length: u64) -> Parsed<Bytes> {
        let range = start..start.saturating_add(length);
        if range.end > self.file_length {
            return Err(invalid!("is cut short: its tags reach byte {} of {}", range.end, self.file_length).into());
        }
        self.get(&range).ok_or(Halt::Lacks(range))
    }
}

pub(super) fn unsigned(bytes: &[u8], is_big_endian: bool) -> u64 {
    let push = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
    if is_big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) }
}

/// Where a tag's values lie. Those that locate chunks can run to megabytes, and are read a part at a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Table {
    start: u64,
    pub count: u64,
    width: u64,
    is_real: bool,
    is_big_endian: bool,
}

impl Table {
    pub fn bytes_of(&self, entries: Range<u64>) -> Range<u64> {
        let offset = |entry: u64| self.start.saturating_add(entry.min(self.count).saturating_mul(self.width));
        offset(entries.start)..offset(entries.end)
    }

    pub fn integers(&self, bytes: &[u8]) -> Vec<u64> {
        bytes.chunks_exact(self.width as usize).map(|entry| unsigned(entry, self.is_big_endian)).collect()
    }
}

/// The tags of one image. One that is absent reads as empty.
pub(super) struct Directory<'a> {
    file: &'a Excerpt,
    pub(super) is_big_endian: bool,
    tags: Vec<(u16, Table)>,
}

impl<'a> Directory<'a> {
    /// At least one.
    pub(super) fn all(file: &'a Excerpt) -> Parsed<Vec<Self>> {
        let head = file.read(0, file.file_length.min(16))?;
        let (is_big_endian, word) = layout(&head).ok_or_else(|| invalid!("is not a TIFF file"))?;
        let number = |bytes: &[u8]| unsigned(bytes, is_big_endian);
        let (count_width, tag_width) = (if word == 4 { 2 } else { 8 }, 4 + 2 * word);
        let (mut next, mut seen, mut all) = (number(&file.read(word, word)?), Vec::new(), Vec::new());
        while all.is_empty() || next != 0 && !seen.contains(&next) && all.len() < MAX_DIRECTORIES {
            seen.push(next);
            let count = number(&file.read(next, count_width)?);
            if count > MAX_TAGS {
                return Err(invalid!("is corrupt: an image has {count} tags").into());
            }
            let first = next + count_width;
            let bytes = file.read(first, count * tag_width + word)?;
            let tag = |(tag, i): (&[u8], u64)| {
                let (kind, (count, value)) = (number(&tag[2..4]), tag[4..].split_at(word as usize));
                let width = match kind {
                    3 | 8 => 2,
                    4 | 9 | 11 | 13 => 4,
                    5 | 10 | 12 | 16..=18 => 8,
                    _ => 1,
                };
                let count = number(count);
                let start = if count <= word / width { first + i * tag_width + 4 + word } else { number(value) };
                (
                    number(&tag[..2]) as u16,
                    Table { start, count, width, is_real: matches!(kind, 11 | 12), is_big_endian },
                )
            };
            let (tags, link) = bytes.split_at((count * tag_width) as usize);
            let tags = tags.chunks_exact(tag_width as usize).zip(0..).map(tag).collect();
            all.push(Self { file, is_big_endian, tags });
            next = number(link);
        }
        Ok(all)
    }

    pub(super) fn table(&self, tag: u16) -> Option<Table> {
        self.tags.iter().find(|(own, table)| *own == tag && table.count > 0).map(|(_, table)| *table)
    }

    pub(super) fn bytes(&self, tag: u16) -> Parsed<Bytes> {
        let Some(table) = self.table(tag) else { return Ok(Bytes::new()) };
        if table.count > MAX_VALUE_BYTES / table.width {
            return Err(invalid!("tag {tag} is over {} MiB", MAX_VALUE_BYTES >> 20).into());
        }
        self.file.read(table.start, table.count * table.width)
    }

    pub(super) fn integers(&self, tag: u16) -> Parsed<Vec<u64>> {
        let bytes = self.bytes(tag)?;
        Ok(self.table(tag).map(|table| table.integers(&bytes)).unwrap_or_default())
    }

    pub(super) fn integer(&self, tag: u16, default: u64) -> Parsed<u64> {
        Ok(self.integers(tag)?.first().copied().unwrap_or(default))
    }

    pub(super) fn reals(&self, tag: u16) -> Parsed<Vec<f64>> {
        let table = self.table(tag);
        let real = |bits: u64| match table {
            Some(Table { is_real: true, width: 4, .. }) => f32::from_bits(bits as u32).into(),
            Some(Table { is_real: true, .. }) => f64::from_bits(bits),
            _ => bits as f64,
        };
        Ok(self.integers(tag)?.into_iter().map(real).collect())
    }

    pub(super) fn text(&self, tag: u16) -> Parsed<String> {
        Ok(crate::reader::text(&self.bytes(tag)?).into_owned())
    }
}

/// Whether it is big-endian, and the width of an offset.
pub(super) fn layout(head: &[u8]) -> Option<(bool, u64)> {
    match head.get(..4)? {
        b"II*\0" => Some((false, 4)),
        b"MM\0*" => Some((true, 4)),
        b"II+\0" => Some((false, 8)),
        b"MM\0+" => Some((true, 8)),
        _ => None,
    }
}
