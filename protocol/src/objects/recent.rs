//! Large sets of objects that are in use. Sessions are often made from one scene, and can then share its entries and all
//! that is made of them, as they share tiles.

use std::sync::{Arc, Mutex, Weak};

use super::Entries;

const MOST: usize = 16;

static OFFERED: Mutex<Vec<Weak<Entries>>> = Mutex::new(Vec::new());

/// It stands for as long as what it gives is held.
pub(super) fn offer(entries: &Entries) -> Arc<Entries> {
    let (held, mut offered) = (Arc::new(entries.clone()), OFFERED.lock().expect("nothing panics under the lock"));
    offered.retain(|other| other.strong_count() > 0);
    offered.truncate(MOST - 1);
    offered.insert(0, Arc::downgrade(&held));
    held
}

/// The latest that has this id.
pub(super) fn with(id: &str) -> Option<Arc<Entries>> {
    let offered = OFFERED.lock().expect("nothing panics under the lock").clone();
    offered.iter().filter_map(Weak::upgrade).find(|entries| entries.contains_key(id))
}
