//! Sessions in Valkey or Redis, and the leases that say which replica has each.
//!
//! `farglobe:session:ID` is a hash of `record`, its `owner`, `epoch` and `version`. The owner's lease is the key
//! `farglobe:replica:OWNER`, which holds its address and lapses unless renewed. Every write checks the owner and epoch, so a
//! replica that was wrongly taken for dead can lose a session but never overwrite it. The hash also holds its
//! uploads, as `stored_uploads.rs` describes, and the pieces of `journal.rs`: `objects:1` and on, their number `pieces`, and
//! their `mark`.

use std::net::SocketAddr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use anyhow::Context;
use farglobe_protocol::Problem;
use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::{FromRedisValue, Script, ScriptInvocation};

use super::journal::Addition;
use super::session::Identity;

pub(super) const LEASE: Duration = Duration::from_secs(4);
const PATIENCE: Duration = Duration::from_secs(2);

static LOCATE: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("scripts/locate.lua")));
static SAVE: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("scripts/save.lua")));
static RENEW: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("scripts/renew.lua")));
static FILES: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("scripts/files.lua")));
static ADDRESS: LazyLock<Script> =
    LazyLock::new(|| Script::new(r#"return redis.call("GET", "farglobe:replica:" .. ARGV[1])"#));

pub struct Store {
    connection: ConnectionManager,
    replica: String,
    address: String,
    is_down: AtomicBool,
}

pub(super) enum Whereabouts {
    Unknown,
    Deleted,
    Elsewhere {
        replica: String,
        address: String,
    },
    /// A copy from another epoch is stale. `record` is empty unless it was asked for.
    Here {
        epoch: u64,
        record: String,
    },
}

#[derive(PartialEq, Eq)]
pub(super) enum Saved {
    /// Another replica has the session now.
    Refused,
    Updated,
    /// The session is new, or the store had lost it.
    Created,
    /// Nothing was written, since the store lacks the objects that the addition follows.
    OutOfStep,
}

impl Store {
    /// Succeeds even while the store is down, since stills do not need it.
    pub async fn join(
        client: redis::Client,
        advertised: Option<String>,
        mut listening: SocketAddr,
    ) -> anyhow::Result<Self> {
        if advertised.is_none() && listening.ip().is_unspecified() {
            let store = client.get_connection_info().addr().to_string();
            // Connecting a UDP socket sends nothing, but picks the route.
            let probe = tokio::net::UdpSocket::bind((listening.ip(), 0)).await?;
            probe.connect(&store).await.with_context(|| format!("cannot find a route to {store}; give --advertise"))?;
            listening.set_ip(probe.local_addr()?.ip().to_canonical());
        }
        let settings = ConnectionManagerConfig::new().set_number_of_retries(0).set_response_timeout(Some(PATIENCE));
        let connection =
            ConnectionManager::new_lazy_with_config(client, settings.set_connection_timeout(Some(PATIENCE)))?;
        let (replica, address) =
            (uuid::Uuid::new_v4().to_string(), advertised.unwrap_or_else(|| listening.to_string()));
        tracing::info!("other replicas reach this one at {address}");
        let store = Self { connection, replica, address, is_down: AtomicBool::new(false) };
        let _ = store.renew(LEASE, Duration::ZERO, &[]).await;
        Ok(store)
    }

    /// Takes the session over if its owner's lease has lapsed, or if its owner is `presumed_dead`.
    pub(super) async fn locate(
        &self,
        id: &str,
        presumed_dead: &str,
        wants_record: bool,
        lifetime: Duration,
    ) -> Result<Whereabouts, Problem> {
        let mut call = self.call(&LOCATE, lifetime);
        let (kind, first, second): (String, String, String) =
            self.run(call.arg(id).arg(presumed_dead).arg(wants_record)).await?;
        Ok(match kind.as_str() {
            "here" => Whereabouts::Here { epoch: first.parse().unwrap_or_default(), record: second },
            "elsewhere" => Whereabouts::Elsewhere { replica: first, address: second },
            "deleted" => Whereabouts::Deleted,
            _ => Whereabouts::Unknown,
        })
    }

    /// `None` deletes it.
    pub(super) async fn save(
        &self,
        identity: &Identity,
        version: u64,
        record: Option<(&str, &Addition)>,
        lifetime: Duration,
    ) -> Result<Saved, Problem> {
        let mut call = self.call(&SAVE, lifetime);
        call.arg(&identity.id).arg(&identity.view_only_id).arg(identity.epoch).arg(version);
        match record {
            Some((record, Addition { base, mark, piece })) => call.arg(record).arg(base).arg(mark).arg(&piece[..]),
            None => call.arg(""),
        };
        Ok(match self.run::<u8>(&call).await? {
            0 => Saved::Refused,
            1 => Saved::Updated,
            2 => Saved::Created,
            _ => Saved::OutOfStep,
        })
    }

    /// One action of `files.lua`. `None` if another replica has the session now.
    pub(super) async fn files(
        &self,
        identity: &Identity,
        action: &str,
        first: &str,
        second: &[u8],
    ) -> Result<Option<Vec<Vec<u8>>>, Problem> {
        let mut call = self.call(&FILES, Duration::ZERO);
        self.run(call.arg(&identity.id).arg(identity.epoch).arg(action).arg(first).arg(second)).await
    }

    /// Renews this replica's lease, or ends it with one of no length, and keeps sessions from expiring. Gives those
    /// of them that another replica has taken.
    pub(super) async fn renew(
        &self,
        lease: Duration,
        lifetime: Duration,
        ids: &[&str],
    ) -> Result<Vec<String>, Problem> {
        self.run(self.call(&RENEW, lifetime).arg(lease.as_millis() as u64).arg(ids)).await
    }

    pub fn replica(&self) -> &str {
        &self.replica
    }

    /// `None` once its lease has lapsed.
    pub(super) async fn address_of(&self, replica: &str) -> Result<Option<String>, Problem> {
        self.run(ADDRESS.prepare_invoke().arg(replica)).await
    }

    /// The scripts' first three arguments.
    fn call<'a>(&self, script: &'a Script, lifetime: Duration) -> ScriptInvocation<'a> {
        let mut call = script.prepare_invoke();
        call.arg(&self.replica).arg(&self.address).arg(lifetime.as_secs());
        call
    }

    async fn run<T: FromRedisValue>(&self, call: &ScriptInvocation<'_>) -> Result<T, Problem> {
        let mut result = call.invoke_async(&mut self.connection.clone()).await;
        // The first call after a restart of the store only finds the old connection dead. The scripts can be repeated.
        if result.as_ref().is_err_and(|error| error.is_io_error() && !error.is_timeout()) {
            result = call.invoke_async(&mut self.connection.clone()).await;
        }
        match (&result, self.is_down.swap(result.is_err(), Relaxed)) {
            (Err(error), false) => tracing::error!(%error, "the session store is down"),
            (Ok(_), true) => tracing::info!("the session store is back"),
            _ => {}
        }
        result.map_err(|error| Problem::new(503, format!("the session store (--store) is not available: {error}")))
    }
}
