//! Metrics, logs, the API's description, and stopping.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::fixtures::*;
use crate::support::mock::{Answer, Mock};
use crate::support::service::{Service, request, send};
use crate::support::socket::Client;
use crate::support::*;

#[tokio::test]
async fn a_request_shows_in_the_metrics_the_log_and_its_headers() {
    let service = Service::start_with(&["--log-format", "json"]);
    let reply = send(
        service.call(Method::POST, "v1/render").header("x-request-id", "mine-1").body(request(json!({})).to_string()),
    )
    .await;
    let stages: Vec<_> =
        reply.header("server-timing").split(", ").map(|stage| stage.split_once(";dur=").unwrap()).collect();
    let ms: Vec<f64> = stages.iter().map(|(_, ms)| ms.parse().unwrap()).collect();
    assert_eq!(Vec::from_iter(stages.iter().map(|(name, _)| *name)), ["load", "queue", "draw", "encode", "total"]);
    assert!(ms[2] > 0.0 && ms[..4].iter().sum::<f64>() <= ms[4] + 0.5 && reply.header("x-request-id") == "mine-1");
    let odd = send(service.call(Method::GET, "v1/sessions/nobody").header("x-request-id", "a\"b c")).await;
    assert_eq!(odd.header("x-request-id").len(), 32);

    let session = service.session(json!({})).await;
    let mut client = Client::join(&service, &session, "").await;
    client.settled().await;
    for (name, value) in [
        (r#"http_requests_total{route="/v1/render",status="200"}"#, 1.0),
        (r#"http_requests_total{route="/v1/sessions/{id}",status="404"}"#, 1.0),
        (r#"stage_seconds_count{kind="still",stage="queue"}"#, 1.0),
        (r#"encoded_bytes_total{kind="still",codec="png"}"#, reply.body.len() as f64),
        (r#"encoded_pictures_total{kind="live",codec="png"}"#, 1.0),
        ("sessions", 1.0),
        ("viewers", 1.0),
    ] {
        assert_eq!(service.metric(name).await, value, "{name}");
    }
    assert!(service.metric("memory_claimed_bytes").await >= service.metric("cache_bytes").await.max(1.0));

    eventually("it is logged", async || service.log().contains("/stream")).await;
    // The driver may write lines of its own.
    let lines: Vec<Value> = service
        .log()
        .lines()
        .filter(|line| line.contains("farglobe"))
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(
        lines
            .iter()
            .any(|line| line["span"]["id"] == "mine-1" && line["route"] == "/v1/render" && line["status"] == 200)
    );
    assert!(!service.log().contains(session.rsplit('/').next().unwrap()));
}

#[tokio::test]
async fn the_schemas_are_whole_and_name_what_the_parser_takes() {
    let service = Service::start();
    for path in ["openapi.json", "scene.schema.json"] {
        let document = service.get(path).await.json();
        for reference in document.to_string().split(r##""$ref":"#"##).skip(1) {
            assert!(document.pointer(reference.split('"').next().unwrap()).is_some(), "{reference:.40}");
        }
    }
    let schemas = service.get("openapi.json").await.json()["components"]["schemas"].clone();
    let typo = json!({"typo": 1});
    for (name, body) in [
        ("RenderRequest", typo.clone()),
        ("Scene", request(typo.clone())),
        ("Camera", request(json!({"camera": typo}))),
        ("Globe", request(json!({"globe": typo}))),
        ("Environment", request(json!({"environment": typo}))),
    ] {
        let detail = service.post("v1/render", &body).await.json()["detail"].as_str().unwrap().replace('`', "");
        let mut taken: Vec<_> = detail.split_once("one of ").unwrap().1.split(", ").collect();
        // With either of these, another parser reads the body.
        taken.extend(["flight", "views"].into_iter().filter(|_| name == "RenderRequest"));
        taken.sort_unstable();
        let mut described: Vec<_> = schemas[name]["properties"].as_object().unwrap().keys().collect();
        described.sort_unstable();
        assert_eq!(described, taken);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn on_sigterm_it_is_not_ready_finishes_what_it_can_and_refuses_the_rest() {
    let (mut service, mock) = (Service::start_with(&["--drain-seconds", "2"]), Mock::start(&site(RED)).await);
    mock.set("slow.json", Answer::Then(Box::new([Answer::Busy("5".into()), Answer::Bytes(site(RED).remove(0).1)])));
    mock.set("stuck.json", Answer::Never);
    let render =
        |name: &str| service.render(plain(json!({"camera": over_site(), "objects": tileset_at(&mock.url(name))})));
    let operator = async {
        eventually("both are accepted", async || mock.requests().len() == 2).await;
        service.signal("TERM");
        eventually("it is not ready", async || service.get("readyz").await.status == 503).await;
        service.render(plain(json!({}))).await.expect(200);
    };
    let (slow, stuck, ()) = tokio::join!(render("slow.json"), render("stuck.json?other"), operator);
    assert_eq!(slow.picture()[(80, 60)].0, RED);
    stuck.assert_problem(503, &["stopping"]);
    service.exits_well().await;
}
