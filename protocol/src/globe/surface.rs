//! What is painted on the ground, and how it is seen through or from below.

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::object::{Metres, names, settings};
use crate::values::ranged;
use crate::{Bounds, Color, Within};

const MAX_STOPS: usize = 32;

ranged!(spacing, 0.01, 1e5);

names! {
    Measure { Elevation, Slope }
}

/// Colours over the imagery.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ramp {
    pub by: Measure,
    /// Each is metres or degrees, and the colour there.
    #[serde(deserialize_with = "stops")]
    #[schemars(length(min = 1, max = MAX_STOPS))]
    pub stops: Vec<(Within<-100_000, 100_000>, Color)>,
}

fn stops<'de, D: Deserializer<'de>>(d: D) -> Result<Vec<(Within<-100_000, 100_000>, Color)>, D::Error> {
    let stops = Vec::<(Within<-100_000, 100_000>, Color)>::deserialize(d)?;
    if !(1..=MAX_STOPS).contains(&stops.len()) {
        return Err(D::Error::custom(format!("must hold from 1 to {MAX_STOPS} stops")));
    }
    if !stops.is_sorted_by_key(|(value, _)| value.0) {
        return Err(D::Error::custom("must be in rising order"));
    }
    Ok(stops)
}

/// A near distance and the alpha there, then a far one and its alpha.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "[Metres; 4]")]
pub struct AlphaByDistance(pub [f64; 4]);

impl AlphaByDistance {
    const OPAQUE: Self = Self([0.0, 1.0, 1.0, 1.0]);

    pub fn times(self, alpha: f64) -> Self {
        let [near, at_near, far, at_far] = self.0;
        Self([near, at_near * alpha, far, at_far * alpha])
    }

    pub fn is_opaque(self) -> bool {
        self.0[1].min(self.0[3]) == 1.0
    }
}

impl TryFrom<[Metres; 4]> for AlphaByDistance {
    type Error = &'static str;
    fn try_from(numbers: [Metres; 4]) -> Result<Self, Self::Error> {
        let all @ [near, at_near, far, at_far] = numbers.map(|number| number.0);
        let is_sound = (0.0..far).contains(&near) && [at_near, at_far].iter().all(|alpha| (0.0..=1.0).contains(alpha));
        is_sound
            .then_some(Self(all))
            .ok_or("must be [near, alpha, far, alpha], with near below far and alphas from 0 to 1")
    }
}

settings! {
    #[derive(Copy)]
    Contours {
        /// In metres of height.
        #[serde(deserialize_with = "spacing")]
        #[schemars(range(min = 0.01, max = 1e5))]
        spacing: f64 = 100.0,
        width: Within<0, 100> = Within(1.0),
        color: Color = Color([u8::MAX, 0, 0, u8::MAX]),
    }
    /// The front is the side that faces up.
    #[derive(Copy)]
    Translucency {
        front_face_alpha: Within<0, 1> = Within(1.0),
        front_face_alpha_by_distance: AlphaByDistance = AlphaByDistance::OPAQUE,
        back_face_alpha: Within<0, 1> = Within(1.0),
        back_face_alpha_by_distance: AlphaByDistance = AlphaByDistance::OPAQUE,
        /// Outside it the ground is opaque.
        rectangle: Option<Bounds> = None,
    }
    /// A colour over the ground's underside.
    #[derive(Copy)]
    Underground {
        color: Color = Color::BLACK,
        alpha_by_distance: AlphaByDistance = AlphaByDistance([6378.137, 0.0, 1_275_627.4, 1.0]),
    }
}

impl Translucency {
    /// Of the front and of the back.
    pub fn alphas(&self) -> [AlphaByDistance; 2] {
        [
            self.front_face_alpha_by_distance.times(self.front_face_alpha.0),
            self.back_face_alpha_by_distance.times(self.back_face_alpha.0),
        ]
    }
}
