//! One of a scene's objects, both as it was read and as it was written.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use serde::de::IgnoredAny;
use serde::ser::Error;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::moving::moved;
use super::text::{DEEPEST, TREE_VALUE_BYTES, is_too_deep, read_size};
use crate::merge::merge_object;
use crate::object::members::Members;
use crate::object::{Kind, Shape};
use crate::parse::{explain, object};
use crate::{Object, Problem};

/// Stands in the text for a vector object's `data`, which is too large to keep twice or to read again for a patch.
const DATA_MARK: Value = Value::Bool(true);

#[derive(Debug)]
pub struct Entry {
    pub id: Arc<str>,
    pub object: Object,
    /// What the engine has made of it, which lasts as long as it is unchanged.
    pub made: OnceLock<Box<dyn Any + Send + Sync>>,
    /// Compact JSON, which is far smaller than a tree of values.
    text: Box<str>,
    /// About what it takes in memory, apart from its `data`; and what that takes.
    bytes: [usize; 2],
}

impl Entry {
    /// `text` is compact.
    pub(super) fn new(id: Arc<str>, text: Box<str>) -> Result<Self, Problem> {
        let malformed = |cause| Problem::new(400, format!("objects.{id}: bad JSON: {cause}"));
        if is_too_deep(&text) {
            return Err(malformed(format!("it has over {DEEPEST} levels")));
        }
        if let Ok(members) = Members::of::<serde_json::Error>(&text)
            && !members.has("data")
            && let Ok((object, bytes)) = read_members(members.hastily())
        {
            return Ok(Self::of(id, object, text, [bytes, 0]));
        }
        // Of a member that is given twice, only the last is in a tree of values.
        let mut json = serde_json::from_str(&text).map_err(|error: serde_json::Error| {
            // The place would be that in the compact text.
            malformed(error.to_string().split(" at line").take(1).collect())
        })?;
        let data = take_data(&mut json);
        Self::read(id, &json, data)
    }

    /// `old` is the entry that `patch` is merged into, if there is one.
    pub(super) fn patched(id: Arc<str>, old: Option<&Self>, patch: &mut Value) -> Result<Self, Problem> {
        if let Some(old) = old
            && let Some((object, text)) = moved(&old.object, &old.text, patch)
        {
            return Ok(Self { id, object, made: OnceLock::new(), text: text.as_str().into(), bytes: old.bytes });
        }
        let data = take_data(patch).or_else(|| Some((old?.data()?.clone(), old?.bytes[1])));
        let mut json = old.map_or(Value::Null, Self::marked_json);
        merge_object(&mut json, patch);
        Self::read(id, &json, data)
    }

    fn read(id: Arc<str>, json: &Value, data: Option<(Arc<Value>, usize)>) -> Result<Self, Problem> {
        let text = serde_json::to_string(json).expect("plain data serialises");
        let members = object::<IgnoredAny, _>(json).and_then(|_| Members::of(&text));
        let (mut object, bytes) = members.and_then(read_members).map_err(|error| {
            let (path, cause) = explain(&format!("objects.{id}"), &error.to_string());
            Problem::invalid(&path, cause)
        })?;
        let mut data_bytes = 0;
        if let Kind::Vector(_, vector, _) = &mut object.kind
            && let (Some(mark), Some(data)) = (&mut vector.data, data)
        {
            (*mark, data_bytes) = data;
        }
        // It is copied to size: shrinking would riddle the heap.
        Ok(Self::of(id, object, text.as_str().into(), [bytes, data_bytes]))
    }

    fn of(id: Arc<str>, object: Object, text: Box<str>, [members, data]: [usize; 2]) -> Self {
        let bytes = size_of::<Self>() + size_of::<Shape>() + 128 + id.len() + text.len() + members;
        Self { id, object, made: OnceLock::new(), text, bytes: [bytes, data] }
    }

    pub(crate) fn type_name(&self) -> String {
        #[derive(Deserialize)]
        struct Typed {
            r#type: String,
        }
        serde_json::from_str::<Typed>(&self.text).expect("every object has a type").r#type
    }

    pub(super) fn byte_size(&self) -> usize {
        self.bytes[0] + self.bytes[1]
    }

    pub(super) fn is_written_as(&self, other: &Self) -> bool {
        let have_one_data = match (self.data(), other.data()) {
            (Some(own), Some(others)) => Arc::ptr_eq(own, others) || own == others,
            (own, others) => own.is_none() && others.is_none(),
        };
        self.text == other.text && have_one_data
    }

    pub(super) fn is_just(&self, text: &str) -> bool {
        self.data().is_none() && *self.text == *text
    }

    /// Whatever the order of their members, and however their numbers and strings are spelt.
    pub(super) fn says_the_same_as(&self, other: &Self) -> bool {
        self.is_written_as(other) || self.object == other.object && self.marked_json() == other.marked_json()
    }

    fn data(&self) -> Option<&Arc<Value>> {
        if let Kind::Vector(_, vector, _) = &self.object.kind { vector.data.as_ref() } else { None }
    }

    fn marked_json(&self) -> Value {
        serde_json::from_str(&self.text).expect("all of it has been read")
    }
}

impl Serialize for Entry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some(data) = self.data() else {
            return serde_json::from_str::<&RawValue>(&self.text).map_err(S::Error::custom)?.serialize(serializer);
        };
        let members: Map<String, Value> = serde_json::from_str(&self.text).map_err(S::Error::custom)?;
        serializer.collect_map(members.iter().map(|(name, value)| (name, if name == "data" { &**data } else { value })))
    }
}

/// Also gives about what the members take.
fn read_members(members: Members) -> Result<(Object, usize), serde_json::Error> {
    let bytes = members.texts().map(|(name, text)| read_size(name, text)).sum();
    Ok((Object::read(members)?, bytes))
}

/// Leaves a mark in its place, and gives it with its size.
fn take_data(json: &mut Value) -> Option<(Arc<Value>, usize)> {
    let data = std::mem::replace(json.get_mut("data").filter(|data| !data.is_null())?, DATA_MARK);
    let bytes = tree_size(&data);
    Some((Arc::new(data), bytes))
}

fn tree_size(value: &Value) -> usize {
    TREE_VALUE_BYTES
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(tree_size).sum(),
            Value::Object(members) => {
                members.iter().map(|(name, item)| TREE_VALUE_BYTES + name.len() + tree_size(item)).sum()
            }
            _ => 0,
        }
}
