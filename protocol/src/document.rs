//! A session's scene as its client wrote it.

use std::sync::Arc;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::value::to_raw_value;
use serde_json::{Map, Value};

use crate::merge::merge_settings;
use crate::{Objects, Problem, Scene, Sent, Time};

/// JSON that is known to be a valid scene. It is immutable: a patch makes a new one, or an error. The two share the
/// objects that the patch leaves alone, so neither making nor comparing them looks at those.
#[derive(Debug, Clone)]
pub struct Document {
    /// The JSON, with `objects` emptied.
    settings: Arc<Value>,
    scene: Arc<Scene>,
}

impl Document {
    pub fn new(scene: impl Into<Sent>) -> Result<Self, Problem> {
        Self::read(scene.into(), &Objects::default())
    }

    /// As `new`, and objects that are the same as this one's keep their entries.
    pub fn replaced(&self, scene: impl Into<Sent>) -> Result<Self, Problem> {
        Self::read(scene.into(), &self.scene.objects)
    }

    fn read(Sent { mut json, objects }: Sent, known: &Objects) -> Result<Self, Problem> {
        let written = |(id, object)| (id, to_raw_value(&object).expect("plain data serialises"));
        let texts = objects.unwrap_or_else(|| take_objects(&mut json).into_iter().map(written).collect());
        Self::of(json, known.replaced(texts)?)
    }

    fn of(settings: Value, objects: Objects) -> Result<Self, Problem> {
        Ok(Self { scene: Arc::new(Scene::read(&settings, objects)?), settings: Arc::new(settings) })
    }

    pub fn scene(&self) -> &Arc<Scene> {
        &self.scene
    }

    /// Its JSON, with `objects` emptied.
    pub fn settings(&self) -> &Value {
        &self.settings
    }

    /// The same scene with `camera` in place of its own, whose frustum and layers stay unless `camera` has them.
    pub fn seen_by(&self, mut camera: Map<String, Value>) -> Result<Self, Problem> {
        for name in ["frustum", "layers"] {
            if let Some(own) = self.settings["camera"].get(name) {
                camera.entry(name).or_insert_with(|| own.clone());
            }
        }
        let mut settings = Value::clone(&self.settings);
        settings["camera"] = camera.into();
        Self::of(settings, self.scene.objects.clone())
    }

    /// Only what a camera is checked against, which is quick to copy however large the rest.
    pub(crate) fn without_looks(&self) -> Result<Self, Problem> {
        let kept =
            ["mode", "morph", "camera"].into_iter().filter_map(|name| Some((name, self.settings.get(name)?.clone())));
        Self::of(kept.collect(), self.scene.objects.clone())
    }

    /// The same scene at another time, to the millisecond.
    pub fn at(&self, time: Time) -> Self {
        let time = time.rounded();
        if time == self.scene.time {
            return self.clone();
        }
        let (mut settings, mut scene) = (Value::clone(&self.settings), Scene::clone(&self.scene));
        (settings["time"], scene.time) = (time.to_rfc_3339().into(), time);
        Self { settings: Arc::new(settings), scene: Arc::new(scene) }
    }

    /// Whether the two are alike apart from their cameras, and how far they have morphed.
    pub fn shows_the_same_as(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|document| {
            let members = document.settings.as_object().into_iter().flatten();
            members.filter(|(name, _)| !matches!(name.as_str(), "camera" | "morph"))
        });
        own.eq(others) && self.scene.objects == other.scene.objects
    }

    /// This was made from `base`, which has since become `now` with no change to its objects. It takes each of those changes,
    /// unless it has its own to that member.
    pub fn rebased(&self, base: &Self, now: &Self) -> Result<Self, Problem> {
        let mut settings = self.settings.as_object().cloned().unwrap_or_default();
        let names = [base, now].into_iter().filter_map(|document| document.settings.as_object()).flat_map(Map::keys);
        for name in names.filter(|&name| self.settings.get(name) == base.settings.get(name)) {
            match now.settings.get(name) {
                Some(value) => settings.insert(name.clone(), value.clone()),
                None => settings.shift_remove(name),
            };
        }
        Self::of(settings.into(), self.scene.objects.clone())
    }

    /// Applies a JSON Merge Patch, by the rules of `merge.rs`.
    pub fn patched(&self, mut patch: Value) -> Result<Self, Problem> {
        let objects = match patch.get("objects") {
            Some(Value::Null) => Objects::default(),
            _ => self.scene.objects.patched(take_objects(&mut patch))?,
        };
        let mut settings = Value::clone(&self.settings);
        merge_settings(&mut settings, &patch);
        Self::of(settings, objects)
    }
}

fn take_objects(json: &mut Value) -> Map<String, Value> {
    json.get_mut("objects").and_then(Value::as_object_mut).map(std::mem::take).unwrap_or_default()
}

impl PartialEq for Document {
    fn eq(&self, other: &Self) -> bool {
        self.settings == other.settings && self.scene.objects == other.scene.objects
    }
}

impl Serialize for Document {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for (name, value) in self.settings.as_object().into_iter().flatten() {
            match name.as_str() {
                "objects" => map.serialize_entry(name, &self.scene.objects)?,
                _ => map.serialize_entry(name, value)?,
            }
        }
        map.end()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn patched(scene: Value, patch: Value) -> Value {
        json!(Document::new(scene).unwrap().patched(patch).unwrap())
    }

    #[test]
    fn naming_an_aim_drops_the_others() {
        let scene = json!({"camera": {"target": [1, 2], "range": 5, "heading": 9}});
        assert_eq!(
            patched(scene.clone(), json!({"camera": {"position": [3, 4, 5]}})),
            json!({"camera": {"heading": 9, "position": [3, 4, 5]}})
        );
        assert_eq!(patched(scene.clone(), json!({"camera": {"position": null}})), scene);
        assert_eq!(patched(scene, json!({"camera": {"target": [7, 8]}}))["camera"]["range"], 5);
    }

    #[test]
    fn changing_a_type_replaces_the_object() {
        let frustum = |members: Value| json!({"camera": {"frustum": members}});
        let orthographic = frustum(json!({"type": "orthographic", "width": 9}));
        assert_eq!(patched(frustum(json!({"fov": 30})), orthographic.clone()), orthographic);
        assert_eq!(
            patched(frustum(json!({"fov": 30})), frustum(json!({"type": "perspective"}))),
            frustum(json!({"fov": 30, "type": "perspective"}))
        );
    }

    #[test]
    fn an_object_may_be_called_type() {
        let tileset = json!({"type": "tileset", "url": "a"});
        let result = patched(json!({"objects": {"a": tileset}}), json!({"objects": {"type": tileset}}));
        assert_eq!(result, json!({"objects": {"a": tileset, "type": tileset}}));
    }

    #[test]
    fn any_patch_gives_a_scene_or_a_refusal() {
        fn any(random: &mut fastrand::Rng, depth: u32) -> Value {
            const WORDS: &str = "camera globe objects type url frustum fov position target fit range imagery \
                                 terrain tileset xyz orthographic width environment fog mode 2d show";
            let word = |random: &mut fastrand::Rng| random.choice(WORDS.split(' ').collect::<Vec<_>>()).unwrap();
            match random.u8(if depth == 0 { 0..4 } else { 0..9 }) {
                0 => Value::Null,
                1 => random.bool().into(),
                2 => (random.f64() * 100.0).into(),
                3 => word(random).into(),
                4 => (0..random.u8(0..4)).map(|_| any(random, depth - 1)).collect(),
                _ => (0..random.u8(0..3)).map(|_| (word(random), any(random, depth - 1))).collect(),
            }
        }
        let mut random = fastrand::Rng::with_seed(1);
        let mut document = Document::new(json!({})).unwrap();
        let mut accepted = 0;
        for _ in 0..5000 {
            match document.patched(any(&mut random, 3)) {
                Ok(next) => (document, accepted) = (next, accepted + 1),
                Err(problem) => assert!(problem.status == 422 && !problem.detail().contains('\u{1}'), "{problem}"),
            }
        }
        assert!((100..4900).contains(&accepted));
    }
}
