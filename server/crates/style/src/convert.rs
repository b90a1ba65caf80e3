//! Conversions between types, which are JavaScript's unless the specification has its own.

use std::borrow::Cow;

use serde_json::Value as Json;

use crate::Value;
use crate::error::excerpt;
use crate::limits::{Budget, STRING_BYTES};

/// About what a JSON value takes in memory.
const STEPS_PER_JSON_VALUE: usize = 72;

impl Value<'_> {
    #[inline]
    pub(crate) fn is_truthy(&self) -> bool {
        match self {
            Self::Undefined | Self::Null => false,
            Self::Bool(flag) => *flag,
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::String(text) => !text.is_empty(),
            _ => true,
        }
    }

    pub(crate) fn to_number(&self, budget: &Budget) -> Result<f64, String> {
        Ok(match self {
            Self::Number(number) => *number,
            Self::Null => 0.0,
            Self::Bool(flag) => f64::from(*flag),
            Self::String(text) => budget.spend(text.len()).map(|()| string_to_number(text))?,
            // JavaScript reads an array as its elements joined by commas.
            _ => match (self.array_length(), self.element(0)) {
                (Some(0 | 1), Value::Undefined | Value::Null) => 0.0,
                (Some(1), only) if !matches!(only, Value::Bool(_)) => only.to_number(budget)?,
                _ => f64::NAN,
            },
        })
    }

    pub(crate) fn to_text(&self, budget: &Budget) -> Result<Cow<'_, str>, String> {
        if let Self::String(text) = self {
            return Ok(Cow::Borrowed(text));
        }
        let mut text = String::new();
        self.append_to(&mut text, budget)?;
        Ok(text.into())
    }

    pub(crate) fn append_to(&self, text: &mut String, budget: &Budget) -> Result<(), String> {
        let mut digits = ryu_js::Buffer::new();
        let piece: &str = match self {
            Self::Undefined => "undefined",
            Self::Null => "null",
            Self::Bool(true) => "true",
            Self::Bool(false) => "false",
            Self::Number(number) => digits.format(*number),
            Self::String(piece) => piece,
            Self::RegExp(regexp) => regexp.literal(),
            Self::Vector(vector) => {
                let components = vector.components().iter().copied().map(Value::Number);
                return append_list(text, ["(", ")"], components, budget);
            }
            Self::Array(_) | Self::Json(_) => match self.array_length() {
                Some(length) => return append_list(text, ["[", "]"], (0..length).map(|i| self.element(i)), budget),
                None => "[object Object]",
            },
        };
        append(text, piece, budget)
    }

    pub(crate) fn to_json(&self, budget: &Budget) -> Result<Json, String> {
        budget.spend(STEPS_PER_JSON_VALUE)?;
        match self {
            Self::Undefined | Self::Null => Ok(Json::Null),
            Self::Bool(flag) => Ok((*flag).into()),
            Self::Number(number) => Ok(number_to_json(*number)),
            Self::Vector(vector) => Ok(vector.components().iter().copied().map(number_to_json).collect()),
            Self::Array(items) => items.iter().map(|item| item.to_json(budget)).collect(),
            Self::Json(json) => budget.spend(weight(json)).map(|()| Json::clone(json)),
            Self::String(_) | Self::RegExp(_) => {
                let text = self.to_text(budget)?;
                budget.spend(text.len()).map(|()| text.into())
            }
        }
    }

    /// For an error.
    #[cold]
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Undefined => "undefined".into(),
            Self::Null => "null".into(),
            Self::Bool(flag) => flag.to_string(),
            Self::Number(number) => ryu_js::Buffer::new().format(*number).into(),
            Self::String(text) => format!("'{}'", excerpt(text)),
            Self::Vector(vector) => format!("a vec{}", vector.size),
            Self::RegExp(_) => "a regular expression".into(),
            Self::Json(json) if json.is_object() => "an object".into(),
            Self::Array(_) | Self::Json(_) => "an array".into(),
        }
    }
}

/// The error for operands of the wrong types.
#[cold]
pub fn mismatch<'v, 'a: 'v>(name: &str, needs: &str, given: impl IntoIterator<Item = &'v Value<'a>>) -> String {
    let given: Vec<_> = given.into_iter().map(Value::describe).collect();
    format!("`{name}` needs {needs}, but got {}", given.join(" and "))
}

fn append(text: &mut String, piece: &str, budget: &Budget) -> Result<(), String> {
    if text.len() + piece.len() > STRING_BYTES {
        return Err(format!("a string grows past {} MiB", STRING_BYTES >> 20));
    }
    budget.spend(piece.len()).map(|()| text.push_str(piece))
}

fn append_list<'a>(
    text: &mut String,
    [open, close]: [&str; 2],
    items: impl Iterator<Item = Value<'a>>,
    budget: &Budget,
) -> Result<(), String> {
    append(text, open, budget)?;
    for (index, item) in items.enumerate() {
        append(text, if index == 0 { "" } else { ", " }, budget)?;
        item.append_to(text, budget)?;
    }
    append(text, close, budget)
}

fn weight(json: &Json) -> usize {
    let contents = match json {
        Json::String(text) => text.len(),
        Json::Array(items) => items.iter().map(weight).sum(),
        Json::Object(members) => members.iter().map(|(name, member)| name.len() + weight(member)).sum(),
        _ => 0,
    };
    STEPS_PER_JSON_VALUE + contents
}

/// Whole numbers are written without `.0`.
fn number_to_json(number: f64) -> Json {
    if number.fract() == 0.0 && number.abs() < 2f64.powi(53) { (number as i64).into() } else { number.into() }
}

/// JavaScript's white space, as ranges.
pub const SPACES: &[(char, char)] = &[
    ('\t', '\r'),
    (' ', ' '),
    ('\u{a0}', '\u{a0}'),
    ('\u{1680}', '\u{1680}'),
    ('\u{2000}', '\u{200a}'),
    ('\u{2028}', '\u{2029}'),
    ('\u{202f}', '\u{202f}'),
    ('\u{205f}', '\u{205f}'),
    ('\u{3000}', '\u{3000}'),
    ('\u{feff}', '\u{feff}'),
];

fn string_to_number(text: &str) -> f64 {
    let text = text.trim_matches(|c| SPACES.iter().any(|&(first, last)| (first..=last).contains(&c)));
    let in_radix = |radix: u32| {
        let append = |sum: f64, digit: char| Some(sum * f64::from(radix) + f64::from(digit.to_digit(radix)?));
        text[2..].chars().try_fold(0.0, append)
    };
    let number = match text.as_bytes() {
        [] => Some(0.0),
        [b'0', b'x' | b'X', _, ..] => in_radix(16),
        [b'0', b'o' | b'O', _, ..] => in_radix(8),
        [b'0', b'b' | b'B', _, ..] => in_radix(2),
        // Rust would also take `inf`, in any case.
        _ if text.contains(['n', 'N']) && !text.ends_with("Infinity") => None,
        _ => text.parse().ok(),
    };
    number.unwrap_or(f64::NAN)
}
