//! A scene's objects, in a map whose copies share all that they have in common.

mod entry;
mod families;
mod moving;
mod recent;
#[cfg(test)]
mod tests;
mod text;

use std::sync::Arc;

use imbl::OrdMap;
use imbl::ordmap::DiffItem;
use rayon::prelude::*;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

pub use entry::Entry;
use families::Families;

use crate::Problem;
use crate::object::Kind;
use crate::sent::Texts;

/// Fewer than twice this many objects are read on the thread that has them.
const READ_TOGETHER: usize = 256;

/// Cheap to clone. Entries that a patch does not change keep their `Arc`.
#[derive(Debug, Clone, Default)]
pub struct Objects {
    entries: Entries,
    /// As they were first read, until an edit. Other documents may take entries from them meanwhile.
    offered: Option<Arc<Entries>>,
    families: Families,
    byte_size: usize,
    shape_count: usize,
}

type Entries = OrdMap<Arc<str>, Shared>;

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

    pub fn are_all_shapes(&self) -> bool {
        self.shape_count == self.len()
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
    pub(crate) fn replaced(&self, all: Texts) -> Result<Self, Problem> {
        let mut edit = Edit::of(self);
        self.iter().filter(|old| !all.contains_key(&*old.id)).for_each(|old| edit.set(Some(old), None));
        let is_many = self.is_empty() && all.len() >= READ_TOGETHER;
        let others = all.keys().next().filter(|_| is_many).and_then(|id| recent::with(id));
        let read = |(id, text): (String, Box<RawValue>)| {
            let text = text::compact(text.into());
            let (old, other) = (self.get(&id), others.as_ref().and_then(|others| others.get(&*id)));
            let new = match other.filter(|other| other.0.is_just(&text)) {
                Some(same) => same.0.clone(),
                None => Arc::new(Entry::new(shared_id(old, &id), text)?),
            };
            Ok((!old.is_some_and(|old| old.says_the_same_as(&new))).then_some((old, Some(new))))
        };
        edit.set_each(all, read)?;
        let objects = edit.finish()?;
        Ok(Self { offered: is_many.then(|| recent::offer(&objects.entries)), ..objects })
    }

    pub(crate) fn patched(&self, mut patches: Map<String, Value>) -> Result<Self, Problem> {
        let mut edit = Edit::of(self);
        // They are freed together at the end, so that lasting entries are not scattered among their holes.
        let read = |(id, patch): (&String, &mut Value)| {
            let old = self.get(id);
            if patch.is_null() {
                return Ok(Some((old, None)));
            }
            let new = Entry::patched(shared_id(old, id), old.map(|old| &**old), patch)?;
            Ok((!old.is_some_and(|old| old.says_the_same_as(&new))).then(|| (old, Some(Arc::new(new)))))
        };
        edit.set_each(&mut patches, read)?;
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

/// An entry as it was, and as it is to be.
type Change<'a> = (Option<&'a Arc<Entry>>, Option<Arc<Entry>>);

/// Changes under way. Groups are checked at the end, so their order does not matter.
struct Edit {
    objects: Objects,
    regrouped: Vec<Arc<str>>,
}

impl Edit {
    fn of(objects: &Objects) -> Self {
        Self { objects: objects.clone(), regrouped: Vec::new() }
    }

    /// Many are read on all the cores. The fault that is given is the first in their order.
    fn set_each<'a, T: Send>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        read: impl Fn(T) -> Result<Option<Change<'a>>, Problem> + Send + Sync,
    ) -> Result<(), Problem> {
        let changes: Vec<_> = Vec::from_iter(items).into_par_iter().with_min_len(READ_TOGETHER).map(read).collect();
        changes
            .into_iter()
            .try_for_each(|change| change.map(|own| own.into_iter().for_each(|(old, new)| self.set(old, new))))
    }

    fn set(&mut self, old: Option<&Arc<Entry>>, new: Option<Arc<Entry>>) {
        let (Objects { entries, families, byte_size, shape_count, offered }, old) =
            (&mut self.objects, old.map(|old| &**old));
        let Some(id) = old.or(new.as_deref()).map(|entry| entry.id.clone()) else { return };
        *offered = None;
        *byte_size = *byte_size + new.as_deref().map_or(0, Entry::byte_size) - old.map_or(0, Entry::byte_size);
        let shapes =
            |entry: Option<&Entry>| usize::from(entry.is_some_and(|own| matches!(own.object.kind, Kind::Shape(_))));
        *shape_count = *shape_count + shapes(new.as_deref()) - shapes(old);
        if families.follow(old, new.as_deref()) {
            self.regrouped.push(id.clone());
        }
        match new {
            Some(new) => entries.insert(id, Shared(new)),
            None => entries.remove(&id),
        };
    }

    fn finish(self) -> Result<Objects, Problem> {
        self.regrouped.iter().try_for_each(|id| families::check(&self.objects, id))?;
        Ok(self.objects)
    }
}
