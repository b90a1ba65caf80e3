//! Quantized-mesh terrain.

use serde_json::{Value, json};

use crate::support::fixtures::*;
use crate::support::mock::{Answer, Mock};
use crate::support::service::{MIDDLE, Service, position};
use crate::support::*;

fn plateau(height: f64) -> Vec<u8> {
    terrain_tile(|_, _| height, &[])
}

fn block(x: u32, y: u32) -> Value {
    json!({"startX": x, "endX": x, "startY": y, "endY": y})
}

fn above(mode: &str, url: &str, [longitude, latitude]: [f64; 2]) -> Value {
    plain(
        json!({"mode": mode, "globe": {"terrain": terrain_at(url)}, "camera": {"position": [longitude, latitude, 9000]}}),
    )
}

/// From above a post that every level shares, so that no triangle's sag comes into it.
async fn height_at(service: &Service, mode: &str, url: &str, place: [f64; 2]) -> f64 {
    position(&service.pick(above(mode, url, place), &[MIDDLE]).await[0])[2].round()
}

#[tokio::test]
async fn listed_tiles_are_used_and_the_rest_is_upsampled_in_every_mode() {
    let service = Service::start();
    service.write_all(&[
        file("t/layer.json", layer_json(json!({"available": [[block(0, 0), block(1, 0)], [block(2, 1)]]}))),
        file("t/0/1/0.terrain", gzip(&terrain_tile(|u, _| 4000.0 * u, &[]))),
        file("t/1/2/1.terrain", plateau(5000.0)),
        file("t/1/3/1.terrain", "not listed, so never read"),
    ]);
    for mode in ["3d", "columbus", "2d"] {
        assert_eq!(height_at(&service, mode, "t/layer.json", [45.0, 45.0]).await, 5000.0, "{mode}");
        assert!((height_at(&service, mode, "t", [135.0, 45.0]).await - 3000.0).abs() <= 1.0, "{mode}");
        assert_eq!(height_at(&service, mode, "t/", [-90.0, 0.1]).await, 0.0, "a missing level 0 is the ellipsoid");
    }
}

#[tokio::test]
async fn tiles_can_list_what_lies_below_them() {
    let service = Service::start();
    let metadata = json!({"available": [[block(2, 1)], [block(4, 2)]]}).to_string();
    let extension = [&(metadata.len() as u32).to_le_bytes()[..], metadata.as_bytes()].concat();
    let layer = json!({"metadataAvailability": 10, "extensions": ["metadata"], "version": "1.2.3", "tiles": ["{z}/{x}/{y}.terrain?v={version}"]});
    let mock = Mock::start(&[
        file("layer.json", layer_json(layer)),
        file("0/1/0.terrain", terrain_tile(|_, _| 1000.0, &[(99, vec![7; 5]), (4, extension)])),
        file("1/2/1.terrain", plateau(2000.0)),
        file("2/4/2.terrain", plateau(3000.0)),
    ])
    .await;
    for (place, height) in [([22.5, 22.5], 3000.0), ([67.5, 22.5], 2000.0), ([135.0, 45.0], 1000.0)] {
        assert_eq!(height_at(&service, "3d", &mock.url("layer.json?key=k"), place).await, height);
    }
    let mut requests = mock.requests();
    requests.sort();
    let tiles = ["0/0/0", "0/1/0", "1/2/1", "2/4/2"].map(|tile| format!("{tile}.terrain?v=1.2.3&key=k"));
    assert_eq!(requests[..requests.len() - 1], tiles);
    assert!(mock.shared.seen.lock()[1].1["accept"].to_str().unwrap().contains("extensions=metadata"));
}

#[tokio::test]
async fn with_no_list_a_branch_ends_at_its_first_missing_tile() {
    let service = Service::start();
    let files = [
        file("layer.json", layer_json(json!({"scheme": "slippyMap"}))),
        file("0/1/0.terrain", plateau(1000.0)),
        file("1/2/0.terrain", plateau(2000.0)),
    ];
    let mock = Mock::start(&files).await;
    assert_eq!(height_at(&service, "3d", &mock.url("layer.json"), [22.5, 22.5]).await, 2000.0);
    assert!(!mock.requests().iter().any(|path| path.starts_with('3')));
}

#[tokio::test]
async fn skirts_close_the_gap_between_tiles() {
    let service = Service::start();
    service.write_all(&[
        file("layer.json", layer_json(json!({}))),
        file("0/0/0.terrain", plateau(1000.0)),
        file("0/1/0.terrain", plateau(1150.0)),
    ]);
    let camera = json!({"target": [0, 0, 1000], "range": 20000, "heading": 80, "pitch": -30, "frustum": {"fov": 20}});
    let scene = plain(json!({"mode": "columbus", "globe": {"terrain": terrain_at("layer.json")}, "camera": camera}));
    assert_eq!(count(&service.picture(scene).await, WHITE), 161 * 121);
}

#[tokio::test]
async fn normals_light_the_slopes() {
    let service = Service::start();
    // At the equinox noon the sun is along +x, so these normals face it and turn from it.
    for (packed, grey) in [([255, 128], 255), ([0, 128], 77)] {
        service.write("layer.json", layer_json(json!({"extensions": ["octvertexnormals"]})));
        service.write("0/1/0.terrain", terrain_tile(|_, _| 0.0, &[(1, packed.repeat(33 * 33))]));
        let scene = merged(
            above("3d", "layer.json", [45.0, 0.0]),
            json!({"time": "2025-03-20T12:07:00Z", "globe": {"lighting": true}}),
        );
        assert_color(&service.picture(scene).await, MIDDLE, [grey, grey, grey, 255]);
    }
}

#[tokio::test]
async fn terrain_hides_what_lies_beneath_it_except_on_the_map() {
    let service = Service::start();
    service.write_all(&site(RED));
    service.write_all(&[file("layer.json", layer_json(json!({}))), file("0/1/0.terrain", plateau(100.0))]);
    let scene = |mode| {
        plain(
            json!({"mode": mode, "globe": {"terrain": terrain_at("layer.json")}, "camera": over_site(), "objects": tileset_at("site.json")}),
        )
    };
    assert_color(&service.picture(scene("columbus")).await, MIDDLE, WHITE);
    assert!(service.pick(scene("columbus"), &[MIDDLE]).await[0]["object"].is_null());
    assert_color(&service.picture(scene("2d")).await, MIDDLE, RED);
}

#[tokio::test]
async fn broken_terrain_is_an_error() {
    let service = Service::start();
    let mock = Mock::start(&[
        file("layer.json", layer_json(json!({}))),
        file("old.json", layer_json(json!({"format": "heightmap-0.9"}))),
    ])
    .await;
    let render = async |name| service.render(above("3d", &mock.url(name), [45.0, 45.0])).await;
    render("old.json").await.assert_problem(422, &["globe.terrain.url", "heightmap-0.9"]);
    mock.set("0/1/0.terrain", Answer::Status(403));
    render("layer.json").await.assert_problem(502, &["0/1/0.terrain", "403"]);
    mock.set("0/1/0.terrain", Answer::Bytes(plateau(1.0)[..500].into()));
    render("layer.json").await.assert_problem(422, &["0/1/0.terrain", "cut short"]);
}
