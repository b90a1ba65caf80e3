//! The bounds on a style's size and cost, which `docs/styling.md` lists.

use std::cell::Cell;

/// Of the JSON, with a define counted again at each use.
pub const STYLE_BYTES: usize = 4 << 20;
/// Values, operators and calls, with a define counted again at each use.
pub const TERMS: usize = 250_000;
/// Parsing, evaluation and dropping all recurse this deep.
pub const NESTING: usize = 100;
pub const STRING_BYTES: usize = 1 << 20;
/// The colour parser recurses on brackets.
pub const COLOR_BYTES: usize = 100;
pub const PATTERN_BYTES: usize = 64 << 10;
pub const PATTERN_NESTING: usize = 32;
pub const COMPILED_PATTERN_BYTES: usize = 1 << 20;

const PARSING_STEPS: usize = 32_000_000;
const FEATURE_STEPS: usize = 8_000_000;

/// Bounds the work that the count of terms does not: that on strings and regular expressions. A step is about one
/// byte read or allocated.
pub struct Budget {
    limit: usize,
    spent: Cell<usize>,
}

impl Budget {
    pub fn for_parsing() -> Self {
        Self { limit: PARSING_STEPS, spent: Cell::new(0) }
    }

    #[inline]
    pub fn for_feature() -> Self {
        Self { limit: FEATURE_STEPS, spent: Cell::new(0) }
    }

    #[inline]
    pub fn spend(&self, steps: usize) -> Result<(), String> {
        self.spent.set(self.spent.get().saturating_add(steps));
        if self.left() == 0 { Err(self.refusal()) } else { Ok(()) }
    }

    #[inline]
    pub fn left(&self) -> usize {
        self.limit.saturating_sub(self.spent.get())
    }

    #[cold]
    fn refusal(&self) -> String {
        format!("strings and regular expressions take more than {} million steps", self.limit / 1_000_000)
    }
}
