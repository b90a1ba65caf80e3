//! Morphs that a stream animates.

use serde_json::{Value, json};

use crate::support::service::{MIDDLE, SIZE, Service};
use crate::support::socket::Client;
use crate::support::*;

async fn scene_of(service: &Service, session: &str) -> Value {
    service.get(&format!("{session}/scene")).await.json()
}

async fn shape_of(service: &Service, session: &str) -> Value {
    let scene = scene_of(service, session).await;
    json!([scene["mode"], scene["morph"]])
}

/// Starts one that would take ten minutes, and gives its id.
async fn begin(client: &mut Client, to: &str) -> u64 {
    let id = client.send(json!({"type": "morph", "to": to, "duration": 600})).await;
    client.request(json!({"type": "ping"})).await;
    id
}

#[tokio::test]
async fn a_morph_is_written_to_the_scene_and_keeps_the_middle_of_the_picture() {
    let service = Service::start();
    let scene = plain(json!({"camera": {"position": [8, 40, 2e6], "pitch": -55, "heading": 30}}));
    let body = json!({"width": SIZE[0], "height": SIZE[1], "scene": scene, "stream": {"render": "stepped", "fps": 2}});
    let session = format!("v1/{}", service.post("v1/sessions", &body).await.header("location"));
    let mut client = Client::join(&service, &session, "").await;
    let (middle, corner) = (service.under(&session, MIDDLE).await, service.under(&session, [20, 100]).await);
    let id = client.send(json!({"type": "morph", "to": "2d"})).await;
    client.request(json!({"type": "ping"})).await;
    assert!(service.under(&session, [20, 100]).await.distance(corner) < 1.0, "it starts without a jump");
    let mut pitch = -55.0;
    for (step, fraction) in [(1, 5.0 / 32.0), (2, 0.5), (3, 27.0 / 32.0)] {
        client.request(json!({"type": "step"})).await;
        assert_eq!(shape_of(&service, &session).await, json!([null, {"to": "2d", "fraction": fraction}]));
        assert!(service.under(&session, MIDDLE).await.distance(middle) < 1.0);
        let now = client.until(|frame| frame.header["step"] == step).await.header["camera"]["pitch"].as_f64().unwrap();
        assert!((-90.0..std::mem::replace(&mut pitch, now)).contains(&now), "it turns to look down");
    }
    assert!(client.events.iter().all(|event| event["type"] != "scene"));
    client.request(json!({"type": "step"})).await;
    client.event(json!({"id": id, "type": "morphed", "interrupted": false})).await;
    assert_eq!(shape_of(&service, &session).await, json!(["2d", null]));
    assert!(service.under(&session, MIDDLE).await.distance(middle) < 1.0);
}

#[tokio::test]
async fn a_morph_runs_by_itself_ends_a_flight_and_leaves_the_camera_on_its_object() {
    let service = Service::start();
    let scene =
        json!({"camera": {"track": "it", "pitch": -30}, "objects": {"it": {"type": "point", "position": [8, 47]}}});
    let session = service.session(plain(scene.clone())).await;
    let mut client = Client::join(&service, &session, "").await;
    for to in ["columbus", "2d", "2d", "3d"] {
        let reply = client.request(json!({"type": "morph", "to": to, "duration": 0.2})).await;
        assert!(reply["type"] == "morphed" && reply["interrupted"] == false, "{reply}");
        assert_eq!(shape_of(&service, &session).await, json!([to, null]));
        assert_eq!(service.camera(&session).await, scene["camera"]);
    }
    let flight = client.send(json!({"type": "fly", "camera": {}, "duration": 600})).await;
    client.request(json!({"type": "morph", "to": "2d", "duration": 0})).await;
    client.event(json!({"id": flight, "type": "landed", "interrupted": true})).await;
}

#[tokio::test]
async fn input_from_anyone_completes_a_morph_and_so_does_leaving() {
    let service = Service::start();
    let session = service.session(plain(json!({"camera": {"position": [8, 47, 1e6]}}))).await;
    let mut clients = [Client::join(&service, &session, "").await, Client::join(&service, &session, "").await];
    let inputs = [
        json!({"type": "pointer", "phase": "down", "at": [9, 9]}),
        json!({"type": "wheel", "at": [9, 9], "delta": 1}),
        json!({"type": "keys", "held": ["in"]}),
        json!({"type": "stop"}),
    ];
    for (i, (input, to)) in inputs.into_iter().zip(["2d", "columbus", "3d", "2d"]).enumerate() {
        let id = begin(&mut clients[0], to).await;
        clients[0].send(json!({"type": "pointer", "phase": "move", "at": [50, 50]})).await;
        assert_eq!(clients[0].request(json!({"type": "morph", "to": "4d"})).await["status"], 422);
        assert_eq!(scene_of(&service, &session).await["morph"]["to"], to, "neither of those ends it");
        clients[i % 2].send(input).await;
        clients[0].event(json!({"id": id, "type": "morphed", "interrupted": false})).await;
        assert_eq!(shape_of(&service, &session).await, json!([to, null]));
    }
    begin(&mut clients[0], "columbus").await;
    drop(clients);
    eventually("it is complete", async || shape_of(&service, &session).await == json!(["columbus", null])).await;
}

#[tokio::test]
async fn a_patch_of_the_mode_overrules_a_morph() {
    let service = Service::start();
    let session = service.session(plain(json!({}))).await;
    let mut client = Client::join(&service, &session, "").await;
    let held = json!({"to": "2d", "fraction": 0.4});
    for (patch, left) in
        [(json!({"mode": "columbus"}), json!(["columbus", null])), (json!({"morph": held}), json!(["columbus", held]))]
    {
        let id = begin(&mut client, "2d").await;
        service.patch(&session, patch).await;
        client.event(json!({"id": id, "type": "morphed", "interrupted": true})).await;
        assert_eq!(shape_of(&service, &session).await, left);
    }
}

#[tokio::test]
async fn a_drag_completes_a_held_morph_and_keeps_the_ground_under_the_pointer_on_web_mercator() {
    let service = Service::start();
    for to in ["columbus", "2d"] {
        let camera = json!({"target": [10, 70], "range": 9e6, "pitch": -50});
        let session = service.session(plain(json!({"mode": to, "projection": "webMercator", "camera": camera}))).await;
        let held = service.under(&session, [40, 30]).await;
        service.patch(&session, json!({"mode": "3d", "morph": {"to": to, "fraction": 0.5}})).await;
        let mut client = Client::join(&service, &session, "").await;
        client.drag("left", [40.5, 30.5], [110.5, 80.5]).await;
        client.request(json!({"type": "ping"})).await;
        assert_eq!(shape_of(&service, &session).await, json!([to, null]));
        assert!(service.under(&session, [110, 80]).await.distance(held) < 1.0, "{to}");

        client.request(json!({"type": "fly", "rectangle": [0, 20, 10, 80], "duration": 0.1})).await;
        for (y, latitude) in [(0, 80.0), (SIZE[1] - 1, 20.0)] {
            let found = earth::place_of(service.under(&session, [MIDDLE[0], y]).await)[1];
            assert!((found - latitude).abs() < 0.6, "{found} in {to}");
        }
    }
}
