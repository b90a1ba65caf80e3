//! A tileset with `3DTILES_content_voxels`.

use std::collections::HashMap;
use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::sync::Arc;

use farglobe_geo::{Body, Rectangle};
use farglobe_memory::{Claim, parsed_size};
use glam::{DMat3, DMat4, DQuat, DVec3};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Order, VoxelForm, VoxelShape};
use crate::{Implicit, Result, Schema, ensure, invalid, json, unsupported};

const SUPPORTED_EXTENSIONS: [&str; 5] = [
    "3DTILES_bounding_volume_cylinder",
    "3DTILES_content_gltf",
    "3DTILES_content_voxels",
    "3DTILES_implicit_tiling",
    "3DTILES_metadata",
];

pub struct VoxelSet {
    pub shape: VoxelShape,
    /// From the shape's coordinates to the root tile's.
    pub tile_from_shape: DMat4,
    pub transform: DMat4,
    /// With none, the root is the only tile.
    pub implicit: Option<Implicit>,
    /// A template, if it is implicit.
    pub content_uri: Arc<str>,
    /// If there is one, `complete` needs what it names.
    pub schema_uri: Option<String>,
    pub schema: Arc<Schema>,
    pub(crate) class: String,
    pub(crate) order: Order,
    ranges: HashMap<String, [f64; 2]>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SetJson {
    root: RootJson,
    schema: Option<Schema>,
    schema_uri: Option<String>,
    #[serde(default)]
    statistics: Value,
    #[serde(default)]
    extensions: SetExtensions,
    #[serde(default)]
    extensions_required: Vec<String>,
}

#[derive(Default, Deserialize)]
struct SetExtensions {
    #[serde(rename = "3DTILES_metadata", default)]
    metadata: DraftMetadata,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DraftMetadata {
    schema: Option<Schema>,
    schema_uri: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RootJson {
    bounding_volume: VolumeJson,
    transform: Option<[f64; 16]>,
    content: Option<ContentJson>,
    implicit_tiling: Option<Implicit>,
    #[serde(default)]
    children: Vec<IgnoredAny>,
    #[serde(default)]
    extensions: Extensions,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ContentJson {
    #[serde(alias = "url")]
    uri: Arc<str>,
    bounding_volume: Option<VolumeJson>,
    #[serde(default)]
    extensions: Extensions,
}

/// Of a tile, of its content or of a volume.
#[derive(Default, Deserialize)]
struct Extensions {
    #[serde(rename = "3DTILES_implicit_tiling")]
    implicit_tiling: Option<Implicit>,
    #[serde(rename = "3DTILES_content_voxels")]
    voxels: Option<VoxelsJson>,
    #[serde(rename = "3DTILES_bounding_volume_cylinder")]
    cylinder: Option<CylinderJson>,
}

#[derive(Deserialize)]
struct VoxelsJson {
    dimensions: [usize; 3],
    #[serde(default)]
    padding: PaddingJson,
    class: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PaddingJson {
    before: [u8; 3],
    after: [u8; 3],
}

#[derive(Deserialize)]
struct VolumeJson {
    r#box: Option<[f64; 12]>,
    region: Option<[f64; 6]>,
    #[serde(default)]
    extensions: Extensions,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CylinderJson {
    min_radius: f64,
    max_radius: f64,
    height: f64,
    min_angle: Option<f64>,
    max_angle: Option<f64>,
    #[serde(default)]
    translation: [f64; 3],
    rotation: Option<[f64; 4]>,
}

impl VolumeJson {
    fn shape(self) -> Result<(VoxelShape, DMat4)> {
        let (shape, frame) = if let Some(numbers) = self.r#box {
            let axes = DMat3::from_cols_slice(&numbers[3..]);
            let halves = DVec3::from([0, 1, 2].map(|axis| axes.col(axis).length()));
            let turn = axes * DMat3::from_diagonal(halves.recip());
            (VoxelShape::cuboid(halves * 2.0), DMat4::from_mat3_translation(turn, DVec3::from_slice(&numbers)))
        } else if let Some([west, south, east, north, bottom, top]) = self.region {
            let in_radians = west.abs().max(east.abs()) < 6.3 && south.abs().max(north.abs()) < 1.6;
            ensure!(in_radians, "a region's west, south, east and north must be in radians");
            let area = Rectangle::new([west, south.max(-FRAC_PI_2), east, north.min(FRAC_PI_2)]);
            (VoxelShape::region(Rectangle { east: area.east.min(west + TAU), ..area }, [bottom, top]), DMat4::IDENTITY)
        } else if let Some(cylinder) = self.extensions.cylinder {
            let (from, to) = (cylinder.min_angle.unwrap_or(-PI), cylinder.max_angle.unwrap_or(PI));
            let to = if to < from { to + TAU } else { to.min(from + TAU) };
            let min = DVec3::new(cylinder.min_radius.max(0.0), from, -cylinder.height / 2.0);
            let max = DVec3::new(cylinder.max_radius, to, cylinder.height / 2.0);
            let turn = cylinder.rotation.map_or(DQuat::IDENTITY, |parts| DQuat::from_array(parts).normalize());
            let frame = DMat4::from_rotation_translation(turn, cylinder.translation.into());
            (VoxelShape { form: VoxelForm::Cylinder, min, max, body: Body::Earth }, frame)
        } else {
            return Err(invalid!("the bounding volume of voxels must be a box, a region or a cylinder"));
        };
        let is_sound = shape.min.abs().max(shape.max.abs()).max_element() < 1e12 && frame.determinant().is_normal();
        ensure!(is_sound && shape.extent().min_element() > 0.0, "its bounding volume has no inside, or is too large");
        Ok((shape, frame))
    }
}

impl VoxelSet {
    pub(super) fn parse(bytes: &[u8], claim: &Claim) -> Result<Self> {
        claim.grow(parsed_size(bytes))?;
        let SetJson { root, schema, schema_uri, statistics, extensions, extensions_required } = json(bytes)?;
        let Some(ContentJson { uri, bounding_volume, extensions: Extensions { voxels: Some(voxels), .. } }) =
            root.content
        else {
            return Err(invalid!("holds no voxels: its root's content lacks 3DTILES_content_voxels"));
        };
        if let Some(name) = extensions_required.iter().find(|name| !SUPPORTED_EXTENSIONS.contains(&&***name)) {
            return Err(unsupported(format!("the required extension {name}")));
        }
        if !root.children.is_empty() {
            return Err(unsupported("a voxel set that lists its tiles, with no implicit tiling,"));
        }
        let (shape, tile_from_shape) = bounding_volume.unwrap_or(root.bounding_volume).shape()?;
        let range = |(name, known): (&String, &Value)| {
            Some((name.clone(), [known["min"].as_f64()?, known["max"].as_f64()?])).filter(|(_, [min, max])| min <= max)
        };
        let known = statistics["classes"][&voxels.class]["properties"].as_object();
        Ok(Self {
            shape,
            tile_from_shape,
            transform: root.transform.as_ref().map_or(DMat4::IDENTITY, DMat4::from_cols_array),
            implicit: root.implicit_tiling.or(root.extensions.implicit_tiling),
            content_uri: uri,
            schema_uri: schema_uri.or(extensions.metadata.schema_uri),
            schema: Arc::new(schema.or(extensions.metadata.schema).unwrap_or_default()),
            order: order_of(shape.form, &voxels).map_err(|error| invalid!("each tile {error}"))?,
            ranges: known.into_iter().flatten().filter_map(range).collect(),
            class: voxels.class,
        })
    }

    /// `linked` is the schema that `schema_uri` names.
    pub fn complete(mut self, linked: Option<Schema>) -> Result<Self> {
        self.schema = linked.map_or(self.schema, Arc::new);
        ensure!(!self.schema.class(&self.class)?.is_empty(), "the class {:?} has no properties", self.class);
        Ok(self)
    }

    /// The cells of each tile.
    pub fn tile_size(&self) -> [u32; 3] {
        self.order.size
    }

    /// In alphabetical order.
    pub fn property_names(&self) -> Vec<&str> {
        self.schema.class(&self.class).into_iter().flatten().map(|(name, _)| name.as_str()).collect()
    }

    /// The least and the greatest value, if its statistics have them.
    pub fn range(&self, property: &str) -> Option<[f64; 2]> {
        self.ranges.get(property).copied()
    }

    pub fn byte_size(&self) -> usize {
        let names: usize = self.ranges.keys().map(|name| 64 + name.len()).sum();
        size_of::<Self>() + self.content_uri.len() + self.schema.byte_size() + names
    }
}

/// A tile is glTF, whose y is up. That reorders a box and a cylinder, but not a region.
fn order_of(form: VoxelForm, voxels: &VoxelsJson) -> Result<Order> {
    let VoxelsJson { dimensions, padding: PaddingJson { mut before, mut after }, .. } = *voxels;
    if form == VoxelForm::Box {
        std::mem::swap(&mut before[1], &mut after[1]);
    }
    let order = Order::new(dimensions, if form == VoxelForm::Region { [0, 1, 2] } else { [0, 2, 1] }, [before, after])?;
    Ok(if form == VoxelForm::Box { order.reversed(1) } else { order })
}
