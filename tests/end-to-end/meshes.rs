//! The ways in which glTF stores geometry.

use draco_core::{
    DataType, EncoderBuffer, EncoderOptions, FaceIndex, GeometryAttributeType, Mesh, MeshEncoder, PointAttribute,
};
use glam::Quat;
use serde_json::{Value, json};

use crate::support::asset::{Asset, Component, TRIANGLES, card, corners};
use crate::support::service::Service;
use crate::support::stage::*;
use crate::support::tiles::*;
use crate::support::*;

const PAIR: [i32; 4] = [-40, -10, 40, 10];

/// Two red squares, whose corners are 0 to 3 and 4 to 7.
fn pair<T: Component>(mode: u32, indices: &[T]) -> Asset {
    let mut asset = Asset::default();
    let positions = asset.vectors(&[corners([-30, 0], 10), corners([30, 0], 10)].concat());
    let primitive = json!({"mode": mode, "attributes": {"POSITION": positions}, "indices": asset.scalars(indices), "material": asset.unlit(RED)});
    asset.show(primitive, json!({}));
    asset
}

#[tokio::test]
async fn strips_and_fans_restart_at_the_largest_index() {
    let service = Service::start();
    let list = service.show(&service.model(&pair(4, &[TRIANGLES, TRIANGLES.map(|i| i + 4)].concat())), json!({})).await;
    assert_extent(&list, RED, PAIR);
    assert_spots(&list, &[([0, 0], WHITE), ([-25, -5], RED), ([25, 5], RED)]);
    for asset in [
        pair(5, &[0u8, 1, 3, 2, u8::MAX, 4, 5, 7, 6]),
        pair(5, &[0u16, 1, 3, 2, u16::MAX, u16::MAX, 4, 5, 7, 6, u16::MAX]),
        pair(6, &[0u32, 1, 2, 3, u32::MAX, 4, 5, 6, 7]),
    ] {
        assert!(service.show(&service.model(&asset), json!({})).await == list, "{}", asset.document);
    }
}

#[tokio::test]
async fn lines_loops_and_points() {
    let service = Service::start();
    // The middles of the eastern square's sides from the south round, and then the gap between the squares.
    let spots = [[30, -10], [40, 0], [30, 10], [20, 0], [0, 0]];
    let rings = [0u8, 1, 2, 3, u8::MAX, 4, 5, 6, 7];
    for (asset, expected) in [
        (pair(1, &[4u8, 6, 4, 7, 6, 7]), [false, false, true, true, false]),
        (pair(2, &rings), [true, true, true, true, false]),
        (pair(3, &rings), [true, true, true, false, false]),
    ] {
        for scene in in_every_view(staged(&service.model(&asset))) {
            let picture = service.picture(scene).await;
            assert_eq!(spots.map(|spot| color_at(&picture, spot) == RED), expected, "{}", asset.document["meshes"]);
        }
    }
    let picture = service.show(&service.model(&pair(0, &[5u8, 3])), json!({})).await;
    assert_spots(&picture, &[([40, -10], RED), ([-40, 10], RED), ([40, 10], WHITE)]);
}

#[tokio::test]
async fn sparse_accessors_replace_elements_of_a_view_or_of_zeros() {
    let service = Service::start();
    let mut asset = card([0, 0], 10, RED);
    let sparse = |asset: &mut Asset, places: &[u8], values: &[[f32; 3]]| {
        let indices = json!({"bufferView": asset.view(places), "componentType": 5121});
        json!({"count": places.len(), "indices": indices, "values": {"bufferView": asset.view(values)}})
    };
    asset.document["accessors"][0]["sparse"] = sparse(&mut asset, &[1, 2], &[[50.0, -10.0, 0.0], [50.0, 10.0, 0.0]]);
    assert_extent(&service.show(&service.model(&asset), json!({})).await, RED, [-10, -10, 50, 10]);
    let target = asset.accessor_of::<f32>(None, 3, 4);
    asset.document["accessors"][target]["sparse"] = sparse(&mut asset, &[2, 3], &[[0.0, 30.0, 0.0]; 2]);
    asset.document["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": target}]);
    asset.document["meshes"][0]["weights"] = json!([1]);
    assert_extent(&service.show(&service.model(&asset), json!({})).await, RED, [-10, -10, 50, 40]);
}

#[tokio::test]
async fn quantized_positions_and_vertex_colours_in_primitives_of_one_mesh() {
    let service = Service::start();
    let mut asset = Asset::default();
    let whole = |x: i32| corners([x, 0], 10).map(|[x, y, _]| [x, y, 0.0, 0.0]);
    let positions = [
        asset.vectors(&whole(-30).map(|corner| corner.map(|c| c as i8))),
        asset.vectors(&whole(0).map(|corner| corner.map(|c| c as i16))),
        asset.fractions(&whole(30).map(|corner| corner.map(|c| (c * 512.0) as i16))),
    ];
    for (accessor, stride) in positions.into_iter().zip([4, 8, 8]) {
        asset.document["accessors"][accessor]["type"] = "VEC3".into();
        asset.document["bufferViews"][accessor]["byteStride"] = stride.into();
    }
    // 0.218 of the light is 128 on the screen.
    let colors = [
        asset.fractions(&[[255u8, 255, 0, 255]; 4]),
        asset.vectors(&[[0.218f32, 0.0, 1.0]; 4]),
        asset.fractions(&[[0u16, 65535, 0, 9]; 4]),
    ];
    let (indices, materials) = (asset.scalars(&TRIANGLES), [RED, WHITE, WHITE].map(|color| asset.unlit(color)));
    let [west, middle, east] =
        [0, 1, 2].map(|i| json!({"attributes": {"POSITION": positions[i], "COLOR_0": colors[i]}, "indices": indices, "material": materials[i]}));
    asset.show(json!([west, middle]), json!({}));
    asset.show(east, json!({"scale": [64, 64, 64]}));
    let picture = service
        .show(&service.model(&asset.with(json!({"extensionsRequired": ["KHR_mesh_quantization"]}))), json!({}))
        .await;
    for (color, x) in [(RED, -30), ([128, 0, 255, 255], 0), (GREEN, 30)] {
        assert_extent(&picture, color, [x - 10, -10, x + 10, 10]);
    }
}

/// Points an accessor at data that meshopt has encoded.
fn compress<T: Component>(asset: &mut Asset, accessor: usize, encoded: &[u8], stride: usize, members: Value) {
    let count = asset.document["accessors"][accessor]["count"].as_u64().unwrap() as usize;
    let view = asset.view(encoded);
    let extension = merged(
        asset.document["bufferViews"][view].take(),
        json!({"byteStride": stride, "count": count, "mode": "ATTRIBUTES"}),
    );
    let name = if encoded[0] == 0xa1 { "KHR_meshopt_compression" } else { "EXT_meshopt_compression" };
    asset.document["bufferViews"][view] = json!({"buffer": 1, "byteLength": count * stride, "byteStride": stride, "extensions": {name: merged(extension, members)}});
    let members =
        json!({"bufferView": view, "componentType": T::CODE, "normalized": T::CODE < 5125 && encoded[0] < 0xd0});
    json_patch::merge(&mut asset.document["accessors"][accessor], &members);
    asset.document["buffers"] = json!([{"byteLength": asset.buffer.len()}, {"byteLength": 999, "uri": "absent.bin"}]);
}

#[tokio::test]
async fn every_meshopt_mode_and_filter_gives_the_picture_of_the_plain_file() {
    use meshopt::{
        encode_filter_color, encode_filter_exp, encode_filter_oct, encode_filter_quat, encode_vertex_buffer_level,
    };
    fn vertices<T>(elements: &[T], version: i32) -> Vec<u8> {
        encode_vertex_buffer_level(elements, 2, Some(version)).unwrap()
    }
    let service = Service::start();
    let (normal, color) = ([0.48f32, -0.6, 0.64, 0.0], [1f32, 0.4, 0.2, 1.0]);
    let turn = Quat::from_rotation_z(90f32.to_radians()).to_array();
    let mut plain = Asset::default();
    let square = plain.square([20, 0], 10, json!({"pbrMetallicRoughness": {"metallicFactor": 0}}));
    let (normals, colors, turns) =
        (plain.vectors(&[[normal[0], normal[1], normal[2]]; 4]), plain.vectors(&[color; 4]), plain.vectors(&[turn]));
    let (positions, indices) = (0, square["indices"].as_u64().unwrap() as usize);
    let instancing = json!({"extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"ROTATION": turns}}}});
    plain.show(merged(square, json!({"attributes": {"NORMAL": normals, "COLOR_0": colors}})), instancing);
    let expected = color_at(&service.show(&service.model(&plain), json!({})).await, [0, 20]);
    assert!(expected[0] > expected[2] + 30, "{expected:?}");

    let (order, places) = (TRIANGLES.map(u32::from), corners([20, 0], 10));
    let filter = |name: &str| json!({"filter": name});
    let mut variants = [(); 4].map(|()| plain.clone());
    let [narrow, wide, short_list, long_list] = &mut variants;
    compress::<f32>(narrow, positions, &vertices(&places, 0), 12, json!({}));
    compress::<i8>(narrow, normals, &vertices(&encode_filter_oct::<i8>(&[normal; 4], 8), 0), 4, filter("OCTAHEDRAL"));
    compress::<u8>(narrow, colors, &vertices(&encode_filter_color::<i8>(&[color; 4], 8), 1), 4, filter("COLOR"));
    compress::<u16>(
        narrow,
        indices,
        &meshopt::encode_index_buffer(&order, 4).unwrap(),
        2,
        json!({"mode": "TRIANGLES"}),
    );
    let exponents = encode_filter_exp(&places, 15, meshopt::EncodeExpMode::Separate);
    compress::<f32>(wide, positions, &vertices(&exponents, 1), 12, filter("EXPONENTIAL"));
    compress::<i16>(wide, normals, &vertices(&encode_filter_oct::<i16>(&[normal; 4], 12), 0), 8, filter("OCTAHEDRAL"));
    compress::<u16>(wide, colors, &vertices(&encode_filter_color::<i16>(&[color; 4], 12), 1), 8, filter("COLOR"));
    compress::<i16>(wide, turns, &vertices(&encode_filter_quat(&[turn], 12), 0), 8, filter("QUATERNION"));
    compress::<u32>(wide, indices, &meshopt::encode_index_buffer(&order, 4).unwrap(), 4, json!({"mode": "TRIANGLES"}));
    compress::<u16>(
        short_list,
        indices,
        &meshopt::encode_index_sequence(&order, 4).unwrap(),
        2,
        json!({"mode": "INDICES"}),
    );
    compress::<u32>(
        long_list,
        indices,
        &meshopt::encode_index_sequence(&order, 4).unwrap(),
        4,
        json!({"mode": "INDICES"}),
    );
    for asset in &variants {
        let picture = service.show(&service.model(asset), json!({})).await;
        assert_extent(&picture, expected, [-10, 10, 10, 30]);
        assert_spots(&picture, &[([-8, 12], expected), ([8, 12], expected), ([-8, 28], expected), ([8, 28], expected)]);
    }

    compress::<f32>(&mut plain, positions, &vertices(&places, 0)[..20], 12, json!({}));
    service.render(staged(&service.model(&plain))).await.assert_problem(422, &["bufferViews[", "meshopt"]);
}

#[tokio::test]
async fn a_draco_mesh_is_drawn() {
    let service = Service::start();
    let (mut mesh, mut positions) = (Mesh::new(), PointAttribute::new());
    positions.init(GeometryAttributeType::Position, 3, DataType::Float32, false, 4);
    positions.buffer_mut().write(0, bytemuck::cast_slice(&corners([20, 0], 10)));
    mesh.add_attribute(positions);
    mesh.set_num_faces(2);
    for (face, corners) in (0..).zip(TRIANGLES.as_chunks::<3>().0) {
        mesh.set_face(FaceIndex(face), corners.map(|corner| u32::from(corner).into()));
    }
    let (mut encoder, mut buffer, mut asset) = (MeshEncoder::new(), EncoderBuffer::new(), Asset::default());
    encoder.set_mesh(mesh);
    encoder.encode(&EncoderOptions::new(), &mut buffer).unwrap();
    let primitive = json!({
        "attributes": {"POSITION": asset.accessor_of::<f32>(None, 3, 4)},
        "indices": asset.accessor_of::<u16>(None, 1, 6),
        "material": asset.unlit(RED),
        "extensions": {"KHR_draco_mesh_compression": {"bufferView": asset.view(buffer.data()), "attributes": {"POSITION": 0}}},
    });
    asset.show(primitive, json!({}));
    assert_extent(&service.show(&service.model(&asset), json!({})).await, RED, [10, -10, 30, 10]);
}

#[tokio::test]
async fn mirrored_instances_keep_their_faces_and_their_light() {
    let service = Service::start();
    let mut asset = Asset::default();
    let square = asset.square(
        [0, 0],
        10,
        json!({"pbrMetallicRoughness": {"metallicFactor": 0, "baseColorFactor": [1, 0, 0, 1]}}),
    );
    asset.show(square, json!({}));
    let (spots, scales) =
        ([[0, 0], [-30, 0], [30, 0], [0, 30]], [[1f32; 3], [-1.0, 1.0, 1.0], [-1.0, -1.0, 1.0], [1.0, 1.0, -1.0]]);
    let tile = i3dm(&instances(&spots).column("SCALE_NON_UNIFORM", &scales), &Table::default(), &asset.glb());
    let places = asset.vectors(&spots.map(|[x, y]| [x as f32, y as f32, 0.0]));
    asset.document["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places, "SCALE": asset.vectors(&scales)}}});
    for object in [service.lone_tile(tile), service.model(&asset)] {
        let picture = service.show(&object, json!({})).await;
        let lit = color_at(&picture, spots[0]);
        assert!(lit[0] > 180 && lit[1] < 90, "{lit:?}");
        assert_spots(&picture, &[(spots[1], lit), (spots[2], lit), (spots[3], WHITE)]);
        assert_ne!(color_at(&service.show(&object, json!({"backFaceCulling": false})).await, spots[3]), WHITE);
    }
}

#[tokio::test]
async fn outlines_lie_over_their_faces() {
    let service = Service::start();
    let mut asset = card([0, 0], 20, RED);
    let diagonal = json!({"indices": asset.scalars(&[0u16, 2])});
    asset.document["meshes"][0]["primitives"][0]["extensions"] = json!({"CESIUM_primitive_outline": diagonal});
    let object = service.lone_tile(asset.glb());
    for (members, color) in
        [(json!({}), BLACK), (json!({"outlineColor": "blue"}), BLUE), (json!({"showOutline": false}), RED)]
    {
        for scene in in_every_view(staged(&merged(object.clone(), members))) {
            assert_spots(&service.picture(scene).await, &[([0, 0], color), ([9, 9], color), ([9, -9], RED)]);
        }
    }
}
