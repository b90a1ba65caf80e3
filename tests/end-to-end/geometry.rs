//! Cameras, picks and depth, against closed-form geometry.

use glam::{DMat3, DMat4, DVec2, DVec3};
use serde_json::{Value, json};

use crate::support::earth::{A, RADII, axes, ecef, frame};
use crate::support::fixtures::*;
use crate::support::service::{MIDDLE, SIZE, Service, position};
use crate::support::*;

/// A frustum's JSON, whether it is orthographic, and its bottom left and top right.
fn any_frustum(random: &mut fastrand::Rng, height: f64) -> (Value, bool, DVec2, DVec2) {
    let (tangent, orthographic) = (0.1 + random.f64(), random.bool());
    let half = DVec2::new(1.0, 121.0 / 161.0) * tangent * if orthographic { height } else { 1.0 };
    if random.bool() {
        let (min, max) = (half * -0.3, half * 1.2);
        let kind = if orthographic { "orthographicOffCenter" } else { "perspectiveOffCenter" };
        return (
            json!({"type": kind, "left": min.x, "right": max.x, "bottom": min.y, "top": max.y}),
            orthographic,
            min,
            max,
        );
    }
    let centred = if orthographic {
        json!({"type": "orthographic", "width": 2.0 * half.x})
    } else {
        json!({"fov": 2.0 * tangent.atan().to_degrees()})
    };
    (centred, orthographic, -half, half)
}

#[tokio::test]
async fn picks_and_silhouettes_agree_with_geometry() {
    let service = Service::start();
    let mut random = fastrand::Rng::with_seed(8);
    let (mut hits_checked, mut misses_checked) = (0, 0);
    for _ in 0..60 {
        let is_flat = random.u8(..3) == 0;
        let mut between = |low: f64, high: f64| low + random.f64() * (high - low);
        let place = [between(-180.0, 180.0), between(-89.0, 89.0), 10f64.powf(between(0.5, 7.3))];
        let [heading, pitch, roll] = [between(0.0, 360.0), between(-90.0, -5.0), between(-30.0, 30.0)];
        let (frustum, orthographic, min, max) = any_frustum(&mut random, place[2]);
        let camera = json!({"position": place, "heading": heading, "pitch": pitch, "roll": roll, "frustum": frustum});
        let scene = plain(json!({"mode": if is_flat { "columbus" } else { "3d" }, "camera": camera}));

        let world = |p: [f64; 3]| {
            if is_flat { DVec3::new(p[0].to_radians() * A, p[1].to_radians() * A, p[2]) } else { ecef(p) }
        };
        let local = if is_flat { DMat3::IDENTITY } else { axes(place) };
        let [heading, pitch, roll] = [heading, pitch, roll].map(f64::to_radians);
        let forward = local * DVec3::new(heading.sin() * pitch.cos(), heading.cos() * pitch.cos(), pitch.sin());
        let level = local * DVec3::new(heading.cos(), -heading.sin(), 0.0);
        let right = level * roll.cos() - level.cross(forward) * roll.sin();
        let (up, size) = (right.cross(forward), DVec2::from(SIZE.map(f64::from)));
        let meets_ground = |pixel: DVec2| {
            let on_plane = min + (max - min) * DVec2::new(pixel.x, size.y - pixel.y) / size;
            let aside = right * on_plane.x + up * on_plane.y;
            let (origin, direction) =
                if orthographic { (world(place) + aside, forward) } else { (world(place), forward + aside) };
            if is_flat {
                let point = origin - direction * origin.z / direction.z;
                return origin.z > 0.0
                    && direction.z < 0.0
                    && point.truncate().abs().cmple(DVec2::new(180.0, 90.0) * A.to_radians()).all();
            }
            let (o, d) = (origin / RADII, direction / RADII);
            o.length() > 1.0 && o.dot(d) < 0.0 && o.dot(d).powi(2) >= d.length_squared() * (o.length_squared() - 1.0)
        };

        let pixels: Vec<_> = (0..40).map(|_| [random.u32(..SIZE[0]), random.u32(..SIZE[1])]).collect();
        let (hits, picture) = (service.pick(scene.clone(), &pixels).await, service.picture(scene.clone()).await);
        for (pixel, hit) in pixels.iter().zip(&hits) {
            let center = DVec2::from(pixel.map(f64::from)) + 0.5;
            assert_eq!(!hit.is_null(), meets_ground(center), "{pixel:?} of {scene}");
            if [DVec2::X, DVec2::Y, -DVec2::X, -DVec2::Y]
                .iter()
                .all(|&step| meets_ground(center + step) == meets_ground(center))
            {
                assert_eq!(
                    picture[(pixel[0], pixel[1])].0,
                    if hit.is_null() { BLACK } else { WHITE },
                    "{pixel:?} of {scene}"
                );
            }
            if hit.is_null() {
                misses_checked += 1;
                continue;
            }
            let offset = world(position(hit)) - world(place);
            let on_plane =
                DVec2::new(offset.dot(right), offset.dot(up)) / if orthographic { 1.0 } else { offset.dot(forward) };
            let seen = (on_plane - min) / (max - min) * size;
            assert!(DVec2::new(seen.x, size.y - seen.y).distance(center) < 0.001, "{pixel:?} of {scene}");
            assert!(position(hit)[2].abs() < 1e-5 && hit["object"].is_null());
            hits_checked += 1;
        }
    }
    assert!(hits_checked > 1000 && misses_checked > 200);
}

#[tokio::test]
async fn the_2d_map_is_equirectangular_and_wraps() {
    let service = Service::start();
    let scene = plain(json!({"mode": "2d", "camera": {"position": [170, 40, 161f64.to_radians() * A]}}));
    let hits = service.pick(scene.clone(), &[MIDDLE, [100, 90], [80, 5]]).await;
    for (hit, expected) in hits.iter().zip([[170.0, 40.0, 0.0], [-170.0, 10.0, 0.0]]) {
        assert!(DVec3::from(position(hit)).abs_diff_eq(expected.into(), 1e-9), "{hit}");
    }
    assert!(hits[2].is_null());
    let picture = service.picture(scene).await;
    assert!(picture.enumerate_pixels().all(|(_, y, pixel)| y == 10 || pixel.0 == if y < 10 { BLACK } else { WHITE }));
}

#[tokio::test]
async fn depth_is_right_from_ten_centimetres_to_the_moon() {
    let service = Service::start();
    // A full Moon is overhead here: 2025-03-14T07:00Z, the middle of a lunar eclipse.
    let place = [-102.45, 2.68, 1000.0];
    let facing_down = |x: f64, height: f64, half: f64| {
        let [a, b, c, d] = square([x, 0.0, height], half);
        [d, c, b, a]
    };
    let cards = [
        (RED, facing_down(-0.0016, 0.1, 0.0004)),
        (GREEN, facing_down(-0.0016, 0.1001, 0.0008)),
        (BLUE, facing_down(3e6, 3e8, 1.8e6)),
        ([255, 255, 0, 255], facing_down(0.0, 5e8, 2e7)),
    ];
    let mut objects = json!({});
    for (i, (color, card)) in cards.into_iter().enumerate() {
        let root = tile(Some(&format!("{i}.glb")), json!({"boundingVolume": {"box": null, "sphere": [0, 0, 0, 1e9]}}));
        service.write_all(&[
            file(&format!("{i}.json"), tileset_with(frame(place), root).to_string()),
            file(&format!("{i}.glb"), glb(&[card], unlit(color))),
        ]);
        objects[i.to_string()] = json!({"type": "tileset", "url": format!("{i}.json")});
    }
    let camera = json!({"position": place, "pitch": 90, "frustum": {"fov": 3}});
    let scene = plain(
        json!({"time": "2025-03-14T07:00:00Z", "environment": {"moon": {"precise": true}}, "camera": camera, "objects": objects}),
    );
    let picture = service.picture(scene.clone()).await;
    assert_color(&picture, [31, 60], RED);
    assert_color(&picture, [31, 80], GREEN);
    assert_color(&picture, [150, 110], [255, 255, 0, 255]);
    // The card at 300,000 km hides the Moon, and the Moon hides the card at 500,000 km.
    let is_moon = |pixel: &image::Rgba<u8>| pixel[0] == pixel[2] && pixel[0] == pixel[1];
    let moon = picture.pixels().filter(|pixel| is_moon(pixel)).count();
    assert!((540..575).contains(&moon), "{moon} pixels of a disc of 575, whose edge the card clips");
    assert!((1295..=1444).contains(&count(&picture, BLUE)), "the card is 37 pixels a side");
    let hits = service.pick(scene, &[[31, 60], [31, 80]]).await;
    assert!((position(&hits[0])[2] - 1000.1).abs() < 1e-5 && (position(&hits[1])[2] - 1000.1001).abs() < 1e-5);
}

#[tokio::test]
async fn a_millimetre_of_camera_movement_shows_as_one() {
    let service = Service::start();
    // As many real tiles are: no tile transform, and an Earth-sized node matrix.
    let node = json!({"nodes": [{"mesh": 0, "matrix": frame(SITE).to_cols_array()}]});
    let bounds = json!({"boundingVolume": {"box": null, "sphere": ecef(SITE).extend(50.0).to_array()}});
    service.write("site.json", tileset_with(DMat4::IDENTITY, tile(Some("site.glb"), bounds)).to_string());
    service.write("site.glb", glb(&[square([-5.0, 0.0, 0.5], 5.0)], merged(unlit(RED), node)));
    let degrees_per_metre = 1.0 / ecef(SITE).truncate().length().to_radians();
    for millimetres in 0..12 {
        // A pixel is a millimetre at the square's height.
        let frustum = json!({"fov": 2.0 * 0.0805f64.atan().to_degrees()});
        let position = [SITE[0] + (f64::from(millimetres) + 0.5) / 1000.0 * degrees_per_metre, SITE[1], 1.5];
        let scene =
            plain(json!({"camera": {"position": position, "frustum": frustum}, "objects": tileset_at("site.json")}));
        assert_eq!(count(&service.picture(scene).await, RED), (80 - millimetres as usize) * 121);
    }
}

#[tokio::test]
async fn fit_frames_the_bounding_sphere() {
    let service = Service::start();
    service.write_all(&site(RED));
    let range = 100.0 * 3f64.sqrt() / (30f64.to_radians().tan() * 121.0 / 161.0);
    let seen_by =
        async |camera| service.picture(plain(json!({"camera": camera, "objects": tileset_at("site.json")}))).await;
    let fitted = seen_by(json!({"fit": "site", "heading": 30, "pitch": -50})).await;
    assert!(count(&fitted, RED) > 200);
    assert_eq!(fitted, seen_by(json!({"target": SITE, "range": range, "heading": 30, "pitch": -50})).await);
}
