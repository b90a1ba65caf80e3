//! The HTTP headers that go with a source's `url`.

use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

const MAX_HEADERS: usize = 32;
const MAX_BYTES: usize = 16 << 10;
/// These would change what is asked for, or how it is carried. A name that ends in `-` is a prefix.
const RESERVED: &str =
    "accept-encoding connection content- expect host if- keep-alive proxy- range te trailer transfer-encoding upgrade";

/// Sorted, with names in lower case. Neither errors nor `Debug` show a value.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Headers(Option<Arc<[(String, String)]>>);

impl Headers {
    pub fn pairs(&self) -> Option<Arc<[(String, String)]>> {
        self.0.clone()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

fn pair(name: &str, value: &Value) -> Result<(String, String), String> {
    if name.is_empty() || !name.bytes().all(|c| c.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&c)) {
        // It may be a whole line, with its value.
        return Err("a header's name may hold no space, colon or other separator".into());
    }
    let lower = name.to_ascii_lowercase();
    if RESERVED.split(' ').any(|own| lower == own || own.ends_with('-') && lower.starts_with(own)) {
        return Err(format!("{name} cannot be set"));
    }
    let is_printable = |text: &&str| text.bytes().all(|c| matches!(c, b' '..=b'~' | b'\t'));
    let value = value.as_str().map(str::trim).filter(is_printable);
    Ok((lower, value.ok_or_else(|| format!("{name} must be a string of printable ASCII"))?.into()))
}

impl<'de> Deserialize<'de> for Headers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let members = match Value::deserialize(deserializer)? {
            Value::Object(members) => members,
            Value::Null => return Ok(Self(None)),
            _ => return Err(Error::custom("must be an object of names and values")),
        };
        let pairs = members.iter().take(MAX_HEADERS + 1).map(|(name, value)| pair(name, value));
        let mut pairs = pairs.collect::<Result<Vec<_>, _>>().map_err(Error::custom)?;
        let bytes: usize = pairs.iter().map(|(name, value)| name.len() + value.len()).sum();
        if pairs.len() > MAX_HEADERS || bytes > MAX_BYTES {
            return Err(Error::custom(format!("may be {MAX_HEADERS} at most, of {} KiB in all", MAX_BYTES >> 10)));
        }
        pairs.sort_unstable();
        match pairs.array_windows().find(|[a, b]| a.0 == b.0) {
            Some([(name, _), _]) => Err(Error::custom(format!("{name} is given twice"))),
            None => Ok(Self((!pairs.is_empty()).then(|| pairs.into()))),
        }
    }
}

impl std::fmt::Debug for Headers {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.0.iter().flat_map(|pairs| pairs.iter().map(|(name, _)| name))).finish()
    }
}

impl JsonSchema for Headers {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Headers".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "Sent with each request to the origin of `url`, and to no other.",
            "type": "object", "additionalProperties": {"type": "string"}, "maxProperties": MAX_HEADERS,
        })
    }
}
