//! How one object meets the depth, stencil and colour that are already there. The names are WebGPU's.

use schemars::JsonSchema;
use serde::Deserialize;

/// Declares enums of plain names.
macro_rules! names {
    ($($(#[$meta:meta])* $name:ident { $($variant:ident),+ })*) => {$(
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        pub enum $name { $($variant),+ }
    )*};
}
pub(crate) use names;

names! {
    Cull { None, Front, Back }
    Winding { Ccw, Cw }
    /// For depth, less is nearer.
    Compare { Never, Less, Equal, LessEqual, Greater, NotEqual, GreaterEqual, Always }
    Blending { None, Alpha, Additive, Subtractive, Multiply }
    StencilOperation { Keep, Zero, Replace, Invert, IncrementClamp, DecrementClamp, IncrementWrap, DecrementWrap }
}

settings! {
    #[derive(Copy, Eq, Hash)]
    RenderState {
        /// By default the back, for closed shapes that are opaque.
        cull: Option<Cull> = None,
        front_face: Winding = Winding::Ccw,
        depth_test: Compare = Compare::LessEqual,
        /// By default, unless it is blended.
        depth_write: Option<bool> = None,
        /// In pixels' worth of distance. Negative is towards the camera.
        depth_bias: i16 = 0,
        /// By default, translucent things are blended in the order of their depths.
        blending: Option<Blending> = None,
        /// Red, green, blue and alpha.
        color_mask: [bool; 4] = [true; 4],
        stencil: Option<Stencil> = None,
        /// Left, top, width and height, in CSS pixels.
        scissor: Option<[u16; 4]> = None,
        alpha_to_coverage: bool = false,
        /// Lower is drawn first.
        order: i16 = 0,
    }
    #[derive(Copy, Eq, Hash)]
    Stencil {
        reference: u8 = 0,
        compare: Compare = Compare::Always,
        read_mask: u8 = u8::MAX,
        write_mask: u8 = u8::MAX,
        pass: StencilOperation = StencilOperation::Keep,
        fail: StencilOperation = StencilOperation::Keep,
        depth_fail: StencilOperation = StencilOperation::Keep,
    }
}
