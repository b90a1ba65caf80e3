//! What starts a session, and a stream of it.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Body, Group, Size, Subject};
use crate::parse::object;
use crate::stream::{Offer, StreamSettings};
use crate::{Problem, Sent};

pub struct SessionRequest {
    pub subject: Subject,
    pub stream: StreamSettings,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Streaming {
    #[serde(default, deserialize_with = "object")]
    stream: StreamSettings,
}

impl Group for Streaming {
    const MEMBERS: &[&str] = &["stream"];
}

impl SessionRequest {
    pub fn from_json(sent: impl Into<Sent>) -> Result<Self, Problem> {
        Body::read(sent, |body| {
            let (subject, streaming) = (body.subject(), body.group::<Streaming>());
            Some(Self { subject: subject?, stream: streaming?.stream })
        })
    }
}

/// The query of a stream.
pub struct StreamRequest {
    /// `None` to follow the session's.
    pub size: Option<Size>,
    pub codecs: Offer,
}

#[derive(Deserialize)]
struct Codecs {
    codecs: Option<Offer>,
}

impl Group for Codecs {
    const MEMBERS: &[&str] = &["codecs"];
}

impl StreamRequest {
    pub fn from_query(query: Value) -> Result<Self, Problem> {
        Body::read(query, |body| {
            let codecs = body.group::<Codecs>();
            let size = if body.is_empty() { None } else { Some(body.size()?) };
            Some(Self { size, codecs: codecs?.codecs.unwrap_or(Offer::JPEG) })
        })
    }
}
