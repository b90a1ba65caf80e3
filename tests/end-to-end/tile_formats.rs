//! b3dm, i3dm and cmpt, and the ways in which a tileset names its content.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use glam::{DMat4, DVec3};
use serde_json::{Value, json};

use crate::support::asset::{Asset, TRIANGLES, UVS, card, corners};
use crate::support::earth::{ecef, frame};
use crate::support::fixtures::{b3dm, file, padded, solid, tile, tileset_with, words};
use crate::support::mock::Mock;
use crate::support::service::Service;
use crate::support::stage::*;
use crate::support::tiles::*;
use crate::support::*;

/// A binary glTF 1.0 of two squares, which are features 0 and 1. It has the green texture `grass`.
fn version_1(material: Value, members: Value) -> Vec<u8> {
    let (mut document, mut body) = (json!({}), Vec::new());
    let mut view = |name: &str, bytes: &[u8]| {
        document["bufferViews"][name] =
            json!({"buffer": "binary_glTF", "byteOffset": body.len(), "byteLength": bytes.len()});
        body.extend(bytes);
    };
    let vertices = [-20, 20].into_iter().zip([0.0, 1.0]).flat_map(|(x, id)| {
        corners([x, 0], 10).into_iter().zip(UVS).map(move |([x, y, z], [u, v])| [x, y, z, u, v, id])
    });
    view("vertices", bytemuck::cast_slice(&Vec::from_iter(vertices)));
    view("indices", bytemuck::cast_slice(&[TRIANGLES, TRIANGLES.map(|index| index + 4)]));
    view("picture", &solid(GREEN));
    let floats = |offset: u32, kind: &str| json!({"bufferView": "vertices", "byteOffset": offset, "byteStride": 24, "componentType": 5126, "count": 8, "type": kind});
    let indices = json!({"bufferView": "indices", "byteOffset": 0, "byteStride": 0, "componentType": 5123, "count": 12, "type": "SCALAR"});
    let attributes = json!({"POSITION": "places", "TEXCOORD_0": "uvs", "BATCHID": "ids"});
    let rest = json!({
        "asset": {"version": "1.0"}, "extensionsUsed": ["KHR_binary_glTF"],
        "scene": "main", "scenes": {"other": {"nodes": []}, "main": {"nodes": ["top"]}},
        "nodes": {"leaf": {"meshes": ["both"]}, "top": {"children": ["leaf"], "translation": [0, 5, 0]}},
        "meshes": {"both": {"primitives": [{"attributes": attributes, "indices": "order", "material": "paint", "mode": 4}]}},
        "accessors": {"order": indices, "places": floats(0, "VEC3"), "uvs": floats(12, "VEC2"), "ids": floats(20, "SCALAR")},
        "buffers": {"binary_glTF": {"uri": "data:,", "byteLength": body.len()}},
        "images": {"picture": {"uri": "data:,", "extensions": {"KHR_binary_glTF": {"bufferView": "picture", "mimeType": "image/png"}}}},
        "samplers": {"plain": {}}, "textures": {"grass": {"source": "picture", "sampler": "plain"}},
        "materials": {"paint": material},
        "techniques": {"custom": {"program": "none", "states": {"enable": [2929, 2884]}}},
    });
    let text = padded(&merged(merged(document, rest), members), 4);
    [&b"glTF"[..], &words(&[1, 20 + text.len() + body.len(), text.len(), 0]), &text, &body].concat()
}

#[tokio::test]
async fn gltf_1_is_drawn_behind_each_b3dm_header() {
    let service = Service::start();
    let gltf = version_1(json!({"technique": "custom", "values": {"diffuse": [1, 0, 0, 1]}}), json!({}));
    let names = json!({"name": ["west", "east"]});
    let old = |header: &[usize], batch: &[u8]| {
        [&b"b3dm"[..], &words(&[1, 12 + 4 * header.len() + batch.len() + gltf.len()]), &words(header), batch, &gltf]
            .concat()
    };
    let batch = padded(&names, 4);
    for (content, name) in [
        (old(&[2, batch.len()], &batch), json!("east")),
        (old(&[batch.len(), 0, 2], &batch), json!("east")),
        (old(&[2, 0], &[]), Value::Null),
        (old(&[0, 0, 2], &[]), Value::Null),
        (b3dm(&gltf, json!({"BATCH_LENGTH": 2}), names), json!("east")),
    ] {
        let object = service.lone_tile(content);
        assert_extent(&service.show(&object, json!({})).await, RED, [-30, -5, 30, 15]);
        let hit = &service.hits(staged(&object), &[[20, 5]]).await[0];
        assert!(hit["featureId"] == 1 && hit["properties"]["name"] == name, "{hit}");
    }
}

#[tokio::test]
async fn gltf_1_has_textures_common_materials_and_a_centre() {
    let service = Service::start();
    let common = |extension: Value| json!({"extensions": {"KHR_materials_common": extension}});
    let glass = json!({"diffuse": [1, 0, 0, 1], "transparency": 0.5, "transparent": true});
    for (material, expected) in [
        (json!({"technique": "custom", "values": {"diffuse": "grass"}}), GREEN),
        (common(json!({"technique": "LAMBERT", "values": {"diffuse": "grass"}})), GREEN),
        (common(json!({"technique": "CONSTANT", "values": {"emission": [0, 0, 1, 1]}})), BLUE),
        (common(json!({"technique": "PHONG", "values": glass})), [255, 127, 127, 255]),
    ] {
        let gltf = version_1(material, json!({"extensions": {"CESIUM_RTC": {"center": [0, 30, 0]}}}));
        assert_extent(&service.show(&service.lone_tile(gltf), json!({})).await, expected, [-30, 25, 30, 45]);
    }
}

/// Red at its origin, green 10 m along x and blue 10 m along y.
fn pointer() -> Vec<u8> {
    let mut asset = Asset::default();
    let cards = [([0, 0], RED), ([10, 0], GREEN), ([0, 10], BLUE)].map(|(middle, color)| asset.card(middle, 2, color));
    asset.show(json!(cards), json!({}));
    asset.glb()
}

#[tokio::test]
async fn instances_are_placed_turned_and_scaled_in_every_encoding() {
    let service = Service::start();
    let plain = instances(&[[0, 0], [-40, 20]])
        .column("NORMAL_RIGHT", &[[1f32, 0.0, 0.0], [0.0, -1.0, 0.0]])
        .column("NORMAL_UP", &[[0f32, 1.0, 0.0], [1.0, 0.0, 0.0]])
        .column("SCALE", &[1f32, 2.0]);
    let volume = json!({"INSTANCES_LENGTH": 2, "RTC_CENTER": [-10, 0, 0], "QUANTIZED_VOLUME_OFFSET": [-30, 0, 0]});
    let packed = table(volume)
        .column("QUANTIZED_VOLUME_SCALE", &[40f32, 20.0, 1.0])
        .column("POSITION_QUANTIZED", &[[65535u16, 0, 0], [0, 65535, 0]])
        .column("NORMAL_RIGHT_OCT32P", &[[65535u16, 32768], [32768, 0]])
        .column("NORMAL_UP_OCT32P", &[[32768u16, 65535], [65535, 32768]])
        .column("SCALE_NON_UNIFORM", &[[1f32; 3], [2.0, 2.0, 9.0]]);
    for features in [plain, packed] {
        for scene in in_every_view(staged(&service.lone_tile(i3dm(&features, &Table::default(), &pointer())))) {
            let picture = service.picture(scene).await;
            assert_spots(&picture, &[([0, 0], RED), ([10, 0], GREEN), ([0, 10], BLUE), ([3, 3], WHITE)]);
            assert_spots(&picture, &[([-43, 23], RED), ([-40, 0], GREEN), ([-20, 20], BLUE)]);
        }
    }
}

#[tokio::test]
async fn instances_can_stand_east_north_up() {
    let service = Service::start();
    let offset = frame(STAGE).transform_vector3(DVec3::new(30.0, -20.0, 0.0)).as_vec3();
    let features = table(json!({"INSTANCES_LENGTH": 1, "EAST_NORTH_UP": true, "RTC_CENTER": ecef(STAGE).to_array()}));
    let content = i3dm(&features.column("POSITION", &[offset]), &Table::default(), &pointer());
    let root = service.tile(content, json!({"boundingVolume": region_near(STAGE, [[-60; 2], [60; 2]], [0.0, 20.0])}));
    let picture = service.show(&service.tileset(&tileset_with(DMat4::IDENTITY, root)), json!({})).await;
    assert_spots(&picture, &[([30, -20], RED), ([40, -20], GREEN), ([30, -10], BLUE)]);
}

#[tokio::test]
async fn tiles_share_an_external_gltf_but_not_their_features() {
    let service = Service::start();
    let trees = |y: i32, uri: &str, names: Value| {
        let features = instances(&[[-30, y], [30, y]]).typed_column(
            "BATCH_ID",
            &[1u8, 0],
            json!({"componentType": "UNSIGNED_BYTE"}),
        );
        i3dm(&features, &table(json!({"name": names})), uri.as_bytes())
    };
    let tree = card([0, 0], 5, WHITE).with(json!({"buffers": [{"uri": "tree.bin"}]}));
    let children = ["north.i3dm", "south/south.i3dm"].map(|uri| tile(Some(uri), json!({})));
    let mock = Mock::start(&[
        file(
            "tileset.json",
            staged_tileset(tile(None, json!({"geometricError": 999, "children": children}))).to_string(),
        ),
        file("north.i3dm", trees(20, "models/tree.gltf  ", json!(["ash", "elm"]))),
        file("south/south.i3dm", trees(-20, "../models/tree.gltf\0\0", json!(["elm", "oak"]))),
        file("models/tree.gltf", tree.document.to_string()),
        file("models/tree.bin", tree.buffer),
    ])
    .await;
    let style = json!({"color": "${name} === 'elm' ? color('red') : color('blue')"});
    let scene = staged(&json!({"type": "tileset", "url": mock.url("tileset.json"), "style": style}));
    let picture = service.picture(scene.clone()).await;
    assert_spots(&picture, &[([-30, 20], RED), ([30, 20], BLUE), ([-30, -20], BLUE), ([30, -20], RED)]);
    assert_eq!(mock.requests().len(), 5, "{:?}", mock.requests());
    assert_eq!(
        service.picked(scene, "properties", &[[30, 20], [-30, -20]]).await,
        json!([{"name": "ash"}, {"name": "oak"}])
    );
}

#[tokio::test]
async fn nested_composites_draw_every_piece_and_keep_their_features_apart() {
    let service = Service::start();
    let named = |name: &str| table(json!({"name": [name]}));
    let mut building = card([-30, 0], 5, RED);
    building.document["meshes"][0]["primitives"][0]["attributes"]["_BATCHID"] = building.scalars(&[0u16; 4]).into();
    let content = cmpt(&[
        b3dm(&building.glb(), json!({"BATCH_LENGTH": 1}), named("batched").header),
        cmpt(&[
            cmpt(&[]),
            i3dm(&instances(&[[0, 0]]), &named("instanced"), &card([0, 0], 5, GREEN).glb()),
            pnts(&points(&[[30, 0]]).column("RGB", &[0u8, 0, 255]), &named("point")),
        ]),
    ]);
    let (object, spots) = (service.lone_tile(content), [[-30, 0], [0, 0], [30, 0]]);
    for scene in in_every_view(staged(&object)) {
        assert_spots(&service.picture(scene.clone()).await, &[(spots[0], RED), (spots[1], GREEN), (spots[2], BLUE)]);
        let expected = ["batched", "instanced", "point"].map(|name| json!({"name": name}));
        assert_eq!(service.picked(scene, "properties", &spots).await, json!(expected));
    }
    let features = service.picked(staged(&object), "feature", &spots[2..]).await;
    let picture = service.show(&object, json!({"highlight": {"features": features, "color": "black"}})).await;
    assert_spots(&picture, &[(spots[0], RED), (spots[1], GREEN), (spots[2], BLACK)]);
}

#[tokio::test]
async fn data_uris_may_hold_tilesets_content_and_buffers() {
    let service = Service::start();
    let data = |bytes: &[u8]| format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes));
    let red = card([-20, 0], 5, RED);
    let gltf = merged(red.document, json!({"buffers": [{"uri": data(&red.buffer)}]}));
    let copies =
        |x: i32, color| i3dm(&instances(&[[x, 0]]), &Table::default(), data(&card([0, 0], 5, color).glb()).as_bytes());
    let uris = [
        data(gltf.to_string().as_bytes()),
        data(&copies(0, GREEN)),
        data(&copies(20, BLUE)),
        service.keep(card([40, 0], 5, BLACK).glb()),
    ];
    let inner = json!({"asset": {"version": "1.1"}, "root": tile(None, json!({"contents": uris.map(|uri| json!({"uri": uri}))}))});
    let outer = staged_tileset(tile(Some(&data(inner.to_string().as_bytes())), json!({})));
    let picture = service.show(&json!({"type": "tileset", "url": data(outer.to_string().as_bytes())}), json!({})).await;
    assert_spots(&picture, &[([-20, 0], RED), ([0, 0], GREEN), ([20, 0], BLUE), ([40, 0], BLACK)]);
}

#[tokio::test]
async fn a_tile_shows_only_from_inside_its_request_volume() {
    let service = Service::start();
    for (radius, color) in [(135, WHITE), (145, RED)] {
        let child =
            service.tile(card([0, 0], 5, RED).glb(), json!({"viewerRequestVolume": {"sphere": [0, 0, 0, radius]}}));
        let root = tile(None, json!({"geometricError": 999, "refine": "ADD", "children": [child]}));
        assert_spots(&service.show(&service.tileset(&staged_tileset(root)), json!({})).await, &[([0, 0], color)]);
    }
}

#[tokio::test]
async fn an_unknown_extension_is_an_error_only_if_it_is_required() {
    let service = Service::start();
    let unknown = json!({"extensionsUsed": ["ACME_magic"], "extensions": {"ACME_magic": {"level": [1]}}});
    let required = merged(unknown.clone(), json!({"extensionsRequired": ["ACME_magic"]}));
    let mut asset = card([0, 0], 5, RED).with(unknown.clone());
    for pointer in ["/nodes/0", "/meshes/0/primitives/0", "/materials/0", "/bufferViews/0", "/accessors/0"] {
        asset.document.pointer_mut(pointer).unwrap()["extensions"]["ACME_magic"] = json!({"on": true});
    }
    let extended = json!({"extensions": unknown["extensions"]});
    let root =
        service.tile(asset.glb(), merged(json!({"content": extended, "boundingVolume": extended}), extended.clone()));
    let tileset = merged(staged_tileset(root), unknown);
    assert_spots(&service.show(&service.tileset(&tileset), json!({})).await, &[([0, 0], RED)]);

    for object in [service.tileset(&merged(tileset, required.clone())), service.model(&asset.with(required))] {
        let words = ["objects.it.url", object["url"].as_str().unwrap(), "required extension ACME_magic"];
        service.render(staged(&object)).await.assert_problem(422, &words);
    }
}
