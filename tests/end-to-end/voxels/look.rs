//! How opaque cells are, and what clips and hides them.

use super::*;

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
async fn solid_cells_hide_what_is_behind_them_in_any_order() {
    use crate::support::shapes::{above, over, sheet};
    let service = Service::start();
    let cell = |color, position, dimensions| {
        solid(json!({"values": [[[1]]], "ramp": [color], "position": position, "dimensions": dimensions}))
    };
    // The needle's middle is the farther, and its tip the nearer.
    let objects = json!({
        "slab": cell("red", above([0, 0], 50.0), [80, 40, 2]),
        "needle": cell("lime", above([-20, 0], 30.0), [10, 10, 60]),
        "under": sheet([20, 0], 10.0, "#00ff00c0"),
        "over": sheet([20, 0], 70.0, "#0000ff40"),
    });
    let picture = service.picture(crate::support::shapes::from_above(objects)).await;
    assert_spots(&picture, &[([-20, 0], GREEN), ([-35, 0], RED), ([20, 0], over(BLUE, 64.0 / 255.0, RED))]);
}
