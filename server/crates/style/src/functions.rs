//! The built-in functions and methods.

use std::f64::consts::PI;
use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::convert::mismatch;
use crate::limits::Budget;
use crate::regexp::RegExp;
use crate::value::Held;
use crate::vector::Vector;
use crate::{Feature, Value, color};

pub const MOST_ARGUMENTS: usize = 4;

type ColorFunction = fn(&[Value], &Budget) -> Result<[f64; 4], String>;

#[derive(Clone, Copy)]
pub enum Action {
    /// These three work on each component.
    Map1(fn(f64) -> f64),
    Map2(fn(f64, f64) -> f64),
    Map3(fn(f64, f64, f64) -> f64),
    /// On whole vectors of one size.
    Geometry(fn(Vector, Vector) -> Option<Vector>),
    Construct(u8),
    Color(ColorFunction),
    IsNaN,
    IsFinite,
    Boolean,
    Number,
    String,
    RegExp,
    Test,
    Exec,
    ToString,
    IsClass,
    IsExactClass,
    ExactClassName,
}

pub struct Function {
    pub name: &'static str,
    /// How many arguments it takes. A method's object is passed before them.
    pub arity: RangeInclusive<usize>,
    pub action: Action,
}

const fn function(name: &'static str, arity: RangeInclusive<usize>, action: Action) -> Function {
    Function { name, arity, action }
}

const fn map(name: &'static str, each: fn(f64) -> f64) -> Function {
    function(name, 1..=1, Action::Map1(each))
}

pub static METHODS: &[Function] = &[
    function("test", 0..=1, Action::Test),
    function("exec", 0..=1, Action::Exec),
    function("toString", 0..=0, Action::ToString),
];

pub static FUNCTIONS: &[Function] = &[
    map("abs", f64::abs),
    map("sqrt", f64::sqrt),
    map("cos", f64::cos),
    map("sin", f64::sin),
    map("tan", f64::tan),
    map("acos", f64::acos),
    map("asin", f64::asin),
    map("atan", f64::atan),
    map("radians", |x| x * (PI / 180.0)),
    map("degrees", |x| x * (180.0 / PI)),
    map("sign", |x| if x == 0.0 { x } else { x.signum() }),
    map("floor", f64::floor),
    map("ceil", f64::ceil),
    // Halves go up, as in JavaScript.
    map("round", |x| if x - x.floor() == 0.5 { x.ceil() } else { x.round() }),
    map("exp", f64::exp),
    map("log", f64::ln),
    map("exp2", f64::exp2),
    map("log2", f64::log2),
    map("fract", |x| x - x.floor()),
    function("atan2", 2..=2, Action::Map2(f64::atan2)),
    // Unlike Rust's, JavaScript's are NaN in these cases.
    function("pow", 2..=2, Action::Map2(|x, y| if x.abs() == 1.0 && !y.is_finite() { f64::NAN } else { x.powf(y) })),
    function("min", 2..=2, Action::Map2(|x, y| if x < y || x.is_nan() { x } else { y })),
    function("max", 2..=2, Action::Map2(|x, y| if x > y || x.is_nan() { x } else { y })),
    function("clamp", 3..=3, Action::Map3(clamp)),
    function("mix", 3..=3, Action::Map3(|x, y, share| (1.0 - share) * x + share * y)),
    function("length", 1..=1, Action::Geometry(|a, _| Some(Vector::new(&[a.length()])))),
    function("normalize", 1..=1, Action::Geometry(normalize)),
    function("distance", 2..=2, Action::Geometry(distance)),
    function("dot", 2..=2, Action::Geometry(|a, b| Some(Vector::new(&[a.dot(&b)])))),
    function("cross", 2..=2, Action::Geometry(cross)),
    function("vec2", 1..=2, Action::Construct(2)),
    function("vec3", 1..=3, Action::Construct(3)),
    function("vec4", 1..=4, Action::Construct(4)),
    function("color", 0..=2, Action::Color(color::color)),
    function("rgb", 3..=3, Action::Color(color::rgb)),
    function("rgba", 4..=4, Action::Color(color::rgb)),
    function("hsl", 3..=3, Action::Color(color::hsl)),
    function("hsla", 4..=4, Action::Color(color::hsl)),
    function("isNaN", 0..=1, Action::IsNaN),
    function("isFinite", 0..=1, Action::IsFinite),
    function("Boolean", 0..=1, Action::Boolean),
    function("Number", 0..=1, Action::Number),
    function("String", 0..=1, Action::String),
    function("regExp", 0..=2, Action::RegExp),
    function("isClass", 1..=1, Action::IsClass),
    function("isExactClass", 1..=1, Action::IsExactClass),
    function("getExactClassName", 0..=0, Action::ExactClassName),
];

impl Function {
    pub fn reads_feature(&self) -> bool {
        matches!(self.action, Action::IsClass | Action::IsExactClass | Action::ExactClassName)
    }

    pub fn check_arity(&self, given: usize) -> Result<(), String> {
        let takes = match (*self.arity.start(), *self.arity.end()) {
            _ if self.arity.contains(&given) => return Ok(()),
            (1, 1) => "1 argument".to_owned(),
            (least, most) if least == most => format!("{most} arguments"),
            (least, most) => format!("{least} to {most} arguments"),
        };
        Err(format!("`{}` takes {takes}, but got {given}", self.name))
    }

    pub fn call<'a>(
        &self,
        arguments: &[Value],
        feature: &'a dyn Feature,
        budget: &Budget,
    ) -> Result<Value<'a>, String> {
        let number = |default| arguments.first().map_or(Ok(default), |value| value.to_number(budget));
        Ok(match (self.action, arguments) {
            (Action::Map1(each), [Value::Number(x)]) => Value::Number(each(*x)),
            (Action::Map2(each), [Value::Number(x), Value::Number(y)]) => Value::Number(each(*x, *y)),
            (Action::Map3(each), [Value::Number(x), Value::Number(y), Value::Number(z)]) => {
                Value::Number(each(*x, *y, *z))
            }
            (Action::Color(make), _) => Value::vector(&make(arguments, budget)?),
            (Action::IsNaN, _) => Value::Bool(number(f64::NAN)?.is_nan()),
            (Action::IsFinite, _) => Value::Bool(number(f64::NAN)?.is_finite()),
            (Action::Boolean, _) => Value::Bool(arguments.first().is_some_and(Value::is_truthy)),
            (Action::Number, _) => Value::Number(number(0.0)?),
            (Action::String, _) | (Action::ToString, [Value::Vector(_) | Value::RegExp(_)]) => {
                let mut text = String::new();
                arguments.iter().try_for_each(|value| value.append_to(&mut text, budget))?;
                Value::String(text.into())
            }
            (Action::RegExp, _) => Value::RegExp(Held::Shared(Arc::new(RegExp::from_arguments(arguments, budget)?))),
            (Action::Test, [Value::RegExp(_)]) => Value::Bool(false),
            (Action::Test, [Value::RegExp(regexp), Value::String(text)]) => Value::Bool(regexp.test(text, budget)?),
            (Action::Exec, [Value::RegExp(_)]) => Value::Null,
            (Action::Exec, [Value::RegExp(regexp), Value::String(text)]) => regexp.exec(text, budget)?,
            (Action::IsClass, [Value::String(name)]) => Value::Bool(feature.classes().contains(&&**name)),
            (Action::IsExactClass, [Value::String(name)]) => Value::Bool(feature.classes().first() == Some(&&**name)),
            (Action::ExactClassName, _) => {
                feature.classes().first().map_or(Value::Undefined, |&name| Value::String(name.into()))
            }
            _ => self.on_vectors(arguments).ok_or_else(|| mismatch(self.name, self.needs(), arguments))?.into(),
        })
    }

    fn on_vectors(&self, arguments: &[Value]) -> Option<Vector> {
        let (a, last) = (Vector::of(arguments.first()?)?, Vector::of(arguments.last()?)?);
        // Only the first argument can make the result a vector.
        let fits = |other: &Vector| other.size == a.size || other.size == 1;
        match self.action {
            Action::Map1(each) => Some(Vector::from_lanes(a.size, |lane| each(a.lanes[lane]))),
            Action::Map2(each) if fits(&last) => {
                Some(Vector::from_lanes(a.size, |lane| each(a.lanes[lane], last.lanes[lane])))
            }
            Action::Map3(each) if fits(&last) => {
                let b = Vector::of(&arguments[1]).filter(fits)?;
                Some(Vector::from_lanes(a.size, |lane| each(a.lanes[lane], b.lanes[lane], last.lanes[lane])))
            }
            Action::Geometry(measure) if a.size == last.size => measure(a, last),
            Action::Construct(size) if arguments.len() == 1 => {
                (a.size == 1 || a.size >= size).then_some(Vector { size, ..a })
            }
            Action::Construct(size) => join(arguments).filter(|joined| joined.size == size),
            _ => None,
        }
    }

    fn needs(&self) -> &'static str {
        match self.action {
            _ if self.name == "cross" => "two vec3",
            Action::Construct(_) => "numbers or vectors that fill it exactly",
            Action::Test | Action::Exec => "a regular expression and a string",
            Action::ToString => "a vector or a regular expression",
            Action::IsClass | Action::IsExactClass => "a string",
            _ if *self.arity.end() == 1 => "a number or a vector",
            _ => "numbers or vectors of one size",
        }
    }
}

fn join(parts: &[Value]) -> Option<Vector> {
    let mut joined = Vector::new(&[]);
    for part in parts {
        for &component in Vector::of(part)?.components() {
            *joined.lanes.get_mut(usize::from(joined.size))? = component;
            joined.size += 1;
        }
    }
    Some(joined)
}

/// `f64::clamp` panics on bounds that are NaN or the wrong way round.
fn clamp(x: f64, low: f64, high: f64) -> f64 {
    match x {
        _ if x < low => low,
        _ if x > high => high,
        _ => x,
    }
}

fn normalize(a: Vector, _: Vector) -> Option<Vector> {
    let length = a.length();
    Some(Vector::from_lanes(a.size, |lane| if a.size == 1 { 1.0 } else { a.lanes[lane] / length }))
}

fn distance(a: Vector, b: Vector) -> Option<Vector> {
    Some(Vector::new(&[Vector::from_lanes(a.size, |lane| a.lanes[lane] - b.lanes[lane]).length()]))
}

fn cross(a: Vector, b: Vector) -> Option<Vector> {
    let minor = |i: usize, j: usize| a.lanes[i] * b.lanes[j] - a.lanes[j] * b.lanes[i];
    (a.size == 3).then(|| Vector::new(&[minor(1, 2), minor(2, 0), minor(0, 1)]))
}
