//! A scene with only a short list of its objects, for clients that cannot afford to read them all.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::object::Kind;
use crate::values::whole;
use crate::{Document, Entry};

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OutlineRequest {
    /// Part of an id, in either case, or a whole URL.
    pub filter: String,
    #[serde(deserialize_with = "whole::<0, 1000, _>")]
    #[schemars(range(max = 1000))]
    pub limit: u32,
}

impl Default for OutlineRequest {
    fn default() -> Self {
        Self { filter: String::new(), limit: 100 }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outline {
    /// Without its `objects`.
    scene: Value,
    object_count: usize,
    /// About what they take in the service's memory.
    object_bytes: usize,
    objects: Vec<Listed>,
    /// Whether more pass the filter.
    more: bool,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    id: Arc<str>,
    r#type: String,
    show: bool,
    /// Unless it is a `data:` URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
}

fn url_of(entry: &Entry) -> Option<&str> {
    let url = match &entry.object.kind {
        Kind::Vector(_, vector, _) => vector.url.as_ref(),
        Kind::Voxels(voxels) => voxels.url.as_ref(),
        _ => entry.object.content().map(|content| &content.url),
    };
    url.map(String::as_str).filter(|url| !url.starts_with("data:"))
}

impl Outline {
    /// An object whose id is the filter itself comes first.
    pub fn of(document: &Document, OutlineRequest { filter, limit }: &OutlineRequest) -> Self {
        let (all, part) = (&document.scene().objects, filter.to_lowercase());
        let passes = |entry: &&Arc<Entry>| {
            *entry.id != **filter && (entry.id.to_lowercase().contains(&part) || url_of(entry) == Some(filter))
        };
        let mut found = all.get(filter).into_iter().chain(all.iter().filter(passes));
        let list = |entry: &Arc<Entry>| Listed {
            id: entry.id.clone(),
            r#type: entry.type_name(),
            show: entry.object.is_shown(),
            url: url_of(entry).map(String::from),
        };
        let objects = found.by_ref().take(*limit as usize).map(list).collect();
        let mut scene = document.settings().clone();
        scene.as_object_mut().and_then(|members| members.shift_remove("objects"));
        Self { scene, object_count: all.len(), object_bytes: all.byte_size(), objects, more: found.next().is_some() }
    }
}
