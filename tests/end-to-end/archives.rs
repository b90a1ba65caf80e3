//! Imagery in PMTiles and MBTiles.

use serde_json::{Value, json};

use crate::support::fixtures::*;
use crate::support::maps::{assert_cells_meet, mercator, over};
use crate::support::mock::Mock;
use crate::support::rasters::*;
use crate::support::service::{MIDDLE, Service};
use crate::support::socket::Client;
use crate::support::*;

const WORLD: [f64; 4] = [-180.0, -85.0, 180.0, 85.0];
const PNG: u8 = 2;

/// Level 2, and at level 3 only what lies round 10° E, 50° N.
fn tiles() -> Tiles {
    let ids = (0..16).map(|i| [2, i % 4, i / 4]).chain([[3, 4, 2]]);
    ids.map(|tile| (tile, mercator(256, tile))).collect()
}

fn layer(url: &str) -> Value {
    json!({"type": if url.ends_with(".mbtiles") { "mbtiles" } else { "pmtiles" }, "url": url})
}

#[tokio::test]
async fn pmtiles_is_read_by_ranges_through_leaf_directories() {
    let (service, archive) = (Service::start(), pmtiles(&tiles(), PNG, WORLD, "<a href='x'>Ann</a>"));
    let server = RangeServer::of(archive.clone()).await;
    assert_cells_meet(&service, &layer(&server.url), [10.0, 50.0]).await;
    let ranges = server.ranges();
    assert!(ranges.len() <= 10, "the head, and a leaf and a tile for each of a few: {ranges:?}");
    service.write("a.pmtiles", archive);
    for corner in [[-120.0, -40.0], [170.0, 70.0], [-10.0, 20.0], [100.0, -70.0]] {
        assert_cells_meet(&service, &layer("a.pmtiles"), corner).await;
    }
    let session = service.session(over(&json!([layer("a.pmtiles")]), [0.0; 2])).await;
    Client::join(&service, &session, "").await.event(json!({"type": "credits", "credits": ["Ann"]})).await;
}

#[tokio::test]
async fn mbtiles_is_read_in_each_layout_without_running_its_view() {
    let (service, tiles) = (Service::start(), tiles());
    let endless_view = "CREATE VIEW tiles AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) \
                        SELECT max(i) zoom_level, 0 tile_column, 0 tile_row, 0 tile_data FROM n";
    let split = |places, pictures, key| {
        format!(
            "CREATE TABLE {places} AS SELECT zoom_level, tile_column, tile_row, rowid {key} FROM given; \
             CREATE TABLE {pictures} AS SELECT rowid {key}, tile_data FROM given; {endless_view}"
        )
    };
    let from_north = format!("{FLAT_TILES}; UPDATE tiles SET tile_row = (1 << zoom_level) - 1 - tile_row");
    for (name, metadata, statements) in [
        ("flat", ("maxzoom", "0"), FLAT_TILES.into()),
        ("map", ("bounds", "0,0,0,0"), split("map", "images", "tile_id")),
        ("shallow", ("format", "png"), split("tiles_shallow", "tiles_data", "tile_data_id")),
        ("north", ("scheme", "xyz"), from_north),
    ] {
        service.write(&format!("{name}.mbtiles"), mbtiles(&tiles, &[metadata], &statements));
        assert_cells_meet(&service, &layer(&format!("{name}.mbtiles")), [10.0, 40.0]).await;
    }
    let mock = Mock::start(&[file("a.mbtiles", mbtiles(&tiles, &[], FLAT_TILES))]).await;
    assert_cells_meet(&service, &layer(&mock.url("a.mbtiles")), [-70.0, -30.0]).await;
    service.write("view.mbtiles", mbtiles(&tiles, &[], endless_view));
    service.render(over(&json!([layer("view.mbtiles")]), [0.0; 2])).await.assert_problem(422, &["no plain table"]);
}

#[tokio::test]
async fn an_archive_is_drawn_within_its_bounds() {
    let (service, tiles) = (Service::start(), vec![([0; 3], solid(RED))]);
    service.write("a.pmtiles", pmtiles(&tiles, PNG, [10.0, 40.0, 20.0, 50.0], ""));
    service.write("a.mbtiles", mbtiles(&tiles, &[("bounds", "10, 40, 20, 50")], FLAT_TILES));
    for url in ["a.pmtiles", "a.mbtiles"] {
        let picture = service.picture(over(&json!([layer(url)]), [10.5, 45.0])).await;
        assert_color(&picture, MIDDLE, RED);
        assert_color(&picture, [MIDDLE[0] - 9, MIDDLE[1]], WHITE);
    }
}

#[tokio::test]
async fn what_cannot_be_drawn_is_named() {
    let service = Service::start();
    let (vectors, sound) = (vec![([0; 3], gzip(b"\x1a\x05layer"))], pmtiles(&tiles(), PNG, WORLD, ""));
    let mut one_bad = tiles();
    one_bad[16].1 = b"rubbish".into();
    for (url, bytes, words) in [
        ("a.pmtiles", pmtiles(&vectors, 1, WORLD, ""), "holds vector tiles"),
        ("a.mbtiles", mbtiles(&vectors, &[("format", "pbf")], FLAT_TILES), "holds vector tiles"),
        ("b.mbtiles", mbtiles(&vectors, &[], FLAT_TILES), "holds vector tiles"),
        ("c.mbtiles", mbtiles(&tiles(), &[("crs", "EPSG:27700")], FLAT_TILES), "(EPSG:27700) is not supported"),
        ("d.mbtiles", mbtiles(&Vec::new(), &[], FLAT_TILES), "holds no tiles"),
        ("e.mbtiles", mbtiles(&one_bad, &[], FLAT_TILES), "e.mbtiles/3/4/2"),
        ("b.pmtiles", sound[..sound.len() - 9].into(), "cut short"),
        ("c.pmtiles", b"PM\x02\0 and more".into(), "PMTiles version 2"),
        ("d.pmtiles", b"<html>".into(), "neither a PMTiles nor an MBTiles"),
    ] {
        service.write(url, bytes);
        let reply = service.render(over(&json!([layer(url)]), [10.0, 50.0])).await;
        reply.assert_problem(422, &["globe.imagery[0].url", url, words]);
    }
}

#[tokio::test]
async fn an_archive_of_one_fine_level_is_shrunk_for_a_distant_view() {
    let service = Service::start();
    // 11.25° from Greenwich, and as far north on the map. Its diagonal quarters are alike.
    let (red, blue) = (solid(RED), solid(BLUE));
    let tile = |i: u32| {
        ([10, 512 + i % 32, 480 + i / 32], if (i % 32 < 16) == (i / 32 < 16) { red.clone() } else { blue.clone() })
    };
    service
        .write("fine.mbtiles", mbtiles(&(0..1024).map(tile).collect(), &[("bounds", "0,0,11.25,11.17")], FLAT_TILES));
    let picture = service.picture(over(&json!([layer("fine.mbtiles")]), [5.625, 5.6])).await;
    for (pixel, color) in [([60, 40], RED), ([100, 40], BLUE), ([60, 80], BLUE), ([100, 80], RED), ([20, 60], WHITE)] {
        assert_color(&picture, pixel, color);
    }
}
