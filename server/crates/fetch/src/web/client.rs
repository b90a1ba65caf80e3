//! One request to a server: its turn, its redirects and its further tries.

use std::collections::HashMap;
use std::error::Error;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use farglobe_memory::Claim;
use http::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_RANGE, LOCATION, RANGE, RETRY_AFTER};
use http::{HeaderMap, HeaderName, HeaderValue};
use parking_lot::Mutex;
use reqwest::{Response, redirect};
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep_until};
use url::Url;

use super::{Answer, Reply, Request, Terms, Wanted, refusal};
use crate::address::{Forbidden, Reach};
use crate::range::parse_content_range;
use crate::{Fault, LoadError, Location, NamedSource, Policy};

const MAX_REDIRECTS: usize = 5;
/// The longest waits before each further try, after a fault that often passes.
const BACK_OFF: [Duration; 3] = [Duration::from_millis(150), Duration::from_millis(450), Duration::from_millis(1350)];
/// A source that asks for a longer pause fails at once, until this much of it is left.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

pub(super) struct Client {
    /// For callers' URLs, and for those of named sources.
    lanes: [Lane; 2],
    origins: Mutex<HashMap<url::Origin, Arc<Origin>>>,
    requests_per_origin: usize,
    max_bytes: usize,
    user_agent: String,
}

struct Lane {
    reach: Reach,
    /// Made on first use: reading the system's certificates would slow every start.
    client: OnceLock<reqwest::Result<reqwest::Client>>,
}

/// Each has its own turns, so that a stalled server holds up no other.
struct Origin {
    turns: Semaphore,
    /// By credentials, since a limit is usually on a key: one caller's spent quota must not stop another's.
    paused_until: Mutex<HashMap<String, Instant>>,
}

pub(super) enum Failure {
    Passing(LoadError, Option<Duration>),
    /// As a service answers to a key or session that has expired.
    Denied(LoadError),
    Lasting(LoadError),
}

impl From<Failure> for LoadError {
    fn from(failure: Failure) -> Self {
        let (Failure::Passing(error, _) | Failure::Denied(error) | Failure::Lasting(error)) = failure;
        error
    }
}

impl Client {
    pub(super) fn new(policy: &Policy) -> Self {
        let lane = |sources: &[NamedSource]| {
            let hosts = policy.hosts.iter().cloned().chain(sources.iter().map(NamedSource::host)).collect();
            Lane { reach: Reach { allows_private: policy.allows_private, hosts }, client: OnceLock::new() }
        };
        let Policy { requests_per_origin, max_bytes, .. } = *policy;
        let (lanes, user_agent) = ([lane(&[]), lane(&policy.sources)], policy.user_agent.clone());
        Self { lanes, origins: Mutex::default(), requests_per_origin, max_bytes, user_agent }
    }

    /// The answer may be `Unchanged` if there are `known` terms.
    pub(super) async fn ask(&self, request: &Request, known: Option<&Terms>, claim: &Claim) -> Result<Reply, Failure> {
        let location = &request.location;
        let (origin, mut back_off) = (self.origin_of(location.url()), BACK_OFF.into_iter());
        let key = format!("{:?} {:?}", location.url().query(), location.headers());
        loop {
            let turn = origin.turns.acquire().await;
            if let Some(until) = origin.pause(&key) {
                drop(turn);
                let left = until - Instant::now();
                if left > LONGEST_WAIT {
                    let cause = format!("the server asked for {} s without requests", left.as_secs() + 1);
                    return Err(Failure::Lasting(LoadError::new(Fault::Source, location, cause)));
                }
                sleep_until(until).await;
                continue;
            }
            let (error, pause) = match self.try_once(request, known, claim).await {
                Err(Failure::Passing(error, pause)) => (error, pause),
                outcome => return outcome,
            };
            let until = pause.map(|pause| (key.clone(), Instant::now() + pause.min(LONGEST_PAUSE)));
            origin.paused_until.lock().extend(until);
            // The turn is kept meanwhile, which eases the load on a struggling server.
            let wait = back_off.next().ok_or(Failure::Lasting(error))?;
            tokio::time::sleep(wait.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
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

    async fn try_once(&self, request: &Request, known: Option<&Terms>, claim: &Claim) -> Result<Reply, Failure> {
        let location = &request.location;
        let (response, redirects) = self.send(request, known).await?;
        let text = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
        let is_encoded = text(CONTENT_ENCODING).is_some_and(|name| name != "identity");
        let answer = match (response.status().as_u16(), &request.wanted) {
            (204 | 404, _) => Answer::Nothing,
            (304, _) if known.is_some() => Answer::Unchanged,
            (200 | 203, Wanted::Whole { .. }) => Answer::Whole,
            (206 | 416, Wanted::Part(_))
                if let Some((start, file_length)) = text(CONTENT_RANGE).and_then(parse_content_range)
                    && !is_encoded =>
            {
                Answer::Part { start, file_length }
            }
            (200 | 203 | 206 | 416, Wanted::Part(_)) => Answer::OnlyWhole,
            (status, _) => {
                let pause = retry_after(&response);
                let error = refusal::explain(location, response).await;
                return Err(match status {
                    408 | 429 | 500 | 502..=504 => Failure::Passing(error, pause),
                    400 | 401 | 403 => Failure::Denied(error),
                    _ => Failure::Lasting(error),
                });
            }
        };
        let terms =
            Terms::of(response.headers(), known.filter(|_| answer == Answer::Unchanged)).by_way_of(redirects.as_ref());
        let bytes = match answer {
            Answer::Whole | Answer::Part { start: Some(_), .. } => self.body_of(location, response, claim).await?,
            Answer::OnlyWhole => Bytes::new(),
            _ => {
                // Left unread, it would cost the connection.
                refusal::beginning_of(response).await;
                Bytes::new()
            }
        };
        Ok(Reply { answer, terms, bytes })
    }

    /// Follows redirects itself, since reqwest would take most of a caller's headers to any origin. Also gives their terms.
    async fn send(
        &self,
        Request { location, wanted }: &Request,
        known: Option<&Terms>,
    ) -> Result<(Response, Option<Terms>), Failure> {
        let lasting = |fault, cause: &dyn std::fmt::Display| Failure::Lasting(LoadError::new(fault, location, cause));
        let lane = &self.lanes[usize::from(location.is_trusted())];
        let client = lane.client.get_or_init(|| self.build(&lane.reach));
        let client = client.as_ref().map_err(|error| classify(location, error))?;
        let mut own_headers = header_map(location).ok_or_else(|| lasting(Fault::Content, &"a header is malformed"))?;
        let (mut url, mut redirects) = (location.url_to_send(), None::<Terms>);
        for _ in 0..=MAX_REDIRECTS {
            lane.reach.check_url(&url).map_err(|forbidden| lasting(Fault::Content, &forbidden))?;
            let request = match wanted {
                Wanted::Whole { accept } => {
                    client.get(url.clone()).header(ACCEPT, *accept).header(ACCEPT_ENCODING, "gzip")
                }
                Wanted::Part(range) => (client.get(url.clone()).header(ACCEPT_ENCODING, "identity"))
                    .header(RANGE, format!("bytes={}-{}", range.start, range.end.saturating_sub(1))),
            };
            let here = redirects.as_ref().and_then(|way| way.target);
            let condition = known.filter(|known| known.target == here).and_then(Terms::condition).into_iter();
            let request = condition.fold(request, |request, (name, value)| request.header(name, value));
            let response = request.headers(own_headers.clone()).send().await;
            let response = response.map_err(|error| classify(location, &error.without_url()))?;
            let is_redirect = matches!(response.status().as_u16(), 301..=303 | 307 | 308);
            let Some(target) = response.headers().get(LOCATION).filter(|_| is_redirect) else {
                return Ok((response, redirects));
            };
            let next = url.join(&String::from_utf8_lossy(target.as_bytes())).ok();
            let mut next = (next.filter(|next| matches!(next.scheme(), "http" | "https")))
                .ok_or_else(|| lasting(Fault::Source, &"redirects to what is no http or https URL"))?;
            if next.origin() != url.origin() {
                own_headers.clear();
            } else if next.username().is_empty() {
                let _ = (next.set_username(url.username()), next.set_password(url.password()));
            }
            let mut path = flate2::Crc::new();
            path.update(next.path().as_bytes());
            let is_permanent = matches!(response.status().as_u16(), 301 | 308);
            let mut way = Terms::of_redirect(response.headers(), is_permanent).by_way_of(redirects.as_ref());
            way.target = Some(path.sum());
            (url, redirects) = (next, Some(way));
        }
        Err(lasting(Fault::Source, &"too many redirects"))
    }

    async fn body_of(&self, location: &Location, mut response: Response, claim: &Claim) -> Result<Bytes, Failure> {
        let mut bytes = Vec::new();
        let make_room = |bytes: &mut Vec<u8>, more: usize| match more > self.max_bytes - bytes.len() {
            true => Err(Failure::Lasting(LoadError::too_large(location, self.max_bytes))),
            false => crate::body::reserve(bytes, more, claim)
                .map_err(|full| Failure::Lasting(LoadError::content(location, full))),
        };
        make_room(&mut bytes, response.content_length().unwrap_or(0) as usize)?;
        while let Some(chunk) = response.chunk().await.map_err(|error| classify(location, &error.without_url()))? {
            make_room(&mut bytes, chunk.len())?;
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes.into_boxed_slice().into())
    }

    fn build(&self, reach: &Reach) -> reqwest::Result<reqwest::Client> {
        reqwest::Client::builder()
            .user_agent(&self.user_agent)
            .dns_resolver(Arc::new(reach.clone()))
            .redirect(redirect::Policy::none())
            // A proxy would resolve names out of our sight.
            .no_proxy()
            .connect_timeout(Duration::from_secs(20))
            .read_timeout(Duration::from_secs(120))
            .build()
    }
}

impl Origin {
    fn pause(&self, key: &str) -> Option<Instant> {
        let mut paused_until = self.paused_until.lock();
        paused_until.retain(|_, until| *until > Instant::now());
        paused_until.get(key).copied()
    }
}

fn header_map(location: &Location) -> Option<HeaderMap> {
    let header = |(name, value): &(String, String)| {
        let mut value = HeaderValue::from_str(value).ok()?;
        value.set_sensitive(true);
        Some((name.parse::<HeaderName>().ok()?, value))
    };
    location.headers().iter().map(header).collect()
}

/// In seconds or as a date (RFC 9110, section 10.2.3).
fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?.trim();
    text.parse()
        .ok()
        .map(Duration::from_secs)
        .or_else(|| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok())
}

fn classify(location: &Location, error: &reqwest::Error) -> Failure {
    let causes = std::iter::successors(Some(error as &(dyn Error + 'static)), |&cause| cause.source());
    let root = causes.last().expect("the chain starts with the error");
    match root.is::<Forbidden>() {
        true => Failure::Lasting(LoadError::content(location, root)),
        false if error.is_builder() => Failure::Lasting(LoadError::new(Fault::Source, location, root)),
        false => Failure::Passing(LoadError::new(Fault::Source, location, root), None),
    }
}
