//! Moving, turning and scaling tilesets and models.

use glam::{DMat4, DVec3};
use serde_json::{Value, json};

use crate::support::asset::card;
use crate::support::earth::{ecef, frame};
use crate::support::fixtures::{tile, tileset_with};
use crate::support::service::{MIDDLE, Service, position};
use crate::support::stage::*;
use crate::support::*;

const FAR_AWAY: [f64; 3] = [-70.0, -33.0, 500.0];

/// A red square of 10 m, 20 m north of the origin.
fn mark() -> crate::support::asset::Asset {
    card([0, 20], 5, RED)
}

/// The mark at `home`, in each of the ways that tilesets say where they are. Its tile's bounds are tight.
fn georeferenced(service: &Service, home: [f64; 3]) -> [Value; 3] {
    let mut in_ecef = mark();
    in_ecef.document["nodes"][0]["matrix"] = json!(frame(home).to_cols_array());
    let boxed = |transform: DMat4, middle: [f64; 3], half: [f64; 3]| {
        let axes = [0, 1, 2].map(|i| transform.col(i).truncate() * half[i]);
        let numbers =
            [transform.transform_point3(middle.into())].into_iter().chain(axes).flat_map(|part| part.to_array());
        json!({"box": Vec::from_iter(numbers)})
    };
    let boxes = |transform| {
        [boxed(transform, [0.0, 0.0, 5.0], [30.0, 30.0, 5.0]), boxed(transform, [0.0, 20.0, 0.0], [5.0, 5.0, 0.1])]
    };
    let regions =
        [[[-30; 2], [30; 2]], [[-5, 15], [5, 25]]].map(|corners| region_near(home, corners, [home[2], home[2] + 1.0]));
    [
        (frame(home), mark(), boxes(DMat4::IDENTITY)),
        (DMat4::IDENTITY, in_ecef.clone(), boxes(frame(home))),
        (DMat4::IDENTITY, in_ecef, regions),
    ]
    .map(|(transform, asset, [whole, tight])| {
        let child = service.tile(asset.glb(), json!({"boundingVolume": tight}));
        let root = tile(None, json!({"boundingVolume": whole, "geometricError": 999, "children": [child]}));
        service.tileset(&tileset_with(transform, root))
    })
}

/// The mark as a tileset and as a model, with no place on the Earth.
fn homeless(service: &Service) -> [Value; 2] {
    let tileset = service.tileset(&tileset_with(DMat4::IDENTITY, service.tile(mark().glb(), json!({}))));
    [tileset, merged(service.model(&mark()), json!({"position": null}))]
}

/// A pick culls by one pixel's frustum, so it finds the mark only if the bounds have moved with it.
async fn assert_mark(service: &Service, scene: Value, extent @ [west, south, east, north]: [i32; 4]) {
    assert_extent(&service.picture(scene.clone()).await, RED, extent);
    assert_eq!(service.picked(scene, "object", &[[(west + east) / 2, (south + north) / 2]]).await[0], "it");
}

fn adjustments() -> [(Value, [i32; 4]); 5] {
    [
        (json!({}), [-5, 15, 5, 25]),
        (json!({"heading": 90}), [15, -5, 25, 5]),
        (json!({"scale": 2}), [-10, 30, 10, 50]),
        (json!({"offset": [-40, -30, 0]}), [-45, -15, -35, -5]),
        (json!({"heading": 180, "scale": 2, "offset": [30, 10, 0]}), [20, -40, 40, -20]),
    ]
}

#[tokio::test]
async fn a_tileset_is_turned_scaled_and_shifted_where_it_stands() {
    let service = Service::start();
    for object in georeferenced(&service, STAGE) {
        for (members, extent) in adjustments() {
            println!("{object} with {members}");
            assert_mark(&service, staged(&merged(object.clone(), members)), extent).await;
        }
    }
}

#[tokio::test]
async fn a_position_brings_anything_there_upright() {
    let service = Service::start();
    for object in georeferenced(&service, FAR_AWAY).into_iter().chain(homeless(&service)) {
        let object = merged(object, json!({"position": STAGE}));
        for (members, extent) in adjustments() {
            println!("{object} with {members}");
            assert_mark(&service, staged(&merged(object.clone(), members)), extent).await;
        }
        for scene in in_every_view(staged(&merged(object, json!({"heading": 180, "scale": 2})))) {
            assert_mark(&service, scene, [-10, -50, 10, -30]).await;
        }
    }
}

#[tokio::test]
async fn a_matrix_applies_to_whatever_coordinates_the_content_has() {
    let service = Service::start();
    let mirrored = frame(STAGE) * DMat4::from_scale(DVec3::new(3.0, -1.0, 1.0));
    let moved = georeferenced(&service, FAR_AWAY).map(|object| (object, mirrored * frame(FAR_AWAY).inverse()));
    for (object, matrix) in moved.into_iter().chain(homeless(&service).map(|object| (object, mirrored))) {
        let mut matrix = matrix.to_cols_array();
        (matrix[3], matrix[7], matrix[11], matrix[15]) = (0.0, 0.0, 0.0, 1.0);
        let object = merged(object, json!({"matrix": matrix}));
        for scene in in_every_view(staged(&object)) {
            assert_mark(&service, scene, [-15, -25, 15, -15]).await;
        }
        assert_mark(&service, staged(&merged(object, json!({"offset": [20, 5, 0], "scale": 0.5}))), [13, -7, 27, -3])
            .await;
    }
}

#[tokio::test]
async fn pitch_lifts_the_east_and_roll_the_north() {
    let service = Service::start();
    let object = service.model(&card([0, 0], 50, RED));
    for (members, spot, rise) in [
        (json!({"pitch": 45}), [20, 0], 20.0),
        (json!({"roll": 45}), [0, 20], 20.0),
        (json!({"pitch": 45, "heading": 90}), [0, 20], -20.0),
    ] {
        let scene = in_every_view(staged(&merged(object.clone(), merged(members, json!({"offset": [0, 0, 30]})))))
            .nth(1)
            .unwrap();
        let height = position(&service.hits(scene, &[spot]).await[0])[2];
        assert!((height - STAGE[2] - 30.0 - rise).abs() < 0.01, "{spot:?}: {height}");
    }
}

#[tokio::test]
async fn a_fitted_camera_follows_the_placement() {
    let service = Service::start();
    let centred = card([0, 0], 50, RED);
    for object in [service.lone_tile(centred.glb()), service.model(&centred)] {
        let object = merged(object, json!({"position": FAR_AWAY, "offset": [0, 0, 100]}));
        let hit = &service
            .pick(merged(staged(&object), json!({"camera": {"position": null, "fit": "it"}})), &[MIDDLE])
            .await[0];
        assert!(ecef(position(hit)).distance(ecef([FAR_AWAY[0], FAR_AWAY[1], 600.0])) < 0.01, "{hit}");
    }
}

#[tokio::test]
async fn placements_that_make_no_sense_are_refused() {
    let service = Service::start();
    let [_, model] = homeless(&service);
    for (members, words) in [
        (json!({}), ["objects.it.position", "required"]),
        (json!({"matrix": frame(STAGE).to_cols_array(), "heading": 5}), ["objects.it.matrix", "heading"]),
        (json!({"matrix": frame(STAGE).transpose().to_cols_array()}), ["objects.it.matrix", "column by column"]),
    ] {
        service.render(staged(&merged(model.clone(), members))).await.assert_problem(422, &words);
    }
}
