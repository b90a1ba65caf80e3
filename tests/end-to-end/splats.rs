//! Gaussian splats.

use serde_json::{Value, json};

use crate::support::asset::{Asset, card};
use crate::support::fixtures::{gzip, tile, words};
use crate::support::service::Service;
use crate::support::stage::*;
use crate::support::*;

const CONSTANT_HARMONIC: f32 = 0.282_094_8;

#[derive(Clone, Copy)]
struct Splat {
    position: [f32; 3],
    scale: [f32; 3],
    rotation: [f32; 4],
    color: [u8; 4],
}

/// With a standard deviation of 5 m.
fn ball(position: [f32; 3], color: [u8; 4]) -> Splat {
    Splat { position, scale: [5.0; 3], rotation: [0.0, 0.0, 0.0, 1.0], color }
}

/// All have the same `harmonics`, from degree 1 on.
fn uncompressed(splats: &[Splat], harmonics: &[[f32; 3]]) -> Asset {
    let mut asset = Asset::default();
    let mut attributes = json!({"POSITION": asset.vectors(&Vec::from_iter(splats.iter().map(|splat| splat.position)))});
    let mut set = |name: &str, accessor: usize| attributes[format!("KHR_gaussian_splatting:{name}")] = accessor.into();
    let constant = |splat: &Splat| [0, 1, 2].map(|i| (f32::from(splat.color[i]) / 255.0 - 0.5) / CONSTANT_HARMONIC);
    set("SCALE", asset.vectors(&Vec::from_iter(splats.iter().map(|splat| splat.scale))));
    set("ROTATION", asset.vectors(&Vec::from_iter(splats.iter().map(|splat| splat.rotation))));
    set("OPACITY", asset.fractions(&Vec::from_iter(splats.iter().map(|splat| [splat.color[3]]))));
    set("SH_DEGREE_0_COEF_0", asset.vectors(&Vec::from_iter(splats.iter().map(constant))));
    let names = (1..=3).flat_map(|degree| (0..=2 * degree).map(move |n| format!("SH_DEGREE_{degree}_COEF_{n}")));
    names.zip(harmonics).for_each(|(name, &harmonic)| set(&name, asset.vectors(&vec![harmonic; splats.len()])));
    let extensions = json!({"KHR_gaussian_splatting": {"kernel": "ellipse", "colorSpace": "srgb_rec709_display"}});
    asset.show(json!({"mode": 0, "attributes": attributes, "extensions": extensions}), json!({}));
    asset
}

/// Red over white, so many standard deviations from the middle.
fn red_at(deviations: f64) -> [u8; 4] {
    let through = (255.0 * (1.0 - (-deviations * deviations / 2.0).exp())).round() as u8;
    [255, through, through, 255]
}

#[tokio::test]
async fn a_splat_fades_as_a_gaussian_along_its_own_axes() {
    let service = Service::start();
    let eighth_turn = glam::Quat::from_rotation_z(45f32.to_radians()).to_array();
    let long = Splat {
        scale: [10.0 * 2f32.sqrt(), 2.0 * 2f32.sqrt(), 0.1],
        rotation: eighth_turn,
        ..ball([-30.0, 0.0, 0.0], RED)
    };
    let asset = uncompressed(&[long, ball([0.0, 0.0, 0.0], RED)], &[]);
    for object in [service.lone_tile(asset.glb()), service.model(&asset)] {
        for scene in in_every_view(staged(&object)).chain([merged(staged(&object), json!({"antialias": "msaa4"}))]) {
            let picture = service.picture(scene).await;
            assert_spots(&picture, &[([0, 0], RED), ([5, 0], red_at(1.0)), ([0, -10], red_at(2.0)), ([20, 0], WHITE)]);
            assert_spots(
                &picture,
                &[([-30, 0], RED), ([-40, -10], red_at(1.0)), ([-32, 2], red_at(1.0)), ([-40, 10], WHITE)],
            );
        }
    }
}

#[tokio::test]
async fn splats_are_sorted_across_tiles_and_objects() {
    let service = Service::start();
    let outer = uncompressed(&[ball([0.0, 0.0, 9.0], [0, 255, 0, 128]), ball([0.0, 0.0, 1.0], [255, 0, 0, 128])], &[]);
    let inner = uncompressed(&[ball([0.0, 0.0, 5.0], BLUE)], &[]);
    let children = [&outer, &inner].map(|asset| service.tile(asset.glb(), json!({})));
    let tiles =
        staged(&service.tileset(&staged_tileset(tile(None, json!({"geometricError": 999, "children": children})))));
    let objects = merged(staged(&service.model(&outer)), json!({"objects": {"other": service.model(&inner)}}));
    for scene in [tiles, objects] {
        for scene in in_every_view(scene.clone()) {
            assert_spots(&service.picture(scene).await, &[([0, 0], [0, 128, 127, 255])]);
        }
        let from_below =
            json!({"globe": {"show": false}, "camera": {"position": [STAGE[0], STAGE[1], -100], "pitch": 90}});
        assert_spots(&service.picture(merged(scene, from_below)).await, &[([0, 0], [128, 0, 127, 255])]);
    }
}

#[tokio::test]
async fn harmonics_change_the_colour_with_the_direction_of_sight() {
    let service = Service::start();
    // Red follows -0.4886 x, green 0.3154 (3z² - 1) and blue 0.3732 z (5z² - 3).
    let mut harmonics = [[0.0; 3]; 15];
    (harmonics[2][0], harmonics[5][1], harmonics[11][2]) = (0.5, 0.5, 0.5);
    let asset = uncompressed(&[ball([0.0; 3], [128, 128, 128, 255])], &harmonics);
    for object in [service.lone_tile(asset.glb()), service.model(&asset)] {
        for (heading, pitch, expected) in
            [(0, -90, [128, 208, 33, 255]), (90, 0, [66, 88, 128, 255]), (270, 0, [190, 88, 128, 255])]
        {
            let camera = json!({"position": null, "target": STAGE, "range": 100, "heading": heading, "pitch": pitch});
            assert_spots(
                &service.picture(merged(staged(&object), json!({"camera": camera}))).await,
                &[([0, 0], expected)],
            );
        }
    }
}

#[tokio::test]
async fn spz_is_unpacked() {
    let service = Service::start();
    let header = [&b"NGSP"[..], &words(&[2, 1]), &[0, 8, 0, 0]].concat();
    // At 20, -10, 0 in 256ths; opaque; red; e² m wide; not turned.
    let splat = [&[0, 20, 0, 0, 246, 255, 0, 0, 0][..], &[255], &[255, 0, 0], &[192; 3], &[128; 3]].concat();
    let mut asset = Asset::default();
    let spz = json!({"KHR_gaussian_splatting_compression_spz_2": {"bufferView": asset.view(&gzip(&[header, splat].concat()))}});
    let attributes = json!({"POSITION": asset.accessor_of::<f32>(None, 3, 1)});
    asset.show(
        json!({"mode": 0, "attributes": attributes, "extensions": {"KHR_gaussian_splatting": {"extensions": spz}}}),
        json!({}),
    );
    let picture = service.show(&service.lone_tile(asset.glb()), json!({})).await;
    assert_spots(&picture, &[([20, -10], RED), ([20, -3], red_at(7.0 / 2f64.exp()))]);
}

#[tokio::test]
async fn splats_are_hidden_tinted_and_clipped_but_not_picked() {
    let service = Service::start();
    let object = service.lone_tile(
        uncompressed(&[ball([-30.0, 0.0, 0.0], [255, 255, 0, 255]), ball([30.0, 0.0, 0.0], RED)], &[]).glb(),
    );
    let plane = json!({"planes": [{"normal": [-1, 0, 0], "distance": 0}]});
    for (members, west, east) in [
        (json!({"color": "cyan"}), GREEN, BLACK),
        (json!({"style": {"color": "color('red')"}}), RED, RED),
        (json!({"style": {"show": false}}), WHITE, WHITE),
        (json!({"clippingPlanes": plane}), [255, 255, 0, 255], WHITE),
    ] {
        assert_spots(&service.show(&object, members).await, &[([-30, 0], west), ([30, 0], east)]);
    }
    for (height, color) in [(-3, RED), (3, BLUE)] {
        let lid = merged(service.model(&card([30, 0], 9, BLUE)), json!({"offset": [0, 0, height]}));
        for scene in in_every_view(merged(staged(&object), json!({"objects": {"lid": lid}}))) {
            assert_spots(&service.picture(scene.clone()).await, &[([30, 0], color)]);
            assert_eq!(service.picked(scene, "object", &[[30, 0], [-30, 0]]).await, json!(["lid", Value::Null]));
        }
    }
}

#[tokio::test]
async fn splats_lie_before_or_behind_a_translucent_shape() {
    use crate::support::shapes::{from_above, sheet};
    let service = Service::start();
    let balls = service.model(&uncompressed(&[ball([-10.0, 0.0, -4.0], RED), ball([12.0, 0.0, 4.0], RED)], &[]));
    let picture = service.picture(from_above(json!({"balls": balls, "glass": sheet([0, 0], 0.0, "#0000ff80")}))).await;
    assert_spots(&picture, &[([-10, 0], [127, 0, 128, 255]), ([12, 0], RED)]);
}
