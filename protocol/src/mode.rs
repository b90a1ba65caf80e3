//! The shape of the world: the scene's `mode`, `projection` and `morph`.

use farglobe_geo::{Map, Projection};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Scene, Within};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Mode {
    #[default]
    #[serde(rename = "3d")]
    Globe,
    #[serde(rename = "columbus")]
    Columbus,
    #[serde(rename = "2d")]
    Map,
}

impl Mode {
    pub fn name(self) -> &'static str {
        match self {
            Self::Globe => "3d",
            Self::Columbus => "columbus",
            Self::Map => "2d",
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum MapProjection {
    #[default]
    Geographic,
    WebMercator,
}

/// Part of the way from the scene's `mode` to another.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Morph {
    /// The `mode` as it was written.
    #[serde(skip)]
    pub from: Mode,
    pub to: Mode,
    pub fraction: Within<0, 1>,
}

impl Morph {
    /// How much of a mode there is in it, from 0 to 1.
    pub fn share_of(self, mode: Mode) -> f64 {
        f64::from(self.from == mode) * (1.0 - self.fraction.0) + f64::from(self.to == mode) * self.fraction.0
    }
}

impl Scene {
    /// The same scene, wholly in one mode.
    pub fn in_mode(&self, mode: Mode) -> Self {
        let mut scene = self.clone();
        (scene.mode, scene.morph) = (mode, None);
        scene
    }

    /// What takes places to world space.
    pub fn world(&self) -> Projection {
        let map = match self.projection {
            MapProjection::Geographic => Map::Geographic,
            MapProjection::WebMercator => Map::WebMercator,
        };
        Projection::new(
            self.body,
            map,
            self.morph.map_or(f64::from(self.mode == Mode::Globe), |on| on.share_of(Mode::Globe)),
        )
    }

    /// Leaves a `morph` only where it is between its ends. Columbus view's rules hold there, so that becomes the `mode`.
    pub(crate) fn settle_mode(&mut self) {
        (self.mode, self.morph) = match self.morph {
            Some(Morph { to, fraction: Within(1.0), .. }) => (to, None),
            Some(morph) if morph.fraction.0 > 0.0 && morph.to != self.mode => {
                (Mode::Columbus, Some(Morph { from: self.mode, ..morph }))
            }
            _ => (self.mode, None),
        };
    }
}
