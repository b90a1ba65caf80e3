//! A scene's objects, in a map whose copies share all that they have in common.

mod entry;
mod families;
mod moving;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use imbl::OrdMap;
use imbl::ordmap::DiffItem;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

pub use entry::Entry;
use families::Families;

use crate::Problem;
use crate::object::Kind;

/// Cheap to clone. Entries that a patch does not change keep their `Arc`.
#[derive(Debug, Clone, Default)]
pub struct Objects {
    entries: OrdMap<Arc<str>, Shared>,
    families: Families,
    byte_size: usize,
}

/// Equal only to itself.
#[derive(Debug, Clone)]
struct Shared(Arc<Entry>);

impl PartialEq for Shared {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Objects {
    pub fn get(&self, id: &str) -> Option<&Arc<Entry>> {
        self.entries.get(id).map(|shared| &shared.0)
    }

    /// In the order of their ids, so that the order in a document never reaches the picture.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.entries.values().map(|shared| &shared.0)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Those added or changed, in time proportional to the changes.
    pub fn changed_since<'a>(&'a self, old: &'a Self) -> impl Iterator<Item = &'a Arc<Entry>> {
        self.differences_from(old).filter_map(|[_, new]| new)
    }

    /// Each entry as it was and as it is, where those differ. One that was added or removed lacks a side.
    pub fn differences_from<'a>(&'a self, old: &'a Self) -> impl Iterator<Item = [Option<&'a Arc<Entry>>; 2]> {
        old.entries.diff(&self.entries).map(|difference| match difference {
            DiffItem::Add(_, new) => [None, Some(&new.0)],
            DiffItem::Update { old: (_, old), new: (_, new) } => [Some(&old.0), Some(&new.0)],
            DiffItem::Remove(_, old) => [Some(&old.0), None],
        })
    }

    /// What an object's id names, or `<object id>/<entity id>` in a vector object: the object, and the entity's id.
    pub fn named<'a>(&self, name: &'a str) -> Option<(&Arc<Entry>, Option<&'a str>)> {
        let in_file = |(slash, _)| {
            let file = self.get(&name[..slash]).filter(|entry| matches!(entry.object.kind, Kind::Vector(..)))?;
            Some((file, Some(&name[slash + 1..])))
        };
        self.get(name).map(|entry| (entry, None)).or_else(|| name.match_indices('/').find_map(in_file))
    }

    /// About what they take in memory.
    pub fn byte_size(&self) -> usize {
        self.byte_size
    }

    /// Just those of `all`.
    pub(crate) fn replaced(&self, all: Map<String, Value>) -> Result<Self, Problem> {
        let mut edit = Edit::of(self);
        self.iter().filter(|old| !all.contains_key(&*old.id)).for_each(|old| edit.set(Some(old), None));
        for (id, json) in all {
            let old = self.get(&id);
            let new = Entry::new(shared_id(old, &id), json)?;
            if !old.is_some_and(|old| old.says_the_same_as(&new)) {
                edit.set(old, Some(new));
            }
        }
        edit.finish()
    }

    pub(crate) fn patched(&self, mut patches: Map<String, Value>) -> Result<Self, Problem> {
        let mut edit = Edit::of(self);
        // They are freed together at the end, so that lasting entries are not scattered among their holes.
        for (id, patch) in &mut patches {
            let old = self.get(id);
            if patch.is_null() {
                edit.set(old, None);
                continue;
            }
            let new = Entry::patched(shared_id(old, id), old.map(|old| &**old), patch)?;
            if !old.is_some_and(|old| old.is_written_as(&new)) {
                edit.set(old, Some(new));
            }
        }
        edit.finish()
    }
}

fn shared_id(old: Option<&Arc<Entry>>, id: &str) -> Arc<str> {
    old.map_or_else(|| id.into(), |old| old.id.clone())
}

/// Whether they are written alike. It stops at the first difference, and passes over what they share.
impl PartialEq for Objects {
    fn eq(&self, other: &Self) -> bool {
        self.differences_from(other).all(|pair| matches!(pair, [Some(old), Some(new)] if old.is_written_as(new)))
    }
}

impl Serialize for Objects {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|entry| (&entry.id, entry)))
    }
}

/// Changes under way. Groups are checked at the end, so their order does not matter.
struct Edit {
    objects: Objects,
    regrouped: Vec<Arc<str>>,
}

impl Edit {
    fn of(objects: &Objects) -> Self {
        Self { objects: objects.clone(), regrouped: Vec::new() }
    }

    fn set(&mut self, old: Option<&Arc<Entry>>, new: Option<Entry>) {
        let (Objects { entries, families, byte_size }, old) = (&mut self.objects, old.map(|old| &**old));
        let Some(id) = old.or(new.as_ref()).map(|entry| entry.id.clone()) else { return };
        *byte_size = *byte_size + new.as_ref().map_or(0, Entry::byte_size) - old.map_or(0, Entry::byte_size);
        if families.follow(old, new.as_ref()) {
            self.regrouped.push(id.clone());
        }
        match new {
            Some(new) => entries.insert(id, Shared(Arc::new(new))),
            None => entries.remove(&id),
        };
    }

    fn finish(self) -> Result<Objects, Problem> {
        self.regrouped.iter().try_for_each(|id| families::check(&self.objects, id))?;
        Ok(self.objects)
    }
}
