//! General-purpose compression, read up to a known size.

use std::io::Read;

use crate::{Result, invalid};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Packing {
    None,
    Gzip,
    Zlib,
    Zstandard,
}

impl Packing {
    /// The first `most` bytes, or all if there are fewer.
    pub(crate) fn unpack(self, packed: &[u8], most: usize) -> Result<Vec<u8>> {
        let bad = |error: &dyn std::fmt::Display| invalid!("bad {self:?} data: {error}");
        let reader: Box<dyn Read> = match self {
            Self::None => Box::new(packed),
            Self::Gzip => Box::new(flate2::bufread::GzDecoder::new(packed)),
            Self::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(packed)),
            Self::Zstandard => Box::new(ruzstd::decoding::StreamingDecoder::new(packed).map_err(|error| bad(&error))?),
        };
        let mut bytes = Vec::new();
        reader.take(most as u64).read_to_end(&mut bytes).map_err(|error| bad(&error))?;
        Ok(bytes)
    }
}
