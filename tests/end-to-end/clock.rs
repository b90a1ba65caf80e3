//! A session's clock, and when it makes a stream draw.

use serde_json::{Value, json};

use crate::support::asset::card;
use crate::support::service::Service;
use crate::support::socket::Client;
use crate::support::stage::*;
use crate::support::*;

/// The default time, in milliseconds.
const NOON: u64 = 1_750_507_200_000;

async fn time_of(service: &Service, session: &str) -> Value {
    service.get(&format!("{session}/scene")).await.json()["time"].clone()
}

/// A square that moves 64 m east in the four seconds after noon, and stays there.
fn sliding(service: &Service) -> Value {
    let mut asset = card([0, 0], 5, RED);
    let (input, output) = (asset.scalars(&[0f32, 4.0]), asset.vectors(&[[0.0; 3], [64.0, 0.0, 0.0]]));
    let channel = json!({"sampler": 0, "target": {"node": 0, "path": "translation"}});
    asset.add("animations", json!({"samplers": [{"input": input, "output": output}], "channels": [channel]}));
    staged(&merged(service.model(&asset), json!({"animation": {"loop": false}})))
}

#[tokio::test]
async fn time_runs_under_one_etag_and_is_kept_by_a_pause_and_set_by_a_seek() {
    let service = Service::start();
    let session = service.session(json!({"time": "2030-01-01T00:00:00Z", "clock": {"rate": -1e6}})).await;
    let is_before_2030 = async || time_of(&service, &session).await.as_str().unwrap() < "2030";
    eventually("it runs backwards", &is_before_2030).await;
    assert_eq!(service.get(&format!("{session}/scene")).await.header("etag"), "\"1\"");

    service.patch(&session, json!({"clock": {"paused": true}})).await;
    let reached = time_of(&service, &session).await;
    service.patch(&session, json!({"clock": {"rate": 5000}, "camera": {"heading": 3}})).await;
    assert!(is_before_2030().await && time_of(&service, &session).await == reached);

    let ending = json!({"paused": false, "stop": "2040-01-01T00:01:00Z"});
    service.patch(&session, json!({"time": "2040-01-01T00:00:00Z", "clock": ending})).await;
    eventually("it stops at its end", async || time_of(&service, &session).await == ending["stop"]).await;
}

#[tokio::test]
async fn a_stream_plays_what_moves_and_rests_at_the_end_where_stills_and_picks_see_it() {
    let service = Service::start();
    let scene = merged(sliding(&service), json!({"clock": {"stop": "2025-06-21T12:00:04Z", "rate": 1e-3}}));
    let session = service.session(scene.clone()).await;
    let mut client = Client::join(&service, &session, "").await;
    let start = client.event(json!({"type": "clock", "running": true})).await;
    assert_eq!(
        start["clock"],
        json!({"start": null, "stop": NOON + 4000, "rate": 1e-3, "loop": false, "paused": false})
    );
    let moving = client.until(|frame| frame.number("frame") > 20 && frame.number("sceneTime") > NOON).await;
    assert!(moving.header["exact"] == false && moving.number("revision") == 1);

    client.patch(json!({"clock": {"rate": 10}})).await;
    let last = client.until(|frame| frame.header["exact"] == true && frame.number("sceneTime") == NOON + 4000).await;
    assert_extent(&last.picture(), RED, [59, -5, 69, 5]);
    assert!(last.picture() == service.still(&session).await && client.drain().await == 0);
    client.event(json!({"type": "clock", "running": false, "time": NOON + 4000})).await;
    let hits = service.post(&format!("{session}/pick"), &json!({"pixels": [pixel_at([64, 0])]})).await.json();
    assert_eq!(hits["hits"][0]["object"], "it");
    assert_extent(&service.picture(merged(scene, json!({"clock": {"rate": 1e6}}))).await, RED, [-5, -5, 5, 5]);
}

#[tokio::test]
async fn a_style_that_reads_the_time_plays_without_blinking() {
    let service = Service::start();
    let style = json!({"color": "${tiles3d_tileset_time} >= 0 ? color('red') : color('blue')"});
    let object = merged(service.model(&card([0, 0], 30, WHITE)), json!({"style": style}));
    let session = service.session(staged(&object)).await;
    let mut client = Client::join(&service, &session, "").await;
    client.settled().await;
    client.patch(json!({"clock": {}})).await;
    client.frames.clear();
    client.until(|frame| frame.number("frame") > 20).await;
    for picture in client.frames.iter().map(|frame| frame.picture()) {
        assert!(is_near(picture.get_pixel(picture.width() / 2, picture.height() / 2).0, RED, 40));
    }
}

#[tokio::test]
async fn a_scene_in_which_nothing_moves_is_drawn_only_as_the_sun_does() {
    let service = Service::start();
    let session = service.session(plain(json!({"clock": {"rate": 60, "sunStep": 90}}))).await;
    let mut client = Client::join(&service, &session, "").await;
    client.settled().await;
    client.drain().await;
    assert_eq!(client.drain().await, 0);

    client.patch(json!({"clock": {"sunStep": null}})).await;
    let before = client.settled().await;
    let after = client.until(|frame| frame.number("frame") > before.number("frame")).await;
    assert!(after.header["exact"] == true && after.number("sceneTime") >= before.number("sceneTime") + 60_000);
    assert_eq!(after.number("revision"), before.number("revision"));
}

#[tokio::test]
async fn in_a_stepped_session_the_clock_moves_by_steps_alone() {
    let service = Service::start();
    let session = service.session(sliding(&service)).await;
    let mut client = Client::join(&service, &session, "").await;
    client.request(json!({"type": "configure", "render": "stepped", "fps": 2})).await;
    client.patch(json!({"clock": {"rate": 2}})).await;
    for step in 1..=2 {
        client.request(json!({"type": "step"})).await;
        let (frame, x) = (client.until(|frame| frame.number("step") == step).await, 16 * step as i32);
        assert_eq!(frame.number("sceneTime"), NOON + 1000 * step);
        assert_extent(&frame.picture(), RED, [x - 5, -5, x + 5, 5]);
    }
    assert_eq!(time_of(&service, &session).await, "2025-06-21T12:00:02Z");
}

#[cfg(unix)]
#[tokio::test]
async fn a_clock_carries_on_at_another_replica() {
    let mut cluster = crate::support::cluster::Cluster::start().await;
    let session = cluster.replicas[0].session(json!({"clock": {"rate": 1e6}})).await;
    let reached = time_of(&cluster.replicas[0], &session).await;
    cluster.replace(0).await;
    let later = time_of(&cluster.replicas[1], &session).await;
    assert!(later.as_str() > reached.as_str(), "{later} after {reached}");
}

#[tokio::test]
async fn a_viewer_is_told_what_time_the_data_spans() {
    let service = Service::start();
    let mut client = Client::join(&service, &service.session(plain(json!({}))).await, "").await;
    let position = json!({"epoch": "2001-09-09T01:46:40Z", "samples": [[0, 0, 0, 0], [60, 1, 0, 0]]});
    client.patch(json!({"objects": {"it": {"type": "point", "position": position}}})).await;
    assert_eq!(
        client.event(json!({"type": "span"})).await["span"],
        json!([1_000_000_000_000u64, 1_000_000_060_000u64])
    );
}

#[tokio::test]
async fn a_stream_rests_until_something_is_due_and_stays_where_its_object_went() {
    use crate::support::shapes::*;
    let service = Service::start();
    let visit =
        merged(sheet([0, 0], 0.0, "red"), json!({"availability": [["2025-06-21T11:00:00Z", "2025-06-21T12:00:30Z"]]}));
    let camera = json!({"track": "it", "range": 200, "pitch": -40});
    let session =
        service.session(plain(json!({"objects": {"it": visit}, "camera": camera, "clock": {"rate": 1e-3}}))).await;
    let mut client = Client::join(&service, &session, "").await;
    let there = client.until(|frame| frame.header["exact"] == true && count(&frame.picture(), RED) > 0).await;
    assert_eq!(client.drain().await, 0);
    client.patch(json!({"clock": {"rate": 20}})).await;
    let gone = client.until(|frame| frame.header["exact"] == true && count(&frame.picture(), RED) == 0).await;
    assert_eq!(gone.header["camera"], there.header["camera"]);
}
