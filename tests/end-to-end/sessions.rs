//! Sessions over HTTP.

use reqwest::Method;
use serde_json::json;

use crate::support::fixtures::*;
use crate::support::service::{MIDDLE, Service, send};
use crate::support::*;

#[tokio::test]
async fn a_session_shows_its_scene_as_last_changed() {
    let service = Service::start();
    service.write_all(&site(RED));
    let (session, other) = (service.session(plain(json!({}))).await, service.session(plain(json!({}))).await);
    let (scene, frame) = (format!("{session}/scene"), format!("{session}/frame"));
    let patch = json!({"camera": over_site(), "objects": tileset_at("site.json")});
    service.send(Method::PATCH, &scene, &patch).await.expect(204);
    assert_eq!(service.get(&scene).await.json(), plain(patch.clone()));
    assert_eq!(service.get(&frame).await.expect(200).body, service.render(plain(patch)).await.body);
    assert_color(&service.get(&format!("{other}/frame")).await.picture(), MIDDLE, WHITE);
    assert_eq!(
        service.post(&format!("{session}/pick"), &json!({"pixels": [MIDDLE]})).await.json()["hits"][0]["object"],
        "site"
    );

    service.write_all(&site(GREEN));
    assert_color(&service.get(&frame).await.picture(), MIDDLE, GREEN);
    service.send(Method::PATCH, &scene, &json!({"objects": {"site": null}})).await.expect(204);
    assert_color(&service.get(&frame).await.picture(), MIDDLE, WHITE);
    service.send(Method::PUT, &scene, &json!({"mode": "2d"})).await.expect(204);
    assert_eq!(service.get(&scene).await.json(), json!({"mode": "2d"}));

    assert_eq!(service.get(&format!("{frame}?format=jpeg&quality=50")).await.header("content-type"), "image/jpeg");
    service.get(&format!("{frame}?quality=best")).await.assert_problem(422, &["quality"]);
    service.get(&format!("{frame}?fromat=jpeg")).await.assert_problem(422, &["fromat"]);
    send(service.call(Method::DELETE, &session)).await.expect(204);
    service.get(&frame).await.assert_problem(404, &["session"]);
}

#[tokio::test]
async fn a_refused_change_changes_nothing() {
    let service = Service::start();
    let scene = format!("{}/scene", service.session(json!({"mode": "2d"})).await);
    let before = service.get(&scene).await;
    for method in [Method::PATCH, Method::PUT] {
        let half_good = json!({"mode": "3d", "globe": {"maximumScreenSpaceError": -1}});
        service.send(method.clone(), &scene, &half_good).await.assert_problem(422, &["globe.maximumScreenSpaceError"]);
        service.send(method, &scene, &json!(null)).await.assert_problem(422, &["scene"]);
    }
    let after = service.get(&scene).await;
    assert_eq!((before.json(), before.header("etag")), (after.json(), after.header("etag")));
}

#[tokio::test]
async fn if_match_lets_one_of_several_writers_win() {
    let service = Service::start();
    let scene = format!("{}/scene", service.session(json!({})).await);
    let etag = service.get(&scene).await.header("etag").to_owned();
    let write = |heading: u32| {
        send(
            service
                .call(Method::PATCH, &scene)
                .header("if-match", &etag)
                .body(json!({"camera": {"heading": heading}}).to_string()),
        )
    };
    let replies = futures_util::future::join_all((0..8).map(write)).await;
    let winner = replies.iter().position(|reply| reply.status == 204).unwrap();
    assert_eq!(replies.iter().filter(|reply| reply.status == 412).count(), 7);
    let now = service.get(&scene).await;
    assert!(now.json()["camera"]["heading"] == winner && now.header("etag") == replies[winner].header("etag"));
}
