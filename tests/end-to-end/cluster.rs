//! Several replicas and a store, and what they survive.
#![cfg(unix)]

use std::cell::Cell;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::cluster::{Cluster, TOKEN};
use crate::support::service::{Service, position, request, signal};
use crate::support::socket::Client;
use crate::support::*;

async fn join(replica: &Service, session: &str) -> Client {
    let ticket = replica.post(&format!("{session}/tickets"), &json!({})).await.json();
    Client::join(replica, session, &format!("ticket={}", ticket["ticket"].as_str().unwrap())).await
}

/// A hidden object, so that every acknowledged patch leaves a mark of its own.
fn mark(name: impl ToString) -> Value {
    json!({"objects": {name.to_string(): {"type": "tileset", "url": "x", "show": false}}})
}

async fn marks(replica: &Service, session: &str) -> usize {
    replica.get(&format!("{session}/scene")).await.expect(200).json()["objects"]
        .as_object()
        .map_or(0, |objects| objects.len())
}

#[tokio::test]
async fn any_replica_answers_for_any_session() {
    let cluster = Cluster::start().await;
    let [a, b, c] = &cluster.replicas[..] else { unreachable!() };
    let session = a.session(plain(json!({}))).await;
    let mut watcher = join(c, &b.view_only(&session).await).await;
    b.patch(&session, json!({"globe": {"baseColor": "red"}})).await;
    assert!(watcher.settled().await.picture() == c.still(&session).await && count(&a.still(&session).await, RED) > 100);
    join_all((0..30).map(|i| cluster.replicas[i % 3].patch(&session, mark(i)))).await;
    assert_eq!((marks(c, &session).await, cluster.owner().await), (30, 0));
    let mut motion_jpeg = b.call(Method::GET, &format!("{session}/stream.mjpeg")).send().await.unwrap();
    assert!(motion_jpeg.chunk().await.unwrap().unwrap().starts_with(b"--frame"));

    cluster.caller()(Method::DELETE, &session, json!({})).await.expect(204);
    assert_eq!(watcher.closed().await, 1000);
    for replica in [a, b, c] {
        replica.get(&session).await.assert_problem(404, &["no session"]);
    }
}

#[tokio::test]
async fn no_acknowledged_patch_is_lost_when_owners_are_killed() {
    let mut cluster = Cluster::start().await;
    let (session, call, written) = (cluster.replicas[0].session(json!({})).await, cluster.caller(), Cell::new(0));
    let writer = async {
        loop {
            call(Method::PATCH, &format!("{session}/scene"), mark(written.get())).await.expect(204);
            written.set(written.get() + 1);
        }
    };
    let killer = async {
        for _ in 0..4 {
            let goal = written.get() + 25;
            eventually("patches go on", async || written.get() >= goal).await;
            cluster.replace(cluster.owner().await).await;
        }
    };
    tokio::select! {
        () = writer => {}
        () = killer => {}
    }
    let scene = cluster.replicas[1].get(&format!("{session}/scene")).await.json();
    assert!((0..written.get()).all(|i| scene["objects"][i.to_string()].is_object()));
}

#[tokio::test]
async fn a_viewer_comes_back_when_its_owner_is_killed_in_mid_drag() {
    let (cluster, mut browser) = (Cluster::start().await, Browser::start().await);
    browser.show(&format!("{}#token={TOKEN}", cluster.url)).await;
    browser.run("session.update({mode: '2d', globe: {lighting: true}, camera: {position: [0, 0, 4e6]}})").await;
    let session = format!("v1/sessions/{}", browser.run("session.id").await.as_str().unwrap());
    let left = json!({"button": "left", "buttons": 1, "clickCount": 1});
    browser.mouse("mousePressed", [300.0, 150.0], left.clone()).await;
    browser.mouse("mouseMoved", [250.0, 150.0], left.clone()).await;
    let owner = cluster.owner().await;
    let stored = || cluster.command::<String>(&["HGET", &format!("farglobe:session:{}", &session[12..]), "record"]);
    eventually("the camera is saved", async || stored().contains("heading")).await;
    browser.run("states = []; session.on('state', ({state}) => states.push(state) && (frames.length = 0))").await;

    cluster.replicas[owner].signal("KILL");
    let killed = Instant::now();
    browser.wait_for("states.at(-1) === 'open' && frames.length > 0").await;
    println!("back in {} ms", killed.elapsed().as_millis());
    browser.mouse("mouseMoved", [200.0, 150.0], left).await;
    let survivor = &cluster.replicas[(owner + 1) % 3];
    // A hundred pixels of 10 km in all.
    eventually("the drag goes on", async || (position(&survivor.camera(&session).await)[0] - 8.983).abs() < 0.01).await;
    assert_eq!(survivor.get(&format!("{session}/scene")).await.json()["globe"], json!({"lighting": true}));
    eventually("the canvas equals the still", async || browser.canvas().await == survivor.still(&session).await).await;
    browser.close().await;
}

#[tokio::test]
async fn a_rolling_restart_under_load_fails_no_request() {
    let mut cluster = Cluster::start().await;
    let sessions = join_all(cluster.replicas.iter().map(|replica| replica.session(plain(json!({}))))).await;
    let mut relayed = join(&cluster.replicas[0], &sessions[2]).await;
    let (call, calls, is_over) = (cluster.caller(), Cell::new(0), Cell::new(false));
    let load = async |session: &String| {
        let mut written = 0;
        while !is_over.get() {
            call(Method::PATCH, &format!("{session}/scene"), mark(written)).await.expect(204);
            call(Method::GET, &format!("{session}/frame"), json!({})).await.picture();
            call(Method::POST, "v1/render", request(plain(json!({})))).await.picture();
            written += 1;
            calls.set(calls.get() + 3);
        }
        written
    };
    let roll = async {
        for index in [0, 1, 2, 0, 1, 2] {
            let goal = calls.get() + 90;
            eventually("calls go on", async || calls.get() >= goal).await;
            cluster.replicas[index].signal("TERM");
            cluster.replicas[index].exits_well().await;
            cluster.replace(index).await;
        }
        is_over.set(true);
    };
    let (written, code, ()) = tokio::join!(join_all(sessions.iter().map(load)), relayed.closed(), roll);
    for (session, written) in sessions.iter().zip(written) {
        assert_eq!(marks(&cluster.replicas[0], session).await, written);
    }
    println!("{} calls", calls.get());
    assert_eq!(code, 1012);
}

#[tokio::test]
async fn an_owner_that_hangs_loses_its_session_and_cannot_overwrite_it() {
    let cluster = Cluster::start().await;
    let [a, b, _] = &cluster.replicas[..] else { unreachable!() };
    let session = a.session(plain(json!({}))).await;
    let (mut direct, mut relayed) = (join(a, &session).await, join(b, &session).await);
    direct.settled().await;
    a.signal("STOP");
    b.patch(&session, mark("kept")).await;
    assert_eq!(relayed.closed().await, 1012);
    let id = direct.send(json!({"type": "patch", "patch": {"objects": null, "mode": "2d"}})).await;
    a.signal("CONT");
    assert!(direct.closed().await == 1012 && direct.events.iter().all(|event| event["id"] != id));
    assert!(marks(a, &session).await == 1 && a.get(&format!("{session}/scene")).await.json()["mode"].is_null());
}

#[tokio::test]
async fn while_the_store_is_down_stills_go_on_and_changes_fail_clearly() {
    let mut cluster = Cluster::start().await;
    let session = cluster.replicas[0].session(plain(mark("before"))).await;
    for hangs in [false, true] {
        if hangs {
            signal(&cluster.store, "STOP")
        } else {
            cluster.kill_store()
        }
        let [a, b, _] = &cluster.replicas[..] else { unreachable!() };
        b.render(plain(json!({}))).await.expect(200);
        b.get("readyz").await.expect(200);
        b.post("v1/sessions", &request(json!({}))).await.assert_problem(503, &["--store"]);
        for replica in [a, b] {
            replica
                .send(Method::PATCH, &format!("{session}/scene"), &mark("refused"))
                .await
                .assert_problem(503, &["--store"]);
        }
        assert_eq!(marks(a, &session).await, 1);
        if hangs {
            signal(&cluster.store, "CONT")
        } else {
            cluster.restart_store().await
        }
        let b = &cluster.replicas[1];
        eventually("it recovers", async || b.get(&session).await.status == 200).await;
        tokio::time::sleep(Duration::from_secs(1)).await;
        assert_eq!(marks(b, &session).await, 1);
    }
    cluster.replicas[2].patch(&session, mark("after")).await;
    for index in 0..3 {
        cluster.replace(index).await;
    }
    assert_eq!(marks(&cluster.replicas[0], &session).await, 2);
}

#[tokio::test]
async fn every_released_format_opens_whole_and_a_later_one_is_left_alone() {
    let cluster = Cluster::start().await;
    let record: Value = serde_json::from_str(include_str!("../formats/session-1.json")).unwrap();
    let store = |record: &Value| {
        let id = record["id"].as_str().unwrap();
        cluster.command::<u32>(&[
            "HSET",
            &format!("farglobe:session:{id}"),
            "owner",
            "gone",
            "alias",
            "a",
            "version",
            "9",
            "record",
            &record.to_string(),
        ]);
        format!("v1/sessions/{id}")
    };
    let (session, replica) = (store(&record), &cluster.replicas[0]);
    let (scene, description) = (replica.get(&format!("{session}/scene")).await, replica.get(&session).await.json());
    assert!(scene.json() == record["scene"] && scene.header("etag") == "\"7\"");
    assert!(description["stream"] == record["stream"] && description["viewOnlyId"] == record["viewOnlyId"]);
    assert_eq!(count(&replica.still(&session).await, RED), 80 * 60);

    let later = merged(record, json!({"format": 3, "id": "33333333-3333-4333-8333-333333333333"}));
    replica.get(&store(&later)).await.assert_problem(503, &["format 3"]);
    assert_eq!(
        cluster.command::<String>(&["HGET", "farglobe:session:33333333-3333-4333-8333-333333333333", "record"]),
        later.to_string()
    );
}

#[tokio::test]
async fn a_replica_that_gets_a_session_back_does_not_use_its_old_copy() {
    let cluster = Cluster::start().await;
    let [a, b, _] = &cluster.replicas[..] else { unreachable!() };
    let session = a.session(json!({})).await;
    a.signal("STOP");
    b.patch(&session, mark("kept")).await;
    b.signal("KILL");
    a.signal("CONT");
    join_all((0..20).map(|i| a.patch(&session, mark(i)))).await;
    assert_eq!(marks(a, &session).await, 21);
}
