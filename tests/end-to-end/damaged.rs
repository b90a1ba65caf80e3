//! Files that are cut short, or that contradict themselves.

use serde_json::{Value, json};

use crate::support::asset::{Asset, card};
use crate::support::fixtures::{b3dm, tile};
use crate::support::service::Service;
use crate::support::stage::*;
use crate::support::subtrees::{Tree, subtree_file};
use crate::support::tiles::*;
use crate::support::*;

fn triangle() -> Asset {
    let mut asset = Asset::default();
    let positions = asset.vectors(&[[0f32; 3], [9.0, 0.0, 0.0], [0.0, 9.0, 0.0], [0.0; 3]]);
    asset.show(json!({"attributes": {"POSITION": positions}}), json!({}));
    asset
}

#[tokio::test]
async fn every_truncation_of_every_kind_of_file_is_an_error_that_names_it() {
    let service = Service::start();
    let (glb, none) = (triangle().glb(), Table::default());
    let with_buffer = |uri: &str| triangle().with(json!({"buffers": [{"uri": uri}]})).document.to_string().into_bytes();
    let cloud = pnts(&points(&[[0, 0]]), &table(json!({"name": ["a"]})));
    let naming = |uri: &str| service.tileset(&staged_tileset(tile(Some(uri), json!({}))));
    let tree = Tree { is_octree: false, subtree_levels: 2, contents: vec![[1, 0, 0, 0]] };
    service.write("1-0-0-0.glb", &glb);
    let implicit = tree.root(json!({"implicitTiling": {"subtrees": {"uri": "victim"}}}));
    for (object, whole) in [
        (json!({"type": "model", "url": "victim", "position": STAGE}), glb.clone()),
        (naming("victim"), b3dm(&glb, json!({"BATCH_LENGTH": 1}), json!({"name": ["a"]}))),
        (naming("victim"), i3dm(&instances(&[[0, 0]]), &none, &glb)),
        (naming("victim"), i3dm(&instances(&[[0, 0]]), &none, service.keep(&glb).as_bytes())),
        (naming("victim"), cmpt(&[cloud.clone(), cmpt(std::slice::from_ref(&cloud))])),
        (naming("victim"), cloud),
        (naming("victim"), with_buffer(&service.keep(triangle().buffer))),
        (naming("victim"), staged_tileset(tile(None, json!({}))).to_string().into()),
        (naming(&service.keep(with_buffer("victim"))), triangle().buffer),
        (service.tileset(&staged_tileset(implicit)), subtree_file(&tree.subtrees()[0].1)),
    ] {
        let scene = merged(staged(&object), json!({"globe": {"show": false}}));
        for length in 0..=whole.len() {
            service.write("victim", &whole[..length]);
            let reply = service.render(scene.clone()).await;
            match length == whole.len() {
                true => drop(reply.picture()),
                false => reply.assert_problem(422, &["objects.it.url", "victim"]),
            }
        }
    }
}

#[tokio::test]
async fn an_inconsistent_gltf_is_an_error_that_gives_the_cause() {
    let service = Service::start();
    let sparse = json!({"count": 1, "indices": {"bufferView": 0, "componentType": 5125}, "values": {"bufferView": 0}});
    let channel = json!({"sampler": 0, "target": {"node": 0, "path": "rotation"}});
    for (pointer, member, value, cause) in [
        ("", "scene", json!(3), "no scene 3"),
        ("/nodes/0", "skin", json!(0), "no skin 0"),
        ("/nodes/0", "children", json!([0]), "its own ancestor"),
        ("/meshes/0/primitives/0", "material", json!(4), "no material 4"),
        ("/accessors/0", "count", json!(3), "only 3"),
        ("/accessors/0", "sparse", sparse, "replaces element"),
        ("/materials/0", "pbrMetallicRoughness", json!({"baseColorTexture": {"index": 2}}), "no texture 2"),
        (
            "",
            "animations",
            json!([{"channels": [channel], "samplers": [{"input": 3, "output": 3}]}]),
            "times do not rise",
        ),
    ] {
        let mut asset = card([0, 0], 5, RED);
        asset.document.pointer_mut(pointer).unwrap()[member] = value;
        let object = json!({"type": "model", "url": service.keep(asset.glb()), "position": STAGE});
        service.render(staged(&object)).await.assert_problem(422, &[object["url"].as_str().unwrap(), cause]);
    }
}

#[tokio::test]
async fn a_small_file_cannot_ask_for_endless_copies() {
    let service = Service::start();
    let mut asset = triangle();
    let primitive = asset.document["meshes"][0]["primitives"][0].clone();
    let zeros = asset.accessor_of::<f32>(None, 3, 200_000);
    let copies = json!({"extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": zeros}}}});
    asset.show(Value::from(vec![primitive; 20_000]), copies);
    service.render(staged(&service.model(&asset))).await.assert_problem(422, &["copies"]);
}

#[tokio::test]
async fn transforms_that_overflow_or_vanish_harm_nothing() {
    let service = Service::start();
    for factor in [1e308, 0.0] {
        let mut asset = card([0, 0], 5, RED);
        asset.document["nodes"][0]["scale"] = json!([factor, factor, factor]);
        let transform = json!({"transform": [factor, 0, 0, 0, 0, factor, 0, 0, 0, 0, factor, 0, 0, 0, 0, 1]});
        let tileset = service.tileset(&staged_tileset(service.tile(card([0, 0], 5, RED).glb(), transform)));
        let planes = json!({"clippingPlanes": {"planes": [{"normal": [1, 0, 0], "distance": 0}]}});
        for object in [merged(service.model(&asset), json!({"minimumPixelSize": 9})), merged(tileset, planes)] {
            for scene in in_every_view(staged(&object)) {
                for camera in [json!({}), json!({"position": null, "fit": "it"})] {
                    let reply = service.render(merged(scene.clone(), json!({"camera": camera}))).await;
                    assert!(matches!(reply.status, 200 | 422), "{factor}, {object}, {camera}: {}", service.log());
                }
            }
        }
    }
    assert_eq!(service.metric("renderer_restarts_total").await, 0.0);
}
