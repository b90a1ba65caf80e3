//! Tokens, and the tickets and signatures that are made from them. Neither is stored, so every replica with the
//! token can check them.

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

#[derive(Clone)]
pub struct Key {
    mac: Hmac<Sha256>,
    /// Marks its sessions. The token cannot be found from it.
    pub tenant: Arc<str>,
}

/// What a signature is good for.
#[derive(Clone, Copy)]
pub enum Grant<'a> {
    Session { id: &'a str },
    Still { request: &'a str },
    Image { scene_and_query: &'a str },
    Tiles { scene: &'a str },
}

pub fn unix_seconds() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

fn mac_of(token: &str) -> Hmac<Sha256> {
    Hmac::new_from_slice(token.as_bytes()).expect("HMAC takes a key of any length")
}

impl Key {
    pub fn new(token: &str) -> Self {
        let mac = mac_of(token);
        Self { tenant: BASE64.encode(mac.clone().chain_update("tenant").finalize().into_bytes()).into(), mac }
    }

    /// In constant time.
    pub fn is(&self, token: &str) -> bool {
        self.mac.clone().verify(&mac_of(token).finalize().into_bytes()).is_ok()
    }

    pub fn sign(&self, grant: Grant, expires: u64) -> String {
        BASE64.encode(self.over(grant, expires).finalize().into_bytes())
    }

    pub fn has_signed(&self, grant: Grant, expires: u64, signature: &str) -> bool {
        BASE64.decode(signature).is_ok_and(|bytes| self.over(grant, expires).verify_slice(&bytes).is_ok())
    }

    fn over(&self, grant: Grant, expires: u64) -> Hmac<Sha256> {
        let (kind, subject) = match grant {
            Grant::Session { id } => ("session", id),
            Grant::Still { request } => ("render", request),
            Grant::Image { scene_and_query } => ("image", scene_and_query),
            Grant::Tiles { scene } => ("tiles", scene),
        };
        self.mac.clone().chain_update(format!("{kind}\n{expires}\n")).chain_update(subject)
    }
}
