//! Errors as callers see them.

use std::fmt::{self, Display};

/// An error with its HTTP status. The detail never holds a URL's query values or password.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    pub status: u16,
    detail: String,
}

/// Messages quote callers' input, which can be megabytes long.
const MAX_DETAIL_CHARS: usize = 2000;

impl Problem {
    pub fn new(status: u16, detail: impl Display) -> Self {
        let mut detail = redact(&detail.to_string());
        if let Some((end, _)) = detail.char_indices().nth(MAX_DETAIL_CHARS) {
            detail.replace_range(end.., "…");
        }
        Self { status, detail }
    }

    /// A well-formed request whose `field` cannot be used.
    pub fn invalid(field: &str, cause: impl Display) -> Self {
        Self::new(422, format!("{field}: {cause}"))
    }

    pub fn detail(&self) -> &str {
        &self.detail
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.detail)
    }
}

impl std::error::Error for Problem {}

/// Hides the credentials and query values of everything in `text` that looks like a URL. People leave spaces in URLs,
/// so one is taken to run to the next quote or separator.
pub fn redact(text: &str) -> String {
    fn between(text: &str, separators: &[&str]) -> String {
        let Some((separator, others)) = separators.split_first() else { return redact_url(text) };
        text.split(separator).map(|part| between(part, others)).collect::<Vec<_>>().join(separator)
    }
    between(text, &["\"", "`", ": ", " or "])
}

fn redact_url(url: &str) -> String {
    let (address, query) = url.split_once('?').filter(|(_, query)| !query.is_empty()).unwrap_or((url, ""));
    let mut clean = address.to_owned();
    if let Some((scheme, rest)) = address.split_once("://")
        && let Some(at) = rest.split('/').next().and_then(|authority| authority.rfind('@'))
    {
        clean = format!("{scheme}://***{}", &rest[at..]);
    }
    for (i, pair) in query.split('&').filter(|pair| !pair.is_empty()).enumerate() {
        clean.push(if i == 0 { '?' } else { '&' });
        if let Some((name, _)) = pair.split_once('=') {
            clean.extend([name, "="]);
        }
        clean.push_str("***");
    }
    clean
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_hidden_and_the_rest_is_kept() {
        for (text, expected) in [
            ("https://a.test/t.json?key=S&v=2: not found", "https://a.test/t.json?key=***&v=***: not found"),
            ("string \"http://me:p@ss@a.test/x\", expected", "string \"http://***@a.test/x\", expected"),
            ("http://m:p w@a.test/t?k=a b or c.png", "http://***@a.test/t?k=*** or c.png"),
            ("tiles/0.png?SECRET", "tiles/0.png?***"),
            ("http://a.test/0@2x.png is it there?", "http://a.test/0@2x.png is it there?"),
        ] {
            assert_eq!(redact(text), expected);
        }
    }

    #[test]
    fn long_details_are_cut_between_characters() {
        assert_eq!(Problem::new(422, "é".repeat(5000)).detail().chars().count(), MAX_DETAIL_CHARS + 1);
    }
}
