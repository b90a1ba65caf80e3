//! The viewer's timeline, and the vector files that it can add, in real Chromium.

use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::service::Service;
use crate::support::*;

async fn open(service: &Service, session: &str, width: u32) -> Browser {
    let mut browser = Browser::start().await;
    browser.resize(width, 640, 1.0).await;
    browser.show(&service.viewer(session)).await;
    browser
}

async fn scene(service: &Service, session: &str) -> Value {
    service.get(&format!("{session}/scene")).await.json()
}

async fn press(browser: &mut Browser, id: &str, key: &str, code: u32) {
    browser.run(&format!("document.getElementById('{id}').focus()")).await;
    for kind in ["keyDown", "keyUp"] {
        let event =
            json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": if key == " " { key } else { "" }});
        browser.call("Input.dispatchKeyEvent", event).await;
    }
}

fn shows(time: &str) -> String {
    format!("document.getElementById('time').textContent === '{time} UTC'")
}

#[tokio::test]
async fn it_seeks_plays_and_loops_by_pointer_and_by_keyboard_at_any_width() {
    let service = Service::start();
    for width in [1000, 340] {
        let session = service.session(plain(json!({}))).await;
        let mut browser = open(&service, &session, width).await;
        assert_eq!(browser.run("document.getElementById('timeline').hidden").await, true);
        let clock = json!({"start": "2025-06-21T00:00:00Z", "stop": "2025-06-23T00:00:00Z", "paused": true});
        service.patch(&session, json!({"clock": clock})).await;
        browser.wait_for(&shows("2025-06-21 12:00:00")).await;
        browser.click("#scrubber").await;
        eventually("it seeks", async || scene(&service, &session).await["time"] == "2025-06-22T00:00:00.000Z").await;
        press(&mut browser, "scrubber", "End", 35).await;
        browser.wait_for("session.frame.sceneTime === Date.UTC(2025, 5, 23)").await;

        press(&mut browser, "rate", "ArrowDown", 40).await;
        browser.wait_for("session.clock.rate === 2").await;
        press(&mut browser, "play", " ", 32).await;
        browser.wait_for("/21 00:0\\d:.[1-9]/.test(document.getElementById('time').textContent)").await;
        browser.click("#loop").await;
        browser.click("#play").await;
        let expected = merged(clock, json!({"rate": 2, "loop": true}));
        eventually("it loops and is paused", async || scene(&service, &session).await["clock"] == expected).await;
        browser.close().await;
    }
}

#[tokio::test]
async fn it_offers_to_go_to_the_span_of_the_data() {
    let service = Service::start();
    let session = service.session(plain(json!({}))).await;
    let mut browser = open(&service, &session, 1000).await;
    let span = "session.span = [Date.UTC(2012, 2, 15), Date.UTC(2012, 2, 16)]";
    browser.run(&format!("{span}; session.dispatchEvent(new CustomEvent('span'))")).await;
    browser.click("#go-to-data").await;
    browser
        .wait_for(&format!("{} && document.getElementById('go-to-data').hidden", shows("2012-03-15 00:00:00")))
        .await;
    let clock = json!({"paused": true, "start": "2012-03-15T00:00:00.000Z", "stop": "2012-03-16T00:00:00.000Z"});
    assert_eq!(scene(&service, &session).await["clock"], clock);
    browser.close().await;
}

#[tokio::test]
async fn vector_files_are_listed_and_added_by_their_extensions() {
    let service = Service::start();
    let area = json!({"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 1], [0, 0]]]});
    for path in ["a.geojson", "b.TopoJSON", "c.kml", "d.kmz", "e.czml", "tiles/0.geojson", "tiles/tileset.json"] {
        service.write(path, area.to_string());
    }
    let types = json!(["geojson", "geojson", "kml", "kml", "czml", "tileset"]);
    let listed = service.get("v1/assets").await.json();
    assert_eq!(Value::from_iter(listed["sources"].as_array().unwrap().iter().map(|one| one["type"].clone())), types);

    let session = service.session(plain(json!({}))).await;
    let mut browser = open(&service, &session, 1000).await;
    let among = "objectsAmong(['a.geojson', 'b.TopoJSON', 'c.kml', 'd.kmz', 'e.czml', 'f.3tz', 'g.txt'])";
    let dropped = format!("import('./viewer/dropped.js').then(({{objectsAmong}}) => {among}.map(({{type}}) => type))");
    assert_eq!(browser.run(&dropped).await, types);
    browser.click("[data-panel=add]").await;
    browser.click("#assets button").await;
    let added = json!({"a": {"type": "geojson", "url": "a.geojson"}});
    eventually("it is added", async || scene(&service, &session).await["objects"] == added).await;
    browser.close().await;
}
