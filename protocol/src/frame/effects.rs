//! Post-processing, and the material that overrides all others.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::object::{FeatureName, Length, forms, settings};
use crate::parse::tagged;
use crate::values::whole;
use crate::{Color, Objects, Problem, Within};

const MAX_EFFECTS: usize = 16;
const MAX_SELECTED: usize = 100_000;

/// The standard deviation of a blur, in CSS pixels.
type Sigma = Within<0, 64>;

tagged!(described Effect, default None, {
    "fxaa" => Fxaa(NoSettings),
    "bloom" => Bloom(Bloom),
    "ambientOcclusion" => AmbientOcclusion(AmbientOcclusion),
    "depthOfField" => DepthOfField(DepthOfField),
    "blur" => Blur(Blur),
    "brightness" => Brightness(Brightness),
    "blackAndWhite" => BlackAndWhite(BlackAndWhite),
    "nightVision" => NightVision(NoSettings),
    "lensFlare" => LensFlare(LensFlare),
    "edgeDetection" => EdgeDetection(EdgeDetection),
    "silhouette" => Silhouette(Silhouette),
});

tagged!(described OverrideMaterial, default None, {
    "clay" => Clay(Clay),
    "wireframe" => Wireframe(Clay),
    "normals" => Normals(NoSettings),
});

settings! {
    Bloom {
        contrast: Within<-255, 255> = Within(128.0),
        brightness: Within<-1, 1> = Within(-0.3),
        sigma: Sigma = Within(2.0),
        glow_only: bool = false,
    }
    AmbientOcclusion {
        intensity: Within<0, 100> = Within(3.0),
        /// The sine of the angle from a surface below which nothing occludes it.
        bias: Within<0, 1> = Within(0.1),
        /// Times the root of a surface's depth, how far around it things occlude it.
        length_cap: Within<0, 100> = Within(0.26),
        #[serde(deserialize_with = "whole::<4, 64, _>")]
        #[schemars(range(min = 4, max = 64))]
        samples: u32 = 12,
        ambient_occlusion_only: bool = false,
    }
    DepthOfField {
        focal_distance: Length = Within(5.0),
        sigma: Sigma = Within(2.0),
    }
    Blur { sigma: Sigma = Within(2.0) }
    Brightness { brightness: Within<0, 100> = Within(0.5) }
    BlackAndWhite { gradations: Within<1, 256> = Within(5.0) }
    LensFlare { intensity: Within<0, 100> = Within(2.0) }
    EdgeDetection {
        color: Color = Color::BLACK,
        /// The least step that counts, as a fraction of the depth.
        threshold: Within<0, 1> = Within(0.01),
    }
    Clay { color: Color = Color([200, 200, 200, 255]) }
}

forms! {
    #[serde(deny_unknown_fields)]
    NoSettings {}
    #[serde(deny_unknown_fields)]
    Silhouette { selected: Arc<[Selected]>, color: Option<Color>, width: Option<Within<1, 16>> }
    /// An object, or only some of its features.
    #[serde(deny_unknown_fields)]
    Selected { object: String, features: Option<Vec<FeatureKey>> }
}

/// A hit's `feature` or `featureId`.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "must be a hit's feature or featureId")]
pub enum FeatureKey {
    Name(FeatureName),
    /// In a vector file.
    Entity(String),
}

impl Effect {
    pub fn reads_depth(&self) -> bool {
        matches!(self, Self::AmbientOcclusion(_) | Self::DepthOfField(_) | Self::LensFlare(_) | Self::EdgeDetection(_))
    }

    pub(crate) fn check_all(all: &[Self], objects: &Objects) -> Result<(), Problem> {
        if all.len() > MAX_EFFECTS {
            return Err(Problem::invalid("postProcessing", format!("has more than {MAX_EFFECTS} stages")));
        }
        for (i, effect) in all.iter().enumerate() {
            let Self::Silhouette(Silhouette { selected, .. }) = effect else { continue };
            let fault = |cause: String| Err(Problem::invalid(&format!("postProcessing[{i}].selected"), cause));
            if selected.iter().map(|one| one.features.as_ref().map_or(1, Vec::len)).sum::<usize>() > MAX_SELECTED {
                return fault(format!("names more than {MAX_SELECTED} objects and features"));
            }
            if let Some(stranger) = selected.iter().find(|one| objects.get(&one.object).is_none()) {
                return fault(format!("the scene has no object {:?}", stranger.object));
            }
        }
        Ok(())
    }
}
