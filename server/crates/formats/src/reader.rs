//! Checked reading of binary data and of text.

use std::borrow::Cow;

use bytemuck::Pod;
use serde::de::DeserializeOwned;

use crate::{Result, invalid};

const _: () = assert!(cfg!(target_endian = "little"), "file data is read in place, as little-endian");

pub(crate) struct Reader<'a> {
    bytes: &'a [u8],
    pub(crate) position: usize,
}

impl<'a> Reader<'a> {
    pub(crate) fn at(bytes: &'a [u8], position: usize) -> Self {
        Self { bytes, position }
    }

    pub(crate) fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.position..).unwrap_or_default()
    }

    pub(crate) fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let taken = self.rest().get(..length).ok_or_else(|| {
            invalid!(
                "the data is cut short: {length} bytes are needed at byte {} of {}",
                self.position,
                self.bytes.len()
            )
        })?;
        self.position += length;
        Ok(taken)
    }

    pub(crate) fn read<T: Pod>(&mut self) -> Result<T> {
        self.take(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    pub(crate) fn length(&mut self) -> Result<usize> {
        Ok(self.read::<u32>()? as usize)
    }

    pub(crate) fn array<T: Pod>(&mut self, count: usize) -> Result<Vec<T>> {
        self.take(count.saturating_mul(size_of::<T>())).map(bytemuck::pod_collect_to_vec)
    }
}

/// UTF-8, or what a byte order mark says, without the padding that tile writers add.
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    let padding = |c: char| c.is_whitespace() || c == '\0';
    match encoding_rs::UTF_8.decode(bytes).0 {
        Cow::Borrowed(text) => text.trim_matches(padding).into(),
        Cow::Owned(text) => text.trim_matches(padding).to_owned().into(),
    }
}

/// Parses JSON, naming the member at fault. Nesting is limited to 128 levels.
pub fn json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let text = text(bytes);
    // Tracking the path is slow, so it is done only once there is an error to explain.
    serde_json::from_str(&text).map_err(|error| {
        match serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(&text)) {
            Err(located) if error.is_data() && located.path().iter().len() > 0 => {
                invalid!("{}: {error}", located.path())
            }
            _ => invalid!("bad JSON: {error}"),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_reads_the_same_however_it_was_saved() {
        let utf16: Vec<u8> = "\u{feff}[\"東\"]\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in ["[\"東\"]".as_bytes(), "\u{feff}[\"東\"]".as_bytes(), "[\"東\"]  \0\0".as_bytes(), &utf16] {
            assert_eq!(json::<Vec<String>>(bytes).unwrap(), ["東"]);
        }
    }
}
