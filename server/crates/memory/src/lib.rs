//! One budget for everything whose size a caller or a file decides. Memory is claimed before it is allocated.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Full {
    #[error("needs more memory than --memory-mb leaves")]
    TooLarge,
    #[error("the memory that --memory-mb leaves is in use")]
    Busy,
}

/// About what these bytes take once any JSON in them is parsed: each value is far larger than its text.
pub fn parsed_size(bytes: &[u8]) -> usize {
    const PER_VALUE: usize = 128;
    2 * bytes.len() + PER_VALUE * bytes.iter().filter(|byte| matches!(byte, b',' | b':' | b'[')).count()
}

type Reclaim = Box<dyn Fn(usize) + Send + Sync>;

pub struct Ledger {
    limit: usize,
    used: AtomicUsize,
    returned: AtomicUsize,
    reclaim: OnceLock<Reclaim>,
}

impl Ledger {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, used: AtomicUsize::new(0), returned: AtomicUsize::new(0), reclaim: OnceLock::new() })
    }

    /// `reclaim` is asked to free so many bytes before a claim is refused.
    pub fn on_shortage(&self, reclaim: impl Fn(usize) + Send + Sync + 'static) {
        let _ = self.reclaim.set(Box::new(reclaim));
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// All the bytes that were ever given back. It wraps round.
    pub fn returned(&self) -> usize {
        self.returned.load(Relaxed)
    }

    /// One of no bytes yet.
    pub fn claim(self: &Arc<Self>) -> Claim {
        Claim { ledger: self.clone(), bytes: AtomicUsize::new(0), refusal: OnceLock::new() }
    }

    fn give_back(&self, bytes: usize) {
        self.used.fetch_sub(bytes, Relaxed);
        self.returned.fetch_add(bytes, Relaxed);
    }

    fn take(&self, bytes: usize) -> bool {
        self.used.fetch_update(Relaxed, Relaxed, |used| Some(used + bytes).filter(|&used| used <= self.limit)).is_ok()
    }
}

/// Its bytes go back when it is dropped.
pub struct Claim {
    ledger: Arc<Ledger>,
    bytes: AtomicUsize,
    refusal: OnceLock<Full>,
}

impl Claim {
    /// For data whose size is our own doing.
    pub fn unlimited() -> Self {
        Ledger::new(usize::MAX / 2).claim()
    }

    pub fn grow(&self, bytes: usize) -> Result<(), Full> {
        let ledger = &self.ledger;
        if bytes > self.most() {
            return Err(*self.refusal.get_or_init(|| Full::TooLarge));
        }
        let reclaim =
            || ledger.reclaim.get().map(|reclaim| reclaim((ledger.used() + bytes).saturating_sub(ledger.limit)));
        if !(ledger.take(bytes) || reclaim().is_some() && ledger.take(bytes)) {
            let _ = self.refusal.set(Full::Busy);
            return Err(Full::Busy);
        }
        self.bytes.fetch_add(bytes, Relaxed);
        Ok(())
    }

    pub fn resize(&self, bytes: usize) -> Result<(), Full> {
        let before = self.bytes.fetch_min(bytes, Relaxed);
        self.ledger.give_back(before.saturating_sub(bytes));
        self.grow(bytes.saturating_sub(before))
    }

    /// What it could grow by if it had the budget to itself.
    pub fn most(&self) -> usize {
        self.ledger.limit.saturating_sub(self.bytes.load(Relaxed))
    }

    /// The first, which tells a shortage from bad data after the error has become text.
    pub fn refusal(&self) -> Option<Full> {
        self.refusal.get().copied()
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.ledger.give_back(*self.bytes.get_mut());
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn claims_share_the_limit_and_push_out_what_can_be_reclaimed() {
        let ledger = Ledger::new(100);
        let (cached, first, second) = (Mutex::new(Some(ledger.claim())), ledger.claim(), ledger.claim());
        cached.lock().unwrap().iter().for_each(|claim| claim.grow(50).unwrap());
        ledger.on_shortage(move |_| drop(cached.lock().unwrap().take()));
        assert_eq!((first.grow(70), ledger.used()), (Ok(()), 70));
        assert_eq!((second.grow(40), first.grow(40)), (Err(Full::Busy), Err(Full::TooLarge)));
        assert_eq!((first.resize(10), second.resize(90), ledger.used()), (Ok(()), Ok(()), 100));
        drop((first, second));
        assert_eq!((ledger.used(), ledger.returned()), (0, 50 + 70 + 90));
    }
}
