//! A NumPy array of three dimensions, indexed by z, y and x.

use std::borrow::Cow;

use farglobe_memory::Claim;
use npyz::{DType, Endianness, NpyHeader, TypeChar, TypeStr};

use super::{Order, VoxelCells};
use crate::elements::Component;
use crate::reader::Reader;
use crate::{Result, ensure, invalid};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER_BYTES: usize = 4096;
const NOT_PLAIN: &str = "must be an array of plain numbers with three dimensions";

pub(super) fn read(bytes: &[u8], claim: &Claim) -> Result<VoxelCells> {
    check_header(bytes)?;
    let mut body = bytes;
    let header = NpyHeader::from_reader(&mut body).map_err(|error| invalid!("its header: {error}"))?;
    let (DType::Plain(kind), &[z, y, x]) = (header.dtype(), header.shape()) else {
        return Err(invalid!("{NOT_PLAIN}, but its shape is {:?}", header.shape()));
    };
    let axes = if header.order() == npyz::Order::C { [0, 1, 2] } else { [2, 1, 0] };
    let order = Order::new([x, y, z].map(|side| side as usize), axes, Default::default())?;
    let component = component_of(&kind).ok_or_else(|| invalid!("{NOT_PLAIN}, but its type is {kind}"))?;
    let stored_size = kind.size_field() as usize;
    let mut body = Cow::from(Reader::at(body, 0).take(order.rows * stored_size)?);
    claim.grow(order.rows * component.size())?;
    if kind.endianness() == Endianness::Big {
        claim.grow(body.len())?;
        body.to_mut().chunks_mut(stored_size).for_each(<[u8]>::reverse);
    }
    if stored_size < component.size() {
        claim.grow(2 * body.len())?;
        let widened = |&half: &[u8; 2]| half::f16::from_le_bytes(half).to_f32().to_le_bytes();
        body = body.as_chunks().0.iter().flat_map(widened).collect();
    }
    VoxelCells::plain(order, &body, component)
}

/// npyz trusts a header's length, its nesting and the product of its shape.
fn check_header(bytes: &[u8]) -> Result<()> {
    let mut reader = Reader::at(bytes, MAGIC.len());
    let [version, _]: [u8; 2] = reader.read()?;
    let length = if version == 1 { reader.read::<u16>()?.into() } else { reader.length()? };
    ensure!(length <= MAX_HEADER_BYTES, "{NOT_PLAIN}");
    let text = reader.take(length)?;
    let count = |is: fn(&u8) -> bool| text.iter().filter(|&byte| is(byte)).count();
    let is_flat = count(|&byte| byte == b'{') == 1 && count(|&byte| byte == b'(') == 1 && !text.contains(&b'[');
    let is_small = count(u8::is_ascii_digit) <= 18 && !text.iter().any(|byte| byte.eq_ignore_ascii_case(&b'x'));
    ensure!(is_flat && is_small, "{NOT_PLAIN}");
    Ok(())
}

/// Half floats are widened.
fn component_of(kind: &TypeStr) -> Option<Component> {
    Some(match (kind.type_char(), kind.size_field()) {
        (TypeChar::Bool | TypeChar::Uint, 1) => Component::U8,
        (TypeChar::Uint, 2) => Component::U16,
        (TypeChar::Uint, 4) => Component::U32,
        (TypeChar::Uint, 8) => Component::U64,
        (TypeChar::Int, 1) => Component::I8,
        (TypeChar::Int, 2) => Component::I16,
        (TypeChar::Int, 4) => Component::I32,
        (TypeChar::Int, 8) => Component::I64,
        (TypeChar::Float, 2 | 4) => Component::F32,
        (TypeChar::Float, 8) => Component::F64,
        _ => return None,
    })
}
