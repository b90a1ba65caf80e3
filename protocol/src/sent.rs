//! JSON that may hold a scene, as a client sent it.

use std::fmt;

use indexmap::IndexMap;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

/// The JSON of each object, by id.
pub(crate) type Texts = IndexMap<String, Box<RawValue>>;

/// A request or a scene. Objects are most of a large one, and a tree of their values takes longer to make than they do,
/// so they stay as text.
///
/// It can be read only from JSON in which `scene` and `objects` are objects. Any other converts from its `Value`.
#[derive(Debug, Clone)]
pub struct Sent {
    /// The scene's `objects` may have been emptied.
    pub json: Value,
    pub(crate) objects: Option<Texts>,
}

impl From<Value> for Sent {
    fn from(json: Value) -> Self {
        Self { json, objects: None }
    }
}

impl<'de> Deserialize<'de> for Sent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(SentVisitor)
    }
}

struct SentVisitor;

impl<'de> Visitor<'de> for SentVisitor {
    type Value = Sent;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Sent, A::Error> {
        let (mut members, mut objects) = (Map::new(), None);
        while let Some(name) = map.next_key::<String>()? {
            let value = match name.as_str() {
                "scene" => {
                    let scene: Sent = map.next_value()?;
                    objects = scene.objects;
                    scene.json
                }
                "objects" => {
                    objects = Some(map.next_value()?);
                    Map::new().into()
                }
                _ => map.next_value()?,
            };
            members.insert(name, value);
        }
        Ok(Sent { json: members.into(), objects })
    }
}
