//! One property's values, and what its class makes of them.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;

use super::schema::{Kind, PropertyClass};
use crate::elements::{Component, Elements};

/// A value, in the forms that styles tell apart.
#[derive(Debug, Clone, PartialEq)]
pub enum Cell<'a> {
    Number(f64),
    /// The first so many.
    Vector([f64; 4], usize),
    /// Holds 64-bit integers.
    Wide(Value),
    Json(Cow<'a, Value>),
}

impl Cell<'_> {
    pub fn into_owned(self) -> Cell<'static> {
        match self {
            Self::Number(number) => Cell::Number(number),
            Self::Vector(parts, count) => Cell::Vector(parts, count),
            Self::Wide(value) => Cell::Wide(value),
            Self::Json(value) => Cell::Json(Cow::Owned(value.into_owned())),
        }
    }

    pub fn borrowed(&self) -> Cell<'_> {
        if let Self::Json(value) = self { Cell::Json(Cow::Borrowed(value)) } else { self.clone() }
    }

    pub(crate) fn number(self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(number),
            Self::Vector(..) => None,
            Self::Wide(value) => value.as_f64(),
            Self::Json(value) => value.as_f64(),
        }
    }
}

impl From<Cell<'_>> for Value {
    fn from(cell: Cell) -> Self {
        let number = |n: f64| if n.fract() == 0.0 && n.abs() < 1e15 { Value::from(n as i64) } else { n.into() };
        match cell {
            Cell::Number(value) => number(value),
            Cell::Vector(values, count) => values[..count].iter().copied().map(number).collect(),
            // As text, since many JSON readers would round them.
            Cell::Wide(Value::Array(items)) => items.into_iter().map(|item| Value::from(Cell::Wide(item))).collect(),
            Cell::Wide(Value::Number(digits)) => digits.to_string().into(),
            Cell::Wide(other) => other,
            Cell::Json(value) => value.into_owned(),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Property {
    pub(crate) class: Arc<PropertyClass>,
    pub(crate) column: Column,
}

#[derive(Debug)]
pub(crate) enum Column {
    Json(Vec<Value>),
    /// The offsets are known to rise, and to lie within what they point into.
    Binary {
        bytes: Vec<u8>,
        rows: usize,
        array_offsets: Option<Vec<u32>>,
        string_offsets: Vec<u32>,
    },
    /// Every row has the class's default.
    Absent,
}

impl Property {
    pub(crate) fn json(values: Vec<Value>) -> Self {
        Self { class: Arc::default(), column: Column::Json(values) }
    }

    /// `class` is its own, or else is taken from the elements.
    pub(crate) fn numbers(elements: &Elements, class: Option<&PropertyClass>) -> Self {
        let kind = Kind::Numbers { component: elements.component, width: elements.width };
        let class = match class {
            Some(class @ PropertyClass { kind: Kind::Enum { names, .. }, .. }) => PropertyClass {
                kind: Kind::Enum { component: elements.component, names: names.clone() },
                ..class.clone()
            },
            _ => PropertyClass { kind, ..class.cloned().unwrap_or_default() },
        };
        let (bytes, rows) = (elements.packed(), elements.count);
        let column = Column::Binary { bytes, rows, array_offsets: None, string_offsets: Vec::new() };
        Self { class: Arc::new(PropertyClass { length: None, is_array: false, ..class }), column }
    }

    pub(super) fn byte_size(&self) -> usize {
        fn held(value: &Value) -> usize {
            size_of::<Value>()
                + match value {
                    Value::String(text) => text.len(),
                    Value::Array(items) => items.iter().map(held).sum(),
                    Value::Object(members) => members.iter().map(|(name, item)| 40 + name.len() + held(item)).sum(),
                    _ => 0,
                }
        }
        size_of::<Self>()
            + match &self.column {
                Column::Json(values) => values.iter().map(held).sum(),
                Column::Binary { bytes, array_offsets, string_offsets, .. } => {
                    bytes.len() + 4 * (string_offsets.len() + array_offsets.as_ref().map_or(0, Vec::len))
                }
                Column::Absent => 0,
            }
    }

    /// How many numbers make one value.
    pub(crate) fn width(&self) -> usize {
        if let Kind::Numbers { width, .. } = self.class.kind { width } else { 1 }
    }

    /// Whether its values are integers, as they are stored.
    pub(crate) fn is_whole(&self) -> bool {
        matches!(self.class.kind, Kind::Numbers { component, .. } if component.is_integer())
            && !self.class.is_transformed()
    }

    /// A number, the length of a vector, or the number of a member of an enum.
    pub(crate) fn magnitude(&self, row: usize) -> Option<f64> {
        match (self.get(row)?, &self.class.kind, &self.column) {
            (Cell::Vector(parts, count), ..) => Some(parts[..count].iter().map(|part| part * part).sum::<f64>().sqrt()),
            (_, Kind::Enum { component, .. }, Column::Binary { bytes, .. }) if !self.class.is_array => {
                Some(component.read(&bytes[row * component.size()..]))
            }
            (cell, ..) => cell.number(),
        }
    }

    /// `None` where the row has no value.
    pub(crate) fn get(&self, row: usize) -> Option<Cell<'_>> {
        let class = &*self.class;
        let (bytes, array_offsets, string_offsets) = match &self.column {
            Column::Json(values) => return class.interpret(Cow::Borrowed(values.get(row)?)),
            Column::Binary { bytes, rows, array_offsets, string_offsets } if row < *rows => {
                (bytes, array_offsets, string_offsets)
            }
            Column::Binary { .. } => return None,
            Column::Absent => return class.fallback(),
        };
        // A style reads these for millions of points.
        if let Kind::Numbers { component, width: width @ ..=4 } = class.kind
            && !(class.is_array || class.is_transformed() || class.is_wide() || class.no_data.is_some())
        {
            let mut numbers = [0.0; 4];
            (0..width).for_each(|i| numbers[i] = component.read(&bytes[(row * width + i) * component.size()..]));
            return Some(if width == 1 { Cell::Number(numbers[0]) } else { Cell::Vector(numbers, width) });
        }
        let item = |index: usize| match &class.kind {
            Kind::Text => {
                let range = string_offsets[index] as usize..string_offsets[index + 1] as usize;
                String::from_utf8_lossy(&bytes[range]).into()
            }
            _ => class.item(bytes, index),
        };
        let raw = match (array_offsets, class.length) {
            (Some(offsets), _) => (offsets[row] as usize..offsets[row + 1] as usize).map(item).collect(),
            (None, Some(length)) => (row * length..(row + 1) * length).map(item).collect(),
            (None, None) => item(row),
        };
        class.interpret(Cow::Owned(raw))
    }
}

impl PropertyClass {
    fn is_transformed(&self) -> bool {
        self.is_normalized || self.offset.is_some() || self.scale.is_some()
    }

    fn is_wide(&self) -> bool {
        matches!(self.kind, Kind::Numbers { component: Component::I64 | Component::U64, .. }) && !self.is_transformed()
    }

    /// The bits of one item of any kind but text.
    pub(crate) fn item_bits(&self) -> usize {
        match self.kind {
            Kind::Numbers { component, width } => 8 * width * component.size(),
            Kind::Enum { component, .. } => 8 * component.size(),
            Kind::Boolean => 1,
            Kind::Text | Kind::Any => 0,
        }
    }

    pub(crate) fn item(&self, bytes: &[u8], index: usize) -> Value {
        let number = |component: Component, i: usize| component.read_exactly(&bytes[i * component.size()..]);
        match &self.kind {
            &Kind::Numbers { component, width: 1 } => number(component, index),
            &Kind::Numbers { component, width } => (0..width).map(|i| number(component, index * width + i)).collect(),
            Kind::Enum { component, names } => {
                let value = number(*component, index);
                names.get(&value.to_string()).map_or(value, |name| name.as_str().into())
            }
            Kind::Boolean => (bytes[index / 8] >> (index % 8) & 1 == 1).into(),
            Kind::Text | Kind::Any => Value::Null,
        }
    }

    /// From a value as stored to what it stands for.
    pub(crate) fn interpret<'a>(&'a self, raw: Cow<'a, Value>) -> Option<Cell<'a>> {
        if self.no_data.as_ref().is_some_and(|no_data| self.is_alike(no_data, &raw)) {
            return self.fallback();
        }
        Some(self.cell(match self.is_transformed() {
            true => Cow::Owned(self.transformed(&raw, self.scale.as_ref(), self.offset.as_ref())),
            false => raw,
        }))
    }

    fn fallback(&self) -> Option<Cell<'_>> {
        self.default.as_ref().map(|value| self.cell(Cow::Borrowed(value)))
    }

    fn cell<'a>(&self, value: Cow<'a, Value>) -> Cell<'a> {
        match (&self.kind, &*value) {
            _ if self.is_wide() => Cell::Wide(value.into_owned()),
            (Kind::Numbers { width: 2..=4, .. }, Value::Array(items)) if !self.is_array && items.len() <= 4 => {
                let number = |i: usize| items.get(i).and_then(Value::as_f64).unwrap_or(f64::NAN);
                Cell::Vector(std::array::from_fn(number), items.len())
            }
            _ => Cell::Json(value),
        }
    }

    /// A schema writes 0 for 0.0, and 0.1 for the nearest single-precision float.
    fn is_alike(&self, written: &Value, stored: &Value) -> bool {
        match (written, stored, &self.kind) {
            (Value::Array(a), Value::Array(b), _) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.is_alike(a, b))
            }
            (Value::Number(a), Value::Number(b), Kind::Numbers { component: Component::F32, .. }) => {
                a.as_f64().map(|a| a as f32) == b.as_f64().map(|b| b as f32)
            }
            (Value::Number(a), Value::Number(b), _) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
            _ => written == stored,
        }
    }

    /// `scale` and `offset` have the value's own shape.
    fn transformed(&self, raw: &Value, scale: Option<&Value>, offset: Option<&Value>) -> Value {
        let Kind::Numbers { component, .. } = self.kind else { return raw.clone() };
        if let Value::Array(items) = raw {
            let each = |(i, item)| self.transformed(item, scale.map(|s| &s[i]), offset.map(|o| &o[i]));
            return items.iter().enumerate().map(each).collect();
        }
        let Some(value) = raw.as_f64() else { return raw.clone() };
        let value = if self.is_normalized { (value / component.full_scale()).max(-1.0) } else { value };
        (value * scale.and_then(Value::as_f64).unwrap_or(1.0) + offset.and_then(Value::as_f64).unwrap_or(0.0)).into()
    }
}
