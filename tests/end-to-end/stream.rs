//! The WebSocket's protocol, pacing and sharing.

use futures_util::SinkExt;
use reqwest::Method;
use serde_json::json;
use tokio_tungstenite::connect_async;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;

use crate::support::fixtures::*;
use crate::support::mock::{Answer, Mock};
use crate::support::service::{MIDDLE, Service, send};
use crate::support::socket::{Client, address};
use crate::support::*;

#[tokio::test]
async fn at_rest_the_picture_is_the_still_and_nothing_more_is_sent() {
    let service = Service::start();
    let session = service.session(json!({})).await;
    let mut client = Client::join(&service, &session, "").await;
    assert_eq!(client.event(json!({"type": "hello"})).await["protocol"], "farglobe.v1");
    assert!(client.settled().await.picture() == service.still(&session).await);
    client.event(json!({"type": "loaded", "revision": 1, "complete": true})).await;
    client.event(json!({"type": "credits", "credits": ["Blue Marble: NASA Earth Observatory"]})).await;
    client.patch(json!({})).await;
    assert_eq!(client.drain().await, 0);

    service.send(Method::PUT, &format!("{session}/scene"), &plain(json!({}))).await.expect(204);
    assert_color(&client.settled().await.picture(), MIDDLE, WHITE);
    client.event(json!({"type": "scene", "revision": 2})).await;
    client.send(json!({"type": "resize", "width": 50, "height": 40, "pixelRatio": 2})).await;
    let resized =
        client.until(|frame| frame.header["exact"] == true && frame.picture().dimensions() == (100, 80)).await;
    assert!(resized.picture() == service.still(&session).await && client.drain().await == 0);
    send(service.call(Method::DELETE, &session)).await.expect(204);
    assert_eq!(client.closed().await, 1000);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn an_idle_stream_takes_no_processor_time_and_is_pinged() {
    let service = Service::start();
    service.get("readyz").await;
    let mut client = Client::join(&service, &service.session(json!({})).await, "").await;
    client.drag("left", [80.0, 60.0], [90.0, 60.0]).await;
    client.settled().await;
    client.drain().await;
    let before = service.ticks();
    assert!(client.receive().await.is_ping());
    assert!(service.ticks() <= before + 2, "from {before} ticks to {}", service.ticks());
}

#[tokio::test]
async fn a_long_image_comes_in_parts_and_gives_way_to_a_newer_one() {
    let service = Service::start();
    let session = service.session(json!({"camera": {"position": [10, 40, 4e6]}})).await;
    let mut client = Client::join(&service, &session, "width=640&height=480").await;
    client.acknowledges = false;
    while client.header["pending"] != 0 {
        if client.receive().await.is_binary() && client.header["pending"] != 0 {
            client.acknowledge().await;
        }
    }
    client.drain().await;
    assert!(client.frames.iter().all(|frame| frame.header["exact"] == false), "it waits for acknowledgements");
    service.patch(&session, json!({"camera": {"heading": 90}})).await;
    client.acknowledges = true;
    client.acknowledge().await;
    assert!(client.settled().await.picture() == service.still(&session).await);
}

#[tokio::test]
async fn a_stalled_client_gets_a_small_window_and_slows_nobody() {
    let service = Service::start();
    let session = service.session(plain(json!({}))).await;
    let (mut stalled, mut lively) =
        (Client::join(&service, &session, "").await, Client::join(&service, &session, "").await);
    for heading in 1..=6 {
        lively.patch(json!({"camera": {"heading": heading}})).await;
        lively.settled().await;
    }
    stalled.acknowledges = false;
    let mut received = 0;
    while received < 2 {
        received += usize::from(stalled.receive().await.is_binary());
    }
    assert!(stalled.header["frame"] == 2 && stalled.header["revision"].as_u64() <= Some(3));
    stalled.acknowledge().await;
    while !stalled.receive().await.is_binary() {}
    assert_eq!(stalled.header["revision"], 7, "it skips straight to the present");
}

#[tokio::test]
async fn a_paused_client_gets_no_frames_and_resumes_at_the_present() {
    let service = Service::start();
    let session = service.session(plain(json!({}))).await;
    let mut client = Client::join(&service, &session, "").await;
    client.settled().await;
    client.request(json!({"type": "pause"})).await;
    service.patch(&session, json!({"globe": {"baseColor": "red"}})).await;
    assert_eq!(client.drain().await, 0);
    client.send(json!({"type": "resume"})).await;
    assert_color(&client.settled().await.picture(), MIDDLE, RED);
}

#[tokio::test]
async fn a_view_only_link_sees_the_picture_and_can_change_nothing() {
    let service = Service::start();
    let session = service.session(plain(json!({}))).await;
    let link = service.view_only(&session).await;
    let mut watcher = Client::join(&service, &link, "width=30&height=20").await;
    watcher.event(json!({"type": "hello", "viewOnly": true})).await;
    for message in [
        json!({"type": "patch", "patch": {"mode": "2d"}}),
        json!({"type": "wheel", "at": [9, 9], "delta": 99}),
        json!({"type": "fly", "camera": {}}),
        json!({"type": "morph", "to": "2d"}),
        json!({"type": "configure", "fps": 1}),
    ] {
        assert_eq!(watcher.request(message).await["status"], 403);
    }
    for (method, path) in
        [(Method::GET, "/scene"), (Method::PUT, "/scene"), (Method::PATCH, "/scene"), (Method::DELETE, "")]
    {
        service.send(method, &format!("{link}{path}"), &json!({})).await.assert_problem(403, &["view-only"]);
    }
    watcher.request(json!({"type": "resize", "width": 40, "height": 30})).await;
    service.patch(&session, json!({"globe": {"baseColor": "red"}})).await;
    assert_color(&watcher.settled().await.picture(), [20, 15], RED);
    assert!(watcher.request(json!({"type": "pick", "at": [20, 15]})).await["hit"]["position"].is_array());
    let description = service.get(&link).await.json();
    assert!(description["width"] == 161 && !description.to_string().contains(session.rsplit('/').next().unwrap()));
    assert!(service.still(&link).await == service.still(&session).await);
}

#[tokio::test]
async fn a_continuous_session_draws_unasked_and_no_faster_than_its_rate() {
    let service = Service::start();
    let mut client = Client::join(&service, &service.session(plain(json!({}))).await, "").await;
    client.settled().await;
    client.request(json!({"type": "configure", "render": "continuous", "fps": 10})).await;
    let start = client.frames.len();
    while client.frames.len() < start + 11 {
        client.receive().await;
    }
    assert!(client.frames[start + 10].number("time") - client.frames[start].number("time") >= 990);
    client.request(json!({"type": "configure"})).await;
    client.settled().await;
    assert_eq!(client.drain().await, 0);
}

#[tokio::test]
async fn a_stepped_session_draws_and_flies_only_by_steps() {
    let service = Service::start();
    let at = |height| json!({"position": [0, 0, height]});
    let body = json!({"width": 64, "height": 48, "scene": plain(json!({"camera": at(8000)})), "stream": {"render": "stepped", "fps": 2}});
    let session = format!("v1/{}", service.post("v1/sessions", &body).await.header("location"));
    let mut client = Client::join(&service, &session, "").await;
    client.settled().await;
    client.patch(json!({"globe": {"baseColor": "red"}})).await;
    let flight = client.send(json!({"type": "fly", "camera": at(2000), "duration": 1})).await;
    assert_eq!(client.drain().await, 0);
    // Halfway through a zoom is the geometric mean.
    for (step, height) in [(1, 4000.0), (2, 2000.0)] {
        assert_eq!(client.request(json!({"type": "step"})).await["step"], step);
        let frame = client.until(|frame| frame.header["step"] == step).await;
        assert!((frame.header["camera"]["position"][2].as_f64().unwrap() - height).abs() < 0.01, "{}", frame.header);
        assert!(frame.header["complete"] == true && frame.picture()[(32, 24)].0 == RED);
    }
    client.event(json!({"id": flight, "type": "landed", "interrupted": false})).await;
    assert_eq!(client.frames.len(), 3);
}

#[tokio::test]
async fn a_moving_view_gives_up_pixels_only_if_it_may() {
    let service = Service::start();
    let session = service.session(plain(json!({}))).await;
    let mut client = Client::join(&service, &session, "width=1600&height=900").await;
    for (is_adaptive, heading) in [(true, 1), (false, 2)] {
        client.settled().await;
        client.request(json!({"type": "configure", "render": "continuous", "adaptive": is_adaptive})).await;
        let revision = client.patch(json!({"camera": {"heading": heading}})).await;
        let width = client.until(|frame| frame.number("revision") == revision).await.picture().width();
        assert_eq!(width < 1600, is_adaptive);
        client.request(json!({"type": "configure"})).await;
    }
}

#[tokio::test]
async fn coarse_content_stands_in_and_stale_fetches_are_cancelled() {
    let (service, mock) = (Service::start(), Mock::start(&site(RED)).await);
    let fine = tile(Some("fine.glb"), json!({}));
    mock.set(
        "site.json",
        Answer::Bytes(tileset(tile(Some("site.glb"), json!({"geometricError": 99, "children": [fine]})))),
    );
    mock.set("fine.glb", Answer::Never);
    let session =
        service.session(plain(json!({"camera": over_site(), "objects": tileset_at(&mock.url("site.json"))}))).await;
    let mut client = Client::join(&service, &session, "").await;
    let frame = client.until(|frame| frame.header["exact"] == true && count(&frame.picture(), RED) > 100).await;
    assert_eq!(frame.header["complete"], false);
    client.event(json!({"type": "progress", "pending": 1})).await;
    eventually("the fine tile is asked for", async || mock.hanging() == 1).await;

    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..40 {
        let revision = client
            .patch(json!({"camera": {"position": [random.f64() * 150.0 + 20.0, random.f64() * 80.0, 300]}}))
            .await;
        client.until(|frame| frame.number("revision") == revision).await;
    }
    eventually("its fetch is cancelled", async || mock.hanging() == 0).await;
}

#[tokio::test]
async fn a_failed_tile_is_reported_and_tried_again_after_the_next_move() {
    let (service, mock) = (Service::start(), Mock::start(&site(RED)).await);
    mock.set("site.glb", Answer::Status(500));
    let session = service
        .session(plain(json!({"camera": over_site(), "objects": tileset_at(&mock.url("site.json?key=SECRET"))})))
        .await;
    let mut client = Client::join(&service, &session, "").await;
    assert_eq!(client.settled().await.header["complete"], false);
    let detail = client.event(json!({"type": "tileFailed"})).await["detail"].to_string();
    assert!(detail.contains("site.glb") && !detail.contains("SECRET"), "{detail}");

    let credited = merged(unlit(RED), json!({"asset": {"copyright": "Ann; Bo"}}));
    mock.set("site.glb", Answer::Bytes(glb(&[square([0.0, 0.0, 10.0], 30.0)], credited)));
    client.patch(json!({"camera": {"heading": 1}})).await;
    assert_color(&client.settled().await.picture(), MIDDLE, RED);
    client.event(json!({"type": "credits", "credits": ["Ann", "Bo"]})).await;
}

#[tokio::test]
async fn a_view_that_cannot_be_drawn_is_an_event_and_the_next_one_is_drawn() {
    let service = Service::start_with(&["--memory-mb", "259"]);
    let session =
        service.session(json!({"camera": {"position": [0, 0, 4e6]}, "globe": {"maximumScreenSpaceError": 0.25}})).await;
    let mut client = Client::join(&service, &session, "").await;
    assert!(client.event(json!({"type": "renderError"})).await["detail"].as_str().unwrap().contains("--memory-mb"));
    client.events.clear();
    client.patch(json!({"camera": {"heading": 1}})).await;
    client.event(json!({"type": "renderError"})).await;
    // Its loads may still fill the memory.
    let replace =
        async || service.send(Method::PUT, &format!("{session}/scene"), &plain(json!({}))).await.status == 204;
    eventually("there is room for a scene", replace).await;
    assert_color(&client.settled().await.picture(), MIDDLE, WHITE);
}

#[tokio::test]
async fn bad_messages_are_answered_and_change_nothing() {
    let service = Service::start();
    let session = service.session(plain(json!({}))).await;
    let mut client = Client::join(&service, &session, "").await;
    client.settled().await;
    for (message, field) in [
        (json!({"type": "patch", "patch": {"mode": "4d"}}), "mode"),
        (json!({"type": "resize", "width": 8000, "height": 8000}), "width"),
        (json!({"type": "teleport"}), "type"),
        (json!({"type": "step"}), "type"),
        (json!({"type": "configure", "fps": 0}), "fps"),
        (json!({"type": "resume", "codecs": "av1"}), "codecs"),
        (json!({"type": "pointer", "phase": "down", "at": [1e9, 0]}), "at"),
        (json!({"type": "keys", "held": ["sideways"]}), "held"),
        (json!({"type": "pick", "at": [500, 0]}), "at"),
        (json!({"type": "fly"}), "message"),
        (json!({"type": "morph", "to": "2d", "duration": -1}), "duration"),
        (json!({"type": "fly", "camera": {"position": [0, 99]}}), "camera.position"),
        (json!({"type": "fly", "camera": {"fit": "nobody"}}), "camera.fit"),
    ] {
        let error = client.request(message).await;
        assert!(error["type"] == "error" && error["detail"].as_str().unwrap().starts_with(field), "{error}");
    }
    let deep = "[".repeat(100_000);
    for message in ["{", "7", &deep, r#"{"type": "ack", "frame": 999}"#, r#"{"type": "ping", "id": "x"}"#]
        .map(Message::from)
        .into_iter()
        .chain([Message::binary(vec![1])])
    {
        client.events.clear();
        client.socket.send(message).await.unwrap();
        client.event(json!({"type": "error"})).await;
    }
    assert!(client.drain().await == 0 && client.request(json!({"type": "ping"})).await["revision"] == 1);
}

#[tokio::test]
async fn a_bad_handshake_is_refused() {
    let service = Service::start();
    let session = service.session(json!({})).await;
    let status = async |query, name: &'static str, value: &str| {
        let mut request = address(&service, &session, query).into_client_request().unwrap();
        request.headers_mut().insert(name, value.parse().unwrap());
        connect_async(request).await.map_or_else(|error| error.to_string(), |(_, reply)| reply.status().to_string())
    };
    assert!(status("", "sec-websocket-protocol", "farglobe.v9, farglobe.v1").await.contains("101"));
    assert!(status("", "sec-websocket-protocol", "farglobe.v9").await.contains("400"));
    assert!(status("", "origin", "https://site.example").await.contains("403"));
    for query in ["codecs=av1", "width=9", "widht=9&height=9"] {
        assert!(status(query, "accept", "*/*").await.contains("422"), "{query}");
    }
    let crowded = service.session(plain(json!({}))).await;
    let _viewers = futures_util::future::join_all((0..64).map(|_| Client::join(&service, &crowded, ""))).await;
    service.get(&format!("{crowded}/stream.mjpeg")).await.assert_problem(503, &["64 viewers"]);
}

#[cfg(unix)]
#[tokio::test]
async fn stopping_the_service_closes_its_streams() {
    let mut service = Service::start();
    let session = service.session(plain(json!({}))).await;
    let mut client = Client::join(&service, &session, "").await;
    let motion_jpeg = service.call(Method::GET, &format!("{session}/stream.mjpeg")).send().await.unwrap();
    client.settled().await;
    service.signal("TERM");
    assert_eq!(client.closed().await, 1012);
    assert!(motion_jpeg.bytes().await.is_ok() && service.process.wait().unwrap().success());
}

#[tokio::test]
async fn a_step_tries_again_what_failed_and_anyone_can_stop_a_flight() {
    let (service, mock) = (Service::start(), Mock::start(&[]).await);
    let scene = plain(json!({"camera": over_site(), "objects": tileset_at(&mock.url("site.json"))}));
    let stepped = merged(crate::support::service::request(scene), json!({"stream": {"render": "stepped"}}));
    let session = format!(
        "v1/sessions/{}",
        service.post("v1/sessions", &stepped).await.expect(201).json()["id"].as_str().unwrap()
    );
    let (mut one, mut other) = (Client::join(&service, &session, "").await, Client::join(&service, &session, "").await);
    one.until(|frame| frame.header["exact"] == true && frame.header["complete"] == false).await;
    site(RED).into_iter().for_each(|(path, bytes)| mock.set(&path, Answer::Bytes(bytes)));
    one.patch(json!({"camera": {"heading": 1}})).await;
    one.request(json!({"type": "step"})).await;
    assert_color(
        &one.until(|frame| frame.number("step") == 1 && frame.header["exact"] == true).await.picture(),
        MIDDLE,
        RED,
    );

    one.request(json!({"type": "configure"})).await;
    one.send(json!({"type": "fly", "camera": {}, "duration": 50})).await;
    one.request(json!({"type": "ping"})).await;
    other.request(json!({"type": "stop"})).await;
    one.event(json!({"type": "landed", "interrupted": true})).await;
}

#[tokio::test]
async fn a_viewer_steers_on_while_a_patch_waits_for_its_source() {
    let (service, mock) = (Service::start(), Mock::start(&[]).await);
    mock.set("slow.json", Answer::Never);
    let session = service.session(plain(json!({}))).await;
    let mut client = Client::join(&service, &session, "").await;
    let patch = service.patch(&session, json!({"objects": {"it": {"type": "geojson", "url": mock.url("slow.json")}}}));
    let steer = async {
        eventually("the patch waits", async || mock.hanging() > 0).await;
        client.request(json!({"type": "fly", "camera": {"position": [1, 2, 3e5]}, "duration": 0})).await;
        assert!(service.get(&format!("{session}/scene")).await.json()["objects"]["it"].is_null());
    };
    tokio::join!(patch, steer);
    let scene = service.get(&format!("{session}/scene")).await.json();
    assert_eq!((&scene["camera"]["position"][0], &scene["objects"]["it"]["type"]), (&json!(1), &json!("geojson")));
}
