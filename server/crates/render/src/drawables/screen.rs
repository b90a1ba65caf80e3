//! Calls that cover the whole picture, and read what was drawn before.

use wgpu::BindingResource;

use super::Resources;
use crate::pipelines::{Bindings, Pass, Program};
use crate::plan::Call;
use crate::shaders::Features;
use crate::state::State;

static GATHER: Program = Program::without_vertices("gather");
static SCREEN: Program = Program::without_vertices("screen");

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

fn screen(pass: Pass, features: Features, (state, stencil_reference): (State, u8)) -> Call {
    let mut call = Call { stencil_reference, order: f64::MAX, ..Call::new(&SCREEN, pass, features, 0..3) };
    call.variant.state = Some(state);
    call
}

pub(crate) fn copy_depth(resources: &Resources, depth: &wgpu::TextureView) -> Call {
    let texture = depth.texture();
    let (is_sampled, aspect) = (texture.sample_count() > 1, wgpu::TextureAspect::DepthOnly);
    let view = texture.create_view(&wgpu::TextureViewDescriptor { aspect, ..Default::default() });
    let group = resources.bind(Bindings::Depth { is_sampled }, vec![BindingResource::TextureView(&view)]);
    let state = State { depth_test: wgpu::CompareFunction::Always, ..State::OPAQUE };
    screen(Pass::PostProcessing, Features::SAMPLED.when(is_sampled), (state, 0))
        .binding(Bindings::Depth { is_sampled }, &group)
}

/// Unlike a pass's own clearing, it keeps within a scissor.
pub(crate) fn clear_depth() -> Call {
    let state = State { depth_test: wgpu::CompareFunction::Always, ..State::OPAQUE };
    Call { order: f64::MIN, ..screen(Pass::Tiles, Features::UNSEEN, (state, 0)) }
}

/// `sums` are what `Pass::Layers` drew. It keeps to where the depth of `Pass::Fronts` has a face.
pub(crate) fn lay_over(resources: &Resources, sums: &[wgpu::TextureView; 2]) -> Call {
    let group = resources.bind(Bindings::TwoColors, sums.iter().map(BindingResource::TextureView).collect());
    screen(Pass::PostProcessing, Features::LAYERED, (State::HIDDEN, 0)).binding(Bindings::TwoColors, &group)
}

/// Multiplies the 3D Tiles that nothing has classified.
pub(super) fn wash() -> Call {
    screen(Pass::Drapes, Features::WASHED, State::inverting())
}
