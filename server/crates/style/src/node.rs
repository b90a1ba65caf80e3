//! The tree of an expression. Runs of operators are lists, so that their length does not add to its height.

use std::sync::Arc;

use crate::Value;
use crate::functions::Function;
use crate::operators::{Arithmetic, Comparison, Unary};

pub struct Node {
    pub kind: Kind,
    /// The character that an error points to, from 0.
    pub at: usize,
    pub height: usize,
}

pub enum Kind {
    Constant(Value<'static>),
    /// An index into the style's variables.
    Variable(usize),
    Define(Arc<Expression>),
    /// The pieces of a string with variables in it.
    Template(Vec<Node>),
    Array(Vec<Node>),
    /// The object and the key.
    Member(Box<[Node; 2]>),
    Unary(Unary, Box<Node>),
    Comparison(Comparison, Box<[Node; 2]>),
    /// Worked from left to right.
    Arithmetic(Box<Node>, Vec<Step>),
    /// `||` stops at the first true, and `&&` at the first false.
    Logical {
        stops_at: bool,
        terms: Vec<Node>,
    },
    /// `a ? b : c ? d : e` is the cases `[a, b]` and `[c, d]`, and otherwise `e`.
    Choice {
        cases: Vec<[Node; 2]>,
        otherwise: Box<Node>,
    },
    Call(&'static Function, Vec<Node>),
}

pub struct Step {
    pub operator: Arithmetic,
    pub at: usize,
    pub operand: Node,
}

pub struct Expression {
    /// Its path in the style.
    pub member: String,
    pub root: Node,
}

impl Node {
    #[inline]
    pub fn constant(&self) -> Option<&Value<'static>> {
        match &self.kind {
            Kind::Constant(value) => Some(value),
            Kind::Define(define) => define.root.constant(),
            _ => None,
        }
    }
}

impl Kind {
    pub fn children(&self) -> Vec<&Node> {
        match self {
            Self::Constant(_) | Self::Variable(_) => Vec::new(),
            Self::Define(define) => vec![&define.root],
            Self::Template(nodes) | Self::Array(nodes) | Self::Logical { terms: nodes, .. } | Self::Call(_, nodes) => {
                nodes.iter().collect()
            }
            Self::Member(pair) | Self::Comparison(_, pair) => pair.iter().collect(),
            Self::Unary(_, operand) => vec![operand],
            Self::Arithmetic(first, steps) => steps.iter().map(|step| &step.operand).chain([&**first]).collect(),
            Self::Choice { cases, otherwise } => cases.iter().flatten().chain([&**otherwise]).collect(),
        }
    }
}
