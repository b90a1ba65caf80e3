//! The gallery, the examples and the tutorial, run as they are written.

use std::path::{Path, PathBuf};
use std::process::Command;

use image::RgbImage;
use image::imageops::thumbnail;
use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::service::{Service, position};
use crate::support::*;

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn read(path: &str) -> String {
    std::fs::read_to_string(in_repository(path)).unwrap()
}

fn gallery_request(name: &str) -> Value {
    serde_json::from_str(&read(&format!("examples/gallery/{name}.json"))).unwrap()
}

fn gallery_names() -> Vec<String> {
    let paths = std::fs::read_dir(in_repository("examples/gallery")).unwrap().map(|entry| entry.unwrap().path());
    let scenes = paths.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
    let mut names = Vec::from_iter(scenes.map(|path| path.file_stem().unwrap().to_str().unwrap().to_owned()));
    names.sort();
    names
}

/// Between the means of blocks of 10 pixels, which hide how a driver draws edges but not a missing label.
fn greatest_difference(a: &RgbImage, b: &RgbImage) -> u8 {
    assert_eq!(a.dimensions(), b.dimensions());
    let [a, b] = [a, b].map(|picture| thumbnail(picture, picture.width() / 10, picture.height() / 10));
    a.iter().zip(b.iter()).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

/// Runs it in the service's assets, and gives what it printed.
fn run(service: &Service, command: &mut Command) -> String {
    command.env("FARGLOBE_URL", service.url.trim_end_matches('/')).env("no_proxy", "*");
    let output = command.current_dir(service.folder.path().join("assets")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn written(service: &Service, name: &str) -> image::RgbaImage {
    image::open(service.folder.path().join("assets").join(name)).unwrap().into_rgba8()
}

#[tokio::test]
async fn each_scene_of_the_gallery_gives_its_picture_and_is_listed() {
    let service = Service::start_with(&[]);
    let mut served: Vec<String> = serde_json::from_slice(&service.get("gallery/index.json").await.body).unwrap();
    served.sort();
    assert_eq!(served, gallery_names());
    let (index, mut stale) = (read("examples/README.md"), Vec::new());
    for name in served {
        assert!(index.contains(&format!("(gallery/{name}.jpg)](gallery/{name}.json)")), "the index lacks {name}");
        let reply = service.post("v1/render", &merged(gallery_request(&name), json!({"format": "jpeg"}))).await;
        assert_eq!(reply.expect(200).header("farglobe-complete"), "true", "{name}");
        let kept = std::fs::read(in_repository(&format!("examples/gallery/{name}.jpg"))).unwrap();
        assert!(kept.len() < 40_000, "{name}.jpg is built into the binary, and has {} bytes", kept.len());
        let [drawn, kept] = [reply.body, kept].map(|bytes| image::load_from_memory(&bytes).unwrap().into_rgb8());
        let difference = greatest_difference(&drawn, &kept);
        if difference > 16 {
            stale.push((name, difference));
        }
    }
    assert!(stale.is_empty(), "run `make gallery`, and look at {stale:?}");
}

#[tokio::test]
async fn the_viewer_opens_scenes_of_the_gallery() {
    let service = Service::start_with(&[]);
    let session = service.session(json!({"background": "red"})).await;
    let mut browser = Browser::start().await;
    browser.resize(1000, 600, 1.0).await;
    browser.show(&service.viewer(&session)).await;
    browser.click("[data-panel=gallery]").await;
    let shown = "[...document.querySelectorAll('#examples img')].filter((it) => it.naturalWidth === 480).length";
    browser.wait_for(&format!("{shown} === {}", gallery_names().len())).await;
    for name in ["flat-map", "solids"] {
        browser.click(&format!("#examples [name={name}]")).await;
        let scene = gallery_request(name)["scene"].clone();
        eventually(name, async || service.get(&format!("{session}/scene")).await.json() == scene).await;
    }
    browser.wait_for("session.frame.exact && session.frame.camera.position[2] < 200").await;
    assert_eq!(browser.run("document.getElementById('gallery-error').textContent").await, "");
    browser.close().await;
}

#[test]
fn the_curl_example_works() {
    let service = Service::start();
    let printed = run(&service, &mut Command::new(in_repository("examples/requests.sh")));
    let [longitude, latitude, _] = position(&serde_json::from_str::<Value>(&printed).unwrap()["hits"][0]);
    assert!((longitude - 10.0).abs() < 0.1 && (latitude - 46.0).abs() < 0.1, "{printed}");
    for name in ["alps.png", "night.jpg"] {
        assert_eq!(written(&service, name).dimensions(), (640, 360));
    }
}

#[test]
fn the_python_example_works() {
    let service = Service::start();
    let printed = run(&service, &mut Command::new(in_repository("examples/session.py")));
    assert_eq!(printed, "Lisbon\nNairobi\nTokyo\n");
    for name in printed.lines() {
        let tomato = [255, 99, 71, 255];
        assert_color(&written(&service, &format!("{name}.png")), [320, 180], tomato);
    }
}

#[test]
fn the_commands_of_the_tutorial_work() {
    let (service, tutorial) = (Service::start(), read("docs/tutorial.md"));
    let blocks = tutorial.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let script = String::from_iter(blocks.filter(|block| !block.starts_with("farglobe serve")))
        .replace("localhost:8080/", service.url.trim_start_matches("http://"))
        .replace("farglobe render", concat!("'", env!("CARGO_BIN_EXE_farglobe"), "' render"));
    let printed = run(&service, Command::new("sh").args(["-ec", &script]));
    assert!(printed.matches("\"detail\"").count() == 1 && printed.contains("camera.pich"), "{printed}");

    let [rendered, served, pinned, lakes] =
        ["alps", "served", "pinned", "lakes"].map(|name| written(&service, &format!("{name}.png")));
    assert!(rendered == served);
    let royal_blue = [65, 105, 225, 255];
    let [none, one, four] = [served, pinned, lakes].map(|picture| count(&picture, royal_blue));
    assert!(none < 50 && one > 200 && four > 3 * one, "pins cover {none}, {one} and {four} pixels");
}

#[test]
fn each_crate_uses_only_those_above_it_in_the_architecture_and_one_uses_wgpu() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let folders =
        include_str!("../../ARCHITECTURE.md").lines().filter_map(|row| row.strip_prefix("| `")?.split('`').next());
    let mut above = Vec::new();
    for folder in folders.take_while(|&folder| folder != "server") {
        let (manifest, name) = (
            std::fs::read_to_string(root.join(folder).join("Cargo.toml")).unwrap(),
            folder.rsplit('/').next().unwrap(),
        );
        for used in manifest.lines().filter_map(|line| line.strip_prefix("farglobe-")?.split(['.', ' ']).next()) {
            assert!(above.contains(&used), "{name} uses {used}");
        }
        assert_eq!(manifest.contains("\nwgpu"), name == "render", "{name}");
        above.push(name);
    }
    assert_eq!(above.len(), root.join("server/crates").read_dir().unwrap().count() + 1);
}
