//! Keeping keys out of what a server says, since it may quote the request.

use percent_encoding::percent_decode_str;

use crate::location::Origin;
use crate::{Location, NamedSource};

/// Parameters of map services that say what to draw. Any other may be a key.
const HARMLESS: [&str; 14] = [
    "service",
    "request",
    "version",
    "layers",
    "layer",
    "styles",
    "style",
    "format",
    "srs",
    "crs",
    "time",
    "tilematrixset",
    "tilematrix",
    "bbox",
];
/// A shorter value is no key, and hiding it would riddle the text.
const SHORTEST_SECRET: usize = 6;

impl Location {
    /// `text` without this URL's password, query values and headers, nor the address and keys of a named source.
    pub fn hide_secrets_in(&self, text: &str) -> String {
        let Origin::Remote(url) = self.origin() else { return text.into() };
        let pairs = url.query().unwrap_or_default().split('&').map(|pair| pair.split_once('=').unwrap_or(("", pair)));
        let values = pairs.filter(|(name, _)| !HARMLESS.contains(&&*name.to_ascii_lowercase())).map(|pair| pair.1);
        let path = url.path().split('/').filter(|_| self.is_trusted());
        let in_headers = self.headers().iter().flat_map(|(_, value)| value.split([' ', ',', ';', '=', '"']));
        let of_source = self.source().into_iter().flat_map(NamedSource::secrets);
        let written =
            values.chain(path).chain(in_headers).chain(of_source).chain([url.username()]).chain(url.password());
        let decoded = |secret: &str| percent_decode_str(secret).decode_utf8_lossy().into_owned();
        let mut secrets = Vec::from_iter(
            written.flat_map(|secret| [secret.to_owned(), decoded(secret), decoded(&secret.replace('+', " "))]),
        );
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets.iter().fold(text.into(), |text: String, secret| text.replace(secret, "***"))
    }
}
