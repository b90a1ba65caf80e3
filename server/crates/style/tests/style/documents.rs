use std::collections::HashSet;

use super::*;

const PLAIN: Appearance = Appearance { show: true, color: None, point_size: None };
const RED: Option<[f64; 4]> = Some([1.0, 0.0, 0.0, 1.0]);

#[test]
fn the_first_condition_that_passes_decides() {
    let style = json!({
        "show": {"conditions": [["${h} > 100", false]]},
        "color": {"conditions": [["${h} > 100", "color()"], ["${h} > 10", "color('red')"]], "extras": 1},
        "pointSize": {"conditions": [["${big}", "${h} / 10"]]},
        "extras": {}, "extensions": {},
    });
    let of = |properties| appearance(style.clone(), properties).unwrap();
    assert_eq!(of(json!({"h": 1})), PLAIN);
    assert_eq!(of(json!({"h": 50, "big": 1})), Appearance { color: RED, point_size: Some(5.0), ..PLAIN });
    assert_eq!(of(json!({"h": 500})), Appearance { show: false, color: Some([1.0; 4]), ..PLAIN });
}

#[test]
fn literals_and_undefined_results() {
    let of = |style| appearance(style, json!({})).unwrap();
    assert_eq!(of(json!({"show": "${a}", "color": "${a}", "pointSize": {}})), PLAIN);
    assert_eq!(
        of(json!({"show": false, "pointSize": 3})),
        Appearance { show: false, color: None, point_size: Some(3.0) }
    );
}

#[test]
fn a_define_reads_properties_and_not_defines() {
    let style = json!({
        "defines": {"Twice": "${Height} * 2", "Height": "${Height} / 2.0"},
        "color": {"conditions": [["${Height} >= 100.0", "color('#0000FF')"], ["${Height} >= 1.0", "color('#FF0000')"]]},
        "show": "${Twice} === 300 && ${feature.Height} === 150 && '${Height} m' === '75 m'",
    });
    assert_eq!(appearance(style, json!({"Height": 150})), Ok(Appearance { color: RED, ..PLAIN }));
}

#[test]
fn variables_are_the_roots_that_are_used() {
    let style = json!({
        "defines": {"used": "${c}", "unused": "${z}"},
        "show": "${feature['a b']} === ${feature.a} || ${a.b[0]} === ${used}",
        "meta": {"label": "'${d}'"},
    });
    let style = Style::parse(&style).unwrap();
    assert_eq!(style.variables(), ["a b", "a", "c", "d"]);
    assert!(style.has_meta() && !Style::parse(&json!({"meta": {}})).unwrap().has_meta());
}

#[test]
fn meta_is_json() {
    let expected = json!([5, 0.5, null, null, [1, 0, 0, 1], "/a/", [70, 80]]);
    assert_eq!(value("[${n}, 0.5, NaN, undefined, color('red'), regExp('a'), ${address.floors}]"), Ok(expected));
}

#[test]
fn errors_name_the_member() {
    for (style, member) in [
        (json!([]), ""),
        (json!({"labelText": "'a'"}), "labelText"),
        (json!({"show": null}), "show"),
        (json!({"color": "'red'"}), "color"),
        (json!({"pointSize": "${COLOR}"}), "pointSize"),
        (json!({"color": {"condition": []}}), "color.condition"),
        (json!({"color": {"conditions": [["true"]]}}), "color.conditions[0]"),
        (json!({"color": {"conditions": [["false", "color()"], ["${a} > 1", "color()"]]}}), "color.conditions[1][0]"),
        (json!({"color": {"conditions": [["false", "vec3(1)"]]}}), "color.conditions[0][1]"),
        (json!({"defines": {"unused": "1 +"}}), "defines.unused"),
        (json!({"defines": {"half": "${a} / 2"}, "show": "${half} > 1"}), "defines.half"),
        (json!({"meta": {"label": "'a"}}), "meta.label"),
    ] {
        assert_eq!(appearance(style, json!({})).unwrap_err().member, member);
    }
}

#[test]
fn styles_are_equal_by_their_source() {
    let styles = ["true", "false", "true"].map(|show| Style::parse(&json!({"show": show})).unwrap());
    assert_eq!(HashSet::from(styles).len(), 2);
}
