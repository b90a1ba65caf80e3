//! A session's WebSocket, which `docs/stream.md` describes.

mod inbound;
mod outbound;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use inbound::{Button, ClientMessage, Destination, Fly, Key, Modifier, MorphTo, Phase, Point, Pointer, Wheel};
pub use outbound::{ClockSettings, FrameHeader, Pose, ServerMessage, Timing};

use crate::values::ranged;

/// The WebSocket subprotocol. A change that would break a client gets a new one.
pub const STREAM_PROTOCOL: &str = "farglobe.v1";

ranged!(frame_rate, 0.1, 120.0);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Codec {
    H264,
    Jpeg,
    Webp,
    Png,
}

/// What a client offers to take while the view moves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Offer {
    pub h264: bool,
    pub jpeg: bool,
}

impl Offer {
    pub const JPEG: Self = Self { h264: false, jpeg: true };
}

impl TryFrom<String> for Offer {
    type Error = String;
    fn try_from(list: String) -> Result<Self, String> {
        list.split(',').try_fold(Self { h264: false, jpeg: false }, |offer, name| match name.trim() {
            "h264" => Ok(Self { h264: true, ..offer }),
            "jpeg" => Ok(Self { jpeg: true, ..offer }),
            _ => Err(format!("{name:?} is not h264 or jpeg")),
        })
    }
}

/// When a session's streams draw.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StreamSettings {
    pub render: Rendering,
    #[serde(deserialize_with = "frame_rate", skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0.1, max = 120.0))]
    pub fps: Option<f64>,
    /// Whether a moving view may be drawn more coarsely to hold the frame rate.
    pub adaptive: bool,
}

impl Default for StreamSettings {
    fn default() -> Self {
        Self { render: Rendering::OnDemand, fps: None, adaptive: true }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Rendering {
    OnDemand,
    Continuous,
    Stepped,
}
