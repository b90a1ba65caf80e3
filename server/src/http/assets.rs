//! The sources that the viewer can offer, and what any other is.

use axum::Json;
use axum::extract::State;
use farglobe_protocol::{Inspection, Problem, parse};
use serde_json::{Value, json};

use super::App;
use super::extract::{Body, Owned};
use super::problem::Reply;
use crate::listing::sources_in;

pub async fn list(State(app): State<App>) -> Reply<Json<Value>> {
    let search = tokio::task::spawn_blocking(move || {
        let (sources, complete) = app.assets.as_deref().map_or((Vec::new(), true), sources_in);
        json!({"sources": sources, "named": app.source_names, "complete": complete})
    });
    Ok(Json(search.await.map_err(|error| Problem::new(500, error))?))
}

pub async fn inspect(State(app): State<App>, body: Body) -> Reply<Json<Inspection>> {
    Ok(Json(app.engine.inspect(body.read(|json| parse("body", &json)).await?, None).await?))
}

pub async fn inspect_in_session(State(app): State<App>, Owned(session): Owned, body: Body) -> Reply<Json<Inspection>> {
    let uploads = session.snapshot().subject.uploads;
    Ok(Json(app.engine.inspect(body.read(|json| parse("body", &json)).await?, uploads).await?))
}
