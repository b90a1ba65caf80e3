use farglobe_protocol::{Color, Within};

use super::*;

/// RFC 7946, section 1.5.
pub fn sample() -> Value {
    json!({"type": "FeatureCollection", "features": [
        {"type": "Feature", "geometry": {"type": "Point", "coordinates": [102.0, 0.5]}, "properties": {"prop0": "value0"}},
        {"type": "Feature", "id": 7, "properties": {"prop0": "value0", "prop1": 0.0},
         "geometry": {"type": "LineString", "coordinates": [[102.0, 0.0], [103.0, 1.0], [104.0, 0.0], [105.0, 1.0]]}},
        {"type": "Feature", "id": "square", "properties": {"prop0": "value0", "prop1": {"this": "that"}},
         "geometry": {"coordinates": [[[100, 0], [101, 0], [101, 1], [100, 1], [100, 0]]], "type": "Polygon"}},
    ]})
}

/// The same features, from the TopoJSON specification's section 1.1.
pub fn topology() -> Value {
    json!({
        "type": "Topology",
        "transform": {"scale": [0.0005000500050005, 0.00010001000100010001], "translate": [100, 0]},
        "objects": {"example": {"type": "GeometryCollection", "geometries": [
            {"type": "Point", "properties": {"prop0": "value0"}, "coordinates": [4000, 5000]},
            {"type": "LineString", "arcs": [0]},
            {"type": "Polygon", "arcs": [[-2]]},
            {"type": null},
        ]}},
        "arcs": [
            [[4000, 0], [1999, 9999], [2000, -9999], [2000, 9999]],
            [[0, 0], [0, 9999], [2000, 0], [0, -9999], [-2000, 0]],
        ],
    })
}

#[test]
fn features_get_the_default_look() {
    let [pin, line, square] = &shapes("geojson", sample(), json!({}))[..] else { panic!() };
    assert!(
        matches!(&pin.form, Form::Billboard(_, anchor, _) if anchor.vertical_origin == Some(VerticalOrigin::Bottom))
    );
    assert!(
        matches!(&line.form, Form::Polyline(line) if line.arc_type == Some(ArcType::Rhumb) && !line.clamp_to_ground)
    );
    assert_eq!((square.coat.color, square.faces.outline), (Some(Color([255, 255, 0, 100])), true));
    assert_eq!((square.form.extent().unwrap().height, coordinates(square).len()), (Some(Within(0.0)), 4));
    let ids = Vec::from_iter(load("geojson", sample(), json!({})).unwrap().into_iter().map(|entity| entity.id));
    assert_eq!(ids, [None, Some("7".into()), Some("square".into())]);
}

#[test]
fn clamping_drapes_what_has_no_height() {
    let settings = json!({"clampToGround": true, "zIndex": 3, "classificationType": "tiles", "declutter": true});
    let all = shapes("geojson", sample(), settings.clone());
    assert!(all[0].spot.height_reference == HeightReference::ClampToGround && all[0].form.marker().unwrap().declutter);
    assert!(all[1..].iter().all(|shape| shape.form.is_draped() && shape.coat.z_index == Some(Within(3.0))));
    let roof = json!({"type": "Polygon", "coordinates": [[[0, 0, 5], [1, 0, 5], [1, 1, 9]]]});
    assert!(!shapes("geojson", roof, settings)[0].form.is_draped());
}

#[test]
fn a_topology_gives_the_shapes_that_it_was_made_from() {
    let [plain, quantized] = [sample(), topology()]
        .map(|file| Vec::from_iter(shapes("geojson", file, json!({})).iter().flat_map(coordinates).flatten()));
    assert!(plain.len() == quantized.len() && plain.iter().zip(quantized).all(|(a, b)| (a - b).abs() < 1e-3));
}

#[test]
fn untidy_files_read() {
    let file = "\u{feff}\u{1e}{\"type\": \"Feature\", \"geometry\": null, \"properties\": null}\n\u{1e}".to_owned()
        + r#"{"type": "FeatureCollection", "features": [], "crs": {"properties": {"name": "urn:ogc:def:crs:OGC:1.3:CRS84"}}}
        {"type": "Feature", "properties": {"big": 9007199254740993}, "geometry": {"type": "GeometryCollection", "geometries": [
            {"type": "Point", "coordinates": []}, {"type": "MultiPolygon", "coordinates": [[], [[]]]},
            {"type": "GeometryCollection", "geometries": [{"type": "LineString", "coordinates": [[1,2,3,4], [1,2,3], [5,6]]}]}]}}"#;
    for bytes in [file.clone().into_bytes(), file.encode_utf16().flat_map(u16::to_be_bytes).collect()] {
        let entities = load_within("geojson", &bytes, json!({}), &Claim::unlimited()).unwrap();
        let [line] = &entities[0].objects[..] else { panic!() };
        assert_eq!(coordinates(shape(line)), [[1.0, 2.0, 3.0], [5.0, 6.0, 0.0]]);
        assert_eq!(line.common.properties.as_ref().unwrap()["big"], 9_007_199_254_740_993_u64);
    }
}

#[test]
fn a_band_of_latitudes_goes_round_the_world() {
    let band =
        json!({"type": "Polygon", "coordinates": [[[-180, -23], [180, -23], [180, 23], [-180, 23], [-180, -23]]]});
    let ring = coordinates(&shapes("geojson", band, json!({}))[0]);
    assert_eq!(Vec::from_iter(ring.iter().map(|place| place[0] / 90.0)), [-2., -1., 0., 1., 2., 2., 1., 0., -1., -2.]);
}

#[test]
fn errors_name_the_feature_and_the_cause() {
    for (positions, cause) in [
        (json!([[950_000, 6_000_000]]), "projected CRS"),
        (json!([[37.8, -122.4]]), "swapped"),
        (json!([1, 2]), "expected [longitude, latitude]"),
    ] {
        let mut file = sample();
        file["features"][1]["geometry"]["coordinates"] = positions;
        assert_refused("geojson", file, &["feature 2 (id \"7\")", cause]);
    }
    let mut file = sample();
    file["crs"] = json!({"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3857"}});
    assert_refused("geojson", file, &["3857", "projected", "EPSG:4326"]);
    assert_refused("geojson", "{\n\"type\": ]", &["bad JSON", "line 2"]);
    assert_refused(
        "geojson",
        r#"{"type":"GeometryCollection","geometries":["#.repeat(500) + &"]}".repeat(500),
        &["nested"],
    );
}

#[test]
fn memory_grows_with_the_file() {
    let claimed = |count: usize| {
        let (file, ledger) = (sample().to_string().repeat(count), farglobe_memory::Ledger::new(1 << 30));
        let claim = ledger.claim();
        load_within("geojson", file.as_bytes(), json!({}), &claim).unwrap();
        ledger.used()
    };
    assert!((9..=10).contains(&(claimed(1000) / claimed(100))));
}
