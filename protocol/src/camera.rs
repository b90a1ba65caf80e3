//! The scene's `camera`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::parse::tagged;
use crate::values::{MAX_DISTANCE, ranged};
use crate::{Place, Problem, Within};

ranged!(length, 0.001, MAX_DISTANCE);
ranged!(field_of_view, 0.001, 179.0);
ranged!(offset, -MAX_DISTANCE, MAX_DISTANCE);

/// At most one of `position`, `target`, `fit` and `track` is set; with none, the camera is at the home view.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Camera {
    pub position: Option<Place>,
    pub target: Option<Place>,
    pub fit: Option<String>,
    /// As `fit`, and a viewer orbits and zooms without leaving it.
    pub track: Option<String>,
    #[serde(deserialize_with = "length")]
    #[schemars(range(min = 0.001, max = MAX_DISTANCE))]
    pub range: Option<f64>,
    pub heading: Within<-36000, 36000>,
    pub pitch: Option<Within<-180, 180>>,
    pub roll: Within<-36000, 36000>,
    pub frustum: Frustum,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            position: None,
            target: None,
            fit: None,
            track: None,
            range: None,
            heading: Within(0.0),
            pitch: None,
            roll: Within(0.0),
            frustum: Frustum::Perspective(Perspective::default()),
        }
    }
}

impl Camera {
    /// What it is aimed at, as `Objects::named` reads it.
    pub fn followed(&self) -> Option<&str> {
        self.fit.as_deref().or(self.track.as_deref())
    }

    /// The member that `followed` is from, for errors.
    pub fn followed_field(&self) -> &'static str {
        if self.track.is_some() { "camera.track" } else { "camera.fit" }
    }

    pub(crate) fn check(&self) -> Result<(), Problem> {
        let aims = [self.position.is_some(), self.target.is_some(), self.fit.is_some(), self.track.is_some()];
        if aims.into_iter().filter(|&given| given).count() > 1 {
            return Err(Problem::invalid("camera", "takes only one of position, target, fit and track"));
        }
        if self.range.is_some() && self.target.is_none() && self.followed().is_none() {
            return Err(Problem::invalid("camera.range", "needs a target, a fit or a track to be measured from"));
        }
        if let Frustum::PerspectiveOffCenter(p) | Frustum::OrthographicOffCenter(p) = &self.frustum
            && (p.right - p.left < 1e-6 || p.top - p.bottom < 1e-6)
        {
            return Err(Problem::invalid("camera.frustum", "right must exceed left, and top must exceed bottom"));
        }
        Ok(())
    }
}

tagged!(described Frustum, default Some("perspective"), {
    "perspective" => Perspective(Perspective),
    "orthographic" => Orthographic(Orthographic),
    "perspectiveOffCenter" => PerspectiveOffCenter(Planes),
    "orthographicOffCenter" => OrthographicOffCenter(Planes),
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
