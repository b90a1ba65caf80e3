//! Credentials that a service hands out for a while: Cesium ion's tokens, and sessions such as Google's.
//!
//! A location holds only what they were granted for, so its content keeps its key when they are renewed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use farglobe_memory::{Claim, parsed_size};
use parking_lot::Mutex;
use serde_json::Value;
use url::Url;

use super::client::Failure;
use super::ion::Endpoint;
use super::{Reply, Request, Terms, Wanted, Web};
use crate::{Body, Fault, LoadError, Location};

const MAX_GRANTS: usize = 1024;
const MAX_SESSION_BYTES: usize = 4096;
/// Services charge for renewals, so after one that did not help there are none for this long.
const REST: Duration = Duration::from_secs(30);

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Grant {
    /// By this endpoint.
    Ion(Location),
    /// By this tileset, which wrote it into its children's URLs.
    Session(Location, String),
}

#[derive(Clone)]
pub(super) enum Credential {
    Ion(Arc<Endpoint>),
    Session(Arc<str>),
}

#[derive(Default)]
pub(super) struct Grants(Mutex<HashMap<Arc<Grant>, Arc<tokio::sync::Mutex<Held>>>>);

#[derive(Default)]
struct Held {
    credential: Option<Credential>,
    /// Counts renewals, so that requests that were denied together cause only one.
    issue: u64,
    rests_until: Option<Instant>,
}

impl Grant {
    /// For a child whose URL brings a session that its parent's lacks.
    pub(crate) fn of_session(parent: &Location, child: &Url) -> Option<Arc<Self>> {
        let session = session_in(child.query()?).filter(|_| parent.url().query().and_then(session_in).is_none())?;
        Some(Arc::new(Self::Session(parent.clone(), session.into())))
    }

    pub(crate) fn issuer(&self) -> &Location {
        let (Self::Ion(issuer) | Self::Session(issuer, _)) = self;
        issuer
    }
}

fn session_in(query: &str) -> Option<&str> {
    query.split('&').find_map(|pair| pair.strip_prefix("session=")).filter(|text| text.len() <= MAX_SESSION_BYTES)
}

fn first_session(tileset: &Value) -> Option<&str> {
    match tileset {
        Value::String(text) => session_in(text.split('#').next()?.split_once('?')?.1),
        Value::Array(items) => items.iter().find_map(first_session),
        Value::Object(members) => members.values().find_map(first_session),
        _ => None,
    }
}

impl Credential {
    fn added_to(&self, request: &Request) -> Request {
        let location = match self {
            Self::Ion(endpoint) => request.location.with_bearer(&endpoint.access_token),
            Self::Session(session) => request.location.with_query_pair("session", session),
        };
        Request { location, wanted: request.wanted.clone() }
    }
}

impl Grants {
    fn of(&self, grant: &Arc<Grant>) -> Arc<tokio::sync::Mutex<Held>> {
        let mut all = self.0.lock();
        if all.len() >= MAX_GRANTS {
            all.retain(|_, held| Arc::strong_count(held) > 1);
        }
        all.entry(grant.clone()).or_default().clone()
    }
}

impl Web {
    /// If the request is denied, its credential is renewed and it is made once more.
    pub(super) async fn ask_as_granted(
        &self,
        request: &Request,
        known: Option<&Terms>,
        claim: &Claim,
    ) -> Result<Reply, LoadError> {
        let Some(grant) = request.location.grant() else { return Ok(self.client.ask(request, known, claim).await?) };
        let (credential, issue) = self.credential(grant, None, claim).await?;
        let denial = match self.client.ask(&credential.added_to(request), known, claim).await {
            Err(Failure::Denied(denial)) => denial,
            outcome => return Ok(outcome?),
        };
        let (credential, later_issue) = self.credential(grant, Some(issue), claim).await?;
        if later_issue == issue {
            return Err(denial);
        }
        let outcome = self.client.ask(&credential.added_to(request), known, claim).await;
        if matches!(outcome, Err(Failure::Denied(_))) {
            self.grants.of(grant).lock().await.rests_until = Some(Instant::now() + REST);
        }
        Ok(outcome?)
    }

    /// With the number of its issue, which is later than the `denied` one if that could be renewed.
    pub(super) async fn credential(
        &self,
        grant: &Arc<Grant>,
        denied: Option<u64>,
        claim: &Claim,
    ) -> Result<(Credential, u64), LoadError> {
        let held = self.grants.of(grant);
        let mut held = held.lock().await;
        let is_denied = denied == Some(held.issue) && held.rests_until.is_none_or(|until| until <= Instant::now());
        let current = match (&held.credential, &**grant) {
            (Some(Credential::Ion(endpoint)), _) if endpoint.is_old() => None,
            (None, Grant::Session(_, first)) => Some(Credential::Session(first.as_str().into())),
            (current, _) => current.clone(),
        };
        if let Some(current) = current.filter(|_| !is_denied) {
            return Ok((current, held.issue));
        }
        let issued = self.issue(grant, claim).await;
        held.rests_until = issued.is_err().then(|| Instant::now() + REST);
        let credential = held.credential.insert(issued?).clone();
        held.issue += 1;
        Ok((credential, held.issue))
    }

    /// Past every cache, which would give the same again.
    async fn issue(&self, grant: &Grant, claim: &Claim) -> Result<Credential, LoadError> {
        let issuer = grant.issuer();
        let request = Request { location: issuer.clone(), wanted: Wanted::Whole { accept: "application/json" } };
        let reply = self.client.ask(&request, None, claim).await.map_err(LoadError::from);
        let bytes = reply.map_err(|error| LoadError { found_nothing: false, ..error })?.bytes;
        let body = Body::shared(issuer.clone(), bytes, self.max_inflated_bytes);
        let bytes = body.ok_or_else(|| LoadError::content(issuer, "not found, or not open to this key"))?;
        let bytes = bytes.into_bytes(claim)?;
        claim.grow(parsed_size(&bytes)).map_err(|full| LoadError::content(issuer, full))?;
        let unfit = |cause| LoadError::new(Fault::Source, issuer, cause);
        let document = serde_json::from_slice(&bytes).map_err(|_| unfit("the answer is not JSON"))?;
        Ok(match grant {
            Grant::Ion(_) => Credential::Ion(Arc::new(Endpoint::read(&document).map_err(unfit)?)),
            Grant::Session(..) => {
                Credential::Session(first_session(&document).ok_or_else(|| unfit("gives no new session"))?.into())
            }
        })
    }
}
