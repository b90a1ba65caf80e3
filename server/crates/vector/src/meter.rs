//! Claims memory as a file is read, and counts what is kept.

use std::borrow::Cow;
use std::cell::Cell;

use encoding_rs::Encoding;
use farglobe_memory::Claim;

use crate::Result;

pub struct Meter<'a> {
    pub claim: &'a Claim,
    kept: Cell<usize>,
    most_scratch: Cell<usize>,
}

impl<'a> Meter<'a> {
    pub fn new(claim: &'a Claim) -> Self {
        Self { claim, kept: Cell::new(0), most_scratch: Cell::new(0) }
    }

    pub fn kept(&self) -> usize {
        self.kept.get()
    }

    /// For what outlives the reading.
    pub fn keep(&self, bytes: usize) -> Result<()> {
        self.hold(bytes).map(|()| self.kept.update(|kept| kept + bytes))
    }

    /// For what lasts until the reading ends.
    pub fn hold(&self, bytes: usize) -> Result<()> {
        self.claim.grow(bytes).map_err(|full| full.to_string())
    }

    /// For what is dropped before the next of its kind is made, so that only the largest counts.
    pub fn scratch(&self, bytes: usize) -> Result<()> {
        self.hold(bytes.saturating_sub(self.most_scratch.get()))?;
        self.most_scratch.update(|most| most.max(bytes));
        Ok(())
    }

    /// UTF-8, or what a byte order mark says.
    pub fn decode<'b>(&self, bytes: &'b [u8]) -> Result<Cow<'b, str>> {
        if Encoding::utf8_valid_up_to(bytes) < bytes.len() {
            self.hold(3 * bytes.len())?;
        }
        Ok(encoding_rs::UTF_8.decode(bytes).0)
    }
}
