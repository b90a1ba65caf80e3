//! KTX2 files of one solid block of Basis Universal data.

use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::fixtures::words;

/// Fields of so many bits, lowest bit first.
fn bits(fields: &[(u32, u32)]) -> Vec<u8> {
    let all = Vec::from_iter(fields.iter().flat_map(|&(value, count)| (0..count).map(move |i| (value >> i & 1) as u8)));
    all.chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit)).collect()
}

fn container(model: usize, scheme: usize, global: &[u8], level: &[u8], inflated_length: usize) -> Vec<u8> {
    let sample = [(if inflated_length > 0 { 127 } else { 63 }) << 16, 0, 0, u32::MAX as usize];
    let description =
        [words(&[44, 0, 40 << 16 | 2, model | 1 << 8 | 2 << 16, 0x303, inflated_length, 0]), words(&sample)];
    let (global_at, level_at) = (152, (152 + global.len()).next_multiple_of(16));
    let header = words(&[0, 1, 4, 4, 0, 0, 1, 1, scheme, 104, 44, 0, 0]);
    let spans = [global_at * usize::from(!global.is_empty()), global.len(), level_at, level.len(), inflated_length];
    let mut file = [&b"\xabKTX 20\xbb\r\n\x1a\n"[..], &header, &words(spans.map(|n| [n, 0]).as_flattened())].concat();
    file.extend(description.concat());
    file.resize(global_at, 0);
    file.extend(global);
    file.resize(level_at, 0);
    [&file, level].concat()
}

pub fn uastc(color: [u8; 4], is_supercompressed: bool) -> Vec<u8> {
    const SOLID_MODE: (u32, u32) = (0x17, 5);
    let mut block = bits(&[SOLID_MODE, (u32::from_le_bytes(color), 32)]);
    block.resize(16, 0);
    match is_supercompressed {
        true => container(166, 2, &[], &compress_to_vec(&block[..], CompressionLevel::Fastest), 16),
        false => container(166, 0, &[], &block, 16),
    }
}

/// ETC1S comes within two levels of the colour.
pub fn etc1s(color: [u8; 4]) -> Vec<u8> {
    // A Huffman table of 32 symbols of five bits each. Of the codes for lengths, 5 is the eleventh.
    let table = [(32, 14), (11, 5), (0, 30), (1, 3), (0, 32)];
    let symbol = |value: u32| (value.reverse_bits() >> 27, 5);
    let [r, g, b] = [0, 1, 2].map(|channel| symbol((u32::from(color[channel] >> 3) + 16) % 32));
    let endpoints = bits(&[table.repeat(4), vec![(0, 1), symbol(0), r, g, b]].concat());
    let selectors = bits(&[(0b100, 3), (0xaaaa_aaaa, 32)]);
    let tables = bits(&[table.repeat(4), vec![(64, 13)]].concat());
    let slice = bits(&[symbol(3), symbol(0), symbol(0)]);
    let header = words(&[1 << 16 | 1, endpoints.len(), selectors.len(), tables.len(), 0, 0, 0, slice.len(), 0, 0]);
    container(163, 1, &[header, endpoints, selectors, tables].concat(), &slice, 0)
}
