use super::*;

#[test]
fn operators_have_javascripts_precedence() {
    assert_true(&[
        "1 + 2 * 3 - 4 / 2 === 5 && 10 - 2 - 3 === 5 && -7 % 3 === -1 && 1--1 === 2",
        "true || false && false",
        "1 < 2 === 2 >= 2 && !(2 <= 1) && 2 > 1",
        "(false ? 1 : false ? 2 : 3) === 3 && (true ? false ? 1 : 2 : 3) === 2",
        "1 + 2 + 'a' + 1 + 2 === '3a12'",
        "1 !== '1' && null !== undefined && NaN !== NaN && [1] !== [1] && vec3(1) !== vec4(1)",
        ".5 + 5. + 1e+1 + 25E-1 === 18",
    ]);
}

#[test]
fn what_is_not_reached_is_not_evaluated() {
    assert_true(&["true || 'a' < 1", "!(false && ${missing} > 1)", "${n} > 1 ? true : -'a'"]);
}

#[test]
fn operands_are_not_converted() {
    assert_fails(&[
        ("'5' < 6", "at character 5, `<` needs two numbers, but got '5' and 6"),
        ("${高さ} > ${missing}", "at character 7, `>` needs two numbers, but got 31.5 and undefined"),
        ("false || 1", "at character 10, `||` needs a boolean"),
        ("1 ? 2 : 3", "`?` needs a boolean"),
        ("!1", "`!` needs a boolean"),
        ("+'1'", "`+` needs a number"),
        ("1 + 2 + true", "at character 7, `+` needs"),
        ("vec2(1) * vec3(1)", "a vec2 and a vec3"),
        ("abs('1')", "`abs` needs"),
        ("min(1, vec2(1))", "`min` needs"),
        ("cross(vec2(1), vec2(1))", "two vec3"),
        ("vec3(vec2(1))", "`vec3` needs"),
        ("vec4(vec3(1), vec3(1))", "`vec4` needs"),
        ("${n}.toString()", "`toString` needs"),
        ("color('reddish')", "a CSS colour"),
    ]);
}

#[test]
fn syntax_errors_count_characters() {
    assert_fails(&[
        ("", "at character 1, expected a value"),
        ("'高さ' == 1", "at character 6, `==` is not in the language: write `===`"),
        ("1 | 2", "at character 3, expected an operator"),
        ("(1", "at character 3, expected `)`"),
        ("1 + 'a", "at character 5, the string is never closed"),
        ("red", "`red` is not defined"),
        ("0x10", "not a number"),
        ("rgb(1, 2)", "`rgb` takes 3 arguments, but got 2"),
        ("cosh(1)", "no function `cosh`"),
        ("${bldg:usage}", "at character 7, the variable is malformed"),
        ("${foo[${bar}]}", "malformed"),
    ]);
}

#[test]
fn conversions() {
    assert_true(&[
        "Boolean(1) && Boolean('0') && Boolean([]) && !Boolean('') && !Boolean(NaN) && !Boolean()",
        "Number(' 12 ') === 12 && Number('0x1F') === 31 && Number('') === 0 && Number('-Infinity') === -Infinity",
        "Number(null) === 0 && Number(true) === 1 && Number(['5']) === 5 && Number([]) === 0 && Number() === 0",
        "isNaN('inf') && isNaN('12px') && isNaN(undefined) && isNaN([1, 2]) && isNaN(vec2(1)) && isNaN()",
        "isFinite('1') && !isFinite(Number.POSITIVE_INFINITY)",
    ]);
    for (expression, text) in [
        ("5.0", "5"),
        ("-0", "0"),
        ("0.1 + 0.2", "0.30000000000000004"),
        ("1e21", "1e+21"),
        ("1e-7", "1e-7"),
        ("1e-6", "0.000001"),
        ("943480306278672.25", "943480306278672.2"),
        ("-1 / 0", "-Infinity"),
        ("undefined", "undefined"),
        ("[0, 1, 2]", "[0, 1, 2]"),
        ("${address}", "[object Object]"),
        ("vec3(1, 2.5, 3).toString()", "(1, 2.5, 3)"),
        ("regExp('a/b[/]', 'mig')", r"/a\/b[/]/gim"),
        ("regExp()", "/(?:)/"),
    ] {
        assert_eq!(value(&format!("String({expression})")), Ok(json!(text)));
    }
}

#[test]
fn variables() {
    assert_true(&[
        "${nothing} === null && ${missing} === undefined && ${missing.a[0]} === undefined",
        "${address.street} === `Oak` && ${feature.address['street']} === 'Oak' && ${address}.street === 'Oak'",
        "${feature['address.street']} === 'Maple' && ${feature[\"a b\"]} === 2 && ${高さ} === 31.5",
        "${feature} === 'building' && ${feature.feature} === 'building'",
        "${address.floors[1]} === 80 && ${address.floors}[${n} - 5] === 70 && ${address.floors.length} === 2",
        "${owned.list[1]} === 'two' && ${name}.length === 10 && ${name}[0] === 'B' && [1, ${n}][1] === 5",
        "`${name} has ${n}${missing}${nothing}.` === 'Building 1 has 5.'",
        "'${bldg:usage} on ${address.street}' === 'shop on Oak'",
        "isClass('part') && isExactClass('door') && !isExactClass('part') && getExactClassName() === 'door'",
    ]);
}

#[test]
fn vectors_and_colours() {
    assert_true(&[
        "vec4(1, vec2(2, 3), 4) === vec4(vec3(1, 2, 3), 4) && vec2(vec4(1, 2, 3, 4)) === vec2(1, 2)",
        "3 * vec2(1, 2) / 2 - vec2(1) === vec2(0.5, 2) && -vec2(5, 7) % vec2(3) === vec2(-2, -1)",
        "${POSITION}.z === 3 && ${POSITION[1]} === 2 && ${COLOR}['g'] === 0.25 && ${POSITION}.w === undefined",
        "color() === vec4(1) && color('CYAN', 0.5) === vec4(0, 1, 1, 0.5) && color('#0FF') === color('#00ffff')",
        "color('#13293D') === rgb(19, 41, 61) && rgba(255, 0, 51, 0.25) === vec4(1, 0, 0.2, 0.25)",
        "color('red') * vec4(0.5) === vec4(0.5, 0, 0, 0.5) && rgb(${missing}, '0', 0) === color('red')",
        "distance(hsla(1.0, 0.6, 0.7, 0.75), vec4(0.88, 0.52, 0.52, 0.75)) < 1e-12",
        "distance(hsl(0.25, 1, 0.5), vec4(0.5, 1, 0, 1)) < 1e-12",
    ]);
}

#[test]
fn what_glsl_allows_in_point_clouds() {
    assert_true(&[
        "${POSITION} - 1 === vec3(0, 1, 2) && 6 / ${POSITION} === vec3(6, 3, 2) && ${POSITION} % 2 === vec3(1, 0, 1)",
        "${COLOR} * [2, 4, 1, 1] === vec4(1) && dot(${POSITION}, [0, 0, 1]) === 3",
        "color(${POSITION}, 0.5) === vec4(1, 2, 3, 0.5)",
    ]);
}

#[test]
fn functions() {
    for (expression, expected) in [
        ("abs(-2) + sqrt(16)", 6.0),
        ("cos(Math.PI) + sin(Math.PI / 6) + tan(Math.PI / 4)", 0.5),
        ("degrees(acos(0.5)) + degrees(asin(0.5)) + degrees(atan(1))", 135.0),
        ("atan2(1, -1) / radians(135)", 1.0),
        ("log(Math.E) + log(exp(2)) + exp2(3) + log2(32)", 16.0),
        ("fract(-1.25) + pow(2, 10) + mix(20, 30, 0.25)", 1047.25),
        ("length(vec2(3, 4)) + length(-1) + distance(1, 3) + dot(vec2(1, 2), vec2(3, 4))", 19.0),
    ] {
        assert!((value(expression).unwrap().as_f64().unwrap() - expected).abs() < 1e-12, "{expression}");
    }
    assert_true(&[
        "sign(vec3(-2, 0, 2)) === vec3(-1, 0, 1) && floor(-1.5) === -2 && ceil(-1.5) === -1",
        "round(vec3(-1.5, 2.5, 0.49999999999999994)) === vec3(-1, 3, 0)",
        "isNaN(sqrt(-1)) && isNaN(min(NaN, 1)) && isNaN(max(1, NaN)) && isNaN(pow(1, Infinity))",
        "min(vec2(1, 3), 2) === vec2(1, 2) && max(vec2(1, 3), vec2(2)) === vec2(2, 3)",
        "clamp(vec3(-1, 0.5, 2), 0, 1) === vec3(0, 0.5, 1) && clamp(0, 2, 1) === 2",
        "mix(vec2(0), vec2(2, 4), 0.5) === vec2(1, 2) && mix(vec2(0), vec2(2), vec2(0, 1)) === vec2(0, 2)",
        "normalize(vec2(3, 4)) === vec2(0.6, 0.8) && normalize(-5) === 1",
        "cross(vec3(1, 2, 3), vec3(4, 5, 6)) === vec3(-3, 6, -3)",
    ]);
}
