//! The globe's `imagery`: layers, each a source and the settings that all layers have.

mod geotiff;
mod services;
mod template;

use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

pub use geotiff::GeoTiff;
pub use services::{ArcGis, SCENE_TIME, Wms, WmsVersion, Wmts};
pub use template::{Placeholder, Template, TileScheme, Xyz};

use super::terrain::Nothing;
use crate::object::members::{Members, Part, schema_of, text_of};
use crate::parse::error_at;
use crate::values::{ranged, whole};
use crate::{Bounds, Color, Headers, Within};

pub const MAX_LEVEL: u32 = 30;

ranged!(gamma, 0.01, 100.0);

crate::object::names! {
    Split { None, Left, Right }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Imagery {
    pub kind: Arc<Kind>,
    pub settings: Settings,
}

/// Declares each `type`, with the members that only it has.
macro_rules! kinds {
    ($($name:literal => $variant:ident($members:ty)),+ $(,)?) => {
        /// Where a layer's pictures come from.
        #[derive(Debug, Clone, PartialEq, Eq, Hash)]
        pub enum Kind {
            $($variant($members)),+
        }

        const TYPES: &[(&str, Part)] = &[$(($name, <$members>::json_schema)),+];

        impl Kind {
            fn read<E: Error>(name: &str, members: &mut Members) -> Result<Option<Self>, E> {
                Ok(match name {
                    $($name => Some(Self::$variant(members.part()?)),)+
                    _ => None,
                })
            }
        }
    };
}

kinds! {
    "builtin" => Builtin(Nothing),
    "tms" => Tms(At),
    "xyz" => Xyz(Xyz),
    "single" => Single(At),
    "tilejson" => TileJson(At),
    "wms" => Wms(Wms),
    "wmts" => Wmts(Wmts),
    "arcgis" => ArcGis(ArcGis),
    "pmtiles" => PmTiles(At),
    "mbtiles" => MbTiles(At),
    "geotiff" => GeoTiff(GeoTiff),
}

impl Kind {
    pub fn url(&self) -> Option<&str> {
        match self {
            Self::Builtin(_) => None,
            Self::Tms(at) | Self::Single(at) | Self::TileJson(at) | Self::PmTiles(at) | Self::MbTiles(at) => {
                Some(&at.url)
            }
            Self::Xyz(Xyz { url, .. })
            | Self::Wms(Wms { url, .. })
            | Self::Wmts(Wmts { url, .. })
            | Self::GeoTiff(GeoTiff { url, .. })
            | Self::ArcGis(ArcGis { url, .. }) => Some(url),
        }
    }

    /// Whether its `time` is `"scene"`.
    pub fn follows_the_clock(&self) -> bool {
        matches!(self, Self::Wms(Wms { time, .. }) | Self::Wmts(Wmts { time, .. }) if time.as_deref() == Some(SCENE_TIME))
    }

    fn check<E: Error>(&self) -> Result<(), E> {
        match self {
            Self::Xyz(xyz) => xyz.check(),
            Self::GeoTiff(geotiff) => geotiff.check(),
            Self::Wmts(wmts) if wmts.url.contains('{') => {
                Err(error_at("url", "must name the capabilities; a template of tiles has the type xyz"))
            }
            _ => Ok(()),
        }
    }
}

/// A source that describes itself.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
pub struct At {
    pub url: String,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub show: bool,
    pub headers: Headers,
    pub alpha: Within<0, 1>,
    /// These multiply `alpha` on each side of a globe that has `lighting`.
    pub day_alpha: Within<0, 1>,
    pub night_alpha: Within<0, 1>,
    /// The side of the scene's `splitPosition` on which it is drawn.
    pub split: Split,
    /// Where the layer is drawn. A single picture spans it.
    pub rectangle: Option<Bounds>,
    /// The coarsest of the source's levels to read.
    #[serde(deserialize_with = "whole::<0, MAX_LEVEL, _>")]
    #[schemars(range(min = 0, max = MAX_LEVEL))]
    pub minimum_level: u32,
    /// The finest of the source's levels to read.
    #[serde(deserialize_with = "whole::<0, MAX_LEVEL, _>")]
    #[schemars(range(min = 0, max = MAX_LEVEL))]
    pub maximum_level: u32,
    pub brightness: Within<0, 100>,
    pub contrast: Within<0, 100>,
    /// Degrees by which hues turn.
    pub hue: Within<-360, 360>,
    pub saturation: Within<0, 100>,
    #[serde(deserialize_with = "gamma")]
    #[schemars(range(min = 0.01, max = 100))]
    pub gamma: f64,
    /// Made transparent.
    pub color_to_alpha: Option<Color>,
    /// Each channel must be nearer than this to that of `colorToAlpha`.
    pub color_to_alpha_threshold: Within<0, 1>,
    /// The source is in China's displaced coordinates, and is moved back to WGS84.
    pub gcj02: bool,
    /// Plain text, shown beside the source's own.
    pub credit: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            show: true,
            headers: Headers::default(),
            alpha: Within(1.0),
            day_alpha: Within(1.0),
            night_alpha: Within(1.0),
            split: Split::None,
            rectangle: None,
            minimum_level: 0,
            maximum_level: MAX_LEVEL,
            brightness: Within(1.0),
            contrast: Within(1.0),
            hue: Within(0.0),
            saturation: Within(1.0),
            gamma: 1.0,
            color_to_alpha: None,
            color_to_alpha_threshold: Within(0.004),
            gcj02: false,
            credit: String::new(),
        }
    }
}

impl Imagery {
    pub(super) fn builtin() -> Self {
        Self { kind: Arc::new(Kind::Builtin(Nothing {})), settings: Settings::default() }
    }
}

impl<'de> Deserialize<'de> for Imagery {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = text_of(deserializer)?;
        let mut members = Members::of(&text)?;
        let name = &*members.type_name()?;
        let kind = Kind::read(name, &mut members)?.ok_or_else(|| {
            let known = Vec::from_iter(TYPES.iter().map(|entry| entry.0)).join(", ");
            error_at("type", format!("{name:?} is not supported; this version has {known}"))
        })?;
        let settings: Settings = members.part()?;
        members.finish()?;
        kind.check()?;
        if kind.url().is_none() && !settings.headers.is_empty() {
            return Err(error_at("headers", "need a url"));
        }
        if settings.minimum_level > settings.maximum_level {
            return Err(error_at("minimumLevel", "must not exceed maximumLevel"));
        }
        Ok(Self { kind: Arc::new(kind), settings })
    }
}

impl JsonSchema for Imagery {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Imagery".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let variant =
            |&(name, own): &(&str, Part)| schema_of(name, [own, Settings::json_schema].into_iter(), generator);
        json_schema!({"oneOf": Vec::from_iter(TYPES.iter().map(variant))})
    }
}
