//! A camera that tracks an object.

use serde_json::{Value, json};

use crate::support::asset::card;
use crate::support::service::{MIDDLE, SIZE, Service};
use crate::support::socket::Client;
use crate::support::stage::*;
use crate::support::*;

async fn tracking(service: &Service, mode: &str, camera: Value) -> (String, Client) {
    let scene = merged(staged(&service.model(&card([0, 0], 20, RED))), json!({"mode": mode, "camera": null}));
    let session = service.session(merged(scene, json!({"camera": merged(json!({"track": "it"}), camera)}))).await;
    let mut client = Client::join(service, &session, "").await;
    client.settled().await;
    (session, client)
}

async fn zoom_out(client: &mut Client) {
    client.send(json!({"type": "wheel", "at": [5, 5], "delta": 300})).await;
    client.drain().await;
}

#[tokio::test]
async fn it_stays_on_a_moving_object_while_a_viewer_orbits_and_zooms() {
    let service = Service::start();
    for (mode, angles) in [("3d", [45.0, -45.0]), ("columbus", [45.0, -45.0]), ("2d", [0.0, -90.0])] {
        let (session, mut client) = tracking(&service, mode, json!({})).await;
        let before = count(&service.still(&session).await, RED) as f64;
        zoom_out(&mut client).await;
        let range = async || service.camera(&session).await["range"].as_f64().unwrap();
        let is_half_as_wide = async || (count(&service.still(&session).await, RED) as f64 / before - 0.25).abs() < 0.03;
        eventually("it is twice as far", is_half_as_wide).await;

        let (eighth_of_a_turn, zoomed) = (f64::from(SIZE[1]) / 4.0, range().await);
        client.drag("left", [50.0, 90.0], [50.0 + eighth_of_a_turn, 90.0 - eighth_of_a_turn]).await;
        client.patch(json!({"objects": {"it": {"position": [-70, -30, 500]}}})).await;
        let (frame, camera) = (client.settled().await, service.camera(&session).await);
        assert_color(&frame.picture(), MIDDLE, RED);
        assert!((frame.header["camera"]["position"][0].as_f64().unwrap() + 70.0).abs() < 0.01);
        assert_eq!(json!([camera["track"], camera["heading"], camera["pitch"]]), json!(["it", angles[0], angles[1]]));
        assert!((range().await / zoomed - 1.0).abs() < 0.05);
    }
}

#[tokio::test]
async fn an_orthographic_one_zooms_by_its_width() {
    let service = Service::start();
    let (session, mut client) =
        tracking(&service, "3d", json!({"frustum": {"type": "orthographic", "width": 100}})).await;
    zoom_out(&mut client).await;
    let width = async || service.camera(&session).await["frustum"]["width"].as_f64().unwrap();
    eventually("it is twice as wide", async || (width().await - 200.0).abs() < 1e-6).await;
    assert_eq!(service.camera(&session).await["track"], "it");
}

#[tokio::test]
async fn a_flight_or_another_aim_ends_it_and_a_flight_can_begin_it() {
    let service = Service::start();
    let (session, mut client) = tracking(&service, "3d", json!({"range": 300})).await;
    let away = json!({"position": [1, 2, 3000]});
    client.request(json!({"type": "fly", "camera": away, "duration": 0.1})).await;
    assert_eq!(service.camera(&session).await, away);

    client.request(json!({"type": "fly", "camera": {"track": "it"}, "duration": 0.1})).await;
    client.drag("left", [50.0, 90.0], [70.0, 80.0]).await;
    client.settled().await;
    let camera = service.camera(&session).await;
    assert!(camera["track"] == "it" && camera["heading"].as_f64() > Some(20.0), "{camera}");

    client.patch(json!({"camera": away})).await;
    let camera = service.camera(&session).await;
    assert!(camera["track"].is_null() && camera["range"].is_null());
}
