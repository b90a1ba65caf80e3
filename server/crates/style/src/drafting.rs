//! The members that only a style for vector data has.

use serde_json::Value as Json;

use crate::Value;
use crate::compiler::Compiler;
use crate::convert::mismatch;
use crate::document::{Rule, to_color, to_number};
use crate::error::StyleError;
use crate::evaluate::Evaluator;

pub const MEMBERS: [&str; 6] = ["height", "extrudedHeight", "strokeColor", "strokeWidth", "labelText", "priority"];

/// How a vector feature is raised, stroked and labelled. Numbers are as written, and perhaps NaN.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Drafting {
    pub height: Option<f64>,
    pub extruded_height: Option<f64>,
    pub stroke_color: Option<[f64; 4]>,
    pub stroke_width: Option<f64>,
    pub label_text: Option<String>,
    pub priority: Option<f64>,
}

pub struct DraftingRules {
    height: Rule,
    extruded_height: Rule,
    stroke_color: Rule,
    stroke_width: Rule,
    label_text: Rule,
    priority: Rule,
}

impl DraftingRules {
    pub fn read(json: &Json, compiler: &mut Compiler) -> Result<Self, StyleError> {
        Ok(Self {
            height: Rule::read(json, "height", compiler, to_number("height"))?,
            extruded_height: Rule::read(json, "extrudedHeight", compiler, to_number("extrudedHeight"))?,
            stroke_color: Rule::read(json, "strokeColor", compiler, to_stroke_color)?,
            stroke_width: Rule::read(json, "strokeWidth", compiler, to_number("strokeWidth"))?,
            label_text: Rule::read(json, "labelText", compiler, |_: &Value| Ok(None::<()>))?,
            priority: Rule::read(json, "priority", compiler, to_number("priority"))?,
        })
    }

    pub fn evaluate(&self, evaluator: &Evaluator) -> Result<Drafting, StyleError> {
        let to_text = |value: &Value| {
            (!value.is_nullish()).then(|| Ok(value.to_text(evaluator.budget)?.into_owned())).transpose()
        };
        Ok(Drafting {
            height: self.height.evaluate(evaluator, to_number("height"))?,
            extruded_height: self.extruded_height.evaluate(evaluator, to_number("extrudedHeight"))?,
            stroke_color: self.stroke_color.evaluate(evaluator, to_stroke_color)?,
            stroke_width: self.stroke_width.evaluate(evaluator, to_number("strokeWidth"))?,
            label_text: self.label_text.evaluate(evaluator, to_text)?,
            priority: self.priority.evaluate(evaluator, to_number("priority"))?,
        })
    }
}

fn to_stroke_color(value: &Value) -> Result<Option<[f64; 4]>, String> {
    to_color(value).map_err(|_| mismatch("strokeColor", "a colour or a vec4", [value]))
}
