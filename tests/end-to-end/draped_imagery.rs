//! Imagery over tilesets and models.

use std::f64::consts::TAU;

use serde_json::{Value, json};

use crate::support::asset::{Asset, card};
use crate::support::fixtures::*;
use crate::support::service::*;
use crate::support::shapes::*;
use crate::support::socket::Client;
use crate::support::stage::*;
use crate::support::tiles::*;
use crate::support::*;

const YELLOW: [u8; 4] = [255, 255, 0, 255];

/// Red in the north-west, blue in the north-east, and clear in the south.
fn quarters(service: &Service, rectangle: Value) -> Value {
    let picture = png(256, |x, y| {
        if y >= 128 {
            [0; 4]
        } else if x < 128 {
            RED
        } else {
            BLUE
        }
    });
    json!({"type": "single", "url": service.keep(picture), "rectangle": rectangle})
}

#[tokio::test]
async fn a_picture_lies_at_its_place_on_tiles_models_and_instances_and_not_on_the_globe() {
    let service = Service::start();
    let (layer, square) = (quarters(&service, edges([[-30, -20], [50, 30]])), card([0, 0], 40, YELLOW));
    let copies = i3dm(
        &instances(&[[-20, -20], [20, -20], [-20, 20], [20, 20]]),
        &Table::default(),
        &card([0, 0], 20, YELLOW).glb(),
    );
    let turned = merged(service.model(&square), json!({"heading": 90}));
    for object in [service.lone_tile(square.glb()), turned, service.lone_tile(copies)] {
        let picture = service.show(&object, json!({"imagery": [layer]})).await;
        // Its edges are filtered over two pixels each way.
        assert_extent(&picture, RED, [-29, 7, 8, 29]);
        assert_extent(&picture, BLUE, [12, 7, 40, 29]);
        assert_spots(&picture, &[([0, 2], YELLOW), ([-33, 20], YELLOW), ([0, 33], YELLOW), ([45, 20], WHITE)]);
    }
    for scene in in_every_view(staged(&merged(service.lone_tile(square.glb()), json!({"imagery": [layer]})))) {
        assert_spots(&service.picture(scene).await, &[([7, 20], RED), ([17, 20], BLUE), ([7, 0], YELLOW)]);
    }
}

#[tokio::test]
async fn layers_blend_under_the_style_the_light_and_the_clipping() {
    let service = Service::start();
    let wash = |color, alpha: f64| json!({"type": "single", "url": service.keep(solid(color)), "alpha": alpha});
    let hidden = merged(wash(BLACK, 1.0), json!({"show": false}));
    let members = json!({
        "imagery": [wash(WHITE, 1.0), wash(BLUE, 0.5), hidden],
        "style": {"color": {"conditions": [["${name} === 'inn'", "color('cyan')"], ["true", "color()"]]}},
        "clippingPlanes": {"planes": [{"normal": [0, 1, 0], "distance": 0}]},
    });
    let picture = service.show(&service.two_houses(), members).await;
    assert_spots(&picture, &[([-20, 5], [127, 127, 255, 255]), ([20, 5], [0, 127, 255, 255]), ([20, -5], WHITE)]);

    let lit = |color: [f64; 4]| {
        let mut asset = Asset::default();
        let square =
            asset.square([0, 0], 20, json!({"pbrMetallicRoughness": {"baseColorFactor": color, "metallicFactor": 0}}));
        asset.show(square, json!({}));
        service.model(&asset)
    };
    let draped = service.show(&lit([0.0, 1.0, 0.0, 1.0]), json!({"imagery": [wash([128, 0, 0, 255], 1.0)]})).await;
    let painted = service.show(&lit([(128f64 / 255.0).powf(2.2), 0.0, 0.0, 1.0]), json!({})).await;
    assert_spots(&draped, &[([0, 0], color_at(&painted, [0, 0]))]);
}

#[tokio::test]
async fn it_crosses_the_antimeridian_and_lies_on_a_model_as_wide_as_a_country() {
    let service = Service::start();
    for (middle, scale) in [([180.0, -30.0, 10.0], 1.0), ([20.0, 50.0, 10.0], 10_000.0)] {
        let degrees = 60.0 * scale / 111e3;
        let east = (middle[0] + degrees + 180.0f64).rem_euclid(360.0) - 180.0;
        let layer = quarters(&service, json!([middle[0] - degrees, middle[1] - degrees, east, middle[1] + degrees]));
        let mut grid = Asset::default();
        for cell in 0..64 {
            let square = grid.card([cell % 8 * 10 - 35, cell / 8 * 10 - 35], 5, YELLOW);
            grid.show(square, json!({}));
        }
        let model = merged(service.model(&grid), json!({"position": middle, "scale": scale, "imagery": [layer]}));
        let camera = json!({"position": null, "target": middle, "range": 1000.0 * scale, "frustum": {"type": "orthographic", "width": 161.0 * scale}});
        let picture = service.picture(merged(staged(&model), json!({"camera": camera}))).await;
        assert_spots(&picture, &[([-3, 3], RED), ([3, 3], BLUE), ([3, -3], YELLOW), ([-3, -3], YELLOW)]);
    }
}

#[tokio::test]
async fn the_level_suits_the_view() {
    let service = Service::start();
    let down = 0.5 - STAGE[1].to_radians().tan().asinh() / TAU;
    for (level, neighbour) in (10..20).flat_map(|level| (0..9).map(move |neighbour| (level, neighbour))) {
        let [x, y] = [STAGE[0] / 360.0 + 0.5, down].map(|part| (part * f64::from(1 << level)) as i32);
        let path = format!("{level}/{}/{}.png", x + neighbour % 3 - 1, y + neighbour / 3 - 1);
        service.write(&path, solid([10 * level as u8, 0, 0, 255]));
    }
    let layer = json!({"type": "xyz", "url": "{z}/{x}/{y}.png"});
    let tileset = merged(service.lone_tile(card([0, 0], 40, YELLOW).glb()), json!({"imagery": [layer]}));
    for metres_a_pixel in [1.0, 8.0] {
        let camera = json!({"frustum": {"type": "orthographic", "width": 161.0 * metres_a_pixel}});
        let picture = service.picture(merged(staged(&tileset), json!({"camera": camera}))).await;
        let expected = (TAU * earth::A * STAGE[1].to_radians().cos() / 256.0 / metres_a_pixel).log2();
        let level = f64::from(color_at(&picture, [0, 0])[0]) / 10.0;
        assert!((level - expected).abs() <= 1.0, "level {level}, not about {expected}");
    }
}

#[tokio::test]
async fn it_is_credited_and_complete_or_an_error() {
    let service = Service::start();
    let tileset = service.lone_tile(card([0, 0], 40, YELLOW).glb());
    let draped = |layers: Value| staged(&merged(tileset.clone(), json!({"imagery": layers})));
    let layer = json!({"type": "single", "url": service.keep(solid(RED)), "credit": "Ann's survey"});
    let mut client = Client::join(&service, &service.session(draped(json!([layer]))).await, "").await;
    client.event(json!({"type": "credits", "credits": ["Ann's survey"]})).await;

    service.write("0/0/0.png", "not a picture");
    let broken = draped(json!([layer, {"type": "xyz", "url": "{z}/{x}/{y}.png", "maximumLevel": 0}]));
    service.render(broken.clone()).await.assert_problem(422, &["objects.it.imagery", "0/0/0.png"]);
    let partial = service.post("v1/render", &merged(request(broken.clone()), json!({"onError": "partial"}))).await;
    assert_spots(&partial.picture(), &[([0, 0], RED)]);
    assert_eq!(service.picked(broken, "object", &[[0, 0]]).await, json!(["it"]), "a pick needs no imagery");

    service
        .render(draped(json!([{"type": "single", "url": "lost.png"}])))
        .await
        .assert_problem(422, &["objects.it.imagery[0].url", "lost.png"]);
    service
        .render(draped(json!([{"type": "builtin", "alpha": 2}])))
        .await
        .assert_problem(422, &["objects.it.imagery[0].alpha"]);
    service.render(draped(json!(vec![layer; 33]))).await.assert_problem(422, &["objects.it.imagery", "32"]);
}
