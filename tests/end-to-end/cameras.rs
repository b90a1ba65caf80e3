//! Several cameras in one frame, layers, and cameras given by intrinsics and a pose.

use serde_json::{Value, json};

use crate::support::service::*;
use crate::support::shapes::*;
use crate::support::socket::Client;
use crate::support::stage::*;
use crate::support::*;

/// The mean column and row of a colour, within some columns.
fn middle_of(picture: &image::RgbaImage, color: [u8; 4], columns: std::ops::Range<u32>) -> [f64; 2] {
    let pixels = Vec::from_iter(
        picture.enumerate_pixels().filter(|(x, _, pixel)| columns.contains(x) && is_near(pixel.0, color, 3)),
    );
    assert!(!pixels.is_empty(), "no {color:?} in {columns:?}");
    [0, 1].map(|axis| pixels.iter().map(|(x, y, _)| f64::from([*x, *y][axis])).sum::<f64>() / pixels.len() as f64)
}

async fn sized(service: &Service, scene: Value, [width, height]: [u32; 2]) -> image::RgbaImage {
    service.post("v1/render", &json!({"scene": scene, "width": width, "height": height})).await.picture()
}

#[tokio::test]
async fn a_stereo_pairs_disparity_is_the_focal_length_times_the_base_over_the_depth() {
    let service = Service::start();
    let eyes = [0.0, 0.5].map(|left| json!({"viewport": [left, 0, 0.5, 1], "offset": [(left - 0.25) * 20.0, 0, 0]}));
    let small = |spot, height, color| merged(sheet(spot, height, color), json!({"dimensions": [8, 8]}));
    let scene = merged(
        staged(&Value::Null),
        json!({"cameras": eyes, "objects": {"far": small([0, 30], 0.0, "red"), "near": small([0, -10], 80.0, "blue")}}),
    );
    let (picture, focal) = (sized(&service, scene, [322, 121]).await, 80.5 / 30f64.to_radians().tan());
    for (color, depth) in [(RED, focal), (BLUE, focal - 80.0)] {
        let [left, right] = [middle_of(&picture, color, 0..161), middle_of(&picture, color, 161..322)];
        assert!(
            (left[0] - (right[0] - 161.0) - focal * 10.0 / depth).abs() < 1.0 && left[1] == right[1],
            "{left:?} {right:?}"
        );
    }
}

#[tokio::test]
async fn a_wall_of_off_centre_frusta_is_the_whole_picture() {
    let service = Service::start();
    let ball = json!({"type": "ellipsoid", "position": STAGE, "radii": [40, 30, 20], "color": "teal"});
    let scene = merged(staged(&ball), json!({"camera": {"frustum": {"fov": 90}}}));
    let screen = |[x, y]: [f64; 2]| {
        let frustum = json!({"type": "perspectiveOffCenter", "left": x - 1.0, "right": x, "bottom": -0.75 * y, "top": 0.75 - 0.75 * y});
        json!({"viewport": [x / 2.0, y / 2.0, 0.5, 0.5], "frustum": frustum})
    };
    let wall =
        merged(scene.clone(), json!({"cameras": ([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(screen))}));
    let (whole, wall) = (sized(&service, scene, [160, 120]).await, sized(&service, wall, [160, 120]).await);
    assert!(
        count(&whole, WHITE) < 18_000
            && whole.pixels().zip(wall.pixels()).filter(|(a, b)| !is_near(a.0, b.0, 1)).count() < 5
    );
}

#[tokio::test]
async fn an_inset_has_its_own_camera_mode_and_layers_and_is_picked() {
    let service = Service::start();
    let map = json!({"viewport": [0.5, 0.5, 0.5, 0.5], "mode": "2d", "layers": [1, 2], "camera": {"position": [STAGE[0], STAGE[1], 160]}});
    let objects = json!({
        "main": sheet([0, 0], 5.0, "red"),
        "marks": {"type": "group", "layers": [2]},
        "mark": merged(sheet([0, 0], 0.0, "blue"), json!({"parent": "marks"})),
        "both": merged(sheet([0, 45], 0.0, "lime"), json!({"layers": [0, 1]})),
    });
    let scene = merged(staged(&Value::Null), json!({"objects": objects, "cameras": [{}, map], "background": "gray"}));
    let (picture, pixels) =
        (service.picture(scene.clone()).await, [[70, 50], [80, 15], [120, 90], [120, 68], [155, 115], [5, 5]]);
    pixels
        .into_iter()
        .zip([RED, GREEN, BLUE, GREEN, grey(128), WHITE])
        .for_each(|(pixel, color)| assert_color(&picture, pixel, color));
    let hits = service.pick(scene.clone(), &pixels).await;
    assert_eq!(
        Value::from_iter(hits.iter().map(|hit| hit["object"].clone())),
        json!(["main", "both", "mark", "both", null, null])
    );
    assert!(hits[4].is_null() && hits[5].is_object(), "the globe is on layer 0 alone");
    let mut client = Client::join(&service, &service.session(scene).await, "").await;
    assert!(client.settled().await.picture() == picture);
    assert_eq!(client.request(json!({"type": "pick", "at": [120, 90]})).await["hit"]["object"], "mark");
}

#[tokio::test]
async fn intrinsics_and_a_pose_project_as_opencv_does() {
    let service = Service::start();
    // It stands 100 m south of the stage and 10 m above it, and looks north: its y is down, and its z ahead.
    let local = glam::DMat4::from_cols_array(&[
        1.0, 0.0, 0.0, 0.0, 0.0, 0.0, -1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, -100.0, 10.0, 1.0,
    ]);
    let opengl = earth::frame(STAGE) * local * glam::DMat4::from_scale(glam::DVec3::new(1.0, -1.0, -1.0));
    let lens = json!({"type": "pinhole", "fx": 200, "fy": 100, "cx": 50, "cy": 40});
    let doubled =
        json!({"type": "pinhole", "fx": 400, "fy": 200, "cx": 100.5, "cy": 80.5, "width": 322, "height": 242});
    for (pose, frustum) in [
        (json!({"matrix": local.to_cols_array(), "origin": STAGE, "axes": "opencv"}), lens),
        (json!({"matrix": opengl.to_cols_array()}), doubled),
    ] {
        let dot = json!({"type": "point", "position": above([20, 0], 30.0), "color": "red"});
        let picture = service
            .picture(plain(json!({"camera": {"pose": pose, "frustum": frustum}, "objects": {"dot": dot}})))
            .await;
        let [x, y] = middle_of(&picture, RED, 0..161);
        assert!((x - 90.0).abs() < 0.1 && (y - 20.0).abs() < 0.1, "{x} {y}");
    }
}
