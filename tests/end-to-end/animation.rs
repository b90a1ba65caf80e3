//! Keyframes, skins and morph targets, driven by the scene's time.

use glam::{Mat4, Quat, Vec3};
use image::RgbaImage;
use serde_json::{Value, json};

use crate::support::asset::{Asset, card};
use crate::support::service::Service;
use crate::support::stage::*;
use crate::support::*;

/// Adds an animation, named after its `path`, with keyframes at 0 and 4 s.
fn animate(asset: &mut Asset, node: usize, path: &str, interpolation: &str, output: usize) {
    let sampler = json!({"input": asset.scalars(&[0f32, 4.0]), "output": output, "interpolation": interpolation});
    let channel = json!({"sampler": 0, "target": {"node": node, "path": path}});
    asset.add("animations", json!({"name": path, "samplers": [sampler], "channels": [channel]}));
}

/// So many seconds after the animation's start.
fn scene_at(object: &Value, settings: Value, seconds: u32) -> Value {
    let animation = merged(json!({"start": "2031-05-01T10:00:00Z"}), settings);
    let scene = staged(&merged(object.clone(), json!({"animation": animation})));
    merged(scene, json!({"time": format!("2031-05-01T10:00:{seconds:02}Z")}))
}

#[track_caller]
fn assert_square_at(picture: &RgbaImage, [x, y]: Spot) {
    assert_extent(picture, RED, [x - 5, y - 5, x + 5, y + 5]);
}

/// A square that moves 64 m east.
fn sliding(interpolation: &str, keyframes: &[[f32; 3]]) -> Asset {
    let mut asset = card([0, 0], 5, RED);
    let output = asset.vectors(keyframes);
    animate(&mut asset, 0, "translation", interpolation, output);
    asset
}

const ENDS: [[f32; 3]; 2] = [[0.0; 3], [64.0, 0.0, 0.0]];

#[tokio::test]
async fn each_interpolation_moves_a_model_and_a_tile() {
    let service = Service::start();
    // It sets off northwards at 64 m/s. A quarter of the way, Hermite's weights are 10/64 and 9/64.
    let spline = [[9.0; 3], ENDS[0], [0.0, 64.0, 0.0], [0.0; 3], ENDS[1], [9.0; 3]];
    for (asset, spot) in [
        (sliding("STEP", &ENDS), [0, 0]),
        (sliding("LINEAR", &ENDS), [16, 0]),
        (sliding("CUBICSPLINE", &spline), [10, 36]),
    ] {
        for object in [service.model(&asset), service.lone_tile(asset.glb())] {
            for scene in in_every_view(scene_at(&object, json!({}), 1)) {
                assert_square_at(&service.picture(scene.clone()).await, spot);
                assert_eq!(service.picked(scene, "object", &[spot]).await[0], "it");
            }
        }
    }
}

#[tokio::test]
async fn an_animation_loops_or_stops_at_any_speed() {
    let service = Service::start();
    let object = service.model(&sliding("LINEAR", &ENDS));
    for (settings, seconds, x) in [
        (json!({}), 7, 48),
        (json!({"loop": false}), 7, 64),
        (json!({"speed": 0.5}), 3, 24),
        (json!({"speed": -1}), 1, 48),
        (json!({"start": "2031-05-01T10:00:09Z", "loop": false}), 2, 0),
    ] {
        assert_square_at(&service.picture(scene_at(&object, settings, seconds)).await, [x, 0]);
    }
    let later = json!({"time": "2025-06-21T12:00:01Z"});
    assert_square_at(&service.picture(merged(staged(&object), later.clone())).await, [0, 0]);
    assert_square_at(
        &service.picture(merged(staged(&merged(object, json!({"animation": true}))), later)).await,
        [16, 0],
    );
}

#[tokio::test]
async fn play_chooses_animations_by_name_or_number() {
    let service = Service::start();
    let mut asset = card([20, 0], 5, RED);
    let turns = asset.fractions(&[[0i16, 0, 0, 32767], [0, 0, 28377, 16384]]);
    animate(&mut asset, 0, "rotation", "LINEAR", turns);
    let growth = asset.vectors(&[[2.0f32; 3], [2.0; 3]]);
    animate(&mut asset, 0, "scale", "STEP", growth);
    let object = service.model(&asset);
    for (play, extent) in [
        (json!(["rotation"]), [-5, 15, 5, 25]),
        (json!([1]), [30, -10, 50, 10]),
        (Value::Null, [-10, 30, 10, 50]),
        (json!([]), [15, -5, 25, 5]),
    ] {
        assert_extent(&service.picture(scene_at(&object, json!({"play": play}), 3)).await, RED, extent);
    }
    let unknown = scene_at(&object, json!({"play": [0, "dance"]}), 3);
    service.render(unknown).await.assert_problem(422, &["objects.it.animation", "play[1]", "rotation"]);
}

#[tokio::test]
async fn joints_alone_place_a_skinned_mesh() {
    let service = Service::start();
    let mut asset = Asset::default();
    // The west follows the root, the south-east the hand, and the north-east half of each.
    let attributes = json!({
        "JOINTS_0": asset.vectors(&[[0u8, 1, 0, 0]; 4]),
        "WEIGHTS_0": asset.fractions(&[[255u8, 0, 0, 0], [0, 255, 0, 0], [128, 127, 0, 0], [255, 0, 0, 0]]),
    });
    let square = merged(asset.card([0, 0], 10, RED), json!({"attributes": attributes}));
    asset.show(square, json!({"skin": 0, "translation": [900, 0, 0]}));
    let hand = asset.add("nodes", json!({"translation": [10, 0, 0]}));
    let root =
        asset.root(json!({"children": [hand], "rotation": Quat::from_rotation_z(90f32.to_radians()).to_array()}));
    let binds =
        asset.vectors(&[Vec3::ZERO, Vec3::X * -10.0].map(|shift| Mat4::from_translation(shift).to_cols_array()));
    asset.add("skins", json!({"joints": [root, hand], "inverseBindMatrices": binds}));
    let reach = asset.vectors(&[[10f32, 0.0, 0.0], [90.0, 0.0, 0.0]]);
    animate(&mut asset, hand, "translation", "LINEAR", reach);
    let object = service.model(&asset);
    assert_extent(&service.show(&object, json!({})).await, RED, [-10, -10, 10, 10]);
    for scene in in_every_view(scene_at(&object, json!({}), 2)) {
        assert_spots(
            &service.picture(scene.clone()).await,
            &[([8, 46], RED), ([-8, 29], RED), ([-8, 34], WHITE), ([0, -9], RED)],
        );
        assert_eq!(service.picked(scene, "object", &[[8, 46]]).await[0], "it");
    }

    let twin = merged(object.clone(), json!({"offset": [40, 0, 0]}));
    let picture = service.picture(merged(scene_at(&object, json!({}), 2), json!({"objects": {"twin": twin}}))).await;
    assert_spots(&picture, &[([8, 46], RED), ([48, 8], RED), ([48, 12], WHITE)]);
}

#[tokio::test]
async fn morph_targets_take_the_weights_of_the_mesh_the_node_or_an_animation() {
    let service = Service::start();
    let mut asset = Asset::default();
    let (bystander, square) = (asset.card([-50, 0], 5, BLUE), asset.card([0, 0], 5, RED));
    asset.show(bystander, json!({}));
    let targets = [[40f32, 0.0, 0.0], [0.0, 40.0, 0.0]].map(|shift| json!({"POSITION": asset.vectors(&[shift; 4])}));
    let node = asset.show(merged(square, json!({"targets": targets})), json!({}));
    assert_square_at(&service.show(&service.model(&asset), json!({})).await, [0, 0]);
    asset.document["meshes"][1]["weights"] = json!([0.5, 0]);
    assert_square_at(&service.show(&service.model(&asset), json!({})).await, [20, 0]);
    asset.document["nodes"][node]["weights"] = json!([0, -1]);
    assert_square_at(&service.show(&service.model(&asset), json!({})).await, [0, -40]);
    let weights = asset.scalars(&[0f32, 1.0, 2.0, 0.0]);
    animate(&mut asset, node, "weights", "LINEAR", weights);
    for scene in in_every_view(scene_at(&service.model(&asset), json!({}), 3)) {
        assert_square_at(&service.picture(scene.clone()).await, [60, 10]);
        assert_eq!(service.picked(scene, "object", &[[60, 10]]).await[0], "it");
    }
}
