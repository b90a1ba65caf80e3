use farglobe_geo::Place;
use serde_json::json;

use crate::measure::*;

/// From the equator to a pole.
const QUADRANT: f64 = 10_001_965.729;

#[test]
fn lines_have_their_known_lengths() {
    let line = |positions, arc| {
        length(&figure(&json!({"type": "polyline", "positions": positions, "arcType": arc}), GLOBE).lines)
    };
    assert_near(line(json!([[10, 0], [-170, 0]]), "geodesic"), 2.0 * QUADRANT, 2e-5);
    assert_near(line(json!([[10, 0], [77, 90]]), "rhumb"), QUADRANT, 2e-5);
    // New York to London, from GeographicLib's manual.
    assert_near(line(json!([[-73.8, 40.6], [-0.5, 51.6]]), "geodesic"), 5_551_759.4, 2e-5);
    assert_near(line(json!([[150, 60], [-150, 60]]), "rhumb"), 60.0 * 55_800.0, 1e-4);
    assert_near(line(json!([[0, 0], [60, 0]]), "straight"), 6_378_137.0, 1e-9);
    assert_near(line(json!([[5, 5, 0], [5, 5, 700]]), "geodesic"), 700.0, 1e-9);
}

#[test]
fn a_rhumb_line_keeps_its_bearing_and_climbs_evenly() {
    let line = figure(&json!({"type": "polyline", "positions": [[0, 0, 0], [60, 60, 600]], "arcType": "rhumb"}), GLOBE);
    let bearings: Vec<f64> = (line.lines.points.windows(2))
        .map(|pair| {
            let middle = Place::from_ecef(line.origin + pair[0].midpoint(pair[1]));
            let step = middle.ecef_from_local().transpose() * (pair[1] - pair[0]);
            step.x.atan2(step.y)
        })
        .collect();
    bearings.iter().for_each(|&bearing| assert_near(bearing, bearings[0], 1e-4));
    for place in line.lines.points.iter().map(|&point| Place::from_ecef(line.origin + point)) {
        assert!((place.height - 10.0 * place.latitude.to_degrees()).abs() < 3.0);
    }
}

#[test]
fn nothing_streaks_across_the_map() {
    let across = json!([[170, 0, 1000], [-170, 0, 1000]]);
    for arc in ["geodesic", "rhumb", "straight"] {
        let line = figure(&json!({"type": "polyline", "positions": across, "arcType": arc}), FLAT);
        assert_eq!(line.lines.ends.len(), 2);
        assert_near(length(&line.lines), 20.0 * DEGREE, 1e-9);
    }
    let over_pole = figure(&json!({"type": "polyline", "positions": [[0, 80], [180, 80]]}), FLAT);
    assert_near(length(&over_pole.lines), 20.0 * DEGREE, 1e-9);
    for positions in [across, json!([[170.5, 0, 1000], [-169.5, 0, 1000]])] {
        assert_near(area(&figure(&json!({"type": "wall", "positions": positions}), FLAT)), 20_000.0 * DEGREE, 1e-5);
    }
}

#[test]
fn a_wall_faces_right_and_carries_its_picture_upright() {
    let json = json!({"type": "wall", "positions": [[0, 0], [0.5, 0]], "minimumHeights": [10, 10], "maximumHeights": [30, 30]});
    let wall = figure(&json, FLAT);
    assert!(normals_face_outward(&wall));
    for vertex in &wall.vertices {
        assert_eq!(vertex.normal, [0, -127, 0, 0]);
        assert_eq!(vertex.uv, [vertex.position[0] > 0.0, vertex.position[2] > 0.0].map(f32::from));
    }
}

#[test]
fn a_volume_is_its_section_times_its_length() {
    for (projection, north) in [(GLOBE, 110_574.3), (FLAT, DEGREE)] {
        for corner in ["rounded", "mitered", "beveled"] {
            let (positions, section) = (json!([[0, 0, 50], [0.1, 0, 50], [0.1, 0.1, 50]]), [[0, 0], [0, 30], [20, 0]]);
            let json =
                json!({"type": "polylineVolume", "positions": positions, "shape": section, "cornerType": corner});
            let tube = figure(&json, projection);
            assert_near(volume(&tube), 300.0 * 0.1 * (DEGREE + north), 5e-3);
            assert!(tube.is_closed && is_watertight(&tube) && normals_face_outward(&tube));
        }
    }
}
