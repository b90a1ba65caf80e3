//! Fetching over HTTP.

use std::collections::HashMap;
use std::error::Error;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use farglobe_memory::Claim;
use parking_lot::Mutex;
use reqwest::header::{
    ACCEPT, ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_RANGE, ETAG, HeaderMap, LAST_MODIFIED, RANGE, RETRY_AFTER,
};
use reqwest::{Response, StatusCode, redirect};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until};
use url::Url;

use crate::address::{Forbidden, Reach};
use crate::range::{Edition, parse_content_range, within};
use crate::{Fault, LoadError, Location, NamedSource, Part, Policy, Ranged};

const MAX_REDIRECTS: usize = 5;
/// The longest waits before each further try, after a fault that often passes.
const BACK_OFF: [Duration; 3] = [Duration::from_millis(150), Duration::from_millis(450), Duration::from_millis(1350)];
/// A source that asks for a longer pause fails at once, until this much of it is left.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

pub(crate) struct Client {
    /// For callers' URLs, and for those of named sources.
    lanes: [Lane; 2],
    origins: Mutex<HashMap<url::Origin, Arc<Origin>>>,
    requests_per_origin: usize,
    max_bytes: usize,
}

struct Lane {
    reach: Reach,
    /// Made on first use: reading the system's certificates would slow every start.
    client: OnceLock<reqwest::Result<reqwest::Client>>,
}

/// Each has its own turns, so that a stalled server holds up no other.
struct Origin {
    turns: Semaphore,
    /// By query, since a limit is usually on a key: one caller's spent quota must not stop another's.
    paused_until: Mutex<HashMap<String, Instant>>,
}

#[derive(Clone, Copy)]
enum Wanted<'a> {
    Whole { accept: &'a str },
    Part(&'a Range<u64>),
}

struct Reply {
    status: StatusCode,
    headers: HeaderMap,
    bytes: Vec<u8>,
}

enum Failure {
    Passing(LoadError, Option<Duration>),
    Lasting(LoadError),
}

impl Client {
    pub(crate) fn new(policy: &Policy) -> Self {
        let lane = |sources: &[NamedSource]| {
            let hosts = policy.hosts.iter().cloned().chain(sources.iter().map(NamedSource::host)).collect();
            Lane { reach: Reach { allows_private: policy.allows_private, hosts }, client: OnceLock::new() }
        };
        let Policy { requests_per_origin, max_bytes, .. } = *policy;
        Self { lanes: [lane(&[]), lane(&policy.sources)], origins: Mutex::default(), requests_per_origin, max_bytes }
    }

    /// No bytes where the source has nothing.
    pub(crate) async fn get(
        &self,
        location: &Location,
        url: &Url,
        accept: &str,
        claim: &Claim,
    ) -> Result<Vec<u8>, LoadError> {
        Ok(self.ask(location, url, Wanted::Whole { accept }, claim).await?.bytes)
    }

    pub(crate) async fn get_range(
        &self,
        location: &Location,
        url: &Url,
        range: Range<u64>,
        claim: &Claim,
    ) -> Result<Ranged, LoadError> {
        // HTTP has no way to ask for no bytes.
        let mut asked = range.start..range.end.max(range.start.saturating_add(1));
        loop {
            let Reply { status, headers, mut bytes } = self.ask(location, url, Wanted::Part(&asked), claim).await?;
            let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
            let (start, file_length) = match (status, text(CONTENT_RANGE).and_then(parse_content_range)) {
                (StatusCode::NOT_FOUND | StatusCode::NO_CONTENT, _) => return Ok(Ranged::Nothing),
                _ if text(CONTENT_ENCODING).is_some_and(|name| name != "identity") => return Ok(Ranged::OnlyWhole),
                (StatusCode::PARTIAL_CONTENT | StatusCode::RANGE_NOT_SATISFIABLE, Some(told)) => told,
                _ => return Ok(Ranged::OnlyWhole),
            };
            let due = within(asked.clone(), file_length);
            if status == StatusCode::RANGE_NOT_SATISFIABLE && !due.is_empty() && due != asked {
                // Some servers refuse a range that only ends too late.
                asked = due;
                continue;
            }
            if bytes.len() as u64 != due.end - due.start || start.is_some_and(|start| start != due.start) {
                return Err(LoadError::new(
                    Fault::Source,
                    location,
                    "the server sent another range than was asked for",
                ));
            }
            bytes.truncate(range.end.saturating_sub(range.start) as usize);
            let validator = text(ETAG).map(|tag| tag.trim_start_matches("W/")).or(text(LAST_MODIFIED));
            return Ok(Ranged::Part(Part { bytes: bytes.into(), file_length }, Edition::of((file_length, validator))));
        }
    }

    async fn ask(&self, location: &Location, url: &Url, wanted: Wanted<'_>, claim: &Claim) -> Result<Reply, LoadError> {
        let lane = &self.lanes[usize::from(location.is_trusted())];
        lane.reach.check_url(url).map_err(|forbidden| LoadError::content(location, forbidden))?;
        let (origin, key, mut back_off) = (self.origin_of(url), url.query().unwrap_or_default(), BACK_OFF.into_iter());
        loop {
            let turn = origin.turns.acquire().await;
            if let Some(until) = origin.pause(key) {
                drop(turn);
                let left = until - Instant::now();
                if left > LONGEST_WAIT {
                    return Err(LoadError::new(
                        Fault::Source,
                        location,
                        format!("the server asked for {} s without requests", left.as_secs() + 1),
                    ));
                }
                sleep_until(until).await;
                continue;
            }
            let (error, pause) = match self.try_get(lane, location, url, wanted, claim).await {
                Ok(reply) => return Ok(reply),
                Err(Failure::Lasting(error)) => return Err(error),
                Err(Failure::Passing(error, pause)) => (error, pause),
            };
            origin
                .paused_until
                .lock()
                .extend(pause.map(|pause| (key.into(), Instant::now() + pause.min(LONGEST_PAUSE))));
            // The turn is kept meanwhile, which eases the load on a struggling server.
            tokio::time::sleep(back_off.next().ok_or(error)?.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
        }
    }

    fn origin_of(&self, url: &Url) -> Arc<Origin> {
        let mut origins = self.origins.lock();
        origins.get(&url.origin()).cloned().unwrap_or_else(|| {
            origins.retain(|_, origin| {
                Arc::strong_count(origin) > 1
                    || origin.paused_until.lock().values().any(|&until| until > Instant::now())
            });
            let fresh =
                Arc::new(Origin { turns: Semaphore::new(self.requests_per_origin), paused_until: Mutex::default() });
            origins.insert(url.origin(), fresh.clone());
            fresh
        })
    }

    async fn try_get(
        &self,
        lane: &Lane,
        location: &Location,
        url: &Url,
        wanted: Wanted<'_>,
        claim: &Claim,
    ) -> Result<Reply, Failure> {
        let failed = |error: reqwest::Error| classify(location, &error.without_url());
        let client =
            lane.client.get_or_init(|| build(&lane.reach)).as_ref().map_err(|error| classify(location, error))?;
        let request = match wanted {
            Wanted::Whole { accept } => client.get(url.clone()).header(ACCEPT, accept).header(ACCEPT_ENCODING, "gzip"),
            Wanted::Part(Range { start, end }) => client
                .get(url.clone())
                .header(ACCEPT_ENCODING, "identity")
                .header(RANGE, format!("bytes={start}-{}", end.saturating_sub(1))),
        };
        let mut response = request.send().await.map_err(failed)?;
        let status = response.status();
        let answered = || LoadError::new(Fault::Source, location, format!("the server answered {status}"));
        let reply = Reply { status, headers: response.headers().clone(), bytes: Vec::new() };
        match (status.as_u16(), wanted) {
            (200 | 203, Wanted::Whole { .. }) | (206, Wanted::Part(_)) => {}
            (204 | 404, _) | (200 | 203 | 416, Wanted::Part(_)) => return Ok(reply),
            _ if matches!(status.as_u16(), 408 | 429 | 500 | 502..=504) => {
                return Err(Failure::Passing(answered(), retry_after(&response)));
            }
            _ => return Err(Failure::Lasting(LoadError { found_nothing: status.is_client_error(), ..answered() })),
        }
        let mut bytes = Vec::new();
        let make_room = |bytes: &mut Vec<u8>, more: usize| match more > self.max_bytes - bytes.len() {
            true => Err(Failure::Lasting(LoadError::too_large(location, self.max_bytes))),
            false => crate::body::reserve(bytes, more, claim)
                .map_err(|full| Failure::Lasting(LoadError::content(location, full))),
        };
        make_room(&mut bytes, response.content_length().unwrap_or(0) as usize)?;
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            make_room(&mut bytes, chunk.len())?;
            bytes.extend_from_slice(&chunk);
        }
        Ok(Reply { bytes, ..reply })
    }
}

impl Origin {
    fn pause(&self, key: &str) -> Option<Instant> {
        let mut paused_until = self.paused_until.lock();
        paused_until.retain(|_, until| *until > Instant::now());
        paused_until.get(key).copied()
    }
}

/// In seconds or as a date (RFC 9110, section 10.2.3).
fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?.trim();
    text.parse()
        .ok()
        .map(Duration::from_secs)
        .or_else(|| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok())
}

fn build(reach: &Reach) -> reqwest::Result<reqwest::Client> {
    let checker = reach.clone();
    let redirects = redirect::Policy::custom(move |attempt| match checker.check_url(attempt.url()) {
        Err(forbidden) => attempt.error(forbidden),
        Ok(()) if attempt.previous().len() > MAX_REDIRECTS => attempt.error("too many redirects"),
        Ok(()) => attempt.follow(),
    });
    reqwest::Client::builder()
        .user_agent(concat!("farglobe/", env!("CARGO_PKG_VERSION")))
        .dns_resolver(Arc::new(reach.clone()))
        .redirect(redirects)
        // A proxy would resolve names out of our sight, and a Referer would hand our query to another origin.
        .no_proxy()
        .referer(false)
        .connect_timeout(Duration::from_secs(20))
        .read_timeout(Duration::from_secs(120))
        .build()
}

fn classify(location: &Location, error: &reqwest::Error) -> Failure {
    let causes = std::iter::successors(Some(error as &(dyn Error + 'static)), |&cause| cause.source());
    let root = causes.last().expect("the chain starts with the error");
    match root.is::<Forbidden>() {
        true => Failure::Lasting(LoadError::content(location, root)),
        false if error.is_redirect() || error.is_builder() => {
            Failure::Lasting(LoadError::new(Fault::Source, location, root))
        }
        false => Failure::Passing(LoadError::new(Fault::Source, location, root), None),
    }
}
