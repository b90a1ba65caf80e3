//! One font file's characters and outlines.

use resvg::tiny_skia::{Path, PathBuilder};
use skrifa::attribute::Style;
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::OutlinePen;
use skrifa::{FontRef, GlyphId, MetadataProvider};

pub struct Face {
    /// Tells it from all others, built in or installed.
    pub key: usize,
    pub bytes: &'static [u8],
    /// Within a collection.
    pub index: u32,
    pub weight: u16,
    pub is_italic: bool,
    pub units_per_em: f32,
    pub shaping: harfrust::Font,
    tables: FontRef<'static>,
}

impl Face {
    pub fn new(key: usize, bytes: &'static [u8], index: u32) -> Option<Self> {
        let tables = FontRef::from_index(bytes, index).ok()?;
        let attributes = tables.attributes();
        Some(Self {
            key,
            bytes,
            index,
            weight: attributes.weight.value() as u16,
            is_italic: attributes.style != Style::Normal,
            units_per_em: tables.metrics(Size::unscaled(), LocationRef::default()).units_per_em.max(1).into(),
            shaping: harfrust::Font::new(bytes, index)?,
            tables,
        })
    }

    pub fn has(&self, character: char) -> bool {
        self.tables.charmap().map(character).is_some_and(|glyph| glyph != GlyphId::NOTDEF)
    }

    /// In the font's units, with y up. A space has none.
    pub fn outline(&self, glyph: u32) -> Option<Path> {
        let mut pen = Pen(PathBuilder::new());
        self.tables.outline_glyphs().get(GlyphId::new(glyph))?.draw(Size::unscaled(), &mut pen).ok()?;
        pen.0.finish()
    }
}

struct Pen(PathBuilder);

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
