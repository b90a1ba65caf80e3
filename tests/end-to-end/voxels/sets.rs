//! Voxel sets: their shapes, tiles and properties.

use super::*;

#[tokio::test]
async fn a_box_tile_is_in_gltf_order_and_its_padding_is_passed_over() {
    let service = Service::start();
    // glTF's y is up and its z is south, so x is followed by z, and then by y from north to south.
    let set = voxel_set(cuboid(), earth::frame(STAGE), [2, 2, 3]);
    let object = solid(service.lone_voxels(set.clone(), &voxel_tile(&numbered(12))));
    assert_eq!(values_at(&service, alone(&object), "a", &QUARTERS).await, json!([10, 11, 4, 5]));

    let padding = json!({"3DTILES_content_voxels": {"padding": {"before": [1, 2, 0], "after": [0, 1, 1]}}});
    let set = merged(set, json!({"root": {"content": {"extensions": padding}}}));
    let object = solid(service.lone_voxels(set, &voxel_tile(&numbered(3 * 4 * 5))));
    assert_eq!(values_at(&service, alone(&object), "a", &QUARTERS).await, json!([31, 32, 19, 20]));
}

#[tokio::test]
async fn a_cylinder_has_rings_and_sectors() {
    let service = Service::start();
    let cylinder = |members: Value| {
        let whole = merged(json!({"minRadius": 10, "maxRadius": 50, "height": 8}), members);
        voxel_set(json!({"extensions": {"3DTILES_bounding_volume_cylinder": whole}}), earth::frame(STAGE), [2, 4, 1])
    };
    // In glTF's order, a whole one begins at angle 0.
    let whole = solid(service.lone_voxels(cylinder(json!({})), &voxel_tile(&numbered(8))));
    let spots = [[15, 15], [30, 30], [-15, 15], [-15, -15], [30, -30], [5, 5], [40, 40]];
    assert_eq!(values_at(&service, alone(&whole), "a", &spots).await, json!([0, 1, 2, 4, 7, null, null]));
    let ring = service.picture(alone(&merged(whole.clone(), json!({"ramp": ["red"]})))).await;
    assert!((count(&ring, RED) as f64 / (PI * 2400.0) - 1.0).abs() < 0.01);
    let bounds = json!({"ramp": ["red"], "clippingBounds": {"min": [null, 90, null], "max": [30, -90, null]}});
    assert_extent(&service.picture(alone(&merged(whole, bounds))).await, RED, [-30, -30, 0, 30]);

    let numbers = [0.0, -1.0, -1.0, 0.0, 0.0, -1.0, -1.0, 0.0];
    let part = cylinder(json!({"minRadius": 0, "height": 30, "minAngle": FRAC_PI_2, "maxAngle": 0.0}));
    let part = solid(service.lone_voxels(part, &voxel_tile(&numbers)));
    let cells_of = |place, _| {
        let local = earth::frame(STAGE).inverse().transform_point3(earth::ecef(place));
        let angle = (local.y.atan2(local.x) - FRAC_PI_2 + 0.01).rem_euclid(TAU) - 0.01;
        DVec3::new(local.truncate().length() / 25.0, angle / (1.5 * PI) * 4.0, local.z / 30.0 + 0.5)
    };
    let camera = json!({"fit": "it", "heading": 200, "pitch": -35, "range": 120});
    assert_on_faces(&service, plain(json!({"camera": camera, "objects": {"it": part}})), cells_of).await;
}

#[tokio::test]
async fn finer_tiles_are_drawn_as_cells_grow_and_an_ancestor_fills_in() {
    let service = Service::start();
    for is_octree in [true, false] {
        let top = u32::from(is_octree);
        let contents = vec![[0, 0, 0, 0], [1, 0, 0, top], [1, 1, 1, top], [2, 3, 3, 3 * top]];
        let set = voxel_set(cuboid(), earth::frame(STAGE), [2, 2, 2]);
        let tree = Tree { is_octree, subtree_levels: 2, contents };
        let object = solid(service.tiled_voxels(set, &tree, |[level, ..]| vec![level as f32; 8]));
        let with_error = |pixels: u32| alone(&merged(object.clone(), json!({"maximumScreenSpaceError": pixels})));
        // The root's cells are 40 pixels long.
        for (pixels, [southwest, near, far]) in [(45, [RED; 3]), (25, [GREEN; 3]), (15, [GREEN, GREEN, BLUE])] {
            let expected = [([-20, -10], southwest), ([10, 5], near), ([30, 15], far), ([20, -10], RED)];
            assert_spots(&service.picture(with_error(pixels)).await, &expected);
        }
        let expected =
            [json!({"tile": [2, 3, 3, 3 * top], "cell": [0, 1, 1]}), json!({"tile": [0, 0, 0, 0], "cell": [1, 0, 1]})];
        assert_eq!(service.picked(with_error(15), "voxel", &[[25, 17], [20, -10]]).await, json!(expected));

        let fog = json!({"objects": {"it": {"ramp": ["rgba(0, 0, 255, 0.6)"], "opacityDistance": 8}}});
        for pixels in [45, 15] {
            let picture = service.picture(merged(with_error(pixels), fog.clone())).await;
            assert!(count(&picture, over(BLUE, 0.6, WHITE)) >= 79 * 39);
        }
    }
}

#[tokio::test]
async fn a_set_that_a_view_cannot_refine_enough_is_an_error_that_names_what_fits() {
    let service = Service::start();
    // The finest level alone has as many tiles as a view may. Those above it are 2.5 pixels long.
    let finest = (0..64 * 64).map(|i| [6, i % 64, i / 64, 0]);
    let parents = (0..32 * 32).map(|i| [5, i % 32, i / 32, 0]);
    let tree = Tree { is_octree: false, subtree_levels: 7, contents: parents.chain(finest).collect() };
    let set = voxel_set(cuboid(), earth::frame(STAGE), [1, 1, 1]);
    let object = solid(service.tiled_voxels(set, &tree, |[level, ..]| vec![level as f32 - 5.0]));
    let with_error = |pixels: u32| alone(&merged(object.clone(), json!({"maximumScreenSpaceError": pixels})));

    service.render(with_error(2)).await.assert_problem(422, &["objects.it.url", "maximumScreenSpaceError to 4"]);
    assert_spots(&service.picture(with_error(4)).await, &QUARTERS.map(|spot| (spot, RED)));
    let partial = merged(service::request(with_error(2)), json!({"onError": "partial"}));
    let partial = service.post("v1/render", &partial).await;
    assert_eq!(partial.expect(200).header("farglobe-complete"), "false");
    assert!(count(&partial.picture(), GREEN) > 0 && count(&partial.picture(), RED) > 0);
}

#[tokio::test]
async fn a_set_whose_root_has_no_content_is_empty_where_it_has_no_tile() {
    let service = Service::start();
    let region = region_near(STAGE, [[-40, -20], [40, 20]], [9.0, 11.0]);
    let tree = Tree { is_octree: true, subtree_levels: 1, contents: vec![[1, 0, 0, 0], [1, 1, 1, 1]] };
    let object = service.tiled_voxels(voxel_set(region, DMat4::IDENTITY, [2, 1, 1]), &tree, |_| vec![5.0, 7.0]);
    for scene in in_every_view(staged(&merged(object, json!({"ramp": ["red", "blue"], "flat": true})))) {
        let expected = [([-35, -10], RED), ([-10, -10], BLUE), ([10, 10], RED), ([35, 10], BLUE), ([10, -10], WHITE)];
        assert_spots(&service.picture(scene).await, &expected);
    }
}

#[tokio::test]
async fn properties_have_their_meaning_from_the_schema() {
    let service = Service::start();
    let mut tile = voxel_tile(&[0.0, 1.0, 2.0, -9.0]);
    let (kinds, colors) = (tile.scalars(&[3u8, 3, 0, 0]), tile.fractions(&[BLUE, GREEN, RED, [0; 4]]));
    let primitive = &mut tile.document["meshes"][0]["primitives"][0];
    *primitive = merged(
        primitive.take(),
        json!({
            "attributes": {"_KIND": kinds, "_TINT": colors}, "extensions": {"EXT_primitive_voxels": {"noData": {"_A": [-9]}}},
        }),
    );
    let stored = &mut tile.document["extensions"]["EXT_structural_metadata"]["propertyAttributes"][0]["properties"];
    (stored["kind"], stored["tint"]) = (json!({"attribute": "_KIND"}), json!({"attribute": "_TINT"}));
    let properties = json!({
        "a": {"noData": null, "scale": 10, "offset": 100},
        "kind": {"type": "ENUM", "enumType": "rock"},
        "tint": {"type": "VEC4", "componentType": "UINT8", "normalized": true},
    });
    let rock = json!({"valueType": "UINT8", "values": [{"name": "clay", "value": 0}, {"name": "sand", "value": 3}]});
    let set = merged(
        voxel_set(cuboid(), earth::frame(STAGE), [4, 1, 1]),
        json!({
            "schema": {"enums": {"rock": rock}, "classes": {"voxel": {"properties": properties}}},
            "statistics": {"classes": {"voxel": {"properties": {"a": {"min": 100, "max": 140}}}}},
        }),
    );
    let object = solid(service.lone_voxels(set, &tile));
    let spots = [-30, -10, 10, 30].map(|x| [x, 0]);
    for (members, colors) in [
        (json!({"ramp": ["red", "lime", "blue", "black", "black"]}), [RED, GREEN, BLUE, WHITE]),
        (json!({"property": "kind"}), [YELLOW, YELLOW, RED, RED]),
        (json!({"property": "tint", "ramp": null}), [BLUE, GREEN, RED, WHITE]),
    ] {
        let picture = service.picture(alone(&merged(object.clone(), members))).await;
        assert_spots(&picture, &Vec::from_iter(spots.into_iter().zip(colors)));
    }
    let expected = json!([{"a": 110.0, "kind": "sand", "tint": [0, 1, 0, 1]}]);
    assert_eq!(service.picked(alone(&object), "properties", &[[-10, 0]]).await, expected);
}

#[tokio::test]
async fn drills_and_queries_meet_cells_and_the_finest_tiles() {
    let service = Service::start();
    let tree = Tree { is_octree: true, subtree_levels: 2, contents: vec![[0, 0, 0, 0], [1, 1, 1, 1]] };
    let set = voxel_set(cuboid(), earth::frame(STAGE), [1, 1, 1]);
    let object = solid(service.tiled_voxels(set, &tree, |[level, ..]| vec![level as f32]));
    let object = merged(object, json!({"maximumScreenSpaceError": 999}));
    let scene = from_above(json!({"it": object, "inside": sheet([20, 10], 0.0, "blue")}));

    let pick = merged(service::request(scene.clone()), json!({"pixels": [pixel_at([20, 10])], "drill": 9}));
    let drilled = service.post("v1/pick", &pick).await.json()["drilled"][0].take();
    let objects = Value::from_iter(drilled.as_array().unwrap().iter().map(|hit| hit["object"].clone()));
    assert_eq!((objects, &drilled[0]["voxel"]["tile"]), (json!(["it", "inside", null]), &json!([0, 0, 0, 0])));

    let query = json!({"scene": scene, "surfaces": [place_near(STAGE, [20, 10])]});
    let top = service.post("v1/query", &query).await.json()["surfaces"][0].take();
    assert!(top["voxel"]["tile"] == json!([1, 1, 1, 1]) && (position(&top)[2] - 14.0).abs() < 0.05, "{top}");
}
