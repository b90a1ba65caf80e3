//! Styles and highlights.

use serde_json::{Value, json};

use crate::support::asset::Asset;
use crate::support::fixtures::{Files, b3dm, file, tile};
use crate::support::mock::Mock;
use crate::support::service::Service;
use crate::support::socket::Client;
use crate::support::stage::*;
use crate::support::*;

const YELLOW: [u8; 4] = [255, 255, 0, 255];
/// Features 0 and 1 of a northern tile, and of a southern one.
const HOUSES: [Spot; 4] = [[-20, 20], [20, 20], [-20, -20], [20, -20]];

/// Four yellow houses.
fn town() -> Files {
    let street = |spots: &[Spot], properties: Value| {
        let mut asset = Asset::default();
        for (id, &spot) in (0u16..).zip(spots) {
            let house =
                merged(asset.card(spot, 10, YELLOW), json!({"attributes": {"_BATCHID": asset.scalars(&[id; 4])}}));
            asset.show(house, json!({}));
        }
        b3dm(&asset.glb(), json!({"BATCH_LENGTH": 2}), properties)
    };
    let children = ["north.b3dm", "south.b3dm"].map(|uri| tile(Some(uri), json!({})));
    vec![
        file("town.json", staged_tileset(tile(None, json!({"geometricError": 999, "children": children}))).to_string()),
        file("north.b3dm", street(&HOUSES[..2], json!({"高さ": [5, 50], "name": ["Mill 1", "Mill 22"]}))),
        file("south.b3dm", street(&HOUSES[2..], json!({"高さ": [20, null], "name": ["Inn", "Shed"]}))),
    ]
}

fn start() -> (Service, Value) {
    let service = Service::start();
    service.write_all(&town());
    (service, json!({"type": "tileset", "url": "town.json"}))
}

#[track_caller]
fn assert_houses(picture: &image::RgbaImage, colors: [[u8; 4]; 4]) {
    assert_spots(picture, &Vec::from_iter(HOUSES.into_iter().zip(colors)));
}

#[tokio::test]
async fn a_style_colours_hides_and_describes_features() {
    let (service, town) = start();
    let conditions = [
        ["${height} === null", "color('black', 0.5)"],
        ["${height} >= 100", "color('lime')"],
        ["${name} =~ regExp('^mill', 'i')", "rgb(255, 0, 0)"],
    ];
    let style = json!({
        "defines": {"height": "${高さ} === null ? null : ${高さ} * 2"},
        "color": {"conditions": conditions},
        "show": "${name} !== 'Inn'",
        "meta": {"number": r"regExp('(\d+)').exec(${name})", "label": "'${name}: ${height} m'"},
    });
    for scene in in_every_view(staged(&merged(town, json!({"style": style})))) {
        assert_houses(&service.picture(scene.clone()).await, [RED, GREEN, WHITE, [127, 127, 127, 255]]);
        let hits = service.hits(scene, &HOUSES).await;
        assert_eq!(hits[1]["meta"], json!({"number": "22", "label": "Mill 22: 100 m"}));
        assert!(hits[2]["object"].is_null() && hits[3]["properties"]["name"] == "Shed");
    }
}

#[tokio::test]
async fn a_colour_multiplies_replaces_or_mixes() {
    let (service, town) = start();
    // CesiumJS mixes in linear light: a quarter is 136 on the screen, and three quarters 224.
    for (mode, expected) in [("highlight", GREEN), ("replace", [0, 255, 255, 255]), ("mix", [224, 255, 136, 255])] {
        let style = json!({"color": "${name} === 'Inn' ? color('cyan') : color('white')"});
        let picture =
            service.show(&town, json!({"style": style, "colorBlendMode": mode, "colorBlendAmount": 0.25})).await;
        assert_houses(&picture, [YELLOW, YELLOW, expected, YELLOW]);
    }
}

#[tokio::test]
async fn a_highlight_names_one_feature_or_a_number_in_every_tile() {
    let (service, town) = start();
    let highlight = |features: Value| json!({"highlight": {"features": features, "color": "red"}});
    assert_eq!(service.picked(staged(&town), "featureId", &HOUSES).await, json!([0, 1, 0, 1]));
    let names = service.picked(staged(&town), "feature", &HOUSES).await;
    assert_houses(&service.show(&town, highlight(json!([names[3]]))).await, [YELLOW, YELLOW, YELLOW, RED]);
    assert_houses(&service.show(&town, highlight(json!([1]))).await, [YELLOW, RED, YELLOW, RED]);
    let over_a_style = merged(
        highlight(json!([names[3], 0])),
        json!({"style": {"color": "color('lime')", "show": "${name} !== 'Inn'"}}),
    );
    assert_houses(&service.show(&town, over_a_style).await, [RED, GREEN, WHITE, RED]);

    let (another, _) = start();
    assert_eq!(another.picked(staged(&town), "feature", &HOUSES).await, names, "a name outlives the process");
    service
        .render(staged(&merged(town, highlight(json!(["door"])))))
        .await
        .assert_problem(422, &["objects.it.highlight.features[0]"]);
}

#[tokio::test]
async fn a_bad_style_is_refused_with_its_place() {
    let (service, town) = start();
    let styled = |style: Value| staged(&merged(town.clone(), json!({"style": style})));
    let unparsed = styled(json!({"color": {"conditions": [["true", "color('red') + * 2"]]}}));
    service.render(unparsed).await.assert_problem(422, &["objects.it.style.color.conditions[0][1]", "character 16"]);
    let failing = styled(json!({"show": "${高さ} > 10"}));
    service.render(failing).await.assert_problem(422, &["objects.it.style", "feature 1", "show", "null"]);
    assert_houses(&service.show(&town, json!({})).await, [YELLOW; 4]);
}

#[tokio::test]
async fn the_tilesets_time_is_in_milliseconds() {
    let (service, town) = start();
    let style = json!({"color": "color(${tiles3d_tileset_time} === 2000 ? 'red' : 'lime')"});
    let object = merged(town, json!({"style": style, "animation": {"start": "2030-01-01T00:00:00Z"}}));
    for (time, color) in [("2030-01-01T00:00:02Z", RED), ("2030-01-01T00:00:03Z", GREEN)] {
        assert_houses(&service.picture(merged(staged(&object), json!({"time": time}))).await, [color; 4]);
    }
}

fn restyled(color: &str) -> Value {
    json!({"objects": {"it": {"style": {"color": format!("color('{color}')")}}}})
}

#[tokio::test]
async fn restyling_fetches_nothing_and_touches_no_other_session() {
    let (service, mock) = (Service::start(), Mock::start(&town()).await);
    let scene = staged(&json!({"type": "tileset", "url": mock.url("town.json")}));
    let (mine, theirs) = (service.session(scene.clone()).await, service.session(scene).await);
    let before = service.still(&theirs).await;
    assert_houses(&before, [YELLOW; 4]);
    for (name, color) in [("red", RED), ("lime", GREEN), ("red", RED)] {
        service.patch(&mine, restyled(name)).await;
        assert_houses(&service.still(&mine).await, [color; 4]);
        assert!(service.still(&theirs).await == before);
    }
    assert_eq!(mock.requests().len(), 3);
}

#[tokio::test]
async fn a_live_view_does_not_blink_when_it_is_restyled() {
    let (service, mock) = (Service::start(), Mock::start(&town()).await);
    let town = json!({"type": "tileset", "url": mock.url("town.json")});
    let mut client = Client::join(&service, &service.session(staged(&town)).await, "").await;
    client.settled().await;
    client.frames.clear();
    for (name, color) in [("red", RED), ("lime", GREEN), ("black", BLACK)] {
        client.patch(restyled(name)).await;
        assert_houses(&client.settled().await.picture(), [color; 4]);
    }
    for frame in &client.frames {
        let has_blue = |spot| color_at(&frame.picture(), spot)[2] > 128;
        assert!(!HOUSES.into_iter().any(has_blue), "the ground shows in {}", frame.header);
    }
}
