//! Post-processing, and the override material.

use serde_json::{Value, json};

use crate::support::asset::card;
use crate::support::service::*;
use crate::support::shapes::*;
use crate::support::stage::*;
use crate::support::*;

const YELLOW: [u8; 4] = [255, 255, 0, 255];

async fn processed(service: &Service, objects: Value, effects: Value) -> image::RgbaImage {
    service.picture(merged(from_above(objects), json!({"postProcessing": effects}))).await
}

#[tokio::test]
async fn stages_run_in_their_order() {
    let service = Service::start();
    let (dim, greys) = (json!({"type": "brightness"}), json!({"type": "blackAndWhite"}));
    // The luminance of lime is 0.7154, and there are five gradations.
    for (effects, color) in [
        (json!([dim]), [0, 128, 0, 255]),
        (json!([greys]), grey(153)),
        (json!([greys, dim]), grey(77)),
        (json!([dim, greys]), grey(51)),
    ] {
        assert_spots(
            &processed(&service, json!({"it": sheet([0, 0], 0.0, "lime")}), effects).await,
            &[([0, 0], color)],
        );
    }
    let night =
        processed(&service, json!({"it": sheet([0, 0], 0.0, "#ff80ff")}), json!([{"type": "nightVision"}])).await;
    let greens = Vec::from_iter(
        (-15..15)
            .map(|x| color_at(&night, [x, 0]))
            .inspect(|color| assert!(color[0] == 0 && color[2] == 0))
            .map(|color| color[1]),
    );
    assert!(
        greens.iter().all(|green| (128..=154).contains(green))
            && greens.iter().any(|green| green.abs_diff(greens[0]) > 8)
    );
    let tilted = json!({"it": merged(sheet([0, 0], 0.0, "red"), json!({"heading": 20}))});
    assert!(
        processed(&service, tilted.clone(), json!([{"type": "fxaa"}])).await
            == service.picture(merged(from_above(tilted), json!({"antialias": "fxaa"}))).await
    );
}

#[tokio::test]
async fn a_blur_is_a_gaussian_of_its_sigma() {
    let service = Service::start();
    // The normal distribution at -2, -1, 0, 1 and 2.
    const BELOW: [f64; 5] = [0.023, 0.159, 0.5, 0.841, 0.977];
    let west = json!({"it": {"type": "plane", "position": at([-100, 0]), "dimensions": [201, 400], "color": "black", "flat": true}});
    for sigma in [1, 2, 5, 12] {
        let picture = processed(&service, west.clone(), json!([{"type": "blur", "sigma": sigma}])).await;
        for (deviations, part) in (-2..).zip(BELOW) {
            // The edge lies between two pixels.
            let level =
                [0, 1].map(|side| f64::from(color_at(&picture, [deviations * sigma + side, 0])[0])).iter().sum::<f64>()
                    / 510.0;
            assert!((level - part).abs() < 0.03, "sigma {sigma} at {deviations}: {level}");
        }
    }
}

#[tokio::test]
async fn only_bright_things_bloom() {
    let service = Service::start();
    let objects = json!({"bright": sheet([-40, 0], 0.0, "white"), "dull": sheet([40, 0], 0.0, "#999999")});
    let scene = |bloom: Value| {
        merged(
            from_above(objects.clone()),
            json!({"globe": {"baseColor": "black"}, "postProcessing": [merged(json!({"type": "bloom", "sigma": 4}), bloom)]}),
        )
    };
    let picture = service.picture(scene(json!({}))).await;
    assert!((40..128).contains(&color_at(&picture, [-18, 0])[0]));
    assert_spots(&picture, &[([18, 0], BLACK), ([40, 0], grey(153)), ([-40, 0], WHITE), ([0, 0], BLACK)]);
    assert_spots(&service.picture(scene(json!({"glowOnly": true}))).await, &[([40, 0], BLACK), ([-40, 0], WHITE)]);
}

#[tokio::test]
async fn effects_of_depth_find_steps_corners_and_the_focus() {
    let service = Service::start();
    for view in [json!({}), json!({"antialias": "msaa4"}), json!({"camera": {"frustum": null}})] {
        let scene = |effect: Value| {
            merged(
                merged(from_above(json!({"it": block([0, 0], [41.0, 41.0, 10.0], "red")})), view.clone()),
                json!({"postProcessing": [effect]}),
            )
        };
        let edged = service.picture(scene(json!({"type": "edgeDetection", "color": "blue"}))).await;
        assert_extent(&edged, BLUE, [-20, -20, 20, 20]);
        assert_spots(&edged, &[([0, 0], RED), ([17, 0], RED), ([23, 0], WHITE)]);
        assert_eq!(
            count(
                &service.picture(scene(json!({"type": "edgeDetection", "color": "blue", "threshold": 0.2}))).await,
                BLUE
            ),
            0
        );
        let occluded = service
            .picture(scene(json!({"type": "ambientOcclusion", "lengthCap": 1, "ambientOcclusionOnly": true})))
            .await;
        let [top, near, far] = [0, 24, 70].map(|x| color_at(&occluded, [x, 0])[0]);
        assert!(top == 255 && near < 235 && far == 255, "{view}: {top} {near} {far}");
    }
    // The stage is 139.4 m from the camera, and the raised sheet 39.4.
    let sheets = json!({"far": sheet([-40, 0], 0.0, "black"), "near": sheet([40, 0], 100.0, "black")});
    for (focus, sharp, blurred) in [(139.4, -22, 22), (39.4, 22, -22)] {
        let picture =
            processed(&service, sheets.clone(), json!([{"type": "depthOfField", "focalDistance": focus, "sigma": 4}]))
                .await;
        assert!(color_at(&picture, [sharp, 0])[0] < 3 && color_at(&picture, [blurred, 0])[0] > 30, "{focus}");
    }
}

#[tokio::test]
async fn a_lens_flares_only_while_it_sees_the_sun() {
    let service = Service::start();
    let sky = |heading: f64, objects: Value, effects: Value| {
        let camera = json!({"position": [0.46, 0, 100], "heading": heading, "pitch": 55});
        plain(json!({"camera": camera, "environment": {"sun": true}, "objects": objects, "postProcessing": effects}))
    };
    let lid = json!({"lid": {"type": "plane", "position": [0.46, 0, 200], "dimensions": [900, 900], "color": "black"}});
    for (heading, objects, flares) in [(0.0, json!({}), true), (180.0, json!({}), false), (0.0, lid, false)] {
        let [bare, flared] =
            [json!([]), json!([{"type": "lensFlare"}])].map(|effects| sky(heading, objects.clone(), effects));
        let (bare, flared) = (service.picture(bare).await, service.picture(flared).await);
        // The Sun is 66.6° up, 29 pixels above the middle, and the last ghost as far below it.
        assert_eq!((bare != flared, color_at(&flared, [0, -29]) != color_at(&bare, [0, -29])), (flares, flares));
    }
}

#[tokio::test]
async fn a_silhouette_goes_round_what_is_selected_and_seen() {
    let service = Service::start();
    let feature = |id: &str, x: i32| json!({"type": "Feature", "id": id, "geometry": {"type": "Polygon", "coordinates": [[at([x, -50]), at([x + 20, -50]), at([x + 20, -30]), at([x, -30])]]}});
    let objects = json!({
        "town": service.two_houses(),
        "pair": {"type": "group"},
        "sheet": merged(sheet([0, 38], 0.0, "red"), json!({"parent": "pair"})),
        "lid": sheet([20, 38], 5.0, "lime"),
        "sign": {"type": "billboard", "position": at([-60, 0]), "url": service.keep(crate::support::fixtures::png(10, |_, _| GREEN)), "pixelOffset": [0.5, -20.5]},
        "cells": {"type": "voxels", "values": [[[1]]], "ramp": ["red"], "position": at([60, 0]), "dimensions": [11, 11, 1]},
        "away": sheet([500, 0], 0.0, "red"),
        "plots": {"type": "geojson", "data": {"type": "FeatureCollection", "features": [feature("a", -30), feature("b", 10)]}},
    });
    let inn = service.picked(from_above(objects.clone()), "feature", &[[20, 0]]).await[0].clone();
    for (selected, extent) in [
        (json!({"object": "town"}), [-33, -13, 33, 13]),
        (json!({"object": "town", "features": [0]}), [-33, -13, -7, 13]),
        (json!({"object": "town", "features": [inn]}), [7, -13, 33, 13]),
        (json!({"object": "plots", "features": ["b"]}), [7, -53, 33, -27]),
        (json!({"object": "pair"}), [-23, 15, 3, 60]),
        (json!({"object": "sign"}), [-68, 12, -52, 28]),
        (json!({"object": "cells"}), [52, -8, 68, 8]),
    ] {
        let effects = json!([{"type": "silhouette", "selected": [selected], "color": "blue", "width": 3}]);
        let picture = processed(&service, objects.clone(), effects).await;
        assert_extent(&picture, BLUE, extent);
        assert_spots(&picture, &[([-20, 0], YELLOW), ([20, 0], YELLOW), ([-10, 38], RED)]);
    }
    let unseen = json!([{"type": "silhouette", "selected": [{"object": "away"}]}]);
    assert!(processed(&service, objects.clone(), unseen).await == processed(&service, objects, json!([])).await);
}

#[tokio::test]
async fn an_override_material_covers_every_surface() {
    let service = Service::start();
    let ball =
        json!({"type": "ellipsoid", "position": above([0, 30], 20.0), "radii": [20, 20, 20], "color": "#00ff0080"});
    let objects = json!({"ball": ball, "town": service.two_houses(), "model": service.model(&card([0, -40], 10, BLUE)), "dot": {"type": "point", "position": at([60, 0]), "color": "red"}});
    let with = async |material: Value| {
        let light = json!({"type": "directional", "pitch": -90});
        service
            .picture(merged(from_above(objects.clone()), json!({"overrideMaterial": material, "light": light})))
            .await
    };
    let level = [[-20, 0], [0, -40], [-60, 0], [0, 30]];
    let clay = with(json!({"type": "clay", "color": "#c08040"})).await;
    assert_spots(&clay, &level.map(|spot| (spot, [192, 128, 64, 255])));
    assert_spots(&clay, &[([60, 0], RED), ([12, 30], [165, 110, 55, 255])]);
    let normals = with(json!({"type": "normals"})).await;
    assert_spots(&normals, &level.map(|spot| (spot, [128, 128, 255, 255])));
    assert_spots(&normals, &[([12, 30], [204, 128, 230, 255]), ([0, 14], [128, 26, 204, 255])]);
    let wires = service
        .picture(merged(
            from_above(json!({"it": service.model(&card([0, 0], 20, BLUE))})),
            json!({"overrideMaterial": {"type": "wireframe", "color": "lime"}, "globe": {"show": false}}),
        ))
        .await;
    assert_extent(&wires, GREEN, [-20, -20, 20, 20]);
    assert_spots(&wires, &[([5, 5], GREEN), ([10, -10], BLACK)]);
}
