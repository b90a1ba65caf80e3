//! Making tickets and signed URLs.

use axum::{Extension, Json};
use farglobe_protocol::{Problem, RenderRequest, SignRequest, SignedUrl, Ticket, TicketRequest, parse};

use super::access::Caller;
use super::extract::{Body, Watched};
use super::problem::Reply;
use crate::keys::{Grant, Key, unix_seconds};

const USUAL_URL_SECONDS: f64 = 3600.0;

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
    let SignRequest { request, lifetime } = parse("body", &body.read(Ok).await?)?;
    let text = request.to_string();
    RenderRequest::from_json(request)?;
    let (key, expires) = key_and_expiry(&caller, lifetime.map_or(USUAL_URL_SECONDS, |seconds| seconds.0))?;
    let signature = key.sign(Grant::Still { request: &text }, expires);
    let escaped: String = url::form_urlencoded::byte_serialize(text.as_bytes()).collect();
    Ok(Json(SignedUrl { url: format!("v1/render?request={escaped}&expires={expires}&signature={signature}"), expires }))
}
