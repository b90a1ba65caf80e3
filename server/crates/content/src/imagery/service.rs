//! Asking a map service: its address, its description of itself, and its complaints.

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::sync::Arc;

use farglobe_fetch::{Body, Fault, LoadError, Location};
use farglobe_formats::service::{Description, complaint};
use farglobe_memory::{Claim, parsed_size};
use url::form_urlencoded;

use crate::{Loader, Recipe, Result};

pub(crate) const WMS_PARAMETERS: &str =
    "service request version layers styles srs crs bbox width height format transparent exceptions time";
pub(crate) const WMTS_PARAMETERS: &str =
    "service request version layer style format tilematrixset tilematrix tilerow tilecol time";
pub(crate) const ARCGIS_PARAMETERS: &str = "f";
const MAX_QUOTED_CHARS: usize = 400;

/// Reads a body. If it is not what was wanted, the error has what the service sent in its place.
pub(crate) async fn explained<T: Send + 'static>(
    loader: &Loader,
    body: Body,
    read: impl FnOnce(&[u8], &Claim) -> farglobe_formats::Result<T> + Send + 'static,
) -> Result<T> {
    let (location, claim) = (body.location().clone(), loader.claim.clone());
    let work = move || {
        let bytes = body.into_bytes(&claim)?;
        read(&bytes, &claim).map_err(|error| match complaint(&bytes) {
            None => LoadError::content(&location, location.hide_secrets_in(&error.to_string())),
            Some(words) => {
                let words = String::from_iter(location.hide_secrets_in(&words).chars().take(MAX_QUOTED_CHARS));
                let fault = if location.is_remote() { Fault::Source } else { Fault::Content };
                LoadError::new(fault, &location, words)
            }
        })
    };
    loader.compute(work).await
}

/// A description, with where it was found.
pub(crate) struct Described<D> {
    pub(crate) said: D,
    pub(crate) location: Location,
    byte_size: usize,
}

/// Shared by all the layers of a service. If there is none, the error has `found_nothing`.
pub(crate) async fn description<D: Description>(loader: &Loader, location: &Location) -> Result<Arc<Described<D>>> {
    loader.need(DescriptionAt(location.clone(), PhantomData)).await
}

struct DescriptionAt<D>(Location, PhantomData<D>);

impl<D> Clone for DescriptionAt<D> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<D> PartialEq for DescriptionAt<D> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<D> Eq for DescriptionAt<D> {}

impl<D> Hash for DescriptionAt<D> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<D: Description> Recipe for DescriptionAt<D> {
    type Output = Described<D>;

    async fn load(&self, loader: &Loader) -> Result<Described<D>> {
        let lacking = |error: LoadError| LoadError { found_nothing: true, ..error };
        let body = loader.fetch(&self.0, "*/*").await?;
        let body = body.ok_or_else(|| lacking(LoadError::content(&self.0, "not found, or empty")))?;
        let location = body.location().clone();
        let read = |bytes: &[u8], claim: &Claim| {
            claim.grow(if bytes.trim_ascii_start().starts_with(b"<") { 0 } else { parsed_size(bytes) })?;
            Ok((D::parse(bytes, claim)?, 2 * bytes.len()))
        };
        let (said, byte_size) = explained(loader, body, read).await.map_err(lacking)?;
        Ok(Described { said, location, byte_size })
    }

    fn byte_size(described: &Described<D>) -> usize {
        described.byte_size
    }
}

/// A service's URL as people paste it, which may be that of any of its requests.
pub(crate) struct Address {
    /// Without the protocol's own parameters.
    pub(crate) endpoint: Location,
    given: Vec<(String, String)>,
    protocols_own: &'static str,
    /// It names a file, and not the service that the file describes.
    is_document: bool,
}

/// The URL without the parameters of these names, and those parameters. The rest are kept as written.
fn split(url: &str, names: &str) -> (String, Vec<(String, String)>) {
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let is_named = |pair: &&str| {
        names.split_whitespace().any(|name| name.eq_ignore_ascii_case(pair.split('=').next().unwrap_or(pair)))
    };
    let (named, rest): (Vec<_>, Vec<_>) = query.split('&').filter(|pair| !pair.is_empty()).partition(is_named);
    let named = named.iter().flat_map(|pair| form_urlencoded::parse(pair.as_bytes()).into_owned()).collect();
    (if rest.is_empty() { path.into() } else { format!("{path}?{}", rest.join("&")) }, named)
}

/// Safe in a path and in a query.
pub(super) fn escaped(text: &str) -> String {
    let escaped = String::from_iter(form_urlencoded::byte_serialize(text.as_bytes()));
    // Lists and times are left legible, since some services split them before they decode.
    escaped.replace('+', "%20").replace("%2C", ",").replace("%3A", ":")
}

/// `location` with these parameters too.
pub(super) fn asking(location: &Location, parameters: &[(&str, &str)]) -> Result<Location> {
    let pairs = parameters.iter().map(|(name, value)| format!("{}={}", escaped(name), escaped(value)));
    location.join(&format!("?{}", Vec::from_iter(pairs).join("&")))
}

impl Address {
    pub(crate) fn new(loader: &Loader, base: &Location, url: &str, protocols_own: &'static str) -> Result<Self> {
        let (url, given) = split(url, protocols_own);
        let endpoint = loader.resolve(&base.join(&url)?)?;
        let is_document = !endpoint.is_remote() || endpoint.or_file_inside("a", ".xml") == endpoint;
        Ok(Self { endpoint, given, protocols_own, is_document })
    }

    /// A parameter of the URL, unless it is empty.
    pub(crate) fn given(&self, name: &str) -> Option<&str> {
        self.given.iter().find(|pair| pair.0.eq_ignore_ascii_case(name) && !pair.1.is_empty()).map(|pair| &*pair.1)
    }

    pub(crate) fn is_document(&self) -> bool {
        self.is_document
    }

    pub(crate) async fn capabilities<D: Description>(
        &self,
        loader: &Loader,
        service: &str,
        version: &str,
    ) -> Result<Arc<Described<D>>> {
        let request = [("SERVICE", service), ("REQUEST", "GetCapabilities"), ("VERSION", version)];
        let location = if self.is_document { self.endpoint.clone() } else { asking(&self.endpoint, &request)? };
        description(loader, &location).await
    }

    pub(crate) async fn as_json<D: Description>(&self, loader: &Loader) -> Result<Arc<Described<D>>> {
        description(loader, &asking(&self.endpoint, &[("f", "json")])?).await
    }

    /// Where to send requests. A service that has answered here and names another host is nearly always behind a proxy.
    pub(super) fn for_requests(&self, advertised: Option<&str>) -> Result<Location> {
        let advertised = advertised.map(|url| self.endpoint.join(&split(url, self.protocols_own).0));
        let origin = |location: &Location| location.join("/").map(|root| root.to_string()).ok();
        match advertised {
            Some(location) if self.is_document => location,
            None if self.is_document => {
                Err(LoadError::content(&self.endpoint, "does not say where to ask for pictures"))
            }
            Some(Ok(location)) if origin(&location) == origin(&self.endpoint) => Ok(location),
            _ => Ok(self.endpoint.clone()),
        }
    }
}
