//! `EXT_meshopt_compression`.

use bytemuck::cast_slice_mut;
use farglobe_memory::Claim;

use super::schema::Meshopt;
use crate::{Result, ensure, invalid};

/// The library takes a stride from a type.
#[derive(Clone)]
struct Words<const N: usize>([u32; N]);

impl<const N: usize> Default for Words<N> {
    fn default() -> Self {
        Self([0; N])
    }
}

fn vertices<const N: usize>(packed: &[u8], count: usize) -> meshopt::Result<Vec<u32>> {
    let decoded = meshopt::decode_vertex_buffer::<Words<N>>(packed, count)?;
    Ok(decoded.into_iter().map(|words| words.0).collect::<Vec<_>>().into_flattened())
}

macro_rules! by_words {
    ($($count:literal)+) => { [$(vertices::<$count>),+] };
}

type Decoder = fn(&[u8], usize) -> meshopt::Result<Vec<u32>>;
const VERTEX_DECODERS: [Decoder; 64] = by_words!(
    1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
    33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
);

pub(super) fn decode(json: &Meshopt, packed: &[u8], claim: &Claim) -> Result<Vec<u8>> {
    let (stride, count) = (json.byte_stride, json.count);
    claim.grow(count.saturating_mul(stride.max(4)).saturating_mul(2))?;
    // The library asserts these, which would end the process.
    let decoded = match (&*json.mode, stride) {
        ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => VERTEX_DECODERS[stride / 4 - 1](packed, count),
        ("TRIANGLES", 2 | 4) if count % 3 == 0 => meshopt::decode_index_buffer::<u32>(packed, count),
        ("INDICES", 2 | 4) => meshopt::decode_index_sequence::<u32>(packed, count),
        (mode, _) => return Err(invalid!("meshopt has no mode {mode:?} for {count} elements of {stride} bytes")),
    };
    let mut words = decoded.map_err(|_| invalid!("bad meshopt data"))?;
    let filter = json.filter.as_deref().unwrap_or("NONE");
    ensure!(filter == "NONE" || json.mode == "ATTRIBUTES", "meshopt filters only attributes");
    match (filter, stride) {
        (_, 2) => return Ok(words.iter().flat_map(|&index| (index as u16).to_le_bytes()).collect()),
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(&mut words)),
        ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(&mut words)),
        ("QUATERNION", 8) => meshopt::decode_filter_quat(cast_slice_mut(&mut words)),
        ("EXPONENTIAL", _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(&mut words)),
        ("COLOR", 4) => meshopt::decode_filter_color::<i8>(cast_slice_mut(&mut words)),
        ("COLOR", 8) => meshopt::decode_filter_color::<i16>(cast_slice_mut(&mut words)),
        _ => return Err(invalid!("meshopt has no filter {filter:?} for elements of {stride} bytes")),
    }
    Ok(bytemuck::cast_slice(&words).to_vec())
}
