//! Limiting each caller's rate, by the generic cell rate algorithm.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use farglobe_protocol::Problem;
use parking_lot::Mutex;

const BURST: Duration = Duration::from_secs(1);

pub struct Rates {
    per_second: u32,
    /// When each caller's calls so far will have been paid for.
    paid_at: Mutex<HashMap<String, Instant>>,
}

impl Rates {
    pub fn new(per_second: u32) -> Self {
        Self { per_second, paid_at: Mutex::default() }
    }

    pub fn count(&self, caller: String, now: Instant) -> Result<(), Problem> {
        let mut paid_at = self.paid_at.lock();
        if paid_at.len() == paid_at.capacity() {
            paid_at.retain(|_, time| *time > now);
        }
        let time = paid_at.entry(caller).or_insert(now);
        let next = now.max(*time) + Duration::from_secs(1) / self.per_second;
        if next > now + BURST {
            return Err(Problem::new(429, format!("over {} calls a second (--max-rate)", self.per_second)));
        }
        *time = next;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_caller_gets_a_burst_and_then_its_rate_whatever_others_do() {
        let (rates, start) = (Rates::new(10), Instant::now());
        let passed = |caller: &str, ms| {
            (0..99).filter(|_| rates.count(caller.into(), start + Duration::from_millis(ms)).is_ok()).count()
        };
        assert_eq!([passed("a", 0), passed("b", 0), passed("a", 300), passed("a", 9000)], [10, 10, 3, 10]);
    }
}
