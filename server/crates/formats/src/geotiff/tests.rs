use super::*;

/// Eight by eight heights in two strips, each 100 more than its place in the file.
fn file(compression: u32, pack: impl Fn(&[u8]) -> Vec<u8>) -> Vec<u8> {
    let strips = [100..132u16, 132..164].map(|heights| pack(bytemuck::cast_slice(&Vec::from_iter(heights))));
    let [first, second] = strips.each_ref().map(|strip| strip.len() as u32);
    let mut bytes = b"II*\0\x68\0\0\0".to_vec();
    bytes.extend(bytemuck::cast_slice(&[30.0, 30.0, 0.0, 0.0, 0.0, 0.0, 5e5, 3e6, 0.0f64]));
    bytes.extend(bytemuck::cast_slice(&[1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32_645u16]));
    let single = [(256, 8), (257, 8), (258, 16), (259, compression), (277, 1), (278, 4), (284, 1), (317, 1), (339, 2)];
    let pairs = [(273, 3, 2, 280 | (280 + first) << 16), (279, 3, 2, first | second << 16)];
    let keys = [(33_550, 12, 3, 8), (33_922, 12, 6, 32), (34_735, 3, 12, 80)];
    bytes.extend(14u16.to_le_bytes());
    for (tag, kind, count, value) in single.map(|(tag, value)| (tag, 3, 1, value)).into_iter().chain(pairs).chain(keys)
    {
        bytes.extend(bytemuck::cast_slice(&[tag | kind << 16, count, value]));
    }
    bytes.resize(280, 0);
    [bytes, strips.concat()].concat()
}

fn first_cell(bytes: Vec<u8>) -> Option<Raster<f32>> {
    let file = Excerpt { file_length: bytes.len() as u64, parts: vec![(0, bytes.into())] };
    let tiff = GeoTiff::parse(&file).ok()?;
    let (image, reading) = (tiff.image(), tiff.heights(None).ok()?);
    let window = UVec2::ZERO..image.cell_size().min(image.size);
    let stored = |chunk: Chunk| {
        let entry = |table: Table| table.integers(&file.get(&table.bytes_of(chunk.index..chunk.index + 1))?).pop();
        let bytes = file.get(&image.bytes_of(&chunk, entry(image.offsets)?, entry(image.lengths)?))?;
        Some((chunk, bytes))
    };
    let chunks = image.chunks(&window, &reading.bands).into_iter().map(stored).collect::<Option<_>>()?;
    tiff.levels[0].read(&window, [chunks, Vec::new()], &reading, &farglobe_memory::Ledger::new(1 << 20).claim()).ok()
}

#[test]
fn damage_gives_an_error_or_a_whole_cell() {
    let lzw =
        |bytes: &[u8]| weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8).encode(bytes).unwrap();
    let mut random = fastrand::Rng::with_seed(6);
    for sound in [file(1, <[u8]>::to_vec), file(5, lzw), file(32_773, |bytes| [&[63], bytes].concat())] {
        assert_eq!(first_cell(sound.clone()).unwrap().texels, Vec::from_iter((100..164u8).map(f32::from)));
        for _ in 0..5000 {
            let mut bytes = sound.clone();
            (0..2).for_each(|_| bytes[random.usize(..sound.len())] = random.u8(..) >> random.u8(..8));
            bytes.truncate(random.usize(..sound.len() * 8));
            if let Some(cell) = first_cell(bytes) {
                assert_eq!(cell.texels.len(), cell.size.element_product() as usize);
            }
        }
    }
}
