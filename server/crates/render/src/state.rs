//! How a call meets the depth, stencil and colour that are already there.

use farglobe_protocol::object::{self as protocol, Blending, ClassificationType, Compare, Cull, RenderState};
use wgpu::{
    BlendComponent, BlendFactor, BlendOperation, BlendState, ColorWrites, CompareFunction, Face, StencilFaceState,
    StencilOperation,
};

use crate::pipelines::{Pass, Shape, Variant};
use crate::shaders::Features;

/// Stencil bits while things are classified: a pixel is of 3D Tiles; it has been classified; and a count of the faces
/// of a volume that lie behind it.
pub(crate) const TILES: u8 = 0x80;
const CLASSIFIED: u8 = 0x40;
pub(crate) const WINDING: u8 = 0x3f;

const OVER: BlendState = BlendState::PREMULTIPLIED_ALPHA_BLENDING;
const SUM: BlendComponent =
    BlendComponent { src_factor: BlendFactor::One, dst_factor: BlendFactor::One, operation: BlendOperation::Add };

/// Depth is reversed: 0 is infinitely far.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct State {
    pub(crate) cull: Option<Face>,
    pub(crate) depth_test: CompareFunction,
    pub(crate) writes_depth: bool,
    pub(crate) blend: Option<BlendState>,
    pub(crate) colors: ColorWrites,
    /// For front faces and back faces.
    pub(crate) stencil: [StencilFaceState; 2],
    /// For reading and for writing.
    pub(crate) stencil_masks: [u8; 2],
}

fn on_pass(compare: CompareFunction, pass_op: StencilOperation) -> [StencilFaceState; 2] {
    [StencilFaceState { compare, pass_op, ..StencilFaceState::IGNORE }; 2]
}

fn blend_of(blending: Blending) -> Option<BlendState> {
    let kept = BlendComponent { src_factor: BlendFactor::Zero, ..SUM };
    match blending {
        Blending::None => None,
        Blending::Alpha => Some(OVER),
        Blending::Additive => Some(BlendState { color: SUM, ..OVER }),
        Blending::Subtractive => Some(BlendState {
            color: BlendComponent { operation: BlendOperation::ReverseSubtract, ..SUM },
            alpha: kept,
        }),
        Blending::Multiply => {
            Some(BlendState { color: BlendComponent { src_factor: BlendFactor::Dst, ..OVER.color }, alpha: kept })
        }
    }
}

fn comparison(compare: Compare, is_reversed: bool) -> CompareFunction {
    use CompareFunction as F;
    let [plain, reversed] = match compare {
        Compare::Never => [F::Never; 2],
        Compare::Less => [F::Less, F::Greater],
        Compare::Equal => [F::Equal; 2],
        Compare::LessEqual => [F::LessEqual, F::GreaterEqual],
        Compare::Greater => [F::Greater, F::Less],
        Compare::NotEqual => [F::NotEqual; 2],
        Compare::GreaterEqual => [F::GreaterEqual, F::LessEqual],
        Compare::Always => [F::Always; 2],
    };
    if is_reversed { reversed } else { plain }
}

fn operation(operation: protocol::StencilOperation) -> StencilOperation {
    use protocol::StencilOperation as Named;
    match operation {
        Named::Keep => StencilOperation::Keep,
        Named::Zero => StencilOperation::Zero,
        Named::Replace => StencilOperation::Replace,
        Named::Invert => StencilOperation::Invert,
        Named::IncrementClamp => StencilOperation::IncrementClamp,
        Named::DecrementClamp => StencilOperation::DecrementClamp,
        Named::IncrementWrap => StencilOperation::IncrementWrap,
        Named::DecrementWrap => StencilOperation::DecrementWrap,
    }
}

impl State {
    pub(crate) const OPAQUE: Self = Self {
        cull: None,
        depth_test: CompareFunction::GreaterEqual,
        writes_depth: true,
        blend: None,
        colors: ColorWrites::ALL,
        stencil: [StencilFaceState::IGNORE; 2],
        stencil_masks: [0; 2],
    };
    pub(crate) const BLENDED: Self = Self { writes_depth: false, blend: Some(OVER), ..Self::OPAQUE };
    pub(crate) const SUMMED: Self = Self { blend: Some(BlendState { color: SUM, alpha: SUM }), ..Self::BLENDED };
    /// Only where something is in front of it.
    pub(crate) const HIDDEN: Self = Self { depth_test: CompareFunction::Less, ..Self::BLENDED };

    /// For a variant that has none of its own.
    pub(crate) fn usual(Variant { pass, features, shape, .. }: Variant) -> Self {
        let has_inside = shape == Shape::Triangles
            && !matches!(pass, Pass::Sky | Pass::Beyond | Pass::Before | Pass::PostProcessing)
            && !features.has(Features::TWO_SIDED);
        let state = match pass {
            Pass::Sky | Pass::Translucent | Pass::Splats | Pass::Beyond | Pass::Before => Self::BLENDED,
            Pass::Layers => Self::SUMMED,
            Pass::Tiles | Pass::Globe if features.has(Features::GROUND) => Self {
                stencil: on_pass(CompareFunction::Always, StencilOperation::Replace),
                stencil_masks: [0, u8::MAX],
                ..Self::OPAQUE
            },
            // Each pixel takes only the first fragment that has a given reference.
            Pass::Silhouettes => {
                let marks = Self { depth_test: CompareFunction::Always, colors: ColorWrites::empty(), ..Self::BLENDED };
                Self {
                    stencil: on_pass(CompareFunction::NotEqual, StencilOperation::Replace),
                    stencil_masks: [u8::MAX; 2],
                    ..if features.has(Features::INFLATED) {
                        Self { writes_depth: true, ..Self::BLENDED }
                    } else {
                        marks
                    }
                }
            }
            _ => Self::OPAQUE,
        };
        state.culling(has_inside)
    }

    pub(crate) fn culling(self, is_closed: bool) -> Self {
        Self { cull: is_closed.then_some(Face::Back), ..self }
    }

    /// With its stencil reference.
    pub(crate) fn custom(own: &RenderState, is_closed: bool, is_translucent: bool) -> (Self, u8) {
        let is_translucent = is_translucent && !own.alpha_to_coverage;
        let blend = own.blending.map_or(is_translucent.then_some(OVER), blend_of);
        let channels = [ColorWrites::RED, ColorWrites::GREEN, ColorWrites::BLUE, ColorWrites::ALPHA];
        let stencil = own.stencil.map(|stencil| StencilFaceState {
            compare: comparison(stencil.compare, false),
            fail_op: operation(stencil.fail),
            depth_fail_op: operation(stencil.depth_fail),
            pass_op: operation(stencil.pass),
        });
        let state = Self {
            cull: match own.cull {
                None => (is_closed && !is_translucent).then_some(Face::Back),
                Some(Cull::None) => None,
                Some(Cull::Front) => Some(Face::Front),
                Some(Cull::Back) => Some(Face::Back),
            },
            depth_test: comparison(own.depth_test, true),
            writes_depth: own.depth_write.unwrap_or(blend.is_none()),
            blend,
            colors: channels.into_iter().zip(own.color_mask).filter_map(|(one, is_on)| is_on.then_some(one)).collect(),
            stencil: [stencil.unwrap_or(StencilFaceState::IGNORE); 2],
            stencil_masks: own.stencil.map_or([0; 2], |stencil| [stencil.read_mask, stencil.write_mask]),
        };
        (state, own.stencil.map_or(0, |stencil| stencil.reference))
    }

    /// The first step of classifying. What lies inside a volume has more of its back faces behind it than front ones.
    pub(crate) fn counting(target: ClassificationType) -> (Self, u8) {
        let (compare, reference) = only_on(target);
        let face = |depth_fail_op| StencilFaceState { compare, depth_fail_op, ..StencilFaceState::IGNORE };
        let stencil = [StencilOperation::DecrementWrap, StencilOperation::IncrementWrap].map(face);
        let unseen = Self { writes_depth: false, colors: ColorWrites::empty(), ..Self::OPAQUE };
        (Self { stencil, stencil_masks: [TILES, WINDING], ..unseen }, reference)
    }

    /// The second: colours what was counted, once, and sets the count back.
    pub(crate) fn covering() -> (Self, u8) {
        let stencil = on_pass(CompareFunction::NotEqual, StencilOperation::Replace);
        (
            Self { cull: Some(Face::Front), stencil, stencil_masks: [WINDING, WINDING | CLASSIFIED], ..Self::HIDDEN },
            CLASSIFIED,
        )
    }

    /// For the far side of a box whose shader finds out by itself what lies inside.
    pub(crate) fn probing(target: ClassificationType) -> (Self, u8) {
        let (compare, reference) = only_on(target);
        let stencil = on_pass(compare, StencilOperation::Replace);
        (
            Self { cull: Some(Face::Front), stencil, stencil_masks: [TILES, CLASSIFIED], ..Self::HIDDEN },
            reference | CLASSIFIED,
        )
    }

    /// Multiplies the 3D Tiles that nothing has classified.
    pub(crate) fn inverting() -> (Self, u8) {
        let state = Self {
            depth_test: CompareFunction::Always,
            blend: blend_of(Blending::Multiply),
            stencil: on_pass(CompareFunction::Equal, StencilOperation::Keep),
            stencil_masks: [TILES | CLASSIFIED, 0],
            ..Self::BLENDED
        };
        (state, TILES)
    }
}

fn only_on(target: ClassificationType) -> (CompareFunction, u8) {
    match target {
        ClassificationType::Terrain => (CompareFunction::Equal, 0),
        ClassificationType::Both => (CompareFunction::Always, 0),
        _ => (CompareFunction::Equal, TILES),
    }
}
