//! The scene's `camera`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::frame::LayerMask;
use crate::object::{Metres, forms, names};
use crate::parse::{optional_object, tagged};
use crate::values::{MAX_DISTANCE, ranged};
use crate::{Mode, Place, Problem, Scene, Within};

ranged!(length, 0.001, MAX_DISTANCE);
ranged!(focal_length, 0.001, 1e9);
ranged!(field_of_view, 0.001, 179.0);
ranged!(offset, -MAX_DISTANCE, MAX_DISTANCE);

/// At most one of `position`, `target`, `fit`, `track` and `pose` is set; with none, the camera is at the home view.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Camera {
    pub position: Option<Place>,
    pub target: Option<Place>,
    pub fit: Option<String>,
    /// As `fit`, and a viewer orbits and zooms without leaving it.
    pub track: Option<String>,
    #[serde(deserialize_with = "optional_object")]
    pub pose: Option<PoseMatrix>,
    #[serde(deserialize_with = "length")]
    #[schemars(range(min = 0.001, max = MAX_DISTANCE))]
    pub range: Option<f64>,
    pub heading: Within<-36000, 36000>,
    pub pitch: Option<Within<-180, 180>>,
    pub roll: Within<-36000, 36000>,
    pub frustum: Frustum,
    /// It sees what is on any of these.
    pub layers: LayerMask,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            position: None,
            target: None,
            fit: None,
            track: None,
            pose: None,
            layers: LayerMask::FIRST,
            range: None,
            heading: Within(0.0),
            pitch: None,
            roll: Within(0.0),
            frustum: Frustum::Perspective(Perspective::default()),
        }
    }
}

impl Camera {
    /// The members that say where it is.
    pub const AIMS: [&str; 5] = ["position", "target", "fit", "track", "pose"];

    /// What it is aimed at, as `Objects::named` reads it.
    pub fn followed(&self) -> Option<&str> {
        self.fit.as_deref().or(self.track.as_deref())
    }

    /// The member that `followed` is from, for errors.
    pub fn followed_field(&self) -> &'static str {
        if self.track.is_some() { "camera.track" } else { "camera.fit" }
    }

    /// `field` is where it stands in `scene`.
    pub(crate) fn check(&self, field: &str, scene: &Scene) -> Result<(), Problem> {
        let fault = |member: &str, cause: &str| Err(Problem::invalid(&format!("{field}{member}"), cause));
        let places = [self.position.is_some(), self.target.is_some(), self.pose.is_some()];
        if places.into_iter().chain([self.fit.is_some(), self.track.is_some()]).filter(|&given| given).count() > 1 {
            return fault("", "takes only one of position, target, fit, track and pose");
        }
        if self.range.is_some() && self.target.is_none() && self.followed().is_none() {
            return fault(".range", "needs a target, a fit or a track to be measured from");
        }
        if let Some(id) = self.followed()
            && !scene.objects.named(id).is_some_and(|(entry, _)| entry.object.is_shown())
        {
            return fault(
                if self.fit.is_some() { ".fit" } else { ".track" },
                &format!("the scene shows no object {id:?}"),
            );
        }
        if self.pose.is_some() && (self.heading.0, self.pitch, self.roll.0) != (0.0, None, 0.0) {
            return fault(".pose", "takes the place of heading, pitch and roll");
        }
        if self.pose.as_ref().is_some_and(|pose| !pose.is_rigid()) {
            return fault(".pose.matrix", "must be a rotation and a translation, given column by column");
        }
        let has_map = scene.mode == Mode::Map || scene.morph.is_some_and(|morph| morph.to == Mode::Map);
        match &self.frustum {
            Frustum::PerspectiveOffCenter(p) | Frustum::OrthographicOffCenter(p)
                if p.right - p.left < 1e-6 || p.top - p.bottom < 1e-6 =>
            {
                fault(".frustum", "right must exceed left, and top must exceed bottom")
            }
            Frustum::Pinhole(lens) if lens.width.is_some() != lens.height.is_some() => {
                fault(".frustum", "takes both width and height, or neither")
            }
            Frustum::PerspectiveOffCenter(_) | Frustum::Pinhole(_) if has_map => {
                fault(".frustum.type", "mode 2d has no perspective")
            }
            _ => Ok(()),
        }
    }
}

names! {
    /// OpenGL's are right, up and back; OpenCV's are right, down and forward.
    CameraAxes { Opengl, Opencv }
}

forms! {
    #[serde(deny_unknown_fields)]
    PoseMatrix {
        /// From the camera's axes into ECEF, column by column.
        matrix: [Metres; 16],
        /// With this, into the east, north and up of a place.
        origin: Option<Place>,
        /// OpenGL's by default.
        axes: Option<CameraAxes>,
    }
    /// In pixels, where the middle of the top left one is 0, 0, as in OpenCV.
    #[serde(deny_unknown_fields)]
    Pinhole {
        #[serde(deserialize_with = "focal_length")]
        #[schemars(range(min = 0.001, max = 1e9))]
        fx: f64,
        #[serde(deserialize_with = "focal_length")]
        #[schemars(range(min = 0.001, max = 1e9))]
        fy: f64,
        cx: Within<-1_000_000, 1_000_000>,
        cy: Within<-1_000_000, 1_000_000>,
        /// Of the picture that was calibrated, if it is not this one.
        width: Option<Within<1, 1_000_000>>,
        height: Option<Within<1, 1_000_000>>,
    }
}

impl PoseMatrix {
    /// To the digits that such matrices are printed with.
    fn is_rigid(&self) -> bool {
        let matrix = glam::DMat4::from_cols_array(&self.matrix.map(|number| number.0));
        let turn = glam::DMat3::from_mat4(matrix);
        matrix.row(3) == glam::DVec4::W
            && turn.determinant() > 0.0
            && (turn * turn.transpose()).abs_diff_eq(glam::DMat3::IDENTITY, 1e-2)
    }
}

tagged!(described Frustum, default Some("perspective"), {
    "perspective" => Perspective(Perspective),
    "orthographic" => Orthographic(Orthographic),
    "perspectiveOffCenter" => PerspectiveOffCenter(Planes),
    "orthographicOffCenter" => OrthographicOffCenter(Planes),
    "pinhole" => Pinhole(Pinhole),
});

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Perspective {
    /// Degrees across the picture's longer side.
    #[serde(deserialize_with = "field_of_view")]
    #[schemars(range(min = 0.001, max = 179.0))]
    pub fov: f64,
}

impl Default for Perspective {
    fn default() -> Self {
        Self { fov: 60.0 }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Orthographic {
    #[serde(deserialize_with = "length")]
    #[schemars(range(min = 0.001, max = MAX_DISTANCE))]
    pub width: f64,
}

/// The picture's edges, in metres from the line of sight: for a perspective frustum, one metre ahead.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Planes {
    #[serde(deserialize_with = "offset")]
    #[schemars(range(min = -MAX_DISTANCE, max = MAX_DISTANCE))]
    pub left: f64,
    #[serde(deserialize_with = "offset")]
    #[schemars(range(min = -MAX_DISTANCE, max = MAX_DISTANCE))]
    pub right: f64,
    #[serde(deserialize_with = "offset")]
    #[schemars(range(min = -MAX_DISTANCE, max = MAX_DISTANCE))]
    pub bottom: f64,
    #[serde(deserialize_with = "offset")]
    #[schemars(range(min = -MAX_DISTANCE, max = MAX_DISTANCE))]
    pub top: f64,
}
