//! How shapes meet what is already drawn: translucency, depth-fail materials and `renderState`.

use serde_json::{Value, json};

use crate::support::service::Service;
use crate::support::shapes::*;
use crate::support::stage::*;
use crate::support::*;

const HALF_RED: &str = "rgba(255, 0, 0, 0.5)";
const HALF_BLUE: &str = "rgba(0, 0, 255, 0.5)";

fn with_state(object: Value, state: Value) -> Value {
    merged(object, json!({"renderState": state}))
}

#[tokio::test]
async fn crossing_translucent_faces_blend_by_depth_at_each_pixel() {
    let service = Service::start();
    let [red, blue] = [(HALF_RED, 30), (HALF_BLUE, -30)]
        .map(|(color, pitch)| merged(sheet([0, 0], 20.0, color), json!({"pitch": pitch})));
    let (red_on_top, blue_on_top) = (over(RED, 0.5, over(BLUE, 0.5, WHITE)), over(BLUE, 0.5, over(RED, 0.5, WHITE)));
    for objects in [json!({"a": red, "b": blue}), json!({"a": blue, "b": red})] {
        for antialias in ["none", "fxaa", "msaa4"] {
            for scene in
                in_every_view(merged(staged(&Value::Null), json!({"objects": objects, "antialias": antialias})))
            {
                // A pitch lifts the eastern side.
                assert_spots(&service.picture(scene).await, &[([10, 0], red_on_top), ([-10, 0], blue_on_top)]);
            }
        }
    }
}

#[tokio::test]
async fn a_closed_translucent_shape_shows_what_is_inside_between_its_faces() {
    let service = Service::start();
    let glass = json!({"type": "box", "position": above([0, 0], 20.0), "dimensions": [80, 80, 20], "color": HALF_RED, "flat": true});
    let scene = from_above(
        json!({"glass": glass, "inside": sheet([-15, 0], 20.0, "lime"), "lid": sheet([0, 45], 40.0, "blue")}),
    );
    assert_spots(
        &service.picture(scene.clone()).await,
        &[([30, 0], over(RED, 0.75, WHITE)), ([-15, 0], over(RED, 0.5, GREEN)), ([0, 30], BLUE)],
    );
    let clear = service.picture(merged(scene, json!({"background": "transparent", "globe": {"show": false}}))).await;
    assert_spots(&clear, &[([30, 0], [255, 0, 0, 191])]);
}

/// From 30° north and far away, the plane covers just the part of the disc that is south of the equator.
#[tokio::test]
async fn the_earth_hides_an_equatorial_plane_exactly() {
    let service = Service::start();
    let metres = 1e5;
    let plane = json!({"type": "plane", "position": [0, 90, -earth::RADII.z], "dimensions": [3e7, 3e7], "flat": true});
    let camera = json!({"target": [0, 0, 0], "range": 5e7, "pitch": -60, "heading": 180, "frustum": {"type": "orthographic", "width": 161.0 * metres}});
    for (color, beyond, before) in [("red", RED, RED), (HALF_RED, over(RED, 0.5, BLACK), over(RED, 0.5, WHITE))] {
        let scene = plain(json!({"camera": camera, "objects": {"it": merged(plane.clone(), json!({"color": color}))}}));
        // The camera is upside down, and aimed at the equator's nearest point.
        assert_spots(
            &service.picture(scene).await,
            &[([0, 2], before), ([0, -2], WHITE), ([0, -50], WHITE), ([70, -32], beyond)],
        );
    }
}

#[tokio::test]
async fn a_depth_fail_material_shows_just_the_hidden_part() {
    let service = Service::start();
    let hidden = json!({"color": "red", "depthFailMaterial": {"type": "color", "color": "lime"}});
    let line = json!({"type": "polyline", "positions": [at([-50, 0]), at([50, 0])], "width": 6});
    let bar = json!({"type": "box", "position": at([0, 0]), "dimensions": [100, 6, 4], "flat": true});
    for shape in [line, bar] {
        let scene = from_above(json!({"it": merged(shape, hidden.clone()), "roof": sheet([0, 0], 20.0, "blue")}));
        assert_spots(&service.picture(scene).await, &[([-35, 0], RED), ([0, 0], GREEN), ([0, 10], BLUE)]);
    }
}

#[tokio::test]
async fn each_setting_of_a_render_state_has_its_effect() {
    let service = Service::start();
    let grey = [100, 100, 100, 255];
    // What shows of a sheet where it lies over a grey floor, and where it lies under a blue roof.
    for (color, state, [open, covered]) in [
        ("red", json!({}), [RED, BLUE]),
        ("red", json!({"cull": "front"}), [grey, BLUE]),
        ("red", json!({"cull": "back"}), [RED, BLUE]),
        ("red", json!({"cull": "back", "frontFace": "cw"}), [grey, BLUE]),
        ("red", json!({"depthTest": "always"}), [RED, RED]),
        ("red", json!({"depthTest": "greater"}), [grey, RED]),
        ("red", json!({"depthTest": "never"}), [grey, BLUE]),
        ("red", json!({"depthBias": -15}), [RED, RED]),
        ("red", json!({"depthBias": 15}), [grey, BLUE]),
        ("red", json!({"order": -1}), [RED, BLUE]),
        ("red", json!({"order": -1, "depthWrite": false}), [grey, BLUE]),
        ("#500000", json!({"blending": "additive"}), [[180, 100, 100, 255], BLUE]),
        ("#500000", json!({"blending": "subtractive"}), [[20, 100, 100, 255], BLUE]),
        ("#ff8000", json!({"blending": "multiply"}), [[100, 50, 0, 255], BLUE]),
        (HALF_RED, json!({"blending": "alpha"}), [over(RED, 0.5, grey), BLUE]),
        (HALF_RED, json!({"blending": "none"}), [RED, BLUE]),
        ("red", json!({"colorMask": [true, false, true, true]}), [[255, 100, 0, 255], BLUE]),
        ("red", json!({"scissor": [80, 0, 500, 500], "depthTest": "always"}), [grey, RED]),
        ("rgba(255, 0, 0, 0.25)", json!({"alphaToCoverage": true}), [over(RED, 0.25, grey), BLUE]),
    ] {
        println!("{state}");
        let it = with_state(sheet([0, 0], 10.0, color), state);
        let scene =
            from_above(json!({"it": it, "floor": sheet([0, 0], 0.0, "#646464"), "roof": sheet([20, 0], 20.0, "blue")}));
        let picture = service.picture(merged(scene, json!({"antialias": "msaa4"}))).await;
        assert_spots(&picture, &[([-10, 0], open), ([10, 0], covered)]);
    }
}

#[tokio::test]
async fn a_stencil_masks_later_shapes_in_pictures_and_picks() {
    let service = Service::start();
    let marks = json!({"order": 1, "colorMask": [false, false, false, false], "depthWrite": false, "stencil": {"reference": 64, "pass": "replace"}});
    let objects = json!({
        "a": with_state(sheet([15, 0], 0.0, "red"), json!({"order": 2, "stencil": {"reference": 64, "compare": "equal"}})),
        "b": with_state(sheet([-15, 0], 5.0, "blue"), marks),
        // Classifying uses the stencil too.
        "zone": {"type": "rectangle", "coordinates": edges([[-60, -30], [60, 30]]), "color": "lime"},
    });
    assert_extent(&service.picture(from_above(objects.clone())).await, RED, [-5, -20, 5, 20]);
    assert_eq!(
        service.picked(from_above(objects), "object", &[[0, 0], [20, 0], [-20, 0]]).await,
        json!(["a", "zone", "zone"])
    );
}
