//! `ion://ID`: an asset of Cesium ion, whose REST API says where it is.

use std::sync::Arc;
use std::time::{Duration, Instant};

use farglobe_formats::service::plain_text;
use farglobe_memory::Claim;
use serde_json::Value;
use url::Url;

use super::grants::Credential;
use super::{Grant, Web};
use crate::{LoadError, Location, Resolved};

/// An asset's token lasts about an hour.
const ENDPOINT_LIFETIME: Duration = Duration::from_secs(50 * 60);
const MAX_TEXT_BYTES: usize = 8 << 10;
const MAX_CREDITS: usize = 20;
/// The types of asset that are folders, each with its index, and how a scene shows it.
const FOLDERS: [(&str, &str, &str); 2] = [
    ("TERRAIN", "layer.json", "terrain of type quantizedMesh"),
    ("IMAGERY", "tilemapresource.xml", "imagery of type tms"),
];
/// Of assets that other services host, those that are no more than a URL.
const EXTERNAL_TYPES: [&str; 3] = ["3DTILES", "STK_TERRAIN_SERVER", "TMS"];

#[derive(Clone)]
pub struct Ion {
    /// Of the REST API.
    pub server: Url,
    /// For scenes that bring none.
    pub token: Option<String>,
}

impl Ion {
    pub const SERVER: &str = "https://api.cesium.com/";
}

impl Default for Ion {
    fn default() -> Self {
        Self { server: Self::SERVER.parse().expect("a valid URL"), token: None }
    }
}

pub(super) struct Endpoint {
    kind: String,
    external_kind: Option<String>,
    url: Option<String>,
    pub(super) access_token: String,
    credits: Vec<Arc<str>>,
    received: Instant,
}

impl Endpoint {
    pub(super) fn read(document: &Value) -> Result<Self, &'static str> {
        let text = |value: &Value| value.as_str().filter(|text| text.len() <= MAX_TEXT_BYTES).map(String::from);
        let external_kind = text(&document["externalType"]);
        let attributions = document["attributions"].as_array().into_iter().flatten().take(MAX_CREDITS);
        Ok(Self {
            kind: text(&document["type"]).ok_or("the answer is no endpoint of an asset")?,
            url: text(if external_kind.is_some() { &document["options"]["url"] } else { &document["url"] }),
            external_kind,
            access_token: text(&document["accessToken"]).unwrap_or_default(),
            credits: attributions.filter_map(|credit| Some(plain_text(&text(&credit["html"])?).into())).collect(),
            received: Instant::now(),
        })
    }

    pub(super) fn is_old(&self) -> bool {
        self.received.elapsed() > ENDPOINT_LIFETIME
    }

    /// `file` is what the scene's member looks for in a folder, or empty.
    fn locate(&self, file: &str, grant: Arc<Grant>) -> Result<Location, String> {
        let folder = FOLDERS.iter().find(|(kind, ..)| *kind == self.kind);
        if file != folder.map_or("", |(_, index, _)| index) {
            let member = folder.map_or("an object", |(.., member)| member);
            return Err(format!("is an asset of type {}, so it must be {member}", self.kind));
        }
        if let Some(kind) = self.external_kind.as_deref().filter(|kind| !EXTERNAL_TYPES.contains(kind)) {
            return Err(format!("stands for a service of type {kind}, which is not supported"));
        }
        let location = self.url.as_deref().and_then(|url| Location::parse(url).ok()).filter(Location::is_remote);
        let location = location.ok_or("has no http or https URL")?;
        let location = match file.rfind('.') {
            Some(dot) => location.or_file_inside(file, &file[dot..]),
            None => location,
        };
        Ok(if self.external_kind.is_some() { location } else { location.with_grant(grant) })
    }
}

impl Web {
    pub(crate) async fn locate_on_ion(&self, named: &Location, claim: &Claim) -> Result<Resolved, LoadError> {
        let id = named.url().host_str().and_then(|id| id.parse::<u64>().ok());
        let id = id.ok_or_else(|| LoadError::content(named, "must be ion:// and the number of an asset"))?;
        let mut url = self.ion.server.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(["v1", "assets", &id.to_string(), "endpoint"]);
        }
        let mut endpoint = Location::parse(url.as_str())?.with_headers(Some(named.headers().into()));
        if named.headers().iter().all(|(name, _)| name != "authorization") {
            let own = named.url().query_pairs().find(|(name, _)| name == "access_token").map(|(_, token)| token);
            let lack = || LoadError::content(named, "needs a token: add ?access_token=TOKEN, or give --ion-token");
            endpoint = endpoint.with_bearer(own.as_deref().or(self.ion.token.as_deref()).ok_or_else(lack)?);
        }
        let grant = Arc::new(Grant::Ion(endpoint));
        let (Credential::Ion(endpoint), _) = self.credential(&grant, None, claim).await? else {
            unreachable!("a grant's kind decides its credential's")
        };
        let location = endpoint.locate(named.url().path().trim_start_matches('/'), grant);
        let location = location.map_err(|cause| LoadError::content(format!("ion://{id}"), cause))?;
        Ok(Resolved { location, credits: endpoint.credits.clone() })
    }
}
