//! The style object, and what each of its members may give.

use serde_json::{Map, Value as Json};

use crate::Value;
use crate::compiler::Compiler;
use crate::convert::mismatch;
use crate::drafting::{self, DraftingRules};
use crate::error::{Fault, StyleError};
use crate::evaluate::Evaluator;
use crate::limits::STYLE_BYTES;
use crate::node::Expression;
use crate::vector::Vector;

pub struct Document {
    pub show: Rule,
    pub color: Rule,
    pub point_size: Rule,
    pub drafting: DraftingRules,
    pub meta: Vec<(String, Expression)>,
    pub variables: Vec<String>,
}

/// Results, each with its test. A plain expression is one result with no test.
#[derive(Default)]
pub struct Rule(Vec<(Option<Expression>, Expression)>);

pub trait Convert<T>: Fn(&Value) -> Result<Option<T>, String> {}

impl<T, F: Fn(&Value) -> Result<Option<T>, String>> Convert<T> for F {}

impl Document {
    pub fn read(json: &Json, bytes: usize, is_for_vectors: bool) -> Result<Self, StyleError> {
        if bytes > STYLE_BYTES {
            return Err(StyleError::new("", format!("the style is larger than {} MiB", STYLE_BYTES >> 20)));
        }
        let mut known = vec!["show", "color", "pointSize", "defines", "meta"];
        known.extend(drafting::MEMBERS.into_iter().filter(|_| is_for_vectors));
        check_members(object(json, "")?, "", &known)?;
        let table = |name| json.get(name).map(|table| object(table, name)).transpose();
        let mut compiler = Compiler::new(table("defines")?, bytes);
        let show = Rule::read(json, "show", &mut compiler, to_show)?;
        let color = Rule::read(json, "color", &mut compiler, to_color)?;
        let point_size = Rule::read(json, "pointSize", &mut compiler, to_number("pointSize"))?;
        let drafting = DraftingRules::read(json, &mut compiler)?;
        let mut meta = Vec::new();
        for (name, source) in table("meta")?.into_iter().flatten() {
            if source.is_string() || !matches!(name.as_str(), "extras" | "extensions") {
                meta.push((name.clone(), compiler.expression(source, format!("meta.{name}"))?));
            }
        }
        Ok(Self { show, color, point_size, drafting, meta, variables: compiler.finish()? })
    }
}

fn object<'j>(json: &'j Json, member: &str) -> Result<&'j Map<String, Json>, StyleError> {
    json.as_object().ok_or_else(|| StyleError::new(member, "must be an object"))
}

fn check_members(members: &Map<String, Json>, prefix: &str, known: &[&str]) -> Result<(), StyleError> {
    for (name, value) in members {
        let member = format!("{prefix}{name}");
        if name == "extensions" {
            object(value, &member)?;
        } else if name != "extras" && !known.contains(&name.as_str()) {
            return Err(StyleError::new(&member, format!("unknown member, expected `{}`", known.join("`, `"))));
        }
    }
    Ok(())
}

impl Rule {
    pub fn read<T>(
        style: &Json,
        name: &str,
        compiler: &mut Compiler,
        convert: impl Convert<T>,
    ) -> Result<Self, StyleError> {
        let rule = match style.get(name) {
            None => Self::default(),
            Some(Json::Object(members)) => Self::read_conditions(members, name, compiler)?,
            Some(source) => Self(vec![(None, compiler.expression(source, name.to_owned())?)]),
        };
        for (_, result) in &rule.0 {
            if let Some(Err(problem)) = result.root.constant().map(&convert) {
                return Err(Fault::new(0, problem).within(&result.member).into());
            }
        }
        Ok(rule)
    }

    fn read_conditions(members: &Map<String, Json>, name: &str, compiler: &mut Compiler) -> Result<Self, StyleError> {
        check_members(members, &format!("{name}."), &["conditions"])?;
        let Some(conditions) = members.get("conditions") else { return Ok(Self::default()) };
        let member = format!("{name}.conditions");
        let conditions = conditions.as_array().ok_or_else(|| StyleError::new(&member, "must be an array"))?;
        let read = |(index, condition): (usize, &Json)| {
            let member = format!("{member}[{index}]");
            let Some([test, result]) = condition.as_array().map(Vec::as_slice) else {
                return Err(StyleError::new(&member, "must be an array of a test and a result"));
            };
            let test = compiler.expression(test, format!("{member}[0]"))?;
            Ok((Some(test), compiler.expression(result, format!("{member}[1]"))?))
        };
        conditions.iter().enumerate().map(read).collect::<Result<_, _>>().map(Self)
    }

    /// None if no test passes, or the result is undefined or null.
    #[inline]
    pub fn evaluate<T>(&self, evaluator: &Evaluator, convert: impl Convert<T>) -> Result<Option<T>, StyleError> {
        for (test, result) in &self.0 {
            if test.as_ref().map_or(Ok(true), |test| test.is_truthy(evaluator))? {
                return result.evaluate(evaluator, convert);
            }
        }
        Ok(None)
    }
}

#[inline]
pub fn to_show(value: &Value) -> Result<Option<bool>, String> {
    Ok((!value.is_nullish()).then(|| value.is_truthy()))
}

#[inline]
pub fn to_color(value: &Value) -> Result<Option<[f64; 4]>, String> {
    match Vector::of(value) {
        Some(Vector { lanes, size: 4 }) => Ok(Some(lanes)),
        _ if value.is_nullish() => Ok(None),
        _ => Err(mismatch("color", "a colour or a vec4", [value])),
    }
}

#[inline]
pub fn to_number(member: &'static str) -> impl Convert<f64> {
    move |value: &Value| match value {
        Value::Number(number) => Ok(Some(*number)),
        _ if value.is_nullish() => Ok(None),
        _ => Err(mismatch(member, "a number", [value])),
    }
}
