//! A still is complete or it is an error, within a deadline.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::support::fixtures::*;
use crate::support::mock::{Answer, Mock};
use crate::support::service::{MIDDLE, Reply, Service, request};
use crate::support::*;

async fn render_with(service: &Service, scene: Value, members: Value) -> Reply {
    service.post("v1/render", &merged(request(scene), members)).await
}

#[tokio::test]
async fn pixels_depend_on_neither_arrival_order_nor_the_cache() {
    let oblique = |range| json!({"target": SITE, "range": range, "pitch": -25, "heading": 30});
    let from_disk = Service::start_with(&["--assets", "assets", "--cache-mb", "0"]);
    from_disk.write_all(&landscape());
    let expected = from_disk.picture(landscape_at("", oblique(300))).await;
    assert!([RED, GREEN, BLUE].iter().all(|&color| count(&expected, color) > 20));
    let service = Service::start();
    for seed in 0..3 {
        let mock = Mock::start(&landscape()).await;
        *mock.shared.jitter.lock() = Some(fastrand::Rng::with_seed(seed));
        let scene = |range| landscape_at(&mock.url(""), oblique(range));
        assert!(service.picture(scene(300)).await == expected, "cold");
        let others = join_all([40, 300, 9000].map(|range| service.picture(scene(range)))).await;
        assert!(others[1] == expected && service.picture(scene(300)).await == expected, "warm");
        let lenient = render_with(&service, scene(300), json!({"onError": "partial"})).await;
        assert!(lenient.header("farglobe-complete") == "true" && lenient.picture() == expected);
    }
}

#[tokio::test]
async fn views_share_what_they_load() {
    let (service, mock) = (Service::start(), Mock::start(&site(RED)).await);
    *mock.shared.jitter.lock() = Some(fastrand::Rng::with_seed(1));
    let scene = plain(json!({"camera": over_site(), "objects": tileset_at(&mock.url("site.json"))}));
    for picture in join_all((0..12).map(|_| service.picture(scene.clone()))).await {
        assert_color(&picture, MIDDLE, RED);
    }
    assert_eq!(mock.requests(), ["site.json", "site.glb"]);
}

#[tokio::test]
async fn views_that_see_nothing_wait_for_nothing() {
    let (service, mock) = (Service::start(), Mock::start(&site(RED)).await);
    mock.set("site.glb", Answer::Never);
    let scene = |camera| json!({"camera": camera, "objects": tileset_at(&mock.url("site.json"))});
    let hidden = json!({"globe": {"show": false, "terrain": terrain_at(&mock.url("site.glb"))}, "objects": {"site": {"show": false}}});
    for scene in [
        scene(json!({"position": [SITE[0], SITE[1], 500], "pitch": 90})),
        scene(json!({"position": [SITE[0], SITE[1], -5000]})),
        merged(scene(over_site()), hidden),
    ] {
        service.render(scene).await.expect(200);
    }
    assert_eq!(mock.requests(), ["site.json"]);
}

#[tokio::test]
async fn a_failing_source_is_an_error_until_it_recovers() {
    let (service, mock) = (Service::start(), Mock::start(&landscape()).await);
    let scene = landscape_at(&mock.url(""), over_site());
    for path in ["0/0/0.png", "0.glb", "0/1/0.terrain"] {
        let service = Service::start();
        let scene = if path.ends_with("png") {
            merged(scene.clone(), json!({"camera": {"position": [-90, -60, 3e7]}}))
        } else {
            scene.clone()
        };
        mock.set(path, Answer::Status(500));
        service.render(scene.clone()).await.assert_problem(502, &[&mock.url(path), "500"]);
        mock.set(path, Answer::Bytes(landscape().into_iter().find(|(name, _)| name == path).unwrap().1));
        service.render(scene).await.expect(200);
    }
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    service
        .render(json!({"objects": tileset_at(&format!("http://{closed}/t.json"))}))
        .await
        .assert_problem(502, &[&closed.to_string()]);
}

#[tokio::test]
async fn a_partial_picture_says_what_is_missing() {
    let (service, mock) = (Service::start(), Mock::start(&landscape()).await);
    let partial = json!({"onError": "partial"});
    mock.set("0.glb", Answer::Status(500));
    let scene = plain(
        json!({"camera": over_site(), "objects": merged(tileset_at(&mock.url("site.json")), json!({"東京": {"type": "tileset", "url": "absent.json"}}))}),
    );
    let reply = render_with(&service, scene.clone(), partial.clone()).await;
    assert_eq!(reply.header("farglobe-complete"), "false");
    let mut missing: Vec<String> = serde_json::from_str(reply.header("farglobe-missing")).unwrap();
    missing.sort();
    assert!(
        missing.len() == 2 && missing[0].contains("0.glb") && missing[1].starts_with("objects.東京.url"),
        "{missing:?}"
    );
    assert_color(&reply.picture(), MIDDLE, BLACK);
    let picks = service
        .post("v1/pick", &merged(request(scene), json!({"onError": "partial", "pixels": [MIDDLE]})))
        .await
        .json();
    assert_eq!(picks["missing"], json!(missing));

    service.write("red.png", solid(RED));
    mock.set("bad/0/0/0", Answer::Status(500));
    let imagery = json!([{"type": "single", "url": "red.png"}, {"type": "xyz", "url": mock.url("bad/{z}/{x}/{y}")}]);
    let reply = render_with(&service, plain(json!({"globe": {"imagery": imagery}})), partial).await;
    assert!(reply.header("farglobe-missing").contains("bad/0/0/0"));
    assert_color(&reply.picture(), MIDDLE, RED);
}

#[tokio::test]
async fn a_stalled_source_meets_the_deadline_and_holds_up_nobody() {
    let (service, mock) = (Service::start(), Mock::start(&landscape()).await);
    mock.set("0.glb", Answer::Never);
    let scene = plain(json!({"camera": over_site(), "objects": tileset_at(&mock.url("site.json"))}));
    render_with(&service, scene.clone(), json!({"timeout": 0.5}))
        .await
        .assert_problem(504, &["objects.site.url", "site.json"]);
    eventually("the fetch is cancelled", async || mock.hanging() == 0).await;

    let reply = render_with(&service, scene.clone(), json!({"timeout": 2, "onError": "partial"})).await;
    assert!(reply.header("farglobe-missing").contains("timeout"));
    assert_color(&reply.picture(), MIDDLE, BLACK);

    let bystander = async {
        eventually("the fetch has begun", async || mock.hanging() == 1).await;
        service.render(json!({})).await.expect(200);
    };
    tokio::select! {
        _ = service.render(scene) => panic!("the source answered"),
        () = bystander => eventually("leaving cancels the fetch", async || mock.hanging() == 0).await,
    }
}
