//! The properties of the features of b3dm, i3dm and pnts.

use farglobe_memory::Claim;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::draco::Draco;
use crate::elements::{Component, Elements, width_of};
use crate::metadata::{Hierarchy, Property, Table};
use crate::reader::text;
use crate::{Result, invalid, json};

/// A batch table's two halves.
pub(super) struct BatchTable<'a> {
    pub(super) header: &'a [u8],
    pub(super) binary: &'a [u8],
    pub(super) claim: &'a Claim,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reference {
    #[serde(default)]
    byte_offset: usize,
    component_type: Option<Component>,
    r#type: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HierarchyJson {
    classes: Vec<ClassJson>,
    instances_length: usize,
    class_ids: Value,
    parent_counts: Option<Value>,
    parent_ids: Option<Value>,
}

#[derive(Deserialize)]
struct ClassJson {
    name: String,
    length: usize,
    #[serde(default)]
    instances: Map<String, Value>,
}

impl BatchTable<'_> {
    /// `draco` holds the columns that a point cloud has compressed.
    pub(super) fn read(&self, rows: usize, draco: Option<&Draco>) -> Result<Table> {
        let mut members: Map<String, Value> =
            if text(self.header).is_empty() { Map::new() } else { json(self.header)? };
        let mut take = |name| members.shift_remove(name).unwrap_or_default();
        let (mut extensions, before_extensions, _) = (take("extensions"), take("HIERARCHY"), take("extras"));
        let mut table = Table::default();
        for (name, member) in members {
            let compressed = extensions["3DTILES_draco_point_compression"]["properties"][&name].as_u64().zip(draco);
            let property = match compressed {
                Some((id, draco)) => Property::numbers(&draco.attribute(id as u32, &name, self.claim)?, None),
                None => self.property(&name, member, rows)?,
            };
            table.push(name, property);
        }
        let hierarchy = extensions.get_mut("3DTILES_batch_table_hierarchy").map_or(before_extensions, Value::take);
        if !hierarchy.is_null() {
            let hierarchy = self.hierarchy(hierarchy).map_err(|error| invalid!("batch table hierarchy: {error}"))?;
            table.byte_size += hierarchy.byte_size();
            table.hierarchy = Some(Box::new(hierarchy));
        }
        Ok(table)
    }

    fn property(&self, name: &str, member: Value, rows: usize) -> Result<Property> {
        match member {
            Value::Array(values) => Ok(Property::json(values)),
            reference => match self.elements(reference, None, rows) {
                Ok(elements) => Ok(Property::numbers(&elements, None)),
                Err(error) => Err(invalid!("batch table property {name:?}: {error}")),
            },
        }
    }

    fn elements(&self, reference: Value, usual: Option<Component>, count: usize) -> Result<Elements<'_>> {
        let Reference { byte_offset, component_type, r#type } =
            serde_json::from_value(reference).map_err(|error| invalid!("{error}"))?;
        let component = component_type.or(usual).ok_or_else(|| invalid!("has no componentType"))?;
        let width = width_of(r#type.as_deref().unwrap_or("SCALAR")).ok_or_else(|| invalid!("has an unknown type"))?;
        let elements =
            Elements::new(self.binary.get(byte_offset..).unwrap_or_default(), None, component, width, count)?;
        // Columns may overlap, so their copies can come to far more than the file.
        self.claim.grow(count * (width * component.size()).max(4))?;
        Ok(elements)
    }

    fn hierarchy(&self, json: Value) -> Result<Hierarchy> {
        let json: HierarchyJson = serde_json::from_value(json).map_err(|error| invalid!("{error}"))?;
        let ids = |name: &str, ids: Value, count: usize| {
            let read = match ids {
                Value::Array(ids) => ids.iter().map(|id| u32::try_from(id.as_u64()?).ok()).collect::<Option<Vec<_>>>(),
                reference => {
                    let elements = self.elements(reference, Some(Component::U16), count);
                    elements.ok().map(|elements| (0..count).map(|i| elements.whole(i)).collect())
                }
            };
            read.filter(|ids| ids.len() >= count).ok_or_else(|| invalid!("{name} does not hold {count} whole numbers"))
        };
        let count = json.instances_length;
        let class_ids = ids("classIds", json.class_ids, count)?;
        let parent_counts = match json.parent_counts {
            Some(counts) => ids("parentCounts", counts, count)?,
            None => vec![u32::from(json.parent_ids.is_some()); count],
        };
        let total = parent_counts.iter().take(count).map(|&count| count as usize).sum();
        let parents = json.parent_ids.map_or(Ok(Vec::new()), |parents| ids("parentIds", parents, total))?;
        let class = |ClassJson { name, length, instances }| {
            let mut table = Table::default();
            for (name, member) in instances {
                let property = self.property(&name, member, length)?;
                table.push(name, property);
            }
            Ok((name, table))
        };
        let classes = json.classes.into_iter().map(class).collect::<Result<_>>()?;
        Hierarchy::new(classes, &class_ids[..count], &parent_counts, parents)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(header: Value, binary: &[u8], rows: usize) -> Result<Table> {
        BatchTable { header: header.to_string().as_bytes(), binary, claim: &Claim::unlimited() }.read(rows, None)
    }

    fn properties(table: &Table, row: usize) -> Value {
        let mut properties = Map::new();
        table.collect(row, &mut properties);
        properties.into()
    }

    #[test]
    fn json_and_binary_columns_give_a_feature_its_properties() {
        let header = json!({"名前": ["甲", "乙"], "extras": {},
            "floors": {"byteOffset": 0, "componentType": "SHORT", "type": "SCALAR"},
            "size": {"byteOffset": 4, "componentType": "FLOAT", "type": "VEC2"}});
        let binary =
            [bytemuck::cast_slice(&[3i16, -2]), bytemuck::cast_slice::<_, u8>(&[0f32, 0.0, 1.5, 2.5])].concat();
        let table = read(header.clone(), &binary, 2).unwrap();
        assert_eq!(properties(&table, 1), json!({"名前": "乙", "floors": -2, "size": [1.5, 2.5]}));
        assert_eq!(properties(&table, 2), json!({}));
        assert!(read(header, &binary, 3).unwrap_err().0.contains("\"size\""));
    }

    #[test]
    fn a_feature_inherits_from_all_its_ancestors_even_round_a_loop() {
        let class = |name: &str, instances: Value| json!({"name": name, "length": 2, "instances": instances});
        let classes =
            [class("wall", json!({"paint": ["red", "blue"]})), class("house", json!({"paint": [0, 0], "n": [7, 8]}))];
        let hierarchy = json!({"classes": classes, "instancesLength": 4, "classIds": [0, 0, 1, 1],
            "parentCounts": [0, 1, 1, 1], "parentIds": {"byteOffset": 0}});
        let table =
            read(json!({"extensions": {"3DTILES_batch_table_hierarchy": hierarchy}}), &[3, 0, 3, 0, 2, 0], 2).unwrap();
        assert_eq!(
            [0, 1].map(|row| properties(&table, row)),
            [json!({"paint": "red"}), json!({"paint": "blue", "n": 8})]
        );
        assert_eq!(table.classes(1), ["wall", "house", "house"]);
        assert!(read(json!({"HIERARCHY": hierarchy}), &[9, 0, 3, 0, 2, 0], 2).unwrap_err().0.contains("parent"));
    }
}
