//! What tilesets and models have in common.

use schemars::JsonSchema;
use serde::Deserialize;

use super::form::forms;
use super::members::Members;
use super::shape::check_motion;
use super::{ClippingPlanes, ClippingPolygons, ColorBlendMode, HeightReference, Highlight, Metres, Spot, Style, Turn};
use crate::globe::{MAX_LAYERS, shown};
use crate::imagery::{Imagery, Split};
use crate::parse::{error_at, object, optional_object};
use crate::scene::{Switch, switch};
use crate::{Color, Headers, Time, Within};

forms! {
    Detail { maximum_screen_space_error: Option<Within<0, 1_000_000>> }
    #[derive(Default)]
    Enlargement {
        /// It is enlarged to span this many CSS pixels.
        minimum_pixel_size: Option<Within<0, 100_000>>,
        maximum_scale: Option<Within<0, 1_000_000_000>>,
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Content {
    pub url: String,
    #[serde(default)]
    pub headers: Headers,
    #[serde(skip)]
    pub spot: Spot,
    #[serde(skip)]
    pub turn: Turn,
    pub scale: Option<Within<0, 1_000_000_000>>,
    /// Into ECEF, column by column.
    pub matrix: Option<Box<[Metres; 16]>>,
    /// East, north and up.
    pub offset: Option<[Metres; 3]>,
    /// Draped over it from above, bottom first.
    #[serde(default)]
    pub imagery: Vec<Imagery>,
    pub style: Option<Style>,
    #[serde(default, deserialize_with = "optional_object")]
    pub highlight: Option<Highlight>,
    /// A tint.
    pub color: Option<Color>,
    #[serde(default)]
    pub color_blend_mode: ColorBlendMode,
    pub color_blend_amount: Option<Within<0, 1>>,
    pub silhouette_size: Option<Within<0, 256>>,
    pub silhouette_color: Option<Color>,
    #[serde(default = "shown")]
    pub show_outline: bool,
    pub outline_color: Option<Color>,
    #[serde(default = "shown")]
    pub back_face_culling: bool,
    #[serde(default, deserialize_with = "object")]
    pub point_cloud_shading: PointCloudShading,
    #[serde(default, deserialize_with = "optional_object")]
    pub clipping_planes: Option<ClippingPlanes>,
    #[serde(default, deserialize_with = "optional_object")]
    pub clipping_polygons: Option<ClippingPolygons>,
    #[serde(default, deserialize_with = "switch")]
    #[schemars(with = "Switch<Animation>", extend("default" = false))]
    pub animation: Option<Animation>,
}

impl Content {
    pub fn new(url: &str) -> Self {
        Self::deserialize(serde_json::json!({"url": url})).expect("all else has a default")
    }

    pub(super) fn read<E: serde::de::Error>(members: &mut Members, needs_place: bool) -> Result<Box<Self>, E> {
        let content = Box::new(Self { spot: members.part()?, turn: members.part()?, ..members.part()? });
        if needs_place && content.spot.position.is_none() && content.matrix.is_none() {
            return Err(error_at("position", "is required, unless there is a matrix"));
        }
        for (index, Imagery { settings, .. }) in content.imagery.iter().enumerate() {
            if settings.day_alpha.0.min(settings.night_alpha.0) < 1.0 || settings.split != Split::None {
                let cause = "dayAlpha, nightAlpha and split are only for the globe's layers";
                return Err(error_at(&format!("imagery[{index}]"), cause));
            }
        }
        if content.imagery.len() > MAX_LAYERS {
            return Err(error_at("imagery", format!("has more than {MAX_LAYERS} layers")));
        }
        check_placing(&content.spot, &content.turn, content.matrix.as_deref()).map(|()| content)
    }
}

pub(super) fn check_placing<E: serde::de::Error>(
    spot: &Spot,
    turn: &Turn,
    matrix: Option<&[Metres; 16]>,
) -> Result<(), E> {
    check_motion(spot, turn).map_err(|(member, cause)| error_at(&member, cause))?;
    if spot.position.is_none() && spot.height_reference != HeightReference::None {
        return Err(error_at("heightReference", "needs a position"));
    }
    let Some(matrix) = matrix else { return Ok(()) };
    if spot.position.is_some() || *turn != Turn::default() {
        return Err(error_at("matrix", "takes the place of position, heading, pitch and roll"));
    }
    if [3, 7, 11, 15].map(|i| matrix[i].0) != [0.0, 0.0, 0.0, 1.0] {
        return Err(error_at("matrix", "must be given column by column, with a last row of 0, 0, 0, 1"));
    }
    Ok(())
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Animation {
    /// The scene's `time` at which it begins.
    pub start: Time,
    pub speed: Within<-1000, 1000>,
    /// Otherwise it stops at its end.
    pub r#loop: bool,
    /// Names or numbers. By default, all play.
    pub play: Option<Vec<AnimationName>>,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "must be an animation's name or number")]
pub enum AnimationName {
    Number(u16),
    Name(String),
}

impl Default for Animation {
    fn default() -> Self {
        Self { start: Time::default(), speed: Within(1.0), r#loop: true, play: None }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PointCloudShading {
    /// Points are as large on the screen as their tile's geometric error.
    pub attenuation: bool,
    pub geometric_error_scale: Within<0, 1000>,
    pub maximum_attenuation: Option<Within<0, 256>>,
    /// In metres, for tiles with no geometric error.
    pub base_resolution: Option<Within<0, 1_000_000>>,
    /// By default, on with `attenuation`.
    pub eye_dome_lighting: Option<bool>,
    pub eye_dome_lighting_strength: Within<0, 100>,
    pub eye_dome_lighting_radius: Within<0, 100>,
    pub back_face_culling: bool,
    pub normal_shading: bool,
}

impl Default for PointCloudShading {
    fn default() -> Self {
        Self {
            attenuation: false,
            geometric_error_scale: Within(1.0),
            maximum_attenuation: None,
            base_resolution: None,
            eye_dome_lighting: None,
            eye_dome_lighting_strength: Within(1.0),
            eye_dome_lighting_radius: Within(1.0),
            back_face_culling: false,
            normal_shading: true,
        }
    }
}
