//! Reading requests, with every rejection as a problem.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::Uri;
use axum::http::request::Parts;
use axum::middleware::Next;
use farglobe_engine::shortage;
use farglobe_memory::parsed_size;
use farglobe_protocol::{Problem, Sent};
use futures_util::TryStreamExt;
use hyper::body::Body as _;
use serde_json::{Map, Value};

use super::App;
use super::access::{Caller, session_id};
use super::problem::{Refusal, Reply};
use super::unread::BodyWasRead;
use crate::aside::aside_if_large;
use crate::sessions::{Arriving, Session, not_found};
use crate::signing::CREDENTIALS;

const BODY_PATIENCE: Duration = Duration::from_secs(120);
const UPLOAD_PATIENCE: Duration = Duration::from_secs(600);

pub fn json(name: &str, bytes: &[u8]) -> Result<Value, Problem> {
    farglobe_formats::json(bytes).map_err(|error| Problem::new(400, format!("{name}: {error}")))
}

pub fn sent(name: &str, bytes: &[u8]) -> Result<Sent, Problem> {
    farglobe_formats::json(bytes).or_else(|_| json(name, bytes).map(Sent::from))
}

/// A request's whole body.
#[derive(Clone)]
pub struct Received(Bytes);

impl Received {
    pub fn bytes(&self) -> Bytes {
        self.0.clone()
    }
}

/// Reads the body within its limits, and holds memory for what is parsed from it until the reply.
pub async fn read_body(State(app): State<App>, request: Request, next: Next) -> Reply {
    let ((parts, body), claim) = (request.into_parts(), app.engine.claim());
    let check = |length: usize| match length > app.max_body_bytes {
        true => {
            Err(Problem::new(413, format!("body: is larger than {} MiB (--max-body-mb)", app.max_body_bytes >> 20)))
        }
        false => Ok(()),
    };
    check(body.size_hint().lower() as usize)?;
    let read = async {
        let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
        while let Some(chunk) = chunks.try_next().await.map_err(|error| Problem::new(400, format!("body: {error}")))? {
            check(bytes.len() + chunk.len())?;
            claim.grow(parsed_size(&chunk)).map_err(|full| shortage("body", full))?;
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes.into())
    };
    pass_on(parts, read, BODY_PATIENCE, next).await
}

/// As `read_body`, for bytes that are kept and not parsed.
pub async fn read_upload(State(app): State<App>, request: Request, next: Next) -> Reply {
    let ((parts, body), limits) = (request.into_parts(), app.sessions.upload_limits());
    let expected = body.size_hint().exact().map(|length| length as usize);
    limits.check_length(expected.unwrap_or(0))?;
    let read = async {
        let (mut chunks, mut file) = (body.into_data_stream(), Arriving::new(&app.engine, expected));
        while let Some(chunk) = chunks.try_next().await.map_err(|error| Problem::new(400, format!("body: {error}")))? {
            limits.check_length(file.len() + chunk.len())?;
            file.push(&chunk)?;
        }
        file.finish()
    };
    pass_on(parts, read, UPLOAD_PATIENCE, next).await
}

async fn pass_on(
    mut parts: Parts,
    read: impl Future<Output = Result<Bytes, Problem>>,
    patience: Duration,
    next: Next,
) -> Reply {
    let late = |_| Problem::new(408, format!("body: not received within {} s", patience.as_secs()));
    parts.extensions.insert(Received(tokio::time::timeout(patience, read).await.map_err(late)??));
    let mut response = next.run(Request::from_parts(parts, axum::body::Body::empty())).await;
    response.extensions_mut().insert(BodyWasRead);
    Ok(response)
}

/// A JSON body, whatever its declared type: `curl -d` declares a form.
pub struct Body(Bytes);

impl Body {
    pub async fn read<T: Send + 'static>(
        self,
        read: impl FnOnce(Value) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        aside_if_large(self.0.len(), move || read(json("body", &self.0)?)).await
    }

    /// As `read`, for one that may hold a whole scene.
    pub async fn read_scene<T: Send + 'static>(
        self,
        read: impl FnOnce(Sent) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        aside_if_large(self.0.len(), move || read(sent("body", &self.0)?)).await
    }
}

impl FromRequestParts<App> for Body {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self, Refusal> {
        if let Some((name, _)) = query(&parts.uri)?.into_iter().next() {
            return Err(Problem::invalid(&name, "belongs in the body: this call takes no query parameters").into());
        }
        Ok(Self(parts.extensions.remove::<Received>().expect("read_body has run").0))
    }
}

/// The query as if it were a body, so that one set of rules checks both.
pub fn query(uri: &Uri) -> Result<Map<String, Value>, Problem> {
    let mut members = Map::new();
    for (name, text) in url::form_urlencoded::parse(uri.query().unwrap_or("").as_bytes()) {
        if CREDENTIALS.contains(&&*name) || text.is_empty() && matches!(&*name, "format" | "quality") {
            continue;
        }
        let value = text.parse().map_or_else(|_| Value::from(&*text), Value::Number);
        if members.insert(name.to_string(), value).is_some() {
            return Err(Problem::invalid(&name, "is given twice"));
        }
    }
    Ok(members)
}

/// The session that the path names, by either of its ids.
pub struct Watched {
    pub session: Arc<Session>,
    pub view_only: bool,
}

impl FromRequestParts<App> for Watched {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &App) -> Result<Self, Refusal> {
        let (id, caller) = (session_id(parts.uri.path()).unwrap_or_default(), parts.extensions.get::<Caller>());
        let is_callers =
            |session: &&Arc<Session>| caller.is_some_and(|caller| caller.tenant() == session.identity.tenant);
        let session = parts.extensions.get::<Arc<Session>>().filter(is_callers).ok_or_else(|| not_found(id))?.clone();
        Ok(Self { view_only: id != session.identity.id, session })
    }
}

/// The session that the path names by its own id.
pub struct Owned(pub Arc<Session>);

impl FromRequestParts<App> for Owned {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Refusal> {
        let Watched { session, view_only } = Watched::from_request_parts(parts, app).await?;
        if view_only { Err(Problem::new(403, "this link is view-only").into()) } else { Ok(Self(session)) }
    }
}
