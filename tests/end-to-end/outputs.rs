//! Data outputs.

use serde_json::{Value, json};

use crate::support::data::{Numbers, unzipped};
use crate::support::fixtures::{landscape, landscape_at};
use crate::support::service::*;
use crate::support::shapes::*;
use crate::support::stage::*;
use crate::support::*;

#[tokio::test]
async fn a_known_plane_has_its_depth_and_its_normal() {
    let service = Service::start();
    // Pitching up by 30° lifts its east side, so its normal leans west.
    let slope = json!({"type": "plane", "position": STAGE, "dimensions": [60, 60], "pitch": 30});
    let (scene, distance) =
        (merged(staged(&slope), json!({"globe": {"show": false}})), 80.5 / 30f64.to_radians().tan());
    let depths = service.numbers(scene.clone(), "depth").await;
    assert_eq!(depths.shape, [121, 161]);
    for x in [-20, 0, 20] {
        let expected = distance / (1.0 + f64::from(x) / distance * 30f64.to_radians().tan());
        assert!((depths.at(pixel_at([x, 7]))[0] - expected).abs() < 2e-3, "{x}: {:?}", depths.at(pixel_at([x, 7])));
    }
    assert!(depths.at([0, 0])[0].is_nan());
    let leaning = glam::DVec3::new(-0.5, 0.0, 0.75f64.sqrt());
    for (axes, expected) in [("local", leaning), ("camera", leaning), ("ecef", earth::axes(STAGE) * leaning)] {
        let normals = Numbers::of_npy(&service.output(scene.clone(), "normals", json!({"normalAxes": axes})).await);
        assert!(
            glam::DVec3::from_slice(normals.at(MIDDLE)).distance(expected) < 1e-3,
            "{axes}: {:?}",
            normals.at(MIDDLE)
        );
    }
    let tiff = service.output(scene, "depth", json!({"dataFormat": "tiff"})).await;
    let read = tiff::decoder::Decoder::new(std::io::Cursor::new(tiff)).unwrap().read_image().unwrap();
    let tiff::decoder::DecodingResult::F32(floats) = read else { panic!("not floats") };
    assert!(
        floats.iter().zip(&depths.all).all(|(&a, &b)| f64::from(a).total_cmp(&b).is_eq() || a.is_nan() && b.is_nan())
    );
}

#[tokio::test]
async fn they_agree_with_picks_pixel_for_pixel() {
    let service = Service::start();
    service.write_all(&landscape());
    let objects = json!({
        "town": merged(service.two_houses(), json!({"offset": [0, -40, 5]})),
        "ball": {"type": "ellipsoid", "position": above([30, 30], 20.0), "radii": [15, 15, 15], "color": "#ff000080"},
        "zone": {"type": "rectangle", "coordinates": edges([[-90, -70], [-40, -30]])},
        "dot": {"type": "point", "position": above([0, 50], 30.0), "pixelSize": 30},
        "ghost": merged(sheet([0, 0], 40.0, "red"), json!({"pickable": false})),
    });
    let camera = json!({"target": STAGE, "range": 220, "pitch": -14, "heading": 20});
    let scene = merged(
        landscape_at("", camera),
        json!({"objects": objects, "cameras": [{}, {"viewport": [0, 0, 0.2, 0.5], "camera": camera_over(STAGE)}]}),
    );
    // Wider than one block of the id pass.
    let size = json!({"scene": scene, "width": 560, "height": 200});
    let outputs =
        json!({"outputs": ["color", "depth", "position", "ecef", "objectIds", "featureIds"], "dataFormat": "npy"});
    let reply = service.post("v1/render", &merged(size.clone(), outputs)).await;
    assert_eq!(reply.expect(200).header("content-type"), "application/zip");
    let files = unzipped(&reply.body);
    assert!(files["color.png"] == service.post("v1/render", &size).await.body);
    let [depth, place, ecef, object, feature] = ["depth", "position", "ecef", "objectIds", "featureIds"]
        .map(|name| Numbers::of_npy(&files[&format!("{name}.npy")]));
    let [legend, cameras] =
        ["legend.json", "camera.json"].map(|name| serde_json::from_slice::<Value>(&files[name]).unwrap());
    let mut names = Vec::from_iter(legend["objects"].as_object().unwrap().values().map(Value::to_string));
    names.sort();
    assert_eq!(names.join(" "), r#""ball" "dot" "site" "town" "zone" null"#);
    let matrix = |name: &str| {
        glam::DMat4::from_cols_array(&serde_json::from_value(cameras["cameras"][0][name].clone()).unwrap())
    };
    for rows in [0..70, 70..131, 131..200] {
        let pixels = Vec::from_iter(rows.flat_map(|y| (y % 3..560).step_by(3).map(move |x| [x, y])));
        let hits =
            service.post("v1/pick", &merged(size.clone(), json!({"pixels": pixels}))).await.json()["hits"].take();
        for (&pixel, hit) in pixels.iter().zip(hits.as_array().unwrap()) {
            let named = |list: &str, ids: &Numbers| &legend[list][ids.at(pixel)[0].to_string()];
            assert_eq!(hit.is_null(), object.at(pixel)[0] == 0.0 && depth.at(pixel)[0].is_nan(), "{pixel:?}");
            assert_eq!(
                (named("objects", &object), &named("features", &feature)["properties"]),
                (&hit["object"], &hit["properties"]),
                "{pixel:?}"
            );
            if hit.is_object() {
                // A pick draws less, and Vulkan lets that change a depth by its last bits.
                let (own, rounding) = (earth::ecef(place.at(pixel).try_into().unwrap()), 5e-7 * depth.at(pixel)[0]);
                assert!(own.distance(earth::ecef(position(hit))) < rounding, "{pixel:?}");
                assert!(own.distance(glam::DVec3::from_slice(ecef.at(pixel))) < 1e-6);
            }
            if hit.is_object() && hit["object"] != "dot" && (pixel[0] >= 112 || pixel[1] >= 100) {
                let seen = matrix("cameraFromWorld").transform_point3(earth::ecef(position(hit)));
                let flat = matrix("projection").project_point3(seen);
                let found = glam::DVec2::new(280.0 * (flat.x + 1.0), 100.0 * (1.0 - flat.y)) - 0.5;
                assert!(
                    found.distance(pixel.map(f64::from).into()) < 1e-3
                        && (-seen.z / depth.at(pixel)[0] - 1.0).abs() < 1e-6,
                    "{pixel:?}: {found}"
                );
            }
        }
    }
}

#[tokio::test]
async fn a_session_and_the_command_line_give_them_too() {
    let service = Service::start();
    let (scene, folder) = (staged(&sheet([0, 0], 0.0, "red")), service.folder.path());
    let (expected, session) =
        (service.output(scene.clone(), "depth", json!({})).await, service.session(scene.clone()).await);
    assert!(service.get(&format!("{session}/frame?outputs=depth&dataFormat=npy")).await.body == expected);
    let files = unzipped(&service.get(&format!("{session}/frame?outputs=normals,color&format=jpeg")).await.body);
    assert_eq!(Vec::from_iter(files.keys()), ["camera.json", "color.jpeg", "normals.tiff"]);
    service.get(&format!("{session}/frame?outputs=deep")).await.assert_problem(422, &["outputs", "deep"]);
    write(folder, "request.json", merged(request(scene), json!({"outputs": "depth"})).to_string());
    let run =
        |output: &str| farglobe().current_dir(folder).args(["render", "request.json", "-o", output]).output().unwrap();
    assert!(run("depth.npy").status.success() && std::fs::read(folder.join("depth.npy")).unwrap() == expected);
    assert!(String::from_utf8(run("depth.png").stderr).unwrap().contains(".tif or a .npy"));
}

#[tokio::test]
async fn outputs_that_cannot_fit_in_memory_are_refused() {
    let service = Service::start_with(&["--memory-mb", "512"]);
    let request = json!({"width": 4000, "height": 4000, "outputs": ["position", "ecef"]});
    service.post("v1/render", &request).await.assert_problem(422, &["width, height"]);
}
