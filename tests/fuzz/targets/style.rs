//! Styles, and lone expressions, evaluated on a property of each type.
#![no_main]

use farglobe_style::{Feature, Style, Value};
use serde_json::json;

struct Sample;

impl Feature for Sample {
    fn variable(&self, index: usize) -> Value<'_> {
        match index % 6 {
            0 => Value::Number(2.5),
            1 => Value::String("Building 1 東京".into()),
            2 => Value::vector(&[1.0, 2.0, 3.0]),
            3 => Value::from_owned_json(json!({"a": [1, 2, 3], "b": null})),
            4 => Value::Bool(true),
            _ => Value::Undefined,
        }
    }

    fn classes(&self) -> Vec<&str> {
        vec!["door", "part"]
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let json = serde_json::from_str(text).unwrap_or_else(|_| json!({"meta": {"it": text}}));
    if let Ok(style) = Style::parse(&json) {
        let _ = (style.evaluate(&Sample), style.meta(&Sample));
    }
});
