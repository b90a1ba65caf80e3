//! One view's claims on the store.

use std::sync::Arc;
use std::time::{Duration, Instant};

use farglobe_fetch::{LoadError, Location};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use rustc_hash::FxHashMap;

use super::{AnyRecipe, Key, Load, Recipe, Sources, Store};

/// Each view has this many loads under way at most, so that all get a turn and the most urgent go first.
const LOADS_AT_ONCE: usize = 48;
/// Each round of loads costs a pass over the scene, so a view of more things than this has a share of the rest under way too.
const MANY_THINGS: usize = 4096;
const ROUNDS_FOR_MANY: usize = 32;
/// After one load ends, how long to let others end too before selecting again.
const GATHER: Duration = Duration::from_millis(2);
/// How often a view starts afresh by itself because a file changed under it.
const MAX_FRESH_STARTS: u32 = 3;

pub enum Slot<T> {
    Ready(Arc<T>),
    Pending,
    Failed(LoadError),
}

impl<T> Slot<T> {
    pub fn ready(self) -> Option<Arc<T>> {
        if let Self::Ready(content) = self { Some(content) } else { None }
    }
}

/// Lower loads sooner.
pub type Urgency = f64;

/// A view makes passes over its scene, asking for what it wants. What it stops asking for is let go.
pub struct Demand {
    store: Arc<Store>,
    /// Content must be known to have been current at this time or later.
    since: Instant,
    /// The id and revision of the session's folder of uploads.
    uploads: Option<(u64, u64)>,
    held: FxHashMap<Key, Held>,
    wanted: Vec<(Urgency, Key)>,
    under_way: Vec<Arc<Load>>,
    credits: Vec<Arc<str>>,
    saw_change: bool,
    fresh_starts: u32,
}

struct Held {
    load: Arc<Load>,
    asked_for: bool,
    known_current: bool,
}

impl Demand {
    pub fn new(store: Arc<Store>) -> Self {
        let (uploads, held, wanted, under_way, credits, saw_change, fresh_starts) = Default::default();
        Self { store, since: Instant::now(), uploads, held, wanted, under_way, credits, saw_change, fresh_starts }
    }

    /// After a change to the uploads, the next pass checks again that what it holds is current.
    pub fn follow_uploads(&mut self, uploads: Option<(u64, u64)>) {
        if std::mem::replace(&mut self.uploads, uploads) != uploads {
            self.recheck();
        }
    }

    /// Makes the next pass see changed files and try failed ones again, while it keeps the rest.
    pub fn recheck(&mut self) {
        self.since = Instant::now();
        self.held.values_mut().for_each(|held| held.known_current = false);
    }

    /// What the scene's URLs are relative to.
    pub fn base(&self) -> Location {
        Location::of_scene(self.uploads.map(|(id, _)| id))
    }

    /// For what a view makes by itself: an empty claim on memory, and the most vertices that one thing may have.
    pub fn allowance(&self) -> (farglobe_memory::Claim, usize) {
        (self.store.limits.ledger.claim(), self.store.limits.max_vertices)
    }

    pub fn get<R: Recipe>(&mut self, recipe: &R, urgency: Urgency) -> Slot<R::Output> {
        let key: &dyn AnyRecipe = recipe;
        let held = match self.held.get_mut(key) {
            Some(held) => Some(held),
            None => self.store.find(key, self.since).map(|load| {
                let held = Held { load, asked_for: true, known_current: false };
                self.held.entry(Arc::new(recipe.clone())).or_insert(held)
            }),
        };
        if let Some(held) = held {
            held.asked_for = true;
            let Some(outcome) = held.load.outcome.get() else {
                self.under_way.push(held.load.clone());
                return Slot::Pending;
            };
            held.known_current = held.known_current || held.load.all_stamps(|stamp| stamp.may_stay(self.since));
            if held.known_current {
                if outcome.result.as_ref().is_err_and(|error| error.saw_change) && self.fresh_starts < MAX_FRESH_STARTS
                {
                    self.saw_change = true;
                    self.under_way.push(held.load.clone());
                    return Slot::Pending;
                }
                self.credits.extend_from_slice(&outcome.credits);
                return outcome.content::<R>().map_or_else(Slot::Failed, Slot::Ready);
            }
            self.held.remove(key);
        }
        self.wanted.push((urgency, Arc::new(recipe.clone())));
        Slot::Pending
    }

    /// What the hosts of the content that `get` has just given ask to have shown with it.
    pub fn take_credits(&mut self) -> Vec<Arc<str>> {
        std::mem::take(&mut self.credits)
    }

    /// Adds all that was read for the content that it holds.
    pub fn note_sources(&self, sources: &mut Sources) {
        self.held.values().filter_map(|held| held.load.outcome.get()).for_each(|outcome| sources.add(&outcome.stamps));
    }

    /// Makes the next pass try again whatever has failed.
    pub fn forget_failures(&mut self) {
        self.fresh_starts = 0;
        self.held.retain(|_, held| held.load.outcome.get().is_none_or(|outcome| outcome.result.is_ok()));
    }

    pub fn begin_pass(&mut self) {
        // Not in mid-pass, when the old version's offsets are still being asked for.
        if std::mem::take(&mut self.saw_change) {
            self.fresh_starts += 1;
            self.recheck();
        }
        self.credits.clear();
        self.under_way.clear();
    }

    /// Cancels what this pass did not ask for, starts the most urgent loads, and gives the bytes still held.
    pub fn end_pass(&mut self) -> usize {
        self.held.retain(|_, held| std::mem::take(&mut held.asked_for));
        self.under_way.sort_unstable_by_key(Arc::as_ptr);
        self.under_way.dedup_by_key(|load| Arc::as_ptr(load));
        self.wanted.sort_by(|a, b| a.0.total_cmp(&b.0));
        let most = LOADS_AT_ONCE + (self.held.len() + self.wanted.len()).saturating_sub(MANY_THINGS) / ROUNDS_FOR_MANY;
        for (_, key) in self.wanted.drain(..) {
            if self.under_way.len() < most && !self.held.contains_key(&key) {
                let load = self.store.start(&key, self.since);
                self.under_way.push(load.clone());
                self.held.insert(key, Held { load, asked_for: false, known_current: false });
            }
        }
        self.held.values().map(|held| held.load.byte_size()).sum()
    }

    /// Waits until something that the last pass lacked has arrived: for ever, if it lacked nothing.
    pub async fn arrival(&self) {
        let mut arrivals: FuturesUnordered<_> = self.under_way.iter().map(|load| load.outcome.wait()).collect();
        if arrivals.next().await.is_none() {
            return std::future::pending().await;
        }
        let _ = tokio::time::timeout(GATHER, arrivals.count()).await;
    }
}

impl Drop for Demand {
    fn drop(&mut self) {
        self.held.clear();
        self.under_way.clear();
        self.store.trim();
    }
}
