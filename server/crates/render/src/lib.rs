//! Draws a draw list. This is the only crate that uses wgpu.

mod drawables;
mod effects;
mod frame;
mod gpu;
mod pacing;
mod picture;
mod pipelines;
mod plan;
mod readback;
mod renderer;
mod scatter;
mod shaders;
mod shadows;
mod stages;
mod state;
mod targets;
mod textures;
mod touching;

pub use effects::Margin;
pub use gpu::{AdapterChoice, list_adapters};
pub use readback::{InFlight, PassTally, Picture, Touched};
pub use renderer::Renderer;
pub use shadows::survey_shadows;

#[derive(Debug, Clone, thiserror::Error)]
pub enum RenderError {
    #[error(
        "no graphics adapter was found. Install your GPU's Vulkan driver or, with no GPU, Mesa's lavapipe \
         (Debian and Ubuntu: apt-get install mesa-vulkan-drivers libvulkan1)"
    )]
    NoAdapter,
    #[error(
        "no GPU was found, and --require-gpu is set. In a container, pass one with --gpus all or --device /dev/dri"
    )]
    NoGpu,
    #[error("--adapter: there is no number {number} among the {count} found; farglobe doctor lists them")]
    NoSuchAdapter { number: usize, count: usize },
    /// The renderer that gave this must be replaced, with all that it uploaded.
    #[error("the GPU failed: {0}")]
    Gpu(String),
}

impl RenderError {
    fn gpu(cause: impl std::fmt::Display) -> Self {
        Self::Gpu(cause.to_string())
    }
}
