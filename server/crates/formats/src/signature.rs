//! Knowing a file by what is in it, whatever it is called.

use std::collections::HashMap;

use serde_json::value::RawValue;

use crate::reader::text;
use crate::{FormatError, invalid, json, xml};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signature {
    Tileset,
    /// One tile of a tileset.
    Tile,
    Gltf,
    /// A voxel set, or a grid from NumPy.
    Voxels,
    GeoJson,
    TopoJson,
    Kml,
    Czml,
    Picture,
    Tiff,
    PmTiles,
    Sqlite,
    Zip,
    TerrainLayer,
    TileMap,
    TileJson,
    Wms,
    Wmts,
    ArcGis,
}

impl Signature {
    /// Enough for `of_binary` and `may_be_text`.
    pub const HEAD_BYTES: usize = 64;

    pub fn of_binary(head: &[u8]) -> Option<Self> {
        Some(match head {
            [b'g', b'l', b'T', b'F', ..] => Self::Gltf,
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Self::Tiff,
            [b'P', b'K', 3, 4, ..] => Self::Zip,
            _ if head.starts_with(b"\x93NUMPY") => Self::Voxels,
            _ if head.starts_with(b"PMTiles") => Self::PmTiles,
            _ if head.starts_with(b"SQLite format 3") => Self::Sqlite,
            _ if [b"b3dm", b"i3dm", b"pnts", b"cmpt"].iter().any(|magic| head.starts_with(*magic)) => Self::Tile,
            _ => image::guess_format(head).ok().filter(image::ImageFormat::reading_enabled).map(|_| Self::Picture)?,
        })
    }

    /// Whether the whole file is worth reading: it may be JSON or XML, or gzipped.
    pub fn may_be_text(head: &[u8]) -> bool {
        head.starts_with(&[0x1f, 0x8b]) || text(head).chars().next().is_none_or(|first| "{[<\u{1e}".contains(first))
    }

    pub fn unknown() -> FormatError {
        invalid!("is no kind of tileset, model, voxels, vector data, terrain, imagery or map service that can be read")
    }

    pub fn of(whole: &[u8]) -> Option<Self> {
        Self::of_binary(whole).or_else(|| Self::of_xml(whole)).or_else(|| Self::of_json(whole))
    }

    fn of_xml(whole: &[u8]) -> Option<Self> {
        Some(match &*xml::root_name(whole)? {
            "kml" | "Document" | "Folder" | "Placemark" | "NetworkLink" | "GroundOverlay" => Self::Kml,
            "TileMap" => Self::TileMap,
            "WMS_Capabilities" | "WMT_MS_Capabilities" => Self::Wms,
            "Capabilities" => Self::Wmts,
            _ => return None,
        })
    }

    fn of_json(whole: &[u8]) -> Option<Self> {
        let text = text(whole);
        let Ok(members) = serde_json::from_str::<HashMap<String, &RawValue>>(&text) else {
            // A sequence of features; or a damaged file, whose own reader can then say what is wrong.
            let head = &text[..text.floor_char_boundary(4096)];
            let signs = [("\"geometricError\"", Self::Tileset), ("\"Feature", Self::GeoJson)];
            let is_czml = head.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'))
                && head.contains("\"id\"");
            return is_czml
                .then_some(Self::Czml)
                .or(signs.iter().find(|sign| head.contains(sign.0)).map(|sign| sign.1));
        };
        let has = |name: &str| members.contains_key(name);
        let word = |name: &str| {
            members.get(name).and_then(|value| json::<String>(value.get().as_bytes()).ok()).unwrap_or_default()
        };
        Some(match &*word("type") {
            "Topology" => Self::TopoJson,
            "Feature" | "FeatureCollection" | "GeometryCollection" => Self::GeoJson,
            _ if has("type") && has("coordinates") => Self::GeoJson,
            _ if members.get("root").is_some_and(|root| root.get().contains("\"3DTILES_content_voxels\"")) => {
                Self::Voxels
            }
            _ if has("root") => Self::Tileset,
            _ if has("asset") || has("meshes") => Self::Gltf,
            _ if ["quantized-mesh", "heightmap"].iter().any(|name| word("format").starts_with(name)) => {
                Self::TerrainLayer
            }
            _ if has("currentVersion") || has("fullExtent") => Self::ArcGis,
            _ if members.get("tiles").is_some_and(|tiles| tiles.get().starts_with('[')) && !has("scene") => {
                Self::TileJson
            }
            _ => return None,
        })
    }
}
