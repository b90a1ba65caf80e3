//! Debug views, and the report of a frame.

use serde_json::{Value, json};

use crate::support::asset::card;
use crate::support::service::*;
use crate::support::shapes::*;
use crate::support::socket::Client;
use crate::support::stage::*;
use crate::support::*;

fn debugged(objects: Value, debug: Value) -> Value {
    merged(from_above(objects), json!({"debug": debug, "globe": {"show": false}}))
}

/// Red from afar, and from near a green tile in the west and a blue one in the east.
fn refining(service: &Service) -> Value {
    let half = |x: i32, color| {
        service.tile(
            card([x, 0], 15, color).glb(),
            json!({"boundingVolume": {"box": [x, 0, 0, 20, 0, 0, 0, 20, 0, 0, 0, 1]}}),
        )
    };
    let children = [half(-30, GREEN), half(30, BLUE)];
    service.tileset(&staged_tileset(
        service.tile(card([0, 0], 45, RED).glb(), json!({"geometricError": 50, "children": children})),
    ))
}

#[tokio::test]
async fn tiles_show_their_bounds_names_colours_and_wires() {
    let service = Service::start();
    let tiles = json!({"it": refining(&service)});
    let with = async |debug: Value| service.picture(debugged(tiles.clone(), debug)).await;
    assert_extent(&with(json!({"boundingVolumes": true})).await, WHITE, [-50, -20, 50, 20]);
    let named = with(json!({"tileCoordinates": true})).await;
    assert!([-30, 30].iter().all(|x| (-9..9).any(|step| color_at(&named, [x + step, 0])[0] > 128)));
    for colors in ["tiles", "draws"] {
        let picture = with(json!({"colors": colors})).await;
        let [west, also_west, east] = [[-35, 5], [-25, -5], [30, 0]].map(|spot| color_at(&picture, spot));
        assert!(west == also_west && west != east && west != GREEN, "{colors}");
    }
    assert_spots(&with(json!({"wireframe": true})).await, &[([-25, 5], GREEN), ([-25, -5], BLACK), ([25, -5], BLUE)]);
}

#[tokio::test]
async fn a_frozen_selection_is_another_cameras_whose_frustum_can_be_shown() {
    let service = Service::start();
    let (tiles, [longitude, latitude, _]) = (json!({"it": refining(&service)}), STAGE);
    let with = async |debug: Value| service.picture(debugged(tiles.clone(), debug)).await;
    assert_spots(
        &with(json!({"freeze": {"position": [longitude, latitude, 1500]}})).await,
        &[([-30, 0], RED), ([30, 0], RED)],
    );
    let west = json!({"position": above([-30, 0], 20.0)});
    assert_spots(&with(json!({"freeze": west})).await, &[([-30, 0], GREEN), ([30, 0], BLACK)]);
    // From 30 m above the ellipsoid, 60° span 34.6 m, and the picture's height 26.
    let frustum = service.picture(debugged(json!({}), json!({"frustum": west}))).await;
    assert_extent(&frustum, [0, 255, 255, 255], [-47, -13, -13, 13]);
}

#[tokio::test]
async fn filters_and_depth_ranges() {
    let service = Service::start();
    let objects = json!({
        "town": service.two_houses(),
        "solid": sheet([-40, 40], 100.0, "red"),
        "near": sheet([-40, -40], 135.0, "red"),
        "glass": sheet([40, 40], 90.0, "#0000ff80"),
        "dot": {"type": "point", "position": at([0, -40]), "color": "lime"},
    });
    let spots = [[20, 0], [-40, 40], [40, 40], [0, -40], [70, -50]];
    let shown = async |debug: Value| {
        let picture = service.picture(merged(from_above(objects.clone()), json!({"debug": debug}))).await;
        spots.map(|spot| color_at(&picture, spot))
    };
    let (yellow, glass) = ([255, 255, 0, 255], [0, 0, 128, 255]);
    assert_eq!(shown(json!({"passes": ["tiles", "translucent"]})).await, [yellow, BLACK, glass, BLACK, BLACK]);
    assert_eq!(shown(json!({"passes": ["opaque", "markers", "globe"]})).await, [WHITE, RED, WHITE, GREEN, WHITE]);
    assert_eq!(shown(json!({"objects": ["town", "dot"]})).await, [yellow, WHITE, WHITE, GREEN, WHITE]);
    // They are 139, 39, 49, 149 and 4 m away.
    let picture = service.picture(merged(from_above(objects), json!({"debug": {"colors": "depth"}}))).await;
    let [town, solid, glass, ground, near] =
        [spots[0], spots[1], spots[2], spots[4], [-40, -40]].map(|spot| color_at(&picture, spot));
    assert!(town == ground && solid == glass && town != solid && near != solid && near != town);
}

#[tokio::test]
async fn a_report_counts_passes_draws_triangles_and_tiles() {
    let service = Service::start();
    let objects = json!({"tiles": refining(&service), "box": block([0, 0], [9.0; 3], "red"), "dot": {"type": "point", "position": STAGE}});
    let scene =
        merged(debugged(objects, json!({})), json!({"postProcessing": [{"type": "brightness"}], "shadows": true}));
    let report = service.report(scene).await;
    let pass = |name: &str| {
        report["passes"]
            .as_array()
            .unwrap()
            .iter()
            .find(|pass| pass["name"] == name)
            .map(|pass| [&pass["draws"], &pass["triangles"]].map(|count| count.as_u64().unwrap()))
    };
    assert_eq!(
        ["tiles", "opaque", "markers", "postProcessing", "globe"].map(pass),
        [Some([2, 4]), Some([1, 12]), Some([1, 2]), Some([1, 1]), None]
    );
    assert!(
        pass("shadows").is_some() && report["tileContents"] == 2 && report["milliseconds"]["draw"].is_number(),
        "{report}"
    );
}

#[tokio::test]
async fn a_stream_can_show_its_frame_rate() {
    let service = Service::start();
    let session = service.session(debugged(json!({}), json!({"frameRate": true}))).await;
    let picture = Client::join(&service, &session, "").await.settled().await.picture();
    assert!(picture.enumerate_pixels().any(|(_, y, pixel)| y < 30 && pixel.0 == WHITE));
}
