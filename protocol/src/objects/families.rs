//! Which objects each group has, so that the rules of `parent` can be checked without a search.

use std::sync::Arc;

use imbl::OrdSet;

use super::{Entry, Objects};
use crate::Problem;
use crate::object::Kind;

/// Groups above any one object.
const MAX_DEPTH: usize = 16;

/// A group's own groups sort before its other members.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Membership {
    group: Arc<str>,
    is_leaf: bool,
    member: Arc<str>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Families(OrdSet<Membership>);

fn is_group(entry: &Entry) -> bool {
    matches!(entry.object.kind, Kind::Group(_))
}

fn membership(entry: &Entry) -> Option<Membership> {
    Some(Membership { group: entry.object.common.parent.clone()?, is_leaf: !is_group(entry), member: entry.id.clone() })
}

impl Families {
    /// True if the change may have broken a rule.
    pub(super) fn follow(&mut self, old: Option<&Entry>, new: Option<&Entry>) -> bool {
        let [before, after] = [old, new].map(|entry| entry.and_then(membership));
        if before == after {
            return old.is_some_and(is_group) && !new.is_some_and(is_group);
        }
        before.iter().for_each(|before| _ = self.0.remove(before));
        self.0.extend(after);
        true
    }

    fn of<'a>(&'a self, group: &'a Arc<str>) -> impl Iterator<Item = &'a Membership> {
        let first = Membership { group: group.clone(), is_leaf: false, member: Arc::default() };
        self.0.range(first..).take_while(move |membership| membership.group == *group)
    }

    /// The levels of members below a group that is in no cycle, counted no further than `most` and one.
    fn height(&self, group: &Arc<str>, most: usize) -> usize {
        let mut height = 0;
        for Membership { is_leaf, member, .. } in self.of(group) {
            if *is_leaf || most == 0 {
                return height.max(1);
            }
            height = height.max(1 + self.height(member, most - 1));
        }
        height
    }
}

/// Checks the rules around an id whose place in the groups has changed.
pub(super) fn check(objects: &Objects, id: &Arc<str>) -> Result<(), Problem> {
    let (entry, families) = (objects.get(id), &objects.families);
    let refusal = |id: &str, cause: String| Err(Problem::invalid(&format!("objects.{id}.parent"), cause));
    if !entry.is_some_and(|entry| is_group(entry))
        && let Some(Membership { member, .. }) = families.of(id).next()
    {
        return refusal(member, format!("the scene would have no group {id:?}"));
    }
    let Some(mut entry) = entry else { return Ok(()) };
    let mut depth = 0;
    while let Some(parent) = entry.object.common.parent.as_ref().filter(|_| depth <= MAX_DEPTH) {
        if parent == id && objects.get(id).is_some_and(|own| is_group(own)) {
            return refusal(id, "makes the group a member of itself".into());
        }
        let Some(group) = objects.get(parent).filter(|group| is_group(group)) else {
            return refusal(&entry.id, format!("the scene would have no group {parent:?}"));
        };
        (entry, depth) = (group, depth + 1);
    }
    if depth > MAX_DEPTH || depth + families.height(id, MAX_DEPTH - depth) > MAX_DEPTH {
        return refusal(id, format!("nests groups more than {MAX_DEPTH} deep"));
    }
    Ok(())
}
