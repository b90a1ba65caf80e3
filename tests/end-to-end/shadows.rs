//! The light, and its shadows.

use serde_json::{Value, json};

use crate::support::asset::card;
use crate::support::fixtures::{SITE, file, layer_json, terrain_at, terrain_tile};
use crate::support::service::*;
use crate::support::shapes::*;
use crate::support::stage::*;
use crate::support::tiles::{pnts, points, table};
use crate::support::*;

/// What the default darkness leaves of white.
const SHADE: [u8; 4] = [77, 77, 77, 255];

/// The light shines towards the east.
fn lit_from_the_west(objects: Value, height: f64) -> Value {
    merged(
        from_above(objects),
        json!({"shadows": true, "light": {"type": "directional", "heading": 90, "pitch": -height}}),
    )
}

#[tokio::test]
async fn a_poles_shadow_is_as_long_as_the_sun_makes_it() {
    let service = Service::start();
    // At the June solstice the Sun stands over 23.44° north, and it crossed Greenwich at 12:01:50 that day.
    let (hours, declination) = (16.0 - (12.0 + 110.0 / 3600.0), 23.44f64.to_radians());
    let longitude = (-15.0f64 * hours).to_radians();
    let sun =
        glam::DVec3::new(declination.cos() * longitude.cos(), declination.cos() * longitude.sin(), declination.sin());
    let local = earth::axes(SITE).transpose() * sun;
    let tip = -local.truncate() / local.z * 40.0;
    let scene = merged(
        from_above(json!({"pole": block([0, 0], [4.0, 4.0, 40.0], "red")})),
        json!({"shadows": true, "time": "2025-06-21T16:00:00Z"}),
    );
    for members in [json!({}), json!({"antialias": "msaa4"}), json!({"mode": "columbus"})] {
        let picture = service.picture(merged(scene.clone(), members.clone())).await;
        let spot = |beyond: f64| (tip + tip.normalize() * beyond).round().as_ivec2().into();
        assert_spots(
            &picture,
            &[(spot(-40.0), SHADE), (spot(0.0), SHADE), (spot(6.0), WHITE), ([-10, 0], WHITE), ([0, 0], RED)],
        );
    }
    let night = service.picture(merged(scene, json!({"time": "2025-06-21T23:00:00Z"}))).await;
    assert_eq!(count(&night, WHITE) + count(&night, RED), 161 * 121);
}

#[tokio::test]
async fn at_a_low_sun_ground_that_casts_has_no_acne_and_shadows_touch_their_casters() {
    let service = Service::start();
    let floor = service.lone_tile(card([0, 0], 100, WHITE).glb());
    let wall = json!({"type": "box", "position": above([-40, 0], 2.5), "dimensions": [0.2, 20, 5], "color": "red", "flat": true});
    for (height, soft) in [(4.0, false), (4.0, true), (15.0, false), (60.0, false)] {
        let scene = merged(
            lit_from_the_west(json!({"floor": floor, "wall": wall}), height),
            json!({"shadows": {"fading": false, "soft": soft}}),
        );
        let (picture, length) = (service.picture(scene).await, 5.0 / f64::tan(height.to_radians()));
        let is_lit = |(x, y, pixel): (u32, u32, &image::Rgba<u8>)| {
            pixel.0 == WHITE || y.abs_diff(60) < 12 && (36.0..46.0 + length).contains(&x.into())
        };
        assert!(picture.enumerate_pixels().all(is_lit), "acne at {height}°");
        assert_spots(
            &picture,
            &[([if soft { -37 } else { -38 }, 0], SHADE), ([-40 + (0.8 * length) as i32, 0], SHADE)],
        );
    }
}

#[tokio::test]
async fn each_kind_of_object_casts_receives_both_or_neither() {
    let service = Service::start();
    let cloud = Vec::from_iter((0..41 * 41).map(|i| [i % 41 - 20, i / 41 - 20]));
    let cloud = pnts(&whitened(points(&cloud)), &table(json!({})));
    let sheets = [
        sheet([0, 0], 0.0, "white"),
        service.model(&card([0, 0], 20, WHITE)),
        service.lone_tile(card([0, 0], 20, WHITE).glb()),
        merged(service.lone_tile(cloud), json!({"style": {"pointSize": 3}})),
        json!({"type": "rectangle", "coordinates": edges([[-20, -20], [20, 20]]), "height": 10, "flat": true}),
    ];
    for (sheet, (mode, casts, receives)) in sheets.iter().flat_map(|sheet| {
        [("enabled", true, true), ("castOnly", true, false), ("receiveOnly", false, true), ("disabled", false, false)]
            .map(|mode| (sheet, mode))
    }) {
        // The pole's shadow ends on the sheet, and the sheet's own lies 10 m east of it.
        let objects = json!({"it": merged(sheet.clone(), json!({"shadows": mode})), "pole": block([-30, 10], [4.0, 6.0, 40.0], "red")});
        let picture = service.picture(lit_from_the_west(objects, 45.0)).await;
        println!("{mode} {sheet}");
        let shade = |is| if is { SHADE } else { WHITE };
        assert_spots(
            &picture,
            &[([26, -10], shade(casts)), ([-10, 10], shade(receives)), ([-10, -10], WHITE), ([36, -10], WHITE)],
        );
    }
}

fn whitened(mut table: crate::support::tiles::Table) -> crate::support::tiles::Table {
    table.header["CONSTANT_RGBA"] = json!(WHITE);
    table
}

#[tokio::test]
async fn what_is_outside_the_view_casts_into_it() {
    let service = Service::start();
    let aloft = json!({"offset": [-300, 0, 290]});
    let shape = json!({"type": "plane", "position": above([-300, 0], 290.0), "dimensions": [40, 40]});
    for object in [
        shape,
        merged(service.model(&card([0, 0], 20, RED)), aloft.clone()),
        merged(service.lone_tile(card([0, 0], 20, RED).glb()), aloft),
    ] {
        for camera in [json!({}), json!({"frustum": null})] {
            let scene = merged(lit_from_the_west(json!({"it": object}), 45.0), json!({"camera": camera}));
            assert_spots(
                &service.picture(scene).await,
                &[([0, 0], SHADE), ([16, 16], SHADE), ([24, 0], WHITE), ([0, -24], WHITE)],
            );
        }
    }
}

#[tokio::test]
async fn settings_change_darkness_reach_and_softness_and_drapes_are_shadowed() {
    let service = Service::start();
    let zone = json!({"type": "rectangle", "coordinates": edges([[20, -20], [30, 20]]), "color": "lime"});
    let scene = lit_from_the_west(json!({"wall": block([0, 0], [2.0, 20.0, 50.0], "red"), "zone": zone}), 45.0);
    let with = async |members: Value| service.picture(merged(scene.clone(), members)).await;
    assert_spots(&with(json!({})).await, &[([25, 0], [0, 77, 0, 255]), ([25, 15], GREEN), ([40, 0], SHADE)]);
    assert_spots(&with(json!({"shadows": {"darkness": 0.6}})).await, &[([40, 0], grey(153))]);
    // The ground is 149.4 m away: shadows fade over the last fifth of their reach.
    assert_spots(&with(json!({"shadows": {"maximumDistance": 166}})).await, &[([40, 0], grey(166))]);
    assert_spots(&with(json!({"shadows": {"maximumDistance": 140}})).await, &[([40, 0], WHITE)]);
    assert_spots(&with(json!({"globe": {"shadows": "disabled"}})).await, &[([40, 0], WHITE)]);
    // Half way down the last 0.1 of its sine, shadows have half their strength.
    assert_spots(&with(json!({"light": {"pitch": -2.866}})).await, &[([40, 0], grey(166))]);
    let penumbra = async |soft| {
        let picture = with(json!({"shadows": {"size": 128, "soft": soft}})).await;
        (0..20).filter(|&y| (85..247).contains(&color_at(&picture, [40, y])[0])).count()
    };
    assert!(penumbra(true).await > penumbra(false).await);
}

#[tokio::test]
async fn terrain_casts_when_asked_to() {
    let service = Service::start();
    // A plateau 3000 m high ends at the prime meridian.
    service.write_all(&[
        file("layer.json", layer_json(json!({}))),
        file("0/0/0.terrain", terrain_tile(|_, _| 3000.0, &[])),
    ]);
    let camera = json!({"position": [0.03, 0, 4000], "frustum": {"width": 6440}});
    let scene = merged(
        lit_from_the_west(json!({}), 45.0),
        json!({"camera": camera, "globe": {"terrain": terrain_at("layer.json")}, "shadows": {"maximumDistance": 9000}}),
    );
    // A pixel is 40 m, and the middle is 3340 m from the cliff.
    for (mode, color) in [("receiveOnly", WHITE), ("enabled", SHADE)] {
        let picture = service.picture(merged(scene.clone(), json!({"globe": {"shadows": mode}}))).await;
        assert_spots(&picture, &[([-50, 0], color), ([-12, 0], color), ([-5, 0], WHITE)]);
    }
}

#[tokio::test]
async fn a_kept_shadow_map_never_outlives_what_it_shows() {
    let service = Service::start();
    let scene =
        lit_from_the_west(json!({"town": service.two_houses(), "pole": block([0, 30], [4.0, 4.0, 20.0], "red")}), 45.0);
    let session = service.session(scene).await;
    let fresh = Service::start_with(&["--assets", service.folder.path().join("assets").to_str().unwrap()]);
    let mut last = service.still(&session).await;
    for patch in [
        json!({"objects": {"pole": {"position": above([0, 40], 0.0)}}}),
        json!({"objects": {"town": {"style": {"show": "${name} === 'inn'"}}}}),
        json!({"objects": {"town": {"clippingPlanes": {"planes": [{"normal": [0, 1, 0], "distance": 0}]}}}}),
        json!({"light": {"heading": 100}}),
    ] {
        service.patch(&session, patch).await;
        let (picture, scene) = (service.still(&session).await, service.get(&format!("{session}/scene")).await.json());
        // Another size of map leaves nothing kept.
        fresh.picture(merged(scene.clone(), json!({"shadows": {"size": 128}}))).await;
        assert!(picture != last && picture == fresh.picture(scene).await);
        last = picture;
    }
}

#[tokio::test]
async fn a_light_has_a_colour_and_an_intensity() {
    let service = Service::start();
    let mut asset = crate::support::asset::Asset::default();
    let matt = json!({"pbrMetallicRoughness": {"metallicFactor": 0}, "extensions": {"KHR_materials_specular": {"specularFactor": 0}}});
    let square = asset.square([0, 0], 20, matt);
    asset.show(square, json!({}));
    let scene = merged(staged(&service.model(&asset)), json!({"hdr": {"toneMapper": "modifiedReinhard"}}));
    let linear = async |light: Value| {
        let picture = service
            .picture(merged(scene.clone(), json!({"light": merged(json!({"type": "directional"}), light)})))
            .await;
        color_at(&picture, [0, 0]).map(|channel| (f64::from(channel) / 255.0).powf(2.2))
    };
    let (dark, red) = (
        linear(json!({"pitch": -90, "intensity": 0})).await,
        linear(json!({"pitch": -30, "color": "red", "intensity": 3})).await,
    );
    // Lambert's law: the intensity, times the sine of the light's height, over π.
    assert!((red[0] - dark[0] - 1.5 / std::f64::consts::PI).abs() < 0.01 && red[1] == dark[1], "{dark:?} {red:?}");
    let downwards = (-earth::axes(SITE).z_axis).to_array();
    assert_eq!(linear(json!({"direction": downwards})).await, linear(json!({"pitch": -90})).await);
}
