//! What clients send, as JSON text.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Offer, StreamSettings};
use crate::parse::tagged;
use crate::terrain::Nothing;
use crate::{Bounds, Mode, Problem, Size, Within, parse};

tagged!(ClientMessage, default None, {
    "ack" => Ack(Ack),
    "ping" => Ping(Nothing),
    "pause" => Pause(Nothing),
    "resume" => Resume(Resume),
    "resize" => Resize(Size),
    "pick" => Pick(Pick),
    "patch" => Patch(Patch),
    "configure" => Configure(StreamSettings),
    "step" => Step(Nothing),
    "pointer" => Pointer(Pointer),
    "wheel" => Wheel(Wheel),
    "keys" => Keys(Keys),
    "fly" => Fly(Fly),
    "morph" => Morph(MorphTo),
    "stop" => Stop(Nothing),
});

impl ClientMessage {
    /// Gives the message's `id` even when the rest is bad, so that the error can carry it.
    pub fn from_json(mut value: Value) -> (Option<u64>, Result<Self, Problem>) {
        // A patch may be large, and reading would copy it.
        let patch = value.get_mut("patch").map(Value::take);
        let with_patch = |message| match (message, patch) {
            (Self::Patch(_), Some(patch)) => Self::Patch(Patch { patch }),
            (message, _) => message,
        };
        match value.as_object_mut().and_then(|members| members.shift_remove("id")) {
            Some(id) if !id.is_u64() => (None, Err(Problem::invalid("id", "must be a whole number, 0 or more"))),
            id => (id.and_then(|id| id.as_u64()), parse("message", &value).map(with_patch)),
        }
    }

    /// False for what a view-only link may send.
    pub fn changes_session(&self) -> bool {
        use ClientMessage::{Ack, Pause, Pick, Ping, Resize, Resume};
        !matches!(self, Ack(_) | Ping(_) | Pause(_) | Resume(_) | Resize(_) | Pick(_))
    }
}

/// Message `frame`, and every one before it, has been dealt with.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ack {
    pub frame: u64,
    /// Milliseconds since it arrived, which are not the link's fault.
    pub held: Option<Within<0, 86_400_000>>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resume {
    pub codecs: Option<Offer>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Patch {
    pub patch: Value,
}

/// CSS pixels from the top left; a drag may leave the picture.
pub type Point = [Within<-100_000, 100_000>; 2];

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pick {
    pub at: Point,
}

/// A mouse, a pen or one finger.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pointer {
    pub phase: Phase,
    pub at: Point,
    /// Tells fingers apart.
    #[serde(default)]
    pub pointer: i64,
    #[serde(default)]
    pub button: Button,
    pub modifier: Option<Modifier>,
    /// Milliseconds on any clock of the client's. The link bunches messages up, so speed is measured by this.
    pub time: Option<Within<0, 9_000_000_000_000_000>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    Down,
    Move,
    Up,
    Cancel,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Button {
    #[default]
    Left,
    Middle,
    Right,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Modifier {
    Ctrl,
    Shift,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wheel {
    pub at: Point,
    /// Pixels of scrolling; down is positive, and zooms out.
    pub delta: Within<-100_000, 100_000>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Keys {
    /// All that are down.
    pub held: Vec<Key>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Key {
    Left,
    Right,
    Forward,
    Back,
    Up,
    Down,
    In,
    Out,
    TurnLeft,
    TurnRight,
    TiltUp,
    TiltDown,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MorphTo {
    pub to: Mode,
    /// Seconds.
    pub duration: Option<Within<0, 600>>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "FlyMembers")]
pub struct Fly {
    pub to: Destination,
    /// Seconds.
    pub duration: Option<f64>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Destination {
    /// As in a scene, and checked as part of one.
    Camera(Map<String, Value>),
    Rectangle(Bounds),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FlyMembers {
    camera: Option<Map<String, Value>>,
    rectangle: Option<Bounds>,
    duration: Option<Within<0, 600>>,
}

impl TryFrom<FlyMembers> for Fly {
    type Error = &'static str;
    fn try_from(members: FlyMembers) -> Result<Self, Self::Error> {
        let to = match (members.camera, members.rectangle) {
            (Some(camera), None) => Destination::Camera(camera),
            (None, Some(bounds)) => Destination::Rectangle(bounds),
            _ => return Err("needs either a camera or a rectangle"),
        };
        Ok(Self { to, duration: members.duration.map(|seconds| seconds.0) })
    }
}
