//! H.264 in MP4 (ISO/IEC 14496-12 and -15). The index comes first, so that a film plays while it downloads.

use std::io::{Seek, SeekFrom, Write};

use mp4_atom::{self as mp4, Encode};

use crate::{Coarseness, EncodeError, Encoder, Pixels, failed};

/// How far a player may have to go back in order to seek.
const SECONDS_BETWEEN_KEYS: f64 = 2.0;
/// In the track's units of time, of which a second has a thousand for each frame in it.
const FRAME_LENGTH: u32 = 1000;
/// Room for the index: its headers, and each frame's size, offset and perhaps its mark as a key.
const INDEX_BYTES: u64 = 2048;
const INDEX_BYTES_A_FRAME: u64 = 16;
/// With a 64-bit length.
const DATA_HEADER_BYTES: u64 = 16;
const SEQUENCE_PARAMETERS: u8 = 7;
const PICTURE_PARAMETERS: u8 = 8;

pub struct Film<W> {
    file: W,
    encoder: Box<dyn Encoder>,
    fps: f64,
    size: [u32; 2],
    /// Where the box of frames begins.
    data_at: u64,
    parameters: [Vec<u8>; 2],
    sizes: Vec<u32>,
    /// Counted from 1.
    keys: Vec<u32>,
}

/// The units of an Annex B packet, without their start codes. None of them holds one, or ends in a zero.
fn units(packet: &[u8]) -> impl Iterator<Item = &[u8]> {
    let starts =
        Vec::from_iter(packet.windows(3).enumerate().filter(|(_, bytes)| *bytes == [0, 0, 1]).map(|(at, _)| at));
    (0..starts.len()).filter_map(move |i| {
        let unit = &packet[starts[i] + 3..starts.get(i + 1).copied().unwrap_or(packet.len())];
        Some(&unit[..=unit.iter().rposition(|&byte| byte != 0)?])
    })
}

impl<W: Write + Seek> Film<W> {
    /// `quality` is from 1 to 100. It takes up to `frames` pictures, all of one even size.
    pub fn new(mut file: W, frames: usize, fps: f64, quality: u32) -> Result<Self, EncodeError> {
        let encoder = crate::stream::open_for_film(fps, (fps * SECONDS_BETWEEN_KEYS) as u32, quality)?;
        let data_at = INDEX_BYTES + INDEX_BYTES_A_FRAME * frames as u64;
        file.seek(SeekFrom::Start(data_at + DATA_HEADER_BYTES)).map_err(failed)?;
        let (size, parameters, sizes, keys) = Default::default();
        Ok(Self { file, encoder, fps, size, data_at, parameters, sizes, keys })
    }

    pub fn add(&mut self, pixels: &Pixels) -> Result<(), EncodeError> {
        let (packet, mut sample) = (self.encoder.encode(pixels, Coarseness(0))?, Vec::new());
        for unit in units(&packet.bytes) {
            match unit[0] & 0x1f {
                SEQUENCE_PARAMETERS => self.parameters[0] = unit.into(),
                PICTURE_PARAMETERS => self.parameters[1] = unit.into(),
                _ => [&(unit.len() as u32).to_be_bytes(), unit].iter().for_each(|part| sample.extend_from_slice(part)),
            }
        }
        self.size = pixels.size;
        self.sizes.push(sample.len() as u32);
        self.keys.extend(packet.is_key.then_some(self.sizes.len() as u32));
        self.file.write_all(&sample).map_err(failed)
    }

    pub fn finish(mut self) -> Result<(), EncodeError> {
        let compatible_brands = [b"isom", b"iso2", b"avc1", b"mp41"].map(Into::into).into();
        let mut head = Vec::new();
        mp4::Ftyp { major_brand: b"isom".into(), minor_version: 512, compatible_brands }
            .encode(&mut head)
            .map_err(failed)?;
        self.index().and_then(|index| index.encode(&mut head)).map_err(failed)?;
        let spare = (self.data_at as usize).checked_sub(head.len() + 8).ok_or_else(|| failed("too many frames"))?;
        mp4::Free { zeroed: spare.into() }.encode(&mut head).map_err(failed)?;
        let length = DATA_HEADER_BYTES + self.sizes.iter().copied().map(u64::from).sum::<u64>();
        head.extend([&1u32.to_be_bytes()[..], b"mdat", &length.to_be_bytes()].concat());
        self.file.rewind().and_then(|()| self.file.write_all(&head)).and_then(|()| self.file.flush()).map_err(failed)
    }

    fn index(&self) -> mp4::Result<mp4::Moov> {
        let ([width, height], frames) = (self.size.map(|side| side as u16), self.sizes.len() as u32);
        let (timescale, duration) =
            ((self.fps * f64::from(FRAME_LENGTH)).round() as u32, u64::from(frames * FRAME_LENGTH));
        let format = mp4::Avc1 {
            visual: mp4::Visual { data_reference_index: 1, width, height, ..Default::default() },
            avcc: mp4::Avcc::new(&self.parameters[0], &self.parameters[1])?,
            ..Default::default()
        };
        let offsets = self.sizes.iter().scan(self.data_at + DATA_HEADER_BYTES, |next, &size| {
            Some(std::mem::replace(next, *next + u64::from(size)))
        });
        let one_each = mp4::StscEntry { first_chunk: 1, samples_per_chunk: 1, sample_description_index: 1 };
        let stbl = mp4::Stbl {
            stsd: mp4::Stsd { codecs: vec![format.into()] },
            stts: mp4::Stts { entries: vec![mp4::SttsEntry { sample_count: frames, sample_delta: FRAME_LENGTH }] },
            stss: Some(mp4::Stss { entries: self.keys.clone() }),
            stsc: mp4::Stsc { entries: vec![one_each] },
            stsz: mp4::Stsz { samples: mp4::StszSamples::Different { sizes: self.sizes.clone() } },
            co64: Some(mp4::Co64 { entries: offsets.collect() }),
            ..Default::default()
        };
        let this_file = mp4::Dref { entries: vec![mp4::DrefEntry::Url(mp4::Url { location: String::new() })] };
        let mdia = mp4::Mdia {
            mdhd: mp4::Mdhd { timescale, duration, language: "und".into(), ..Default::default() },
            hdlr: mp4::Hdlr { handler: b"vide".into(), name: "farglobe".into() },
            minf: mp4::Minf {
                vmhd: Some(Default::default()),
                dinf: mp4::Dinf { dref: this_file },
                stbl,
                ..Default::default()
            },
        };
        let (width, height) = (width.into(), height.into());
        let tkhd =
            mp4::Tkhd { track_id: 1, duration, enabled: true, in_movie: true, width, height, ..Default::default() };
        Ok(mp4::Moov {
            mvhd: mp4::Mvhd {
                timescale,
                duration,
                rate: 1.into(),
                volume: 1.into(),
                next_track_id: 2,
                ..Default::default()
            },
            trak: vec![mp4::Trak { tkhd, mdia, ..Default::default() }],
            ..Default::default()
        })
    }
}
