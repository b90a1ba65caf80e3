//! JSON Merge Patch (RFC 7396), after dropping what the patch supersedes.

use serde_json::Value;

use crate::Camera;

/// An object's members whose names are the caller's, so that a `type` in them is no type of ours.
pub(crate) const CALLERS_OWN: [&str; 3] = ["properties", "data", "style"];

/// For a scene without its objects.
pub(crate) fn merge_settings(settings: &mut Value, patch: &Value) {
    for path in ["/camera", "/debug/freeze", "/debug/frustum"] {
        if let Some((Value::Object(camera), patch)) = settings.pointer_mut(path).zip(patch.pointer(path)) {
            drop_old_aim(camera, patch);
        }
    }
    drop_retyped(settings, patch);
    json_patch::merge(settings, patch);
}

fn drop_old_aim(camera: &mut serde_json::Map<String, Value>, patch: &Value) {
    let names = |member: &str| !patch[member].is_null();
    if Camera::AIMS.into_iter().any(names) {
        camera.retain(|member, _| match member.as_str() {
            "pose" => names("pose"),
            // An object is framed by its own size, and a position has no range.
            "range" => names("target"),
            "heading" | "pitch" | "roll" => !names("pose"),
            other => !Camera::AIMS.contains(&other),
        });
    }
}

pub(crate) fn merge_object(object: &mut Value, patch: &Value) {
    drop_retyped(object, patch);
    json_patch::merge(object, patch);
}

/// Empties each object whose `type` the patch changes, since the old members mean nothing to the new type.
fn drop_retyped(target: &mut Value, patch: &Value) {
    let (Some(target), Some(patch)) = (target.as_object_mut(), patch.as_object()) else { return };
    // Only a frustum may leave its type out.
    let old_type = target.get("type").map_or(Some("perspective"), Value::as_str);
    if patch.get("type").and_then(Value::as_str).is_some_and(|new_type| Some(new_type) != old_type) {
        target.clear();
    }
    for (name, member) in patch.iter().filter(|(name, _)| !CALLERS_OWN.contains(&name.as_str())) {
        if let Some(old) = target.get_mut(name) {
            drop_retyped(old, member);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_object_is_framed_afresh_unless_the_patch_gives_a_range() {
        for (patch, expected) in [
            (json!({"fit": "b"}), json!({"fit": "b", "pitch": -30})),
            (json!({"track": "a"}), json!({"track": "a", "pitch": -30})),
            (json!({"fit": "b", "range": 7}), json!({"fit": "b", "range": 7, "pitch": -30})),
            (json!({"pitch": -9}), json!({"fit": "a", "range": 5, "pitch": -9})),
        ] {
            let mut settings = json!({"camera": {"fit": "a", "range": 5, "pitch": -30}});
            merge_settings(&mut settings, &json!({"camera": patch}));
            assert_eq!(settings["camera"], expected);
        }
    }
}
