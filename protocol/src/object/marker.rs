//! Points, billboards and labels: things of a size in pixels that face the camera.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::form::forms;
use super::render_state::names;
use super::{Degrees, Length, Pixels};
use crate::{Color, Headers, Within};

/// A distance and its value, then a farther distance and its value.
pub type NearFar = [Length; 4];
type Offset = Within<-10_000, 10_000>;

/// A point of a picture, rightwards and then up from its corner: each a fraction of it, and a number of its own pixels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct HotSpot(pub [[f64; 2]; 2]);

names! {
    /// The side of it that is at its position.
    HorizontalOrigin { Center, Left, Right }
    VerticalOrigin { Center, Bottom, Baseline, Top }
}

forms! {
    #[derive(Default)]
    Marker {
        /// Right and down.
        pixel_offset: Option<[Offset; 2]>,
        scale: Option<Within<0, 1000>>,
        scale_by_distance: Option<Box<NearFar>>,
        translucency_by_distance: Option<Box<NearFar>>,
        pixel_offset_scale_by_distance: Option<Box<NearFar>>,
        /// Nearer than this, only the globe's curve hides it.
        disable_depth_test_distance: Option<Within<0, { i64::MAX }>>,
        /// It gives way to others that declutter and would overlap it, unless its `priority` is higher.
        #[serde(default)] declutter: bool,
        priority: Option<Within<-1_000_000_000_000, 1_000_000_000_000>>,
    }
    #[derive(Default)]
    Anchor { horizontal_origin: Option<HorizontalOrigin>, vertical_origin: Option<VerticalOrigin> }
    #[derive(Default)]
    Point { pixel_size: Option<Pixels>, color: Option<Color>, outline_color: Option<Color>, outline_width: Option<Pixels> }
    /// It has either a `url` or a `pin`.
    #[derive(Default)]
    Billboard {
        /// PNG, JPEG, WebP, GIF or SVG.
        url: Option<Arc<str>>,
        #[serde(default)] headers: Headers,
        pin: Option<Box<Pin>>,
        width: Option<Within<0, 10_000_000>>,
        height: Option<Within<0, 10_000_000>>,
        #[serde(default)] size_in_meters: bool,
        /// Multiplies it.
        color: Option<Color>,
        /// Counter-clockwise.
        rotation: Option<Degrees>,
        /// From KML, in place of its origins.
        #[serde(skip)] hot_spot: Option<Box<HotSpot>>,
    }
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    Pin {
        color: Option<Color>,
        size: Option<Within<1, 512>>,
        /// A few characters, or else the name of a Maki icon.
        text: Option<Arc<str>>,
        symbol: Option<Arc<str>>,
    }
    #[derive(Default)]
    Label {
        text: Arc<str>,
        /// As in CSS, such as `bold 14px sans-serif`.
        font: Option<Font>,
        color: Option<Color>,
        /// Of its halo.
        outline_color: Option<Color>,
        outline_width: Option<Within<0, 64>>,
        background_color: Option<Color>,
        background_padding: Option<[Within<0, 256>; 2]>,
    }
    /// Markers that are near each other on the screen become one, which shows their count.
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    Cluster { pixel_range: Option<Within<1, 1000>>, minimum_cluster_size: Option<Within<2, 1_000_000>>, color: Option<Color> }
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Font {
    /// In CSS pixels.
    pub size: f64,
    pub weight: u16,
    pub is_italic: bool,
    /// As written, with commas between them.
    pub families: Arc<str>,
}

impl Default for Font {
    fn default() -> Self {
        Self { size: 30.0, weight: 400, is_italic: false, families: "sans-serif".into() }
    }
}

impl TryFrom<String> for Font {
    type Error = String;
    fn try_from(css: String) -> Result<Self, String> {
        let (mut font, mut words) = (Self::default(), css.split_whitespace());
        while let Some(word) = words.next() {
            let size = word.split('/').next().unwrap_or_default();
            let pixels = |(unit, each): (&str, f64)| Some(size.strip_suffix(unit)?.parse::<f64>().ok()? * each);
            if let Some(size) =
                [("px", 1.0), ("pt", 4.0 / 3.0), ("rem", 16.0), ("em", 16.0)].into_iter().find_map(pixels)
            {
                let families = Some(Vec::from_iter(words).join(" ")).filter(|families| !families.is_empty());
                let size = Within::<1, 512>::try_from(size).map_err(|cause| format!("its size in pixels {cause}"))?.0;
                return Ok(Self { size, families: families.map_or(font.families, Arc::from), ..font });
            }
            match word {
                "italic" | "oblique" => font.is_italic = true,
                "bold" | "bolder" => font.weight = 700,
                "normal" => {}
                _ => {
                    font.weight = word
                        .parse()
                        .ok()
                        .filter(|weight| (1..=1000).contains(weight))
                        .ok_or_else(|| format!("{word:?} is not a style, a weight or a size"))?
                }
            }
        }
        Err("needs a size, as in \"bold 14px sans-serif\"".into())
    }
}
