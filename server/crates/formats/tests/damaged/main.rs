//! However a file is cut short or scrambled, it gives an error or something sound, and never a panic.

#[path = "../../../../../tests/fuzz/targets/sound.rs"]
mod sound;

use fastrand::Rng;
use serde_json::{Value, json};

/// Small rising numbers serve as positions, indices, times and offsets alike.
const BODY: [u8; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// Gives a file from its JSON parts, each of which goes through the function first.
type Writer = fn(&mut dyn FnMut(Value) -> Vec<u8>) -> Vec<u8>;
type Check = fn(&[u8]) -> farglobe_formats::Result<()>;

fn words(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u32).to_le_bytes()).collect()
}

fn container(magic: &[u8], version: usize, rest: &[&[u8]]) -> Vec<u8> {
    [magic, &words(&[version, 12 + rest.concat().len()]), &rest.concat()].concat()
}

fn glb(text: &mut dyn FnMut(Value) -> Vec<u8>) -> Vec<u8> {
    let text = text(serde_json::from_str(include_str!("everything.gltf")).unwrap());
    container(b"glTF", 2, &[&words(&[text.len()]), b"JSON", &text, &words(&[BODY.len()]), b"BIN\0", &BODY])
}

fn old_glb(text: &mut dyn FnMut(Value) -> Vec<u8>) -> Vec<u8> {
    let accessor =
        |kind: &str| json!({"bufferView": "all", "byteStride": 0, "componentType": 5121, "count": 4, "type": kind});
    let primitive = json!({"attributes": {"POSITION": "three", "COLOR": "three", "BATCHID": "one"}, "indices": "one", "material": "m"});
    let channel = json!({"sampler": "s", "target": {"id": "n", "path": "scale"}});
    let text = text(json!({
        "scene": "s", "scenes": {"s": {"nodes": ["n"]}}, "nodes": {"n": {"meshes": ["m"], "children": []}},
        "meshes": {"m": {"primitives": [primitive]}}, "materials": {"m": {"values": {"diffuse": [1, 0, 0, 1]}}},
        "animations": {"a": {"channels": [channel], "samplers": {"s": {"input": "t", "output": "three"}}, "parameters": {"t": "one"}}},
        "accessors": {"three": accessor("VEC3"), "one": accessor("SCALAR")},
        "bufferViews": {"all": {"buffer": "binary_glTF", "byteLength": 16}}, "buffers": {"binary_glTF": {}},
    }));
    container(b"glTF", 1, &[&words(&[text.len(), 0]), &text, &BODY])
}

fn tile(magic: &[u8], features: Vec<u8>, batch: Vec<u8>, more: &[usize], rest: &[u8]) -> Vec<u8> {
    let lengths = words(&[features.len(), BODY.len(), batch.len(), BODY.len()]);
    container(magic, 1, &[&lengths, &words(more), &features, &BODY, &batch, &BODY, rest])
}

fn batch_table() -> Value {
    let class = json!({"name": "c", "length": 2, "instances": {"a": [1, 2]}});
    let hierarchy =
        json!({"classes": [class], "instancesLength": 2, "classIds": [0, 0], "parentCounts": [1, 0], "parentIds": [1]});
    let binary = json!({"byteOffset": 0, "componentType": "SHORT", "type": "VEC2"});
    json!({"name": ["a", "b"], "size": binary, "extensions": {"3DTILES_batch_table_hierarchy": hierarchy}})
}

/// Of two things with quantized positions, and these columns too.
fn feature_table(length: &str, columns: &[&str]) -> Value {
    let mut table = json!({length: 2, "QUANTIZED_VOLUME_OFFSET": [0, 0, 0], "QUANTIZED_VOLUME_SCALE": [1, 1, 1]});
    columns.iter().chain(&["POSITION_QUANTIZED"]).for_each(|&name| table[name] = json!({"byteOffset": 0}));
    table
}

fn b3dm(text: &mut dyn FnMut(Value) -> Vec<u8>) -> Vec<u8> {
    tile(b"b3dm", text(json!({"BATCH_LENGTH": 2, "RTC_CENTER": [1, 2, 3]})), text(batch_table()), &[], &old_glb(text))
}

fn i3dm(text: &mut dyn FnMut(Value) -> Vec<u8>) -> Vec<u8> {
    let features = feature_table("INSTANCES_LENGTH", &["NORMAL_UP_OCT32P", "NORMAL_RIGHT_OCT32P", "SCALE"]);
    tile(b"i3dm", text(features), text(batch_table()), &[0], b"tree.glb")
}

fn pnts(text: &mut dyn FnMut(Value) -> Vec<u8>) -> Vec<u8> {
    tile(b"pnts", text(feature_table("POINTS_LENGTH", &["RGB565", "NORMAL_OCT16P"])), text(batch_table()), &[], &[])
}

fn cmpt(text: &mut dyn FnMut(Value) -> Vec<u8>) -> Vec<u8> {
    container(b"cmpt", 1, &[&words(&[2]), &pnts(text), &container(b"cmpt", 1, &[&words(&[1]), &i3dm(text)])])
}

fn tileset(text: &mut dyn FnMut(Value) -> Vec<u8>) -> Vec<u8> {
    let entity = json!({"class": "c", "properties": {"top": 5}});
    let cell = json!({"3DTILES_bounding_volume_S2": {"token": "2c", "minimumHeight": 0, "maximumHeight": 9}});
    let child =
        json!({"boundingVolume": {"extensions": cell}, "content": {"uri": "a", "group": 0, "metadata": entity}});
    let class =
        json!({"properties": {"top": {"type": "SCALAR", "componentType": "INT8", "semantic": "TILE_MAXIMUM_HEIGHT"}}});
    let root = json!({"boundingVolume": {"region": [0, 0, 1, 1, 0, 9]}, "metadata": entity, "children": [child]});
    text(json!({"asset": {"version": "1.1"}, "schema": {"classes": {"c": class}}, "groups": [entity], "root": root}))
}

fn subtree(text: &mut dyn FnMut(Value) -> Vec<u8>) -> Vec<u8> {
    let mut json: Value =
        serde_json::from_str(include_str!("../../../../../tests/fuzz/seeds/subtree/metadata.json")).unwrap();
    json["buffers"] = json!([{}]);
    let (text, body) = (text(json), BODY.repeat(25));
    [&b"subt"[..], &words(&[1, text.len(), 0, body.len(), 0]), &text, &body].concat()
}

fn voxel_set(text: &mut dyn FnMut(Value) -> Vec<u8>) -> Vec<u8> {
    let cylinder = json!({"minRadius": 0, "maxRadius": 1, "height": 2, "minAngle": 1, "rotation": [0, 0, 0, 1]});
    let voxels = json!({"dimensions": [2, 2, 2], "padding": {"after": [1, 1, 1]}, "class": "c"});
    let root = json!({
        "boundingVolume": {"extensions": {"3DTILES_bounding_volume_cylinder": cylinder}},
        "content": {"uri": "a", "extensions": {"3DTILES_content_voxels": voxels}},
    });
    text(json!({"schema": {"classes": {"c": {"properties": {"a": {"type": "INT8"}}}}}, "root": root}))
}

fn voxel_tile(text: &mut dyn FnMut(Value) -> Vec<u8>) -> Vec<u8> {
    let accessor = |kind: &str| json!({"bufferView": 0, "componentType": 5121, "count": 8, "type": kind});
    let voxels = json!({"EXT_primitive_voxels": {"noData": {"_A": [3], "_B": [0, 1]}}});
    let stored = json!({"a": {"attribute": "_A", "offset": 1}, "b": {"attribute": "_A"}, "c": {"attribute": "_B"}});
    let text = text(json!({
        "asset": {"version": "2.0"}, "buffers": [{}], "bufferViews": [{"buffer": 0}],
        "accessors": [accessor("SCALAR"), accessor("VEC2")],
        "meshes": [{"primitives": [{"attributes": {"_A": 0, "_B": 1}, "extensions": voxels}]}],
        "extensions": {"EXT_structural_metadata": {"propertyAttributes": [{"class": "voxel", "properties": stored}]}},
    }));
    container(b"glTF", 2, &[&words(&[text.len()]), b"JSON", &text, &words(&[BODY.len()]), b"BIN\0", &BODY])
}

/// Its header is Python, which this much JSON also is.
fn npy(text: &mut dyn FnMut(Value) -> Vec<u8>) -> Vec<u8> {
    let header = text(json!({"descr": ">f2", "fortran_order": true, "shape": [2, 2, 2]}));
    let header = String::from_utf8_lossy(&header).replace('[', "(").replace(']', ")").replace("true", "True");
    [&b"\x93NUMPY\x02\x00"[..], &words(&[header.len()]), header.as_bytes(), &BODY].concat()
}

const KINDS: [(&str, Writer, Check); 11] = [
    ("glb", glb, sound::content),
    ("glTF 1.0", old_glb, sound::content),
    ("b3dm", b3dm, sound::content),
    ("i3dm", i3dm, sound::content),
    ("pnts", pnts, sound::content),
    ("cmpt", cmpt, sound::content),
    ("tileset", tileset, sound::content),
    ("subtree", subtree, sound::subtree),
    ("voxel set", voxel_set, sound::voxel_file),
    ("voxel tile", voxel_tile, sound::voxel_tile),
    ("npy", npy, sound::voxel_file),
];

fn intact(write: Writer) -> Vec<u8> {
    write(&mut |json| json.to_string().into())
}

#[test]
fn every_truncation_is_an_error() {
    for (kind, write, check) in KINDS {
        let whole = intact(write);
        check(&whole).unwrap_or_else(|error| panic!("{kind}: {error}"));
        (0..whole.len()).for_each(|length| assert!(check(&whole[..length]).is_err(), "{kind} cut at {length}"));
    }
}

/// Some damage must be harmless and some not, or it would say little of what comes after parsing.
fn damage(seed: u64, damaged: impl Fn(Writer, &mut Rng) -> Vec<u8>) {
    const TRIES: usize = 3000;
    let mut random = Rng::with_seed(seed);
    for (kind, write, check) in KINDS {
        let read = (0..TRIES).filter(|_| check(&damaged(write, &mut random)).is_ok()).count();
        assert!((TRIES / 50..TRIES).contains(&read), "{kind}: {read}");
    }
}

#[test]
fn scrambled_bytes_give_an_error_or_something_sound() {
    damage(1, |write, random| {
        let mut bytes = intact(write);
        for _ in 0..random.u8(1..3) {
            let at = random.usize(..bytes.len());
            bytes[at] = if random.bool() { random.u8(..) } else { bytes[at] ^ 1 << random.u8(..3) };
        }
        bytes
    });
}

#[test]
fn wrong_members_give_an_error_or_something_sound() {
    fn scramble(value: &mut Value, random: &mut Rng) {
        let members: Vec<&mut Value> = match value {
            Value::Array(items) => items.iter_mut().collect(),
            Value::Object(members) => members.values_mut().collect(),
            _ => Vec::new(),
        };
        if let Some(member) = random.choice(members).filter(|_| random.u8(..12) > 0) {
            return scramble(member, random);
        }
        let wrong =
            json!([0, 1, 2, 3, 5, 16, 5126, 65536, u32::MAX, u64::MAX, -1, 1e300, null, [], {}, "MAT4", "SCALAR"]);
        *value = random.choice(wrong.as_array().unwrap()).unwrap().clone();
    }
    damage(2, |write, random| {
        write(&mut |mut json| {
            (0..random.u8(..3)).for_each(|_| scramble(&mut json, random));
            json.to_string().into()
        })
    });
}
