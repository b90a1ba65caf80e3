//! What a style's expressions share as they are parsed: variables, defines and limits. It makes the nodes, and folds
//! those that are constant.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Map, Value as Json};

use crate::error::{Fault, StyleError};
use crate::evaluate::Evaluator;
use crate::functions::Action;
use crate::limits::{Budget, NESTING, STYLE_BYTES, TERMS};
use crate::node::{Expression, Kind, Node};
use crate::parser::Parser;
use crate::value::Held;
use crate::variable::Variable;
use crate::{Feature, Value};

pub struct Compiler<'j> {
    /// Hidden while a define is parsed, as one cannot use another.
    defines: Option<&'j Map<String, Json>>,
    parsed_defines: HashMap<&'j str, Define>,
    variables: HashMap<String, usize>,
    bytes: usize,
    terms: usize,
    /// How deep the parser has recursed.
    pub depth: usize,
    budget: Budget,
}

struct Define {
    expression: Arc<Expression>,
    terms: usize,
}

struct NoFeature;

impl Feature for NoFeature {
    fn variable(&self, _: usize) -> Value<'_> {
        Value::Undefined
    }

    fn classes(&self) -> Vec<&str> {
        Vec::new()
    }
}

pub fn too_deep(at: usize) -> Fault {
    Fault::new(at, format!("the expression is nested more than {NESTING} deep"))
}

impl<'j> Compiler<'j> {
    pub fn new(defines: Option<&'j Map<String, Json>>, bytes: usize) -> Self {
        let (parsed_defines, variables) = Default::default();
        Self { defines, parsed_defines, variables, bytes, terms: 0, depth: 0, budget: Budget::for_parsing() }
    }

    /// Gives the variables, and checks the defines that nothing used.
    pub fn finish(mut self) -> Result<Vec<String>, StyleError> {
        let mut variables: Vec<_> = self.variables.drain().collect();
        variables.sort_by_key(|&(_, index)| index);
        for (name, source) in self.defines.take().into_iter().flatten() {
            if !self.parsed_defines.contains_key(name.as_str()) {
                self.expression(source, format!("defines.{name}"))?;
            }
        }
        Ok(variables.into_iter().map(|(name, _)| name).collect())
    }

    pub fn expression(&mut self, source: &Json, member: String) -> Result<Expression, Fault> {
        let root = match source {
            Json::String(text) => Parser::parse(text, self),
            Json::Bool(_) | Json::Number(_) => self.constant(Value::from_json(source), 0),
            _ => Err(StyleError::new("", "must be an expression: a string, a number or a boolean").into()),
        };
        Ok(Expression { root: root.map_err(|fault| fault.within(&member))?, member })
    }

    /// None unless `name` is a define's. It is parsed at its first use, so that an unused one reads no variables.
    pub fn define(&mut self, name: &str, at: usize) -> Result<Option<Node>, Fault> {
        let Some((name, source)) = self.defines.and_then(|defines| defines.get_key_value(name)) else {
            return Ok(None);
        };
        if let Some(define) = self.parsed_defines.get(name.as_str()) {
            self.terms += define.terms;
        } else {
            let (defines, terms_before) = (self.defines.take(), self.terms);
            let expression = Arc::new(self.expression(source, format!("defines.{name}"))?);
            self.defines = defines;
            self.parsed_defines.insert(name, Define { expression, terms: self.terms - terms_before });
        }
        self.bytes += source.as_str().map_or(0, str::len);
        if self.bytes > STYLE_BYTES {
            return Err(Fault::new(at, format!("the defines expand the style past {} MiB", STYLE_BYTES >> 20)));
        }
        self.node(Kind::Define(self.parsed_defines[name.as_str()].expression.clone()), at).map(Some)
    }

    pub fn variable(&mut self, variable: Variable, at: usize) -> Result<Node, Fault> {
        let next = self.variables.len();
        let index = *self.variables.entry(variable.property.to_owned()).or_insert(next);
        let mut node = self.node(Kind::Variable(index), at)?;
        for key in variable.keys {
            let key = self.constant(key, at)?;
            node = self.node(Kind::Member(Box::new([node, key])), at)?;
        }
        Ok(node)
    }

    pub fn constant(&mut self, value: Value, at: usize) -> Result<Node, Fault> {
        self.node(Kind::Constant(value.to_static()), at)
    }

    pub fn node(&mut self, kind: Kind, at: usize) -> Result<Node, Fault> {
        self.terms += 1;
        if self.terms > TERMS {
            return Err(Fault::new(at, format!("the style passes {TERMS} terms, with its defines expanded")));
        }
        let children = kind.children();
        let height = 1 + children.iter().map(|child| child.height).max().unwrap_or(0);
        if height > NESTING {
            return Err(too_deep(at));
        }
        let foldable = match &kind {
            Kind::Constant(_) | Kind::Variable(_) => false,
            // Text and tables stay shared between their uses.
            Kind::Define(define) => matches!(define.root.constant(), Some(Value::Number(_) | Value::Vector(_))),
            Kind::Call(function, _) if function.reads_feature() => false,
            _ => children.iter().all(|child| child.constant().is_some()),
        };
        let node = Node { kind, at, height };
        if foldable { self.fold(node) } else { Ok(node) }
    }

    fn fold(&self, node: Node) -> Result<Node, Fault> {
        let action = if let Kind::Call(function, _) = node.kind { Some(function.action) } else { None };
        let value = match (Evaluator { feature: &NoFeature, budget: &self.budget }).value(&node) {
            Ok(Value::RegExp(regexp)) if matches!(action, Some(Action::RegExp)) => {
                Value::RegExp(Held::Shared(Arc::new(regexp.accelerated(&self.budget))))
            }
            Ok(value) => value.to_static(),
            // A bad colour or pattern is a mistake in a literal.
            Err(fault) if matches!(action, Some(Action::Color(_) | Action::RegExp)) => return Err(fault),
            Err(fault) if self.budget.left() == 0 => return Err(fault),
            // Other errors count only if evaluation reaches them.
            Err(_) => return Ok(node),
        };
        // The height stands, as a constant array is as deep as its text.
        Ok(Node { kind: Kind::Constant(value), ..node })
    }
}
