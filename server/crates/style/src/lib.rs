//! The 3D Tiles 1.1 styling language. A style is parsed once into trees with their constants folded, which are then
//! walked for each feature. Where the specification is silent, CesiumJS is followed.

mod color;
mod compiler;
mod convert;
mod cursor;
mod document;
mod drafting;
mod error;
mod evaluate;
mod functions;
mod limits;
mod node;
mod operators;
mod parser;
mod regexp;
mod value;
mod variable;
mod vector;

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use serde_json::{Map, Value as Json};

use crate::document::Document;
pub use crate::drafting::Drafting;
pub use crate::error::StyleError;
use crate::evaluate::Evaluator;
use crate::limits::Budget;
pub use crate::value::Value;

/// What a style is evaluated on.
pub trait Feature {
    /// `index` is into [`Style::variables`]. [`Value::Undefined`] where it has none.
    fn variable(&self, index: usize) -> Value<'_>;

    /// Its exact class, then its ancestors'. Empty without a hierarchy.
    fn classes(&self) -> Vec<&str>;
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Appearance {
    pub show: bool,
    /// From 0 to 1 but as written: neither clamped nor linear, and perhaps NaN.
    pub color: Option<[f64; 4]>,
    pub point_size: Option<f64>,
}

/// Cheap to clone, compare and hash. Two are equal if their JSON is written alike.
#[derive(Clone)]
pub struct Style(Arc<Parsed>);

struct Parsed {
    source: String,
    hash: u64,
    document: Document,
}

impl Style {
    pub fn parse(json: &Json) -> Result<Self, StyleError> {
        Self::read(json, false)
    }

    /// Also takes the members of a [`Drafting`].
    pub fn parse_for_vectors(json: &Json) -> Result<Self, StyleError> {
        Self::read(json, true)
    }

    fn read(json: &Json, is_for_vectors: bool) -> Result<Self, StyleError> {
        let source = json.to_string();
        let document = Document::read(json, source.len(), is_for_vectors)?;
        let mut hasher = DefaultHasher::new();
        source.hash(&mut hasher);
        Ok(Self(Arc::new(Parsed { source, hash: hasher.finish(), document })))
    }

    /// The distinct names of the properties that it reads, built-in ones such as `POSITION` among them.
    pub fn variables(&self) -> &[String] {
        &self.0.document.variables
    }

    pub fn has_meta(&self) -> bool {
        !self.0.document.meta.is_empty()
    }

    pub fn evaluate(&self, feature: &impl Feature) -> Result<Appearance, StyleError> {
        let (document, budget) = (&self.0.document, Budget::for_feature());
        let evaluator = Evaluator { feature, budget: &budget };
        Ok(Appearance {
            show: document.show.evaluate(&evaluator, document::to_show)?.unwrap_or(true),
            color: document.color.evaluate(&evaluator, document::to_color)?,
            point_size: document.point_size.evaluate(&evaluator, document::to_number("pointSize"))?,
        })
    }

    pub fn drafting(&self, feature: &impl Feature) -> Result<Drafting, StyleError> {
        self.0.document.drafting.evaluate(&Evaluator { feature, budget: &Budget::for_feature() })
    }

    /// The `meta` expressions, for a pick.
    pub fn meta(&self, feature: &impl Feature) -> Result<Map<String, Json>, StyleError> {
        let budget = Budget::for_feature();
        let evaluator = Evaluator { feature, budget: &budget };
        let mut values = Map::new();
        for (name, expression) in &self.0.document.meta {
            values.insert(name.clone(), expression.evaluate(&evaluator, |value| value.to_json(&budget))?);
        }
        Ok(values)
    }
}

impl PartialEq for Style {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.hash == other.0.hash && self.0.source == other.0.source
    }
}

impl Eq for Style {}

impl Hash for Style {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl fmt::Debug for Style {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Style({})", self.0.source)
    }
}
