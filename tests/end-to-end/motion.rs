//! Objects whose place, or presence, depends on the time.

use serde_json::{Value, json};

use crate::support::service::{Service, position};
use crate::support::shapes::*;
use crate::support::stage::*;
use crate::support::*;

fn samples(spots: &[(f64, Spot)]) -> Value {
    json!({"samples": Vec::from_iter(spots.iter().map(|&(seconds, spot)| [&[seconds][..], &at(spot)].concat()))})
}

fn after(seconds: u32, object: &Value) -> Value {
    merged(from_above(json!({"it": object})), json!({"time": format!("2025-06-21T12:00:{seconds:02}Z")}))
}

#[tokio::test]
async fn positions_are_interpolated_as_they_say() {
    let service = Service::start();
    let arch = samples(&[(0.0, [-40, 0]), (10.0, [0, 40]), (20.0, [40, 0])]);
    for (members, seconds, middle) in [
        (json!({}), 5, Some([-20, 20])),
        // The parabola through the three.
        (json!({"interpolation": "lagrange", "degree": 2}), 5, Some([-20, 30])),
        (json!({"interpolation": "hermite", "degree": 2}), 5, Some([-20, 30])),
        (json!({}), 25, None),
        (json!({"extrapolation": "hold"}), 25, Some([40, 0])),
        (json!({"extrapolation": "extrapolate"}), 25, Some([60, -20])),
    ] {
        let block = merged(
            sheet([0, 0], 0.0, "red"),
            json!({"dimensions": [10, 10], "position": merged(arch.clone(), members)}),
        );
        let picture = service.picture(after(seconds, &block)).await;
        match middle {
            Some([x, y]) => assert_extent(&picture, RED, [x - 5, y - 5, x + 5, y + 5]),
            None => assert_eq!(count(&picture, RED), 0),
        }
    }
}

#[tokio::test]
async fn a_thing_points_the_way_it_goes_and_leaves_a_trail_while_it_is_available() {
    let service = Service::start();
    let members = json!({
        "dimensions": [20, 8],
        "position": samples(&[(0.0, [0, -50]), (50.0, [0, 50])]),
        "orientation": "velocity",
        "availability": [["2025-06-21T12:00:00Z", "2025-06-21T12:00:40Z"]],
        "trail": {"leadTime": 10, "trailTime": 20, "color": "blue", "width": 3},
    });
    let car = merged(sheet([0, 0], 0.0, "red"), members);
    let picture = service.picture(after(25, &car)).await;
    assert_extent(&picture, RED, [-4, -10, 4, 10]);
    assert_extent(&picture, BLUE, [-1, -40, 1, 20]);
    assert_eq!(count(&service.picture(after(45, &car)).await, WHITE), 161 * 121);
    let fitted = merged(after(45, &car), json!({"camera": {"position": null, "fit": "it"}}));
    service.render(fitted).await.assert_problem(422, &["camera.fit", "at this time"]);
}

/// At noon on 2000-01-01 Greenwich is 280.46° east of the equinox, and it turns 15.041° an hour.
#[tokio::test]
async fn the_earth_turns_under_an_inertial_position() {
    let service = Service::start();
    let still =
        json!({"frame": "inertial", "epoch": "2000-01-01T12:00:00Z", "samples": [[0, 7e6, 0, 0], [7200, 7e6, 0, 0]]});
    for (time, longitude) in [("2000-01-01T12:00:00Z", 79.54), ("2000-01-01T13:00:00Z", 64.50)] {
        let scene = plain(
            json!({"time": time, "camera": {"fit": "it", "range": 1e6}, "objects": {"it": {"type": "point", "position": still}}}),
        );
        let [found, latitude, _] = position(&service.hits(scene, &[[0, 0]]).await[0]);
        assert!((found - longitude).abs() < 0.02 && latitude.abs() < 0.02, "{found} {latitude}");
    }
}

#[tokio::test]
async fn a_path_between_places_keeps_its_height_and_its_trail_the_ground() {
    let service = Service::start();
    let flight = json!({"samples": [[0, -30, 0, 10_000], [20, 30, 0, 12_000]]});
    let plane = json!({"type": "point", "position": flight});
    let scene = merged(after(10, &plane), json!({"camera": {"position": [0, 0, 1e5], "frustum": {"width": 1e5}}}));
    let hit = &service.hits(scene, &[[0, 0]]).await[0];
    assert!(hit["object"] == "it" && (position(hit)[2] - 11_000.0).abs() < 1.0, "{hit}");

    let ([west, east], trail) = ([-60, 60].map(|x| place_near(STAGE, [x, 0])), json!({"color": "blue", "width": 5}));
    for (height, reference) in [(0, "none"), (-50, "clampToGround")] {
        let samples = json!([[0, west[0], west[1], height], [50, east[0], east[1], height]]);
        let ship =
            json!({"type": "point", "position": {"samples": samples}, "heightReference": reference, "trail": trail});
        let picture = service.picture(after(0, &ship)).await;
        assert!((-50..55).all(|x| color_at(&picture, [x, 0]) == BLUE), "{reference}");
    }
}

#[tokio::test]
async fn a_thing_that_stands_still_points_the_way_that_it_came_or_will_go() {
    let service = Service::start();
    let path = samples(&[(0.0, [0, -30]), (10.0, [0, -30]), (20.0, [0, 0]), (30.0, [0, 0])]);
    let members = json!({"dimensions": [20, 8], "position": merged(path, json!({"extrapolation": "hold"})), "orientation": "velocity"});
    let car = merged(sheet([0, 0], 0.0, "red"), members);
    for (seconds, y) in [(5, -30), (25, 0), (40, 0)] {
        assert_extent(&service.picture(after(seconds, &car)).await, RED, [-4, y - 10, 4, y + 10]);
    }
}

#[tokio::test]
async fn a_group_moves_its_members_over_the_ground_and_over_a_stretched_map() {
    let service = Service::start();
    let group = json!({"type": "group", "origin": at([0, 0]), "heading": 90, "offset": [0, 0, 500]});
    let dot = json!({"type": "point", "parent": "all", "position": at([0, 30]), "heightReference": "relativeToGround"});
    let [longitude, latitude] = place_near(STAGE, [30, 0]);
    for mode in ["3d", "columbus"] {
        let camera = json!({"position": [longitude, latitude, 200]});
        let scene = plain(json!({"mode": mode, "camera": camera, "objects": {"all": group, "dot": dot}}));
        let hit = &service.hits(scene, &[[0, 0]]).await[0];
        assert!(hit["object"] == "dot" && (position(hit)[2] - STAGE[2]).abs() < 0.1, "{mode}: {hit}");
    }
}
