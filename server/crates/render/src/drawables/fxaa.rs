//! Smoothing a finished picture.

use super::{Call, Resources};
use crate::pipelines::{Bindings, Pass, Program};
use crate::shaders::Features;

static PROGRAM: Program = Program { shader: "fxaa", vertex: None };

pub(crate) struct Fxaa;

impl Fxaa {
    pub(crate) fn call(resources: &Resources, picture: &wgpu::TextureView) -> Call {
        Call::new(&PROGRAM, Pass::PostProcessing, Features::NONE, 0..3)
            .binding(Bindings::Picture, &resources.bind_picture(picture))
    }
}
