//! All that tells one pipeline of a program from another.

use farglobe_formats::Layout;
use farglobe_protocol::frame::PassName;

use super::Bindings;
use crate::shaders::Features;
use crate::state::State;

/// The order in which a frame is drawn. Opaque things come before what they hide, which saves shading it, and so
/// the sky comes after them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Pass {
    /// These two draw points apart, into a buffer or into targets of their own.
    Scatter,
    EyeDome,
    #[default]
    Tiles,
    Globe,
    /// What classifies the ground that has been drawn so far.
    Drapes,
    Moon,
    Sky,
    /// Translucent shapes that lie on the bare ellipsoid, in the scene's order.
    Surface,
    /// Shapes with a render state of their own come before or after the rest of the objects. Those are drawn among the
    /// tiles, unless something has to come between.
    Early,
    Objects,
    Custom,
    /// Depth-fail materials.
    Hidden,
    Silhouettes,
    Sprites,
    Translucent,
    Splats,
    /// Translucent faces: the depth of the nearest, and in `Layers` their colours.
    Fronts,
    /// What has depths of its own within a pixel is drawn in two parts, round the nearest translucent face.
    Beyond,
    Layers,
    Before,
    /// The depth of translucent ground, on which `Drapes` are then drawn again.
    Veil,
    PostProcessing,
}

impl Pass {
    pub(crate) fn name(self) -> PassName {
        match self {
            Self::Scatter | Self::EyeDome | Self::Tiles => PassName::Tiles,
            Self::Globe => PassName::Globe,
            Self::Drapes | Self::Veil => PassName::Classification,
            Self::Moon | Self::Sky => PassName::Sky,
            Self::Early | Self::Objects | Self::Custom | Self::Hidden | Self::Silhouettes => PassName::Opaque,
            Self::Sprites => PassName::Markers,
            Self::Surface | Self::Translucent | Self::Fronts | Self::Layers => PassName::Translucent,
            Self::Splats | Self::Beyond | Self::Before => PassName::Volumes,
            Self::PostProcessing => PassName::PostProcessing,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    #[default]
    Triangles,
    Lines,
    Points,
    /// Each vertex is an instance of four corners.
    Squares,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub(crate) pass: Pass,
    pub(crate) features: Features,
    pub(crate) bindings: Option<Bindings>,
    pub(crate) shape: Shape,
    pub(crate) layout: Layout,
    /// With none, what is usual for its pass.
    pub(crate) state: Option<State>,
}

impl Variant {
    pub(super) fn state(self) -> State {
        self.state.unwrap_or_else(|| State::usual(self))
    }

    pub(crate) fn uses_stencil(self) -> bool {
        self.state().stencil_masks != [0; 2]
    }

    /// Through `shaders/common/depth.wgsl`.
    pub(crate) fn reads_depth(self) -> bool {
        self.features.has(Features::ON_GROUND)
            || matches!(self.pass, Pass::Beyond | Pass::Layers | Pass::Before | Pass::Veil)
            || matches!(self.bindings, Some(Bindings::Effect { .. }))
    }

    /// Whether its depth is right without its fragment shader.
    pub(super) fn is_solid(self) -> bool {
        self.features.has(Features::IDS | Features::UNSEEN)
            && !self
                .features
                .has(Features::MASK | Features::CLIPPED | Features::PAINTED_LATE | Features::FRAMED | Features::VEIL)
    }
}
