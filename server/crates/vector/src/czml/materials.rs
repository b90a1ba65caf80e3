//! CZML's materials, as the scene's.

use std::sync::Arc;

use farglobe_protocol::object::*;
use farglobe_protocol::{Color, Within};

use super::view::View;

/// Each type, with its members.
pub const KINDS: [(&str, &[&str]); 9] = [
    ("solidColor", &["color"]),
    ("image", &["image", "repeat", "color"]),
    ("grid", &["color", "cellAlpha", "lineCount", "lineThickness", "lineOffset"]),
    ("stripe", &["orientation", "evenColor", "oddColor", "offset", "repeat"]),
    ("checkerboard", &["evenColor", "oddColor", "repeat"]),
    ("polylineDash", &["color", "gapColor", "dashLength", "dashPattern"]),
    ("polylineArrow", &["color"]),
    ("polylineGlow", &["color", "glowPower", "taperPower"]),
    ("polylineOutline", &["color", "outlineColor", "outlineWidth"]),
];

/// The scene's defaults for a material, with the members that the packet gives.
macro_rules! filled {
    ($view:ident, $prefix:ident, $material:ident { $($field:ident: $read:ident $member:literal),* $(; $($rest:tt)*)? }) => {
        $material {
            $($field: $view.$read(&format!("{}.{}", $prefix, $member)).unwrap_or($material::default().$field),)*
            $($($rest)*)?
        }
    };
}

impl View<'_> {
    pub fn material(self, name: &str) -> Option<Material> {
        let member = |member: &str| format!("{name}.{member}");
        let plain = || filled!(self, name, Plain { color: color "color" });
        Some(match &**self.text(name)? {
            "image" => match self.text(&member("image")) {
                Some(url) => Material::Image(Image {
                    url: url.clone(),
                    headers: Default::default(),
                    repeat: self.pair(&member("repeat")),
                    color: self.color(&member("color")),
                }),
                None => Material::Color(plain()),
            },
            "grid" => Material::Grid(filled!(self, name, Grid {
                color: color "color",
                cell_alpha: number "cellAlpha",
                line_count: pair "lineCount",
                line_thickness: pair "lineThickness",
                line_offset: pair "lineOffset"
            })),
            "stripe" => Material::Stripe(filled!(self, name, Stripe {
                even_color: color "evenColor",
                odd_color: color "oddColor",
                offset: number "offset";
                repeat: self.number(&member("repeat")).unwrap_or(Within(1.0)),
                orientation: self
                    .choice(&member("orientation"), &[("VERTICAL", StripeOrientation::Vertical)])
                    .unwrap_or(StripeOrientation::Horizontal)
            })),
            "checkerboard" => Material::Checkerboard(filled!(self, name, Checkerboard {
                even_color: color "evenColor",
                odd_color: color "oddColor",
                repeat: pair "repeat"
            })),
            "polylineDash" => Material::Dash(filled!(self, name, Dash {
                color: color "color",
                gap_color: color "gapColor",
                dash_length: number "dashLength";
                dash_pattern: self.numbers(&member("dashPattern")).map_or(255, |[bits]| bits as u16)
            })),
            "polylineArrow" => Material::Arrow(plain()),
            "polylineGlow" => Material::Glow(filled!(self, name, Glow {
                color: color "color",
                glow_power: number "glowPower",
                taper_power: number "taperPower"
            })),
            "polylineOutline" => Material::Outline(filled!(self, name, Outline {
                color: color "color",
                outline_color: color "outlineColor",
                outline_width: number "outlineWidth"
            })),
            _ => Material::Color(plain()),
        })
    }

    /// A colour or else a material.
    pub fn paint(self) -> (Option<Color>, Option<Arc<Material>>) {
        match self.material("material") {
            None => (Some(Color::WHITE), None),
            Some(Material::Color(plain)) => (Some(plain.color), None),
            Some(material) => (None, Some(Arc::new(material))),
        }
    }
}
