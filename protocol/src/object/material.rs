//! What surfaces and lines are covered with. The defaults are CesiumJS's.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Pixels;
use crate::parse::tagged;
use crate::{Color, Headers, Within};

tagged!(described Material, default None, {
    "color" => Color(Plain),
    "image" => Image(Image),
    "grid" => Grid(Grid),
    "stripe" => Stripe(Stripe),
    "checkerboard" => Checkerboard(Checkerboard),
    "dash" => Dash(Dash),
    "arrow" => Arrow(Plain),
    "glow" => Glow(Glow),
    "outline" => Outline(Outline),
});

/// A material that is for a line.
pub type Stroke = Arc<Material>;
type Count = Within<0, 1_000_000>;

impl Material {
    pub(super) fn suits(&self, is_line: bool) -> bool {
        match self {
            Self::Color(_) => true,
            Self::Image(_) | Self::Grid(_) | Self::Stripe(_) | Self::Checkerboard(_) => !is_line,
            Self::Dash(_) | Self::Arrow(_) | Self::Glow(_) | Self::Outline(_) => is_line,
        }
    }
}

settings! {
    Plain { color: Color = Color::WHITE }
    Grid {
        color: Color = Color::WHITE,
        /// The alpha between its lines.
        cell_alpha: Within<0, 1> = Within(0.1),
        line_count: [Count; 2] = [Within(8.0); 2],
        line_thickness: [Pixels; 2] = [Within(1.0); 2],
        line_offset: [Within<-1, 1>; 2] = [Within(0.0); 2],
    }
    Stripe {
        even_color: Color = Color::WHITE,
        odd_color: Color = Color::BLACK,
        orientation: StripeOrientation = StripeOrientation::Horizontal,
        /// How many stripes there are, of both colours together.
        repeat: Count = Within(2.0),
        offset: Within<-1_000_000, 1_000_000> = Within(0.0),
    }
    Checkerboard {
        even_color: Color = Color::WHITE,
        odd_color: Color = Color::BLACK,
        repeat: [Count; 2] = [Within(2.0); 2],
    }
    Dash {
        color: Color = Color::WHITE,
        gap_color: Color = Color([0; 4]),
        /// Of the whole pattern.
        dash_length: Pixels = Within(16.0),
        /// Sixteen bits, lowest first.
        dash_pattern: u16 = 255,
    }
    Glow {
        color: Color = Color::WHITE,
        glow_power: Within<0, 1> = Within(0.25),
        taper_power: Within<0, 1> = Within(1.0),
    }
    Outline {
        color: Color = Color::WHITE,
        outline_color: Color = Color::BLACK,
        /// Of both sides together.
        outline_width: Pixels = Within(1.0),
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Image {
    pub url: Arc<str>,
    #[serde(default)]
    pub headers: Headers,
    pub repeat: Option<[Count; 2]>,
    /// Multiplies it.
    pub color: Option<Color>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum StripeOrientation {
    Horizontal,
    Vertical,
}
