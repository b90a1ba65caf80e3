//! GeoTIFF: its tags, and the last cell of each image as colours and as heights.
#![no_main]

use farglobe_formats::{Chunk, Excerpt, GeoTiff, Reading, Table, TiffImage, TiffLevel};
use farglobe_memory::Ledger;

fn read<T: Copy>(file: &Excerpt, level: &TiffLevel, reading: &Reading<T>) -> Option<()> {
    let (size, cell) = (level.image.size, level.image.cell_size());
    let window = (size - 1) / cell * cell..size;
    let stored = |image: &TiffImage, bands: &[usize]| {
        let with_bytes = |chunk: Chunk| {
            let entry = |table: Table| table.integers(&file.get(&table.bytes_of(chunk.index..chunk.index + 1))?).pop();
            let bytes = file.get(&image.bytes_of(&chunk, entry(image.offsets)?, entry(image.lengths)?))?;
            Some((chunk, bytes))
        };
        image.chunks(&window, bands).into_iter().map(with_bytes).collect::<Option<Vec<_>>>()
    };
    let of_mask = level.mask.as_ref().map_or(Some(Vec::new()), |mask| stored(mask, &[0]))?;
    let chunks = [stored(&level.image, &reading.bands)?, of_mask];
    let cell = level.read(&window, chunks, reading, &Ledger::new(16 << 20).claim()).ok()?;
    assert_eq!(cell.texels.len(), cell.size.element_product() as usize);
    Some(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = Excerpt { file_length: bytes.len() as u64, parts: vec![(0, bytes.to_vec().into())] };
    let Ok(tiff) = GeoTiff::parse(&file) else { return };
    let area = tiff.place.area();
    assert!(area.width() > 0.0 && area.height() > 0.0);
    let colors = tiff.color_values(None, None).map(|values| tiff.colors(values, None));
    for level in &tiff.levels {
        colors.iter().for_each(|reading| _ = read(&file, level, reading));
        tiff.heights(None).iter().for_each(|reading| _ = read(&file, level, reading));
    }
});
