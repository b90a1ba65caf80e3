//! What callers, web pages and remote documents cannot do. The address policy is tested in `farglobe-fetch`, where
//! nothing needs connecting to.

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::fixtures::*;
use crate::support::mock::{Answer, Mock};
use crate::support::service::{Service, send, write};
use crate::support::*;

fn showing(url: &str) -> serde_json::Value {
    plain(json!({"camera": over_site(), "objects": tileset_at(url)}))
}

#[tokio::test]
async fn foreign_hosts_and_origins_are_refused() {
    let service = Service::start();
    let with =
        async |name: &str, value: &str| send(service.call(reqwest::Method::GET, "healthz").header(name, value)).await;
    for host in ["rebound.example", "localhost.example:8080", "127.0.0.1.example"] {
        with("host", host).await.assert_problem(403, &["Host"]);
    }
    for origin in ["https://site.example", "null", "http://127.0.0.1:1"] {
        with("origin", origin).await.assert_problem(403, &["Origin"]);
    }
    with("host", "localhost:9").await.expect(200);
    with("origin", service.url.trim_end_matches('/')).await.expect(200);
}

#[tokio::test]
async fn no_path_leaves_the_assets() {
    let service = Service::start();
    site(RED).iter().for_each(|(name, bytes)| write(service.folder.path(), name, bytes));
    let outside = service.folder.path().join("site.json").display().to_string();
    service.write("up.json", tileset(tile(Some("../site.glb"), json!({}))));
    #[cfg(unix)]
    std::os::unix::fs::symlink("..", service.folder.path().join("assets/link")).unwrap();
    for url in [
        "../site.json",
        "..\\site.json",
        "%2e%2e/site.json",
        "..%2fsite.json",
        "link/site.json",
        "up.json",
        &outside,
        &format!("file://{outside}"),
    ] {
        service.render(showing(url)).await.assert_problem(422, &["objects.site.url"]);
    }
}

#[tokio::test]
async fn without_assets_no_file_is_read() {
    let service = Service::start_with(&[]);
    site(RED).iter().for_each(|(name, bytes)| write(service.folder.path(), name, bytes));
    service.render(showing("site.json")).await.assert_problem(422, &["--assets"]);
}

#[tokio::test]
async fn a_remote_document_cannot_name_a_local_file() {
    let (service, mock) = (Service::start(), Mock::start(&[]).await);
    service.write_all(&site(RED));
    let local = format!("file://{}", service.folder.path().join("assets/site.glb").display());
    let inline = format!("data:,{}", json!({"asset": {"version": "1.0"}, "root": tile(Some("site.glb"), json!({}))}));
    for (i, uri) in
        [&local, "file:///farglobe-assets/site.glb", "site.glb", "/site.glb", &inline].into_iter().enumerate()
    {
        mock.set(&format!("{i}.json"), Answer::Bytes(tileset(tile(Some(uri), json!({})))));
        service.render(showing(&mock.url(&format!("{i}.json")))).await.assert_problem(422, &["site.glb"]);
    }
    mock.set("moved.json", Answer::Redirect(local));
    service.render(showing(&mock.url("moved.json"))).await.assert_problem(502, &["moved.json"]);
}

#[tokio::test]
async fn redirects_are_followed_but_carry_no_keys() {
    let (service, other) = (Service::start(), Mock::start(&site(RED)).await);
    let mock = Mock::start(&[]).await;
    for name in ["site.json", "site.glb"] {
        mock.set(name, Answer::Redirect(other.url(name)));
    }
    service
        .render(showing(&mock.url("site.json?key=SECRET").replace("http://", "http://me:SECRET@")))
        .await
        .expect(200);
    let seen = format!("{:?}", other.shared.seen.lock());
    assert!(seen.contains("site.glb") && !seen.contains("SECRET") && !seen.contains("authorization"), "{seen}");
    mock.set("loop.json", Answer::Redirect(mock.url("loop.json")));
    service.render(showing(&mock.url("loop.json"))).await.assert_problem(502, &["too many redirects"]);
}

#[tokio::test]
async fn secrets_reach_neither_replies_nor_the_log() {
    let (service, mock) = (Service::start(), Mock::start(&[]).await);
    mock.set("fails.json", Answer::Status(500));
    mock.set("hangs.json", Answer::Never);
    let secret = |name: &str| {
        mock.url(&format!("{name}?access_token=SECRET&sig=a SECRET")).replace("http://", "http://me:SECRET@")
    };
    for (scene, status) in [
        (showing(&secret("fails.json")), 502),
        (showing(&secret("absent.json")), 422),
        (showing(&secret("hangs.json")), 504),
        (showing(&secret("x").replace("http", "ftp")), 422),
        (json!({"globe": {"terrain": secret("layer.json")}}), 422),
    ] {
        let reply = service.post("v1/render", &json!({"scene": scene, "width": 9, "height": 9, "timeout": 2})).await;
        reply.assert_problem(status, &["127.0.0.1"]);
        assert!(!reply.json().to_string().contains("SECRET"), "{}", reply.json());
    }
    eventually("it is logged", async || service.log().contains("hangs.json")).await;
    assert!(!service.log().contains("SECRET"));
}

#[tokio::test]
async fn sizes_and_nesting_are_bounded() {
    let service = Service::start();
    service.write("bomb.json", gzip(&vec![b' '; 1 << 20]).repeat(300));
    service.render(showing("bomb.json")).await.assert_problem(422, &["bomb.json", "inflates to over 256 MiB"]);
    std::fs::File::create(service.folder.path().join("assets/huge.json")).unwrap().set_len(1 << 30).unwrap();
    service.render(showing("huge.json")).await.assert_problem(422, &["larger than 256 MiB"]);

    // Chains that never repeat a file: one too deep, and one that doubles at every step.
    for (name, copies, length, cause) in [("deep", 1, 150, "nested"), ("wide", 2, 40, "over 200000 tiles")] {
        for i in 0..length {
            let next = tile(Some(&format!("{name}{}.json", i + 1)), json!({}));
            let root = tile(
                None,
                json!({"geometricError": 999, "children": vec![next; if i + 1 < length { copies } else { 0 }]}),
            );
            service.write(
                &format!("{name}{i}.json"),
                if i == 0 { tileset(root) } else { tileset_with(glam::DMat4::IDENTITY, root).to_string().into() },
            );
        }
        service.render(showing(&format!("{name}0.json"))).await.assert_problem(422, &[cause]);
    }

    let mut socket =
        tokio::net::TcpStream::connect(service.url.trim_start_matches("http://").trim_end_matches('/')).await.unwrap();
    socket.write_all(b"POST /v1/render HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99000000\r\n\r\n").await.unwrap();
    let mut start = [0; 12];
    socket.read_exact(&mut start).await.unwrap();
    assert_eq!(&start, b"HTTP/1.1 413", "refused before any of it is sent");
}
