//! Keeping the store in step with one session.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use farglobe_protocol::Problem;

use super::{End, Session, Snapshot, moved};
use crate::aside::aside;
use crate::sessions::journal::Journal;
use crate::sessions::record;
use crate::sessions::store::Saved;
use crate::sessions::stored_uploads::StoredUploads;

/// How far the store may lag behind a moving camera.
const SAVE_EVERY: Duration = Duration::from_millis(200);

impl Session {
    pub(super) fn stored_uploads(&self) -> Option<StoredUploads<'_>> {
        self.context.store.as_ref().map(|store| StoredUploads { store, identity: &self.identity })
    }

    async fn mend_uploads(&self) {
        if let Some(stored) = self.stored_uploads().filter(|_| self.doubts_uploads.load(SeqCst)) {
            let uploads = self.uploads.lock().await;
            if stored.mend(&uploads).await.is_ok() {
                self.doubts_uploads.store(false, SeqCst);
            }
        }
    }

    pub(in crate::sessions) async fn save(&self, snapshot: &Snapshot, is_latest: bool) -> Result<(), Problem> {
        let Some(store) = &self.context.store else { return Ok(()) };
        let record = record::write(&self.identity, snapshot, is_latest);
        let (objects, mut journal) = (&snapshot.subject.document.scene().objects, self.journal.lock().await);
        if journal.as_ref().is_some_and(|(_, version)| *version > snapshot.version) {
            return Ok(());
        }
        let mut known = journal.as_ref().map(|(known, _)| known.clone());
        let (saved, known) = loop {
            let (old, objects) = (known.take(), objects.clone());
            let (next, addition) = match old.as_ref().and_then(|old| old.unchanged(&objects)) {
                Some(unchanged) => unchanged,
                None => aside(move || Ok(Journal::extended(old, objects))).await?,
            };
            let lifetime = self.context.limits.lifetime;
            match store.save(&self.identity, snapshot.version, Some((&record, &addition)), lifetime).await? {
                Saved::OutOfStep => {}
                saved => break (saved, next),
            }
        };
        if saved == Saved::Refused {
            self.end(End::Moved);
            return Err(moved());
        }
        *journal = Some((known, snapshot.version));
        // A session that is only now being made has no folder of uploads yet.
        if saved == Saved::Created && snapshot.subject.uploads.is_some() {
            self.doubts_uploads.store(true, SeqCst);
        }
        Ok(())
    }

    /// Saves at once, and then again and again until a save finds nothing new.
    async fn save_behind(self: Arc<Self>) {
        let mut saved = None;
        while self.snapshot().end.is_none() {
            self.mend_uploads().await;
            let (turn, snapshot) = (self.turn.lock().await, self.snapshot());
            let is_quiet = saved == Some(snapshot.version);
            // Only the last save holds changes back, so that none slips in after it.
            let held_turn = is_quiet.then_some(turn);
            saved = self.save(&snapshot, is_quiet).await.ok().map(|()| snapshot.version);
            if is_quiet && saved.is_some() && !self.doubts_uploads.load(SeqCst) {
                return self.is_saving_behind.store(false, SeqCst);
            }
            drop(held_turn);
            tokio::time::sleep(SAVE_EVERY).await;
        }
    }

    pub(in crate::sessions) async fn delete(&self) -> Result<(), Problem> {
        let _turn = self.turn.lock().await;
        if let Some(store) = &self.context.store
            && store.save(&self.identity, 0, None, self.context.limits.lifetime).await? == Saved::Refused
        {
            self.end(End::Moved);
            return Err(moved());
        }
        self.end(End::Deleted);
        Ok(())
    }

    /// Takes no more changes, closes its streams, and leaves the store with all of it.
    pub(in crate::sessions) async fn hand_over(&self) {
        self.mend_uploads().await;
        let _turn = self.turn.lock().await;
        self.end(End::Moved);
        if self.is_saving_behind.load(SeqCst) {
            let _ = self.save(&self.snapshot(), true).await;
        }
    }
}

/// When dropped, sees to it that the store soon has the session as it is.
pub(super) struct SaveBehind<'a>(pub(super) Option<&'a Arc<Session>>);

impl SaveBehind<'_> {
    pub(super) fn dismiss(mut self) {
        self.0 = None;
    }
}

impl Drop for SaveBehind<'_> {
    fn drop(&mut self) {
        if let Some(session) =
            self.0.filter(|session| session.context.store.is_some() && !session.is_saving_behind.swap(true, SeqCst))
        {
            tokio::spawn(session.clone().save_behind());
        }
    }
}
