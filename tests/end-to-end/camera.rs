//! Steering over the WebSocket. The geometry of each move is tested beside its code.

use serde_json::{Value, json};

use crate::support::earth::ecef;
use crate::support::fixtures::*;
use crate::support::mock::{Answer, Mock};
use crate::support::service::{MIDDLE, Service, position};
use crate::support::socket::Client;
use crate::support::*;

#[tokio::test]
async fn dragging_zooming_and_orbiting_hold_on_to_a_tileset() {
    let service = Service::start();
    service.write_all(&site(RED));
    let camera = json!({"target": SITE, "range": 200, "pitch": -50});
    let session = service.session(plain(json!({"camera": camera, "objects": tileset_at("site.json")}))).await;
    let mut client = Client::join(&service, &session, "").await;
    let (anchor, _) = (service.under(&session, MIDDLE).await, client.settled().await);
    let hit = client.request(json!({"type": "pick", "at": [80.5, 60.5]})).await["hit"].clone();
    assert!(hit["object"] == "site" && ecef(position(&hit)).distance(anchor) < 1e-3);

    let id = client.drag("left", [80.5, 60.5], [110.5, 80.5]).await;
    let frame = client.settled().await;
    assert!(service.under(&session, [110, 80]).await.distance(anchor) < 0.1 && frame.number("input") >= id - 1);
    assert!(ecef(position(&frame.header["camera"])).distance(ecef(position(&service.camera(&session).await))) < 1e-3);
    client.event(json!({"type": "camera", "moving": false, "camera": frame.header["camera"]})).await;

    client.send(json!({"type": "wheel", "at": [110.5, 80.5], "delta": -300})).await;
    let distance = |camera: &Value| ecef(position(camera)).distance(anchor);
    client
        .until(|zoomed| (distance(&zoomed.header["camera"]) / distance(&frame.header["camera"]) - 0.5).abs() < 1e-4)
        .await;
    client.drag("middle", [110.5, 80.5], [140.5, 70.5]).await;
    client.settled().await;
    assert!(service.under(&session, [110, 80]).await.distance(anchor) < 0.1);
    let camera = service.camera(&session).await;
    assert!(camera["target"].is_null() && (camera["heading"].as_f64().unwrap() - 44.6).abs() < 0.1, "{camera}");
}

#[tokio::test]
async fn the_camera_stays_above_the_terrain() {
    let service = Service::start();
    service.write("layer.json", layer_json(json!({"maxzoom": 0})));
    // It rises by 4000 m from longitude 0 to 180.
    service.write("0/1/0.terrain", terrain_tile(|u, _| 1000.0 + 4000.0 * u, &[]));
    for mode in ["3d", "columbus"] {
        let scene = json!({"mode": mode, "globe": {"terrain": terrain_at("layer.json")}, "camera": {"position": [90, 0, 3030], "pitch": 0}});
        let mut client = Client::join(&service, &service.session(plain(scene)).await, "").await;
        client.send(json!({"type": "keys", "held": ["down"]})).await;
        client.until(|frame| position(&frame.header["camera"])[2] < 3002.2).await;
        let height = position(&client.settled().await.header["camera"])[2];
        assert!((height - 3002.0).abs() < 0.2, "{height} in {mode}");
    }
}

#[tokio::test]
async fn a_flight_loads_its_destination_ahead_and_lands_exactly_there() {
    let (service, mock) = (Service::start(), Mock::start(&site(RED)).await);
    let scene = json!({"camera": {"position": [-100, 0, 5000], "roll": 10, "frustum": {"fov": 40}}, "objects": tileset_at(&mock.url("site.json"))});
    let session = service.session(plain(scene)).await;
    let mut client = Client::join(&service, &session, "").await;
    client.settled().await;
    let slow = client.send(json!({"type": "fly", "camera": {"fit": "site"}, "duration": 600})).await;
    eventually("the destination is fetched", async || mock.requests().contains(&"site.glb".into())).await;
    assert!(position(&service.camera(&session).await)[0] < -99.0);

    let landing =
        client.request(json!({"type": "fly", "camera": {"fit": "site", "pitch": -45}, "duration": 0.3})).await;
    assert!(landing["interrupted"] == false && client.event(json!({"id": slow})).await["interrupted"] == true);
    assert_eq!(service.camera(&session).await, json!({"fit": "site", "pitch": -45, "frustum": {"fov": 40}}));
    assert_color(&client.settled().await.picture(), [80, 55], RED);

    client.request(json!({"type": "fly", "rectangle": [170, -1, -170, 1], "duration": 0})).await;
    let [west, east] = [service.under(&session, [0, 60]).await, service.under(&session, [160, 60]).await];
    // A pixel is 14 km.
    assert!(west.distance(ecef([170.0, 0.0, 0.0])) < 14e3 && east.distance(ecef([-170.0, 0.0, 0.0])) < 14e3);
}

#[tokio::test]
async fn any_hand_on_the_camera_interrupts_a_flight() {
    let (service, mock) = (Service::start(), Mock::start(&[]).await);
    mock.set("site.json", Answer::Never);
    let objects = json!({"slow": {"type": "tileset", "url": mock.url("site.json")}, "absent": {"type": "tileset", "url": "absent.json"}});
    let session = service.session(plain(json!({"objects": objects}))).await;
    let mut client = Client::join(&service, &session, "").await;
    let interruptions = [
        json!({"type": "stop"}),
        json!({"type": "wheel", "at": [9, 9], "delta": 0}),
        json!({"type": "pointer", "phase": "down", "at": [9, 9]}),
        json!({"type": "keys", "held": ["left"]}),
        json!({"type": "patch", "patch": {"camera": {"heading": 77}}}),
    ];
    for (interruption, camera) in
        interruptions.into_iter().zip([json!({"position": [9, 9, 999]}), json!({"fit": "slow"})].iter().cycle())
    {
        let id = client.send(json!({"type": "fly", "camera": camera, "duration": 600})).await;
        client.send(interruption).await;
        assert_eq!(client.event(json!({"id": id})).await["interrupted"], true);
        client.send(json!({"type": "keys", "held": []})).await;
    }
    let error = client.request(json!({"type": "fly", "camera": {"fit": "absent"}})).await;
    assert!(error["detail"].as_str().unwrap().contains("absent.json"), "{error}");
    assert_eq!(service.camera(&session).await["heading"], 77);

    service.write_all(&site(RED));
    client.patch(json!({"objects": tileset_at("site.json")})).await;
    let id = client.send(json!({"type": "fly", "camera": {"fit": "site"}, "duration": 1})).await;
    client.patch(json!({"objects": null})).await;
    assert_eq!(client.event(json!({"id": id})).await["status"], 422, "its destination has gone");
}

#[tokio::test]
async fn an_orthographic_camera_with_no_range_sees_ground_all_over() {
    let service = Service::start();
    for (width, pitch) in [(2000, -30), (500_000, -20)] {
        let camera = json!({"target": [8, 47], "pitch": pitch, "frustum": {"type": "orthographic", "width": width}});
        let scene = plain(json!({"camera": camera, "environment": {"fog": true}}));
        let picture = service.picture(scene).await;
        assert!(picture.pixels().skip(161 * 30).all(|pixel| pixel.0 == WHITE), "{width}");
    }
}
