//! A tile server on loopback that can be told to misbehave.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use parking_lot::Mutex;

#[derive(Clone)]
pub enum Answer {
    Bytes(Vec<u8>),
    Status(u16),
    Redirect(String),
    /// With this `Retry-After`.
    Busy(String),
    /// The first to the next request, and the second from then on.
    Then(Box<[Answer; 2]>),
    /// These bytes if the query is `key=SECRET`, and otherwise 403.
    Private(Vec<u8>),
    Never,
}

#[derive(Default)]
pub struct Shared {
    answers: Mutex<HashMap<String, Answer>>,
    /// The path with its query, and the headers.
    pub seen: Mutex<Vec<(String, HeaderMap)>>,
    /// Requests that are being left unanswered, and whose client is still there.
    pub hanging: AtomicUsize,
    /// Delays each answer by up to 40 ms.
    pub jitter: Mutex<Option<fastrand::Rng>>,
}

pub struct Mock {
    base: String,
    pub shared: Arc<Shared>,
}

impl Mock {
    pub async fn start(files: &[(String, Vec<u8>)]) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mock = Self { base: format!("http://{}/", listener.local_addr().unwrap()), shared: Arc::default() };
        files.iter().for_each(|(path, bytes)| mock.set(path, Answer::Bytes(bytes.clone())));
        tokio::spawn(
            axum::serve(listener, axum::Router::new().fallback(answer).with_state(mock.shared.clone())).into_future(),
        );
        mock
    }

    /// Its address and port.
    pub fn host(&self) -> &str {
        self.base["http://".len()..].trim_end_matches('/')
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.base)
    }

    /// Paths that have not been set get 404.
    pub fn set(&self, path: &str, answer: Answer) {
        self.shared.answers.lock().insert(format!("/{path}"), answer);
    }

    pub fn requests(&self) -> Vec<String> {
        self.shared.seen.lock().iter().map(|(target, _)| target[1..].to_owned()).collect()
    }

    pub fn hanging(&self) -> usize {
        self.shared.hanging.load(SeqCst)
    }
}

struct Hanging(Arc<Shared>);

impl Drop for Hanging {
    fn drop(&mut self) {
        self.0.hanging.fetch_sub(1, SeqCst);
    }
}

async fn answer(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    shared.seen.lock().push((request.uri().to_string(), request.headers().clone()));
    let path = percent_encoding::percent_decode_str(request.uri().path()).decode_utf8_lossy().into_owned();
    let delay = shared.jitter.lock().as_mut().map_or(0, |random| random.u64(..40));
    tokio::time::sleep(Duration::from_millis(delay)).await;
    let mut answer = shared.answers.lock().get(&path).cloned();
    if let Some(Answer::Then(pair)) = answer.clone() {
        let [now, later] = *pair;
        shared.answers.lock().insert(path, later);
        answer = Some(now);
    }
    match answer.unwrap_or(Answer::Status(404)) {
        // Always the wrong type, and never a Content-Encoding.
        Answer::Bytes(bytes) => ([("content-type", "text/html")], bytes).into_response(),
        Answer::Status(status) => StatusCode::from_u16(status).unwrap().into_response(),
        Answer::Redirect(location) => Redirect::temporary(&location).into_response(),
        Answer::Busy(after) => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", after)]).into_response(),
        Answer::Private(bytes) if request.uri().query() == Some("key=SECRET") => bytes.into_response(),
        Answer::Private(_) | Answer::Then(_) => StatusCode::FORBIDDEN.into_response(),
        Answer::Never => {
            shared.hanging.fetch_add(1, SeqCst);
            let _until_the_client_leaves = Hanging(shared);
            std::future::pending().await
        }
    }
}
