//! A morph that a socket has asked for, as changes to its scene.

use farglobe_protocol::stream::{ClientMessage, Phase};
use farglobe_protocol::{Document, Mode, Problem};
use serde_json::{Value, json};

/// In seconds, as in CesiumJS.
const USUAL_DURATION: f64 = 2.0;

pub(super) struct Morphing {
    pub(super) id: Option<u64>,
    to: Mode,
    began: f64,
    duration: f64,
    /// The scene's `mode` and `morph` as it last left them.
    left: [Value; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Progress {
    Going,
    Ended,
    /// Another hand has set `mode` or `morph` to something else.
    Overruled,
}

fn members_of(document: &Document) -> [Value; 2] {
    ["mode", "morph"].map(|name| document.settings()[name].clone())
}

/// Whether a message takes hold of the camera, which needs a whole mode to move in.
pub(super) fn completes_morph(message: &ClientMessage) -> bool {
    match message {
        ClientMessage::Pointer(event) => event.phase == Phase::Down,
        ClientMessage::Keys(keys) => !keys.held.is_empty(),
        ClientMessage::Wheel(_) | ClientMessage::Fly(_) | ClientMessage::Morph(_) | ClientMessage::Stop(_) => true,
        _ => false,
    }
}

/// The scene in a mode, with no `morph`.
pub(super) fn arrived(document: &Document, mode: Mode) -> Result<Document, Problem> {
    document.patched(json!({"mode": mode.name(), "morph": null}))
}

/// The scene at the end of its `morph`, whoever wrote that.
pub(super) fn completed(document: &Document) -> Result<Document, Problem> {
    let scene = document.scene();
    match document.settings()["morph"] {
        Value::Null => Ok(document.clone()),
        _ => arrived(document, scene.morph.map_or(scene.mode, |morph| morph.to)),
    }
}

impl Morphing {
    pub(super) fn new(id: Option<u64>, to: Mode, duration: Option<f64>, now: f64, document: &Document) -> Self {
        let duration = if document.scene().mode == to { 0.0 } else { duration.unwrap_or(USUAL_DURATION) };
        Self { id, to, began: now, duration, left: members_of(document) }
    }

    pub(super) fn advance(&mut self, document: &Document, now: f64) -> Result<(Document, Progress), Problem> {
        let (members, elapsed) = (members_of(document), now - self.began);
        if members != self.left {
            if members == [self.to.name().into(), Value::Null] {
                return Ok((document.clone(), Progress::Ended));
            }
            let is_own = members[1] == self.left[1];
            let rest = if is_own { document.patched(json!({"morph": null}))? } else { document.clone() };
            return Ok((rest, Progress::Overruled));
        }
        if elapsed >= self.duration {
            return Ok((arrived(document, self.to)?, Progress::Ended));
        }
        let time = elapsed / self.duration;
        let next =
            document.patched(json!({"morph": {"to": self.to.name(), "fraction": time * time * (3.0 - 2.0 * time)}}))?;
        self.left = members_of(&next);
        Ok((next, Progress::Going))
    }
}
