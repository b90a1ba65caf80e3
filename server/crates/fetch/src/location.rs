//! Where content lives, and how one document names another.

use std::fmt;
use std::sync::{Arc, LazyLock};

use percent_encoding::percent_decode_str;
use url::Url;

use crate::web::Grant;
use crate::{LoadError, NamedSource};

/// Names in lower case, with their values.
pub type Headers = Arc<[(String, String)]>;

/// Assets and uploads get URLs under these imaginary folders, so that one set of rules resolves every reference.
const ASSETS_PATH: &str = "/farglobe-assets/";
const UPLOADS_PATH: &str = "/farglobe-uploads/";
static ASSETS: LazyLock<Arc<Url>> = LazyLock::new(|| folder_url(ASSETS_PATH));
static UPLOADS: LazyLock<Arc<Url>> = LazyLock::new(|| folder_url(UPLOADS_PATH));
const PACKAGE_EXTENSIONS: [&str; 4] = ["3tz", "3dtiles", "kmz", "zip"];

fn folder_url(path: &str) -> Arc<Url> {
    Arc::new(Url::parse(&format!("file://{path}")).expect("a valid URL"))
}

/// Whether a file of this name, or at this path, may be a package.
pub fn is_package_name(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, own)| PACKAGE_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(own)))
}

/// An http(s) URL, a data URI, a named source, an ion asset, an upload or a path inside the assets folder. Nothing
/// else can be made.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Location {
    url: Arc<Url>,
    /// Set if the URL came from the operator, and so is trusted and secret.
    source: Option<NamedSource>,
    /// Set for a session's scene and its uploads alone: nothing else may name them, and all else is shared.
    uploads: Option<u64>,
    /// Set if `url` is known to lead into a package.
    package: Option<Arc<Location>>,
    /// These two are passed on within an origin, as the query is.
    headers: Option<Headers>,
    grant: Option<Arc<Grant>>,
}

pub(crate) enum Origin<'a> {
    Asset(String),
    Upload(u64, String),
    Remote(&'a Url),
    Ion,
    Inline(&'a str),
    /// `rest` is the path and query.
    Named {
        name: &'a str,
        rest: &'a str,
    },
}

impl Location {
    /// What a scene's URLs are relative to. `uploads` is its session's folder of them.
    pub fn of_scene(uploads: Option<u64>) -> Self {
        Self { url: ASSETS.clone(), source: None, uploads, package: None, headers: None, grant: None }
    }

    /// On a scene's location, they go to the origin of the URL that is joined to it.
    pub fn with_headers(self, headers: Option<Headers>) -> Self {
        Self { headers: headers.filter(|headers| !headers.is_empty()).or(self.headers), ..self }
    }

    pub(crate) fn with_bearer(&self, token: &str) -> Self {
        let bearer = ("authorization".to_owned(), format!("Bearer {token}"));
        Self { headers: Some(self.headers().iter().cloned().chain([bearer]).collect()), ..self.clone() }
    }

    /// `value` is as it stands in a URL.
    pub(crate) fn with_query_pair(&self, name: &str, value: &str) -> Self {
        let mut url = Url::clone(&self.url);
        url.set_query(Some(&format!("{name}={value}")));
        inherit_query(&mut url, &self.url);
        Self { url: Arc::new(url), ..self.clone() }
    }

    pub(crate) fn with_grant(self, grant: Arc<Grant>) -> Self {
        Self { grant: Some(grant), ..self }
    }

    pub(crate) fn url(&self) -> &Url {
        &self.url
    }

    pub(crate) fn url_to_send(&self) -> Url {
        self.source.as_ref().map_or_else(|| Url::clone(&self.url), |source| source.url_to_send(&self.url))
    }

    pub(crate) fn headers(&self) -> &[(String, String)] {
        self.headers.as_deref().unwrap_or_default()
    }

    pub(crate) fn grant(&self) -> Option<&Arc<Grant>> {
        self.grant.as_ref()
    }

    /// All that decides what a server answers, the same in every process.
    pub(crate) fn identity(&self) -> serde_json::Value {
        let source = self.source.as_ref().map(|source| Vec::from_iter(source.secrets()));
        serde_json::json!([
            self.url.as_str(),
            self.headers(),
            source,
            self.grant().map(|grant| grant.issuer().identity())
        ])
    }

    /// Reads a URL from a scene that has no session.
    pub fn parse(text: &str) -> Result<Self, LoadError> {
        Self::of_scene(None).join(text)
    }

    /// A scene's location as part of the key of a URL template, which sessions share unless it names an upload.
    pub fn for_template(&self, template: &str) -> Self {
        Self { uploads: self.uploads.filter(|_| upload_path(template.trim()).is_some()), ..self.clone() }
    }

    pub(crate) fn of_source(source: &NamedSource) -> Self {
        Self { url: Arc::new(source.url().clone()), source: Some(source.clone()), ..Self::of_scene(None) }
    }

    pub(crate) fn source(&self) -> Option<&NamedSource> {
        self.source.as_ref()
    }

    pub(crate) fn is_trusted(&self) -> bool {
        self.source.is_some()
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.url.scheme(), "http" | "https")
    }

    fn is_local(&self) -> bool {
        self.url.scheme() == "file"
    }

    pub fn is_upload(&self) -> bool {
        self.is_local() && self.url.path().starts_with(UPLOADS_PATH)
    }

    /// Resolves a reference found in the document at this location. Within one origin it inherits the query,
    /// which is how keys reach tiles.
    pub fn join(&self, reference: &str) -> Result<Self, LoadError> {
        let reference = reference.trim_matches(|c: char| c.is_whitespace() || c == '\0');
        let shown = || if self.is_trusted() { format!("a reference in {self}") } else { reference.to_owned() };
        let refuse = |cause: &str| Err(LoadError::content(shown(), cause));
        if let Some(path) = upload_path(reference) {
            return match self.uploads {
                Some(_) => Self { url: UPLOADS.clone(), package: None, ..self.clone() }.join(&format!("./{path}")),
                None => refuse("only a session's scene, and the files uploaded to that session, can name an upload"),
            };
        }
        let mut url = match Url::parse(reference) {
            Ok(url) if matches!(url.scheme(), "http" | "https" | "data") => url,
            // As with files, a remote document may not name one.
            Ok(url) if matches!(url.scheme(), "source" | "s3" | "ion") && url.has_host() && self.is_local() => url,
            Ok(_) => {
                return refuse(
                    "only http, https, data, source://, s3://, ion://, upload:// and paths under --assets can be read",
                );
            }
            Err(_) => self.url.join(reference).map_err(|error| LoadError::content(shown(), error))?,
        };
        url.set_fragment(None);
        if self.is_local() && self.headers.is_some() && !matches!(url.scheme(), "http" | "https" | "ion") {
            return refuse("headers can go only with an http, https or ion:// URL");
        }
        let is_same_origin = url.origin() == self.url.origin() || url.scheme() == "ion" && url == *self.url;
        if url.scheme() == "file" {
            let (root, name) =
                if self.is_upload() { (UPLOADS_PATH, "uploads") } else { (ASSETS_PATH, "assets folder") };
            if url.has_host() || !url.path().starts_with(root) {
                return refuse(&format!("leads out of the {name}"));
            }
            url.set_query(None);
        } else if is_same_origin {
            inherit_query(&mut url, &self.url);
        }
        let mut packages = std::iter::successors(self.package.as_ref(), |package| package.package.as_ref());
        Ok(Self {
            source: self.source.clone().filter(|_| is_same_origin),
            headers: self.headers.clone().filter(|_| is_same_origin || self.is_local()),
            grant: is_same_origin.then(|| self.grant.clone().or_else(|| Grant::of_session(self, &url))).flatten(),
            uploads: self.uploads.filter(|_| self.is_upload() && url.scheme() == "file"),
            package: packages.find(|package| package.encloses(&url)).cloned(),
            url: Arc::new(url),
        })
    }

    /// This location if it names a file with `extension`; otherwise the file `name` in it, taken as a folder.
    pub fn or_file_inside(&self, name: &str, extension: &str) -> Self {
        let mut url = Url::clone(&self.url);
        if !url.path().to_ascii_lowercase().ends_with(extension)
            && let Ok(mut segments) = url.path_segments_mut()
        {
            segments.pop_if_empty().push(name);
        }
        Self { url: Arc::new(url), ..self.clone() }
    }

    /// What references in the document here are relative to: a data URI has no folder, so it borrows its parent's.
    pub fn base<'a>(&'a self, parent: &'a Self) -> &'a Self {
        if self.url.cannot_be_a_base() { parent } else { self }
    }

    /// The package that this is known to lie in.
    pub fn package(&self) -> Option<&Self> {
        self.package.as_deref()
    }

    /// Each beginning of the path, and the whole of it, that is named like a package and lies past the known one.
    pub fn possible_packages(&self) -> impl Iterator<Item = Self> {
        let path = if self.url.cannot_be_a_base() { "" } else { self.url.path() };
        let known = self.package().map_or(0, |package| package.url.path().len());
        let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        ends.filter(move |&end| end > known && is_package_name(&path[..end])).map(move |end| {
            let mut url = Url::clone(&self.url);
            url.set_path(&path[..end]);
            Self { url: Arc::new(url), ..self.clone() }
        })
    }

    /// Whether it is known or named to lie in a package.
    pub fn may_be_packed(&self) -> bool {
        self.package.is_some() || self.possible_packages().any(|guess| guess != *self)
    }

    /// The rest of the path after one of its packages: empty for the package itself.
    pub fn path_in(&self, package: &Self) -> String {
        self.path_after(package.url.path()).trim_start_matches('/').into()
    }

    /// The file at `path` in the package that is here.
    pub fn entry(&self, path: &str) -> Self {
        let mut url = Url::clone(&self.url);
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.extend(path.split('/'));
        }
        Self { url: Arc::new(url), package: Some(Arc::new(self.clone())), ..self.clone() }
    }

    fn encloses(&self, url: &Url) -> bool {
        let [own, other] = [&*self.url, url].map(|url| &url[..url::Position::AfterPath]);
        other.strip_prefix(own).is_some_and(|rest| rest.starts_with('/'))
    }

    fn path_after(&self, beginning: &str) -> String {
        percent_decode_str(&self.url.path()[beginning.len()..]).decode_utf8_lossy().into()
    }

    pub(crate) fn origin(&self) -> Origin<'_> {
        match self.url.scheme() {
            "file" => match self.uploads.filter(|_| self.is_upload()) {
                Some(folder) => Origin::Upload(folder, self.path_after(UPLOADS_PATH)),
                None => Origin::Asset(self.path_after(ASSETS_PATH)),
            },
            "ion" => Origin::Ion,
            "source" | "s3" => Origin::Named {
                name: self.url.host_str().unwrap_or_default(),
                rest: &self.url[url::Position::BeforePath..],
            },
            "data" => Origin::Inline(self.url.as_str()),
            _ => Origin::Remote(&self.url),
        }
    }
}

/// Not parsed as a URL, which would take the first name for a host and change or refuse it.
fn upload_path(reference: &str) -> Option<&str> {
    let (scheme, path) = reference.split_once("://")?;
    scheme.eq_ignore_ascii_case("upload").then_some(path)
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
            Origin::Upload(_, path) => write!(f, "upload://{path}"),
            Origin::Inline(_) => f.write_str("a data URI"),
            Origin::Named { .. } | Origin::Ion => {
                write!(f, "{}://{}{}", self.url.scheme(), self.url.host_str().unwrap_or_default(), self.url.path())
            }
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
    fn uploads_are_named_by_their_scene_and_each_other_and_nothing_else_is_keyed_by_session() {
        let [one, other] = [1, 2].map(|folder| move |url| Location::of_scene(Some(folder)).join(url).unwrap());
        let upload = one("upload://My 東京:1/Set.json");
        assert_eq!(upload.join("../a b.glb").unwrap().to_string(), "upload://a b.glb");
        assert_eq!(upload.join("upload://x").unwrap(), one("upload://x"));
        assert_ne!(one("upload://x"), other("upload://x"));
        for shared in ["set/t.json", "http://a.test/t.json", "source://city"] {
            assert_eq!(one(shared), other(shared));
            assert!(one(shared).join("upload://x").is_err(), "{shared}");
        }
        assert!(upload.join("http://a.test/t.json").unwrap().join("upload://x").is_err());
        assert!(upload.join("/farglobe-assets/x").is_err() && one("t.json").join("/farglobe-uploads/x").is_err());
    }

    #[test]
    fn references_stay_in_their_package_whatever_their_query_until_they_leave_it() {
        let package = Location::parse("https://a.test/set.3tz?key=1").unwrap();
        let root = package.entry("50% #1/tileset.json");
        let tile = root.join("a b.glb?v=2").unwrap();
        assert_eq!((tile.package(), &*tile.path_in(&package)), (Some(&package), "50% #1/a b.glb"));
        for outside in ["../../set.3tz2/x", "https://b.test/set.3tz/x"] {
            assert_eq!(root.join(outside).unwrap().package(), None);
        }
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
