//! A session drawn at one size, for all who watch it at that size.

mod beat;
mod drawing;

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant, SystemTime};

use farglobe_engine::Engine;
use farglobe_protocol::stream::Pose;
use farglobe_protocol::{Problem, Size, Time};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::task::AbortHandle;

pub(super) use drawing::LOADING_PERIOD;

use super::coding::Codings;
use super::events::Status;
use crate::sessions::Session;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// As much as the frame rate allows.
    Moving,
    /// At rest, and with more to come.
    Loading,
    /// Just what a still would draw from the same content.
    Resting,
}

pub(super) struct Frame {
    /// Counts the feed's frames from 1.
    pub(super) serial: u64,
    pub(super) phase: Phase,
    pub(super) revision: u64,
    pub(super) step: u64,
    pub(super) pose: Pose,
    pub(super) is_complete: bool,
    pub(super) pending: usize,
    pub(super) is_strained: bool,
    pub(super) time: SystemTime,
    pub(super) scene_time: Time,
    pub(super) select_took: Duration,
    pub(super) draw_took: Duration,
    pub(super) codings: Codings,
}

#[derive(Clone, Default)]
pub(super) struct Shown {
    pub(super) frame: Option<Arc<Frame>>,
    pub(super) status: Arc<Status>,
}

/// A viewer's readiness for a frame newer than `after`.
#[derive(Clone, Copy)]
pub(super) struct Want {
    pub(super) after: u64,
    /// When its link will be free.
    pub(super) at: Instant,
    /// Of a moving frame.
    pub(super) max_pixels: f64,
}

/// `want` is `None` while the viewer's link has no room; `max_pixels` outlasts it.
#[derive(Clone, Copy, Default)]
struct Occupant {
    id: u64,
    want: Option<Want>,
    max_pixels: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Shape {
    pub(super) size: Size,
    /// Otherwise every frame has the full number of pixels.
    pub(super) may_shrink: bool,
}

struct Feed {
    shape: Shape,
    shown: watch::Receiver<Shown>,
    audience: watch::Sender<Vec<Occupant>>,
    task: AbortHandle,
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Those of one session. Each ends when its last viewer leaves.
pub struct Feeds {
    running: Mutex<Vec<Weak<Feed>>>,
    max_viewers: usize,
    /// One for each viewer, also while it is paused.
    places: Arc<Semaphore>,
}

impl Feeds {
    pub fn new(max_viewers: usize) -> Self {
        Self { running: Mutex::default(), max_viewers, places: Arc::new(Semaphore::new(max_viewers)) }
    }

    pub fn viewers(&self) -> usize {
        self.max_viewers - self.places.available_permits()
    }

    pub(super) fn admit(&self) -> Result<OwnedSemaphorePermit, Problem> {
        let full =
            |_| Problem::new(503, format!("the session already has {} viewers (--max-viewers)", self.max_viewers));
        self.places.clone().try_acquire_owned().map_err(full)
    }
}

/// A viewer's place at a feed.
pub(super) struct Seat {
    feed: Arc<Feed>,
    id: u64,
    pub(super) shown: watch::Receiver<Shown>,
}

impl Seat {
    pub(super) fn take(engine: &Engine, session: &Session, shape: Shape) -> Self {
        let mut running = session.feeds.running.lock();
        running.retain(|feed| feed.strong_count() > 0);
        let feed = running.iter().filter_map(Weak::upgrade).find(|feed| feed.shape == shape).unwrap_or_else(|| {
            let ((show, shown), (audience, occupants)) = (watch::channel(Shown::default()), watch::channel(Vec::new()));
            let task =
                tokio::spawn(drawing::run(engine.live(), shape, session.watch(), occupants, show)).abort_handle();
            let feed = Arc::new(Feed { shape, shown, audience, task });
            running.push(Arc::downgrade(&feed));
            feed
        });
        let mut id = 0;
        feed.audience.send_modify(|occupants| {
            id = occupants.last().map_or(0, |last| last.id + 1);
            occupants.push(Occupant { id, ..Occupant::default() });
        });
        Self { id, shown: feed.shown.clone(), feed }
    }

    pub(super) fn shape(&self) -> Shape {
        self.feed.shape
    }

    pub(super) fn want(&self, want: Option<Want>) {
        self.feed.audience.send_modify(|occupants| {
            for occupant in occupants.iter_mut().filter(|occupant| occupant.id == self.id) {
                (occupant.want, occupant.max_pixels) = (want, want.map_or(occupant.max_pixels, |want| want.max_pixels));
            }
        });
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.feed.audience.send_modify(|occupants| occupants.retain(|occupant| occupant.id != self.id));
    }
}
