//! A session's scene as its client wrote it, and the rules for patching it.

use std::sync::Arc;

use serde_json::{Map, Value};

use crate::{Problem, Scene};

/// JSON that is known to be a valid scene. It is immutable: a patch makes a new one, or an error.
#[derive(Debug, Clone)]
pub struct Document {
    json: Arc<Value>,
    scene: Arc<Scene>,
}

const AIMS: [&str; 3] = ["position", "target", "fit"];

impl Document {
    pub fn new(json: Value) -> Result<Self, Problem> {
        Ok(Self { scene: Arc::new(Scene::from_json(&json)?), json: Arc::new(json) })
    }

    pub fn json(&self) -> &Value {
        &self.json
    }

    pub fn scene(&self) -> &Arc<Scene> {
        &self.scene
    }

    /// The same scene with `camera` in place of its own, whose frustum stays unless `camera` has one.
    pub fn seen_by(&self, mut camera: Map<String, Value>) -> Result<Self, Problem> {
        if let Some(frustum) = self.json.pointer("/camera/frustum") {
            camera.entry("frustum").or_insert_with(|| frustum.clone());
        }
        let mut json = Value::clone(&self.json);
        json["camera"] = camera.into();
        Self::new(json)
    }

    /// Whether the two are alike apart from their cameras.
    pub fn shows_the_same_as(&self, other: &Self) -> bool {
        let [own, others] = [self, other]
            .map(|document| document.json.as_object().into_iter().flatten().filter(|(name, _)| *name != "camera"));
        own.eq(others)
    }

    /// Applies a JSON Merge Patch (RFC 7396), after dropping what the patch supersedes.
    pub fn patched(&self, patch: &Value) -> Result<Self, Problem> {
        let mut json = Value::clone(&self.json);
        let names = |member: &str| !patch["camera"][member].is_null();
        if let Some(camera) = json.get_mut("camera").and_then(Value::as_object_mut)
            && AIMS.into_iter().any(names)
        {
            camera.retain(|member, _| !(AIMS.contains(&member.as_str()) || member == "range" && names("position")));
        }
        drop_retyped(&mut json, patch);
        json_patch::merge(&mut json, patch);
        Self::new(json)
    }
}

/// Empties each object whose `type` the patch changes, since the old members mean nothing to the new type.
fn drop_retyped(target: &mut Value, patch: &Value) {
    let (Some(target), Some(patch)) = (target.as_object_mut(), patch.as_object()) else { return };
    // Only a frustum may leave its type out.
    let old_type = target.get("type").map_or(Some("perspective"), Value::as_str);
    if patch.get("type").and_then(Value::as_str).is_some_and(|new_type| Some(new_type) != old_type) {
        target.clear();
    }
    for (name, member) in patch {
        if let Some(old) = target.get_mut(name) {
            drop_retyped(old, member);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn patched(scene: Value, patch: Value) -> Value {
        Document::new(scene).unwrap().patched(&patch).unwrap().json().clone()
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
            match document.patched(&any(&mut random, 3)) {
                Ok(next) => (document, accepted) = (next, accepted + 1),
                Err(problem) => assert!(problem.status == 422 && !problem.detail().contains('\u{1}'), "{problem}"),
            }
        }
        assert!((100..4900).contains(&accepted));
    }
}
