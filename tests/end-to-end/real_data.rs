//! Public data sets, from the folder in `FARGLOBE_DATA`. `make test-data` runs these.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::fixtures::*;
use crate::support::maps::*;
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
async fn every_tileset_and_model_is_drawn() {
    let service = service();
    let index: Vec<Value> = serde_json::from_slice(&std::fs::read(data().join("index.json")).unwrap()).unwrap();
    let mut drawn = 0;
    for entry in &index {
        let url = entry["path"].as_str().unwrap();
        let object = match entry["kind"].as_str().unwrap() {
            "tileset" | "tileset-archive" => json!({"type": "tileset", "url": url, "maximumScreenSpaceError": 0}),
            "model" => json!({"type": "model", "url": url, "position": SITE, "backFaceCulling": false}),
            _ => continue,
        };
        let camera = json!({"fit": "it", "heading": 30, "pitch": -40});
        let scene =
            json!({"background": "#c8209b", "globe": {"show": false}, "camera": camera, "objects": {"it": object}});
        let reply = service.render(plain(scene)).await;
        if reply.status != 200 {
            reply.assert_problem(422, &["vctr content is not supported"]);
            continue;
        }
        // The first has no content, and the second an error of 0, so it never needs drawing; CesiumJS agrees.
        let is_empty = url.contains("ImplicitHeightSemantics") || url.contains("VectorTile");
        assert_eq!(count(&reply.picture(), [200, 32, 155, 255]) == 161 * 121, is_empty, "{url}");
        drawn += 1;
    }
    assert!(drawn >= 121, "{drawn}");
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

#[tokio::test]
#[ignore = "needs FARGLOBE_DATA"]
async fn every_vector_file_is_drawn() {
    let service = service();
    let files = [
        ("vector/natural-earth/places.geojson", None),
        ("vector/natural-earth/countries.geojson", None),
        ("vector/natural-earth/countries-without-antarctica.geojson", None),
        ("vector/natural-earth/rivers.geojson", None),
        ("vector/cesium/us-states.topojson", None),
        ("vector/cesium/simplestyles.geojson", None),
        ("vector/world-atlas/countries-110m.topojson", None),
        ("kml/KML_Samples.kml", None),
        ("kml/simple.kmz", None),
        ("kml/multilevel.kmz", None),
        ("kml/bikeRide.kml", Some("2013-07-25T20:30:00Z")),
        ("czml/simple.czml", Some("2012-03-15T11:00:00Z")),
        ("czml/Vehicle.czml", Some("2012-08-04T16:20:00Z")),
        ("czml/MultipartVehicle_part1.czml", Some("2012-08-04T16:10:00Z")),
    ];
    // These hold a tour, and positions for an entity that they do not describe.
    let blank = ["kml/eiffel-tower-flyto.kml", "czml/MultipartVehicle_part2.czml", "czml/MultipartVehicle_part3.czml"];
    for (url, time) in files.into_iter().chain(blank.map(|url| (url, None))) {
        let object = json!({"type": url.split('/').next().unwrap().replace("vector", "geojson"), "url": url});
        let camera = if blank.contains(&url) { json!({}) } else { json!({"fit": "it"}) };
        for mode in ["3d", "columbus", "2d"] {
            let scene = json!({"mode": mode, "time": time, "globe": {"show": false}, "camera": camera, "objects": {"it": object}});
            let drawn = 161 * 121 - count(&service.picture(plain(scene)).await, BLACK);
            assert_eq!(drawn > 0, !blank.contains(&url), "{url} in {mode}");
        }
    }
}

/// Each entry of a kind, as a terrain or a layer.
fn sources(kind: &str) -> Vec<Value> {
    let index: Vec<Value> = serde_json::from_slice(&std::fs::read(data().join("index.json")).unwrap()).unwrap();
    let types = [
        ("heightmap/layer.json", "heightmap"),
        ("layer.json", "quantizedMesh"),
        ("{y}.png", "terrarium"),
        ("{y}.jpg", "xyz"),
        (".tif", "geotiff"),
        (".mbtiles", "mbtiles"),
        (".pmtiles", "pmtiles"),
        (".xml", "tms"),
        (".jpg", "single"),
    ];
    let urls = index.iter().filter(|entry| entry["kind"] == kind).map(|entry| entry["path"].as_str().unwrap());
    urls.map(|url| json!({"type": types.iter().find(|(end, _)| url.ends_with(end)).unwrap().1, "url": url})).collect()
}

#[tokio::test]
#[ignore = "needs FARGLOBE_DATA"]
async fn every_imagery_set_is_drawn() {
    let (service, layers) = (service(), sources("imagery"));
    assert!(layers.len() >= 7);
    for layer in layers {
        let height = if layer["url"].as_str().unwrap().contains("everest") { 1e4 } else { 6e6 };
        let globe = json!({"imagery": [layer], "baseColor": "#c8209b"});
        let picture =
            service.picture(plain(json!({"globe": globe, "camera": {"position": [86.9, 28.01, height]}}))).await;
        let colors = std::collections::HashSet::<_>::from_iter(picture.pixels());
        assert!(count(&picture, [200, 32, 155, 255]) == 0 && colors.len() > 50, "{layer}");
    }
}

#[tokio::test]
#[ignore = "needs FARGLOBE_DATA"]
async fn every_terrain_has_its_mountain_and_fuji_is_the_same_in_three() {
    let (service, mut summits) = (service(), Vec::new());
    let pixels: Vec<_> = (0..121).map(|i| [30 + i % 11 * 10, 10 + i / 11 * 10]).collect();
    for terrain in sources("terrain") {
        let is_fuji = terrain["url"].as_str().unwrap().contains("fuji");
        let [longitude, latitude] = if is_fuji { [138.7305, 35.363] } else { [86.925, 27.988] };
        let camera =
            json!({"position": [longitude, latitude, 12_000], "frustum": {"type": "orthographic", "width": 1300}});
        let hits = service.pick(json!({"globe": {"terrain": terrain}, "camera": camera}), &pixels).await;
        let summit = hits.iter().map(|hit| position(hit)[2]).fold(0.0, f64::max);
        assert!(summit > 2500.0, "{terrain}: {summit}");
        summits.extend(is_fuji.then_some(summit));
    }
    // 3,776 m, less what cells of 90 to 150 m round off a crater's rim.
    assert!(summits.len() == 3 && summits.iter().all(|summit| (3715.0..3776.0).contains(summit)), "{summits:?}");
    println!("{summits:?}");
}

#[tokio::test]
#[ignore = "needs FARGLOBE_DATA"]
async fn the_two_everest_geotiffs_overlay_each_other() {
    let service = service();
    for [longitude, latitude] in [[86.82, 28.06], [86.97, 28.06], [86.83, 27.96], [86.97, 27.96]] {
        // Pixels of 30 m: the UTM file's own, and half of the other's.
        let camera =
            json!({"position": [longitude, latitude, 9000], "frustum": {"type": "orthographic", "width": 161 * 30}});
        let scene = |name| json!({"globe": {"imagery": [{"type": "geotiff", "url": format!("imagery/cog/everest-{name}.tif")}]}, "camera": camera});
        let (one, other) = (service.picture(plain(scene("utm"))).await, service.picture(plain(scene("4326"))).await);
        let misfit = |[across, down]: &[u32; 2]| {
            let pixels = (3..158).flat_map(|x| (3..118).map(move |y| (x, y)));
            pixels
                .map(|(x, y)| u32::from(one[(x, y)][1].abs_diff(other[(x + across - 3, y + down - 3)][1])))
                .sum::<u32>()
        };
        assert_eq!((0..49).map(|i| [i % 7, i / 7]).min_by_key(misfit), Some([3, 3]), "{longitude}, {latitude}");
    }
}

#[tokio::test]
#[ignore = "needs FARGLOBE_DATA"]
async fn every_source_is_recognised() {
    let service = service();
    let index: Vec<Value> = serde_json::from_slice(&std::fs::read(data().join("index.json")).unwrap()).unwrap();
    for entry in &index {
        let (member, expected) = match entry["kind"].as_str().unwrap() {
            role @ ("imagery" | "terrain") => ("/role", role),
            kind @ ("tileset" | "model" | "geojson" | "kml" | "czml") => ("/source/type", kind),
            "tileset-archive" => ("/source/type", "tileset"),
            "topojson" => ("/source/type", "geojson"),
            _ => continue,
        };
        let found = service.post("v1/inspect", &json!({"source": {"url": entry["path"]}})).await.expect(200).json();
        assert_eq!(found.pointer(member).unwrap(), expected, "{entry}");
        assert!(found["role"] == "object" || found["faults"] == json!([]) && found["scene"].is_object(), "{found}");
    }
}

/// The services that these name are not at hand, so a stand-in takes their place.
#[tokio::test]
#[ignore = "needs FARGLOBE_DATA"]
async fn saved_capabilities_lead_to_the_right_pictures() {
    let service = Service::start();
    let server = MapService::start(|asked| {
        let picture = match (asked.get("request"), asked.get("version")) {
            ("GetMap", "1.1.1") => geographic(256, Question::numbers(asked.get("bbox").split(','))),
            ("GetMap", _) => {
                let [south, west, north, east] = Question::numbers(asked.get("bbox").split(','));
                geographic(256, [west, south, east, north])
            }
            ("GetTile", _) => {
                let [level, x, y]: [f64; 3] =
                    Question::numbers(["tilematrix", "tilecol", "tilerow"].map(|name| asked.get(name)));
                // 512 pixels of 0.28 mm at the scale of its first matrix.
                let side = 287.678_5 / level.exp2();
                geographic(512, [x * side - 180.0, 90.0 - (y + 1.0) * side, (x + 1.0) * side - 180.0, 90.0 - y * side])
            }
            _ => {
                let [level, y, x] = Question::numbers(asked.path.iter().map(|part| part.trim_end_matches(".png")));
                mercator(256, [level, x, y])
            }
        };
        (200, picture)
    })
    .await;
    for (name, host, kind, layers) in [
        ("eosdis-wmts-cap.xml", "map1b.vis.earthdata.nasa.gov", "wmts", 55),
        ("sfs-wmts-cap-world.xml", "server.caris.com", "wmts", 2),
        ("wms_mesonet-caps.xml", "mesonet.agron.iastate.edu", "wms", 3),
        ("wms_nationalatlas_getcapabilities_130.xml", "webservices.nationalatlas.gov", "wms", 20),
    ] {
        let text = String::from_utf8_lossy(&std::fs::read(data().join("ogc").join(name)).unwrap()).into_owned();
        service.write(name, text.replace(&format!("http://{host}"), &server.url));
        let found = service.post("v1/inspect", &json!({"source": {"url": name}})).await.expect(200).json();
        assert!(found["source"]["type"] == kind && found["faults"] == json!([]), "{found}");
        assert_eq!(found["layers"].as_array().unwrap().len(), layers);
        assert_cells_meet(&service, &found["source"], [-100.0, 40.0]).await;
    }
}

#[tokio::test]
#[ignore = "needs FARGLOBE_DATA"]
async fn every_voxel_set_is_drawn_from_its_url_alone() {
    let service = service();
    for shape in ["Box", "Cylinder", "Ellipsoid"] {
        let object = json!({"type": "voxels", "url": format!("voxels/Voxel{shape}/tileset.json")});
        let camera = json!({"fit": "it", "heading": 30, "pitch": -40});
        let scene = plain(json!({"globe": {"show": false}, "camera": camera, "objects": {"it": object}}));
        assert!(count(&service.picture(scene.clone()).await, BLACK) < 161 * 121 - 1000, "{shape}");
        let hit = &service.pick(scene, &[MIDDLE]).await[0];
        assert!(hit["voxel"]["tile"] == json!([0, 0, 0, 0]) && hit["properties"]["a"].is_number(), "{hit}");
    }
}
