//! Objects are made of parts that several types share, whose members lie side by side. Serde's own flattening would
//! lose the path to an error, and could not refuse an unknown member.

use std::borrow::Cow;
use std::fmt;

use schemars::{Schema, SchemaGenerator, json_schema};
use serde::de::value::{Error as Probed, MapDeserializer};
use serde::de::{DeserializeOwned, Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::parse::{error_at, nested, object, with_type};

pub(crate) type Part = fn(&mut SchemaGenerator) -> Schema;

pub(crate) struct Members<'a> {
    all: Vec<(Name<'a>, &'a RawValue)>,
    known: Vec<&'static [&'static str]>,
    /// Otherwise an error says little, and a member that is given twice is one.
    explains: bool,
}

#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Members<'a> {
    /// `text` is a JSON object.
    pub(crate) fn of<E: Error>(text: &'a str) -> Result<Self, E> {
        let all = serde_json::Deserializer::from_str(text).deserialize_map(Listing).map_err(E::custom)?;
        Ok(Self { all, known: Vec::with_capacity(8), explains: true })
    }

    /// For a first try.
    pub(crate) fn hastily(self) -> Self {
        Self { explains: false, ..self }
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.all.iter().map(|(name, value)| (&*name.0, value.get()))
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.texts().any(|(own, _)| own == name)
    }

    pub(crate) fn type_name<E: Error>(&mut self) -> Result<Cow<'a, str>, E> {
        self.known.push(&["type"]);
        let mut texts = self.texts().filter(|(name, _)| *name == "type").map(|(_, text)| text);
        let text = texts.next().ok_or_else(|| error_at("type", "is required"))?;
        let name = serde_json::from_str::<Name>(text).ok().filter(|_| texts.next().is_none());
        Ok(name.ok_or_else(|| error_at("type", "must be a string"))?.0)
    }

    /// Reads the members that the struct `T` has.
    pub(crate) fn part<T: DeserializeOwned, E: Error>(&mut self) -> Result<T, E> {
        let mut names: &[&str] = &[];
        let _ = T::deserialize(Probe(&mut names));
        self.known.push(names);
        let own = || self.all.iter().map(|(name, value)| (&*name.0, *value)).filter(|(name, _)| names.contains(name));
        // Tracking the path is slow, so it is done only once there is an error to explain.
        T::deserialize(MapDeserializer::<_, serde_json::Error>::new(own())).or_else(|error| {
            self.explains.then_some(()).ok_or_else(|| E::custom(error))?;
            let tree = Value::deserialize(MapDeserializer::<_, serde_json::Error>::new(own())).map_err(E::custom)?;
            nested(&tree)
        })
    }

    pub(crate) fn finish<E: Error>(self) -> Result<(), E> {
        let known = || self.known.iter().copied().flatten();
        match self.texts().find(|(name, _)| !known().any(|other| other == name)) {
            None => Ok(()),
            Some((name, _)) => Err(error_at(
                name,
                format!("unknown member, expected one of {}", Vec::from_iter(known().copied()).join(", ")),
            )),
        }
    }
}

/// The JSON of an object that is not to be had as text.
pub(crate) fn text_of<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(Value::Object(object(deserializer)?).to_string())
}

struct Listing;

impl<'de> Visitor<'de> for Listing {
    type Value = Vec<(Name<'de>, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut all = Vec::with_capacity(8);
        while let Some(member) = map.next_entry()? {
            all.push(member);
        }
        Ok(all)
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
