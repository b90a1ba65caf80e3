//! Who is calling, and whether they may.

use std::time::Instant;

use axum::extract::{Request, State};
use axum::http::header::AUTHORIZATION;
use axum::middleware::Next;
use farglobe_protocol::Problem;
use url::Url;

use super::App;
use super::connections::Connection;
use super::problem::Reply;
use super::rate::Rates;
use crate::keys::{Grant, Key, unix_seconds};
use crate::signing::{CREDENTIALS, Signable, parameters_of};

pub struct Access {
    /// With none, anyone may call.
    keys: Vec<Key>,
    /// The sites whose pages may call the service, and under whose names a proxy may serve it.
    pub(super) origins: Vec<Url>,
    /// Being on this machine is all that lets a caller in.
    pub(super) trusts_loopback: bool,
    rates: Rates,
}

#[derive(Clone)]
pub struct Caller {
    pub key: Option<Key>,
    /// When its ticket or signature expires, if it has no token.
    pub expires: Option<u64>,
}

impl Caller {
    pub fn tenant(&self) -> &str {
        self.key.as_ref().map_or("", |key| &key.tenant)
    }
}

/// The id in a path under `/v1/sessions/`. Ids need no escapes, so none is undone.
pub fn session_id(path: &str) -> Option<&str> {
    path.strip_prefix("/v1/sessions/")?.split('/').next()
}

impl Access {
    pub fn new(keys: Vec<Key>, origins: Vec<Url>, is_exposed: bool, calls_a_second: u32) -> Self {
        Self { trusts_loopback: keys.is_empty() && !is_exposed, keys, origins, rates: Rates::new(calls_a_second) }
    }

    /// Also gives the name that its calls are counted under.
    fn identify(&self, request: &Request) -> Result<(Caller, String), Problem> {
        let query: Vec<_> = url::form_urlencoded::parse(request.uri().query().unwrap_or("").as_bytes()).collect();
        let parameter = |wanted: &str| query.iter().find(|(name, _)| name == wanted).map(|(_, value)| &**value);
        if self.keys.is_empty() {
            let peer = request.extensions().get::<Connection>().map(|connection| connection.peer.ip().to_string());
            return match CREDENTIALS.into_iter().find(|name| parameter(name).is_some()) {
                Some(name) => Err(Problem::invalid(name, "cannot be checked, since this service has no --token")),
                None => Ok((Caller { key: None, expires: None }, peer.unwrap_or_default())),
            };
        }
        let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let bearer =
            header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, secret)| secret.trim());
        if let Some(key) = self.keys.iter().find(|key| bearer.is_some_and(|secret| key.is(secret))) {
            return Ok((Caller { key: Some(key.clone()), expires: None }, key.tenant.to_string()));
        }

        let (path, is_get) = (request.uri().path(), request.method().is_safe());
        let ticket =
            || Some((Grant::Session { id: session_id(path)? }, parameter("ticket").or(bearer)?.split_once('.')?));
        let signable = Signable::of(path, &parameters_of(request.uri().query().unwrap_or(""))).filter(|_| is_get);
        let signed = || Some((signable.as_ref()?.grant(), (parameter("expires")?, parameter("signature")?)));
        let proof = signed().or_else(ticket);
        let found = proof.and_then(|(grant, (expires, signature))| {
            let expires = expires.parse().ok()?;
            Some((self.keys.iter().find(|key| key.has_signed(grant, expires, signature))?, expires, signature))
        });
        match found {
            Some((key, expires, signature)) if unix_seconds() < expires => {
                Ok((Caller { key: Some(key.clone()), expires: Some(expires) }, signature.into()))
            }
            Some(_) => Err(Problem::new(401, "the ticket or signature has expired")),
            None => Err(Problem::new(
                401,
                "Authorization: needs Bearer and a token; or a ticket or signature for this very call",
            )),
        }
    }
}

pub async fn admit(State(app): State<App>, mut request: Request, next: Next) -> Reply {
    let (caller, name) = app.access.identify(&request)?;
    app.access.rates.count(name, Instant::now())?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}
