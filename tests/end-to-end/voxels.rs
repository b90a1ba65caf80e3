//! Voxels: where cells are, how opaque they are, what clips and hides them, and what a pick says.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DMat4, DVec2, DVec3};
use serde_json::{Value, json};

use crate::support::service::{MIDDLE, SIZE, Service, position};
use crate::support::shapes::{edges, from_above, over, sheet};
use crate::support::stage::*;
use crate::support::subtrees::Tree;
use crate::support::voxels::*;
use crate::support::*;

const YELLOW: [u8; 4] = [255, 255, 0, 255];
const QUARTERS: [Spot; 4] = [[-20, -10], [20, -10], [-20, 10], [20, 10]];

/// Solid and unshaded: 0 is red, 1 green, 2 blue and 3 yellow.
fn solid(object: Value) -> Value {
    let ramp = json!([[0, "red"], [1, "lime"], [2, "blue"], [3, "yellow"]]);
    merged(json!({"type": "voxels", "ramp": ramp, "flat": true}), object)
}

/// 80 by 40 m, and 8 m thick about the stage.
fn slab(members: Value) -> Value {
    solid(merged(json!({"position": STAGE, "dimensions": [80, 40, 8]}), members))
}

fn alone(object: &Value) -> Value {
    from_above(json!({"it": object}))
}

fn cuboid() -> Value {
    json!({"box": [0, 0, 0, 40, 0, 0, 0, 20, 0, 0, 0, 4]})
}

fn numbered(count: u32) -> Vec<f32> {
    (0..count).map(|i| i as f32).collect()
}

async fn values_at(service: &Service, scene: Value, name: &str, spots: &[Spot]) -> Value {
    service.hits(scene, spots).await.iter().map(|hit| hit["properties"][name].as_f64().map(|n| n as i32)).collect()
}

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

/// That each pick is on a face of the cell that it names, and that most pixels have one.
async fn assert_on_faces(service: &Service, scene: Value, cells_of: impl Fn([f64; 3]) -> DVec3) {
    let pixels = Vec::from_iter((0..16 * 12).map(|i| [i % 16 * 10 + 5, i / 16 * 10 + 5]));
    let hits = service.pick(scene, &pixels).await;
    let hits = Vec::from_iter(hits.iter().filter(|hit| hit["object"] == "it"));
    assert!(hits.len() > 30, "{}", hits.len());
    for hit in hits {
        let cell = DVec3::from(serde_json::from_value::<[f64; 3]>(hit["voxel"]["cell"].clone()).unwrap());
        let found = cells_of(position(hit));
        assert!(((found - 0.5 - cell).abs().max_element() - 0.5).abs() < 0.005, "{hit}: {found}");
    }
}

#[tokio::test]
async fn a_large_region_follows_the_ellipsoid_over_the_pole_and_the_antimeridian() {
    let service = Service::start();
    let values = values([6, 4, 3], |[x, y, z]| ((x + y + z) % 3 == 0).then_some(0.0));
    for ([west, south, east, north], width) in [([120, -10, -100, 90], 140), ([-180, -90, 180, 90], 360)] {
        let grid = solid(json!({"values": values, "coordinates": [west, south, east, north], "heights": [1e5, 1e6]}));
        let cells_of = |[longitude, latitude, height]: [f64; 3]| {
            let across = (longitude - f64::from(west) + 0.01).rem_euclid(360.0) - 0.01;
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
async fn alpha_is_the_opacity_across_a_distance_however_many_cells_that_is() {
    let service = Service::start();
    for (layers, distance, opacity) in [(1, 8, 0.6), (50, 8, 0.6), (3, 4, 1.0 - 0.16), (3, 16, 1.0 - 0.4f64.sqrt())] {
        let values = values([2, 2, layers], |_| Some(0.0));
        let grid = slab(json!({"values": values, "ramp": ["rgba(0, 0, 255, 0.6)"], "opacityDistance": distance}));
        for scene in in_every_view(staged(&grid)) {
            assert_spots(&service.picture(scene).await, &[([2, 2], over(BLUE, opacity, WHITE))]);
        }
    }
    // From the middle of a cube, the way to a corner of the picture is longer than the way straight down.
    let fog =
        json!({"values": [[[0]]], "ramp": ["rgba(0, 0, 0, 0.6)"], "dimensions": [16, 16, 16], "opacityDistance": 8});
    let scene = merged(staged(&slab(fog)), json!({"camera": {"position": STAGE}}));
    let slant = DVec3::new(80.0, 60.0, 80.5 / 30f64.to_radians().tan()).normalize().z.recip();
    let picture = service.picture(scene).await;
    assert_color(&picture, MIDDLE, over(BLACK, 0.6, WHITE));
    assert_color(&picture, [0, 0], over(BLACK, 1.0 - 0.4f64.powf(slant), WHITE));
}

#[tokio::test]
async fn opaque_and_translucent_faces_take_their_place_inside_a_volume() {
    let service = Service::start();
    let fog = slab(json!({"values": [[[0]]], "ramp": ["rgba(0, 0, 255, 0.6)"], "opacityDistance": 4}));
    let objects = json!({
        "it": fog, "inside": sheet([-40, 0], 0.0, "red"), "above": sheet([0, 30], 5.0, "lime"),
        "glass": sheet([40, 0], 0.0, "rgba(255, 0, 0, 0.5)"),
    });
    let through_glass = over(BLUE, 0.6, over(RED, 0.5, over(BLUE, 0.6, WHITE)));
    let expected = [
        ([-30, 0], over(BLUE, 0.6, RED)),
        ([0, 15], GREEN),
        ([0, 0], over(BLUE, 0.84, WHITE)),
        ([30, 0], through_glass),
    ];
    for antialias in ["none", "msaa4"] {
        let scene = merged(from_above(objects.clone()), json!({"antialias": antialias}));
        assert_spots(&service.picture(scene).await, &expected);
    }
    assert_eq!(service.picked(from_above(objects), "object", &[[-30, 0], [0, 15]]).await, json!(["it", "above"]));

    let half_buried = merged(fog, json!({"position": [STAGE[0], STAGE[1], 0]}));
    assert_spots(&service.picture(alone(&half_buried)).await, &[([0, 0], over(BLUE, 0.6, WHITE))]);
}

#[tokio::test]
async fn the_nearer_of_two_volumes_is_on_top() {
    let service = Service::start();
    let at = |up: i32, value: u32| slab(json!({"values": [[[value]]], "offset": [0, 0, up]}));
    for objects in [json!({"a": at(10, 0), "b": at(0, 1)}), json!({"a": at(0, 1), "b": at(10, 0)})] {
        assert_spots(&service.picture(from_above(objects.clone())).await, &[([0, 0], RED)]);
        assert_eq!(values_at(&service, from_above(objects), "value", &[[0, 0]]).await, json!([0]));
    }
}

#[tokio::test]
async fn a_ramp_blends_its_colours_and_solid_faces_are_shaded() {
    let service = Service::start();
    let row = |members: Value| alone(&slab(merged(json!({"values": [[[10, 15], [20, 50]]]}), members)));
    let (purple, half_red) = ([128, 0, 128, 255], over(RED, 0.5, WHITE));
    for (members, colors) in [
        (json!({"ramp": [[10, "red"], [20, "blue"]]}), [RED, purple, BLUE, BLUE]),
        (json!({"ramp": [[15, "red"], [15, "blue"]]}), [RED, BLUE, BLUE, BLUE]),
        (json!({"ramp": ["red", "blue"], "noData": 50}), [RED, purple, BLUE, WHITE]),
        (json!({"ramp": ["red", "blue", "lime"], "range": [15, 25]}), [RED, RED, BLUE, GREEN]),
        (json!({"ramp": [[10, "transparent"], [20, "red"]], "opacityDistance": 8}), [WHITE, half_red, RED, RED]),
    ] {
        assert_spots(&service.picture(row(members)).await, &Vec::from_iter(QUARTERS.into_iter().zip(colors)));
    }
    let tilted = service.picture(row(json!({"ramp": ["red"], "flat": false, "pitch": 60}))).await;
    assert_spots(&tilted, &[([0, 0], [191, 0, 0, 255])]);
}

#[tokio::test]
async fn empty_space_is_skipped_but_no_cell_beside_it() {
    let service = Service::start();
    let filled = [[0, 0, 0], [63, 3, 64], [64, 16, 63], [67, 15, 69], [15, 19, 16], [16, 4, 3]];
    let values = values([70, 20, 70], |cell| filled.contains(&cell).then_some(0.0));
    let grid = slab(json!({"values": values, "dimensions": [140, 40, 7], "offset": [0.5, 0.5, 0]}));
    let spots = filled.map(|[x, y, _]| [2 * x as i32 - 69, 2 * y as i32 - 19]);
    assert_eq!(count(&service.picture(alone(&grid)).await, RED), 4 * filled.len());
    assert_eq!(service.picked(alone(&grid), "voxel", &spots).await, json!(filled.map(|cell| json!({"cell": cell}))));
}

#[tokio::test]
async fn planes_and_bounds_clip_within_cells() {
    let service = Service::start();
    let grid = |members: Value| alone(&slab(merged(json!({"values": [[[0]]]}), members)));
    let bounds = json!({"clippingBounds": {"min": [-10, null, null], "max": [30, 5, 1]}});
    assert_extent(&service.picture(grid(bounds.clone())).await, RED, [-10, -20, 30, 5]);
    assert!((position(&service.hits(grid(bounds), &[[0, 0]]).await[0])[2] - 11.0).abs() < 0.01);

    let planes = json!([{"normal": [1, 0, 0], "distance": 10}, {"normal": [0, 0, -1], "distance": -2}]);
    for (is_union, heights) in [(true, [0.0, 8.0]), (false, [8.0, 14.0])] {
        let cut = json!({"clippingPlanes": {"planes": planes, "unionClippingRegions": is_union}});
        for scene in in_every_view(grid(cut)) {
            let hits = service.hits(scene.clone(), &[[-20, 0], [20, 0]]).await;
            assert!((0..2).all(|i| (position(&hits[i])[2] - heights[i]).abs() < 0.01), "{hits:?}");
            assert_spots(&service.picture(scene).await, &[([-20, 0], if is_union { WHITE } else { RED })]);
        }
    }
    // Of 8 m, the 4 m in the middle are cut away.
    let planes = json!([{"normal": [0, 0, 1], "distance": -2}, {"normal": [0, 0, -1], "distance": -2}]);
    let fog = json!({"ramp": ["rgba(0, 0, 255, 0.6)"], "opacityDistance": 4, "clippingPlanes": {"planes": planes}});
    assert_spots(&service.picture(grid(fog)).await, &[([0, 0], over(BLUE, 0.6, WHITE))]);
}

#[tokio::test]
async fn bounds_on_longitude_may_cross_the_antimeridian() {
    let service = Service::start();
    let bounds = json!({"min": [160, -10, null], "max": [-170, null, null]});
    let members = json!({"values": [[[0, 1]]], "coordinates": [-180, -90, 180, 90], "heights": [0, 1e4], "clippingBounds": bounds});
    for mode in ["3d", "2d"] {
        let places = [(155, 0), (165, 0), (-175, 0), (-165, 0), (165, -15)];
        for ((longitude, latitude), color) in places.into_iter().zip([WHITE, GREEN, RED, WHITE, WHITE]) {
            let camera = json!({"position": [longitude, latitude, 2e6]});
            let scene = plain(json!({"mode": mode, "camera": camera, "objects": {"it": solid(members.clone())}}));
            assert_color(&service.picture(scene).await, MIDDLE, color);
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
    let cells_of = |place| {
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

#[tokio::test]
async fn voxels_keep_their_place_among_shadows_drapes_glass_and_two_cameras() {
    let service = Service::start();
    let fog = slab(json!({"values": [[[0]]], "ramp": ["rgba(0, 0, 255, 0.6)"], "opacityDistance": 4}));
    let drape =
        json!({"type": "rectangle", "coordinates": edges([[-15, -40], [-5, 40]]), "color": "lime", "flat": true});
    let objects = json!({"it": fog, "drape": drape, "glass": sheet([30, 0], 0.0, "rgba(255, 0, 0, 0.5)")});
    let mut scene = merged(from_above(objects), json!({"antialias": "msaa4", "shadows": true}));
    let halves = [0.0, 0.5].map(|left| json!({"viewport": [left, 0, 0.5, 1], "camera": scene["camera"]}));
    scene["cameras"] = json!(halves);
    let request = json!({"width": 2 * SIZE[0], "height": SIZE[1], "scene": scene});
    let picture = service.post("v1/render", &request).await.picture();
    // The glass shades the ground below it, and the voxels do not.
    let through_glass = over(BLUE, 0.6, over(RED, 0.5, over(BLUE, 0.6, over(WHITE, 0.3, BLACK))));
    for left in [0, SIZE[0] as i32] {
        let expected = [([-10, 30], GREEN), ([-10, 0], over(BLUE, 0.84, GREEN)), ([30, 0], through_glass)];
        assert_spots(&picture, &expected.map(|([x, y], color)| ([x + left, y], color)));
    }
}

#[tokio::test]
async fn a_session_is_recoloured_and_moved() {
    let service = Service::start();
    let session = service.session(alone(&slab(json!({"values": [[[0]]]})))).await;
    assert_extent(&service.still(&session).await, RED, [-40, -20, 40, 20]);
    service.patch(&session, json!({"objects": {"it": {"ramp": ["blue"]}}})).await;
    service.patch(&session, json!({"objects": {"it": {"position": shapes::at([20, 0])}}})).await;
    assert_extent(&service.still(&session).await, BLUE, [-20, -20, 60, 20]);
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
