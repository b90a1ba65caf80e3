//! The calls under `/v1/jobs`, and long work that a caller waits for.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use axum::extract::{Request, State};
use axum::http::header::{ACCEPT_RANGES, CACHE_CONTROL, CONTENT_LENGTH, CONTENT_RANGE, CONTENT_TYPE, LOCATION, RANGE};
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use farglobe_engine::shortage;
use farglobe_memory::parsed_size;
use farglobe_protocol::Problem;

use super::access::Caller;
use super::extract::{Body, Received};
use super::problem::{Refusal, Reply};
use super::routing::FORWARDED;
use super::{App, relay, stills};
use crate::work::{Asked, Finished, Work, WorkFile, replica_of};

const CHUNK_BYTES: u64 = 256 << 10;

fn job_id(uri: &Uri) -> &str {
    uri.path().split('/').nth(3).unwrap_or_default()
}

/// Brings a call to the replica that its job's id names.
pub async fn to_owner(State(app): State<App>, mut request: Request, next: Next) -> Reply {
    if let Some(replica) = replica_of(job_id(request.uri())).map(String::from)
        && !request.headers().contains_key(FORWARDED)
        && let Some(address) = app.sessions.address_of_other(&replica).await?
    {
        request.headers_mut().insert(FORWARDED, HeaderValue::from_static("1"));
        let unreachable = |error| Problem::new(503, format!("the replica that has the job cannot be reached: {error}"));
        return Ok(relay::forward(&app, &replica, &address, request).await.map_err(unreachable)?);
    }
    Ok(next.run(request).await)
}

pub async fn create(State(app): State<App>, caller: Extension<Caller>, text: Extension<Received>, body: Body) -> Reply {
    let (limits, request) = (app.engine.limits(), app.engine.claim());
    let work = body.read_scene(move |sent| Asked::read(sent, None, limits)).await?.into_work();
    request.grow(parsed_size(&text.bytes())).map_err(|full| shortage("body", full))?;
    let job = app.jobs.start(work, caller.tenant(), request)?.describe();
    // Relative, so that it also holds under a proxy's sub-path.
    Ok((StatusCode::ACCEPTED, [(LOCATION, format!("jobs/{}", job.id))], Json(job)).into_response())
}

pub async fn describe(State(app): State<App>, caller: Extension<Caller>, uri: Uri) -> Reply {
    let job = app.jobs.find(job_id(&uri), caller.tenant())?;
    Ok(([(CACHE_CONTROL, "no-store")], Json(job.describe())).into_response())
}

pub async fn delete(State(app): State<App>, caller: Extension<Caller>, uri: Uri) -> Reply<StatusCode> {
    app.jobs.delete(&*app.jobs.find(job_id(&uri), caller.tenant())?);
    Ok(StatusCode::NO_CONTENT)
}

pub async fn result(State(app): State<App>, caller: Extension<Caller>, uri: Uri, headers: HeaderMap) -> Reply {
    let finished = app.jobs.find(job_id(&uri), caller.tenant())?.result()?;
    let size = finished.file.size();
    Ok(match headers.get(RANGE).and_then(|range| range_of(range.to_str().ok()?, size)) {
        None => ([(ACCEPT_RANGES, "bytes")], send(finished, 0..size)).into_response(),
        Some(range) if range.is_empty() => {
            let problem = Problem::new(416, format!("Range: the result has {size} bytes"));
            ([(CONTENT_RANGE, format!("bytes */{size}"))], Refusal(problem)).into_response()
        }
        Some(range) => {
            let part = [(CONTENT_RANGE, format!("bytes {}-{}/{size}", range.start, range.end - 1))];
            (StatusCode::PARTIAL_CONTENT, part, send(finished, range)).into_response()
        }
    })
}

/// Replies with the file once it is whole, so that a failure is never a truncated success.
pub async fn wait_for(app: &App, caller: &Caller, work: Work) -> Reply {
    let finished = app.jobs.finish(work, caller.tenant()).await?;
    let size = finished.file.size();
    Ok(send(finished, 0..size))
}

/// `None` for all but a single range, which RFC 9110 lets a server ignore.
fn range_of(header: &str, size: u64) -> Option<Range<u64>> {
    Some(match header.strip_prefix("bytes=")?.split_once('-')? {
        ("", length) => size.saturating_sub(length.parse().ok()?)..size,
        (first, "") => first.parse().ok()?..size,
        (first, last) => first.parse().ok()?..size.min(last.parse::<u64>().ok()?.saturating_add(1)),
    })
}

fn send(Finished { file, made }: Finished, range: Range<u64>) -> Response {
    let length = [(CONTENT_LENGTH, range.end - range.start)];
    let next = |(mut file, range): (WorkFile, Range<u64>)| {
        let mut chunk = vec![0; CHUNK_BYTES.min(range.end - range.start) as usize];
        file.seek(SeekFrom::Start(range.start))?;
        file.read_exact(&mut chunk)?;
        let rest = range.start + chunk.len() as u64..range.end;
        std::io::Result::Ok((!chunk.is_empty()).then_some((chunk, (file, rest))))
    };
    let chunks = futures_util::stream::try_unfold((file, range), move |left| async move {
        tokio::task::spawn_blocking(move || next(left)).await?
    });
    let headers = [(CONTENT_TYPE, made.media_type), (CACHE_CONTROL, "no-store")];
    (headers, length, stills::completeness(&made.missing), axum::body::Body::from_stream(chunks)).into_response()
}
