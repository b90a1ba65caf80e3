//! The sky, lighting, antialiasing and alpha.

use image::RgbaImage;
use serde_json::{Value, json};

use crate::support::fixtures::*;
use crate::support::service::{MIDDLE, Service, request};
use crate::support::*;

fn brightest(picture: &RgbaImage) -> [u32; 2] {
    let (x, y, _) =
        picture.enumerate_pixels().max_by_key(|(.., pixel)| pixel.0.map(u32::from).iter().sum::<u32>()).unwrap();
    [x, y]
}

/// Straight up from far out, where no air is in the way.
fn zenith(longitude: f64, latitude: f64, fov: f64, environment: Value) -> Value {
    plain(
        json!({"environment": environment, "camera": {"position": [longitude, latitude, 2e5], "pitch": 90, "frustum": {"fov": fov}}}),
    )
}

#[tokio::test]
async fn the_default_scene_is_the_earth_in_space() {
    let service = Service::start();
    let picture = service.picture(json!({})).await;
    let [r, g, b, _] = picture[(95, 62)].0;
    assert!(b > g && g > r, "the Atlantic is blue");
    let [r, g, b, _] = picture[(80, 60)].0;
    assert!(g > b && g > r, "the Carolinas are green, not {r} {g} {b}");
    assert!((13_000..14_600).contains(&count(&picture, BLACK)), "a quarter is the Earth, and a little is stars");
}

#[tokio::test]
async fn the_sun_and_the_stars_are_in_their_places() {
    let service = Service::start();
    // At the default time, the solstice noon, the sun is over 0.46° E, 23.44° N, and 0.525° across.
    let sun = service.picture(zenith(0.46, 23.44, 4.0, json!({"sun": true}))).await;
    // That is 351 pixels, of which those on the rim are not pure white.
    assert!((300..=351).contains(&count(&sun, WHITE)) && sun[(80, 60)].0 == WHITE, "{}", count(&sun, WHITE));
    assert_eq!(count(&service.picture(zenith(0.46, 23.44, 4.0, json!({}))).await, BLACK), 161 * 121);
    // Sidereal time is then 89.99°; Sirius, precessed to 2025.5, is at 101.57°, -16.74°.
    let [x, y] = brightest(&service.picture(zenith(11.58, -16.74, 10.0, json!({"stars": true}))).await);
    assert!(x.abs_diff(80) <= 1 && y.abs_diff(60) <= 1, "Sirius is at {x}, {y}");
}

#[tokio::test]
async fn night_falls_on_the_far_side_from_the_sun() {
    let service = Service::start();
    for mode in ["3d", "columbus", "2d"] {
        let scene = |lighting| {
            plain(json!({"mode": mode, "globe": {"lighting": lighting}, "camera": {"position": [90, 0, 3e7]}}))
        };
        let picture = service.picture(scene(true)).await;
        assert_color(&picture, [66, 60], WHITE);
        assert_color(&picture, [94, 60], [77, 77, 77, 255]);
        assert_color(&service.picture(scene(false)).await, [94, 60], WHITE);
    }
}

#[tokio::test]
async fn the_sky_is_blue_by_day_and_fog_thickens_with_distance() {
    let service = Service::start();
    let scene = |members| {
        merged(
            plain(json!({"globe": {"baseColor": "black"}, "camera": {"position": [0, 0, 2000], "pitch": 0}})),
            members,
        )
    };
    let sky =
        |lighting, time| json!({"environment": {"atmosphere": true}, "globe": {"lighting": lighting}, "time": time});
    let [r, g, b, _] = service.picture(scene(sky(true, "2025-03-20T12:00:00Z"))).await[(80, 10)].0;
    assert!(b > 180 && b > g && g > r);
    assert_color(&service.picture(scene(sky(true, "2025-03-20T00:00:00Z"))).await, [80, 10], BLACK);
    assert!(service.picture(scene(sky(false, "2025-03-20T00:00:00Z"))).await[(80, 10)][2] > 180);

    let fog = async |fog| service.picture(scene(json!({"environment": {"fog": fog}}))).await;
    let (usual, thick) = (fog(json!(true)).await, fog(json!({"density": 0.003})).await);
    assert!(usual[(80, 66)][2] > usual[(80, 110)][2] + 10 && thick[(80, 80)][2] > usual[(80, 80)][2] + 10);
    assert_color(&fog(json!(false)).await, [80, 66], BLACK);
}

#[tokio::test]
async fn antialiasing_softens_edges_and_nothing_else() {
    let service = Service::start();
    let greys = async |antialias| {
        let picture = service.picture(plain(json!({"antialias": antialias}))).await;
        161 * 121 - count(&picture, WHITE) - count(&picture, BLACK)
    };
    assert_eq!(greys("none").await, 0);
    for antialias in ["msaa4", "fxaa"] {
        // The Earth's rim is 200 pixels long.
        assert!((80..500).contains(&greys(antialias).await), "{antialias}");
    }
}

#[tokio::test]
async fn a_transparent_background_gives_straight_alpha() {
    let service = Service::start();
    for (format, antialias) in [("png", "msaa4"), ("png", "fxaa"), ("webp", "msaa4")] {
        let scene = plain(json!({"background": "transparent", "antialias": antialias}));
        let picture = service
            .post("v1/render", &merged(request(scene), json!({"format": format, "quality": 100})))
            .await
            .picture();
        assert!(picture[(0, 0)][3] == 0 && picture[(80, 60)].0 == WHITE);
        let rim: Vec<_> = picture.pixels().filter(|pixel| (40..255).contains(&pixel[3])).collect();
        assert!(rim.len() > 50 && rim.iter().all(|pixel| pixel[0] > 248), "{format} has a dark fringe");
    }
    let with_sky = service.picture(json!({"background": "transparent"})).await;
    assert!(with_sky.pixels().filter(|pixel| pixel[3] == 0).count() > 13_000);
    assert_color(&service.picture(plain(json!({"background": "#ff000080"}))).await, [0, 0], [255, 0, 0, 128]);
}

#[tokio::test]
async fn pixel_ratio_gives_more_pixels_of_the_same_view() {
    let service = Service::start();
    service.write_all(&site(RED));
    let body = request(plain(json!({"camera": over_site(), "objects": tileset_at("site.json")})));
    let (single, triple) = (service.post("v1/render", &body).await.picture(), merged(body, json!({"pixelRatio": 3})));
    let picture = service.post("v1/render", &triple).await.picture();
    assert_eq!(picture.dimensions(), (483, 363));
    assert!((count(&picture, RED) as f64 / count(&single, RED) as f64 - 9.0).abs() < 0.5);
    let hits = service.post("v1/pick", &merged(triple, json!({"pixels": [[241, 181], MIDDLE]}))).await.json();
    assert!(hits["hits"][0]["object"] == "site" && hits["hits"][1]["object"].is_null());
}
