//! The work that this replica has accepted, and the results that it keeps.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use farglobe_engine::Engine;
use farglobe_memory::{Claim, Ledger};
use farglobe_protocol::{JobDescription, JobError, JobResult, JobState, Problem};
use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore};
use tracing::Instrument;
use uuid::Uuid;

use super::{Made, Progress, Work, WorkFile};
use crate::keys::unix_seconds;

pub struct JobLimits {
    /// For each token: waiting, running or kept.
    pub jobs: usize,
    pub running: usize,
    pub folder: PathBuf,
    pub disk: Arc<Ledger>,
    /// Of a job that has ended.
    pub lifetime: Duration,
}

pub struct Jobs {
    engine: Engine,
    limits: JobLimits,
    /// With a store, this replica's name there.
    replica: Option<String>,
    turns: Semaphore,
    accepted: Mutex<HashMap<String, Arc<Job>>>,
}

pub struct Job {
    id: String,
    tenant: String,
    progress: Progress,
    started: OnceLock<()>,
    /// With when it expires.
    outcome: OnceLock<(Result<Finished, Problem>, u64)>,
    deleted: Notify,
}

pub struct Finished {
    pub file: WorkFile,
    pub made: Made,
}

/// A job's place among the accepted ones, which it leaves when this is dropped.
struct Place {
    jobs: Arc<Jobs>,
    job: Arc<Job>,
}

impl Drop for Place {
    fn drop(&mut self) {
        self.jobs.accepted.lock().remove(&self.job.id);
    }
}

/// The replica that an id names.
pub fn replica_of(id: &str) -> Option<&str> {
    id.split_once('.').map(|(_, replica)| replica).filter(|replica| Uuid::try_parse(replica).is_ok())
}

impl Jobs {
    pub fn new(engine: Engine, limits: JobLimits, replica: Option<String>) -> Arc<Self> {
        Arc::new(Self { engine, turns: Semaphore::new(limits.running), limits, replica, accepted: Mutex::default() })
    }

    /// For a caller who waits: nothing is kept, and the work ends if the caller leaves.
    pub async fn finish(self: &Arc<Self>, work: Work, tenant: &str) -> Result<Finished, Problem> {
        let (place, file) = self.accept(&work, tenant)?;
        self.run(&place.job, work, file).await
    }

    /// `request` is the memory that the work holds until it ends.
    pub fn start(self: &Arc<Self>, work: Work, tenant: &str, request: Claim) -> Result<Arc<Job>, Problem> {
        let (place, file) = self.accept(&work, tenant)?;
        let job = place.job.clone();
        let life = async move {
            let Place { jobs, job } = &place;
            let until_expired = async {
                let outcome = jobs.run(job, work, file).await;
                drop(request);
                tracing::info!(status = outcome.as_ref().map_or_else(|problem| problem.status, |_| 200), "job ended");
                job.outcome.get_or_init(|| (outcome, unix_seconds() + jobs.limits.lifetime.as_secs()));
                tokio::time::sleep(jobs.limits.lifetime).await;
            };
            tokio::select! {
                () = until_expired => {}
                () = job.deleted.notified() => {}
            }
        };
        tokio::spawn(life.in_current_span());
        Ok(job)
    }

    pub fn find(&self, id: &str, tenant: &str) -> Result<Arc<Job>, Problem> {
        let found = self.accepted.lock().get(id).filter(|job| job.tenant == tenant).cloned();
        found.ok_or_else(|| {
            Problem::new(404, format!("there is no job {id:?}: it may have expired, or its server stopped"))
        })
    }

    pub fn delete(&self, job: &Job) {
        self.accepted.lock().remove(&job.id);
        job.deleted.notify_one();
    }

    fn accept(self: &Arc<Self>, work: &Work, tenant: &str) -> Result<(Place, WorkFile), Problem> {
        let JobLimits { jobs: most, folder, disk, .. } = &self.limits;
        // It has no name, so not even a crash leaves it behind.
        let file = tempfile::tempfile_in(folder)
            .map_err(|error| Problem::new(500, format!("cannot make a file in --job-folder: {}", error.kind())))?;
        let mut accepted = self.accepted.lock();
        if accepted.values().filter(|job| job.tenant == tenant).count() >= *most {
            return Err(Problem::new(429, format!("there are already {most} jobs (--max-jobs); delete one")));
        }
        let own = Uuid::new_v4().simple().to_string();
        let id = self.replica.iter().fold(own, |own, replica| format!("{own}.{replica}"));
        let (started, outcome, deleted) = Default::default();
        let job =
            Arc::new(Job { id, tenant: tenant.into(), progress: work.progress.clone(), started, outcome, deleted });
        accepted.insert(job.id.clone(), job.clone());
        Ok((Place { jobs: self.clone(), job }, WorkFile::new(file, disk.claim())))
    }

    async fn run(&self, job: &Job, work: Work, file: WorkFile) -> Result<Finished, Problem> {
        let _turn = self.turns.acquire().await;
        job.started.get_or_init(|| ());
        let made = AssertUnwindSafe(work.run(self.engine.clone(), file.reopened())).catch_unwind().await;
        Ok(Finished { file, made: made.map_err(|_| Problem::new(500, "the work failed; see the log"))?? })
    }
}

impl Job {
    pub fn describe(&self) -> JobDescription {
        let ended = self.outcome.get();
        let (state, result, error) = match ended {
            None if self.started.get().is_some() => (JobState::Running, None, None),
            None => (JobState::Queued, None, None),
            Some((Ok(Finished { file, made: Made { media_type, missing, .. } }), _)) => {
                let (size, complete) = (file.size(), missing.is_empty());
                (JobState::Done, Some(JobResult { media_type, size, complete, missing: missing.clone() }), None)
            }
            Some((Err(problem), _)) => {
                (JobState::Failed, None, Some(JobError { status: problem.status, detail: problem.detail().into() }))
            }
        };
        let mut progress = self.progress.now();
        progress.seconds_left.take_if(|_| ended.is_some());
        JobDescription {
            id: self.id.clone(),
            state,
            progress,
            result,
            error,
            expires: ended.map(|(_, expires)| *expires),
        }
    }

    pub fn result(&self) -> Result<Finished, Problem> {
        let (outcome, _) = self.outcome.get().ok_or_else(|| Problem::new(409, "the job has not ended yet"))?;
        let Finished { file, made } = outcome.as_ref().map_err(Problem::clone)?;
        Ok(Finished { file: file.reopened(), made: made.clone() })
    }
}
