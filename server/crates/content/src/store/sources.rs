//! What a finished picture was made from, and whether it would come out the same now.

use std::path::Path;
use std::time::{Duration, Instant};

use farglobe_fetch::{FileMark, Stamp};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Sources(FxHashMap<usize, Stamp>);

impl Sources {
    pub(super) fn add(&mut self, stamps: &[Stamp]) {
        self.0.extend(stamps.iter().map(|stamp| (stamp.identity(), stamp.clone())));
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Those under the assets folder, as they were when they were read.
    pub fn files(&self) -> impl Iterator<Item = (&Path, Option<FileMark>)> {
        self.0.values().filter_map(Stamp::file_mark)
    }

    /// It looks at files, and asks no server.
    pub fn are_current(&self) -> bool {
        let now = Instant::now();
        self.0.values().all(|stamp| stamp.serves(now))
    }

    /// How long they may be taken to be current without a look. `None` if none of them can change.
    pub fn time_left(&self) -> Option<Duration> {
        self.0.values().filter_map(Stamp::time_left).min()
    }
}
