//! Tile payloads, told apart by their magic bytes, and the b3dm wrapper round glTF.

use bytes::Bytes;
use glam::DVec3;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::reader::{Reader, text};
use crate::{BatchTable, Gltf, Result, Tileset, invalid, json, unsupported};

pub enum TileContent {
    Tileset(Box<Tileset>),
    Gltf(Box<Gltf>),
}

impl TileContent {
    pub fn parse(bytes: Bytes) -> Result<Self> {
        #[derive(Deserialize)]
        struct Kind {
            root: Option<IgnoredAny>,
        }
        let gltf = match bytes.get(..4).unwrap_or_default() {
            b"b3dm" => b3dm(&bytes)?,
            b"glTF" => Gltf::from_glb(&bytes)?,
            magic @ (b"i3dm" | b"pnts" | b"cmpt" | b"vctr" | b"geom" | b"subt") => {
                return Err(unsupported(format!("{} content", magic.escape_ascii())));
            }
            _ if !text(&bytes).starts_with('{') => return Err(invalid!("is neither a tileset, b3dm nor glTF")),
            _ if json::<Kind>(&bytes)?.root.is_some() => return Ok(Self::Tileset(Box::new(Tileset::parse(&bytes)?))),
            _ => Gltf::from_json(&bytes, None)?,
        };
        Ok(Self::Gltf(Box::new(gltf)))
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
struct FeatureTable {
    batch_length: Option<Global<u32>>,
    rtc_center: Option<Global<[f64; 3]>>,
}

/// A value given in the JSON or in the binary body after it.
#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Global<T> {
    Inline(T),
    Binary { byte_offset: usize },
}

fn b3dm(bytes: &Bytes) -> Result<Gltf> {
    // No length is this large, so such a word is JSON or "glTF" that follows one of two shorter, older headers.
    const TEXT: u32 = 0x2200_0000;
    let words: [u32; 4] = Reader::at(bytes, 12).read()?;
    let (header_size, old_count, lengths) = match words {
        [count, json, (TEXT..), _] => (20, count, [0, 0, json, 0]),
        [json, binary, count, (TEXT..)] => (24, count, [0, 0, json, binary]),
        _ => (28, 0, words),
    };
    let mut reader = Reader::at(bytes, header_size);
    let [feature_json, feature_binary, batch_json, batch_binary] = lengths.map(|length| reader.take(length as usize));
    let (feature_json, feature_binary, batch_json) = (feature_json?, feature_binary?, batch_json?);

    let table = if text(feature_json).is_empty() { FeatureTable::default() } else { json(feature_json)? };
    let count = match table.batch_length {
        Some(Global::Inline(count)) => count,
        Some(Global::Binary { byte_offset }) => Reader::at(feature_binary, byte_offset).read()?,
        None => old_count,
    };
    let mut gltf = Gltf::from_glb(&bytes.slice(reader.position..))?;
    gltf.offset += match table.rtc_center {
        Some(Global::Inline(center)) => center.into(),
        Some(Global::Binary { byte_offset }) => {
            Reader::at(feature_binary, byte_offset).read::<[f32; 3]>()?.map(f64::from).into()
        }
        None => DVec3::ZERO,
    };
    gltf.features = (count > 0).then(|| BatchTable::parse(count as usize, batch_json, batch_binary?)).transpose()?;
    Ok(gltf)
}
