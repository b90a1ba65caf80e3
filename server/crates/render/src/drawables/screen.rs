//! Calls that cover the whole picture, and read what was drawn before.

use wgpu::BindingResource;

use super::Resources;
use crate::pipelines::{Bindings, Pass, Program};
use crate::plan::Call;
use crate::shaders::Features;

static FXAA: Program = Program::without_vertices("fxaa");
static EYE_DOME: Program = Program::without_vertices("eye_dome");

pub(crate) fn fxaa(resources: &Resources, picture: &wgpu::TextureView) -> Call {
    Call::new(&FXAA, Pass::PostProcessing, Features::NONE, 0..3)
        .binding(Bindings::Picture, &resources.bind_picture(picture))
}

/// `points` are the colour and the depth that `Pass::EyeDome` drew.
pub(crate) fn eye_dome(resources: &Resources, points: &[wgpu::TextureView; 2]) -> Call {
    let group = resources.bind(Bindings::ColorAndDepth, points.iter().map(BindingResource::TextureView).collect());
    Call::new(&EYE_DOME, Pass::Tiles, Features::TWO_SIDED, 0..3).binding(Bindings::ColorAndDepth, &group)
}
