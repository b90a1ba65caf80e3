//! JSON Merge Patch (RFC 7396), after dropping what the patch supersedes.

use serde_json::Value;

const AIMS: [&str; 5] = ["position", "target", "fit", "track", "pose"];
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
    if AIMS.into_iter().any(names) {
        camera.retain(|member, _| match member.as_str() {
            "pose" => names("pose"),
            "range" => !names("position") && !names("pose"),
            "heading" | "pitch" | "roll" => !names("pose"),
            other => !AIMS.contains(&other),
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
