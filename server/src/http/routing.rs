//! Bringing a call under `/v1/sessions/{id}` to the replica that has the session.

use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::HeaderValue;
use axum::middleware::Next;
use farglobe_protocol::Problem;

use super::access::session_id;
use super::problem::Reply;
use super::{App, relay};
use crate::sessions::{Located, MOVED};

/// Marks a request that is not to be forwarded again.
pub const FORWARDED: &str = "farglobe-forwarded";
const TRIES: u32 = 6;
const PAUSE: Duration = Duration::from_millis(20);

pub async fn to_owner(State(app): State<App>, request: Request, next: Next) -> Reply {
    // The body has been read, and is among the extensions.
    let (parts, _) = request.into_parts();
    let id = session_id(parts.uri.path()).unwrap_or_default();
    let is_forwarded = app.sessions.has_store() && parts.headers.contains_key(FORWARDED);
    let mut presumed_dead = String::new();
    for attempt in 0..TRIES {
        let mut request = Request::from_parts(parts.clone(), axum::body::Body::empty());
        let response = match app.sessions.locate(id, &presumed_dead).await? {
            Located::Here(session) => {
                request.extensions_mut().insert(session);
                Some(next.clone().run(request).await)
            }
            Located::Elsewhere { .. } if is_forwarded => {
                return Err(Problem::new(MOVED, "another replica has the session").into());
            }
            Located::Elsewhere { replica, address } => {
                request.headers_mut().insert(FORWARDED, HeaderValue::from_static("1"));
                let outcome = relay::forward(&app, &replica, &address, request).await;
                outcome
                    .inspect_err(|error| tracing::warn!(address, %error, "a session's owner cannot be reached"))
                    .map_err(|_| presumed_dead = replica)
                    .ok()
            }
        };
        if let Some(response) = response.filter(|response| is_forwarded || response.status() != MOVED) {
            return Ok(response);
        }
        tokio::time::sleep(PAUSE * attempt * attempt).await;
    }
    Err(Problem::new(503, "the session is moving between replicas").into())
}
