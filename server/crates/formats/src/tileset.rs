//! The JSON of a 3D Tiles tileset, versions 1.0 and 1.1.

use std::ops::Range;

use farglobe_geo::{OrientedBox, Rectangle, Sphere, Volume};
use glam::{DMat3, DMat4, DVec3, DVec4};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::{FormatError, Result, ensure, invalid, json, unsupported};

/// Required extensions that change nothing about how explicit tiles are drawn.
const HARMLESS_EXTENSIONS: [&str; 4] =
    ["3DTILES_content_gltf", "3DTILES_metadata", "3DTILES_multiple_contents", "MAXAR_content_3tz"];

#[derive(Debug)]
pub struct Tileset {
    /// The error of drawing nothing at all.
    pub geometric_error: f64,
    /// Turns glTF content so that its up is the tile's z. Where this is `None`, the parent tileset's applies.
    pub tile_from_gltf: Option<DMat4>,
    pub root: Tile,
    /// The URIs of all its tiles' contents.
    pub uris: Vec<String>,
}

#[derive(Debug)]
pub struct Tile {
    pub bounds: Bounds,
    pub request_bounds: Option<Bounds>,
    /// Where these two are `None`, the parent's apply.
    pub geometric_error: Option<f64>,
    pub refine: Option<Refine>,
    pub transform: Option<Box<DMat4>>,
    /// Indices into the tileset's `uris`.
    pub contents: Range<usize>,
    pub children: Vec<Tile>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum Refine {
    #[serde(rename = "REPLACE", alias = "replace")]
    Replace,
    #[serde(rename = "ADD", alias = "add")]
    Add,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "BoundsJson")]
pub enum Bounds {
    /// In the tile's own coordinates.
    Local(Volume),
    /// On the Earth, whatever the tile's transform.
    Region { ecef: OrientedBox, heights: [f64; 2] },
}

impl Bounds {
    pub fn in_ecef(&self, ecef_from_tile: &DMat4) -> Volume {
        match self {
            Self::Local(volume) => volume.transformed(ecef_from_tile),
            Self::Region { ecef, .. } => Volume::Box(*ecef),
        }
    }
}

impl Tileset {
    pub const Y_UP: DMat4 = DMat4::from_cols(DVec4::X, DVec4::Z, DVec4::NEG_Y, DVec4::W);

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let file: TilesetJson = json(bytes)?;
        if let Some(name) = file.extensions_required.iter().find(|name| !HARMLESS_EXTENSIONS.contains(&name.as_str())) {
            return Err(unsupported(format!("the required extension {name}")));
        }
        ensure!(matches!(&*file.asset.version, "0.0" | "1.0" | "1.1"), "asset.version: must be 1.0 or 1.1");
        let up_onto_z = match file.asset.gltf_up_axis.as_deref() {
            Some("X" | "x") => Some(DMat4::from_cols(DVec4::Z, DVec4::Y, DVec4::NEG_X, DVec4::W)),
            Some("Y" | "y") => Some(Self::Y_UP),
            Some("Z" | "z") => Some(DMat4::IDENTITY),
            Some(other) => return Err(invalid!("asset.gltfUpAxis: must be X, Y or Z, not {other:?}")),
            None => None,
        };
        let mut uris = Vec::new();
        Ok(Self {
            geometric_error: file.geometric_error.unwrap_or(f64::INFINITY),
            tile_from_gltf: up_onto_z,
            root: Tile::new(file.root, &mut uris)?,
            uris,
        })
    }
}

impl Tile {
    pub fn byte_size(&self) -> usize {
        let own = size_of::<Self>() + size_of::<DMat4>();
        own + self.children.iter().map(Self::byte_size).sum::<usize>()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TilesetJson {
    asset: AssetJson,
    geometric_error: Option<f64>,
    root: TileJson,
    #[serde(default)]
    extensions_required: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AssetJson {
    version: String,
    gltf_up_axis: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TileJson {
    bounding_volume: Bounds,
    viewer_request_volume: Option<Bounds>,
    geometric_error: Option<f64>,
    refine: Option<Refine>,
    transform: Option<Box<[f64; 16]>>,
    content: Option<ContentJson>,
    contents: Option<Vec<ContentJson>>,
    children: Option<Vec<TileJson>>,
    implicit_tiling: Option<IgnoredAny>,
    extensions: Option<TileExtensions>,
}

#[derive(Default, Deserialize)]
struct TileExtensions {
    #[serde(rename = "3DTILES_implicit_tiling")]
    implicit_tiling: Option<IgnoredAny>,
    #[serde(rename = "3DTILES_multiple_contents")]
    multiple_contents: Option<MultipleContents>,
}

#[derive(Deserialize)]
struct MultipleContents {
    #[serde(alias = "content")]
    contents: Vec<ContentJson>,
}

#[derive(Deserialize)]
struct ContentJson {
    uri: Option<String>,
    /// The name before version 1.0.
    url: Option<String>,
}

impl Tile {
    fn new(tile: TileJson, uris: &mut Vec<String>) -> Result<Self> {
        let extensions = tile.extensions.unwrap_or_default();
        if tile.implicit_tiling.or(extensions.implicit_tiling).is_some() {
            return Err(unsupported("implicit tiling"));
        }
        let several = tile.contents.or(extensions.multiple_contents.map(|extension| extension.contents));
        let own = tile.content.into_iter().chain(several.into_iter().flatten()).filter_map(|c| c.uri.or(c.url));
        let first = uris.len();
        uris.extend(own.filter(|uri| !uri.trim().is_empty()));
        Ok(Self {
            bounds: tile.bounding_volume,
            request_bounds: tile.viewer_request_volume,
            geometric_error: tile.geometric_error,
            refine: tile.refine,
            transform: tile.transform.map(|columns| Box::new(DMat4::from_cols_array(&columns))),
            contents: first..uris.len(),
            children: tile.children.into_iter().flatten().map(|child| Self::new(child, uris)).collect::<Result<_>>()?,
        })
    }
}

#[derive(Deserialize)]
struct BoundsJson {
    r#box: Option<[f64; 12]>,
    region: Option<[f64; 6]>,
    sphere: Option<[f64; 4]>,
}

impl TryFrom<BoundsJson> for Bounds {
    type Error = FormatError;
    fn try_from(bounds: BoundsJson) -> Result<Self> {
        if let Some(numbers) = bounds.r#box {
            let (center, half_axes) = (DVec3::from_slice(&numbers), DMat3::from_cols_slice(&numbers[3..]));
            Ok(Self::Local(Volume::Box(OrientedBox { center, half_axes })))
        } else if let Some([west, south, east, north, lowest, highest]) = bounds.region {
            let in_radians = west.abs().max(east.abs()) < 6.3 && south.abs().max(north.abs()) < 1.6;
            ensure!(in_radians, "a region's west, south, east and north must be in radians");
            let (area, heights) = (Rectangle::new([west, south, east, north]), [lowest, highest]);
            Ok(Self::Region { ecef: OrientedBox::around(&area, heights), heights })
        } else if let Some([x, y, z, radius]) = bounds.sphere {
            Ok(Self::Local(Volume::Sphere(Sphere { center: DVec3::new(x, y, z), radius })))
        } else {
            Err(unsupported("a bounding volume with no box, region or sphere"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_root(root: &str) -> Result<Tileset> {
        Tileset::parse(format!(r#"{{"asset": {{"version": "1.0"}}, "root": {root}}}"#).as_bytes())
    }

    #[test]
    fn an_error_names_the_tile() {
        let root = r#"{"boundingVolume": {"sphere": [0,0,0,1]}, "children": [{"boundingVolume": {"region": [8,47,9,48,0,1]}}]}"#;
        let error = with_root(root).unwrap_err().0;
        assert!(error.starts_with("root.children[0].boundingVolume: ") && error.contains("radians"), "{error}");
    }

    #[test]
    fn deep_nesting_is_refused() {
        let open = r#"{"boundingVolume": {"sphere": [0,0,0,1]}, "children": ["#;
        assert!(with_root(&(open.repeat(60) + &"]}".repeat(60))).is_ok());
        assert!(with_root(&(open.repeat(9999) + &"]}".repeat(9999))).unwrap_err().0.contains("recursion limit"));
    }
}
