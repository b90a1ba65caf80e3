//! URL templates of tiles.

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Serialize};

use crate::parse::error_at;

pub(super) mod tile_size {
    pub(in super::super) const LEAST: u32 = 64;
    pub(in super::super) const MOST: u32 = 4096;

    pub(in super::super) fn usual() -> u32 {
        256
    }

    pub(in super::super) fn read<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
        crate::values::whole::<LEAST, MOST, D>(deserializer)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Xyz {
    pub url: String,
    /// What `{s}` stands for: by default a, b and c.
    pub subdomains: Option<Subdomains>,
    #[serde(default = "tile_size::usual", deserialize_with = "tile_size::read")]
    #[schemars(range(min = tile_size::LEAST, max = tile_size::MOST))]
    pub tile_size: u32,
    #[serde(default)]
    pub tiling: TileScheme,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "must be an array of strings, or a string of one character for each")]
pub enum Subdomains {
    Letters(String),
    Names(Vec<String>),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TileScheme {
    #[default]
    WebMercator,
    /// Two tiles at level 0.
    Geographic,
}

impl Xyz {
    pub fn subdomain_names(&self) -> Vec<String> {
        match &self.subdomains {
            None => ["a", "b", "c"].map(String::from).into(),
            Some(Subdomains::Letters(letters)) => letters.chars().map(String::from).collect(),
            Some(Subdomains::Names(names)) => names.clone(),
        }
    }

    pub(super) fn check<E: Error>(&self) -> Result<(), E> {
        let template = Template::parse(&self.url).map_err(|cause| error_at("url", cause))?;
        let is_label = |name: &String| name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'-');
        let names = self.subdomain_names();
        if names.is_empty() || !names.iter().all(is_label) {
            Err(error_at("subdomains", "must be one or more names of letters, digits and -"))
        } else if self.subdomains.is_some() && !template.has(Placeholder::Subdomain) {
            Err(error_at("subdomains", "needs {s} in the url"))
        } else if self.tiling == TileScheme::Geographic && template.has(Placeholder::Quadkey) {
            Err(error_at("tiling", "must be webMercator for {quadkey}"))
        } else {
            Ok(())
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Placeholder {
    Level,
    Column,
    Row,
    RowFromSouth,
    Quadkey,
    /// West, south, east and north, in the tiling's metres or degrees.
    Bounds,
    Subdomain,
}

/// Each stretch of text with the placeholder after it.
#[derive(Debug)]
pub struct Template(Vec<(String, Option<Placeholder>)>);

impl Template {
    pub fn parse(url: &str) -> Result<Self, &'static str> {
        use Placeholder::*;
        const EXPECTED: &str =
            "must hold {z}, {x} and {y} or {-y}, or else {quadkey} or {bbox}, and no other placeholder but {s}";
        let (mut parts, mut rest) = (Vec::new(), url);
        while let Some((text, after)) = rest.split_once('{') {
            let (name, after) = after.split_once('}').ok_or(EXPECTED)?;
            let placeholder = match &*name.to_ascii_lowercase() {
                "z" | "tilematrix" => Level,
                "x" | "tilecol" => Column,
                "y" | "tilerow" => Row,
                "-y" | "reversey" => RowFromSouth,
                "quadkey" | "q" => Quadkey,
                "bbox" | "bbox-epsg-3857" => Bounds,
                "s" => Subdomain,
                _ => return Err(EXPECTED),
            };
            parts.push((text.to_owned(), Some(placeholder)));
            rest = after;
        }
        parts.push((rest.to_owned(), None));
        let template = Self(parts);
        let has = |placeholder| template.has(placeholder);
        let names_a_tile = has(Quadkey) || has(Bounds) || has(Level) && has(Column) && (has(Row) || has(RowFromSouth));
        let is_balanced = !template.0.iter().any(|(text, _)| text.contains('}'));
        if names_a_tile && is_balanced { Ok(template) } else { Err(EXPECTED) }
    }

    pub fn has(&self, placeholder: Placeholder) -> bool {
        self.0.iter().any(|part| part.1 == Some(placeholder))
    }

    /// The text before the first placeholder.
    pub fn beginning(&self) -> &str {
        &self.0[0].0
    }

    pub fn fill(&self, value: impl Fn(Placeholder) -> String) -> String {
        self.0
            .iter()
            .flat_map(|(text, placeholder)| [text.clone(), placeholder.map(&value).unwrap_or_default()])
            .collect()
    }
}
