//! Shared and inline styles, and how they combine.

use std::collections::HashMap;
use std::sync::Arc;

use farglobe_formats::xml::Element;
use farglobe_protocol::Color;

use super::icon::{Icon, hot_spot};
use crate::Result;
use crate::meter::Meter;

/// Style maps that lead further than this must be going in a circle.
const MAX_HOPS: usize = 8;

/// Declares a style whose members each override those of the style beneath.
macro_rules! style {
    ($($member:ident: $type:ty = $group:literal $read:expr,)*) => {
        #[derive(Clone, Default)]
        pub struct Style { $(pub $member: Option<$type>),* }

        impl Style {
            fn read(element: &Element) -> Self {
                Self { $($member: element.child($group).and_then($read)),* }
            }

            fn over(self, beneath: &Self) -> Self {
                Self { $($member: self.$member.or_else(|| Clone::clone(&beneath.$member))),* }
            }
        }
    };
}

style! {
    icon: Icon = "IconStyle" |style| style.child("Icon").map(Icon::read),
    icon_color: Color = "IconStyle" color,
    icon_scale: f64 = "IconStyle" |style| style.number_of("scale"),
    icon_heading: f64 = "IconStyle" |style| style.number_of("heading"),
    hot_spot: farglobe_protocol::object::HotSpot = "IconStyle" |style| style.child("hotSpot").map(hot_spot),
    label_color: Color = "LabelStyle" color,
    label_scale: f64 = "LabelStyle" |style| style.number_of("scale"),
    line_color: Color = "LineStyle" color,
    line_width: f64 = "LineStyle" |style| style.number_of("width"),
    fill_color: Color = "PolyStyle" color,
    fill: bool = "PolyStyle" |style| style.flag_of("fill"),
    outline: bool = "PolyStyle" |style| style.flag_of("outline"),
}

/// Its `color`, which is written as alpha, blue, green and red.
pub fn color(element: &Element) -> Option<Color> {
    let digits = element.text_of("color")?.trim_start_matches('#');
    let opaque = if digits.len() == 6 { 0xff00_0000 } else { 0 };
    u32::from_str_radix(digits, 16).ok().map(|number| Color((number | opaque).to_le_bytes()))
}

/// A style, and the id of the one beneath it.
type Layer<'a> = (Style, Option<&'a str>);

pub struct Styles<'a>(HashMap<&'a str, Layer<'a>>);

impl<'a> Styles<'a> {
    pub fn read(root: &'a Element, meter: &Meter) -> Result<Self> {
        let mut styles = Self(HashMap::new());
        styles.collect(root, meter).map(|()| styles)
    }

    fn collect(&mut self, element: &'a Element, meter: &Meter) -> Result<()> {
        if let (Some(id), "Style" | "StyleMap" | "CascadingStyle") = (id_of(element), &*element.name) {
            meter.hold(2 * size_of::<Layer>())?;
            let layer = selector(element);
            meter.keep(layer.0.url().map_or(0, |url| url.len()))?;
            self.0.entry(id).or_insert(layer);
        }
        element.children.iter().try_for_each(|child| self.collect(child, meter))
    }

    pub fn of(&self, feature: &Element, meter: &Meter) -> Result<Style> {
        let (mut style, mut next) = layer(feature);
        meter.keep(style.url().map_or(0, |url| url.len()))?;
        for _ in 0..MAX_HOPS {
            let Some((beneath, further)) = next.and_then(|id| self.0.get(id)) else { break };
            (style, next) = (style.over(beneath), *further);
        }
        Ok(style)
    }
}

impl Style {
    fn url(&self) -> Option<&Arc<str>> {
        if let Some(Icon::Image(url)) = &self.icon { Some(url) } else { None }
    }
}

/// Google Earth for the web writes `kml:id`.
fn id_of(element: &Element) -> Option<&str> {
    element.attribute("id").or_else(|| element.attribute("kml:id"))
}

/// Of anything that has a `styleUrl`, a style within it, or both.
fn layer(holder: &Element) -> Layer<'_> {
    let inline = holder.children.iter().rfind(|child| matches!(&*child.name, "Style" | "StyleMap"));
    let (style, beneath) = inline.map(selector).unwrap_or_default();
    let id = holder.text_of("styleUrl").and_then(|url| url.rsplit('#').next());
    // No real id is so long, and one would be hashed for each feature that leads to it.
    (style, beneath.or(id.filter(|id| id.len() <= 1000)))
}

fn selector(element: &Element) -> Layer<'_> {
    match &*element.name {
        "Style" => (Style::read(element), None),
        "StyleMap" => {
            element.all("Pair").find(|pair| pair.text_of("key") != Some("highlight")).map(layer).unwrap_or_default()
        }
        _ => layer(element),
    }
}
