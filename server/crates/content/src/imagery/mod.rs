//! Imagery. All the layers over a globe tile become one picture, its skin, so that drawing takes one sample a pixel.

mod canvas;
mod kinds;
mod layer;
mod overlay;
mod service;
mod skin;
mod source;
mod tone;

pub use kinds::{BASE_MAP_CREDIT, OpenImagery};
pub use layer::Layer;
pub use overlay::OverlayOf;
pub use skin::{Layers, SkinOf, TileSkin};
pub use source::ImagerySource;
