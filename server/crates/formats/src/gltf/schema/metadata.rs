//! Feature ids and their metadata, with the members of the draft `EXT_feature_metadata`.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::TextureUse;
use crate::Schema;
use crate::metadata::TableJson;

objects! {
    #[derive(Default)]
    #[serde(default)]
    Metadata {
        schema: Schema,
        schema_uri: Option<String>,
        property_tables: Vec<TableJson>,
        property_attributes: Vec<PropertyAttributes>,
        property_textures: Vec<PropertyTextures>,
        feature_tables: HashMap<String, TableJson>,
    }
    PropertyAttributes { class: String, #[serde(default)] properties: HashMap<String, PropertyAttribute> }
    PropertyAttribute { attribute: String, offset: Option<Value>, scale: Option<Value> }
    PropertyTextures { class: String, #[serde(default)] properties: HashMap<String, Value> }
    #[derive(Default)]
    #[serde(default)]
    MetadataUses { property_attributes: Vec<usize>, property_textures: Vec<usize> }
    #[derive(Default)]
    #[serde(default)]
    FeatureSets {
        feature_ids: Vec<FeatureSet>,
        feature_id_attributes: Vec<DraftSet>,
        feature_id_textures: Vec<DraftSet>,
    }
    FeatureSet {
        null_feature_id: Option<u32>,
        attribute: Option<u32>,
        texture: Option<TextureUse>,
        property_table: Option<usize>,
    }
    DraftSet { feature_table: String, feature_ids: DraftIds }
    DraftIds {
        attribute: Option<String>,
        #[serde(default)] constant: u32,
        #[serde(default)] divisor: u32,
        texture: Option<TextureUse>,
        #[serde(default)] channels: String,
    }
}
