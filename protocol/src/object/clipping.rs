//! Cutting parts of an object away.

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::Metres;
use crate::{Color, Place, Within};

const MAX_PLANES: usize = 64;
const MAX_CORNERS: usize = 20_000;

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ClippingPlanes {
    #[serde(deserialize_with = "planes")]
    #[schemars(length(max = MAX_PLANES))]
    pub planes: Vec<ClippingPlane>,
    /// Cuts what is behind any plane, not only what is behind all.
    #[serde(default)]
    pub union_clipping_regions: bool,
    pub edge_color: Option<Color>,
    pub edge_width: Option<Within<0, 1000>>,
}

/// What its normal points to is kept.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClippingPlane {
    #[serde(deserialize_with = "direction")]
    pub normal: [Metres; 3],
    /// Of the origin from the plane, along the normal.
    pub distance: Metres,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClippingPolygons {
    #[serde(deserialize_with = "polygons")]
    pub polygons: Vec<Vec<Place>>,
    /// Cuts what is outside them all.
    #[serde(default)]
    pub inverse: bool,
}

fn checked<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    d: D,
    holds: impl Fn(&T) -> bool,
    rule: String,
) -> Result<T, D::Error> {
    Some(T::deserialize(d)?).filter(holds).ok_or_else(|| D::Error::custom(rule))
}

fn planes<'de, D: Deserializer<'de>>(d: D) -> Result<Vec<ClippingPlane>, D::Error> {
    checked(d, |planes: &Vec<_>| planes.len() <= MAX_PLANES, format!("may hold {MAX_PLANES} planes at most"))
}

fn direction<'de, D: Deserializer<'de>>(d: D) -> Result<[Metres; 3], D::Error> {
    checked(d, |normal: &[Metres; 3]| normal.iter().any(|part| part.0.abs() > 1e-100), "must not be zero".into())
}

fn polygons<'de, D: Deserializer<'de>>(d: D) -> Result<Vec<Vec<Place>>, D::Error> {
    let holds =
        |all: &Vec<Vec<Place>>| all.iter().all(|one| one.len() >= 3) && all.iter().flatten().count() <= MAX_CORNERS;
    checked(d, holds, format!("each needs three places, and together they may have {MAX_CORNERS}"))
}
