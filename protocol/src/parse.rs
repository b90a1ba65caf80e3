//! Strict deserialisation whose errors name the field.

use std::fmt;
use std::marker::PhantomData;

use schemars::Schema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};

use crate::Problem;

/// Serde errors are text alone, so a path found inside a tagged object travels at the start of the message.
const PATH_MARK: char = '\u{1}';

/// Reads a JSON object as `T`. `whole` names it in errors that concern no one member.
pub fn parse<T: DeserializeOwned>(whole: &str, value: &Value) -> Result<T, Problem> {
    locate(value).map_err(|(path, cause)| Problem::invalid(if path.is_empty() { whole } else { &path }, cause))
}

fn locate<T: DeserializeOwned>(value: &Value) -> Result<T, (String, String)> {
    serde_path_to_error::deserialize(value).map(|Members(inner)| inner).map_err(|error| {
        let outer = if error.path().iter().len() == 0 { String::new() } else { error.path().to_string() };
        explain(&outer, &error.inner().to_string())
    })
}

/// The path and the cause of an error in the value at `outer`.
pub(crate) fn explain(outer: &str, message: &str) -> (String, String) {
    let missing = message.strip_prefix("missing field `").map(|name| (name.trim_end_matches('`'), "is required"));
    let nested = message.strip_prefix(PATH_MARK).and_then(|rest| rest.split_once(PATH_MARK));
    let (inner, cause) = missing.or(nested).unwrap_or(("", message));
    let dot = if outer.is_empty() || inner.is_empty() { "" } else { "." };
    (format!("{outer}{dot}{inner}"), cause.replacen("unknown field", "unknown member", 1))
}

/// An error about `member` of the value being read.
pub(crate) fn error_at<E: Error>(member: &str, cause: impl fmt::Display) -> E {
    E::custom(format!("{PATH_MARK}{member}{PATH_MARK}{cause}"))
}

/// Reads a part that was buffered, keeping the path to any error.
pub(crate) fn nested<T: DeserializeOwned, E: Error>(value: &Value) -> Result<T, E> {
    locate(value).map_err(|(path, cause)| error_at(&path, cause))
}

/// Takes a JSON object only: a derived struct would also take an array of its fields.
struct Members<T>(T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Members<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        object(deserializer).map(Self)
    }
}

pub(crate) fn object<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    struct ObjectVisitor<T>(PhantomData<T>);
    impl<'de, T: Deserialize<'de>> Visitor<'de> for ObjectVisitor<T> {
        type Value = T;
        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }
        fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
            T::deserialize(MapAccessDeserializer::new(map))
        }
    }
    deserializer.deserialize_map(ObjectVisitor(PhantomData))
}

pub(crate) fn optional_object<'de, T: Deserialize<'de>, D: Deserializer<'de>>(d: D) -> Result<Option<T>, D::Error> {
    Ok(Option::deserialize(d)?.map(|Members(inner)| inner))
}

/// Splits an object into its `type` and its other members.
pub(crate) fn split_type<'de, D: Deserializer<'de>>(
    deserializer: D,
    default: Option<&str>,
) -> Result<(String, Value), D::Error> {
    let mut members: Map<String, Value> = object(deserializer)?;
    match (members.shift_remove("type"), default) {
        (Some(Value::String(name)), _) => Ok((name, members.into())),
        (None, Some(name)) => Ok((name.to_owned(), members.into())),
        (None, None) => Err(error_at("type", "is required")),
        (Some(_), _) => Err(error_at("type", "must be a string")),
    }
}

/// The schema of one variant of a `tagged!` enum.
pub(crate) fn with_type(mut members: Schema, name: &str, is_default: bool) -> Schema {
    let object = members.ensure_object();
    object.entry("properties").or_insert_with(|| json!({}))["type"] = json!({"const": name});
    if let Some(required) = object.entry("required").or_insert_with(|| json!([])).as_array_mut().filter(|_| !is_default)
    {
        required.push("type".into());
    }
    members
}

/// Gives a `tagged!` enum its JSON Schema.
macro_rules! tagged_schema {
    ($name:ident, $default:expr, $($tag:literal => $body:ty),+) => {
        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let variants = [$($crate::parse::with_type(<$body>::json_schema(generator), $tag, $default == Some($tag))),+];
                schemars::json_schema!({"oneOf": variants})
            }
        }
    };
}
pub(crate) use tagged_schema;

/// An enum whose variant is chosen by the member `type`. Serde's own tagging loses the path to an error.
macro_rules! tagged {
    (described $name:ident, default $default:expr, { $($tag:literal => $variant:ident($body:ty)),+ $(,)? }) => {
        tagged!($name, default $default, { $($tag => $variant($body)),+ });
        $crate::parse::tagged_schema!($name, $default, $($tag => $body),+);
    };
    ($(#[$meta:meta])* $name:ident, default $default:expr, { $($tag:literal => $variant:ident($body:ty)),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq)]
        pub enum $name {
            $($variant($body)),+
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let (name, members) = $crate::parse::split_type(deserializer, $default)?;
                match name.as_str() {
                    $($tag => $crate::parse::nested(&members).map(Self::$variant),)+
                    _ => Err($crate::parse::error_at(
                        "type",
                        format!("{name:?} is not supported; this version has {}", [$($tag),+].join(", ")),
                    )),
                }
            }
        }
    };
}
pub(crate) use tagged;
