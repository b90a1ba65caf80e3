//! One scene from many cameras.

use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::data::unzipped;
use crate::support::mock::{Answer, Mock};
use crate::support::programs::Running;
use crate::support::service::{MIDDLE, Service, farglobe, request, signal, write};
use crate::support::*;

fn site() -> Value {
    let objects =
        json!({"crate": {"type": "box", "position": [8.5, 47, 5], "dimensions": [40, 20, 10], "color": "red"}});
    plain(json!({"objects": objects, "camera": {"target": [8.5, 47], "range": 90, "pitch": -40}}))
}

fn batch(folder: &Path, arguments: &str) -> Command {
    let mut command = farglobe();
    command.args(["batch", "request.json", "-o", "out"]).args(arguments.split_whitespace()).current_dir(folder);
    command
}

/// Whether it succeeded, and what it printed.
fn run(folder: &Path, arguments: &str) -> (bool, String) {
    let output = batch(folder, arguments).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[track_caller]
fn assert_runs(folder: &Path, arguments: &str, summary: &str) {
    let (succeeded, printed) = run(folder, arguments);
    assert!(succeeded && printed.starts_with(summary), "{printed}");
}

fn names(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten();
    let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.retain(|name| name != ".farglobe");
    names.sort();
    names
}

#[tokio::test]
async fn each_view_gives_the_files_of_its_still_and_a_bad_one_spoils_no_other() {
    let service = Service::start();
    let wanted = json!({"outputs": ["color", "depth"], "dataFormat": "npy"});
    let views = json!([
        {"name": "above", "camera": {"position": [8.5, 47, 120]}},
        {"name": "lost", "position": [8.5, 99]},
        {"heading": 90, "time": "2025-01-01T00:00:00Z"},
        {"name": "ABOVE"},
    ]);
    let body = merged(request(site()), wanted.clone());
    let reply = service.post("v1/render", &merged(body.clone(), json!({"views": views}))).await;
    assert!(
        reply.expect(200).header("farglobe-complete") == "false" && reply.header("farglobe-missing").contains("lost")
    );
    let files = unzipped(&reply.body);
    assert_eq!(files.len(), 7, "{:?}", files.keys());
    let above = json!({"position": [8.5, 47, 120], "target": null, "range": null, "pitch": null});
    for (name, camera) in [("above", above), ("000002", json!({"heading": 90}))] {
        let still = service.post("v1/render", &merged(body.clone(), json!({"scene": {"camera": camera}}))).await;
        for (own, bytes) in unzipped(&still.expect(200).body) {
            assert!(files[&format!("{name}.{own}")] == bytes, "{name}.{own}");
        }
    }
    let failures =
        serde_json::Deserializer::from_slice(&files["failures.jsonl"]).into_iter::<Value>().map(Result::unwrap);
    let details = Vec::from_iter(failures.map(|failure| failure["detail"].as_str().unwrap().to_owned()));
    assert!(details[0].contains("earlier row") && details[1].contains("camera.position"), "{details:?}");

    let with = async |views: Value| service.post("v1/render", &merged(request(site()), json!({"views": views}))).await;
    assert_eq!(
        Vec::from_iter(unzipped(&with(json!("heading\n1,5\n2")).await.body).into_keys()),
        ["000000.png", "000001.png"]
    );
    with(json!([{"pitch": 999}])).await.assert_problem(422, &["every view failed", "pitch"]);
    with(json!([])).await.assert_problem(422, &["views", "no rows"]);
    with(json!(format!("roll{}", "\n1".repeat(100_001)))).await.assert_problem(422, &["views", "100000"]);
}

#[tokio::test]
async fn a_spreadsheets_file_fills_a_folder_and_its_names_stay_inside() {
    let service = Service::start();
    let folder = service.folder.path();
    write(folder, "request.json", merged(request(site()), json!({"format": "jpeg"})).to_string());
    let outside = folder.join("absolute").display().to_string();
    let sheet = format!(
        "\u{feff}Name;Lon;Lat;Range;Heading\r\nZürich;8,5;47;90;22,5\r\n;;;;\r\n../up;8;47;;\r\n{outside};8;47;;\r\nfar;8;47;1.500;\r\n"
    );
    write(folder, "cameras.csv", Vec::from_iter(sheet.encode_utf16().flat_map(u16::to_le_bytes)));
    let (succeeded, printed) = run(folder, "cameras.csv");
    assert!(!succeeded && printed.starts_with("1 made, 0 there already, 3 failed"), "{printed}");
    assert!(printed.contains("(line 6): range: \"1.500\" could be 1.5 or 1500"), "{printed}");
    assert_eq!(names(folder), ["assets", "cameras.csv", "out", "request.json"]);
    assert_eq!(names(&folder.join("out")), ["Zürich.jpg", "failures.jsonl"]);
    let still = json!({"format": "jpeg", "scene": {"camera": {"heading": 22.5, "pitch": null}}});
    let still = service.post("v1/render", &merged(request(site()), still)).await;
    assert!(std::fs::read(folder.join("out/Zürich.jpg")).unwrap() == still.body);

    write(folder, "cameras.csv", "name,lon,lat,range,heading\nZürich,8.5,47,90,22.5\nfar,8,47,1500,\n");
    assert_runs(folder, "cameras.csv", "1 made, 1 there already, 0 failed");
    assert_eq!(names(&folder.join("out")), ["Zürich.jpg", "far.jpg"]);
}

#[test]
fn shards_share_the_rows_and_only_what_is_lacking_or_changed_is_made_again() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, rows) = (folder.path(), String::from_iter((0..7).map(|i| format!("{{\"heading\": {i}}}\n"))));
    write(folder, "request.json", request(site()).to_string());
    write(folder, "rows.jsonl", &rows);
    assert_runs(folder, "rows.jsonl --shard 0/2", "3 made");
    assert_runs(folder, "rows.jsonl --shard 1/2", "4 made");
    assert_eq!(names(&folder.join("out")), Vec::from_iter((0..7).map(|i| format!("{i:06}.png"))));
    std::fs::remove_file(folder.join("out/000001.png")).unwrap();
    write(folder, "out/000002.png", "cut short");
    write(folder, "rows.jsonl", rows.replace('6', "60"));
    assert_runs(folder, "rows.jsonl", "3 made, 4 there already");
    assert_runs(folder, "rows.jsonl --overwrite --shard 0/7", "1 made, 0 there already");
    assert!(!run(folder, "rows.jsonl --shard 2/2").0);

    let flight = json!({"format": "mp4", "flight": {"fps": 2, "keyframes": [{"at": 0}, {"at": 1, "orbit": 90}]}});
    write(folder, "request.json", merged(request(site()), flight).to_string());
    assert_runs(folder, "", "3 made, 0 there already");
}

#[test]
fn only_the_rows_that_show_a_changed_or_a_new_file_are_made_again() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let imagery = json!([{"type": "xyz", "url": "t/{z}/{x}/{y}.png", "tiling": "geographic", "maximumLevel": 1}]);
    write(folder, "request.json", request(plain(json!({"globe": {"imagery": imagery}}))).to_string());
    // The middles of the tiles 1/0/0 and 1/3/1.
    write(folder, "rows.csv", "name,lon,lat,height\nwest,-135,45,9000\neast,135,-45,9000\n");
    let paint = |tile: &str, color| write(folder, &format!("t/{tile}.png"), fixtures::solid(color));
    let seen = |name: &str| image::open(folder.join(format!("out/{name}.png"))).unwrap().into_rgba8();
    let [red, green, blue] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]];
    ["0/0/0", "0/1/0", "1/0/0"].into_iter().for_each(|tile| paint(tile, red));
    assert_runs(folder, "rows.csv", "2 made");
    assert_runs(folder, "rows.csv", "0 made, 2 there already");
    for (tile, name, color) in [("1/0/0", "west", green), ("1/3/1", "east", blue)] {
        paint(tile, color);
        assert_runs(folder, "rows.csv", "1 made, 1 there already");
        assert_color(&seen(name), MIDDLE, color);
    }
}

#[test]
fn an_archive_that_lacks_a_view_is_written_and_the_command_fails() {
    let folder = tempfile::tempdir().unwrap();
    let render = |views: Value| {
        write(folder.path(), "request.json", merged(request(site()), json!({"views": views})).to_string());
        let mut command = farglobe();
        let output = command.args(["render", "request.json", "-o", "out.zip"]).current_dir(&folder).output().unwrap();
        let files = unzipped(&std::fs::read(folder.path().join("out.zip")).unwrap());
        (output.status.success(), Vec::from_iter(files.into_keys()).join(" "))
    };
    assert_eq!(render(json!([{"pitch": -9}])), (true, "000000.png".into()));
    assert_eq!(render(json!([{"pitch": -9}, {"pitch": 999}])), (false, "000000.png failures.jsonl".into()));
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn an_interrupted_batch_leaves_whole_files_and_goes_on_from_there() {
    for name in ["INT", "KILL"] {
        let (folder, mock) = (tempfile::tempdir().unwrap(), Mock::start(&[]).await);
        let (folder, out) = (folder.path(), folder.path().join("out"));
        // Only the row that looks at the tileset's one tile waits for it.
        let root = json!({"boundingVolume": {"region": [0, 0, 1e-5, 1e-5, 0, 9]}, "geometricError": 0, "content": {"uri": "tile.json"}});
        let tileset =
            |root: Value| json!({"asset": {"version": "1.1"}, "geometricError": 999, "root": root}).to_string();
        mock.set("tileset.json", Answer::Bytes(tileset(root.clone()).into()));
        mock.set("tile.json", Answer::Never);
        write(
            folder,
            "request.json",
            request(plain(json!({"objects": tileset_at(&mock.url("tileset.json"))}))).to_string(),
        );
        write(folder, "rows.csv", "lon,lat,height\n0,0,200\n8,47,200\n9,47,200\n10,47,200\n11,47,200\n12,47,200\n");
        let mut running = Running(batch(folder, "rows.csv").stderr(Stdio::null()).spawn().unwrap());
        let receipts = || names(&out.join(".farglobe")).iter().filter(|name| name.ends_with(".json")).count();
        eventually("the others are made", async || receipts() == 5 && mock.hanging() == 1).await;
        signal(&running.0, name);
        assert!(!running.0.wait().unwrap().success());
        assert!(names(&out).iter().all(|name| image::open(out.join(name)).is_ok()) && names(&out).len() == 5);

        mock.set("tile.json", Answer::Bytes(tileset(merged(root, json!({"content": null}))).into()));
        assert_runs(folder, "rows.csv", "1 made, 5 there already");
    }
}

#[tokio::test]
async fn a_bare_place_is_looked_at_and_a_shorter_flight_leaves_no_old_frames() {
    let (service, folder) = (Service::start(), tempfile::tempdir().unwrap());
    let folder = folder.path();
    write(folder, "rows.csv", "# From the survey\nname,lat,lon\nit,47.0001,8.5\n");
    write(folder, "request.json", request(site()).to_string());
    assert_runs(folder, "rows.csv", "1 made");
    let still = service.render(merged(site(), json!({"camera": {"target": [8.5, 47.0001]}}))).await;
    assert!(std::fs::read(folder.join("out/it.png")).unwrap() == still.body);
    assert_runs(folder, "rows.csv --source a=http://127.0.0.1:9/new", "1 made");
    write(folder, "request.json", request(json!({})).to_string());
    assert!(run(folder, "rows.csv").1.contains("(line 3): longitude, latitude: need a height or a range"));

    write(folder, "rows.csv", "name,heading\n000007,1\n");
    assert_runs(folder, "rows.csv", "1 made");
    for seconds in [2, 1] {
        let flight = json!({"flight": {"fps": 1, "keyframes": [{"at": 0}, {"at": seconds, "orbit": 90}]}});
        write(folder, "request.json", merged(request(site()), flight).to_string());
        assert!(run(folder, "").0);
    }
    assert_eq!(names(&folder.join("out")), ["000000.png", "000001.png", "000007.png", "it.png"]);
}

#[tokio::test]
async fn a_partial_batch_asks_again_for_what_it_lacked() {
    let (service, mock) = (Service::start(), Mock::start(&[]).await);
    mock.set("0/0/0.png", Answer::Then([Answer::Status(403), Answer::Bytes(fixtures::solid(RED))].into()));
    let layer = json!({"type": "xyz", "url": mock.url("{z}/{x}/{y}.png"), "maximumLevel": 0});
    let views = Vec::from_iter((0..24).map(|heading| json!({"heading": heading})));
    let body =
        merged(request(plain(json!({"globe": {"imagery": [layer]}}))), json!({"views": views, "onError": "partial"}));
    let files = unzipped(&service.post("v1/render", &body).await.expect(200).body);
    assert!(str::from_utf8(&files["failures.jsonl"]).unwrap().lines().count() <= 4);
    assert_color(&image::load_from_memory(&files["000023.png"]).unwrap().into(), MIDDLE, RED);
}
