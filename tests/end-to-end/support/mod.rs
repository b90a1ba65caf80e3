//! What the tests share. Expected values come from here and from geometry, never from the product's own crates.

pub mod asset;
pub mod browser;
pub mod cluster;
pub mod data;
pub mod earth;
pub mod fixtures;
pub mod ktx;
pub mod maps;
pub mod mock;
pub mod packages;
pub mod programs;
pub mod proxy;
pub mod rasters;
pub mod scripted;
pub mod service;
pub mod shapes;
pub mod socket;
pub mod stage;
pub mod subtrees;
pub mod tiles;
pub mod voxels;

use std::time::Duration;

use image::RgbaImage;
use serde_json::{Value, json};

pub const RED: [u8; 4] = [255, 0, 0, 255];
pub const GREEN: [u8; 4] = [0, 255, 0, 255];
pub const BLUE: [u8; 4] = [0, 0, 255, 255];
pub const BLACK: [u8; 4] = [0, 0, 0, 255];
pub const WHITE: [u8; 4] = [255; 4];

/// A scene in which colours reach the picture unchanged: a white globe on black, with `members` merged in.
pub fn plain(members: Value) -> Value {
    let mut scene = json!({
        "antialias": "none",
        "environment": {"atmosphere": false, "fog": false, "stars": false, "sun": false, "moon": false},
        "globe": {"imagery": [], "baseColor": "white"},
    });
    json_patch::merge(&mut scene, &members);
    scene
}

pub fn merged(mut value: Value, members: Value) -> Value {
    json_patch::merge(&mut value, &members);
    value
}

pub fn tileset_at(url: &str) -> Value {
    json!({"site": {"type": "tileset", "url": url}})
}

pub fn is_near(a: [u8; 4], b: [u8; 4], tolerance: u8) -> bool {
    a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= tolerance)
}

#[track_caller]
pub fn assert_color(picture: &RgbaImage, [x, y]: [u32; 2], expected: [u8; 4]) {
    let found = picture[(x, y)].0;
    assert!(is_near(found, expected, 3), "pixel {x}, {y} is {found:?}, not {expected:?}");
}

pub fn count(picture: &RgbaImage, color: [u8; 4]) -> usize {
    picture.pixels().filter(|pixel| is_near(pixel.0, color, 3)).count()
}

/// It only keeps a failing test from hanging.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub async fn eventually(what: &str, mut is_true: impl AsyncFnMut() -> bool) {
    for _ in 0..PATIENCE.as_millis() / 20 {
        if is_true().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    panic!("never happened: {what}");
}
