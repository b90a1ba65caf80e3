use fastrand::Rng;

use super::*;

fn pick(rng: &mut Rng, choices: &'static str) -> &'static str {
    rng.choice(choices.split(' ').collect::<Vec<_>>()).unwrap()
}

/// Its leaves are `${a}` to `${d}`.
fn expression(rng: &mut Rng, depth: u32) -> String {
    let Some(depth) = depth.checked_sub(1) else { return format!("${{{}}}", pick(rng, "a a a a b b b b c d")) };
    let [x, y, z] = [(); 3].map(|()| {
        let depth = rng.u32(..=depth);
        expression(rng, depth)
    });
    match rng.u8(..8) {
        0..=2 => format!("({x} {} {y})", pick(rng, "+ + - - * * / / % < >= === !== && ||")),
        3 => format!("{}({x})", pick(rng, "- ! abs round fract length normalize vec3 String Number Boolean isNaN")),
        4 => format!("{}({x}, {y})", pick(rng, "min pow dot vec2 distance")),
        5 => format!("{}({x}, {y}, {z})", pick(rng, "mix clamp vec3")),
        6 => format!("(Boolean({x}) ? {y} : {z})"),
        _ => format!("[{x}, {y}][{}]", rng.u8(..3)),
    }
}

#[test]
fn folding_changes_no_result() {
    let (mut rng, mut successes) = (Rng::with_seed(1), 0);
    for _ in 0..3000 {
        let properties = json!({"a": rng.i8(..), "b": rng.f64(), "c": rng.bool(), "d": pick(&mut rng, "7 x")});
        let read = expression(&mut rng, 3);
        let written = properties.as_object().unwrap().iter();
        let written = written
            .fold(read.clone(), |text, (name, value)| text.replace(&format!("${{{name}}}"), &format!("({value})")));
        let result = value_for(&read, &properties).ok();
        assert_eq!(result, value(&written).ok(), "{written}");
        successes += usize::from(result.is_some());
    }
    assert!(successes > 1000);
}

#[test]
fn numbers_survive_being_text() {
    let mut rng = Rng::with_seed(2);
    for number in (0..2000).map(|_| f64::from_bits(rng.u64(..))).filter(|number| number.is_finite()) {
        let test = format!("Number(String(${{x}})) === ${{x}} && {number:e} === ${{x}}");
        assert_eq!(value_for(&test, &json!({"x": number})), Ok(json!(true)), "{number:e}");
    }
}

#[test]
fn any_text_gives_a_value_or_an_error_inside_it() {
    let mut rng = Rng::with_seed(3);
    let tokens =
        "${ } ${n} ( ) [ ] ' ` . , ? : + - ! === =~ 1 e 高 \u{3000} feature vec2( color( .test( Math Number \\";
    let pattern_tokens = r"( ) (? < > [ ] ^ $ - { } 2 , * ? | \ \u \x \p \B d83d a 高 .";
    for _ in 0..10_000 {
        let mut soup = |tokens| (0..rng.u8(1..8)).map(|_| pick(&mut rng, tokens)).collect::<String>();
        for text in [soup(tokens), format!("regExp('{}', 'u').exec('a高2')", soup(pattern_tokens))] {
            if let Err(StyleError { cause, .. }) = value(&text) {
                let position: usize = cause["at character ".len()..cause.find(',').unwrap()].parse().unwrap();
                assert!((1..=text.chars().count() + 1).contains(&position), "{text}: {cause}");
            }
        }
    }
}
