//! Several cameras in one frame, and the layers that each sees.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use crate::object::{Metres, forms};
use crate::parse::optional_object;
use crate::values::described;
use crate::{Camera, Frustum, Mode, Problem, Scene, Within};

const MAX_PANES: usize = 16;
/// In pictures' worth, since overlapping viewports are each drawn whole.
const MAX_AREA: f64 = 4.0;

/// Layers 0 to 31, as bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Vec<u8>")]
pub struct LayerMask(u32);

described!(LayerMask, {"type": "array", "items": {"type": "integer", "minimum": 0, "maximum": 31}});

impl LayerMask {
    pub const FIRST: Self = Self(1);

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl Serialize for LayerMask {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq((0..u32::BITS).filter(|layer| self.0 >> layer & 1 == 1))
    }
}

impl TryFrom<Vec<u8>> for LayerMask {
    type Error = &'static str;

    fn try_from(layers: Vec<u8>) -> Result<Self, Self::Error> {
        let bits = layers.into_iter().try_fold(0, |bits, layer| Some(bits | 1u32.checked_shl(layer.into())?));
        bits.map(Self).ok_or("layers are numbered from 0 to 31")
    }
}

forms! {
    /// One of a scene's `cameras`. What it leaves out is the scene's own.
    #[serde(deny_unknown_fields)]
    Pane {
        /// Left, top, width and height, as fractions of the picture.
        viewport: Option<[Within<0, 1>; 4]>,
        #[serde(default, deserialize_with = "optional_object")]
        camera: Option<Camera>,
        frustum: Option<Frustum>,
        /// Moves the eye right, up and back.
        offset: Option<[Metres; 3]>,
        layers: Option<LayerMask>,
        mode: Option<Mode>,
    }
}

impl Pane {
    fn fractions(&self) -> [f64; 4] {
        self.viewport.map_or([0.0, 0.0, 1.0, 1.0], |sides| sides.map(|side| side.0))
    }

    /// Its corner and its size in a picture of so many pixels. Neighbours share no pixel and leave none out.
    pub fn rectangle(&self, picture: [u32; 2]) -> [[u32; 2]; 2] {
        let sides = self.fractions();
        let edge = |axis: usize, fraction: f64| (fraction * f64::from(picture[axis]) + 1e-6).round() as u32;
        let corner = [0, 1].map(|axis| edge(axis, sides[axis]).min(picture[axis] - 1));
        let end = |axis: usize| edge(axis, sides[axis] + sides[axis + 2]).clamp(corner[axis] + 1, picture[axis]);
        [corner, [0, 1].map(|axis| end(axis) - corner[axis])]
    }

    /// The scene as it shows it, apart from its `offset`.
    pub fn scene(&self, whole: &Scene) -> Scene {
        let mut scene = whole.seen_by(self.camera.as_ref().unwrap_or(&whole.camera));
        scene.camera.frustum = self.frustum.clone().unwrap_or(scene.camera.frustum);
        (scene.camera.layers, scene.mode) =
            (self.layers.unwrap_or(scene.camera.layers), self.mode.unwrap_or(scene.mode));
        scene.morph = scene.morph.filter(|_| self.mode.is_none());
        scene
    }

    pub(crate) fn check_all(whole: &Scene) -> Result<(), Problem> {
        let area: f64 = whole.cameras.iter().map(|pane| pane.fractions()[2..].iter().product::<f64>()).sum();
        if whole.cameras.len() > MAX_PANES || area > MAX_AREA {
            let cause = format!("may be {MAX_PANES} at most, and cover the picture {MAX_AREA} times at most");
            return Err(Problem::invalid("cameras", cause));
        }
        for (i, pane) in whole.cameras.iter().enumerate() {
            let [left, top, width, height] = pane.fractions();
            if width * height == 0.0 || (left + width).max(top + height) > 1.0 + 1e-6 {
                let cause = "must be a left, top, width and height that lie within the picture, as fractions of it";
                return Err(Problem::invalid(&format!("cameras[{i}].viewport"), cause));
            }
            let scene = pane.scene(whole);
            scene.camera.check(&format!("cameras[{i}].camera"), &scene)?;
        }
        Ok(())
    }
}
