//! Views of how a frame is made.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::object::{names, settings};
use crate::parse::optional_object;
use crate::{Camera, Problem, Scene};

names! {
    PassName { Shadows, Tiles, Globe, Classification, Sky, Opaque, Markers, Translucent, Volumes, PostProcessing, Overlays }
    DebugColors { Tiles, Draws, Depth }
}

settings! {
    DebugViews {
        bounding_volumes: bool = false,
        wireframe: bool = false,
        /// A colour for each tile, for each draw, or for each tenfold range of depth.
        colors: Option<DebugColors> = None,
        tile_coordinates: bool = false,
        /// Tiles are chosen for this camera, whatever the picture is seen from.
        #[serde(deserialize_with = "optional_object")]
        freeze: Option<Camera> = None,
        /// This camera's frustum is drawn.
        #[serde(deserialize_with = "optional_object")]
        frustum: Option<Camera> = None,
        /// Only these are drawn.
        passes: Option<Vec<PassName>> = None,
        objects: Option<BTreeSet<String>> = None,
        /// On a stream's frames.
        frame_rate: bool = false,
    }
}

impl DebugViews {
    pub(crate) fn check(&self, scene: &Scene) -> Result<(), Problem> {
        for (field, camera) in [("debug.freeze", &self.freeze), ("debug.frustum", &self.frustum)] {
            camera.iter().try_for_each(|camera| camera.check(field, scene))?;
        }
        if self.colors.is_some() && scene.override_material.is_some() {
            return Err(Problem::invalid("debug.colors", "cannot go with an overrideMaterial"));
        }
        let stranger = self.objects.iter().flatten().find(|id| scene.objects.get(id).is_none());
        stranger.map_or(Ok(()), |id| Err(Problem::invalid("debug.objects", format!("the scene has no object {id:?}"))))
    }
}
