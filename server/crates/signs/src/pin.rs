//! Map pins, in the proportions of CesiumJS's.

use std::sync::Arc;

use farglobe_protocol::Color;
use farglobe_protocol::object::Pin;
use resvg::tiny_skia::{FillRule, Path, PathBuilder, Rect, Stroke, Transform};

use crate::cache::{Kind, Request, SIGNS, color_bits};
use crate::canvas::{Canvas, Halo, Outline, fitting_ratio, ink_bounds, paint};
use crate::text::Block;
use crate::{Sign, maki};

const ROYAL_BLUE: Color = Color([65, 105, 225, 255]);
const DEFAULT_SIZE: f64 = 48.0;
/// The side of the square that the lengths below are in.
const GRID: f32 = 24.0;
const RIM_WIDTH: f32 = 0.85;
const EMBLEM_CENTRE: [f32; 2] = [12.0, 7.0];
const EMBLEM_SIDE: f32 = 9.6;

pub fn pin(pin: &Pin, ratio: f64) -> Result<Arc<Sign>, String> {
    let (color, size) = (pin.color.unwrap_or(ROYAL_BLUE), pin.size.map_or(DEFAULT_SIZE, |size| size.0));
    let texts = [&pin.text, &pin.symbol].map(|text| text.as_deref().unwrap_or_default());
    let request = Request { kind: Kind::Pin, numbers: &[ratio.to_bits(), size.to_bits(), color_bits(color)], texts };
    SIGNS.get(request, || {
        let side = (size as f32 * fitting_ratio(ratio, size as f32, 0)?).round().max(1.0);
        let mut canvas = Canvas::new([side as u32; 2]);
        let (body, grid) = (body(), Transform::from_scale(side / GRID, side / GRID));
        canvas.0.fill_path(&body, &paint(color), FillRule::Winding, grid, None);
        let rim = Stroke { width: RIM_WIDTH, miter_limit: 10.0, ..Stroke::default() };
        canvas.0.stroke_path(&body, &paint(paler(color)), &rim, grid, None);
        if let (outlines, Some(bounds)) = emblem(texts)? {
            let scale = EMBLEM_SIDE / bounds.width().max(bounds.height());
            let placing = grid
                .pre_translate(EMBLEM_CENTRE[0], EMBLEM_CENTRE[1])
                .pre_scale(scale, scale)
                .pre_translate(-bounds.left() - bounds.width() / 2.0, -bounds.top() - bounds.height() / 2.0);
            let halo = Halo { color: Color::BLACK, width: side / size as f32 };
            canvas.stamp(&outlines, placing, Color::WHITE, Some(halo));
        }
        Ok(Sign::filling_its_frame(canvas.into_bitmap(), [size; 2]))
    })
}

/// What is on its head, and the box of that which is fitted there.
fn emblem([text, symbol]: [&str; 2]) -> Result<(Vec<Outline>, Option<Rect>), String> {
    let written = |text: &str| {
        let Block { outlines, width, .. } = Block::bold(text, 48.0)?;
        let bounds = ink_bounds(&outlines).and_then(|ink| Rect::from_ltrb(0.0, ink.top(), width, ink.bottom()));
        Ok((outlines, bounds))
    };
    if symbol.is_empty() {
        written(text)
    } else if !text.is_empty() {
        Err("a pin has either a text or a symbol, not both".into())
    } else if symbol.chars().count() == 1 || symbol.bytes().all(|byte| byte.is_ascii_digit()) {
        written(&symbol.to_uppercase())
    } else {
        let outlines = maki::icon(symbol);
        let bounds = ink_bounds(&outlines);
        Ok((outlines, bounds))
    }
}

fn paler(Color([red, green, blue, alpha]): Color) -> Color {
    let [red, green, blue] = [red, green, blue].map(|channel| (255.0 - 0.4 * f32::from(255 - channel)).round() as u8);
    Color([red, green, blue, alpha])
}

/// A box with elliptical corners, on a spike.
fn body() -> Path {
    let [left, top, right, bottom] = [4.42, 0.42, 19.58, 13.98];
    let [corner_width, corner_height] = [2.3, 3.0];
    let mut path = PathBuilder::new();
    path.move_to(14.4, bottom);
    path.line_to(11.83, 23.58);
    path.line_to(9.6, bottom);
    let mut round = |from: [f32; 2], corner: [f32; 2], to: [f32; 2]| {
        // This far towards the corner, a cubic's controls make a quarter of an ellipse.
        let [first, second] = [from, to].map(|end| [0, 1].map(|axis| end[axis] + 0.5523 * (corner[axis] - end[axis])));
        path.line_to(from[0], from[1]);
        path.cubic_to(first[0], first[1], second[0], second[1], to[0], to[1]);
    };
    round([left + corner_width, bottom], [left, bottom], [left, bottom - corner_height]);
    round([left, top + corner_height], [left, top], [left + corner_width, top]);
    round([right - corner_width, top], [right, top], [right, top + corner_height]);
    round([right, bottom - corner_height], [right, bottom], [right - corner_width, bottom]);
    path.close();
    path.finish().expect("the shape is not empty")
}
