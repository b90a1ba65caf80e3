//! Signed URLs: which can be signed, what a signature covers, and `farglobe sign`.

use std::path::Path;

use anyhow::Context;
use farglobe_protocol::{Document, ImageUrl, Problem, SignedUrl, TileSet};
use serde_json::{Value, json};
use url::form_urlencoded;

use crate::cli::SignOptions;
use crate::keys::{Grant, Key, unix_seconds};
use crate::render::read_json;
use crate::scenes::is_name;

/// The query parameters that prove who is calling, and that no handler reads.
pub const CREDENTIALS: [&str; 3] = ["ticket", "expires", "signature"];
pub const USUAL_SECONDS: u64 = 3600;

/// Decoded, in order, and without credentials.
pub fn parameters_of(query: &str) -> Vec<(String, String)> {
    let pairs = form_urlencoded::parse(query.as_bytes()).into_owned();
    pairs.filter(|(name, _)| !CREDENTIALS.contains(&name.as_str())).collect()
}

fn query_of(parameters: &[(String, String)]) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(parameters).finish()
}

/// What one signature covers.
pub enum Signable {
    Still(String),
    /// A scene's name and a query, which is encoded anew since browsers and proxies change escapes.
    Image(String),
    /// All of a scene's, with their TileJSON.
    Tiles(String),
}

impl Signable {
    /// `path` is from the service's root.
    pub fn of(path: &str, parameters: &[(String, String)]) -> Option<Self> {
        if path == "/v1/render" {
            return Some(Self::Still(parameters.iter().find(|(name, _)| name == "request")?.1.clone()));
        }
        let (scene, rest) = path.strip_prefix("/v1/scenes/")?.split_once('/').filter(|(scene, _)| is_name(scene))?;
        match rest {
            "image" => Some(Self::Image(format!("{scene}?{}", query_of(parameters)))),
            _ => (rest == "tiles.json" || rest.starts_with("tiles/")).then(|| Self::Tiles(scene.into())),
        }
    }

    pub fn grant(&self) -> Grant<'_> {
        match self {
            Self::Still(request) => Grant::Still { request },
            Self::Image(scene_and_query) => Grant::Image { scene_and_query },
            Self::Tiles(scene) => Grant::Tiles { scene },
        }
    }
}

pub fn url_of(request: &Value) -> String {
    format!("v1/render?{}", query_of(&[("request".into(), request.to_string())]))
}

/// `url` may be whole, or from the service's root. A `#` in it is taken to be part of a colour.
pub fn sign(url: &str, key: &Key, expires: u64) -> Result<SignedUrl, Problem> {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let (rooted, parameters) = (format!("/{address}"), parameters_of(query));
    let mut paths = rooted.match_indices("/v1/").map(|(start, _)| &rooted[start..]);
    let signable = paths.find_map(|path| Signable::of(path, &parameters)).ok_or_else(|| {
        Problem::invalid("url", "must be of v1/render with a request, or of a named scene's image or tiles")
    })?;
    check(&signable, address, &parameters)?;
    let proof = [("expires".into(), expires.to_string()), ("signature".into(), key.sign(signable.grant(), expires))];
    Ok(SignedUrl { url: format!("{address}?{}", query_of(&[&parameters[..], &proof].concat())), expires })
}

/// A URL that could never work is better refused now than on a page. A named scene is not at hand to check against.
fn check(signable: &Signable, address: &str, parameters: &[(String, String)]) -> Result<(), Problem> {
    match signable {
        Signable::Still(text) => {
            let request = serde_json::from_str(text).map_err(|error| Problem::invalid("request", error))?;
            crate::work::Asked::read(request, None, farglobe_protocol::Limits::WIDEST).map(drop)
        }
        Signable::Image(_) => {
            let own = Vec::from_iter(parameters.iter().filter(|(name, _)| name != "fit" && name != "range").cloned());
            ImageUrl::read(&Document::new(json!({}))?, &own).map(drop)
        }
        Signable::Tiles(_) if address.ends_with(".json") => TileSet::read(parameters).map(drop),
        Signable::Tiles(_) => Ok(()),
    }
}

pub fn print(SignOptions { request, token, lifetime }: SignOptions) -> anyhow::Result<()> {
    let key = Key::new(token.first().context("a signature needs the service's --token")?);
    let is_file = Path::new(&request).is_file() || !request.contains("v1/");
    let url = if is_file { url_of(&read_json(Path::new(&request))?) } else { request };
    println!("{}", sign(&url, &key, unix_seconds() + lifetime)?.url);
    Ok(())
}
