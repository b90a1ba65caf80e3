//! Posters and panoramas.

use image::RgbaImage;
use serde_json::{Value, json};

use crate::support::fixtures::*;
use crate::support::service::*;
use crate::support::shapes::*;
use crate::support::*;

/// Four parts meet at the pixel 2048, 512.
const SHEET: [u32; 2] = [2250, 700];

/// Its line of sight passes through where the parts meet.
fn on_the_seams(camera: Value) -> Value {
    let [left, right, bottom, top] = [-2048.0, 202.0, -188.0, 512.0].map(|pixels| pixels / 1500.0);
    let frustum = json!({"type": "perspectiveOffCenter", "left": left, "right": right, "bottom": bottom, "top": top});
    merged(camera, json!({"frustum": frustum}))
}

fn busy_landscape() -> Value {
    let dashed = |positions: Value, is_draped: bool| {
        let material = json!({"type": "dash", "color": "yellow", "dashLength": 23});
        json!({"type": "polyline", "positions": positions, "width": 5, "clampToGround": is_draped, "material": material})
    };
    let mut objects = json!({
        "tower": block([-25, 30], [9.0, 9.0, 70.0], "orange"),
        "far": block([-500, 150], [30.0, 30.0, 40.0], "cyan"),
        "flight": dashed(json!([above([-600, -20], 40.0), above([40, 5], 20.0), above([30, -90], 20.0)]), false),
        "road": dashed(json!([at([-500, 90]), at([-10, -30]), at([70, -70])]), true),
    });
    for i in 0..40 {
        let position = above([60 - 6 * i, 20 - 10 * (i % 6)], 14.0);
        objects[format!("name{i}")] =
            json!({"type": "label", "text": format!("Place {i}"), "position": position, "declutter": true});
    }
    let title = json!({"type": "text", "text": "Across the seams", "font": "40px serif", "anchor": "topLeft", "offset": [1900, 490]});
    merged(
        landscape_at("", on_the_seams(json!({"target": at([0, 0]), "range": 500, "heading": 10, "pitch": -35}))),
        json!({
            "objects": objects, "shadows": {"size": 512}, "light": {"type": "directional", "heading": 130, "pitch": -35},
            "overlays": {"scaleBar": true, "northArrow": true, "items": {"title": title}},
        }),
    )
}

async fn still_and_poster(service: &Service, scene: Value) -> [RgbaImage; 2] {
    let request = json!({"scene": scene, "width": SHEET[0], "height": SHEET[1]});
    let still = service.post("v1/render", &request).await.picture();
    [still, service.post("v1/render", &merged(request, json!({"poster": true}))).await.picture()]
}

/// Rounding may give a sample on an edge to the other side.
#[track_caller]
fn assert_alike([still, poster]: &[RgbaImage; 2], what: &str) {
    assert_eq!(still.dimensions(), poster.dimensions());
    let differing = still.pixels().zip(poster.pixels()).filter(|(a, b)| !is_near(a.0, b.0, 6)).count();
    assert!(differing < 150, "{what}: {differing} pixels differ");
}

#[tokio::test]
async fn a_poster_is_its_still_across_the_seams() {
    let service = Service::start();
    service.write_all(&landscape());
    let pictures = still_and_poster(&service, busy_landscape()).await;
    assert!(count(&pictures[1], [255, 255, 0, 255]) > 1000, "the lines are in it");
    assert_alike(&pictures, "perspective");
    let map = json!({"mode": "2d", "camera": {"frustum": null, "range": 400, "target": at([-150, 20]), "heading": 0, "pitch": null}});
    assert_alike(&still_and_poster(&service, merged(busy_landscape(), map)).await, "2d");
}

#[tokio::test]
async fn effects_run_across_the_seams() {
    let service = Service::start();
    service.write_all(&landscape());
    let silhouette = json!({"type": "silhouette", "selected": [{"object": "tower"}, {"object": "site"}], "width": 9});
    for (what, effects) in [
        ("blurs", json!([{"type": "bloom", "sigma": 20}, {"type": "blur", "sigma": 5}])),
        (
            "depths",
            json!([{"type": "ambientOcclusion"}, {"type": "edgeDetection"}, silhouette, {"type": "nightVision"}]),
        ),
    ] {
        let scene = merged(busy_landscape(), json!({"postProcessing": effects, "shadows": false, "antialias": "none"}));
        assert_alike(&still_and_poster(&service, scene).await, what);
    }
}

#[tokio::test]
async fn a_flare_reaches_parts_that_do_not_hold_the_sun() {
    let service = Service::start();
    // At noon on the solstice the Sun stands 66.6° up in the north, as seen from 0°, 0°.
    let camera = on_the_seams(json!({"position": [0, 0, 100], "pitch": 62}));
    let scene = json!({"camera": camera, "antialias": "none", "postProcessing": [{"type": "lensFlare"}]});
    let pictures = still_and_poster(&service, scene.clone()).await;
    assert_alike(&pictures, "flare");
    let roof = json!({"roof": {"type": "box", "position": [0, 0, 200], "dimensions": [300, 300, 1], "color": "black"}});
    let [_, shaded] = still_and_poster(&service, merged(scene, json!({"objects": roof}))).await;
    assert!(shaded.enumerate_pixels().all(|(x, _, pixel)| x < 1000 || pixel.0 == BLACK), "a hidden sun has no flare");
}

#[tokio::test]
async fn a_poster_may_be_longer_than_any_still() {
    let service = Service::start();
    let scene = plain(
        json!({"mode": "2d", "background": "transparent", "globe": {"show": false}, "camera": {"position": [0, 0, 32768]},
        "objects": {"end": {"type": "point", "position": [16000.0 / earth::A.to_radians(), 0], "color": "red", "pixelSize": 12}}}),
    );
    let request = json!({"scene": scene, "width": 32768, "height": 20});
    service.write("long.json", request.to_string());
    for name in ["long.png", "long.jpg", "long.tif"] {
        let output = farglobe()
            .args(["render", "long.json", "-o", name])
            .current_dir(service.folder.path().join("assets"))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }
    rasters::gdal(&service, "gdal_translate long.tif again.png");
    let open = |name: &str| image::open(service.folder.path().join("assets").join(name)).unwrap().into_rgba8();
    let picture = open("long.png");
    assert_eq!((picture.dimensions(), picture[(32384, 10)].0, picture[(32370, 10)].0), ((32768, 20), RED, [0; 4]));
    assert!(open("again.png") == picture && is_near(open("long.jpg")[(32384, 10)].0, RED, 24));

    let job = service.post("v1/jobs", &merged(request, json!({"poster": true}))).await.expect(202).json();
    let path = format!("v1/jobs/{}", job["id"].as_str().unwrap());
    eventually("it is done", async || service.get(&path).await.json()["state"] == "done").await;
    assert_eq!(service.get(&path).await.json()["progress"], json!({"done": 16, "total": 16, "unit": "parts"}));
    assert!(service.get(&format!("{path}/result")).await.picture() == picture);
}

#[tokio::test]
async fn a_panorama_has_each_thing_at_its_bearing_and_elevation() {
    let service = Service::start();
    let eye = [SITE[0], SITE[1], 500.0];
    // Some lie across the edges and corners of a cube.
    let sights: [(f64, f64, &str, [u8; 4]); 5] = [
        (30.0, 0.0, "red", RED),
        (75.0, 35.0, "lime", GREEN),
        (165.0, 10.0, "blue", BLUE),
        (300.0, -50.0, "black", BLACK),
        (250.0, 70.0, "yellow", [255, 255, 0, 255]),
    ];
    let ball = |&(bearing, elevation, color, _): &(f64, f64, &str, _)| {
        let ((east, north), (up, level)) = (bearing.to_radians().sin_cos(), elevation.to_radians().sin_cos());
        let [longitude, latitude] =
            stage::place_near(eye, [east, north].map(|part| (400.0 * part * level).round() as i32));
        let position = [longitude, latitude, eye[2] + 400.0 * up];
        (
            color.to_owned(),
            json!({"type": "ellipsoid", "position": position, "radii": [30, 30, 30], "color": color, "flat": true}),
        )
    };
    let objects: serde_json::Map<_, _> = sights.iter().map(ball).collect();
    let scene = plain(json!({"background": "magenta", "camera": {"position": eye, "heading": 30}, "objects": objects}));
    let picture = service.post("v1/render", &json!({"scene": scene, "panorama": true, "width": 720})).await.picture();
    assert_eq!(picture.dimensions(), (720, 360));
    for (bearing, elevation, name, color) in sights {
        let own = picture.enumerate_pixels().filter(|(.., pixel)| is_near(pixel.0, color, 100));
        let [min, max] = own.fold([glam::UVec2::MAX, glam::UVec2::ZERO], |[min, max], (x, y, _)| {
            [min.min([x, y].into()), max.max([x, y].into())]
        });
        let (middle, expected) = ((min + max + 1).as_dvec2() / 2.0, [(bearing + 150.0) % 360.0, 90.0 - elevation]);
        assert!(middle.distance(glam::DVec2::from(expected) * 2.0) < 1.5, "{name} is at {middle}");
    }
    // From 500 m the horizon dips by 0.7°.
    for x in (0..720).filter(|x| !(345..375).contains(x)) {
        assert_color(&picture, [x, 179], [255, 0, 255, 255]);
        assert_color(&picture, [x, 183], WHITE);
    }
}

#[tokio::test]
async fn a_panoramas_fog_and_shading_do_not_depend_on_its_heading() {
    let service = Service::start();
    let ball =
        json!({"type": "ellipsoid", "position": above([300, 300], 2000.0), "radii": [200, 200, 200], "color": "tan"});
    let facing = async |heading| {
        let scene =
            json!({"camera": {"position": above([0, 0], 2000.0), "heading": heading}, "objects": {"ball": ball}});
        service.post("v1/render", &json!({"scene": scene, "panorama": true, "width": 480})).await.picture()
    };
    let (north, turned) = (facing(0).await, facing(45).await);
    let differs = |(x, y, pixel): &(u32, u32, &image::Rgba<u8>)| !is_near(pixel.0, north[((x + 60) % 480, *y)].0, 8);
    // The horizon and the outlines are resampled differently. The ball alone has 4000 pixels.
    let differing = turned.enumerate_pixels().filter(differs).count();
    assert!(differing < 1200, "{differing} pixels differ");
}

#[tokio::test]
async fn what_cannot_be_drawn_in_parts_is_refused_by_name() {
    let service = Service::start_with(&["--assets", "assets", "--max-poster-pixels", "1000000"]);
    let blurs = json!([{"type": "blur", "sigma": 64}]);
    for (members, words) in [
        (json!({"format": "webp"}), &["format: ", "webp", "png, jpeg and tiff"][..]),
        (json!({"outputs": "depth"}), &["outputs: "]),
        (json!({"width": 32769}), &["width: "]),
        (json!({"width": 20000, "height": 1, "pixelRatio": 2}), &["32768 a side"]),
        (json!({"width": 2000, "height": 2000}), &["--max-poster-pixels"]),
        (json!({"scene": {"cameras": [{}]}}), &["cameras: "]),
        (json!({"scene": {"postProcessing": blurs}, "pixelRatio": 4}), &["postProcessing: "]),
        (json!({"scene": {"mode": "2d"}, "panorama": true}), &["mode: "]),
        (json!({"scene": {"objects": tileset_at("absent.json")}}), &["objects.site.url: "]),
    ] {
        let request = merged(json!({"poster": true, "width": 9, "height": 9}), members);
        service.post("v1/render", &request).await.assert_problem(422, words);
    }
    let partial = json!({"poster": true, "width": 9, "height": 9, "onError": "partial", "scene": {"objects": tileset_at("absent.json")}});
    assert_eq!(service.post("v1/render", &partial).await.expect(200).header("farglobe-complete"), "false");
}
