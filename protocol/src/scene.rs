//! The scene: everything that decides a picture apart from its size.

use std::collections::BTreeMap;

use farglobe_geo::Body;
use schemars::JsonSchema;
use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::body::BodyName;
use crate::frame::{DebugViews, Effect, Hdr, Light, Overlays, OverrideMaterial, Pane, Shadows, Sunlight};
use crate::parse::{nested, object, optional_object};
use crate::{
    Camera, Clock, Color, Document, Globe, MapProjection, Mode, Morph, Object, Objects, Problem, Time, Within, parse,
};

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Scene {
    #[serde(with = "BodyName")]
    pub body: Body,
    pub mode: Mode,
    pub projection: MapProjection,
    #[serde(deserialize_with = "optional_object")]
    pub morph: Option<Morph>,
    pub time: Time,
    #[serde(deserialize_with = "optional_object")]
    pub clock: Option<Clock>,
    pub background: Color,
    #[serde(deserialize_with = "object")]
    pub camera: Camera,
    #[serde(deserialize_with = "object")]
    pub globe: Globe,
    /// Multiplies the heights of terrain and 3D Tiles.
    pub vertical_exaggeration: Within<0, 100>,
    /// The height that exaggeration leaves where it is.
    pub vertical_exaggeration_relative_height: Within<-12_000, 12_000>,
    /// Where imagery layers with a `split` end, as a fraction of the picture's width.
    pub split_position: Within<0, 1>,
    #[serde(deserialize_with = "object")]
    pub environment: Environment,
    pub light: Light,
    #[serde(deserialize_with = "switch")]
    #[schemars(with = "Switch<Shadows>", extend("default" = false))]
    pub shadows: Option<Shadows>,
    #[serde(deserialize_with = "switch")]
    #[schemars(with = "Switch<Hdr>", extend("default" = false))]
    pub hdr: Option<Hdr>,
    pub antialias: Antialias,
    /// In order.
    pub post_processing: Vec<Effect>,
    pub override_material: Option<OverrideMaterial>,
    /// With any, only they are drawn, the last on top.
    pub cameras: Vec<Pane>,
    #[serde(deserialize_with = "object")]
    pub overlays: Overlays,
    #[serde(deserialize_with = "object")]
    pub debug: DebugViews,
    #[serde(deserialize_with = "read_apart")]
    #[schemars(with = "BTreeMap<String, Object>")]
    pub objects: Objects,
    /// Multiplies the 3D Tiles that nothing classifies. It is opaque.
    pub invert_classification: Option<Color>,
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            body: Body::Earth,
            mode: Mode::Globe,
            projection: MapProjection::Geographic,
            morph: None,
            time: Time::default(),
            clock: None,
            background: Color([0, 0, 0, 255]),
            camera: Camera::default(),
            globe: Globe::default(),
            vertical_exaggeration: Within(1.0),
            vertical_exaggeration_relative_height: Within(0.0),
            split_position: Within(0.5),
            environment: Environment::default(),
            light: Light::Sun(Sunlight::default()),
            shadows: None,
            hdr: None,
            post_processing: Vec::new(),
            override_material: None,
            cameras: Vec::new(),
            overlays: Overlays::default(),
            debug: DebugViews::default(),
            antialias: Antialias::Msaa4,
            objects: Objects::default(),
            invert_classification: None,
        }
    }
}

/// A document reads its objects one by one, and leaves an empty map in their place.
fn read_apart<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Objects, D::Error> {
    object::<IgnoredAny, D>(deserializer).map(|_| Objects::default())
}

impl Scene {
    pub fn from_json(value: &Value) -> Result<Self, Problem> {
        Document::new(value.clone()).map(|document| Self::clone(document.scene()))
    }

    /// From that camera alone.
    pub fn seen_by(&self, camera: &Camera) -> Self {
        Self { camera: camera.clone(), cameras: Vec::new(), ..self.clone() }
    }

    pub(crate) fn read(settings: &Value, objects: Objects) -> Result<Self, Problem> {
        let mut scene = Self { objects, ..parse("scene", settings)? };
        scene.settle_body(settings)?;
        scene.camera.check("camera", &scene)?;
        scene.globe.check()?;
        scene.clock.iter().try_for_each(Clock::check)?;
        scene.light.check()?;
        scene.overlays.check()?;
        scene.debug.check(&scene)?;
        Effect::check_all(&scene.post_processing, &scene.objects)?;
        Pane::check_all(&scene)?;
        if scene.invert_classification.is_some_and(|color| color.0[3] != u8::MAX) {
            return Err(Problem::invalid("invertClassification", "must be opaque"));
        }
        scene.settle_mode();
        Ok(scene)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Antialias {
    None,
    Fxaa,
    Msaa4,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Environment {
    pub atmosphere: bool,
    #[serde(deserialize_with = "switch")]
    #[schemars(with = "Switch<Fog>", extend("default" = true))]
    pub fog: Option<Fog>,
    pub stars: bool,
    pub sun: bool,
    #[serde(deserialize_with = "switch")]
    #[schemars(with = "Switch<Moon>", extend("default" = true))]
    pub moon: Option<Moon>,
}

impl Default for Environment {
    fn default() -> Self {
        Self { atmosphere: true, fog: Some(Fog::default()), stars: true, sun: true, moon: Some(Moon::default()) }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Moon {
    /// Places it by a longer series than CesiumJS's.
    pub precise: bool,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Fog {
    pub density: Within<0, 1>,
    /// Pixels of extra error allowed to terrain that is deep in fog.
    pub screen_space_error_factor: Within<0, 1000>,
}

impl Default for Fog {
    fn default() -> Self {
        Self { density: Within(0.0006), screen_space_error_factor: Within(2.0) }
    }
}

/// What `switch` reads.
#[derive(JsonSchema)]
#[serde(untagged)]
#[schemars(inline, description = "")]
#[expect(dead_code)]
pub(crate) enum Switch<T> {
    On(bool),
    Settings(T),
}

/// `false`, `true` for the default settings, or an object of settings.
pub(crate) fn switch<'de, T, D>(deserializer: D) -> Result<Option<T>, D::Error>
where
    T: Default + serde::de::DeserializeOwned,
    D: Deserializer<'de>,
{
    match Value::deserialize(deserializer)? {
        Value::Bool(on) => Ok(on.then(T::default)),
        settings @ Value::Object(_) => nested(&settings).map(Some),
        _ => Err(D::Error::custom("must be true, false or an object of settings")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_defaults_are_those_of_the_manual() {
        let spelled_out = json!({
            "mode": "3d", "time": "2025-06-21T14:00:00+02:00", "background": "black",
            "camera": {"heading": 0, "roll": 0, "frustum": {"fov": 60}},
            "globe": {"show": true, "lighting": false, "baseColor": "#000080", "maximumScreenSpaceError": 2,
                      "terrain": {"type": "ellipsoid"}, "imagery": [{"type": "builtin"}]},
            "environment": {"atmosphere": true, "fog": true, "stars": true, "sun": true, "moon": true},
            "shadows": false, "hdr": false, "antialias": "msaa4", "objects": {},
        });
        assert_eq!(Scene::from_json(&spelled_out), Scene::from_json(&json!({})));
    }

    #[test]
    fn errors_begin_with_the_field() {
        let city = |members: Value| json!({"objects": {"city": members}});
        let tiles = |mut members: Value| {
            (members["type"], members["url"]) = ("tileset".into(), "a".into());
            city(members)
        };
        let layer = |members: Value| json!({"globe": {"imagery": [{"type": "builtin"}, members]}});
        for (scene, field) in [
            (json!([]), "scene"),
            (json!({"camra": {}}), "camra"),
            (json!({"globe": []}), "globe"),
            (json!({"clock": {"loop": true, "start": "2025-01-01T00:00:00Z"}}), "clock.loop"),
            (json!({"clock": {"start": "2025-01-01T00:00:00Z", "stop": "2024-01-01T00:00:00Z"}}), "clock.stop"),
            (json!({"clock": {"sunStep": 0}}), "clock.sunStep"),
            (json!({"camera": {"track": "nobody"}}), "camera.track"),
            (json!({"camera": {"track": "a", "fit": "a"}}), "camera"),
            (json!({"camera": {"track": "a/b"}, "objects": {"a": {"type": "tileset", "url": "a"}}}), "camera.track"),
            (json!({"objects": []}), "objects"),
            (city(json!(null)), "objects.city"),
            (json!({"invertClassification": "#ff000080"}), "invertClassification"),
            (json!({"shadows": {"size": 8192}}), "shadows.size"),
            (json!({"hdr": {"toneMapper": "agx"}}), "hdr.toneMapper"),
            (json!({"light": {"type": "directional"}}), "light.direction"),
            (json!({"postProcessing": [{"type": "fxaa"}, {"type": "blur", "sigma": 65}]}), "postProcessing[1].sigma"),
            (json!({"postProcessing": vec![json!({"type": "fxaa"}); 17]}), "postProcessing"),
            (
                json!({"postProcessing": [{"type": "silhouette", "selected": [{"object": "a"}]}]}),
                "postProcessing[0].selected",
            ),
            (json!({"cameras": [{}, {"viewport": [0.5, 0, 0.6, 1]}]}), "cameras[1].viewport"),
            (json!({"cameras": vec![json!({}); 5]}), "cameras"),
            (json!({"cameras": [{"camera": {"fit": "nobody"}}]}), "cameras[0].camera.fit"),
            (json!({"camera": {"layers": [32]}}), "camera.layers"),
            (
                json!({"camera": {"pose": {"matrix": [2, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]}}}),
                "camera.pose.matrix",
            ),
            (json!({"overlays": {"items": {"a": {"type": "text"}}}}), "overlays.items.a.text"),
            (json!({"debug": {"objects": ["a"]}}), "debug.objects"),
            (city(json!({"type": "point", "position": [0, 0], "shadows": "enabled"})), "objects.city.shadows"),
            (json!({"time": "2025-06-21 12:00"}), "time"),
            (json!({"time": "1066-10-14T09:00:00Z"}), "time"),
            (json!({"background": "bleu"}), "background"),
            (json!({"camera": {"position": [47, 98]}}), "camera.position"),
            (json!({"camera": {"position": [0, 0], "target": [0, 0]}}), "camera"),
            (json!({"camera": {"position": [0, 0], "range": 5}}), "camera.range"),
            (json!({"camera": {"fit": "nobody"}}), "camera.fit"),
            (json!({"camera": {"frustum": {"fov": 180}}}), "camera.frustum.fov"),
            (json!({"camera": {"frustum": {"type": "orthographic"}}}), "camera.frustum.width"),
            (json!({"environment": {"fog": {"densty": 1}}}), "environment.fog.densty"),
            (json!({"globe": {"terrain": {"type": "ellipsoid", "url": "a"}}}), "globe.terrain.url"),
            (city(json!({"type": "tileset"})), "objects.city.url"),
            (city(json!({"type": "tileset", "url": 5})), "objects.city.url"),
            (tiles(json!({"styl": {}})), "objects.city.styl"),
            (
                tiles(json!({"style": {"color": {"conditions": [["1 +", "color()"]]}}})),
                "objects.city.style.color.conditions[0][0]",
            ),
            (tiles(json!({"maximumScreenSpaceError": -1})), "objects.city.maximumScreenSpaceError"),
            (tiles(json!({"minimumPixelSize": 9})), "objects.city.minimumPixelSize"),
            (tiles(json!({"matrix": vec![1; 16]})), "objects.city.matrix"),
            (tiles(json!({"highlight": {"features": [1, "2"]}})), "objects.city.highlight.features[1]"),
            (
                tiles(json!({"clippingPlanes": {"planes": [{"normal": [0, 0, 0], "distance": 1}]}})),
                "objects.city.clippingPlanes.planes[0].normal",
            ),
            (
                tiles(json!({"clippingPolygons": {"polygons": [[[0, 0], [1, 1]]]}})),
                "objects.city.clippingPolygons.polygons",
            ),
            (tiles(json!({"animation": {"play": [-1]}})), "objects.city.animation.play[0]"),
            (city(json!({"type": "model", "url": "a"})), "objects.city.position"),
            (city(json!({"type": "torus"})), "objects.city.type"),
            (city(json!({"url": "a"})), "objects.city.type"),
            (layer(json!({"type": "xyz", "url": "{w}/{z}/{x}/{y}"})), "globe.imagery[1].url"),
            (layer(json!({"type": "tms", "url": "a", "alpha": 2})), "globe.imagery[1].alpha"),
            (layer(json!({"type": "single", "url": "a", "rectangle": [0, 9, 1, 8]})), "globe.imagery[1].rectangle"),
        ] {
            let problem = Scene::from_json(&scene).unwrap_err();
            assert_eq!(problem.status, 422);
            assert!(problem.detail().starts_with(&format!("{field}: ")), "{scene} gave {problem}");
        }
    }

    #[test]
    fn a_scene_that_spells_out_the_defaults_of_its_schema_is_the_empty_one() {
        let schema = crate::scene_schema();
        let defaults = |of: &Value| -> Value {
            let members = of["properties"].as_object().unwrap().iter();
            members
                .map(|(name, member)| (name, member["default"].clone()))
                .filter(|(_, usual)| !usual.is_null())
                .collect()
        };
        let mut scene = defaults(&schema);
        for (member, name) in
            [("camera", "Camera"), ("globe", "Globe"), ("environment", "Environment"), ("overlays", "Overlays")]
        {
            scene[member] = defaults(&schema["$defs"][name]);
        }
        assert_eq!([&scene["antialias"], &scene["globe"]["baseColor"]], ["msaa4", "#000080"]);
        assert_eq!(Scene::from_json(&scene).unwrap(), Scene::from_json(&json!({})).unwrap());
    }
}
