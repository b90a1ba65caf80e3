//! Text in its frame, with a halo and a background.

use std::sync::{Arc, LazyLock};

use farglobe_formats::{Bitmap, Channels};
use farglobe_protocol::Color;
use farglobe_protocol::object::{Font, HorizontalOrigin, Label};
use resvg::tiny_skia::{Rect, Transform};

use crate::Sign;
use crate::cache::{Kind, Request, SIGNS, color_bits};
use crate::canvas::{Canvas, Halo, fitting_ratio, ink_bounds, paint};
use crate::text::Block;

static DEFAULT_FONT: LazyLock<Font> = LazyLock::new(Font::default);
const DEFAULT_PADDING: [f32; 2] = [7.0, 5.0];
const CLEAR: Color = Color([0; 4]);

/// A label's members, with their defaults filled in.
struct Look<'a> {
    font: &'a Font,
    fill: Color,
    halo_color: Color,
    halo_width: f32,
    background: Color,
    padding: [f32; 2],
}

pub fn label(label: &Label, align: HorizontalOrigin, ratio: f64) -> Result<Arc<Sign>, String> {
    let usual_padding = label.background_color.map_or([0.0; 2], |_| DEFAULT_PADDING);
    let look = Look {
        font: label.font.as_ref().unwrap_or(&DEFAULT_FONT),
        fill: label.color.unwrap_or(Color::WHITE),
        halo_color: label.outline_color.unwrap_or(Color::BLACK),
        halo_width: label.outline_width.map_or(label.outline_color.map_or(0.0, |_| 1.0), |width| width.0 as f32),
        background: label.background_color.unwrap_or(CLEAR),
        padding: label.background_padding.map_or(usual_padding, |padding| padding.map(|side| side.0 as f32)),
    };
    let numbers = &[
        ratio.to_bits(),
        look.font.size.to_bits(),
        u64::from(look.font.weight) << 16 | u64::from(look.font.is_italic) << 8 | align as u64,
        color_bits(look.fill) << 32 | color_bits(look.background),
        color_bits(look.halo_color) << 32 | u64::from(look.halo_width.to_bits()),
        u64::from(look.padding[0].to_bits()) << 32 | u64::from(look.padding[1].to_bits()),
    ];
    let request = Request { kind: Kind::Label, numbers, texts: [&label.text, &look.font.families] };
    SIGNS.get(request, || draw(&Block::set(&label.text, look.font, align)?, &look, ratio))
}

fn draw(block: &Block, look: &Look, ratio: f64) -> Result<Sign, String> {
    let ink = ink_bounds(&block.outlines);
    if ink.is_none() && (block.width == 0.0 || look.background == CLEAR) {
        let bitmap = Bitmap { width: 0, height: 0, channels: Channels::Rgba, pixels: Vec::new() };
        return Ok(Sign::filling_its_frame(bitmap, [0.0; 2]));
    }
    // Both boxes are distances left, up, right and down from the start of the last baseline.
    let [across, down] = look.padding;
    let frame = [across, block.above + down, block.width + across, block.below + down];
    let inked =
        ink.map_or(frame, |ink| [-ink.left(), -ink.top(), ink.right(), ink.bottom()].map(|d| d + look.halo_width));
    let whole: [f32; 4] = std::array::from_fn(|side| frame[side].max(inked[side]));
    let ratio = fitting_ratio(ratio, (whole[0] + whole[2]).max(whole[1] + whole[3]), 3)?;

    // The baseline and the frame are on pixels' edges, to be sharp.
    let [left, top, right, bottom] = whole.map(|distance| (distance * ratio).ceil());
    let frame = frame.map(|distance| (distance * ratio).round());
    let frame = [left - frame[0], top - frame[1], left + frame[2], top + frame[3]];
    let mut canvas = Canvas::new([(left + right) as u32, (top + bottom) as u32]);
    if let Some(background) = Rect::from_ltrb(frame[0], frame[1], frame[2], frame[3]) {
        canvas.0.fill_rect(background, &paint(look.background), Transform::identity(), None);
    }
    let halo = (look.halo_width > 0.0).then_some(Halo { color: look.halo_color, width: look.halo_width * ratio });
    canvas.stamp(&block.outlines, Transform::from_row(ratio, 0.0, 0.0, ratio, left, top), look.fill, halo);

    let bitmap = canvas.into_bitmap();
    let css = |pixels: f32| f64::from(pixels) / f64::from(ratio);
    let size = [bitmap.width, bitmap.height].map(|side| css(side as f32));
    Ok(Sign { bitmap, size, frame: frame.map(css), baseline: css(top) })
}
