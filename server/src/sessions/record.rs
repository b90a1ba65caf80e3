//! A session as the store holds it. Every released format must go on opening: `tests/formats` has one of each.
//!
//! Format 2 adds `anchor`, and leaves the scene's objects to the pieces of `journal.rs`, which are read as further lines.

use std::time::Instant;

use farglobe_protocol::stream::StreamSettings;
use farglobe_protocol::{Document, Problem, Size, Subject};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::journal::replay;
use super::session::{Identity, Snapshot};
use super::time::Anchor;

const FORMAT: u64 = 2;
/// More than a camera can make between two saves.
const SKIPPED_REVISIONS: u64 = 100_000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record<Scene> {
    format: u64,
    id: String,
    view_only_id: String,
    tenant: String,
    revision: u64,
    /// Otherwise the camera was moving, and clients may have seen later revisions.
    is_latest: bool,
    step: u64,
    size: Size,
    stream: StreamSettings,
    /// Format 1 had no clocks.
    anchor: Option<Anchor>,
    scene: Scene,
}

pub(super) fn write(identity: &Identity, snapshot: &Snapshot, is_latest: bool) -> String {
    let Identity { id, view_only_id, tenant, .. } = identity.clone();
    let Snapshot { revision, step, stream, subject, .. } = snapshot;
    let (revision, step, stream, size, scene) = (*revision, *step, *stream, subject.size, subject.document.settings());
    let anchor = Some(snapshot.anchor);
    let record =
        Record { format: FORMAT, id, view_only_id, tenant, revision, is_latest, step, size, stream, anchor, scene };
    serde_json::to_string(&record).expect("plain data serialises")
}

pub(super) fn read(text: &str, epoch: u64) -> Result<(Identity, Snapshot), Problem> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        Problem::new(503, format!("this replica cannot read the stored session: {cause}"))
    };
    let mut lines = text.lines();
    let value: Value = serde_json::from_str(lines.next().unwrap_or_default()).map_err(|error| unreadable(&error))?;
    if !(1..=FORMAT).any(|format| value["format"] == format) {
        return Err(unreadable(&format!("it is in format {}, and this version knows up to {FORMAT}", value["format"])));
    }
    let mut record: Record<Value> = serde_json::from_value(value).map_err(|error| unreadable(&error))?;
    if let Some(objects) = record.scene.get_mut("objects").filter(|_| record.format > 1) {
        *objects = replay(lines).map_err(|error| unreadable(&error))?.into();
    }
    let Record { id, view_only_id, tenant, step, size, stream, .. } = record;
    let subject =
        Subject { document: Document::new(record.scene).map_err(|error| unreadable(&error))?, size, uploads: None };
    // One revision must never name two scenes.
    let revision = record.revision + if record.is_latest { 0 } else { SKIPPED_REVISIONS };
    let snapshot = Snapshot {
        anchor: record.anchor.unwrap_or_else(|| Anchor::now(subject.document.scene().time)),
        subject,
        revision,
        edited_in: revision,
        changed_at: Instant::now(),
        stream,
        step,
        version: 0,
        end: None,
    };
    Ok((Identity { id, view_only_id, tenant, epoch }, snapshot))
}
