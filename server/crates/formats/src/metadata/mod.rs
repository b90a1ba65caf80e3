//! Properties of features, tiles and tilesets: batch tables and the 3D Metadata Specification, as one kind of table.

mod hierarchy;
mod property;
mod schema;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

pub(crate) use hierarchy::Hierarchy;
pub use property::Cell;
pub(crate) use property::{Column, Property};
pub use schema::Schema;
pub(crate) use schema::{EntityJson, PropertyClass, TableJson};

#[derive(Debug, Default)]
pub struct Table {
    properties: Vec<(String, Property)>,
    /// By name and by semantic.
    index: FxHashMap<String, usize>,
    pub(crate) hierarchy: Option<Box<Hierarchy>>,
    pub(crate) byte_size: usize,
}

impl Table {
    pub(crate) fn push(&mut self, name: String, property: Property) {
        self.byte_size += 2 * name.len() + property.byte_size();
        let keys = [name.clone()].into_iter().chain(property.class.semantic.clone());
        self.index.extend(keys.map(|key| (key, self.properties.len())));
        self.properties.push((name, property));
    }

    pub(crate) fn append(&mut self, other: Self) {
        other.properties.into_iter().for_each(|(name, property)| self.push(name, property));
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.properties.is_empty() && self.hierarchy.is_none()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.properties.iter().map(|(name, _)| name.as_str())
    }

    pub(crate) fn property(&self, name: &str) -> Option<&Property> {
        self.index.get(name).map(|&index| &self.properties[index].1)
    }

    pub(crate) fn get(&self, row: usize, name: &str) -> Option<Cell<'_>> {
        let own = self.property(name).and_then(|property| property.get(row));
        own.or_else(|| self.hierarchy.as_ref()?.lineage(row).find_map(|(_, table, row)| table.get(row, name)))
    }

    /// Adds those that `into` lacks.
    pub(crate) fn collect(&self, row: usize, into: &mut Map<String, Value>) {
        for (name, cell) in self.properties.iter().filter_map(|(name, property)| Some((name, property.get(row)?))) {
            into.entry(name).or_insert_with(|| cell.into());
        }
        let lineage = self.hierarchy.iter().flat_map(|hierarchy| hierarchy.lineage(row));
        lineage.for_each(|(_, table, row)| table.collect(row, into));
    }

    pub(crate) fn classes(&self, row: usize) -> Vec<&str> {
        self.hierarchy.iter().flat_map(|hierarchy| hierarchy.lineage(row)).map(|(class, ..)| class).collect()
    }
}

/// The metadata of one tileset, group, tile or content.
#[derive(Debug, Clone)]
pub struct Entity {
    pub(crate) table: Arc<Table>,
    pub(crate) row: usize,
}

impl Entity {
    pub fn get(&self, name: &str) -> Option<Cell<'_>> {
        self.table.get(self.row, name)
    }

    pub fn properties(&self) -> Map<String, Value> {
        let mut properties = Map::new();
        self.table.collect(self.row, &mut properties);
        properties
    }
}
