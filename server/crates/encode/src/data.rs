//! Numbers for each pixel as TIFF or NPY, and several files as a ZIP.

use std::io::{Cursor, Write};

use farglobe_protocol::DataFormat;
use npyz::WriterBuilder;
use tiff::encoder::{TiffEncoder, colortype};

use crate::{EncodeError, failed};

/// Top row first.
pub enum Grid {
    Floats(Vec<f32>),
    Vectors(Vec<[f32; 3]>),
    /// Single precision would leave a place on the Earth half a metre out.
    Places(Vec<[f64; 3]>),
    Ids(Vec<u32>),
}

pub fn encode_grid(grid: &Grid, [width, height]: [u32; 2], format: DataFormat) -> Result<Vec<u8>, EncodeError> {
    let mut file = Cursor::new(Vec::new());
    if format == DataFormat::Npy {
        let shape = [height.into(), width.into(), 3];
        match grid {
            Grid::Floats(numbers) => npy(&mut file, &shape[..2], numbers),
            Grid::Vectors(numbers) => npy(&mut file, &shape, numbers.as_flattened()),
            Grid::Places(numbers) => npy(&mut file, &shape, numbers.as_flattened()),
            Grid::Ids(numbers) => npy(&mut file, &shape[..2], numbers),
        }
        .map_err(failed)?;
    } else {
        let mut tiff = TiffEncoder::new(&mut file).map_err(failed)?;
        match grid {
            Grid::Floats(numbers) => tiff.write_image::<colortype::Gray32Float>(width, height, numbers),
            Grid::Vectors(numbers) => tiff.write_image::<colortype::RGB32Float>(width, height, numbers.as_flattened()),
            Grid::Places(numbers) => tiff.write_image::<colortype::RGB64Float>(width, height, numbers.as_flattened()),
            Grid::Ids(numbers) => tiff.write_image::<colortype::Gray32>(width, height, numbers),
        }
        .map_err(failed)?;
    }
    Ok(file.into_inner())
}

fn npy<T: npyz::AutoSerialize + Copy>(file: &mut impl Write, shape: &[u64], numbers: &[T]) -> std::io::Result<()> {
    let mut writer = npyz::WriteOptions::new().default_dtype().shape(shape).writer(file).begin_nd()?;
    writer.extend(numbers.iter().copied())?;
    writer.finish()
}

/// Its files are stored as they are: deflating floats takes far longer than drawing them, and saves little.
pub struct Archive<W>(rawzip::ZipArchiveWriter<W>);

impl<W: Write> Archive<W> {
    pub fn new(file: W) -> Self {
        Self(rawzip::ZipArchiveWriter::new(file))
    }

    pub fn add(&mut self, name: &str, bytes: &[u8]) -> Result<(), EncodeError> {
        let (mut entry, settings) = self.0.new_file(name).start().map_err(failed)?;
        let mut writer = settings.wrap(&mut entry);
        writer.write_all(bytes).map_err(failed)?;
        let (_, written) = writer.finish().map_err(failed)?;
        entry.finish(written).map(drop).map_err(failed)
    }

    pub fn finish(self) -> Result<W, EncodeError> {
        let mut file = self.0.finish().map_err(failed)?;
        file.flush().map(|()| file).map_err(failed)
    }
}

pub fn archive(files: Vec<(String, Vec<u8>)>) -> Result<Vec<u8>, EncodeError> {
    let mut zip = Archive::new(Vec::with_capacity(files.iter().map(|(_, bytes)| bytes.len() + 256).sum()));
    files.into_iter().try_for_each(|(name, bytes)| zip.add(&name, &bytes))?;
    zip.finish()
}
