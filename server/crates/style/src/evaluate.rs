//! Walks a tree for one feature.

use crate::convert::mismatch;
use crate::error::{Fault, StyleError};
use crate::functions::{Function, MOST_ARGUMENTS};
use crate::limits::Budget;
use crate::node::{Expression, Kind, Node, Step};
use crate::operators::Comparison;
use crate::value::Held;
use crate::{Feature, Value};

pub struct Evaluator<'a> {
    pub feature: &'a dyn Feature,
    pub budget: &'a Budget,
}

impl Expression {
    /// `convert` makes the result into what the member needs.
    #[inline]
    pub fn evaluate<T>(
        &self,
        evaluator: &Evaluator,
        convert: impl FnOnce(&Value) -> Result<T, String>,
    ) -> Result<T, StyleError> {
        let result = evaluator.with(&self.root, |value| convert(value).map_err(at(0)));
        result.map_err(|fault| fault.within(&self.member).into())
    }

    #[inline]
    pub fn is_truthy(&self, evaluator: &Evaluator) -> Result<bool, StyleError> {
        let truth = evaluator.truth(&self.root, |value| Ok(value.is_truthy()));
        truth.map_err(|fault| fault.within(&self.member).into())
    }
}

fn at(position: usize) -> impl FnOnce(String) -> Fault {
    move |problem| Fault::new(position, problem)
}

impl<'a> Evaluator<'a> {
    pub fn value(&self, node: &'a Node) -> Result<Value<'a>, Fault> {
        match &node.kind {
            Kind::Constant(value) => Ok(value.borrowed()),
            Kind::Variable(index) => Ok(self.feature.variable(*index)),
            Kind::Define(define) => self.value(&define.root).map_err(|fault| fault.within(&define.member)),
            Kind::Template(pieces) => self.template(pieces),
            Kind::Array(items) => self.array(items),
            Kind::Member(pair) => self.member(pair, node.at),
            Kind::Unary(operator, operand) => self.with(operand, |value| operator.apply(value).map_err(at(node.at))),
            Kind::Comparison(operator, pair) => self.compare(*operator, pair, node.at).map(Value::Bool),
            Kind::Arithmetic(first, steps) => self.arithmetic(first, steps),
            Kind::Logical { stops_at, terms } => self.logical(*stops_at, terms).map(Value::Bool),
            Kind::Choice { cases, otherwise } => self.value(self.choose(cases)?.unwrap_or(otherwise)),
            Kind::Call(function, arguments) => self.call(function, arguments, node.at),
        }
    }

    /// Lends a node's value. Most operands are leaves, and this spares them a call and a copy.
    #[inline]
    fn with<T>(&self, node: &'a Node, then: impl FnOnce(&Value<'a>) -> Result<T, Fault>) -> Result<T, Fault> {
        let (read, computed);
        then(match &node.kind {
            Kind::Constant(value) => value,
            Kind::Variable(index) => {
                read = self.feature.variable(*index);
                &read
            }
            _ => {
                computed = self.value(node);
                match computed {
                    Ok(ref value) => value,
                    Err(fault) => return Err(fault),
                }
            }
        })
    }

    /// `convert` is for the nodes that may give something other than a boolean.
    #[inline]
    fn truth(&self, node: &'a Node, convert: impl FnOnce(&Value<'a>) -> Result<bool, Fault>) -> Result<bool, Fault> {
        match &node.kind {
            Kind::Comparison(operator, pair) => self.compare(*operator, pair, node.at),
            Kind::Logical { stops_at, terms } => self.logical(*stops_at, terms),
            _ => self.with(node, convert),
        }
    }

    #[inline]
    fn boolean(&self, node: &'a Node, operator: &str) -> Result<bool, Fault> {
        self.truth(node, |value| match value {
            Value::Bool(flag) => Ok(*flag),
            other => Err(Fault::new(node.at, mismatch(operator, "a boolean", [other]))),
        })
    }

    fn compare(&self, operator: Comparison, [left, right]: &'a [Node; 2], position: usize) -> Result<bool, Fault> {
        self.with(left, |left| self.with(right, |right| operator.apply(left, right, self.budget).map_err(at(position))))
    }

    fn logical(&self, stops_at: bool, terms: &'a [Node]) -> Result<bool, Fault> {
        for term in terms {
            if self.boolean(term, if stops_at { "||" } else { "&&" })? == stops_at {
                return Ok(stops_at);
            }
        }
        Ok(!stops_at)
    }

    fn choose(&self, cases: &'a [[Node; 2]]) -> Result<Option<&'a Node>, Fault> {
        for [test, result] in cases {
            if self.boolean(test, "?")? {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    #[inline(never)]
    fn arithmetic(&self, first: &'a Node, steps: &'a [Step]) -> Result<Value<'a>, Fault> {
        let mut total = self.value(first)?;
        for step in steps {
            self.with(&step.operand, |right| step.operator.apply(&mut total, right, self.budget).map_err(at(step.at)))?;
        }
        Ok(total)
    }

    #[inline(never)]
    fn member(&self, [object, key]: &'a [Node; 2], position: usize) -> Result<Value<'a>, Fault> {
        match &object.kind {
            Kind::Constant(value) => {
                self.with(key, |key| value.borrowed().member(key, self.budget).map_err(at(position)))
            }
            _ => {
                self.with(object, |object| self.with(key, |key| object.member(key, self.budget).map_err(at(position))))
            }
        }
    }

    #[inline(never)]
    fn call(&self, function: &Function, arguments: &'a [Node], position: usize) -> Result<Value<'a>, Fault> {
        let mut values = [const { Value::Undefined }; MOST_ARGUMENTS];
        for (value, argument) in values.iter_mut().zip(arguments) {
            *value = self.value(argument)?;
        }
        function.call(&values[..arguments.len()], self.feature, self.budget).map_err(at(position))
    }

    #[inline(never)]
    fn array(&self, items: &'a [Node]) -> Result<Value<'a>, Fault> {
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.push(self.value(item)?);
        }
        Ok(Value::Array(Held::Shared(values.into())))
    }

    #[inline(never)]
    fn template(&self, pieces: &'a [Node]) -> Result<Value<'a>, Fault> {
        let mut text = String::new();
        for piece in pieces {
            let value = self.value(piece)?;
            if !value.is_nullish() {
                value.append_to(&mut text, self.budget).map_err(at(piece.at))?;
            }
        }
        Ok(Value::String(text.into()))
    }
}
