//! Calls that cover the whole picture, and read what was drawn before.

use wgpu::BindingResource;

use super::Resources;
use crate::pipelines::{Bindings, Pass, Program};
use crate::plan::Call;
use crate::shaders::Features;

static FXAA: Program = Program::without_vertices("fxaa");
static GATHER: Program = Program::without_vertices("gather");

pub(crate) fn fxaa(resources: &Resources, picture: &wgpu::TextureView) -> Call {
    Call::new(&FXAA, Pass::PostProcessing, Features::NONE, 0..3)
        .binding(Bindings::Picture, &resources.bind_picture(picture))
}

/// `points` are the colour and the depth that `Pass::EyeDome` drew.
pub(crate) fn gather_drawn(resources: &Resources, points: &[wgpu::TextureView; 2]) -> Call {
    let group = resources.bind(Bindings::ColorAndDepth, points.iter().map(BindingResource::TextureView).collect());
    Call::new(&GATHER, Pass::Tiles, Features::TWO_SIDED | Features::DOMED, 0..3)
        .binding(Bindings::ColorAndDepth, &group)
}

/// `heap` holds what `Pass::Scatter` drew.
pub(crate) fn gather_scattered(resources: &Resources, heap: &wgpu::Buffer, features: Features) -> Call {
    let group = resources.bind(Bindings::Storage, vec![heap.as_entire_binding()]);
    Call::new(&GATHER, Pass::Tiles, features | Features::TWO_SIDED | Features::SCATTERED, 0..3)
        .binding(Bindings::Storage, &group)
}
