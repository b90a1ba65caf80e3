//! What the service sends: replies and events as JSON text, and frames as binary.

use serde::Serialize;

use super::Codec;
use crate::{Clock, Hit, Problem, Time};

#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ServerMessage {
    Hello { protocol: &'static str, codecs: Vec<Codec>, view_only: bool },
    Done { id: u64, revision: u64, step: u64 },
    Picked { id: Option<u64>, hit: Option<Box<Hit>>, complete: bool },
    Landed { id: Option<u64>, interrupted: bool, revision: u64 },
    Morphed { id: Option<u64>, interrupted: bool, revision: u64 },
    Error { id: Option<u64>, status: u16, detail: String },
    Camera { camera: Pose, moving: bool },
    Scene { revision: u64 },
    Clock { clock: Option<ClockSettings>, time: i64, running: bool },
    Span { span: Option<[i64; 2]> },
    Progress { loaded: usize, pending: usize },
    Loaded { revision: u64, complete: bool },
    TileFailed { detail: String },
    RenderError { status: u16, detail: String },
    Credits { credits: Vec<String>, drawn: bool },
}

impl ServerMessage {
    pub fn refusal(id: Option<u64>, problem: &Problem) -> Self {
        Self::Error { id, status: problem.status, detail: problem.detail().into() }
    }
}

/// A scene's `clock`, with its defaults filled in. Times in a stream are milliseconds since 1970.
#[derive(Debug, Serialize)]
pub struct ClockSettings {
    start: Option<i64>,
    stop: Option<i64>,
    rate: f64,
    r#loop: bool,
    paused: bool,
}

impl From<Clock> for ClockSettings {
    fn from(Clock { start, stop, rate, r#loop, paused, .. }: Clock) -> Self {
        let [start, stop] = [start, stop].map(|time| time.map(Time::unix_milliseconds));
        Self { start, stop, rate: rate.0, r#loop, paused }
    }
}

/// Where a camera is, however the scene aims it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Pose {
    pub position: [f64; 3],
    pub heading: f64,
    pub pitch: f64,
    pub roll: f64,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FrameHeader {
    /// Counts this socket's binary messages from 1.
    pub frame: u64,
    pub revision: u64,
    pub step: u64,
    /// The `id` of the last message of this client's that the picture reflects.
    pub input: Option<u64>,
    pub camera: Pose,
    /// Nothing is loading, and nothing failed.
    pub complete: bool,
    pub pending: usize,
    /// Drawn in full and encoded without loss.
    pub exact: bool,
    pub codec: Codec,
    /// Needs no earlier frame to decode.
    pub key: bool,
    /// Where this message's bytes lie in the image's, and how many those are.
    pub offset: usize,
    pub length: usize,
    /// When the scene was read, in milliseconds since 1970.
    pub time: u64,
    /// The scene's `time` that it shows, in the same units.
    pub scene_time: i64,
    pub timing: Timing,
}

/// Milliseconds.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Timing {
    pub select: f32,
    pub draw: f32,
    pub encode: f32,
    pub round_trip: f32,
}

impl FrameHeader {
    /// The header's length as a little-endian u32, the header as JSON, then the bytes.
    pub fn pack(&self, bytes: &[u8]) -> Vec<u8> {
        let header = serde_json::to_vec(self).expect("plain data serialises");
        [&(header.len() as u32).to_le_bytes()[..], &header, bytes].concat()
    }
}
