//! Making tickets and signed URLs.

use axum::{Extension, Json};
use farglobe_protocol::{Problem, SignRequest, SignedUrl, Ticket, TicketRequest, parse};

use super::access::Caller;
use super::extract::{Body, Watched};
use super::problem::Reply;
use crate::keys::{Grant, Key, unix_seconds};
use crate::signing;

/// Nothing outlives the ticket that asked for it.
fn key_and_expiry(caller: &Caller, lifetime: f64) -> Result<(&Key, u64), Problem> {
    let key = caller
        .key
        .as_ref()
        .ok_or_else(|| Problem::new(409, "this service has no --token, so its URLs work unsigned"))?;
    Ok((key, (unix_seconds() + lifetime.ceil() as u64).min(caller.expires.unwrap_or(u64::MAX))))
}

pub async fn ticket(Extension(caller): Extension<Caller>, watched: Watched, body: Body) -> Reply<Json<Ticket>> {
    let TicketRequest { view_only, lifetime } = parse("body", &body.read(Ok).await?)?;
    let ((key, expires), identity) = (key_and_expiry(&caller, lifetime.0)?, &watched.session.identity);
    let id = if view_only || watched.view_only { &identity.view_only_id } else { &identity.id };
    Ok(Json(Ticket {
        id: id.clone(),
        ticket: format!("{expires}.{}", key.sign(Grant::Session { id }, expires)),
        expires,
    }))
}

pub async fn sign(Extension(caller): Extension<Caller>, body: Body) -> Reply<Json<SignedUrl>> {
    let SignRequest { request, url, lifetime } = parse("body", &body.read(Ok).await?)?;
    let url = match (request, url) {
        (Some(request), None) => signing::url_of(&request),
        (None, Some(url)) => url,
        _ => return Err(Problem::invalid("body", "takes either a request or a url").into()),
    };
    let (key, expires) = key_and_expiry(&caller, lifetime.map_or(signing::USUAL_SECONDS as f64, |seconds| seconds.0))?;
    Ok(Json(signing::sign(&url, key, expires)?))
}
