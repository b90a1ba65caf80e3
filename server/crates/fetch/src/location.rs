//! Where content lives, and how one document names another.

use std::fmt;
use std::sync::{Arc, LazyLock};

use percent_encoding::percent_decode_str;
use url::Url;

use crate::{LoadError, NamedSource};

/// Assets get URLs under this imaginary folder, so that one set of rules resolves every reference.
const ASSETS_PATH: &str = "/farglobe-assets/";
static ASSETS: LazyLock<Location> = LazyLock::new(|| Location {
    url: Arc::new(Url::parse(&format!("file://{ASSETS_PATH}")).expect("a valid URL")),
    source: None,
});

/// An http(s) URL, a data URI, a named source or a path inside the assets folder. Nothing else can be made.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Location {
    url: Arc<Url>,
    /// Set if the URL came from the operator, and so is trusted and secret.
    source: Option<NamedSource>,
}

pub(crate) enum Origin<'a> {
    Asset(String),
    Remote(&'a Url),
    Inline(&'a str),
    /// `rest` is the path and query.
    Named {
        name: &'a str,
        rest: &'a str,
    },
}

impl Location {
    /// Reads a URL from a scene.
    pub fn parse(text: &str) -> Result<Self, LoadError> {
        ASSETS.join(text)
    }

    pub(crate) fn of_source(source: &NamedSource) -> Self {
        Self { url: Arc::new(source.url().clone()), source: Some(source.clone()) }
    }

    pub(crate) fn is_trusted(&self) -> bool {
        self.source.is_some()
    }

    /// Resolves a reference found in the document at this location. Within one origin it inherits the query,
    /// which is how keys reach tiles.
    pub fn join(&self, reference: &str) -> Result<Self, LoadError> {
        let reference = reference.trim_matches(|c: char| c.is_whitespace() || c == '\0');
        let shown = || if self.is_trusted() { format!("a reference in {self}") } else { reference.to_owned() };
        let refuse = |cause: &str| Err(LoadError::content(shown(), cause));
        let mut url = match Url::parse(reference) {
            Ok(url) if matches!(url.scheme(), "http" | "https" | "data") => url,
            // As with files, a remote document may not name one.
            Ok(url) if url.scheme() == "source" && url.has_host() && self.url.scheme() == "file" => url,
            Ok(_) => return refuse("only http, https, data, source:// and paths under --assets can be read"),
            Err(_) => self.url.join(reference).map_err(|error| LoadError::content(shown(), error))?,
        };
        url.set_fragment(None);
        if url.scheme() == "file" {
            if url.has_host() || !url.path().starts_with(ASSETS_PATH) {
                return refuse("leads out of the assets folder");
            }
            url.set_query(None);
        } else if url.origin() == self.url.origin() {
            inherit_query(&mut url, &self.url);
        }
        Ok(Self { source: self.source.clone().filter(|_| url.origin() == self.url.origin()), url: Arc::new(url) })
    }

    /// This location if it names a file with `extension`; otherwise the file `name` in it, taken as a folder.
    pub fn or_file_inside(&self, name: &str, extension: &str) -> Self {
        let mut url = Url::clone(&self.url);
        if !url.path().to_ascii_lowercase().ends_with(extension)
            && let Ok(mut segments) = url.path_segments_mut()
        {
            segments.pop_if_empty().push(name);
        }
        Self { url: Arc::new(url), source: self.source.clone() }
    }

    /// What references in the document here are relative to: a data URI has no folder, so it borrows its parent's.
    pub fn base<'a>(&'a self, parent: &'a Self) -> &'a Self {
        if self.url.cannot_be_a_base() { parent } else { self }
    }

    pub(crate) fn origin(&self) -> Origin<'_> {
        match self.url.scheme() {
            "file" => {
                Origin::Asset(percent_decode_str(&self.url.path()[ASSETS_PATH.len()..]).decode_utf8_lossy().into())
            }
            "source" => Origin::Named {
                name: self.url.host_str().unwrap_or_default(),
                rest: &self.url[url::Position::BeforePath..],
            },
            "data" => Origin::Inline(self.url.as_str()),
            _ => Origin::Remote(&self.url),
        }
    }
}

/// Pairs are copied as written: re-encoding them would break signatures.
fn inherit_query(child: &mut Url, parent: &Url) {
    fn pairs(url: &Url) -> impl Iterator<Item = &str> {
        url.query().unwrap_or("").split('&').filter(|pair| !pair.is_empty())
    }
    fn name(pair: &str) -> &str {
        pair.split_once('=').map_or(pair, |(name, _)| name)
    }
    let own: std::collections::HashSet<_> = pairs(child).map(name).collect();
    let query =
        pairs(child).chain(pairs(parent).filter(|pair| !own.contains(name(pair)))).collect::<Vec<_>>().join("&");
    child.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
}

/// Leaves out credentials and the query, where keys live.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.origin() {
            Origin::Asset(path) => f.write_str(&path),
            Origin::Inline(_) => f.write_str("a data URI"),
            Origin::Named { name, .. } => write!(f, "source://{name}{}", self.url.path()),
            Origin::Remote(url) => match &self.source {
                Some(source) => write!(f, "{source:?}/{}", source.below(url).unwrap_or("…")),
                None => write!(f, "{}{}", url.origin().ascii_serialization(), url.path()),
            },
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(base: &str, reference: &str) -> Result<Location, LoadError> {
        Location::parse(base)?.join(reference)
    }

    #[test]
    fn references_read_as_people_save_them() {
        for reference in
            ["d/東 a+b.glb", "d\\東%20a+b.glb", "./x/../d/%E6%9D%B1 a%2Bb.glb?v=1#top", "d/東 a+b.glb \0\0"]
        {
            assert_eq!(joined("set/tileset.json", reference).unwrap().to_string(), "set/d/東 a+b.glb");
        }
    }

    #[test]
    fn nothing_leads_out_of_the_assets() {
        for reference in
            ["../../x", "..\\..\\x", "%2e%2e/%2E%2E/x", "/etc/x", "//host/x", "file:///x", "file:x", "C:\\x"]
        {
            assert!(joined("set/tileset.json", reference).is_err(), "{reference}");
        }
    }

    #[test]
    fn a_remote_document_cannot_name_a_local_file() {
        assert!(joined("http://a.test/t.json", "file:///farglobe-assets/x").is_err());
        assert_eq!(joined("http://a.test/t.json", "/etc/x").unwrap().to_string(), "http://a.test/etc/x");
    }

    #[test]
    fn the_query_is_inherited_within_an_origin_only() {
        let child = |reference| joined("https://a.test/t.json?key=a%2Fb+c&s=1", reference).unwrap().url.to_string();
        assert_eq!(child("x.glb?s=2"), "https://a.test/x.glb?s=2&key=a%2Fb+c");
        assert_eq!(child("https://b.test/x.glb"), "https://b.test/x.glb");
        assert_eq!(child("http://a.test/x.glb"), "http://a.test/x.glb");
        assert_eq!(child("//a.test:444/x.glb"), "https://a.test:444/x.glb");
    }
}
