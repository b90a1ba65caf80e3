//! The scene's `objects`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Within;
use crate::parse::tagged;

tagged!(described Object, default None, {
    "tileset" => Tileset(Tileset),
});

impl Object {
    pub fn is_shown(&self) -> bool {
        let Self::Tileset(Tileset { show, .. }) = self;
        *show
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Tileset {
    pub url: String,
    #[serde(default = "shown")]
    pub show: bool,
    #[serde(default = "sixteen_pixels")]
    pub maximum_screen_space_error: Within<0, 1_000_000>,
}

pub(crate) fn shown() -> bool {
    true
}

fn sixteen_pixels() -> Within<0, 1_000_000> {
    Within(16.0)
}
