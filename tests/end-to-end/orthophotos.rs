//! Maps from 3D: orthophotos, surface models and XYZ tiles. GDAL says where the files lie.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::fixtures::*;
use crate::support::service::*;
use crate::support::shapes::*;
use crate::support::stage::{STAGE, place_near};
use crate::support::*;

fn run(service: &Service, program: &str, arguments: &[&str]) -> String {
    let mut command = Command::new(program);
    let output =
        command.args(arguments).current_dir(service.folder.path().join("assets")).output().expect("it is installed");
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && (complaint.is_empty() || !program.starts_with("gdal")),
        "{program}: {complaint}"
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Writes `map.tif`, and gives what `gdalinfo` says of it.
async fn make(service: &Service, request: Value) -> Value {
    let reply = service.post("v1/render", &request).await;
    assert_eq!(reply.expect(200).header("content-type"), "image/tiff");
    service.write("map.tif", reply.body);
    serde_json::from_str(&run(service, "gdalinfo", &["-json", "map.tif"])).unwrap()
}

fn values_at(service: &Service, place: [f64; 2]) -> Vec<f64> {
    let [x, y] = place.map(|degrees| degrees.to_string());
    let values = run(service, "gdallocationinfo", &["-valonly", "-wgs84", "map.tif", &x, &y]);
    values.split_whitespace().map(|value| value.parse().unwrap()).collect()
}

/// A tileset's red square at 10 m, and a tower whose green roof is 20 m wide and 3 km up.
fn town() -> Value {
    let marks = json!({"type": "point", "position": above([100, 100], 50.0), "color": "white"});
    let objects = json!({"wall": block([250, -150], [20.0, 20.0, 2999.0], "blue"), "roof": merged(sheet([250, -150], 2990.0, "lime"), json!({"dimensions": [21, 21]})), "mark": marks});
    plain(json!({"objects": merged(objects, tileset_at("site.json"))}))
}

#[tokio::test]
async fn gdal_finds_everything_in_its_place_in_each_system() {
    let service = Service::start();
    service.write_all(&site(RED));
    let bounds = edges([[-400, -200], [300, 400]]);
    for (crs, code) in [("EPSG:4326", "4326"), ("EPSG:3857", "3857"), ("utm", "32632"), ("EPSG:32633", "32633")] {
        let map = json!({"bounds": bounds, "crs": crs, "resolution": 1});
        let info = make(&service, json!({"scene": town(), "map": map})).await;
        assert!(
            info["coordinateSystem"]["wkt"].as_str().unwrap().ends_with(&format!("ID[\"EPSG\",{code}]]")),
            "{info}"
        );
        assert!((699..=760).contains(&info["size"][0].as_u64().unwrap()), "{info}");
        let spots = [
            ([-28, 28], RED, 10.0),
            ([28, -28], RED, 10.0),
            ([-32, 28], WHITE, 0.0),
            ([28, -32], WHITE, 0.0),
            ([258, -158], GREEN, 3000.0),
            ([242, -142], GREEN, 3000.0),
            ([263, -150], WHITE, 0.0),
            ([237, -150], WHITE, 0.0),
            ([100, 100], WHITE, 0.0),
        ];
        for (spot, color, _) in spots {
            assert_eq!(values_at(&service, place_near(STAGE, spot)), color.map(f64::from)[..3], "{spot:?} in {crs}");
        }
        make(&service, json!({"scene": town(), "map": merged(map, json!({"product": "surface"}))})).await;
        for (spot, _, height) in spots {
            let found = values_at(&service, place_near(STAGE, spot))[0];
            assert!((found - height).abs() < 0.02, "{spot:?} in {crs} is {found} m high");
        }
    }
}

#[tokio::test]
async fn the_whole_world_is_seen_along_its_verticals() {
    let service = Service::start();
    // Cells of 30°.
    let is_red = |[x, y]: [u32; 2]| (x / 30 + y / 30) % 2 == 0;
    let mut cells = std::io::Cursor::new(Vec::new());
    let chequers =
        image::RgbaImage::from_fn(1440, 720, |x, y| image::Rgba(if is_red([x / 4, y / 4]) { RED } else { BLUE }));
    chequers.write_to(&mut cells, image::ImageFormat::Png).unwrap();
    service.write("cells.png", cells.into_inner());
    let imagery = json!([{"type": "single", "url": "cells.png", "credit": "© Chequers"}]);
    let scene = plain(json!({"globe": {"imagery": imagery, "maximumScreenSpaceError": 0.5}}));
    let request = json!({"scene": scene, "map": {"bounds": [-180, -90, 180, 90]}, "width": 360, "height": 180});
    let info = make(&service, request.clone()).await;
    assert_eq!(info["geoTransform"], json!([-180.0, 1.0, 0.0, 90.0, 0.0, -1.0]));
    assert_eq!(info["metadata"][""]["TIFFTAG_COPYRIGHT"], "© Chequers");
    let picture = service.post("v1/render", &merged(request, json!({"format": "png"}))).await.picture();
    for (x, y, pixel) in picture
        .enumerate_pixels()
        .filter(|&(x, y, _)| (15..165).contains(&y) && [x, y].iter().all(|at| (1..29).contains(&(at % 30))))
    {
        assert!(is_near(pixel.0, if is_red([x, y]) { RED } else { BLUE }, 100), "{x}, {y} is {pixel:?}");
    }
}

#[tokio::test]
async fn a_surface_model_has_the_terrains_heights_at_any_scale_and_across_the_antimeridian() {
    let service = Service::start();
    service.write("layer.json", layer_json(json!({"maxzoom": 0})));
    service.write("0/0/0.terrain", terrain_tile(|_, v| 8000.0 * v, &[]));
    service.write("0/1/0.terrain", terrain_tile(|_, v| 8000.0 * v, &[]));
    let scene = plain(json!({"globe": {"terrain": terrain_at("layer.json")}}));
    let map = json!({"bounds": [150, -60, -130, 60], "product": "surface"});
    let info = make(&service, json!({"scene": scene, "map": map, "width": 80, "height": 120})).await;
    let transform: [f64; 6] = serde_json::from_value(info["geoTransform"].clone()).unwrap();
    assert!(
        transform.iter().zip([150.0, 1.0, 0.0, 60.0, 0.0, -1.0]).all(|(a, b)| (a - b).abs() < 1e-9),
        "{transform:?}"
    );
    for (column, row) in [(0, 0), (29, 61), (31, 100), (79, 119)] {
        let text = run(&service, "gdallocationinfo", &["-valonly", "map.tif", &column.to_string(), &row.to_string()]);
        let (found, expected) = (text.trim().parse::<f64>().unwrap(), 8000.0 * (149.5 - f64::from(row)) / 180.0);
        assert!((found - expected).abs() < 1.0, "{column}, {row} is {found} m high, not {expected}");
    }
    let tall = merged(scene, json!({"verticalExaggeration": 10}));
    make(&service, json!({"scene": tall, "map": map, "width": 80, "height": 120})).await;
    let found = values_at(&service, [150.5, 59.5])[0];
    assert!((found - 80_000.0 * 149.5 / 180.0).abs() < 10.0, "{found}");
    let nothing = json!({"scene": {"globe": {"show": false}}, "map": map, "width": 8});
    assert_eq!(make(&service, nothing).await["bands"][0]["noDataValue"], "NaN");
    assert!(values_at(&service, [160.0, 0.0])[0].is_nan());
}

#[tokio::test]
async fn a_map_without_its_globe_has_its_drapes_and_nothing_of_the_far_side() {
    let service = Service::start();
    let area =
        |edges: [i32; 4], color: &str| json!({"type": "rectangle", "coordinates": edges, "color": color, "flat": true});
    let objects = json!({
        "drape": area([1, 41, 4, 44], "blue"),
        "far": merged(area([-179, -49, -171, -41], "red"), json!({"height": 9})),
        "dot": {"type": "point", "position": [-173, -47], "pixelSize": 40, "color": "red"},
    });
    let map = json!({"bounds": [0, 40, 10, 50], "crs": "EPSG:4326"});
    for globe in [json!({"show": false}), json!({"translucency": {"frontFaceAlpha": 0, "backFaceAlpha": 0}})] {
        let scene = plain(json!({"globe": globe, "objects": objects, "background": "transparent"}));
        let request = json!({"scene": scene, "map": map, "width": 100, "height": 100, "format": "png"});
        let picture = service.post("v1/render", &request).await.picture();
        assert_color(&picture, [25, 75], BLUE);
        assert!((850..1000).contains(&picture.pixels().filter(|pixel| pixel[3] > 127).count()), "{globe}");
    }
    let surface = merged(map, json!({"product": "surface"}));
    make(&service, json!({"scene": {"globe": {"show": false}, "objects": objects}, "map": surface, "width": 50})).await;
    assert!(values_at(&service, [5.0, 45.0])[0].is_nan());
    let buried = json!({"type": "box", "position": [5, 45, -900], "dimensions": [90_000, 90_000, 10]});
    let scene = json!({"globe": {"translucency": {"frontFaceAlpha": 0.5}}, "objects": {"buried": buried}});
    make(&service, json!({"scene": scene, "map": surface, "width": 50})).await;
    assert!(values_at(&service, [5.0, 45.0])[0].abs() < 0.1);
}

#[tokio::test]
async fn a_split_runs_once_down_a_whole_map() {
    let service = Service::start();
    let left =
        json!({"type": "single", "url": service.keep(crate::support::fixtures::png(1, |_, _| RED)), "split": "left"});
    let scene = plain(json!({"globe": {"imagery": [left]}, "splitPosition": 0.3}));
    let map = json!({"bounds": [-180, -60, 180, 60], "crs": "EPSG:4326"});
    let request = json!({"scene": scene, "map": map, "width": 720, "height": 240, "format": "png"});
    let picture = service.post("v1/render", &request).await.picture();
    assert!(
        (0..720).filter(|x| !(212..220).contains(x)).all(|x| picture[(x, 120)].0 == if x < 216 { RED } else { WHITE })
    );
}

#[tokio::test]
async fn faulty_maps_are_refused() {
    let service = Service::start();
    for (members, words) in [
        (json!({"map": {"resolution": null}}), "map.resolution: is required"),
        (json!({"scene": {"body": "moon"}}), "body: "),
        (json!({"width": 9}), "map.resolution: takes the place"),
        (json!({"map": {"resolution": 0.01}}), "map.resolution: "),
        (json!({"map": {"crs": "EPSG:27700"}}), "map.crs: "),
        (json!({"map": {"crs": "EPSG:32660"}}), "map.bounds: EPSG:32660"),
        (json!({"map": {"crs": "EPSG:3857", "bounds": [0, 0, 1, 89]}}), "map.bounds: Web Mercator"),
        (json!({"map": {"bounds": [0, 1, 1, 0]}}), "map.bounds: "),
        (json!({"map": {"product": "surface"}, "format": "png"}), "format: "),
    ] {
        let request = merged(json!({"map": {"bounds": [8, 47, 9, 48], "resolution": 1000}}), members);
        service.post("v1/render", &request).await.assert_problem(422, &[words]);
    }
}

/// In tiles from the north-west.
fn on_web_mercator([longitude, latitude]: [f64; 2], zoom: i32) -> [f64; 2] {
    let down = 0.5 - latitude.to_radians().tan().asinh() / std::f64::consts::TAU;
    [longitude / 360.0 + 0.5, down].map(|fraction| fraction * 2f64.powi(zoom))
}

#[tokio::test]
async fn markers_keep_their_shape_on_a_map_of_the_world() {
    let service = Service::start_with(&["--assets", "assets", "--scenes", "assets"]);
    let (place, url) = ([170.0, 62.0], service.keep(png(128, |_, _| RED)));
    let bar = json!({"type": "billboard", "position": place, "url": url, "width": 120, "height": 20});
    let scene = plain(json!({"objects": {"bar": bar}}));
    service.write("world.json", scene.to_string());
    // It crosses the antimeridian.
    let assert_bar = |picture: &image::RgbaImage, middle: [f64; 2], world_width: f64| {
        for (x, y, pixel) in picture.enumerate_pixels() {
            let across = (f64::from(x) + 0.5 - middle[0]).rem_euclid(world_width);
            let outside = (across.min(world_width - across) - 60.0).max((f64::from(y) + 0.5 - middle[1]).abs() - 10.0);
            assert!(outside.abs() < 1.5 || pixel.0 == if outside < 0.0 { RED } else { WHITE }, "{x}, {y} is {pixel:?}");
        }
    };
    for (zoom, [x, y]) in [(0, [0, 0]), (2, [3, 1]), (2, [0, 1]), (5, [31, 8])] {
        let picture = service.get(&format!("v1/scenes/world/tiles/{zoom}/{x}/{y}.png")).await.picture();
        let [across, down] = on_web_mercator(place, zoom);
        assert_bar(
            &picture,
            [across - f64::from(x), down - f64::from(y)].map(|tiles| 256.0 * tiles),
            (256 << zoom).into(),
        );
    }
    let map = json!({"bounds": [-180, -80, 180, 80]});
    let (path, trail) = (json!({"samples": [[0, 0, 0], [600, 40, 0]]}), json!({"color": "blue", "width": 9}));
    let ship = json!({"type": "point", "position": path, "heightReference": "clampToGround", "trail": trail});
    let sailing =
        json!({"scene": plain(json!({"objects": {"ship": ship}})), "map": map, "width": 360, "format": "png"});
    assert_color(&service.post("v1/render", &merged(sailing, json!({"height": 160}))).await.picture(), [200, 80], BLUE);
    let request = json!({"scene": scene, "map": map, "width": 360, "height": 640, "format": "png"});
    assert_bar(&service.post("v1/render", &request).await.picture(), [350.0, 72.0], 360.0);
}

#[tokio::test]
async fn a_named_scene_is_a_layer_of_tiles() {
    let service = Service::start_with(&["--assets", "assets", "--scenes", "assets"]);
    service.write_all(&site(RED));
    let credited = json!({"globe": {"imagery": [{"type": "builtin", "alpha": 0.004, "credit": "A <b> & C"}]}});
    service.write("town.json", merged(town(), credited).to_string());
    let description = service.get("v1/scenes/town/tiles.json?pixelRatio=2&minZoom=3").await.expect(200).json();
    let template = description["tiles"][0].as_str().unwrap().strip_prefix(&service.url).unwrap();
    assert_eq!((template, &description["minzoom"]), ("v1/scenes/town/tiles/{z}/{x}/{y}@2x.png", &json!(3)));
    assert!(description["attribution"].as_str().unwrap().contains("A &lt;b&gt; &amp; C"), "{description}");
    for (spot, color) in
        [([-28, 28], RED), ([28, -28], RED), ([32, 0], WHITE), ([258, -158], GREEN), ([263, -150], WHITE)]
    {
        let [x, y] = on_web_mercator(place_near(STAGE, spot), 16);
        let picture =
            service.get(&template.replace("{z}/{x}/{y}", &format!("16/{}/{}", x as u32, y as u32))).await.picture();
        assert_color(&picture, [x, y].map(|along| (along.fract() * 512.0) as u32), color);
    }
    assert_eq!(count(&service.get("v1/scenes/town/tiles/0/0/0.webp").await.picture(), BLACK), 0);
    let spot =
        json!({"type": "ellipsoid", "position": [45, 0.01], "radii": [500, 500, 500], "color": "red", "flat": true});
    service.write("moon.json", plain(json!({"body": "moon", "objects": {"spot": spot}})).to_string());
    // A pixel there is 83 m wide.
    let lunar = service.get("v1/scenes/moon/tiles/9/320/255.png").await.picture();
    assert_color(&lunar, [4, 252], RED);
    assert_color(&lunar, [8, 252], WHITE);
    for path in ["1/2/0.png", "25/0/0.png", "0/0/0.gif", "0/0.png"] {
        service.get(&format!("v1/scenes/town/tiles/{path}")).await.assert_problem(404, &["no such tile"]);
    }

    let bounds = edges([[-1, -1], [1, 1]]).to_string();
    let arguments = [
        "tiles",
        "town.json",
        "-o",
        "out",
        "--min-zoom",
        "15",
        "--max-zoom",
        "16",
        "--bounds",
        bounds.trim_matches(['[', ']']),
    ];
    run(&service, env!("CARGO_BIN_EXE_farglobe"), &arguments);
    let read = |path: &str| std::fs::read(service.folder.path().join("assets/out").join(path)).unwrap();
    for zoom in [15, 16] {
        let [x, y] = on_web_mercator([SITE[0], SITE[1]], zoom).map(|along| along as u32);
        let path = format!("{zoom}/{x}/{y}.png");
        assert!(read(&path) == service.get(&format!("v1/scenes/town/tiles/{path}")).await.body);
    }
    assert_eq!(serde_json::from_slice::<Value>(&read("tiles.json")).unwrap()["tiles"][0], "{z}/{x}/{y}.png");
}
