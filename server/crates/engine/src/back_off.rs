//! Asking again for what has failed: after one view, two, four and so on, and then at steady intervals.

const LONGEST: u32 = 32;

/// How many views in a row have lacked something.
#[derive(Default)]
pub struct BackOff(u32);

impl BackOff {
    /// Call once for each view.
    pub fn is_due(&mut self, has_failed: bool) -> bool {
        self.0 = if has_failed { self.0 + 1 } else { 0 };
        has_failed && (self.0.is_power_of_two() || self.0.is_multiple_of(LONGEST))
    }
}
