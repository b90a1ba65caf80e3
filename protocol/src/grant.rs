//! Asking for credentials that are safe to give to a browser.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Within;

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct TicketRequest {
    pub view_only: bool,
    /// Seconds.
    pub lifetime: Within<1, 604_800>,
}

impl Default for TicketRequest {
    fn default() -> Self {
        Self { view_only: false, lifetime: Within(600.0) }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Ticket {
    /// The one session id that it is good for.
    pub id: String,
    pub ticket: String,
    /// Seconds since 1970.
    pub expires: u64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SignRequest {
    /// What `POST /v1/render` takes.
    #[schemars(with = "Option<crate::RenderRequest>")]
    pub request: Option<Value>,
    /// Or else the URL of a named scene's image or tiles.
    pub url: Option<String>,
    /// Seconds; an hour if left out.
    pub lifetime: Option<Within<1, 31_622_400>>,
}

#[derive(Serialize, JsonSchema)]
pub struct SignedUrl {
    /// Relative to the service's root, unless a whole one was given.
    pub url: String,
    /// Seconds since 1970.
    pub expires: u64,
}
