//! The calls under `/v1/sessions`, apart from the streams.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, ETAG, IF_MATCH, LOCATION};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::IntoResponse;
use axum::{Extension, Json};
use farglobe_protocol::{
    Answers, Document, Outline, OutlineRequest, PickRequest, Picks, Problem, QueryRequest, RenderRequest,
    SessionDescription, SessionRequest, parse,
};

use super::access::Caller;
use super::extract::{Body, Owned, Watched, query};
use super::problem::Reply;
use super::{App, stills};
use crate::aside::{aside, aside_if_large};
use crate::sessions::{Session, Snapshot};

fn etag(snapshot: &Snapshot) -> String {
    format!("\"{}\"", snapshot.revision)
}

fn description(session: &Session, view_only: bool) -> Json<SessionDescription> {
    let (Snapshot { subject, stream, .. }, identity) = (session.snapshot(), session.identity.clone());
    let id = if view_only { identity.view_only_id.clone() } else { identity.id };
    Json(SessionDescription { id, view_only_id: identity.view_only_id, size: subject.size, stream })
}

pub async fn create(State(app): State<App>, Extension(caller): Extension<Caller>, body: Body) -> Reply {
    let session = app.sessions.create(body.read_scene(SessionRequest::from_json).await?, caller.tenant()).await?;
    // Relative, so that it also holds under a proxy's sub-path.
    let headers = [(LOCATION, format!("sessions/{}", session.identity.id)), (ETAG, etag(&session.snapshot()))];
    Ok((StatusCode::CREATED, headers, description(&session, false)).into_response())
}

pub async fn describe(watched: Watched) -> impl IntoResponse {
    ([(CACHE_CONTROL, "no-store")], description(&watched.session, watched.view_only))
}

pub async fn delete(State(app): State<App>, Owned(session): Owned) -> Reply<StatusCode> {
    app.sessions.delete(&session).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Not for a view-only link, since a scene's URLs may hold keys.
pub async fn scene(Owned(session): Owned) -> Reply {
    let snapshot = session.snapshot();
    let headers =
        [(ETAG, etag(&snapshot)), (CACHE_CONTROL, "no-store".into()), (CONTENT_TYPE, "application/json".into())];
    let document = snapshot.subject.document;
    let bytes = document.scene().objects.byte_size();
    let write = move || Ok(serde_json::to_vec(&document).expect("plain data serialises"));
    Ok((headers, aside_if_large(bytes, write).await?).into_response())
}

pub async fn outline(Owned(session): Owned, uri: Uri) -> Reply {
    let mut members = query(&uri)?;
    // A filter that looks like a number is text all the same.
    let pairs = url::form_urlencoded::parse(uri.query().unwrap_or("").as_bytes());
    members.extend(pairs.filter(|(name, _)| name == "filter").map(|(name, text)| (name.into(), text.into())));
    let (request, snapshot): (OutlineRequest, _) = (parse("query", &members.into())?, session.snapshot());
    let headers = [(ETAG, etag(&snapshot)), (CACHE_CONTROL, "no-store".into())];
    Ok((headers, Json(aside(move || Ok(Outline::of(&snapshot.subject.document, &request))).await?)).into_response())
}

pub async fn replace(Owned(session): Owned, headers: HeaderMap, body: Body) -> Reply {
    let scene = body.read_scene(Ok).await?;
    change(&session, headers, |document| document.replaced(scene)).await
}

pub async fn patch(Owned(session): Owned, headers: HeaderMap, body: Body) -> Reply {
    let patch = body.read(Ok).await?;
    change(&session, headers, |document| document.patched(patch)).await
}

async fn change(
    session: &Arc<Session>,
    headers: HeaderMap,
    change: impl FnOnce(&Document) -> Result<Document, Problem> + Send + 'static,
) -> Reply {
    let changed = session.edit(move |now| {
        let mut wanted = headers.get_all(IF_MATCH).iter().flat_map(|tags| tags.to_str().unwrap_or("").split(','));
        if headers.contains_key(IF_MATCH) && !wanted.any(|tag| tag.trim() == "*" || tag.trim() == etag(now)) {
            return Err(Problem::new(
                412,
                format!("If-Match: the scene has changed, and its ETag is now {}", etag(now)),
            ));
        }
        change(&now.subject.document)
    });
    Ok((StatusCode::NO_CONTENT, [(ETAG, etag(&changed.await?))]).into_response())
}

pub async fn frame(State(app): State<App>, watched: Watched, uri: Uri) -> Reply {
    stills::picture(&app, &RenderRequest::of(watched.session.snapshot().subject, query(&uri)?.into())?).await
}

pub async fn pick(State(app): State<App>, watched: Watched, body: Body) -> Reply<Json<Picks>> {
    let subject = watched.session.snapshot().subject;
    Ok(Json(app.engine.pick(&body.read(|json| PickRequest::of(subject, json)).await?).await?))
}

pub async fn ask(State(app): State<App>, Owned(session): Owned, body: Body) -> Reply<Json<Answers>> {
    let subject = session.snapshot().subject;
    Ok(Json(app.engine.query(&body.read(|json| QueryRequest::of(subject, json)).await?).await?))
}
