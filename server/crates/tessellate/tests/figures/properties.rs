use std::f64::consts::TAU;

use farglobe_geo::Place;
use fastrand::Rng;
use glam::DVec2;
use serde_json::{Value, json};

use crate::measure::*;

/// A ring that does not cross itself, about a place.
fn star(seed: u64, longitude: f64, latitude: f64) -> Vec<[f64; 2]> {
    let (mut rng, middle) = (Rng::with_seed(seed), Place::from_degrees(longitude, latitude, 0.0));
    let count = rng.u32(5..20);
    let corner = |i: u32| {
        let offset = DVec2::from_angle(TAU * f64::from(i) / f64::from(count)) * (2e5 + 8e5 * rng.f64());
        let [x, y, _] = Place::from_ecef(middle.to_ecef() + middle.ecef_from_local() * offset.extend(0.0)).to_degrees();
        [x, y]
    };
    (0..count).map(corner).collect()
}

#[test]
fn a_ring_has_one_area_wherever_it_lies_and_however_it_is_wound() {
    let mut rng = Rng::with_seed(1);
    for seed in 0..40 {
        let polygon = |ring| json!({"type": "polygon", "positions": ring, "height": 0});
        let latitude = rng.choice([0.0, 60.0, 84.0, 88.0, 90.0, -86.0, -90.0]).unwrap();
        let mut ring = star(seed, 175.0 + 10.0 * rng.f64(), latitude);
        if rng.bool() {
            ring.reverse();
        }
        let expected = area(&figure(&polygon(star(seed, 0.0, 0.0)), GLOBE));
        assert_near(area(&figure(&polygon(ring.clone()), GLOBE)), expected, 5e-3);
        let turned = ring.iter().map(|&[x, y]| [x + 100.0, y]).collect();
        assert_near(area(&figure(&polygon(ring), FLAT)), area(&figure(&polygon(turned), FLAT)), 1e-4);
    }
}

#[test]
fn awkward_shapes_are_sound_and_drapes_are_watertight() {
    let mut rng = Rng::with_seed(2);
    let mut places = || -> Value {
        let longitudes = [-360.0, -180.0, -179.5, 0.0, 1e-12, 175.0, 179.0, 180.0, 185.0];
        let latitudes =
            rng.choice([[0.0, 1.0, 2.0, 1e-12], [80.0, 89.0, 89.999_999, 90.0], [-90.0, -88.0, -88.0, -85.0]]);
        let count = rng.usize(3..8);
        (0..count).map(|_| json!([rng.choice(longitudes), rng.choice(latitudes.unwrap()), rng.u8(0..2)])).collect()
    };
    for corner in ["rounded", "mitered", "beveled"].repeat(15) {
        let shapes = [
            json!({"type": "polygon", "positions": places(), "holes": [places()], "outline": true}),
            json!({"type": "polygon", "positions": places(), "perPositionHeight": true}),
            json!({"type": "corridor", "positions": places(), "width": 1e5, "cornerType": corner, "outline": true}),
            json!({"type": "polylineVolume", "positions": places(), "shape": [[0, 0], [9, 0], [0, 9]], "cornerType": corner}),
            json!({"type": "wall", "positions": places(), "outline": true}),
            json!({"type": "polyline", "positions": places(), "arcType": "rhumb"}),
        ];
        for (json, projection) in shapes.iter().flat_map(|json| BOTH.map(|projection| (json, projection))) {
            let figure = figure(json, projection);
            assert!(!figure.is_closed || is_watertight(&figure), "{json} {projection:?}");
        }
    }
}

#[test]
fn degenerate_shapes_are_empty() {
    let shapes = [
        json!({"type": "polygon", "positions": [[1, 1], [1, 1], [1, 1]], "outline": true}),
        json!({"type": "polygon", "positions": [[170, 0], [-170, 0], [175, 0]]}),
        json!({"type": "polygon", "positions": [[10, 20], [50, 60], [10, 20], [10, 20]]}),
        json!({"type": "polygon", "positions": [[0, 0, 0], [0, 0, 1], [0, 0, 2]], "perPositionHeight": true}),
        json!({"type": "ellipse", "position": [0, 0], "semiMajorAxis": 5, "semiMinorAxis": 0}),
        json!({"type": "corridor", "positions": [[0, 0], [1, 1]], "width": 0}),
        json!({"type": "corridor", "positions": [[0, 90], [50, 90]], "width": 5}),
        json!({"type": "wall", "positions": [[0, 0], [1, 1]]}),
        json!({"type": "polyline", "positions": [[180, 5], [-180, 5]]}),
        json!({"type": "polylineVolume", "positions": [[0, 0], [1, 1]], "shape": [[0, 0], [0, 1], [0, 2]]}),
        json!({"type": "box", "position": [0, 0], "dimensions": [0, 0, 1]}),
        json!({"type": "point", "position": [0, 0]}),
    ];
    for (json, projection) in shapes.iter().flat_map(|json| BOTH.map(|projection| (json, projection))) {
        let empty = figure(json, projection);
        assert!(empty.vertices.is_empty() && empty.sections.is_empty(), "{json}");
    }
}
