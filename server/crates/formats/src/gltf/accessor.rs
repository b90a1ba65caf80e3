//! Typed, checked views of buffer data.

use bytemuck::pod_read_unaligned;
use serde::Deserialize;

use super::{Source, item, schema};
use crate::{FormatError, Result, ensure, invalid, unsupported};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "u64")]
pub(crate) enum Component {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F32,
    F64,
}

/// OpenGL's codes and names.
const COMPONENTS: [(u64, &str, Component); 8] = [
    (5120, "BYTE", Component::I8),
    (5121, "UNSIGNED_BYTE", Component::U8),
    (5122, "SHORT", Component::I16),
    (5123, "UNSIGNED_SHORT", Component::U16),
    (5124, "INT", Component::I32),
    (5125, "UNSIGNED_INT", Component::U32),
    (5126, "FLOAT", Component::F32),
    (5130, "DOUBLE", Component::F64),
];

impl TryFrom<u64> for Component {
    type Error = FormatError;
    fn try_from(code: u64) -> Result<Self> {
        let known = COMPONENTS.iter().find(|entry| entry.0 == code);
        known.map(|entry| entry.2).ok_or_else(|| invalid!("{code} is not a component type"))
    }
}

impl Component {
    pub(crate) fn named(name: &str) -> Option<Self> {
        COMPONENTS.iter().find(|entry| entry.1 == name).map(|entry| entry.2)
    }

    pub(crate) fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::F64 => 8,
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
            Self::F32 => pod_read_unaligned::<f32>(&bytes[..4]).into(),
            Self::F64 => pod_read_unaligned(&bytes[..8]),
        }
    }

    /// What stands for 1 in normalised data.
    fn full_scale(self) -> f64 {
        match self {
            Self::I8 => 127.0,
            Self::U8 => 255.0,
            Self::I16 => 32767.0,
            Self::U16 => 65535.0,
            _ => 1.0,
        }
    }
}

/// `count` elements that are known to lie within their bytes.
pub(super) struct Elements<'a> {
    bytes: std::borrow::Cow<'a, [u8]>,
    stride: usize,
    component: Component,
    width: usize,
    full_scale: f64,
    pub(super) count: usize,
}

fn width_of(accessor: &schema::Accessor) -> Result<usize> {
    let position = ["SCALAR", "VEC2", "VEC3", "VEC4"].iter().position(|&name| name == accessor.r#type);
    position.map(|i| i + 1).ok_or_else(|| invalid!("a vertex attribute cannot be a {}", accessor.r#type))
}

fn full_scale_of(accessor: &schema::Accessor) -> f64 {
    if accessor.normalized { accessor.component_type.full_scale() } else { 1.0 }
}

impl<'a> Elements<'a> {
    pub(super) fn of(source: &Source<'a>, index: usize) -> Result<Self> {
        let accessor = item(&source.document.accessors, index, "accessor")?;
        let (Some(view), None) = (accessor.buffer_view, accessor.sparse) else {
            return Err(unsupported(format!("accessors[{index}]: an accessor that is sparse or has no buffer view")));
        };
        let (component, width, count) = (accessor.component_type, width_of(accessor)?, accessor.count);
        let (bytes, stride) = source.view(view)?;
        let bytes = bytes.get(accessor.byte_offset..).unwrap_or_default();
        let size = width * component.size();
        let stride = stride.unwrap_or(size);
        let end = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        ensure!(end <= bytes.len() && stride >= size, "accessors[{index}] does not fit its buffer view");
        Ok(Self { bytes: bytes.into(), stride, component, width, full_scale: full_scale_of(accessor), count })
    }

    /// Values that a decompressor gave for an accessor. `read` is told how many make an element.
    pub(super) fn decompressed(accessor: &schema::Accessor, read: impl FnOnce(usize) -> Vec<f32>) -> Result<Self> {
        let width = width_of(accessor)?;
        let values = read(width);
        Ok(Self {
            count: values.len() / width,
            bytes: bytemuck::cast_slice(&values).to_vec().into(),
            stride: width * 4,
            component: Component::F32,
            width,
            full_scale: full_scale_of(accessor),
        })
    }

    /// Element `index`, which is less than `count`. Components that it lacks are 1, as alpha needs.
    #[inline]
    pub(super) fn get<const N: usize>(&self, index: usize) -> [f64; N] {
        let element = &self.bytes[index * self.stride..];
        std::array::from_fn(|i| match i < self.width {
            true => self.component.read(&element[i * self.component.size()..]) / self.full_scale,
            false => 1.0,
        })
    }
}
