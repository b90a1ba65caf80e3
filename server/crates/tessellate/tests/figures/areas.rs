use std::f64::consts::PI;

use farglobe_geo::Place;
use farglobe_memory::{Claim, Ledger};
use farglobe_tessellate::{sphere, tessellate};
use glam::{DVec2, Vec3};
use serde_json::{Value, json};

use crate::measure::*;

fn boxed([west, south, east, north]: [f64; 4]) -> Value {
    json!([[west, south], [east, south], [east, north], [west, north]])
}

fn rhumb(positions: Value, holes: Value) -> Value {
    json!({"type": "polygon", "positions": positions, "holes": holes, "arcType": "rhumb", "height": 0})
}

fn square_degrees(json: &Value) -> f64 {
    area(&figure(json, FLAT)) / (DEGREE * DEGREE)
}

fn circling(latitude: f64) -> Value {
    (0..12).map(|i| json!([-175 + 30 * i, latitude])).collect()
}

#[test]
fn an_octant_is_an_eighth_of_the_earth() {
    let octant = figure(&json!({"type": "polygon", "positions": [[0, 0], [90, 0], [-40, 90]], "height": 0}), GLOBE);
    assert_near(area(&octant), EARTH_AREA / 8.0, 2e-4);
    assert!(normals_face_outward(&octant));
    let height = |[a, b, c]: [glam::DVec3; 3]| Place::from_ecef(octant.origin + (a + b + c) / 3.0).height;
    let deepest = -triangles(&octant).map(height).fold(0.0, f64::min);
    assert!(deepest <= octant.sag && octant.sag < 2.0 * deepest, "{deepest} {}", octant.sag);
}

#[test]
fn a_mask_covers_the_world_but_for_its_holes() {
    let world = boxed([-180.0, -90.0, 180.0, 90.0]);
    assert_near(area(&figure(&rhumb(world.clone(), json!([])), GLOBE)), EARTH_AREA, 2e-4);
    let holes = json!([boxed([0.0, 0.0, 10.0, 10.0]), boxed([170.0, 0.0, -170.0, 10.0]), circling(-80.0)]);
    assert_near(square_degrees(&rhumb(world, holes)), 64_800.0 - 100.0 - 200.0 - 3600.0, 1e-6);
    let band = json!({"type": "polygon", "positions": boxed([-180.0, -60.0, 180.0, 60.0]), "height": 0});
    assert_near(square_degrees(&band), 360.0 * 120.0, 1e-6);
    assert_near(square_degrees(&rhumb(boxed([-180.0, -60.0, 100.0, 60.0]), json!([]))), 280.0 * 120.0, 1e-6);
}

#[test]
fn a_ring_round_a_pole_reaches_the_edge_of_the_map() {
    for latitude in [70.0, -70.0] {
        assert_near(square_degrees(&rhumb(circling(latitude), json!([]))), 360.0 * 20.0, 1e-6);
        assert_near(square_degrees(&rhumb(circling(latitude), json!([circling(latitude * 1.1)]))), 360.0 * 7.0, 1e-6);
    }
    let slit = json!([[-180, -70], [-60, -70], [60, -70], [180, -70], [180, -90], [-180, -90]]);
    assert_near(square_degrees(&rhumb(slit.clone(), json!([]))), 360.0 * 20.0, 1e-6);
    let [slit, whole] = [slit, circling(-70.0)].map(|ring| area(&figure(&rhumb(ring, json!([])), GLOBE)));
    assert_near(slit, whole, 1e-4);
}

#[test]
fn an_area_across_180_is_cut_on_the_map_and_whole_on_the_globe() {
    let across = rhumb(boxed([170.0, 0.0, -170.0, 10.0]), json!([boxed([-175.0, 2.0, -173.0, 4.0])]));
    assert_near(square_degrees(&across), 196.0, 1e-5);
    assert_near(figure(&across, FLAT).area.unwrap().width().to_degrees(), 20.0, 1e-9);
    let block = |edges| json!({"type": "rectangle", "coordinates": edges, "extrudedHeight": 1e6});
    let [there, here] = [[175, 0, -175, 10], [-5, 0, 5, 10]].map(|edges| figure(&block(edges), GLOBE));
    assert!(is_watertight(&there));
    assert_near(area(&there), area(&here), 1e-4);
}

#[test]
fn a_drapes_rows_give_its_texture_coordinates() {
    for (projection, west) in [(GLOBE, 20.0), (FLAT, 20.0), (GLOBE, 179.5), (FLAT, 179.5), (FLAT, 178.5)] {
        let json = json!({"type": "polygon", "positions": boxed([west, 40.0, west + 2.0, 41.0]), "stRotation": 30});
        let drape = figure(&json, projection);
        for vertex in &drape.vertices {
            let mut point = Vec3::from(vertex.position).as_dvec3();
            point.x -= GLOBE.body().map_width() * (point.x / GLOBE.body().map_width()).round();
            let uv = DVec2::from(drape.uv_rows.map(|row| row.dot(point.extend(1.0))));
            assert!(uv.as_vec2().abs_diff_eq(vertex.uv.into(), 1e-4));
            assert_eq!(vertex.normal[3].abs(), 127);
        }
    }
}

#[test]
fn st_rotation_turns_as_in_cesium() {
    let edges = [0.0, 0.0, 0.8, 0.4];
    let forms = [
        (json!({"type": "polygon", "positions": boxed(edges), "height": 0, "stRotation": 90}), [1.0, 0.0]),
        (json!({"type": "rectangle", "coordinates": edges, "height": 0, "stRotation": 90}), [0.0, 1.0]),
    ];
    for (json, expected) in forms {
        let flat = figure(&json, FLAT);
        let south_west = flat.vertices.iter().find(|vertex| vertex.position[0] < 0.0 && vertex.position[1] < 0.0);
        assert!(glam::Vec2::from(south_west.unwrap().uv).abs_diff_eq(expected.into(), 1e-5));
        assert_eq!(flat.indices.len(), 6);
    }
}

#[test]
fn extrusions_hold_their_area_times_their_height() {
    let bend = json!([[0, 0], [0.1, 0], [0.1, 0.1]]);
    let corridor = |kind| json!({"type": "corridor", "positions": bend, "width": 2000, "cornerType": kind});
    let strip = 0.1 * (DEGREE + 110_574.3) * 2000.0;
    let cases = [
        (json!({"type": "ellipse", "position": [30, 89.99], "semiMajorAxis": 5000, "semiMinorAxis": 2000}), PI * 1e7),
        (corridor("mitered"), strip),
        (corridor("beveled"), strip - 2e6),
        (corridor("rounded"), strip - 4e6 + 2.0 * PI * 1e6),
    ];
    for (mut json, expected) in cases {
        json["extrudedHeight"] = json!(-100);
        let solid = figure(&json, GLOBE);
        assert_near(volume(&solid), expected * 100.0, 3e-3);
        assert!(solid.is_closed && is_watertight(&solid) && normals_face_outward(&solid), "{json}");
    }
}

#[test]
fn positions_keep_their_heights() {
    let upright = json!([[0, 0, 0], [0.01, 0, 0], [0.01, 0, 500], [0, 0, 500]]);
    let roof = json!([[0, 0, 100], [0.01, 0, 100], [0.01, 0.01, 300], [0, 0.01, 300]]);
    for projection in BOTH {
        let json = json!({"type": "polygon", "positions": upright, "perPositionHeight": true});
        assert_near(area(&figure(&json, projection)), 0.01 * DEGREE * 500.0, 1e-3);
        let json = json!({"type": "polygon", "positions": roof, "perPositionHeight": true, "extrudedHeight": 0});
        assert_near(volume(&figure(&json, projection)), (0.01 * DEGREE).powi(2) * 200.0, 1e-2);
    }
}

#[test]
fn an_extruded_outline_has_two_rings_and_uprights() {
    let json = json!({"type": "rectangle", "coordinates": [0, 0, 3, 2], "extrudedHeight": 1000, "outline": true});
    assert_near(length(&figure(&json, FLAT).outline), 20.0 * DEGREE + 4000.0, 1e-9);
}

#[test]
fn holes_in_line_and_rings_that_touch_leave_no_cracks() {
    let hole = |i: u32| [f64::from(i % 3), f64::from(i / 3)].map(|step| 1.0 + 3.0 * step);
    let holes: Value = (0..9).map(hole).map(|[x, y]| boxed([x, y, x + 2.0, y + 2.0])).collect();
    let pinched = json!([[0, 0], [2, 0], [2, 2], [4, 2], [4, 4], [2, 4], [2, 2], [0, 2], [0, 2], [0, 1], [0, 0]]);
    for (mut json, inside, rim) in
        [(rhumb(boxed([0.0, 0.0, 10.0, 10.0]), holes), 64.0, 112.0), (rhumb(pinched, json!([])), 8.0, 16.0)]
    {
        json["extrudedHeight"] = json!(DEGREE);
        // A crack would be given walls.
        assert_near(square_degrees(&json), 2.0 * inside + rim, 1e-6);
        assert_near(area(&figure(&json, GLOBE)) / (DEGREE * DEGREE), 2.0 * inside + rim, 0.02);
    }
}

#[test]
fn limits_are_kept() {
    let world = shape(&json!({"type": "rectangle", "coordinates": [-180, -90, 180, 90], "height": 0}));
    let refusal = |vertices, claim: &Claim| tessellate(&world, GLOBE, false, vertices, claim).unwrap_err();
    assert!(refusal(1000, &Claim::unlimited()).contains("more than 1000 vertices"));
    assert!(refusal(usize::MAX, &Ledger::new(1 << 20).claim()).contains("memory"));
    let ledger = Ledger::new(1 << 20);
    let claim = ledger.claim();
    assert_eq!(tessellate(&world, FLAT, false, 4, &claim).unwrap().byte_size(), ledger.used());
}

#[test]
fn spheres_fit() {
    let radius = |json: Value| sphere(&shape(&json), GLOBE).unwrap().radius;
    assert_near(
        radius(json!({"type": "ellipse", "position": [9, 9], "semiMajorAxis": 50, "semiMinorAxis": 9})),
        50.0,
        1e-9,
    );
    assert_near(radius(json!({"type": "polyline", "positions": [[0, 0], [1, 0]]})), DEGREE / 2.0, 1e-4);
    assert_near(radius(rhumb(boxed([-180.0, -60.0, 180.0, 60.0]), json!([]))), 6.37e6, 0.01);
}
