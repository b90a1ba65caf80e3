//! Reading a body in groups of members.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{Size, Subject};
use crate::sent::Texts;
use crate::{Document, Problem, Sent, parse};

/// A group of members that several calls share. Serde's `flatten` would lose both paths and typos.
pub(super) trait Group: DeserializeOwned {
    const MEMBERS: &[&str];
}

/// A request body, from which groups are taken until nothing is left.
pub(super) struct Body {
    members: Map<String, Value>,
    objects: Option<Texts>,
    known: Vec<&'static str>,
    fault: Option<Problem>,
}

impl Body {
    /// Runs `read`, and reports a typo before the missing member that it causes.
    pub(super) fn read<T>(sent: impl Into<Sent>, read: impl FnOnce(&mut Self) -> Option<T>) -> Result<T, Problem> {
        let Sent { json: Value::Object(members), objects } = sent.into() else {
            return Err(Problem::invalid("body", "must be a JSON object"));
        };
        let mut body = Self { members, objects, known: Vec::new(), fault: None };
        let result = read(&mut body);
        if let Some(name) = body.members.keys().next() {
            return Err(Problem::invalid(name, format!("unknown member, expected one of {}", body.known.join(", "))));
        }
        body.fault.map_or_else(|| Ok(result.expect("a failed read leaves its fault")), Err)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub(super) fn keep<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| _ = self.fault.get_or_insert(problem)).ok()
    }

    pub(super) fn group<T: Group>(&mut self) -> Option<T> {
        self.known.extend(T::MEMBERS);
        let group: Map<_, _> = T::MEMBERS.iter().filter_map(|name| self.members.remove_entry(*name)).collect();
        self.keep(parse("body", &group.into()))
    }

    pub(super) fn document(&mut self) -> Option<Document> {
        self.known.push("scene");
        let json = self.members.remove("scene").unwrap_or(json!({}));
        let document = Document::new(Sent { json, objects: self.objects.take() });
        self.keep(document)
    }

    pub(super) fn subject(&mut self) -> Option<Subject> {
        let (document, size) = (self.document(), self.size());
        Some(Subject { document: document?, size: size?, uploads: None })
    }

    pub(super) fn size(&mut self) -> Option<Size> {
        let size = self.group::<Size>()?;
        self.keep(size.checked())
    }
}
