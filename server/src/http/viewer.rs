//! The browser client and the viewer, whose sources are built into the binary.

use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::routing::get;

use super::App;

macro_rules! files {
    ($($path:literal),+ $(,)?) => {
        [$((concat!("/", $path), include_str!(concat!("../../../client-web/", $path)))),+]
    };
}

const FILES: &[(&str, &str)] = &files![
    "client/api.js",
    "client/clock.js",
    "client/connection.js",
    "client/element.js",
    "client/farglobe.js",
    "client/input.js",
    "client/painter.js",
    "client/session.js",
    "viewer/add.js",
    "viewer/credential.js",
    "viewer/dom.js",
    "viewer/dropped.js",
    "viewer/editor.js",
    "viewer/errors.js",
    "viewer/gallery.js",
    "viewer/index.html",
    "viewer/layers.js",
    "viewer/main.js",
    "viewer/navigation.js",
    "viewer/objects.js",
    "viewer/picking.js",
    "viewer/rendering.js",
    "viewer/share.js",
    "viewer/sources.js",
    "viewer/statistics.js",
    "viewer/throttle.js",
    "viewer/timeline.js",
    "viewer/uploading.js",
    "viewer/viewer.css",
];

pub fn routes() -> Router<App> {
    FILES.iter().fold(Router::new(), |router, &(path, text)| {
        let (route, media_type) = match path.rsplit('.').next() {
            Some("html") => ("/", "text/html; charset=utf-8"),
            Some("css") => (path, "text/css; charset=utf-8"),
            _ => (path, "text/javascript; charset=utf-8"),
        };
        let policy = "default-src 'self'; img-src 'self' data:";
        let headers = [(CONTENT_TYPE, media_type), (CACHE_CONTROL, "no-cache"), (CONTENT_SECURITY_POLICY, policy)];
        router.route(route, get((headers, text)))
    })
}
