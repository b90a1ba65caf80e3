//! The calls under `/v1/sessions/{id}/files`.

use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use axum::http::header::CACHE_CONTROL;
use axum::http::{StatusCode, Uri};
use axum::response::IntoResponse;
use axum::{Extension, Json};
use farglobe_protocol::{Problem, check_upload_path};

use super::extract::{Owned, Received, query};
use super::problem::Reply;

/// The session's id and the file's path.
type Names = Result<Path<(String, String)>, PathRejection>;

fn path_of(names: Names, uri: &Uri) -> Result<String, Problem> {
    // Most likely the rest of a name with a question mark in it.
    if let Some(name) = query(uri)?.keys().next() {
        return Err(Problem::invalid(name, "this call takes no query parameters; write a question mark as %3F"));
    }
    let Path((_, path)) = names.map_err(|_| Problem::invalid("path", "is not UTF-8"))?;
    check_upload_path(&path).map(|()| path)
}

pub async fn list(Owned(session): Owned) -> impl IntoResponse {
    ([(CACHE_CONTROL, "no-store")], Json(session.files().await))
}

pub async fn put(Owned(session): Owned, names: Names, uri: Uri, body: Extension<Received>) -> Reply<StatusCode> {
    session.set_file(&path_of(names, &uri)?, Some(body.bytes())).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn delete(Owned(session): Owned, names: Names, uri: Uri) -> Reply<StatusCode> {
    session.set_file(&path_of(names, &uri)?, None).await?;
    Ok(StatusCode::NO_CONTENT)
}
