//! Sources that the operator names, so that their URLs and keys stay out of scenes.

use std::str::FromStr;
use std::sync::Arc;

use url::Url;

use crate::{AllowedHost, LoadError, Location};

/// `NAME=URL`. A scene calls it `source://NAME`, and what lies beside or below it `source://NAME/path`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct NamedSource(Arc<(String, Url)>);

impl FromStr for NamedSource {
    type Err = &'static str;

    /// The errors quote nothing, since the text holds a key.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_name =
            |name: &str| !name.is_empty() && name.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c));
        let (name, url) = text
            .split_once('=')
            .filter(|(name, _)| is_name(name))
            .ok_or("expected NAME=URL, with a name of letters, digits, - and _")?;
        let url = Url::parse(url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or("expected an http or https URL after the name")?;
        Ok(Self(Arc::new((name.into(), url))))
    }
}

impl std::fmt::Debug for NamedSource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "source://{}", self.name())
    }
}

impl NamedSource {
    pub fn name(&self) -> &str {
        &self.0.0
    }

    pub(crate) fn url(&self) -> &Url {
        &self.0.1
    }

    pub(crate) fn host(&self) -> AllowedHost {
        AllowedHost::of(self.url())
    }

    /// The part of `url`'s path below the source's folder.
    pub(crate) fn below<'a>(&self, url: &'a Url) -> Option<&'a str> {
        let path = self.url().path();
        url.path().strip_prefix(&path[..=path.rfind('/')?])
    }

    /// `rest` is a caller's path and query, so it may not lead out of the folder, however a server decodes it.
    pub(crate) fn locate(&self, named: &Location, rest: &str) -> Result<Location, LoadError> {
        let path = rest.split('?').next().unwrap_or_default();
        let decoded = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
        if decoded.split(['/', '\\', ';']).any(|segment| segment.trim() == "..") || decoded.contains('%') {
            return Err(LoadError::content(named, "leads out of the source"));
        }
        Location::of_source(self).join(&if matches!(path, "" | "/") {
            rest[path.len()..].into()
        } else {
            format!(".{rest}")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::location::Origin;

    fn locate(text: &str) -> Result<Location, LoadError> {
        let (source, named) = (
            "city=https://me:KEY@a.test/KEY/set/t.json?key=KEY".parse::<NamedSource>().unwrap(),
            Location::parse(text)?,
        );
        let Origin::Named { name: "city", rest } = named.origin() else { panic!("{text}") };
        source.locate(&named, rest)
    }

    fn url(location: &Location) -> String {
        let Origin::Remote(url) = location.origin() else { panic!("{location}") };
        url.to_string()
    }

    #[test]
    fn a_name_stands_for_its_url_and_is_shown_in_its_place() {
        assert_eq!(url(&locate("source://city").unwrap()), "https://me:KEY@a.test/KEY/set/t.json?key=KEY");
        let child = locate("source://city/a/b.json?v=1").unwrap().join("c.glb").unwrap();
        assert_eq!(url(&child), "https://me:KEY@a.test/KEY/set/a/c.glb?v=1&key=KEY");
        assert_eq!(child.to_string(), "source://city/a/c.glb");
        assert!(!child.join("/KEY/other/d.glb").unwrap().to_string().contains("KEY"));
        assert_eq!(url(&child.join("https://b.test/d.glb").unwrap()), "https://b.test/d.glb");
    }

    #[test]
    fn a_caller_cannot_leave_its_folder() {
        for path in [
            "../x",
            "%2e%2e/x",
            "..%2fx",
            "..\\x",
            "%2e%2e%5cx",
            "..;/x",
            "%252e%252e/x",
            "/b.test/x",
            "https://b.test/x",
            "\\\\b.test\\x",
        ] {
            let found = locate(&format!("source://city/{path}"));
            assert!(
                found.as_ref().ok().is_none_or(|found| url(found).starts_with("https://me:KEY@a.test/KEY/set/")),
                "{path}"
            );
            assert!(found.is_err() || !url(&found.unwrap()).contains(".."), "{path}");
        }
    }
}
