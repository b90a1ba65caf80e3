//! `model` objects: their size, tint and silhouette, and many of them at once.

use serde_json::{Map, Value, json};

use crate::support::asset::{Asset, TRIANGLES, card};
use crate::support::fixtures::file;
use crate::support::mock::Mock;
use crate::support::service::Service;
use crate::support::stage::*;
use crate::support::*;

#[tokio::test]
async fn gltf_faces_east_and_stands_upright() {
    let service = Service::start();
    let mut asset = card([0, 0], 5, RED);
    // It lies flat with glTF's y up, 30 m along glTF's forward and 10 m to its left.
    let lying = glam::Quat::from_rotation_x(-90f32.to_radians()).to_array();
    asset.document["nodes"][0] = json!({"mesh": 0, "rotation": lying, "translation": [10, 0, 30]});
    let object = json!({"type": "model", "url": service.keep(asset.glb()), "position": STAGE});
    assert_extent(&service.show(&object, json!({})).await, RED, [25, 5, 35, 15]);
    let tileset = merged(object, json!({"url": service.lone_tile(asset.glb())["url"]}));
    service.render(staged(&tileset)).await.assert_problem(422, &["objects.it.url", "not a glTF model"]);
}

#[tokio::test]
async fn a_model_grows_to_its_minimum_pixel_size_but_not_past_its_maximum_scale() {
    let service = Service::start();
    let object = service.model(&card([0, 0], 1, RED));
    // The size is that of the sphere round it, which spans the square's diagonal.
    let least = 40.0 * 2f64.sqrt();
    for (members, half) in [
        (json!({"minimumPixelSize": least}), 20),
        (json!({"minimumPixelSize": least, "scale": 0.001}), 20),
        (json!({"minimumPixelSize": least, "scale": 30}), 30),
        (json!({"minimumPixelSize": least, "maximumScale": 10}), 10),
        (json!({"scale": 30, "maximumScale": 10}), 10),
    ] {
        for scene in in_every_view(staged(&merged(object.clone(), members))) {
            assert_extent(&service.picture(scene).await, RED, [-half, -half, half, half]);
        }
    }
    let scene = staged(&merged(object, json!({"minimumPixelSize": least})));
    let from_space =
        merged(scene, json!({"globe": {"show": false}, "camera": {"position": [STAGE[0], STAGE[1], 2e7]}}));
    assert_extent(&service.picture(from_space.clone()).await, RED, [-20, -20, 20, 20]);
    let sharper = service.post("v1/render", &merged(service::request(from_space), json!({"pixelRatio": 2}))).await;
    assert!(count(&sharper.picture(), RED).abs_diff(80 * 80) < 200);
}

#[tokio::test]
async fn a_tint_multiplies_replaces_mixes_or_fades() {
    let service = Service::start();
    let object = service.model(&card([0, 0], 20, [255, 255, 0, 255]));
    for (members, expected) in [
        (json!({"color": "cyan"}), GREEN),
        (json!({"color": "cyan", "colorBlendMode": "replace"}), [0, 255, 255, 255]),
        (json!({"color": "cyan", "colorBlendMode": "mix"}), [128, 255, 128, 255]),
        (json!({"color": "cyan", "colorBlendMode": "mix", "colorBlendAmount": 0.25}), [191, 255, 64, 255]),
        (json!({"color": "cyan", "colorBlendMode": "mix", "colorBlendAmount": 0}), [255, 255, 0, 255]),
        (json!({"color": "#ff000080"}), [255, 127, 127, 255]),
        (json!({"color": "transparent"}), WHITE),
    ] {
        assert_spots(&service.show(&object, members).await, &[([0, 0], expected)]);
    }
}

#[tokio::test]
async fn translucent_models_blend_from_far_to_near() {
    let service = Service::start();
    let pane = service.model(&card([0, 0], 20, WHITE));
    let at = |height: i32, color: &str| merged(pane.clone(), json!({"offset": [0, 0, height], "color": color}));
    let objects = json!({"a": at(5, "#00ff0080"), "b": at(9, "#0000ff80")});
    for scene in in_every_view(merged(staged(&at(1, "#ff000080")), json!({"objects": objects}))) {
        assert_spots(&service.picture(scene).await, &[([0, 0], [63, 95, 159, 255])]);
    }
}

/// A red square of 20 m, whose normals point outwards as those at the edge of a solid do.
fn coin() -> Asset {
    let mut asset = card([0, 0], 10, RED);
    let outwards = asset.vectors(
        &[[-1f32, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [-1.0, 1.0, 0.0]]
            .map(|normal| normal.map(|c| c / 2f32.sqrt())),
    );
    asset.document["meshes"][0]["primitives"][0]["attributes"]["NORMAL"] = outwards.into();
    asset
}

#[tokio::test]
async fn each_model_has_its_own_silhouette_which_is_not_picked() {
    let service = Service::start();
    let coin = service.model(&coin());
    let rimmed = |color: &str, members: Value| {
        merged(merged(coin.clone(), json!({"silhouetteSize": 6.0 * 2f64.sqrt(), "silhouetteColor": color})), members)
    };
    let others = json!({"above": rimmed("lime", json!({"offset": [0, 18, 1]})), "bare": merged(coin.clone(), json!({"offset": [0, -40, 0]}))});
    for antialias in ["none", "msaa4"] {
        for scene in in_every_view(merged(
            staged(&rimmed("blue", json!({}))),
            json!({"antialias": antialias, "objects": others}),
        )) {
            let picture = service.picture(scene.clone()).await;
            assert_spots(
                &picture,
                &[([0, -5], RED), ([13, -5], BLUE), ([0, -13], BLUE), ([18, 0], WHITE), ([13, -40], WHITE)],
            );
            assert_spots(&picture, &[([0, 13], RED), ([0, 31], GREEN), ([0, 5], GREEN), ([13, 12], GREEN)]);
            assert_eq!(service.picked(scene, "object", &[[13, -5], [0, 5]]).await, json!([null, "it"]));
        }
    }
    let only_the_rim = service.show(&rimmed("#0000ff80", json!({"color": "transparent"})), json!({})).await;
    assert_spots(&only_the_rim, &[([0, 0], WHITE), ([13, 0], [127, 127, 255, 255])]);
}

#[tokio::test]
async fn thousands_of_objects_share_one_download_and_stay_themselves() {
    let service = Service::start();
    let mock = Mock::start(&[file("chip.glb", card([0, 0], 1, WHITE).model())]).await;
    let spots = Vec::from_iter((0..2000).map(|i| [i % 50 * 3 - 75, i / 50 * 3 - 59]));
    let color = |[x, y]: Spot| [(x + 75) as u8, (y + 59) as u8 * 2, 0, 255];
    let object = |&spot: &Spot| {
        let tint = format!("#{:08x}", u32::from_be_bytes(color(spot)));
        let object = json!({"type": "model", "url": mock.url("chip.glb"), "position": STAGE, "offset": [spot[0], spot[1], 0], "color": tint});
        (format!("{spot:?}"), object)
    };
    let objects: Map<String, Value> = spots.iter().map(object).collect();
    let scene = plain(json!({"camera": camera_over(STAGE), "objects": objects}));
    assert_spots(&service.picture(scene.clone()).await, &Vec::from_iter(spots.iter().map(|&spot| (spot, color(spot)))));
    assert_eq!(service.picked(scene, "object", &[spots[7], spots[1999]]).await, json!(["[-54, -59]", "[72, 58]"]));
    assert_eq!(mock.requests().len(), 1);
}

#[tokio::test]
async fn millions_of_instanced_triangles_are_drawn_in_order_within_the_budget() {
    let service = Service::start_with(&["--assets", "assets", "--memory-mb", "400"]);
    let mut heavy = card([0, 0], 1, RED);
    heavy.document["meshes"][0]["primitives"][0]["indices"] = heavy.scalars(&TRIANGLES.repeat(1000)).into();
    let places =
        heavy.vectors(&Vec::from_iter((0..4000).map(|i| [i % 80 * 2 - 79, i / 80 * 2 - 49, 0].map(|c| c as f32))));
    heavy.document["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}});
    let above = merged(service.model(&card([0, 0], 9, GREEN)), json!({"offset": [0, 0, 5]}));
    let below = merged(service.model(&card([0, 0], 59, BLUE)), json!({"offset": [0, 0, -1]}));
    let members = json!({"antialias": "msaa4", "objects": {"above": above, "below": below}});
    let picture = service.picture(merged(staged(&service.model(&heavy)), members)).await;
    assert_spots(&picture, &[([0, 0], GREEN), ([-79, -49], RED), ([79, 49], RED), ([20, 0], RED), ([0, 55], BLUE)]);
    assert!(service.kilobytes("VmHWM") < 400 << 10, "{} kB", service.kilobytes("VmHWM"));
}

#[tokio::test]
async fn the_nearer_face_of_a_translucent_model_is_on_top_in_any_order() {
    use crate::support::asset::corners;
    let (service, mut asset) = (Service::start(), Asset::default());
    let [high, low] = [5.0, 0.0].map(|z| corners([0, 0], 20).map(|[x, y, _]| [x, y, z]));
    let attributes = json!({
        "POSITION": asset.vectors(&[high, low].concat()),
        "COLOR_0": asset.fractions(&[[RED; 4], [BLUE; 4]].concat()),
    });
    let indices = asset.scalars(&[TRIANGLES, TRIANGLES.map(|index| index + 4)].concat());
    let material = asset.unlit(WHITE);
    asset.show(json!({"attributes": attributes, "indices": indices, "material": material}), json!({}));
    let picture = service.show(&service.model(&asset), json!({"color": "#ffffffcc"})).await;
    assert_spots(&picture, &[([0, 0], shapes::over(RED, 0.8, shapes::over(BLUE, 0.8, WHITE)))]);
}

#[tokio::test]
async fn a_model_is_framed_as_its_instances_or_its_mirrored_skin_place_it() {
    let service = Service::start();
    let lit = |half| {
        let mut asset = Asset::default();
        let square = asset.square(
            [0, 0],
            half,
            json!({"pbrMetallicRoughness": {"metallicFactor": 0, "baseColorFactor": [1, 0, 0, 1]}}),
        );
        asset.show(square, json!({}));
        asset
    };
    let mut instanced = lit(1000);
    let scales = instanced.vectors(&[[0.01f32; 3]]);
    instanced.document["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": scales}}});
    let mut skinned = lit(1000);
    let weights =
        json!({"JOINTS_0": skinned.vectors(&[[0u8; 4]; 4]), "WEIGHTS_0": skinned.fractions(&[[255u8, 0, 0, 0]; 4])});
    let attributes = &mut skinned.document["meshes"][0]["primitives"][0]["attributes"];
    *attributes = merged(attributes.take(), weights);
    let joint = skinned.root(json!({"scale": [-0.01, 0.01, 0.01]}));
    skinned.document["nodes"][0]["skin"] = skinned.add("skins", json!({"joints": [joint]})).into();
    let fitted = async |object: Value| {
        let scene = merged(staged(&object), json!({"camera": {"position": null, "fit": "it"}}));
        service.picture(scene).await.pixels().filter(|pixel| pixel[0] > 200 && pixel[1] < 120).count()
    };
    let expected = fitted(service.model(&lit(10))).await;
    for asset in [instanced, skinned] {
        assert!(fitted(service.model(&asset)).await.abs_diff(expected) < 200 && expected > 5000);
    }
    let mut loose = lit(10);
    loose.document["nodes"][0]["rotation"] = json!([-0.5f64.sqrt(), 0, 0, 0.5f64.sqrt()]);
    let url = service.keep(loose.with(json!({"scenes": null})).glb());
    assert!(fitted(json!({"type": "model", "url": url, "position": STAGE})).await > 2000);
}
