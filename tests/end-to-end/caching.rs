//! Keeping what was fetched, as its headers allow: in memory, and on disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::response::IntoResponse;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::fixtures::*;
use crate::support::programs::{Running, free_port, start_nginx};
use crate::support::scripted::{Scripted, status};
use crate::support::service::{MIDDLE, Service, farglobe, write};
use crate::support::socket::Client;
use crate::support::*;

const FETCHED: [&str; 2] = ["200 site.glb", "200 site.json"];
const UNCHANGED: [&str; 2] = ["304 site.glb", "304 site.json"];

/// Serves the site in a colour that can be changed. The query says how: `control=max-age=9&by=date`.
struct Site {
    server: Scripted,
    color: Arc<Mutex<[u8; 4]>>,
}

impl Site {
    async fn start() -> Self {
        let color = Arc::new(Mutex::new(RED));
        let shared = color.clone();
        let server = Scripted::start(move |asked| {
            let color = *shared.lock();
            let year = if asked.path == "site.glb" && color != RED { 2002 } else { 2001 };
            let (name, condition, version) = match asked.parameter("by") {
                "date" => ("last-modified", "if-modified-since", format!("Mon, 01 Jan {year} 00:00:00 GMT")),
                "nothing" => ("x-version", "x-condition", year.to_string()),
                _ => ("etag", "if-none-match", format!("W/\"{year}\"")),
            };
            let body = if asked.header(condition) == version { status(304, "") } else { asked.among(&site(color), "") };
            ([(name, &*version), ("cache-control", asked.parameter("control"))], body).into_response()
        });
        Self { server: server.await, color }
    }

    fn scene(&self, query: &str) -> Value {
        plain(json!({"camera": over_site(), "objects": tileset_at(&self.server.url(&format!("site.json?{query}")))}))
    }

    /// The requests that one still takes.
    async fn draw(&self, service: &Service, query: &str, color: [u8; 4]) -> Vec<String> {
        assert_color(&service.picture(self.scene(query)).await, MIDDLE, color);
        self.server.take_lines()
    }
}

fn with_disk(folder: &Path, more: &[&str]) -> Service {
    Service::start_with(&[&["--disk-cache", folder.to_str().unwrap()], more].concat())
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[tokio::test]
async fn content_is_kept_revalidated_or_fetched_again_as_its_headers_say() {
    let folder = tempfile::tempdir().unwrap();
    for service in [Service::start(), with_disk(folder.path(), &[])] {
        let site = Site::start().await;
        for (query, second_time) in [
            ("control=", &[][..]),
            ("control=max-age=3600", &[]),
            ("control=no-cache", &UNCHANGED),
            ("control=max-age=0&by=date", &UNCHANGED),
            ("control=no-cache&by=nothing", &FETCHED),
            ("control=no-store", &FETCHED),
        ] {
            assert_eq!(site.draw(&service, query, RED).await, FETCHED, "{query}");
            for _ in 0..2 {
                assert_eq!(site.draw(&service, query, RED).await, second_time, "{query}");
            }
        }
        *site.color.lock() = BLUE;
        for query in ["control=no-cache", "control=max-age=0&by=date"] {
            assert!(site.draw(&service, query, BLUE).await.contains(&"304 site.json".into()));
            assert_eq!(site.draw(&service, query, BLUE).await, UNCHANGED);
        }
        assert!(site.draw(&service, "control=max-age=3600", RED).await.is_empty());
    }
    assert_eq!(files_in(folder.path()).len(), 8, "nothing is stored that may not be, or that could never be used");
}

#[tokio::test]
async fn content_is_asked_about_when_its_time_is_up() {
    let (service, site) = (Service::start(), Site::start().await);
    site.draw(&service, "control=max-age=1", RED).await;
    *site.color.lock() = BLUE;
    eventually("it changes", async || service.picture(site.scene("control=max-age=1")).await[(80, 60)].0 == BLUE).await;
}

#[tokio::test]
async fn editing_a_live_scene_does_not_blank_what_may_not_be_cached() {
    let (service, site) = (Service::start(), Site::start().await);
    let session = service.session(site.scene("control=no-store")).await;
    let mut client = Client::join(&service, &session, "").await;
    client.settled().await;
    site.server.take();
    client.patch(json!({"objects": {"dot": {"type": "point", "position": [0, 0]}}})).await;
    assert_color(&client.settled().await.picture(), MIDDLE, RED);
    assert!(site.server.take().is_empty());
}

#[tokio::test]
async fn the_disk_cache_outlives_a_kill_and_any_damage() {
    let (folder, site) = (tempfile::tempdir().unwrap(), Site::start().await);
    let (fresh, stale) = ("control=max-age=3600&key=SECRET", "control=no-cache");
    let first = with_disk(folder.path(), &[]);
    site.draw(&first, fresh, RED).await;
    site.draw(&first, stale, RED).await;
    drop(first);
    let second = with_disk(folder.path(), &[]);
    assert!(site.draw(&second, fresh, RED).await.is_empty());
    assert_eq!(site.draw(&second, stale, RED).await, UNCHANGED);

    let kept = files_in(folder.path());
    assert!(kept.iter().all(|path| !std::fs::read(path).unwrap().escape_ascii().to_string().contains("SECRET")));
    let (unfinished, stranger) = (kept[0].with_extension("x.unfinished"), folder.path().join("notes.txt"));
    for path in [&unfinished, &stranger] {
        std::fs::File::create(path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    let damages: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes.truncate(bytes.len() - 9), |bytes| *bytes.last_mut().unwrap() ^= 1, Vec::clear];
    for damage in damages {
        for path in &kept {
            let mut bytes = std::fs::read(path).unwrap();
            damage(&mut bytes);
            std::fs::write(path, bytes).unwrap();
        }
        let service = with_disk(folder.path(), &[]);
        for query in [fresh, stale] {
            assert_eq!(site.draw(&service, query, RED).await, FETCHED);
        }
    }
    assert!(!unfinished.exists() && stranger.exists());

    let service = with_disk(folder.path(), &[]);
    drop(folder);
    assert_eq!(site.draw(&service, fresh, RED).await, FETCHED, "a cache that has gone harms nothing");
}

#[tokio::test]
async fn the_disk_cache_keeps_its_bound_and_drops_the_least_used() {
    let heavy = merged(unlit(RED), json!({"extras": "x".repeat(200_000)}));
    let files = vec![site(RED).remove(0), file("site.glb", glb(&[square([0.0, 0.0, 10.0], 30.0)], heavy))];
    let (folder, server) = (tempfile::tempdir().unwrap(), Scripted::start(move |asked| asked.among(&files, "")).await);
    let start = || with_disk(folder.path(), &["--disk-cache-mb", "1", "--cache-mb", "0"]);
    let requests = async |service: &Service, version: u32| {
        let url = server.url(&format!("site.json?v={version}"));
        service.render(plain(json!({"camera": over_site(), "objects": tileset_at(&url)}))).await.expect(200);
        assert!(files_in(folder.path()).iter().map(|path| path.metadata().unwrap().len()).sum::<u64>() <= 1 << 20);
        server.take().len()
    };
    for versions in [1..8, 8..14] {
        let service = start();
        for version in versions {
            assert_eq!(requests(&service, version).await, 2);
            requests(&service, 0).await;
        }
    }
    let service = start();
    assert_eq!([requests(&service, 0).await, requests(&service, 13).await, requests(&service, 1).await], [0, 0, 2]);
}

#[tokio::test]
async fn an_error_page_is_not_kept_on_disk() {
    let files = Arc::new(Mutex::new(vec![file("site.json", "<html>Back soon</html>")]));
    let (service, served) = (Service::start_with(&["--disk-cache", "cache"]), files.clone());
    let server = Scripted::start(move |asked| asked.among(&served.lock(), "")).await;
    let scene = plain(json!({"camera": over_site(), "objects": tileset_at(&server.url("site.json"))}));
    service.render(scene.clone()).await.expect(422);
    *files.lock() = site(RED);
    assert_color(&service.picture(scene).await, MIDDLE, RED);
}

#[tokio::test]
async fn nginx_is_read_over_one_http_2_connection_and_revalidated() {
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
    landscape().iter().for_each(|(path, bytes)| write(&folder.path().join("files"), path, bytes));
    let certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out cert.pem \
                       -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    let made = std::process::Command::new("openssl").args(certificate.split_whitespace()).current_dir(&folder).output();
    assert!(made.expect("install openssl").status.success());
    let site = format!(
        "log_format brief '$connection $server_protocol $status'; server {{ listen 127.0.0.1:{port} ssl http2; root files; \
         ssl_certificate cert.pem; ssl_certificate_key key.pem; expires epoch; access_log log brief; }}"
    );
    let _nginx = Running(start_nginx(&site, folder.path(), port).await);
    let scene = landscape_at(&format!("https://127.0.0.1:{port}/"), over_site());
    let site_alone = merged(scene.clone(), json!({"globe": null}));
    Service::start().render(site_alone.clone()).await.assert_problem(502, &["certificate"]);

    let mut command = farglobe();
    command.args(["serve", "--listen", "127.0.0.1:0"]).env("SSL_CERT_FILE", folder.path().join("cert.pem"));
    let service = Service::run(&mut command);
    let log = || std::fs::read_to_string(folder.path().join("log")).unwrap();
    service.render(site_alone).await.expect(200);
    let picture = service.picture(scene.clone()).await;
    assert!(picture == service.picture(scene).await);
    eventually("it has been revalidated", async || log().matches(" 304").count() > 20).await;
    let connection = log().split(' ').next().unwrap().to_owned();
    assert!(log().lines().all(|line| line.starts_with(&format!("{connection} HTTP/2.0 "))), "{}", log());
}

#[tokio::test]
async fn neither_a_redirects_old_target_nor_half_a_picture_is_kept() {
    let (folder, target) = (tempfile::tempdir().unwrap(), Arc::new(Mutex::new("")));
    let now = target.clone();
    let server = Scripted::start(move |asked| {
        let lasting = [("cache-control", "max-age=9999"), ("last-modified", "Mon, 01 Jan 2001 00:00:00 GMT")];
        match (&*asked.path, *now.lock()) {
            ("latest", name) => ([("cache-control", "no-cache"), ("location", name)], status(302, "")).into_response(),
            ("cut", "red") => (lasting, solid(RED)[..50].to_vec()).into_response(),
            _ if !asked.header("if-modified-since").is_empty() => status(304, ""),
            (name, _) => (lasting, solid(if name == "red" { RED } else { BLUE })).into_response(),
        }
    });
    let server = server.await;
    let scene = |path: &str| {
        let layer = json!({"type": "xyz", "url": server.url(&format!("{path}?{{z}}/{{x}}/{{y}}")), "maximumLevel": 0});
        plain(json!({"globe": {"imagery": [layer]}}))
    };
    for service in [Service::start(), with_disk(folder.path(), &[])] {
        *target.lock() = "red";
        assert_color(&service.picture(scene("latest")).await, MIDDLE, RED);
        service.render(scene("cut")).await.assert_problem(422, &["cut short"]);
        *target.lock() = "blue";
        for path in ["latest", "cut"] {
            assert_color(&service.picture(scene(path)).await, MIDDLE, BLUE);
        }
    }
}
