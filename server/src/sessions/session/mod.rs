//! One session: a scene document, a size, how its streams draw and its uploads, and nothing more.

mod saving;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use bytes::Bytes;
use farglobe_engine::shortage;
use farglobe_memory::{Claim, parsed_size};
use farglobe_protocol::stream::StreamSettings;
use farglobe_protocol::{Document, Problem, Size, Subject, UploadedFiles};
use parking_lot::Mutex;
use saving::SaveBehind;
use tokio::sync::{MutexGuard, watch};

use super::Context;
use super::journal::Journal;
use super::time::Anchor;
use super::uploads::{Upload, Uploads};
use crate::aside::aside;
use crate::stream::Feeds;

/// Another replica has the session now, so the request should be routed again (RFC 9110's Misdirected Request).
pub const MOVED: u16 = 421;
/// For longer than this, an edit that waits for its sources lets viewers steer meanwhile.
const LONGEST_STANDSTILL: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Identity {
    pub id: String,
    /// Names the session too, but only to look at.
    pub view_only_id: String,
    /// Of the token that made it.
    pub tenant: String,
    /// Of this copy of it.
    pub(super) epoch: u64,
}

#[derive(Clone)]
pub struct Snapshot {
    pub subject: Subject,
    /// Goes up whenever the scene changes.
    pub revision: u64,
    /// The last revision that changed more than the camera.
    pub edited_in: u64,
    pub changed_at: Instant,
    /// What the document's time is worked out from, while it has a clock.
    pub anchor: Anchor,
    pub stream: StreamSettings,
    /// Counts the steps asked for by hand.
    pub step: u64,
    /// Goes up whenever anything changes, while this replica has the session.
    pub(super) version: u64,
    pub end: Option<End>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum End {
    Deleted,
    /// This replica is stopping, or another has taken over.
    Moved,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Saving {
    /// Nobody sees the change until the store has it.
    First,
    /// For what is never acknowledged, and comes too fast to wait for.
    Soon,
}

pub struct Session {
    pub identity: Identity,
    pub feeds: Feeds,
    /// Counts the flights and stops that any socket has asked for. Each ends the flights before it.
    pub hands: AtomicU64,
    context: Arc<Context>,
    state: watch::Sender<Snapshot>,
    /// Changes are made one at a time. It holds the document's share of memory.
    turn: tokio::sync::Mutex<Claim>,
    /// Held for the whole of an edit, which may give up its `turn` while a source loads. Lock this first.
    editing: tokio::sync::Mutex<()>,
    /// They have turns of their own, so that the camera moves on while a large one is saved. Lock this before `turn`.
    uploads: tokio::sync::Mutex<Uploads>,
    /// The store's uploads may not be the same as these.
    doubts_uploads: AtomicBool,
    is_saving_behind: AtomicBool,
    /// With the version that it was saved in. Saves are made one at a time, since each builds on the last.
    journal: tokio::sync::Mutex<Option<(Journal, u64)>>,
    last_used: Mutex<Instant>,
}

fn bytes_of(document: &Document) -> usize {
    parsed_size(document.settings().to_string().as_bytes()) + document.scene().objects.byte_size()
}

pub(super) fn moved() -> Problem {
    Problem::new(MOVED, "the session has moved to another replica")
}

impl Session {
    pub(super) fn new(
        context: &Arc<Context>,
        identity: Identity,
        mut snapshot: Snapshot,
        uploads: Uploads,
    ) -> Result<Arc<Self>, Problem> {
        snapshot.subject.uploads = Some(uploads.version());
        let claim = context.engine.claim();
        claim.grow(bytes_of(&snapshot.subject.document)).map_err(|full| shortage("scene", full))?;
        Ok(Arc::new(Self {
            identity,
            feeds: Feeds::new(context.limits.viewers),
            hands: AtomicU64::new(0),
            context: context.clone(),
            state: watch::Sender::new(snapshot),
            turn: tokio::sync::Mutex::new(claim),
            editing: tokio::sync::Mutex::default(),
            uploads: tokio::sync::Mutex::new(uploads),
            doubts_uploads: AtomicBool::new(false),
            is_saving_behind: AtomicBool::new(false),
            journal: tokio::sync::Mutex::default(),
            last_used: Mutex::new(Instant::now()),
        }))
    }

    pub fn snapshot(&self) -> Snapshot {
        let snapshot = self.state.borrow().clone();
        snapshot.current()
    }

    /// The session lives as long as any of these does.
    pub fn watch(&self) -> watch::Receiver<Snapshot> {
        self.state.subscribe()
    }

    /// A client's change, which may be large. One that fails leaves no trace.
    pub async fn edit(
        self: &Arc<Self>,
        edit: impl FnOnce(&Snapshot) -> Result<Document, Problem> + Send + 'static,
    ) -> Result<Snapshot, Problem> {
        let _editing = self.editing.lock().await;
        let ((turn, mut next), session) = (self.take_turn().await?, self.clone());
        let base = next.subject.document.clone();
        let (is_changed, next, changed) = aside(move || {
            let (document, before) = (edit(&next)?, next.subject.document.scene().clone());
            let changed = document.scene().objects.changed_since(&before.objects).cloned().collect();
            Ok((session.admit(&mut next, document)?, next, changed))
        })
        .await?;
        let subject = next.subject.clone();
        let mut check = std::pin::pin!(self.context.engine.check_objects(&subject, changed));
        if let Ok(checked) = tokio::time::timeout(LONGEST_STANDSTILL, &mut check).await {
            checked?;
            return self.commit(&turn, Saving::First, next, is_changed).await;
        }
        drop(turn);
        check.await?;
        self.update(Saving::First, |now| self.admit(now, subject.document.rebased(&base, &now.subject.document)?)).await
    }

    /// A change to the view alone, of which there may be many a second.
    pub async fn steer(
        self: &Arc<Self>,
        steer: impl FnOnce(&Document) -> Result<Document, Problem>,
    ) -> Result<Snapshot, Problem> {
        self.update(Saving::Soon, |state| {
            let document = steer(&state.subject.document)?;
            self.admit(state, document)
        })
        .await
    }

    /// Every document after the first enters here. False if it changes nothing.
    fn admit(&self, state: &mut Snapshot, document: Document) -> Result<bool, Problem> {
        if document == state.subject.document {
            return Ok(false);
        }
        self.context.engine.limits().check_scene(document.scene())?;
        (state.revision, state.changed_at) = (state.revision + 1, Instant::now());
        if !document.shows_the_same_as(&state.subject.document) {
            state.edited_in = state.revision;
        }
        let before = std::mem::replace(&mut state.subject.document, document);
        let [before, after] = [&before, &state.subject.document].map(Document::scene);
        if (before.time, before.clock) != (after.time, after.clock) {
            state.set_anchor();
        }
        Ok(true)
    }

    pub async fn resize(self: &Arc<Self>, size: Size) -> Result<Snapshot, Problem> {
        self.update(Saving::Soon, |state| Ok(std::mem::replace(&mut state.subject.size, size) != size)).await
    }

    pub async fn configure(self: &Arc<Self>, stream: StreamSettings) -> Result<Snapshot, Problem> {
        let configure = |state: &mut Snapshot| {
            state.set_anchor();
            Ok(std::mem::replace(&mut state.stream, stream) != stream)
        };
        self.update(Saving::First, configure).await
    }

    pub async fn step(self: &Arc<Self>, period: Duration) -> Result<Snapshot, Problem> {
        let step = |state: &mut Snapshot| {
            state.step += 1;
            state.step_clock(period);
            Ok(true)
        };
        self.update(Saving::First, step).await
    }

    pub async fn files(&self) -> UploadedFiles {
        self.uploads.lock().await.list()
    }

    /// Adds or replaces an upload; `None` deletes it. One that fails leaves no trace.
    pub async fn set_file(self: &Arc<Self>, path: &str, bytes: Option<Bytes>) -> Result<(), Problem> {
        let (mut uploads, limits) = (self.uploads.lock().await, &self.context.limits.uploads);
        let share = match &bytes {
            Some(bytes) => uploads.admit(limits, path, bytes.len())?,
            None if uploads.get(path).is_some() => limits.total.claim(),
            None => return Err(Problem::new(404, format!("path: the session has no file {path:?}"))),
        };
        let upload = bytes.map(|bytes| Upload { id: uuid::Uuid::new_v4().simple().to_string(), bytes });
        // This finds whether the session is still here, and puts it back if the store has lost it.
        self.update(Saving::First, |_| Ok(false)).await?;
        let (doubt, had_doubts) = (SaveBehind(Some(self)), self.doubts_uploads.swap(true, SeqCst));
        if let Some(stored) = self.stored_uploads() {
            if had_doubts {
                stored.mend(&uploads).await?;
            }
            stored.set(path, upload.as_ref()).await?;
        }
        let _turn = self.turn.lock().await;
        uploads.set(path, upload, share);
        self.state.send_modify(|state| state.subject.uploads = Some(uploads.version()));
        self.doubts_uploads.store(false, SeqCst);
        doubt.dismiss();
        Ok(())
    }

    /// `change` says whether it changed anything.
    async fn update(
        self: &Arc<Self>,
        saving: Saving,
        change: impl FnOnce(&mut Snapshot) -> Result<bool, Problem>,
    ) -> Result<Snapshot, Problem> {
        let (turn, mut next) = self.take_turn().await?;
        let is_changed = change(&mut next)?;
        self.commit(&turn, saving, next, is_changed).await
    }

    async fn take_turn(&self) -> Result<(MutexGuard<'_, Claim>, Snapshot), Problem> {
        let (turn, snapshot) = (self.turn.lock().await, self.snapshot());
        match snapshot.end {
            Some(End::Deleted) => Err(Problem::new(404, "the session has ended")),
            Some(End::Moved) => Err(moved()),
            None => Ok((turn, snapshot)),
        }
    }

    async fn commit(
        self: &Arc<Self>,
        claim: &MutexGuard<'_, Claim>,
        saving: Saving,
        mut next: Snapshot,
        is_changed: bool,
    ) -> Result<Snapshot, Problem> {
        if next.edited_in != self.state.borrow().edited_in {
            claim.resize(bytes_of(&next.subject.document)).map_err(|full| shortage("scene", full))?;
        }
        next.version += u64::from(is_changed);
        if saving == Saving::First {
            // If this fails or is cancelled the store may have the change after all, and is then put right.
            let doubt = SaveBehind(Some(self));
            // The version is spent even then, but no watcher is woken for it.
            self.state.send_if_modified(|state| {
                state.version = next.version;
                false
            });
            self.save(&next, !self.is_saving_behind.load(SeqCst)).await?;
            if !self.doubts_uploads.load(SeqCst) {
                doubt.dismiss();
            }
        }
        if is_changed {
            self.state.send_modify(|state| *state = Snapshot { end: state.end, ..next.clone() });
            drop(SaveBehind((saving == Saving::Soon).then_some(self)));
        }
        Ok(next)
    }

    pub fn touch(&self) {
        *self.last_used.lock() = Instant::now();
    }

    pub(super) fn is_watched(&self) -> bool {
        self.state.receiver_count() > 0
    }

    pub(super) fn is_over(&self, now: Instant) -> bool {
        self.state.borrow().end.is_some()
            || !self.is_watched() && now - *self.last_used.lock() > self.context.limits.lifetime
    }

    pub(super) fn end(&self, end: End) {
        self.state.send_modify(|state| _ = state.end.get_or_insert(end));
    }
}
