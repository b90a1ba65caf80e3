//! The scene's `globe`: terrain and imagery.

pub mod imagery;
pub mod terrain;

use schemars::JsonSchema;
use serde::Deserialize;

use imagery::Imagery;
use terrain::Terrain;

use crate::values::ranged;
use crate::{Color, Problem};

pub(crate) const MAX_LAYERS: usize = 32;

ranged!(screen_space_error, 0.25, 1e6);

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Globe {
    pub show: bool,
    pub lighting: bool,
    pub shadows: crate::frame::ShadowMode,
    pub layers: crate::frame::LayerMask,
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
            shadows: crate::frame::ShadowMode::ReceiveOnly,
            layers: crate::frame::LayerMask::FIRST,
            base_color: Color([0, 0, 128, 255]),
            maximum_screen_space_error: 2.0,
            terrain: Terrain::default(),
            imagery: vec![Imagery::builtin()],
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
        self.terrain.check()
    }
}

pub(crate) fn shown() -> bool {
    true
}
