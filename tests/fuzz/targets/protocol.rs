//! Requests, scenes, patches and stream messages, and the redaction of their errors.
#![no_main]

use farglobe_protocol::stream::ClientMessage;
use farglobe_protocol::{Document, PickRequest, RenderRequest, Sent, SessionRequest, redact};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    redact(&String::from_utf8_lossy(bytes));
    // What is accepted as text must also parse as a tree, which a later patch needs.
    if let Ok(document) =
        farglobe_formats::json::<Sent>(bytes).map_err(drop).and_then(|sent| Document::new(sent).map_err(drop))
    {
        let tree: serde_json::Value = serde_json::from_str(&serde_json::to_string(&document).unwrap()).unwrap();
        assert!(document.replaced(tree).is_ok_and(|again| again.scene().objects == document.scene().objects));
    }
    let Ok(value) = farglobe_formats::json::<serde_json::Value>(bytes) else { return };
    let _ = (RenderRequest::from_json(value.clone()), PickRequest::from_json(value.clone()));
    let _ = ClientMessage::from_json(value.clone());
    if let Ok(session) = SessionRequest::from_json(value[0].clone()) {
        let _ = session.subject.document.patched(value[1].clone());
        let _ = session.subject.document.seen_by(value[1].as_object().cloned().unwrap_or_default());
    }
});
