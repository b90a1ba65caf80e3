//! All hits under a pixel, heights, rays, lines of sight and places in the picture.

use serde_json::{Value, json};

use crate::support::asset::card;
use crate::support::fixtures::*;
use crate::support::mock::Mock;
use crate::support::service::*;
use crate::support::shapes::*;
use crate::support::stage::*;
use crate::support::*;

async fn ask(service: &Service, scene: &Value, queries: Value) -> Value {
    service.post("v1/query", &merged(json!({"scene": scene}), queries)).await.expect(200).json()
}

#[track_caller]
fn assert_close(found: &Value, expected: f64, tolerance: f64) {
    assert!(found.as_f64().is_some_and(|found| (found - expected).abs() <= tolerance), "{found} is not {expected}");
}

#[tokio::test]
async fn drilling_finds_each_thing_under_a_pixel_once_nearest_first() {
    let service = Service::start();
    let mut storeys = crate::support::asset::Asset::default();
    for id in [0u16, 1] {
        let floor =
            merged(storeys.card([0, 0], 10, RED), json!({"attributes": {"_BATCHID": storeys.scalars(&[id; 4])}}));
        storeys.show(floor, json!({"translation": [0, 0, 3 * id]}));
    }
    let zone = |z: i32| json!({"type": "rectangle", "coordinates": edges([[-30, -30], [30, 30]]), "zIndex": z, "classificationType": "terrain"});
    let objects = json!({
        "dot": {"type": "point", "position": above([0, 0], 60.0)},
        "glass": {"type": "box", "position": above([0, 0], 40.0), "dimensions": [9, 9, 9], "color": "#ffffff40"},
        "model": merged(service.model(&card([0, 0], 10, BLUE)), json!({"offset": [0, 0, 20]})),
        "house": service.lone_tile(b3dm(&storeys.glb(), json!({"BATCH_LENGTH": 2}), json!({"storey": [0, 1]}))),
        "upper": zone(1),
        "lower": zone(0),
    });
    let drill = async |most: u32| {
        service
            .post(
                "v1/pick",
                &merged(request(from_above(objects.clone())), json!({"pixels": [MIDDLE, [0, 0]], "drill": most})),
            )
            .await
            .json()
    };
    let found = drill(20).await;
    let hits = found["drilled"][0].as_array().unwrap();
    assert_eq!(
        Value::from_iter(hits.iter().map(|hit| hit["object"].clone())),
        json!(["dot", "glass", "model", "house", "house", "upper", "lower", null])
    );
    hits.iter()
        .zip([70.0, 54.5, 30.0, 13.0, 10.0, 0.0, 0.0, 0.0])
        .for_each(|(hit, height)| assert_close(&hit["position"][2], height, 0.02));
    assert_eq!(
        (&hits[3]["properties"]["storey"], &found["hits"][0], &found["drilled"][1]),
        (&json!(1), &hits[0], &json!([found["hits"][1]]))
    );
    assert_eq!(drill(2).await["drilled"][0].as_array().unwrap()[..], hits[..2]);
}

#[tokio::test]
async fn heights_come_from_the_finest_terrain_wherever_the_camera_is() {
    let service = Service::start();
    let plateau = |height: f64| terrain_tile(move |_, _| height, &[]);
    service.write_all(&[
        file("layer.json", layer_json(json!({}))),
        file("0/1/0.terrain", terrain_tile(|u, _| 3600.0 * u, &[])),
        file("1/2/1.terrain", plateau(50.0)),
        file("2/4/2.terrain", plateau(70.0)),
    ]);
    let scene = json!({"globe": {"terrain": terrain_at("layer.json")}});
    let mut random = fastrand::Rng::with_seed(1);
    let places = Vec::from_iter((0..10_000).map(|_| [random.f64() * 358.0 - 179.0, random.f64() * 178.0 - 89.0]));
    let heights = ask(&service, &scene, json!({"heights": places})).await["heights"].take();
    for (&[longitude, latitude], height) in places.iter().zip(heights.as_array().unwrap()) {
        let expected = match (longitude, latitude) {
            (..0.0, _) => 0.0,
            (..45.0, 0.0..45.0) => 70.0,
            (..90.0, 0.0..) => 50.0,
            _ => 20.0 * longitude,
        };
        assert_close(height, expected, 0.3);
    }
    let down = json!({"origin": [20, 20, 1000], "pitch": -90});
    assert_close(&ask(&service, &scene, json!({"rays": [down]})).await["rays"][0]["distance"], 930.0, 0.05);
}

#[tokio::test]
async fn surfaces_rays_and_sight_lines_meet_the_finest_tiles_off_screen() {
    let service = Service::start();
    let fine = service.tile(card([0, 0], 20, RED).glb(), json!({}));
    let mut coarse = card([0, 0], 20, BLUE);
    coarse.document["nodes"][0]["translation"] = json!([0, 0, 5]);
    let roof = service
        .tileset(&staged_tileset(service.tile(coarse.glb(), json!({"geometricError": 0.001, "children": [fine]}))));
    let objects = json!({"roof": roof, "tower": block([60, 0], [10.0, 10.0, 50.0], "red"), "label": {"type": "label", "text": "MMMM", "position": above([0, 0], 9.0)}});
    let scene = plain(json!({"objects": objects, "mode": "2d", "camera": {"position": [-100, 0, 1000]}}));
    let (eastwards, far) = (json!({"origin": above([0, 0], 20.0), "heading": 90}), above([100, 0], 20.0));
    let answers = ask(&service, &scene, json!({
        "surfaces": [at([5, 5]), at([60, 0]), at([-50, 0])],
        "rays": [eastwards, merged(eastwards.clone(), json!({"length": 50})), {"origin": above([0, 0], 20.0), "through": above([-30, 0], 5.0)}, {"origin": STAGE, "direction": earth::ecef(STAGE).to_array(), "length": 1}],
        "sightLines": [[above([0, 0], 0.0), far], [above([0, 0], 50.0), above([100, 0], 40.0)], [[0, 0, 2], [0.1, 0, 2]], [[0, 0, 2], [0.08, 0, 2]]],
    })).await;
    for (index, (object, height)) in
        [(json!("roof"), 10.0), (json!("tower"), 50.0), (Value::Null, 0.0)].into_iter().enumerate()
    {
        assert_eq!(answers["surfaces"][index]["object"], object);
        assert_close(&answers["surfaces"][index]["position"][2], height, 0.01);
    }
    let (rays, lines) = (&answers["rays"], &answers["sightLines"]);
    assert!(rays[0]["object"] == "tower" && rays[1].is_null() && rays[2]["object"].is_null(), "{rays}");
    assert_close(&rays[0]["distance"], 55.0, 0.01);
    assert_close(&rays[2]["distance"], 60f64.hypot(30.0), 0.01);
    // From 2 m the horizon is 5.05 km away.
    assert_eq!([0, 1, 2, 3].map(|i| lines[i]["clear"] == true), [false, true, false, true]);
    assert_close(&lines[0]["obstacle"]["distance"], 55f64.hypot(11.0), 0.01);
    let passing = ask(&service, &scene, json!({"rays": [eastwards], "exclude": ["tower"]})).await;
    assert_eq!(passing, json!({"rays": [null]}));
}

#[tokio::test]
async fn rays_that_are_cast_together_each_meet_their_own_surface() {
    let (service, mut random) = (Service::start(), fastrand::Rng::with_seed(4));
    // Enough cards to be sorted into clusters, each at a height of its own, and beside them a block and some voxels.
    let (mut cards, mut corners) = (crate::support::asset::Asset::default(), Vec::new());
    let rise = |[x, y]: [i32; 2]| f64::from((7 * x + 13 * y).rem_euclid(23));
    for [x, y] in (0..1600).map(|index| [index % 40 * 4 - 80, index / 40 * 4 - 80]) {
        let around = [[-1, -1], [2, -1], [-1, 2]];
        corners.extend(around.map(|[east, north]| [(x + east) as f32, (y + north) as f32, rise([x, y]) as f32]));
    }
    let attributes = json!({"POSITION": cards.vectors(&corners)});
    cards.show(json!({"attributes": attributes}), json!({}));
    let cells = json!({"type": "voxels", "values": [[[1]]], "position": at([0, 100]), "dimensions": [1, 1, 10]});
    let objects =
        json!({"cards": service.model(&cards), "block": block([100, 0], [1.0, 1.0, 30.0], "red"), "cells": cells});
    let mut expected = vec![([100, 0], "block", 30.0 - STAGE[2]), ([0, 100], "cells", 5.0)];
    expected.extend((0..300).map(|_| [0; 2].map(|_| 4 * random.i32(-20..20))).map(|spot| (spot, "cards", rise(spot))));
    let places = Value::from_iter(expected.iter().map(|(spot, ..)| json!(place_near(STAGE, *spot))));
    let found = ask(&service, &from_above(objects), json!({"surfaces": places})).await;
    for ((spot, object, height), hit) in expected.into_iter().zip(found["surfaces"].as_array().unwrap()) {
        assert_eq!(hit["object"], object, "{spot:?}");
        assert_close(&hit["position"][2], STAGE[2] + height, 0.01);
    }
}

#[tokio::test]
async fn rays_that_together_meet_more_than_one_view_may_are_answered() {
    let (service, mut crowd) = (Service::start(), card([0, 0], 1, RED));
    let spot_of = |index: i32| [index % 200 * 4 - 400, index / 200 * 4 - 400];
    let places =
        Vec::from_iter((0..40_000).map(|index| [spot_of(index)[0], spot_of(index)[1], index % 7].map(|c| c as f32)));
    let places = crowd.vectors(&places);
    crowd.document["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}});
    let asked = Vec::from_iter((20_060..20_140).map(|index| place_near(STAGE, spot_of(index))));
    let found = ask(&service, &staged(&service.model(&crowd)), json!({"surfaces": asked})).await;
    for index in 20_060..20_140 {
        assert_close(&found["surfaces"][index - 20_060]["position"][2], STAGE[2] + (index % 7) as f64, 0.01);
    }
}

#[tokio::test]
async fn a_line_of_sight_through_the_ground_is_blocked_from_either_end() {
    let service = Service::start();
    service.write_all(&[
        file("layer.json", layer_json(json!({}))),
        file("0/1/0.terrain", terrain_tile(|_, _| 500.0, &[])),
    ]);
    for (globe, ground) in [(json!({}), 0.0), (json!({"terrain": terrain_at("layer.json")}), 500.0)] {
        for (from, to, is_clear) in [
            ([20.0, 0.0], [110.0, 0.0], false),
            ([20.0, 0.0], [21.0, 0.0], false),
            ([20.0, -1.0], [20.001, 50.0], false),
            ([20.0, -100.0], [20.001, -100.0], false),
            ([20.0, -0.02], [20.001, 5.0], true),
            ([20.0, 2.0], [20.001, 2.0], true),
        ] {
            let [from, to] = [from, to].map(|[longitude, rise]| [longitude, 10.0, ground + rise]);
            let lines = json!({"sightLines": [[from, to], [to, from]]});
            let found = ask(&service, &json!({"globe": globe}), lines).await["sightLines"].take();
            let is_blocked_by_the_globe = |line: &Value| line["obstacle"]["object"].is_null() && line["clear"] == false;
            assert!(found[0]["clear"] == is_clear, "{from:?} to {to:?}: {found}");
            assert!(is_clear || is_blocked_by_the_globe(&found[0]) && is_blocked_by_the_globe(&found[1]), "{found}");
        }
    }
    let tunnel = json!({"sightLines": [[[20, 10, -100], [20.001, 10, -100]]]});
    assert_eq!(ask(&service, &json!({"globe": {"underground": true}}), tunnel).await["sightLines"][0]["clear"], true);
}

#[tokio::test]
async fn rays_find_shapes_that_the_first_of_them_missed() {
    let service = Service::start();
    let square = |spot: Spot| edges([spot.map(|own| own - 5), spot.map(|own| own + 5)]);
    let corners = json!([-1, -1, 0, 1, -1, 0, 0, 1, 0]);
    let objects = json!({
        "ball": {"type": "ellipsoid", "position": at([-40, 0]), "radii": [9, 9, 9], "heightReference": "clampToGround"},
        "roof": {"type": "rectangle", "coordinates": square([0, 40]), "height": 7, "heightReference": "relativeToGround"},
        "copies": {"type": "mesh", "position": STAGE, "vertices": corners, "instances": [{}, {"offset": [300, 0, 0]}]},
        "pair": {"type": "group", "origin": STAGE, "offset": [0, -200, 0]},
        "moved": merged(block([0, 0], [4.0, 4.0, 30.0], "red"), json!({"parent": "pair"})),
    });
    let spots = [[-900, -900], [-32, 0], [0, 40], [300, 0], [0, -200], [0, 0]];
    let found =
        ask(&service, &from_above(objects), json!({"surfaces": spots.map(|spot| place_near(STAGE, spot))})).await;
    let names = Value::from_iter(found["surfaces"].as_array().unwrap().iter().map(|hit| hit["object"].clone()));
    assert_eq!(names, json!([null, "ball", "roof", "copies", "moved", "copies"]));
}

#[tokio::test]
async fn places_have_pixels_and_a_camera_is_loaded_ahead() {
    let (service, mock) = (Service::start(), Mock::start(&site(RED)).await);
    let session = service.session(staged(&Value::Null)).await;
    let places = json!({"places": [at([30, -20]), at([100, 0]), above([0, 0], 500.0)]});
    let places = service.post(&format!("{session}/query"), &places).await.expect(200).json()["places"].take();
    [110.0, 80.0]
        .into_iter()
        .enumerate()
        .for_each(|(axis, pixel)| assert_close(&places[0]["pixel"][axis], pixel, 0.01));
    assert!(places[0]["inside"] == true && places[1]["inside"] == false && places[2].is_null(), "{places}");

    service
        .patch(&session, json!({"camera": {"position": [100, 0, 1000]}, "objects": tileset_at(&mock.url("site.json"))}))
        .await;
    service.still(&session).await;
    assert_eq!(mock.requests().len(), 1);
    service.post(&format!("{session}/query"), &json!({"preload": [over_site()]})).await.expect(200);
    assert_eq!(mock.requests().len(), 2);
    service.patch(&session, json!({"camera": over_site()})).await;
    assert_color(&service.still(&session).await, MIDDLE, RED);
    assert_eq!(mock.requests().len(), 2);
}

#[tokio::test]
async fn bad_queries_are_refused_by_name() {
    let service = Service::start();
    for (body, words) in [
        (json!({"rays": [{"origin": [0, 0]}]}), "rays[0]"),
        (json!({"rays": [{"origin": [0, 0], "through": [0, 0]}]}), "rays[0]"),
        (json!({"heights": [[0, 91]]}), "heights[0]"),
        (json!({"surfaces": vec![[0, 0]; 20_001]}), "20000"),
        (json!({"places": [[0, 0]]}), "width"),
        (json!({"exclude": ["nobody"]}), "nobody"),
        (json!({"heights": [[0, 0]], "scene": {"globe": {"terrain": terrain_at("none.json")}}}), "none.json"),
    ] {
        service.post("v1/query", &body).await.assert_problem(422, &[words]);
    }
    let many = merged(request(json!({})), json!({"pixels": vec![[0, 0]; 17], "drill": 256}));
    service.post("v1/pick", &many).await.assert_problem(422, &["drill", "4096"]);
}
