//! A map's north arrow and scale bar: white, with a dark halo, so that they show on anything.

use std::sync::Arc;

use farglobe_protocol::Color;
use resvg::tiny_skia::{FillRule, PathBuilder, Transform};

use crate::Sign;
use crate::cache::{Kind, Request, SIGNS};
use crate::canvas::{Canvas, Halo, Outline, fitting_ratio};
use crate::text::Block;

/// In CSS pixels.
const HALO: f32 = 1.25;
const ARROW_SIDE: f32 = 48.0;
const BAR_HEIGHT: f32 = 26.0;
const BAR_MARGIN: f32 = 2.0;

fn polygon(corners: &[[f32; 2]]) -> Outline {
    let mut path = PathBuilder::new();
    path.move_to(corners[0][0], corners[0][1]);
    corners[1..].iter().for_each(|&[x, y]| path.line_to(x, y));
    path.close();
    Outline { path: path.finish().expect("it has corners"), rule: FillRule::Winding, thickening: 0.0 }
}

/// `text` is centred on `baseline`.
fn draw(size: [f32; 2], shape: Outline, text: &Block, baseline: [f32; 2], ratio: f64) -> Result<Sign, String> {
    let ratio = fitting_ratio(ratio, size[0].max(size[1]), 1)?;
    let pixels = size.map(|side| (side * ratio).ceil() as u32);
    let (mut canvas, scaled) = (Canvas::new(pixels), Transform::from_scale(ratio, ratio));
    let halo = || Some(Halo { color: Color::BLACK, width: HALO * ratio });
    canvas.stamp(&[shape], scaled, Color::WHITE, halo());
    canvas.stamp(
        &text.outlines,
        scaled.pre_translate(baseline[0] - text.width / 2.0, baseline[1]),
        Color::WHITE,
        halo(),
    );
    Ok(Sign::filling_its_frame(canvas.into_bitmap(), pixels.map(|side| f64::from(side as f32 / ratio))))
}

/// It points up, and turns about its middle.
pub fn north_arrow(ratio: f64) -> Result<Arc<Sign>, String> {
    SIGNS.get(Request { kind: Kind::NorthArrow, numbers: &[ratio.to_bits()], texts: ["", ""] }, || {
        let arrow = polygon(&[[24.0, 16.0], [32.0, 42.0], [24.0, 36.0], [16.0, 42.0]]);
        draw([ARROW_SIDE; 2], arrow, &Block::bold("N", 13.0)?, [24.0, 12.0], ratio)
    })
}

/// From the outside of one end to that of the other it is `length` long.
pub fn scale_bar(text: &str, length: f64, ratio: f64) -> Result<Arc<Sign>, String> {
    let length = (length * ratio).round() / ratio;
    SIGNS.get(
        Request { kind: Kind::ScaleBar, numbers: &[ratio.to_bits(), length.to_bits()], texts: [text, ""] },
        || {
            let (text, left, right) = (Block::bold(text, 12.0)?, BAR_MARGIN, BAR_MARGIN + length as f32);
            let bar = polygon(&[
                [left, 16.0],
                [left + 2.0, 16.0],
                [left + 2.0, 22.0],
                [right - 2.0, 22.0],
                [right - 2.0, 16.0],
                [right, 16.0],
                [right, 24.0],
                [left, 24.0],
            ]);
            let width = (length as f32).max(text.width) + 2.0 * BAR_MARGIN;
            draw([width, BAR_HEIGHT], bar, &text, [width / 2.0, 14.0], ratio)
        },
    )
}
