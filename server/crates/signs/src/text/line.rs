//! Shapes one line: splits it by direction, face and script, and sets the pieces from left to right.

use std::ops::Range;

use harfrust::{Buffer, BufferFlags, Direction, ShapeOptions, ShaperFont};
use resvg::tiny_skia::{FillRule, Transform};
use unicode_bidi::ParagraphBidiInfo;
use unicode_script::{Script, UnicodeScript};

use super::characters::{is_emoji, is_emoji_suffix, is_invisible, is_mark};
use super::face::Face;
use super::fonts::{Fonts, no_font_has};
use crate::canvas::Outline;

const EMOJI_REPLACEMENT: char = '◊';
const JOINER: char = '\u{200d}';
const SYNTHETIC_SLANT: f32 = 0.25;
/// On each side, in ems.
const SYNTHETIC_BOLD: f32 = 0.018;

/// In CSS pixels, with y down from its baseline.
pub struct Line {
    pub outlines: Vec<Outline>,
    pub width: f32,
}

struct Run {
    bytes: Range<usize>,
    face: &'static Face,
    script: Option<Script>,
}

impl Line {
    pub fn shape(text: &str, fonts: &Fonts, size: f32) -> Result<Self, String> {
        let (text, mut line) = (drawable(text, fonts), Self { outlines: Vec::new(), width: 0.0 });
        if text.is_empty() {
            return Ok(line);
        }
        let (levels, spans) = ParagraphBidiInfo::new(&text, None).visual_runs(0..text.len());
        for span in spans {
            let is_leftward = levels[span.start].is_rtl();
            let mut runs = runs(&text, span, fonts)?;
            if is_leftward {
                runs.reverse();
            }
            for run in runs {
                line.append(&shaped(&text, &run, is_leftward)?, run.face, fonts, size);
            }
        }
        Ok(line)
    }

    fn append(&mut self, glyphs: &Buffer, face: &Face, fonts: &Fonts, size: f32) {
        let scale = size / face.units_per_em;
        let slant = if fonts.style.is_italic && !face.is_italic { SYNTHETIC_SLANT } else { 0.0 };
        let thickening = if fonts.style.weight >= 600 && face.weight < 600 { SYNTHETIC_BOLD * size } else { 0.0 };
        // Only an invisible character can still lack a glyph.
        for (glyph, place) in glyphs.glyph_infos().iter().zip(glyphs.glyph_positions()).filter(|it| it.0.glyph_id != 0)
        {
            let [x, y] = [place.x_offset, place.y_offset].map(|offset| offset as f32 * scale);
            let placing = Transform::from_row(scale, 0.0, slant * scale, -scale, self.width + x + slant * y, -y);
            let path = face.outline(glyph.glyph_id).and_then(|path| path.transform(placing));
            self.outlines.extend(path.map(|path| Outline { path, rule: FillRule::Winding, thickening }));
            self.width += place.x_advance as f32 * scale;
        }
    }
}

/// With tabs as spaces, no other controls, and one replacement for each emoji sequence that no font has.
fn drawable(text: &str, fonts: &Fonts) -> String {
    let (mut drawable, mut is_after_replacement) = (String::new(), false);
    for character in text.chars() {
        if matches!(character, '\t' | '\u{2028}' | '\u{2029}') {
            drawable.push(' ');
        } else if is_invisible(character) {
            drawable.extend(Some(character).filter(|character| !character.is_control()));
        } else if is_emoji(character) && is_after_replacement && drawable.ends_with(JOINER) {
            drawable.pop();
        } else {
            is_after_replacement = is_emoji(character) && fonts.with_all(&[character]).is_none();
            if !is_after_replacement {
                drawable.push(character);
            } else if !is_emoji_suffix(character) {
                drawable.push(EMOJI_REPLACEMENT);
            }
        }
    }
    drawable
}

/// In reading order.
fn runs(text: &str, span: Range<usize>, fonts: &Fonts) -> Result<Vec<Run>, String> {
    // The shaper makes any kind of space from a plain one.
    let needs_glyph = |character: &char| !is_invisible(*character) && !character.is_whitespace();
    let characters = Vec::from_iter(text[span.clone()].char_indices());
    let mut runs: Vec<Run> = Vec::new();
    for cluster in characters.chunk_by(|_, next| is_mark(next.1) || is_invisible(next.1)) {
        // Marks sit rightly only on a letter of their own face.
        let shared = fonts.with_all(&Vec::from_iter(cluster.iter().map(|it| it.1).filter(needs_glyph)));
        for &(offset, character) in cluster {
            let alone = || if needs_glyph(&character) { fonts.with_all(&[character]) } else { Some(fonts.first()) };
            let face = shared.or_else(alone).ok_or_else(|| no_font_has(character))?;
            let script = Some(character.script()).filter(|it| !matches!(it, Script::Common | Script::Inherited));
            let bytes = span.start + offset..span.start + offset + character.len_utf8();
            match runs.last_mut() {
                Some(run) if run.face.key == face.key && run.script.zip(script).is_none_or(|(a, b)| a == b) => {
                    (run.bytes.end, run.script) = (bytes.end, run.script.or(script));
                }
                _ => runs.push(Run { bytes, face, script }),
            }
        }
    }
    Ok(runs)
}

fn shaped(text: &str, run: &Run, is_leftward: bool) -> Result<Buffer, String> {
    let mut buffer = Buffer::new();
    buffer.push_str(&text[run.bytes.clone()]);
    buffer.set_pre_context(&text[..run.bytes.start]);
    buffer.set_post_context(&text[run.bytes.end..]);
    buffer.set_direction(if is_leftward { Direction::RightToLeft } else { Direction::LeftToRight });
    buffer.set_flags(BufferFlags::REMOVE_DEFAULT_IGNORABLES);
    buffer.guess_segment_properties();
    harfrust::shape(&ShaperFont::new(&run.face.shaping), &mut buffer, ShapeOptions::new())
        .map_err(|error| format!("the text cannot be shaped: {error:?}"))?;
    Ok(buffer)
}
