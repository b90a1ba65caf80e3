//! A fixed set of threads for work that would stall the I/O threads.

use std::panic::{AssertUnwindSafe, catch_unwind};

use farglobe_fetch::{Fault, LoadError};
use tokio::sync::oneshot;

pub struct Pool {
    name: &'static str,
    threads: rayon::ThreadPool,
}

impl Pool {
    /// One thread for each core.
    pub fn new(name: &'static str) -> Self {
        let threads = rayon::ThreadPoolBuilder::new().thread_name(move |i| format!("{name}-{i}")).build();
        Self { name, threads: threads.expect("the system can start threads") }
    }

    /// Work whose caller has gone by its turn is skipped. A panic in it harms nothing else.
    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T, LoadError> {
        let (reply, result) = oneshot::channel();
        self.threads.spawn_fifo(move || {
            if !reply.is_closed()
                && let Ok(value) = catch_unwind(AssertUnwindSafe(work))
            {
                let _ = reply.send(value);
            }
        });
        result.await.map_err(|_| LoadError::new(Fault::Internal, self.name, "failed unexpectedly; see the log"))
    }
}
