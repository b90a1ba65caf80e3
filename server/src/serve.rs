//! `farglobe serve`: starting, and stopping without failing a request.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use futures_util::FutureExt;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout_at};

use crate::cli::ServeOptions;
use crate::http::{self, Access, App, Life};
use crate::keys::Key;
use crate::scenes::Scenes;
use crate::sessions::{SessionLimits, Sessions, Store};
use crate::work::Jobs;

/// From the signal: requests still in progress are refused, then connections are dropped, then the process ends
/// whatever is stuck.
const GIVE_UP: Duration = Duration::from_secs(21);
const HANG_UP: Duration = Duration::from_secs(22);
const EXIT: Duration = Duration::from_secs(24);

pub async fn serve(mut options: ServeOptions) -> anyhow::Result<()> {
    let is_exposed = !options.address.listen.ip().to_canonical().is_loopback();
    ensure!(!options.open || options.token.is_empty(), "--open and --token contradict each other");
    let makes_token = is_exposed && options.token.is_empty() && !options.open;
    ensure!(!makes_token || options.store.is_none(), "replicas must share a token: give --token, or --open");
    ensure!(options.advertise.is_none() || options.store.is_some(), "--advertise needs --store");
    options.token.extend(makes_token.then(|| uuid::Uuid::new_v4().simple().to_string()));

    let (uploads, job_limits) = (options.upload_limits(), options.job_limits()?);
    let scenes = Scenes::open(options.scenes.take(), options.scene_seconds.into())?;
    let restricts_hosts = is_exposed || !options.allow_host.is_empty();
    let engine = options.engine.start_engine(restricts_hosts.then_some(options.allow_host))?;
    tracing::info!("adapter: {}", engine.adapter().await?);
    let listener = tokio::net::TcpListener::bind(options.address.listen).await;
    let listener = listener.with_context(|| format!("cannot listen on {}", options.address.listen))?;
    let (address, stop) = (listener.local_addr()?, stop_signal()?);
    let store = match options.store {
        Some(client) => Some(Store::join(client, options.advertise.map(|given| given.to_string()), address).await?),
        None => None,
    };
    let lifetime = Duration::from_secs(options.session_seconds.into());
    let limits =
        SessionLimits { sessions: options.max_sessions, viewers: options.max_viewers.into(), lifetime, uploads };
    let jobs = Jobs::new(engine.clone(), job_limits, store.as_ref().map(|store| store.replica().into()));
    let sessions = Sessions::start(engine.clone(), limits, store);
    let rehearsal = tokio::spawn({
        let engine = engine.clone();
        async move { engine.rehearse().await }
    });
    let stop_rehearsing = rehearsal.abort_handle();
    let (life, watched_life) = watch::channel(Life::Serving);
    let app = App {
        engine,
        warm: rehearsal.map(drop).boxed().shared(),
        sessions: sessions.clone(),
        jobs,
        scenes,
        validators: Arc::default(),
        access: Arc::new(Access::new(
            options.token.iter().map(|token| Key::new(token)).collect(),
            options.allow_origin,
            is_exposed,
            options.max_rate,
        )),
        assets: options.engine.assets.clone(),
        source_names: options.engine.sources().map(|source| source.name().to_owned()).collect(),
        max_body_bytes: (options.max_body_mb as usize) << 20,
        life: watched_life,
    };
    let mut serving = tokio::spawn(http::listen(listener, app));
    let fragment =
        options.token.last().filter(|_| makes_token).map(|token| format!("#token={token}")).unwrap_or_default();
    println!("farglobe is serving; the viewer is at http://{}/{fragment}", reachable(address));

    stop.await;
    let signalled = Instant::now();
    std::thread::spawn(|| {
        std::thread::sleep(EXIT);
        std::process::exit(0);
    });
    tracing::info!("stopping");
    life.send_replace(Life::Draining);
    stop_rehearsing.abort();
    sleep(Duration::from_secs(options.drain_seconds)).await;
    // Sessions are handed over first, so that whoever finds this replica gone finds them whole in the store.
    let _ = timeout_at(signalled + GIVE_UP, sessions.hand_over()).await;
    life.send_replace(Life::Closing);
    if timeout_at(signalled + GIVE_UP, &mut serving).await.is_err() {
        life.send_replace(Life::GivingUp);
        let _ = timeout_at(signalled + HANG_UP, serving).await;
    }
    Ok(())
}

/// A link to 0.0.0.0 leads nowhere.
pub fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { [127, 0, 0, 1].into() } else { std::net::Ipv6Addr::LOCALHOST.into() });
    }
    address
}

#[cfg(unix)]
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
