//! Saying what a source is, and showing it with no scene given.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::fixtures::*;
use crate::support::maps::*;
use crate::support::mock::{Answer, Mock};
use crate::support::service::{MIDDLE, Service, farglobe, write};
use crate::support::*;

async fn inspect(service: &Service, source: Value) -> Value {
    service.post("v1/inspect", &json!({"source": source})).await.expect(200).json()
}

fn lies_around(found: &Value, [longitude, latitude]: [f64; 2], most_degrees: f64) -> bool {
    let [west, south, east, north]: [f64; 4] = serde_json::from_value(found["rectangle"].clone()).unwrap();
    (west..east).contains(&longitude) && (south..north).contains(&latitude) && east - west < most_degrees
}

fn run(folder: &Path, arguments: &[&str]) -> (bool, String) {
    let output = farglobe().current_dir(folder).args(arguments).output().unwrap();
    (
        output.status.success(),
        String::from_utf8(if output.status.success() { output.stdout } else { output.stderr }).unwrap(),
    )
}

fn city() -> Vec<(String, Vec<u8>)> {
    site(RED).into_iter().map(|(path, bytes)| (path.replace("site.json", "tileset.json"), bytes)).collect()
}

fn lake() -> Value {
    json!({"type": "Feature", "properties": {"fill": "#ff0000", "fill-opacity": 1}, "geometry": {"type": "Polygon", "coordinates": [[[8, 47], [9, 47], [9, 48], [8, 48], [8, 47]]]}})
}

#[tokio::test]
async fn files_are_known_by_what_is_in_them() {
    let service = Service::start();
    let czml = json!([{"id": "document", "version": "1.0"}, {
        "id": "a", "availability": "2012-01-01T00:00:00Z/2012-01-03T00:00:00Z", "point": {}, "position": {"cartographicDegrees": [8.5, 47.5, 0]},
    }]);
    let kml = "<?xml version='1.0'?><!-- <a> --><kml><Placemark><Point><coordinates>8.5,47.5</coordinates></Point></Placemark></kml>";
    for (bytes, kind, role) in [
        (gzip(format!("\u{feff}{}", lake()).as_bytes()), "geojson", "object"),
        (kml.into(), "kml", "object"),
        (czml.to_string().into(), "czml", "object"),
        (asset::card([0, 0], 5, RED).model(), "model", "object"),
        (voxels::npy("|u1", false, "(1, 1, 2)", &[1, 2]), "voxels", "object"),
        (solid(RED), "single", "imagery"),
    ] {
        service.write(kind, bytes);
        let found = inspect(&service, json!({"url": kind})).await;
        assert_eq!(
            [&found["source"]["type"], &found["role"], &found["faults"]],
            [&json!(kind), &json!(role), &json!([])]
        );
        assert!(matches!(kind, "model" | "voxels" | "single") || lies_around(&found, [8.5, 47.5], 4.0), "{found}");
        assert_eq!(found["times"][1], if kind == "czml" { json!("2012-01-03T00:00:00Z") } else { Value::Null });
        service.picture(found["scene"].clone()).await;
    }
    let cube = json!({"box": [0, 0, 0, 9, 0, 0, 0, 9, 0, 0, 0, 9]});
    let set = voxels::voxel_set(cube, earth::frame([8.5, 47.5, 20.0]), [1, 1, 2]);
    let set = service.lone_voxels(set, &voxels::voxel_tile(&[0.0, 1.0]));
    let found = inspect(&service, json!({"type": "tileset", "url": set["url"]})).await;
    assert!(found["source"] == set && found["faults"] == json!([]) && lies_around(&found, [8.5, 47.5], 0.1), "{found}");
    let post = async |body: Value| service.post("v1/inspect", &body).await;
    service.write("notes", "milk, eggs");
    post(json!({"source": {"url": "notes"}})).await.assert_problem(422, &["notes", "no kind of"]);
    post(json!({"source": {"url": "absent"}})).await.assert_problem(422, &["absent", "not found"]);
    post(json!({"source": {"url": "../x"}})).await.assert_problem(422, &["leads out"]);
    post(json!({"source": {}})).await.assert_problem(422, &["source.url"]);
    post(json!({"source": {"url": "kml"}, "role": "terrain"})).await.assert_problem(422, &["kml", "terrain"]);
}

#[tokio::test]
async fn a_folder_is_searched_its_key_is_kept_and_its_faults_are_listed() {
    let (service, mock) = (Service::start(), Mock::start(&[]).await);
    let files = city();
    for (path, bytes) in &files {
        mock.set(&format!("city/{path}"), Answer::Private(bytes.clone()));
    }
    let found = inspect(&service, json!({"url": mock.url("city/?key=SECRET")})).await;
    assert_eq!(found["source"], json!({"type": "tileset", "url": mock.url("city/tileset.json?key=SECRET")}));
    assert!(lies_around(&found, [SITE[0], SITE[1]], 0.1) && found["faults"] == json!([]), "{found}");
    assert!(count(&service.picture(plain(found["scene"].clone())).await, RED) > 100);

    service.write_all(&files);
    service.write("site.glb", "glTF");
    let found = inspect(&service, json!({"url": "tileset.json"})).await;
    assert!(found["scene"].is_object() && found["faults"][0].as_str().unwrap().contains("site.glb"), "{found}");

    mock.set("slow", Answer::Never);
    let slow = json!({"source": {"url": mock.url("slow?key=SECRET")}, "timeout": 0.2});
    service.post("v1/inspect", &slow).await.assert_problem(504, &["slow?key=***"]);
}

#[tokio::test]
async fn a_service_is_known_from_its_bare_address_and_lists_its_layers() {
    let (service, server) = (Service::start(), MapProxy::start());
    for (path, kind) in
        [("service", "wms"), ("service?SERVICE=WMTS", "wmts"), ("wmts/1.0.0/WMTSCapabilities.xml", "wmts")]
    {
        let found = inspect(&service, json!({"url": format!("{}/{path}", server.url)})).await;
        assert!(found["source"]["type"] == kind && found["faults"] == json!([]), "{found}");
        assert!(found["layers"].as_array().unwrap().contains(&json!("web")), "{found}");
        assert_cells_meet(&service, &found["source"], [20.0, 30.0]).await;
    }
    let found =
        inspect(&service, json!({"url": format!("{}/service?service=wmts", server.url), "layer": "polar"})).await;
    assert!(found["scene"].is_null() && found["faults"][0].as_str().unwrap().contains("unsupported CRS"), "{found}");
}

/// Tiles over Zurich, from a level down to 9.
fn zurich(first: u32, color: [u8; 4]) -> Vec<(String, Vec<u8>)> {
    (first..=9).map(|z| file(&format!("t/{z}/{}/{}.png", 268 >> (9 - z), 179 >> (9 - z)), solid(color))).collect()
}

#[tokio::test]
async fn a_template_is_followed_to_its_finest_tiles_and_heights_are_told_apart() {
    let service = Service::start();
    for (color, role, kind) in [
        (RED, None, "xyz"),
        ([131, 232, 0, 255], Some("terrain"), "terrarium"),
        ([1, 173, 176, 255], Some("terrain"), "terrainRgb"),
    ] {
        let mock = Mock::start(&zurich(0, color)).await;
        let request = json!({"source": {"url": mock.url("t/{z}/{x}/{y}.png")}, "role": role});
        let found = service.post("v1/inspect", &request).await.expect(200).json();
        assert!(found["source"]["type"] == kind && found["source"]["maximumLevel"] == 9, "{found}");
        assert!(found["levels"] == json!([0, 9]) && lies_around(&found, [8.54, 47.37], 1.0), "{found}");
        match role {
            None => assert_color(&service.picture(plain(found["scene"].clone())).await, MIDDLE, RED),
            Some(_) => assert_eq!(found["scene"]["camera"]["target"][2], 1000.0),
        }
    }
    let found = inspect(&service, json!({"url": Mock::start(&zurich(7, RED)).await.url("t/{z}/{x}/{y}.png")})).await;
    assert!(found["scene"].is_null() && found["faults"][0].as_str().unwrap().contains("minimumLevel"), "{found}");
}

#[test]
fn the_commands_take_a_file_a_folder_or_a_template() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    zurich(7, RED).iter().chain(&city()).for_each(|(path, bytes)| write(folder, &format!("50% #1/{path}"), bytes));
    write(folder, "lake.json", lake().to_string());

    let (is_fine, text) = run(folder, &["inspect", "50% #1/t/{z}/{x}/{y}.png"]);
    assert!(is_fine && text.contains("Levels  7 to 9") && text.contains("Faults  none found"), "{text}");
    let (_, text) = run(
        folder,
        &["inspect", "50% #1", "--assets", ".", "--json", "--with", "maximumScreenSpaceError=4", "--log", "off"],
    );
    let expected = json!({"type": "tileset", "url": "50%25 %231/tileset.json", "maximumScreenSpaceError": 4});
    assert_eq!(serde_json::from_str::<Value>(&text).unwrap()["source"], expected);

    for source in ["50% #1/t", "50% #1/tileset.json", "lake.json"] {
        let (is_fine, text) = run(folder, &["render", source, "-o", "out.png"]);
        assert!(is_fine, "{text}");
        let picture = image::open(folder.join("out.png")).unwrap().into_rgba8();
        let [red, green, ..] = picture[(640, 360)].0;
        assert!(picture.dimensions() == (1280, 720) && red > 150 && green < 80, "{source}: {red}, {green}");
    }
    let (is_fine, text) = run(folder, &["inspect", "none.tif"]);
    assert!(!is_fine && text.contains("none.tif: no such file"), "{text}");
}

#[tokio::test]
async fn the_viewer_adds_any_url_and_flies_there() {
    let (service, mock) = (Service::start(), Mock::start(&zurich(0, RED)).await);
    let session = service.session(plain(json!({}))).await;
    let mut browser = Browser::start().await;
    browser.resize(1000, 600, 1.0).await;
    browser.show(&service.viewer(&session)).await;
    browser.click("[data-panel=add]").await;
    let submit = |url: String| {
        format!(
            "document.getElementById('add-url').value = {}; document.getElementById('add-form').requestSubmit()",
            json!(url)
        )
    };
    browser.run(&submit(mock.url("t/{z}/{x}/{y}.png"))).await;
    let is_there = async || {
        service.camera(&session).await["position"][0].as_f64().is_some_and(|east| (east - 8.789).abs() < 0.001)
    };
    eventually("it flies there", is_there).await;
    assert_color(&service.still(&session).await, MIDDLE, RED);
    browser.run(&submit(mock.url("absent"))).await;
    browser.wait_for("document.getElementById('add-error').textContent.includes('absent: not found')").await;

    service.upload(&session, "lake", lake().to_string()).await.expect(204);
    assert_eq!(browser.run("session.inspect({url: 'upload://lake'})").await["source"]["type"], "geojson");
    let link = service.view_only(&session).await;
    service.post(&format!("{link}/inspect"), &json!({"source": {"url": "upload://lake"}})).await.expect(403);
    browser.close().await;
}

#[tokio::test]
async fn lone_points_sequences_and_tracks_with_a_pause_are_shown_on_the_globe() {
    let service = Service::start();
    let point = |i: i32| json!({"type": "Feature", "geometry": {"type": "Point", "coordinates": [7 * i, 5 * i]}});
    let fix = |hour: u32| format!("<when>2020-01-01T{hour:02}:00:00Z</when><coord>{hour} 0 0</coord>");
    let legs = String::from_iter([1, 8].map(|hour| format!("<Track>{}{}</Track>", fix(hour), fix(hour + 1))));
    let others = [
        format!("{}\n{}\n", point(1), point(2)),
        format!("\u{1e}{}\n\u{1e}{}\n", point(1), point(2)),
        format!("<kml><Placemark><MultiTrack>{legs}</MultiTrack></Placemark></kml>"),
    ];
    for text in (0..12).map(|i| point(i).to_string()).chain(others) {
        let found = inspect(&service, json!({"url": service.keep(&text)})).await;
        assert!(found["scene"].is_object() && found["scene"]["globe"].is_null(), "{text}: {found}");
    }
}
