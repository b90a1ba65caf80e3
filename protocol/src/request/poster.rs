//! Requests for pictures that are drawn in parts: posters, panoramas and maps.

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::map_grid::{Fineness, MapGrid};
use super::{Body, Group, MAX_SIDE, Patience, Size, Subject, one, pixel_ratio};
use crate::frame::Effect;
use crate::object::names;
use crate::parse::optional_object;
use crate::values::{ranged, whole};
use crate::{Bounds, Limits, Mode, Problem, Scene, Sent};

const LONGEST_SIDE: u32 = 32_768;
/// More would be refused as a still by the default limits.
const USUAL_STILL_PIXELS: f64 = (1 << 25) as f64;

ranged!(metres, 0.001, 1e7);

/// Those that can be written a row at a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, JsonSchema)]
#[schemars(rename_all = "camelCase")]
pub enum PosterFormat {
    Png,
    Jpeg,
    Tiff,
}

impl PosterFormat {
    /// By its name, or a file's extension.
    fn named(name: &str) -> Result<Self, String> {
        match name {
            "png" => Ok(Self::Png),
            "jpeg" | "jpg" => Ok(Self::Jpeg),
            "tiff" | "tif" => Ok(Self::Tiff),
            _ => Err(format!("{name:?} cannot be written in parts; png, jpeg and tiff can")),
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Jpeg => "image/jpeg",
            Self::Tiff => "image/tiff",
        }
    }
}

impl<'de> Deserialize<'de> for PosterFormat {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::named(&String::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

names! {
    MapProduct { Orthophoto, Surface }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct MapSheet {
    bounds: Bounds,
    /// `EPSG:4326` if left out; `EPSG:3857`; `utm`, for the zone of its middle; or a WGS 84 UTM zone's code.
    crs: Option<String>,
    /// Metres of ground a pixel, in place of `width` and `height`.
    #[serde(default, deserialize_with = "metres")]
    #[schemars(range(min = 0.001, max = 1e7))]
    resolution: Option<f64>,
    product: Option<MapProduct>,
}

fn side<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u32>, D::Error> {
    whole::<1, LONGEST_SIDE, D>(deserializer).map(Some)
}

fn usual_quality() -> u32 {
    super::Encoding::default().quality
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Sheet {
    /// Draws a still in parts, so that it may be larger.
    poster: Option<bool>,
    #[serde(default)]
    panorama: bool,
    #[serde(default, deserialize_with = "optional_object")]
    map: Option<MapSheet>,
    #[serde(default, deserialize_with = "side")]
    #[schemars(range(min = 1, max = LONGEST_SIDE))]
    width: Option<u32>,
    #[serde(default, deserialize_with = "side")]
    #[schemars(range(min = 1, max = LONGEST_SIDE))]
    height: Option<u32>,
    #[serde(default = "one", deserialize_with = "pixel_ratio")]
    #[schemars(range(min = 0.25, max = 8.0))]
    pixel_ratio: f64,
    format: Option<PosterFormat>,
    #[serde(default = "usual_quality", deserialize_with = "whole::<1, 100, _>")]
    #[schemars(range(min = 1, max = 100))]
    quality: u32,
}

impl Group for Sheet {
    const MEMBERS: &[&str] = &["poster", "panorama", "map", "width", "height", "pixelRatio", "format", "quality"];
}

#[derive(Debug, Clone, Copy)]
pub enum Layout {
    /// As a still.
    Flat,
    Panorama,
    Map {
        grid: MapGrid,
        is_surface: bool,
    },
}

#[derive(Debug, Clone)]
pub struct PosterRequest {
    pub subject: Subject,
    pub layout: Layout,
    pub format: PosterFormat,
    pub quality: u32,
    pub patience: Patience,
}

impl Sheet {
    fn laid_out(&self) -> Result<(Layout, Size), Problem> {
        let Self { width, height, pixel_ratio, .. } = *self;
        let required = |side: Option<u32>, name| side.ok_or_else(|| Problem::invalid(name, "is required"));
        let Some(map) = &self.map else {
            if self.poster == Some(false) && !self.panorama {
                return Err(Problem::invalid("poster", "must be true, or left out"));
            }
            let width = required(width, "width")?;
            let height = required(height.or(self.panorama.then_some(width.div_ceil(2))), "height")?;
            return Ok((
                if self.panorama { Layout::Panorama } else { Layout::Flat },
                Size { width, height, pixel_ratio },
            ));
        };
        let fineness = match map.resolution {
            _ if self.panorama => return Err(Problem::invalid("panorama", "cannot be a map as well")),
            Some(_) if width.or(height).is_some() => {
                return Err(Problem::invalid("map.resolution", "takes the place of width and height"));
            }
            Some(metres) => Fineness::Metres(metres),
            None => Fineness::Sides([width, height]),
        };
        let (mut grid, [width, height]) =
            MapGrid::over(map.bounds, map.crs.as_deref().unwrap_or("EPSG:4326"), fineness)?;
        let size = Size { width, height, pixel_ratio };
        grid.step *= glam::UVec2::new(width, height).as_dvec2() / glam::UVec2::from(size.pixels()).as_dvec2();
        Ok((Layout::Map { grid, is_surface: map.product == Some(MapProduct::Surface) }, size))
    }
}

impl Layout {
    fn check(self, scene: &Scene) -> Result<(), Problem> {
        let (is_round, overlays) = (matches!(self, Self::Panorama), &scene.overlays);
        let has_flare = scene.post_processing.iter().any(|effect| matches!(effect, Effect::LensFlare(_)));
        let has_map = scene.mode == Mode::Map || scene.morph.is_some_and(|morph| morph.to == Mode::Map);
        let is_map = matches!(self, Self::Map { .. });
        let faults = [
            (is_map && scene.body != farglobe_geo::Body::Earth, "body", "a map's coordinate systems are the Earth's"),
            (!scene.cameras.is_empty() && !is_map, "cameras", "a poster has one camera"),
            (is_round && has_map, "mode", "mode 2d has no perspective for a panorama"),
            (is_round && has_flare, "postProcessing", "a panorama has no lens to flare"),
            (is_round && overlays.scale_bar.is_some(), "overlays.scaleBar", "a panorama has no one scale"),
            (is_round && overlays.north_arrow.is_some(), "overlays.northArrow", "a panorama faces every way"),
        ];
        faults.into_iter().find(|fault| fault.0).map_or(Ok(()), |(_, field, cause)| Err(Problem::invalid(field, cause)))
    }
}

impl PosterRequest {
    /// `extension` is that of the command line's output. There, a picture too large for a still needs no asking.
    pub fn is_asked(request: &Value, extension: Option<&str>) -> bool {
        let ratio = request["pixelRatio"].as_f64().unwrap_or(1.0);
        let [width, height] = ["width", "height"].map(|side| request[side].as_f64().unwrap_or(0.0) * ratio);
        let is_large = width.max(height) > MAX_SIDE.into() || width * height > USUAL_STILL_PIXELS;
        ["poster", "panorama", "map"].iter().any(|member| request.get(member).is_some())
            || is_large
                && matches!(extension, Some("png" | "jpg" | "jpeg" | "webp" | "tif" | "tiff"))
                && request.get("outputs").is_none()
    }

    pub fn read(request: Sent, extension: Option<&str>, limits: Limits) -> Result<Self, Problem> {
        let (document, sheet, patience) = Body::read(request, |body| {
            let (document, sheet, patience) = (body.document(), body.group::<Sheet>(), body.group());
            Some((document?, sheet?, patience?))
        })?;
        let (layout, size) = sheet.laid_out()?;
        let ([width, height], field) =
            (size.pixels(), if sheet.width.or(sheet.height).is_some() { "width, height" } else { "map.resolution" });
        if width.max(height) > LONGEST_SIDE {
            return Err(Problem::invalid(field, format!("{width} x {height} pixels is over {LONGEST_SIDE} a side")));
        }
        if u64::from(width) * u64::from(height) > limits.poster_pixels {
            let cause = format!("{width} x {height} is over {} pixels (--max-poster-pixels)", limits.poster_pixels);
            return Err(Problem::invalid(field, cause));
        }
        limits.check_scene(document.scene()).and(layout.check(document.scene()))?;
        let named =
            extension.map(PosterFormat::named).transpose().map_err(|cause| Problem::invalid("output", cause))?;
        let format =
            named.or(sheet.format).unwrap_or(if sheet.map.is_some() { PosterFormat::Tiff } else { PosterFormat::Png });
        if matches!(layout, Layout::Map { is_surface: true, .. }) && format != PosterFormat::Tiff {
            return Err(Problem::invalid("format", "a surface model has heights, which only tiff can hold"));
        }
        Ok(Self {
            subject: Subject { document, size, uploads: None },
            layout,
            format,
            quality: sheet.quality,
            patience,
        })
    }
}
