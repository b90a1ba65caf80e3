//! Tile payloads, told apart by their magic bytes.

mod batch_table;
mod feature_table;
mod instanced;
mod points;

use bytes::Bytes;
use farglobe_memory::Claim;

use crate::reader::{Reader, text};
use crate::{Gltf, Instances, Model, Result, Tileset, ensure, invalid, unsupported};

const MAX_NESTING: u32 = 8;
const MAX_PIECES: usize = 10_000;

pub enum TileContent {
    Tileset(Box<Tileset>),
    Pieces(Vec<Piece>),
}

/// One model, drawn once or for each of its instances.
pub struct Piece {
    pub model: Unbuilt,
    pub instances: Option<Instances>,
}

pub enum Unbuilt {
    Gltf(Box<Gltf>),
    Points(Box<Model>),
    /// A glTF in a file of its own.
    Uri(String),
}

impl TileContent {
    /// A point cloud may have `max_vertices` points.
    pub fn parse(bytes: Bytes, max_vertices: usize, claim: &Claim) -> Result<Self> {
        let is_binary = bytes.first_chunk().is_some_and(|magic: &[u8; 4]| magic.iter().all(u8::is_ascii_alphanumeric));
        if is_binary {
            let mut pieces = Vec::new();
            return read_pieces(&bytes, 0, max_vertices, claim, &mut pieces).map(|()| Self::Pieces(pieces));
        }
        ensure!(text(&bytes).starts_with('{'), "is not a tileset, a tile or glTF");
        Ok(match Tileset::parse(&bytes, claim)? {
            Some(tileset) => Self::Tileset(Box::new(tileset)),
            None => Self::Pieces(vec![Piece::from(Gltf::from_json(&bytes, None, claim)?)]),
        })
    }
}

impl From<Gltf> for Piece {
    fn from(gltf: Gltf) -> Self {
        Self { model: Unbuilt::Gltf(Box::new(gltf)), instances: None }
    }
}

fn read_pieces(bytes: &Bytes, depth: u32, max_vertices: usize, claim: &Claim, pieces: &mut Vec<Piece>) -> Result<()> {
    let mut reader = Reader::at(bytes, 0);
    let (magic, [version, _length]) = (reader.take(4)?, reader.read::<[u32; 2]>()?);
    let is_tile = matches!(magic, b"b3dm" | b"i3dm" | b"pnts" | b"cmpt");
    ensure!(!is_tile || version == 1, "is {} of version {version}, not 1", magic.escape_ascii());
    ensure!(pieces.len() < MAX_PIECES, "is a composite of over {MAX_PIECES} tiles");
    match magic {
        b"glTF" => pieces.push(Gltf::from_glb(bytes, claim)?.into()),
        b"b3dm" => pieces.push(batched(bytes, claim)?.into()),
        b"i3dm" => pieces.push(instanced::read(bytes, claim)?),
        b"pnts" => pieces.push(points::read(bytes, max_vertices, claim)?),
        b"cmpt" => {
            ensure!(depth < MAX_NESTING, "nests composites over {MAX_NESTING} deep");
            for index in 0..reader.length()? {
                let mut inner = || {
                    let tile = reader.take(Reader::at(bytes, reader.position + 8).length()?)?;
                    read_pieces(&bytes.slice_ref(tile), depth + 1, max_vertices, claim, pieces)
                };
                inner().map_err(|error| invalid!("inner tile {index}: {error}"))?;
            }
        }
        b"vctr" | b"geom" | b"voxl" => return Err(unsupported(format!("{} content", magic.escape_ascii()))),
        _ => return Err(invalid!("is not a tileset, a tile or glTF")),
    }
    Ok(())
}

fn batched(bytes: &Bytes, claim: &Claim) -> Result<Gltf> {
    // No length is this large, so such a word is JSON or "glTF" that follows one of two shorter, older headers.
    const TEXT: u32 = 0x2200_0000;
    let words: [u32; 4] = Reader::at(bytes, 12).read()?;
    let (header_size, old_count, lengths) = match words {
        [count, json, (TEXT..), _] => (20, count, [0, 0, json, 0]),
        [json, binary, count, (TEXT..)] => (24, count, [0, 0, json, binary]),
        _ => (28, 0, words),
    };
    let mut reader = Reader::at(bytes, header_size);
    let (features, batch) = feature_table::tables(&mut reader, lengths, claim)?;
    let count = features.length("BATCH_LENGTH")?.unwrap_or(old_count as usize);
    let mut gltf = Gltf::from_glb(&bytes.slice(reader.position..), claim)?;
    gltf.offset += features.center()?;
    gltf.batch_table = (count > 0).then(|| batch.read(count, None)).transpose()?;
    Ok(gltf)
}
