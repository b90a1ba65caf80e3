//! Requests, scenes, patches and stream messages, and the redaction of their errors.
#![no_main]

use farglobe_protocol::stream::ClientMessage;
use farglobe_protocol::{PickRequest, RenderRequest, SessionRequest, redact};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    redact(&String::from_utf8_lossy(bytes));
    let Ok(value) = farglobe_formats::json::<serde_json::Value>(bytes) else { return };
    let _ = (RenderRequest::from_json(value.clone()), PickRequest::from_json(value.clone()));
    let _ = ClientMessage::from_json(value.clone());
    if let Ok(session) = SessionRequest::from_json(value[0].clone()) {
        let _ = session.subject.document.patched(value[1].clone());
        let _ = session.subject.document.seen_by(value[1].as_object().cloned().unwrap_or_default());
    }
});
