//! Each limit names its setting, and memory stays within its budget.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::fixtures::*;
use crate::support::mock::{Answer, Mock};
use crate::support::service::{Service, request, send};
use crate::support::socket::Client;
use crate::support::*;

fn start(flags: &str) -> Service {
    Service::start_with(&format!("--assets assets {flags}").split(' ').collect::<Vec<_>>())
}

fn showing(url: &str) -> Value {
    plain(json!({"camera": over_site(), "objects": tileset_at(url)}))
}

#[tokio::test]
async fn sizes_and_counts_past_a_limit_name_it() {
    let service = start(
        "--max-pixels 20000 --max-objects 1 --max-vertices 5 --max-download-mb 1 --max-inflated-mb 2 --max-body-mb 1 --max-sessions 1",
    );
    let mock = Mock::start(&[file("big.json", vec![b' '; 2 << 20])]).await;
    service.write_all(
        &[site(RED), vec![file("big.json", vec![b' '; 2 << 20]), file("bomb.json", gzip(&vec![b' '; 3 << 20]))]]
            .concat(),
    );
    for (url, setting) in [
        ("site.json", "--max-vertices"),
        ("big.json", "--max-download-mb"),
        (&mock.url("big.json"), "--max-download-mb"),
        ("bomb.json", "--max-inflated-mb"),
    ] {
        service.render(showing(url)).await.assert_problem(422, &[setting]);
    }
    let two = json!({"objects": merged(tileset_at("a"), json!({"other": {"type": "tileset", "url": "b"}}))});
    for path in ["v1/render", "v1/sessions"] {
        service
            .post(path, &json!({"width": 100, "height": 100, "pixelRatio": 2}))
            .await
            .assert_problem(422, &["--max-pixels"]);
        service.post(path, &request(two.clone())).await.assert_problem(422, &["--max-objects"]);
        send(service.call(Method::POST, path).body(" ".repeat((1 << 20) + 1)))
            .await
            .assert_problem(413, &["--max-body-mb"]);
    }

    let session = service.session(json!({})).await;
    service.post("v1/sessions", &request(json!({}))).await.assert_problem(503, &["--max-sessions"]);
    service.send(Method::PATCH, &format!("{session}/scene"), &two).await.assert_problem(422, &["--max-objects"]);
    service.get(&format!("{session}/stream.mjpeg?width=200&height=200")).await.assert_problem(422, &["--max-pixels"]);
    let error = Client::join(&service, &session, "")
        .await
        .request(json!({"type": "resize", "width": 200, "height": 200}))
        .await;
    assert!(error["detail"].as_str().unwrap().contains("--max-pixels"));
}

#[tokio::test]
async fn a_reply_that_leaves_the_body_unread_says_that_the_connection_closes() {
    let mut service = start("--max-body-mb 1 --token first");
    for (token, path, length, status, connection) in [
        ("first", "v1/render", (1 << 20) + 1, 413, "close"),
        ("wrong", "v1/render", 10, 401, "close"),
        ("first", "nowhere", 10, 404, "close"),
        ("first", "nowhere", 0, 404, ""),
        ("first", "v1/render", 10, 400, ""),
    ] {
        service.token = Some(token.into());
        let reply = send(service.call(Method::POST, path).body("x".repeat(length))).await;
        assert_eq!(reply.header("connection"), connection, "{status} at {path}");
        reply.expect(status);
    }
}

#[tokio::test]
async fn a_caller_that_sends_all_before_it_reads_still_gets_its_refusal() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    let (service, body) = (start("--max-body-mb 1"), vec![b' '; 30 << 20]);
    let host = service.url.trim_start_matches("http://").trim_end_matches('/');
    let (mut socket, mut reply) = (tokio::net::TcpStream::connect(host).await.unwrap(), String::new());
    let head = format!("POST /v1/render HTTP/1.1\r\nHost: {host}\r\nContent-Length: {}\r\n\r\n", body.len());
    socket.write_all(&[head.as_bytes(), &body].concat()).await.unwrap();
    socket.read_to_string(&mut reply).await.unwrap();
    assert!(reply.starts_with("HTTP/1.1 413"), "{reply}");
}

#[tokio::test]
async fn a_full_queue_and_a_hasty_caller_are_told_when_to_retry() {
    let (service, mock) = (start("--max-queue 4"), Mock::start(&[]).await);
    mock.set("site.json", Answer::Never);
    let (first, ..) =
        futures_util::future::select_all((0..9).map(|_| Box::pin(service.render(showing(&mock.url("site.json"))))))
            .await;
    first.assert_problem(503, &["--max-queue"]);
    assert_eq!(first.header("retry-after"), "1");

    let mut service = start("--max-rate 3 --token first,second");
    service.token = Some("first".into());
    let replies = join_all((0..60).map(|_| service.get("v1/assets"))).await;
    let refused = replies.iter().find(|reply| reply.status != 200).unwrap();
    refused.assert_problem(429, &["--max-rate"]);
    assert!(refused.header("retry-after") == "1" && replies.iter().filter(|reply| reply.status == 200).count() >= 3);
    service.token = Some("second".into());
    service.get("v1/assets").await.expect(200);
}

#[tokio::test]
async fn two_hundred_requests_at_once_each_get_a_picture_or_a_time_to_retry() {
    for (flags, must_refuse) in [("--max-queue 256", false), ("--max-queue 16", true)] {
        let service = start(flags);
        let render = async |i: u32| {
            service
                .post(
                    "v1/render",
                    &json!({"width": 320, "height": 180, "scene": {"camera": {"position": [i, 0, 3e6]}}}),
                )
                .await
        };
        let replies = join_all((0..200).map(render)).await;
        let (pictures, refusals): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.status == 200);
        assert!(pictures.iter().all(|reply| reply.picture().width() == 320) && refusals.is_empty() != must_refuse);
        assert!(refusals.iter().all(|reply| reply.status == 503 && reply.header("retry-after") == "1"));
        println!("{flags}: {} pictures, {} refusals", pictures.len(), refusals.len());
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn what_cannot_fit_is_an_error_and_the_process_stays_within_its_budget() {
    let service = start("--memory-mb 512");
    let [small, large] = [2048, 6000].map(|side| png(side, |_, _| RED));
    let textured = json!({"materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}], "textures": [{"source": 0}], "images": [{"uri": "small.png"}]});
    let children: Vec<_> = (0..40).map(|i| tile(Some(&format!("{i}.glb")), json!({}))).collect();
    (0..40).for_each(|i| service.write(&format!("{i}.glb"), glb(&[square([0.0, 0.0, 10.0], 30.0)], textured.clone())));
    let heavy = |count: usize| tileset(tile(None, json!({"geometricError": 99, "children": children[..count]})));
    service.write_all(&[
        file("small.png", small),
        file("large.png", large),
        file("heavy.json", heavy(40)),
        file("fair.json", heavy(4)),
    ]);
    service.write("bomb.json", gzip(&vec![b' '; 1 << 20]).repeat(250));

    let hopeless = [
        json!({"width": 8192, "height": 4096}),
        request(json!({"globe": {"imagery": [{"type": "single", "url": "large.png"}]}})),
        request(showing("heavy.json")),
        request(showing("bomb.json")),
    ];
    let fair =
        [json!({"width": 2000, "height": 1500}), json!({"width": 1500, "height": 2000}), request(showing("fair.json"))];
    for body in &hopeless {
        service.post("v1/render", body).await.assert_problem(422, &["--memory-mb"]);
    }
    for reply in
        join_all(hopeless.iter().chain(&fair).cycle().take(42).map(|body| service.post("v1/render", body))).await
    {
        if reply.status != 200 {
            reply.assert_problem(if reply.status == 503 { 503 } else { 422 }, &["--memory-mb"]);
        }
    }
    for body in &fair {
        service.post("v1/render", body).await.expect(200);
    }
    println!("peak {} MiB", service.kilobytes("VmHWM") >> 10);
    assert!(service.kilobytes("VmHWM") < 512 << 10);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn memory_levels_off_over_thousands_of_renders_and_hundreds_of_sessions() {
    let service = start("--memory-mb 320");
    service.write_all(&landscape());
    let mut random = fastrand::Rng::with_seed(10);
    let mut kilobytes_after = async |renders| {
        for i in 0..renders {
            let camera = json!({"position": [random.f64() * 360.0 - 180.0, random.f64() * 160.0 - 80.0, 10f64.powf(3.0 + random.f64() * 4.0)]});
            let scene = merged(
                landscape_at("", camera),
                json!({"antialias": random.choice(["none", "msaa4"]), "environment": {"stars": false}}),
            );
            let body = json!({"scene": scene, "width": random.u32(24..64), "height": 32, "format": random.choice(["png", "jpeg", "webp"])});
            service.post("v1/render", &body).await.expect(200);
            if i % 10 == 0 {
                let session = service.session(scene).await;
                Client::join(&service, &session, "width=48&height=32").await.settled().await;
                send(service.call(Method::DELETE, &session)).await.expect(204);
            }
        }
        service.kilobytes("VmRSS")
    };
    let (settled, later) = (kilobytes_after(1500).await, kilobytes_after(3500).await);
    println!("{} MiB, then {} MiB; peak {} MiB", settled >> 10, later >> 10, service.kilobytes("VmHWM") >> 10);
    assert!(later - settled < 20_000 && service.kilobytes("VmHWM") < 320 << 10);
    assert!(service.metric("cache_evictions_total").await > 1000.0 && service.metric("sessions").await == 0.0);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_hundred_idle_sessions_cost_little_memory_and_no_time() {
    let service = Service::start();
    let open = async || {
        let created =
            service.post("v1/sessions", &json!({"width": 1280, "height": 720, "scene": {"antialias": "none"}})).await;
        service.get(&format!("v1/{}/frame?format=jpeg", created.header("location"))).await.expect(200);
    };
    service.get("readyz").await;
    open().await;
    let before = service.kilobytes("VmRSS");
    for _ in 0..100 {
        open().await;
    }
    tokio::time::sleep(std::time::Duration::from_millis(500)).await;
    let (each, ticks) = ((service.kilobytes("VmRSS") - before) / 100, service.ticks());
    tokio::time::sleep(std::time::Duration::from_secs(3)).await;
    println!("{each} kB each, {} ticks", service.ticks() - ticks);
    assert!(each < 2048 && service.ticks() - ticks <= 1);
}
