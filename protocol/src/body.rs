//! The scene's `body`, and the defaults that depend on it.

use farglobe_geo::Body;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::imagery::Kind;
use crate::terrain::HeightsAbove;
use crate::{Color, Problem, Scene};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(remote = "Body", rename_all = "camelCase")]
#[schemars(rename = "Body")]
pub(crate) enum BodyName {
    Earth,
    Moon,
    Mars,
}

const ONLY_ON_EARTH: &str = "is only for the body \"earth\"";

impl Scene {
    /// Takes away what only the Earth has, or refuses it if `written` asks for it.
    pub(crate) fn settle_body(&mut self, written: &Value) -> Result<(), Problem> {
        let ground = match self.body {
            Body::Earth => return Ok(()),
            Body::Moon => Color([128, 128, 128, 255]),
            Body::Mars => Color([173, 98, 66, 255]),
        };
        for name in ["atmosphere", "fog", "moon"] {
            if written["environment"].get(name).is_some_and(|value| *value != false) {
                return Err(Problem::invalid(&format!("environment.{name}"), ONLY_ON_EARTH));
            }
        }
        (self.environment.atmosphere, self.environment.fog, self.environment.moon) = (false, None, None);
        let globe = &mut self.globe;
        if globe.terrain.heights_above() == HeightsAbove::Geoid {
            return Err(Problem::invalid("globe.terrain.heightsAbove", format!("\"geoid\" {ONLY_ON_EARTH}")));
        }
        if written["globe"].get("baseColor").is_none() {
            globe.base_color = ground;
        }
        if self.body == Body::Mars && written["globe"].get("imagery").is_none() {
            globe.imagery.clear();
        }
        match globe.imagery.iter().position(|layer| matches!(*layer.kind, Kind::Builtin(_))) {
            Some(i) if self.body == Body::Mars => {
                Err(Problem::invalid(&format!("globe.imagery[{i}].type"), "there is no built-in map of Mars"))
            }
            _ => Ok(()),
        }
    }
}
