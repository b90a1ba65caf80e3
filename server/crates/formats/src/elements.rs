//! Typed, checked views of arrays of numbers.

use std::borrow::Cow;

use bytemuck::pod_read_unaligned;
use serde::Deserialize;
use serde_json::Value;

use crate::{FormatError, Result, ensure, invalid};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub(crate) enum Component {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

/// OpenGL's codes and names, and the names in metadata.
const COMPONENTS: [(u64, &str, &str, Component); 10] = [
    (5120, "BYTE", "INT8", Component::I8),
    (5121, "UNSIGNED_BYTE", "UINT8", Component::U8),
    (5122, "SHORT", "INT16", Component::I16),
    (5123, "UNSIGNED_SHORT", "UINT16", Component::U16),
    (5124, "INT", "INT32", Component::I32),
    (5125, "UNSIGNED_INT", "UINT32", Component::U32),
    (5126, "FLOAT", "FLOAT32", Component::F32),
    (5130, "DOUBLE", "FLOAT64", Component::F64),
    (5134, "INT64", "INT64", Component::I64),
    (5135, "UNSIGNED_INT64", "UINT64", Component::U64),
];

impl TryFrom<Value> for Component {
    type Error = FormatError;
    fn try_from(name: Value) -> Result<Self> {
        let known = COMPONENTS.iter().find(|entry| name == entry.0 || name == entry.1 || name == entry.2);
        known.map(|entry| entry.3).ok_or_else(|| invalid!("{name} is not a component type"))
    }
}

impl Component {
    pub(crate) fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub(crate) fn is_integer(self) -> bool {
        !matches!(self, Self::F32 | Self::F64)
    }

    /// The value at the start of `bytes`.
    #[inline]
    pub(crate) fn read(self, bytes: &[u8]) -> f64 {
        match self {
            Self::I8 => bytes[0].cast_signed().into(),
            Self::U8 => bytes[0].into(),
            Self::I16 => pod_read_unaligned::<i16>(&bytes[..2]).into(),
            Self::U16 => pod_read_unaligned::<u16>(&bytes[..2]).into(),
            Self::I32 => pod_read_unaligned::<i32>(&bytes[..4]).into(),
            Self::U32 => pod_read_unaligned::<u32>(&bytes[..4]).into(),
            Self::I64 => pod_read_unaligned::<i64>(&bytes[..8]) as f64,
            Self::U64 => pod_read_unaligned::<u64>(&bytes[..8]) as f64,
            Self::F32 => pod_read_unaligned::<f32>(&bytes[..4]).into(),
            Self::F64 => pod_read_unaligned(&bytes[..8]),
        }
    }

    /// The same with every digit.
    pub(crate) fn read_exactly(self, bytes: &[u8]) -> Value {
        match self {
            Self::I64 => pod_read_unaligned::<i64>(&bytes[..8]).into(),
            Self::U64 => pod_read_unaligned::<u64>(&bytes[..8]).into(),
            Self::F32 | Self::F64 => self.read(bytes).into(),
            _ => (self.read(bytes) as i64).into(),
        }
    }

    /// What stands for 1 in normalised data.
    pub(crate) fn full_scale(self) -> f64 {
        let is_signed = matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64);
        if self.is_integer() { 2f64.powi(8 * self.size() as i32 - i32::from(is_signed)) - 1.0 } else { 1.0 }
    }
}

/// How many numbers make one element of a type such as `VEC3`.
pub(crate) fn width_of(name: &str) -> Option<usize> {
    let types = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT2", 4), ("MAT3", 9), ("MAT4", 16)];
    types.into_iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

/// `count` elements that are known to lie within their bytes.
#[derive(Clone)]
pub(crate) struct Elements<'a> {
    bytes: Cow<'a, [u8]>,
    stride: usize,
    full_scale: f64,
    pub(crate) component: Component,
    pub(crate) width: usize,
    pub(crate) count: usize,
}

impl<'a> Elements<'a> {
    /// With no `stride` they lie end to end.
    pub(crate) fn new(
        bytes: impl Into<Cow<'a, [u8]>>,
        stride: Option<usize>,
        component: Component,
        width: usize,
        count: usize,
    ) -> Result<Self> {
        let (bytes, size) = (bytes.into(), width * component.size());
        let stride = stride.unwrap_or(size);
        let end = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        ensure!(end <= bytes.len() && stride >= size, "does not fit its data");
        Ok(Self { bytes, stride, full_scale: 1.0, component, width, count })
    }

    pub(crate) fn computed<const N: usize>(count: usize, element: impl Fn(usize) -> [f32; N]) -> Self {
        let mut bytes = Vec::with_capacity(count * 4 * N);
        (0..count).for_each(|index| bytes.extend_from_slice(bytemuck::cast_slice(&element(index))));
        Self { bytes: bytes.into(), stride: 4 * N, full_scale: 1.0, component: Component::F32, width: N, count }
    }

    pub(crate) fn normalized(self, is_normalized: bool) -> Self {
        Self { full_scale: if is_normalized { self.component.full_scale() } else { 1.0 }, ..self }
    }

    pub(crate) fn bytes_of(&self, index: usize) -> &[u8] {
        &self.bytes[index * self.stride..][..self.width * self.component.size()]
    }

    /// All of them, end to end.
    pub(crate) fn packed(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.count * self.width * self.component.size());
        (0..self.count).for_each(|index| bytes.extend_from_slice(self.bytes_of(index)));
        bytes
    }

    /// Element `index`, which is less than `count`. Components that it lacks are 1, as alpha needs.
    #[inline]
    pub(crate) fn get<const N: usize>(&self, index: usize) -> [f64; N] {
        let element = &self.bytes[index * self.stride..];
        std::array::from_fn(|i| match i < self.width {
            true if self.full_scale == 1.0 => self.component.read(&element[i * self.component.size()..]),
            true => (self.component.read(&element[i * self.component.size()..]) / self.full_scale).max(-1.0),
            false => 1.0,
        })
    }

    /// An index or an id, which some writers store as a float.
    #[inline]
    pub(crate) fn whole(&self, index: usize) -> u32 {
        (self.component.read(&self.bytes[index * self.stride..]) + 0.5) as u32
    }
}
