use std::f64::consts::PI;

use farglobe_tessellate::{Figure, shared};
use serde_json::{Value, json};

use crate::measure::*;

fn placed(mut json: Value) -> Value {
    json["position"] = json!([0, 0]);
    json
}

fn mesh(mut json: Value) -> Figure {
    json["type"] = json!("mesh");
    json["vertices"] = json!([0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1]);
    figure(&placed(json), GLOBE)
}

#[test]
fn solids_hold_their_volumes() {
    let cylinder = |top, bottom| json!({"type": "cylinder", "length": 3, "topRadius": top, "bottomRadius": bottom});
    let cases = [
        (json!({"type": "box", "dimensions": [2, 3, 4]}), 24.0, true),
        (json!({"type": "ellipsoid", "radii": [1, 2, 3]}), 8.0 * PI, true),
        (cylinder(2, 2), 12.0 * PI, true),
        (cylinder(0, 2), 4.0 * PI, true),
        (cylinder(2, 0), 4.0 * PI, true),
        (cylinder(1, 2), 7.0 * PI, false),
    ];
    for (json, expected, is_shared) in cases {
        let json = placed(json);
        let (own, common) = (figure(&json, GLOBE), shared(&shape(&json).form, 500.0));
        assert_eq!(common.is_some(), is_shared);
        for (solid, scale) in common.into_iter().chain([(&own, glam::DVec3::ONE)]) {
            assert_near(volume(solid) * scale.element_product(), expected, 5e-3);
            assert!(solid.is_closed && is_watertight(solid) && normals_face_outward(solid), "{json}");
        }
    }
}

#[test]
fn a_shared_ball_is_true_to_a_third_of_a_pixel() {
    let ball = shape(&placed(json!({"type": "ellipsoid", "radii": [1, 1, 1]})));
    for pixels in [1.0, 10.0, 100.0, 500.0] {
        let (unit, _) = shared(&ball.form, pixels).unwrap();
        let nearest = triangles(unit).map(|[a, b, c]| (b - a).cross(c - a).normalize().dot(a)).fold(1.0, f64::min);
        assert!((0.1..0.34).contains(&((1.0 - nearest) * pixels)), "{pixels}");
    }
}

#[test]
fn a_mesh_knows_its_edges() {
    let closed = mesh(json!({"indices": [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3], "outline": true}));
    assert!(closed.is_closed);
    assert_eq!(closed.outline.ends.len(), 6);
    assert!(!mesh(json!({"indices": [0, 2, 1, 0, 1, 3, 0, 3, 2]})).is_closed);
    let vertices = [0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 0, 0, 1, 1, 0, 0, 1, 0];
    let square = figure(&placed(json!({"type": "mesh", "vertices": vertices, "outline": true})), GLOBE);
    assert_eq!(length(&square.outline), 4.0);
    assert!(square.vertices.iter().all(|vertex| vertex.normal == [0, 0, 127, 0]));
}

#[test]
fn groups_become_sections() {
    let groups = json!([{"start": 0, "count": 4}, {"start": 2, "count": 2}]);
    let colors = [1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 1, 1];
    let lines = mesh(json!({"primitiveType": "lines", "indices": [0, 1, 1, 2], "groups": groups, "colors": colors}));
    assert_eq!((&lines.lines.ends[..], lines.lines.colors[2]), (&[3, 5][..], [0, 0, 255, 255]));
    assert_eq!((lines.sections[1].strands.clone(), lines.sections[1].group), (1..2, Some(1)));
    assert_eq!(mesh(json!({"primitiveType": "points", "groups": groups})).sections[1].dots, 2..4);
}
