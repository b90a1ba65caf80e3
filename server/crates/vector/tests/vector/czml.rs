use farglobe_protocol::{Color, Within};

use super::*;

const EPOCH: &str = "1970-01-01T00:00:00Z";
const FIRST_MINUTE: &str = "1970-01-01T00:00:00Z/1970-01-01T00:01:00Z";

pub fn sample() -> Value {
    let positions = json!({"cartographicDegrees": [0, 0, 0, 1, 0, 0, 1, 1, 0]});
    json!([
        {"id": "document", "version": "1.0", "clock": {"interval": FIRST_MINUTE}},
        {"id": "a#1", "availability": FIRST_MINUTE, "properties": {"crew": 3},
         "position": {"epoch": EPOCH, "cartographicDegrees": [0, 0, 0, 0, 20, 0, 0, 200]},
         "orientation": {"velocityReference": "#position"}, "model": {"gltf": "a.glb"}, "path": {"leadTime": 5},
         "label": {"text": "A", "font": "12pt serif", "style": "OUTLINE", "pixelOffset": {"cartesian2": [1, 2]},
                   "show": [{"interval": FIRST_MINUTE, "boolean": true}]}},
        {"id": "a#1", "position": {"cartographicDegrees": ["1970-01-01T00:00:40Z", 0, 0, 600], "forwardExtrapolationType": "HOLD"}},
        {"id": "b", "position": {"cartographicRadians": [0, 0.5, 0]},
         "point": {"color": {"epoch": EPOCH, "rgba": [0, 0, 0, 0, 255, 10, 200, 0, 0, 255]}},
         "polyline": {"positions": {"references": ["a\\#1#position", "#position"]}, "arcType": "NONE",
                      "material": {"polylineDash": {"color": {"reference": "#point.color"}}}}},
        {"id": "c", "position": {"cartesian": [7e6, 0, 0]}, "orientation": {"unitQuaternion": [0, 0, 0, 1]},
         "polygon": {"positions": positions, "material": {"stripe": {"orientation": "VERTICAL"}}, "zIndex": 2},
         "rectangle": {"coordinates": {"wsenDegrees": [0, 0, 1, 1]}, "height": 1, "material": {"grid": {}}},
         "ellipse": {"semiMajorAxis": 2, "semiMinorAxis": 1, "rotation": std::f64::consts::PI},
         "corridor": {"positions": positions, "width": 5}, "wall": {"positions": positions, "maximumHeights": {"array": [1, 2, 3]}},
         "polylineVolume": {"positions": positions, "shape": {"cartesian2": [0, 0, 1, 0, 1, 1]}},
         "box": {"dimensions": {"cartesian": [1, 2, 3]}}, "ellipsoid": {"radii": {"cartesian": [1, 2, 3]}},
         "cylinder": {"length": 1, "topRadius": 0, "bottomRadius": 1}, "billboard": {"image": {"uri": "c.png"}},
         "tileset": {"uri": "tileset.json"}},
        {"id": "gone", "position": {"cartesian": [7e6, 0, 0]}, "point": {}},
        {"id": "gone", "delete": true},
    ])
}

#[test]
fn what_only_moves_is_made_once() {
    let entities = load("czml", sample(), json!({})).unwrap();
    assert_eq!((entities.len(), entities[2].objects.len()), (3, 11));
    assert!(entities[0].changing.is_none() && entities[2].changing.is_none());
    let [model, label] = &entities[0].objects[..] else { panic!() };
    let content = model.content().unwrap();
    assert!(content.animation.is_some() && content.turn.orientation == Some(Orientation::Velocity));
    assert_eq!(content.spot.trail.as_ref().unwrap().lead_time, Some(Within(5.0)));
    assert_eq!(json!(model.common.properties), json!({"crew": 3}));
    let Form::Label(label, _, marker) = &shape(label).form else { panic!() };
    assert_eq!((label.color, label.font.as_ref().unwrap().size), (Some(Color([0; 4])), 16.0));
    assert_eq!(marker.pixel_offset, Some([Within(1.0), Within(2.0)]));
}

#[test]
fn samples_merge_and_references_follow_them() {
    let changing = load("czml", sample(), json!({})).unwrap().remove(1).changing.unwrap();
    for (time, height) in [(5.0, 50.0), (30.0, 400.0), (50.0, 600.0)] {
        assert_eq!(coordinates(shape(&changing.at(&turn(time))[1]))[0], [0.0, 0.0, height]);
    }
    let material = shape(&changing.at(&turn(5.0))[1]).coat.material.clone();
    assert_eq!(material.as_deref(), Some(&Material::Dash(Dash { color: Color([100, 0, 0, 255]), ..Dash::default() })));
    assert_eq!(changing.at(&turn(-1.0)).len(), 1);
}

#[test]
fn an_orientation_turns_evenly_the_short_way() {
    let half = std::f64::consts::FRAC_1_SQRT_2;
    let file = json!({"position": {"cartesian": [7e6, 0, 0]}, "box": {"dimensions": {"cartesian": [1, 1, 1]}},
        "orientation": {"epoch": EPOCH, "unitQuaternion": [0, 0, 0, 0, 1, 9, 0, 0, -half, -half]}});
    let objects = load("czml", file, json!({})).unwrap()[0].changing.as_ref().unwrap().at(&turn(2.0));
    let Some(Orientation::Fixed([.., z, w])) = shape(&objects[0]).turn.orientation else { panic!() };
    assert!((2.0 * z.atan2(w).to_degrees() - 20.0).abs() < 1e-3);
}

#[test]
fn errors_name_the_packet_and_the_member() {
    let point = |id: usize, to: usize| json!({"id": id.to_string(), "point": {"color": {"reference": format!("{to}#point.color")}}});
    assert_refused("czml", json!([point(0, 1), point(1, 0)]), &["packet 1 (id \"0\")", "point.color", "circle"]);
    assert_refused("czml", json!([point(0, 1)]), &["no packet has the id \"1\""]);
    assert_refused("czml", Value::from_iter((0..99).map(|id| point(id, id + 1))), &["32 references"]);
    let backwards = [json!({"id": "0", "point": {"color": {"rgba": [0, 0, 0, 0]}}})]
        .into_iter()
        .chain((1..99).map(|id| point(id, id - 1)));
    assert_refused("czml", Value::from_iter(backwards), &["32 references"]);
    assert_refused("czml", json!([{}, {"position": {"cartesian": [1, 2]}}]), &["packet 2", "position", "3 numbers"]);
    assert_refused("czml", json!({"ellipsoid": {"innerRadii": 1}}), &["ellipsoid.innerRadii", "not supported"]);
    assert_refused("czml", geojson::sample(), &["not CZML"]);
}
