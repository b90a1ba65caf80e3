//! Fitting a moving view to a link: its codec, its number of pixels and how coarsely it is encoded.

use farglobe_encode::{Coarseness, HAS_H264};
use farglobe_protocol::stream::{Codec, Offer};

use super::coding::Coded;

/// Bits for each pixel of detailed terrain at which JPEG looks good, looks fair, and is the least worth having.
const GOOD_JPEG: f64 = 1.2;
const FAIR_JPEG: f64 = 0.7;
const LEAST_JPEG: f64 = 0.5;
const LEAST_H264: f64 = 0.14;
/// Encoding more in software would itself cost the frame rate.
const MAX_H264_PIXELS: f64 = 1920.0 * 1080.0;
/// A change of codec or of size costs a key frame, so it waits until it is due by this factor.
const RELUCTANCE: f64 = 1.3;
/// A key frame of video may be this many frames long.
const VIDEO_KEY_BUDGETS: f64 = 2.0;

pub(super) struct Tuning {
    pub(super) offer: Offer,
    codec: Codec,
    coarseness: f64,
    max_pixels: f64,
}

impl Tuning {
    pub(super) fn new(offer: Offer) -> Self {
        Self { offer, codec: Codec::Jpeg, coarseness: 3.0, max_pixels: 0.0 }
    }

    /// H.264 gives far more for its bytes, and takes several times the processor. So JPEG is used while the link
    /// can carry it well; or fairly, when the server has better uses for its time.
    pub(super) fn codec(&mut self, budget: f64, pixels: f64, is_strained: bool) -> Codec {
        let enough =
            if is_strained { FAIR_JPEG } else { GOOD_JPEG } * if self.codec == Codec::H264 { RELUCTANCE } else { 1.0 };
        let prefers_jpeg = self.offer.jpeg && 8.0 * budget / pixels >= enough;
        self.codec = if self.may_h264() && !prefers_jpeg { Codec::H264 } else { Codec::Jpeg };
        self.codec
    }

    /// For frames of `budget` bytes.
    pub(super) fn max_pixels(&mut self, budget: f64) -> f64 {
        let as_jpeg = if self.offer.jpeg || !HAS_H264 { 8.0 * budget / LEAST_JPEG } else { 0.0 };
        let as_h264 = if self.may_h264() { (8.0 * budget / LEAST_H264).min(MAX_H264_PIXELS) } else { 0.0 };
        let due = as_jpeg.max(as_h264);
        if !(self.max_pixels / RELUCTANCE..self.max_pixels * RELUCTANCE).contains(&due) {
            self.max_pixels = due;
        }
        self.max_pixels
    }

    pub(super) fn coarseness(&self) -> Coarseness {
        Coarseness(self.coarseness.round() as u8)
    }

    /// Goes coarser quickly and finer slowly. True if the packet is far too large and worth making again, which
    /// only a key can be.
    pub(super) fn record(&mut self, coded: &Coded, budget: f64) -> bool {
        let allowed = budget * if coded.is_key && coded.codec == Codec::H264 { VIDEO_KEY_BUDGETS } else { 1.0 };
        let doublings = (coded.bytes.len() as f64 / allowed).log2();
        let is_refused = coded.is_key && doublings > 1.0 && self.coarseness().0 < Coarseness::MAX;
        let step = if is_refused { 4.0 * doublings } else { doublings.clamp(-0.5, 2.0) };
        self.coarseness = (self.coarseness + step).clamp(0.0, Coarseness::MAX.into());
        is_refused
    }

    fn may_h264(&self) -> bool {
        HAS_H264 && self.offer.h264
    }
}

#[cfg(all(test, feature = "h264"))]
mod tests {
    use super::*;

    #[test]
    fn video_is_for_links_that_cannot_carry_jpeg() {
        let both = Offer { h264: true, jpeg: true };
        let choice = |offer, megabits: f64, is_strained| {
            Tuning::new(offer).codec(megabits * 1e6 / 8.0 / 30.0, 1280.0 * 720.0, is_strained)
        };
        assert_eq!([choice(both, 100.0, false), choice(both, 2.0, true)], [Codec::Jpeg, Codec::H264]);
        assert_eq!([choice(both, 25.0, true), choice(both, 25.0, false)], [Codec::Jpeg, Codec::H264]);
        assert_eq!(choice(Offer::JPEG, 2.0, false), Codec::Jpeg);
        assert_eq!(choice(Offer { jpeg: false, ..both }, 100.0, true), Codec::H264);
    }
}
