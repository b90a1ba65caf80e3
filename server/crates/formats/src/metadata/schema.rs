//! The classes of the 3D Metadata Specification, and the tables and entities that follow them. The names of its
//! drafts, `EXT_feature_metadata` and `3DTILES_metadata`, are read too.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use farglobe_memory::Claim;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Column, Entity, Property, Table};
use crate::elements::{Component, Elements, width_of};
use crate::{FormatError, Result, ensure, invalid, json};

#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "SchemaJson")]
pub struct Schema(HashMap<String, Class>);

type Class = BTreeMap<String, Arc<PropertyClass>>;

#[derive(Debug, Clone, Default)]
pub(crate) struct PropertyClass {
    pub(super) kind: Kind,
    pub(super) is_array: bool,
    /// Of an array, if it is fixed.
    pub(crate) length: Option<usize>,
    pub(super) is_normalized: bool,
    pub(super) offset: Option<Value>,
    pub(super) scale: Option<Value>,
    pub(super) no_data: Option<Value>,
    pub(super) default: Option<Value>,
    pub(super) semantic: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub(super) enum Kind {
    /// Whatever JSON a batch table holds.
    #[default]
    Any,
    Numbers {
        component: Component,
        width: usize,
    },
    Text,
    Boolean,
    /// Names by their values' digits.
    Enum {
        component: Component,
        names: Arc<HashMap<String, String>>,
    },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SchemaJson {
    classes: HashMap<String, ClassJson>,
    enums: HashMap<String, EnumJson>,
}

#[derive(Deserialize)]
struct ClassJson {
    #[serde(default)]
    properties: BTreeMap<String, PropertyJson>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PropertyJson {
    r#type: String,
    component_type: String,
    enum_type: String,
    array: bool,
    #[serde(alias = "componentCount")]
    count: Option<u16>,
    normalized: bool,
    offset: Option<Value>,
    scale: Option<Value>,
    no_data: Option<Value>,
    default: Option<Value>,
    semantic: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EnumJson {
    value_type: Option<Component>,
    values: Vec<EnumValue>,
}

#[derive(Deserialize)]
struct EnumValue {
    name: String,
    value: serde_json::Number,
}

impl TryFrom<SchemaJson> for Schema {
    type Error = FormatError;
    fn try_from(schema: SchemaJson) -> Result<Self> {
        let kind_of = |(name, EnumJson { value_type, values })| {
            let names = values.into_iter().map(|entry| (entry.value.to_string(), entry.name)).collect();
            (name, Kind::Enum { component: value_type.unwrap_or(Component::U16), names: Arc::new(names) })
        };
        let enums: HashMap<String, Kind> = schema.enums.into_iter().map(kind_of).collect();
        let class_of = |(class, ClassJson { properties })| {
            let each = |(name, json)| match PropertyClass::new(json, &enums) {
                Ok(property) => Ok((name, Arc::new(property))),
                Err(error) => Err(invalid!("class {class:?}, property {name:?}: {error}")),
            };
            let properties = properties.into_iter().map(each).collect::<Result<Class>>()?;
            Ok((class, properties))
        };
        schema.classes.into_iter().map(class_of).collect::<Result<_>>().map(Self)
    }
}

impl PropertyClass {
    fn new(json: PropertyJson, enums: &HashMap<String, Kind>) -> Result<Self> {
        // The drafts name only the component: as the type, or beside the type ARRAY or SINGLE.
        let is_draft = matches!(&*json.r#type, "" | "ARRAY" | "SINGLE");
        let name = if is_draft { &json.component_type } else { &json.r#type };
        let component = |name: &str| Component::try_from(Value::from(name));
        let kind = match (&**name, width_of(name)) {
            ("STRING", _) => Kind::Text,
            ("BOOLEAN", _) => Kind::Boolean,
            ("ENUM", _) => enums.get(&json.enum_type).ok_or_else(|| invalid!("its enum is not in the schema"))?.clone(),
            (_, Some(width)) => Kind::Numbers { component: component(&json.component_type)?, width },
            (_, None) => Kind::Numbers { component: component(name)?, width: 1 },
        };
        let is_array = json.array || json.r#type == "ARRAY";
        let PropertyJson { offset, scale, no_data, default, semantic, .. } = json;
        let length = json.count.filter(|_| is_array).map(usize::from);
        Ok(Self { kind, is_array, length, is_normalized: json.normalized, offset, scale, no_data, default, semantic })
    }

    /// With the `offset` and `scale` that one table, attribute or texture gives it.
    pub(crate) fn overridden(self: &Arc<Self>, offset: &Option<Value>, scale: &Option<Value>) -> Arc<Self> {
        if offset.is_none() && scale.is_none() {
            return self.clone();
        }
        let (offset, scale) = (offset.clone().or(self.offset.clone()), scale.clone().or(self.scale.clone()));
        Arc::new(Self { offset, scale, ..Self::clone(self) })
    }

    /// `parts` is a value with no data, as a list even if it is one number.
    pub(crate) fn with_no_data(&self, parts: Option<&Vec<Value>>) -> Self {
        let value = parts.map(|parts| if let [only] = &parts[..] { only.clone() } else { parts.clone().into() });
        Self { no_data: self.no_data.clone().or(value), ..self.clone() }
    }
}

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct EntityJson {
    class: String,
    #[serde(default)]
    properties: Map<String, Value>,
}

#[derive(Clone, Deserialize)]
pub(crate) struct TableJson {
    class: Option<String>,
    pub(crate) count: Option<usize>,
    #[serde(default)]
    properties: HashMap<String, ColumnJson>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ColumnJson {
    #[serde(alias = "bufferView")]
    values: usize,
    #[serde(alias = "arrayOffsetBufferView")]
    array_offsets: Option<usize>,
    #[serde(alias = "stringOffsetBufferView")]
    string_offsets: Option<usize>,
    array_offset_type: Option<Component>,
    string_offset_type: Option<Component>,
    offset_type: Option<Component>,
    offset: Option<Value>,
    scale: Option<Value>,
}

impl Schema {
    pub fn parse(bytes: &[u8], claim: &Claim) -> Result<Self> {
        claim.grow(farglobe_memory::parsed_size(bytes))?;
        json(bytes).map_err(|error| invalid!("its metadata schema: {error}"))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn byte_size(&self) -> usize {
        self.0.values().map(|class| 256 + class.len() * 2 * size_of::<PropertyClass>()).sum()
    }

    pub(crate) fn class(&self, name: &str) -> Result<&Class> {
        self.0.get(name).ok_or_else(|| invalid!("the metadata schema has no class {name:?}"))
    }

    /// A table of the class's properties, each with the column that `column` gives, or else its default.
    pub(crate) fn table_of(
        &self,
        class: &str,
        claim: &Claim,
        mut column: impl FnMut(&str, &Arc<PropertyClass>) -> Result<Option<Property>>,
    ) -> Result<Table> {
        let (class, mut table) = (self.class(class)?, Table::default());
        // Even the ones that are passed over, so that many small tables of a huge class come to an end.
        claim.grow(class.len() * size_of::<Property>())?;
        for (name, class) in class {
            let absent = || class.default.is_some().then(|| Property { class: class.clone(), column: Column::Absent });
            let property = column(name, class).map_err(|error| invalid!("property {name:?}: {error}"))?;
            if let Some(property) = property.or_else(absent) {
                claim.grow(2 * name.len() + property.byte_size())?;
                table.push(name.clone(), property);
            }
        }
        Ok(table)
    }

    pub(crate) fn entity(&self, mut json: EntityJson, claim: &Claim) -> Result<Entity> {
        let table = self.table_of(&json.class, claim, |name, class| {
            let value = json.properties.swap_remove(name);
            Ok(value.map(|value| Property { class: class.clone(), column: Column::Json(vec![value]) }))
        })?;
        Ok(Entity { table: Arc::new(table), row: 0 })
    }

    /// `view` gives a buffer view's bytes.
    pub(crate) fn table<'a>(
        &self,
        json: &TableJson,
        rows: usize,
        view: impl Fn(usize) -> Result<&'a [u8]>,
        claim: &Claim,
    ) -> Result<Table> {
        let Some(class) = &json.class else { return Ok(Table::default()) };
        self.table_of(class, claim, |name, class| {
            let Some(column) = json.properties.get(name) else { return Ok(None) };
            let class = class.overridden(&column.offset, &column.scale);
            Ok(Some(Property { column: column.read(&class, rows, &view)?, class }))
        })
    }
}

impl ColumnJson {
    fn read<'a>(&self, class: &PropertyClass, rows: usize, view: impl Fn(usize) -> Result<&'a [u8]>) -> Result<Column> {
        let offsets = |index: Option<usize>, component: Option<Component>, items: usize, what: &str| {
            let bytes = view(index.ok_or_else(|| invalid!("has no {what}"))?)?;
            let component = component.or(self.offset_type).unwrap_or(Component::U32);
            let elements = Elements::new(bytes, None, component, 1, items.saturating_add(1))
                .map_err(|_| invalid!("has too few {what}"))?;
            let offsets: Vec<u32> = (0..=items).map(|i| elements.whole(i)).collect();
            ensure!(offsets.is_sorted(), "its {what} do not rise");
            Ok(offsets)
        };
        let is_ragged = class.is_array && class.length.is_none();
        let array_offsets =
            is_ragged.then(|| offsets(self.array_offsets, self.array_offset_type, rows, "arrayOffsets"));
        let array_offsets = array_offsets.transpose()?;
        let fixed = rows.saturating_mul(class.length.unwrap_or(1));
        let items = array_offsets.as_ref().map_or(fixed, |offsets| offsets[rows] as usize);
        let string_offsets = match class.kind {
            Kind::Text => offsets(self.string_offsets, self.string_offset_type, items, "stringOffsets")?,
            _ => Vec::new(),
        };
        let size =
            string_offsets.last().map_or(items.saturating_mul(class.item_bits()).div_ceil(8), |&end| end as usize);
        let bytes = view(self.values)?.get(..size).ok_or_else(|| invalid!("has too few values"))?.to_vec();
        Ok(Column::Binary { bytes, rows, array_offsets, string_offsets })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The two rows of one property, whose views are values, array offsets and string offsets.
    fn rows(class: Value, views: [&[u8]; 3]) -> Result<Value> {
        let enums =
            json!({"e": {"valueType": "INT8", "values": [{"name": "木", "value": -1}, {"name": "b", "value": 4}]}});
        let schema = json!({"enums": enums, "classes": {"c": {"properties": {"p": class}}}});
        let column = json!({"values": 0, "arrayOffsets": 1, "stringOffsets": 2, "offsetType": "UINT8"});
        let table = serde_json::from_value(json!({"class": "c", "properties": {"p": column}})).unwrap();
        let schema = Schema::parse(schema.to_string().as_bytes(), &Claim::unlimited())?;
        let table = schema.table(&table, 2, |index| Ok(views[index]), &Claim::unlimited())?;
        Ok((0..2).map(|row| table.get(row, "p").map_or(Value::Null, Value::from)).collect())
    }

    #[test]
    fn every_kind_of_property_reads_as_the_specification_says() {
        let wide = [u64::MAX, (1 << 53) + 1].map(u64::to_le_bytes).concat();
        let floats = [0.1f32, 2.5].map(f32::to_le_bytes).concat();
        let scalar = |component: &str| json!({"type": "SCALAR", "componentType": component});
        let with = |mut class: Value, members: Value| {
            class.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
            class
        };
        let cases: [(Value, [&[u8]; 3], Value); 9] = [
            (scalar("UINT64"), [&wide, &[], &[]], json!(["18446744073709551615", "9007199254740993"])),
            (with(scalar("FLOAT32"), json!({"noData": 0.1, "default": 7})), [&floats, &[], &[]], json!([7, 2.5])),
            (with(scalar("UINT8"), json!({"noData": 3})), [&[3, 4], &[], &[]], json!([null, 4])),
            (
                json!({"type": "VEC2", "componentType": "INT8", "normalized": true, "scale": [2, 4], "offset": [1, 0]}),
                [&[127, 128, 0, 127], &[], &[]],
                json!([[3, -4], [1, 4]]),
            ),
            (json!({"type": "ENUM", "enumType": "e"}), [&[255, 4], &[], &[]], json!(["木", "b"])),
            (
                json!({"type": "BOOLEAN", "array": true, "count": 2}),
                [&[0b1101], &[], &[]],
                json!([[true, false], [true, true]]),
            ),
            (
                json!({"type": "STRING", "array": true}),
                ["東京ab".as_bytes(), &[0, 0, 2], &[0, 6, 8]],
                json!([[], ["東京", "ab"]]),
            ),
            (json!({"type": "UINT8"}), [&[8, 9], &[], &[]], json!([8, 9])),
            (
                json!({"type": "ARRAY", "componentType": "UINT8", "componentCount": 2}),
                [&[1, 2, 3, 4], &[], &[]],
                json!([[1, 2], [3, 4]]),
            ),
        ];
        for (class, views, expected) in cases {
            assert_eq!(rows(class.clone(), views).unwrap(), expected, "{class}");
        }
    }

    #[test]
    fn offsets_that_lead_anywhere_give_values_or_an_error() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut read = 0;
        for _ in 0..3000 {
            let mut view = || (0..random.u8(..9)).map(|i| i / 2 + random.u8(..2)).collect::<Vec<_>>();
            let views = [view(), view(), view()];
            let kind = random.choice(["STRING", "BOOLEAN", "VEC2", "ENUM"]).unwrap();
            let count = random.choice([None, Some(0), Some(2)]).unwrap();
            let class = json!({"type": kind, "componentType": "UINT8", "enumType": "e", "array": random.bool(), "count": count});
            read += usize::from(rows(class, [&views[0], &views[1], &views[2]]).is_ok());
        }
        assert!((300..2700).contains(&read), "{read}");
    }
}
