//! A tileset as it is written, with the drafts of 1.1 that were extensions of 1.0.

use std::collections::BTreeMap;

use glam::DMat4;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Bounds, Group, Implicit, Link, Metadata, Rare, Refine, Tile};

type Text = Box<RawValue>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct TilesetJson {
    pub(super) asset: AssetJson,
    pub(super) geometric_error: Option<f64>,
    pub(super) root: Option<Tile>,
    pub(super) schema: Option<Text>,
    pub(super) schema_uri: Option<String>,
    pub(super) metadata: Option<Text>,
    pub(super) groups: Vec<Text>,
    pub(super) extensions: TilesetExtensions,
    pub(super) extensions_required: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct AssetJson {
    pub(super) version: Value,
    pub(super) gltf_up_axis: Option<String>,
}

#[derive(Default, Deserialize)]
pub(super) struct TilesetExtensions {
    #[serde(rename = "3DTILES_metadata")]
    pub(super) metadata: Option<DraftMetadata>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct DraftMetadata {
    pub(super) schema: Option<Text>,
    pub(super) schema_uri: Option<String>,
    pub(super) tileset: Option<Text>,
    #[serde(deserialize_with = "named_or_listed")]
    pub(super) groups: Vec<(String, Text)>,
}

fn named_or_listed<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, Text)>, D::Error> {
    let text = Text::deserialize(deserializer)?;
    let groups = match text.get().starts_with('[') {
        true => serde_json::from_str::<Vec<Text>>(text.get())
            .map(|all| all.into_iter().map(|g| (String::new(), g)).collect()),
        false => serde_json::from_str::<BTreeMap<String, Text>>(text.get()).map(Vec::from_iter),
    };
    groups.map_err(serde::de::Error::custom)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TileJson {
    bounding_volume: Bounds,
    viewer_request_volume: Option<Box<Bounds>>,
    geometric_error: Option<f64>,
    refine: Option<Refine>,
    transform: Option<[f64; 16]>,
    content: Option<ContentJson>,
    contents: Option<Vec<ContentJson>>,
    children: Option<Box<[Tile]>>,
    implicit_tiling: Option<Box<Implicit>>,
    metadata: Option<Text>,
    extensions: Option<Extensions>,
}

/// Of a tile or of its content.
#[derive(Default, Deserialize)]
struct Extensions {
    #[serde(rename = "3DTILES_implicit_tiling")]
    implicit_tiling: Option<Box<Implicit>>,
    #[serde(rename = "3DTILES_multiple_contents")]
    multiple_contents: Option<MultipleContents>,
    #[serde(rename = "3DTILES_metadata")]
    metadata: Option<Text>,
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
    metadata: Option<Text>,
    group: Option<Group>,
    extensions: Option<Extensions>,
}

/// In the draft, one object names a content's group, and may be its metadata too.
#[derive(Default, Deserialize)]
struct DraftContent {
    class: Option<String>,
    group: Option<Group>,
}

impl ContentJson {
    fn into_link(self) -> Option<Link> {
        let uri = self.uri.or(self.url).filter(|uri| !uri.trim().is_empty())?;
        let text = self.extensions.and_then(|extensions| extensions.metadata);
        let draft: DraftContent =
            text.as_ref().and_then(|text| serde_json::from_str(text.get()).ok()).unwrap_or_default();
        let (own, group) = (self.metadata.or(text.filter(|_| draft.class.is_some())), self.group.or(draft.group));
        let has_any = own.is_some() || group.is_some();
        Some(Link {
            uri: uri.into(),
            metadata: has_any.then(|| Box::new((own.map_or(Metadata::None, Metadata::Text), group))),
        })
    }
}

impl From<TileJson> for Tile {
    fn from(tile: TileJson) -> Self {
        let extensions = tile.extensions.unwrap_or_default();
        let several = tile.contents.or(extensions.multiple_contents.map(|extension| extension.contents));
        let rare = Rare {
            transform: tile.transform.as_ref().map(DMat4::from_cols_array),
            request_bounds: tile.viewer_request_volume,
            implicit: tile.implicit_tiling.or(extensions.implicit_tiling),
            metadata: tile.metadata.or(extensions.metadata).map_or(Metadata::None, Metadata::Text),
        };
        let is_plain =
            matches!(rare, Rare { transform: None, request_bounds: None, implicit: None, metadata: Metadata::None });
        Self {
            bounds: tile.bounding_volume,
            geometric_error: tile.geometric_error,
            refine: tile.refine,
            contents: tile
                .content
                .into_iter()
                .chain(several.into_iter().flatten())
                .filter_map(ContentJson::into_link)
                .collect(),
            children: tile.children.unwrap_or_default(),
            rare: (!is_plain).then(|| Box::new(rare)),
        }
    }
}
