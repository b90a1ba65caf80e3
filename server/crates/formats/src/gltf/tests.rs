use serde_json::{Value, json};

use super::*;

/// A square far from the origin, as four quantized, interleaved vertices.
fn square() -> Value {
    json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"translation": [6378137.125, 0, 0], "children": [1]}, {"mesh": 0, "scale": [2, 2, 2]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "COLOR_0": 1}, "mode": 5}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5121, "count": 4, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 4, "componentType": 5121, "normalized": true, "count": 4, "type": "VEC3"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 32, "byteStride": 8}],
        "buffers": [{"byteLength": 32}],
    })
}

fn build(document: &Value) -> Result<Model> {
    let bytes = [[0, 0], [4, 0], [0, 4], [4, 4]].map(|[x, y]| [x, y, 0, 0, 255, 0, 55, 0]).concat();
    let claim = farglobe_memory::Ledger::new(64 << 20).claim();
    Gltf::from_json(document.to_string().as_bytes(), Some(bytes.into()), &claim)?.build(
        &HashMap::new(),
        crate::MAX_VERTICES,
        &claim,
    )
}

#[test]
fn vertices_keep_their_place_colour_and_winding() {
    let model = build(&square()).unwrap();
    let data = model.data.into_source().unwrap();
    assert_eq!(data.indices, [0, 1, 2, 1, 3, 2]);
    let primitive = &model.primitives[0];
    let last: [f32; 3] =
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&data.vertices[3 * primitive.layout.stride()..][..3]));
    let corner = model.rest.transforms[model.parts[0].node]
        .transform_point3(primitive.middle + DVec3::from(last.map(f64::from)));
    assert_eq!(corner, DVec3::new(6_378_145.125, 8.0, 0.0));
    assert_eq!(data.vertices[3].to_le_bytes(), [255, 0, 127, 255]);
}

#[test]
fn faults_are_named() {
    for (pointer, value, expected) in [
        ("/nodes/0/children/0", json!(0), "its own ancestor"),
        ("/accessors/0/count", json!(u64::MAX), "accessors[0]: does not fit"),
        ("/accessors/1/count", json!(3), "only 3"),
        ("/bufferViews/0/byteLength", json!(33), "bufferViews[0]"),
        ("/meshes/0/primitives/0/mode", json!(7), "7 is not a primitive mode"),
    ] {
        let mut document = square();
        *document.pointer_mut(pointer).unwrap() = value;
        let error = build(&document).err().unwrap().0;
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn wrong_numbers_give_an_error_or_a_sound_model() {
    fn scramble(value: &mut Value, random: &mut fastrand::Rng) {
        match value {
            Value::Number(_) if random.u8(..12) == 0 => {
                *value = random.choice([0, 1, 2, 3, 6, 31, 5126, u32::MAX.into(), u64::MAX]).unwrap().into();
            }
            Value::Array(items) => items.iter_mut().for_each(|item| scramble(item, random)),
            Value::Object(members) => members.values_mut().for_each(|member| scramble(member, random)),
            _ => {}
        }
    }
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..3000 {
        let mut document = square();
        scramble(&mut document, &mut random);
        if let Ok(model) = build(&document) {
            let indices = model.data.into_source().unwrap().indices;
            for primitive in &model.primitives {
                assert!(primitive.indices.clone().all(|i| indices[i as usize] < primitive.vertex_count));
            }
        }
    }
}
