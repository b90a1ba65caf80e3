//! Work on a caller's JSON, which must not hold up the threads that do I/O.

use farglobe_protocol::{Problem, Subject};

/// Less than this is read sooner than another thread could be woken.
const SMALL_BYTES: usize = 16 << 10;

pub async fn aside<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    tokio::task::spawn_blocking(work).await.map_err(|_| Problem::new(500, "the request failed; see the log"))?
}

/// For work in proportion to `bytes`.
pub async fn aside_if_large<T: Send + 'static>(
    bytes: usize,
    work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    if bytes < SMALL_BYTES { work() } else { aside(work).await }
}

/// Freeing a large scene takes a while, for which its reply need not wait.
pub fn drop_aside(subject: Subject) {
    if subject.document.scene().objects.byte_size() >= SMALL_BYTES {
        tokio::task::spawn_blocking(move || drop(subject));
    }
}
