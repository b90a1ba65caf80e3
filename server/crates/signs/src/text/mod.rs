//! Text to outlines.

mod characters;
mod face;
mod fonts;
mod installed;
mod line;

pub use characters::is_emoji;
use farglobe_protocol::object::{Font, HorizontalOrigin};
pub use fonts::{Fonts, face_by_key, no_font_has};
use line::Line;
use resvg::tiny_skia::Transform;

use crate::canvas::{Outline, ink_bounds};

const MAX_CHARACTERS: usize = 2000;
const LINE_SPACING: f32 = 1.2;

/// Lines of text in CSS pixels, with y down and the origin at the left end of the last baseline.
pub struct Block {
    pub outlines: Vec<Outline>,
    pub width: f32,
    /// As in CesiumJS, these reach as far as the tallest and the deepest glyphs do, and not as far as the font could.
    pub above: f32,
    pub below: f32,
}

impl Block {
    pub fn set(text: &str, font: &Font, align: HorizontalOrigin) -> Result<Self, String> {
        if text.chars().nth(MAX_CHARACTERS).is_some() {
            return Err(format!("the text is over {MAX_CHARACTERS} characters"));
        }
        let fonts = Fonts::new(font.families.split(','), font.weight, font.is_italic);
        let lines: Vec<Line> =
            text.split('\n').map(|line| Line::shape(line, &fonts, font.size as f32)).collect::<Result<_, _>>()?;
        let width = lines.iter().map(|line| line.width).fold(0.0, f32::max);
        let inks = lines.iter().filter_map(|line| ink_bounds(&line.outlines));
        let (ascent, below) = inks.fold((0f32, 0f32), |(up, down), ink| (up.max(-ink.top()), down.max(ink.bottom())));
        let spacing = LINE_SPACING * font.size as f32;
        let above = ascent + spacing * (lines.len() - 1) as f32;
        let share_of_slack = match align {
            HorizontalOrigin::Left => 0.0,
            HorizontalOrigin::Center => 0.5,
            HorizontalOrigin::Right => 1.0,
        };
        let outlines = lines.into_iter().rev().enumerate().flat_map(|(from_last, line)| {
            let shift = Transform::from_translate(share_of_slack * (width - line.width), -spacing * from_last as f32);
            line.outlines.into_iter().filter_map(move |it| Some(Outline { path: it.path.transform(shift)?, ..it }))
        });
        Ok(Self { outlines: outlines.collect(), width, above, below })
    }

    pub fn bold(text: &str, size: f64) -> Result<Self, String> {
        Self::set(text, &Font { size, weight: 700, ..Font::default() }, HorizontalOrigin::Center)
    }
}
