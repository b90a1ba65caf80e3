//! Refusing a bad shape or vector file before it enters a session.

use std::sync::Arc;
use std::time::Duration;

use farglobe_protocol::object::Kind;
use farglobe_protocol::{Entry, Problem, Subject};
use farglobe_world::check;
use tokio::time::{Instant, timeout_at};

use crate::Engine;
use crate::render_thread::Lane;
use crate::viewing::Viewing;

/// The session takes no other edit meanwhile, so a slow source is left for frames to report.
const PATIENCE: Duration = Duration::from_secs(5);

impl Engine {
    /// `changed` are among the subject's objects. A source that is failing may mend, so that is no fault of the change.
    pub async fn check_objects(&self, subject: &Subject, mut changed: Vec<Arc<Entry>>) -> Result<(), Problem> {
        changed.retain(|entry| match &entry.object.kind {
            Kind::Shape(shape) => shape.form.marker().is_none(),
            kind => matches!(kind, Kind::Vector(..)),
        });
        let (changed, deadline) = (Arc::<[_]>::from(changed), Instant::now() + PATIENCE);
        let mut viewing = Viewing::new(self, Lane::Still);
        while !changed.is_empty() {
            let entries = changed.clone();
            let report =
                viewing.pass_without_sky(subject, move |scene, demand| check(scene, &entries, demand)).await?.report;
            if let Some(fault) = report.failures.into_iter().find(|failure| matches!(failure.status, 422 | 503)) {
                return Err(fault);
            }
            if report.pending == 0 || timeout_at(deadline, viewing.arrival()).await.is_err() {
                break;
            }
        }
        Ok(())
    }
}
