//! What a GeoTIFF's numbers stand for: colours or heights.

use std::ops::RangeInclusive;

use super::GeoTiff;
use super::codec::YCBCR;
use super::directory::{Directory, Parsed};
use super::image::{Number, PHOTOMETRIC};
use super::place::{FOOT, US_SURVEY_FOOT};
use crate::{Result, Texel, ensure, invalid, unsupported};

const PALETTE: u16 = 320;
const EXTRA_SAMPLES: u16 = 338;
const GDAL_METADATA: u16 = 42_112;
const GDAL_NO_DATA: u16 = 42_113;

const WHITE_IS_ZERO: u64 = 0;
const RGB: u64 = 2;
const PALETTED: u64 = 3;

/// No ground on the Earth, the Moon or Mars lies outside these, so what does is a filler that the file does not declare.
const PLAUSIBLE_HEIGHTS: RangeInclusive<f32> = -12_000.0..=30_000.0;

#[derive(Debug)]
pub(super) struct Meaning {
    photometric: u64,
    /// All the reds, then the greens, then the blues.
    palette: Vec<u64>,
    /// Its band, and whether the colours are multiplied by it already.
    alpha: Option<(usize, bool)>,
    no_data: Option<f64>,
    /// What GDAL says of the bands: a role, a band and a value.
    notes: Vec<(String, usize, String)>,
}

/// How pixels are made from up to four of a file's bands.
pub struct Reading<T> {
    pub bands: Vec<usize>,
    pub(super) convert: Box<dyn Fn([f32; 4]) -> T + Send + Sync>,
    pub(super) none: T,
}

impl Meaning {
    pub(super) fn parse(tags: &Directory, bands: usize) -> Parsed<Self> {
        let (photometric, extra) = (tags.integer(PHOTOMETRIC, 1)?, tags.integers(EXTRA_SAMPLES)?);
        if photometric > PALETTED && photometric != YCBCR {
            let name =
                if photometric == 5 { "CMYK".into() } else { format!("photometric interpretation {photometric}") };
            return Err(unsupported(name).into());
        }
        let alpha = (1..bands).rev().zip(extra.iter().rev()).rfind(|(_, kind)| matches!(kind, 1 | 2));
        let metadata = tags.text(GDAL_METADATA)?;
        let note = |item: roxmltree::Node| {
            let band = item.attribute("sample")?.parse().ok().filter(|&band| band < bands)?;
            Some((item.attribute("role")?.to_owned(), band, item.text()?.trim().to_lowercase()))
        };
        // GDAL's notes never nest, and the parser would follow any nesting down its stack.
        let items = metadata.split_inclusive("</Item>").filter_map(|text| Some(&text[text.rfind("<Item")?..]));
        let flat = items.filter(|item| item.matches('<').count() == 2);
        Ok(Self {
            photometric,
            palette: if photometric == PALETTED { tags.integers(PALETTE)? } else { Vec::new() },
            alpha: alpha.map(|(band, &kind)| (band, kind == 1)),
            no_data: tags.text(GDAL_NO_DATA)?.replace(',', ".").parse().ok(),
            notes: flat.filter_map(|item| note(roxmltree::Document::parse(item).ok()?.root_element())).collect(),
        })
    }

    fn of_first_band(&self, wanted: &str) -> Option<&str> {
        self.notes.iter().find(|(role, band, _)| role == wanted && *band == 0).map(|(.., value)| value.as_str())
    }

    fn band_of(&self, color: &str) -> Option<usize> {
        self.notes.iter().find(|(role, _, value)| role == "colorinterp" && value == color).map(|(_, band, _)| *band)
    }
}

impl GeoTiff {
    /// A guess, for when nobody has said what it is for.
    pub fn looks_like_heights(&self) -> bool {
        self.image().bands == 1 && self.image().bits > 8 && self.meaning.palette.is_empty()
    }

    /// In metres, from the first band. `no_data` stands in for the file's own.
    pub fn heights(&self, no_data: Option<f64>) -> Result<Reading<f32>> {
        let meaning = &self.meaning;
        ensure!(![RGB, YCBCR].contains(&meaning.photometric), "is a colour picture, and holds no heights");
        let number = |role| meaning.of_first_band(role).and_then(|text| text.parse::<f64>().ok());
        let unit = match meaning.of_first_band("unittype") {
            Some("ft" | "foot" | "feet") => FOOT,
            Some("us survey foot" | "ftus" | "us-ft") => US_SURVEY_FOOT,
            _ => self.place.vertical_unit.unwrap_or(1.0),
        };
        let [scale, offset] =
            [number("scale").unwrap_or(1.0), number("offset").unwrap_or(0.0)].map(|n| (n * unit) as f32);
        let no_data = self.no_data(no_data);
        let convert = move |[value, _, _, alpha]: [f32; 4]| {
            let height = value * scale + offset;
            if value != no_data && alpha > 0.0 && PLAUSIBLE_HEIGHTS.contains(&height) { height } else { f32::NONE }
        };
        let alpha = meaning.alpha.into_iter().flat_map(|(band, _)| [0, 0, band]);
        Ok(Reading { bands: std::iter::once(0).chain(alpha).collect(), convert: Box::new(convert), none: f32::NONE })
    }

    /// The numbers that red, green and blue come from, where there are any. `chosen` is one or three bands, from 0.
    pub fn color_values(&self, chosen: Option<&[usize]>, no_data: Option<f64>) -> Result<Reading<Option<[f32; 4]>>> {
        let (count, meaning) = (self.image().bands, &self.meaning);
        let mut bands = match (chosen, ["red", "green", "blue"].map(|color| meaning.band_of(color))) {
            (Some(chosen), _) => chosen.iter().copied().cycle().take(3).collect(),
            (_, [Some(red), Some(green), Some(blue)]) => vec![red, green, blue],
            _ if meaning.palette.is_empty() && meaning.alpha.map_or(count, |(band, _)| band) >= 3 => vec![0, 1, 2],
            _ => vec![0; 3],
        };
        if let Some(band) = bands.iter().find(|&&band| band >= count) {
            return Err(invalid!("has no band {}, but only {count}", band + 1));
        }
        // Aerial pictures often have their infrared band marked as alpha, so one that is asked for is a colour.
        bands.extend(meaning.alpha.map(|(band, _)| band).filter(|band| !bands.contains(band)));
        let no_data = self.no_data(no_data);
        let convert = move |values @ [r, g, b, alpha]: [f32; 4]| {
            (alpha > 0.0 && !(r + g + b).is_nan() && [r, g, b] != [no_data; 3]).then_some(values)
        };
        Ok(Reading { bands, convert: Box::new(convert), none: None })
    }

    /// The numbers that mean black and white, unless only the data can tell.
    pub fn own_range(&self) -> Option<[f32; 2]> {
        let image = self.image();
        let is_picture = image.number == Number::Unsigned && image.bits <= 8 || !self.meaning.palette.is_empty();
        is_picture.then(|| [0.0, 2f32.powi(image.bits as i32) - 1.0])
    }

    /// Premultiplied RGBA. A palette is used unless there is a `range` to stretch.
    pub fn colors(&self, values: Reading<Option<[f32; 4]>>, range: Option<[f32; 2]>) -> Reading<[u8; 4]> {
        let Reading { bands, convert: values, .. } = values;
        let (image, meaning) = (self.image(), &self.meaning);
        let palette = if range.is_none() { colors_of(&meaning.palette) } else { Vec::new() };
        let [low, high] = range.or(self.own_range()).unwrap_or([0.0, 255.0]);
        let [black, white] = if meaning.photometric == WHITE_IS_ZERO { [high, low] } else { [low, high] };
        let gain = 255.0 / (white - black);
        // What GDAL writes.
        let opaque = match (image.number, image.bits as i32) {
            (Number::Unsigned, bits @ ..=16) => 2f32.powi(bits) - 1.0,
            (Number::Signed, 16) => 32_767.0,
            _ => 255.0,
        };
        let is_premultiplied = meaning.alpha.is_some_and(|(_, is_premultiplied)| is_premultiplied);
        let convert = move |bands| {
            let Some([r, g, b, alpha]) = values(bands) else { return Texel::NONE };
            let alpha = (alpha / opaque).min(1.0);
            let weight = if is_premultiplied { 1.0 } else { alpha };
            let color = palette.get(r as usize).copied();
            let [r, g, b] = color.unwrap_or([r, g, b].map(|value| ((value - black) * gain).min(255.0)));
            [r * weight, g * weight, b * weight, alpha * 255.0].map(|channel| (channel + 0.5) as u8)
        };
        Reading { bands, convert: Box::new(convert), none: Texel::NONE }
    }

    /// NaN if there is none.
    fn no_data(&self, chosen: Option<f64>) -> f32 {
        chosen.or(self.meaning.no_data).map_or(f32::NAN, |value| (value as f32).clamp(f32::MIN, f32::MAX))
    }
}

fn colors_of(palette: &[u64]) -> Vec<[f32; 3]> {
    // They should run to 65,535, but some writers stop at 255.
    let (count, shift) = (palette.len() / 3, if palette.iter().all(|&channel| channel < 256) { 0 } else { 8 });
    (0..count).map(|i| [0, 1, 2].map(|channel| (palette[channel * count + i] >> shift) as f32)).collect()
}
