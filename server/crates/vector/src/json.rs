//! Reading JSON a piece at a time, so that a large file is never one tree.

use std::collections::BTreeMap;

use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::Result;
use crate::meter::Meter;

/// `member` names it in an error.
pub fn read<'a, T: Deserialize<'a>>(raw: &'a RawValue, member: &str) -> Result<T> {
    serde_json::from_str(raw.get()).map_err(|error| {
        // Its line and column count from the piece, so they would mislead.
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        format!("{member}: {}", String::from_iter(cause.chars().take(200)))
    })
}

/// Calls `visit` with each item of an array.
pub fn each<'a>(raw: &'a RawValue, member: &str, visit: impl FnMut(&'a RawValue) -> Result<()>) -> Result<()> {
    struct Items<'r, F>(F, &'r mut Result<()>);
    impl<'a, F: FnMut(&'a RawValue) -> Result<()>> Visitor<'a> for Items<'_, F> {
        type Value = ();
        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("an array")
        }
        fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> std::result::Result<(), A::Error> {
            while let Some(item) = items.next_element()? {
                *self.1 = self.0(item);
                self.1.as_ref().map_err(A::Error::custom)?;
            }
            Ok(())
        }
    }
    let mut visited = Ok(());
    let listed = serde_json::Deserializer::from_str(raw.get()).deserialize_seq(Items(visit, &mut visited));
    visited.and(listed.map_err(|_| format!("{member} must be an array")))
}

/// Calls `visit` with each value of a text that holds one, or many: a line each, or as in RFC 7464.
pub fn each_root<'a>(text: &'a str, mut visit: impl FnMut(&'a RawValue) -> Result<()>) -> Result<()> {
    const RECORD_SEPARATOR: char = '\u{1e}';
    if text.trim().is_empty() {
        return Err("the file is empty".into());
    }
    let mut roots =
        text.split(RECORD_SEPARATOR).flat_map(|record| serde_json::Deserializer::from_str(record).into_iter());
    roots.try_for_each(|root| visit(root.map_err(|error| format!("bad JSON: {error}"))?))
}

/// The values of an object, in the order of their names.
pub fn members<'a>(raw: &'a RawValue, member: &str, meter: &Meter) -> Result<Vec<&'a RawValue>> {
    const PER_MEMBER: usize = 128;
    meter.hold(PER_MEMBER * count(raw, b':'))?;
    Ok(read::<BTreeMap<String, &RawValue>>(raw, member)?.into_values().collect())
}

pub fn count(raw: &RawValue, byte: u8) -> usize {
    raw.get().bytes().filter(|&other| other == byte).count()
}
