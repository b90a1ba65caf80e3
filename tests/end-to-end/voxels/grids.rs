//! Grids: where their cells are, the files that hold them, and what is refused.

use super::*;

#[tokio::test]
async fn a_grid_has_its_cells_in_place_in_every_view() {
    let service = Service::start();
    let grid = slab(json!({"values": [[[3, 3], [3, 3]], [[0, 1], [2, null]]], "properties": {"name": "mine"}}));
    for scene in in_every_view(staged(&grid)) {
        let picture = service.picture(scene.clone()).await;
        assert_spots(&picture, &Vec::from_iter(QUARTERS.into_iter().zip([RED, GREEN, BLUE, YELLOW])));
        assert_spots(&picture, &[([44, 0], WHITE), ([0, -23], WHITE)]);
        let hits = service.hits(scene, &[[-20, 10], [20, 10]]).await;
        assert_eq!((&hits[0]["object"], &hits[0]["voxel"]), (&json!("it"), &json!({"cell": [0, 1, 1]})));
        assert_eq!(hits[0]["properties"], json!({"name": "mine", "value": 2}));
        assert_eq!(hits[1]["voxel"], json!({"cell": [1, 1, 0]}));
        assert!((position(&hits[0])[2] - 14.0).abs() < 0.02 && (position(&hits[1])[2] - 10.0).abs() < 0.02, "{hits:?}");
    }
    assert_extent(&service.picture(alone(&grid)).await, GREEN, [0, -20, 40, 0]);
    assert_extent(&service.picture(alone(&merged(grid, json!({"heading": 90})))).await, GREEN, [-20, -40, 0, 0]);
}

#[tokio::test]
async fn a_small_region_keeps_its_digits_in_every_view() {
    let service = Service::start();
    let values = values([80, 40, 4], |[x, y, z]| (z <= x % 4).then_some(f64::from(x * 100 + y)));
    let coordinates = edges([[-40, -20], [40, 20]]);
    let grid = json!({"values": values, "coordinates": coordinates, "heights": [9, 11]});
    let [west, south, east, north] = serde_json::from_value::<[f64; 4]>(coordinates).unwrap();
    let spots = Vec::from_iter((-6..6).map(|i| [i * 5 + 2, i * 3 + 1]));
    for scene in in_every_view(staged(&solid(grid))) {
        // Off the lattice, so that no ray runs along a face.
        let mut scene = scene;
        scene["objects"]["it"]["offset"] = json!([0.4, 0.4, 0]);
        let shift = DVec2::from(place_near(STAGE, [1, 1])) - DVec2::new(STAGE[0], STAGE[1]);
        for hit in service.hits(scene, &spots).await {
            let [longitude, latitude, height] = position(&hit);
            let [x, y, z] = serde_json::from_value::<[f64; 3]>(hit["voxel"]["cell"].clone()).unwrap();
            let across = (longitude - 0.4 * shift.x - west) / (east - west) * 80.0;
            let found =
                DVec3::new(across, (latitude - 0.4 * shift.y - south) / (north - south) * 40.0, (height - 9.0) * 2.0);
            let outside = (found - 0.5 - DVec3::new(x, y, z)).abs().max_element() - 0.5;
            assert!(outside.abs() < 0.02 && hit["properties"]["value"] == x * 100.0 + y, "{hit}: {found}");
        }
    }
}

#[tokio::test]
async fn a_large_region_follows_the_ellipsoid_over_the_pole_and_the_antimeridian() {
    let service = Service::start();
    let values = values([6, 4, 3], |[x, y, z]| ((x + y + z) % 3 == 0).then_some(0.0));
    for ([west, south, east, north], width) in [([120, -10, -100, 90], 140), ([-180, -90, 180, 90], 360)] {
        let grid = solid(json!({"values": values, "coordinates": [west, south, east, north], "heights": [1e5, 1e6]}));
        let cells_of = |[longitude, latitude, height]: [f64; 3], cell: DVec3| {
            // On the turn that is nearest to the cell, since a hit may lie a little either side of the antimeridian.
            let middle = (cell.x + 0.5) / 6.0 * f64::from(width);
            let across = middle + (longitude - f64::from(west) - middle + 180.0).rem_euclid(360.0) - 180.0;
            let up = (latitude - f64::from(south)) / f64::from(north - south);
            DVec3::new(across / f64::from(width) * 6.0, up * 4.0, (height - 1e5) / 3e5)
        };
        let (high, slanted) =
            (json!({"position": [145, 40, 1.2e7]}), json!({"position": [145, 10, 6e6], "pitch": -60}));
        let half_way = json!({"to": "columbus", "fraction": 0.5});
        for view in [
            json!({"camera": {"position": [175, 60, 1.2e7]}}),
            json!({"camera": {"position": [160, 45, 5.5e5], "pitch": -5, "heading": 20}}),
            json!({"body": "mars", "camera": {"position": [175, 60, 6e6]}}),
            json!({"body": "moon", "mode": "columbus", "camera": {"position": [145, 40, 4e6]}}),
            json!({"mode": "columbus", "camera": slanted}),
            json!({"mode": "2d", "camera": {"position": [179, 40, 1.5e7]}}),
            json!({"mode": "columbus", "projection": "webMercator", "camera": slanted}),
            json!({"mode": "2d", "projection": "webMercator", "camera": high}),
            json!({"morph": half_way, "camera": high}),
            json!({"morph": half_way, "projection": "webMercator", "camera": high}),
        ] {
            println!("in the view {view}");
            assert_on_faces(&service, plain(merged(view, json!({"objects": {"it": grid}}))), cells_of).await;
        }
    }
}

#[tokio::test]
async fn numpy_files_read_alike_however_they_were_saved() {
    let service = Service::start();
    let halves: [u16; 4] = [0, 0x3c00, 0x4000, 0x4200];
    let files = [
        npy("|u1", false, "(1, 2, 2)", &[0, 1, 2, 3]),
        npy("|i1", true, "(1, 2, 2)", &[0, 2, 1, 3]),
        npy(">i2", false, "(1, 2, 2)", &[0i16, 1, 2, 3].map(i16::to_be_bytes).concat()),
        npy("<f2", false, "(1, 2, 2)", &halves.map(u16::to_le_bytes).concat()),
        npy("<f4", true, "(2, 2, 2)", &[9.0, 0.0, 9.0, 2.0, 9.0, 1.0, 3.0, f32::NAN].map(f32::to_le_bytes).concat()),
        npy(">f8", false, "(1, 2, 2)", &[0f64, 1.0, 2.0, 3.0].map(f64::to_be_bytes).concat()),
        fixtures::gzip(&npy("<i8", false, "(1, 2, 2)", &[0i64, 1, 2, 3].map(i64::to_le_bytes).concat())),
    ];
    for file in files {
        let picture = service.picture(alone(&slab(json!({"url": service.keep(file)})))).await;
        assert_spots(&picture, &Vec::from_iter(QUARTERS.into_iter().zip([RED, GREEN, BLUE, YELLOW])));
    }
}

#[tokio::test]
async fn a_url_alone_is_fitted_and_drawn() {
    let service = Service::start();
    let object =
        json!({"type": "voxels", "url": service.keep(npy("|u1", false, "(2, 2, 2)", &[0, 9, 0, 9, 0, 9, 0, 9]))});
    for mode in ["3d", "columbus", "2d"] {
        let object = merged(object.clone(), if mode == "3d" { json!({}) } else { json!({"position": STAGE}) });
        let camera = json!({"fit": "it", "heading": 0, "pitch": -90});
        let scene = json!({"mode": mode, "camera": camera, "globe": {"show": false}, "objects": {"it": object}});
        let picture = service.picture(plain(scene)).await;
        let brightest = picture.pixels().map(|pixel| pixel.0).max().unwrap();
        let shown = picture.pixels().filter(|pixel| pixel.0 != BLACK).count();
        assert!(
            is_near(brightest, [253, 231, 37, 255], 3) && (800..SIZE[1].pow(2) as usize).contains(&shown),
            "{mode}: {shown}"
        );
    }
}

#[tokio::test]
async fn what_cannot_be_drawn_is_refused_by_name() {
    let service = Service::start();
    let grid = |members: Value| slab(merged(json!({"values": [[[0]]]}), members));
    let file = |bytes: Vec<u8>| json!({"type": "voxels", "url": service.keep(bytes)});
    let set = |dimensions, count| {
        service.lone_voxels(voxel_set(cuboid(), earth::frame(STAGE), dimensions), &voxel_tile(&numbered(count)))
    };
    let cases = [
        (json!({"type": "voxels"}), ["it.url", "or else values"]),
        (grid(json!({"values": [[[0], [1, 2]]]})), ["it.values", "equally many"]),
        (grid(json!({"values": [[vec![0; 2049]]]})), ["it.values", "2048"]),
        (grid(json!({"ramp": [[1, "red"], [0, "blue"]]})), ["it.ramp", "must not fall"]),
        (grid(json!({"ramp": ["red", "reed"]})), ["it.ramp", "reed"]),
        (grid(json!({"range": [0, 1]})), ["it.range", "values of its own"]),
        (grid(json!({"dimensions": [1, 0, 1]})), ["it.dimensions", "more than 0"]),
        (grid(json!({"coordinates": [0, 0, 1, 1]})), ["it.coordinates", "position"]),
        (grid(json!({"property": "heat"})), ["it.property", "\"value\""]),
        (file(npy("<f4", false, "(2, 2)", &[0; 16])), ["it.url", "three dimensions"]),
        (file(npy("<c8", false, "(1, 1, 1)", &[0; 8])), ["it.url", "<c8"]),
        (file(npy("<f4", false, "(2, 2, 2)", &[0; 31])), ["it.url", "cut short"]),
        (file(npy("|u1", false, "(400, 400, 400)", &[])), ["it.url", "50000000"]),
        (file(fixtures::tileset(fixtures::tile(Some("a.glb"), json!({})))), ["it.url", "holds no voxels"]),
        (set([2, 2, 2], 7), ["it.url", "7 values for 8 cells"]),
        (merged(set([1, 1, 1], 1), json!({"dimensions": [1, 1, 1]})), ["it.dimensions", "shape of its own"]),
        (merged(set([1, 1, 1], 1), json!({"type": "tileset"})), ["it.url", "type voxels"]),
    ];
    for (object, words) in cases {
        service.render(staged(&object)).await.assert_problem(422, &words);
    }
    let long =
        slab(json!({"url": service.keep(npy("|u1", false, "(2048, 1, 1)", &[0; 2048])), "dimensions": [999, 999, 8]}));
    let request = json!({"width": 3000, "height": 2000, "scene": staged(&long)});
    service.post("v1/render", &request).await.assert_problem(422, &["it.url", "fewer cells or fewer pixels"]);
}
