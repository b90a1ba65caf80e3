//! The scene's `globe`: terrain and imagery.

mod exaggeration;
pub mod imagery;
pub mod surface;
pub mod terrain;

use schemars::JsonSchema;
use serde::Deserialize;

pub use exaggeration::Exaggeration;
use imagery::Imagery;
use surface::{Contours, Ramp, Translucency, Underground};
use terrain::Terrain;

use crate::object::{ClippingPlanes, ClippingPolygons};
use crate::parse::optional_object;
use crate::scene::{Switch, switch};
use crate::values::ranged;
use crate::{Color, Place, Problem};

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
    /// Light glints on what the terrain's water mask marks.
    pub water: bool,
    #[serde(deserialize_with = "optional_object")]
    pub ramp: Option<Ramp>,
    #[serde(deserialize_with = "switch")]
    #[schemars(with = "Switch<Contours>", extend("default" = false))]
    pub contours: Option<Contours>,
    #[serde(deserialize_with = "optional_object")]
    pub translucency: Option<Translucency>,
    /// The camera may pass through the ground, whose underside is drawn.
    #[serde(deserialize_with = "switch")]
    #[schemars(with = "Switch<Underground>", extend("default" = false))]
    pub underground: Option<Underground>,
    #[serde(deserialize_with = "optional_object")]
    pub clipping_planes: Option<ClippingPlanes>,
    /// The planes are in the east, north and up of this place. With none, they are in ECEF.
    pub clipping_origin: Option<Place>,
    #[serde(deserialize_with = "optional_object")]
    pub clipping_polygons: Option<ClippingPolygons>,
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
            water: false,
            ramp: None,
            contours: None,
            translucency: None,
            underground: None,
            clipping_planes: None,
            clipping_origin: None,
            clipping_polygons: None,
        }
    }
}

impl Globe {
    pub fn is_clipped(&self) -> bool {
        self.clipping_planes.as_ref().is_some_and(|all| !all.planes.is_empty())
            || self.clipping_polygons.as_ref().is_some_and(|all| !all.polygons.is_empty())
    }

    /// Its settings, if they let any light through.
    pub fn translucent(&self) -> Option<Translucency> {
        self.translucency.filter(|own| own.alphas().iter().any(|alpha| !alpha.is_opaque()))
    }

    /// Whether it is a closed ball that is seen only from outside, and so hides all that is in it or behind it.
    pub fn is_solid(&self) -> bool {
        self.show && !self.is_clipped() && self.translucent().is_none() && self.underground.is_none()
    }

    pub(crate) fn check(&self) -> Result<(), Problem> {
        if self.base_color.0[3] != u8::MAX {
            return Err(Problem::invalid("globe.baseColor", "must be opaque"));
        }
        if self.imagery.len() > MAX_LAYERS {
            return Err(Problem::invalid("globe.imagery", format!("has more than {MAX_LAYERS} layers")));
        }
        let mut slopes =
            self.ramp.iter().filter(|ramp| ramp.by == surface::Measure::Slope).flat_map(|ramp| &ramp.stops);
        if slopes.any(|(degrees, _)| !(0.0..=90.0).contains(&degrees.0)) {
            return Err(Problem::invalid("globe.ramp.stops", "slopes must be from 0 to 90 degrees"));
        }
        self.terrain.check()
    }
}

pub(crate) fn shown() -> bool {
    true
}
