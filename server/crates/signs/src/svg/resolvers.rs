//! All that an SVG can reach beyond itself: fonts, and the images in its `data:` URLs.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use farglobe_memory::Claim;
use image::ImageFormat;
use resvg::usvg::{
    Font, FontData, FontKey, FontResolver, FontStyle, ImageHrefResolver, ImageKind, Options, Resolvers, Tree,
};

use crate::raster;
use crate::text::{Fonts, face_by_key, is_emoji, no_font_has};

const MAX_IMAGE_PIXELS: usize = 16_000_000;

pub fn convert(document: &roxmltree::Document, options: &Options, claim: &Claim) -> Result<Tree, String> {
    let (refusal, pixels) = (OnceLock::new(), AtomicUsize::new(0));
    let refuse = |cause: String| {
        refusal.get_or_init(|| cause);
        None
    };
    let image_href = ImageHrefResolver {
        resolve_data: Box::new(|_, bytes, _, _| match refusal.get() {
            None => embedded(bytes, &pixels, claim).map_or_else(refuse, Some),
            Some(_) => None,
        }),
        resolve_string: Box::new(|_, _, _| refuse("the SVG has an image that is not in a data: URL".into())),
    };
    let tree = Tree::from_xmltree(document, options, &Resolvers { image_href, font: &SharedFonts });
    if let Some(cause) = refusal.into_inner() {
        return Err(cause);
    }
    tree.map_err(|error| format!("bad SVG: {error}"))
}

fn embedded(bytes: Arc<Vec<u8>>, pixels: &AtomicUsize, claim: &Claim) -> Result<ImageKind, String> {
    let kind = match image::guess_format(&bytes) {
        Ok(ImageFormat::Png) => ImageKind::PNG,
        Ok(ImageFormat::Jpeg) => ImageKind::JPEG,
        Ok(ImageFormat::WebP) => ImageKind::WEBP,
        Ok(ImageFormat::Gif) => ImageKind::GIF,
        _ => return Err("the SVG holds an image that is not PNG, JPEG, WebP or GIF".into()),
    };
    // The renderer would leave out a damaged one without a word.
    let image = raster::decode(&bytes, claim).map_err(|cause| format!("an image in the SVG: {cause}"))?;
    let added = (image.width * image.height) as usize;
    if pixels.fetch_add(added, Relaxed) + added > MAX_IMAGE_PIXELS {
        return Err(format!("the SVG's images have over {MAX_IMAGE_PIXELS} pixels"));
    }
    Ok(kind(bytes))
}

/// Refuses a character that was set as an empty box, unless it is an emoji.
pub fn check_glyphs(text: &resvg::usvg::Text) -> Result<(), String> {
    let boxes = text.layouted().iter().flat_map(|span| &span.positioned_glyphs).filter(|glyph| glyph.id.0 == 0);
    let Some(character) = boxes.flat_map(|glyph| glyph.text.chars().next()).find(|&it| !is_emoji(it)) else {
        return Ok(());
    };
    Err(match Fonts::new(["sans-serif"], 400, false).with_all(&[character]) {
        Some(_) => format!("the SVG's {character:?} needs a text element apart from the other scripts beside it"),
        None => no_font_has(character),
    })
}

struct SharedFonts;

fn fonts(font: &Font) -> Fonts {
    Fonts::new(font.families().iter().map(ToString::to_string), font.weight(), font.style() != FontStyle::Normal)
}

impl FontResolver for SharedFonts {
    fn select_font(&self, font: &Font) -> Option<FontKey> {
        Some(FontKey(fonts(font).first().key as u64))
    }

    fn select_fallback(&self, character: char, font: &Font, _: &[FontKey]) -> Option<FontKey> {
        fonts(font).with_all(&[character]).map(|face| FontKey(face.key as u64))
    }

    fn load(&self, key: FontKey) -> Option<FontData> {
        face_by_key(key.0 as usize).map(|face| FontData::new(face.bytes, face.index))
    }
}
