//! Terrain from grids of heights: heightmaps, pictures and GeoTIFF.

use std::f64::consts::TAU;

use serde_json::{Value, json};

use crate::support::earth::A;
use crate::support::fixtures::*;
use crate::support::mock::Mock;
use crate::support::rasters::*;
use crate::support::service::{MIDDLE, Service, position};
use crate::support::*;

const SHEET: ([f64; 4], [u32; 2]) = ([9.9, 49.9, 10.1, 50.1], [200, 200]);
const PLACES: [[f64; 2]; 3] = [[10.0, 50.0], [9.9371, 50.0523], [10.0612, 49.9468]];

/// From close enough for the finest data.
async fn height_at(service: &Service, terrain: &Value, [longitude, latitude]: [f64; 2]) -> f64 {
    let camera = json!({"position": [longitude, latitude, 9000], "frustum": {"type": "orthographic", "width": 100}});
    position(&service.pick(plain(json!({"globe": {"terrain": terrain}, "camera": camera})), &[MIDDLE]).await[0])[2]
}

async fn assert_heights(service: &Service, terrain: &Value, places: &[[f64; 2]], expected: impl Fn([f64; 2]) -> f64) {
    for &place in places {
        let found = height_at(service, terrain, place).await;
        assert!((found - expected(place)).abs() < 1.0, "{terrain} at {place:?}: {found} is not {}", expected(place));
    }
}

fn hills([longitude, latitude]: [f64; 2]) -> f64 {
    2000.0 + 400.0 * (longitude * 40.0).sin() + 300.0 * (latitude * 50.0).cos()
}

/// Gentle enough for a coarse tile to hold, and the same on both sides of the antimeridian.
fn swell([longitude, latitude]: [f64; 2]) -> f64 {
    3000.0 + 2000.0 * longitude.to_radians().sin() + 20.0 * latitude
}

/// `border` pixels all round belong to the neighbours.
fn picture_of(
    kind: &str,
    [side, border]: [u32; 2],
    [level, column, row]: [u32; 3],
    height: impl Fn([f64; 2]) -> f64,
) -> Vec<u8> {
    let turns = |tile: u32, pixel: u32| {
        (f64::from(tile * side + pixel) + 0.5 - f64::from(border)) / f64::from(side << level) - 0.5
    };
    png(side + 2 * border, |x, y| {
        let height = height([turns(column, x) * 360.0, (-turns(row, y) * TAU).sinh().atan().to_degrees()]);
        let code = if kind == "terrarium" { (height + 32_768.0) * 256.0 } else { (height + 10_000.0) * 10.0 };
        ((code.round() as u32) << 8 | 255).to_be_bytes()
    })
}

fn heightmap([level, column, row_from_south]: [u32; 3], children: u8, height: impl Fn([f64; 2]) -> f64) -> Vec<u8> {
    let degrees = |tile: u32, post: u32| f64::from(tile * 64 + post) * 180.0 / f64::from(64 << level);
    let posts =
        (0..65 * 65).map(|i| height([degrees(column, i % 65) - 180.0, degrees(row_from_south, 64 - i / 65) - 90.0]));
    posts.flat_map(|height| (((height + 1000.0) * 5.0).round() as u16).to_le_bytes()).chain([children, 0]).collect()
}

#[tokio::test]
async fn heightmaps_follow_their_child_masks_with_or_without_a_layer_json() {
    let service = Service::start();
    let (north_west, south_east) = (4, 2);
    let mock = Mock::start(&[
        file("t/layer.json", layer_json(json!({"format": "heightmap-1.0"}))),
        file("t/0/1/0.terrain", gzip(&heightmap([0, 1, 0], north_west | south_east, swell))),
        file("t/1/2/1.terrain", heightmap([1, 2, 1], 0, |place| swell(place) + 500.0)),
    ])
    .await;
    for kind in ["heightmap", "quantizedMesh"] {
        let terrain = json!({"type": kind, "url": mock.url("t")});
        assert_heights(&service, &terrain, &PLACES, |place| swell(place) + 500.0).await;
        assert_heights(&service, &terrain, &[[133.3, 21.0], [101.0, -44.4]], swell).await;
        assert_heights(&service, &terrain, &[[-20.0, 10.0]], |_| 0.0).await;
    }
    let is_unlisted = |path: &String| ["t/1/3/1", "t/1/2/0", "t/2/"].iter().any(|start| path.starts_with(start));
    assert!(!mock.requests().iter().any(is_unlisted), "{:?}", mock.requests());
    service.write("bare/0/1/0.terrain", heightmap([0, 1, 0], 0, swell));
    assert_heights(&service, &json!({"type": "heightmap", "url": "bare"}), &PLACES[..1], swell).await;
}

#[tokio::test]
async fn pictures_give_heights_from_templates_and_archives_and_fall_back_to_coarser_levels() {
    let service = Service::start();
    for (kind, size) in [("terrarium", [256, 0]), ("terrainRgb", [512, 1])] {
        let tiles = vec![
            ([0; 3], picture_of(kind, size, [0; 3], swell)),
            ([9, 270, 173], picture_of(kind, size, [9, 270, 173], hills)),
        ];
        tiles.iter().for_each(|([z, x, y], bytes)| service.write(&format!("{kind}/{z}/{x}/{y}.png"), bytes));
        service.write(&format!("{kind}.pmtiles"), pmtiles(&tiles, 2, [-180.0, -85.0, 180.0, 85.0], ""));
        service.write(&format!("{kind}.mbtiles"), mbtiles(&tiles, &[], FLAT_TILES));
        for ending in ["/{z}/{x}/{y}.png", ".pmtiles", ".mbtiles"] {
            let terrain = json!({"type": kind, "url": format!("{kind}{ending}")});
            assert_heights(&service, &terrain, &PLACES[..2], hills).await;
            assert_heights(&service, &terrain, &[[179.99, -20.0]], swell).await;
        }
    }
    let capped = json!({"type": "terrarium", "url": "terrarium/{z}/{x}/{y}.png", "maximumLevel": 8});
    assert_heights(&service, &capped, &PLACES[..1], swell).await;
}

#[tokio::test]
async fn high_ground_that_coarse_tiles_know_nothing_of_is_still_drawn() {
    let service = Service::start();
    geotiff(&service, "field.tif", ([10.003, 50.003, 10.007, 50.007], [40, 40]), "", |_| [6000.0]);
    service.write("t/12/2161/1389.png", picture_of("terrarium", [256, 0], [12, 2161, 1389], |_| 6000.0));
    let pictures =
        |first| json!({"type": "terrarium", "url": "t/{z}/{x}/{y}.png", "minimumLevel": first, "maximumLevel": 12});
    for terrain in [json!({"type": "geotiff", "url": "field.tif"}), pictures(12), pictures(0)] {
        let camera = json!({"target": [10.005, 50.005, 6000], "range": 100, "heading": 270, "pitch": -1, "frustum": {"fov": 10}});
        let hit = &service.pick(plain(json!({"globe": {"terrain": terrain}, "camera": camera})), &[MIDDLE]).await[0];
        assert!((position(hit)[2] - 6000.0).abs() < 1.0, "{terrain}: {hit}");
    }
}

#[tokio::test]
async fn a_geotiff_gives_heights_in_any_system_and_unit_and_sea_level_where_it_has_none() {
    let service = Service::start();
    let hole = [10.05, 50.05];
    let is_in_hole = |place: [f64; 2]| (place[0] - hole[0]).abs().max((place[1] - hole[1]).abs()) < 0.01;
    geotiff(&service, "a.tif", SHEET, "-a_nodata -9999", |place| {
        [if is_in_hole(place) { -9999.0 } else { hills(place) }]
    });
    gdal(&service, "gdalwarp -t_srs EPSG:32632 -r bilinear -of COG -co COMPRESS=LERC -co BLOCKSIZE=128 a.tif utm.tif");
    gdal(
        &service,
        "gdal_translate -ot UInt16 -scale 1000 2000 0 10000 -a_scale 0.1 -a_offset 1000 -a_nodata 0 a.tif scaled.tif",
    );
    gdal(&service, "gdal_translate -a_nodata none a.tif undeclared.tif");
    gdal(&service, "gdal_translate -a_srs EPSG:4326+6360 a.tif feet.tif");
    let terrain = |url| json!({"type": "geotiff", "url": url});
    for terrain in [
        terrain("a.tif"),
        terrain("utm.tif"),
        terrain("scaled.tif"),
        merged(terrain("undeclared.tif"), json!({"noData": -9999})),
    ] {
        assert_heights(&service, &terrain, &PLACES, hills).await;
        assert_heights(&service, &terrain, &[hole, [10.11, 50.0]], |_| 0.0).await;
    }
    assert_heights(&service, &terrain("feet.tif"), &PLACES[..1], |place| hills(place) * 0.3048).await;
}

#[tokio::test]
async fn heights_above_the_geoid_are_raised_by_it() {
    let service = Service::start();
    // EGM96 is 106.99 m below the ellipsoid at its lowest, south of India.
    let (lowest, depth) = ([78.75, 4.75], 106.99);
    geotiff(&service, "a.tif", ([78.7, 4.7, 78.8, 4.8], [20, 20]), "", |_| [500.0]);
    geotiff(&service, "elsewhere.tif", SHEET, "", |_| [500.0]);
    service.write("t/0/0/0.png", picture_of("terrarium", [256, 0], [0; 3], |_| 500.0));
    let block = json!({"startX": 92, "endX": 92, "startY": 33, "endY": 33});
    service.write("layer.json", layer_json(json!({"available": [[], [], [], [], [], [], [block]]})));
    service.write("6/92/33.terrain", terrain_tile(|_, _| 500.0, &[]));
    for (kind, url, height) in [
        ("geotiff", "a.tif", 500.0),
        ("geotiff", "elsewhere.tif", 0.0),
        ("terrarium", "t/{z}/{x}/{y}.png", 500.0),
        ("quantizedMesh", "layer.json", 500.0),
    ] {
        let terrain = json!({"type": kind, "url": url, "heightsAbove": "geoid"});
        assert_heights(&service, &terrain, &[[lowest[0] + 1e-3, lowest[1]]], |_| height - depth).await;
    }
}

#[tokio::test]
async fn slopes_are_lit_evenly_across_tiles() {
    let service = Service::start();
    // At the equinox noon the sun is overhead here, and light is 0.3 plus 0.9 of the cosine.
    let metres = A.to_radians();
    for (rise, grey) in [([3f64.sqrt(), 0.0], 191), ([-2.0, 2.0], 153)] {
        let slope = |[x, y]: [f64; 2]| [5000.0 + (rise[0] * x + rise[1] * y) * metres];
        geotiff(&service, "a.tif", ([-0.01, -0.01, 0.01, 0.01], [100, 100]), "", slope);
        let camera = json!({"position": [0, 0, 20_000], "frustum": {"type": "orthographic", "width": 1500}});
        let globe = json!({"lighting": true, "terrain": {"type": "geotiff", "url": "a.tif"}});
        let picture =
            service.picture(plain(json!({"time": "2025-03-20T12:07:00Z", "globe": globe, "camera": camera}))).await;
        assert_eq!(count(&picture, [grey, grey, grey, 255]), 161 * 121, "{:?}", picture[MIDDLE.into()]);
    }
}

#[tokio::test]
async fn no_cracks_open_between_levels_even_at_the_edge_of_the_data() {
    let service = Service::start();
    let rough = |place @ [x, y]: [f64; 2]| [hills(place) + 60.0 * (x * 900.0).sin() * (y * 700.0).sin()];
    geotiff(&service, "a.tif", SHEET, "", rough);
    gdal(&service, "gdalwarp -t_srs EPSG:32633 -dstnodata -9999 a.tif utm.tif");
    let mut random = fastrand::Rng::with_seed(4);
    for i in 0..16 {
        let target = [if i % 4 < 2 { 9.9 } else { 10.1 }, 49.92 + 0.16 * random.f64(), 1500.0];
        let camera = json!({"target": target, "range": 3000 + 700 * i, "heading": random.u32(..360), "pitch": -32});
        let globe = json!({"terrain": {"type": "geotiff", "url": if i % 2 == 0 { "a.tif" } else { "utm.tif" }}, "maximumScreenSpaceError": 1});
        let scene = plain(json!({"globe": globe, "camera": camera}));
        assert_eq!(count(&service.picture(scene).await, WHITE), 161 * 121, "{camera}");
    }
}

#[tokio::test]
async fn broken_grids_are_errors() {
    let service = Service::start();
    geotiff(&service, "photo.tif", SHEET, "-ot Byte -co PHOTOMETRIC=RGB", |_| [9.0; 3]);
    service.write_all(&[file("page/0/0/0.png", "<html>"), file("page/0/1/0.terrain", "<p>".repeat(4000))]);
    service.write("v.pmtiles", pmtiles(&vec![([0; 3], vec![0x1a])], 1, [0.0; 4], ""));
    for (terrain, words) in [
        (json!({"type": "geotiff", "url": "photo.tif"}), "photo.tif: is a colour picture"),
        (json!({"type": "heightmap", "url": "absent"}), "absent/layer.json: not found"),
        (json!({"type": "heightmap", "url": "page"}), "0/1/0.terrain: is not a heightmap-1.0"),
        (json!({"type": "terrarium", "url": "absent/{z}/{x}/{y}.png"}), "no such folder"),
        (json!({"type": "terrarium", "url": "page/{z}/{x}/{y}.png"}), "0/0/0.png: is not a PNG"),
        (json!({"type": "terrainRgb", "url": "v.pmtiles"}), "holds vector tiles"),
        (json!({"type": "terrarium", "url": "{z}/{x}.png"}), "globe.terrain.url"),
        (json!({"type": "terrarium", "url": "a", "minimumLevel": 3, "maximumLevel": 2}), "minimumLevel"),
        (json!({"type": "geotiff", "url": "a", "heightsAbove": "sea"}), "heightsAbove"),
    ] {
        service
            .render(plain(json!({"globe": {"terrain": terrain}})))
            .await
            .assert_problem(422, &["globe.terrain", words]);
    }
}

#[tokio::test]
async fn what_a_ridge_hides_is_left_out_and_the_picture_is_the_same() {
    let service = Service::start();
    let alps = |[x, y]: [f64; 2]| {
        2000.0 + 1500.0 * (x * 70.0).sin() * (y * 110.0).sin() + 200.0 * (x * 310.0 + y * 400.0).sin()
    };
    for (column, row) in (0..9).map(|i| (269 + i % 3, 172 + i / 3)) {
        service.write(&format!("t/9/{column}/{row}.png"), picture_of("terrarium", [256, 0], [9, column, row], alps));
    }
    let terrain = json!({"type": "terrarium", "url": "t/{z}/{x}/{y}.png", "minimumLevel": 9, "maximumLevel": 9});
    let (mut random, mut triangles) = (fastrand::Rng::with_seed(10), [0; 2]);
    // Some of these cameras are under the ground, and see through it.
    for above in [-600.0, -30.0, 3.0, 150.0, 400.0, 900.0, 2500.0].repeat(3) {
        let place = [10.1 + 0.2 * random.f64(), 49.9 + 0.2 * random.f64()];
        let camera = json!({
            "position": [place[0], place[1], alps(place) + above],
            "heading": random.u32(..360), "pitch": random.i32(-40..15), "roll": random.i32(-30..30),
        });
        let scene = json!({"globe": {"terrain": terrain}, "camera": camera, "overrideMaterial": {"type": "normals"}});
        let mut pictures = Vec::new();
        // Tiles that are chosen for a frozen camera are all drawn.
        for (debug, count) in [json!({}), json!({"freeze": camera})].into_iter().zip(&mut triangles) {
            let session = service.session(merged(plain(scene.clone()), json!({"debug": debug}))).await;
            *count +=
                service.get(&format!("{session}/frame?outputs=report")).await.json()["triangles"].as_u64().unwrap();
            pictures.push(service.still(&session).await);
        }
        assert!(pictures[0] == pictures[1], "{camera}");
    }
    assert!(triangles[0] < triangles[1], "{triangles:?}");
}
