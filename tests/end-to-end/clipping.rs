//! Clipping planes and polygons.

use glam::DMat4;
use serde_json::{Value, json};

use crate::support::asset::card;
use crate::support::earth::frame;
use crate::support::fixtures::{tile, tileset_with};
use crate::support::service::Service;
use crate::support::stage::*;
use crate::support::tiles::*;
use crate::support::*;

fn planes(planes: &[([i32; 3], i32)], members: Value) -> Value {
    let planes =
        Vec::from_iter(planes.iter().map(|(normal, distance)| json!({"normal": normal, "distance": distance})));
    json!({"clippingPlanes": merged(json!({"planes": planes}), members)})
}

fn polygons(middle: [f64; 3], polygons: &[&[Spot]], inverse: bool) -> Value {
    let ring = |spots: &&[Spot]| Vec::from_iter(spots.iter().map(|&spot| place_near(middle, spot)));
    json!({"clippingPolygons": {"polygons": Vec::from_iter(polygons.iter().map(ring)), "inverse": inverse}})
}

/// In the picture and in picks.
async fn assert_kept_and_cut(service: &Service, scene: Value, kept: &[Spot], cut: &[Spot]) {
    let picture = service.picture(scene.clone()).await;
    for (spots, color, object) in [(kept, RED, json!("it")), (cut, WHITE, Value::Null)] {
        assert_spots(&picture, &Vec::from_iter(spots.iter().map(|&spot| (spot, color))));
        assert_eq!(service.picked(scene.clone(), "object", spots).await, json!(vec![object; spots.len()]));
    }
}

#[tokio::test]
async fn planes_cut_what_is_behind_all_or_behind_any() {
    let service = Service::start();
    let (floor, both) = (card([0, 0], 50, RED), [([2, 0, 0], 10), ([0, -1, 0], 20)]);
    for object in [service.lone_tile(floor.glb()), service.model(&floor)] {
        for scene in in_every_view(staged(&merged(object.clone(), planes(&both, json!({}))))) {
            assert_kept_and_cut(&service, scene, &[[-9, 30], [-30, 19], [0, 0]], &[[-11, 21], [-40, 40]]).await;
        }
        assert_extent(
            &service.show(&object, planes(&both, json!({"unionClippingRegions": true}))).await,
            RED,
            [-10, -50, 50, 20],
        );
        assert_extent(&service.show(&object, planes(&[], json!({}))).await, RED, [-50, -50, 50, 50]);
        let turned = merged(planes(&both[..1], json!({"edgeWidth": 5, "edgeColor": "blue"})), json!({"heading": 90}));
        let picture = service.show(&object, turned).await;
        assert_extent(&picture, BLUE, [-50, 5, 50, 10]);
        assert_extent(&picture, RED, [-50, -50, 50, 5]);
    }
}

#[tokio::test]
async fn planes_of_a_tileset_in_ecef_stand_east_north_up_at_its_middle() {
    let service = Service::start();
    let mut floor = card([0, 0], 50, RED);
    floor.document["nodes"][0]["matrix"] = json!(frame(STAGE).to_cols_array());
    let [x, y, z] = earth::ecef(STAGE).to_array();
    for volume in [region_near(STAGE, [[-50; 2], [50; 2]], [0.0, 20.0]), json!({"box": null, "sphere": [x, y, z, 80]})]
    {
        let object = service
            .tileset(&tileset_with(DMat4::IDENTITY, service.tile(floor.glb(), json!({"boundingVolume": volume}))));
        assert_extent(&service.show(&object, planes(&[([0, 1, 0], -10)], json!({}))).await, RED, [-50, 10, 50, 50]);
    }
}

#[tokio::test]
async fn a_tile_that_is_cut_away_is_not_loaded() {
    let service = Service::start();
    let absent = tile(Some("absent.glb"), json!({"boundingVolume": {"box": null, "sphere": [-30, 0, 0, 10]}}));
    let root = service
        .tile(card([0, 0], 50, RED).glb(), json!({"refine": "ADD", "geometricError": 999, "children": [absent]}));
    let object = service.tileset(&staged_tileset(root));
    assert_extent(&service.show(&object, planes(&[([1, 0, 0], 19)], json!({}))).await, RED, [-19, -50, 50, 50]);
    service
        .render(staged(&merged(object, planes(&[([1, 0, 0], 21)], json!({})))))
        .await
        .assert_problem(422, &["absent.glb"]);
}

/// A U that opens northwards, and a square the other way round that overlaps its eastern arm.
const SHAPES: [&[Spot]; 2] = [
    &[[-30, -30], [30, -30], [30, 30], [10, 30], [10, -10], [-10, -10], [-10, 30], [-30, 30]],
    &[[20, 0], [20, 20], [40, 20], [40, 0]],
];
const INSIDE: [Spot; 6] = [[-20, 29], [0, -11], [11, 10], [25, 10], [39, 10], [-29, -29]];
const OUTSIDE: [Spot; 6] = [[0, -9], [9, 20], [41, 10], [35, -1], [-31, 0], [0, -31]];

#[tokio::test]
async fn polygons_may_be_concave_overlapping_and_inverse() {
    let service = Service::start();
    let floor = card([0, 0], 50, RED);
    for object in [service.lone_tile(floor.glb()), service.model(&floor)] {
        for (inverse, kept, cut) in [(false, OUTSIDE, INSIDE), (true, INSIDE, OUTSIDE)] {
            for scene in in_every_view(staged(&merged(object.clone(), polygons(STAGE, &SHAPES, inverse)))) {
                assert_kept_and_cut(&service, scene, &kept, &cut).await;
            }
        }
        let with_a_plane = merged(merged(object, polygons(STAGE, &SHAPES, true)), planes(&[([1, 0, 0], 0)], json!({})));
        assert_kept_and_cut(&service, staged(&with_a_plane), &[[20, 20]], &[[-20, 20], [45, 45]]).await;
    }
}

#[tokio::test]
async fn polygons_work_across_the_antimeridian_and_round_the_poles() {
    let service = Service::start();
    let model = service.model(&card([0, 0], 50, RED));
    let diamond: &[Spot] = &[[30, 0], [0, 30], [-30, 0], [0, -30]];
    for place in
        [[180.0, -20.0, 10.0], [0.0, 90.0, 10.0], [77.0, -90.0, 10.0], [0.0, 90.0 - 1e-7, 10.0], [0.0, 89.9999, 10.0]]
    {
        println!("at {place:?}");
        let scene = |shapes: &[&[Spot]]| {
            let object = merged(merged(model.clone(), json!({"position": place})), polygons(place, shapes, false));
            merged(staged(&object), json!({"camera": camera_over(place)}))
        };
        assert_kept_and_cut(&service, scene(&SHAPES), &OUTSIDE, &INSIDE).await;
        assert_kept_and_cut(&service, scene(&[diamond]), &[[16, 16], [-32, 0]], &[[0, 0], [14, -14], [-28, 0]]).await;
    }
}

#[tokio::test]
async fn a_polygon_of_many_corners_cuts_straight_down() {
    let service = Service::start();
    let circle = (0..3600)
        .map(|i| f64::from(i).to_radians() / 10.0)
        .map(|angle| earth::place_of(frame(STAGE).transform_point3(glam::DVec2::from_angle(angle).extend(0.0) * 40.0)));
    let high = [STAGE[0], STAGE[1], 9000.0];
    let members =
        json!({"position": high, "clippingPolygons": {"polygons": [Vec::from_iter(circle)], "inverse": true}});
    let scene = staged(&merged(service.model(&card([0, 0], 50, RED)), members));
    let picture = service.picture(merged(scene, json!({"camera": camera_over(high)}))).await;
    assert_extent(&picture, RED, [-40, -40, 40, 40]);
    assert!(count(&picture, RED).abs_diff((std::f64::consts::PI * 1600.0) as usize) < 40);
}

#[tokio::test]
async fn points_and_instances_are_cut_and_other_objects_are_not() {
    let service = Service::start();
    let spots = [[-20, 0], [20, 0]];
    let cloud = pnts(&points(&spots).column("RGB", &[[255u8, 0, 0]; 2]), &Table::default());
    for content in [cloud, i3dm(&instances(&spots), &Table::default(), &card([0, 0], 5, RED).glb())] {
        let object = service.lone_tile(content);
        let west: &[Spot] = &[[-30, -9], [-10, -9], [-20, 9]];
        for clipping in [planes(&[([1, 0, 0], 0)], json!({})), polygons(STAGE, &[west], false)] {
            let twin = merged(object.clone(), json!({"offset": [0, 30, 0]}));
            let scene = merged(staged(&merged(object.clone(), clipping)), json!({"objects": {"twin": twin}}));
            assert_kept_and_cut(&service, scene.clone(), &spots[1..], &spots[..1]).await;
            assert_spots(&service.picture(scene).await, &[([-20, 30], RED)]);
        }
    }
}

#[tokio::test]
async fn clipping_that_cannot_be_drawn_is_refused() {
    let service = Service::start();
    let model = service.model(&card([0, 0], 50, RED));
    for (members, words) in [
        (planes(&[([0; 3], 1)], json!({})), ["objects.it.clippingPlanes.planes[0].normal", "zero"]),
        (polygons(STAGE, &[&[[0, 0], [9, 9]]], false), ["objects.it.clippingPolygons.polygons", "three"]),
        (
            json!({"clippingPolygons": {"polygons": [[[0, 0], [120, 1], [-120, 1]]]}}),
            ["objects.it.clippingPolygons", "80°"],
        ),
    ] {
        service.render(staged(&merged(model.clone(), members))).await.assert_problem(422, &words);
    }
}
