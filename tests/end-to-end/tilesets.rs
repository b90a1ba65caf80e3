//! 3D Tiles.

use glam::{DMat3, DMat4, DVec3};
use serde_json::{Value, json};

use crate::support::earth::{axes, ecef, frame};
use crate::support::fixtures::*;
use crate::support::mock::Mock;
use crate::support::service::{MIDDLE, Service, position};
use crate::support::*;

fn showing(url: &str) -> Value {
    plain(json!({"camera": over_site(), "objects": tileset_at(url)}))
}

fn card(x: f64, color: [u8; 4]) -> Vec<u8> {
    glb(&[square([x, 0.0, 10.0], 20.0)], unlit(color))
}

/// Which of red, green and blue appear.
async fn colors(service: &Service, scene: Value) -> [bool; 3] {
    let picture = service.picture(scene).await;
    [RED, GREEN, BLUE].map(|color| count(&picture, color) > 0)
}

#[tokio::test]
async fn refinement_follows_the_screen_space_error() {
    let service = Service::start();
    service.write_all(&[
        file("r.glb", card(-50.0, RED)),
        file("g.glb", card(0.0, GREEN)),
        file("b.glb", card(50.0, BLUE)),
    ]);
    service.write(
        "inner/tileset.json",
        json!({"asset": {"version": "1.1"}, "geometricError": 0, "root": tile(Some("../b.glb"), json!({}))})
            .to_string(),
    );
    // 20 m, 200 m from the box's top, is 13.9 pixels.
    let children = [
        tile(Some("g.glb"), json!({})),
        tile(None, json!({"geometricError": 99, "children": [tile(Some("inner/tileset.json"), json!({}))]})),
    ];
    for (refine, maximum, expected) in [
        ("REPLACE", 14.1, [true, false, false]),
        ("REPLACE", 13.8, [false, true, true]),
        ("ADD", 14.1, [true, false, false]),
        ("ADD", 13.8, [true; 3]),
    ] {
        service.write(
            "site.json",
            tileset(tile(Some("r.glb"), json!({"refine": refine, "geometricError": 20, "children": children}))),
        );
        let scene = merged(showing("site.json"), json!({"objects": {"site": {"maximumScreenSpaceError": maximum}}}));
        assert_eq!(colors(&service, scene).await, expected, "{refine} at {maximum}");
    }
    assert_eq!(
        colors(&service, merged(showing("absent.json"), json!({"objects": {"site": {"show": false}}}))).await,
        [false; 3]
    );
}

#[tokio::test]
async fn every_up_axis_and_kind_of_offset_picks_the_same_place() {
    let service = Service::start();
    let (center, corners) = (ecef(SITE), square([0.0, 0.0, 25.0], 30.0).map(|corner| axes(SITE) * corner));
    let y_up = DMat3::from_rotation_x(90f64.to_radians());
    for (axis, z_up_from_gltf) in [
        (json!(null), y_up),
        (json!("Y"), y_up),
        (json!("Z"), DMat3::IDENTITY),
        (json!("X"), DMat3::from_rotation_y(-90f64.to_radians())),
    ] {
        // A node matrix in every case, since offsets must apply after it.
        let node = DMat4::from_translation(DVec3::new(3.0, 4.0, 5.0))
            * DMat4::from_rotation_z(1.0)
            * DMat4::from_scale(DVec3::splat(2.0));
        let quad = corners.map(|corner| node.inverse().transform_point3(z_up_from_gltf.transpose() * corner));
        let model = |node: DMat4, members| {
            glb(
                &[quad],
                merged(merged(unlit(RED), json!({"nodes": [{"mesh": 0, "matrix": node.to_cols_array()}]})), members),
            )
        };
        let wrapped = |model: Vec<u8>, table| b3dm(&model, merged(json!({"BATCH_LENGTH": 0}), table), Value::Null);
        let rtc =
            json!({"extensions": {"CESIUM_RTC": {"center": center.to_array()}}, "extensionsRequired": ["CESIUM_RTC"]});
        for (transform, content) in [
            (DMat4::IDENTITY, wrapped(model(node, json!({})), json!({"RTC_CENTER": center.to_array()}))),
            (DMat4::IDENTITY, wrapped(model(node, rtc), json!({}))),
            (DMat4::IDENTITY, model(DMat4::from_translation(z_up_from_gltf.transpose() * center) * node, json!({}))),
            (
                DMat4::from_translation(center / 2.0),
                wrapped(model(node, json!({})), json!({"RTC_CENTER": (center / 2.0).to_array()})),
            ),
        ] {
            let region =
                [8.499, 47.399, 8.501, 47.401].map(f64::to_radians).into_iter().chain([0.0, 50.0]).collect::<Vec<_>>();
            let root = tile(Some("content"), json!({"boundingVolume": {"box": null, "region": region}}));
            service.write(
                "site.json",
                merged(tileset_with(transform, root), json!({"asset": {"gltfUpAxis": axis}})).to_string(),
            );
            service.write("content", content);
            let hit = &service.pick(showing("site.json"), &[MIDDLE]).await[0];
            assert!(
                hit["object"] == "site" && ecef(position(hit)).distance(ecef([SITE[0], SITE[1], 25.0])) < 0.01,
                "{axis}: {hit}"
            );
        }
    }
}

#[tokio::test]
async fn a_pick_gives_the_features_properties_in_every_mode() {
    let service = Service::start();
    let model = glb(&[square([-30.0, 0.0, 10.0], 20.0), square([30.0, 0.0, 20.0], 20.0)], unlit(RED));
    service.write(
        "site.b3dm",
        b3dm(&model, json!({"BATCH_LENGTH": 2}), json!({"名前": ["西", "東"], "id": [1, u64::MAX]})),
    );
    service.write("site.json", tileset(tile(Some("site.b3dm"), json!({}))));
    for mode in ["3d", "columbus", "2d"] {
        let hits =
            service.pick(merged(showing("site.json"), json!({"mode": mode})), &[[65, 60], [95, 60], MIDDLE]).await;
        assert_eq!(hits[0]["properties"], json!({"名前": "西", "id": 1}));
        assert_eq!(hits[1]["properties"], json!({"名前": "東", "id": u64::MAX}));
        assert!((position(&hits[1])[2] - 20.0).abs() < 0.05, "{mode}: {}", hits[1]);
        assert!(hits[2]["object"].is_null() && hits[2].get("properties").is_none());
    }
}

#[tokio::test]
async fn regions_work_across_the_antimeridian_and_at_the_pole() {
    let service = Service::start();
    service.write("site.glb", card(0.0, RED));
    for (place, region) in [
        ([179.9995, 10.0, 0.0], [179.99, 9.99, -179.99, 10.01]),
        ([-179.9995, 10.0, 0.0], [179.99, 9.99, -179.99, 10.01]),
        ([120.0, 89.995, 0.0], [-180.0, 89.99, 180.0, 90.0]),
    ] {
        let region: Vec<_> = region.map(f64::to_radians).into_iter().chain([0.0, 50.0]).collect();
        service.write(
            "site.json",
            tileset_with(
                frame(place),
                tile(Some("site.glb"), json!({"boundingVolume": {"box": null, "region": region}})),
            )
            .to_string(),
        );
        for mode in ["3d", "columbus", "2d"] {
            let scene =
                merged(showing("site.json"), json!({"mode": mode, "camera": {"position": [place[0], place[1], 300]}}));
            assert_eq!(service.picture(scene).await[MIDDLE.into()].0, RED, "{place:?} in {mode}");
        }
    }
}

#[tokio::test]
async fn files_read_the_same_as_people_save_them() {
    let service = Service::start();
    service.write_all(&site(RED));
    let clean = service.picture(showing("site.json")).await;
    assert_color(&clean, MIDDLE, RED);
    let model = site(RED).remove(1).1;
    let naming = |uri: &str| tileset(tile(Some(uri), json!({})));
    let variants = [
        [b"\xef\xbb\xbf".to_vec(), naming("site.glb"), b"\r\n \0\0".to_vec()].concat(),
        gzip(&naming("zipped.b3dm")),
        tileset(tile(None, json!({"content": {"url": "site.glb  "}}))),
        naming("東 京\\a+b.glb"),
        naming("./%E6%9D%B1%20%E4%BA%AC/a%2Bb.glb?v=2"),
        tileset(tile(None, json!({"contents": [{"uri": "site.glb"}]}))),
    ];
    let mut files = vec![
        file("a b/zipped.b3dm", gzip(&model)),
        file("a b/東 京/a+b.glb", model.clone()),
        file("a b/site.glb", model),
    ];
    files.extend(variants.iter().enumerate().map(|(i, bytes)| file(&format!("a b/{i}.json"), bytes.clone())));
    service.write_all(&files);
    let mock = Mock::start(&files).await;
    for i in 0..variants.len() {
        for url in [format!("a b/{i}.json"), format!("a%20b/{i}.json?x=1"), mock.url(&format!("a b/{i}.json"))] {
            assert!(service.picture(showing(&url)).await == clean, "{url}");
        }
    }
}

#[tokio::test]
async fn a_query_is_inherited_along_its_own_branch_and_origin() {
    let service = Service::start();
    let other = Mock::start(&[file("b.glb", card(50.0, BLUE))]).await;
    let children = ["inner.json?session=s".into(), "r.glb".into(), other.url("b.glb")]
        .map(|uri: String| tile(Some(&uri), json!({})));
    let inner = json!({"asset": {"version": "1.0"}, "root": tile(Some("g.glb"), json!({}))}).to_string();
    let root = tileset(tile(None, json!({"geometricError": 999, "children": children})));
    let mock = Mock::start(&[
        file("site.json", root),
        file("inner.json", inner),
        file("r.glb", card(-50.0, RED)),
        file("g.glb", card(0.0, GREEN)),
    ])
    .await;
    let url = mock.url("site.json?key=k%2B").replace("http://", "http://me:pw@");
    assert_eq!(colors(&service, showing(&url)).await, [true; 3]);
    let mut requests = mock.requests();
    requests.sort();
    assert_eq!(
        requests,
        ["g.glb?session=s&key=k%2B", "inner.json?session=s&key=k%2B", "r.glb?key=k%2B", "site.json?key=k%2B"]
    );
    assert!(mock.shared.seen.lock().iter().all(|(_, headers)| headers.contains_key("authorization")));
    let (target, headers) = other.shared.seen.lock().remove(0);
    assert!(target == "/b.glb" && !headers.contains_key("authorization") && !headers.contains_key("referer"));
}

/// The site's square with a material, beside a few textures, at noon or at midnight.
async fn with_material(service: &Service, members: Value, hour: &str) -> image::RgbaImage {
    let textures = json!({"images": [{"uri": "q.png"}, {"uri": "tilt.png"}], "textures": [{"source": 0}, {"source": 1}], "buffers": [{"uri": "site.bin"}]});
    let (document, buffer) = gltf(&[square([0.0, 0.0, 10.0], 60.0)], merged(textures, members));
    service.write_all(&[
        file("site.json", tileset(tile(Some("site.gltf"), json!({})))),
        file("site.gltf", document.to_string()),
        file("site.bin", buffer),
        file("q.png", png(64, |x, y| [[RED, GREEN], [BLUE, [0, 0, 0, 0]]][(y / 32) as usize][(x / 32) as usize])),
        // The left half leans to the top of the picture, which is north; the right half leans south.
        file("tilt.png", png(64, |x, _| [128, if x < 32 { 218 } else { 37 }, 218, 255])),
    ]);
    service.picture(merged(showing("site.json"), json!({"time": format!("2025-03-20T{hour}:30:00Z")}))).await
}

#[tokio::test]
async fn textures_and_alpha_modes() {
    let service = Service::start();
    let [north_west, north_east, south_west, south_east] =
        [(-30.0, 30.0), (30.0, 30.0), (-30.0, -30.0), (30.0, -30.0)].map(|(x, y)| pixel_over([x, y, 10.0]));
    for (mode, half_seen, unseen) in
        [("OPAQUE", RED, BLACK), ("MASK", RED, WHITE), ("BLEND", [255, 102, 102, 255], WHITE)]
    {
        let pbr = json!({"baseColorTexture": {"index": 0}, "baseColorFactor": [1, 1, 1, 0.6]});
        let material =
            json!({"alphaMode": mode, "pbrMetallicRoughness": pbr, "extensions": {"KHR_materials_unlit": {}}});
        let picture = with_material(&service, json!({"materials": [material]}), "11").await;
        assert_color(&picture, north_west, half_seen);
        assert_color(&picture, south_east, unseen);
        assert!(picture[north_east.into()][1] == 255 && picture[south_west.into()][2] == 255);
        let hits = service.pick(showing("site.json"), &[north_west, south_east]).await;
        assert!(hits[0]["object"] == "site" && hits[1]["object"].is_null() == (mode != "OPAQUE"));
    }
}

#[tokio::test]
async fn the_sun_lights_what_has_normals() {
    let service = Service::start();
    let matt =
        |members| json!({"materials": [merged(json!({"pbrMetallicRoughness": {"metallicFactor": 0}}), members)]});
    let (noon, midnight) =
        (with_material(&service, matt(json!({})), "11").await, with_material(&service, matt(json!({})), "23").await);
    assert!(noon[(80, 60)][1] > 195 && (110..150).contains(&midnight[(80, 60)][1]), "the sky alone still gives light");

    let bumpy = with_material(&service, matt(json!({"normalTexture": {"index": 1}})), "11").await;
    assert!(bumpy[(95, 60)][1] > noon[(95, 60)][1] + 10 && bumpy[(65, 60)][1] < 150, "the sun is in the south");
    let glowing =
        with_material(&service, matt(json!({"emissiveTexture": {"index": 0}, "emissiveFactor": [1, 1, 1]})), "23")
            .await;
    assert!(glowing[(65, 45)][0] > 240 && glowing[(65, 45)][1] < 160);

    let no_normals = json!({"meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}], "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [0.218, 0, 1, 1]}}]});
    assert_color(&with_material(&service, no_normals, "23").await, MIDDLE, [128, 0, 255, 255]);
}

#[tokio::test]
async fn back_faces_are_culled_unless_double_sided() {
    let service = Service::start();
    let flipped = json!({"nodes": [{"mesh": 0, "rotation": [1, 0, 0, 0], "translation": [0, 0, 20]}]});
    assert_color(&with_material(&service, merged(unlit(RED), flipped.clone()), "11").await, MIDDLE, WHITE);
    let mut two_sided = merged(unlit(RED), flipped);
    two_sided["materials"][0]["doubleSided"] = true.into();
    assert_color(&with_material(&service, two_sided, "11").await, MIDDLE, RED);
    let mirrored = merged(unlit(RED), json!({"nodes": [{"mesh": 0, "scale": [-1, 1, 1]}]}));
    assert_color(&with_material(&service, mirrored, "11").await, MIDDLE, RED);
}

#[tokio::test]
async fn broken_and_unsupported_content_is_an_error() {
    let service = Service::start();
    service.render(showing("site.json")).await.assert_problem(422, &["objects.site.url", "site.json", "not found"]);
    service.write("site.json", tileset(tile(Some("content"), json!({}))));
    let back = json!({"asset": {"version": "1.0"}, "root": tile(Some("site.json"), json!({}))}).to_string();
    for (content, words) in [
        (card(0.0, RED)[..200].to_vec(), ["content", "cut short"]),
        (b"<html>Log in</html>".to_vec(), ["content", "not a tileset, a tile or glTF"]),
        (b"vctr\x01\0\0\0\x0c\0\0\0".to_vec(), ["vctr", "not supported"]),
        (back.into(), ["site.json", "includes itself"]),
    ] {
        service.write("content", content);
        service.render(showing("site.json")).await.assert_problem(422, &words);
    }
    service.write("content", card(0.0, RED));
    service.render(showing("content")).await.assert_problem(422, &["not a tileset"]);
    assert_color(&service.picture(showing("site.json")).await, MIDDLE, RED);
}
