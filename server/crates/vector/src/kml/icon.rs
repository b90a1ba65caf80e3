//! The icon and the label of a point.

use std::sync::Arc;

use farglobe_formats::xml::Element;
use farglobe_protocol::object::*;
use farglobe_protocol::{Color, Within};

use super::style::Style;
use crate::shapes::{anchor, within};

/// Pixels high, whatever the size of its image.
const SIZE: f64 = 32.0;
const SHRINKING: [f64; 4] = [2_414_016.0, 1.0, 16_093_000.0, 0.1];
const FADING: [f64; 4] = [3e6, 1.0, 5e6, 0.0];
const YELLOW: Color = Color([255, 255, 0, 255]);

/// By how the names of Google's icons begin.
const STOCK_COLORS: [(&[&str], [u8; 3]); 9] = [
    (&["ylw", "yellow"], [255, 255, 0]),
    (&["red"], [255, 70, 60]),
    (&["grn", "green"], [0, 220, 60]),
    (&["ltblu", "lightblue"], [90, 225, 240]),
    (&["blu"], [70, 110, 255]),
    (&["pink"], [255, 100, 200]),
    (&["purple"], [150, 80, 240]),
    (&["orange"], [255, 150, 0]),
    (&["wht", "white"], [255, 255, 255]),
];

#[derive(Clone)]
pub enum Icon {
    /// An `Icon` with no `href` leaves only the label.
    Blank,
    Image(Arc<str>),
    Pin(Color, Option<Arc<str>>),
    Dot,
}

impl Icon {
    pub fn read(icon: &Element) -> Self {
        let Some(url) = icon.text_of("href") else { return Self::Blank };
        let address = url.split_once("://").map_or(url, |(_, rest)| rest);
        let stock = address.strip_prefix("maps.google.com/mapfiles/");
        let Some(path) = stock.or_else(|| url.strip_prefix("root://icons/")) else { return Self::Image(url.into()) };
        if ["kml/shapes", "kml/pal", "palette"].iter().any(|folder| path.starts_with(folder)) {
            return Self::Dot;
        }
        let name = path.rsplit('/').next().unwrap_or(path).trim_end_matches(".png");
        let known = STOCK_COLORS.iter().find(|(starts, _)| starts.iter().any(|start| name.starts_with(start)));
        let [red, green, blue] = known.unwrap_or(&STOCK_COLORS[1]).1;
        let is_lettered = name.len() == 1 || name == "10";
        Self::Pin(Color([red, green, blue, 255]), is_lettered.then(|| name.into()))
    }
}

pub fn hot_spot(element: &Element) -> HotSpot {
    let along = |axis: &str, units: &str| {
        let value = element.attribute(axis).and_then(|text| text.trim().parse::<f64>().ok());
        match (value.filter(|value| value.is_finite()), element.attribute(units)) {
            (None, _) => [0.5, 0.0],
            (Some(value), Some("pixels")) => [0.0, value],
            (Some(value), Some("insetPixels")) => [1.0, -value],
            (Some(value), _) => [value, 0.0],
        }
    };
    HotSpot([along("x", "xunits"), along("y", "yunits")])
}

fn near_far(numbers: [f64; 4]) -> Option<Box<NearFar>> {
    Some(Box::new(numbers.map(Within)))
}

impl Style {
    pub fn icon_form(&self) -> Option<Form> {
        let scale = Some(self.icon_scale.unwrap_or(1.0)).filter(|&scale| scale > 0.0)?;
        let mut marker = Marker { scale_by_distance: near_far(SHRINKING), ..Marker::default() };
        let pin =
            |color, text| Some(Box::new(Pin { color: Some(color), size: Some(Within(64.0)), text, symbol: None }));
        let (url, pin, vertical, hot_spot) = match self.icon.clone() {
            None => (None, pin(YELLOW, None), VerticalOrigin::Center, self.hot_spot),
            Some(Icon::Image(url)) => (Some(url), None, VerticalOrigin::Center, self.hot_spot),
            // Its hot spot was measured on Google's picture.
            Some(Icon::Pin(color, text)) => (None, pin(color, text), VerticalOrigin::Bottom, None),
            Some(Icon::Blank) => return None,
            Some(Icon::Dot) => {
                let point = Point {
                    pixel_size: Some(within(12.0 * scale)),
                    color: self.icon_color.or(Some(Color::WHITE)),
                    outline_color: Some(Color([0, 0, 0, self.icon_color.map_or(u8::MAX, |color| color.0[3])])),
                    outline_width: Some(Within(1.0)),
                };
                return Some(Form::Point(point, marker));
            }
        };
        marker.scale = Some(within(scale));
        let billboard = Billboard {
            headers: Default::default(),
            url,
            pin,
            hot_spot: hot_spot.map(Box::new),
            width: None,
            height: Some(Within(SIZE)),
            size_in_meters: false,
            color: self.icon_color,
            rotation: self.icon_heading.map(|heading| within(-heading % 360.0)),
        };
        Some(Form::Billboard(billboard, anchor(HorizontalOrigin::Center, vertical), marker))
    }

    pub fn label_form(&self, text: Arc<str>) -> Option<Form> {
        let scale = Some(self.label_scale.unwrap_or(1.0)).filter(|&scale| scale > 0.0)?;
        let color = self.label_color.unwrap_or(Color::WHITE);
        let label = Label {
            text,
            font: Some(Font { size: 16.0, ..Font::default() }),
            color: Some(color),
            outline_color: Some(Color([0, 0, 0, color.0[3]])),
            outline_width: Some(Within(1.0)),
            ..Label::default()
        };
        let (origin, right) = match self.icon_scale.unwrap_or(1.0) {
            icon_scale if icon_scale > 0.0 => (HorizontalOrigin::Left, icon_scale * SIZE / 2.0 + 1.0),
            _ => (HorizontalOrigin::Center, 0.0),
        };
        let marker = Marker {
            pixel_offset: Some([right, 0.0].map(within)),
            scale: Some(within(scale)),
            translucency_by_distance: near_far(FADING),
            ..Marker::default()
        };
        Some(Form::Label(Box::new(label), anchor(origin, VerticalOrigin::Center), marker))
    }
}
