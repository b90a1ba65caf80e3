//! Imagery. All the layers over a globe tile become one picture, its skin, so that drawing takes one sample a pixel.

mod canvas;
mod skin;
mod source;

pub use skin::{Layer, Layers, SkinOf, TileSkin};
pub use source::{ImagerySource, OpenImagery};
