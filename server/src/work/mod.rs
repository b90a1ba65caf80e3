//! Long work: an async function that writes one file and reports its progress. The same function serves a call that
//! waits, a job, and the command line. Dropping its future cancels it.

pub mod batch;
mod file;
pub mod film;
mod jobs;
mod poster;
mod progress;
mod still;
pub mod terminal;

use farglobe_engine::Engine;
use farglobe_protocol::{Limits, PosterRequest, Problem, RenderRequest, Sent};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::Value;

pub use file::{WorkFile, cannot_write};
pub use jobs::{Finished, JobLimits, Jobs, replica_of};
pub use progress::Progress;

/// Reads a request, and refuses at once what is past a limit. On the command line it is also given the output's
/// extension, in lower case.
type Reader = fn(Sent, Option<&str>, Limits) -> Result<Work, Problem>;
type Recogniser = fn(&Value, Option<&str>) -> bool;

/// Each kind of long work: whether a request asks for it, and how to read that request.
const KINDS: &[(Recogniser, Reader)] =
    &[(film::is_asked, film::read), (batch::is_asked, batch::read), (PosterRequest::is_asked, poster::read)];

pub enum Asked {
    Still(RenderRequest),
    Long(Work),
}

impl Asked {
    pub fn read(request: Sent, extension: Option<&str>, limits: Limits) -> Result<Self, Problem> {
        match KINDS.iter().find(|(is_asked, _)| is_asked(&request.json, extension)) {
            Some((_, read)) => read(request, extension, limits).map(Self::Long),
            None => {
                let still = RenderRequest::from_json(request)?;
                limits.check(&still.subject).map(|()| Self::Still(still))
            }
        }
    }

    pub fn into_work(self) -> Work {
        match self {
            Self::Still(request) => still::work(request),
            Self::Long(work) => work,
        }
    }
}

/// What is known of a file once it is written.
#[derive(Debug, Clone)]
pub struct Made {
    pub media_type: &'static str,
    /// Empty unless views of a batch failed, or the request allowed a partial result and it is one.
    pub missing: Vec<String>,
    pub failed_views: usize,
}

impl Made {
    fn new(media_type: &'static str, missing: Vec<String>) -> Self {
        Self { media_type, missing, failed_views: 0 }
    }
}

/// Adds what is new to a result's list of what it lacks, up to a length that is still of use.
fn note_missing(missing: &mut Vec<String>, more: impl IntoIterator<Item = String>) {
    const MOST: usize = 100;
    for part in more {
        if missing.len() < MOST && !missing.contains(&part) {
            missing.push(part);
        }
    }
}

fn take(request: &mut Value, member: &str) -> Option<Value> {
    request.as_object_mut()?.shift_remove(member)
}

type Run = dyn FnOnce(Engine, WorkFile, Progress) -> BoxFuture<'static, Result<Made, Problem>> + Send;

pub struct Work {
    pub progress: Progress,
    run: Box<Run>,
}

impl Work {
    /// `unit` is what its progress counts, in the plural.
    pub fn new<F: Future<Output = Result<Made, Problem>> + Send + 'static>(
        unit: &'static str,
        run: impl FnOnce(Engine, WorkFile, Progress) -> F + Send + 'static,
    ) -> Self {
        Self {
            progress: Progress::new(unit),
            run: Box::new(|engine, file, progress| run(engine, file, progress).boxed()),
        }
    }

    pub async fn run(self, engine: Engine, file: WorkFile) -> Result<Made, Problem> {
        let made = (self.run)(engine, file.reopened(), self.progress).await;
        // An encoder in between would have made this an error of its own.
        file.check_room().and(made)
    }
}
