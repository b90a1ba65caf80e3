//! Packages, written from PKWARE's APPNOTE and the 3D Tiles package specification.

use std::io::{Cursor, Read, Seek, SeekFrom, Write};

use super::fixtures::{Files, file, site};

pub const STORED: u16 = 0;
pub const DEFLATE: u16 = 8;
pub const ZSTANDARD: u16 = 93;

/// `site` as `tileset.json` and `site.glb`, each after `prefix`.
pub fn site_in(prefix: &str, color: [u8; 4]) -> Files {
    let renamed =
        |(path, bytes): (String, _)| file(&format!("{prefix}{}", path.replace("site.json", "tileset.json")), bytes);
    site(color).into_iter().map(renamed).collect()
}

fn compressed(bytes: &[u8], method: u16) -> Vec<u8> {
    match method {
        DEFLATE => {
            let mut packed = Vec::new();
            flate2::read::DeflateEncoder::new(bytes, flate2::Compression::fast()).read_to_end(&mut packed).unwrap();
            packed
        }
        // In two frames, which the format allows.
        ZSTANDARD => (bytes.chunks(bytes.len() / 2 + 1))
            .flat_map(|half| ruzstd::encoding::compress_to_vec(half, ruzstd::encoding::CompressionLevel::Fastest))
            .collect(),
        _ => bytes.into(),
    }
}

/// Each is a value and its width in bytes.
fn fields(fields: &[(u64, usize)]) -> Vec<u8> {
    fields.iter().flat_map(|&(value, width)| value.to_le_bytes().into_iter().take(width)).collect()
}

/// With a `gap` of bytes after each entry, it is ZIP64.
pub fn write_zip(mut out: impl Write + Seek, files: &[(String, Vec<u8>)], method: u16, gap: Option<i64>) {
    let (mut directory, count) = (Vec::new(), files.len() as u64);
    let narrow = |value: u64| if gap.is_some() { u64::MAX } else { value };
    for (name, bytes) in files {
        let (packed, offset, mut crc) = (compressed(bytes, method), out.stream_position().unwrap(), flate2::Crc::new());
        crc.update(bytes);
        let (size, packed_size) = (bytes.len() as u64, packed.len() as u64);
        let wide = |values: &[u64]| match gap {
            Some(_) => [
                fields(&[(1, 2), (8 * values.len() as u64, 2)]),
                values.iter().flat_map(|value| value.to_le_bytes()).collect(),
            ]
            .concat(),
            None => Vec::new(),
        };
        let common = |extra: &[u8]| {
            let (sizes, lengths) = (
                [packed_size, size].map(|size| (narrow(size), 4)),
                [name.len(), extra.len()].map(|length| (length as u64, 2)),
            );
            fields(
                &[&[(63, 2), (0x800, 2), (method.into(), 2), (0, 4), (crc.sum().into(), 4)][..], &sizes, &lengths]
                    .concat(),
            )
        };
        let (local, central) = (wide(&[size, packed_size]), wide(&[size, packed_size, offset]));
        out.write_all(&[b"PK\x03\x04", &common(&local)[..], name.as_bytes(), &local, &packed].concat()).unwrap();
        out.seek(SeekFrom::Current(gap.unwrap_or(0))).unwrap();
        let rest = fields(&[(0, 6), (0, 4), (narrow(offset), 4)]);
        directory.extend([b"PK\x01\x02\x3f\0", &common(&central)[..], &rest, name.as_bytes(), &central].concat());
    }
    let (start, length) = (out.stream_position().unwrap(), directory.len() as u64);
    if gap.is_some() {
        let end = fields(&[(44, 8), (63, 2), (63, 2), (0, 8), (count, 8), (count, 8), (length, 8), (start, 8)]);
        directory
            .extend([b"PK\x06\x06", &end[..], b"PK\x06\x07", &fields(&[(0, 4), (start + length, 8), (1, 4)])].concat());
    }
    let end =
        fields(&[(0, 4), (narrow(count), 2), (narrow(count), 2), (narrow(length), 4), (narrow(start), 4), (0, 2)]);
    out.write_all(&[&directory[..], b"PK\x05\x06", &end].concat()).unwrap();
}

pub fn zip(files: &[(String, Vec<u8>)], method: u16) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_zip(Cursor::new(&mut bytes), files, method, None);
    bytes
}

pub const MEDIA: &str = "CREATE TABLE media (key TEXT PRIMARY KEY, content BLOB)";

pub fn sqlite(schema: &str, files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("package");
    let connection = rusqlite::Connection::open(&path).unwrap();
    connection.execute_batch(schema).unwrap();
    for (key, content) in files {
        connection.execute("INSERT INTO media VALUES (?1, ?2)", (key, content)).unwrap();
    }
    connection.close().unwrap();
    std::fs::read(path).unwrap()
}
