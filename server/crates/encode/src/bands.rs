//! Pictures too large to hold, written from the top down as their rows are made.

use std::io::{BufWriter, Seek, Write};

use farglobe_protocol::{MapGrid, PosterFormat};

use crate::{EncodeError, Pixels, failed, geotiff};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Samples {
    /// Premultiplied RGBA.
    Colors { has_alpha: bool },
    /// Floats in the machine's own byte order, and NaN where there is none.
    Heights,
}

#[derive(Debug, Clone, Copy)]
pub struct Sheet {
    pub size: [u32; 2],
    pub samples: Samples,
    pub format: PosterFormat,
    pub quality: u32,
    /// Where a TIFF lies.
    pub grid: Option<MapGrid>,
}

/// Some whole rows, of four bytes a pixel.
pub struct Band {
    pub bytes: Vec<u8>,
    /// Of all the bands so far.
    pub credits: String,
}

impl Sheet {
    pub(crate) fn has_alpha(&self) -> bool {
        self.samples == Samples::Colors { has_alpha: true }
    }

    pub(crate) fn row_bytes(&self) -> usize {
        4 * self.size[0] as usize
    }

    /// As files hold it.
    pub(crate) fn packed(&self, row: &[u8]) -> Vec<u8> {
        match self.samples {
            Samples::Colors { has_alpha } => {
                Pixels { bytes: row, size: [self.size[0], 1], stride: row.len(), has_alpha }.packed()
            }
            Samples::Heights => row.to_vec(),
        }
    }

    /// It fails if the bands end before the last row.
    pub fn write(&self, file: impl Write + Seek, bands: impl Iterator<Item = Band>) -> Result<(), EncodeError> {
        let (mut file, mut bands) = (BufWriter::with_capacity(1 << 18, file), bands);
        let mut each_row = |write: &mut dyn FnMut(&[u8]) -> std::io::Result<()>| {
            let (mut rows, mut credits) = (0, String::new());
            for band in &mut bands {
                band.bytes.chunks(self.row_bytes()).try_for_each(&mut *write).map_err(failed)?;
                (rows, credits) = (rows + band.bytes.len() / self.row_bytes(), band.credits);
            }
            (rows == self.size[1] as usize).then_some(credits).ok_or_else(|| failed("its rows ended early"))
        };
        match self.format {
            PosterFormat::Png => {
                let mut writer = crate::png::start(&mut file, self.size, self.has_alpha()).map_err(failed)?;
                let mut stream = writer.stream_writer_with_size(1 << 18).map_err(failed)?;
                each_row(&mut |row| stream.write_all(&self.packed(row)))?;
                stream.finish().and_then(|()| writer.finish()).map_err(failed)?;
            }
            PosterFormat::Jpeg => {
                let mut compressor = crate::jpeg::start(&mut file, self.size, self.quality).map_err(failed)?;
                each_row(&mut |row| compressor.write_scanlines(row))?;
                compressor.finish().map_err(failed)?;
            }
            PosterFormat::Tiff => geotiff::write(&mut file, self, &mut each_row)?,
        }
        file.flush().map_err(failed)
    }
}
