//! Accepting connections, and closing them in good order. Axum's own loop has no time limits, and does not wait for
//! WebSockets.

use std::net::SocketAddr;
use std::time::Duration;

use axum::Extension;
use axum::serve::Listener;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tower::Layer;

use super::{App, Life, router};

/// For a request's headers, and so for an idle connection too. It is longer than load balancers keep theirs.
const HEADER_PATIENCE: Duration = Duration::from_secs(75);
/// When closing, a connection that has only just opened gets this long to send its request.
const FIRST_REQUEST_PATIENCE: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub struct Connection {
    pub peer: SocketAddr,
    /// The service does not end while a clone of this is held.
    _open: watch::Receiver<()>,
}

/// Returns once the service is closing and every connection has ended.
pub async fn listen(mut listener: TcpListener, app: App) {
    let (router, open) = (router(app.clone()), watch::Sender::new(()));
    loop {
        let (stream, peer) = tokio::select! {
            biased;
            accepted = Listener::accept(&mut listener) => accepted,
            () = app.reaches(Life::Closing) => break,
        };
        keep_prompt(&stream);
        let service = Extension(Connection { peer, _open: open.subscribe() }).layer(router.clone());
        let (closing, spared_until) =
            (app.reaches(Life::Closing), tokio::time::Instant::now() + FIRST_REQUEST_PATIENCE);
        tokio::spawn(async move {
            let mut settings = hyper::server::conn::http1::Builder::new();
            settings.timer(TokioTimer::new()).header_read_timeout(HEADER_PATIENCE);
            let serving = settings.serve_connection(TokioIo::new(stream), TowerToHyperService::new(service));
            let mut serving = std::pin::pin!(serving.with_upgrades());
            tokio::select! {
                _ = serving.as_mut() => return,
                () = async { closing.await; tokio::time::sleep_until(spared_until).await } => serving.as_mut().graceful_shutdown(),
            }
            let _ = serving.await;
        });
        if *app.life.borrow() >= Life::Closing {
            break;
        }
    }
    drop(listener);
    open.closed().await;
}

/// Frames should neither wait to fill a packet nor queue up in the kernel.
fn keep_prompt(stream: &TcpStream) {
    let _ = stream.set_nodelay(true);
    #[cfg(target_os = "linux")]
    let _ = socket2::SockRef::from(stream).set_tcp_notsent_lowat(32 << 10);
}
