//! Objects are made of parts that several types share, whose members lie side by side. Serde's own flattening would
//! lose the path to an error, and could not refuse an unknown member.

use schemars::{Schema, SchemaGenerator, json_schema};
use serde::de::value::{Error as Probed, MapDeserializer};
use serde::de::{DeserializeOwned, Error, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};
use serde_json::{Map, Value};

use crate::parse::{error_at, nested, with_type};

pub(crate) type Part = fn(&mut SchemaGenerator) -> Schema;

pub(crate) struct Members<'a> {
    all: &'a Map<String, Value>,
    known: Vec<&'static [&'static str]>,
}

impl<'a> Members<'a> {
    pub(crate) fn new(all: &'a Map<String, Value>) -> Self {
        Self { all, known: vec![&["type"]] }
    }

    /// Reads the members that the struct `T` has.
    pub(crate) fn part<T: DeserializeOwned, E: Error>(&mut self) -> Result<T, E> {
        let mut names: &[&str] = &[];
        let _ = T::deserialize(Probe(&mut names));
        self.known.push(names);
        let own = || self.all.iter().filter(|(name, _)| names.contains(&name.as_str()));
        // Tracking the path is slow, so it is done only once there is an error to explain.
        T::deserialize(MapDeserializer::<_, serde_json::Error>::new(own().map(|(name, value)| (name.as_str(), value))))
            .or_else(|_| nested(&own().map(|(name, value)| (name.clone(), value.clone())).collect()))
    }

    pub(crate) fn finish<E: Error>(self) -> Result<(), E> {
        let known = || self.known.iter().copied().flatten();
        match self.all.keys().find(|name| !known().any(|other| other == name)) {
            None => Ok(()),
            Some(name) => Err(error_at(
                name,
                format!("unknown member, expected one of {}", Vec::from_iter(known().copied()).join(", ")),
            )),
        }
    }
}

/// The schema of the type `name`, which has the members of all these parts.
pub(crate) fn schema_of(name: &str, parts: impl Iterator<Item = Part>, generator: &mut SchemaGenerator) -> Schema {
    let (mut properties, mut required) = (Map::new(), Vec::<Value>::new());
    for part in parts.map(|part| part(generator).to_value()) {
        properties.extend(part["properties"].as_object().cloned().unwrap_or_default());
        required.extend(part["required"].as_array().cloned().unwrap_or_default());
    }
    let members =
        json_schema!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    with_type(members, name, false)
}

/// Learns a struct's member names by being asked for it.
struct Probe<'a>(&'a mut &'static [&'static str]);

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Probed;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Probed> {
        Err(Error::custom(""))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Probed> {
        *self.0 = names;
        self.deserialize_any(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
