//! A server on loopback that answers as a test's own function says.

use std::sync::Arc;

use axum::extract::Request;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;

use super::fixtures::Files;

#[derive(Clone, Debug)]
pub struct Asked {
    /// With no slash at the start.
    pub path: String,
    pub query: String,
    pub headers: HeaderMap,
}

impl Asked {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn parameter(&self, name: &str) -> &str {
        self.query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')).unwrap_or_default()
    }

    /// The file at its path, after `folder`, or 404.
    pub fn among(&self, files: &Files, folder: &str) -> Response {
        let found = files.iter().find(|(path, _)| self.path.strip_prefix(folder) == Some(path));
        found.map_or_else(|| status(404, ""), |(_, bytes)| bytes.clone().into_response())
    }

    /// The range of `file` that it asks for, with `version` for an `ETag`.
    pub fn range_of(&self, file: &[u8], version: &str) -> Response {
        let etag = ("etag", format!("\"{version}\""));
        if self.header("if-none-match") == etag.1 {
            return status(304, "");
        }
        let (first, last) = self.header("range").strip_prefix("bytes=").unwrap().split_once('-').unwrap();
        let (first, last) = (first.parse::<usize>().unwrap(), last.parse::<usize>().unwrap().min(file.len() - 1));
        let headers = [etag, ("content-range", format!("bytes {first}-{last}/{}", file.len()))];
        (axum::http::StatusCode::PARTIAL_CONTENT, headers, file[first..=last].to_vec()).into_response()
    }
}

pub fn status(code: u16, body: impl ToString) -> Response {
    (axum::http::StatusCode::from_u16(code).unwrap(), body.to_string()).into_response()
}

pub struct Scripted {
    base: String,
    log: Arc<Mutex<Vec<(Asked, u16)>>>,
}

impl Scripted {
    pub async fn start(script: impl Fn(&Asked) -> Response + Send + Sync + 'static) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self { base: format!("http://{}/", listener.local_addr().unwrap()), log: Arc::default() };
        let (script, log) = (Arc::new(script), server.log.clone());
        let answer = move |request: Request| {
            let (path, query) = (request.uri().path()[1..].into(), request.uri().query().unwrap_or_default().into());
            let asked = Asked { path, query, headers: request.headers().clone() };
            let response = script(&asked);
            log.lock().push((asked, response.status().as_u16()));
            std::future::ready(response)
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.base)
    }

    /// The requests since the last call, each with the status that it got.
    pub fn take(&self) -> Vec<(Asked, u16)> {
        std::mem::take(&mut self.log.lock())
    }

    /// As `take`, as sorted lines such as `200 a.json`.
    pub fn take_lines(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(self.take().iter().map(|(asked, status)| format!("{status} {}", asked.path)));
        lines.sort();
        lines
    }
}
