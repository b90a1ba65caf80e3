//! Errors as `application/problem+json` (RFC 9457).

use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use farglobe_protocol::Problem;
use serde_json::json;

pub struct Refusal(pub Problem);

pub type Reply<T = Response> = Result<T, Refusal>;

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self(problem)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Self(problem) = self;
        let status = StatusCode::from_u16(problem.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        if status.is_server_error() {
            tracing::warn!(problem.status, detail = ?problem.detail());
        }
        let body = json!({"type": "about:blank", "title": status.canonical_reason(), "status": problem.status, "detail": problem.detail()});
        let mut response = (status, [(CONTENT_TYPE, "application/problem+json")], body.to_string()).into_response();
        match problem.status {
            401 => _ = response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")),
            429 | 503 => _ = response.headers_mut().insert(RETRY_AFTER, HeaderValue::from(1)),
            _ => {}
        }
        response
    }
}
