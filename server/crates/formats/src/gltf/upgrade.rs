//! glTF 1.0, which older tiles hold, rewritten as 2.0.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use crate::{Result, invalid, unsupported};

const LISTS: [&str; 11] = [
    "accessors",
    "animations",
    "buffers",
    "bufferViews",
    "images",
    "materials",
    "meshes",
    "nodes",
    "samplers",
    "scenes",
    "textures",
];

/// Objects had names, and now have places in lists.
struct Places(HashMap<&'static str, HashMap<String, usize>>);

impl Places {
    fn of(&self, list: &str, name: &Value) -> Result<Value> {
        let place = name.as_str().and_then(|name| self.0[list].get(name));
        place.map(|&place| place.into()).ok_or_else(|| invalid!("{list} has no {name}"))
    }

    /// Replaces the name, or each of the names, in a member that may be absent.
    fn link(&self, object: &mut Map<String, Value>, member: &str, list: &str) -> Result<()> {
        let names: Vec<&mut Value> = match object.get_mut(member) {
            Some(Value::Array(names)) => names.iter_mut().collect(),
            Some(Value::Object(names)) => names.values_mut().collect(),
            other => other.into_iter().collect(),
        };
        names.into_iter().try_for_each(|name| self.of(list, name).map(|place| *name = place))
    }
}

fn members(value: Option<&mut Value>) -> Map<String, Value> {
    value.and_then(Value::as_object_mut).map(std::mem::take).unwrap_or_default()
}

pub(super) fn from_version_1(mut old: Value) -> Result<Value> {
    let uses = |name: &str| old["extensionsUsed"].as_array().is_some_and(|names| names.iter().any(|used| used == name));
    if uses("WEB3D_quantized_attributes") || old["skins"].as_object().is_some_and(|skins| !skins.is_empty()) {
        return Err(unsupported("glTF 1.0 with skins or WEB3D_quantized_attributes"));
    }
    let lists = LISTS.map(|list| (list, members(old.get_mut(list))));
    let places = Places(lists.iter().map(|(list, items)| (*list, items.keys().cloned().zip(0..).collect())).collect());
    let mut new = json!({
        "asset": {"version": "2.0", "copyright": old["asset"]["copyright"]},
        "extensions": {"CESIUM_RTC": old["extensions"]["CESIUM_RTC"]},
        "scene": old.get("scene").map_or(Ok(0.into()), |name| places.of("scenes", name))?,
    });
    // A node had several meshes, and now has a child for each.
    let mut added_nodes = Vec::new();
    for (list, items) in lists {
        let mut converted = Vec::new();
        for (name, mut item) in items {
            let mut item = members(Some(&mut item));
            match list {
                "accessors" => places.link(&mut item, "bufferView", "bufferViews")?,
                "animations" => item = animation(name, item, &places)?,
                "buffers" if name.ends_with("binary_glTF") => item.clear(),
                "bufferViews" => places.link(&mut item, "buffer", "buffers")?,
                "images" => {
                    item.extend(members(item.clone().get_mut("extensions").and_then(|e| e.get_mut("KHR_binary_glTF"))));
                    item.retain(|member, _| member == "uri" || member == "bufferView");
                    places.link(&mut item, "bufferView", "bufferViews")?;
                    item.contains_key("bufferView").then(|| item.shift_remove("uri"));
                }
                "materials" => item = material(item, &old["techniques"], &places),
                "meshes" => mesh(&mut item, &mut new["accessors"], &places)?,
                "nodes" => {
                    places.link(&mut item, "children", "nodes")?;
                    places.link(&mut item, "meshes", "meshes")?;
                    let mut take = |member| {
                        item.shift_remove(member).and_then(|list| list.as_array().cloned()).unwrap_or_default()
                    };
                    let (mut children, meshes) = (take("children"), take("meshes"));
                    for mesh in meshes {
                        children.push((places.0["nodes"].len() + added_nodes.len()).into());
                        added_nodes.push(json!({"mesh": mesh}));
                    }
                    item.insert("children".into(), children.into());
                }
                "scenes" => places.link(&mut item, "nodes", "nodes")?,
                "textures" => {
                    places.link(&mut item, "source", "images")?;
                    places.link(&mut item, "sampler", "samplers")?;
                }
                _ => {}
            }
            converted.push(Value::from(item));
        }
        converted.append(&mut added_nodes);
        new[list] = converted.into();
    }
    Ok(new)
}

fn mesh(mesh: &mut Map<String, Value>, accessors: &mut Value, places: &Places) -> Result<()> {
    let primitives = mesh.get_mut("primitives").and_then(Value::as_array_mut).into_iter().flatten();
    for primitive in primitives.filter_map(Value::as_object_mut) {
        for (member, list) in [("attributes", "accessors"), ("indices", "accessors"), ("material", "materials")] {
            places.link(primitive, member, list)?;
        }
        let numbered = |(name, accessor): (String, Value)| match &*name {
            "TEXCOORD" | "COLOR" => (format!("{name}_0"), accessor),
            _ => (name, accessor),
        };
        let attributes: Map<_, _> = members(primitive.get_mut("attributes")).into_iter().map(numbered).collect();
        if let Some(colors) = attributes.get("COLOR_0").and_then(Value::as_u64) {
            accessors[colors as usize]["normalized"] = true.into();
        }
        primitive.insert("attributes".into(), attributes.into());
    }
    Ok(())
}

fn material(mut old: Map<String, Value>, techniques: &Value, places: &Places) -> Map<String, Value> {
    const CULL_FACE: u64 = 2884;
    const BLEND: u64 = 3042;
    let technique = old.get("technique").and_then(Value::as_str).map_or(&Value::Null, |name| &techniques[name]);
    let enables = |state: u64| technique["states"]["enable"].as_array().is_some_and(|on| on.iter().any(|s| s == state));
    let mut common = members(old.get_mut("extensions").and_then(|all| all.get_mut("KHR_materials_common")));
    let name = if technique.is_null() { "KHR_materials_common" } else { "KHR_techniques_webgl" };
    let mut values = members(common.get_mut("values").or(old.get_mut("values")));
    for value in values.values_mut() {
        let texture = if value.is_array() { &value[0] } else { &*value };
        if let Ok(index) = places.of("textures", texture) {
            *value = json!({"index": index});
        }
    }
    let is_set = |name: &str| common.get(name).or(values.get(name)).is_some_and(|value| value == true);
    let mut new = json!({
        "doubleSided": is_set("doubleSided") || !technique.is_null() && !enables(CULL_FACE),
        "alphaMode": if is_set("transparent") || enables(BLEND) { "BLEND" } else { "OPAQUE" },
        "extensions": {name: {"technique": common.get("technique"), "values": values}},
    });
    members(Some(&mut new))
}

fn animation(name: String, mut old: Map<String, Value>, places: &Places) -> Result<Map<String, Value>> {
    let (parameters, samplers) = (members(old.get_mut("parameters")), members(old.get_mut("samplers")));
    let accessor =
        |name: &Value| places.of("accessors", name.as_str().and_then(|name| parameters.get(name)).unwrap_or(name));
    let (mut channels, mut keyframes) = (Vec::new(), Vec::new());
    for channel in old.get("channels").and_then(Value::as_array).into_iter().flatten() {
        let sampler = channel["sampler"].as_str().and_then(|name| samplers.get(name)).unwrap_or(&Value::Null);
        let target = json!({"node": places.of("nodes", &channel["target"]["id"])?, "path": channel["target"]["path"]});
        channels.push(json!({"sampler": keyframes.len(), "target": target}));
        keyframes.push(json!({"input": accessor(&sampler["input"])?, "output": accessor(&sampler["output"])?}));
    }
    Ok(members(Some(&mut json!({"name": name, "channels": channels, "samplers": keyframes}))))
}
