//! A session as the store holds it. Every released format must go on opening: `tests/formats` has one of each.

use std::time::Instant;

use farglobe_protocol::stream::StreamSettings;
use farglobe_protocol::{Document, Problem, Size, Subject};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::session::{Identity, Snapshot};

const FORMAT: u64 = 1;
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
    scene: Scene,
}

pub(super) fn write(identity: &Identity, snapshot: &Snapshot, is_latest: bool) -> String {
    let Identity { id, view_only_id, tenant, .. } = identity.clone();
    let Snapshot { revision, step, stream, subject, .. } = snapshot;
    let (revision, step, stream, size, scene) = (*revision, *step, *stream, subject.size, &subject.document);
    let record = Record { format: FORMAT, id, view_only_id, tenant, revision, is_latest, step, size, stream, scene };
    serde_json::to_string(&record).expect("plain data serialises")
}

pub(super) fn read(text: &str, epoch: u64) -> Result<(Identity, Snapshot), Problem> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        Problem::new(503, format!("this replica cannot read the stored session: {cause}"))
    };
    let value: Value = serde_json::from_str(text).map_err(|error| unreadable(&error))?;
    if value["format"] != FORMAT {
        return Err(unreadable(&format!("it is in format {}, and this version knows {FORMAT}", value["format"])));
    }
    let record: Record<Value> = serde_json::from_value(value).map_err(|error| unreadable(&error))?;
    let Record { id, view_only_id, tenant, step, size, stream, .. } = record;
    let subject =
        Subject { document: Document::new(record.scene).map_err(|error| unreadable(&error))?, size, uploads: None };
    // One revision must never name two scenes.
    let revision = record.revision + if record.is_latest { 0 } else { SKIPPED_REVISIONS };
    let snapshot = Snapshot {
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
