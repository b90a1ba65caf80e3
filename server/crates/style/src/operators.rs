//! The operators that evaluate all of their operands, and their type rules.

use std::borrow::Cow;

use crate::Value;
use crate::convert::mismatch;
use crate::limits::Budget;
use crate::vector::Vector;

#[derive(Clone, Copy)]
pub enum Unary {
    Not,
    Minus,
    Plus,
}

impl Unary {
    pub fn apply(self, operand: &Value) -> Result<Value<'static>, String> {
        match (self, operand, Vector::of(operand)) {
            (Self::Not, Value::Bool(flag), _) => Ok(Value::Bool(!flag)),
            (Self::Minus, _, Some(vector)) => Ok(Vector::from_lanes(vector.size, |lane| -vector.lanes[lane]).into()),
            (Self::Plus, _, Some(vector)) => Ok(vector.into()),
            (Self::Not, ..) => Err(mismatch("!", "a boolean", [operand])),
            (Self::Minus, ..) => Err(mismatch("-", "a number or a vector", [operand])),
            (Self::Plus, ..) => Err(mismatch("+", "a number or a vector", [operand])),
        }
    }
}

/// An operator that gives a boolean.
#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Matches,
    DoesNotMatch,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "===",
            Self::NotEqual => "!==",
            Self::Matches => "=~",
            Self::DoesNotMatch => "!~",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        }
    }

    #[inline]
    pub fn apply(self, left: &Value, right: &Value, budget: &Budget) -> Result<bool, String> {
        match (self, left, right) {
            (Self::Less, Value::Number(a), Value::Number(b)) => Ok(a < b),
            (Self::LessOrEqual, Value::Number(a), Value::Number(b)) => Ok(a <= b),
            (Self::Greater, Value::Number(a), Value::Number(b)) => Ok(a > b),
            (Self::GreaterOrEqual, Value::Number(a), Value::Number(b)) => Ok(a >= b),
            (Self::Equal | Self::NotEqual, ..) => Ok(equal(left, right, budget)? == (self == Self::Equal)),
            (Self::Matches | Self::DoesNotMatch, ..) => self.matches(left, right, budget),
            _ => Err(mismatch(self.symbol(), "two numbers", [left, right])),
        }
    }

    fn matches(self, left: &Value, right: &Value, budget: &Budget) -> Result<bool, String> {
        match (left, right) {
            (Value::RegExp(regexp), Value::String(text)) | (Value::String(text), Value::RegExp(regexp)) => {
                Ok(regexp.test(text, budget)? == (self == Self::Matches))
            }
            _ => Err(mismatch(self.symbol(), "a string and a regular expression", [left, right])),
        }
    }
}

/// Arrays, objects and regular expressions have no identity here, so they equal nothing.
#[inline]
fn equal(left: &Value, right: &Value, budget: &Budget) -> Result<bool, String> {
    Ok(match (left, right) {
        (Value::Number(a), Value::Number(b)) => a == b,
        (Value::String(a), Value::String(b)) if a.len() == b.len() => budget.spend(a.len()).map(|()| a == b)?,
        (Value::Bool(a), Value::Bool(b)) => a == b,
        (Value::Vector(a), Value::Vector(b)) => a.components() == b.components(),
        (Value::Undefined, Value::Undefined) | (Value::Null, Value::Null) => true,
        _ => false,
    })
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Arithmetic {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
        }
    }

    #[inline]
    fn on_numbers(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Remainder => a % b,
        }
    }

    /// The result replaces `left`, so that a run of `+` extends one string.
    #[inline]
    pub fn apply(self, left: &mut Value, right: &Value, budget: &Budget) -> Result<(), String> {
        if let (Value::Number(a), Value::Number(b)) = (&mut *left, right) {
            *a = self.on_numbers(*a, *b);
            return Ok(());
        }
        self.on_others(left, right, budget)
    }

    fn on_others(self, left: &mut Value, right: &Value, budget: &Budget) -> Result<(), String> {
        if self == Self::Add && (matches!(left, Value::String(_)) || matches!(right, Value::String(_))) {
            return concatenate(left, right, budget);
        }
        // A number may meet a vector under any operator, as it may in CesiumJS's point clouds.
        if let (Some(a), Some(b)) = (Vector::of(left), Vector::of(right))
            && let Some(size) = Vector::common_size(a.size, b.size)
        {
            *left = Vector::from_lanes(size, |lane| self.on_numbers(a.lanes[lane], b.lanes[lane])).into();
            return Ok(());
        }
        let or_string = if self == Self::Add { ", or a string" } else { "" };
        Err(mismatch(self.symbol(), &format!("numbers or vectors of one size{or_string}"), [&left.borrowed(), right]))
    }
}

fn concatenate(left: &mut Value, right: &Value, budget: &Budget) -> Result<(), String> {
    if let Value::String(Cow::Owned(text)) = left {
        return right.append_to(text, budget);
    }
    let mut text = String::new();
    left.append_to(&mut text, budget)?;
    right.append_to(&mut text, budget)?;
    *left = Value::String(text.into());
    Ok(())
}
