//! Small files, written from the formats' specifications.

use std::io::{Cursor, Read};

use glam::{DMat4, DVec3};
use image::{ImageFormat, RgbaImage};
use serde_json::{Value, json};

use super::{BLACK, BLUE, GREEN, RED, earth, merged, tileset_at};

pub type Files = Vec<(String, Vec<u8>)>;

pub fn file(path: &str, bytes: impl Into<Vec<u8>>) -> (String, Vec<u8>) {
    (path.into(), bytes.into())
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    flate2::read::GzEncoder::new(bytes, flate2::Compression::fast()).read_to_end(&mut packed).unwrap();
    packed
}

pub fn png(side: u32, color: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    RgbaImage::from_fn(side, side, |x, y| color(x, y).into()).write_to(&mut file, ImageFormat::Png).unwrap();
    file.into_inner()
}

pub fn solid(color: [u8; 4]) -> Vec<u8> {
    png(256, |_, _| color)
}

pub fn padded(text: &Value, multiple: usize) -> Vec<u8> {
    let mut bytes = if text.is_null() { Vec::new() } else { text.to_string().into_bytes() };
    bytes.resize(bytes.len().next_multiple_of(multiple), b' ');
    bytes
}

pub fn words(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u32).to_le_bytes()).collect()
}

/// Corners counter-clockwise from the south-west, facing +z.
pub fn square(center: [f64; 3], half: f64) -> [DVec3; 4] {
    [(-half, -half), (half, -half), (half, half), (-half, half)]
        .map(|(x, y)| DVec3::from(center) + DVec3::new(x, y, 0.0))
}

pub fn unlit([r, g, b, a]: [u8; 4]) -> Value {
    let factor = [r, g, b, a].map(|channel| f64::from(channel) / 255.0);
    json!({"materials": [{"pbrMetallicRoughness": {"baseColorFactor": factor}, "extensions": {"KHR_materials_unlit": {}}}]})
}

/// A glTF of quadrilaterals, each a feature with the whole of a texture, and its buffer. `members` are merged in.
pub fn gltf(quads: &[[DVec3; 4]], members: Value) -> (Value, Vec<u8>) {
    let mut floats: Vec<f32> = Vec::new();
    for (feature, quad) in quads.iter().enumerate() {
        let normal = (quad[1] - quad[0]).cross(quad[2] - quad[0]).normalize();
        for corner in [0, 1, 2, 0, 2, 3] {
            floats.extend([quad[corner], normal].iter().flat_map(|vector| vector.as_vec3().to_array()));
            floats.extend([[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]][corner]);
            floats.push(feature as f32);
        }
    }
    let buffer: Vec<u8> = floats.iter().flat_map(|value| value.to_le_bytes()).collect();
    let accessor = |(offset, kind)| json!({"bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": quads.len() * 6, "type": kind});
    let accessors = [(0, "VEC3"), (12, "VEC3"), (24, "VEC2"), (32, "SCALAR")].map(accessor);
    let document = json!({
        "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2, "_BATCHID": 3}, "material": 0}]}],
        "accessors": accessors,
        "bufferViews": [{"buffer": 0, "byteLength": buffer.len(), "byteStride": 36}],
        "buffers": [{"byteLength": buffer.len()}],
    });
    (merged(document, members), buffer)
}

pub fn glb(quads: &[[DVec3; 4]], members: Value) -> Vec<u8> {
    let (document, buffer) = gltf(quads, members);
    let text = padded(&document, 4);
    let header = words(&[2, 28 + text.len() + buffer.len(), text.len()]);
    [&b"glTF"[..], &header, b"JSON", &text, &words(&[buffer.len()]), b"BIN\0", &buffer].concat()
}

pub fn b3dm(glb: &[u8], feature_table: Value, batch_table: Value) -> Vec<u8> {
    let (features, batch) = (padded(&feature_table, 8), padded(&batch_table, 8));
    let header = words(&[1, 28 + features.len() + batch.len() + glb.len(), features.len(), 0, batch.len(), 0]);
    [&b"b3dm"[..], &header, &features, &batch, glb].concat()
}

/// Where the test tilesets stand.
pub const SITE: [f64; 3] = [8.5, 47.4, 0.0];

/// From 300 m straight above the site, with the x and y of `pixel_over` to the right and up.
pub fn over_site() -> Value {
    json!({"position": [SITE[0], SITE[1], 300]})
}

pub fn pixel_over([x, y, height]: [f64; 3]) -> [u32; 2] {
    let pixels_per_metre = 80.5 / 30f64.to_radians().tan() / (300.0 - height);
    [(80.5 + x * pixels_per_metre) as u32, (60.5 - y * pixels_per_metre) as u32]
}

/// A tile within 100 m of its tileset's origin.
pub fn tile(uri: Option<&str>, members: Value) -> Value {
    let bounds = json!({"boundingVolume": {"box": [0, 0, 0, 100, 0, 0, 0, 100, 0, 0, 0, 100]}, "geometricError": 0});
    merged(merged(bounds, json!({"content": uri.map(|uri| json!({"uri": uri}))})), members)
}

/// With z up, placed by `transform`.
pub fn tileset_with(transform: DMat4, root: Value) -> Value {
    let root = merged(json!({"refine": "REPLACE", "transform": transform.to_cols_array()}), root);
    json!({"asset": {"version": "1.0", "gltfUpAxis": "Z"}, "geometricError": 1e9, "root": root})
}

pub fn tileset(root: Value) -> Vec<u8> {
    tileset_with(earth::frame(SITE), root).to_string().into()
}

/// `site.json` and `site.glb`: a square of 60 m, 10 m above the site.
pub fn site(color: [u8; 4]) -> Files {
    vec![
        file("site.json", tileset(tile(Some("site.glb"), json!({})))),
        file("site.glb", glb(&[square([0.0, 0.0, 10.0], 30.0)], unlit(color))),
    ]
}

/// A quantized-mesh tile of 33 by 33 posts, with `extensions` after it.
pub fn terrain_tile(height: impl Fn(f64, f64) -> f64, extensions: &[(u8, Vec<u8>)]) -> Vec<u8> {
    const TOP: f64 = 8191.75;
    let mut bytes = vec![0; 88];
    bytes[28..32].copy_from_slice(&(TOP as f32).to_le_bytes());
    // Indices are coded by first use, so posts are stored in that order.
    let mut order: Vec<usize> = Vec::new();
    let mut codes: Vec<u16> = Vec::new();
    for post in (0..32 * 33).filter(|i| i % 33 < 32).flat_map(|i| [i, i + 1, i + 34, i, i + 34, i + 33]) {
        let known = order.iter().rposition(|&earlier| earlier == post);
        codes.push(known.map_or(0, |index| order.len() - index) as u16);
        order.extend(known.is_none().then_some(post));
    }
    bytes.extend(words(&[order.len()]));
    for axis in 0..3 {
        let mut last = 0;
        for post in &order {
            let (u, v) = ((post % 33) as f64 / 32.0, (post / 33) as f64 / 32.0);
            let value = ([u, v, height(u, v) / TOP][axis] * 32767.0).round() as i32;
            let delta = value - std::mem::replace(&mut last, value);
            bytes.extend((((delta << 1) ^ (delta >> 31)) as u16).to_le_bytes());
        }
    }
    bytes.extend(words(&[codes.len() / 3]));
    bytes.extend(codes.iter().flat_map(|code| code.to_le_bytes()));
    bytes.extend(words(&[0; 4]));
    extensions.iter().for_each(|(id, data)| bytes.extend([&[*id][..], &words(&[data.len()]), data].concat()));
    bytes
}

pub fn layer_json(members: Value) -> Vec<u8> {
    merged(json!({"format": "quantized-mesh-1.0", "tiles": ["{z}/{x}/{y}.terrain"]}), members).to_string().into()
}

pub fn terrain_at(url: &str) -> Value {
    json!({"type": "quantizedMesh", "url": url})
}

/// Terrain, imagery and a tileset, each with several levels, round the site.
pub fn landscape() -> Files {
    let mut files = vec![file("layer.json", layer_json(json!({})))];
    let mut random = fastrand::Rng::with_seed(9);
    for level in 0..=17 {
        let cells = f64::from(1 << level);
        let (x, y) = (((SITE[0] + 180.0) / 180.0 * cells) as u32, ((SITE[1] + 90.0) / 180.0 * cells) as u32);
        files.push(file(
            &format!("{level}/{x}/{y}.terrain"),
            terrain_tile(|u, v| 4.0 + 3.0 * (u * 20.0).sin() * v, &[]),
        ));
        let down = 0.5 - SITE[1].to_radians().tan().asinh() / std::f64::consts::TAU;
        let shade = random.u8(..);
        files.push(file(
            &format!("{level}/{}/{}.png", x / 2, (down * cells) as u32),
            png(256, |x, y| [shade, x as u8, y as u8, 255]),
        ));
    }
    let cards = [(-50.0, RED), (0.0, GREEN), (50.0, BLUE)];
    files.extend(cards.map(|(x, color)| file(&format!("{x}.glb"), glb(&[square([x, 0.0, 20.0], 20.0)], unlit(color)))));
    let children = cards.map(|(x, _)| tile(Some(&format!("{x}.glb")), json!({})));
    files.push(file("coarse.glb", glb(&[square([0.0, 0.0, 20.0], 70.0)], unlit(BLACK))));
    files.push(file(
        "site.json",
        tileset(tile(Some("coarse.glb"), json!({"geometricError": 99, "children": children}))),
    ));
    files
}

pub fn landscape_at(base: &str, camera: Value) -> Value {
    let imagery =
        json!([{"type": "builtin"}, {"type": "xyz", "url": format!("{base}{{z}}/{{x}}/{{y}}.png"), "alpha": 0.8}]);
    let globe = json!({"terrain": terrain_at(&format!("{base}layer.json")), "imagery": imagery});
    json!({"globe": globe, "camera": camera, "objects": tileset_at(&format!("{base}site.json"))})
}
