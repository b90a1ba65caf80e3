//! The light, its shadows, and how its range is brought to the display's.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::object::{Degrees, Metres, names, settings};
use crate::parse::tagged;
use crate::values::whole;
use crate::{Color, Problem, Within};

names! {
    ShadowMode { Enabled, CastOnly, ReceiveOnly, Disabled }
    ToneMapper { PbrNeutral, Aces, Filmic, Reinhard, ModifiedReinhard }
}

impl ShadowMode {
    pub fn casts(self) -> bool {
        matches!(self, Self::Enabled | Self::CastOnly)
    }

    pub fn receives(self) -> bool {
        matches!(self, Self::Enabled | Self::ReceiveOnly)
    }
}

tagged!(described Light, default Some("sun"), { "sun" => Sun(Sunlight), "directional" => Directional(Directional) });

settings! {
    #[derive(Copy)]
    Shadows {
        /// Of each cascade's map, in texels a side.
        #[serde(deserialize_with = "whole::<128, 4096, _>")]
        #[schemars(range(min = 128, max = 4096))]
        size: u32 = 2048,
        maximum_distance: Within<1, 1_000_000> = Within(5000.0),
        /// How much of its colour a shadow leaves a surface.
        darkness: Within<0, 1> = Within(0.3),
        soft: bool = false,
        /// They fade away as the light comes within 6° of the horizon.
        fading: bool = true,
    }
    #[derive(Copy)]
    Hdr {
        exposure: Within<0, 1000> = Within(1.0),
        tone_mapper: ToneMapper = ToneMapper::PbrNeutral,
    }
    Sunlight {
        color: Color = Color::WHITE,
        intensity: Within<0, 1000> = Within(2.0),
    }
    /// It has a `direction`, or else shines along a heading and a pitch at the camera's place.
    Directional {
        /// The way that it shines, in ECEF.
        direction: Option<[Metres; 3]> = None,
        heading: Option<Degrees> = None,
        pitch: Option<Within<-90, 90>> = None,
        color: Color = Color::WHITE,
        intensity: Within<0, 1000> = Within(1.0),
    }
}

impl Light {
    pub(crate) fn check(&self) -> Result<(), Problem> {
        let Self::Directional(Directional { direction, heading, pitch, .. }) = self else { return Ok(()) };
        let cause = match direction {
            None if pitch.is_none() => "is required, or else a pitch",
            Some(_) if heading.is_some() || pitch.is_some() => "takes the place of heading and pitch",
            Some(parts) if parts.iter().all(|part| part.0.abs() < 1e-100) => "must not be zero",
            _ => return Ok(()),
        };
        Err(Problem::invalid("light.direction", cause))
    }
}
