//! Validators and lifetimes for pictures that have a URL.
//!
//! An `ETag` is a hash of the picture itself, so it is right on any replica and after any restart. What each picture
//! was read from is remembered too, and while that is unchanged a 304 needs no drawing.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::header::{CACHE_CONTROL, ETAG, IF_NONE_MATCH};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use farglobe_engine::{Sources, Still};
use farglobe_protocol::{Format, Problem};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::access::Caller;
use super::problem::{Refusal, Reply};
use super::{App, stills};
use crate::aside::{aside, aside_if_large};
use crate::keys::unix_seconds;
use crate::scenes::Named;
use crate::signing::parameters_of;

/// Pictures and their sources together. Past this all are forgotten, which costs each one more drawing.
const MOST_REMEMBERED: usize = 40_000;
/// Even built-in data changes with the program.
const LONGEST_SECONDS: u64 = 86_400;

struct Known {
    etag: String,
    sources: Sources,
}

#[derive(Default)]
pub struct Validators(Mutex<Remembered>);

#[derive(Default)]
struct Remembered {
    pictures: HashMap<[u8; 32], Arc<Known>>,
    weight: usize,
}

impl Remembered {
    fn add(&mut self, key: [u8; 32], known: Arc<Known>) {
        let weight_of = |known: &Known| 1 + known.sources.count();
        self.weight += weight_of(&known);
        self.weight -= self.pictures.insert(key, known).map_or(0, |old| weight_of(&old));
        if self.weight > MOST_REMEMBERED {
            *self = Self::default();
        }
    }
}

/// A `GET` of a picture, with what its caller has already.
pub struct Conditional {
    app: App,
    pub caller: Caller,
    /// Of the URL without its credentials.
    hash: Sha256,
    etags: Vec<String>,
}

impl FromRequestParts<App> for Conditional {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Refusal> {
        let lists = parts.headers.get_all(IF_NONE_MATCH).iter().filter_map(|list| list.to_str().ok());
        // Proxies that compress make tags weak, and this comparison is a weak one.
        let etags = lists.flat_map(|list| list.split(',')).map(|tag| tag.trim().trim_start_matches("W/").into());
        let url = format!("{:?}", (parts.uri.path(), parameters_of(parts.uri.query().unwrap_or(""))));
        let caller = parts.extensions.get::<Caller>().expect("admit has run").clone();
        Ok(Self { app: app.clone(), caller, hash: Sha256::new_with_prefix(url), etags: etags.collect() })
    }
}

impl Conditional {
    /// `draw` is awaited only if the caller's copy is not known to be current.
    pub async fn answer(
        &self,
        scene: Option<&Named>,
        format: Format,
        draw: impl Future<Output = Result<Still, Problem>>,
    ) -> Reply {
        let key = self.hash.clone().chain_update(scene.map_or([0; 32], |scene| scene.digest)).finalize().into();
        let (remembered, is_named) = (&self.app.validators.0, scene.is_some());
        let known = remembered.lock().pictures.get(&key).filter(|known| self.has(known)).cloned();
        if let Some(known) = known
            && let Some(known) = aside(move || Ok(known.sources.are_current().then_some(known))).await?
        {
            return Ok(self.labelled(StatusCode::NOT_MODIFIED.into_response(), &known, is_named));
        }
        let mut still = draw.await?;
        if !still.missing.is_empty() {
            return Ok(stills::reply_with(still, format));
        }
        let (known, still) = aside_if_large(still.bytes.len(), move || {
            let etag = format!("\"{}\"", BASE64.encode(&Sha256::digest(&still.bytes)[..18]));
            Ok((Arc::new(Known { etag, sources: std::mem::take(&mut still.sources) }), still))
        })
        .await?;
        remembered.lock().add(key, known.clone());
        let reply =
            if self.has(&known) { StatusCode::NOT_MODIFIED.into_response() } else { stills::reply_with(still, format) };
        Ok(self.labelled(reply, &known, is_named))
    }

    fn has(&self, known: &Known) -> bool {
        self.etags.iter().any(|tag| *tag == known.etag || tag == "*")
    }

    fn labelled(&self, mut reply: Response, known: &Known, is_named: bool) -> Response {
        let own = known.sources.time_left().map_or(u64::MAX, |left| left.as_secs()).min(LONGEST_SECONDS);
        let allowed = self.caller.expires.map_or(u64::MAX, |expires| expires.saturating_sub(unix_seconds()));
        // A named scene's file may change at any moment, so only the operator can vouch for it.
        let seconds = allowed.min(if is_named { self.app.scenes.fresh_seconds } else { own });
        let scope = if self.caller.key.is_some() && self.caller.expires.is_none() { "private" } else { "public" };
        let control = if seconds == 0 { format!("{scope}, no-cache") } else { format!("{scope}, max-age={seconds}") };
        for (name, value) in [(CACHE_CONTROL, &control), (ETAG, &known.etag)] {
            reply.headers_mut().insert(name, HeaderValue::from_str(value).expect("it is ASCII"));
        }
        reply
    }
}
