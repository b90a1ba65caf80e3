//! What a still gives beside its picture, or in its place.

use schemars::JsonSchema;
use serde::de::{Error, IntoDeserializer};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Group;
use crate::object::names;

names! {
    Output { Color, Depth, Position, Ecef, Normals, ObjectIds, FeatureIds, Legend, Camera, Report }
    DataFormat { Tiff, Npy }
    /// `Local` is the east, north and up of each pixel's own place.
    NormalAxes { Local, Ecef, Camera }
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Outputs {
    #[serde(deserialize_with = "wanted")]
    #[schemars(with = "Wanted")]
    outputs: Wanted,
    pub data_format: DataFormat,
    pub normal_axes: NormalAxes,
}

/// One name gives that file, and a list a ZIP of them.
#[derive(Debug, Clone, PartialEq, JsonSchema)]
#[schemars(untagged, inline)]
enum Wanted {
    One(Output),
    Several(Vec<Output>),
}

impl Default for Outputs {
    fn default() -> Self {
        Self { outputs: Wanted::One(Output::Color), data_format: DataFormat::Tiff, normal_axes: NormalAxes::Local }
    }
}

impl Group for Outputs {
    const MEMBERS: &[&str] = &["outputs", "dataFormat", "normalAxes"];
}

/// A query has commas where a body has a list.
fn wanted<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Wanted, D::Error> {
    let named = |name: &str| Output::deserialize(IntoDeserializer::<D::Error>::into_deserializer(name));
    match Value::deserialize(deserializer)? {
        Value::String(list) if list.contains(',') => {
            list.split(',').map(named).collect::<Result<_, _>>().map(Wanted::Several)
        }
        Value::String(name) => named(&name).map(Wanted::One),
        list => Vec::deserialize(list).map(Wanted::Several).map_err(D::Error::custom),
    }
}

impl Output {
    /// It has numbers for each pixel.
    pub fn is_grid(self) -> bool {
        !matches!(self, Self::Color | Self::Legend | Self::Camera | Self::Report)
    }
}

impl Outputs {
    /// `None` for an archive.
    pub fn lone(&self) -> Option<Output> {
        if let Wanted::One(output) = self.outputs { Some(output) } else { None }
    }

    /// Each once. An archive also has what it takes to make sense of the rest.
    pub fn list(&self) -> Vec<Output> {
        let mut list = match &self.outputs {
            Wanted::One(output) => return vec![*output],
            Wanted::Several(list) => list.clone(),
        };
        let has_ids = list.contains(&Output::ObjectIds) || list.contains(&Output::FeatureIds);
        list.extend([Output::Camera].into_iter().chain(has_ids.then_some(Output::Legend)));
        list.sort_by_key(|&output| output as u8);
        list.dedup();
        list
    }
}
