//! Fetched bytes, which may be gzipped whatever the server says.

use std::io::Read;

use bytes::Bytes;
use farglobe_memory::{Claim, Full};
use flate2::read::MultiGzDecoder;

use crate::{LoadError, Location};

const INFLATED_AT_ONCE: usize = 64 << 10;

#[derive(Debug, Clone)]
pub struct Body {
    location: Location,
    stored: Bytes,
    max_inflated: usize,
}

/// Makes room for `more` bytes, claiming it first.
pub(crate) fn reserve(bytes: &mut Vec<u8>, more: usize, claim: &Claim) -> Result<(), Full> {
    if more > bytes.capacity() - bytes.len() {
        let more = more.max(bytes.len() / 2);
        claim.grow(bytes.len() + more - bytes.capacity())?;
        bytes.reserve_exact(more);
    }
    Ok(())
}

pub(crate) fn inline(location: &Location, uri: &str, claim: &Claim) -> Result<Vec<u8>, LoadError> {
    claim.grow(uri.len()).map_err(|full| LoadError::content(location, full))?;
    let uri = data_url::DataUrl::process(uri).map_err(|error| LoadError::content(location, error))?;
    Ok(uri.decode_to_vec().map_err(|error| LoadError::content(location, error))?.0)
}

impl Body {
    pub fn unless_empty(location: Location, mut bytes: Vec<u8>, max_inflated: usize) -> Option<Self> {
        bytes.shrink_to_fit();
        Self::shared(location, bytes.into(), max_inflated)
    }

    pub(crate) fn shared(location: Location, stored: Bytes, max_inflated: usize) -> Option<Self> {
        (!stored.is_empty()).then_some(Self { location, stored, max_inflated })
    }

    /// What references in it are relative to: a named source has been looked up, and a package entered.
    pub fn location(&self) -> &Location {
        &self.location
    }

    pub fn stored_len(&self) -> usize {
        self.stored.len()
    }

    /// Inflates if need be, which is work for a decoding thread.
    pub fn into_bytes(self, claim: &Claim) -> Result<Bytes, LoadError> {
        const GZIP_DEFLATE: [u8; 3] = [0x1f, 0x8b, 8];
        let mut bytes = self.stored;
        // Twice, since servers compress files that were stored compressed.
        for _ in 0..2 {
            if bytes.starts_with(&GZIP_DEFLATE) {
                bytes = inflate(&bytes, self.max_inflated, claim)
                    .map_err(|cause| LoadError::content(&self.location, cause))?
                    .into();
            }
        }
        Ok(bytes)
    }
}

fn inflate(packed: &[u8], limit: usize, claim: &Claim) -> Result<Vec<u8>, String> {
    let (mut decoder, mut bytes) = (MultiGzDecoder::new(packed), Vec::new());
    while bytes.len() <= limit {
        reserve(&mut bytes, INFLATED_AT_ONCE, claim).map_err(|full| full.to_string())?;
        let read = decoder.by_ref().take(INFLATED_AT_ONCE as u64).read_to_end(&mut bytes);
        if read.map_err(|error| format!("bad gzip data: {error}"))? == 0 {
            bytes.shrink_to_fit();
            return Ok(bytes);
        }
    }
    Err(format!("inflates to over {} MiB (--max-inflated-mb)", limit >> 20))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut packed = Vec::new();
        flate2::read::GzEncoder::new(bytes, flate2::Compression::fast()).read_to_end(&mut packed).unwrap();
        packed
    }

    #[test]
    fn gzip_is_known_by_its_magic_and_capped() {
        let inflated = |bytes| {
            Body::unless_empty(Location::parse("tile").unwrap(), bytes, 1 << 20)
                .unwrap()
                .into_bytes(&Claim::unlimited())
        };
        assert_eq!(inflated(gzip(&gzip(b"abc"))).unwrap(), "abc");
        assert_eq!(inflated(gzip(&[0; 1 << 20])).unwrap().len(), 1 << 20);
        assert_eq!(
            inflated(gzip(&vec![0; 2 << 20])).unwrap_err().message,
            "tile: inflates to over 1 MiB (--max-inflated-mb)"
        );
    }
}
