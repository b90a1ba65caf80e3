//! What lies on the ground, or takes its height from it.

use serde_json::{Value, json};

use crate::support::asset::card;
use crate::support::fixtures::*;
use crate::support::service::{MIDDLE, Service, position};
use crate::support::shapes::*;
use crate::support::stage::*;
use crate::support::*;

fn zone(corners: [Spot; 2], color: &str, members: Value) -> Value {
    merged(json!({"type": "rectangle", "coordinates": edges(corners), "color": color}), members)
}

#[tokio::test]
async fn drapes_colour_terrain_or_tiles_or_both_but_no_model() {
    let service = Service::start();
    let ground = json!({"roof": service.lone_tile(card([0, 0], 15, BLUE).glb()), "model": service.model(&card([0, 40], 10, GREEN))});
    let line = json!({"type": "polyline", "positions": [at([0, -55]), at([0, 55])], "width": 9, "clampToGround": true, "color": "red"});
    let volume = json!({"type": "box", "position": at([0, 0]), "dimensions": [10, 110, 60], "color": "red"});
    for shape in [zone([[-5, -55], [5, 55]], "red", json!({})), line, volume] {
        for (target, [terrain, tiles]) in [("terrain", [RED, BLUE]), ("tiles", [WHITE, RED]), ("both", [RED, RED])] {
            let objects =
                merged(ground.clone(), json!({"it": merged(shape.clone(), json!({"classificationType": target}))}));
            for antialias in ["none", "msaa4"] {
                let scene = merged(from_above(objects.clone()), json!({"antialias": antialias}));
                assert_spots(
                    &service.picture(scene).await,
                    &[([0, -40], terrain), ([0, 0], tiles), ([0, 40], GREEN), ([10, 0], BLUE)],
                );
            }
            let hit = &service.hits(from_above(objects), &[[0, 0]]).await[0];
            assert!(
                hit["object"] == if tiles == RED { "it" } else { "roof" } && (position(hit)[2] - STAGE[2]).abs() < 0.05,
                "{hit}"
            );
        }
    }
}

#[tokio::test]
async fn a_volume_colours_only_what_is_inside_it_and_the_rest_can_be_tinted() {
    let service = Service::start();
    let volume = |x, height| json!({"type": "box", "position": above([x, 0], height), "dimensions": [20, 20, 6], "color": "red", "classificationType": "both"});
    let scene = from_above(
        json!({"roof": service.lone_tile(card([0, 0], 50, WHITE).glb()), "in": volume(-20, 0.0), "over": volume(20, 9.0)}),
    );
    assert_spots(&service.picture(scene.clone()).await, &[([-20, 0], RED), ([20, 0], WHITE)]);
    let inverted = service.picture(merged(scene, json!({"invertClassification": "blue"}))).await;
    assert_spots(&inverted, &[([-20, 0], RED), ([20, 0], BLUE), ([70, 0], WHITE)]);
}

#[tokio::test]
async fn a_higher_z_index_is_on_top_and_blends_once() {
    let service = Service::start();
    for (a, b, both) in [(1, 0, over(RED, 0.5, BLUE)), (-1, 0, BLUE)] {
        let objects = json!({
            "a": zone([[-30, -30], [30, 10]], "rgba(255, 0, 0, 0.5)", json!({"zIndex": a})),
            "b": zone([[-30, -10], [30, 30]], "blue", json!({"zIndex": b})),
        });
        for scene in in_every_view(merged(staged(&Value::Null), json!({"objects": objects}))) {
            assert_spots(
                &service.picture(scene).await,
                &[([0, -20], over(RED, 0.5, WHITE)), ([0, 0], both), ([0, 20], BLUE)],
            );
        }
    }
}

#[tokio::test]
async fn a_drape_shows_when_the_camera_is_over_a_part_of_it() {
    let service = Service::start();
    let land = json!({"type": "rectangle", "coordinates": [-20, 20, 40, 70], "color": "red", "flat": true});
    // At height 0 its flat triangles would lie far under the ground.
    for height in [Value::Null, json!(0)] {
        for scene in in_every_view(staged(&merged(land.clone(), json!({"height": height})))) {
            assert_eq!(count(&service.picture(scene).await, RED), 161 * 121);
        }
    }
}

#[tokio::test]
async fn heights_from_the_ground_follow_the_terrain() {
    let service = Service::start();
    service.write("layer.json", layer_json(json!({})));
    for level in 0..=17 {
        let [x, y] = [SITE[0] + 180.0, SITE[1] + 90.0].map(|degrees| (degrees / 180.0 * f64::from(1 << level)) as u32);
        // Coarse tiles are lower, so that the finest must be used.
        service
            .write(&format!("{level}/{x}/{y}.terrain"), terrain_tile(|_, _| if level < 14 { 3.0 } else { 40.0 }, &[]));
    }
    let terrain = json!({"globe": {"terrain": terrain_at("layer.json")}, "camera": {"position": above([0, 0], 200.0)}});
    let place = [SITE[0], SITE[1], 5.0];
    let area =
        json!({"type": "rectangle", "coordinates": edges([[-9, -9], [9, 9]]), "height": 5, "extrudedHeight": 25});
    for (object, [clamped, relative]) in [
        (json!({"type": "point", "position": place}), [40.0, 45.0]),
        (json!({"type": "box", "position": place, "dimensions": [9, 9, 20]}), [60.0, 65.0]),
        (area, [60.0, 65.0]),
    ] {
        for (reference, height) in [("clampToGround", clamped), ("relativeToGround", relative)] {
            let scene = merged(staged(&merged(object.clone(), json!({"heightReference": reference}))), terrain.clone());
            let hit = &service.hits(scene, &[[0, 0]]).await[0];
            assert!(hit["object"] == "it" && (position(hit)[2] - height).abs() < 0.1, "{object} {reference}: {hit}");
        }
    }
}

#[tokio::test]
async fn drapes_of_one_colour_blend_where_they_overlap_however_many_there_are() {
    let service = Service::start();
    for (count, color, expected) in [(3, "rgba(0, 0, 0, 0.5)", grey(32)), (64, "red", RED), (256, "red", RED)] {
        let zone = |index: i32| {
            let coordinates = edges([[-20 - index % 9, -20], [20, 20 + index % 7]]);
            (index.to_string(), json!({"type": "rectangle", "coordinates": coordinates, "color": color, "flat": true}))
        };
        assert_color(&service.picture(from_above((0..count).map(zone).collect())).await, MIDDLE, expected);
    }
}
