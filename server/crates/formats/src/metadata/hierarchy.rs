//! `3DTILES_batch_table_hierarchy`: features inherit properties from instances of classes.

use super::Table;
use crate::{Result, ensure};

const MAX_ANCESTORS: usize = 100;

#[derive(Debug)]
pub(crate) struct Hierarchy {
    classes: Vec<(String, Table)>,
    /// Each instance's class and row, and where its parents end in `parents`.
    instances: Vec<[u32; 3]>,
    parents: Vec<u32>,
}

impl Hierarchy {
    /// `parent_counts` has an entry for each of `class_ids`.
    pub(crate) fn new(
        classes: Vec<(String, Table)>,
        class_ids: &[u32],
        parent_counts: &[u32],
        parents: Vec<u32>,
    ) -> Result<Self> {
        let (mut rows, mut end, mut instances) = (vec![0; classes.len()], 0u32, Vec::new());
        for (&class, &count) in class_ids.iter().zip(parent_counts) {
            ensure!((class as usize) < classes.len(), "there is no class {class}");
            ensure!(count as usize <= MAX_ANCESTORS, "an instance has over {MAX_ANCESTORS} ancestors");
            end = end.saturating_add(count);
            instances.push([class, rows[class as usize], end]);
            rows[class as usize] += 1;
        }
        ensure!(end as usize <= parents.len(), "there are too few parentIds");
        ensure!(parents.iter().all(|&parent| (parent as usize) < instances.len()), "a parent is not an instance");
        let hierarchy = Self { classes, instances, parents };
        let is_modest = |instance| hierarchy.lineage(instance).nth(MAX_ANCESTORS + 1).is_none();
        ensure!((0..class_ids.len()).all(is_modest), "an instance has over {MAX_ANCESTORS} ancestors");
        Ok(hierarchy)
    }

    pub(crate) fn byte_size(&self) -> usize {
        let tables: usize = self.classes.iter().map(|(name, table)| name.len() + table.byte_size).sum();
        tables + size_of_val(&self.instances[..]) + size_of_val(&self.parents[..])
    }

    /// The class, table and row of an instance and then of each ancestor, once each.
    pub(super) fn lineage(&self, instance: usize) -> impl Iterator<Item = (&str, &Table, usize)> {
        let (mut stack, mut seen) = (vec![instance], Vec::new());
        std::iter::from_fn(move || {
            let next = std::iter::from_fn(|| stack.pop()).find(|next| !seen.contains(next))?;
            let [class, row, end] = self.instances.get(next)?.map(|number| number as usize);
            let start = next.checked_sub(1).map_or(0, |before| self.instances[before][2] as usize);
            seen.push(next);
            stack.extend(self.parents[start..end].iter().map(|&parent| parent as usize));
            let (name, table) = &self.classes[class];
            Some((name.as_str(), table, row))
        })
    }
}
