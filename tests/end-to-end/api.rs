//! The shape of the HTTP interface.

use reqwest::Method;
use serde_json::json;

use crate::support::service::{Service, request, send};
use crate::support::*;

#[tokio::test]
async fn probes_and_the_log_name_the_adapter() {
    let service = Service::start();
    for path in ["healthz", "readyz"] {
        let adapter = service.get(path).await.expect(200).json()["adapter"].as_str().unwrap().to_owned();
        eventually("it is logged", async || !adapter.is_empty() && service.log().contains(&adapter)).await;
    }
}

#[tokio::test]
async fn every_format_shows_the_same_picture() {
    let service = Service::start();
    let scene = plain(json!({"globe": {"baseColor": "#c86428"}}));
    for (format, magic) in [("png", &b"\x89PNG"[..]), ("jpeg", b"\xff\xd8"), ("webp", b"RIFF")] {
        let reply = service.post("v1/render", &merged(request(scene.clone()), json!({"format": format}))).await;
        assert!(reply.header("content-type") == format!("image/{format}") && reply.body.starts_with(magic));
        assert_eq!(reply.picture().dimensions(), (161, 121));
        assert!(is_near(reply.picture()[(80, 60)].0, [200, 100, 40, 255], 6), "{format}");
    }
    for format in ["jpeg", "webp"] {
        let size = async |quality| {
            service
                .post("v1/render", &merged(request(json!({})), json!({"format": format, "quality": quality})))
                .await
                .body
                .len()
        };
        assert!(size(20).await < size(95).await);
    }
}

#[tokio::test]
async fn a_get_gives_what_a_post_gives() {
    let service = Service::start();
    let body = request(json!({"background": "#123456"}));
    let query: String = url::form_urlencoded::byte_serialize(body.to_string().as_bytes()).collect();
    assert_eq!(
        service.get(&format!("v1/render?request={query}")).await.expect(200).body,
        service.post("v1/render", &body).await.body
    );
    service.get(&format!("v1/render?request={query}&width=9")).await.assert_problem(422, &["width"]);
    service.get("v1/render").await.assert_problem(422, &["request"]);
}

#[tokio::test]
async fn every_refusal_is_a_problem() {
    let service = Service::start();
    let post = async |body: String| send(service.call(Method::POST, "v1/render").body(body)).await;
    post("{\"width\": ".into()).await.assert_problem(400, &["body", "line 1"]);
    post("[".repeat(100_000)).await.assert_problem(400, &["recursion limit"]);
    post("[]".into()).await.assert_problem(422, &["body"]);
    post(format!("\u{feff}{}", request(json!({})))).await.expect(200);
    service.get("v1/nothing").await.assert_problem(404, &["/v1/nothing"]);
    service.get("v1/pick").await.assert_problem(405, &["GET"]);
    service.post("v1/render?format=jpeg", &request(json!({}))).await.assert_problem(422, &["format"]);
    service
        .render(json!({"objects": {"city": {"type": "tileset", "url": 5}}}))
        .await
        .assert_problem(422, &["objects.city.url"]);
    service.render(json!({"objects": {"truck": {"type": "lorry"}}})).await.assert_problem(422, &["objects.truck.type"]);
    service.render(json!({"globe": {"lightning": true}})).await.assert_problem(422, &["globe.lightning"]);
    service.render(json!({"hdr": 5})).await.assert_problem(422, &["hdr"]);
}

#[tokio::test]
async fn extreme_cameras_give_a_picture_or_a_refusal() {
    let service = Service::start_with(&["--memory-mb", "384"]);
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..80 {
        let mut any = |values: &[f64]| *random.choice(values).unwrap();
        let place = [
            any(&[-360.0, -180.0, 0.0, 33.0, 180.0]),
            any(&[-90.0, 0.0, 47.0, 90.0]),
            any(&[-6_378_137.0, -50.0, 0.0, 0.01, 1e5, 1e10]),
        ];
        let frustum = match any(&[0.0, 1.0]) {
            0.0 => json!({"fov": any(&[0.001, 60.0, 179.0])}),
            _ => json!({"type": "orthographic", "width": any(&[0.001, 1e3, 1e10])}),
        };
        let camera = json!({"position": place, "pitch": any(&[-90.0, -1.0, 0.0, 90.0, 180.0]), "roll": any(&[0.0, 90.0]), "frustum": frustum});
        let scene = json!({"mode": random.choice(["3d", "columbus", "2d"]), "camera": camera, "globe": {"lighting": random.bool()}});
        let reply = service
            .post("v1/render", &json!({"scene": scene, "width": random.u32(1..9), "height": random.u32(1..9)}))
            .await;
        if reply.status != 200 {
            reply.assert_problem(422, &["maximumScreenSpaceError"]);
        }
    }
    assert!(!service.log().contains("panicked"), "{}", service.log());
}
