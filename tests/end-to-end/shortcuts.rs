//! Each way of saving work gives the picture that the long way gives.

use image::RgbaImage;
use serde_json::{Value, json};

use crate::support::asset::Asset;
use crate::support::fixtures::png;
use crate::support::service::*;
use crate::support::shapes::*;
use crate::support::stage::*;
use crate::support::tiles::{cmpt, pnts, points, table};
use crate::support::*;

fn most_apart(a: &RgbaImage, b: &RgbaImage) -> u8 {
    a.iter().zip(b.iter()).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

/// Of a town, 300 m a side.
fn blocks(count: usize, random: &mut fastrand::Rng) -> Value {
    let block = |index: usize| {
        let (spot, color) = ([random.i32(-150..150), random.i32(-150..150)], format!("#{:06x}", random.u32(..1 << 24)));
        (format!("{index:04}"), block(spot, [3.0, 3.0, f64::from(random.u32(4..20))], &color))
    };
    (0..count).map(block).collect()
}

#[tokio::test]
async fn a_shadow_map_that_has_scrolled_is_as_good_as_a_new_one() {
    let ([service, fresh], mut random) = ([(); 2].map(|()| Service::start()), fastrand::Rng::with_seed(1));
    let light = json!({"type": "directional", "heading": 70, "pitch": -35});
    let mut scene = merged(from_above(blocks(400, &mut random)), json!({"shadows": {"size": 1020}, "light": light}));
    for step in 0..14 {
        let camera =
            json!({"position": above([9 * step - 60, 40 - 7 * step], 40.0), "heading": 4 * step, "pitch": -40});
        let moved = json!({"0000": {"position": above([9 * step - 55, 80 - 7 * step], 5.0)}});
        scene = merged(scene, json!({"camera": camera, "objects": moved}));
        // Another size of map leaves nothing kept.
        fresh.picture(merged(scene.clone(), json!({"shadows": {"size": 128}}))).await;
        let picture = service.picture(scene.clone()).await;
        assert!(count(&picture, grey(77)) > 200 && picture == fresh.picture(scene.clone()).await, "step {step}");
    }
}

#[tokio::test]
async fn many_shapes_are_listed_as_they_would_be_one_by_one() {
    let (service, mut random) = (Service::start(), fastrand::Rng::with_seed(2));
    let mut objects = blocks(3000, &mut random);
    // Markers at one place go on across the ends of runs, and some runs need a picture or a sign.
    for index in 470..1500 {
        let (position, color) =
            (at([index / 7 % 30 * 4 - 60, index / 210 * 9]), format!("#{:06x}", random.u32(..1 << 24)));
        objects[format!("{index:04}")] =
            json!({"type": "point", "position": position, "color": color, "pixelSize": 12 - index % 7});
    }
    objects["2000"] = merged(block([0, -30], [30.0, 30.0, 30.0], "white"), json!({"color": null}));
    objects["2000"]["material"] = json!({"type": "image", "url": service.keep(png(1, |_, _| BLUE))});
    objects["2500"] = json!({"type": "label", "position": above([-50, -40], 30.0), "text": "Town"});
    objects["none"] = merged(block([0, 0], [1.0; 3], "red"), json!({"show": false}));
    let scene = from_above(objects);
    // For a silhouette, each is noted with its owner, on one thread.
    let in_turn = json!({"postProcessing": [{"type": "silhouette", "selected": [{"object": "none"}]}]});
    let picture = service.picture(scene.clone()).await;
    assert!(
        color_at(&picture, [0, -35])[..2] == [0, 0] && picture == service.picture(merged(scene.clone(), in_turn)).await
    );

    let faulty = json!({"objects": {"2999": {"color": null, "material": {"type": "image", "url": "absent.png"}}}});
    let faulty = merged(faulty, json!({"objects": {"2999": {"position": at([0, 0])}}}));
    service.render(merged(scene, faulty)).await.assert_problem(422, &["objects.2999", "absent.png"]);
}

/// Flat roofs that lean every way, enough to be sorted into clusters.
fn roofs(material: &Value) -> Asset {
    let (mut asset, mut random) = (Asset::default(), fastrand::Rng::with_seed(3));
    let (mut corners, mut normals) = (Vec::new(), Vec::new());
    for cell in 0..2500 {
        let [x, y] = [cell % 50, cell / 50].map(|along| along as f32 * 4.0 - 100.0);
        let [a, b, c] = [[x, y], [x + 4.0, y], [x, y + 4.0]].map(|[x, y]| glam::Vec3::new(x, y, 1.5 * random.f32()));
        corners.extend([a, b, c].map(|corner| corner.to_array()));
        normals.extend([(b - a).cross(c - a).normalize().to_array(); 3]);
    }
    let attributes = json!({"POSITION": asset.vectors(&corners), "NORMAL": asset.vectors(&normals)});
    let material = asset.add("materials", material.clone());
    asset.show(json!({"attributes": attributes, "material": material}), json!({}));
    asset
}

#[tokio::test]
async fn small_flat_faces_are_lit_at_their_corners_as_they_would_be_at_each_pixel() {
    let service = Service::start();
    for (metallic, roughness) in [(0.0, 0.0), (0.0, 0.3), (0.0, 1.0), (1.0, 0.0), (1.0, 0.4)] {
        let material = json!({"pbrMetallicRoughness": {"metallicFactor": metallic, "roughnessFactor": roughness}});
        // From above only their fronts are seen, but with two sides they are lit for each pixel.
        let models =
            [false, true].map(|both| service.model(&roofs(&merged(material.clone(), json!({"doubleSided": both})))));
        for (height, shadows) in [(60.0, false), (150.0, true), (400.0, false)] {
            let light = json!({"type": "directional", "heading": 90, "pitch": -60});
            let view = json!({"camera": {"position": above([0, 0], height), "frustum": {"fov": 40}}, "light": light, "shadows": shadows});
            let mut pictures = Vec::new();
            for model in &models {
                let model = merged(model.clone(), json!({"shadows": "receiveOnly"}));
                let mast = block([-20, 0], [6.0, 6.0, 40.0], "red");
                pictures.push(
                    service
                        .picture(merged(merged(staged(&model), view.clone()), json!({"objects": {"mast": mast}})))
                        .await,
                );
            }
            let apart = most_apart(&pictures[0], &pictures[1]);
            assert!(apart <= 4 && count(&pictures[0], WHITE) < 16_000, "{material} from {height} m: {apart}");
        }
    }
}

#[tokio::test]
async fn small_and_large_clouds_each_land_in_their_own_place() {
    let service = Service::start();
    // Each fills a square of 20 m, the last with more points than one dispatch takes.
    let squares = [(-60, 3, RED), (-30, 7, GREEN), (0, 3, RED), (30, 1400, BLUE)];
    let cloud = |(west, layers, color): (i32, i32, [u8; 4])| {
        let places = Vec::from_iter((0..400 * layers).map(|i| [west + i / layers % 20, i / layers / 20]));
        let mut features = points(&places);
        features.header["CONSTANT_RGBA"] = json!(color);
        pnts(&features, &table(json!({})))
    };
    let picture = service.show(&service.lone_tile(cmpt(&squares.map(cloud))), json!({})).await;
    for (west, _, color) in squares {
        assert_spots(&picture, &[([west, 0], color), ([west + 19, 19], color), ([west + 21, 10], WHITE)]);
    }
    assert_eq!([RED, GREEN, BLUE].map(|color| count(&picture, color)), [800, 400, 400]);
}

#[tokio::test]
async fn imagery_far_past_its_resolution_blends_evenly_between_texels() {
    let service = Service::start();
    let url = service.keep(png(16, |x, _| if x % 2 == 0 { BLACK } else { WHITE }));
    let globe = json!({"imagery": [{"type": "single", "url": url}]});
    let mut levels = Vec::new();
    // From far up, tiles are sampled for each pixel; from near, at their vertices.
    for height in [9e6, 1e6, 1e5, 1e3] {
        let camera = json!({"position": [16, 5, height]});
        levels.push(service.picture(plain(json!({"globe": globe, "camera": camera}))).await[MIDDLE.into()].0[0]);
    }
    assert!((20..235).contains(&levels[0]) && levels.iter().all(|level| level.abs_diff(levels[0]) <= 2), "{levels:?}");
}

#[tokio::test]
async fn drawing_as_suits_a_gpu_gives_the_same_town_and_finer_slanted_textures() {
    let services = ["cpu", "gpu"].map(|kind| Service::start_with(&["--assets", "assets", "--tune-for", kind]));
    let (mut towns, mut contrasts) = (Vec::new(), Vec::new());
    for service in &services {
        let material = json!({"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.5}});
        let mut objects = blocks(50, &mut fastrand::Rng::with_seed(5));
        objects["roofs"] = service.model(&roofs(&material));
        let view = json!({"camera": {"position": null, "target": STAGE, "range": 90, "pitch": -50}, "shadows": true});
        towns.push(service.picture(merged(from_above(objects), view)).await);

        // Stripes two pixels wide run away from the camera, over ground that is foreshortened tenfold.
        let stripes = service.keep(png(256, |x, _| if x / 2 % 2 == 0 { BLACK } else { WHITE }));
        let ground = json!({"type": "plane", "position": STAGE, "dimensions": [256, 256], "flat": true, "material": {"type": "image", "url": stripes}});
        let view = json!({"camera": {"position": null, "target": STAGE, "range": 140, "pitch": -6}});
        let picture = service.picture(merged(staged(&ground), view)).await;
        let row = (70..90).map(|x| picture[(x, MIDDLE[1])].0[0]);
        contrasts.push(row.clone().max().unwrap() - row.min().unwrap());
    }
    assert!(most_apart(&towns[0], &towns[1]) <= 4 && count(&towns[0], WHITE) < 16_000);
    assert!(contrasts[0] < 20 && contrasts[1] > 100, "{contrasts:?}");
}

#[tokio::test]
async fn colours_that_vary_across_a_face_and_tangents_that_span_nothing_are_lit_like_any() {
    let [cpu, gpu] = ["cpu", "gpu"].map(|kind| Service::start_with(&["--assets", "assets", "--tune-for", kind]));
    let (mut asset, matt) = (Asset::default(), json!({"pbrMetallicRoughness": {"metallicFactor": 0}}));
    let mut ramp = asset.square([-40, 0], 20, matt.clone());
    ramp["attributes"]["COLOR_0"] = asset.fractions(&[RED, GREEN, GREEN, RED]).into();
    let level = json!({"normalTexture": {"index": asset.texture(&png(1, |_, _| [128, 128, 255, 255]))}});
    let mut mapped = asset.square([10, 0], 10, merged(matt.clone(), level));
    mapped["attributes"]["TANGENT"] = asset.vectors(&[[0f32, 0.0, 1.0, 1.0]; 4]).into();
    let bare = asset.square([40, 0], 10, matt);
    asset.show(json!([ramp, mapped, bare]), json!({}));
    let draw = async |service: &Service| service.picture(from_above(json!({"it": service.model(&asset)}))).await;
    let (quick, exact) = (draw(&cpu).await, draw(&gpu).await);
    assert!(most_apart(&quick, &exact) <= 6);
    assert!(is_near(color_at(&quick, [10, 0]), color_at(&quick, [40, 0]), 6));
}
