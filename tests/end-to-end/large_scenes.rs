//! Sessions of many objects: patching, listing, storing and viewing them.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::service::Service;
use crate::support::socket::Client;
use crate::support::*;

/// Hidden, so that drawing them takes no part.
fn crowd(count: usize) -> Value {
    let point = |i| (format!("Dot {i}"), json!({"type": "point", "position": [i % 180, 0], "show": false}));
    plain(json!({"objects": (0..count).map(point).collect::<Value>()}))
}

fn moves(count: usize, latitude: usize) -> Value {
    json!({"objects": (0..count).map(|i| (format!("Dot {i}"), json!({"position": [1, latitude]}))).collect::<Value>()})
}

#[tokio::test]
async fn large_patches_come_by_either_way_and_a_refused_one_changes_nothing() {
    let service = Service::start();
    let (session, mut expected) = (service.session(crowd(20_000)).await, crowd(20_000));
    let (scene, mut client) = (format!("{session}/scene"), Client::join(&service, &session, "").await);
    service.patch(&session, moves(5000, 1)).await;
    assert_eq!([client.patch(moves(3000, 2)).await, client.patch(moves(3000, 2)).await], [3, 3]);
    let orphan = merged(moves(5000, 3), json!({"objects": {"Dot 4999": {"parent": "nobody"}}}));
    service.send(Method::PATCH, &scene, &orphan).await.assert_problem(422, &["objects.Dot 4999.parent", "nobody"]);
    expected = merged(merged(expected, moves(5000, 1)), moves(3000, 2));
    assert!(service.get(&scene).await.json() == expected);
    assert_eq!(service.send(Method::PUT, &scene, &expected).await.expect(204).header("etag"), "\"3\"");
}

#[tokio::test]
async fn the_outline_lists_a_few_objects_and_finds_the_others() {
    let service = Service::start();
    service.write("a.kml", "<kml><Document/></kml>");
    let roads = json!({"type": "kml", "url": "a.kml", "show": false});
    let session = service.session(merged(crowd(500), json!({"objects": {"dot 49": roads}}))).await;
    let outline = async |query: &str| service.get(&format!("{session}/outline?{query}")).await;
    let ids = async |query| {
        let found = outline(query).await.json();
        (
            Value::from_iter(found["objects"].as_array().unwrap().iter().map(|one| one["id"].clone())),
            found["more"] == true,
        )
    };
    let whole = outline("").await.json();
    assert!(whole["scene"] == plain(json!({})) && whole["objectCount"] == 501 && whole["objects"][99].is_object());
    assert_eq!(ids("filter=dot+49&limit=3").await, (json!(["dot 49", "Dot 49", "Dot 490"]), true));
    assert_eq!(ids("filter=499").await, (json!(["Dot 499"]), false));
    assert_eq!(outline("filter=a.kml").await.json()["objects"], json!([merged(roads, json!({"id": "dot 49"}))]));
    outline("limit=1001").await.assert_problem(422, &["limit"]);
    service.get(&format!("{}/outline", service.view_only(&session).await)).await.expect(403);
}

#[cfg(unix)]
#[tokio::test]
async fn the_store_gets_only_what_a_patch_changes_and_gives_all_of_it_back() {
    let mut cluster = crate::support::cluster::Cluster::start().await;
    let (session, mut expected) = (cluster.replicas[0].session(crowd(1000)).await, crowd(1000));
    let key = format!("farglobe:session:{}", &session[12..]);
    let length = |field| cluster.command::<usize>(&["HSTRLEN", &key, field]);
    let mut patch = async |patch: Value| {
        cluster.replicas[0].patch(&session, patch.clone()).await;
        json_patch::merge(&mut expected, &patch);
    };
    patch(moves(1, 1)).await;
    patch(json!({"mode": "2d"})).await;
    assert!(length("record") < 1000 && (1..100).contains(&length("objects:2")) && length("objects:3") == 0);
    patch(moves(600, 2)).await;
    patch(moves(600, 3)).await;
    assert!(length("objects:1") > 50_000 && length("objects:2") == 0, "the pieces have become one");
    cluster.command::<u32>(&["DEL", &key]);
    patch(moves(2, 4)).await;
    patch(json!({"objects": {"Dot 7": null, "Dot 8": {"show": null}}})).await;
    cluster.replace(0).await;
    assert!(cluster.replicas[1].get(&format!("{session}/scene")).await.json() == expected);
}

#[cfg(unix)]
#[tokio::test]
async fn a_stored_session_of_format_2_opens() {
    let cluster = crate::support::cluster::Cluster::start().await;
    let id = "44444444-4444-4444-8444-444444444444";
    let key = format!("farglobe:session:{id}");
    cluster.command::<u32>(&["HSET", &key, "owner", "gone", "alias", "a", "version", "9", "pieces", "2"]);
    for (field, line) in
        ["record", "objects:1", "objects:2"].into_iter().zip(include_str!("../formats/session-2.jsonl").lines())
    {
        cluster.command::<u32>(&["HSET", &key, field, line]);
    }
    let objects = json!({
        "a": {"type": "point", "position": [3, 4]},
        "東京": {"type": "geojson", "data": {"type": "Feature", "geometry": null}},
    });
    let end = "2025-06-22T00:00:00Z";
    let scene = cluster.replicas[0].get(&format!("v1/sessions/{id}/scene")).await.json();
    assert_eq!(scene, json!({"clock": {"stop": end}, "time": end, "objects": objects}));
}

#[tokio::test]
async fn the_viewer_works_without_fetching_them_all() {
    let service = Service::start();
    let session = service.session(crowd(100_000)).await;
    let mut browser = Browser::start().await;
    browser.resize(1000, 600, 1.0).await;
    browser.show(&service.viewer(&session)).await;
    browser.click("[data-panel=layers]").await;
    browser.wait_for("document.querySelectorAll('#objects li').length === 100").await;
    browser.click("#object-filter").await;
    browser.call("Input.insertText", json!({"text": "t 99999"})).await;
    browser.wait_for("document.getElementById('object-count').textContent === '1 of 100,000'").await;
    browser.click("#objects button:last-child").await;
    browser.wait_for("document.getElementById('object-count').textContent === '0 of 99,999'").await;

    browser.click("[data-panel=scene]").await;
    browser.wait_for("document.getElementById('editor').value.includes('baseColor')").await;
    browser.run("document.getElementById('editor').select(); document.getElementById('editor').focus()").await;
    browser.call("Input.insertText", json!({"text": r#"{"mode": "2d"}"#})).await;
    browser.click("#apply").await;
    let outline = async || service.get(&format!("{session}/outline?limit=0")).await.json();
    eventually("it is applied", async || outline().await["scene"] == json!({"mode": "2d"})).await;
    assert_eq!(outline().await["objectCount"], 99_999);
    browser.click("[data-panel=share]").await;
    browser.wait_for("Boolean(document.getElementById('curl')?.value.includes('/frame'))").await;
    assert_eq!(
        browser.run("performance.getEntriesByType('resource').some(({name}) => name.endsWith('/scene'))").await,
        false
    );
    browser.close().await;
}
