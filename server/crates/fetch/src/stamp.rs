//! Whether something fetched earlier can serve a request made later.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant, SystemTime};

use farglobe_memory::Claim;
use parking_lot::Mutex;

use crate::web::{Request, Terms, USUAL_LIFETIME, Web};

/// A view that shows remote content keeps it this long whatever its lifetime, or each edit would blank it.
const SHORTEST_SHOWING: Duration = Duration::from_secs(300);
/// File times advance in ticks, so a file this young could change again without its time changing.
const FILE_CLOCK_TICK: Duration = Duration::from_millis(20);

#[derive(Debug, Clone)]
pub struct Stamp(Option<Arc<Validity>>);

pub(crate) struct WeakStamp(Weak<Validity>);

impl WeakStamp {
    pub(crate) fn upgrade(&self) -> Option<Stamp> {
        self.0.upgrade().map(|validity| Stamp(Some(validity)))
    }
}

#[derive(Debug)]
struct Validity {
    /// Requests that began no later than this may use the content.
    until: Mutex<Instant>,
    /// A file whose being unchanged extends `until`.
    file: Option<SeenFile>,
    /// Present for what is good until it is revoked. Only then does `until` count.
    is_revoked: Option<AtomicBool>,
    remote: Option<Box<Remote>>,
}

#[derive(Debug)]
struct Remote {
    request: Request,
    /// As `until`, for views that hold the content already.
    shown_until: Mutex<Instant>,
    /// `None` once it is known to have changed, or if the server has no way to tell.
    terms: Mutex<Option<Terms>>,
    asking: tokio::sync::Mutex<()>,
}

#[derive(Debug)]
struct SeenFile {
    path: PathBuf,
    /// `None` when it does not exist.
    version: Option<Version>,
    /// Otherwise it was too young for its version to vouch for it.
    is_settled: bool,
}

/// What tells a file's versions apart for another process, which may have mounted its folder elsewhere.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct FileMark(u64, Option<Duration>);

impl FileMark {
    /// `None` unless there is a file.
    pub fn of(path: &Path) -> Option<Self> {
        version_of(path)?.mark()
    }
}

#[derive(Debug, PartialEq)]
struct Version {
    is_file: bool,
    length: u64,
    modified: Option<SystemTime>,
    /// Tells a replacement whose time was preserved.
    #[cfg(unix)]
    inode_and_change: (u64, i64, i64),
}

impl Version {
    fn mark(&self) -> Option<FileMark> {
        let modified = self.modified.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        self.is_file.then_some(FileMark(self.length, modified))
    }
}

fn version_of(path: &Path) -> Option<Version> {
    #[cfg(unix)]
    use std::os::unix::fs::MetadataExt;
    let metadata = path.metadata().ok()?;
    Some(Version {
        is_file: metadata.is_file(),
        length: metadata.len(),
        modified: metadata.modified().ok(),
        #[cfg(unix)]
        inode_and_change: (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()),
    })
}

impl Stamp {
    fn until(until: Instant, file: Option<SeenFile>) -> Self {
        Self(Some(Arc::new(Validity { until: Mutex::new(until), file, is_revoked: None, remote: None })))
    }

    /// Good only for requests that have already begun.
    pub fn now() -> Self {
        Self::until(Instant::now(), None)
    }

    /// For a server's refusal, which a load may get past by trying elsewhere.
    pub(crate) fn lasting_a_while() -> Self {
        Self::until(Instant::now() + USUAL_LIFETIME, None)
    }

    pub(crate) fn forever() -> Self {
        Self(None)
    }

    pub(crate) fn remote(request: Request, terms: Terms) -> Self {
        let until = Instant::now() + terms.time_left();
        let remote = Some(Box::new(Remote {
            request,
            shown_until: Mutex::new(until.max(Instant::now() + SHORTEST_SHOWING)),
            terms: Mutex::new(terms.can_be_revalidated().then_some(terms)),
            asking: Default::default(),
        }));
        Self(Some(Arc::new(Validity { until: Mutex::new(until), file: None, is_revoked: None, remote })))
    }

    fn as_remote(&self) -> Option<&Remote> {
        self.0.as_ref()?.remote.as_deref()
    }

    pub(crate) fn request(&self) -> Option<&Request> {
        Some(&self.as_remote()?.request)
    }

    pub fn can_be_revalidated(&self) -> bool {
        self.as_remote().is_some_and(|remote| remote.terms.lock().is_some())
    }

    /// Asks the server, once for all who wait. True if it then serves.
    pub(crate) async fn revalidate(&self, web: &Web, request_start: Instant, claim: &Arc<Claim>) -> bool {
        if let Some(remote) = self.as_remote() {
            let _alone = remote.asking.lock().await;
            let old = remote.terms.lock().clone();
            if let Some(old) = old.filter(|_| !self.serves(request_start)) {
                match web.revalidate(&remote.request, &old, claim).await {
                    Some(terms) => self.extend(terms),
                    None => *remote.terms.lock() = None,
                }
            }
        }
        self.serves(request_start)
    }

    /// Takes on the time of a later stamp for the same version of the same file.
    pub(crate) fn extend_as(&self, later: &Self) {
        let terms = later.as_remote().and_then(|remote| remote.terms.lock().clone());
        terms.into_iter().for_each(|terms| self.extend(terms));
    }

    fn extend(&self, terms: Terms) {
        let Some((validity, remote)) = self.0.as_ref().zip(self.as_remote()) else { return };
        if let Some(own) = &mut *remote.terms.lock() {
            let until = Instant::now() + terms.time_left();
            *validity.until.lock() = until;
            *remote.shown_until.lock() = until.max(Instant::now() + SHORTEST_SHOWING);
            *own = terms;
        }
    }

    pub(crate) fn until_revoked() -> Self {
        Self(Some(Arc::new(Validity {
            until: Mutex::new(Instant::now()),
            file: None,
            is_revoked: Some(false.into()),
            remote: None,
        })))
    }

    /// From now on it is good only for requests that have already begun.
    pub(crate) fn revoke(&self) {
        if let Some(validity) = &self.0 {
            *validity.until.lock() = Instant::now();
            validity.is_revoked.iter().for_each(|flag| flag.store(true, SeqCst));
        }
    }

    /// Cuts short any time that it has left. Gives the start of the last request that it served.
    pub(crate) fn expire(&self) -> Option<Instant> {
        let cut = |until: &Mutex<Instant>| {
            let mut until = until.lock();
            *until = Instant::now().min(*until);
            *until
        };
        self.as_remote().inspect(|remote| *remote.terms.lock() = None);
        Some(cut(&self.0.as_ref()?.until)).max(self.as_remote().map(|remote| cut(&remote.shown_until)))
    }

    pub(crate) fn downgrade(&self) -> WeakStamp {
        WeakStamp(self.0.as_ref().map_or_else(Weak::new, Arc::downgrade))
    }

    /// `None` if it is not of a kind that can be.
    pub fn is_revoked(&self) -> Option<bool> {
        Some(self.0.as_ref()?.is_revoked.as_ref()?.load(SeqCst))
    }

    /// Take this before reading the file, so that a change in between is noticed.
    pub(crate) fn file(path: PathBuf) -> Self {
        let (now, version) = (Instant::now(), version_of(&path));
        let age = version.as_ref().and_then(|version| version.modified?.elapsed().ok());
        Self::until(now, Some(SeenFile { path, version, is_settled: age.is_none_or(|age| age > FILE_CLOCK_TICK) }))
    }

    /// For a path under the assets folder, with what was there when it was read.
    pub fn file_mark(&self) -> Option<(&Path, Option<FileMark>)> {
        let SeenFile { path, version, .. } = self.0.as_ref()?.file.as_ref()?;
        Some((path, version.as_ref().and_then(Version::mark)))
    }

    /// Looks at the file at most once for each request.
    pub fn serves(&self, request_start: Instant) -> bool {
        let Some(validity) = self.0.as_ref().filter(|_| self.is_revoked() != Some(false)) else { return true };
        let mut until = validity.until.lock();
        if *until < request_start
            && let Some(SeenFile { path, version, is_settled: true }) = &validity.file
        {
            let now = Instant::now();
            if version_of(path) == *version {
                *until = now;
            }
        }
        *until >= request_start
    }

    /// How long it serves without another look. `None` if that is for ever.
    pub fn time_left(&self) -> Option<Duration> {
        Some(self.0.as_ref()?.until.lock().saturating_duration_since(Instant::now()))
    }

    /// As `serves`, for a view that holds the content already.
    pub fn may_stay(&self, request_start: Instant) -> bool {
        self.as_remote()
            .map_or_else(|| self.serves(request_start), |remote| *remote.shown_until.lock() >= request_start)
    }

    /// Equal for clones, so that lists of stamps can be kept short.
    pub fn identity(&self) -> usize {
        self.0.as_ref().map_or(0, |validity| Arc::as_ptr(validity).addr())
    }
}
