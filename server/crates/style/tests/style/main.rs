//! Expected values are the specification's, or what CesiumJS gives.

mod documents;
mod expressions;
mod limits;
mod properties;
mod regexps;

use farglobe_style::{Appearance, Feature, Style, StyleError, Value};
use serde_json::{Value as Json, json};

/// A point that is also a door.
struct Sample<'a> {
    style: &'a Style,
    properties: &'a Json,
}

impl Feature for Sample<'_> {
    fn variable(&self, index: usize) -> Value<'_> {
        match self.style.variables()[index].as_str() {
            "POSITION" => Value::vector(&[1.0, 2.0, 3.0]),
            "COLOR" => Value::vector(&[0.5, 0.25, 1.0, 1.0]),
            "owned" => Value::from_owned_json(json!({"list": [1, "two"]})),
            name => self.properties.get(name).map_or(Value::Undefined, Value::from_json),
        }
    }

    fn classes(&self) -> Vec<&str> {
        vec!["door", "part"]
    }
}

fn appearance(style: Json, properties: Json) -> Result<Appearance, StyleError> {
    let style = &Style::parse(&style)?;
    style.evaluate(&Sample { style, properties: &properties })
}

fn value_for(expression: &str, properties: &Json) -> Result<Json, StyleError> {
    let style = &Style::parse(&json!({"meta": {"it": expression}}))?;
    Ok(style.meta(&Sample { style, properties })?["it"].take())
}

fn value(expression: &str) -> Result<Json, StyleError> {
    let properties = json!({
        "n": 5, "name": "Building 1", "nothing": null, "feature": "building", "高さ": 31.5, "bldg:usage": "shop",
        "a b": 2, "address.street": "Maple", "address": {"street": "Oak", "floors": [70, 80]},
    });
    value_for(expression, &properties)
}

#[track_caller]
fn assert_true(expressions: &[&str]) {
    for expression in expressions {
        assert_eq!(value(expression), Ok(json!(true)), "{expression}");
    }
}

#[track_caller]
fn assert_fails(cases: &[(&str, &str)]) {
    for (expression, part) in cases {
        let cause = value(expression).expect_err(expression).cause;
        assert!(cause.contains(part), "{cause}");
    }
}
