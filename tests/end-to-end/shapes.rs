//! Each form and material, against its geometry.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::fixtures::png;
use crate::support::service::{Service, position};
use crate::support::shapes::*;
use crate::support::stage::*;
use crate::support::*;

fn red(members: Value) -> Value {
    merged(json!({"color": "red", "flat": true}), members)
}

/// With how far each reaches west, south, east and north.
fn forms() -> Vec<(Value, [i32; 4])> {
    let (middle, path, height) = (at([0, 0]), [at([-40, 0]), at([40, 0])], STAGE[2]);
    let ring = [[-30, -20], [30, -20], [30, 20], [-30, 20]].map(at);
    let forms = [
        (json!({"type": "box", "position": middle, "dimensions": [60, 20, 2]}), [-30, -10, 30, 10]),
        (json!({"type": "box", "position": middle, "dimensions": [60, 20, 2], "heading": 90}), [-10, -30, 10, 30]),
        (json!({"type": "ellipsoid", "position": middle, "radii": [40, 15, 5]}), [-40, -15, 40, 15]),
        (
            json!({"type": "cylinder", "position": middle, "length": 4, "topRadius": 0, "bottomRadius": 25}),
            [-25, -25, 25, 25],
        ),
        (json!({"type": "plane", "position": middle, "dimensions": [30, 50]}), [-15, -25, 15, 25]),
        (json!({"type": "polygon", "positions": ring, "height": 0, "extrudedHeight": height}), [-30, -20, 30, 20]),
        (json!({"type": "polygon", "positions": ring}), [-30, -20, 30, 20]),
        // As in CesiumJS it turns in degrees, of which those of longitude are 0.68 as long here.
        (
            json!({"type": "rectangle", "coordinates": edges([[-30, -10], [30, 10]]), "height": height, "rotation": 90}),
            [-7, -44, 7, 44],
        ),
        (
            json!({"type": "ellipse", "position": middle, "semiMajorAxis": 40, "semiMinorAxis": 20, "height": 0}),
            [-40, -20, 40, 20],
        ),
        (json!({"type": "corridor", "positions": path, "width": 20, "height": height}), [-50, -10, 50, 10]),
        (json!({"type": "polylineVolume", "positions": path, "shape": [[-8, 0], [8, 0], [0, 2]]}), [-40, -8, 40, 8]),
        (json!({"type": "polyline", "positions": path, "width": 9, "flat": null}), [-40, -4, 40, 4]),
        (
            json!({"type": "polyline", "positions": path, "width": 9, "clampToGround": true, "flat": null}),
            [-40, -4, 40, 4],
        ),
        (json!({"type": "mesh", "position": middle, "vertices": [-9, -9, 0, 30, -9, 0, -9, 30, 0]}), [-9, -9, 29, 29]),
    ];
    forms.map(|(form, extent)| (red(form), extent)).into()
}

#[tokio::test]
async fn each_form_has_its_size_and_is_picked_in_every_view() {
    let service = Service::start();
    for (form, extent) in forms() {
        println!("{form}");
        assert_extent(&service.picture(from_above(json!({"it": form}))).await, RED, extent);
        for scene in in_every_view(staged(&form)) {
            assert_spots(&service.picture(scene.clone()).await, &[([0, 0], RED), ([0, 55], WHITE)]);
            assert_eq!(service.picked(scene, "object", &[[0, 0], [0, 55]]).await, json!(["it", null]));
        }
    }
}

#[tokio::test]
async fn a_wall_stands_between_its_heights_and_holes_and_outlines_show() {
    let service = Service::start();
    let wall = red(
        json!({"type": "wall", "positions": [above([-30, 0], 20.0), above([30, 0], 20.0)], "minimumHeights": [5, 5]}),
    );
    let level = json!({"camera": {"position": at([0, -100]), "pitch": 0}, "globe": {"show": false}});
    assert_extent(&service.picture(merged(from_above(json!({"it": wall})), level)).await, RED, [-30, -5, 30, 20]);

    let ring = |half: i32| [[-half, -half], [half, -half], [half, half], [-half, half]].map(at);
    let outlined = json!({"outline": true, "outlineColor": "blue", "outlineWidth": 3});
    let keep = red(merged(json!({"type": "polygon", "positions": ring(40), "holes": [ring(15)]}), outlined));
    for (members, fill) in [(json!({}), RED), (json!({"height": 5}), RED), (json!({"height": 0, "fill": false}), WHITE)]
    {
        let picture = service.picture(from_above(json!({"it": merged(keep.clone(), members)}))).await;
        assert_spots(
            &picture,
            &[([0, 0], WHITE), ([15, 0], BLUE), ([30, 0], fill), ([40, 0], BLUE), ([0, -40], BLUE), ([44, 0], WHITE)],
        );
    }
}

/// CesiumJS's rule: half the colour, and half as much again as a face turns towards the camera or up the picture.
#[tokio::test]
async fn faces_are_shaded_by_how_they_turn() {
    let service = Service::start();
    for (turn, light) in [
        (json!({}), 1.0),
        (json!({"pitch": 60}), 0.75),
        (json!({"pitch": 120}), 0.75),
        (json!({"roll": 60}), 0.75),
        (json!({"roll": -60}), 1.183),
    ] {
        let plane = merged(merged(sheet([0, 0], 30.0, "rgb(200, 0, 0)"), json!({"flat": false})), turn);
        assert_spots(
            &service.picture(from_above(json!({"it": plane}))).await,
            &[([0, 0], [(200.0 * light) as u8, 0, 0, 255])],
        );
    }
}

#[tokio::test]
async fn materials_cover_faces_and_drapes_alike() {
    let service = Service::start();
    service.write("quarters.png", png(64, |x, y| [[RED, GREEN], [BLUE, BLACK]][y as usize / 32][x as usize / 32]));
    let two = |kind: &str, members| merged(json!({"type": kind, "evenColor": "red", "oddColor": "blue"}), members);
    let grid = json!({"type": "grid", "color": "red", "cellAlpha": 0, "lineCount": [2, 4], "lineThickness": [3, 3]});
    let cases = [
        (json!({"type": "image", "url": "quarters.png"}), [([-20, 20], RED), ([20, 20], GREEN), ([-20, -20], BLUE)]),
        (
            json!({"type": "image", "url": "quarters.png", "repeat": [2, 1], "color": "yellow"}),
            [([10, 20], RED), ([-10, 20], GREEN), ([10, -20], BLACK)],
        ),
        (two("stripe", json!({"repeat": 4})), [([0, -30], RED), ([0, -10], BLUE), ([0, 10], RED)]),
        (
            two("stripe", json!({"orientation": "vertical", "offset": 0.25})),
            [([-30, 0], BLUE), ([0, 0], RED), ([30, 0], BLUE)],
        ),
        (two("checkerboard", json!({})), [([-20, -20], RED), ([20, -20], BLUE), ([20, 20], RED)]),
        (grid, [([0, 10], RED), ([20, 20], RED), ([20, 10], WHITE)]),
    ];
    for (material, spots) in cases {
        for height in [json!(5), Value::Null] {
            println!("{material} at {height}");
            let area = json!({"type": "rectangle", "coordinates": edges([[-40, -40], [40, 40]]), "height": height, "flat": true});
            assert_spots(
                &service.picture(from_above(json!({"it": merged(area, json!({"material": material}))}))).await,
                &spots,
            );
        }
    }
}

#[tokio::test]
async fn materials_run_along_lines_and_lines_on_the_ground() {
    let service = Service::start();
    for is_draped in [false, true] {
        let draw = async |material: Value| {
            let line = json!({"type": "polyline", "positions": [at([-48, 0]), at([48, 0])], "width": 20, "clampToGround": is_draped, "material": material});
            service.picture(from_above(json!({"it": line}))).await
        };
        let dashes =
            draw(json!({"type": "dash", "color": "red", "gapColor": "blue", "dashLength": 32, "dashPattern": 0x000f}))
                .await;
        assert_spots(&dashes, &[([-44, 0], RED), ([-30, 0], BLUE), ([-12, 0], RED), ([0, 0], BLUE)]);
        assert_spots(&draw(json!({"type": "dash", "color": "red"})).await, &[([-44, 0], RED), ([-36, 0], WHITE)]);
        let arrow = draw(json!({"type": "arrow", "color": "red"})).await;
        assert_spots(&arrow, &[([0, 2], RED), ([0, 6], WHITE), ([40, 6], RED), ([46, 6], WHITE)]);
        let bordered =
            draw(json!({"type": "outline", "color": "red", "outlineColor": "blue", "outlineWidth": 10})).await;
        assert_spots(&bordered, &[([0, 4], RED), ([0, 7], BLUE), ([0, -7], BLUE), ([0, 12], WHITE)]);
        // A quarter of the way across, a power of 0.25 gives 0.25 / 0.25 - 0.25 / 0.5.
        let glow = draw(json!({"type": "glow", "color": "red"})).await;
        assert!(color_at(&glow, [0, 0]) == WHITE && is_near(color_at(&glow, [0, 5]), over(RED, 0.5, WHITE), 12));
    }
}

#[tokio::test]
async fn a_mesh_has_groups_colours_and_instances() {
    let service = Service::start();
    let square = [-10, -10, 0, 10, -10, 0, 10, 10, 0, -10, 10, 0];
    let mesh = json!({"type": "mesh", "position": at([0, 0]), "vertices": square, "indices": [0, 1, 2, 0, 2, 3], "flat": true});
    let show = async |members| service.picture(from_above(json!({"it": merged(mesh.clone(), members)}))).await;
    let groups = json!([{"start": 0, "count": 3, "color": "red"}, {"start": 3, "count": 3, "material": {"type": "color", "color": "blue"}}]);
    assert_spots(&show(json!({"groups": groups})).await, &[([5, -5], RED), ([-5, 5], BLUE)]);
    assert_spots(
        &show(json!({"colors": [1, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 1]})).await,
        &[([3, 0], over(RED, 0.5, BLUE))],
    );
    let strokes = |kind| json!({"primitiveType": kind, "indices": [0, 1], "width": 7, "color": "red"});
    assert_spots(&show(strokes("lines")).await, &[([0, -10], RED), ([0, 0], WHITE)]);
    assert_spots(
        &show(strokes("points")).await,
        &[([-10, -10], RED), ([10, -10], RED), ([0, -10], WHITE), ([10, 10], WHITE)],
    );

    let instances = json!([
        {"offset": [-40, 0, 0], "color": "red"},
        {"show": false},
        {"offset": [40, 0, 0], "scale": [-1, 3, 1], "color": "blue", "properties": {"name": "tall"}},
    ]);
    let scene = from_above(json!({"it": merged(mesh, json!({"instances": instances}))}));
    assert_spots(
        &service.picture(scene.clone()).await,
        &[([-40, 0], RED), ([0, 0], WHITE), ([40, 25], BLUE), ([-40, 25], WHITE)],
    );
    let hit = &service.hits(scene, &[[40, 25]]).await[0];
    assert_eq!((&hit["featureId"], &hit["properties"]), (&json!(2), &json!({"name": "tall"})));
}

#[tokio::test]
async fn groups_move_hide_and_answer_for_their_members() {
    let service = Service::start();
    let objects = json!({
        "outer": {"type": "group", "origin": at([0, 0]), "heading": 90, "properties": {"team": 1}},
        "inner": {"type": "group", "parent": "outer", "origin": at([0, 0]), "offset": [0, 30, 0], "scale": 0.5},
        "it": merged(sheet([0, 0], 2.0, "red"), json!({"parent": "inner"})),
        "under": sheet([30, 0], 0.0, "blue"),
    });
    let changed = |members| from_above(merged(objects.clone(), json!({"outer": members})));
    assert_extent(&service.picture(changed(json!({}))).await, RED, [20, -10, 40, 10]);
    let hit = &service.hits(changed(json!({})), &[[30, 0]]).await[0];
    assert!(
        hit["object"] == "it" && hit["properties"] == json!({"team": 1}) && (position(hit)[2] - 11.0).abs() < 0.05,
        "{hit}"
    );
    assert_eq!(service.picked(changed(json!({"pickable": false})), "object", &[[30, 0]]).await, json!(["under"]));
    for hiding in [json!({"show": false}), json!({"distanceDisplayCondition": [0, 50]})] {
        assert_eq!(count(&service.picture(changed(hiding)).await, RED), 0);
    }
}

#[tokio::test]
async fn a_bad_shape_is_named_and_changes_nothing() {
    let service = Service::start_with(&["--max-vertices", "10000"]);
    let session = service.session(from_above(json!({"it": sheet([0, 0], 0.0, "red")}))).await;
    let before = service.still(&session).await;
    let zigzag = Vec::from_iter((0..400).map(|i| [f64::from(i % 2) * 170.0, 0.0]));
    for (bad, words) in [
        (json!({"type": "polyline", "positions": zigzag}), "10000"),
        (json!({"type": "polygon", "positions": [at([0, 0])]}), "objects.bad.positions"),
        (
            json!({"type": "mesh", "position": STAGE, "vertices": [0, 0, 0], "indices": [0, 0, 1]}),
            "objects.bad.indices[2]",
        ),
        (
            json!({"type": "box", "position": STAGE, "dimensions": [1, 1, 1], "material": {"type": "dash"}}),
            "objects.bad.material",
        ),
    ] {
        let patch = json!({"objects": {"it": {"color": "blue"}, "bad": bad}});
        service.send(Method::PATCH, &format!("{session}/scene"), &patch).await.assert_problem(422, &[words]);
    }
    assert!(service.still(&session).await == before);
    let long = json!({"type": "polyline", "positions": zigzag});
    service.render(staged(&long)).await.assert_problem(422, &["objects.it", "10000"]);
}

#[tokio::test]
async fn instances_cannot_multiply_a_mesh_without_end() {
    let service = Service::start();
    let vertices = Vec::from_iter((0..90_000).map(|i| i % 7));
    for kind in ["points", "lines", "triangles"] {
        let mesh = json!({"type": "mesh", "position": STAGE, "primitiveType": kind, "vertices": vertices, "instances": vec![json!({}); 30_000]});
        service.render(staged(&mesh)).await.assert_problem(422, &["objects.it", "primitives"]);
    }
}

#[tokio::test]
async fn translucent_models_and_shapes_cross_in_the_order_of_their_depths() {
    let service = Service::start();
    let model = merged(service.model(&crate::support::asset::card([0, 0], 30, RED)), json!({"color": "#ffffff80"}));
    let objects =
        json!({"model": model, "under": sheet([-22, 0], -3.0, "#0000ff80"), "over": sheet([22, 0], 3.0, "#0000ff80")});
    for antialias in ["none", "msaa4"] {
        let picture = service.picture(merged(from_above(objects.clone()), json!({"antialias": antialias}))).await;
        let [under, above] = [[RED, BLUE], [BLUE, RED]].map(|[top, below]| over(top, 0.5, over(below, 0.5, WHITE)));
        assert_spots(&picture, &[([-15, 0], under), ([15, 0], above), ([0, 25], over(RED, 0.5, WHITE))]);
    }
}
