//! Callers' images, for billboards and materials.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use farglobe_formats::Bitmap;
use farglobe_memory::Claim;

use crate::cache::{Kind, Request, SIGNS};
use crate::svg::Svg;
use crate::{MAX_SIDE, Sign, raster};

const SVG_MATERIAL_SIDE: f64 = 1024.0;

/// PNG, JPEG, WebP, GIF (its first frame) or SVG, known by content.
pub struct Picture {
    /// Its key in the cache. An address would not do, since those are reused.
    serial: u64,
    source: Source,
}

enum Source {
    Mipmaps(Vec<Bitmap>),
    Svg(Box<Svg>),
}

impl Picture {
    pub fn parse(bytes: &[u8], claim: &Claim) -> Result<Self, String> {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);
        let source = if raster::is_raster(bytes) {
            Source::Mipmaps(raster::decode(bytes, claim)?.premultiplied().into_mipmaps())
        } else if bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start().starts_with(b"<") {
            Source::Svg(Box::new(Svg::parse(bytes, claim)?))
        } else {
            return Err("is not a PNG, JPEG, WebP, GIF or SVG image".into());
        };
        Ok(Self { serial: NEXT_SERIAL.fetch_add(1, Relaxed), source })
    }

    /// Its own, in CSS pixels.
    pub fn size(&self) -> [f64; 2] {
        match &self.source {
            Source::Mipmaps(levels) => [levels[0].width, levels[0].height].map(f64::from),
            Source::Svg(svg) => svg.size(),
        }
    }

    pub fn byte_size(&self) -> usize {
        match &self.source {
            Source::Mipmaps(levels) => levels.iter().map(|level| level.pixels.len()).sum(),
            Source::Svg(svg) => svg.byte_size,
        }
    }

    /// For showing at about `pixels` picture pixels. An SVG is drawn at that size; others are reduced, never enlarged.
    pub fn sign(&self, pixels: [u32; 2]) -> Result<Arc<Sign>, String> {
        let [width, height] = match &self.source {
            Source::Mipmaps(levels) => [pixels[0].min(levels[0].width), pixels[1].min(levels[0].height)],
            Source::Svg(_) => pixels,
        };
        let pixels = with_longest_side([width, height].map(f64::from), width.max(height).min(MAX_SIDE).into());
        let numbers = &[self.serial, pixels[0].into(), pixels[1].into()];
        SIGNS.get(Request { kind: Kind::Picture, numbers, texts: ["", ""] }, || {
            let bitmap = match &self.source {
                Source::Mipmaps(levels) => raster::reduced(levels, pixels),
                Source::Svg(svg) => svg.draw(pixels)?,
            };
            Ok(Sign::filling_its_frame(bitmap, self.size()))
        })
    }

    /// Premultiplied RGBA, for a surface's material.
    pub fn mipmaps(&self) -> Result<Vec<Bitmap>, String> {
        match &self.source {
            Source::Mipmaps(levels) => Ok(levels.clone()),
            Source::Svg(svg) => Ok(svg.draw(with_longest_side(svg.size(), SVG_MATERIAL_SIDE))?.into_mipmaps()),
        }
    }
}

pub(crate) fn with_longest_side(size: [f64; 2], longest: f64) -> [u32; 2] {
    size.map(|side| ((side * longest / size[0].max(size[1])).round() as u32).max(1))
}
