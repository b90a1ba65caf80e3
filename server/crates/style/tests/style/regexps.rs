use super::*;

#[test]
fn test_exec_and_the_operators() {
    assert_true(&[
        r"regExp('a(.)', 'i').exec('Abc') === 'b' && regExp('Building\s(\d)').exec(${name}) === '1'",
        "regExp('x(.)').exec('abc') === null && regExp('a').exec('a') === undefined",
        "regExp('a') =~ 'abc' && 'abc' =~ regExp('a') && regExp('a') !~ 'bcd' && 'bcd' !~ regExp('a')",
        "regExp('^' + ${name}).test('Building 12') && regExp('(?:a)(?<n>b+?)(b)').exec('abbb') === 'b'",
    ]);
}

#[test]
fn patterns_mean_what_they_do_in_javascript() {
    for (pattern, flags, text, matches) in [
        (r"\d", "", "１", false),
        (r"\w", "", "é", false),
        (r"\s", "", "\u{3000}", true),
        (r"\ba", "", "高a", true),
        ("É", "i", "é", true),
        ("[^a]", "i", "A", false),
        ("a.b", "", "a\rb", false),
        ("a.b", "s", "a\nb", true),
        ("^b$", "", "a\nb", false),
        ("^b$", "m", "a\nb", true),
        ("b", "y", "ab", false),
        ("b", "g", "ab", true),
        ("[]", "", "a", false),
        ("[^]", "", "\n", true),
        ("^[[a&&b]$", "", "&", true),
        (r"[\d-x]", "", "-", true),
        ("^a{,2}$", "", "a{,2}", true),
        ("^a{2,3}$", "", "aaaa", false),
        (r"\z\x41\u0042\cJ", "", "zAB\n", true),
        (r"\ud83d\ude00\u{1f600}", "u", "😀😀", true),
        (r"^\p{Script=Han}+$", "u", "東京", true),
    ] {
        let properties = json!({"pattern": pattern, "text": text});
        // One that is constant is run by other means.
        for source in [format!("'{pattern}'"), "${pattern}".into()] {
            let result = value_for(&format!("regExp({source}, '{flags}').test(${{text}})"), &properties);
            assert_eq!(result, Ok(json!(matches)), "{pattern}");
        }
    }
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    assert_fails(&[
        ("regExp('a(?!b)')", "look-around"),
        (r"regExp('(a)\1')", "back-references"),
        ("regExp('(?i:a)')", "`(?`"),
        ("regExp('a', 'v')", "flags"),
        ("regExp('a**')", "nothing to repeat"),
        ("regExp('(a')", "never closed"),
        ("regExp('[b-a]')", "out of order"),
        ("regExp('a').test(${missing})", "needs a regular expression and a string"),
    ]);
}
