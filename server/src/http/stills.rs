//! Renders, picks and queries.

use std::fmt::Write;

use axum::extract::State;
use axum::http::Uri;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, IntoResponseParts, Response};
use axum::{Extension, Json};
use farglobe_engine::Still;
use farglobe_protocol::{Answers, Format, PickRequest, Picks, Problem, QueryRequest, RenderRequest};
use serde_json::Value;

use super::access::Caller;
use super::caching::Conditional;
use super::extract::{Body, query, sent};
use super::problem::Reply;
use super::{App, jobs};
use crate::aside::drop_aside;
use crate::metrics;
use crate::work::Asked;

/// Proxies refuse replies whose headers pass a few kilobytes.
const MAX_MISSING_HEADER_BYTES: usize = 3000;

pub async fn render(State(app): State<App>, caller: Extension<Caller>, body: Body) -> Reply {
    let limits = app.engine.limits();
    match body.read_scene(move |sent| Asked::read(sent, None, limits)).await? {
        Asked::Still(request) => {
            let reply = picture(&app, &request).await;
            drop_aside(request.subject);
            reply
        }
        Asked::Long(work) => jobs::wait_for(&app, &caller, work).await,
    }
}

pub async fn render_from_query(State(app): State<App>, call: Conditional, uri: Uri) -> Reply {
    let mut query = query(&uri)?;
    let request = query.remove("request");
    if let Some(name) = query.keys().next() {
        return Err(Problem::invalid(name, "unknown parameter: everything belongs in the JSON of request").into());
    }
    let Some(Value::String(text)) = request else {
        return Err(Problem::invalid("request", "is required, and holds the request's JSON").into());
    };
    match Asked::read(sent("request", text.as_bytes())?, None, app.engine.limits())? {
        Asked::Still(request) => call.answer(None, request.encoding.format, app.engine.render(&request, |_| {})).await,
        Asked::Long(work) => jobs::wait_for(&app, &call.caller, work).await,
    }
}

pub async fn pick(State(app): State<App>, body: Body) -> Reply<Json<Picks>> {
    Ok(Json(app.engine.pick(&body.read_scene(PickRequest::from_json).await?).await?))
}

pub async fn ask(State(app): State<App>, body: Body) -> Reply<Json<Answers>> {
    Ok(Json(app.engine.query(&body.read_scene(QueryRequest::from_json).await?).await?))
}

pub async fn picture(app: &App, request: &RenderRequest) -> Reply {
    Ok(reply_with(app.engine.render(request, |_| {}).await?, request.encoding.format))
}

pub fn reply_with(still: Still, format: Format) -> Response {
    let stages = metrics::named_stages(still.stages);
    stages.into_iter().for_each(|stage| metrics::stage("still", stage));
    metrics::encoded("still", format, still.bytes.len());
    let timing = stages.map(|(stage, took)| format!("{stage};dur={:.1}", took.as_secs_f64() * 1000.0)).join(", ");
    let headers = [(CONTENT_TYPE, still.media_type), (CACHE_CONTROL, "no-store")];
    (headers, completeness(&still.missing), [("server-timing", timing)], still.bytes).into_response()
}

pub fn completeness(missing: &[String]) -> impl IntoResponseParts + use<> {
    let listed = (!missing.is_empty()).then(|| [("farglobe-missing", missing_header(missing))]);
    ([("farglobe-complete", missing.is_empty().to_string())], listed)
}

/// A JSON array in printable ASCII, of as many entries as fit.
fn missing_header(missing: &[String]) -> String {
    let mut entries = String::new();
    for entry in missing {
        let mut escaped = String::new();
        for unit in Value::from(entry.chars().take(400).collect::<String>()).to_string().encode_utf16() {
            let _ =
                if unit < 0x7f { escaped.write_char(char::from(unit as u8)) } else { write!(escaped, "\\u{unit:04x}") };
        }
        if entries.len() + escaped.len() > MAX_MISSING_HEADER_BYTES {
            break;
        }
        entries.extend([if entries.is_empty() { "" } else { "," }, &escaped]);
    }
    format!("[{entries}]")
}
