//! An id, a line in the log and metrics for each request.

use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::http::HeaderValue;
use axum::middleware::Next;
use axum::response::Response;
use tracing::Instrument;

use crate::metrics;

const REQUEST_ID: &str = "x-request-id";
const MAX_ID_BYTES: usize = 128;

pub async fn record(mut request: Request, next: Next) -> Response {
    let is_plain = |id: &&str| {
        (1..=MAX_ID_BYTES).contains(&id.len())
            && id.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_.:=+/".contains(&c))
    };
    let given = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok()).filter(is_plain);
    let id = given.map_or_else(|| uuid::Uuid::new_v4().simple().to_string(), String::from);
    let header = HeaderValue::from_str(&id).expect("it is plain text");
    // So that it goes on to a session's owner.
    request.headers_mut().insert(REQUEST_ID, header.clone());
    // The route and not the path, whose ids and query are secrets.
    let route = request.extensions().get::<MatchedPath>().map_or("unknown", MatchedPath::as_str).to_owned();
    let (span, method, began) = (tracing::error_span!("request", id), request.method().clone(), Instant::now());

    let mut response = next.run(request).instrument(span.clone()).await;
    let (status, ms) = (response.status().as_u16(), (began.elapsed().as_micros() / 100) as f64 / 10.0);
    metrics::request(&route, status, began.elapsed());
    if route.starts_with("/v1/") {
        tracing::info!(parent: &span, %method, route, status, ms, "answered");
    }
    let headers = response.headers_mut();
    headers.insert(REQUEST_ID, header);
    let stages = headers.get("server-timing").and_then(|stages| stages.to_str().ok());
    // A reply from a session's owner has a total already.
    let stages = stages.into_iter().flat_map(|stages| stages.split(", ")).filter(|stage| !stage.starts_with("total"));
    let timing = stages.chain([&*format!("total;dur={ms}")]).collect::<Vec<_>>().join(", ");
    headers.insert("server-timing", timing.try_into().expect("it is plain text"));
    response
}
