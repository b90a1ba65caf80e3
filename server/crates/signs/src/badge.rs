//! The marker of a cluster.

use std::sync::Arc;

use farglobe_protocol::Color;
use resvg::tiny_skia::{FillRule, PathBuilder, Transform};

use crate::Sign;
use crate::cache::{Kind, Request, SIGNS, color_bits};
use crate::canvas::{Canvas, Halo, Outline, fitting_ratio};
use crate::text::Block;

const FONT_SIZE: f64 = 14.0;
const SMALLEST_DIAMETER: f32 = 30.0;
const MARGIN: f32 = 9.0;
const RIM_WIDTH: f32 = 2.0;

/// A disc with a count on it.
pub fn badge(count: usize, color: Color, ratio: f64) -> Result<Arc<Sign>, String> {
    let numbers = &[ratio.to_bits(), count as u64, color_bits(color)];
    SIGNS.get(Request { kind: Kind::Badge, numbers, texts: ["", ""] }, || {
        let digits = Block::bold(&count.to_string(), FONT_SIZE)?;
        let diameter = (2.0 * (digits.width / 2.0 + MARGIN).round()).max(SMALLEST_DIAMETER);
        let side = (diameter * fitting_ratio(ratio, diameter, 0)?).round().max(1.0);
        let (mut canvas, scale) = (Canvas::new([side as u32; 2]), side / diameter);
        let centred = Transform::from_row(scale, 0.0, 0.0, scale, side / 2.0, side / 2.0);

        let path = PathBuilder::from_circle(0.0, 0.0, diameter / 2.0 - RIM_WIDTH).expect("the radius is positive");
        let rim = Halo { color: Color::WHITE, width: RIM_WIDTH * scale };
        canvas.stamp(&[Outline { path, rule: FillRule::Winding, thickening: 0.0 }], centred, color, Some(rim));

        let [red, green, blue, _] = color.0.map(f32::from);
        let ink = if 0.299 * red + 0.587 * green + 0.114 * blue > 150.0 { Color::BLACK } else { Color::WHITE };
        let placing = centred.pre_translate(-digits.width / 2.0, digits.above / 2.0);
        canvas.stamp(&digits.outlines, Transform { ty: placing.ty.round(), ..placing }, ink, None);
        Ok(Sign::filling_its_frame(canvas.into_bitmap(), [diameter.into(); 2]))
    })
}
