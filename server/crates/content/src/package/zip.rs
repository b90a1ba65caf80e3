//! Reading single entries of a ZIP file.

use std::hash::{BuildHasher, RandomState};
use std::io::{Cursor, Read};

use farglobe_memory::Claim;
use rawzip::{CompressionMethod, FileReader, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder, ZipLocator};
use ruzstd::decoding::FrameDecoder;
use ruzstd::decoding::errors::FrameDecoderError;

use super::{Cause, Room, Stored};

pub(super) const MAGIC: &[u8] = b"PK";
/// Enough for a header with its name, extra fields and comment.
const HEADER_BUFFER: usize = rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE;
const FIRST_CAPACITY: usize = 64;

pub(super) struct Zip {
    archive: ZipArchive<Box<dyn ReaderAt + Send + Sync>>,
    /// Sorted by hash, in place of names, so that millions fit. A name is checked when its entry is read.
    entries: Vec<Entry>,
    hasher: RandomState,
    /// The one folder that everything lies in, if there is one.
    top_folder: Option<String>,
    /// The first of the least nested, which is a KMZ's root file.
    kml: Option<String>,
}

struct Entry {
    name_hash: u64,
    place: ZipArchiveEntryWayfinder,
    offset: u64,
    crc: u32,
    method: CompressionMethod,
    is_encrypted: bool,
}

/// Tools write names with backslashes, or after `./`.
fn path_of(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name);
    name.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/")
}

/// What file managers and 3TZ writers add beside the folder that was zipped.
fn is_incidental(path: &str) -> bool {
    path.starts_with('.') || path.starts_with("__MACOSX/") || path == "@3dtilesIndex1@"
}

impl Zip {
    pub(super) fn of(stored: Stored, claim: &Claim) -> Result<Self, Cause> {
        let (length, reader): (_, Box<dyn ReaderAt + Send + Sync>) = match stored {
            Stored::InPlace(asset) => (asset.length, Box::new(FileReader::from(asset.file))),
            Stored::Whole(bytes) => (bytes.len() as u64, Box::new(Cursor::new(bytes))),
        };
        Self::open(reader, length, claim)
    }

    pub(super) fn open(reader: Box<dyn ReaderAt + Send + Sync>, length: u64, claim: &Claim) -> Result<Self, Cause> {
        let mut buffer = vec![0; HEADER_BUFFER];
        let archive = ZipLocator::new()
            .locate_in_reader(reader, &mut buffer, length)
            .map_err(|(_, error)| format!("it is truncated or corrupt: {error}"))?;

        let (mut entries, hasher, mut top_folder) = (Vec::new(), RandomState::new(), None::<Option<String>>);
        let (mut records, mut count, mut kml) = (archive.entries(&mut buffer), 0u64, None::<String>);
        while let Some(record) = records.next_entry().map_err(|error| format!("its directory is corrupt: {error}"))? {
            count += 1;
            if record.is_dir() {
                continue;
            }
            let path = path_of(record.file_path().as_bytes());
            if record.local_header_offset().saturating_add(record.compressed_size_hint()) > length {
                return Err(format!("it is truncated or corrupt: {path} would end past the end of the file").into());
            }
            if !is_incidental(&path) {
                let own = path.split_once('/').map(|(folder, _)| folder);
                top_folder.get_or_insert_with(|| own.map(String::from)).take_if(|top| Some(top.as_str()) != own);
                let depth = |path: &str| path.matches('/').count();
                if path.to_ascii_lowercase().ends_with(".kml")
                    && kml.as_ref().is_none_or(|known| depth(&path) < depth(known))
                {
                    kml = Some(path.clone());
                }
            }
            if entries.len() == entries.capacity() {
                let more = FIRST_CAPACITY.max(entries.len() / 2);
                claim.grow(more * size_of::<Entry>())?;
                entries.reserve_exact(more);
            }
            entries.push(Entry {
                name_hash: hasher.hash_one(path.as_str()),
                place: record.wayfinder(),
                offset: record.local_header_offset(),
                crc: record.crc32(),
                method: record.compression_method(),
                is_encrypted: record.flags().is_encrypted(),
            });
        }
        // Old tools let the count wrap round.
        if count as u16 != archive.entries_hint() as u16 {
            return Err(format!("its directory lists {count} entries, not {}", archive.entries_hint()).into());
        }
        entries.shrink_to_fit();
        entries.sort_by_key(|entry| entry.name_hash);
        Ok(Self { archive, entries, hasher, top_folder: top_folder.flatten(), kml })
    }

    pub(super) fn index_size(&self) -> usize {
        size_of_val(&self.entries[..])
    }

    /// A path may leave out the top folder.
    pub(super) fn full_path(&self, path: &str) -> String {
        match &self.top_folder {
            Some(top) if self.find(path).is_none() => format!("{top}/{path}"),
            _ => path.into(),
        }
    }

    pub(super) fn root_file(&self) -> String {
        let tileset = self.full_path(super::ROOT_FILE);
        self.kml.clone().filter(|_| self.find(&tileset).is_none()).unwrap_or(tileset)
    }

    /// Of several with one name, the last, as when a file has been updated by appending.
    fn find(&self, path: &str) -> Option<&Entry> {
        let hash = self.hasher.hash_one(path);
        let after = self.entries.partition_point(|entry| entry.name_hash <= hash);
        self.entries[..after].last().filter(|entry| entry.name_hash == hash)
    }

    /// Where an entry's header is, and the size of its data, unless it is over `most` bytes once inflated.
    pub(super) fn place_of(&self, path: &str, most: usize) -> Option<(u64, u64)> {
        let entry = self.find(path).filter(|entry| entry.place.uncompressed_size_hint() <= most as u64)?;
        Some((entry.offset, entry.place.compressed_size_hint()))
    }

    /// No bytes where there is no such entry.
    pub(super) fn read(&self, path: &str, room: &Room) -> Result<Vec<u8>, Cause> {
        let Some(listed) = self.find(path) else { return Ok(Vec::new()) };
        if listed.is_encrypted {
            return Err("is encrypted".into());
        }
        let size = room.claim_entry(listed.place.uncompressed_size_hint())?;
        let corrupt = |cause: &dyn std::fmt::Display| format!("its ZIP entry is corrupt: {cause}");
        let entry = self.archive.get_entry(listed.place).map_err(|error| corrupt(&error))?;
        let mut buffer = vec![0; HEADER_BUFFER];
        if path_of(entry.local_header(&mut buffer).map_err(|error| corrupt(&error))?.file_path().as_bytes()) != path {
            return Err(corrupt(&"its header has another name than the directory gives").into());
        }
        let mut bytes = vec![0; size];
        match listed.method {
            CompressionMethod::STORE => fill(&mut bytes, entry.reader()),
            CompressionMethod::DEFLATE => fill(&mut bytes, flate2::read::DeflateDecoder::new(entry.reader())),
            CompressionMethod::ZSTD | CompressionMethod::ZSTD_DEPRECATED => {
                room.scratch.grow(listed.place.compressed_size_hint() as usize)?;
                let mut packed = vec![0; listed.place.compressed_size_hint() as usize];
                fill(&mut packed, entry.reader()).and_then(|()| fill_from_zstd(&mut bytes, &packed, room.scratch))
            }
            other => return Err(format!("has ZIP method {other}; only stored, deflate and Zstandard are read").into()),
        }
        .map_err(|cause| if room.scratch.refusal().is_some() { cause.to_string() } else { corrupt(&cause) })?;
        if rawzip::crc32(&bytes) != listed.crc {
            return Err(corrupt(&"its CRC-32 checksum does not match").into());
        }
        Ok(bytes)
    }
}

const WRONG_SIZE: &str = "its size is not the one that the directory gives";

fn fill(bytes: &mut [u8], mut source: impl Read) -> Result<(), Cause> {
    match source.read_exact(bytes) {
        Ok(()) if source.read(&mut [0])? == 0 => Ok(()),
        Err(error) if error.kind() != std::io::ErrorKind::UnexpectedEof => Err(error.into()),
        _ => Err(WRONG_SIZE.into()),
    }
}

fn fill_from_zstd(bytes: &mut [u8], packed: &[u8], scratch: &Claim) -> Result<(), Cause> {
    let mut decoder = FrameDecoder::new();
    let largest_window = decoder.max_window_size();
    // The decoder allocates the window that a frame asks for, so it gets none until that has been claimed.
    decoder.set_max_window_size(0);
    loop {
        match decoder.decode_all(packed, bytes) {
            Ok(length) if length == bytes.len() => return Ok(()),
            Ok(_) | Err(FrameDecoderError::TargetTooSmall) => return Err(WRONG_SIZE.into()),
            Err(FrameDecoderError::WindowSizeTooBig { requested, max }) if requested <= largest_window => {
                let window = requested.next_power_of_two();
                scratch.grow((window - max) as usize)?;
                decoder.set_max_window_size(window);
            }
            Err(error) => return Err(error.into()),
        }
    }
}
