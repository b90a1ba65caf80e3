//! Styles, and features picked out by name.

use std::fmt;

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::Color;
use crate::parse::error_at;
use crate::values::described;

#[derive(Debug, Clone, PartialEq)]
pub struct Style(pub farglobe_style::Style);

described!(Style, {"description": "A style in the 3D Tiles styling language.", "type": "object"});

impl<'de> Deserialize<'de> for Style {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        farglobe_style::Style::parse(&Value::deserialize(deserializer)?).map(Self).map_err(located)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct VectorStyle(pub farglobe_style::Style);

described!(VectorStyle, {"description": "A style in the 3D Tiles styling language, for vector data.", "type": "object"});

impl<'de> Deserialize<'de> for VectorStyle {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        farglobe_style::Style::parse_for_vectors(&Value::deserialize(deserializer)?).map(Self).map_err(located)
    }
}

fn located<E: Error>(error: farglobe_style::StyleError) -> E {
    error_at(&error.member, error.cause)
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ColorBlendMode {
    #[default]
    #[serde(alias = "HIGHLIGHT")]
    Highlight,
    #[serde(alias = "REPLACE")]
    Replace,
    #[serde(alias = "MIX")]
    Mix,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Highlight {
    #[serde(deserialize_with = "sorted")]
    pub features: Vec<FeatureName>,
    pub color: Option<Color>,
}

fn sorted<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<FeatureName>, D::Error> {
    let mut names = Vec::deserialize(deserializer)?;
    names.sort_unstable();
    Ok(names)
}

impl Highlight {
    /// The ids that it names in one content, in order.
    pub fn ids_in(&self, content: u64) -> Vec<u32> {
        let of = |content| {
            let from = self.features.partition_point(|name| name.content < content);
            self.features[from..].iter().take_while(move |name| name.content == content).map(|name| name.id)
        };
        let mut ids: Vec<u32> = of(None).chain(of(Some(content))).collect();
        ids.sort_unstable();
        ids
    }
}

/// Ids count anew in each content of a tileset, so a feature's name also says which it is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FeatureName {
    /// With none, the id in every content.
    pub content: Option<u64>,
    pub id: u32,
}

described!(FeatureName, {
    "description": "A hit's feature, or a featureId in every tile.",
    "oneOf": [{"type": "string", "pattern": "^[0-9a-f]{16}:[0-9]{1,9}$"}, {"type": "integer", "minimum": 0, "maximum": u32::MAX}],
});

impl fmt::Display for FeatureName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.content.iter().try_for_each(|content| write!(f, "{content:016x}:"))?;
        self.id.fmt(f)
    }
}

impl<'de> Deserialize<'de> for FeatureName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let read = |value: Value| match value.as_str() {
            Some(text) => {
                let (content, id) = text.split_once(':')?;
                Some(Self { content: Some(u64::from_str_radix(content, 16).ok()?), id: id.parse().ok()? })
            }
            None => {
                value.as_f64().filter(|&id| f64::from(id as u32) == id).map(|id| Self { content: None, id: id as u32 })
            }
        };
        read(Value::deserialize(deserializer)?).ok_or_else(|| D::Error::custom("must be a hit's feature or featureId"))
    }
}
