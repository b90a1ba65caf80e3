//! Signs that have been drawn, and refusals, by request.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use farglobe_protocol::Color;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use crate::Sign;

pub static SIGNS: LazyLock<Cache> = LazyLock::new(|| Cache::new(64 << 20));

#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Kind {
    Label,
    Pin,
    Badge,
    NorthArrow,
    ScaleBar,
    Picture,
}

/// All that a sign depends on. It borrows its texts, so that a hit allocates nothing.
#[derive(Hash)]
pub struct Request<'a> {
    pub kind: Kind,
    pub numbers: &'a [u64],
    pub texts: [&'a str; 2],
}

pub fn color_bits(color: Color) -> u64 {
    u32::from_le_bytes(color.0).into()
}

struct Entry {
    kind: Kind,
    numbers: Box<[u64]>,
    texts: [Box<str>; 2],
    outcome: Result<Arc<Sign>, String>,
    last_used: AtomicU64,
}

impl Entry {
    fn answers(&self, request: &Request) -> bool {
        let texts = self.texts.each_ref().map(|text| &**text);
        self.kind == request.kind && *self.numbers == *request.numbers && texts == request.texts
    }

    fn byte_size(&self) -> usize {
        let outcome = self.outcome.as_ref().map_or_else(String::len, |sign| sign.bitmap.pixels.len());
        let texts = self.texts[0].len() + self.texts[1].len();
        2 * size_of::<Self>() + size_of::<Sign>() + size_of_val(&*self.numbers) + texts + outcome
    }
}

#[derive(Default)]
struct Contents {
    by_hash: FxHashMap<u64, Entry>,
    bytes: usize,
    /// Only insertions move it, so that hits can share the lock.
    clock: u64,
}

impl Contents {
    fn find(&self, hash: u64, request: &Request) -> Option<Result<Arc<Sign>, String>> {
        let entry = self.by_hash.get(&hash).filter(|entry| entry.answers(request))?;
        entry.last_used.store(self.clock, Relaxed);
        Some(entry.outcome.clone())
    }

    fn remove(&mut self, hash: u64) {
        self.bytes -= self.by_hash.remove(&hash).map_or(0, |entry| entry.byte_size());
    }

    fn shrink_to(&mut self, bytes: usize) {
        let mut ages = Vec::from_iter(self.by_hash.iter().map(|(&hash, entry)| (entry.last_used.load(Relaxed), hash)));
        ages.sort_unstable();
        for (_, hash) in ages {
            if self.bytes <= bytes {
                break;
            }
            self.remove(hash);
        }
    }
}

pub struct Cache {
    budget: usize,
    hasher: RandomState,
    contents: RwLock<Contents>,
}

impl Cache {
    fn new(budget: usize) -> Self {
        Self { budget, hasher: RandomState::new(), contents: RwLock::default() }
    }

    pub fn get(&self, request: Request, draw: impl FnOnce() -> Result<Sign, String>) -> Result<Arc<Sign>, String> {
        let hash = self.hasher.hash_one(&request);
        if let Some(found) = self.contents.read().find(hash, &request) {
            return found;
        }
        let outcome = draw().map(Arc::new);
        let mut contents = self.contents.write();
        // Another thread may have drawn it meanwhile.
        if let Some(found) = contents.find(hash, &request) {
            return found;
        }
        contents.clock += 2;
        let entry = Entry {
            kind: request.kind,
            numbers: request.numbers.into(),
            texts: request.texts.map(Box::from),
            outcome: outcome.clone(),
            // After the hits so far, and before those to come.
            last_used: AtomicU64::new(contents.clock - 1),
        };
        contents.remove(hash);
        contents.bytes += entry.byte_size();
        contents.by_hash.insert(hash, entry);
        if contents.bytes > self.budget {
            // With room to spare, so that sorting is rare.
            contents.shrink_to(self.budget / 8 * 7);
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::canvas::Canvas;

    #[test]
    fn the_least_recently_used_goes_first() {
        let cache = Cache::new(3 * 40_000 + 30_000);
        let get = |number| {
            let draw = || Ok(Sign::filling_its_frame(Canvas::new([100, 100]).into_bitmap(), [1.0; 2]));
            cache.get(Request { kind: Kind::Badge, numbers: &[number], texts: ["", ""] }, draw).unwrap()
        };
        let [first, second, third] = [1, 2, 3].map(get);
        assert!(Arc::ptr_eq(&first, &get(1)));
        get(4);
        assert!(Arc::ptr_eq(&first, &get(1)) && Arc::ptr_eq(&third, &get(3)));
        assert!(!Arc::ptr_eq(&second, &get(2)));
        assert!(cache.contents.read().bytes <= cache.budget);
    }
}
