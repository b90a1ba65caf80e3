//! The sessions that this replica has, and finding those that it has not.

mod journal;
mod record;
mod session;
mod store;
mod stored_uploads;
mod time;
mod uploads;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use farglobe_engine::Engine;
use farglobe_protocol::{Problem, SessionRequest};
use futures_util::future::join_all;
use parking_lot::Mutex;
use uuid::Uuid;

use session::Identity;
pub use session::{End, MOVED, Session, Snapshot};
pub use store::Store;
use store::{LEASE, Whereabouts};
use stored_uploads::StoredUploads;
pub use time::Anchor;
use uploads::Uploads;
pub use uploads::{Arriving, UploadLimits};

use crate::aside::aside_if_large;

/// Without a store, how often expired sessions are let go.
const SWEEP_EVERY: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct SessionLimits {
    pub sessions: usize,
    pub viewers: usize,
    /// Without a call or a stream.
    pub lifetime: Duration,
    pub uploads: UploadLimits,
}

struct Context {
    engine: Engine,
    limits: SessionLimits,
    store: Option<Store>,
}

pub struct Sessions {
    context: Arc<Context>,
    /// Each is here under both of its ids.
    local: Mutex<HashMap<String, Arc<Session>>>,
    /// Two requests for one session must not both take it over.
    adopting: tokio::sync::Mutex<()>,
    is_leaving: AtomicBool,
}

pub enum Located {
    Here(Arc<Session>),
    Elsewhere { replica: String, address: String },
}

pub fn not_found(id: &str) -> Problem {
    Problem::new(404, format!("there is no session {id:?}"))
}

impl Sessions {
    pub fn start(engine: Engine, limits: SessionLimits, store: Option<Store>) -> Arc<Self> {
        let (local, adopting, is_leaving) = Default::default();
        let sessions =
            Arc::new(Self { context: Arc::new(Context { engine, limits, store }), local, adopting, is_leaving });
        tokio::spawn(keep_up(Arc::downgrade(&sessions)));
        sessions
    }

    pub fn has_store(&self) -> bool {
        self.context.store.is_some()
    }

    pub fn upload_limits(&self) -> &UploadLimits {
        &self.context.limits.uploads
    }

    pub async fn create(&self, request: SessionRequest, tenant: &str) -> Result<Arc<Session>, Problem> {
        let SessionRequest { subject, stream } = request;
        self.context.engine.limits().check(&subject)?;
        self.context.engine.check_objects(&subject, subject.document.scene().objects.iter().cloned().collect()).await?;
        let snapshot = Snapshot {
            anchor: Anchor::now(subject.document.scene().time),
            subject,
            revision: 1,
            edited_in: 1,
            changed_at: Instant::now(),
            stream,
            step: 0,
            version: 0,
            end: None,
        };
        let [id, view_only_id] = [(); 2].map(|()| Uuid::new_v4().to_string());
        let session = Session::new(
            &self.context,
            Identity { id, view_only_id, tenant: tenant.into(), epoch: 0 },
            snapshot.clone(),
            Uploads::new(&self.context.engine),
        )?;
        self.make_room(Instant::now())?;
        session.save(&snapshot, true).await?;
        self.keep(&session)?;
        Ok(session)
    }

    /// `presumed_dead` is a replica that could not be reached.
    pub async fn locate(&self, id: &str, presumed_dead: &str) -> Result<Located, Problem> {
        let local = self.local(id);
        let Some(store) = self.context.store.as_ref().filter(|_| Uuid::try_parse(id).is_ok()) else {
            return local.map(Located::Here).ok_or_else(|| not_found(id));
        };
        let find = |wants_record| store.locate(id, presumed_dead, wants_record, self.context.limits.lifetime);
        let mut found = find(false).await;
        if let Some(session) = local {
            match &found {
                Ok(Whereabouts::Deleted) => session.end(End::Deleted),
                Ok(Whereabouts::Elsewhere { .. }) => session.end(End::Moved),
                Ok(Whereabouts::Here { epoch, .. }) if *epoch != session.identity.epoch => session.end(End::Moved),
                // Reading goes on while the store is down or has lost its data; the next change puts it back.
                _ => return Ok(Located::Here(session)),
            }
        }
        if let Ok(Whereabouts::Here { .. }) = found {
            let _alone = self.adopting.lock().await;
            if let Some(session) = self.local(id) {
                return Ok(Located::Here(session));
            }
            found = find(true).await;
            if let Ok(Whereabouts::Here { epoch, record }) = found {
                return self.adopt(store, record, epoch).await.map(Located::Here);
            }
        }
        match found? {
            Whereabouts::Elsewhere { replica, address } => Ok(Located::Elsewhere { replica, address }),
            _ => Err(not_found(id)),
        }
    }

    /// `None` for this replica, and for one that has gone.
    pub async fn address_of_other(&self, replica: &str) -> Result<Option<String>, Problem> {
        match self.context.store.as_ref().filter(|store| store.replica() != replica) {
            Some(store) => store.address_of(replica).await,
            None => Ok(None),
        }
    }

    /// Waits until another replica's lease has lapsed.
    pub async fn until_lapsed(&self, replica: &str) {
        loop {
            tokio::time::sleep(LEASE / 4).await;
            if let Some(store) = &self.context.store
                && store.address_of(replica).await == Ok(None)
            {
                return;
            }
        }
    }

    pub async fn delete(&self, session: &Session) -> Result<(), Problem> {
        session.delete().await?;
        self.sweep(Instant::now());
        Ok(())
    }

    /// The numbers of sessions and of their viewers.
    pub fn count(&self) -> (usize, usize) {
        self.sweep(Instant::now());
        let sessions = self.all();
        (sessions.len(), sessions.iter().map(|session| session.feeds.viewers()).sum())
    }

    /// Lets other replicas have the sessions, if there is a store.
    pub async fn hand_over(&self) {
        let Some(store) = &self.context.store else { return };
        self.is_leaving.store(true, SeqCst);
        join_all(self.all().iter().map(|session| session.hand_over())).await;
        let _ = store.renew(Duration::ZERO, Duration::ZERO, &[]).await;
    }

    fn local(&self, id: &str) -> Option<Arc<Session>> {
        self.local
            .lock()
            .get(id)
            .filter(|session| !session.is_over(Instant::now()))
            .cloned()
            .inspect(|session| session.touch())
    }

    fn all(&self) -> Vec<Arc<Session>> {
        self.local
            .lock()
            .iter()
            .filter(|(id, session)| **id == session.identity.id)
            .map(|(_, session)| session.clone())
            .collect()
    }

    async fn adopt(&self, store: &Store, record: String, epoch: u64) -> Result<Arc<Session>, Problem> {
        let (identity, snapshot) = aside_if_large(record.len(), move || record::read(&record, epoch)).await?;
        let (Context { engine, limits, .. }, stored) = (&*self.context, StoredUploads { store, identity: &identity });
        let mut uploads = Uploads::new(engine);
        // If it has moved on meanwhile, asking again will find it.
        let files = stored.read_all(engine).await.map_err(|problem| Problem::new(503, problem))?;
        files.into_iter().for_each(|(path, upload)| uploads.set(&path, Some(upload), limits.uploads.total.claim()));
        let session = Session::new(&self.context, identity, snapshot, uploads)?;
        self.keep(&session).map(|()| session)
    }

    fn keep(&self, session: &Arc<Session>) -> Result<(), Problem> {
        self.make_room(Instant::now())?;
        let Identity { id, view_only_id, .. } = &session.identity;
        self.local.lock().extend([id, view_only_id].map(|id| (id.clone(), session.clone())));
        Ok(())
    }

    fn make_room(&self, now: Instant) -> Result<(), Problem> {
        let most = self.context.limits.sessions;
        if self.sweep(now) >= most {
            return Err(Problem::new(503, format!("there are already {most} sessions (--max-sessions); delete one")));
        }
        Ok(())
    }

    /// Gives the number left.
    fn sweep(&self, now: Instant) -> usize {
        let mut local = self.local.lock();
        local.retain(|_, session| !session.is_over(now));
        local.len() / 2
    }
}

/// Renews the lease, closes the streams of sessions that were taken over, and lets expired ones go.
async fn keep_up(sessions: Weak<Sessions>) {
    while let Some(sessions) = sessions.upgrade().filter(|sessions| !sessions.is_leaving.load(SeqCst)) {
        sessions.sweep(Instant::now());
        let Context { store, limits, .. } = &*sessions.context;
        if let Some(store) = store {
            let watched: Vec<_> = sessions.all().into_iter().filter(|session| session.is_watched()).collect();
            let ids: Vec<_> = watched.iter().map(|session| session.identity.id.as_str()).collect();
            let lost = store.renew(LEASE, limits.lifetime, &ids).await.unwrap_or_default();
            watched
                .iter()
                .filter(|session| lost.contains(&session.identity.id))
                .for_each(|session| session.end(End::Moved));
        }
        let pause = if store.is_some() { LEASE / 4 } else { SWEEP_EVERY };
        drop(sessions);
        tokio::time::sleep(pause).await;
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::cli::{Cli, Command};

    #[tokio::test(flavor = "multi_thread")]
    async fn unused_sessions_make_room_and_watched_or_lately_left_ones_stay() {
        let Command::Serve(defaults) = Cli::parse_from(["farglobe", "serve"]).command else { panic!("not serve") };
        let (lifetime, uploads) = (Duration::from_secs(defaults.session_seconds.into()), defaults.upload_limits());
        let limits = SessionLimits { sessions: 2, viewers: 1, lifetime, uploads };
        let (sessions, now) =
            (Sessions::start(defaults.engine.start_engine(None).unwrap(), limits, None), Instant::now());
        let create =
            || sessions.create(SessionRequest::from_json(serde_json::json!({"width": 1, "height": 1})).unwrap(), "");
        let [watched, left] = [create().await.unwrap(), create().await.unwrap()];
        let _stream = watched.watch();
        assert_eq!(sessions.make_room(now + Duration::from_secs(120)).unwrap_err().status, 503);
        sessions.make_room(now + 2 * lifetime).unwrap();
        assert!(sessions.local(&watched.identity.id).is_some() && sessions.local(&left.identity.id).is_none());
    }
}
