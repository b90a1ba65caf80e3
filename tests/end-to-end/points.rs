//! Point clouds.

use draco_core::{
    DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType, PointAttribute, PointCloud, PointCloudEncoder,
};
use image::RgbaImage;
use serde_json::{Value, json};

use crate::support::asset::card;
use crate::support::service::{Service, position};
use crate::support::stage::*;
use crate::support::tiles::*;
use crate::support::*;

const PAIR: [Spot; 2] = [[-20, 10], [30, -10]];
const RED_AND_BLUE: [[u8; 3]; 2] = [[255, 0, 0], [0, 0, 255]];

fn pair() -> Table {
    points(&PAIR).column("RGB", &RED_AND_BLUE)
}

fn cloud(service: &Service, features: &Table) -> Value {
    service.lone_tile(pnts(features, &Table::default()))
}

/// Many points are drawn in another way than few, and both must give the same picture.
async fn drawn(service: &Service, scene: Value) -> RgbaImage {
    let out_of_sight = cloud(service, &points(&[[0, -999]; 9999]));
    let among_many = service.picture(merged(scene.clone(), json!({"objects": {"many": out_of_sight}}))).await;
    let picture = service.picture(scene).await;
    for (x, y, pixel) in picture.enumerate_pixels() {
        assert_color(&among_many, [x, y], pixel.0);
    }
    picture
}

async fn shown(service: &Service, object: &Value, members: Value) -> RgbaImage {
    drawn(service, staged(&merged(object.clone(), members))).await
}

#[tokio::test]
async fn every_encoding_of_positions_and_colours_gives_the_same_pixels() {
    let service = Service::start();
    let volume = json!({"POINTS_LENGTH": 2, "QUANTIZED_VOLUME_OFFSET": [-25, -10, 0], "QUANTIZED_VOLUME_SCALE": [50, 20, 9], "RTC_CENTER": [5, 0, 0]});
    let quantized = table(volume).column("POSITION_QUANTIZED", &[[0u16, 65535, 0], [65535, 0, 0]]);
    let centred = points(&[[-30, 10], [20, -10]]).column("RTC_CENTER", &[10f32, 0.0, 0.0]);
    for (features, colors) in [
        (pair(), [RED, BLUE]),
        (quantized.column("RGB565", &[0x07e0u16, 0x801f]), [GREEN, [132, 0, 255, 255]]),
        (centred.column("RGBA", &[RED, [0, 0, 255, 128]]), [RED, [127, 127, 255, 255]]),
        (points(&PAIR).column("CONSTANT_RGBA", &[10u8, 100, 200, 255]), [[10, 100, 200, 255]; 2]),
        (points(&PAIR), [[169, 169, 169, 255]; 2]),
    ] {
        // The map stretches the way to a centre of the cloud's own.
        let views = if features.header.get("RTC_CENTER").is_some() { 2 } else { 4 };
        for scene in in_every_view(staged(&cloud(&service, &features))).take(views) {
            let picture = drawn(&service, scene.clone()).await;
            assert_spots(&picture, &[(PAIR[0], colors[0]), (PAIR[1], colors[1])]);
            assert_eq!(count(&picture, WHITE), 161 * 121 - 2);
            let hit = &service.hits(scene, &PAIR[1..]).await[0];
            assert!(hit["featureId"] == 1 && (position(hit)[2] - STAGE[2]).abs() < 0.05, "{hit}");
        }
    }
}

#[tokio::test]
async fn draco_holds_positions_colours_and_properties() {
    let service = Service::start();
    let mut packed = PointCloud::new();
    let positions = PAIR.map(|[x, y]| [x as f32, y as f32, 0.0]);
    for (kind, width, data_type, bytes) in [
        (GeometryAttributeType::Position, 3, DataType::Float32, bytemuck::cast_slice(&positions)),
        (GeometryAttributeType::Color, 3, DataType::Uint8, RED_AND_BLUE.as_flattened()),
        (GeometryAttributeType::Generic, 1, DataType::Uint16, bytemuck::cast_slice(&[300u16, 400])),
    ] {
        let mut attribute = PointAttribute::new();
        attribute.init(kind, width, data_type, false, 2);
        attribute.buffer_mut().write(0, bytes);
        packed.add_attribute(attribute);
    }
    let (mut encoder, mut buffer) = (PointCloudEncoder::new(), EncoderBuffer::new());
    encoder.set_point_cloud(packed);
    encoder.encode(&EncoderOptions::new(), &mut buffer).unwrap();
    let draco = |members: Value| json!({"3DTILES_draco_point_compression": members});
    let extensions =
        draco(json!({"properties": {"POSITION": 0, "RGB": 1}, "byteOffset": 0, "byteLength": buffer.data().len()}));
    let header = json!({"POINTS_LENGTH": 2, "RGB": {"byteOffset": 0}, "extensions": extensions});
    let heat = json!({"byteOffset": 0, "componentType": "UNSIGNED_SHORT", "type": "SCALAR"});
    let batch = table(json!({"heat": heat, "extensions": draco(json!({"properties": {"heat": 2}}))}));
    let scene = staged(&service.lone_tile(pnts(&table(header).column("POSITION", buffer.data()), &batch)));
    assert_spots(&drawn(&service, scene.clone()).await, &[(PAIR[0], RED), (PAIR[1], BLUE)]);
    assert_eq!(service.picked(scene, "properties", &PAIR).await, json!([{"heat": 300}, {"heat": 400}]));
}

#[tokio::test]
async fn a_style_sizes_points_and_reads_what_they_hold() {
    let service = Service::start();
    let own = pnts(
        &pair(),
        &table(json!({})).typed_column("size", &[5u8, 9], json!({"componentType": "UNSIGNED_BYTE", "type": "SCALAR"})),
    );
    let batched =
        pnts(&pair().column("BATCH_ID", &[1u16, 0]).column("BATCH_LENGTH", &[2u32]), &table(json!({"size": [9, 5]})));
    for object in [own, batched].map(|content| service.lone_tile(content)) {
        for scene in in_every_view(staged(&merged(object, json!({"style": {"pointSize": "${size}"}})))) {
            let picture = drawn(&service, scene.clone()).await;
            assert_eq!([RED, BLUE].map(|color| count(&picture, color)), [25, 81]);
            assert_eq!(service.picked(scene, "properties", &[[34, -6], [35, -6]]).await, json!([{"size": 9}, null]));
        }
    }
    let object = cloud(&service, &pair().column("NORMAL", &[[1f32, 0.0, 0.0], [0.0, 0.0, 1.0]]));
    let x = earth::frame(STAGE).transform_point3(glam::DVec3::new(30.0, -10.0, 0.0)).x;
    for test in [
        "${POSITION}.x > 29".into(),
        "${COLOR}.b === 1".into(),
        "${NORMAL}.z > 0.9".into(),
        format!("abs(${{POSITION_ABSOLUTE}}.x - {x}) < 0.01"),
    ] {
        let members =
            json!({"style": {"show": test, "color": "color('lime')"}, "pointCloudShading": {"normalShading": false}});
        assert_spots(&shown(&service, &object, members).await, &[(PAIR[0], WHITE), (PAIR[1], GREEN)]);
    }
}

#[tokio::test]
async fn sizes_are_in_css_pixels_and_a_point_shows_while_any_of_it_is_in_view() {
    let service = Service::start();
    let object = cloud(&service, &points(&[[0, 0], [84, 0]]).column("RGB", &RED_AND_BLUE));
    let scene = staged(&merged(object, json!({"style": {"pointSize": 11}})));
    assert_extent(&drawn(&service, scene.clone()).await, BLUE, [79, -5, 80, 5]);
    let request = merged(service::request(scene), json!({"pixelRatio": 3}));
    assert_eq!(count(&service.post("v1/render", &request).await.picture(), RED), 33 * 33);
}

#[tokio::test]
async fn attenuated_points_are_as_large_as_their_spacing_looks() {
    let service = Service::start();
    let content = pnts(&pair(), &Table::default());
    let with_error =
        |error: u32| service.tileset(&staged_tileset(service.tile(&content, json!({"geometricError": error}))));
    for (error, shading, side) in [
        (7, json!({}), 7),
        (7, json!({"geometricErrorScale": 3, "maximumAttenuation": 99}), 21),
        (7, json!({"maximumAttenuation": 3}), 3),
        (99, json!({}), 15),
        (0, json!({"baseResolution": 5}), 5),
    ] {
        let shading = merged(json!({"attenuation": true}), shading);
        let picture =
            shown(&service, &with_error(error), json!({"pointCloudShading": shading, "maximumScreenSpaceError": 15}))
                .await;
        assert_eq!(count(&picture, RED), side * side, "{error} m, {shading}");
    }
    let object = merged(with_error(9), json!({"pointCloudShading": {"attenuation": true}}));
    let height = 3.0 * (camera_over(STAGE)["position"][2].as_f64().unwrap() - STAGE[2]) + STAGE[2];
    let farther = merged(staged(&object), json!({"camera": {"position": [STAGE[0], STAGE[1], height]}}));
    assert_eq!(count(&drawn(&service, farther).await, RED), 9);
}

#[tokio::test]
async fn eye_dome_lighting_darkens_what_lies_just_behind_an_edge() {
    let service = Service::start();
    // A terrace: the east is a metre higher.
    let positions = Vec::from_iter(
        (0..41 * 41).map(|i| [i % 41 - 20, i / 41 - 20]).map(|[x, y]| [x as f32, y as f32, f32::from(x > 0)]),
    );
    let features = table(json!({"POINTS_LENGTH": positions.len(), "CONSTANT_RGBA": [255, 0, 0, 255]}))
        .column("POSITION", &positions);
    let object = cloud(&service, &features);
    let lit = |shading: Value| staged(&merged(object.clone(), json!({"pointCloudShading": shading})));
    assert_spots(&drawn(&service, lit(json!({}))).await, &[([0, 0], RED)]);
    // One of four neighbours is nearer, by 1 m in 139.4.
    let shade =
        |strength: f64| [(255.0 * (-300.0 * strength * (139.43f64 / 138.43).log2() / 4.0).exp()) as u8, 0, 0, 255];
    for scene in in_every_view(lit(json!({"eyeDomeLighting": true}))).take(3) {
        let picture = drawn(&service, scene).await;
        assert_spots(
            &picture,
            &[([0, 0], shade(1.0)), ([1, 0], RED), ([-1, 0], RED), ([-20, 0], RED), ([-21, 0], WHITE)],
        );
    }
    let picture = drawn(
        &service,
        lit(json!({"eyeDomeLighting": true, "eyeDomeLightingStrength": 2, "eyeDomeLightingRadius": 3})),
    )
    .await;
    assert_spots(&picture, &[([-2, 0], shade(2.0)), ([-3, 0], RED)]);

    let roof = merged(service.model(&card([-10, 0], 5, BLUE)), json!({"offset": [0, 0, 2]}));
    let cellar = merged(service.model(&card([10, 0], 5, GREEN)), json!({"offset": [0, 0, -2]}));
    for antialias in ["none", "msaa4"] {
        let members = json!({"antialias": antialias, "objects": {"roof": roof, "cellar": cellar}});
        let picture = drawn(&service, merged(lit(json!({"eyeDomeLighting": true})), members)).await;
        assert_spots(&picture, &[([-10, 0], BLUE), ([10, 0], RED), ([0, 0], shade(1.0))]);
    }
}

#[tokio::test]
async fn normals_shade_points_and_cull_those_that_face_away() {
    let service = Service::start();
    let grey = || points(&PAIR).column("RGB", &[[200u8; 3]; 2]);
    for features in [
        grey().column("NORMAL", &[[0f32, 0.0, 1.0], [0.0, 0.0, -1.0]]),
        grey().column("NORMAL_OCT16P", &[[128u8, 128], [255, 255]]),
    ] {
        let object = cloud(&service, &features);
        let shaded = shown(&service, &object, json!({})).await;
        assert!(color_at(&shaded, PAIR[0])[1] > color_at(&shaded, PAIR[1])[1] + 60);
        let culled = merged(object, json!({"pointCloudShading": {"backFaceCulling": true, "normalShading": false}}));
        for scene in in_every_view(staged(&culled)) {
            assert_spots(&drawn(&service, scene.clone()).await, &[(PAIR[0], [200, 200, 200, 255]), (PAIR[1], WHITE)]);
            assert_eq!(service.picked(scene, "object", &PAIR).await, json!(["it", null]));
        }
    }
}

#[tokio::test]
async fn the_nearest_point_wins_and_meshes_hide_points() {
    let service = Service::start();
    let stack = table(json!({"POINTS_LENGTH": 3}))
        .column("POSITION", &[[0f32, 0.0, 1.0], [0.0, 0.0, 5.0], [0.0, 0.0, 3.0]])
        .column("RGB", &[[0u8, 0, 255], [255, 0, 0], [0, 0, 255]]);
    for size in [Value::Null, json!({"pointSize": 5})] {
        let object = merged(cloud(&service, &stack), json!({"style": size}));
        for (height, color) in [(4, RED), (6, GREEN)] {
            let lid = merged(service.model(&card([0, 0], 9, GREEN)), json!({"offset": [0, 0, height]}));
            for scene in in_every_view(merged(staged(&object), json!({"objects": {"lid": lid}}))) {
                assert_spots(&drawn(&service, scene).await, &[([0, 0], color)]);
            }
        }
    }
}

#[tokio::test]
async fn points_are_clipped_tinted_and_antialiased() {
    let service = Service::start();
    let plane = json!({"planes": [{"normal": [1, 0, 0], "distance": 0}]});
    for (size, antialias) in [(1, "none"), (1, "msaa4"), (4, "msaa4")] {
        let members = json!({"style": {"pointSize": size}, "clippingPlanes": plane, "color": "lime", "colorBlendMode": "replace"});
        let scene = merged(staged(&merged(cloud(&service, &pair()), members)), json!({"antialias": antialias}));
        let picture = drawn(&service, scene).await;
        assert_spots(&picture, &[(PAIR[0], WHITE), (PAIR[1], GREEN)]);
        let cover: u32 = picture.pixels().map(|pixel| u32::from(255 - pixel[0])).sum();
        assert_eq!((cover + 127) / 255, size * size);
    }
}
