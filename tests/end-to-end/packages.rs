//! Tilesets in one file.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::support::fixtures::*;
use crate::support::mock::{Answer, Mock};
use crate::support::packages::*;
use crate::support::scripted::{Scripted, status};
use crate::support::service::{MIDDLE, Service};
use crate::support::*;

fn showing(url: &str) -> Value {
    plain(json!({"camera": over_site(), "objects": tileset_at(url)}))
}

async fn assert_shows(service: &Service, url: &str, color: [u8; 4]) {
    assert_eq!(service.picture(showing(url)).await[(MIDDLE[0], MIDDLE[1])].0, color, "{url}");
}

fn referring_to(uri: &str) -> Vec<u8> {
    tileset(tile(Some(uri), json!({})))
}

/// A tileset whose own tile is another, which has no transform of its own.
fn inner_tileset(uri: &str) -> Vec<u8> {
    tileset_with(glam::DMat4::IDENTITY, tile(Some(uri), json!({}))).to_string().into()
}

fn card(color: [u8; 4]) -> Vec<u8> {
    glb(&[square([0.0, 0.0, 10.0], 30.0)], unlit(color))
}

#[tokio::test]
async fn every_kind_of_package_draws_what_its_files_do_from_disk_and_from_a_server() {
    let files = vec![
        file("tileset.json", referring_to("Sub%20dir/inner.json")),
        file("Sub dir/inner.json", inner_tileset("../東京/site.glb?v=2")),
        file("東京/site.glb", card(RED)),
    ];
    let changed =
        |change: fn(&str, &[u8]) -> _| -> Files { files.iter().map(|(path, bytes)| change(path, bytes)).collect() };
    let gzipped = changed(|path, bytes| file(path, gzip(bytes)));
    let beside = vec![file("My city/", ""), file("__MACOSX/My city/._tileset.json", "x"), file(".DS_Store", "x")];
    let packages = [
        file("stored.3tz", zip(&files, STORED)),
        file("deflate.3TZ", zip(&files, DEFLATE)),
        file("zstandard.3tz", zip(&files, ZSTANDARD)),
        file("gzipped.3tz", zip(&gzipped, STORED)),
        file(
            "mac.zip",
            zip(&[beside, changed(|path, bytes| file(&format!("My city/{path}"), bytes))].concat(), DEFLATE),
        ),
        file("windows.zip", zip(&changed(|path, bytes| file(&path.replace('/', "\\"), bytes)), DEFLATE)),
        file("plain.3dtiles", sqlite(MEDIA, &files)),
        file("gzipped.3dtiles", sqlite("CREATE TABLE media (key, content)", &gzipped)),
        file("logged.3dtiles", sqlite(&format!("PRAGMA journal_mode = WAL; {MEDIA} WITHOUT ROWID"), &files)),
    ];
    let (service, mock) = (Service::start(), Mock::start(&packages).await);
    service.write_all(&files);
    service.write_all(&packages);
    let loose = service.picture(showing("tileset.json")).await;
    assert_color(&loose, MIDDLE, RED);
    for (name, _) in &packages {
        for url in [name.clone(), mock.url(name), format!("{name}/tileset.json")] {
            assert!(service.picture(showing(&url)).await == loose, "{url}");
        }
    }
    assert_eq!(
        mock.requests(),
        Vec::from_iter(packages.iter().flat_map(|(name, _)| [name.clone(), name.clone()])),
        "for a range, then whole"
    );
    assert_shows(&service, "mac.zip/My city/tileset.json", RED).await;
    assert_eq!(service.folder.path().join("assets").read_dir().unwrap().count(), packages.len() + 3, "no journal");
}

#[tokio::test]
async fn tiles_imagery_terrain_and_named_sources_reach_into_packages() {
    let inner = zip(&[file("tileset.json", inner_tileset("a.glb")), file("a.glb", card(GREEN))], DEFLATE);
    let mock = Mock::start(&[]).await;
    mock.set("city.3tz", Answer::Private(zip(&site_in("", BLUE), DEFLATE)));
    let source = format!("city={}", mock.url("city.3tz?key=SECRET"));
    let service = Service::start_with(&["--assets", "assets", "--source", &source]);
    service.write("inner.3tz", &inner);
    service.write("nested.zip", zip(&[file("tileset.json", referring_to("in.3tz")), file("in.3tz", inner)], STORED));
    service.write("leaves.3dtiles", sqlite(MEDIA, &[file("tileset.json", referring_to("../inner.3tz/a.glb"))]));
    let whole = tileset_with(earth::frame(SITE), tile(Some("inner.3tz"), json!({})));
    service.write("whole.json", merged(whole, json!({"extensionsRequired": ["MAXAR_content_3tz"]})).to_string());
    for url in ["whole.json", "nested.zip", "leaves.3dtiles"] {
        assert_shows(&service, url, GREEN).await;
    }
    assert_shows(&service, "source://city", BLUE).await;

    service.write_all(&landscape());
    service.write("land.zip", zip(&landscape(), DEFLATE));
    let from = async |base| service.picture(landscape_at(base, over_site())).await;
    assert!(from("land.zip/").await == from("").await);
}

#[tokio::test]
async fn a_folder_or_a_server_path_may_be_named_like_a_package() {
    let (service, mock) = (Service::start(), Mock::start(&site_in("a.3tz/", RED)).await);
    service.write_all(&site_in("a.3tz/", GREEN));
    service.write("a.3tz/real.3tz", zip(&site_in("", BLUE), STORED));
    for (url, color) in [("a.3tz/tileset.json", GREEN), ("a.3tz", GREEN), ("a.3tz/real.3tz", BLUE)] {
        assert_shows(&service, url, color).await;
    }
    assert_shows(&service, &mock.url("a.3tz/tileset.json"), RED).await;
    assert_eq!(mock.requests(), ["a.3tz/tileset.json", "a.3tz/site.glb"]);
    mock.set("made.zip", Answer::Bytes(referring_to("a.3tz/site.glb")));
    assert_shows(&service, &mock.url("made.zip"), RED).await;

    // Servers refuse to list a folder, and a tile that does not exist is still no error.
    mock.set("map.zip", Answer::Status(403));
    mock.set("map.zip/0/0/0.png", Answer::Bytes(solid(GREEN)));
    let imagery = json!([{"type": "xyz", "url": mock.url("map.zip/{z}/{x}/{y}.png"), "maximumLevel": 2}]);
    assert_color(
        &service.picture(plain(json!({"camera": over_site(), "globe": {"imagery": imagery}}))).await,
        MIDDLE,
        GREEN,
    );

    // Object stores refuse what they do not have.
    mock.set("store.3tz", Answer::Bytes(zip(&site_in("in/", BLUE), STORED)));
    mock.set("store.3tz/in/tileset.json", Answer::Status(403));
    assert_shows(&service, &mock.url("store.3tz/in/tileset.json"), BLUE).await;
}

#[tokio::test]
async fn a_local_package_may_have_any_size_and_a_remote_one_and_an_entry_obey_the_limits() {
    let limits = "--assets assets --memory-mb 320 --max-download-mb 1 --max-inflated-mb 1";
    let service = Service::start_with(&limits.split(' ').collect::<Vec<_>>());
    // Sparse, with its second entry and its directory past 4 GiB.
    let huge = std::fs::File::create(service.folder.path().join("assets/huge.3tz")).unwrap();
    write_zip(huge, &site_in("", RED), DEFLATE, Some(5 << 30));
    assert_shows(&service, "huge.3tz", RED).await;

    let files = [site_in("", GREEN), vec![file("large.json", vec![b' '; 2 << 20])]].concat();
    let large = [file("large.3tz", zip(&files, STORED)), file("large.3dtiles", sqlite(MEDIA, &files))];
    let mock = Mock::start(&large).await;
    for (name, bytes) in large {
        service.write(&name, bytes);
        assert_shows(&service, &name, GREEN).await;
        service.render(showing(&mock.url(&name))).await.assert_problem(422, &[&name, "--max-download-mb"]);
        let entry = format!("{name}/large.json");
        service.render(showing(&entry)).await.assert_problem(422, &[&entry, "--max-inflated-mb"]);
    }

    let short = Service::start_with(&["--assets", "assets", "--memory-mb", "300"]);
    short.write("bomb.zip", zip(&[file("tileset.json", vec![b' '; 64 << 20])], DEFLATE));
    short.render(showing("bomb.zip")).await.assert_problem(422, &["bomb.zip/tileset.json", "--memory-mb"]);
}

#[tokio::test]
async fn a_package_is_counted_kept_while_in_view_and_stale_when_it_changes() {
    let padding = vec![file("padding", vec![0; 8 << 20])];
    let mock = Mock::start(&[file("a.3tz", zip(&[site_in("", RED), padding].concat(), STORED))]).await;
    let service = Service::start();
    assert_shows(&service, &mock.url("a.3tz"), RED).await;
    for metric in ["cache_bytes", "memory_claimed_bytes"] {
        assert!(service.metric(metric).await > f64::from(8 << 20), "{metric}");
    }
    let uncached = Service::start_with(&["--cache-mb", "0"]);
    assert_shows(&uncached, &mock.url("a.3tz"), RED).await;
    assert_eq!(mock.requests().len(), 4, "once for each service, after it has asked for a range");
    eventually("it is let go", async || uncached.metric("cache_bytes").await == 0.0).await;

    for color in [RED, GREEN, BLUE] {
        service.write("a.3tz", zip(&site_in("", color), STORED));
        service.write("a.3dtiles", sqlite(MEDIA, &site_in("", color)));
        assert_shows(&service, "a.3tz", color).await;
        assert_shows(&service, "a.3dtiles", color).await;
    }
}

#[tokio::test]
async fn a_damaged_package_is_refused_with_its_name_and_the_cause() {
    let files = site_in("", RED);
    let (good, database) = (zip(&files, STORED), sqlite(MEDIA, &files));
    let directory = good.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    let with = |at: usize, bytes: &[u8]| [&good[..at], bytes, &good[at + bytes.len()..]].concat();
    let endless = "CREATE VIEW media AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) \
                   SELECT i AS key, zeroblob(1000) AS content FROM n";
    let computed = "CREATE TABLE media (key TEXT, content AS (zeroblob(1000000000)))";
    let cases = [
        ("cut.3tz", good[..good.len() / 2].to_vec(), "truncated"),
        ("flipped.3tz", with(60, b"?"), "checksum"),
        ("renamed.3tz", with(30, b"T"), "another name"),
        ("shorter.3tz", with(directory + 24, &[9, 0]), "size"),
        ("beyond.3tz", with(directory + 42, &[0, 0, 0, 1]), "past the end"),
        ("miscounted.3tz", with(good.len() - 14, &[3, 0, 3, 0]), "2 entries, not 3"),
        ("locked.3tz", with(directory + 8, &[1]), "encrypted"),
        ("bzip.3tz", with(directory + 10, &[12]), "method"),
        ("undeflatable.3tz", with(directory + 10, &[8]), "corrupt"),
        ("empty.3tz", zip(&[], STORED), "holds no tileset.json"),
        ("lacking.3tz", zip(&files[..1], STORED), "lacking.3tz/site.glb: not found"),
        ("cut.3dtiles", database[..database.len() / 2].to_vec(), "truncated"),
        ("nicked.3dtiles", database[..database.len() - 9].to_vec(), "truncated"),
        ("endless.3dtiles", sqlite(endless, &[]), "media is a view"),
        ("computed.3dtiles", sqlite(computed, &[]), "plain columns"),
        ("other.3dtiles", sqlite("CREATE TABLE tiles (a)", &[]), "no table media"),
    ];
    let (service, mock) = (Service::start(), Mock::start(&[]).await);
    for (name, bytes, cause) in cases {
        service.write(name, &bytes);
        mock.set(name, Answer::Bytes(bytes));
        for url in [name.into(), mock.url(name)] {
            service.render(showing(&url)).await.assert_problem(422, &["objects.site.url", name, cause]);
        }
    }
    service.write("text.3tz", "hello");
    service.render(showing("text.3tz")).await.assert_problem(422, &["text.3tz", "neither ZIP nor SQLite"]);
    service.render(showing("cut.3tz/tileset.json")).await.assert_problem(422, &["cut.3tz", "truncated"]);
    service.render(showing(&mock.url("late.3tz"))).await.assert_problem(422, &["late.3tz", "not found"]);
    mock.set("late.3tz", Answer::Bytes(good));
    assert_shows(&service, &mock.url("late.3tz"), RED).await;
}

#[cfg(unix)]
#[tokio::test]
async fn no_package_leads_out_of_the_assets() {
    let service = Service::start();
    let (outside, assets) = (service.folder.path(), service.folder.path().join("assets"));
    for (name, bytes) in [("a.3tz", zip(&site_in("", RED), STORED)), ("a.3dtiles", sqlite(MEDIA, &site_in("", RED)))] {
        std::fs::write(outside.join(name), &bytes).unwrap();
        std::os::unix::fs::symlink(format!("../{name}"), assets.join(name)).unwrap();
        service.render(showing(name)).await.assert_problem(422, &[name]);
        service.write(&format!("50% #1/{name}"), bytes);
        std::os::unix::fs::symlink(format!("50% #1/{name}"), assets.join(format!("link-{name}"))).unwrap();
        assert_shows(&service, &format!("link-{name}"), RED).await;
    }
    service.write("up.3tz", zip(&[file("tileset.json", referring_to("../../a.3tz"))], STORED));
    service.render(showing("up.3tz")).await.assert_problem(422, &["leads out"]);
}

#[tokio::test]
async fn packages_and_models_are_listed_but_not_the_tiles_of_a_tileset() {
    let service = Service::start();
    for path in [
        "a.3tz",
        "city/tileset.json",
        "city/0.glb",
        "city/tiles/1.glb",
        "p/b.3dtiles",
        "p/c.ZIP",
        "p/q/car.glb",
        "van.gltf",
    ] {
        service.write(path, "x");
    }
    let listed = async || {
        let sources = service.get("v1/assets").await.json()["sources"].as_array().unwrap().clone();
        sources
            .iter()
            .map(|source| format!("{} {}", source["type"], source["url"]).replace('"', ""))
            .collect::<Vec<_>>()
    };
    let expected = [
        "tileset a.3tz",
        "model van.gltf",
        "tileset city/tileset.json",
        "tileset p/b.3dtiles",
        "tileset p/c.ZIP",
        "model p/q/car.glb",
    ];
    assert_eq!(listed().await, expected);
    service.write("tileset.json", "x");
    assert!(listed().await.iter().all(|source| source.starts_with("tileset")));
}

/// Its directory is over 256 KiB, and one of its names over 1 KiB.
fn bulky(color: [u8; 4]) -> Vec<u8> {
    let long = format!("{}site.glb", "folder/".repeat(200));
    let mut files = vec![file("padding", vec![color[0]; 4 << 20])];
    files.extend((0..6000).map(|i| file(&format!("unused/{i}"), "x")));
    for (name, model) in [("tileset.json", &*long), ("other.json", "b.glb")] {
        files.extend([file(name, tileset(tile(Some(model), json!({})))), file(model, site(color).remove(1).1)]);
    }
    files.insert(4000, file("more padding", vec![0; 1 << 20]));
    zip(&files, STORED)
}

#[tokio::test]
async fn a_remote_zip_is_read_in_ranges_of_one_version_and_those_are_cached() {
    let (versions, is_replaced) = ([bulky(RED), bulky(BLUE)], Arc::new(AtomicBool::new(false)));
    let replaced = is_replaced.clone();
    let server = Scripted::start(move |asked| {
        let version = usize::from(replaced.load(SeqCst));
        match &*asked.path {
            "a.3tz" => ([("cache-control", &*asked.query)], asked.range_of(&versions[version], &version.to_string()))
                .into_response(),
            "cut.3tz" => asked.range_of(&versions[0][..2 << 20], ""),
            "small.3tz" => asked.range_of(&zip(&site_in("", GREEN), DEFLATE), ""),
            _ => status(404, ""),
        }
    })
    .await;
    let folder = tempfile::tempdir().unwrap();
    let start = || Service::start_with(&["--max-download-mb", "1", "--disk-cache", folder.path().to_str().unwrap()]);
    let [lasting, checked] = ["a.3tz?max-age=3600", "a.3tz?no-cache"].map(|path| server.url(path));
    let service = start();
    assert_shows(&service, &lasting, RED).await;
    assert_eq!(server.take().len(), 6, "its start, its end, its directory, and two entries, one of them twice");
    assert_shows(&service, &server.url("small.3tz"), GREEN).await;
    assert_eq!(server.take().len(), 1);
    service.render(showing(&server.url("cut.3tz"))).await.assert_problem(422, &["cut.3tz", "truncated"]);
    assert_shows(&service, &checked, RED).await;
    server.take();
    assert_shows(&service, &checked, RED).await;
    assert_eq!(server.take_lines(), ["304 a.3tz"], "one question covers all the parts");

    let restarted = start();
    assert_shows(&restarted, &lasting, RED).await;
    assert!(server.take().is_empty());
    is_replaced.store(true, SeqCst);
    assert_shows(&service, &checked, BLUE).await;
    // This needs a part that is not cached, which shows that the others are out of date.
    assert_shows(&start(), &server.url("a.3tz/other.json?max-age=3600"), BLUE).await;
    assert_shows(&restarted, &server.url("a.3tz/other.json?max-age=3600"), BLUE).await;
    assert_shows(&restarted, &lasting, BLUE).await;
}
