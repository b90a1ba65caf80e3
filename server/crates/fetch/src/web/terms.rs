//! What a reply's headers say of keeping it (RFC 9111).

use std::time::{Duration, SystemTime};

use http::header::{CACHE_CONTROL, ETAG, EXPIRES, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED, PRAGMA};
use http::{HeaderMap, HeaderName};
use http_cache_semantics::{CacheOptions, CachePolicy};

/// Where the headers give none.
pub(crate) const USUAL_LIFETIME: Duration = Duration::from_secs(300);
const LONGEST_LIFETIME: Duration = Duration::from_secs(365 * 86_400);

#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Terms {
    etag: Option<String>,
    modified: Option<String>,
    received: SystemTime,
    lifetime: Duration,
    may_store: bool,
    /// A checksum of the path that redirects led to. Validators say nothing of another.
    #[serde(default)]
    pub(super) target: Option<u32>,
}

impl Terms {
    /// For a 304, `renewed` fills in what the headers leave out.
    pub(super) fn of(headers: &HeaderMap, renewed: Option<&Self>) -> Self {
        let (received, mut response) = (SystemTime::now(), http::Response::new(()));
        response.headers_mut().clone_from(headers);
        let mut gives_lifetime = headers.contains_key(EXPIRES);
        for (_, text) in response.headers_mut().iter_mut().filter(|(name, _)| [CACHE_CONTROL, PRAGMA].contains(name)) {
            // Directives may be in any case, which the policy does not know.
            *text = text.as_bytes().to_ascii_lowercase().try_into().expect("it was a header's value");
            gives_lifetime |= ["max-age", "no-cache"].iter().any(|word| text.to_str().is_ok_and(|t| t.contains(word)));
        }
        if !gives_lifetime {
            let usual = format!("max-age={}", renewed.map_or(USUAL_LIFETIME, |old| old.lifetime).as_secs());
            response.headers_mut().append(CACHE_CONTROL, usual.try_into().expect("it is ASCII"));
        }
        // Credentials are part of every key, so each caller has in effect a private cache.
        let options = CacheOptions { shared: false, ..CacheOptions::default() };
        let policy = CachePolicy::new_options(&http::Request::new(()), &response, received, options);
        let text = |name| Some(headers.get(name)?.to_str().ok()?.to_owned());
        let (etag, modified) =
            renewed.map_or_else(|| (text(ETAG), text(LAST_MODIFIED)), |old| (old.etag.clone(), old.modified.clone()));
        let lifetime = policy.time_to_live(received).min(LONGEST_LIFETIME);
        Self { etag, modified, received, lifetime, may_store: policy.is_storable(), target: None }
    }

    /// A permanent one lasts for ever, unless its headers say otherwise.
    pub(super) fn of_redirect(headers: &HeaderMap, is_permanent: bool) -> Self {
        let own = Self::of(headers, None);
        if is_permanent { Self::of(headers, Some(&Self { lifetime: LONGEST_LIFETIME, ..own })) } else { own }
    }

    /// A reply lasts no longer than the redirects that led to it.
    pub(super) fn by_way_of(self, redirects: Option<&Self>) -> Self {
        let Some(way) = redirects else { return self };
        let (lifetime, may_store) = (self.lifetime.min(way.lifetime), self.may_store && way.may_store);
        Self { lifetime, may_store, target: way.target, ..self }
    }

    /// None if the clock has been set back.
    pub(crate) fn time_left(&self) -> Duration {
        self.received.elapsed().map_or(Duration::ZERO, |age| self.lifetime.saturating_sub(age))
    }

    pub(super) fn version(&self) -> Option<&str> {
        self.etag.as_deref().map(|tag| tag.trim_start_matches("W/")).or(self.modified.as_deref())
    }

    pub(crate) fn can_be_revalidated(&self) -> bool {
        self.may_store && self.version().is_some()
    }

    pub(super) fn is_worth_keeping(&self) -> bool {
        self.can_be_revalidated() || !self.lifetime.is_zero()
    }

    /// The header that asks for a 304 if nothing has changed.
    pub(super) fn condition(&self) -> Option<(HeaderName, &str)> {
        let by_date = || Some((IF_MODIFIED_SINCE, self.modified.as_deref()?));
        self.etag.as_deref().map(|tag| (IF_NONE_MATCH, tag)).or_else(by_date)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(lines: &str, renewed: Option<&Terms>) -> Terms {
        let pairs = lines.lines().map(|line| line.split_once(": ").unwrap());
        Terms::of(&pairs.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect(), renewed)
    }

    #[test]
    fn lifetimes_follow_the_headers() {
        for (lines, seconds) in [
            ("", 300),
            ("cache-control: public", 300),
            ("cache-control: private, max-age=7200", 7200),
            ("cache-control: max-age=100\nage: 30", 70),
            ("cache-control: max-age=100\nexpires: 0", 100),
            ("cache-control: max-age=18446744073709551615", 365 * 86_400),
            ("date: Sun, 06 Nov 1994 08:00:00 GMT\nexpires: Sun, 06 Nov 1994 08:10:00 GMT", 600),
            ("expires: 0", 0),
            ("cache-control: no-cache, max-age=100", 0),
            ("cache-control: no-store", 0),
            ("cache-control: No-Store", 0),
            ("cache-control: Max-Age=9", 9),
            ("pragma: no-cache", 0),
            ("vary: *", 0),
        ] {
            assert_eq!(terms(lines, None).lifetime.as_secs(), seconds, "{lines}");
        }
    }

    #[test]
    fn only_a_temporary_redirect_cuts_a_reply_short() {
        let lasting = terms("cache-control: max-age=7200", None);
        let after =
            |is_permanent| lasting.clone().by_way_of(Some(&Terms::of_redirect(&HeaderMap::new(), is_permanent)));
        assert_eq!([true, false].map(|is_permanent| after(is_permanent).lifetime.as_secs()), [7200, 300]);
    }

    #[test]
    fn a_304_keeps_what_it_does_not_repeat() {
        let old = terms("cache-control: no-cache\netag: \"a\"", None);
        let renewed = terms("", Some(&old));
        assert_eq!((renewed.lifetime, renewed.version()), (Duration::ZERO, Some("\"a\"")));
        assert_eq!(terms("cache-control: max-age=9", Some(&old)).lifetime.as_secs(), 9);
    }
}
