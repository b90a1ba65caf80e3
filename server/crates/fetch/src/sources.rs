//! Sources that the operator names, so that their URLs and keys stay out of scenes.

use std::str::FromStr;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use url::Url;

use crate::bucket::Keys;
use crate::{AllowedHost, LoadError, Location};

/// `NAME=URL`. A scene calls it `source://NAME`, and what lies beside or below it `source://NAME/path`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct NamedSource(Arc<Source>);

#[derive(PartialEq, Eq, Hash)]
struct Source {
    name: String,
    url: Url,
    is_bucket: bool,
    keys: Option<Keys>,
}

/// The errors quote nothing, since the text holds a key.
fn name_and_rest(text: &str) -> Result<(&str, &str), &'static str> {
    let is_name =
        |name: &str| !name.is_empty() && name.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_.".contains(&c));
    text.split_once('=')
        .filter(|(name, _)| is_name(name))
        .ok_or("expected NAME=URL, with a name of letters, digits, -, _ and .")
}

fn web_url(text: &str) -> Result<Url, &'static str> {
    Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or("expected an http or https URL after the name")
}

/// However a server decodes it.
fn may_climb(path: &str) -> bool {
    let decoded = percent_decode_str(path).decode_utf8_lossy();
    decoded.split(['/', '\\', ';']).any(|segment| segment.trim() == "..") || decoded.contains('%')
}

impl FromStr for NamedSource {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, url) = name_and_rest(text)?;
        Ok(Self(Arc::new(Source { name: name.into(), url: web_url(url)?, is_bucket: false, keys: None })))
    }
}

impl std::fmt::Debug for NamedSource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}://{}", if self.0.is_bucket { "s3" } else { "source" }, self.name())
    }
}

impl NamedSource {
    /// `NAME=https://ID:SECRET@HOST/PATH?region=REGION`, which a scene calls `s3://NAME/key`. What that leaves out is
    /// looked up by `variable`, and nowhere else; with no keys, requests are not signed.
    pub fn bucket(text: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self, &'static str> {
        let (name, text) = name_and_rest(text)?;
        // Split by hand, since secrets hold slashes.
        let (scheme, rest) = text.split_once("://").unwrap_or_default();
        let (keys, address) = rest.rsplit_once('@').map_or((None, rest), |(keys, address)| (Some(keys), address));
        let mut url = web_url(&format!("{scheme}://{address}"))?;
        let mut region = variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION"));
        for (option, value) in url.query_pairs() {
            region = Some((option == "region").then(|| value.into()).ok_or("the URL's query may hold only region")?);
        }
        url.set_query(None);
        url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (pair, session_token) = match keys.map(|keys| keys.split_once(':').ok_or("expected ID:SECRET before the @"))
        {
            Some(pair) => (Some(pair.map(|(id, secret)| (decoded(id), decoded(secret)))?), None),
            None => {
                (variable("AWS_ACCESS_KEY_ID").zip(variable("AWS_SECRET_ACCESS_KEY")), variable("AWS_SESSION_TOKEN"))
            }
        };
        let region = region.unwrap_or_else(|| "us-east-1".into());
        let keys = pair.map(|(id, secret)| Keys { id, secret, session_token, region });
        Ok(Self(Arc::new(Source { name: name.into(), url, is_bucket: true, keys })))
    }

    /// Signed if it is of an object in the bucket: no document there can lend the keys to anything else.
    pub(crate) fn url_to_send(&self, url: &Url) -> Url {
        let is_object = |path: &str| !path.is_empty() && !path.ends_with('/') && !may_climb(path);
        let keys = self.0.keys.as_ref().filter(|_| self.below(url).is_some_and(is_object));
        keys.map_or_else(|| url.clone(), |keys| keys.sign(url))
    }

    /// Any part of its URL may be one.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &str> {
        let keys = self.0.keys.iter().flat_map(|keys| [&keys.id, &keys.secret].into_iter().chain(&keys.session_token));
        self.url().path().split('/').chain(self.url().host_str()).chain(keys.map(String::as_str))
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Where it leads, without the keys of its query or its user.
    pub fn address(&self) -> &str {
        &self.0.url[url::Position::BeforeHost..url::Position::AfterPath]
    }

    pub(crate) fn url(&self) -> &Url {
        &self.0.url
    }

    pub(crate) fn host(&self) -> AllowedHost {
        AllowedHost::of(self.url())
    }

    /// The part of `url`'s path below the source's folder.
    pub(crate) fn below<'a>(&self, url: &'a Url) -> Option<&'a str> {
        let path = self.url().path();
        url.path().strip_prefix(&path[..=path.rfind('/')?])
    }

    /// `rest` is a caller's path and query, so it may not lead out of the folder.
    pub(crate) fn locate(&self, named: &Location, rest: &str) -> Result<Location, LoadError> {
        let path = rest.split('?').next().unwrap_or_default();
        if may_climb(path) {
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
