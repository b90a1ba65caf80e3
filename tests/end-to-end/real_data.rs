//! Public data sets, from the folder in `FARGLOBE_DATA`. `make test-data` runs these.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::fixtures::*;
use crate::support::service::{MIDDLE, Service, position};
use crate::support::*;

fn data() -> PathBuf {
    std::env::var("FARGLOBE_DATA").expect("FARGLOBE_DATA names the folder of data sets").into()
}

fn service() -> Service {
    Service::start_with(&["--assets", data().to_str().unwrap()])
}

#[tokio::test]
#[ignore = "needs FARGLOBE_DATA"]
async fn every_tileset_is_drawn_or_refused_by_name() {
    let service = service();
    let index: Vec<Value> = serde_json::from_slice(&std::fs::read(data().join("index.json")).unwrap()).unwrap();
    let mut drawn = 0;
    for url in index.iter().filter(|entry| entry["kind"] == "tileset").map(|entry| entry["path"].as_str().unwrap()) {
        let object = merged(tileset_at(url), json!({"site": {"maximumScreenSpaceError": 0}}));
        let scene = plain(
            json!({"background": "#010203", "globe": {"show": false}, "camera": {"fit": "site", "heading": 30, "pitch": -40}, "objects": object}),
        );
        let reply = service.render(scene).await;
        if reply.status == 200 {
            // This one's error is 0, so it never needs drawing; CesiumJS agrees.
            assert!(
                url.contains("VectorTile") || count(&reply.picture(), [1, 2, 3, 255]) < 161 * 121,
                "{url} shows nothing"
            );
            drawn += 1;
        } else {
            reply.assert_problem(422, &["not supported in this version"]);
        }
    }
    assert!(drawn >= 43, "{drawn}");
}

#[tokio::test]
#[ignore = "needs FARGLOBE_DATA"]
async fn everest_is_as_high_as_its_survey_and_the_same_cold_and_warm() {
    let service = service();
    let globe = json!({"terrain": terrain_at("terrain/everest/layer.json"), "imagery": [{"type": "xyz", "url": "imagery/everest-xyz/{z}/{x}/{y}.jpg", "maximumLevel": 13}]});
    let from = |camera| json!({"globe": globe, "camera": camera});
    let view = from(json!({"position": [86.82, 27.885, 8000], "heading": 40, "pitch": -12}));
    let cold = service.picture(view.clone()).await;
    // 8,849 m, less what 90 m cells round off.
    let height = position(&service.pick(from(json!({"position": [86.925, 27.988, 10000]})), &[MIDDLE]).await[0])[2];
    assert!((8650.0..8850.0).contains(&height), "{height}");
    assert!(service.picture(view).await == cold);
}

#[tokio::test]
#[ignore = "needs FARGLOBE_DATA"]
async fn tokyo_roofs_are_as_high_as_their_records_say() {
    let scene = json!({"camera": {"position": [139.755, 35.663, 600]}, "objects": tileset_at("tiles3d/tokyo-minato/tileset.json")});
    let pixels: Vec<_> = (0..400).map(|i| [i % 20 * 8, i / 20 * 6]).collect();
    let hits = service().pick(scene, &pixels).await;
    let street_level = |hit: &Value| Some(position(hit)[2] - hit["properties"]["bldg:measuredHeight"].as_f64()?);
    let mut levels: Vec<_> = hits.iter().filter_map(street_level).collect();
    levels.sort_by(f64::total_cmp);
    assert!(levels.len() > 80 && (34.0..44.0).contains(&levels[levels.len() / 2]), "{levels:?}");
}

#[tokio::test]
#[ignore = "needs FARGLOBE_DATA"]
async fn terrain_tiles_from_other_encoders_load() {
    let service = Service::start();
    service.write("layer.json", layer_json(json!({"maxzoom": 0})));
    for name in [
        "9_759_335",
        "tile.metadataavailability",
        "tile.octvertexnormals.unknownext",
        "tile.octvertexnormals.watermask",
    ] {
        service.write(
            "0/0/0.terrain",
            std::fs::read(data().join(format!("terrain/single-tiles/{name}.terrain"))).unwrap(),
        );
        let picture = service.picture(plain(json!({"mode": "2d", "globe": {"terrain": terrain_at("layer.json")}, "camera": {"position": [-90, 0, 2e7]}}))).await;
        assert_eq!(count(&picture, WHITE), 161 * 121, "{name}");
    }
}
