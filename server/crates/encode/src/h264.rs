//! H.264 by OpenH264: Annex B, constrained baseline, BT.709 in limited range.
//!
//! The library's own rate control holds its target only by skipping frames, and its safe wrapper cannot set the
//! quantiser, so this uses the C interface.
#![expect(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ptr;

use openh264_sys2::source::APILoader;
use openh264_sys2::{self as sys, ISVCEncoder, SEncParamExt, SFrameBSInfo, SSourcePicture};
use yuv::{YuvChromaSubsampling, YuvConversionMode, YuvPlanarImageMut, YuvRange, YuvStandardMatrix};

use crate::{Coarseness, EncodeError, Encoder, Packet, Pixels, failed};

/// The library takes no more. It uses the rate only to choose a level.
const MOST_FPS: f32 = 60.0;
// Code points of ITU-T H.273.
const BT_709: u8 = 1;
const SRGB_TRANSFER: u8 = 13;

#[derive(Clone, Copy)]
pub(crate) struct Tuning {
    pub(crate) fps: f32,
    /// Frames from one key to the next. With 0 only the first is one.
    pub(crate) key_every: u32,
    pub(crate) finest_quantiser: c_int,
}

pub(crate) const LIVE: Tuning = Tuning { fps: 60.0, key_every: 0, finest_quantiser: 20 };

pub(crate) struct H264 {
    tuning: Tuning,
    raw: *mut ISVCEncoder,
    /// Made for the first frame.
    setup: Option<(SEncParamExt, YuvPlanarImageMut<'static, u8>)>,
}

// SAFETY: the encoder keeps nothing per thread, and `&mut self` lets in one caller at a time.
unsafe impl Send for H264 {}

/// Calls a method of the C++ object, and makes its status a result.
macro_rules! call {
    ($raw:expr, $method:ident($($argument:expr),*)) => {
        match (**$raw).$method.expect("every method is there")($raw, $($argument),*) {
            0 => Ok(()),
            status => Err(EncodeError(format!("OpenH264's {} gave {status}", stringify!($method)))),
        }
    };
}

impl H264 {
    pub(crate) fn new(tuning: Tuning) -> Result<Self, EncodeError> {
        let mut raw = ptr::null_mut();
        // SAFETY: it only writes the pointer.
        match unsafe { APILoader::WelsCreateSVCEncoder(&raw mut raw) } {
            0 => Ok(Self { tuning, raw, setup: None }),
            status => Err(failed(status)),
        }
    }

    fn start(&mut self, [width, height]: [u32; 2], quantiser: c_int) -> Result<SEncParamExt, EncodeError> {
        let (mut settings, mut quiet) = (SEncParamExt::default(), sys::WELS_LOG_QUIET);
        // SAFETY: `raw` is live, and the option takes a pointer to an int.
        unsafe {
            call!(self.raw, SetOption(sys::ENCODER_OPTION_TRACE_LEVEL, (&raw mut quiet).cast::<c_void>()))?;
            call!(self.raw, GetDefaultParams(&raw mut settings))?;
        }
        let (width, height, fps) = (width as c_int, height as c_int, self.tuning.fps.min(MOST_FPS));
        (settings.iPicWidth, settings.iPicHeight, settings.fMaxFrameRate) = (width, height, fps);
        (settings.uiIntraPeriod, settings.eSpsPpsIdStrategy) = (self.tuning.key_every, sys::CONSTANT_ID);
        (settings.iRCMode, settings.bEnableFrameSkip) = (sys::RC_OFF_MODE, false);
        (settings.iComplexityMode, settings.iMultipleThreadIdc) = (sys::LOW_COMPLEXITY, 1);
        // Each of these is a pass over the picture that buys little here.
        settings.bEnableAdaptiveQuant = false;
        settings.bEnableBackgroundDetection = false;
        settings.bEnableSceneChangeDetect = false;
        let layer = &mut settings.sSpatialLayers[0];
        (layer.iVideoWidth, layer.iVideoHeight, layer.fFrameRate, layer.iDLayerQp) = (width, height, fps, quantiser);
        (layer.bVideoSignalTypePresent, layer.bColorDescriptionPresent, layer.bFullRange) = (true, true, false);
        // The pixels are sRGB, and saying otherwise makes some browsers shift their gamma.
        (layer.uiColorPrimaries, layer.uiColorMatrix, layer.uiTransferCharacteristics) =
            (BT_709, BT_709, SRGB_TRANSFER);
        // SAFETY: `raw` is live, and the settings are only read.
        unsafe { call!(self.raw, InitializeExt(&raw const settings)) }.map(|()| settings)
    }
}

impl Encoder for H264 {
    fn encode(&mut self, pixels: &Pixels, coarseness: Coarseness) -> Result<Packet, EncodeError> {
        // Chroma comes in pairs, so an odd row or column is left out.
        let [width, height] = pixels.size.map(|side| side & !1);
        let quantiser = self.tuning.finest_quantiser + 2 * c_int::from(coarseness.0);
        if self.setup.is_none() {
            let planes = YuvPlanarImageMut::alloc(width, height, YuvChromaSubsampling::Yuv420);
            self.setup = Some((self.start([width, height], quantiser)?, planes));
        }
        let (settings, planes) = self.setup.as_mut().expect("made above");
        if std::mem::replace(&mut settings.sSpatialLayers[0].iDLayerQp, quantiser) != quantiser {
            let option = sys::ENCODER_OPTION_SVC_ENCODE_PARAM_EXT;
            // SAFETY: `raw` is live, and the option takes a pointer to these settings.
            unsafe { call!(self.raw, SetOption(option, ptr::from_mut(settings).cast::<c_void>())) }?;
        }
        let rgba = &pixels.bytes[..pixels.stride * height as usize];
        let (range, matrix) = (YuvRange::Limited, YuvStandardMatrix::Bt709);
        yuv::rgba_to_yuv420(planes, rgba, pixels.stride as u32, range, matrix, YuvConversionMode::Balanced)
            .map_err(failed)?;

        let [y, u, v] = [&mut planes.y_plane, &mut planes.u_plane, &mut planes.v_plane]
            .map(|plane| plane.borrow_mut().as_mut_ptr());
        let source = SSourcePicture {
            iColorFormat: sys::videoFormatI420,
            iStride: [planes.y_stride, planes.u_stride, planes.v_stride, 0].map(|stride| stride as c_int),
            pData: [y, u, v, ptr::null_mut()],
            iPicWidth: planes.width as c_int,
            iPicHeight: planes.height as c_int,
            ..Default::default()
        };
        let (mut output, mut bytes) = (SFrameBSInfo::default(), Vec::new());
        // SAFETY: the planes are of the size that the encoder was started with. Each layer's buffer holds its units
        // end to end, and stays valid until the next call.
        unsafe {
            call!(self.raw, EncodeFrame(&raw const source, &raw mut output))?;
            for layer in &output.sLayerInfo[..output.iLayerNum as usize] {
                let length: c_int = (0..layer.iNalCount as usize).map(|unit| *layer.pNalLengthInByte.add(unit)).sum();
                bytes.extend_from_slice(std::slice::from_raw_parts(layer.pBsBuf, length as usize));
            }
        }
        Ok(Packet { bytes, is_key: output.eFrameType == sys::videoFrameTypeIDR })
    }
}

impl Drop for H264 {
    fn drop(&mut self) {
        // SAFETY: `raw` is live, and is not used again. Its destructor frees all that it started.
        unsafe { APILoader::WelsDestroySVCEncoder(self.raw) }
    }
}

#[cfg(test)]
mod tests {
    use h264_reader::nal::sps::SeqParameterSet;
    use h264_reader::nal::{Nal, RefNal};

    use super::*;

    /// Frames of noise, which no earlier frame helps with.
    fn packets(coarsenesses: &[u8]) -> Vec<Packet> {
        let (mut encoder, mut state) = (H264::new(LIVE).unwrap(), 1u32);
        let mut noise = move || {
            state = state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
            (state >> 26) as u8 + 96
        };
        let frame = |&coarseness: &u8| {
            let bytes: Vec<u8> = (0..1024 * 121).map(|_| noise()).collect();
            encoder
                .encode(
                    &Pixels { bytes: &bytes, size: [161, 121], stride: 1024, has_alpha: false },
                    Coarseness(coarseness),
                )
                .unwrap()
        };
        coarsenesses.iter().map(frame).collect()
    }

    #[test]
    fn the_sequence_header_forbids_reordering_and_names_its_colours() {
        let first = packets(&[0]).remove(0).bytes;
        let end = 4 + first[4..].windows(4).position(|bytes| bytes == [0, 0, 0, 1]).unwrap();
        let header = SeqParameterSet::from_bits(RefNal::new(&first[4..end], &[], true).rbsp_bits()).unwrap();
        assert_eq!((u8::from(header.profile_idc), header.pixel_dimensions().unwrap()), (66, (160, 120)));
        let usability = header.vui_parameters.unwrap();
        let restrictions = usability.bitstream_restrictions.unwrap();
        assert_eq!((restrictions.max_num_reorder_frames, restrictions.max_dec_frame_buffering), (0, 1));
        let signal = usability.video_signal_type.unwrap();
        let colours = signal.colour_description.unwrap();
        assert!(!signal.video_full_range_flag && colours.colour_primaries == 1 && colours.matrix_coefficients == 1);
    }

    #[test]
    fn coarseness_changes_the_size_without_a_key_frame() {
        let packets = packets(&[0, 0, 9, 0]);
        assert_eq!(Vec::from_iter(packets.iter().map(|packet| packet.is_key)), [true, false, false, false]);
        let [_, fine, coarse, fine_again] = [0, 1, 2, 3].map(|i| packets[i].bytes.len());
        assert!(coarse * 4 < fine.min(fine_again), "{fine}, {coarse}, {fine_again}");
    }
}
