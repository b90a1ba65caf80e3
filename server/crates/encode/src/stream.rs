//! Encoders of one frame after another.

use farglobe_protocol::stream::Codec;
use farglobe_protocol::{Encoding, Format};

use crate::{EncodeError, Pixels, encode};

pub const HAS_H264: bool = cfg!(feature = "h264");

/// From 0, the finest, to `Coarseness::MAX`. About four steps halve a lossy frame's bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Coarseness(pub u8);

impl Coarseness {
    pub const MAX: u8 = 12;
}

pub struct Packet {
    pub bytes: Vec<u8>,
    /// Needs no earlier packet to decode.
    pub is_key: bool,
}

/// Takes frames of one size. Each gives one packet at once, and the first is a key.
pub trait Encoder: Send {
    fn encode(&mut self, pixels: &Pixels, coarseness: Coarseness) -> Result<Packet, EncodeError>;
}

/// H.264 has no alpha, and level 5.1 limits its size.
pub fn can_encode(codec: Codec, size: [u32; 2], has_alpha: bool) -> bool {
    let (shorter, longer) = (size[0].min(size[1]), size[0].max(size[1]));
    codec != Codec::H264 || HAS_H264 && !has_alpha && (16..=2160).contains(&shorter) && longer <= 3840
}

pub fn open(codec: Codec) -> Result<Box<dyn Encoder>, EncodeError> {
    Ok(match codec {
        #[cfg(feature = "h264")]
        Codec::H264 => Box::new(crate::h264::H264::new(crate::h264::LIVE)?),
        #[cfg(not(feature = "h264"))]
        Codec::H264 => return Err(EncodeError("this build has no H.264".into())),
        Codec::Jpeg => Box::new(Format::Jpeg),
        Codec::Webp => Box::new(Format::Webp),
        Codec::Png => Box::new(Format::Png),
    })
}

/// A quality of 85 is as fine as a stream at its best.
#[cfg_attr(not(feature = "h264"), expect(unused_variables))]
pub(crate) fn open_for_film(fps: f64, key_every: u32, quality: u32) -> Result<Box<dyn Encoder>, EncodeError> {
    #[cfg(feature = "h264")]
    {
        let finest_quantiser = 51 - (quality as i32 * 31 + 42) / 85;
        Ok(Box::new(crate::h264::H264::new(crate::h264::Tuning { fps: fps as f32, key_every, finest_quantiser })?))
    }
    #[cfg(not(feature = "h264"))]
    open(Codec::H264)
}

impl Encoder for Format {
    fn encode(&mut self, pixels: &Pixels, coarseness: Coarseness) -> Result<Packet, EncodeError> {
        const QUALITIES: [u32; Coarseness::MAX as usize + 1] = [85, 81, 76, 70, 62, 53, 44, 36, 29, 24, 20, 17, 14];
        let encoding = Encoding { format: *self, quality: QUALITIES[usize::from(coarseness.0)] };
        Ok(Packet { bytes: encode(pixels, encoding)?, is_key: true })
    }
}
