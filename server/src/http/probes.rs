//! What an operator's tools ask.

use axum::Json;
use axum::extract::{Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::middleware::Next;
use axum::response::IntoResponse;
use farglobe_protocol::Problem;
use serde_json::{Value, json};

use super::problem::Reply;
use super::{App, Life};

fn stopping() -> Problem {
    Problem::new(503, "this replica is stopping")
}

pub async fn health(State(app): State<App>) -> Reply<Json<Value>> {
    app.engine.health()?;
    Ok(Json(json!({"adapter": app.engine.adapter().await?})))
}

/// The session store has no say here, since stills go on without it.
pub async fn readiness(State(app): State<App>) -> Reply<Json<Value>> {
    app.engine.health()?;
    tokio::select! {
        biased;
        () = app.reaches(Life::Draining) => Err(stopping().into()),
        () = app.warm.clone() => health(State(app)).await,
    }
}

pub async fn metrics(State(app): State<App>) -> impl IntoResponse {
    let (sessions, viewers) = app.sessions.count();
    ([(CONTENT_TYPE, crate::metrics::MEDIA_TYPE)], crate::metrics::report(app.engine.statistics(), sessions, viewers))
}

/// A request that outlasts the time for stopping gets an answer, not a broken connection.
pub async fn refuse_when_giving_up(State(app): State<App>, request: Request, next: Next) -> Reply {
    tokio::select! {
        response = next.run(request) => Ok(response),
        () = app.reaches(Life::GivingUp) => Err(stopping().into()),
    }
}
