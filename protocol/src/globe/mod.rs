//! The scene's `globe`: terrain and imagery.

pub mod terrain;

use schemars::JsonSchema;
use serde::Deserialize;

use terrain::Terrain;

use crate::parse::tagged;
use crate::values::{ranged, whole};
use crate::{Bounds, Color, Problem, Within};

const MAX_LAYERS: usize = 32;
const MAX_LEVEL: u32 = 30;

ranged!(screen_space_error, 0.25, 1e6);

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Globe {
    pub show: bool,
    pub lighting: bool,
    pub base_color: Color,
    #[serde(deserialize_with = "screen_space_error")]
    #[schemars(range(min = 0.25, max = 1e6))]
    pub maximum_screen_space_error: f64,
    pub terrain: Terrain,
    /// Bottom first.
    pub imagery: Vec<Imagery>,
}

impl Default for Globe {
    fn default() -> Self {
        Self {
            show: true,
            lighting: false,
            base_color: Color([0, 0, 128, 255]),
            maximum_screen_space_error: 2.0,
            terrain: Terrain::default(),
            imagery: vec![Imagery::Builtin(Builtin { show: true, alpha: opaque() })],
        }
    }
}

impl Globe {
    pub(crate) fn check(&self) -> Result<(), Problem> {
        if self.base_color.0[3] != u8::MAX {
            return Err(Problem::invalid("globe.baseColor", "must be opaque"));
        }
        if self.imagery.len() > MAX_LAYERS {
            return Err(Problem::invalid("globe.imagery", format!("has more than {MAX_LAYERS} layers")));
        }
        for (i, layer) in self.imagery.iter().enumerate() {
            let Imagery::Xyz(xyz) = layer else { continue };
            let fault = |member: &str, cause| Err(Problem::invalid(&format!("globe.imagery[{i}].{member}"), cause));
            let placeholders = ["{z}", "{x}", "{y}"];
            let rest = placeholders.iter().fold(xyz.url.clone(), |url, name| url.replace(name, ""));
            if rest.contains(['{', '}']) || !placeholders.iter().all(|name| xyz.url.contains(name)) {
                return fault("url", "must hold {z}, {x} and {y}, and no other placeholder");
            }
            if xyz.minimum_level > xyz.maximum_level {
                return fault("minimumLevel", "must not exceed maximumLevel");
            }
        }
        Ok(())
    }
}

tagged!(described Imagery, default None, {
    "builtin" => Builtin(Builtin),
    "tms" => Tms(Tms),
    "xyz" => Xyz(Xyz),
    "single" => Single(Single),
});

impl Imagery {
    /// 0 if it is hidden.
    pub fn alpha(&self) -> f64 {
        let (Self::Builtin(Builtin { show, alpha })
        | Self::Tms(Tms { show, alpha, .. })
        | Self::Xyz(Xyz { show, alpha, .. })
        | Self::Single(Single { show, alpha, .. })) = self;
        if *show { alpha.0 } else { 0.0 }
    }
}

fn opaque() -> Within<0, 1> {
    Within(1.0)
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Builtin {
    #[serde(default = "shown")]
    pub show: bool,
    #[serde(default = "opaque")]
    pub alpha: Within<0, 1>,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tms {
    pub url: String,
    #[serde(default = "shown")]
    pub show: bool,
    #[serde(default = "opaque")]
    pub alpha: Within<0, 1>,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Xyz {
    pub url: String,
    #[serde(default, deserialize_with = "whole::<0, MAX_LEVEL, _>")]
    #[schemars(range(min = 0, max = MAX_LEVEL))]
    pub minimum_level: u32,
    #[serde(default = "deepest", deserialize_with = "whole::<0, MAX_LEVEL, _>")]
    #[schemars(range(min = 0, max = MAX_LEVEL))]
    pub maximum_level: u32,
    pub rectangle: Option<Bounds>,
    #[serde(default = "shown")]
    pub show: bool,
    #[serde(default = "opaque")]
    pub alpha: Within<0, 1>,
}

fn deepest() -> u32 {
    MAX_LEVEL
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Single {
    pub url: String,
    pub rectangle: Option<Bounds>,
    #[serde(default = "shown")]
    pub show: bool,
    #[serde(default = "opaque")]
    pub alpha: Within<0, 1>,
}

pub(crate) fn shown() -> bool {
    true
}
