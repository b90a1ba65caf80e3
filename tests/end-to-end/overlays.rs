//! Credits, text, images, the scale bar and the north arrow.

use serde_json::{Value, json};

use crate::support::asset::card;
use crate::support::fixtures::solid;
use crate::support::service::*;
use crate::support::shapes::*;
use crate::support::stage::*;
use crate::support::*;

/// Left, top, right and bottom of all that is not `ground`.
fn inked(picture: &image::RgbaImage, ground: [u8; 4]) -> Option<[u32; 4]> {
    let pixels = picture.enumerate_pixels().filter(|(_, _, pixel)| !is_near(pixel.0, ground, 40));
    pixels.map(|(x, y, _)| [x, y, x, y]).reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
}

fn overlaid(overlays: Value) -> Value {
    merged(from_above(json!({})), json!({"globe": {"baseColor": "blue"}, "overlays": overlays}))
}

#[tokio::test]
async fn credits_are_those_of_what_is_in_view_and_stay_within_the_picture() {
    let service = Service::start();
    let credited =
        |text: &str| service.lone_tile(card([0, 0], 20, WHITE).with(json!({"asset": {"copyright": text}})).glb());
    let with = async |text: &str, members: Value| {
        inked(&service.picture(merged(staged(&credited(text)), members)).await, WHITE)
    };
    let [left, top, right, bottom] = with("Surveyors", json!({})).await.unwrap();
    assert!(left > 100 && top > 100 && right > 152 && bottom > 112);
    let [left, top, ..] = with(&"The surveyors of many lands ".repeat(3), json!({})).await.unwrap();
    assert!(left > 0 && top < 90);
    assert!(with("Surveyors", json!({"overlays": {"credits": {"anchor": "topLeft"}}})).await.unwrap()[3] < 20);
    assert_eq!(with("Surveyors", json!({"overlays": {"credits": false}})).await, None);
    assert_eq!(with("Surveyors", json!({"camera": {"position": [9, 47, 100]}})).await, None);
    assert!(service.picture(json!({})).await == service.picture(json!({"overlays": {"credits": false}})).await);
}

#[tokio::test]
async fn text_and_images_lie_at_their_anchors_over_all_effects_and_under_no_pick() {
    let service = Service::start();
    let logo = json!({"type": "image", "url": service.keep(solid(RED)), "width": 20, "height": 10});
    for (members, expected) in [
        (json!({}), [8, 8, 27, 17]),
        (json!({"anchor": "bottomRight", "offset": [1, 2]}), [140, 109, 159, 118]),
        (json!({"anchor": "center", "offset": [10.5, 0.5]}), [81, 56, 100, 65]),
    ] {
        let scene = merged(
            overlaid(json!({"items": {"logo": merged(logo.clone(), members)}})),
            json!({"postProcessing": [{"type": "brightness", "brightness": 0}]}),
        );
        let picture = service.picture(scene.clone()).await;
        assert_eq!(inked(&picture, BLACK), Some(expected));
        assert_color(&picture, [expected[0] + 5, expected[1] + 5], RED);
        assert!(service.pick(scene.clone(), &[[expected[0] + 5, expected[1] + 5]]).await[0]["object"].is_null());
        let doubled = service.post("v1/render", &merged(request(scene), json!({"pixelRatio": 2}))).await.picture();
        assert!(inked(&doubled, BLACK).unwrap().iter().zip(expected).all(|(found, own)| found / 2 == own));
    }
    let title = json!({"type": "text", "text": "<b>Zürich", "backgroundColor": "lime", "anchor": "top"});
    let [left, top, right, _] =
        inked(&service.picture(overlaid(json!({"items": {"title": title}}))).await, BLUE).unwrap();
    assert!(top == 8 && (left + right).abs_diff(160) <= 1 && right - left > 60);
    service
        .render(overlaid(json!({"items": {"logo": {"type": "image", "url": "none.png"}}})))
        .await
        .assert_problem(422, &["overlays.items.logo.url"]);
}

#[tokio::test]
async fn the_scale_bar_measures_the_ground_and_the_arrow_points_north() {
    let service = Service::start();
    // At a metre a pixel it shows 50 m. On the map a pixel at 47.4° north is 0.677 m wide, so 50 m take 74.
    for (mode, length) in [("3d", 50), ("2d", 74)] {
        let picture = service.picture(merged(overlaid(json!({"scaleBar": true})), json!({"mode": mode}))).await;
        let row = (0..121).map(|y| (0..161).filter(|&x| picture[(x, y)].0 == WHITE).count()).max().unwrap();
        assert!(row.abs_diff(length) <= 1, "{mode}: {row}");
    }
    let sky = merged(overlaid(json!({"scaleBar": true})), json!({"camera": {"frustum": null, "pitch": 60}}));
    assert_eq!(inked(&service.picture(sky).await, BLACK), None);
    // Its letter is the part that is farthest from its middle.
    for (heading, way) in [(0, [0, -1]), (90, [-1, 0]), (180, [0, 1])] {
        let scene =
            merged(overlaid(json!({"northArrow": {"anchor": "center"}})), json!({"camera": {"heading": heading}}));
        let [left, top, right, bottom] = inked(&service.picture(scene).await, BLUE).unwrap().map(|side| side as i32);
        assert_eq!(
            [(left + right - 160) / 3, (top + bottom - 120) / 3].map(i32::signum),
            way,
            "{heading}: {left} {top} {right} {bottom}"
        );
    }
}
