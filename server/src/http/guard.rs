//! Keeping web pages from using a visitor's browser to reach the service.

use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::HeaderValue;
use axum::http::header::{HOST, ORIGIN, X_CONTENT_TYPE_OPTIONS};
use axum::middleware::Next;
use farglobe_protocol::Problem;
use tower_http::cors::{AllowHeaders, AllowOrigin, Any, CorsLayer};
use url::{Host, Url};

use super::problem::Reply;
use super::{Access, App};

pub fn cors(access: &Access) -> CorsLayer {
    let names = access.origins.iter().filter_map(|url| url.origin().ascii_serialization().parse().ok());
    let layer = CorsLayer::new().allow_origin(AllowOrigin::list(names)).allow_headers(AllowHeaders::mirror_request());
    layer.allow_methods(Any).expose_headers(Any).max_age(Duration::from_secs(3600))
}

/// A foreign `Host` is a name that was rebound to this machine; a foreign `Origin` is another site's script.
pub async fn only_known_sites(State(app): State<App>, request: Request, next: Next) -> Reply {
    let Access { origins: allowed, trusts_loopback, .. } = &*app.access;
    let [host, origin] =
        [HOST, ORIGIN].map(|name| Some(String::from_utf8_lossy(request.headers().get(name)?.as_bytes()).into_owned()));
    let host = host.unwrap_or_default();
    let is_known =
        |own: &Url| !trusts_loopback || is_loopback(own) || allowed.iter().any(|site| site.host() == own.host());
    let Some(own) = Url::parse(&format!("http://{host}")).ok().filter(is_known) else {
        return Err(Problem::new(403, format!("Host: {host:?} is not loopback, nor named by --allow-origin")).into());
    };
    // Behind a proxy that ends TLS, the service's own pages have another scheme.
    let may_call = |url: Url| {
        (url.host(), url.port()) == (own.host(), own.port()) || allowed.iter().any(|site| site.origin() == url.origin())
    };
    if let Some(origin) = origin.filter(|origin| !Url::parse(origin).is_ok_and(may_call)) {
        return Err(Problem::new(
            403,
            format!("Origin: pages from {origin:?} may not call this service; see --allow-origin"),
        )
        .into());
    }
    let mut response = next.run(request).await;
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    Ok(response)
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
