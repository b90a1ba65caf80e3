//! The JSON of a 3D Tiles tileset, versions 1.0 and 1.1. A tileset may have millions of tiles, so they are small.

mod bounds;
mod implicit;
mod json;
mod subtree;

use std::sync::Arc;

use farglobe_memory::{Claim, parsed_size};
use glam::{DMat4, DVec4};
use serde::Deserialize;
use serde_json::value::RawValue;

pub use bounds::Bounds;
pub use implicit::{Cell as TileCell, Implicit};
use json::TilesetJson;
pub use subtree::{Subtree, UnreadSubtree};

use crate::{Cell, Entity, Result, Schema, ensure, invalid, json, unsupported};

const IS_VOXELS: &str = "is a voxel set, which needs an object of the type voxels";
const SUPPORTED_EXTENSIONS: [&str; 8] = [
    "3DTILES_batch_table_hierarchy",
    "3DTILES_bounding_volume_S2",
    "3DTILES_content_gltf",
    "3DTILES_draco_point_compression",
    "3DTILES_implicit_tiling",
    "3DTILES_metadata",
    "3DTILES_multiple_contents",
    "MAXAR_content_3tz",
];

#[derive(Debug)]
pub struct Tileset {
    /// The error of drawing nothing at all.
    pub geometric_error: f64,
    /// Turns glTF content so that its up is the tile's z. Where this is `None`, the parent tileset's applies.
    pub tile_from_gltf: Option<DMat4>,
    pub root: Tile,
    /// If there is one, `read_metadata` needs what it names.
    pub schema_uri: Option<String>,
    pub schema: Arc<Schema>,
    metadata: Metadata,
    /// The draft knows them by name.
    groups: Vec<(String, Metadata)>,
}

#[derive(Debug, Deserialize)]
#[serde(from = "json::TileJson")]
pub struct Tile {
    pub bounds: Bounds,
    /// Where these two are `None`, the parent's apply.
    pub geometric_error: Option<f64>,
    pub refine: Option<Refine>,
    pub contents: Box<[Link]>,
    pub children: Box<[Tile]>,
    rare: Option<Box<Rare>>,
}

/// What most tiles lack.
#[derive(Debug, Default)]
struct Rare {
    transform: Option<DMat4>,
    request_bounds: Option<Box<Bounds>>,
    implicit: Option<Box<Implicit>>,
    metadata: Metadata,
}

/// One content of a tile.
#[derive(Debug)]
pub struct Link {
    pub uri: Arc<str>,
    /// Its own, and its group.
    metadata: Option<Box<(Metadata, Option<Group>)>>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged)]
enum Group {
    Index(usize),
    Name(String),
}

/// It can be read only once the schema is known.
#[derive(Debug, Default)]
enum Metadata {
    #[default]
    None,
    Text(Box<RawValue>),
    Read(Entity),
}

impl Metadata {
    fn read(&mut self, schema: &Schema, claim: &Claim) -> Result<()> {
        if let Self::Text(text) = self {
            claim.grow(parsed_size(text.get().as_bytes()))?;
            let entity = json(text.get().as_bytes()).and_then(|entity| schema.entity(entity, claim));
            *self = Self::Read(entity.map_err(|error| invalid!("metadata: {error}"))?);
        }
        Ok(())
    }

    fn entity(&self) -> Option<&Entity> {
        if let Self::Read(entity) = self { Some(entity) } else { None }
    }

    fn byte_size(&self) -> usize {
        self.entity().map_or(0, |entity| 256 + entity.table.byte_size)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum Refine {
    #[serde(rename = "REPLACE", alias = "replace")]
    Replace,
    #[serde(rename = "ADD", alias = "add")]
    Add,
}

impl Tileset {
    pub const Y_UP: DMat4 = DMat4::from_cols(DVec4::X, DVec4::Z, DVec4::NEG_Y, DVec4::W);

    /// `None` for JSON that has no root tile.
    pub(crate) fn parse(bytes: &[u8], claim: &Claim) -> Result<Option<Self>> {
        // A tile is at least two objects, and a list of them grows by doubling.
        claim.grow(bytes.len() + bytes.iter().filter(|&&byte| byte == b'{').count() * size_of::<Tile>())?;
        let file: TilesetJson = json(bytes)?;
        let Some(root) = file.root else { return Ok(None) };
        ensure!(!file.extensions_required.iter().any(|name| name == "3DTILES_content_voxels"), "{IS_VOXELS}");
        if let Some(name) = file.extensions_required.iter().find(|name| !SUPPORTED_EXTENSIONS.contains(&&***name)) {
            return Err(unsupported(format!("the required extension {name}")));
        }
        let version = &file.asset.version;
        ensure!(version == "0.0" || version == "1.0" || version == "1.1", "asset.version: must be 1.0 or 1.1");
        let tile_from_gltf = match file.asset.gltf_up_axis.as_deref() {
            Some("X" | "x") => Some(DMat4::from_cols(DVec4::Z, DVec4::Y, DVec4::NEG_X, DVec4::W)),
            Some("Y" | "y") => Some(Self::Y_UP),
            Some("Z" | "z") => Some(DMat4::IDENTITY),
            Some(other) => return Err(invalid!("asset.gltfUpAxis: must be X, Y or Z, not {other:?}")),
            None => None,
        };
        let draft = file.extensions.metadata.unwrap_or_default();
        let schema = file.schema.or(draft.schema).map(|text| Schema::parse(text.get().as_bytes(), claim));
        let groups = file.groups.into_iter().map(|text| (String::new(), text)).chain(draft.groups);
        Ok(Some(Self {
            geometric_error: file.geometric_error.unwrap_or(f64::INFINITY),
            tile_from_gltf,
            root,
            schema_uri: file.schema_uri.or(draft.schema_uri),
            schema: Arc::new(schema.transpose()?.unwrap_or_default()),
            metadata: file.metadata.or(draft.tileset).map_or(Metadata::None, Metadata::Text),
            groups: groups.map(|(name, text)| (name, Metadata::Text(text))).collect(),
        }))
    }

    /// Completes it. `schema` is the one that `schema_uri` names, or else a parent tileset's.
    pub fn read_metadata(&mut self, schema: Option<Arc<Schema>>, claim: &Claim) -> Result<()> {
        self.schema = schema.unwrap_or(self.schema.clone());
        let groups = self.groups.iter_mut().map(|(_, group)| group);
        groups.chain([&mut self.metadata]).try_for_each(|metadata| metadata.read(&self.schema, claim))?;
        self.root.read_metadata(&self.schema, claim)
    }

    pub fn metadata(&self) -> Option<&Entity> {
        self.metadata.entity()
    }

    pub fn group_of(&self, link: &Link) -> Option<&Entity> {
        let group = match link.metadata.as_ref()?.1.as_ref()? {
            Group::Index(index) => self.groups.get(*index),
            Group::Name(name) => self.groups.iter().find(|(other, _)| other == name),
        };
        group?.1.entity()
    }

    pub fn byte_size(&self) -> usize {
        let groups: usize = self.groups.iter().map(|(name, group)| name.len() + group.byte_size()).sum();
        groups + self.metadata.byte_size() + self.schema.byte_size() + self.root.byte_size()
    }
}

impl Tile {
    pub fn transform(&self) -> Option<&DMat4> {
        self.rare.as_ref()?.transform.as_ref()
    }

    pub fn request_bounds(&self) -> Option<&Bounds> {
        self.rare.as_ref()?.request_bounds.as_deref()
    }

    /// If it has one, its contents' URIs are templates.
    pub fn implicit(&self) -> Option<&Implicit> {
        self.rare.as_ref()?.implicit.as_deref()
    }

    pub fn metadata(&self) -> Option<&Entity> {
        self.rare.as_ref()?.metadata.entity()
    }

    fn read_metadata(&mut self, schema: &Schema, claim: &Claim) -> Result<()> {
        let links = self.contents.iter_mut().filter_map(|link| Some(&mut link.metadata.as_mut()?.0));
        links.chain(self.rare.as_mut().map(|rare| &mut rare.metadata)).try_for_each(|m| m.read(schema, claim))?;
        self.apply_semantics();
        self.children.iter_mut().try_for_each(|child| child.read_metadata(schema, claim))
    }

    /// Metadata can give a tile tighter bounds, and another error.
    fn apply_semantics(&mut self) {
        let Some(entity) = self.metadata().cloned() else { return };
        self.bounds = self.bounds.overridden(&entity);
        self.geometric_error = entity.get("TILE_GEOMETRIC_ERROR").and_then(Cell::number).or(self.geometric_error);
    }

    fn byte_size(&self) -> usize {
        /// What the allocator and a count of references add.
        const PER_STRING: usize = 48;
        let link = |link: &Link| {
            size_of::<Link>() + PER_STRING + link.uri.len() + link.metadata.as_ref().map_or(0, |m| 64 + m.0.byte_size())
        };
        let rare = self.rare.as_ref().map_or(0, |rare| 2 * size_of::<Rare>() + rare.metadata.byte_size());
        size_of::<Self>()
            + self.bounds.byte_size()
            + rare
            + self.contents.iter().map(link).chain(self.children.iter().map(Self::byte_size)).sum::<usize>()
    }
}

impl Link {
    pub fn metadata(&self) -> Option<&Entity> {
        self.metadata.as_ref()?.0.entity()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_root(root: &str) -> Result<Option<Tileset>> {
        Tileset::parse(format!(r#"{{"asset": {{"version": "1.0"}}, "root": {root}}}"#).as_bytes(), &Claim::unlimited())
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
