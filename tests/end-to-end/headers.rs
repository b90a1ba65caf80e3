//! The headers that go to sources, and what is said when a source refuses them.

use axum::response::{IntoResponse, Redirect};
use serde_json::{Value, json};

use crate::support::fixtures::*;
use crate::support::scripted::{Scripted, status};
use crate::support::service::{MIDDLE, Service};
use crate::support::*;

fn showing(url: &str, headers: Value) -> Value {
    plain(json!({"camera": over_site(), "objects": {"site": {"type": "tileset", "url": url, "headers": headers}}}))
}

/// Quotes what it refuses, as careless servers do.
async fn guarding(files: Files) -> Scripted {
    Scripted::start(move |asked| match asked.header("x-key") {
        "SECRET" => asked.among(&files, ""),
        other => status(401, json!({"message": format!("Key '{other}' in {} has lapsed", asked.query)})),
    })
    .await
}

#[tokio::test]
async fn every_kind_of_source_sends_its_headers() {
    let mut files = landscape();
    let point = json!({"type": "Point", "coordinates": SITE});
    files.extend([file("a.geojson", point.to_string()), file("a.png", solid(RED)), file("b.png", solid(BLUE))]);
    let (service, server) = (Service::start(), guarding(files.clone()).await);
    service.write_all(&files);
    let scene = |base: &str, headers: Value| {
        let at = |path: &str, members| merged(json!({"url": format!("{base}{path}"), "headers": headers}), members);
        let objects = json!({
            "site": {"headers": headers},
            "model": at("0.glb", json!({"type": "model", "position": SITE})),
            "data": at("a.geojson", json!({"type": "geojson"})),
            "sign": at("a.png", json!({"type": "billboard", "position": [SITE[0], SITE[1], 99], "scale": 0.1})),
            "box": {"type": "box", "position": SITE, "dimensions": [9, 200, 80], "material": at("b.png", json!({"type": "image"}))},
        });
        let mut scene = merged(landscape_at(base, over_site()), json!({"objects": objects}));
        scene["globe"]["terrain"]["headers"] = headers.clone();
        scene["globe"]["imagery"][1]["headers"] = headers;
        scene
    };
    let remote = service.picture(scene(&server.url(""), json!({"X-Key": "SECRET"}))).await;
    assert!(remote == service.picture(scene("", json!({}))).await);
    let requests = server.take();
    for ending in [".terrain", ".glb", ".geojson", "a.png", "b.png"] {
        assert!(requests.iter().any(|(asked, _)| asked.path.ends_with(ending)), "{ending}");
    }
    assert!(requests.iter().all(|(asked, _)| asked.header("user-agent").starts_with("farglobe/0.")));
}

#[tokio::test]
async fn headers_stay_with_their_origin() {
    let files = site(RED);
    let other = Scripted::start(move |asked| asked.among(&files, "")).await;
    let (elsewhere, files) = (other.url("site.glb"), site(GREEN));
    let own = Scripted::start(move |asked| match (&*asked.path, asked.header("x-key")) {
        (_, "") => status(403, ""),
        ("away.glb", _) => Redirect::temporary(&elsewhere).into_response(),
        ("near.glb", _) => Redirect::permanent("/site.glb").into_response(),
        ("loop.glb", _) => Redirect::to("loop.glb").into_response(),
        ("link.json", _) => tileset(tile(Some(&format!("{elsewhere}?linked")), json!({}))).into_response(),
        ("site.glb", _) => asked.among(&files, ""),
        (path, _) => tileset(tile(Some(&path.replace("json", "glb")), json!({}))).into_response(),
    })
    .await;
    let service = Service::start_with(&["--user-agent", "Atlas/2 (ops@atlas.example)"]);
    let scene = |path| showing(&own.url(path), json!({"X-Key": "SECRET", "Authorization": "Bearer SECRET"}));
    for (path, color) in [("near.json", GREEN), ("away.json", RED), ("link.json", RED)] {
        assert_color(&service.picture(scene(path)).await, MIDDLE, color);
    }
    service.render(scene("loop.json")).await.assert_problem(502, &["too many redirects"]);
    let requests = other.take();
    assert_eq!(requests.len(), 2);
    assert!(!format!("{requests:?}").contains("SECRET"), "{requests:?}");
    assert_eq!(requests[0].0.header("user-agent"), "Atlas/2 (ops@atlas.example)");
}

#[tokio::test]
async fn what_one_key_fetched_serves_no_other_and_a_refusal_is_quoted_without_the_key() {
    let server = guarding(site(RED)).await;
    let service = Service::start_with(&["--log", "farglobe=debug", "--disk-cache", "cache"]);
    let url = server.url("site.json?token=HIDDEN%2Btoken");
    service.render(showing(&url, json!({"x-key": "SECRET"}))).await.expect(200);
    service.render(showing(&url, json!({}))).await.assert_problem(502, &["401"]);
    let reply = service.render(showing(&url, json!({"x-key": "HIDDEN-guess"}))).await;
    reply.assert_problem(502, &["objects.site.url", "site.json", "401", "Key '***' in token=*** has lapsed"]);
    eventually("it is logged", async || service.log().contains("'***'")).await;
    assert!(!service.log().contains("HIDDEN") && !service.log().contains("SECRET"));
}

#[tokio::test]
async fn bad_headers_are_refused_and_not_quoted() {
    let (service, server) = (Service::start(), guarding(site(RED)).await);
    let many = Value::from_iter((0..33).map(|i| (format!("x-{i}"), "SECRET")));
    for (headers, words) in [
        (json!("Authorization: SECRET"), "must be an object"),
        (json!({"Authorization: SECRET": ""}), "name may hold no"),
        (json!({"X-Key": "SECRET\r\nHost: a"}), "X-Key must be a string of printable"),
        (json!({"X-Key": ["SECRET"]}), "X-Key must be a string"),
        (json!({"Host": "SECRET"}), "Host cannot be set"),
        (json!({"If-Match": "SECRET"}), "If-Match cannot be set"),
        (json!({"a": "SECRET", "A": "SECRET"}), "twice"),
        (many, "32 at most"),
    ] {
        let reply = service.render(showing(&server.url("site.json"), headers)).await;
        reply.assert_problem(422, &["objects.site.headers", words]);
        assert!(!reply.json().to_string().contains("SECRET"), "{}", reply.json());
    }
    for url in ["site.json", "source://city"] {
        service.render(showing(url, json!({"a": "b"}))).await.assert_problem(422, &["headers can go only with"]);
    }
    assert!(server.take().is_empty());
}
