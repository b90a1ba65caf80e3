//! Imagery. All the layers over a globe tile become one picture, its skin, so that drawing takes one sample a pixel.

mod canvas;
mod explore;
mod halving;
mod kinds;
mod layer;
mod overlay;
pub(crate) mod service;
mod skin;
mod source;
mod tone;

pub(crate) use explore::{Explored, explore};
pub use kinds::{BASE_MAP_CREDIT, OpenImagery};
pub use layer::Layer;
pub use overlay::OverlayOf;
pub use skin::{Layers, SkinOf, TileSkin};
pub use source::ImagerySource;
