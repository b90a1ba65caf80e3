//! The flat maps, and the morphs between them and the globe.

use std::f64::consts::FRAC_PI_4;

use glam::{DVec2, DVec3};
use image::RgbaImage;
use serde_json::{Value, json};

use crate::support::asset::card;
use crate::support::earth::A;
use crate::support::fixtures::*;
use crate::support::service::{MIDDLE, SIZE, Service, position};
use crate::support::shapes::{above, at, edges, sheet};
use crate::support::stage::{STAGE, staged};
use crate::support::*;

const PROJECTIONS: [&str; 2] = ["geographic", "webMercator"];
const MODES: [&str; 3] = ["3d", "columbus", "2d"];

fn mercator(latitude: f64) -> f64 {
    (FRAC_PI_4 + latitude.to_radians() / 2.0).tan().ln().to_degrees()
}

/// A pixel is a degree of longitude.
fn map_about([longitude, latitude]: [f64; 2], members: Value) -> Value {
    let camera = json!({"position": [longitude, latitude, f64::from(SIZE[0]).to_radians() * A]});
    merged(plain(json!({"mode": "2d", "camera": camera})), members)
}

fn morph(from: &str, to: &str, fraction: f64) -> Value {
    json!({"mode": from, "morph": {"to": to, "fraction": fraction}})
}

/// Each is one in which the world is neither the globe nor the geographic map.
fn other_worlds() -> Vec<Value> {
    let on_mercator =
        [json!({"mode": "columbus"}), json!({"mode": "2d"}), morph("3d", "2d", 0.3), morph("2d", "3d", 0.01)];
    let worlds = on_mercator.into_iter().map(|world| merged(world, json!({"projection": "webMercator"})));
    worlds.chain([morph("3d", "columbus", 0.5), morph("columbus", "2d", 0.9)]).collect()
}

fn every(step: usize) -> Vec<[u32; 2]> {
    (2..SIZE[1]).step_by(step).flat_map(|y| (2..SIZE[0]).step_by(step).map(move |x| [x, y])).collect()
}

/// The share of pixels that differ.
fn difference(a: &RgbaImage, b: &RgbaImage) -> f64 {
    a.pixels().zip(b.pixels()).filter(|(a, b)| !is_near(a.0, b.0, 40)).count() as f64 / a.pixels().len() as f64
}

/// Red and blue in turn, in 8 by 8 cells.
fn checkers() -> Vec<u8> {
    png(512, |x, y| [RED, BLUE][((x / 64 + y / 64) % 2) as usize])
}

#[tokio::test]
async fn web_mercator_puts_places_where_its_formula_does_and_ends_at_85_degrees() {
    let service = Service::start();
    let land = json!({"type": "rectangle", "coordinates": [-30, 70, 30, 90], "color": "red", "flat": true});
    for height in [json!(1000), Value::Null] {
        let objects = json!({"land": merged(land.clone(), json!({"height": height}))});
        let scene = map_about([0.0, 80.0], json!({"projection": "webMercator", "objects": objects}));
        let (picture, pixels) = (service.picture(scene.clone()).await, every(7));
        for (hit, [x, y]) in service.pick(scene, &pixels).await.iter().zip(pixels) {
            let (east, north) = (f64::from(x) - 80.0, mercator(80.0) + 60.0 - f64::from(y));
            let is_land = east.abs() < 30.0 && north > mercator(70.0);
            assert_color(&picture, [x, y], if north > 180.0 { BLACK } else { [WHITE, RED][usize::from(is_land)] });
            assert_eq!((hit.is_null(), hit["object"] == "land"), (north > 180.0, is_land && north < 180.0));
            if !hit.is_null() {
                let [longitude, latitude, _] = position(hit);
                assert!((longitude - east).abs() < 1e-3 && (mercator(latitude) - north).abs() < 1e-3, "{hit}");
            }
        }
    }
}

#[tokio::test]
async fn half_rolled_the_equator_is_half_a_circle_of_twice_the_radius() {
    let service = Service::start();
    let metres_a_pixel = 2e5;
    let camera = json!({"position": [0, 0, 1e6], "frustum": {"type": "orthographic", "width": 161.0 * metres_a_pixel}});
    for (from, to, fraction, roundness) in [("3d", "columbus", 0.5, 0.5), ("2d", "3d", 0.25, 0.25)] {
        let scene = merged(plain(json!({"camera": camera})), morph(from, to, fraction));
        let (picture, pixels) = (service.picture(scene.clone()).await, Vec::from_iter((0..161).map(|x| [x, 60])));
        for (hit, pixel) in service.pick(scene, &pixels).await.iter().zip(pixels) {
            let sine = (f64::from(pixel[0]) - 80.0) * metres_a_pixel * roundness / A;
            assert_color(&picture, pixel, if sine.abs() < 1.0 { WHITE } else { BLACK });
            assert_eq!(hit.is_null(), sine.abs() > 1.0);
            assert!(hit.is_null() || (position(hit)[0] - sine.asin().to_degrees() / roundness).abs() < 1e-6, "{hit}");
        }
    }
}

/// Pictures come from the shader's formulas, and picks of the bare ellipsoid from others.
#[tokio::test]
async fn imagery_lies_where_it_is_picked_from_the_whole_world_down_to_a_few_metres() {
    let service = Service::start();
    service.write_all(&[file("white.png", solid(WHITE)), file("checkers.png", checkers())]);
    for (middle, side, range) in
        [([20.0, 30.0], 100.0, 1.5e7), ([-150.0, -72.0], 1.0, 1e5), ([179.0, 60.0], 2e-4, 15.0)]
    {
        let (west, south) = (middle[0] - side / 2.0, middle[1] - side / 2.0);
        let patch =
            json!({"type": "single", "url": "checkers.png", "rectangle": [west, south, west + side, south + side]});
        let globe = json!({"imagery": [{"type": "single", "url": "white.png"}, patch], "maximumScreenSpaceError": 1});
        let camera = json!({"target": middle, "range": range, "pitch": -60, "heading": 20});
        for world in other_worlds() {
            let scene = merged(plain(json!({"globe": globe, "camera": camera})), world.clone());
            let (picture, pixels, mut checked) = (service.picture(scene.clone()).await, every(5), 0);
            for (hit, pixel) in service.pick(scene, &pixels).await.iter().zip(pixels).filter(|(hit, _)| !hit.is_null())
            {
                let cell = (DVec3::from(position(hit)).truncate() - DVec2::new(west, south)) / side * 8.0;
                if cell.clamp(DVec2::ZERO, DVec2::splat(8.0)) == cell && (cell.fract() - 0.5).abs().max_element() < 0.3
                {
                    let expected = [BLUE, RED][cell.floor().element_sum() as usize % 2];
                    assert!(is_near(picture[pixel.into()].0, expected, 110), "{hit} at {pixel:?} in {world}");
                    checked += 1;
                }
            }
            assert!(checked > 40, "{checked} near {middle:?} in {world}");
        }
    }
}

#[tokio::test]
async fn terrain_keeps_its_height_in_every_world() {
    let service = Service::start();
    service.write("t/layer.json", layer_json(json!({})));
    service.write("t/0/1/0.terrain", terrain_tile(|_, _| 3000.0, &[]));
    let camera = json!({"target": [45, 45, 3000], "range": 2000, "pitch": -50});
    for world in other_worlds() {
        let scene = merged(plain(json!({"globe": {"terrain": terrain_at("t")}, "camera": camera})), world.clone());
        let found = DVec3::from(position(&service.pick(scene, &[MIDDLE]).await[0]));
        assert!(earth::ecef(found.into()).distance(earth::ecef([45.0, 45.0, 3000.0])) < 2.0, "{found} in {world}");
    }
}

#[tokio::test]
async fn every_kind_of_object_is_drawn_and_picked_at_its_place_in_every_world() {
    let service = Service::start();
    let (area, path) = (edges([[-20, -20], [20, 20]]), [at([-30, 0]), at([30, 0])]);
    let solid = |members: Value| merged(json!({"color": "red", "flat": true}), members);
    let ring = [[-20, -20], [20, -20], [0, 20], [-20, -20]].map(|spot| at(spot)[..2].to_vec());
    let kinds = [
        service.model(&card([0, 0], 20, RED)),
        service.lone_tile(card([0, 0], 20, RED).glb()),
        sheet([0, 0], 0.0, "red"),
        solid(json!({"type": "rectangle", "coordinates": area, "height": 0})),
        solid(json!({"type": "rectangle", "coordinates": area})),
        solid(json!({"type": "polygon", "positions": ring, "height": 2, "extrudedHeight": 10})),
        solid(json!({"type": "corridor", "positions": path, "width": 20, "height": 10})),
        solid(json!({"type": "polylineVolume", "positions": path, "shape": [[0, 0], [20, 0], [20, 1], [0, 1]]})),
        json!({"type": "polyline", "positions": path, "width": 9, "color": "red"}),
        json!({"type": "polyline", "positions": path, "width": 9, "color": "red", "clampToGround": true}),
        json!({"type": "point", "position": STAGE, "color": "red"}),
        json!({"type": "geojson", "data": {"type": "Polygon", "coordinates": [ring]}, "fill": "red", "clampToGround": true}),
        merged(sheet([0, -500], 0.0, "red"), json!({"parent": "cart"})),
    ];
    let cart = json!({"objects": {"cart": {"type": "group", "origin": at([0, -500]), "position": STAGE}}});
    for (object, world) in kinds.iter().flat_map(|kind| other_worlds().into_iter().map(move |world| (kind, world))) {
        println!("{object} in {world}");
        let scene = merged(merged(staged(object), cart.clone()), world);
        let (picture, hits) = (service.picture(scene.clone()).await, service.pick(scene, &[MIDDLE, [80, 2]]).await);
        assert_color(&picture, MIDDLE, RED);
        assert_color(&picture, [80, 2], WHITE);
        assert!(hits[0]["object"] == "it" && hits[1]["object"].is_null(), "{hits:?}");
        let [longitude, latitude, height] = position(&hits[0]);
        assert!(earth::ecef([longitude, latitude, STAGE[2]]).distance(earth::ecef(STAGE)) < 0.1, "{}", hits[0]);
        assert!((-0.1..11.1).contains(&height), "{}", hits[0]);
    }
}

#[tokio::test]
async fn large_shapes_follow_the_map_and_part_at_its_seam() {
    let service = Service::start();
    let band = json!({"type": "rectangle", "coordinates": [100, 10, -120, 60], "color": "red", "flat": true});
    for members in [json!({}), json!({"height": 0}), json!({"height": 1000, "extrudedHeight": 2000})] {
        for (world, longitude) in other_worlds().into_iter().zip([130, -150].into_iter().cycle()) {
            let objects = json!({"band": merged(band.clone(), members.clone())});
            let bare = merged(plain(json!({"camera": {"position": [longitude, 30, 1.5e7]}})), world);
            let picture = service.picture(merged(bare.clone(), json!({"objects": objects}))).await;
            let (hits, mut inside) = (service.pick(bare.clone(), &every(3)).await, 0);
            for (hit, pixel) in hits.iter().zip(every(3)).filter(|(hit, _)| !hit.is_null()) {
                let [longitude, latitude, _] = position(hit);
                let depth = (70.0 - (longitude.rem_euclid(360.0) - 170.0).abs()).min(25.0 - (latitude - 35.0).abs());
                if depth.abs() > 1.5 && longitude.abs() < 179.0 && latitude.abs() < 80.0 {
                    let color = picture[pixel.into()].0;
                    assert_eq!(color == RED, depth > 0.0, "{color:?} at {hit}, with {members} in {bare}");
                    inside += usize::from(depth > 0.0);
                }
            }
            assert!(inside > 100);
        }
    }
}

#[tokio::test]
async fn a_draped_picture_keeps_its_corners_in_every_world() {
    let service = Service::start();
    service.write("q.png", png(64, |x, y| [[RED, GREEN], [BLUE, BLACK]][(y / 32) as usize][(x / 32) as usize]));
    let material = json!({"type": "image", "url": "q.png"});
    let objects = json!({"it": {"type": "rectangle", "coordinates": [100, 50, 104, 53], "material": material}});
    for world in other_worlds() {
        for (place, color) in
            [([101.7, 51.8], RED), ([103.8, 52.8], GREEN), ([100.2, 50.2], BLUE), ([102.3, 51.2], BLACK)]
        {
            let scene = plain(json!({"objects": objects, "camera": {"target": place, "range": 3e5}}));
            assert_color(&service.picture(merged(scene, world.clone())).await, MIDDLE, color);
        }
    }
}

#[tokio::test]
async fn a_morph_starts_as_one_mode_and_ends_as_the_other_with_no_jump() {
    let service = Service::start();
    service.write("checkers.png", checkers());
    let tower =
        json!({"type": "box", "position": [12, 42, 2e5], "dimensions": [6e5, 6e5, 4e5], "color": "lime", "flat": true});
    let base =
        plain(json!({"globe": {"imagery": [{"type": "single", "url": "checkers.png"}]}, "objects": {"tower": tower}}));
    let cameras = [
        ("geographic", json!({})),
        ("webMercator", json!({"target": [10, 40], "range": 6e6, "heading": 200, "pitch": -50, "roll": 10})),
        ("geographic", json!({"position": [10, 20, 5e6], "pitch": -60})),
    ];
    for (projection, camera) in cameras {
        let scene = merged(base.clone(), json!({"projection": projection, "camera": camera}));
        for (from, to) in MODES.into_iter().zip(MODES.into_iter().cycle().skip(1)) {
            for (mode, end, near) in [(from, 0.0, 0.001), (to, 1.0, 0.999)] {
                let own = service.picture(merged(scene.clone(), json!({"mode": mode}))).await;
                assert!(own == service.picture(merged(scene.clone(), morph(from, to, end))).await);
                let near = service.picture(merged(scene.clone(), morph(from, to, near))).await;
                assert!(
                    difference(&own, &near) < 0.03,
                    "{} from {from} to {to} at {end}: {camera}",
                    difference(&own, &near)
                );
            }
        }
    }
}

#[tokio::test]
async fn the_sky_is_gone_and_the_far_side_is_hidden_while_the_map_is_rolled() {
    let service = Service::start();
    let pin = |longitude, color| json!({"type": "point", "position": [longitude, 0], "color": color, "disableDepthTestDistance": 1e9});
    let scene =
        json!({"camera": {"position": [0, 0, 3e7]}, "objects": {"near": pin(30, "lime"), "far": pin(150, "red")}});
    let picture =
        service.picture(merged(merged(scene, morph("3d", "columbus", 0.1)), json!({"background": "blue"}))).await;
    assert!(count(&picture, GREEN) > 30 && count(&picture, RED) == 0);
    assert_color(&picture, [2, 2], BLUE);
}

#[tokio::test]
async fn the_2d_map_repeats_with_all_that_is_on_it() {
    let service = Service::start();
    let stripes =
        json!({"type": "stripe", "orientation": "vertical", "evenColor": "red", "oddColor": "blue", "repeat": 2});
    let band = |south: i32, members: Value| {
        merged(
            json!({"type": "rectangle", "coordinates": [160, south, -160, south + 8], "material": stripes, "flat": true}),
            members,
        )
    };
    let objects = json!({
        "raised": band(-14, json!({"height": 100})),
        "draped": band(6, json!({})),
        "line": {"type": "polyline", "positions": [[150, 0], [-150, 0]], "width": 3, "color": "lime"},
        "point": {"type": "point", "position": [-130, 0], "color": "red"},
        "model": merged(service.model(&card([0, 0], 20, BLUE)), json!({"position": [130, 0, 0], "scale": 2e4})),
    });
    let expected = [
        ("raised", [70, 70], RED),
        ("raised", [90, 70], BLUE),
        ("draped", [70, 50], RED),
        ("draped", [90, 50], BLUE),
        ("line", [60, 60], GREEN),
        ("line", [100, 60], GREEN),
        ("point", [130, 60], RED),
        ("model", [30, 60], BLUE),
    ];
    for (projection, longitude) in PROJECTIONS.into_iter().flat_map(|name| [(name, 179.99), (name, -179.99)]) {
        let scene = map_about([longitude, 0.0], json!({"projection": projection, "objects": objects}));
        let picture = service.picture(scene.clone()).await;
        for (hit, (id, pixel, color)) in
            service.pick(scene, &expected.map(|(_, pixel, _)| pixel)).await.iter().zip(expected)
        {
            println!("{id} at {pixel:?} from {longitude} on {projection}");
            assert_color(&picture, pixel, color);
            let east = (f64::from(pixel[0]) - 80.0).rem_euclid(360.0) - 180.0;
            assert!(hit["object"] == id && (position(hit)[0] - east).abs() < 0.02, "{hit}");
        }
        assert_eq!(count(&picture, BLACK), 0, "there is no gap at the seam");
    }
}

#[tokio::test]
async fn in_2d_what_lies_in_one_plane_is_stacked_in_the_scenes_order_wherever_the_camera_is() {
    let service = Service::start();
    let area = |half: i32, height: f64| json!({"type": "rectangle", "coordinates": edges([[-half, -half], [half, half]]), "height": height, "flat": true});
    let disc = |half: i32, height: f64| json!({"type": "ellipse", "position": at([1, 2]), "semiMajorAxis": half, "semiMinorAxis": half, "height": height, "flat": true});
    let plane = |half: i32, height: f64| json!({"type": "plane", "position": above([2, 1], height - STAGE[2]), "dimensions": [2 * half, 2 * half], "flat": true});
    let block = |half: i32, height: f64| merged(area(half, height), json!({"extrudedHeight": height - 33.3}));
    let grid = json!({"material": {"type": "checkerboard", "evenColor": "lime", "oddColor": "lime"}});
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..48 {
        let height = if round % 3 == 0 { 0.0 } else { random.f64() * 8e4 * random.f64().powi(4) };
        let mut kinds: [&dyn Fn(i32, f64) -> Value; 4] = [&area, &disc, &plane, &block];
        random.shuffle(&mut kinds);
        let objects = json!({
            "a": merged(kinds[0](900, height), json!({"color": "red"})),
            "b": merged(kinds[1](600, height), if round % 2 == 0 { grid.clone() } else { json!({"color": "lime"}) }),
            "c": merged(kinds[2](15, height), json!({"color": "blue"})),
        });
        let camera = json!({"position": [STAGE[0] + random.f64() * 1e-5, STAGE[1], 100.0 + random.f64() * 100.0]});
        let scene =
            plain(json!({"mode": "2d", "projection": PROJECTIONS[round / 24], "camera": camera, "objects": objects}));
        let picture = service.picture(scene.clone()).await;
        assert_eq!(count(&picture, GREEN) + count(&picture, BLUE), picture.pixels().len(), "{scene}");
        assert!((-5..=5).all(|x| (-5..=5).all(|y| picture[((80 + x) as u32, (60 + y) as u32)].0 == BLUE)), "{scene}");
        let hits = service.pick(scene.clone(), &[MIDDLE, [2, 2]]).await;
        assert!(hits[0]["object"] == "c" && hits[1]["object"] == "b", "{scene}");
    }
}

#[tokio::test]
async fn in_2d_a_higher_area_covers_a_lower_one_however_far_out_the_view_is() {
    let service = Service::start();
    let area = |height, color| json!({"type": "rectangle", "coordinates": [-20, -20, 20, 20], "height": height, "color": color, "flat": true});
    for lower in ["red", "#ff000080"] {
        let objects = json!({"a": area(10, "blue"), "b": area(0, lower)});
        assert_color(&service.picture(map_about([0.0, 0.0], json!({"objects": objects}))).await, MIDDLE, BLUE);
    }
}

#[tokio::test]
async fn bad_settings_are_refused_by_name() {
    let service = Service::start();
    let askew =
        json!({"camera": {"frustum": {"type": "perspectiveOffCenter", "left": 0, "right": 1, "bottom": 0, "top": 1}}});
    for (scene, field) in [
        (json!({"projection": "mercator"}), "projection"),
        (morph("3d", "4d", 0.5), "morph.to"),
        (morph("3d", "2d", 1.5), "morph.fraction"),
        (json!({"morph": {"to": "2d"}}), "fraction"),
        (json!({"morph": {"from": "3d", "to": "2d", "fraction": 0}}), "from"),
        (merged(morph("3d", "2d", 0.5), askew), "camera.frustum.type"),
    ] {
        service.render(scene).await.assert_problem(422, &[field]);
    }
}

#[tokio::test]
async fn the_2d_map_shows_what_is_far_above_or_below_it() {
    let service = Service::start();
    let model = service.model(&card([0, 0], 20, RED));
    let things = [
        json!({"type": "point", "color": "red", "pixelSize": 30}),
        json!({"type": "box", "dimensions": [40, 40, 40], "color": "red", "flat": true}),
        json!({"type": "voxels", "values": [[[1]]], "dimensions": [40, 40, 40], "ramp": ["red"], "flat": true, "opacityDistance": 0.01}),
        model.clone(),
    ];
    let scene =
        |object, width| plain(json!({"mode": "2d", "camera": {"position": [8, 0, width]}, "objects": {"it": object}}));
    for (thing, height) in things.iter().flat_map(|thing| [-3e5, 4e5].map(|height| (thing, height))) {
        let picture = service.picture(scene(merged(thing.clone(), json!({"position": [8, 0, height]})), 161.0)).await;
        assert_eq!(picture[MIDDLE.into()].0, RED, "{thing} at {height}");
    }
    let enlarged = merged(model, json!({"position": [8, 0], "pitch": 60, "minimumPixelSize": 100}));
    let [near, far] = [1e4, 1e7].map(|width| service.picture(scene(enlarged.clone(), width)));
    let [near, far] = [count(&near.await, RED), count(&far.await, RED)];
    assert!(near > 2000 && near.abs_diff(far) < 150, "{near} and {far}");
}

#[tokio::test]
async fn fit_frames_what_a_flat_map_has_stretched() {
    let service = Service::start();
    let north =
        json!({"type": "rectangle", "coordinates": [5, 58, 30, 70], "height": 10, "color": "red", "flat": true});
    for (mode, projection) in [("2d", "geographic"), ("2d", "webMercator"), ("columbus", "webMercator")] {
        let scene = json!({"mode": mode, "projection": projection, "camera": {"fit": "it"}, "objects": {"it": north}});
        let picture = service.picture(plain(scene)).await;
        let is_inside = |x, y| (1..SIZE[0] - 1).contains(&x) && (1..SIZE[1] - 1).contains(&y);
        assert!(
            picture.enumerate_pixels().all(|(x, y, pixel)| pixel.0 != RED || is_inside(x, y)),
            "{mode} {projection}"
        );
        assert!(count(&picture, RED) > 1000);
    }
}
