//! Labels, pins and pictures as small bitmaps, sharp at any pixel ratio.
//!
//! What is drawn is kept in one cache for the process, and the same request gives the same `Arc` while it is there.
//! A `ratio` is picture pixels per CSS pixel.

mod badge;
mod cache;
mod canvas;
mod furniture;
mod label;
mod maki;
mod picture;
mod pin;
mod raster;
mod svg;
#[cfg(test)]
mod tests;
mod text;

pub use badge::badge;
use farglobe_formats::Bitmap;
pub use furniture::{north_arrow, scale_bar};
pub use label::label;
pub use picture::Picture;
pub use pin::pin;

const MAX_SIDE: u32 = 2048;

#[derive(Debug)]
pub struct Sign {
    /// RGBA, premultiplied, top row first, at most 2048 a side (drawn at a lower ratio if need be). It may be empty.
    pub bitmap: Bitmap,
    /// Of the whole bitmap, in CSS pixels.
    pub size: [f64; 2],
    /// Left, top, right and bottom within that, in CSS pixels: the box that origins refer to. For a label it is the
    /// text and background, without the halo's overhang.
    pub frame: [f64; 4],
    /// From the top, in CSS pixels: the last line's baseline. For a pin or a picture, the bottom.
    pub baseline: f64,
}

impl Sign {
    fn filling_its_frame(bitmap: Bitmap, size: [f64; 2]) -> Self {
        Self { bitmap, size, frame: [0.0, 0.0, size[0], size[1]], baseline: size[1] }
    }
}
