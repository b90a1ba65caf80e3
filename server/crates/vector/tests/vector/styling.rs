use farglobe_protocol::{Color, Within};

use super::geojson::sample;
use super::*;

#[test]
fn simplestyle_overrules_the_defaults() {
    let mut file = sample();
    for feature in file["features"].as_array_mut().unwrap() {
        feature["properties"] = json!({
            "marker-size": "large", "marker-symbol": "b", "marker-color": "ace", "stroke": "#555555",
            "stroke-opacity": 0.2, "stroke-width": 5, "fill": "#f00", "fill-opacity": 0.6,
        });
    }
    let all = shapes("geojson", file, json!({"stroke": "blue", "fill": "blue", "markerSize": 10}));
    let pin = Pin {
        color: Some(Color([0xaa, 0xcc, 0xee, 255])),
        size: Some(Within(64.0)),
        text: Some("B".into()),
        symbol: None,
    };
    assert!(matches!(&all[0].form, Form::Billboard(billboard, ..) if billboard.pin.as_deref() == Some(&pin)));
    assert_eq!([all[1].coat.color, all[2].faces.outline_color], [Some(Color([0x55, 0x55, 0x55, 51])); 2]);
    assert_eq!((all[2].coat.color, all[2].faces.outline_width), (Some(Color([255, 0, 0, 153])), Some(Within(5.0))));
}

#[test]
fn a_style_hides_raises_and_labels() {
    let style = json!({
        "show": "${prop1} !== 0", "color": "color('red')", "pointSize": 8, "priority": 2, "labelText": "${prop0}",
        "extrudedHeight": {"conditions": [["${prop1} !== undefined", "10 * 3"]]}, "meta": {"loud": "${prop0} + '!'"},
    });
    let entities = load("geojson", sample(), json!({"style": style, "clampToGround": true})).unwrap();
    let [point, area] = &entities[..] else { panic!() };
    assert!(matches!(&shape(&point.objects[0]).form, Form::Point(_, marker) if marker.priority == Some(Within(2.0))));
    assert!(matches!(&shape(&point.objects[1]).form, Form::Label(label, ..) if &*label.text == "value0"));
    assert_eq!(point.objects[1].common.properties.as_ref().unwrap()["loud"], "value0!");
    assert_eq!(shape(&area.objects[0]).spot.height_reference, HeightReference::RelativeToGround);
    assert_eq!(coordinates(shape(&area.objects[1])), [[100.5, 0.5, 30.0]]);
}

#[test]
fn a_label_keeps_out_of_holes_and_crosses_the_antimeridian() {
    let label = |geometry: Value| coordinates(&shapes("geojson", geometry, json!({"style": {"labelText": 1}}))[1])[0];
    let rings = json!([[[170, -9], [-170, -9], [-170, 9], [170, 9]], [[-178, -8], [172, -8], [172, 8], [-178, 8]]]);
    assert_eq!(label(json!({"type": "Polygon", "coordinates": rings})), [-174.0, 0.0, 0.0]);
    assert_eq!(label(json!({"type": "LineString", "coordinates": [[178, 0], [-172, 0]]})), [-177.0, 0.0, 0.0]);
}

#[test]
fn errors_name_the_member_and_the_feature() {
    let error = load("geojson", sample(), json!({"style": {"height": "${prop0}"}})).unwrap_err();
    assert!(error.starts_with("feature 1: style.height") && error.contains("number"), "{error}");
    let error = load("geojson", sample(), json!({"style": {"strokeWidth": "1 +"}})).unwrap_err();
    assert!(error.contains("strokeWidth") && error.contains("at character"), "{error}");
    let tileset = serde_json::from_value::<Object>(json!({"type": "tileset", "url": "a", "style": {"height": 1}}));
    assert!(tileset.unwrap_err().to_string().contains("unknown member"));
}
