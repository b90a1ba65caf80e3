//! The properties of a tile's features.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::gltf::Component;
use crate::reader::{Reader, text};
use crate::{Result, invalid, json};

pub struct BatchTable {
    count: usize,
    columns: Vec<(String, Column)>,
    pub byte_size: usize,
}

enum Column {
    Json(Vec<Value>),
    Binary { bytes: Vec<u8>, component: Component, width: usize },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BinaryReference {
    byte_offset: usize,
    component_type: Value,
    r#type: String,
}

impl BatchTable {
    pub(crate) fn parse(count: usize, header: &[u8], binary: &[u8]) -> Result<Self> {
        let members: Map<String, Value> = if text(header).is_empty() { Map::new() } else { json(header)? };
        // Parsed values take several times the room of their text.
        let mut table = Self { count, columns: Vec::new(), byte_size: header.len() * 4 + binary.len() };
        // Columns may overlap, but may not make the body many times its size.
        let mut allowance = binary.len() * 4;
        for (name, member) in members {
            let column = match member {
                _ if matches!(&*name, "extensions" | "extras" | "HIERARCHY") => continue,
                Value::Array(values) => Column::Json(values),
                reference => binary_column(reference, count, binary, &mut allowance)
                    .ok_or_else(|| invalid!("batch table property {name:?} is malformed or lies outside the table"))?,
            };
            table.columns.push((name, column));
        }
        Ok(table)
    }

    /// `None` if the table has no such feature.
    pub fn properties(&self, feature: usize) -> Option<Map<String, Value>> {
        let cells = self.columns.iter().filter_map(|(name, column)| Some((name.clone(), column.get(feature)?)));
        (feature < self.count).then(|| cells.collect())
    }
}

fn binary_column(reference: Value, count: usize, binary: &[u8], allowance: &mut usize) -> Option<Column> {
    let reference: BinaryReference = serde_json::from_value(reference).ok()?;
    let component = match &reference.component_type {
        Value::String(name) => Component::named(name)?,
        code => Component::try_from(code.as_u64()?).ok()?,
    };
    let width = ["SCALAR", "VEC2", "VEC3", "VEC4"].iter().position(|&name| name == reference.r#type)? + 1;
    let bytes = Reader::at(binary, reference.byte_offset).take(count * width * component.size()).ok()?;
    *allowance = allowance.checked_sub(bytes.len())?;
    Some(Column::Binary { bytes: bytes.to_vec(), component, width })
}

impl Column {
    fn get(&self, feature: usize) -> Option<Value> {
        match self {
            Self::Json(values) => values.get(feature).cloned(),
            Self::Binary { bytes, component, width } => {
                let number = |i: usize| {
                    let value = component.read(&bytes[(feature * width + i) * component.size()..]);
                    if component.is_integer() { Value::from(value as i64) } else { value.into() }
                };
                Some(if *width == 1 { number(0) } else { (0..*width).map(number).collect() })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_and_binary_columns_give_a_feature_its_properties() {
        let header = r#"{"名前": ["甲", "乙"], "extras": {},
            "floors": {"byteOffset": 0, "componentType": "SHORT", "type": "SCALAR"},
            "size": {"byteOffset": 4, "componentType": "FLOAT", "type": "VEC2"}}"#;
        let binary =
            [bytemuck::cast_slice(&[3i16, -2]), bytemuck::cast_slice::<_, u8>(&[0f32, 0.0, 1.5, 2.5])].concat();
        let table = BatchTable::parse(2, header.as_bytes(), &binary).unwrap();
        let expected = serde_json::json!({"名前": "乙", "floors": -2, "size": [1.5, 2.5]});
        assert_eq!(Value::from(table.properties(1).unwrap()), expected);
        assert!(table.properties(2).is_none());
        assert!(BatchTable::parse(3, header.as_bytes(), &binary).is_err());
    }
}
