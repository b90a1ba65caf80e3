use super::*;

#[track_caller]
fn assert_refused(style: Json, properties: Json, part: &str) {
    let cause = appearance(style, properties).unwrap_err().cause;
    assert!(cause.contains(part), "{cause}");
}

#[test]
fn long_styles_are_not_deep() {
    let tests = || (0..10_000).map(|id| format!("${{id}} === {id}"));
    let style = json!({
        "show": tests().collect::<Vec<_>>().join(" || "),
        "color": {"conditions": tests().map(|test| [test, "color('white')".into()]).collect::<Vec<_>>()},
        "pointSize": tests().map(|test| test + " ? 2 : ").collect::<String>() + "1",
    });
    let expected = Appearance { show: true, color: Some([1.0; 4]), point_size: Some(2.0) };
    assert_eq!(appearance(style, json!({"id": 9999})), Ok(expected));
}

#[test]
fn nesting_is_refused_before_the_stack_runs_out() {
    let deepest_pattern = format!("regExp('{}a{}' + ${{n}}).test('a')", "(b|c".repeat(32), ")*".repeat(32));
    let shapes = [
        ("(", ")"),
        ("[", "]"),
        ("!", ""),
        ("String(", ")"),
        ("", "[0]"),
        ("", " === 1"),
        ("'' + (", ")"),
        ("true ? ", " : 0"),
    ];
    let check = move || {
        for (open, close) in shapes {
            let nested = |depth| value(&format!("{}{deepest_pattern}{}", open.repeat(depth), close.repeat(depth)));
            let deepest = (0..=100).rev().find(|&depth| nested(depth).is_ok());
            assert!(deepest >= Some(45), "{open}{close}");
            assert!(nested(100_000).unwrap_err().cause.contains("nested more than 100 deep"));
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn size_counts_each_use_of_a_define() {
    let uses = |define: String| json!({"defines": {"d": define}, "show": format!("[{}]", "${d},".repeat(1000))});
    assert_refused(json!({"extras": "x".repeat(4 << 20)}), json!({}), "larger than 4 MiB");
    assert_refused(uses(format!("'{}'", "x".repeat(5000))), json!({}), "expand the style past 4 MiB");
    assert_refused(uses(["${a}"; 300].join("+")), json!({}), "250000 terms");
}

#[test]
fn work_on_strings_is_bounded() {
    let long = || json!({"s": "a".repeat(600_000)});
    assert_refused(json!({"show": "${s} + ${s}"}), long(), "past 1 MiB");
    assert_refused(json!({"show": format!("[{}]", "'${s}',".repeat(20))}), long(), "8 million steps");
    assert_refused(json!({"show": "regExp('(a?){400}b').test(${s})"}), long(), "8 million steps");
    assert!(!appearance(json!({"show": "regExp('(a+)+b').test(${s})"}), long()).unwrap().show);
}

#[test]
fn patterns_are_bounded() {
    let patterns =
        |pattern: &str, count| json!({"show": format!("[{}]", format!("regExp('{pattern}'),").repeat(count))});
    assert_refused(patterns("(a{9999}){9999}", 1), json!({}), "more than 1 MiB");
    assert_refused(patterns(&"a".repeat(70_000), 1), json!({}), "longer than 64 KiB");
    assert_refused(patterns(&"(".repeat(1000), 1), json!({}), "nested more than 32");
    assert_refused(patterns("a{20000}", 1000), json!({}), "32 million steps");
}
