//! The language's values, and their members.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

use serde_json::Value as Json;

use crate::limits::Budget;
use crate::regexp::RegExp;
use crate::vector::Vector;

#[derive(Debug, Clone)]
pub enum Value<'a> {
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    String(Cow<'a, str>),
    Vector(Vector),
    /// One that an expression made.
    Array(Held<'a, [Value<'a>]>),
    /// A feature's array or object.
    Json(Held<'a, Json>),
    RegExp(Held<'a, RegExp>),
}

/// Constants are lent, so that threads do not contend for their reference counts.
#[derive(Debug)]
pub enum Held<'a, T: ?Sized> {
    Lent(&'a T),
    Shared(Arc<T>),
}

impl<T: ?Sized> Clone for Held<'_, T> {
    fn clone(&self) -> Self {
        match self {
            Self::Lent(lent) => Self::Lent(lent),
            Self::Shared(shared) => Self::Shared(shared.clone()),
        }
    }
}

impl<T: ?Sized> Deref for Held<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        match self {
            Self::Lent(lent) => lent,
            Self::Shared(shared) => shared,
        }
    }
}

impl<'a> Value<'a> {
    /// Of 2 to 4 components. One gives a number, and any other count an array.
    #[inline]
    pub fn vector(components: &[f64]) -> Self {
        match components.len() {
            1..=4 => Vector::new(components).into(),
            _ => Self::Array(Held::Shared(components.iter().copied().map(Self::Number).collect())),
        }
    }

    #[inline]
    pub fn from_json(json: &'a Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => Self::Number(number.as_f64().unwrap_or(f64::NAN)),
            Json::String(text) => Self::String(Cow::Borrowed(text)),
            Json::Array(_) | Json::Object(_) => Self::Json(Held::Lent(json)),
        }
    }

    pub fn from_owned_json(json: Json) -> Self {
        match json {
            Json::String(text) => Self::String(Cow::Owned(text)),
            Json::Array(_) | Json::Object(_) => Self::Json(Held::Shared(Arc::new(json))),
            scalar => Value::from_json(&scalar).to_static(),
        }
    }

    /// A copy that allocates nothing.
    #[inline]
    pub fn borrowed(&self) -> Value<'_> {
        match self {
            Self::Undefined => Value::Undefined,
            Self::Null => Value::Null,
            Self::Bool(flag) => Value::Bool(*flag),
            Self::Number(number) => Value::Number(*number),
            Self::String(text) => Value::String(Cow::Borrowed(text)),
            Self::Vector(vector) => Value::Vector(*vector),
            Self::Array(items) => Value::Array(Held::Lent(items)),
            Self::Json(json) => Value::Json(Held::Lent(json)),
            Self::RegExp(regexp) => Value::RegExp(Held::Lent(regexp)),
        }
    }

    pub(crate) fn to_static(&self) -> Value<'static> {
        match self {
            Self::Undefined => Value::Undefined,
            Self::Null => Value::Null,
            Self::Bool(flag) => Value::Bool(*flag),
            Self::Number(number) => Value::Number(*number),
            Self::String(text) => Value::String(Cow::Owned(text.to_string())),
            Self::Vector(vector) => Value::Vector(*vector),
            Self::Array(items) => Value::Array(Held::Shared(items.iter().map(Self::to_static).collect())),
            Self::Json(json) => Value::Json(Held::Shared(Arc::new(Json::clone(json)))),
            Self::RegExp(regexp) => Value::RegExp(Held::Shared(Arc::new(RegExp::clone(regexp)))),
        }
    }

    #[inline]
    pub(crate) fn is_nullish(&self) -> bool {
        matches!(self, Self::Undefined | Self::Null)
    }

    pub(crate) fn array_length(&self) -> Option<usize> {
        match self {
            Self::Array(items) => Some(items.len()),
            Self::Json(json) => json.as_array().map(Vec::len),
            _ => None,
        }
    }

    pub(crate) fn element(&self, index: usize) -> Value<'_> {
        let element = match self {
            Self::Array(items) => items.get(index).map(Self::borrowed),
            Self::Json(json) => json.get(index).map(Value::from_json),
            _ => None,
        };
        element.unwrap_or(Value::Undefined)
    }

    /// `self[key]`, which is undefined wherever there is no such member.
    pub(crate) fn member(&self, key: &Value, budget: &Budget) -> Result<Self, String> {
        let key = match key {
            Value::Number(number) => Key::Number(*number),
            Value::String(name) => budget.spend(name.len()).map(|()| Key::Name(name))?,
            other => Key::Name(&other.to_text(budget)?),
        };
        if let (Key::Name("length"), Some(length)) = (key, self.array_length()) {
            return Ok(Self::Number(length as f64));
        }
        let member = match self {
            Self::Vector(vector) => {
                let lane = if let Key::Name(name) = key { Vector::lane_named(name) } else { key.index() };
                lane.and_then(|lane| vector.components().get(lane)).copied().map(Self::Number)
            }
            Self::Array(Held::Lent(items)) => key.index().and_then(|index| items.get(index)).map(Self::borrowed),
            Self::Array(Held::Shared(items)) => key.index().and_then(|index| items.get(index)).cloned(),
            Self::Json(Held::Lent(json)) => key.find_in(json).map(Self::from_json),
            Self::Json(Held::Shared(json)) => key.find_in(json).cloned().map(Self::from_owned_json),
            Self::String(text) => budget.spend(text.len()).map(|()| string_member(text, key))?,
            _ => None,
        };
        Ok(member.unwrap_or(Self::Undefined))
    }
}

#[derive(Clone, Copy)]
enum Key<'a> {
    Number(f64),
    Name(&'a str),
}

impl Key<'_> {
    fn index(self) -> Option<usize> {
        match self {
            Self::Number(number) => Some(number as usize).filter(|&index| index as f64 == number),
            Self::Name(name) => name.parse().ok().filter(|_| name == "0" || !name.starts_with(['0', '+'])),
        }
    }

    fn find_in(self, json: &Json) -> Option<&Json> {
        match self {
            _ if json.is_array() => json.get(self.index()?),
            Self::Number(number) => json.get(ryu_js::Buffer::new().format(number)),
            Self::Name(name) => json.get(name),
        }
    }
}

/// JavaScript measures strings in UTF-16.
fn string_member(text: &str, key: Key) -> Option<Value<'static>> {
    if let Key::Name("length") = key {
        return Some(Value::Number(text.encode_utf16().count() as f64));
    }
    let unit = text.encode_utf16().nth(key.index()?)?;
    Some(Value::String(String::from_utf16_lossy(&[unit]).into()))
}
